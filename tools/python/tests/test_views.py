"""Strided and constant arrays, cooperative and overlapped kernels, and a kernel's resources."""

import importlib
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from support import COMMAND, ROOT, framework, needs_gpu, needs_solver, refused

import dslc

kernels = dslc.compile("""
kernel rope<T>(strided restrict T x[t][h][d], const f32 angles[t][d / 2], i32 t, i32 h, i32 d)
    block(32) grid(t, h)
{
    auto head = x[blockIdx.x][blockIdx.y];
    for (i32 i = threadIdx.x; i < d / 2; i += 32) {
        f32 a = head[i], b = head[i + d / 2], angle = angles[blockIdx.x][i];
        head[i] = a * cos(angle) - b * sin(angle);
        head[i + d / 2] = a * sin(angle) + b * cos(angle);
    }
}

kernel add(strided(2) restrict const f32 x[m][n], strided restrict f32 y[m][n], i32 m, i32 n)
    block(n) grid(m)
{
    y[blockIdx.x][threadIdx.x] += x[blockIdx.x][threadIdx.x];
}

kernel packed(f32 y[m][n], i32 m, i32 n) {}

kernel swap(strided(1) f32x2 pairs[n], i32 n) block(n) {
    pairs[threadIdx.x] = f32x2(pairs[threadIdx.x].y, pairs[threadIdx.x].x);
}

kernel look_up<T, i32 N = 2>(constant T table[N][3], T y[N][3]) block(3, N) {
    y[threadIdx.y][threadIdx.x] = table[threadIdx.y][threadIdx.x];
}

kernel centre(f32 x[n], zeroed f32 total[1], i32 n)
    block(64) grid(min(ceil_div(n, 64), resident_blocks)) cooperative
{
    for (i64 i = global_id(); i < n; i += i64(gridDim.x) * 64) atomic_add(&total[0], x[i]);
    sync_grid();
    for (i64 i = global_id(); i < n; i += i64(gridDim.x) * 64) x[i] -= total[0] / n;
}

kernel step(const f32 x[n], f32 y[n], i32 n) block(n) overlapped {
    y[threadIdx.x] = x[n - 1 - threadIdx.x] + 1;
}
""")

on_both = pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])


@on_both
@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_rope_in_place_on_heads_of_a_pytorch_tensor(device: str, dtype: str) -> None:
    torch = framework("torch")
    qkv = torch.randn(5, 15, 16, device=device).to(getattr(torch, dtype))
    angles = torch.rand(5, 8, device=device)
    expected = qkv.clone()
    a, b = qkv[:, 9:12].float().chunk(2, dim=-1)
    cos, sin = angles.cos()[:, None], angles.sin()[:, None]
    expected[:, 9:12] = torch.cat([a * cos - b * sin, a * sin + b * cos], dim=-1)
    kernels.rope(qkv[:, 9:12], angles)
    torch.testing.assert_close(qkv, expected)


def check_views(library: Any) -> None:
    whole = library.arange(24, dtype="f4").reshape(4, 6)
    expected = whole.copy()
    expected[:, 3:] += expected[:, :3]
    kernels.add(whole[:, :3], whole[:, 3:])
    expected[::2, :2] += expected[1::2, 4:].T
    kernels.add(whole[1::2, 4:].T, whole[::2, :2])
    expected[:, :2] += expected[0, 4:]
    kernels.add(library.broadcast_to(whole[0, 4:], (4, 2)), whole[:, :2])
    expected[:, 2:4] = expected[:, 3:1:-1].copy()
    kernels.swap(whole[:, 2:4])
    assert whole.tolist() == expected.tolist()
    with refused("'x' is 'restrict'", "overlaps"):
        kernels.add(whole[:, :3], whole[:, 2:5])
    with refused("'x' can't have a negative stride"):
        kernels.add(whole[::-1, :3], whole[:, 3:])
    with refused("'y' must be contiguous", "'strided'"):
        kernels.packed(whole[:, :3])


def test_views_of_numpy_arrays() -> None:
    check_views(np)


@needs_gpu
def test_views_of_cupy_arrays() -> None:
    check_views(framework("cupy"))


@on_both
def test_an_expanded_tensor_may_be_read_but_not_written(device: str) -> None:
    torch = framework("torch")
    row, y = torch.arange(3.0, device=device), torch.zeros(2, 3, device=device)
    kernels.add(row.expand(2, 3), y)
    assert y.tolist() == [[0, 1, 2]] * 2
    with refused("'y' may be written", "its elements overlap"):
        kernels.add(y, row.expand(2, 3))


def test_leading_axes_fold_if_one_stride_serves_them() -> None:
    whole, ones = np.zeros((2, 3, 4), "f4"), np.ones((6, 2), "f4")
    kernels.add(ones, whole[..., 1:3])
    assert whole.sum(axis=(0, 1)).tolist() == [0, 6, 6, 0]
    with refused("the axes [2][2]", "no one stride"):
        kernels.add(ones[:4], whole[:, :2, 1:3])


