"""Generic arguments and constants by name, types in defines, and inference through a struct's fields."""

import shutil
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import ml_dtypes
import numpy as np
import pytest
from support import ROOT, framework, needs_solver

import dslc

SOURCE = """
const i32 BASE = 100;
using Sum = i32;
T twice<T>(T x) { return 2 * x; }
T same_value<T>(T x) { return x; }

kernel show<T, i32 BM = 16, bool CAUSAL = false, Op = same_value>(T out[3]) {
    static_assert(BM % 8 == 0, "BM is a multiple of 8");
    out[0] = T(Op(BM));
    out[1] = T(CAUSAL);
    out[2] = T(BASE + sizeof(Sum));
}

kernel first<T, i32 N>(const T x[N], T y[1]) { y[0] = x[0]; }
kernel poke<i32 AT>(f32 x[4]) { x[min(AT, 4 + threadIdx.x)] = 1; }
"""
module = dslc.compile(SOURCE, device="sim")


def shown(kernel: dslc.Kernel, dtype: Any = "i4") -> list[int]:
    out = np.zeros(3, dtype)
    kernel(out)
    return [int(one) for one in out]


def test_arguments_go_by_name_and_the_rest_are_inferred_or_default() -> None:
    assert shown(module.show.with_(CAUSAL=True)) == [16, 1, 104]
    assert shown(module.show.with_(CAUSAL=np.True_, BM=np.int64(64)), "f8") == [64, 1, 104]
    assert shown(module.show.with_(BM="BASE - 4", Op="twice")) == [192, 0, 104]
    assert shown(module.show) == [16, 0, 104]


def test_a_chain_adds_and_overrides() -> None:
    partial = module.show.with_(BM=64)
    assert shown(partial.with_(CAUSAL=True).with_(BM=32)) == [32, 1, 104]
    assert shown(module["show<i32>"].with_(BM=8)) == [8, 0, 104]
    assert partial.name == "show<BM=64>"
    assert module.first.with_(N=4).with_(T="f16").name == "first<f16, 4>"


def test_the_same_arguments_give_the_same_kernel() -> None:
    assert module.show.with_(BM=8, T="f32") is module.show.with_(T=np.float32, BM=8)
    assert module.show.with_(BASE=1) is module.show.with_(BASE=1)
    assert module.show.with_() is module.show


def test_constants_and_aliases_are_set_for_that_kernel_alone() -> None:
    assert shown(module.show.with_(BASE=0, BM=8).with_(Sum=np.int64)) == [8, 0, 8]
    assert shown(module.show) == [16, 0, 104]


def test_a_given_type_is_not_inferred_again() -> None:
    with pytest.raises(
        dslc.LaunchError, match="'out' is an array of f32, but its argument is an array of i32"
    ):
        shown(module.show.with_(T=np.float32))
    y = np.zeros((1, 4), "f4")
    module.first.with_(T="f32x4")(np.arange(8, dtype="f4").reshape(2, 4), y)
    assert y.tolist() == [[0, 1, 2, 3]]


@pytest.mark.parametrize(
    ("value", "name"),
    [
        (np.float16, "f16"),
        (np.dtype("u2"), "u16"),
        (ml_dtypes.bfloat16, "bf16"),
        (np.dtype(ml_dtypes.float8_e4m3fn), "f8e4m3"),
        ("float64", "f64"),
        ("torch.bfloat16", "bf16"),
        ("f32x2", "f32x2"),
        ("vec<i32, 4>", "i32x4"),
        (bool, "bool"),
        (module["first<i8, 1>"].parameters[0].type, "i8"),
    ],
)
def test_each_way_to_name_a_type(value: object, name: str) -> None:
    assert module.first.with_(T=value, N=1).parameters[0].type.name == name
    defined = dslc.compile("using Real = f32; kernel k(Real x[1]) {}", defines={"Real": value})
    assert defined.k.parameters[0].type.name == name


