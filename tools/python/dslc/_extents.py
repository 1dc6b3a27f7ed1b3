"""The sizes of a launch, worked out from its manifest before its outputs exist. Any size may be symbolic.

It follows dsl/contract/launch, but checks nothing that the launch will. A symbolic size stays so through
sums, products, quotients, `min` and `max`. A comparison makes a guard, and the rest makes it a constant.
"""

import json
import math
import operator
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from dslc import _core
from dslc._errors import LaunchError, diagnosed

Size: TypeAlias = Any  # An int or a torch.SymInt.
Node: TypeAlias = dict[str, Any]


def refusal(message: str, *notes: str) -> LaunchError:
    return LaunchError(diagnosed("launch", message, *notes))


def split_leading(shape: Sequence[Size], rank: int) -> tuple[tuple[Size, ...], tuple[Size, ...]]:
    """The axes that fold into the first extent, which may be none, and the `rank` extents."""
    cut = len(shape) - (rank - 1)
    leading = tuple(shape[:cut])
    return leading, (math.prod(leading), *shape[cut:])


class Contract:
    """One instance of a kernel, on a GPU or, for None, on the simulator."""

    def __init__(self, kernel: _core.Kernel, generics: dict[str, str], gpu: int | None) -> None:
        manifest, self.sm_count, unread = kernel._contract(generics, gpu)
        self.kernel, self.generics, self.gpu = kernel, generics, gpu
        self.entry: Node = json.loads(manifest)["kernels"][0]
        self.parameters: list[Node] = self.entry["params"]
        self.unread = frozenset(unread)
        self.__unread_by_variant: dict[object, frozenset[str]] = {}

    def unread_by(self, variant: Mapping[str, object]) -> frozenset[str]:
        """One variant may add to an array that another only stores in."""
        key = tuple(variant.items())
        if key and key not in self.__unread_by_variant:
            made = self.kernel._binding
            origin = made.origin.redefined({name: str(value).lower() for name, value in key})
            kernel = origin.new_kernel(made.name, made.generics)
            self.__unread_by_variant[key] = frozenset(kernel._contract(self.generics, self.gpu)[2])
        return self.__unread_by_variant[key] if key else self.unread


class _Unknown(Exception):
    """An expression needs something that has no value yet. The argument says what."""


def _truncating(a: Size, b: Size) -> Size:
    if b == 0:
        raise ZeroDivisionError
    return a // b if (a >= 0) == (b > 0) else -(-a // b)


def _rounding_up(a: Size, b: Size) -> Size:
    if b == 0:
        raise ZeroDivisionError
    return (a + b - 1) // b if b > 0 else -(-a // b)


def _masked(a: Size, b: Size) -> Size:
    for value, mask in ((a, b), (b, a)):
        if isinstance(mask, int) and mask >= 0 and mask & (mask + 1) == 0:
            return value % (mask + 1)
        if isinstance(mask, int) and mask < 0 and -mask & ~mask == 0:
            return value - value % -mask
    return int(a) & int(b)


def _extreme(choose: Callable[[int, int], int], a: Size, b: Size) -> Size:
    """Python's own `min` and `max` would compare, and so make a guard."""
    if isinstance(a, int) and isinstance(b, int):
        return choose(a, b)
    return getattr(sys.modules["torch"], f"sym_{choose.__name__}")(a, b)


def _power_of_two(count: Size) -> int:
    if not 0 <= count < 64:
        raise OverflowError
    return 1 << int(count)


_OPERATIONS: dict[str, Callable[..., Size]] = {
    "convert": lambda a: a,
    "negate": operator.neg,
    "abs": lambda a: _extreme(max, a, -a),
    "not": lambda a: -a - 1,
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": _truncating,
    "remainder": lambda a, b: a - _truncating(a, b) * b,
    "ceil_div": _rounding_up,
    "min": lambda a, b: _extreme(min, a, b),
    "max": lambda a, b: _extreme(max, a, b),
    "shift_left": lambda a, b: a * _power_of_two(b),
    "shift_right": lambda a, b: a // _power_of_two(b),
    "and": _masked,
    "or": lambda a, b: int(a) | int(b),
    "xor": lambda a, b: int(a) ^ int(b),
    "equal": lambda a, b: int(bool(a == b)),
    "not_equal": lambda a, b: int(bool(a != b)),
    "less": lambda a, b: int(bool(a < b)),
    "less_equal": lambda a, b: int(bool(a <= b)),
}
_WRAPPING = ("convert", "shift_left")


def _wrapped(value: Size, node: Node) -> Size:
    """A signed overflow is left for the launch to refuse, and a symbolic size is taken to fit."""
    kind = node["type"]
    if kind == "bool":
        return int(bool(value != -2 if node["op"] == "not" else value != 0))
    if not isinstance(value, int) or (kind[0] == "i" and node["op"] not in _WRAPPING):
        return value
    span = 1 << int(kind[1:])
    lowest = -span // 2 if kind[0] == "i" else 0
    return (value - lowest) % span + lowest


def _parameters_in(node: Node) -> Iterator[int]:
    if node["op"] == "param":
        yield node["index"]
    for operand in node.get("args", ()):
        yield from _parameters_in(operand)


def _form_of(node: Node) -> object:
    return (
        node["op"],
        node.get("index"),
        node.get("value"),
        node.get("axis"),
        *map(_form_of, node.get("args", ())),
    )


