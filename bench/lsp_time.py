#!/usr/bin/env python3
"""The time of each of the language server's answers, for files of 1,000 lines.

Each time runs from sending an edit to having read the answer to a question that follows it. So it holds
a whole parse and check, and this script's own work on the JSON.
"""

import argparse
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests/lsp"))
from lsp_client import ROOT, Client, Json

TARGET_MS = 50
LINES = 1000
HEAVY = [
    "serving/attention_fast",
    "llama/llama",
    "attention",
    "gemm_bf16",
    "sgemm_warp",
    "scan",
    "gemm_mma",
    "softmax",
]

# The questions are about this, at the end of each file.
PROBE = """
struct Probe { f32 first; f32 second; };
kernel probe(f32 y[USED], Probe given) block(1) {
    y[0] = min(given.first, USED);
    // 0
}
"""


def plain_source() -> str:
    kernel = """kernel scale_#(const f32 x[n], f32 y[n], i32 n) block(USED) grid(ceil_div(n, USED)) {
    shared f32 tile[USED];
    i64 i = global_id();
    tile[threadIdx.x] = i < n ? x[i] : 0;
    sync();
    f32 sum = 0;
    for (i32 j = 0; j < USED; j++) sum += tile[j] * #;
    if (i < n) y[i] = sum;
}

"""
    return "const i32 USED = 64;\n" + "".join(kernel.replace("#", str(n)) for n in range(LINES // 10))


def heavy_source(client: Client) -> str:
    """The largest examples in one file, each with a suffix on its top-level names."""
    source = "const i32 USED = 64;\n"
    for number, name in enumerate(HEAVY):
        if source.count("\n") >= LINES:
            break
        text = (ROOT / f"examples/{name}.dsl").read_text(encoding="utf-8")
        client.open("part.dsl", text)
        names = "|".join(symbol["name"] for symbol in client.about("documentSymbol", "part.dsl"))
        source += re.sub(rf"(?<![\w/])({names})\b", rf"\1_{number}", text)
    client.tell("didClose", "part.dsl")
    return source


def measure(client: Client, source: str, rounds: int) -> dict[str, list[float]]:
    name = "timed.dsl"
    client.open(name, source + PROBE)
    if errors := [one["message"] for one in client.diagnostics(name) if one["severity"] == 1]:
        sys.exit(f"the source is wrong: {errors}")

    def diagnostics() -> Json:
        client.wait_until(lambda: client.published[client.uri(name)]["version"] == client.count)
        return client.published[client.uri(name)]["diagnostics"]

    def at(method: str, around: str, **parameters: Json) -> Callable[[], Json]:
        return lambda: client.at(method, name, around, **parameters)

    # What is typed in place of the comment, and the question, whose answer must not be empty.
    questions: dict[str, tuple[str, Callable[[], Json]]] = {
        "diagnostics": ("y[1] = missing;", diagnostics),
        "diagnostics, syntax error": ("y[1] = ;", diagnostics),
        "definition": ("", at("definition", "given.¦first")),
        "references": ("", at("references", "first, ¦USED")),
        "hover": ("", at("hover", "first, ¦USED")),
        "completion of a name": ("y[1] = max(1, gi", at("completion", "max(1, gi¦")),
        "completion of a member": ("y[1] = max(1, given.", at("completion", "max(1, given.¦")),
        "signature help": ("y[1] = clamp(1, ", at("signatureHelp", "y[1] = clamp(1, ¦")),
        "rename": ("", at("rename", "first, ¦USED", newName="RENAMED")),
        "outline": ("", lambda: client.about("documentSymbol", name)),
    }
    times: dict[str, list[float]] = {question: [] for question in questions}
    line = "    // 0\n"
    for number in range(1, rounds + 1):
        for step, (question, (typed, ask)) in enumerate(questions.items()):
            old, line = line, f"    {typed} // {number}.{step}\n"
            start = time.perf_counter()
            client.replace(name, old, line)
            answer = ask()
            times[question].append(1000 * (time.perf_counter() - start))
            if not answer:
                sys.exit(f"no answer for: {question}")
            client.diagnostics(name)  # The next edit finds the server idle.
    client.tell("didClose", name)
    del client.texts[name]
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dslc", default=str(ROOT / "build/dslc"))
    parser.add_argument("--rounds", type=int, default=30)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        client = Client(Path(folder).resolve(), arguments.dslc)
        client.initialize()
        sources = {"100 small kernels": plain_source(), "the largest examples": heavy_source(client)}
        results = [measure(client, source, arguments.rounds) for source in sources.values()]
        client.end()

    titles = [f"{title}, {len((source + PROBE).splitlines()):,} lines" for title, source in sources.items()]
    print(f"| Median (worst) in ms | {' | '.join(titles)} |\n|---|---|---|")
    for question in results[0]:
        cells = [
            f"{statistics.median(times[question]):.1f} ({max(times[question]):.1f})" for times in results
        ]
        print(f"| {question} | {' | '.join(cells)} |")
    if max(statistics.median(some) for times in results for some in times.values()) >= TARGET_MS:
        sys.exit(f"an answer's median misses the target of {TARGET_MS} ms")


if __name__ == "__main__":
    main()
