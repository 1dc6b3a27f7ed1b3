from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, SupportsIndex, TypeAlias, TypeVar, final

from dslc._errors import Location
from dslc._origin import Binding, Settings
from dslc._profile import Profile
from dslc._proof import Proof
from dslc._tuning import Choices, Progress, TuneReport

__version__: str

_T = TypeVar("_T")
_Size: TypeAlias = SupportsIndex | Sequence[SupportsIndex]

@final
class Type:
    """The type of a value, or of an array's element."""

    @property
    def name(self) -> str:
        """As the language spells it: "f32", "f32x4", "Pair<f64>"."""
    @property
    def kind(self) -> Literal["scalar", "vector", "struct", "pointer"]: ...
    @property
    def size(self) -> int: ...
    @property
    def alignment(self) -> int: ...
    @property
    def scalar(self) -> str | None:
        """The name of a scalar's type, or of a vector's lanes."""
    @property
    def lanes(self) -> int: ...
    @property
    def fields(self) -> tuple[Field, ...]: ...
    @property
    def dtype(self) -> Any:
        """The NumPy dtype of the same layout. It imports NumPy, and ml_dtypes for bf16 and 8-bit floats."""

@final
class Field:
    @property
    def name(self) -> str: ...
    @property
    def offset(self) -> int: ...
    @property
    def type(self) -> Type: ...
    @property
    def shape(self) -> tuple[int, ...]: ...

@final
class Parameter:
    @property
    def name(self) -> str: ...
    @property
    def kind(self) -> Literal["value", "pointer", "array"]: ...
    @property
    def type(self) -> Type:
        """The value's type, or that of the elements."""
    @property
    def extents(self) -> tuple[str, ...]:
        """An array's extents, as the source spells them."""
    @property
    def is_const(self) -> bool: ...
    @property
    def is_zeroed(self) -> bool:
        """Whether each launch clears this array first."""
    @property
    def is_constant(self) -> bool:
        """Whether the launch copies this array from the host into constant memory."""
    @property
    def strided_dimensions(self) -> int:
        """How many dimensions, from the first, take their strides from the argument."""

@final
class Gpu:
    @property
    def name(self) -> str: ...
    @property
    def index(self) -> int: ...
    @property
    def capability(self) -> int:
        """90 for compute capability 9.0."""
    @property
    def memory_bytes(self) -> int: ...
    @property
    def sm_count(self) -> int: ...
    @property
    def shared_per_block(self) -> int: ...

def gpus() -> list[Gpu]:
    """The machine's GPUs. Without a driver there are none, and one that fails gives a RuntimeWarning too."""

@final
class LineProfile:
    """How one source line used memory. A request is one access by one warp."""

    @property
    def location(self) -> Location | None: ...
    @property
    def shared_requests(self) -> int: ...
    @property
    def bank_conflicts(self) -> int: ...
    @property
    def conflicting_array(self) -> str: ...
    @property
    def suggested_padding(self) -> int:
        """The elements to add to that array's last extent; 0 if padding would not help."""
    @property
    def global_requests(self) -> int: ...
    @property
    def wasted_sectors(self) -> int: ...

@final
class SharedArray:
    """Where a shared array lies. An offset or a size is None if it depends on what was not given."""

    @property
    def name(self) -> str: ...
    @property
    def offset(self) -> int | None: ...
    @property
    def bytes(self) -> int | None: ...
    @property
    def union_number(self) -> int:
        """Which of the kernel's unions holds it, counted from 1; 0 if none does."""
    @property
    def union_member(self) -> int: ...
    @property
    def swizzle_mask(self) -> int:
        """The array's byte i lies at i ^ (i >> swizzle_shift & swizzle_mask)."""
    @property
    def swizzle_shift(self) -> int: ...
    @property
    def why_in_order(self) -> str:
        """In words, if it has no swizzle and one might have been expected."""

@final
class SharedMap:
    """A block's shared memory. It prints as `dslc layout` does."""

    @property
    def arrays(self) -> tuple[SharedArray, ...]: ...
    @property
    def total_bytes(self) -> int: ...
    def _repr_html_(self) -> str: ...

@final
class Resources:
    """What the driver reports of a kernel. The simulator gives 0 for registers and for local memory."""

    @property
    def registers(self) -> int:
        """For each thread."""
    @property
    def spilled_bytes(self) -> int:
        """Of a thread's local memory, the bytes that hold registers which did not fit."""
    @property
    def local_bytes(self) -> int: ...
    @property
    def static_shared_bytes(self) -> int: ...
    @property
    def max_threads_per_block(self) -> int: ...

