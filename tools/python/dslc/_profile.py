"""What `Kernel.profile` gives."""

from collections.abc import Iterable

from dslc._core import LineProfile


class Profile(list[LineProfile]):
    """The lines that use shared or global memory, worst first. A notebook shows them in their source."""

    __module__ = "dslc"

    def __init__(self, lines: Iterable[LineProfile], view: str, page: str) -> None:
        super().__init__(lines)
        self.__view = view
        self.__page = page

    @property
    def html(self) -> str:
        """The page that `dslc run --profile --html` writes."""
        return self.__page

    def _repr_html_(self) -> str:
        return self.__view
