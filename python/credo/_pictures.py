"""A result's page and figures. The library computes them; see docs/reports.md."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from . import _core

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Pictured:
    """The ways to see a result."""

    def _illustrated(self) -> _core.ResultHandle:
        raise NotImplementedError

    def to_html(self) -> str:
        """One self-contained page: the finding, the figures and the tables."""
        return _core.write(self._illustrated(), "html")

    def to_svg(self) -> str:
        """The page's first figure."""
        return _core.write(self._illustrated(), "svg")

    def figures(self) -> list[dict[str, Any]]:
        """The page's figures as data: each has a kind, a title, a caption, axes and layers."""
        figures: list[dict[str, Any]] = json.loads(_core.write(self._illustrated(), "figures"))
        return figures

    def plot(
        self, which: str | int | None = None, *, ax: Axes | Iterable[Axes] | None = None
    ) -> Figure:
        """Draws the page's figures with Matplotlib, and returns the figure that holds them.

        Args:
            which: A kind of figure, such as "effect" or "coefficients", or a place in `figures()`.
                By default, all of them.
            ax: Axes to draw on, or several. Each takes one figure, from the first.
        """
        try:
            from . import _matplotlib  # Matplotlib is optional, and slow to load.
        except ModuleNotFoundError as error:
            raise ImportError("plot() needs Matplotlib: pip install matplotlib") from error
        return _matplotlib.plot(_choose(self.figures(), which), ax)

    def _repr_html_(self) -> str | None:
        return self.to_html()


def _choose(figures: list[dict[str, Any]], which: str | int | None) -> list[dict[str, Any]]:
    if not figures:
        raise ValueError("this result has no figure to draw")
    if not isinstance(which, str):
        return figures if which is None else [figures[which]]
    kinds = list(dict.fromkeys(figure["kind"] for figure in figures))
    if which not in kinds:
        raise ValueError(f"there is no figure of the kind {which!r}; there are: {', '.join(kinds)}")
    return [figure for figure in figures if figure["kind"] == which]