@final
class Kernel:
    """A kernel of a Module. Generic arguments that its name lacks are inferred at each call."""

    @property
    def name(self) -> str: ...
    @property
    def parameters(self) -> tuple[Parameter, ...]:
        """Raises CompileError if a generic argument is neither in the name nor a default."""
    def __call__(
        self,
        /,
        *arguments: object,
        grid: _Size | None = None,
        block: _Size | None = None,
        shared: SupportsIndex | None = None,
        stream: object = None,
        **by_name: object,
    ) -> None:
        """Launches it where its arrays are: on a GPU, without waiting, or on the simulator."""
    def with_(self, /, **arguments: object) -> Kernel:
        """The same kernel with these generic arguments, and these values for top-level constants."""
    def ptx(self) -> str:
        """Its PTX. Generic arguments that are left open take their defaults."""
    def prove(
        self,
        *,
        values: Mapping[str, object] | None = None,
        block: _Size | None = None,
        grid: _Size | None = None,
        shared: SupportsIndex | None = None,
        skip: str | Iterable[str] = (),
        timeout: float = 20,
    ) -> Proof:
        """As `Module.prove`. Generic arguments that are left open take their defaults."""
    def shared_bytes(self, /, *arguments: object, **by_name: object) -> int:
        """The shared memory that a block of this launch needs. Nothing runs."""
    def resident_blocks(self, /, *arguments: object, **by_name: object) -> int:
        """How many blocks of this launch the device holds at once. Nothing runs."""
    def layout(self, /, *arguments: object, **by_name: object) -> SharedMap:
        """Where each shared array of this launch lies, as far as the arguments tell. Nothing runs."""
    def resources(self, /, *arguments: object, **by_name: object) -> Resources:
        """Its registers and spills. Arguments serve only to choose the device and a generic's instance."""
    def profile(self, /, *arguments: object, **by_name: object) -> Profile:
        """Launches it on the simulator, and tells how each line used memory, worst first."""
    def tune(
        self,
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
        """Checks and times its variants on copies of a launch's arrays. Later launches use the results."""
    def variant(self, /, *arguments: object, **by_name: object) -> Choices:
        """The value of each tuned constant in the variant that this launch would use. Nothing runs."""

    _binding: Binding
    _patterns: tuple[ParameterPattern, ...]
    _generics: tuple[GenericPattern, ...]
    def _instance(self) -> str: ...
    def _contract(self, generics: dict[str, str], gpu: int | None) -> tuple[str, int, list[str]]: ...

# The rest is for the package's own use.

@final
class ParameterPattern:
    @property
    def scalar(self) -> str: ...
    @property
    def extents(self) -> list[str]: ...
    @property
    def declaration(self) -> str: ...
    @property
    def declared(self) -> Parameter: ...

@final
class GenericPattern:
    @property
    def name(self) -> str: ...
    @property
    def type(self) -> str: ...
    @property
    def argument(self) -> str: ...
    @property
    def default_argument(self) -> str: ...

@final
class Gpus: ...

@final
class DeviceChoice:
    def __init__(self, options: Mapping[str, object], /) -> None: ...

@final
class Program:
    def kernels(self) -> list[str]: ...
    def generic_kernels(self) -> list[str]: ...
    def constants(self) -> dict[str, Any]: ...
    def texts(self) -> dict[bytes, bytes]: ...
    def tuning_file(self) -> bytes: ...
    def warn(self) -> None: ...
    def ptx(self, kernels: Sequence[str], /) -> str: ...
    def prove(
        self,
        kernel: str,
        values: dict[str, object],
        block: object,
        grid: object,
        shared: int | None,
        skip: Sequence[str],
        timeout: float,
        solver: bytes,
    ) -> Proof: ...
    def kernel(self, name: str, generics: dict[str, str], device: DeviceChoice, gpus: Gpus, /) -> Kernel: ...

def printable(text: str, keeps_newlines: bool = False) -> str:
    """The text with its control characters spelled out, as all of dslc's messages have them."""

def in_default_float_mode(work: Callable[[], _T], /) -> _T: ...
def compile(
    source: bytes | None, settings: Settings, texts: dict[bytes, bytes] | None, tuning_results: str
) -> Program: ...
