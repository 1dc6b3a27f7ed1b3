#!/usr/bin/env python3
"""Continues a text with a Llama-style model, on the GPU if there is one, and else on the simulator."""

import argparse
import sys
from pathlib import Path

from checkpoint import read_checkpoint
from llama import Llama
from tokenizers import Tokenizer

import dslc


def generate(options: argparse.Namespace) -> None:
    config, weights = read_checkpoint(options.folder)
    path = options.folder / "tokenizer.json"
    try:
        tokenizer = Tokenizer.from_str(path.read_text("utf-8-sig")).compile()
    except ValueError as error:
        raise ValueError(f"{path} is no tokenizer: {error}") from error
    prompt = list(tokenizer.encode(options.prompt).ids)
    model = Llama(config, weights, len(prompt) + options.tokens - 1, options.device)
    ends = config.get("eos_token_id")
    stream = tokenizer.decode_stream(prompt, skip_special_tokens=True)
    print(options.prompt, end="", flush=True)
    for token in model.generate(prompt, options.temperature, options.seed):
        if token in (ends if isinstance(ends, list) else [ends]):
            break
        print(stream.step(token) or "", end="", flush=True)
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds config.json, tokenizer.json and *.safetensors")
    parser.add_argument("prompt")
    parser.add_argument("--tokens", type=int, default=64, help="the most to add (default 64)")
    parser.add_argument("--temperature", type=float, default=0, help="0, the default, takes the likeliest")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--device",
        choices=["gpu", "sim", "sim:fast"],
        default="gpu" if dslc.gpus() else "sim:fast",
        help="sim:fast, the default without a GPU, uses all cores and looks for no races",
    )
    options = parser.parse_args()
    if options.tokens < 1 or not options.temperature >= 0:
        parser.error("--tokens must be at least 1, and --temperature at least 0")
    try:
        generate(options)
    except KeyError as error:
        sys.exit(f"error: config.json lacks {error}")
    except MemoryError as error:
        sys.exit(f"error: there is no room for the model and a cache of so many tokens: {error}")
    except (ImportError, OSError, ValueError, dslc.Error) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
