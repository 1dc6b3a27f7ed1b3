"""Packs weights of 4 bits for linear_q4.dsl, and chooses its variant for a shape."""

import functools
import math
from pathlib import Path
from typing import Any

import dslc

SMS = 132  # Of an H100 or H200, to whose times estimate() is fitted.
GROUP = 128


def pack(levels: Any, scales: Any) -> tuple[Any, Any]:
    """The kernel's words and scales, for integer levels[n][k] from 0 to 15 and scales[k / 128][n].

    The arrays are NumPy's or PyTorch's.
    """
    n, k = levels.shape
    if n % 16 or k % GROUP or tuple(scales.shape) != (k // GROUP, n):
        shapes = f"levels{list(levels.shape)} and scales{list(scales.shape)}"
        raise ValueError(f"{shapes} must be [n, k] and [k / 128, n], with n a multiple of 16 and k of 128")
    wide = converted(levels, "int64")
    if ((wide != levels) | (wide < 0) | (wide > 15)).any():
        raise ValueError("each level must be an integer from 0 to 15")
    # Rows by slab, lane / 4 and i. Columns by group, word, place, lane % 4 and half of the word.
    parts = wide.reshape(n // 16, 8, 2, k // GROUP, 4, 4, 4, 2)
    words: Any = sum(
        parts[..., place, :, half] << 4 * place + 16 * half for place in range(4) for half in (0, 1)
    )
    words = words.swapaxes(0, 3).swapaxes(1, 3).swapaxes(4, 5)  # group, slab, i, lane / 4, lane % 4, word
    words = converted(words.reshape(k // GROUP, n // 2, 32), "uint32")
    return words, scales.reshape(-1).reshape(k // GROUP, n // 16, 16)  # Flat first, to close any gaps.


def converted(array: Any, dtype: str) -> Any:
    """With no gaps between its elements."""
    if hasattr(array, "astype"):
        return array.astype(dtype, order="C")
    import torch

    return array.to(getattr(torch, dtype)).contiguous()


def estimate(tokens: int, width: int, split: int, n: int, k: int) -> float:
    """Microseconds, less what every variant takes. The factors are fitted to 13 shapes on an H200."""
    blocks, groups = split * -(-n // width), -(-k // (GROUP * split))
    turns = -(-blocks // SMS)  # Of the busiest SM, which holds two blocks at a time.
    warps = min(turns, 2) * {96: 6, 160: 10, 192: 6, 224: 7}.get(width, 8)
    unevenness = math.sqrt(-(-warps // 4) * 4 / warps) * {1: 1, 2: 0.95}.get(turns, 1.1)
    products = (1.5e-3 + 3e-5 * tokens) * turns * groups * width * unevenness
    reading_x = 2.6e-5 * tokens * blocks * groups
    return products + reading_x + 1.2 * (split - 1)


@functools.cache
def variant(tokens: int, width: int, split: int) -> dslc.Kernel:
    defines = {"TOKENS": tokens, "WIDTH": width, "SPLIT": split}
    return dslc.compile_file(Path(__file__).with_name("linear_q4.dsl"), defines=defines).linear_q4


@functools.cache
def kernel_for(m: int, n: int, k: int) -> dslc.Kernel:
    tokens = 8 if m <= 8 else 16
    choices = [(width, split) for width in range(32, 257, 32) for split in (1, 2)]
    return variant(tokens, *min(choices, key=lambda choice: estimate(tokens, choice[0], choice[1], n, k)))