class Sizes:
    """The integers of one launch. `geometry` has any `grid`, `block` and `shared` that the caller gives."""

    def __init__(
        self, contract: Contract, values: dict[int, Size], shapes: dict[int, Sequence[Size]]
    ) -> None:
        """The keys are the parameters' positions. A shape has no axis for lanes or for a struct's bytes."""
        self.__contract = contract
        self.values = values
        self.geometry: dict[str, Any] = {}
        self.__leading: dict[object, tuple[Size, ...]] = {}
        self.__unsolved: list[tuple[Node, Size]] = []
        for position, shape in shapes.items():
            self.__read_shape(contract.parameters[position], shape)
        self.solve()

    def __read_shape(self, array: Node, shape: Sequence[Size]) -> None:
        extents = array["extents"]
        if len(shape) < len(extents) - 1:
            raise refusal(
                f"'{array['name']}' has rank {len(extents)}, but its argument has rank {len(shape)}"
            )
        leading, sizes = split_leading(shape, len(extents))
        if extents[0]["op"] != "constant" or len(leading) > 1:
            self.__leading.setdefault(_form_of(extents[0]), leading)
        for extent, size in zip(extents, sizes, strict=True):
            if extent["op"] == "param":
                self.values.setdefault(extent["index"], size)
            elif extent["op"] != "constant":
                self.__unsolved.append((extent, size))

    def solve(self) -> None:
        """One value may lead to another, as `m` in `a[m + 1]` does to `n` in `b[m * n]`."""
        known = None
        while known != len(self.values):
            known = len(self.values)
            for extent, size in self.__unsolved:
                self.__solve_for(extent, size)

    def __try(self, node: Node) -> Size | None:
        try:
            return self.__evaluate(node)
        except (_Unknown, ArithmeticError):
            return None

    def __solve_for(self, node: Node, wanted: Size) -> None:
        op, operands = node["op"], node.get("args", ())
        if all(position in self.values for position in _parameters_in(node)):
            return
        if op == "param":
            self.values[node["index"]] = wanted
        elif op in ("convert", "negate") and node["type"] != "bool":
            self.__solve_for(operands[0], -wanted if op == "negate" else wanted)
        elif op in ("add", "subtract", "multiply", "shift_left"):
            side = 0 if (other := self.__try(operands[1])) is not None else 1
            if side == 1 and (op == "shift_left" or (other := self.__try(operands[0])) is None):
                return
            if op == "add":
                self.__solve_for(operands[side], wanted - other)
            elif op == "subtract":
                self.__solve_for(operands[side], other - wanted if side else wanted + other)
            elif op == "multiply" and other != 0:
                self.__solve_for(operands[side], wanted // other)
            elif op == "shift_left" and 0 <= other < 64:  # type: ignore[operator]
                self.__solve_for(operands[side], wanted // _power_of_two(other))

    def __axis_of(self, clause: str, axis: int) -> Size:
        entry, given = self.__contract.entry, self.geometry.get(clause)
        if given is not None:
            return (*(given if isinstance(given, Sequence) else [given]), 1, 1)[axis]
        if entry[clause]:
            return self.__evaluate(entry[clause][axis]) if axis < len(entry[clause]) else 1
        if clause == "block" and entry["needs_block"]:
            raise _Unknown("block")
        return entry["cluster"][axis] if clause == "grid" else 1

    def __resident_blocks(self) -> int:
        """Only the device knows, and only the block and its shared memory matter to it."""
        contract = self.__contract
        nodes = [*contract.entry["block"], contract.entry["shared"]["dynamic_bytes"]]
        needed = {position for node in nodes for position in _parameters_in(node)}
        arguments = [
            int(self.__evaluate({"op": "param", "index": position})) if position in needed else None
            for position in range(len(contract.parameters))
        ]
        keywords = {name: value for name, value in self.geometry.items() if name != "grid"}
        if all(one["name"] != "device" for one in contract.parameters):
            keywords["device"] = "sim" if contract.gpu is None else f"gpu:{contract.gpu}"
        return contract.kernel.with_(**contract.generics).resident_blocks(*arguments, **keywords)

    def __evaluate(self, node: Node) -> Size:
        match node["op"]:
            case "constant":
                return int(node["value"])
            case "param":
                if node["index"] not in self.values:
                    raise _Unknown(self.__contract.parameters[node["index"]]["name"])
                return self.values[node["index"]]
            case "block_dim" | "grid_dim" as op:
                return self.__axis_of(op.removesuffix("_dim"), node["axis"])
            case "sm_count":
                return self.__contract.sm_count
            case "resident_blocks":
                return self.__resident_blocks()
            case "select":
                condition, if_true, if_false = node["args"]
                return self.__evaluate(if_true if self.__evaluate(condition) != 0 else if_false)
        return _wrapped(_OPERATIONS[node["op"]](*map(self.__evaluate, node["args"])), node)

    def __extent(self, array: Node, extent: Node) -> Size:
        what = f"the extent {extent.get('text', '')} of '{array['name']}'"
        try:
            size = self.__evaluate(extent)
        except _Unknown as unknown:
            raise refusal(f"{what} needs '{unknown}', which no argument gives") from None
        except ArithmeticError:
            raise refusal(f"{what} divides by zero, or shifts too far") from None
        if isinstance(size, int) and size < 0:
            raise refusal(f"{what} would be {size}")
        return size

    def shape_of(self, position: int) -> tuple[Size, ...]:
        """If an input's leading axes fold into the same first extent, the array has those axes too."""
        array = self.__contract.parameters[position]
        first, *rest = array["extents"]
        leading = self.__leading.get(_form_of(first))
        return (
            *((self.__extent(array, first),) if leading is None else leading),
            *(self.__extent(array, extent) for extent in rest),
        )
