"""The cell magic, in IPython's own shell."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import dslc

shells = pytest.importorskip("IPython.core.interactiveshell")

CELL = (
    "const i32 N = 1; using Real = f32;\nkernel fill(Real y[1]) { y[0] = N; }\nkernel other<T>(T y[1]) {}\n"
)


@pytest.fixture(scope="module")
def shell(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Any]:
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("IPYTHONDIR", str(tmp_path_factory.mktemp("ipython")))
        made = shells.InteractiveShell.instance()
        made.run_cell("%load_ext dslc").raise_error()
        yield made
        made.restore_sys_module_state()
        shells.InteractiveShell.clear_instance()


def filled(kernel: dslc.Kernel, dtype: str = "f4") -> float:
    y = np.zeros(1, dtype)
    kernel(y)
    return float(y[0])


def test_each_kernel_becomes_a_variable(shell: Any) -> None:
    assert isinstance(shell.run_cell("%%dslc\n" + CELL).result, dslc.Module)
    assert filled(shell.user_ns["fill"]) == 1
    assert shell.user_ns["other"].name == "other"
    shell.run_cell("%%dslc\n" + CELL.replace("N = 1", "N = 2")).raise_error()
    assert filled(shell.user_ns["fill"]) == 2


def test_a_name_takes_the_module_and_flags_are_options(shell: Any) -> None:
    shell.run_cell("size = 20; fill = None")
    shell.run_cell(
        '%%dslc m -D "N={size} + 1" -DReal=float64 --device sim --arch sm_80\n' + CELL
    ).raise_error()
    assert filled(shell.user_ns["m"].fill, "f8") == 21
    assert ".target sm_80" in shell.user_ns["m"].ptx()
    assert shell.user_ns["fill"] is None


def test_imports_are_relative_to_the_working_folder(
    shell: Any, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    (tmp_path / "part.dsl").write_text(CELL)
    monkeypatch.chdir(tmp_path)
    shell.run_cell('%%dslc m\nimport "part.dsl";').raise_error()
    assert filled(shell.user_ns["m"].fill) == 1


def test_an_error_fails_the_cell_and_names_its_line(shell: Any, capsys: pytest.CaptureFixture[str]) -> None:
    result = shell.run_cell("%%dslc broken\nkernel k() {\n    x = 1;\n}")
    assert isinstance(result.error_in_exec, dslc.CompileError)
    shown = capsys.readouterr().out
    assert shown.startswith("<cell>:3:5: error") and "Traceback" not in shown
    assert "broken" not in shell.user_ns


def test_a_warning_shows_each_time(shell: Any, capsys: pytest.CaptureFixture[str]) -> None:
    for _ in range(2):
        shell.run_cell("%%dslc\nkernel k() { if (threadIdx.x == 0) sync(); }").raise_error()
        assert capsys.readouterr().err.startswith("<cell>:2:")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--wat", "--wat"),
        ("-D N", "NAME=VALUE"),
        ("a-b", "variable"),
        ("--device tpu", "'tpu'"),
        ("'", "quotation"),
    ],
)
def test_a_wrong_first_line_is_named(
    shell: Any, line: str, cause: str, capsys: pytest.CaptureFixture[str]
) -> None:
    assert not shell.run_cell(f"%%dslc {line}\n{CELL}").success
    shown = capsys.readouterr().err
    assert shown.startswith("UsageError: %%dslc: ") and cause in shown
