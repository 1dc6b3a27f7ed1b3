"""A program with all that it was made from, to compile it again with other defines, or elsewhere."""

import contextlib
import functools
import json
import os
import weakref
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from dslc import _core

_GPUS = _core.Gpus()


class Settings(NamedTuple):
    """The options of `compile`, as the extension takes them."""

    file_name: bytes
    defines: dict[str, str]
    arch: str
    optimize: bool
    fma: bool
    checked: bool | None
    line_info: bool
    tuning_file: bytes | None
    launch: dict[str, Any]
    """`device`, and the simulator's keywords."""


class TuningResults:
    """Entries of a tuning file: the latest for each kernel, GPU and shape."""

    FORMAT = 1
    _KEY = ("kernel", "types", "options", "text", "gpu", "shape", "grid", "block", "shared")

    def __init__(self) -> None:
        self.__entries: dict[str, object] = {}

    def add(self, text: str | bytes) -> None:
        """A text that is damaged, or of a later format, adds nothing. A launch is what warns of that."""
        with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            whole = json.loads(text)
            if whole["format"] <= self.FORMAT:
                keys = (json.dumps([one.get(name) for name in self._KEY]) for one in whole["results"])
                self.__entries.update(dict(zip(keys, whole["results"], strict=True)))

    def text(self) -> str:
        entries = list(self.__entries.values())
        return json.dumps({"format": self.FORMAT, "results": entries}) if entries else ""


class Origin:
    def __init__(
        self,
        source: bytes | None,
        settings: Settings,
        texts: dict[bytes, bytes] | None = None,
        results: TuningResults | None = None,
    ) -> None:
        """Without `source` it reads the file, and without `texts` the imports."""
        self.__device = _core.DeviceChoice(settings.launch)
        self.results = results or TuningResults()
        """What tuning has found in this process, and what came in a pickle."""
        self.program = _core.compile(source, settings, texts, self.results.text())
        tuning_file = self.program.tuning_file()
        if tuning_file and not os.path.isabs(tuning_file):  # The process may change its folder.
            with contextlib.suppress(OSError):
                tuning_file = os.path.join(os.getcwdb(), tuning_file)
        self.settings = settings._replace(tuning_file=tuning_file)
        self.__kernels = weakref.WeakValueDictionary[str, _core.Kernel]()

    @functools.cached_property
    def texts(self) -> dict[bytes, bytes]:
        """The source and its imports as they were compiled, by their names."""
        return self.program.texts()

    @functools.cached_property
    def may_be_tuned(self) -> bool:
        return any(b"tune" in text for text in self.texts.values())

    def redefined(self, defines: Mapping[str, str]) -> "Origin":
        settings = self.settings._replace(defines={**self.settings.defines, **defines})
        return Origin(self.texts[settings.file_name], settings, self.texts, self.results)

    def kernel(self, name: str) -> _core.Kernel:
        kernel = self.__kernels.get(name)
        return kernel or self.__kernels.setdefault(name, Binding(self, self, name).kernel())

    def new_kernel(self, name: str, generics: dict[str, str]) -> _core.Kernel:
        return self.program.kernel(name, generics, self.__device, _GPUS)

    def __reduce__(self) -> tuple[object, ...]:
        from dslc._pickling import load_origin, state_of

        return load_origin, (state_of(self),)


@dataclass(frozen=True)
class Binding:
    """How a Kernel came about. The kernel holds it where the garbage collector can't see, so nothing in it
    may lead back to that kernel."""

    root: Origin
    """That of its module."""
    origin: Origin
    """That with `constants`."""
    name: str
    generics: dict[str, str] = field(default_factory=dict)
    constants: dict[str, str] = field(default_factory=dict)
    derived: dict[object, _core.Kernel] = field(default_factory=dict)
    """What `with_` has given, so that it compiles and loads each once."""

    def kernel(self) -> _core.Kernel:
        kernel = self.origin.new_kernel(self.name, self.generics)
        kernel._binding = self
        return kernel
