"""Chooses the variant of a linear layer for a shape: by tuning's results, or else by an estimate.

As a command, it runs `dslc tune` on the variants that suit one shape.
"""

import argparse
import functools
import itertools
import json
import math
import re
import subprocess
import sys
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import dslc

FOLDER = Path(__file__).parent
TUNING_FILE = FOLDER / "linear.tune.json"
SMS = 132  # Of an H100 or H200, to whose times estimate() is fitted.
AT_ONCE = {1: SMS, 2: SMS, 3: 117, 4: 120, 5: 110, 6: 102}  # Blocks, by their cluster's size.
SHORTLIST = 32  # So many variants are tuned.


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)


class Variant(NamedTuple):
    """The tuned constants of tiles.dsl."""

    tile_m: int
    tile_n: int
    split: int = 1

    def choices(self) -> dict[str, int]:
        return {key.upper(): value for key, value in self._asdict().items()}


class Layout(NamedTuple):
    """What the kernel derives from them."""

    consumers: int
    wide: int
    stores_by_tma: bool
    promotes: bool
    depth: int  # How many times 128 bytes of each row the stages hold.


@functools.cache
def layout_of(variant: Variant, promote: bool) -> Layout | None:
    """None if it does not compile, or has too few stages to be fast."""
    height, width, split = variant
    ways = [(tall, wide) for tall, wide in ((width, height), (height, width)) if 64 <= tall <= 192]
    if not ways:
        return None
    tall, wide = min(ways, key=lambda way: ceil_div(way[0], 64) * (way[1] + 8))
    consumers = ceil_div(tall, 64)
    if (consumers == 3 and wide > (80 if promote else 192)) or (promote and wide > 192 and wide % 16):
        return None
    by_tma = split == 1 and tall % 64 == 0 and wide % 32 == 0 and tall * wide > 128 * 128
    strip = min(wide, 16) if split > 1 else 64 - wide % 64 if by_tma else min(1 << wide.bit_length() - 1, 64)
    room = 226 * 1024 - 256 * consumers * strip * (1 + (split - 1) * ceil_div(wide, strip * split))
    step = 2 if tall + wide <= (256 if promote else 192 if consumers == split == 1 else 128) else 1
    stages = min(room // (128 * step * (tall + wide)), 16)
    return Layout(consumers, wide, by_tma, promote, stages * step) if stages >= 3 else None


def estimate(variant: Variant, layout: Layout, m: int, n: int, k: int, size: int) -> float:
    """Microseconds, for elements of `size` bytes. The factors are fitted to 228 shapes on an H200."""
    height, width, split = variant
    down, across = ceil_div(m, height), ceil_div(n, width)
    blocks = down * across * split
    turns = ceil_div(blocks, AT_ONCE[split])  # Of the busiest SM.
    steps = k * size / 128 / split
    sums = layout.consumers * layout.wide
    outside = -m % height if layout.stores_by_tma else max(height - m, 0)
    shared_rows = height + width + sums + 64 * layout.consumers  # That a step writes, and reads.
    # The L2 cache is slower for rows that straddle its lines, and memory for few SMs. Both are slower for a
    # split, whose neighbouring blocks share no reads.
    l2_cost = (1.75 if k * size % 128 else 1) * (1.38 if split > 1 else 1)
    memory_cost = 1.24 - 0.24 * blocks / turns / SMS + (0.29 * (min(down, across, 3) - 1) if split > 1 else 0)
    bounds = (
        turns * steps * (1.3e-3 * sums + 4.6e-4 * layout.wide * layout.promotes),  # the tensor cores
        steps * (3.4e-4 * turns * shared_rows + 3e-3 * outside),  # shared memory and TMA
        0.62 * turns * steps / (layout.depth - 1),  # the latency of memory
        5.2e-6 * blocks * steps * (height + 1.2 * width) * l2_cost,
        2.3e-7 * ((m + n) * k * size + 2 * m * n) * memory_cost,
    )
    stores = 2.3e-3 + (0 if layout.stores_by_tma else 1.8e-3 if size == 2 else 5e-3)
    gathering = turns * (1.9 + 5.2e-3 * sums) - 1.5 if split > 1 else 0
    return 1.9 + math.pow(sum(bound**4 for bound in bounds), 1 / 4) + turns * stores * sums + gathering


def sizes_for(extent: int, least: int) -> list[int]:
    """For each number of tiles, the least size that covers the extent; and the sizes that TMA stores."""
    tight = {max(8 * ceil_div(extent, 8 * ceil_div(extent, size)), least) for size in range(least, 257, 8)}
    return sorted(tight | {size for size in range(64, 257, 32) if size < extent + 64})


def instance_of(name: str) -> str:
    """The name with all its generic arguments, as a tuning file has it."""
    promote, by_row, *_ = *re.findall("true|false", name), "true", "true"
    return f"linear_fp8<{promote}, {by_row}>" if name.startswith("linear_fp8") else name


def shortlist(name: str, m: int, n: int, k: int) -> list[Variant]:
    """The variants with the best estimates, the best first."""
    m, n, size = max(m, 1), max(n, 1), 1 if name.startswith("linear_fp8") else 2
    promote = instance_of(name).startswith("linear_fp8<true")
    times = {}
    for height, width in itertools.product(sizes_for(m, 8), sizes_for(n, 16)):
        is_few = ceil_div(m, height) * ceil_div(n, width) <= SMS
        for split in AT_ONCE if is_few else [1]:
            variant = Variant(height, width, split)
            if layout := layout_of(variant, promote):
                times[variant] = estimate(variant, layout, m, n, k, size)
    return sorted(times, key=times.__getitem__)[:SHORTLIST]


@functools.cache
def load(file: str, name: str, tuning_file: Path | str = "", **defines: int) -> dslc.Kernel:
    return dslc.compile_file(FOLDER / file, defines=defines, tuning_file=tuning_file)[name]


def variant_of(name: str, variant: Variant) -> dslc.Kernel:
    return load("linear.dsl", name, **variant.choices())


def is_tuned(name: str, m: int, n: int, k: int, tuning_file: Path) -> bool:
    """The launch itself would take the nearest tuned shape, whose tiles may not suit this one at all."""
    try:
        return any(
            one["kernel"] == instance_of(name) and one["shape"] == {"m": m, "n": n, "k": k}
            for one in json.loads(Path(tuning_file).read_bytes())["results"]
        )
    except FileNotFoundError:
        return False
    except (OSError, ValueError, LookupError, TypeError) as error:
        warnings.warn(f"can't use {tuning_file}: {error!r}", dslc.TuningWarning, stacklevel=3)
        return False


@functools.cache
def kernel_for(name: str, m: int, n: int, k: int, tuning_file: Path | None = TUNING_FILE) -> dslc.Kernel:
    """The kernel of this name, for x[m][k] and w[n][k]."""
    if tuning_file and is_tuned(name, m, n, k, tuning_file):
        return load("linear.dsl", name, tuning_file)
    return variant_of(name, shortlist(name, m, n, k)[0])


def tune(name: str, x: Any, w: Any, *others: Any, tuning_file: Path = TUNING_FILE) -> dslc.TuneReport:
    """Times the shortlist on a launch's arguments. Then kernel_for gives the winner for that shape."""
    n, k = w.shape
    variants = shortlist(name, math.prod(x.shape[:-1]), n, k)
    kernel_for.cache_clear()
    return load("linear.dsl", name, tuning_file).tune(x, w, *others, only=[one.choices() for one in variants])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to `dslc tune`.")
    parser.add_argument("kernel")
    for extent in "mnk":
        parser.add_argument(extent, type=int)
    given, flags = parser.parse_known_args()
    for variant in shortlist(given.kernel, given.m, given.n, given.k):
        flags += ["--only", " ".join(f"{key}={value}" for key, value in variant.choices().items())]
    command = ["dslc", "tune", str(FOLDER / "linear.dsl"), "--kernel", instance_of(given.kernel)]
    return subprocess.call([*command, f"m={given.m}", f"n={given.n}", f"k={given.k}", *flags])


if __name__ == "__main__":
    sys.exit(main())
