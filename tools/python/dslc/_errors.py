"""Diagnostics, and the exceptions and warnings that carry them."""

import functools
import sys
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from types import FrameType
from typing import Literal

from dslc._core import printable


@dataclass(frozen=True)
class Location:
    """A place in a source. Lines and columns count from 1, in characters."""

    file: str
    line: int
    column: int
    length: int
    source_line: str


@dataclass(frozen=True)
class Note:
    message: str
    location: Location | None


@dataclass(frozen=True)
class Diagnostic:
    severity: Literal["error", "warning"]
    code: str
    """A stable name for the kind of problem, such as "race"."""
    message: str
    location: Location | None
    notes: tuple[Note, ...]
    detail: str
    """Preformatted lines that follow the notes: a memory map, a log, code to use."""
    text: str = field(repr=False)
    """All of it, as the dslc command prints it."""

    def __str__(self) -> str:
        return printable(self.text.rstrip("\n"), keeps_newlines=True)

    def _summary(self) -> str:
        """Its place, message and code, on one line."""
        place = f"{self.location.file}:{self.location.line}: " if self.location else ""
        return printable(place + self.message + (f" [{self.code}]" if self.code else ""))


class Error(Exception):
    """The base of dslc's exceptions. Its text is that of all its diagnostics."""

    __module__ = "dslc"

    def __init__(self, diagnostics: tuple[Diagnostic, ...] | str) -> None:
        # PyTorch raises a worker's exception again from its text alone.
        if isinstance(diagnostics, str):
            diagnostics = (Diagnostic("error", "", diagnostics, None, (), "", diagnostics),)
        super().__init__(diagnostics)
        self.diagnostics = diagnostics

    @property
    def code(self) -> str:
        """The code of the first diagnostic that is an error."""
        return next((one.code for one in self.diagnostics if one.severity == "error"), "")

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))

    def __repr__(self) -> str:
        first = next((one for one in self.diagnostics if one.severity == "error"), None)
        return f"<dslc.{type(self).__name__}: {first._summary() if first else 'no diagnostics'}>"


class CompileError(Error):
    """The source, or an option that applies to it, is wrong."""

    __module__ = "dslc"


class LaunchError(Error):
    """A launch broke the kernel's contract. Nothing ran."""

    __module__ = "dslc"


class Fault(Error):
    """A running kernel did what the language forbids. The device stays usable."""

    __module__ = "dslc"


class DeviceError(Error):
    """There is no such device, or the driver failed."""

    __module__ = "dslc"


class InternalError(Error):
    """A bug in dslc itself."""

    __module__ = "dslc"


class CompileWarning(UserWarning):
    """One of the compiler's warnings."""

    __module__ = "dslc"

    def __init__(self, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic)
        self.diagnostic = diagnostic


class SimulatorWarning(UserWarning):
    """A launch ran on the simulator, which nothing had asked for."""

    __module__ = "dslc"


class LaunchWarning(UserWarning):
    """A launch goes ahead with an argument that may well be a mistake."""

    __module__ = "dslc"


class TuningWarning(UserWarning):
    """Results of tuning can't be used or kept, as those of a damaged, stale or read-only file can't."""

    __module__ = "dslc"


def diagnosed(code: str, message: str, *notes: str) -> tuple[Diagnostic, ...]:
    """What an Error takes, for a mistake that has no place in a source."""
    text = f"error: {message} [{code}]" + "".join(f"\nnote: {note}" for note in notes)
    return (Diagnostic("error", code, message, None, tuple(Note(note, None) for note in notes), "", text),)


def _warn_the_caller(warning: Warning) -> None:
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
        level += 1
    warnings.warn(warning, stacklevel=level)


def warn(diagnostics: Iterable[Diagnostic]) -> None:
    for diagnostic in diagnostics:
        _warn_the_caller(CompileWarning(diagnostic))


def warn_of_launch(message: str) -> None:
    _warn_the_caller(LaunchWarning(printable(message)))


def warn_of_tuning(diagnostics: Iterable[Diagnostic]) -> None:
    for diagnostic in diagnostics:
        _warn_the_caller(TuningWarning(str(diagnostic)))


def warn_of_driver(problem: str) -> None:
    _warn_the_caller(RuntimeWarning(f"no GPU can be used: {problem}"))


@functools.cache
def announce_simulator(problem: str) -> None:
    """Warns once in a process, and once more for a problem that keeps a launch off the GPU."""
    cause = (
        f"no GPU can be used: {problem}"
        if problem
        else 'pass CUDA arrays to use one, or device="sim" to ask for the simulator'
    )
    _warn_the_caller(
        SimulatorWarning(f"this launch runs on the simulator, which is far slower than a GPU; {cause}")
    )
