#!/usr/bin/env python3
"""usage: llama_logits.py FOLDER [PROMPT]

The logits of examples/llama for a real checkpoint, beside those of the transformers package in f32.
It runs on the GPU if there is one, and else on the simulator in its fast mode.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from transformers import AutoTokenizer, LlamaForCausalLM

import dslc

sys.path.append(str(Path(__file__).parent.parent / "examples/llama"))
from checkpoint import read_checkpoint  # noqa: E402
from llama import Llama  # noqa: E402

TOLERANCE = 0.02  # Of the logits' norm. Rounding the cache to bf16 moves them by up to about 0.01.


def main(folder: str, text: str = "The capital of France is") -> int:
    tokenizer = AutoTokenizer.from_pretrained(folder)
    prompt = tokenizer.encode(text)
    reference = LlamaForCausalLM.from_pretrained(folder, dtype=torch.float32)
    expected = reference(torch.tensor([prompt])).logits[0].detach().numpy()
    model = Llama(*read_checkpoint(Path(folder)), len(prompt), "gpu" if dslc.gpus() else "sim:fast")
    step, is_right = model.start(prompt), True
    for token, theirs in zip(prompt, expected, strict=True):
        step()
        ours = np.array(model.logits.tolist())
        error = np.linalg.norm(ours - theirs) / np.linalg.norm(theirs)
        is_right &= bool(error <= TOLERANCE)
        given, by_us, by_them = (tokenizer.decode(int(t)) for t in (token, ours.argmax(), theirs.argmax()))
        print(
            f"after {given!r}: {by_us!r}, theirs {by_them!r}; "
            f"error {error:.5f} of the norm, at most {abs(ours - theirs).max():.4f}",
            flush=True,
        )
    return 0 if is_right else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) in (2, 3) else __doc__)
