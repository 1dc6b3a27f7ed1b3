#!/usr/bin/env python3
"""Compiles or runs each code block of some pages, in order, in a scratch folder and with no GPU.

docs/developing.md says how to write the blocks.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from blocks import Block, PageError, blocks_of

ROOT = Path(__file__).resolve().parents[2]
NO_DEVICE = 3  # The exit status of dslc.

CPP_PRELUDE = """\
#include <dslc/dslc.hpp>
#include <cassert>
#include <iostream>
#include <vector>
"""


def matches(expected: str, actual: str) -> bool:
    """`...` stands for any text, and on a line of its own for any lines."""
    lines = (
        r"(?:.*\n)*?" if line.strip() == "..." else ".*".join(map(re.escape, line.split("..."))) + r"\n"
        for line in map(str.rstrip, expected.splitlines())
    )
    return (
        re.fullmatch("".join(lines), "".join(f"{line.rstrip()}\n" for line in actual.splitlines()))
        is not None
    )


def is_part_of(part: object, whole: object) -> bool:
    """A JSON block may leave out members, and shorten strings with `...`."""
    if isinstance(part, dict) and isinstance(whole, dict):
        return all(key in whole and is_part_of(value, whole[key]) for key, value in part.items())
    if isinstance(part, list) and isinstance(whole, list):
        return len(part) == len(whole) and all(map(is_part_of, part, whole))
    if isinstance(part, str) and isinstance(whole, str):
        return matches(part, whole)
    return part == whole


def code_lines(block: Block) -> list[str]:
    comment = r"(^|\s)#(\s|$).*" if block.kind in ("sh", "console", "cmake", "python") else r"//.*"
    lines = (" ".join(re.sub(comment, "", line).split()) for line in block.text.splitlines())
    return [line for line in lines if line not in ("", "...")]


class Session:
    """A page's scratch folder, laid out like the checkout after a build."""

    def __init__(self, folder: Path, prefix: Path) -> None:
        self.folder = folder
        self.prefix = prefix
        self.statements: list[Block] = []
        self.unbuilt: Block | None = None  # A CMake file that no command has built yet.
        self.environment = {
            **os.environ,
            "PATH": f"{prefix / 'bin'}:{os.environ['PATH']}",
            "prefix": str(prefix),
            "CMAKE_PREFIX_PATH": str(prefix),
            "CMAKE_GENERATOR": "Ninja",
            "CUDA_VISIBLE_DEVICES": "",
        }
        shutil.copytree(ROOT / "examples", folder / "examples")
        (folder / "build").mkdir()
        (folder / "build/dslc").symlink_to(prefix / "bin/dslc")

    def run(self, block: Block, script: str, statuses: tuple[int, ...] = (0,), given: str = "") -> str:
        done = subprocess.run(
            ["bash", "-ec", script],
            cwd=self.folder,
            env=self.environment,
            input=given,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            timeout=280,
        )
        if done.returncode not in statuses:
            raise PageError(block.line, f"status {done.returncode} from {script.strip()}\n{done.stdout}")
        if "cmake --build" in script:
            self.unbuilt = None
        return done.stdout

    def check(self, block: Block) -> None:
        checks: dict[str, Callable[[Block], object]] = {
            "c": self.check_kernels,
            "cmake": self.check_cmake,
            "console": self.check_console,
            "cpp": self.check_cpp,
            "json": self.check_json,
            "lua": lambda _: None,  # tests/lsp runs it in Neovim.
            "python": lambda _: None,  # The Python package's tests run these.
            "sh": lambda _: self.run(block, block.text),
            "text": lambda _: None,
        }
        if name := block.directives.get("file"):
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(block.text, encoding="utf-8")
        if "excerpt" in block.directives:
            self.check_excerpt(block)
        elif "output" in block.directives:
            self.check_output(block)
        elif block.kind not in checks:
            raise PageError(
                block.line, f"nothing checks a block marked '{block.kind}'; use {', '.join(checks)}"
            )
        elif "needs" in block.directives and block.kind != "python":
            self.check_usage(block)
        else:
            checks[block.kind](block)

    def check_excerpt(self, block: Block) -> None:
        paths = [ROOT / name for name in block.directives["excerpt"].split()]
        if missing := [path for path in paths if not path.is_file()]:
            raise PageError(block.line, f"there is no {missing[0]}")
        whole = " ".join(word for path in paths for word in path.read_text(encoding="utf-8").split())
        for line in code_lines(block):
            if not all(part.strip() in whole for part in line.split("...")):
                raise PageError(block.line, f"{block.directives['excerpt']} does not hold: {line}")

    def check_output(self, block: Block) -> None:
        actual = self.run(block, block.directives["output"], (0, 1))
        if block.kind == "json":
            is_right = is_part_of(
                self.check_json(block), self.check_json(Block("json", block.line, text=actual))
            )
        else:
            is_right = matches(block.text, actual)
        if not is_right:
            raise PageError(block.line, f"the output of {block.directives['output']} is\n{actual}")

    def check_usage(self, block: Block) -> None:
        """Without a GPU, dslc must get as far as asking for one, and other programs must exist."""
        if block.directives["needs"] != "gpu" or block.kind not in ("sh", "console"):
            raise PageError(block.line, "only `needs: gpu` is known, for sh and console blocks")
        lines = block.text.replace("\\\n", " ").splitlines()
        if block.kind == "console":
            lines = [line[2:] for line in lines if line.startswith("$ ")]
        self.run(block, "bash -n", given="\n".join(lines))
        for line in lines:
            words = shlex.split(line, comments=True)
            if words[:1] in (["dslc"], ["build/dslc"]):
                self.run(block, line, (0, NO_DEVICE))
            for word in words:
                source = re.sub(r"^build/(bench/\w+)$", r"\1.cpp", word)
                if (
                    re.match(r"\./dev$|(bench|examples|python|tools)/", source)
                    and not (ROOT / source).exists()
                ):
                    raise PageError(block.line, f"there is no {source}")

    def check_kernels(self, block: Block) -> None:
        source = shlex.quote(block.directives.get("file", "-"))
        printed = self.run(block, f"dslc {source} --arch sm_90 >/dev/null", given=block.text)
        if "warning:" in printed:
            raise PageError(block.line, printed)

    def check_cmake(self, block: Block) -> None:
        if "file" not in block.directives:
            raise PageError(block.line, "a cmake block needs `file:` or `excerpt:`")
        self.unbuilt = block

    def check_console(self, block: Block) -> None:
        before, *exchanges = re.split(r"^\$ ", block.text.replace("\\\n", " "), flags=re.MULTILINE)
        if before or not exchanges:
            raise PageError(block.line, "a console block starts with `$ `")
        for exchange in exchanges:
            command, expected = exchange.split("\n", 1)
            actual = self.run(block, command, (0, 1, 2) if "error" in expected else (0,))
            if not matches(expected, actual):
                raise PageError(block.line, f"the output of {command} is\n{actual}")

    def check_cpp(self, block: Block) -> None:
        if "file" in block.directives:
            self.unbuilt = block
        elif "int main(" in block.text:
            self.run_cpp(block, block.text)
        else:
            self.statements.append(block)

    def check_json(self, block: Block) -> object:
        try:
            return json.loads(block.text)
        except ValueError as error:
            raise PageError(block.line, f"{error} in\n{block.text}") from None

    def finish(self, page: Path) -> None:
        if self.unbuilt:
            raise PageError(self.unbuilt.line, "no later block runs `cmake --build` for this file")
        if not self.statements:
            return
        includes, body = CPP_PRELUDE, ""
        for block in self.statements:
            includes += "".join(re.findall(r"^#include.*\n", block.text, re.MULTILINE))
            statements = re.sub(r"^#include.*", "", block.text, flags=re.MULTILINE)
            body += f'{{\n#line {block.line + 1} "{page}"\n{statements}'
        self.run_cpp(self.statements[0], f"{includes}int main() {body}{'}' * len(self.statements)}\n")

    def run_cpp(self, block: Block, program: str) -> None:
        library = next(self.prefix.glob("lib*/**/libdslc.a"))
        flags = shlex.join([f"-I{self.prefix / 'include'}", "page.cpp", str(library)])
        (self.folder / "page.cpp").write_text(program, encoding="utf-8")
        self.run(block, f"${{CXX:-c++}} -std=c++20 $CXXFLAGS {flags} $LDFLAGS -o page; ./page")


def problems_in(page: Path, prefix: Path) -> list[str]:
    problems = []
    with tempfile.TemporaryDirectory() as folder:
        session = Session(Path(folder), prefix)
        try:
            for block in blocks_of(page.read_text(encoding="utf-8")):
                try:
                    session.check(block)
                except PageError as error:
                    problems.append(f"{page}:{error}")
            session.finish(page)
        except PageError as error:
            problems.append(f"{page}:{error}")
    return problems


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="+", type=Path)
    parser.add_argument(
        "--prefix", type=Path, help="where dslc is installed (default: install build/ afresh)"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if not arguments.prefix:
            install = ["cmake", "--install", str(ROOT / "build"), "--prefix", scratch]
            subprocess.run(install, check=True, stdout=subprocess.DEVNULL)
        prefix = Path(arguments.prefix or scratch).resolve()
        problems = [problem for page in arguments.pages for problem in problems_in(page, prefix)]
    sys.exit("\n".join(problems) or None)


if __name__ == "__main__":
    main()