def test_pytorchs_dtypes() -> None:
    torch = framework("torch")
    assert module.first.with_(T=torch.bfloat16, N=1).name == "first<bf16, 1>"
    assert shown(dslc.compile(SOURCE, defines={"Sum": torch.int16}, device="sim").show)[2] == 102


def test_a_programs_own_name_comes_before_a_dtypes() -> None:
    source = "using float16 = f64; using Real = f32; kernel k<T>(Real x[1], T y[1]) {} // float32"
    kernel = dslc.compile(source, defines={"Real": "float16"}).k
    assert [one.type.name for one in kernel.with_(T="float16").parameters] == ["f64", "f64"]
    assert kernel.with_(T="float32").name == "k<f32>"


@pytest.mark.parametrize(
    ("arguments", "error", "text"),
    [
        ({"BMM": 8}, dslc.CompileError, "no generic parameter 'BMM'.*\n.*are T, BM, CAUSAL, Op\n.*are BASE"),
        ({"BM": np.float32}, TypeError, "'BM' takes a constant of type i32"),
        ({"T": 3}, TypeError, "'T' takes a type"),
        ({"T": float}, TypeError, "'f32' or 'f64'"),
        ({"T": np.complex64}, TypeError, "complex64"),
        ({"T": np.dtype(">f4")}, TypeError, ">f4"),
        ({"BM": None}, TypeError, "'BM' takes a number"),
        ({"T": "f33"}, dslc.CompileError, "f33"),
        ({"BM": "1 +"}, dslc.CompileError, "expected"),
        ({"BM": "8, true"}, dslc.CompileError, "expected nothing more"),
        ({"BASE": 0.5}, dslc.CompileError, "value of BASE"),
        ({"Sum": 4}, dslc.CompileError, "value of Sum"),
        ({"T": "i32", "BM": 7, "CAUSAL": True, "Op": "twice"}, dslc.CompileError, "multiple of 8"),
    ],
)
def test_a_wrong_argument_is_named(arguments: dict[str, object], error: type[Exception], text: str) -> None:
    with pytest.raises(error, match=text):
        module.show.with_(**arguments)
    assert shown(module.show) == [16, 0, 104]


def test_an_argument_in_the_name_stays() -> None:
    with pytest.raises(dslc.CompileError, match="'T' already has its argument in the name 'show<i32>'"):
        module["show<i32>"].with_(T="f32")


def test_its_ptx_is_its_own() -> None:
    assert "777" in module.show.with_(T="i32", BASE=773).ptx()


@needs_solver
def test_its_proof_is_its_own() -> None:
    assert module.poke.with_(AT=3).prove()
    assert module.poke.with_(AT=4).prove(timeout=5).verdict == "refuted"
    source = "const i32 SIZE = 4; kernel k(f32 x[SIZE]) block(4) { x[threadIdx.x] = 1; }"
    assert dslc.compile(source).k.prove()
    assert dslc.compile(source).k.with_(SIZE=3).prove().verdict == "refuted"


def test_a_tuned_constant_is_fixed_and_the_others_stay_open(tmp_path: Path) -> None:
    stored = ROOT / "tests/tune/stored"
    for name in ("format1.dsl", "format1.tune.json"):
        shutil.copy(stored / name, tmp_path)
    fill = dslc.compile_file(tmp_path / "format1.dsl", device="sim").fill
    (tmp_path / "format1.dsl").unlink()
    y, chosen = np.zeros(1024, "i4"), np.zeros(2, "i4")
    fill.with_(THREADS=64)(y, chosen)
    assert chosen.tolist() == [64, 0]
    assert {tuple(one.choices) for one in fill.with_(THREADS=64).tune(y, chosen).variants} == {("WIDE",)}
    fill.with_(**fill.variant(y, chosen))(y, chosen)
    assert chosen.tolist() == [128, 1]


