"""Definitions, references, hover and the outline."""

import re
import unittest

from lsp_client import ROOT, ServerTest, path_of, point_after

STRUCTS = "struct A { f32 x; };\nstruct B { f32 x; A a[2]; A& operator[](i32 i) { return a[i]; } };\n"
A_X = "k.dsl: struct A { f32 «x»; };"
B_X = "k.dsl: struct B { f32 «x»; A a[2]; A& operator[](i32 i) { return a[i]; } };"


class Definitions(ServerTest):
    def definitions(self, text: str) -> list[str]:
        return self.places(self.ask("definition", text))

    def test_scopes_with_and_without_an_instance(self) -> None:
        for marked in [
            "const i32 n = 1; kernel k<T>(T y[¦n], i32 «n») {}",
            "const i32 «n» = 1; void f<T>(i32 n, T y[¦n]) {} kernel k<T>() { T y[1]; f(1, y); }",
            "kernel k<«T»>(¦T y[1]) {}",
            "kernel k<T>(i32 «n») block(¦n) {}",
            "kernel k<T>(i32 «n») { { i32 n = ¦n; } }",
            "kernel k<T>(i32 «n») { for (i32 n = 0; n < 1; n++) {} ¦n++; }",
            "kernel k<T>(i32 n) { for (i32 «n» = 0; n < 1; n++) ¦n++; }",
            "kernel k<T>(i32 «n») { [=](i32 m) { return ¦n + m; }(1); }",
            "kernel k<T>(i32 n) { [«n» = n + 1] { return ¦n; }(); }",
            "const i32 «n» = 1; kernel k<T>(i32 n) { n = ::¦n; }",
            "kernel k<T>(T «v») { static if (same<T, f64>) { ¦v = 1; } }",
            "kernel k<T>() { extern shared { f32 a[4]; union { T «b»[4]; i32 c[4]; } } ¦b[0] = 1; }",
            "enum class E { «a», b = ¦a + 1 }; const i32 a = 2; kernel k<T>() {}",
            "enum E { «a» }; kernel k<T>() { i32 v = E::¦a; }",
            "const i32 «n» = 2; struct S<T> { T n; T a[¦n]; }; kernel k<T>() { S<T> s; }",
            "struct S<T> { T get() { return ¦v; } T «v»; }; kernel k<T>() { S<T> s; s.get(); }",
            "struct S<T> { T get() { return this->¦v; } T «v»; }; kernel k<T>() { S<T> s; s.get(); }",
            "struct S<T> { static T «of»() { return 1; } }; kernel k<T>() { S<T>::¦of(); }",
        ]:
            for instance in ["", "\ninstantiate k<f32>;"]:
                with self.subTest(marked + instance):
                    found = self.definitions(re.sub("[«»]", "", marked) + instance)
                    self.assertEqual(self.problems(), [])
                    self.assertEqual(found, ["k.dsl: " + marked.replace("¦", "")])

    def test_members_go_by_written_types(self) -> None:
        for use in ["b.a[0].¦x", "b[1].¦x", "p->a[0].¦x", "(*p)[0].¦x", "made().¦x", "A{}.¦x", "same.¦x"]:
            text = (
                f"{STRUCTS}using C = A;\nC made() {{ return {{}}; }}\n"
                f"f32 f<T>(B b, B* p) {{ auto same = b.a[1]; return {use}; }}"
            )
            self.assertEqual(self.definitions(text), [A_X], use)
        self.assertEqual(self.definitions(STRUCTS + "f32 f<T>(f32x4 v) { return v.¦x; }"), [])

    def test_members_go_by_instances(self) -> None:
        generic = STRUCTS + "f32 f<T>(T t) { return t.¦x; }\n"
        self.assertEqual(self.definitions(generic), [A_X, B_X])
        self.assertEqual(self.definitions(generic + "f32 g() { return f(B{}); }"), [B_X])
        self.assertEqual(self.definitions(generic), [A_X, B_X])
        self.client.open("user.dsl", 'import "k.dsl"; f32 g() { return f(A{}); }')
        self.assertEqual(self.definitions(generic), [A_X])

    def test_overloads_and_hiding(self) -> None:
        head = "struct P { f32 v; };\nP max(P a, P b) { return a; }\nP max(P a) { return a; }\n"
        self.assertEqual(
            self.definitions(head + "P f(P p) { return ¦max(p); }"), ["k.dsl: P «max»(P a) { return a; }"]
        )
        self.assertEqual(self.definitions(head + "f32 f(P p) { return ¦max(p.v, 1); }"), [])
        self.assertEqual(len(self.definitions(head + "T f<T>(T p) { return ¦max(p); }")), 2)

    def test_imports_and_the_standard_library(self) -> None:
        self.client.put("sub/a.dsl", "const i32 A = 1;")
        self.assertEqual(self.definitions('import "sub/¦a.dsl";'), ["a.dsl: «»const i32 A = 1;"])
        found = self.ask(
            "definition", 'import "std/reduce.dsl"; T f<T>(T v) { return ¦warp_reduce<plus>(v); }'
        )
        self.assertRegex(self.places(found)[0], "^reduce.dsl: T «warp_reduce»<")
        copy = path_of(found[0]["uri"])
        self.assertEqual(copy.read_bytes(), (ROOT / "dsl/std/reduce.dsl").read_bytes())
        self.assertEqual(copy.stat().st_mode & 0o222, 0)

        # One can go on from there.
        self.client.open(copy.as_uri(), copy.read_text(encoding="utf-8"))
        self.assertEqual(self.problems(copy.as_uri()), [])
        self.assertRegex(
            self.places(self.client.at("definition", copy.as_uri(), "¦warp_inclusive_scan"))[0], "^scan.dsl: "
        )
        uses = self.places(self.client.at("references", copy.as_uri(), "T ¦warp_reduce"))
        self.assertIn('k.dsl: import "std/reduce.dsl"; T f<T>(T v) { return «warp_reduce»<plus>(v); }', uses)

    def test_every_name_in_the_examples_is_known(self) -> None:
        for name in ["gemm/pipeline.dsl", "attention.dsl", "scan.dsl"]:
            path = ROOT / "examples" / name
            text = path.read_text(encoding="utf-8")
            self.client.open(path.as_uri(), text)
            code = re.sub(r'//.*|".*?"', lambda found: " " * len(found[0]), text)
            firsts = {found[0]: found.start() for found in re.finditer(r"\b[A-Za-z_]\w*", code)}
            keywords = {item["label"] for item in self.ask("completion", "¦") if item["kind"] == 14}
            for word in firsts.keys() - keywords:
                position = point_after(text[: firsts[word]])
                self.assertTrue(self.client.about("hover", path.as_uri(), position=position), (name, word))


