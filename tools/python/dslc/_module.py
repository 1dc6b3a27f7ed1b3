"""Compiling a source, and finding its kernels."""

import numbers
import operator
import os
from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, SupportsIndex, TypeAlias, TypedDict, Unpack

from dslc import _core
from dslc._errors import CompileError
from dslc._origin import Origin, Settings
from dslc._proof import Proof, solver_library
from dslc._spelling import scalar_named, spell

Define: TypeAlias = object
"""A number, a sequence of them, a dtype, or source text."""


class Options(TypedDict, total=False):
    """The keywords of `compile` and `compile_file`."""

    defines: Mapping[str, Define]
    """New values for top-level constants and type aliases. A string is source text."""
    device: str
    """Where launches run: "auto" (where their arrays are), "sim", "sim:fast", "gpu" or "gpu:N"."""
    arch: str | None
    """Such as "sm_90". Left out, it is that of the device."""
    optimize: bool
    fma: bool
    """Whether a multiply and an add in one expression may fuse."""
    checked: bool | None
    """Whether the code checks for faults as it runs. Left out, it does on the simulator alone."""
    line_info: bool
    """Whether the PTX names source lines, for profilers."""
    tuning_file: str | os.PathLike[str] | None
    """That which keeps the results of tuning; "" for none. Left out, it is gemm.tune.json for gemm.dsl."""
    schedule: int | None
    """The seed of the order in which threads interleave. Like the next two, it asks for the simulator."""
    max_steps: int | float | None
    """A launch whose warps have run this many instructions in all raises a Fault, "step-limit"."""
    keep_going: bool
    """Whether a launch goes on after a fault. Its Fault then has a diagnostic for each distinct one."""


LAUNCH_OPTIONS = tuple(name for name in Options.__annotations__ if name not in Settings._fields)
"""Those that a launch takes too."""


class Module:
    """A compiled source. Its kernels are its attributes, and also its items: `module["sum<f32>"]`."""

    def __init__(self, origin: Origin) -> None:
        self.__origin = origin
        self.__program = program = origin.program
        self.__kernels: dict[str, _core.Kernel] = {}
        self.__names = [name for name in self.kernels + self.generic_kernels if "<" not in name]
        self.__constants = MappingProxyType(program.constants())
        if "prove" in self.__names:  # It was an attribute before there was such a method.
            vars(self)["prove"] = self["prove"]

    @property
    def kernels(self) -> tuple[str, ...]:
        """The kernels that are not generic, and the instances that the source names."""
        return tuple(self.__program.kernels())

    @property
    def generic_kernels(self) -> tuple[str, ...]:
        return tuple(self.__program.generic_kernels())

    @property
    def constants(self) -> Mapping[str, Any]:
        """The top-level constants: numbers, and tables as nested tuples."""
        return self.__constants

    def ptx(self, *kernels: str) -> str:
        """One PTX module that holds these kernels, or all of `kernels`."""
        return self.__program.ptx(kernels)

    def prove(
        self,
        kernel: str,
        *,
        values: Mapping[str, object] | None = None,
        block: SupportsIndex | Sequence[SupportsIndex] | None = None,
        grid: SupportsIndex | Sequence[SupportsIndex] | None = None,
        shared: SupportsIndex | None = None,
        skip: str | Iterable[str] = (),
        timeout: float = 20,
    ) -> Proof:
        """Decides whether any launch of a kernel, such as "saxpy" or "sum<f32, 256>", can fault.

        `values` of scalar parameters, `block`, `grid` and `shared` narrow the claim. The faults whose codes
        are in `skip` are assumed not to happen. What is still open after `timeout` seconds is
        undecided.
        """
        if not isinstance(kernel, str):
            raise TypeError(f"a kernel's name is a str, not {kernel!r}")
        if not isinstance(timeout, numbers.Real):
            raise TypeError(f"timeout takes a number of seconds, not {timeout!r}")
        size = None if shared is None else operator.index(shared)
        if size is not None and not 0 <= size < 2**63:
            raise ValueError(f"shared takes a number of bytes, not {size}")
        codes = [skip] if isinstance(skip, str) else [str(code) for code in skip]
        return self.__program.prove(
            kernel, dict(values or {}), block, grid, size, codes, float(timeout), solver_library()
        )

    def __getitem__(self, name: str) -> _core.Kernel:
        kernel = self.__kernels.get(name)
        if kernel is None:
            if not isinstance(name, str):
                raise TypeError(f"a kernel's name is a str, not {name!r}")
            kernel = self.__kernels.setdefault(name, self.__origin.kernel(name))
        return kernel

    def __getattr__(self, name: str) -> _core.Kernel:
        if name.startswith("_Module__"):  # `copy` asks for these before there are any.
            raise AttributeError(name)
        if name not in self.__names:
            known = ", ".join(self.__names) or "none"
            raise AttributeError(f"there is no kernel '{_core.printable(name)}'; the program has {known}")
        kernel = vars(self)[name] = self[name]  # The next look-up does not come here.
        return kernel

    def __dir__(self) -> Iterable[str]:
        return {*super().__dir__(), *self.__names}

    def __copy__(self) -> "Module":
        return self

    def __deepcopy__(self, _memo: object) -> "Module":
        return self

    def __reduce__(self) -> tuple[object, ...]:
        from dslc._pickling import load_module

        return load_module, (self.__origin,)

    def __repr__(self) -> str:
        return f"<dslc.Module with {', '.join(self.__names) or 'no kernels'}>"


