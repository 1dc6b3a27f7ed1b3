"""Modules and kernels as pickles."""

import copy
import gc
import multiprocessing
import pickle
import shutil
import weakref
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from support import KERNELS, ROOT, framework, needs_gpu

import dslc

STORED = Path(__file__).parent / "stored"
TUNED = ROOT / "tests/tune/stored"


def again(value: Any) -> Any:
    return pickle.loads(pickle.dumps(value))


def result_of(kernel: dslc.Kernel) -> list[float]:
    y = np.zeros(2, "f8")
    kernel(y)
    return [float(one) for one in y]


def compile_with_imports(folder: Path, **options: Any) -> dslc.Module:
    (folder / "parts").mkdir(parents=True)
    (folder / "parts/offset.dsl").write_text("const i32 OFFSET = 1; using Real = f32;")
    (folder / "parts/size.dsl").write_text(
        'import "offset.dsl"; i32 size() { return OFFSET + sizeof(Real); }'
    )
    (folder / "link.dsl").symlink_to("parts/offset.dsl")
    (folder / "main.dsl").write_text(
        'import "parts/size.dsl"; import "link.dsl"; import "std/reduce.dsl";\n'
        "kernel fill<T, i32 N = 1>(T y[2]) block(1) { y[0] = size(); y[1] = warp_reduce<plus>(N); }\n"
        "kernel spin(i32 x[1]) { for (i32 i = 0; i < 9999; i++) atomic_add(&x[0], 1); }"
    )
    return dslc.compile_file(folder / "main.dsl", **options)


def test_imports_defines_and_options_outlive_the_files(tmp_path: Path) -> None:
    options = {"arch": "sm_80", "line_info": True, "max_steps": np.int64(999), "optimize": False}
    module = compile_with_imports(tmp_path / "a", defines={"OFFSET": 10, "Real": np.float64}, **options)
    (tmp_path / "a/parts/offset.dsl").write_text("edited since")
    stored = pickle.dumps(module)
    shutil.rmtree(tmp_path / "a")
    assert b"numpy" not in stored
    loaded = pickle.loads(stored)
    assert result_of(loaded.fill) == [18, 1]
    assert loaded.ptx("fill<f32>") == module.ptx("fill<f32>")
    assert result_of(loaded.fill.with_(OFFSET=0)) == [8, 1]
    with pytest.raises(dslc.Fault, match="main.dsl:3") as fault:
        loaded.spin(np.zeros(1, "i4"))
    assert fault.value.code == again(fault.value).code == "step-limit"


def test_a_kernel_keeps_its_arguments_and_its_module(tmp_path: Path) -> None:
    module = compile_with_imports(tmp_path, device="sim")
    loaded, plain, named, bound = again(
        (module, module.fill, module["fill<f64, 3>"], module.fill.with_(N=5, OFFSET=2))
    )
    assert plain is loaded.fill
    assert [result_of(kernel) for kernel in (plain, named, bound)] == [[5, 1], [5, 3], [6, 5]]
    assert result_of(again(bound).with_(N=7)) == [6, 7]


def test_workers_that_are_spawned_run_it(tmp_path: Path) -> None:
    kernel = compile_with_imports(tmp_path / "a", device="sim").fill
    shutil.rmtree(tmp_path / "a")
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map(result_of, [kernel, kernel.with_(N=2)]) == [[5, 1], [5, 2]]


def test_loading_it_again_compiles_nothing() -> None:
    stored = pickle.dumps(dslc.compile(KERNELS).add.with_(T="f32"))
    assert pickle.loads(stored) is pickle.loads(stored)


def test_results_of_tuning_go_with_it(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    shutil.copytree(TUNED, tmp_path / "a")
    monkeypatch.chdir(tmp_path / "a")
    module = dslc.compile_file("format1.dsl", device="sim")
    monkeypatch.chdir(tmp_path)
    stored = pickle.dumps(module.fill)
    (tmp_path / "a/format1.tune.json").write_text("{")
    y, chosen = np.zeros(1024, "i4"), np.zeros(2, "i4")
    assert again(pickle.loads(stored)).variant(y, chosen) == {"THREADS": 128, "WIDE": True}
    assert again(module).fill.variant(y, chosen) == {"THREADS": 32, "WIDE": False}


@needs_gpu
def test_results_that_no_file_holds_go_with_it() -> None:
    source = """
        const i32 SLEEP = tune(200000, 0);
        kernel k<T>(T y[1]) { for (i32 i = 0; i < SLEEP; i++) atomic_add(&y[0], T(0)); }
    """
    module, y = dslc.compile(source), framework("torch").zeros(1, device="cuda")
    assert module.k.tune(y).best == {"SLEEP": 0}
    assert again(module).k.variant(y) == module.k.with_(T="f32").variant(y) == {"SLEEP": 0}


def test_format_1_is_still_read() -> None:
    """It holds a module with results of tuning, and a kernel from `with_` with imports and a define."""
    module, kernel = pickle.loads((STORED / "format1.pickle").read_bytes())
    y, chosen = np.zeros(1024, "i4"), np.zeros(2, "i4")
    module.fill(y, chosen)
    assert chosen.tolist() == [128, 1]
    assert result_of(kernel) == [6, 5]


def test_a_later_format_is_refused() -> None:
    stored = (STORED / "format1.pickle").read_bytes()
    later = stored.replace(b"format\x94K\x01", b"format\x94K\x02")
    with pytest.raises(pickle.UnpicklingError, match="has format 2, and dslc .* knows none above 1"):
        pickle.loads(later)


def test_a_copy_of_what_holds_them_shares_them() -> None:
    module = dslc.compile(KERNELS)
    assert copy.deepcopy([module, module.add]) == [module, module.add]


def test_kernels_that_nothing_holds_are_freed() -> None:
    module = dslc.compile(KERNELS)
    kernels = [weakref.ref(module.add), weakref.ref(module.add.with_(T="f32"))]
    del module
    gc.collect()
    assert [kernel() for kernel in kernels] == [None, None]