def test_a_constant_array_is_a_list_or_a_host_array() -> None:
    y, table = np.zeros((2, 3), "i2"), np.arange(6, dtype="i2").reshape(3, 2).T
    assert kernels["look_up<i16>"].parameters[0].is_constant
    for given in (table, table.copy(), table[::-1], [[1, 2, 3], (4, 5, -6)]):
        kernels.look_up(given, y)
        np.testing.assert_array_equal(y, given)
    kernels.look_up([6, 5, 4, 3, 2, 1], y)
    assert y.tolist() == [[6, 5, 4], [3, 2, 1]]
    with refused("'table' is an array of i16", "an array of f32"):
        kernels.look_up(table.astype("f4"), y)
    with refused("must have the shape [2][3]", "has [3][2]"):
        kernels.look_up(table.T, y)
    with refused("'table[1]' takes 3 values"):
        kernels.look_up([[1, 2, 3], [4]], y)


@needs_gpu
def test_a_constant_array_stays_on_the_host_beside_tensors_on_the_gpu() -> None:
    torch = framework("torch")
    table, y = torch.randn(4, 3), torch.zeros(4, 3, device="cuda")
    kernels.look_up(table, y)
    assert torch.equal(y.cpu(), table)
    with refused("'table' is 'constant'", "is on GPU 0"):
        kernels.look_up(table.cuda(), y)


def test_the_simulator_meets_across_blocks() -> None:
    x = np.arange(200, dtype="f4")
    kernels.centre(x, np.ones(1, "f4"))
    np.testing.assert_array_equal(x, np.arange(200) - 99.5)
    assert kernels.centre.resident_blocks(x) == 8 * 32
    assert kernels.centre.resources(x).registers == 0


@needs_gpu
def test_cooperative_and_overlapped_kernels_in_a_pytorch_graph() -> None:
    torch = framework("torch")
    x, total = torch.zeros(1 << 20, device="cuda"), torch.zeros(1, device="cuda")
    a, b = torch.zeros(256, device="cuda"), torch.zeros(256, device="cuda")

    def work() -> None:
        x.add_(2)
        kernels.centre(x, total)
        for _ in range(10):
            kernels.step(a, b)
            kernels.step(b, a)
            a.add_(1)

    work()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        work()
    graph.replay()
    graph.replay()
    assert (total.item(), x.abs().max().item(), a.unique().tolist()) == (2 << 20, 0, [90])
    with refused("is cooperative"):
        kernels.centre(x, total, grid=kernels.centre.resident_blocks(x) + 1)
    used = kernels.centre.resources()
    assert used.registers > 0
    assert used.spilled_bytes == 0


def test_a_counterexample_has_its_strides() -> None:
    module = dslc.compile("kernel k(strided f32 x[2][4]) { (&x[0][0])[4] = 1; }")
    [launch] = module.prove("k").counterexamples
    assert launch.data["x"].strides == (5, 1)
    assert "--strides x=5,1" in launch.command


@needs_gpu
def test_the_example_host_launches_them_from_a_manifest(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    cupy, manifest = framework("cupy"), tmp_path / "kernels.json"
    subprocess.run(
        [COMMAND, ROOT / "tests/manifest/stored/format2_views.dsl", "--emit", "json", "-o", manifest],
        check=True,
    )
    monkeypatch.syspath_prepend(ROOT / "examples/manifest")
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    host = importlib.import_module("run_with_cupy").load_kernels(manifest)
    whole = cupy.arange(12, dtype="i4").reshape(3, 4)
    host["weigh"]({"x": whole[:, :2], "weights": np.array([1, 10], "i4"), "totals": whole[:, 3]})
    assert whole[:, 3].tolist() == [10, 64, 162]
    host["bump"]({"y": whole[0]})
    assert whole[0].tolist() == [1, 2, 3, 11]


def test_a_profile_is_of_the_build_that_the_module_has() -> None:
    source = """kernel k(align(16) f32 x[512]) block(32) {
        parallel for (i32 j = 0; j < 512; j++) x[j] = 1;
    }"""
    x = np.zeros(512, "f4")
    [line] = dslc.compile(source, checked=False).k.profile(x)
    assert (line.global_requests, x.sum()) == (4, 512)
    [line] = dslc.compile(source).k.profile(x)
    assert line.global_requests == 16


@needs_solver
def test_a_proof_for_one_size_of_shared_memory() -> None:
    module = dslc.compile("kernel k() block(8) { extern shared f32 s[]; s[threadIdx.x] = 1; }")
    assert module.prove("k", shared=32)
    assert not module.prove("k", shared=28)
