"""A Llama-style model whose every operator is a kernel of llama.dsl.

On a GPU, PyTorch holds the memory and records the graph. On the simulator, NumPy holds the memory.
"""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
from checkpoint import Config, Weights
from numpy.typing import NDArray

import dslc

KERNELS = Path(__file__).with_name("llama.dsl")
BF16 = np.dtype(ml_dtypes.bfloat16)
SUPPORTED = {
    "model_type": "llama",
    "hidden_act": "silu",
    "attention_bias": False,
    "mlp_bias": False,
    "quantization_config": None,
    "partial_rotary_factor": 1,
    "rope_interleaved": False,
}


def constants_of(config: Config) -> dict[str, float]:
    """The shape of a model, as llama.dsl names it. What the kernels would silently get wrong is refused."""
    settings = {**config, **(config.get("rope_parameters") or {})}
    for key, value in SUPPORTED.items():
        if settings.get(key) not in (None, value):
            raise ValueError(f"the model's {key} is {settings[key]!r}, and only {value!r} is supported")
    width, heads = config["hidden_size"], config["num_attention_heads"]
    return {
        "WIDTH": width,
        "HIDDEN": config["intermediate_size"],
        "HEADS": heads,
        "KV_HEADS": config.get("num_key_value_heads") or heads,
        "HEAD": config.get("head_dim") or width // heads,
        "EPSILON": config["rms_norm_eps"],
    }


def frequencies_of(config: Config, head: int) -> NDArray[np.float32]:
    """The angle by which RoPE turns each pair of a head from one token to the next."""
    rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
    theta: Any = rope.get("rope_theta") or config.get("rope_theta") or 1e4
    frequencies = theta ** (-np.arange(0, head, 2) / head)
    kind = rope.get("rope_type", rope.get("type", "default"))
    if kind == "llama3":  # Slow pairs are slowed further, fast ones stay, and those between get a mix.
        turns = frequencies * rope["original_max_position_embeddings"] / (2 * np.pi)
        bounds = [rope["low_freq_factor"], rope["high_freq_factor"]]
        frequencies *= np.interp(turns, bounds, [1 / rope["factor"], 1])
    elif kind != "default":
        raise ValueError(f"RoPE of the type {kind!r} is not supported")
    return np.asarray(frequencies, np.float32)


class Llama:
    """One sequence of up to `context` tokens, and one more that follows from them."""

    def __init__(self, config: Config, weights: Weights, context: int, device: str = "sim", **defines: int):
        self.kernels = dslc.compile_file(KERNELS, defines={**constants_of(config), **defines}, device=device)
        self.context, self.is_on_gpu = context, not device.startswith("sim")
        width, heads, kv_heads, head, hidden, parts = (
            self.kernels.constants[name] for name in ("WIDTH", "HEADS", "KV_HEADS", "HEAD", "HIDDEN", "PARTS")
        )

        def read(name: str, *shape: int) -> NDArray[Any]:
            tensor = weights(f"{name}.weight")
            if tensor.shape != shape:
                raise ValueError(f"{name}.weight has the shape {tensor.shape}, but config.json says {shape}")
            return tensor.astype(BF16, copy=False)

        def paired(w: NDArray[Any]) -> NDArray[Any]:
            """RoPE turns row i of a head with row i + head / 2. This makes them neighbours."""
            return w.reshape(-1, 2, head // 2, width).swapaxes(1, 2).reshape(-1, width)

        def layer(prefix: str) -> dict[str, Any]:
            q = read(f"{prefix}.self_attn.q_proj", heads * head, width)
            k, v = (read(f"{prefix}.self_attn.{name}_proj", kv_heads * head, width) for name in "kv")
            gate, up = (read(f"{prefix}.mlp.{name}_proj", hidden, width) for name in ("gate", "up"))
            arrays = {
                "qkv_gains": read(f"{prefix}.input_layernorm", width),
                "qkv": np.concatenate([paired(q), paired(k), v]),
                "past": np.zeros((2 * kv_heads, context, head), BF16),
                "mix": read(f"{prefix}.self_attn.o_proj", width, heads * head),
                "gate_up_gains": read(f"{prefix}.post_attention_layernorm", width),
                "gate_up": np.stack([gate, up], 1).reshape(-1, width),
                "down": read(f"{prefix}.mlp.down_proj", width, hidden),
            }
            return {name: self._place(array) for name, array in arrays.items()}

        self.layers = [layer(f"model.layers.{i}") for i in range(config["num_hidden_layers"])]
        self.table = self._place(read("model.embed_tokens", config["vocab_size"], width))
        self.output = (
            self.table
            if config.get("tie_word_embeddings")
            else self._place(read("lm_head", *self.table.shape))
        )
        self.gains = self._place(read("model.norm", width))
        self.frequencies = self._place(frequencies_of(config, head))
        self.x, self.q, self.sums, self.scales, self.hidden, self.logits = (
            self._place(np.zeros(shape, np.float32))
            for shape in (
                width,
                (heads, head),
                (parts, heads * head),
                (parts, heads, 2),
                hidden,
                len(self.table),
            )
        )
        self.tokens, self.position = (self._place(np.zeros(n, np.int32)) for n in (context + 1, 1))

    def _place(self, array: NDArray[Any]) -> Any:
        if not self.is_on_gpu:
            return np.require(array, requirements=["C", "O"])
        import torch

        dtype = getattr(torch, array.dtype.name)
        return torch.tensor(np.ascontiguousarray(array).view(np.uint8), device="cuda").view(dtype)

    def step(self, temperature: float = 0, seed: int = 0) -> None:
        """Reads the token at `position`, leaves the next one's scores in `logits`, and moves on."""
        run, x = self.kernels, self.x
        run.embed(self.table, self.tokens, self.position, x)
        for w in self.layers:
            run.qkv(w["qkv"], w["qkv_gains"], x, self.frequencies, self.position, self.q, w["past"])
            run.attend(self.q, w["past"], self.position, self.sums, self.scales)
            run.mix(w["mix"], self.sums, self.scales, x, w["gate_up"])
            run.gate_up(w["gate_up"], w["gate_up_gains"], x, self.hidden)
            run.down(w["down"], self.hidden, x)
        run.unembed(self.output, self.gains, x, self.logits)
        run.choose(self.logits, self.tokens, self.position, temperature, seed)

    def start(self, prompt: Sequence[int], temperature: float = 0, seed: int = 0) -> Callable[[], None]:
        """Begins a sequence, and gives what takes a step. That may be called `context` times."""
        if not 0 < len(prompt) <= self.context:
            raise ValueError(f"the prompt has {len(prompt)} tokens, and must have 1 to {self.context}")
        if not all(0 <= token < len(self.table) for token in prompt):
            raise ValueError(f"the prompt has a token outside the vocabulary of {len(self.table)}")
        self.tokens[:] = self._place(np.array([*prompt] + [-1] * (self.context + 1 - len(prompt)), np.int32))
        self.position[0] = 0
        if not self.is_on_gpu:
            return lambda: self.step(temperature, seed)
        import torch

        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            self.step(temperature, seed)
        return lambda: graph.replay()

    def generate(self, prompt: Sequence[int], temperature: float = 0, seed: int = 0) -> Iterator[int]:
        """The tokens that follow the prompt, until the context is full."""
        step = self.start(prompt, temperature, seed)
        for position in range(1, self.context + 1):
            step()
            if position >= len(prompt):
                yield int(self.tokens[position])
