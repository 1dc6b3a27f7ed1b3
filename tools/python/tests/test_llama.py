"""examples/llama, on a tiny model with random weights, against the textbook's forward pass in f64."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from numpy.typing import NDArray
from support import ROOT, framework, needs_gpu

import dslc

sys.path.append(str(ROOT / "examples/llama"))
llama, checkpoint = framework("llama"), framework("checkpoint")

on_both = pytest.mark.parametrize("device", ["sim", pytest.param("gpu", marks=needs_gpu)])
Floats = NDArray[np.float64]

# No size is a multiple of what a block takes, and the heads are not as wide as the model.
TINY: dict[str, Any] = {
    "hidden_size": 40,
    "intermediate_size": 88,
    "num_attention_heads": 6,
    "num_key_value_heads": 2,
    "head_dim": 16,
    "num_hidden_layers": 2,
    "vocab_size": 37,
    "rms_norm_eps": 1e-5,
    "rope_theta": 100.0,
    "tie_word_embeddings": False,
}
PROMPT = [3, 36, 0, 17]
LLAMA_3 = {"rope_type": "llama3", "factor": 32.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}


def random_weights(config: dict[str, Any]) -> dict[str, NDArray[Any]]:
    width, hidden = config["hidden_size"], config["intermediate_size"]
    q, kv = (config[f"num_{kind}_heads"] * config["head_dim"] for kind in ("attention", "key_value"))
    layer = {
        "input_layernorm": [width],
        "self_attn.q_proj": [q, width],
        "self_attn.k_proj": [kv, width],
        "self_attn.v_proj": [kv, width],
        "self_attn.o_proj": [width, q],
        "post_attention_layernorm": [width],
        "mlp.gate_proj": [hidden, width],
        "mlp.up_proj": [hidden, width],
        "mlp.down_proj": [width, hidden],
    }
    shapes = {
        f"model.layers.{i}.{name}": layer[name] for i in range(config["num_hidden_layers"]) for name in layer
    }
    table = [config["vocab_size"], width]
    shapes |= {"model.embed_tokens": table, "lm_head": table, "model.norm": [width]}
    draw = np.random.default_rng(0).normal
    return {
        f"{name}.weight": draw(len(shape) == 1, shape[-1] ** -0.5, shape).astype(llama.BF16)
        for name, shape in shapes.items()
    }


def expected_logits(config: dict[str, Any], weights: dict[str, NDArray[Any]], tokens: list[int]) -> Floats:
    head, count = config["head_dim"], len(tokens)
    angles = np.outer(np.arange(count), config["rope_theta"] ** (-np.arange(0, head, 2) / head))

    def w(name: str) -> Floats:
        return weights[f"{name}.weight"].astype(np.float64)

    def norm(x: Floats, name: str) -> Any:
        return x / np.sqrt((x * x).mean(-1, keepdims=True) + config["rms_norm_eps"]) * w(name)

    def heads(x: Floats, name: str) -> Floats:
        y = (x @ w(name).T).reshape(count, -1, head).swapaxes(0, 1)
        return y.repeat(config["num_attention_heads"] // len(y), 0)

    def rope(x: Floats) -> Floats:
        turned = (x[..., : head // 2] + 1j * x[..., head // 2 :]) * np.exp(1j * angles)
        return np.concatenate([turned.real, turned.imag], -1)

    x = w("model.embed_tokens")[tokens]
    for at in (f"model.layers.{i}" for i in range(config["num_hidden_layers"])):
        q, k, v = (heads(norm(x, f"{at}.input_layernorm"), f"{at}.self_attn.{name}_proj") for name in "qkv")
        shares = np.exp(rope(q) @ rope(k).swapaxes(1, 2) / head**0.5) * np.tri(count)
        attended = shares / shares.sum(-1, keepdims=True) @ v
        x += attended.swapaxes(0, 1).reshape(count, -1) @ w(f"{at}.self_attn.o_proj").T
        normed = norm(x, f"{at}.post_attention_layernorm")
        gate, up = normed @ w(f"{at}.mlp.gate_proj").T, normed @ w(f"{at}.mlp.up_proj").T
        x += (gate / (1 + np.exp(-gate)) * up) @ w(f"{at}.mlp.down_proj").T
    table = w("model.embed_tokens" if config["tie_word_embeddings"] else "lm_head")
    return np.asarray(norm(x, "model.norm") @ table.T)


def tiny(device: str, context: int, config: dict[str, Any] = TINY, **defines: int) -> Any:
    if device == "gpu":
        framework("torch")
    return llama.Llama(config, random_weights(config).__getitem__, context, device, **defines)


@on_both
@pytest.mark.parametrize(
    ("changes", "defines"),
    [
        ({}, {}),
        # A thread takes several runs of a row, and several batches of keys.
        (
            {"intermediate_size": 520, "head_dim": 256, "num_attention_heads": 2, "num_hidden_layers": 1},
            {"THREADS": 32, "READERS": 32, "PARTS": 2, "BATCH": 2},
        ),
        ({"tie_word_embeddings": True, "head_dim": 8, "num_key_value_heads": 6}, {}),
    ],
)
def test_the_logits_of_each_step(device: str, changes: dict[str, Any], defines: dict[str, int]) -> None:
    config = TINY | changes
    model = tiny(device, 10, config, **defines)
    step, logits = model.start(PROMPT), []
    for _ in range(model.context):
        step()
        logits.append(model.logits.tolist())
    tokens = model.tokens.tolist()
    assert tokens == PROMPT + np.argmax(logits, 1)[len(PROMPT) - 1 :].tolist()
    # Rounding the cache to bf16 is all but the whole error.
    np.testing.assert_allclose(
        logits, expected_logits(config, random_weights(config), tokens[:-1]), atol=0.02
    )


@on_both
def test_a_model_forgets_its_last_sequence(device: str) -> None:
    model = tiny(device, 5)
    first = list(model.generate(PROMPT))
    assert len(first) == 2 and len(list(model.generate([1], temperature=1))) == 5
    assert list(model.generate(PROMPT)) == first


def test_a_temperature_draws_from_the_softmax() -> None:
    choose, draws = tiny("sim", 1).kernels.choose, 100
    shares = np.array([0.1, 0.6, 0.3], np.float32)
    tokens, position = np.full(draws + 1, -1, np.int32), np.zeros(1, np.int32)
    for _ in range(draws):
        choose(2 * np.log(shares), tokens, position, temperature=2, seed=1)
    np.testing.assert_allclose(np.bincount(tokens[1:]) / draws, shares, atol=0.1)


def test_llama_3_slows_the_slow_pairs() -> None:
    config = {"rope_theta": 5e5, "rope_scaling": LLAMA_3 | {"original_max_position_embeddings": 8192}}
    ratios = llama.frequencies_of(config, 64) / llama.frequencies_of({"rope_theta": 5e5}, 64)
    np.testing.assert_allclose(ratios, [1] * 15 + [0.60557, 0.30374, 0.10345] + [1 / 32] * 14, rtol=1e-3)


@on_both
def test_a_checkpoint_of_transformers(device: str, tmp_path: Path) -> None:
    torch, transformers = framework("torch"), pytest.importorskip("transformers")
    scaling = LLAMA_3 | {"original_max_position_embeddings": 32}
    config = transformers.LlamaConfig(
        **TINY | {"hidden_size": 48}, rope_scaling=scaling, initializer_range=0.15
    )
    torch.manual_seed(0)
    theirs = transformers.LlamaForCausalLM(config)
    for parameter in theirs.parameters():
        parameter.data = parameter.data.bfloat16().float()
    theirs.save_pretrained(tmp_path)
    ours = llama.Llama(*checkpoint.read_checkpoint(tmp_path), len(PROMPT), device)
    list(ours.generate(PROMPT))
    np.testing.assert_allclose(
        ours.logits.tolist(), theirs(torch.tensor([PROMPT])).logits[0, -1].tolist(), atol=0.02
    )


@pytest.mark.parametrize(
    ("changes", "prompt", "message"),
    [
        ({"attention_bias": True}, [1], "attention_bias is True"),
        ({"model_type": "gemma"}, [1], "model_type is 'gemma'"),
        ({"rope_scaling": {"rope_type": "yarn"}}, [1], "'yarn' is not supported"),
        ({"quantization_config": {"bits": 8}}, [1], "quantization_config is {'bits': 8}"),
        ({"rope_parameters": {"partial_rotary_factor": 0.5}}, [1], "partial_rotary_factor is 0.5"),
        ({}, [], "has 0 tokens"),
        ({}, [1, 2, 3], "must have 1 to 2"),
        ({}, [37], "outside the vocabulary"),
    ],
)
def test_what_is_refused(changes: dict[str, Any], prompt: list[int], message: str) -> None:
    with pytest.raises(ValueError, match=message):
        tiny("sim", 2, TINY | changes).start(prompt)


@pytest.mark.parametrize("name", ["embed", "qkv", "attend", "mix", "gate_up", "down", "unembed", "choose"])
def test_each_kernel_is_proved(name: str) -> None:
    proof = dslc.compile_file(llama.KERNELS, defines=llama.constants_of(TINY)).prove(name, timeout=120)
    if proof.solver is None:
        pytest.skip("there is no Z3")
    assert proof


def test_a_tensor_that_the_config_contradicts_is_named() -> None:
    with pytest.raises(ValueError, match=r"gate_proj.weight has the shape \(88, 40\).*\(96, 40\)"):
        llama.Llama(TINY | {"intermediate_size": 96}, random_weights(TINY).__getitem__, 1)


def test_which_files_of_a_folder_are_read(tmp_path: Path) -> None:
    def save(name: str, value: int, dtype: type = np.float32) -> None:
        framework("safetensors.numpy").save_file({"w": np.full(1, value, dtype)}, tmp_path / name)

    def read() -> Any:
        return checkpoint.read_checkpoint(tmp_path)[1]("w").item()

    (tmp_path / "config.json").write_text('{"eos_token_id": 1}', "utf-8-sig")
    (tmp_path / "generation_config.json").write_text('{"eos_token_id": [1, 2]}')
    save("a.safetensors", 1)
    assert read() == 1 and checkpoint.read_checkpoint(tmp_path)[0]["eos_token_id"] == [1, 2]
    save("old.safetensors", 2)
    with pytest.raises(ValueError, match=r"old\.safetensors and in another file"):
        read()
    (tmp_path / "model.safetensors.index.json").write_text('{"weight_map": {"w": "a.safetensors"}}')
    assert read() == 1
    save("model.safetensors", 3)
    assert read() == 3
    save("model.safetensors", 3, np.int8)
    with pytest.raises(ValueError, match="has the type I8"):
        read()
    (tmp_path / "model.safetensors").write_text("version 1, of a pointer to a large file")
    with pytest.raises(ValueError, match=r"model\.safetensors is no safetensors file"):
        read()


def test_the_command(tmp_path: Path) -> None:
    tokenizers, weights = pytest.importorskip("tokenizers", minversion="1.0"), random_weights(TINY)
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel({f"w{i}": i for i in range(37)}, "w0"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    (tmp_path / "config.json").write_text(json.dumps(TINY))
    command = [sys.executable, str(ROOT / "examples/llama/generate.py"), str(tmp_path), "w3 w9", "--tokens=3"]
    failed = subprocess.run(command, capture_output=True, text=True)
    assert failed.returncode == 1 and "error: no .safetensors file" in failed.stderr

    framework("safetensors.numpy").save_file(weights, tmp_path / "model.safetensors")
    tokens = [3, 9]
    for _ in range(3):
        tokens.append(int(expected_logits(TINY, weights, tokens)[-1].argmax()))
    assert subprocess.check_output(command, text=True).split() == [f"w{token}" for token in tokens]
