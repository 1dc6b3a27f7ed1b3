"""The methods of Kernel that are written in Python. Importing this adds them."""

import inspect
import keyword
import re
from collections.abc import Iterable
from typing import Any

from dslc import _core
from dslc._errors import CompileError, diagnosed
from dslc._module import LAUNCH_OPTIONS, Module
from dslc._origin import Binding
from dslc._proof import Proof
from dslc._spelling import is_type, scalar_named, spell

_LAUNCH_WORDS = ("grid", "block", "shared", "stream")


def _text_for(kernel: _core.Kernel, name: str, value: object) -> str:
    generic = next((one for one in kernel._generics if one.name == name), None)
    if generic is not None and not isinstance(value, str) and is_type(value) == bool(generic.type):
        wanted = f"a constant of type {generic.type}" if generic.type else "a type, or a function's name"
        raise TypeError(f"the generic parameter '{name}' takes {wanted}, not {value!r}")
    text = spell(f"the {'generic parameter' if generic else 'constant'} {name!r}", value)
    # A string is source text first, and so "float16" is a dtype only if the program has no such name.
    scalar = scalar_named(text)
    word = re.compile(rb"\b%s\b" % re.escape(text.encode())) if scalar else None
    if scalar and word and not any(map(word.search, _code_of(kernel))):
        return scalar
    return text


def _code_of(kernel: _core.Kernel) -> list[bytes]:
    return [re.sub(rb"(?s)//[^\n]*|/\*.*?\*/", b" ", text) for text in kernel._binding.root.texts.values()]


def _refuse_unknown(kernel: _core.Kernel, name: str) -> CompileError:
    generics = ", ".join(one.name for one in kernel._generics)
    constants = ", ".join(one for one in kernel._binding.root.program.constants() if "::" not in one)
    return CompileError(
        diagnosed(
            "name",
            f"kernel '{kernel.name}' has no generic parameter '{name}', and its program no such constant",
            f"its generic parameters are {generics}" if generics else "it is not generic",
            *([f"the constants are {constants}"] if constants else []),
        )
    )


def _derive(kernel: _core.Kernel, texts: dict[str, str]) -> _core.Kernel:
    old = kernel._binding
    generics, constants = dict(old.generics), dict(old.constants)
    patterns = {one.name: one for one in kernel._generics}
    for name, text in texts.items():
        if name in patterns and patterns[name].argument and name not in generics:
            raise CompileError(
                diagnosed("name", f"'{name}' already has its argument in the name '{old.name}'")
            )
        (generics if name in patterns else constants)[name] = text
    # A program knows an instance by its name, and `k<64>` may already stand for `k<TILE>`, which is tuned.
    if constants == old.constants and not old.origin.may_be_tuned:
        return Binding(old.root, old.origin, old.name, generics, constants).kernel()
    try:
        origin = old.root.redefined(constants)
    except CompileError as error:
        for name in constants:
            if any(one.message.startswith(f"can't set '{name}'") for one in error.diagnostics):
                raise _refuse_unknown(kernel, name) from None
        raise
    if constants != old.constants:
        origin.program.warn()
    return Binding(old.root, origin, old.name, generics, constants).kernel()


def with_(self: _core.Kernel, /, **arguments: object) -> _core.Kernel:
    """The same kernel with these generic arguments, and these values for top-level constants.

    A value is a number, a dtype or source text. What is left open is still inferred at each launch, or takes
    its default. The same arguments give the same object, so nothing is compiled twice.
    """
    if not arguments:
        return self
    derived = self._binding.derived
    # Equal numbers, such as 1 and 1.0 or 0.0 and -0.0, may be spelled differently.
    is_plain = all(type(value) in (int, bool, str) for value in arguments.values())
    quick_key = repr(arguments) if is_plain else None
    if (known := derived.get(quick_key)) is not None:
        return known
    texts = _core.in_default_float_mode(
        lambda: {name: _text_for(self, name, value) for name, value in arguments.items()}
    )
    key = frozenset(texts.items())
    found = derived.get(key) or derived.setdefault(key, _derive(self, texts))
    if quick_key is not None:
        derived[quick_key] = found
    return found


def ptx(self: _core.Kernel) -> str:
    """Its PTX. Generic arguments that are left open take their defaults."""
    return self._binding.origin.program.ptx([self._instance()])


def prove(self: _core.Kernel, **keywords: Any) -> Proof:
    """As `Module.prove`. Generic arguments that are left open take their defaults."""
    return Module.prove(Module(self._binding.origin), self._instance(), **keywords)


def names_in_extents(patterns: Iterable[_core.ParameterPattern]) -> set[str]:
    return {
        name for one in patterns for extent in one.declared.extents for name in re.findall(r"\w+", extent)
    }


def _signature(self: _core.Kernel) -> inspect.Signature:
    Parameter = inspect.Parameter
    names = [one.declared.name for one in self._patterns]
    extents = names_in_extents(self._patterns)
    parameters: list[inspect.Parameter] = []
    by_position, is_optional = False, True
    for name, pattern in reversed(list(zip(names, self._patterns, strict=True))):
        by_position = by_position or name in _LAUNCH_WORDS or keyword.iskeyword(name)
        # Python has no way to say that an extent may be left out before a parameter that can't be.
        is_optional = is_optional and name in extents and pattern.declared.kind == "value"
        shown = name
        while shown in _LAUNCH_WORDS or (shown != name and shown in names):
            shown += "_"
        parameters.append(
            Parameter(
                shown,
                Parameter.POSITIONAL_ONLY if by_position else Parameter.POSITIONAL_OR_KEYWORD,
                default=None if is_optional else Parameter.empty,
                annotation=re.sub(rf"\s*\b{name}\b(?=\s*(\[|$))", "", pattern.declaration, count=1),
            )
        )
    keywords = [*_LAUNCH_WORDS, *(name for name in LAUNCH_OPTIONS if name not in names)]
    return inspect.Signature(
        [
            *reversed(parameters),
            *(Parameter(name, Parameter.KEYWORD_ONLY, default=None) for name in keywords),
        ],
        return_annotation=None,
    )


class _Signature:
    """An attribute of each kernel, and none of their class."""

    def __get__(self, kernel: _core.Kernel | None, _kind: type) -> inspect.Signature | None:
        return None if kernel is None else _signature(kernel)


def _repr(self: _core.Kernel) -> str:
    generics = ", ".join(f"{one.name}={one.argument}" if one.argument else one.name for one in self._generics)
    parameters = ", ".join(one.declaration for one in self._patterns)
    constants = ", ".join(f"{name}={text}" for name, text in self._binding.constants.items())
    name = self.name.partition("<")[0].strip() + (f"<{generics}>" if generics else "")
    return f"<dslc.Kernel {name}({parameters}){' with ' if constants else ''}{constants}>"


def _reduce(self: _core.Kernel) -> tuple[object, ...]:
    from dslc._pickling import load_kernel

    made = self._binding
    return load_kernel, (made.root, made.name, (*made.generics.items(), *made.constants.items()))


_METHODS: dict[str, object] = {
    "with_": with_,
    "ptx": ptx,
    "prove": prove,
    "__signature__": _Signature(),
    "__repr__": _repr,
    "__reduce__": _reduce,
    # As for a function. So a copy of a model shares its kernels, and what tuning has found for them.
    "__copy__": lambda self: self,
    "__deepcopy__": lambda self, _memo: self,
}
for _name, _method in _METHODS.items():
    setattr(_core.Kernel, _name, _method)
