"""Timing a kernel's variants: the keywords, the progress line and the report."""

import numbers
import os
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

Choices: TypeAlias = dict[str, bool | int | float]
Progress: TypeAlias = Callable[[str, int, int], object]

_FLOATS = ("f64", "f32", "f16", "bf16", "f8e4m3", "f8e5m2")


@dataclass(frozen=True)
class TunedVariant:
    choices: Choices
    """The value of each tuned constant. They serve as `defines`."""
    status: Literal["timed", "known", "checked", "skipped", "refused"]
    microseconds: float | None
    reason: str
    """Why it was skipped or refused."""


@dataclass(frozen=True, repr=False)
class TuneReport:
    """What `Kernel.tune` has found. It prints as `dslc tune` does."""

    variants: tuple[TunedVariant, ...]
    """The fastest first, and those that were skipped or refused last."""
    file: str | None
    """That which holds the results."""
    text: str = field(repr=False)

    @property
    def best(self) -> Choices:
        return self.variants[0].choices

    @property
    def microseconds(self) -> float | None:
        """The best variant's time. The simulator times nothing."""
        return self.variants[0].microseconds

    def __str__(self) -> str:
        return self.text.rstrip("\n")

    def __repr__(self) -> str:
        best = " ".join(f"{name}={value}" for name, value in self.best.items())
        if self.microseconds is None:
            passed = sum(one.status == "checked" for one in self.variants)
            return f"<dslc.TuneReport: {passed} of {len(self.variants)} variants checked, none timed>"
        return f"<dslc.TuneReport: {best} at {self.microseconds:.2f} us, of {len(self.variants)} variants>"


@dataclass(frozen=True)
class Settings:
    cold: bool
    again: bool
    tolerances: dict[str, float]
    ignore: list[str]
    only: list[dict[str, str]]
    progress: Progress


class _ProgressLine:
    """One line of standard error, which is redrawn and leaves nothing behind. A short tuning shows none."""

    def __init__(self, kernel: str, is_wanted: bool) -> None:
        self.__kernel = kernel
        self.__next_time = time.monotonic() + 0.5 if is_wanted else float("inf")
        self.__width = 0

    def __call__(self, stage: str, done: int, total: int) -> None:
        if time.monotonic() >= self.__next_time:
            self.__next_time = time.monotonic() + 0.1
            line = f"tuning {self.__kernel}: {stage}, {done} of {total} variants"
            self.__width = max(self.__width, len(line))
            print("\r" + line.ljust(self.__width), end="", file=sys.stderr, flush=True)

    def erase(self) -> None:
        if self.__width:
            print("\r" + " " * self.__width + "\r", end="", file=sys.stderr, flush=True)


def _has_watcher() -> bool:
    return sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)


def _tolerances_in(tolerance: object) -> dict[str, float]:
    if tolerance is None:
        return {}
    by_type: Mapping[Any, Any] = (
        tolerance if isinstance(tolerance, Mapping) else dict.fromkeys(_FLOATS, tolerance)
    )
    if not all(isinstance(value, numbers.Real) for value in by_type.values()):
        raise TypeError(f"tolerance takes a number, or one for each type by its name, not {tolerance!r}")
    return {str(name): float(value) for name, value in by_type.items()}


def _spelled(choices: object) -> dict[str, str]:
    if not isinstance(choices, Mapping):
        raise TypeError(f"only takes a list of variants, such as [{{'TILE': 64}}], and found {choices!r}")
    return {str(name): str(value).lower().removesuffix(".0") for name, value in choices.items()}


def value_of(text: str) -> bool | int | float:
    if text in ("true", "false"):
        return text == "true"
    return int(text) if text.lstrip("-").isdigit() else float(text)


def tune(
    kernel: Any,
    /,
    *arguments: object,
    cold: bool = True,
    again: bool = False,
    tolerance: float | Mapping[str, float] | None = None,
    ignore: str | Iterable[str] = (),
    only: Iterable[Mapping[str, bool | int | float]] = (),
    progress: bool | Progress | None = None,
    **by_name: object,
) -> TuneReport:
    line = _ProgressLine(kernel.name, _has_watcher() if progress is None else progress is True)
    settings = Settings(
        bool(cold),
        bool(again),
        _tolerances_in(tolerance),
        [ignore] if isinstance(ignore, str) else list(ignore),
        [_spelled(choices) for choices in only],
        progress if callable(progress) else line,
    )
    try:
        variants, file, text, results = kernel._tune(settings, *arguments, **by_name)
    finally:
        line.erase()
    kernel._binding.origin.results.add(results)
    return TuneReport(tuple(TunedVariant(*one) for one in variants), os.fsdecode(file) or None, text)
