"""What an operator does at a call: it works out its outputs, allocates them and launches its kernel."""

import importlib
import itertools
import math
import types
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from dslc import _core
from dslc._errors import DeviceError, LaunchError
from dslc._extents import Contract, Node, Size, Sizes, refusal, split_leading
from dslc._kernel import names_in_extents
from dslc._layout import DTYPE_NAMES
from dslc._schema import Role, Schema
from dslc._spelling import spell

_MOST_PLANS = 512
_FRESH_ALIGNMENT = 64  # That of a new tensor on the host. A GPU's is greater.


@dataclass(frozen=True)
class Plan:
    """All of a call that follows from its shapes, dtypes and integers."""

    contract: Contract
    device: Any
    generics: dict[str, object]
    """Those that the arguments give or show."""
    values: dict[int, Size]
    geometry: dict[str, Any]
    allocations: list[tuple[int, tuple[Size, ...], Any]]
    """The position, shape and dtype of each output, and then of each scratch array."""
    unsqueezed: list[int]
    """The tensors that lack the axis for their first extent."""


def _last_axis(element: Node) -> tuple[int, ...]:
    """An array of vectors or structs has one more, for their lanes or bytes."""
    return {"vector": (element.get("lanes", 1),), "struct": (element["size"],)}.get(element["kind"], ())


def _scalar_count(element: Node, shape: Sequence[int]) -> int:
    fields = element.get("fields", ())
    each = (
        sum(_scalar_count(one["type"], one["shape"]) for one in fields) if fields else element.get("lanes", 1)
    )
    return int(math.prod(shape) * each)


def _nested(scalars: Iterator[object], element: Node, shape: Sequence[int]) -> object:
    if shape:
        return [_nested(scalars, element, shape[1:]) for _ in range(shape[0])]
    if element["kind"] == "struct":
        return [_nested(scalars, one["type"], one["shape"]) for one in element["fields"]]
    return list(itertools.islice(scalars, element["lanes"])) if element["kind"] == "vector" else next(scalars)


def _from_list(parameter: Node, scalars: Sequence[object]) -> object:
    shape = [extent["value"] for extent in parameter.get("extents", ())]
    if len(scalars) != (count := _scalar_count(parameter["type"], shape)):
        raise refusal(f"'{parameter['name']}' takes {count} numbers, but its argument has {len(scalars)}")
    return _nested(iter(scalars), parameter["type"], shape)


