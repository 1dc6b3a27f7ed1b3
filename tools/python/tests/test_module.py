"""Compiling: options, names, constants and diagnostics."""

import copy
import math
import pickle
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from support import KERNELS

import dslc

DIVERGENT = "if (threadIdx.x < x[0]) sync();"


def test_kernels_are_attributes_and_items() -> None:
    module = dslc.compile(KERNELS + "instantiate add<f32>; kernel ptx() {}")
    assert module.kernels == ("wide", "poke", "count", "add<f32>", "ptx")
    assert module.generic_kernels == ("add", "copy")
    assert module.add is module["add"] is copy.copy(module).add
    assert module["ptx"].name == "ptx"
    assert {"add", "poke", "constants"} <= set(dir(module))
    assert ".entry k_wide" in module.ptx()
    assert module.ptx("copy<f64>").count(".entry") == 1


def test_an_unknown_kernel_is_an_error_that_lists_the_others() -> None:
    module = dslc.compile(KERNELS)
    with pytest.raises(AttributeError, match="no kernel 'sub'; the program has wide, poke, count, add, copy"):
        module.sub  # noqa: B018
    for name, message in [("sub", "no kernel 'sub'"), ("add<f32, 2>", "takes 1 generic"), ("", "expected")]:
        with pytest.raises(dslc.CompileError, match=message):
            module[name]
    with pytest.raises(TypeError, match="a kernel's name is a str"):
        list(module)  # type: ignore[call-overload]
    assert module["add<f32>"].parameters[0].type.name == "f32"


def test_parameters_are_described() -> None:
    x, _, _, cols = dslc.compile(KERNELS)["copy<f16>"].parameters
    assert (x.name, x.kind, x.extents, x.is_const) == ("x", "array", ("rows", "cols"), True)
    assert (x.type.kind, x.type.size, x.type.dtype) == ("scalar", 2, np.float16)
    assert (cols.kind, cols.type.scalar) == ("value", "i32")


@pytest.mark.parametrize(
    ("declared", "value", "expected"),
    [
        ("i32 C = 1", 16, 16),
        ("i32 C = 1", "4 * 8", 32),
        ("i32 C = 1", np.int64(-3), -3),
        ("i64 C = 1", -(2**63), -(2**63)),
        ("u64 C = 1", 2**64 - 1, 2**64 - 1),
        ("bool C = false", True, True),
        ("f64 C = 1", 0.1, 0.1),
        ("f64 C = 1", 1e-300, 1e-300),
        ("f32 C = 1", -math.inf, -math.inf),
        ("f32 C[][2] = {{0, 0}}", np.eye(2), ((1.0, 0.0), (0.0, 1.0))),
    ],
)
def test_constants_are_set_and_read(declared: str, value: Any, expected: object) -> None:
    constant = dslc.compile(f"const {declared};", defines={"C": value}).constants["C"]
    assert constant == expected and type(constant) is type(expected)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("scalar", "value"),
    [
        ("f32", 1 + 2**-24),
        ("f32", 1 + 3 * 2**-24),
        ("f32", 3 * 2**-150),
        ("f32", 10**20),
        ("f32", -(10**20)),
        ("f32", -0.0),
        ("f32", -math.nan),
        ("f16", 3 * 2**-25),
        ("f64", 5e-324),
        ("f64", -math.nan),
        ("i64", 2.0**60),
        ("i64", 2.0**60 + 256),
    ],
)
def test_a_define_has_the_bits_of_an_argument(scalar: str, value: float) -> None:
    source = f"const {scalar} V = 0; kernel k({scalar} y[2], {scalar} v) block(1) {{ y[0] = V; y[1] = v; }}"
    y = np.zeros(2, f"{scalar[0]}{int(scalar[1:]) // 8}")
    dslc.compile(source, defines={"V": value}, device="sim").k(y, value if scalar[0] == "f" else int(value))
    assert y.tobytes() == np.array([value, value], y.dtype).tobytes()


