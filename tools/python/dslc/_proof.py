"""What `Module.prove` gives, and where it finds Z3."""

import importlib.util
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from dslc._core import printable
from dslc._errors import Diagnostic


@dataclass(frozen=True)
class ArgumentData:
    """What an array, a pointer, a struct or a vector holds at the start of a launch."""

    shape: tuple[int, ...]
    content: bytes = field(repr=False)
    """Row-major. If the bytes are too few they repeat, and none stand for zeros."""
    text: str
    """The same as `dslc run` takes it, such as "iota" or "1,-17,40". It is empty if that needs a file."""
    strides: tuple[int, ...] = ()
    """Of a `strided` array, in elements."""


@dataclass(frozen=True)
class Counterexample:
    """A launch that faulted on the simulator."""

    fault: Diagnostic
    values: Mapping[str, bool | int | float]
    """Of every scalar parameter."""
    data: Mapping[str, ArgumentData]
    """Of every other parameter."""
    block: tuple[int, int, int]
    grid: tuple[int, int, int]
    shared: int | None
    schedule: int
    only_blocks: tuple[tuple[int, int, int], ...]
    """If there are any, the simulator ran just these blocks of the grid."""
    command: str
    """The `dslc run` line that repeats it, quoted for a shell."""


@dataclass(frozen=True, repr=False)
class Proof:
    """The verdicts on one kernel. It is true only if the kernel is proved."""

    kernel: str
    verdict: Literal["proved", "refuted", "undecided"]
    faults: Mapping[str, Literal["proved", "refuted", "undecided", "skipped"]]
    """The verdict on each kind of fault, by its code."""
    diagnostics: tuple[Diagnostic, ...]
    """An error for each counterexample, or the warnings `unproved`; then any warnings `assume`."""
    counterexamples: tuple[Counterexample, ...]
    """One for each kind of fault that is refuted."""
    assumptions: tuple[str, ...]
    launches_searched: int
    solver: str | None
    """Such as "Z3 4.8.12", or None if none could be loaded."""
    text: str
    """All of it, as `dslc prove` prints it."""
    _view: str = field(default="", compare=False)

    def _repr_html_(self) -> str | None:
        return self._view or None

    def __bool__(self) -> bool:
        return self.verdict == "proved"

    def __str__(self) -> str:
        return self.text.rstrip("\n")

    def __repr__(self) -> str:
        """One line, since that is what pytest shows of a value."""
        why = ""
        if self.diagnostics and not self:
            first = self.diagnostics[0]
            line = f"line {first.location.line}: " if first.location else ""
            why = f"; {line}{first.message} [{first.code}]"
        return printable(f"<dslc.Proof of {self.kernel}: {self.verdict}{why}>")


def solver_library() -> bytes:
    """That of the package z3-solver, which is not imported. Empty, it means $DSLC_Z3 or the system's."""
    if os.environ.get("DSLC_Z3"):
        return b""
    package = importlib.util.find_spec("z3")
    folders = (package and package.submodule_search_locations) or ()
    libraries = (library for folder in folders for library in sorted(Path(folder).glob("lib/libz3.so*")))
    return os.fsencode(next(libraries, ""))