def _compile(source: bytes | None, file: str | os.PathLike[str], options: Options) -> Module:
    if unknown := sorted(options.keys() - Options.__optional_keys__):
        known = ", ".join(Options.__annotations__)
        raise TypeError(f"there is no option '{_core.printable(unknown[0])}'; there are {known}")
    checked = options.get("checked")
    tuning_file = options.get("tuning_file")
    defines = options.get("defines") or {}
    settings = Settings(
        file_name=os.fsencode(file),
        defines=_core.in_default_float_mode(
            lambda: {name: spell(f"the constant {name!r}", one) for name, one in defines.items()}
        ),
        arch=str(options.get("arch") or ""),
        optimize=bool(options.get("optimize", True)),
        fma=bool(options.get("fma", True)),
        checked=None if checked is None else bool(checked),
        line_info=bool(options.get("line_info", False)),
        tuning_file=None if tuning_file is None else os.fsencode(tuning_file),
        launch={name: value for name, value in options.items() if name in LAUNCH_OPTIONS},
    )
    try:
        origin = Origin(source, settings)
    except CompileError as error:
        # A string is source text first, and so "float16" is a dtype only if the program has no such name.
        lacking = {
            one.location.source_line for one in error.diagnostics if one.code == "name" and one.location
        }
        types = {name: scalar_named(text) for name, text in settings.defines.items() if text in lacking}
        found = {name: scalar for name, scalar in types.items() if scalar}
        if not found:
            raise
        return _compile(source, file, {**options, "defines": {**defines, **found}})
    origin.program.warn()
    return Module(origin)


def compile(
    source: str, *, file_name: str | os.PathLike[str] = "<source>", **options: Unpack[Options]
) -> Module:
    """Parses and checks a source. Diagnostics call it `file_name`, and its imports are relative to that.

    Raises CompileError with every independent error. A kernel's code is made at its first launch.
    """
    if not isinstance(source, str):
        raise TypeError(f"a source is a str, not {type(source).__name__}; compile_file takes a path")
    return _compile(source.encode(errors="surrogateescape"), file_name, options)


def compile_file(path: str | os.PathLike[str], **options: Unpack[Options]) -> Module:
    """As `compile`, for the source in a file."""
    return _compile(None, path, options)
