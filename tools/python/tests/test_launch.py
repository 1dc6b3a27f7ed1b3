"""Arrays, scalars and keywords, on the simulator."""

import array
import ctypes
import sys
from typing import Any

import numpy as np
import pytest
from support import KERNELS, refused

import dslc

kernels = dslc.compile(KERNELS)
probes = dslc.compile("""
    kernel store<T>(T into[1], T value) block(1) { into[0] = value; }
    kernel shape(const f32 x[a][b], i64 into[2], i32 a, i32 b) block(1) { into[0] = a; into[1] = b; }
    kernel first(const f32* p, f32 into[1]) block(1) { into[0] = p == null ? -1 : *p; }
    kernel follow(const f32* table[1], const f32* target, f32 into[1]) block(1) { into[0] = *table[0]; }
    kernel named(i32 into[2], i32 grid, i32 device) block(1) { into[0] = grid; into[1] = device; }
    kernel geometry(i32 into[7]) {
        extern shared f32 s[];
        i32 all[7] = {gridDim.x, gridDim.y, gridDim.z, blockDim.x, blockDim.y, blockDim.z, i32(len(s))};
        for (i32 i = 0; i < 7; i++) into[i] = all[i];
    }
""")


@pytest.mark.parametrize(
    "dtype", ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "longlong"]
)
def test_every_dtype(dtype: str) -> None:
    x = (np.arange(70).reshape(2, 35) % 3).astype(dtype)
    y = np.zeros_like(x)
    kernels.copy(x, y)
    np.testing.assert_array_equal(y, x)


def test_a_zeroed_array_is_cleared_first() -> None:
    assert [parameter.is_zeroed for parameter in kernels.count.parameters] == [False, True, False]
    x, counts = np.arange(5, dtype="i4"), np.full(2, 9, "i4")
    for length, expected in [(5, [3, 2]), (1, [1, 0]), (0, [0, 0])]:
        kernels.count(x[:length], counts)
        assert counts.tolist() == expected
    with refused("'counts' is 'zeroed'", "overlaps that of 'x'"):
        kernels.count(x, x[3:])


def test_bfloat16() -> None:
    bfloat16 = pytest.importorskip("ml_dtypes").bfloat16
    x = np.linspace(-3, 3, 70).astype(bfloat16)
    total = np.zeros_like(x)
    kernels.add(x, x[::-1].copy() * x, total)
    np.testing.assert_array_equal(total, x + x[::-1] * x)
    probes.store(total[:1], bfloat16(1.5))
    assert total[0] == 1.5
    with refused("'y' must be contiguous"):
        kernels.add(x, x[::-1], total)


def test_any_buffer_is_an_array() -> None:
    total = bytearray(3)
    kernels.add(b"\1\2\3", (ctypes.c_uint8 * 3)(10, 20, 30), total)
    assert list(total) == [11, 22, 33]
    floats = array.array("f", [0, 0])
    kernels.poke(floats, 1)
    floats.append(2)  # It could not grow if the launch still held it.
    assert list(floats) == [0, 1, 2]


def test_a_launch_keeps_no_reference() -> None:
    x = np.zeros(4, "f4")
    before = sys.getrefcount(x)
    kernels.add(x, x, x)
    with refused("'y'"):
        kernels.add(x, x[1:], x)
    assert sys.getrefcount(x) == before


def test_a_read_only_array_fits_only_a_const_parameter() -> None:
    x, total = np.ones((2, 4), "f4")
    x.flags.writeable = False
    kernels.add(x, x, total)
    assert total.tolist() == [2] * 4
    with refused("'sum' may be written", "read-only"):
        kernels.add(total, total, x)


@pytest.mark.parametrize(
    ("given", "seen"), [((3, 5), [3, 5]), ((2, 3, 5), [6, 5]), ((2, 1, 3, 5), [6, 5]), ((2, 0, 5), [0, 5])]
)
def test_leading_dimensions_fold(given: tuple[int, ...], seen: list[int]) -> None:
    into = np.zeros(2, "i8")
    probes.shape(np.zeros(given, "f4"), into)
    assert into.tolist() == seen


