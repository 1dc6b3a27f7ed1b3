"""Signatures and reprs."""

import inspect
import pydoc

import numpy as np
import pytest

import dslc

module = dslc.compile(
    """
    const i32 TILE = tune(32, 64);
    struct Body { f32 place[3]; };

    kernel scale<T, i32 N = 2>(T factor, const T x[rows][N],
                               zeroed T y[rows][N], i32 rows) {}
    kernel odd(f32 x[n], i32 n, i32 lambda, i32 grid, const f32* device, strided Body z[2][m + 1], i32 m) {}
    kernel turn(f32 x[TILE]) block(32) {
        shared f32 tile[32][2];
        tile[threadIdx.x][0] = 0;
        x[threadIdx.x] = tile[threadIdx.x][0];
    }
    """,
    device="sim",
)


def test_a_signature_has_the_parameters_and_then_the_launchs_keywords() -> None:
    signature = inspect.signature(module.scale)
    assert str(signature).startswith(
        "(factor: 'T', x: 'const T[rows][N]', y: 'zeroed T[rows][N]', rows: 'i32' = None, *, grid=None"
    )
    assert signature.bind(2, "x", y="y", schedule=1).arguments == {
        "factor": 2,
        "x": "x",
        "y": "y",
        "schedule": 1,
    }
    with pytest.raises(TypeError, match="'y'"):
        signature.bind(2, "x")
    assert inspect.signature(module.scale.with_(N=4)) == signature


def test_a_name_that_python_or_the_launch_has_taken_goes_by_position() -> None:
    parameters = inspect.signature(module.odd).parameters
    by_position = [name for name, one in parameters.items() if one.kind == one.POSITIONAL_ONLY]
    assert by_position == ["x", "n", "lambda", "grid_"]
    assert parameters["device"].annotation == "const f32*"
    assert parameters["m"].default is None


def test_help_lists_the_methods() -> None:
    assert "with these generic arguments" in pydoc.plain(pydoc.render_doc(dslc.Kernel))


def test_reprs() -> None:
    x = np.zeros(32, "f4")
    body = module.odd.parameters[5]
    assert repr(module.scale.with_(N=4, TILE=64)) == (
        "<dslc.Kernel scale<T, N=4>(T factor, const T x[rows][N], zeroed T y[rows][N], i32 rows) "
        "with TILE=64>"
    )
    assert repr(body) == "<dslc.Parameter strided(1) Body z[2][m + 1]>"
    assert repr(module.odd.parameters[4]) == "<dslc.Parameter const f32* device>"
    assert repr(body.type.fields[0]) == "<dslc.Field f32 place[3] at byte 0>"
    assert repr(module.turn.layout().arrays[0]).startswith("<dslc.SharedArray tile: 256 bytes at 0")
    assert all(repr(line).startswith("<dslc.LineProfile line ") for line in module.turn.profile(x))
    assert repr(module.turn.tune(x)) == "<dslc.TuneReport: 1 of 2 variants checked, none timed>"
    with pytest.raises(dslc.CompileError) as raised:
        dslc.compile("kernel k() { x = 1; }")
    assert repr(raised.value).startswith("<dslc.CompileError: <source>:1: ")


def test_no_public_class_has_the_default_repr() -> None:
    classes = [one for one in map(vars(dslc).get, dslc.__all__) if isinstance(one, type)]
    assert [
        one for one in classes if inspect.getattr_static(one, "__repr__") is vars(object)["__repr__"]
    ] == []
