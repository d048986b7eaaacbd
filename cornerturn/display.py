"""How a notebook shows the package's types, without their knowing of the code that draws them."""

from collections.abc import Callable
from typing import ClassVar


class Displayed:
    """A type that `cornerturn.plots.registry` can draw. The package's root sets `to_html`."""

    to_html: ClassVar[Callable[[object], str]]

    def _repr_html_(self) -> str:
        return Displayed.to_html(self)
