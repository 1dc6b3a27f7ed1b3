"""`torch_op`, which makes a PyTorch operator of a kernel. PyTorch is imported only when it is called."""

import hashlib
import importlib
import itertools
import re
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, SupportsIndex, TypeAlias

from dslc import _autograd, _core
from dslc._schema import Schema
from dslc._torch_launch import Launcher

Geometry: TypeAlias = SupportsIndex | Sequence[SupportsIndex] | Callable[[Any], Any] | None

# By their operators' names, which PyTorch keeps for the whole process.
_LAUNCHERS: weakref.WeakValueDictionary[str, Launcher] = weakref.WeakValueDictionary()


def _names_in(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _unused_name(kernel: _core.Kernel, *details: object) -> str:
    """PyTorch's caches on disk know an operator by its name, so this one changes with what it does."""
    origin, namespace = kernel._binding.origin, importlib.import_module("torch").ops.dslc
    whole = (
        kernel.name,
        sorted(origin.texts.values()),
        origin.settings.defines,
        origin.settings.arch,
        details,
    )
    stem = f"{kernel.name.partition('<')[0].strip()}_{hashlib.sha256(repr(whole).encode()).hexdigest()[:8]}"
    names = (stem if number == 1 else f"{stem}_{number}" for number in itertools.count(1))
    return "dslc::" + next(name for name in names if not hasattr(namespace, name))


def _define(name: str, launcher: Launcher) -> Any:
    schema = launcher.schema
    custom_op = importlib.import_module("torch").library.custom_op
    operator = custom_op(name, launcher.run, mutates_args=schema.mutated(), schema=str(schema))
    operator.register_fake(launcher.fake)
    if schema.mutated():
        _autograd.refuse_tracked_mutation(operator, name, schema)
    if earlier := _LAUNCHERS.get(name):
        earlier.is_replaced = True
    operator._dslc_launcher = _LAUNCHERS[name] = launcher
    # As for a function. So a model that holds an operator can be copied.
    operator.__deepcopy__ = lambda _memo: operator
    return operator


def _initial_values(schema: Schema, initial: Mapping[str, float | None]) -> dict[int, object]:
    allocated = {
        schema.parameters[position].name: position for position in (*schema.outputs, *schema.scratch)
    }
    for name, value in initial.items():
        if name not in allocated:
            raise ValueError(f"initial names {name!r}, which is not among the outputs and scratch arrays")
        if schema.parameters[allocated[name]].is_zeroed:
            raise ValueError(f"initial names '{name}', which is 'zeroed', so that each launch clears it")
        if not isinstance(value, int | float | None):
            raise TypeError(f"initial takes a number or None for '{name}', not {value!r}")
    return {allocated[name]: value for name, value in initial.items()}


def _backward_of(
    forward: Launcher, backward: Any, renamed: Mapping[str, str]
) -> tuple[Launcher, _autograd.Names]:
    if mutated := forward.schema.mutated():
        raise ValueError(
            f"an operator that mutates '{mutated[0]}' can't have a backward kernel; name it in outputs, "
            "or make it const"
        )
    if isinstance(backward, _core.Kernel):
        kernel = backward if backward is forward.kernel else _autograd.inherit(forward.kernel, backward)
        names = _autograd.Names(forward, kernel, renamed)
        schema = Schema(kernel, *names.allocated(kernel), passed=names.generics)
        # An operator that is its own backward can be differentiated any number of times.
        is_same = kernel is forward.kernel and (schema.outputs, schema.scratch) == (
            forward.schema.outputs,
            forward.schema.scratch,
        )
        launcher = forward if is_same else Launcher(kernel, schema, {}, {})
    elif hasattr(backward, "_dslc_launcher"):
        launcher = backward._dslc_launcher
        names = _autograd.Names(forward, launcher.kernel, renamed)
    else:
        raise TypeError(
            f"backward takes a Kernel, or an operator that torch_op has made, not {backward!r}; "
            "for a function, use the operator's register_autograd"
        )
    names.check(launcher.schema)
    return launcher, names


def torch_op(
    kernel: _core.Kernel,
    name: str | None = None,
    *,
    outputs: str | Iterable[str] | None = None,
    scratch: str | Iterable[str] = (),
    initial: Mapping[str, float | None] | None = None,
    backward: Any = None,
    backward_names: Mapping[str, str] | None = None,
    grid: Geometry = None,
    block: Geometry = None,
    shared: Geometry = None,
) -> Any:
    """Makes a PyTorch operator of a kernel, as `torch.library.custom_op` does of a function.

    `name` is "namespace::name". The arrays in `outputs`, or else the `zeroed` ones, are allocated and
    returned. Those in `scratch` are only allocated. Any other array that is not const is mutated.
    An allocated array starts as zeros if the kernel may read it, unless `initial` gives a number or None.

    `backward` is a kernel that takes `grad_y` for an output `y`, writes `grad_x` for an input `x`, and may
    take any other parameter of this kernel by its name. `backward_names` maps its own names to those.

    `grid`, `block` and `shared` are as for a launch, or functions of an object with the integer parameters.
    """
    if not isinstance(kernel, _core.Kernel):
        raise TypeError(f"torch_op takes a Kernel, such as module.name, not {kernel!r}")
    if name is not None and not (
        isinstance(name, str) and re.fullmatch(r"[A-Za-z_]\w*::[A-Za-z_]\w*", name, re.ASCII)
    ):
        raise ValueError(f"an operator's name has the form 'namespace::name', and {name!r} does not")
    if backward is None and backward_names:
        raise ValueError("backward_names is for a backward kernel, and there is none")
    scratch = _names_in(scratch)
    if outputs is None:
        declared = (one.declared for one in kernel._patterns)
        outputs = [one.name for one in declared if one.is_zeroed and one.name not in scratch]
    schema = Schema(kernel, _names_in(outputs), scratch)
    given = {"grid": grid, "block": block, "shared": shared}
    geometry = {word: value for word, value in given.items() if value is not None}
    forward = Launcher(kernel, schema, _initial_values(schema, initial or {}), geometry)
    if backward is None:
        return _define(name or _unused_name(kernel, schema.outputs, schema.scratch, geometry), forward)

    launcher, names = _backward_of(forward, backward, backward_names or {})
    other_name = _unused_name(launcher.kernel, launcher.schema.outputs, launcher.schema.scratch)
    name = name or _unused_name(kernel, schema.outputs, schema.scratch, geometry, other_name, backward_names)
    operator = _define(name, forward)
    if isinstance(backward, _core.Kernel):
        backward = operator if launcher is forward else _define(f"{name}_backward", launcher)
    _autograd.register(operator, forward, backward, launcher.schema, names)
    return operator
