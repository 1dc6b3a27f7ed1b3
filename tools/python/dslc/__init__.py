"""Compile GPU kernels in milliseconds, and launch them on PyTorch, CuPy and NumPy arrays."""

from dslc._core import Field, Gpu, Kernel, LineProfile, Parameter, Type, __version__, gpus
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
)
from dslc._module import Module, Options, compile, compile_file

__all__ = [
    "CompileError",
    "CompileWarning",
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
    "SimulatorWarning",
    "Type",
    "__version__",
    "compile",
    "compile_file",
    "gpus",
]