@pytest.mark.parametrize(
    ("first", "second"), [((2, 3), (3, 2)), ((2, 6), (4, 3)), ((2, 3, 4), (2, 4, 3)), ((2, 1, 3), (3, 2))]
)
def test_axes_that_fold_in_different_ways_give_a_warning(
    first: tuple[int, ...], second: tuple[int, ...]
) -> None:
    x, y = np.ones(first, "f4"), np.ones(second, "f4")
    total = np.zeros(x.size, "f4")
    with pytest.warns(dslc.LaunchWarning) as caught:
        kernels.add(x, y, total)
    (warning,) = (one for one in caught if one.category is dslc.LaunchWarning)
    spelled = ["".join(f"[{extent}]" for extent in shape) for shape in (first, second)]
    assert "{} of 'x' and {} of 'y' both fold into the extent n".format(*spelled) in str(warning.message)
    assert warning.filename == __file__
    assert (total == 2).all()


@pytest.mark.filterwarnings("error::dslc.LaunchWarning")
def test_only_axes_that_cross_in_one_extent_give_that_warning() -> None:
    for shapes in [((2, 3, 4), (6, 4), (24,)), ((1, 6), (6, 1), (2, 3)), ((0, 2), (3, 0), (0,))]:
        kernels.add(*(np.zeros(shape, "f4") for shape in shapes))
    unrelated = dslc.compile("kernel k(f32 x[n], f32 y[m], i32 n, i32 m) {}")
    unrelated.k(np.zeros((2, 3), "f4"), np.zeros((3, 2), "f4"))

    y = np.zeros((3, 2, 5), "f4")
    with pytest.raises(dslc.LaunchWarning, match=r"\[3\]\[2\] of 'y' both fold into the extent rows"):
        kernels.copy(np.ones((2, 3, 5), "f4"), y)
    assert not y.any()


def test_no_dimensions_fit_one_element() -> None:
    into = np.zeros((), "i4")
    probes.store(into, 7)
    assert into == 7


def test_an_empty_array_succeeds() -> None:
    empty = np.zeros((0, 8), "f4")
    kernels.add(empty, empty, empty)
    kernels.copy(empty.T, empty.T)


def test_strides_of_single_elements_do_not_matter() -> None:
    x = np.zeros((3, 4), "f4")
    kernels.poke(x[1::5], 2)
    assert np.argwhere(x).tolist() == [[1, 2]]


SQUARE = np.zeros((8, 8), "f4")


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (SQUARE.T, "'y' must be contiguous"),
        (SQUARE[::-1], "'y' must be contiguous"),
        (np.zeros((2, 4, 16), "f4")[..., :8], "'y' must be contiguous"),
        (np.zeros((8, 8), "f4, u1")["f0"], "'y' must be contiguous"),
        (SQUARE.astype("f8"), "'y' is an array of f32, but its argument is an array of f64"),
        (SQUARE.astype(">f4"), "'y' is given an array of >f4"),
        (SQUARE.astype("c8"), "'y' is given an array of complex64"),
        (SQUARE.astype(object), "'y' is given an array of object"),
        (SQUARE.astype("M8[s]"), "'y' is given an array that can't be shared"),
        (np.zeros((8, 8), [("value", "f4")]), "'y' is an array of f32, but in its argument's dtype"),
        (np.zeros(257, "u1")[1:].view("f4").reshape(8, 8), "'y' must be aligned to 4 bytes"),
        (SQUARE[1:], "'y' must have the shape [rows][cols]"),
        (SQUARE[0], "'y' is [rows][cols], of rank 2"),
        (SQUARE.tolist(), "'y' takes an array, but its argument is of type list"),
        (1.0, "'y' takes an array, but its argument is of type float"),
        (None, "no argument for 'y'"),
    ],
)
def test_a_wrong_array_is_refused_by_name(y: object, message: str) -> None:
    with refused(message):
        kernels.copy(np.ones((8, 8), "f4"), y)
    assert not SQUARE.any()


def test_a_misaligned_slice_is_refused_by_name() -> None:
    x = np.zeros(16, "f4")
    aligned = -x.ctypes.data % 16 // 4
    with refused("'x' must be aligned to 16 bytes"):
        kernels.wide(x[aligned + 1 :])
    kernels.wide(x[aligned + 4 :])
    assert np.flatnonzero(x).tolist() == [aligned + 4]


