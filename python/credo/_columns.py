"""Rows that the library gives back."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from html import escape
from importlib import import_module
from typing import Any

import numpy as np

from ._arrays import Array

_SHOWN_ROWS = 10
_SHOWN_COLUMNS = 8


def as_arrays(cells: Mapping[str, memoryview | list[str | None]]) -> dict[str, Array]:
    """The extension's columns in NumPy; numbers are not copied."""
    return {
        name: np.fromiter(column, object, len(column))
        if isinstance(column, list)
        else np.frombuffer(column)
        for name, column in cells.items()
    }


class Columns(Mapping[str, Array]):
    """Named NumPy arrays of one length: floats with NaN for a gap, or strings with None."""

    def __init__(self, arrays: dict[str, Array]) -> None:
        self._arrays = arrays

    def __getitem__(self, name: str) -> Array:
        return self._arrays[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)

    @property
    def rows(self) -> int:
        """The length of each column."""
        return len(next(iter(self._arrays.values()), ()))

    def to_numpy(self) -> Array:
        """The columns of numbers, side by side in a matrix."""
        return np.array([array for array in self.values() if array.dtype != object]).T

    def to_pandas(self) -> Any:
        """A pandas DataFrame."""
        return import_module("pandas").DataFrame(self._arrays)

    def to_polars(self) -> Any:
        """A Polars DataFrame, with null for a gap."""
        polars = import_module("polars")
        return polars.DataFrame(
            polars.Series(name, array.tolist(), polars.String)
            if array.dtype == object
            else polars.Series(name, array, nan_to_null=True)
            for name, array in self.items()
        )

    def _preview(self) -> tuple[list[list[str]], str]:
        """The top left corner by column, with the names first, and a line on the whole."""
        corner = [
            [name, *map(_show, self[name][:_SHOWN_ROWS].tolist())]
            for name in list(self)[:_SHOWN_COLUMNS]
        ]
        cut = self.rows > _SHOWN_ROWS or len(self) > _SHOWN_COLUMNS
        return corner, f"({self.rows:,} rows and {len(self):,} columns in all)" if cut else ""

    def __repr__(self) -> str:
        corner, extent = self._preview()
        padded = [[cell.rjust(max(map(len, column))) for cell in column] for column in corner]
        return "\n".join([*map("  ".join, zip(*padded, strict=True)), extent]).rstrip("\n")

    def _repr_html_(self) -> str:
        corner, extent = self._preview()
        names, *rows = zip(*corner, strict=True)
        body = "".join(_html_row("td", row) for row in rows)
        return f"<table><thead>{_html_row('th', names)}</thead>{body}</table>{extent}"


class Draws(Columns):
    """Posterior draws: a row for each, or at given rows of data, a column for each."""

    def __init__(self, arrays: dict[str, Array], of_curve: bool) -> None:
        super().__init__(arrays)
        self._of_curve = of_curve

    def to_arviz(self) -> Any:
        """ArviZ data with one chain, whose posterior holds each coefficient, or else `curve`."""
        arviz = import_module("arviz")
        arrays, coords, dims = dict(self), {}, []
        if self._of_curve:
            arrays, dims = {"curve": self.to_numpy().T}, ["row"]
        elif arrays[first := next(iter(arrays))].dtype == object:
            groups = list(dict.fromkeys(arrays.pop(first)))
            arrays = {name: array.reshape(len(groups), -1).T for name, array in arrays.items()}
            coords, dims = {first: groups}, [first]
        posterior = arviz.dict_to_dataset(
            {name: array[np.newaxis] for name, array in arrays.items()},
            coords=coords,
            dims={name: list(dims) for name in arrays},
        )
        if not arviz.__version__.startswith("0."):
            return arviz.convert_to_datatree(posterior)
        return arviz.InferenceData(posterior=posterior)


def _show(cell: float | str | None) -> str:
    if isinstance(cell, str):
        return cell if cell.isprintable() else repr(cell)
    return "" if cell is None else f"{cell:.6g}"


def _html_row(tag: str, cells: tuple[str, ...]) -> str:
    return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"
