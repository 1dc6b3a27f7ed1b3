"""Reads a folder as the transformers package saves it."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401 (it teaches NumPy bfloat16, which safetensors asks for by name)
import numpy as np
from numpy.typing import NDArray

Config = Mapping[str, Any]  # A checkpoint's config.json.
Weights = Callable[[str], NDArray[Any]]  # Gives a checkpoint's tensor by its name.

FLOATS = ("BF16", "F16", "F32", "F64")


def read_object(path: Path) -> dict[str, Any]:
    try:
        value = json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"{path} is not JSON: {error}") from error
    if not isinstance(value, dict):
        raise ValueError(f"{path} holds no JSON object")
    return value


def weight_files(folder: Path) -> list[Path]:
    """Those that transformers would take, so that one left over from another model plays no part."""
    whole, index = folder / "model.safetensors", folder / "model.safetensors.index.json"
    if whole.exists():
        return [whole]
    if index.exists():
        return sorted({folder / name for name in read_object(index).get("weight_map", {}).values()})
    return sorted(folder.glob("*.safetensors"))


def read_checkpoint(folder: Path) -> tuple[Config, Weights]:
    from safetensors import SafetensorError, safe_open

    config = read_object(folder / "config.json")
    if (generation := folder / "generation_config.json").exists():
        config["eos_token_id"] = read_object(generation).get("eos_token_id", config.get("eos_token_id"))
    homes: dict[str, Any] = {}
    for path in weight_files(folder):
        try:
            file = safe_open(path, framework="numpy")
        except SafetensorError as error:
            raise ValueError(f"{path} is no safetensors file: {error}") from error
        for name in file.keys():  # noqa: SIM118 (a file is no mapping)
            if homes.setdefault(name, file) is not file:
                raise ValueError(f"the tensor {name} is in {path} and in another file")

    def weights(name: str) -> NDArray[Any]:
        if name not in homes:
            raise ValueError(f"no .safetensors file in {folder} has the tensor {name}")
        if (kind := homes[name].get_slice(name).get_dtype()) not in FLOATS:
            raise ValueError(
                f"the tensor {name} has the type {kind}, and only {', '.join(FLOATS)} are supported"
            )
        return np.asarray(homes[name].get_tensor(name))

    return config, weights