class References(ServerTest):
    def test_they_come_from_files_that_are_not_open(self) -> None:
        self.client.put("k.dsl", "")
        self.client.put("deep/a.dsl", 'import "../k.dsl";\nconst i32 A = N;\ni32 f(i32 N) { return N; }')
        self.client.put("b.dsl", 'import "deep/a.dsl"; import "part.dsl";')
        self.client.put("part.dsl", "T g<T>() { return N; }")
        self.client.put("unrelated.dsl", "const i32 N = 2;")
        self.client.put("made/CMakeCache.txt", "")
        self.client.put("made/c.dsl", 'import "../k.dsl";\nconst i32 C = N;')
        expected = ["a.dsl: const i32 A = «N»;", "part.dsl: T g<T>() { return «N»; }"]
        self.assertEqual(self.places(self.ask("references", "const i32 ¦N = 1;")), expected)
        found = self.ask("references", "const i32 ¦N = 1;", context={"includeDeclaration": True})
        self.assertCountEqual(self.places(found), [*expected, "k.dsl: const i32 «N» = 1;"])

        self.client.notify("workspace/didChangeConfiguration", settings={"dslc": {"folders": ["made"]}})
        self.client.put("part.dsl", "")
        expected[1] = "c.dsl: const i32 C = «N»;"
        self.assertEqual(self.places(self.ask("references", "const i32 ¦N = 1;")), expected)

    def test_highlights(self) -> None:
        found = self.ask("documentHighlight", "i32 f(i32 a) { return ¦a; }\ni32 g(i32 a) { return a; }")
        self.assertEqual([one["range"]["start"]["character"] for one in found], [10, 22])


