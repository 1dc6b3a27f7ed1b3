"""Structs and vectors, as values and in arrays."""

import collections
import types
from typing import Any

import numpy as np
import pytest
from support import refused

import dslc

kernels = dslc.compile("""
    struct Range { i16 low; f16 high; };
    struct Item { u8 tag; f64 weight; Range ranges[2]; f32x2 place; const f32* next; };

    kernel store<T>(T into[n], T value, i32 n) block(n) { into[threadIdx.x] = value; }
""")
store_item, store_range, store_vector = (kernels[f"store<{name}>"] for name in ["Item", "Range", "f32x4"])

RANGE = np.dtype([("low", "i2"), ("high", "f2")])
PADDED_RANGE = np.dtype({"names": ["low", "high"], "formats": ["i2", "f2"], "itemsize": 8})
FIELDS: list[Any] = [
    ("tag", "u1"),
    ("weight", "f8"),
    ("ranges", RANGE, 2),
    ("place", "f4", 2),
    ("next", "u8"),
]
ITEM = np.dtype(FIELDS, align=True)
VALUES: dict[str, Any] = {
    "tag": 255,
    "weight": 0.1,
    "ranges": [(-32768, 0.5), (2, 0.1)],
    "place": (3, 4),
    "next": 2**63,
}
EXPECTED = np.array([tuple(VALUES.values())], ITEM)


def test_a_type_gives_its_dtype() -> None:
    assert store_item.parameters[0].type.dtype == ITEM


@pytest.mark.parametrize(
    "value",
    [
        VALUES,
        tuple(VALUES.values()),
        types.SimpleNamespace(**VALUES),
        collections.namedtuple("Reversed", reversed(VALUES))(**VALUES),
        EXPECTED[0],
        EXPECTED.tobytes(),
    ],
    ids=["dict", "tuple", "attributes", "named tuple", "record", "bytes"],
)
def test_a_struct_by_value(value: object) -> None:
    into = np.zeros((2, 2), ITEM)
    store_item(into, value)
    assert (into == EXPECTED).all()


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ({**VALUES, "tag": 256}, "'value.tag' is u8, and its value does not fit"),
        ({**VALUES, "tag": -1}, "'value.tag' is u8, and its value does not fit"),
        ({**VALUES, "ranges": [(0, 0), (32768, 0)]}, "'value.ranges[1].low' is i16"),
        ({**VALUES, "ranges": [(0.5, 0), (0, 0)]}, "'value.ranges[0].low' is i16"),
        ({**VALUES, "place": (1, 2, 3)}, "'value.place' takes 2 values, but its argument has 3"),
        ({**VALUES, "weight": "1"}, "'value.weight' is f64, but its argument is of type str"),
        ({**VALUES, "next": np.zeros(1, "f4")}, "'value.next' is an address"),
        ({**VALUES, "wieght": 1}, "'value' is Item, which has no field 'wieght'"),
        ({"tag": 1}, "'value' has the field 'weight'"),
        ((1, 2), "'value' takes 5 values"),
        (b"short", "'value' is Item, of 40 bytes"),
        (3, "'value' has the field 'tag'"),
    ],
)
def test_a_wrong_struct_is_refused_by_the_field(value: object, message: str) -> None:
    with refused(message):
        store_item(np.zeros(1, ITEM), value)


def test_an_array_of_structs_may_be_bytes() -> None:
    into = np.zeros((3, ITEM.itemsize), "u1")
    store_item(into, {**VALUES, "next": None})
    assert into.view(ITEM)["weight"].tolist() == [[0.1]] * 3


@pytest.mark.parametrize(
    ("into", "message"),
    [
        (np.zeros(2, [("high", "f2"), ("low", "i2")]), "has the fields ('high', 'low')"),
        (np.zeros(2, "u2, f2"), "the field 'low' is uint16, not int16"),
        (np.zeros(2, ">i2, f2"), "the field 'low' is >i2"),
        (np.zeros(2, "i2, 2f2"), "the field 'high' has the shape (2,)"),
        (np.zeros(2, PADDED_RANGE), "has 8 bytes, not 4"),
        (np.zeros(4, RANGE)[::2], "must be contiguous"),
        (np.zeros((2, 5), "u1"), "u8 whose last extent is 4, but its argument is u8[2][5]"),
        (np.zeros((2, 4), "i1"), "but its argument is i8[2][4]"),
    ],
)
def test_a_wrong_layout_is_refused_by_name(into: object, message: str) -> None:
    with refused("'into'", message):
        store_range(into, (1, 2))


def test_a_dtype_without_padding_is_refused() -> None:
    with refused("'into'", "the field 'weight' is at byte 1, not 8"):
        store_item(np.zeros(1, FIELDS), VALUES)


def test_vectors() -> None:
    memory = np.zeros(32, "f4")
    into = memory[-memory.ctypes.data % 16 // 4 :][:24].reshape(2, 3, 4)
    store_vector(into, np.arange(4))
    assert (into == [0, 1, 2, 3]).all()
    with refused("'into' is an array of f32x4, which takes f32 whose last extent is 4"):
        store_vector(into.reshape(8, 3), (0, 0, 0, 0))
    with refused("'value' takes 4 values, but its argument is of type float"):
        store_vector(into, 1.0)
