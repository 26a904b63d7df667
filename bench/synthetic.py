"""Seeded tables of any shape, and the plain least squares that checks a fit to one."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

Array = NDArray[np.float64]


def problem(rows: int, columns: int) -> tuple[Array, Array]:
    rng = np.random.default_rng(0)
    x = rng.standard_normal((rows, columns))
    return x, x @ rng.uniform(1, 2, columns) + rng.standard_normal(rows)


def numbers(rows: int, columns: int) -> pl.DataFrame:
    """Columns x0, x1, ... and y."""
    x, y = problem(rows, columns)
    return pl.DataFrame(x, [f"x{j}" for j in range(columns)], orient="row").with_columns(y=y)


def labels(rows: int, levels: int, pattern: str = "level {}") -> pl.Series:
    draws = np.random.default_rng(levels).integers(levels, size=rows)
    return pl.Series([pattern.format(i) for i in range(levels)]).gather(draws)


def slopes(x: Array, y: Array, weights: Array | None = None) -> Array:
    centred = x - np.average(x, axis=0, weights=weights)
    weighted = centred if weights is None else centred * weights[:, None]
    return np.linalg.solve(weighted.T @ centred, weighted.T @ y)


def frame_slopes(frame: pl.DataFrame, names: list[str], factor: str | None = None) -> Array:
    """The slopes of y on `names`, within the levels of `factor`."""
    frame = frame.drop_nulls()
    if factor:
        frame = frame.select(pl.col(*names, "y") - pl.col(*names, "y").mean().over(factor))
    return slopes(frame.select(names).to_numpy().astype(float), frame["y"].to_numpy())
