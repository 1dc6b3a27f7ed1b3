"""An operator's arguments and results, which follow from its kernel's parameters."""

import enum
import keyword
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from dslc import _core
from dslc._kernel import names_in_extents


class Role(enum.Enum):
    INPUT = enum.auto()
    MUTATED = enum.auto()
    VALUE = enum.auto()
    LIST = enum.auto()
    """The scalars of a vector, a struct or a `constant` array."""
    GENERIC = enum.auto()
    DEVICE = enum.auto()


@dataclass(frozen=True)
class Argument:
    name: str
    """That in the kernel."""
    role: Role
    type: str
    """That in the schema."""
    position: int = -1
    """Among the kernel's parameters."""
    is_optional: bool = False

    @property
    def is_tensor(self) -> bool:
        return self.role in (Role.INPUT, Role.MUTATED)


def is_memory(parameter: _core.Parameter) -> bool:
    return parameter.kind != "value" and not parameter.is_constant


def is_writable(parameter: _core.Parameter) -> bool:
    return is_memory(parameter) and not parameter.is_const


def _number_type(name: str, integer: str) -> str:
    if re.fullmatch(r"[iu](8|16|32|64)", name):
        return integer
    if re.fullmatch(r"b?f(16|32|64)|f8e[45]m[23]", name):
        return "float"
    return "bool" if name == "bool" else "Scalar"


def _shown_by(patterns: Sequence[_core.ParameterPattern]) -> set[str]:
    return {name for one in patterns for name in (one.scalar, *one.extents) if name}


class Schema:
    def __init__(
        self,
        kernel: _core.Kernel,
        outputs: Sequence[str],
        scratch: Sequence[str],
        passed: Collection[str] = (),
    ) -> None:
        """`passed` names generic parameters that are arguments, unless a tensor shows them."""
        self.patterns = kernel._patterns
        self.parameters = [one.declared for one in self.patterns]
        self.outputs = [self.__allocated(kernel, name) for name in outputs]
        self.scratch = [self.__allocated(kernel, name) for name in scratch]
        allocated = [*self.outputs, *self.scratch]
        for position in allocated:
            if allocated.count(position) > 1:
                raise ValueError(f"'{self.parameters[position].name}' is named twice in outputs and scratch")
        tensors = [
            one
            for position, one in enumerate(self.patterns)
            if is_memory(one.declared) and position not in allocated
        ]
        self.inferred = _shown_by(tensors)
        """The generic parameters that the tensors show."""
        arguments = [
            argument
            for position in range(len(self.patterns))
            if position not in allocated and (argument := self.__argument(position, tensors))
        ]
        wanted = {*_shown_by(self.patterns), *passed}
        for one in kernel._generics:
            if (
                not one.argument
                and one.name not in self.inferred
                and (one.name in wanted or not one.default_argument)
            ):
                kind = _number_type(one.type, "int") if one.type else "ScalarType"
                arguments.append(
                    Argument(one.name, Role.GENERIC, kind, is_optional=bool(one.default_argument))
                )
        if not any(one.type in ("Tensor", f"Tensor(a{one.position}!)") for one in arguments):
            arguments.append(Argument("device", Role.DEVICE, "Device"))
        self.arguments = sorted(arguments, key=lambda one: one.is_optional)
        if not self.outputs and not self.mutated():
            raise ValueError(
                f"kernel '{kernel.name}' has no output and mutates nothing, so an operator would do nothing"
            )

    def __allocated(self, kernel: _core.Kernel, name: str) -> int:
        for position, parameter in enumerate(self.parameters):
            if parameter.name != name:
                continue
            if parameter.kind == "array" and is_writable(parameter):
                return position
            why = (
                "a pointer, which has no extents"
                if parameter.kind == "pointer"
                else "no array that it may write"
            )
            raise ValueError(f"kernel '{kernel.name}' can't have '{name}' allocated: that is {why}")
        known = ", ".join(one.name for one in self.parameters if is_writable(one)) or "nothing"
        raise ValueError(f"kernel '{kernel.name}' has no parameter {name!r}; it may write {known}")

    def __argument(self, position: int, tensors: list[_core.ParameterPattern]) -> Argument | None:
        """None for an extent that a tensor always gives."""
        parameter = self.parameters[position]
        if is_memory(parameter):
            kind = "Tensor" if parameter.is_const else f"Tensor(a{position}!)"
            role = Role.INPUT if parameter.is_const else Role.MUTATED
            return Argument(parameter.name, role, kind + "?" * (parameter.kind == "pointer"), position)
        if parameter.is_constant or parameter.type.kind != "scalar":
            return Argument(parameter.name, Role.LIST, "Scalar[]", position)
        if any(parameter.name in one.declared.extents for one in tensors):
            return None
        may_be_solved = parameter.name in names_in_extents(tensors)
        return Argument(
            parameter.name, Role.VALUE, _number_type(parameter.type.name, "SymInt"), position, may_be_solved
        )

    def __names(self) -> list[str]:
        """Each must serve as a keyword in Python, and `device` means the operator's device to PyTorch."""
        names: list[str] = []
        for one in self.arguments:
            name = one.name
            while keyword.iskeyword(name) or name in names or (name == "device" and one.role != Role.DEVICE):
                name += "_"
            names.append(name)
        return names

    def mutated(self) -> list[str]:
        return [
            name for name, one in zip(self.__names(), self.arguments, strict=True) if one.role == Role.MUTATED
        ]

    def __str__(self) -> str:
        arguments = (
            f"{one.type}? {name}=None" if one.is_optional else f"{one.type} {name}"
            for name, one in zip(self.__names(), self.arguments, strict=True)
        )
        results = ", ".join(["Tensor"] * len(self.outputs))
        return f"({', '.join(arguments)}) -> {results if len(self.outputs) == 1 else f'({results})'}"