class Hover(ServerTest):
    def hover(self, text: str) -> str:
        return str(self.ask("hover", text)["contents"]["value"])

    def test_types_and_values(self) -> None:
        for text, code in [
            ("const i32 A = 4, ¦B = A * 8;", "const i32 B = A * 8\n// i32 = 32"),
            ("const f32 ¦F = 1.0 / 10;", "const f32 F = 1.0 / 10\n// f32 = 0.1"),
            ("void f() { const auto ¦big = 1u << 31; }", "const auto big = 1u << 31\n// u32 = 2147483648"),
            ("void f(f32x4 v) { auto w = v * 2; ¦w = v; }", "auto w\n// f32x4, 16 bytes"),
            ("void f(i32 n) { ¦n++; }", "i32 n"),
            ("kernel k(const f32 ¦x[n][n], i32 n) {}", "const f32 x[n][n]"),
            ("void f(f32x4 v) { (v * 2).¦z; }", ".z\n// element 2 of a vector"),
            ("void f() { auto ¦g = [](i32 a) { return a; }; }", "auto g = [](i32 a)\n// (lambda at line 1)"),
            ("kernel k() { shared f32 ¦t[32][33]; }", "shared f32 t[32][33]\n// f32[32][33], 4,224 bytes"),
            ("enum E { a = 3, ¦b };", "E::b\n// i32 = 4"),
            ("enum class E { a, b }; const E ¦C = E::b;", "const E C = E::b\n// E = b (1)"),
            ("struct ¦S { u8 a; f64 b; };", "struct S { u8 a; f64 b; }\n// S, 16 bytes"),
            ("using ¦V = vec<f16, 8>;", "using V = vec<f16, 8>\n// f16x8, 16 bytes"),
            ("auto ¦f(f16 x) { return x * 2.0f; }", "auto f(f16 x)\n// returns f32"),
            ("kernel k<i32 N>() { i32 v = ¦N; } instantiate k<1>, k<2>;", "i32 N\n// i32 = 1\n// i32 = 2"),
            ("kernel k<T = f64>(T v) { auto ¦w = v; }", "auto w\n// f64"),
            ("kernel k<T>(T v) { ¦v++; }", "T v"),
            ("void f(¦bf16x4 v) {}", "bf16x4\n// vec<bf16, 4>, 8 bytes"),
            ("void f(i32 n) { auto ¦m = n; n = ; }", "auto m\n// i32"),
        ]:
            self.assertEqual(self.hover(text), f"```dslc\n{code}\n```")

    def test_comments_are_text(self) -> None:
        text = (
            "// Not this.\n\n// Uses `a<b>`,\n/* and <b>[x](y)</b> */\nconst i32 ¦A = 1; // 2*3\n"
            "const i32 B = 1;"
        )
        self.assertEqual(
            self.hover(text).split("```\n\n")[1], "Uses `a<b>`,\nand \\<b\\>\\[x\\](y)\\</b\\> \n2\\*3"
        )
        self.assertTrue(self.hover(text.replace("¦", "").replace("B", "¦B")).endswith("```"))
        self.assertIn(
            "// from std/reduce.dsl", self.hover('import "std/reduce.dsl"; void f() { ¦warp_arg_max(1); }')
        )

    def test_every_built_in_has_the_manuals_words(self) -> None:
        table = (ROOT / "dsl/check/builtins/builtins.cpp").read_text(encoding="utf-8")
        rows = re.findall(r'\{"([A-Za-z]\w*)", +Form::\w+, +"(.*?)"', table)
        self.assertGreater(len(rows), 150)
        for name, usage in [*rows, ("tune", "(choices...)")]:
            form, words = self.hover(f"void f<T>() {{ ¦{name}; }}").split("\n```\n\n")
            self.assertEqual(form, f"```dslc\n{name}{usage}")
            self.assertGreater(len(words), 15, name)
            self.assertNotIn("](", words)
        self.assertIn("The upper half of the product", self.hover("i32 f() { return ¦mul_hi(1, 2); }"))
        self.assertIn("swizzles itself", self.hover("kernel k() { shared ¦tile<f16, 8, 8> t; }"))
        self.assertIn("each an `i32`", self.hover("i32 f() { return threadIdx.¦x; }"))
        self.assertIn("What the launch must satisfy", self.hover("kernel k() ¦requires(true) {}"))


class Outline(ServerTest):
    def test_outline(self) -> None:
        text = (
            "const i32 A = 1, B = 2;\nusing T = f32;\nenum E { a };\nenum { b };\nconst i32 broken = ;\n"
            "struct S { T x; enum { c }; T operator()() { return x; } };\n"
            "kernel k<U>(U p) { i32 v; shared U s[4]; }"
        )
        self.client.open("k.dsl", text)
        found = self.client.about("documentSymbol", "k.dsl")
        self.assertEqual(
            [(one["name"], one["kind"], [child["name"] for child in one["children"]]) for one in found],
            [
                ("A", 14, []),
                ("B", 14, []),
                ("T", 26, []),
                ("E", 10, ["a"]),
                ("b", 22, []),
                ("S", 23, ["x", "c", "operator()"]),
                ("k", 12, ["s"]),
            ],
        )
        plain = self.start()
        plain.initialize(capabilities={})
        plain.open("k.dsl", text)
        self.assertIn(
            ("x", "S"),
            [(one["name"], one["containerName"]) for one in plain.about("documentSymbol", "k.dsl")],
        )
        plain.end()


if __name__ == "__main__":
    unittest.main()
