#!/usr/bin/env python3
"""examples/serving/paged_decode.dsl beside a copy, on random data in shuffled pages.

Each result is checked against f64. The bytes are those of the keys and values in use, which are always
several times the L2 cache. The kernels are replayed from a graph, as in a server.
"""

import sys
from dataclasses import dataclass

import tensor_cores
import torch
from plain_rows import graph_of, microseconds
from tensor_cores import EXAMPLES, TOLERANCE, Launch, error_of, race, random

import dslc

TARGET = 0.85
PART_TOKENS = 1024


def copy_bandwidth() -> float:
    """In TB/s, counting what is read and what is written."""
    source = random(1 << 29)
    target = torch.empty_like(source)
    return race({"copy": lambda: target.copy_(source)}, 2 * source.nbytes)["copy"]


@dataclass
class Problem:
    name: str
    lengths: list[int]
    heads: int
    kv_heads: int
    head: int = 128
    page: int = 16

    def __post_init__(self) -> None:
        count, self.width = len(self.lengths), -(-max(self.lengths) // self.page)
        self.table = torch.randperm(count * self.width, device="cuda", dtype=torch.int32).view(count, -1)
        self.q = random(count, self.heads, self.head)
        self.k, self.v = random(2, count * self.width, self.kv_heads, self.page, self.head)
        self.out = torch.empty_like(self.q)
        self.size = 4 * sum(self.lengths) * self.kv_heads * self.head

    def parts(self) -> int:
        """One wave of up to six warps an SM, or twelve for small heads. Much work goes in short parts."""
        sms = torch.cuda.get_device_properties().multi_processor_count
        longest, work = max(self.lengths), sum(self.lengths) * self.kv_heads
        if work > 16 * sms * PART_TOKENS:
            return -(-longest // PART_TOKENS)
        return max(min(longest * (6 * sms * 128 // self.head) // work, longest // 64), 1)

    def by_dslc(self) -> Launch:
        defines = {"HEAD": self.head, "GROUP": self.heads // self.kv_heads, "PAGE": self.page}
        module = dslc.compile_file(EXAMPLES / "serving/paged_decode.dsl", defines=defines)
        parts = self.parts()
        lengths = torch.tensor(self.lengths, device="cuda", dtype=torch.int32)
        means = torch.empty(len(lengths), parts, self.heads, self.head, device="cuda")
        masses = torch.empty(means.shape[:3], device="cuda")

        def launch() -> None:
            module.paged_parts(self.q, self.k, self.v, self.table, lengths, means, masses)
            module.paged_merge(means, masses, self.out)

        return launch

    def expected(self) -> torch.Tensor:
        def one(sequence: int, length: int) -> torch.Tensor:
            k, v = (
                x[self.table[sequence]].transpose(0, 1).flatten(1, 2)[:, :length] for x in (self.k, self.v)
            )
            q = self.q[sequence].unflatten(0, (self.kv_heads, -1)).double()
            return ((q @ k.double().mT / self.head**0.5).softmax(-1) @ v.double()).flatten(0, 1)

        return torch.stack([one(*each) for each in enumerate(self.lengths)])


def problems() -> list[Problem]:
    torch.manual_seed(0)
    return [
        Problem("64 of 4,096", [4096] * 64, 32, 8),
        Problem("256 of 512", [512] * 256, 32, 8),
        Problem("1 of 131,072", [131072], 32, 8),
        Problem("8 of 8,192", [8192] * 8, 32, 8),
        Problem("96 of 1 to 8,000", torch.randint(1, 8001, (96,)).tolist(), 64, 8),
        Problem("64 of 4,096", [4096] * 64, 28, 4, page=64),
        Problem("64 of 4,096", [4096] * 64, 32, 8, head=64),
        Problem("32 of 2,048", [2048] * 32, 32, 8),
        Problem("45 of 3,333", [3333] * 45, 28, 4),
        Problem("20 of 1 to 9,000", torch.randint(1, 9001, (20,)).tolist(), 32, 8),
        Problem("3 of 50,000", [50000] * 3, 32, 8, head=64),
    ]


def compare(problem: Problem, copy: float) -> bool:
    launch = problem.by_dslc()
    problem.out.fill_(torch.nan)
    launch()
    error = error_of(problem.out, problem.expected())
    rate = problem.size / microseconds([graph_of(launch)])[0] / 1e6
    verdict = "WRONG" if error > TOLERANCE else "missed" if rate / copy < TARGET else "met"
    print(
        f"  {problem.name:17} {problem.heads} heads of {problem.head:3} in {problem.kv_heads} groups, "
        f"pages of {problem.page}: {problem.size / rate / 1e6:4.0f} us  {rate:.2f} TB/s  error {error:.4f}  "
        f"{rate / copy:.3f} of a copy; target {TARGET} {verdict}"
    )
    return verdict == "met"


def main() -> int:
    tensor_cores.ROUNDS, tensor_cores.TIMED_SECONDS = 5, 0.02
    copy = copy_bandwidth()
    print(f"{torch.cuda.get_device_name()}; a copy moves {copy:.2f} TB/s")
    return 0 if all([compare(problem, copy) for problem in problems()]) else 1


if __name__ == "__main__":
    sys.exit(main())
