"""docs/diagnostics.md has every code, each example there gets its code, and each cure gets none."""

import json
import os
import re
import shlex
import subprocess
import tempfile
import unittest
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGE = (ROOT / "docs/diagnostics.md").read_text(encoding="utf-8")
KERNEL: str = re.findall(r"```c\n(.*?)```", PAGE, re.DOTALL)[0]


def rows() -> Iterator[dict[str, str]]:
    for table in re.findall(r"^\| Code \|.*\n(?:\|.*\n)+", PAGE, re.MULTILINE):
        heads, _, *lines = ([cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines())
        yield from (dict(zip(heads, cells, strict=True)) for cells in lines)


def quoted(cell: str) -> list[str]:
    return re.findall(r"`([^`]*)`", cell)


def reported(place: str, cell: str) -> list[tuple[str, str]]:
    """The severity and the code of each diagnostic for a cell: a piece of code, and perhaps its target."""
    text, *target = quoted(cell)
    source, command = KERNEL, ["dslc", "run", "k.dsl", "n=0", *(f"--arch={name}" for name in target)]
    if place == "In the kernel":
        source = KERNEL.removesuffix("}\n") + text + "\n}\n"
    elif place == "Above the kernel":
        source = text + "\n" + KERNEL
    else:
        command = shlex.split(text)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "k.dsl").write_text(source, encoding="utf-8")
        Path(folder, "examples").symlink_to(ROOT / "examples")
        done = subprocess.run(
            [*command, "--diagnostics=json"],
            cwd=folder,
            env={**os.environ, "CUDA_VISIBLE_DEVICES": ""},
            capture_output=True,
            encoding="utf-8",
        )
    messages = [json.loads(line) for line in done.stderr.splitlines()]
    return [(one["severity"], one["code"]) for one in messages if "code" in one]


def codes_in_the_sources() -> set[str]:
    text = (ROOT / "dsl/support/codes.cpp").read_text(encoding="utf-8")
    return set(re.findall(r'case Code::\w+: return "([a-z-]+)";', text))


class DiagnosticsPage(unittest.TestCase):
    def test_it_has_every_code(self) -> None:
        codes = codes_in_the_sources()
        self.assertLessEqual({"syntax", "launch", "race", "usage", "cancelled"}, codes)
        self.assertEqual(codes - {quoted(row["Code"])[0] for row in rows()}, set())

    def test_each_example_gets_its_code_and_each_cure_none(self) -> None:
        places = ("In the kernel", "Above the kernel", "Command")
        examples = [(place, row) for row in rows() for place in places if place in row]
        self.assertGreater(len(examples), 30)
        for place, row in examples:
            with self.subTest(row[place]):
                severity = "warning" if "a warning" in row["Code"] else "error"
                self.assertIn((severity, quoted(row["Code"])[0]), reported(place, row[place]))
                self.assertEqual(reported(place, row["Cure"]), [])


if __name__ == "__main__":
    unittest.main()
