"""The peer of llama_decode.py: Llama-3.2-1B's shape in PyTorch, with random weights."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import linear, rms_norm, scaled_dot_product_attention, silu

WIDTH, HIDDEN, HEADS, KV_HEADS, HEAD, LAYERS, VOCABULARY = 2048, 8192, 32, 8, 64, 16, 128256
EPSILON, THETA = 1e-5, 5e5
CONFIG = {
    "hidden_size": WIDTH,
    "intermediate_size": HIDDEN,
    "num_attention_heads": HEADS,
    "num_key_value_heads": KV_HEADS,
    "num_hidden_layers": LAYERS,
    "vocab_size": VOCABULARY,
    "rms_norm_eps": EPSILON,
    "rope_theta": THETA,
    "tie_word_embeddings": True,
}
PARTS = {  # Each of a layer's tensors: its name in a checkpoint, and its shape.
    "input_layernorm": (WIDTH,),
    "self_attn.q_proj": (HEADS * HEAD, WIDTH),
    "self_attn.k_proj": (KV_HEADS * HEAD, WIDTH),
    "self_attn.v_proj": (KV_HEADS * HEAD, WIDTH),
    "self_attn.o_proj": (WIDTH, HEADS * HEAD),
    "post_attention_layernorm": (WIDTH,),
    "mlp.gate_proj": (HIDDEN, WIDTH),
    "mlp.up_proj": (HIDDEN, WIDTH),
    "mlp.down_proj": (WIDTH, HIDDEN),
}


def random_weights() -> dict[str, Tensor]:
    shapes = {f"layers.{i}.{name}": shape for i in range(LAYERS) for name, shape in PARTS.items()}
    shapes |= {"embed_tokens": (VOCABULARY, WIDTH), "norm": (WIDTH,)}

    def draw(shape: tuple[int, ...]) -> Tensor:
        normal = torch.randn(shape, device="cuda")
        return (1 + normal / 8 if len(shape) == 1 else normal / shape[1] ** 0.5).bfloat16()

    return {f"model.{name}.weight": draw(shape) for name, shape in shapes.items()}


def layer(x: Tensor, w: list[Tensor], past: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    """x has either all the tokens of `past`, or its last."""
    qkv_gains, qkv, mix, gate_up_gains, gate, up, down = w
    heads = linear(rms_norm(x, [WIDTH], qkv_gains, EPSILON), qkv).unflatten(1, (-1, HEAD)).transpose(0, 1)
    a, b = heads[: HEADS + KV_HEADS].float().chunk(2, -1)
    turned = torch.cat([a * cos - b * sin, b * cos + a * sin], -1).to(x.dtype)
    past[:, -len(x) :] = torch.cat([turned[HEADS:], heads[HEADS + KV_HEADS :]])
    q, k, v = turned[None, :HEADS], past[None, :KV_HEADS], past[None, KV_HEADS:]
    attended = scaled_dot_product_attention(q, k, v, is_causal=len(x) > 1, enable_gqa=True)
    x = x + linear(attended[0].transpose(0, 1).flatten(1), mix)
    normed = rms_norm(x, [WIDTH], gate_up_gains, EPSILON)
    return x + linear(silu(linear(normed, gate)) * linear(normed, up), down)


def head(x: Tensor, gains: Tensor, table: Tensor) -> tuple[Tensor, Tensor]:
    logits = linear(rms_norm(x, [WIDTH], gains, EPSILON), table)[0]
    best, places = logits.view(-1, 256).max(1)  # In two steps, since one block would be slow.
    row = best.argmax(0, keepdim=True)
    return logits, row * 256 + places[row]


class Peer:
    """It always decodes the last of `tokens`. That spares it a mask, and lets it use flash decoding."""

    def __init__(self, weights: dict[str, Tensor], tokens: Tensor):
        def fused(i: int) -> list[Tensor]:
            first, q, k, v, *rest = (weights[f"model.layers.{i}.{name}.weight"] for name in PARTS)
            return [first, torch.cat([q, k, v]), *rest]

        self.layers, self.tokens = [fused(i) for i in range(LAYERS)], tokens
        self.table, self.gains = weights["model.embed_tokens.weight"], weights["model.norm.weight"]
        frequencies = THETA ** (-torch.arange(0, HEAD, 2, device="cuda") / HEAD)
        angles = torch.arange(len(tokens), device="cuda")[:, None] * frequencies
        self.cos, self.sin = angles[-1:].cos(), angles[-1:].sin()

        # The whole sequence in f64 fills the cache, and gives the logits that both sides should find.
        x, self.pasts = self.table[tokens].double(), []
        for w in self.layers:
            past = x.new_empty(2 * KV_HEADS, len(tokens), HEAD)
            x = layer(x, [part.double() for part in w], past, angles.cos(), angles.sin())
            self.pasts.append(past.bfloat16())
        self.expected = head(x[-1:], self.gains.double(), self.table.double())[0]

    def compiled(self, **options: Any) -> Callable[[], Tensor]:
        """A step in one graph, which gives the logits. The layers share their compiled code."""
        fast_layer, fast_head = (
            torch.compile(f, fullgraph=True, dynamic=False, options=options or None) for f in (layer, head)
        )

        def step() -> Tensor:
            x = self.table[self.tokens[-1:]]
            for w, past in zip(self.layers, self.pasts, strict=True):
                x = fast_layer(x, w, past, self.cos, self.sin)
            return fast_head(x, self.gains, self.table)[0]

        step()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            logits = step()

        def replay() -> Tensor:
            graph.replay()
            return logits

        return replay
