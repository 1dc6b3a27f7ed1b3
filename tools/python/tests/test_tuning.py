"""Tuning, as far as it shows without a GPU, and on one where PyTorch finds it."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import dslc

STORED = Path(__file__).parents[3] / "tests/tune/stored"
SOURCE = """
    const i32 THREADS = tune(32, 64);
    const f32 ERROR = tune(0, 0.125);

    kernel twice<T>(T y[n], i32 n) block(THREADS) grid(ceil_div(n, THREADS)) {
        if (global_id() < n) y[global_id()] *= T(2 + ERROR);
    }
"""


def statuses(report: dslc.TuneReport) -> list[tuple[float, str]]:
    return [(one.choices["ERROR"], one.status) for one in report.variants]


def test_the_simulator_checks_each_variant_and_leaves_the_array() -> None:
    kernel = dslc.compile(SOURCE, device="sim").twice
    y = np.ones(50, np.float32)
    stages: set[str] = set()
    report = kernel.tune(y, progress=lambda stage, _done, _total: stages.add(stage))
    assert statuses(report) == [(0, "checked")] * 2 + [(0.125, "refused")] * 2
    assert (report.best, report.microseconds, report.file) == ({"THREADS": 32, "ERROR": 0}, None, None)
    assert "'y' differs from the default's in 50 values" in str(report)
    assert stages == {"compiling", "checking"}
    assert (y == 1).all()
    for lenient in (kernel.tune(y, tolerance={"f32": 0.1}), kernel.tune(y=y, ignore="y")):
        assert {one.status for one in lenient.variants} == {"checked"}


def test_only_names_the_variants_to_try() -> None:
    kernel = dslc.compile(SOURCE, device="sim").twice
    y = np.ones(4, np.float32)
    report = kernel.tune(y, only=[{"THREADS": 64}, {"THREADS": 64, "ERROR": 0.0}, {"ERROR": 0.125}])
    assert [one.choices["THREADS"] for one in report.variants] == [32, 64, 32]
    assert statuses(report) == [(0, "checked")] * 2 + [(0.125, "refused")]
    with pytest.raises(TypeError, match="a list of variants"):
        kernel.tune(y, only=report.best)  # type: ignore[arg-type]


def test_wrong_keywords_are_named() -> None:
    kernel = dslc.compile(SOURCE, device="sim").twice
    y = np.ones(4, np.float32)
    with pytest.raises(ValueError, match="'float32'"):
        kernel.tune(y, tolerance={"float32": 1})
    with pytest.raises(dslc.LaunchError, match="must be 0 or more"):
        kernel.tune(y, tolerance=-1)
    with pytest.raises(dslc.LaunchError, match="no parameter 'warm'"):
        kernel.tune(y, warm=True)


def test_an_interrupt_passes_through() -> None:
    def interrupt(stage: str, _done: int, _total: int) -> None:
        if stage == "checking":
            raise KeyboardInterrupt

    y = np.ones(4, np.float32)
    with pytest.raises(KeyboardInterrupt):
        dslc.compile(SOURCE, device="sim").twice.tune(y, progress=interrupt)
    assert (y == 1).all()


def test_launches_follow_the_file_beside_the_source(tmp_path: Path) -> None:
    y, chosen = np.zeros(1024, np.int32), np.zeros(2, np.int32)
    fill = dslc.compile_file(STORED / "format1.dsl", device="sim").fill
    fill(y, chosen)
    assert chosen.tolist() == [128, 1]
    assert fill.variant(y, chosen) == {"THREADS": 128, "WIDE": True}
    chosen[:] = 0
    fill.profile(y, chosen)
    assert chosen.tolist() == [128, 1]

    shutil.copy(STORED / "format1.dsl", tmp_path)
    (tmp_path / "format1.tune.json").write_text("{")
    with pytest.warns(dslc.TuningWarning, match="is damaged"):
        dslc.compile_file(tmp_path / "format1.dsl", device="sim").fill(y, chosen)
    assert chosen.tolist() == [32, 0]


def test_a_gpu_times_variants_and_keeps_the_results(tmp_path: Path) -> None:
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("there is no GPU")
    y = torch.ones(1 << 20, dtype=torch.float16, device="cuda")
    file = tmp_path / "results.json"
    with torch.cuda.stream(torch.cuda.Stream()):
        report = dslc.compile(SOURCE, tuning_file=file).twice.tune(y)
    assert statuses(report) == [(0, "timed")] * 2 + [(0.125, "refused")] * 2
    assert report.file == str(file)
    kernel = dslc.compile(SOURCE, tuning_file=file).twice
    assert statuses(kernel.tune(y)) == [(0, "known")] * 2 + [(0.125, "refused")] * 2
    assert kernel.variant(y[:1000]) == report.best
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        kernel(y)
    graph.replay()
    assert (y == 2).all()
