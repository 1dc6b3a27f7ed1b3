"""Modules and kernels as pickles, which hold sources and no code.

Users store pickles. So the name of this module, those of its three `load_` functions and their parameters
never change, and any change to the state that an earlier release could not ignore raises FORMAT.
"""

import contextlib
import functools
import os
import pickle
from typing import Any

from dslc import _core
from dslc._module import Module
from dslc._origin import Origin, Settings, TuningResults

FORMAT = 1

# A pool of workers gets its function anew with each task, and a kernel stays on the GPU once it is loaded.
_remembered = functools.lru_cache(maxsize=64)


def _tuning_results(origin: Origin) -> str:
    results = TuningResults()
    file = origin.settings.tuning_file
    if file and origin.may_be_tuned and os.path.isfile(file):
        with contextlib.suppress(OSError), open(file, "rb") as opened:
            results.add(opened.read())
    results.add(origin.results.text())
    return results.text()


def state_of(origin: Origin) -> dict[str, Any]:
    settings = origin.settings._asdict()
    del settings["tuning_file"]
    # A number may be NumPy's, and the process that loads this need not have NumPy.
    settings["launch"] = {
        name: value.item() if hasattr(value, "item") else value for name, value in settings["launch"].items()
    }
    return {"format": FORMAT, **settings, "texts": origin.texts, "tuning_results": _tuning_results(origin)}


@_remembered
def _compiled(frozen_state: bytes) -> Origin:
    state = pickle.loads(frozen_state)
    results = TuningResults()
    results.add(state["tuning_results"])
    settings = Settings(
        tuning_file=b"", **{name: state[name] for name in Settings._fields if name != "tuning_file"}
    )
    return Origin(state["texts"][settings.file_name], settings, state["texts"], results)


def load_origin(state: dict[str, Any]) -> Origin:
    if state["format"] > FORMAT:
        raise pickle.UnpicklingError(
            f"this pickle of a dslc module has format {state['format']}, "
            f"and dslc {_core.__version__} knows none above {FORMAT}"
        )
    return _compiled(pickle.dumps(state))


@_remembered
def load_module(origin: Origin) -> Module:
    return Module(origin)


@_remembered
def load_kernel(origin: Origin, name: str, arguments: tuple[tuple[str, str], ...]) -> _core.Kernel:
    return origin.kernel(name).with_(**dict(arguments))
