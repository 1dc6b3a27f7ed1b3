"""Runs softmax.dsl from Python, on the simulator, and checks it with NumPy."""

from pathlib import Path

import numpy as np

import dslc

module = dslc.compile_file(Path(__file__).with_name("softmax.dsl"), device="sim")

for dtype in (np.float32, np.float64):
    x = np.random.default_rng().normal(size=(2, 3, 100)).astype(dtype)
    y = np.empty_like(x)
    module.softmax(x, y)  # The dtype gives T, and the two leading dimensions make 6 rows.
    np.testing.assert_allclose(y, np.exp(x) / np.exp(x).sum(-1, keepdims=True), rtol=16 * np.finfo(dtype).eps)
    print(f"softmax is right in {x.dtype}")
