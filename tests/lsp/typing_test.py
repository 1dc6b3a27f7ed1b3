"""Completion and signature help, in text that is half written."""

import re
import unittest

from lsp_client import ROOT, ServerTest, edited, point_after

HEAD = """struct In { f32 deep; };
struct Box<T> { T item; static const i32 SIZE = 1; static Box of() { return {}; } T get() { return item; } };
enum class Mode { up, down };
f32 scale(f32 x, i32 by = 2) { return x; }
"""
KERNEL = "kernel k{}(In ins[n], f32x2 pair, Box<In> box, In* p, i32 n) {{\n    i32 before = 0;\n    "


class Completion(ServerTest):
    def labels(self, text: str, **parameters: object) -> list[str]:
        return [item["label"] for item in self.ask("completion", text, **parameters)]

    def test_members(self) -> None:
        for line, expected in [
            ("box.¦", ["item", "SIZE", "of", "get"]),
            ("before = ins[n - 1].¦", ["deep"]),
            ("scale(ins[0].de¦", ["deep"]),
            ("if (p->¦) {}", ["deep"]),
            ("for (i32 i = 0; i < pair.¦", ["x", "y"]),
            ("for (i32 i = 0; i < n; i++) { auto one = ins[i]; one.¦", ["deep"]),
            ("auto both = In{threadIdx.¦", ["x", "y", "z"]),
            ("Mode m = Mode::¦", ["up", "down"]),
            ("Box<f32>::¦", ["SIZE", "of"]),
            ("fence(order.¦", ["relaxed", "acquire", "release", "acq_rel", "seq_cst"]),
            ("fence(order.acq_rel, scope.¦)", ["block", "cluster", "device", "system"]),
            ("load(p, cache.¦", ["normal", "l2", "streaming"]),
            ("ins.¦", []),
            ("before.¦", []),
            ("f32 v = 1.¦", []),
        ]:
            for generic in ["", "<T>"]:
                for rest in ["\n    n = 1;\n}\n", "\n}", ""]:
                    with self.subTest(line=line, generic=generic, rest=rest):
                        self.assertEqual(self.labels(HEAD + KERNEL.format(generic) + line + rest), expected)

    def test_members_of_instances(self) -> None:
        for line in ["box.item.¦", "box.get().¦", "auto v = shfl(ins[0], 0); v.¦"]:
            self.assertEqual(self.labels(HEAD + KERNEL.format("") + line + "\n}"), ["deep"], line)
        self.assertEqual(self.labels(HEAD + "struct S { In a; f32 f() { return this->a.¦ } };"), ["deep"])

    def test_scope(self) -> None:
        for line in [
            "¦",
            "/* it's */ bef¦",
            "do¦",
            "for (i32 i = 0; i < n; i++) ins[i].deep = ¦",
            "scale(1, ¦",
            "const ¦",
            "unroll ¦",
            "n * ¦",
            "switch (n) { case ¦",
            "restrict ¦",
            "for (i32 i = 0;;) n = n ? ¦",
        ]:
            text = HEAD + KERNEL.format("<T>") + "{ i32 gone; }\n    " + line + "\n    i32 after;\n}"
            labels = self.labels(text)
            self.assertLessEqual(
                {"before", "n", "T", "scale", "Box", "shfl", "f32x4", "return"}, set(labels), line
            )
            self.assertFalse(
                {"gone", "after", "up", "item", "_rcp_ftz", "_typing_", "f64x8"} & set(labels), line
            )
            self.assertEqual("i" in labels, line.startswith("for"))
            self.assertEqual(len(labels), len(set(labels)))

    def test_the_innermost_name_counts(self) -> None:
        items = self.ask("completion", "const i32 min = 1;\nvoid f() {\n    // Mine.\n    f64 min;\n    ¦\n}")
        self.assertEqual(items[0]["detail"], "f64 min")
        self.assertEqual(items[0]["documentation"]["value"], "Mine.")

    def test_where_nothing_is_offered(self) -> None:
        for text in [
            "// mi¦",
            "/* ¦ */",
            'void f() { printf("mi¦"); }',
            "void f() { f32 mi¦; }",
            "const i32 A = 0x¦",
        ]:
            self.assertEqual(self.labels(text), [], text)
        self.assertEqual(self.labels("const bool A = 1 >¦", context={"triggerCharacter": ">"}), [])

    def test_the_compilers_words(self) -> None:
        lexer = (ROOT / "parser/lexer.cpp").read_text(encoding="utf-8")
        reserved = re.findall(r'"(\w+)"', re.findall(r"reserved_words\[\] = \{(.*?)\}", lexer, re.DOTALL)[0])
        self.assertLessEqual(set(reserved), set(self.labels("ker¦")))
        self.client.open("k.dsl", "kernel k() unknown(1) {}")
        clauses = self.client.diagnostics("k.dsl")[0]["message"].split("the clauses are ")[1].split(", ")
        for text in ["kernel k() ¦ {}", "kernel k() block(1) gr¦\n{\n}", "kernel k() ¦"]:
            self.assertCountEqual(self.labels(text), clauses)

    def test_the_standard_library_is_imported_on_demand(self) -> None:
        text = "// A file.\n\n// A function.\nf32 f(f32 v) { return warp_reduce¦<plus>(v); }"
        items = {item["label"]: item for item in self.ask("completion", text)}
        self.assertFalse({"_warp_total", "exp_f32"} & items.keys())
        text = edited(text, items["warp_reduce"]["additionalTextEdits"])
        self.assertIn('\n\nimport "std/reduce.dsl";\n// A function.', text)
        items = {item["label"]: item for item in self.ask("completion", text)}
        self.assertNotIn("additionalTextEdits", items["plus"])
        self.assertEqual(self.problems(), [])

    def test_import_paths(self) -> None:
        for name in ["k.dsl", "a.dsl", "notes.txt", "sub/my-file.dsl"]:
            self.client.put(name, "")
        self.assertCountEqual(self.labels('import "¦'), ["std/", "a.dsl", "sub/"])
        self.assertCountEqual(
            self.labels('import "std/¦";'), [path.name for path in (ROOT / "dsl/std").glob("*.dsl")]
        )
        (item,) = self.ask("completion", 'import "sub/my-¦x.dsl";')
        self.assertEqual(edited(self.client.texts["k.dsl"], [item["textEdit"]]), 'import "sub/my-file.dsl";')