def test_pointers() -> None:
    into, target = np.zeros(1, "f4"), np.full((2, 2), 5, "f4")
    probes.first(None, into)
    assert into == -1
    probes.first(target, into)
    assert into == 5
    for dtype in ["u8", "i8"]:
        into[0] = 0
        probes.follow(np.array([target.ctypes.data], dtype), target, into)
        assert into == 5
    with refused("'p' takes an array"):
        probes.first(target.ctypes.data, into)


@pytest.mark.parametrize(
    ("dtype", "value"),
    [
        ("?", True),
        ("?", np.True_),
        ("i1", -128),
        ("i4", np.int64(7)),
        ("i4", 3.0),
        ("i8", -(2**63)),
        ("u8", 2**64 - 1),
        ("u8", np.uint64(2**64 - 1)),
        ("f2", 0.1),
        ("f4", 3),
        ("f4", np.float16(0.1)),
        ("f8", np.float32(0.1)),
        ("f8", 10**30),
    ],
)
def test_a_scalar_converts_if_it_fits(dtype: str, value: Any) -> None:
    into = np.zeros(1, dtype)
    probes.store(into, value)
    assert into == np.array(value, dtype)


@pytest.mark.parametrize(
    ("dtype", "value"),
    [
        ("?", 2),
        ("i1", 128),
        ("u4", -1),
        ("i4", 1.5),
        ("i8", -(2**63) - 1),
        ("u8", 2**64),
        ("f8", 10**400),
        ("f4", "1.5"),
        ("f4", np.str_("1.5")),
        ("f4", 1j),
        ("f4", np.complex64(1)),
        ("i8", np.timedelta64(1, "ns")),
        ("f4", np.ones(1, "f4")),
        ("f4", None),
    ],
)
def test_a_scalar_that_does_not_fit_is_refused_by_name(dtype: str, value: object) -> None:
    with refused("'value'"):
        probes.store(np.zeros(1, dtype), value)


def test_arguments_go_by_position_or_name() -> None:
    x = np.zeros(4, "f4")
    kernels.poke(at=1, x=x)
    kernels.poke(x, 2, None)
    kernels.poke(x, n=4, at=3)
    assert x.tolist() == [0, 1, 1, 1]
    with refused("'x' must have the shape [n] (n = 5)"):
        kernels.poke(x, 0, n=5)
    with refused("'x' is given twice"):
        kernels.poke(x, 0, x=x)
    with refused("no parameter 'index'; it has x, at, n"):
        kernels.poke(x, index=0)
    with refused("no parameter '\\udce9'"):
        kernels.poke(x, **{"\udce9": 0})
    with refused("has 3 parameters, but the launch gives 4"):
        kernels.poke(x, 0, 4, 0)
    with refused("no argument for 'at'"):
        kernels.poke(x)


def test_keywords_shape_the_launch() -> None:
    into = np.zeros(7, "i4")
    probes.geometry(into, grid=(2, 3), block=[4, np.int32(2), 2], shared=40)
    assert into.tolist() == [2, 3, 1, 4, 2, 2, 10]
    assert probes.geometry.shared_bytes(into, block=1, shared=40) == 40

    probes.named(into[:2], 8, device=9, grid=1)
    assert into[:2].tolist() == [8, 9]


@pytest.mark.parametrize(
    "keyword",
    [{"grid": ()}, {"grid": (1, 1, 1, 1)}, {"block": 2.0}, {"block": 2**70}, {"shared": -1}, {"stream": 0}],
)
def test_a_wrong_keyword_is_refused_by_name(keyword: dict[str, Any]) -> None:
    with refused(f"'{next(iter(keyword))}'"):
        probes.geometry(np.zeros(7, "i4"), **{"block": 1, "shared": 0, **keyword})


def test_a_host_array_is_never_copied_to_a_gpu() -> None:
    with refused("'x' is on the host, but 'device' asks for a GPU"):
        dslc.compile(KERNELS, device="gpu").poke(np.zeros(1, "f4"), 0)


def test_a_gpu_that_is_not_there_is_a_device_error() -> None:
    with pytest.raises(dslc.DeviceError):
        dslc.compile("kernel k() block(1) {}").k(device="gpu:999")
