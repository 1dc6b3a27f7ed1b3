"""A rename keeps every program's meaning, or is refused with the reason."""

import re
import subprocess
import unittest

from lsp_client import ROOT, RefusalError, ServerTest, edited, path_of, point_after


class Rename(ServerTest):
    def renamed(self, text: str, name: str = "z") -> dict[str, str]:
        result = {}
        for uri, edits in self.ask("rename", text, newName=name)["changes"].items():
            path = path_of(uri)
            result[path.name] = edited(self.client.texts.get(path.name) or path.read_bytes().decode(), edits)
        return result

    def test_in_one_file(self) -> None:
        for marked in [
            "kernel k<T>(T y[«n»], i32 ¦«n») grid(«n») { static if (false) «n»++; { i32 n = «n»; "
            "n++; } } // n",
            "struct S { f32 ¦«x»; f32 f() { return «x» + this->«x»; } }; "
            "f32 g(S s, f32x2 v) { return s.«x» + (v * 2).x; }",
            "struct S { f32 «x»; }; f32 g<T>(S s, vec<T, 2> v) { return s.¦«x» + v.x + threadIdx.x; }",
            "i32 «f»(i32 a) { return a; } f32 «f»(f32 a) { return a; } "
            "T g<T>(T a) { return «f»(a) + ¦«f»(1); }",
            "enum E { ¦«a», b = «a» + 1 }; const i32 C = «a» + E::«a»;",
            "kernel ¦«k»<T>() {} instantiate «k»<f32>;",
            "i32 f(i32 ¦«a») { return [«a»] { return «a»; }() + [a = «a»] { return a; }(); }",
            "struct P { f32 v; }; P ¦«max»(P a, P b) { return a; } "
            "f32 f(P p) { return max(«max»(p, p).v, 1); }",
            "i32 f(i32 ¦«a») { return «a»; } i32 g(i32 a) { return a + ; }",
        ]:
            self.assertEqual(
                self.renamed(re.sub("[«»]", "", marked)), {"k.dsl": re.sub("¦?«.*?»", "z", marked)}
            )

    def test_across_files(self) -> None:
        self.client.put("lib.dsl", "struct S { f32 é; };\r\nf32 get<T>(T t) { return t.é; }\r\n")
        self.client.put("sub/closed.dsl", 'import "../lib.dsl"; /* 😀 */ f32 g(S s) { return get(s) + s.é; }')
        self.client.put("other.dsl", "struct S { f32 é; };")
        self.assertEqual(
            self.renamed('import "lib.dsl"; f32 h(S s) { return s.¦é; }'),
            {
                "k.dsl": 'import "lib.dsl"; f32 h(S s) { return s.z; }',
                "lib.dsl": "struct S { f32 z; };\r\nf32 get<T>(T t) { return t.z; }\r\n",
                "closed.dsl": 'import "../lib.dsl"; /* 😀 */ f32 g(S s) { return get(s) + s.z; }',
            },
        )

    def test_refusals(self) -> None:
        self.client.put("user.dsl", 'import "k.dsl"; const i32 TAKEN = 1;')
        two = "struct A { f32 ¦x; }; struct B { f32 x; }; f32 get<T>(T t) { return t.x; }"
        for text, name, reason in [
            ("const i32 ¦A = 1;", "2x", "is not a name"),
            ("const i32 ¦A = 1;", "a b", "is not a name"),
            ("const i32 ¦A = 1;", "", "is not a name"),
            ("const i32 ¦A = 1;", "for", "is reserved"),
            ("const i32 ¦A = 1;", "TAKEN", "already declared, at user.dsl:1"),
            ("void f<T>(T ¦a) { T b; }", "b", "already declared"),
            ("struct S { f32 ¦a; void b() {} };", "b", "already declared"),
            ("void ¦f(i32 a) {} void g(f32 a) {}", "g", "already declared"),
            (
                "const i32 N = 1; i32 f<T>(i32 ¦a) { return a + N; }",
                "N",
                "the 'N' at k.dsl:1 would change its meaning",
            ),
            ("const i32 ¦N = 1; i32 f(i32 a) { return N; }", "a", "would change its meaning"),
            ("f32 ¦f(f32 v) { return v; } f32 g() { return sqrt(2.0); }", "sqrt", "would change its meaning"),
            (
                'import "std/operators.dsl"; const i32 ¦A = 1; T g<T>(T v) { return plus(v, v); }',
                "plus",
                "would change",
            ),
            ("const i32 ¦N = 1; i32 f() { return N + ; }", "z", "code that does not parse"),
            ("void f(i32 ¦a) { a++; } a--; }", "z", "code that does not parse"),
            (two, "z", "may mean this one"),
            (two + " f32 g() { return get(A{}) + get(B{}); }", "z", "another in others"),
            (
                "struct P { f32 v; }; P ¦abs(P p) { return p; } T f<T>(T t) { return abs(t); }",
                "z",
                "may mean this one",
            ),
            (
                "struct S<T> { T ¦a; T f() { return this->a; } }; struct R { f32 z; }; "
                "f32 g<T>(T t) { return t.z; }",
                "this",
                "would",
            ),
        ]:
            with self.subTest(text), self.assertRaisesRegex(RefusalError, reason):
                self.renamed(text, name)

    def test_a_shared_file_may_mean_another_name_elsewhere(self) -> None:
        self.client.put("lib.dsl", "f32 get<T>(T t) { return t.x; }")
        text = 'import "lib.dsl"; struct A { f32 ¦x; }; f32 f() { return get(A{}); }'
        self.assertEqual(self.renamed(text)["lib.dsl"], "f32 get<T>(T t) { return t.z; }")
        self.client.put("other.dsl", 'import "lib.dsl"; f32 g(f32x2 v) { return get(v); }')
        with self.assertRaisesRegex(RefusalError, "lib.dsl:1 means this one in some instances or programs"):
            self.renamed(text)

    def test_a_file_that_is_open_by_two_paths(self) -> None:
        self.client.put("k.dsl", "const i32 N = 1;")
        (self.client.folder / "a.dsl").symlink_to("k.dsl")
        self.client.open("a.dsl", "const i32 N = 1;")
        self.assertEqual(self.renamed("const i32 ¦N = 1;"), {"k.dsl": "const i32 z = 1;"})
        with self.assertRaisesRegex(RefusalError, "a.dsl is also open as .*k.dsl, with another text"):
            self.renamed("  const i32 ¦N = 1;")

    def test_a_link_in_another_folder_has_other_imports(self) -> None:
        text = 'import "sizes.dsl"; const i32 TWICE = 2 * ¦N;'
        self.client.put("k.dsl", text.replace("¦", ""))
        for folder in [".", "other"]:
            self.client.put(f"{folder}/sizes.dsl", "const i32 N = 1;")
        self.assertEqual(set(self.renamed(text)), {"k.dsl", "sizes.dsl"})
        (self.client.folder / "other/k.dsl").symlink_to("../k.dsl")
        with self.assertRaisesRegex(RefusalError, "k.dsl:1 means this one in some instances or programs"):
            self.renamed(text)

    def test_the_settings_may_define_neither_name(self) -> None:
        self.client.notify("workspace/didChangeConfiguration", settings={"dslc": {"defines": {"D": "f64"}}})
        for text, name in [("using ¦D = f32;", "z"), ("using ¦z = f32;", "D"), ("const i32 ¦z = 1;", "D")]:
            with self.subTest(text), self.assertRaisesRegex(RefusalError, "settings define 'D'"):
                self.renamed(text, name)
        self.assertEqual(self.renamed("void f(i32 ¦a) {}", "D"), {"k.dsl": "void f(i32 D) {}"})

    def test_preparing(self) -> None:
        found = self.ask("prepareRename", "const i32 SIZE¦ = 1;")
        self.assertEqual((found["placeholder"], found["range"]["start"]["character"]), ("SIZE", 10))
        for text, reason in [
            ("const¦ i32 A = 1;", "no name here"),
            ("const i32 A = ¦min(1, 2);", "built in"),
            ("const i32 A = ¦B;", "not declared"),
            ('import "std/reduce.dsl"; f32 f(Indexed<f32> v) { return v.¦value; }', "standard library"),
            ("struct S { f32 v; S ¦operator-() { return {}; } };", "operator"),
        ]:
            for method in ["prepareRename", "rename"]:
                with self.subTest(text), self.assertRaisesRegex(RefusalError, reason):
                    self.ask(method, text, newName="z")

    def test_renaming_all_of_an_example_leaves_its_code(self) -> None:
        def instructions(source: str) -> list[str]:
            ptx = subprocess.run(
                ["dslc", "-"], input=source, stdout=subprocess.PIPE, encoding="utf-8", check=True
            ).stdout
            return re.sub(r"//.*|_?renamed", "", ptx).split()

        original = text = (ROOT / "examples/scan.dsl").read_text(encoding="utf-8")
        count, offset = 0, 0
        while found := re.compile(r"//.*|\b([A-Za-z]\w*)").search(text, offset):
            offset = found.end()
            if not found[1] or found[1].endswith("_renamed"):
                continue
            self.client.open("k.dsl", text)
            try:
                position = point_after(text[: found.start()])
                changes = self.client.about(
                    "rename", "k.dsl", position=position, newName=found[1] + "_renamed"
                )
            except RefusalError as refusal:
                self.assertRegex(str(refusal), "built in|no name here|standard library")
                continue
            text = edited(text, changes["changes"][self.client.uri("k.dsl")])
            count += 1
        self.assertGreater(count, 30)
        self.assertEqual(instructions(text), instructions(original))


if __name__ == "__main__":
    unittest.main()