class Launcher:
    def __init__(
        self,
        kernel: _core.Kernel,
        schema: Schema,
        initial: Mapping[int, object],
        geometry: Mapping[str, object],
    ) -> None:
        self.kernel, self.schema = kernel, schema
        self.is_replaced = False
        """Whether a later operator has taken its operator's name."""
        self.__torch = importlib.import_module("torch")
        self.__initial = initial
        self.__geometry = geometry
        self.__contracts: dict[object, Contract] = {}
        self.__plans: dict[object, Plan] = {}
        self.__may_be_tuned = kernel._binding.origin.may_be_tuned
        self.__tensors = [(number, one) for number, one in enumerate(schema.arguments) if one.is_tensor]
        # A number of a generic type may be an integer, but then matters only if an extent names it.
        self.__integers = {one.name for one in schema.arguments if one.type.startswith(("SymInt", "bool"))}
        self.__integers |= names_in_extents(schema.patterns)
        self.__keyed = [
            number
            for number, one in enumerate(schema.arguments)
            if one.role in (Role.GENERIC, Role.DEVICE)
            or (one.role == Role.VALUE and one.name in self.__integers)
        ]

    def __generics_in(self, given: Sequence[Any]) -> dict[str, object]:
        """As a launch infers them: the first tensor that shows one decides it."""
        found: dict[str, object] = {}
        for value, argument in zip(given, self.schema.arguments, strict=True):
            if value is not None and argument.role == Role.GENERIC:
                found[argument.name] = value
            if value is None or not argument.is_tensor:
                continue
            pattern = self.schema.patterns[argument.position]
            if pattern.scalar:
                found.setdefault(pattern.scalar, value.dtype)
            if any(pattern.extents):
                if value.dim() < len(pattern.extents) - 1:
                    raise refusal(
                        f"'{argument.name}' has rank {len(pattern.extents)}, "
                        f"but its argument has rank {value.dim()}"
                    )
                sizes = split_leading(value.shape, len(pattern.extents))[1]
                for name, size in zip(pattern.extents, sizes, strict=True):
                    if name and name not in found:
                        found[name] = int(size)
        return found

    def __contract_for(self, generics: dict[str, object], device: Any) -> Contract:
        key = (repr(generics), device)
        if key not in self.__contracts:
            kernel = self.kernel.with_(
                **{name: generics[name] for name in generics if name not in self.schema.inferred}
            )
            inferred = {
                name: spell(name, generics[name]) for name in generics if name in self.schema.inferred
            }
            try:
                made = Contract(kernel, inferred, (device.index or 0) if device.type == "cuda" else None)
            except (
                DeviceError
            ):  # A fake tensor may be on a GPU that is not there. A real one's launch says so.
                made = Contract(kernel, inferred, None)
            self.__contracts[key] = made
        return self.__contracts[key]

    def __new_plan(self, given: Sequence[Any]) -> Plan:
        torch, arguments = self.__torch, list(zip(given, self.schema.arguments, strict=True))
        device = next(
            value.device if one.is_tensor else value
            for value, one in arguments
            if value is not None and (one.is_tensor or one.role == Role.DEVICE)
        )
        if device.type == "cuda" and device.index is None and torch.cuda.is_available():
            device = torch.device("cuda", torch.cuda.current_device())
        generics = self.__generics_in(given)
        contract = self.__contract_for(generics, device)
        values, shapes, unsqueezed = {}, {}, []
        for value, one in arguments:
            if value is None or one.position < 0:
                continue
            parameter = contract.parameters[one.position]
            if one.role == Role.VALUE and one.name in self.__integers:
                values[one.position] = value
            elif one.is_tensor and "extents" in parameter:
                shape = shapes[one.position] = value.shape[: value.dim() - len(_last_axis(parameter["type"]))]
                if len(shape) < len(parameter["extents"]):
                    unsqueezed.append(one.position)
        sizes = Sizes(contract, values, shapes)
        named = types.SimpleNamespace(
            **{contract.parameters[position]["name"]: value for position, value in sizes.values.items()}
        )
        sizes.geometry = {name: how(named) if callable(how) else how for name, how in self.__geometry.items()}
        sizes.solve()
        allocations = []
        for position in (*self.schema.outputs, *self.schema.scratch):
            element = contract.parameters[position]["type"]
            scalar = {"struct": "u8", "pointer": "i64"}.get(element["kind"]) or element.get(
                "scalar", element["name"]
            )
            shape = sizes.shape_of(position)
            if len(shape) < len(contract.parameters[position]["extents"]):
                unsqueezed.append(position)
            allocations.append((position, shape + _last_axis(element), getattr(torch, DTYPE_NAMES[scalar])))
        return Plan(contract, device, generics, sizes.values, sizes.geometry, allocations, unsqueezed)

    def plan(self, given: Sequence[Any]) -> Plan:
        tensors = (given[number] for number, _ in self.__tensors)
        key = (
            *(one if one is None else (one.shape, one.dtype, one.device) for one in tensors),
            *(given[number] for number in self.__keyed),
        )
        try:
            known = self.__plans.get(key)
        except TypeError:  # A symbolic size has no hash.
            return self.__new_plan(given)
        if known is None:
            if len(self.__plans) >= _MOST_PLANS:
                self.__plans.clear()
            known = self.__plans[key] = self.__new_plan(given)
        return known

    def __filled(self, given: tuple[Any, ...]) -> tuple[Any, ...]:
        """The dispatcher leaves out the last arguments if they have their defaults."""
        return given + (None,) * (len(self.schema.arguments) - len(given))

    def __result(self, allocated: list[Any]) -> Any:
        count = len(self.schema.outputs)
        return None if count == 0 else allocated[0] if count == 1 else tuple(allocated[:count])

    def fake(self, *given: Any) -> Any:
        plan = self.__new_plan(self.__filled(given))
        empty = self.__torch.empty
        return self.__result(
            [empty(shape, dtype=dtype, device=plan.device) for _, shape, dtype in plan.allocations]
        )

    def run(self, *given: Any) -> Any:
        given = self.__filled(given)
        plan = self.plan(given)
        arguments: list[Any] = [None] * len(self.schema.parameters)
        for value, one in zip(given, self.schema.arguments, strict=True):
            if one.role == Role.LIST:
                arguments[one.position] = _from_list(plan.contract.parameters[one.position], value)
            elif one.position >= 0:
                arguments[one.position] = value
        allocated = []
        for position, shape, dtype in plan.allocations:
            arguments[position] = tensor = self.__torch.empty(shape, dtype=dtype, device=plan.device)
            allocated.append(tensor)
        for position in plan.unsqueezed:
            arguments[position] = arguments[position][None]

        parameters = plan.contract.parameters
        tensors = [one.position for number, one in self.__tensors if given[number] is not None]
        copied = [
            at for at in tensors if not arguments[at].is_contiguous() and "strided" not in parameters[at]
        ]
        try:
            self.__launch(plan, arguments, copied)
        except LaunchError:  # Nothing ran, and the kernel may take copies of the views that it has refused.
            doubtful = [
                at
                for at in tensors
                if not arguments[at].is_contiguous() or arguments[at].data_ptr() % _FRESH_ALIGNMENT
            ]
            if doubtful == copied:
                raise
            copied = doubtful
        else:
            return self.__result(allocated)
        self.__launch(plan, arguments, copied)
        return self.__result(allocated)

    def __launch(self, plan: Plan, originals: list[Any], copied: list[int]) -> None:
        contract, arguments = plan.contract, list(originals)
        copies: dict[object, Any] = {}  # A view that is passed twice stays one array.
        for position in copied:
            view = originals[position]
            key = (view.data_ptr(), view.dtype, view.shape, view.stride())
            if key not in copies:
                copies[key] = view.clone(memory_format=self.__torch.contiguous_format)
            arguments[position] = copies[key]
        unread = contract.unread
        if self.__may_be_tuned and plan.allocations:
            unread = contract.unread_by(contract.kernel.variant(*arguments, **plan.geometry))
        for position, _shape, dtype in plan.allocations:
            parameter = contract.parameters[position]
            is_needed = parameter["name"] not in unread and "zeroed" not in parameter
            if (value := self.__initial.get(position, 0 if is_needed else None)) is not None:
                arguments[position].fill_(value)
            elif plan.device.type == "cpu" and position not in self.__initial:
                # The host's new memory is often zeros, which would hide an element that the kernel skips.
                arguments[position].untyped_storage().fill_(1 if dtype == self.__torch.bool else 0xFF)
        contract.kernel(*arguments, **plan.geometry)
        for position in copied:
            if not contract.parameters[position]["const"]:
                originals[position].copy_(arguments[position])