class SignatureHelp(ServerTest):
    def help(self, line: str) -> str | None:
        found = self.ask("signatureHelp", HEAD + KERNEL.format("") + line + "\n    n = 1;\n}")
        if found is None:
            return None
        form = found["signatures"][found["activeSignature"]]
        start, end = form["parameters"][found["activeParameter"]]["label"]
        return f"{form['label'][:start]}«{form['label'][start:end]}»{form['label'][end:]}"

    def test_forms(self) -> None:
        for line, expected in [
            ("scale(¦", "f32 scale(«f32 x», i32 by = 2)"),
            ("scale(1, ¦);", "f32 scale(f32 x, «i32 by = 2»)"),
            ("scale(1¦, 2);", "f32 scale(«f32 x», i32 by = 2)"),
            ("scale(min(1, 2),¦", "f32 scale(f32 x, «i32 by = 2»)"),
            ("scale(Box<vec<f32, 2>>{}.item.x + ¦", "f32 scale(«f32 x», i32 by = 2)"),
            ("scale(min(1, bef¦", "min(a, «b»)"),
            ("if (shfl(n, 0, ¦) {", "shfl(v, lane[, «mask»[, width]])"),
            ('printf("a, b", 1, 2, ¦', "printf(format, «values...»)"),
            ("bit_cast<¦", "bit_cast<«T»>(x)"),
            ("tile<f16, 64, ¦", "tile<T, ROWS, «COLUMNS»>"),
            ("auto v = In{¦", "struct In{«f32 deep»}"),
            ("auto add = [](i32 a, i32 b) { return a + b; }; add(1, ¦", "add(i32 a, «i32 b»)"),
            ("scale(1)¦;", None),
            ("scale([] { ¦ return 1; }());", None),
        ]:
            self.assertEqual(self.help(line), expected, line)

    def test_overloads_and_clauses(self) -> None:
        found = self.ask(
            "signatureHelp", "void f(i32 a) {}\n// Two.\nvoid f(i32 a, i32 b) {}\nvoid g<T>() { f(1, ¦"
        )
        self.assertEqual((len(found["signatures"]), found["activeSignature"]), (2, 1))
        self.assertEqual(found["signatures"][1]["documentation"]["value"], "Two.")
        found = self.ask("signatureHelp", "kernel k() block(1, ¦\n{}")
        self.assertEqual((found["signatures"][0]["label"], found["activeParameter"]), ("block(x, y, z)", 1))


class Typing(ServerTest):
    def test_every_question_is_answered_while_a_file_is_typed(self) -> None:
        text = (ROOT / "examples/softmax.dsl").read_text(encoding="utf-8")
        for end in range(0, len(text), 23):
            self.client.open("k.dsl", text[:end])
            for method in [
                "completion",
                "signatureHelp",
                "hover",
                "definition",
                "references",
                "documentSymbol",
            ]:
                self.client.about(method, "k.dsl", position=point_after(text[:end]))
        self.assertEqual(self.client.shown, [])


if __name__ == "__main__":
    unittest.main()
