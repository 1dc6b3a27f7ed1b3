"""Compile GPU kernels in milliseconds, and launch them on PyTorch, CuPy and NumPy arrays."""

from dslc import _kernel, _reprs  # noqa: F401 (They add methods to the classes of _core.)
from dslc._core import (
    Field,
    Gpu,
    Kernel,
    LineProfile,
    Parameter,
    Resources,
    SharedArray,
    SharedMap,
    Type,
    __version__,
    gpus,
)
from dslc._errors import (
    CompileError,
    CompileWarning,
    DeviceError,
    Diagnostic,
    Error,
    Fault,
    InternalError,
    LaunchError,
    LaunchWarning,
    Location,
    Note,
    SimulatorWarning,
    TuningWarning,
)
from dslc._magic import load_ipython_extension
from dslc._module import Module, Options, compile, compile_file
from dslc._operator import torch_op
from dslc._profile import Profile
from dslc._proof import ArgumentData, Counterexample, Proof
from dslc._tuning import TunedVariant, TuneReport

__all__ = [
    "ArgumentData",
    "CompileError",
    "CompileWarning",
    "Counterexample",
    "DeviceError",
    "Diagnostic",
    "Error",
    "Fault",
    "Field",
    "Gpu",
    "InternalError",
    "Kernel",
    "LaunchError",
    "LaunchWarning",
    "LineProfile",
    "Location",
    "Module",
    "Note",
    "Options",
    "Parameter",
    "Profile",
    "Proof",
    "Resources",
    "SharedArray",
    "SharedMap",
    "SimulatorWarning",
    "TuneReport",
    "TunedVariant",
    "TuningWarning",
    "Type",
    "__version__",
    "compile",
    "compile_file",
    "gpus",
    "load_ipython_extension",
    "torch_op",
]