def test_an_argument_that_equals_a_tuned_default_is_not_tuned() -> None:
    source = "const i32 TILE = tune(1, 2); kernel k<T, i32 N = TILE>(T y[1]) { y[0] = min(N, 1); }"
    kernel, y = dslc.compile(source, device="sim").k, np.zeros(1, "f4")
    assert kernel.variant(y) == kernel.with_(T="f32").variant(y) == {"TILE": 1}
    assert kernel.with_(N=1).variant(y) == {}
    assert len(kernel.with_(N="TILE * 2").tune(y).variants) == 2


structs = dslc.compile(
    """
    struct Pair<U> { U a, b; };
    struct Row<U, i32 N> { i32 tag; U cells[N]; };
    struct Mixed<A, B> { Pair<B> inner; vec<A, 2> lanes; };
    struct Endless<U> { Endless<U> left; Endless<Pair<U>> right; U value; };

    kernel of_array<T>(const Pair<T> x[n], i32 seen[1], i32 n) { seen[0] = 100 * sizeof(T) + i32(x[0].b); }
    kernel of_value<T>(Pair<T> x, i32 seen[1]) { seen[0] = 100 * sizeof(T) + i32(x.b * 2); }
    kernel of_row<T, i32 N>(Row<T, N> x, i32 seen[1]) { seen[0] = 100 * sizeof(T) + N; }
    kernel of_rows<T, i32 N>(const Row<T, N> x[1], i32 seen[1]) { seen[0] = 100 * sizeof(T) + N; }
    kernel of_mixed<S, T>(const Mixed<S, T>* x, i32 seen[1]) { seen[0] = 100 * sizeof(S) + sizeof(T); }
    kernel of_table<T>(constant Pair<T> x[2], i32 seen[1]) { seen[0] = 100 * sizeof(T) + i32(x[1].a); }
    kernel of_endless<T>(Endless<T> x, i32 seen[1]) {}
    """,
    device="sim",
)


@pytest.mark.parametrize(
    ("name", "argument", "expected"),
    [
        ("of_array", np.array([(1, 2)], [("a", "f8"), ("b", "f8")]), 802),
        ("of_array", np.array([(1, 3)], "i2, i2"), 203),
        ("of_array", np.array([(1, 3)], [("a", ml_dtypes.bfloat16), ("b", ml_dtypes.bfloat16)]), 203),
        ("of_value", (1, 2.5), 405),
        ("of_value", {"a": 2**40, "b": 1}, 802),
        ("of_value", SimpleNamespace(a=1.0, b=np.float64(1.5)), 803),
        ("of_value", np.array([(1, 3)], [("a", "u1"), ("b", "u1")])[0], 106),
        ("of_row", (7, [1, 2, 3.5]), 403),
        ("of_row", {"tag": 0, "cells": np.zeros(6, "i2")}, 206),
        ("of_rows", np.zeros(1, [("tag", "i4"), ("cells", "u1", (8,))]), 108),
        ("of_mixed", np.zeros(1, [("inner", [("a", "f8"), ("b", "f8")]), ("lanes", "f4", (2,))]), 408),
        ("of_table", [(1, 2), (np.int16(3), 4)], 203),
    ],
)
def test_inference_through_a_struct(name: str, argument: Any, expected: int) -> None:
    seen = np.zeros(1, "i4")
    structs[name](argument, seen)
    assert seen[0] == expected


def test_a_struct_that_shows_nothing_or_disagrees_is_refused() -> None:
    seen = np.zeros(1, "i4")
    with pytest.raises(dslc.CompileError, match="needs an argument for 'T'"):
        structs.of_array(np.zeros((1, 8), "u1"), seen)
    with pytest.raises(dslc.LaunchError, match="the field 'b' is int32, not float32"):
        structs.of_array(np.zeros(1, [("a", "f4"), ("b", "i4")]), seen)
    with pytest.raises(dslc.CompileError):
        structs.of_endless({"value": 1}, seen)
    structs.of_array.with_(T="f32")(np.zeros((1, 8), "u1"), seen)
    assert seen[0] == 400
