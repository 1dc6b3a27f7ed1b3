#!/usr/bin/env python3
"""Runs the mutation test's kernels on the simulator and, on a GPU, under compute-sanitizer's racecheck.

Each mutant is an example with one barrier removed. Run it from the repository's root.
It prints a Markdown table.
"""

import argparse
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

RUN_MARK = "//$ run "


def run(command: list[str], environment: dict[str, str] | None = None) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(command, capture_output=True, text=True, check=False, env=environment)
    except OSError as error:
        sys.exit(f"can't start {command[0]}: {error.strerror}")


def write_mutants(tests: str, folder: Path) -> list[Path]:
    done = run([tests, "--gtest_filter=Mutation.*Barrier*"], {**os.environ, "DSLC_MUTANTS": str(folder)})
    if done.returncode != 0:
        sys.exit(f"the mutation test failed:\n{done.stdout}")
    return sorted(folder.glob("*.dsl"))


def commands_of(dslc: str, source: Path) -> list[list[str]]:
    lines = source.read_text(encoding="utf-8").splitlines()
    runs = [shlex.split(line.removeprefix(RUN_MARK)) for line in lines if line.startswith(RUN_MARK)]
    return [[dslc, "run", str(source), *arguments] for arguments in runs]


def simulator_verdict(command: list[str]) -> str | None:
    done = run([*command, "--device", "sim"])
    code = re.search(r"error: .*\[([\w-]+)\]$", done.stderr, re.M)
    return f"`{code[1]}`" if code else None


def racecheck_verdict(sanitizer: str, command: list[str]) -> str | None:
    done = run([sanitizer, "--tool", "racecheck", *command, "--device", "gpu", "--line-info"])
    summary = re.search(r"RACECHECK SUMMARY: .*\((\d+) errors?, (\d+) warnings?\)", done.stdout + done.stderr)
    if not summary or done.returncode != 0:
        sys.exit(f"racecheck failed on {shlex.join(command)}:\n{done.stdout[-2000:]}{done.stderr}")
    return "error" if int(summary[1]) else "warning" if int(summary[2]) else None


def summarised(verdicts: list[str | None]) -> str:
    return ", ".join(sorted({verdict for verdict in verdicts if verdict})) or "nothing"


def table_row(dslc: str, sanitizer: str, source: Path) -> str:
    example, _, line = source.stem.partition("-without-line-")
    commands = commands_of(dslc, source)
    ours = summarised([simulator_verdict(command) for command in commands])
    theirs = summarised([racecheck_verdict(sanitizer, command) for command in commands])
    return f"| `{example}` | {f'line {line}' if line else 'none'} | {ours} | {theirs} |"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dslc", default="build/dslc")
    parser.add_argument("--tests", default="build/tests/sim_tests", help="the program that makes the mutants")
    parser.add_argument("--sanitizer", default="compute-sanitizer")
    options = parser.parse_args()

    print(run([options.dslc, "devices"]).stdout.splitlines()[0], end="\n\n")
    print("| Example | Barrier removed | Simulator | racecheck |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        mutants = write_mutants(options.tests, Path(folder))
        for row in pool.map(partial(table_row, options.dslc, options.sanitizer), mutants):
            print(row, flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