def test_options_reach_the_compiler() -> None:
    source = "kernel k(f32 x[n], i32 n) block(1) { for (i32 i = 0; i < 2; i++) x[i] += x[2] * x[3]; }"
    plain = dslc.compile(source).ptx()
    assert "fma." in plain and ".loc " not in plain
    assert "fma." not in dslc.compile(source, fma=False).ptx()
    assert ".target sm_86" in dslc.compile(source, arch="sm_86").ptx()
    assert ".loc " in dslc.compile(source, line_info=True).ptx()
    assert len(dslc.compile(source, checked=True).ptx()) > len(plain)
    assert dslc.compile(source, optimize=False).ptx() != plain


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"optimise": False}, TypeError, "no option 'optimise'"),
        ({"device": "cuda"}, ValueError, "'auto', 'sim', 'sim:fast', 'gpu' or 'gpu:N', not 'cuda'"),
        ({"device": "gpu:"}, ValueError, "not 'gpu:'"),
        ({"defines": {"C": None}}, TypeError, "the constant 'C'"),
        ({"defines": {"D": 1}}, dslc.CompileError, "can't set 'D'"),
        ({"arch": "sm_9"}, dslc.CompileError, "sm_9"),
    ],
)
def test_a_wrong_option_is_named(options: dict[str, Any], error: type[Exception], message: str) -> None:
    with pytest.raises(error, match=message):
        dslc.compile("const i32 C = 1;", **options)


def test_imports_are_relative_to_the_file(tmp_path: Path) -> None:
    (tmp_path / "size.dsl").write_text("const i32 SIZE = 7;")
    (tmp_path / "main.dsl").write_text('import "size.dsl";')
    assert dslc.compile_file(tmp_path / "main.dsl").constants["SIZE"] == 7
    assert dslc.compile('import "size.dsl";', file_name=tmp_path / "any.dsl").constants["SIZE"] == 7
    with pytest.raises(dslc.CompileError, match="can't read '.*absent.dsl'"):
        dslc.compile_file(tmp_path / "absent.dsl")
    with pytest.raises(TypeError, match="compile_file takes a path"):
        dslc.compile(tmp_path / "main.dsl")  # type: ignore[arg-type]


def test_a_source_that_is_not_text_is_a_compile_error(tmp_path: Path) -> None:
    path = tmp_path / "caf\udce9.dsl"
    path.write_bytes(b"const i32 caf\xe9 = 1;")
    with pytest.raises(dslc.CompileError, match="UTF-8"):
        dslc.compile_file(path)
    with pytest.raises(dslc.CompileError, match="UTF-8"):
        dslc.compile("const i32 caf\udce9 = 1;")


def test_an_error_carries_every_diagnostic() -> None:
    with pytest.raises(dslc.CompileError) as raised:
        dslc.compile("const i32 é = b;\nconst i32 é = 1;", file_name="two.dsl")
    error = raised.value
    twice, unknown = sorted(error.diagnostics, key=lambda one: "'b'" in one.message)
    assert (error.code, unknown.severity) == ("name", "error")
    assert unknown.location == dslc.Location("two.dsl", 1, 15, 1, "const i32 é = b;")
    assert twice.notes[0].location is not None and twice.notes[0].location.line == 1
    assert "two.dsl:1:15: error: " in str(error) and "two.dsl:2:11: error: " in str(error)

    again = pickle.loads(pickle.dumps(error))
    assert type(again) is dslc.CompileError and again.diagnostics == error.diagnostics
    assert str(dslc.CompileError(str(error))) == str(error)


def test_warnings_come_once_and_point_at_the_caller() -> None:
    with pytest.warns(dslc.CompileWarning) as caught:
        module = dslc.compile(
            f"kernel k<T>(T x[1]) block(8) {{ {DIVERGENT} }} instantiate k<f32>;", device="sim"
        )
        assert len(caught) == 1
        for dtype in ["f4", "f8", "f8"]:
            module.k(np.zeros(1, dtype))
    assert [warning.filename for warning in caught] == [__file__] * 2
    for warning in caught:
        assert isinstance(warning.message, dslc.CompileWarning)
        assert warning.message.diagnostic.code == "divergent-barrier"
