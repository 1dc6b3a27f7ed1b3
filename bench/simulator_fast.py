#!/usr/bin/env python3
"""usage: simulator_fast.py [FOLDER]

A token of examples/llama on the simulator, in its ordinary and its fast mode. Without the FOLDER of a
checkpoint, the model has SmolLM2-135M's shape and random weights. `taskset` chooses the cores.
"""

import os
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

sys.path.append(str(Path(__file__).parent.parent / "examples/llama"))
from checkpoint import Config, Weights, read_checkpoint  # noqa: E402
from llama import Llama  # noqa: E402

TOKENS = 3  # The first also compiles the kernels. The quickest counts.
LEAST_SPEEDUP = 4  # Given two cores or more.
WIDTH, HIDDEN, KV_WIDTH, VOCABULARY = 576, 1536, 192, 49152
SMOL = {
    "hidden_size": WIDTH,
    "intermediate_size": HIDDEN,
    "num_attention_heads": 9,
    "num_key_value_heads": 3,
    "num_hidden_layers": 30,
    "vocab_size": VOCABULARY,
    "rms_norm_eps": 1e-5,
    "tie_word_embeddings": True,
}
SHAPES = {
    "embed_tokens": (VOCABULARY, WIDTH),
    "q_proj": (WIDTH, WIDTH),
    "k_proj": (KV_WIDTH, WIDTH),
    "v_proj": (KV_WIDTH, WIDTH),
    "o_proj": (WIDTH, WIDTH),
    "gate_proj": (HIDDEN, WIDTH),
    "up_proj": (HIDDEN, WIDTH),
    "down_proj": (WIDTH, HIDDEN),
}


def random_weights(name: str) -> NDArray[Any]:
    shape = SHAPES.get(name.split(".")[-2])
    if shape is None:
        return np.ones(WIDTH, np.float32)
    return (np.random.default_rng(list(name.encode())).random(shape, np.float32) - 0.5) / 8


def decode(config: Config, weights: Weights, device: str) -> tuple[float, NDArray[Any]]:
    """The seconds that a token takes, and the last one's logits."""
    model = Llama(config, weights, TOKENS, device)
    step = model.start(range(TOKENS))
    times = []
    for _ in range(TOKENS):
        wall, cpu = time.perf_counter(), time.process_time()
        step()
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
    wall, cpu = min(times)
    print(f"{device:<10}{wall:8.2f} s a token, and {cpu:.2f} s of CPU", flush=True)
    return wall, model.logits


def main(folder: str | None = None) -> int:
    config, weights = read_checkpoint(Path(folder)) if folder else (SMOL, random_weights)
    slow, expected = decode(config, weights, "sim")
    fast, logits = decode(config, weights, "sim:fast")
    is_right = bool(np.isfinite(logits).all() and np.array_equal(logits, expected))
    cores = len(os.sched_getaffinity(0))
    is_met = cores < 2 or slow / fast >= LEAST_SPEEDUP
    print(f"the logits are {'the same, bit for bit' if is_right else 'WRONG'}")
    target = f"; target: {LEAST_SPEEDUP}x, {'met' if is_met else 'MISSED'}" if cores >= 2 else ""
    print(f"{slow / fast:.1f}x the speed with {cores} cores allowed{target}")
    return 0 if is_right and is_met else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) <= 2 else __doc__)
