"""check_page.py fails where a page is wrong."""

import os
import tempfile
import unittest
from pathlib import Path

from check_page import problems_in

WRONG_PAGES = {
    "```\nx\n```": "nothing checks a block marked ''",
    "```rust\nx\n```": "nothing checks a block marked 'rust'",
    "Text.\n\n    code\n": "an indented code block",
    "```sh\ntrue": "never closed",
    "<!-- flie: a -->\n```sh\ntrue\n```": "'flie' is none of",
    "```c\nkernel k() { nope; }\n```": "'nope' is not declared",
    "```c\nkernel k() { if (threadIdx.x < 9) sync(); }\n```": "divergent-barrier",
    "```sh\nfalse\ntrue\n```": "status 1",
    "```console\n$ echo one\ntwo\n```": "the output of echo one",
    "```console\n$ false\n```": "status 1",
    "```json\n{,}\n```": "Expecting property name",
    "<!-- output: echo [1] -->\n```json\n[2]\n```": "the output of echo [1]",
    "```cmake\nproject(a)\n```": "needs `file:`",
    "<!-- file: CMakeLists.txt -->\n```cmake\nproject(a)\n```": "no later block",
    "<!-- excerpt: examples/saxpy.dsl -->\n```c\nconst i32 THREADS = 1;\n```": "does not hold",
    "<!-- needs: gpu -->\n```sh\ndslc bench examples/saxpy.dsl --nope\n```": "status 2",
    "<!-- needs: gpu -->\n```sh\nbuild/bench/nope\n```": "there is no bench/nope.cpp",
    '```cpp\ndslc::compile("kernel");\n```': "CompileError",
}


class CheckPageTest(unittest.TestCase):
    def test_finds_each_kind_of_mistake(self) -> None:
        for text, problem in WRONG_PAGES.items():
            with self.subTest(text), tempfile.TemporaryDirectory() as folder:
                page = Path(folder, "page.md")
                page.write_text(text)
                self.assertIn(problem, "".join(problems_in(page, Path(os.environ["DSLC_PREFIX"]))))


if __name__ == "__main__":
    unittest.main()
