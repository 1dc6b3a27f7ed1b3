"""Diagnostics as the text changes, and the settings that bear on them."""

import os
import unittest

from lsp_client import ServerTest


class Diagnostics(ServerTest):
    def test_they_follow_the_text(self) -> None:
        self.client.open("k.dsl", "kernel k(f32 y[4]) {\n    y[0] = cout;\n    i32 count;\n}")
        self.assertEqual(self.problems(), ["name k.dsl: y[0] = «cout»;"])
        self.client.replace("k.dsl", "cout", "1")
        self.assertEqual(self.problems(), [])
        self.client.replace("k.dsl", "y[0]", "y[4]")
        self.assertEqual(self.problems(), ["out-of-bounds k.dsl: y[«4»] = 1;"])
        self.client.tell("didClose", "k.dsl")
        self.client.wait_until(lambda: not self.client.published[self.client.uri("k.dsl")]["diagnostics"])

    def test_a_file_that_does_not_parse_is_still_checked(self) -> None:
        self.client.open("k.dsl", "i32 f() { return 1 + ; }\ni32 g() { return f() + missing; }")
        expected = [
            "syntax k.dsl: i32 f() { return 1 + «;» }",
            "name k.dsl: i32 g() { return f() + «missing»; }",
        ]
        self.assertEqual(self.problems(), expected)

    def test_notes_and_warnings(self) -> None:
        text = "const i32 SIZE = 1;\nconst i32 SIZE = 2;\nconst i32 B = SIZF;"
        self.client.open("k.dsl", text)
        twice, unknown = self.client.diagnostics("k.dsl")
        self.assertEqual((twice["severity"], twice["source"]), (1, "dslc"))
        self.assertEqual(
            self.places([twice["relatedInformation"][0]["location"]]), ["k.dsl: const i32 «SIZE» = 1;"]
        )
        self.assertEqual(unknown["message"], "'SIZF' is not declared\ndid you mean 'SIZE'?")
        self.client.open("k.dsl", "f32x2 abs(f32x2 v) { return v; }\nf32x2 g(f32 x) { return abs(x); }")
        self.assertEqual([one["severity"] for one in self.client.diagnostics("k.dsl")], [2])

        plain = self.start()
        plain.initialize(capabilities={})
        plain.open("k.dsl", text)
        self.assertIn("k.dsl:1: it was declared here", plain.diagnostics("k.dsl")[0]["message"])
        plain.end()

    def test_importers_follow_a_buffer_and_then_the_disk(self) -> None:
        self.client.put("lib/b.dsl", "const i32 A = 1;")
        self.client.put("a.dsl", 'import "lib/b.dsl";')
        self.client.open("k.dsl", 'import "a.dsl";\nconst i32 B = A;')
        self.assertEqual(self.problems(), [])
        self.client.open("lib/b.dsl", "const i32 RENAMED = 1;")
        self.assertEqual(self.problems(), ["name k.dsl: const i32 B = «A»;"])
        self.client.open("lib/b.dsl", "const i32 A = nope;")
        self.assertEqual(self.problems(), ['name k.dsl: import «"a.dsl"»;'])
        found = self.client.diagnostics("k.dsl")[0]
        self.assertTrue(found["message"].startswith("in b.dsl:1: 'nope' is not declared"))
        self.assertEqual(
            self.places([found["relatedInformation"][0]["location"]]), ["b.dsl: const i32 A = «nope»;"]
        )
        self.client.tell("didClose", "lib/b.dsl")
        self.assertEqual(self.problems(), [])
        (self.client.folder / "a.dsl").unlink()  # Nothing tells the server.
        self.client.wait_until(lambda: self.client.published[self.client.uri("k.dsl")]["diagnostics"])
        self.assertEqual(self.problems(), ['file k.dsl: import «"a.dsl"»;'])

    def test_an_instance_is_blamed_where_it_is_asked_for(self) -> None:
        self.client.put("a.dsl", "f32 first<T>(T v) { return v.x; }")
        self.client.open("k.dsl", 'import "a.dsl";\nf32 g() { return first(1); }')
        self.assertEqual(self.problems(), ["name k.dsl: f32 g() { return «first»(1); }"])

    def test_an_import_that_is_no_file_blocks_nothing(self) -> None:
        os.mkfifo(self.client.folder / "pipe.dsl")
        self.client.open(
            "k.dsl",
            'import "pipe.dsl";\nimport "/dev/stdin";\nimport ".";\nimport "k.dsl";\nconst i32 A = 1;',
        )
        self.assertEqual([one["code"] for one in self.client.diagnostics("k.dsl")], ["file"] * 3)
        self.assertEqual(self.client.at("references", "k.dsl", "¦A = 1"), [])

    def test_too_many_errors(self) -> None:
        for line in ["const i32 A{} = ;\n", "const i32 A{} = nope;\n"]:
            self.client.open("k.dsl", "".join(line.format(number) for number in range(80)))
            self.assertEqual(len(self.problems()), 50)
            self.assertTrue(self.client.about("completion", "k.dsl", position={"line": 80, "character": 0}))
        self.assertIn("A7", self.client.at("hover", "k.dsl", "¦A7")["contents"]["value"])

    def test_an_import_reads_the_buffer_that_was_touched_last(self) -> None:
        self.client.put("a.dsl", "const i32 N = 1;")
        (self.client.folder / "b.dsl").symlink_to("a.dsl")
        for name in ["a.dsl", "b.dsl"]:
            self.client.open(name, "const i32 N = 1;")
        self.client.open("k.dsl", 'import "a.dsl"; static_assert(N == 1, "N");')
        self.client.replace("b.dsl", "1", "2")
        self.assertEqual(len(self.problems()), 1)
        self.client.tell("didSave", "a.dsl")
        self.assertEqual(self.problems(), [])

    def test_a_define_may_give_a_type(self) -> None:
        self.client.open("k.dsl", 'using Real = f32; static_assert(sizeof(Real) == 8, "wide");')
        self.assertEqual(len(self.problems()), 1)
        self.client.notify(
            "workspace/didChangeConfiguration", settings={"dslc": {"defines": {"Real": "f64"}}}
        )
        self.assertEqual(self.problems(), [])

    def test_settings(self) -> None:
        def configure(**settings: object) -> list[str]:
            self.client.notify("workspace/didChangeConfiguration", settings={"dslc": settings})
            return [one["message"].split(": ")[-1] for one in self.client.diagnostics("k.dsl")]

        self.client.open(
            "k.dsl", 'const i32 N = 1;\nstatic_assert(N == 1, "N");\nstatic_assert(arch == 90, "arch");'
        )
        self.assertEqual(configure(defines={"N": 2, "ELSEWHERE": "3"}, arch="sm_80"), ["N", "arch"])
        self.assertEqual(configure(defines={"N": "4 - 3"}, arch="sm_80"), ["arch"])
        for wrong in [("arch", "sm_1"), ("defines", {"N": [1]}), ("folders", "a"), ("proveTimeout", 0)]:
            self.assertEqual(configure(**dict([wrong])), ["arch"])
            self.assertIn("the settings are ignored", self.client.shown.pop())
        self.assertEqual(configure(defines=[], folders={}), [])
        configure(defines={"N": "1 +"})
        self.assertIn("<value of N>", self.client.diagnostics("k.dsl")[0]["message"])


if __name__ == "__main__":
    unittest.main()
