"""Formulas of every kind, and data frames of every make, through `credo.fit`."""

from collections.abc import Callable, Iterator
from functools import partial

import credo
import numpy as np
import polars as pl
from harness import Race, Row, agree, timed
from scipy.interpolate import BSpline
from synthetic import frame_slopes, labels, numbers

ROWS = 1_000_000


def fitted(formula: str, frame: pl.DataFrame, design: Callable[[], np.ndarray]) -> Race:
    """The peer builds the design's columns and multiplies them, and solves nothing."""
    x, y = design(), frame["y"].to_numpy()
    expected = x[:99] @ np.linalg.lstsq(x.T @ x, x.T @ y, rcond=1e-12)[0]
    agree(credo.fit(formula, frame).predict(frame[:99])["mean"], expected, atol=1e-3)
    return lambda: credo.fit(formula, frame), "NumPy, design and product", lambda: gram(design())


def gram(x: np.ndarray) -> np.ndarray:
    return x.T @ x


def spline() -> Race:
    frame = numbers(ROWS, 1)
    x = frame["x0"].to_numpy()

    def design() -> np.ndarray:
        knots = np.pad(np.quantile(x, np.linspace(0, 1, 9)), 3, "edge")
        return BSpline.design_matrix(x, knots, 3).toarray()

    return fitted("y ~ bs(x0, 10)", frame, design)


def polynomial() -> Race:
    frame = numbers(ROWS, 1)
    return fitted("y ~ poly(x0, 5)", frame, lambda: np.vander(frame["x0"].to_numpy(), 6))


def expressions(formula: str, frame: pl.DataFrame, *terms: pl.Expr) -> Race:
    named = [term.cast(float).alias(str(i)) for i, term in enumerate((pl.lit(1), *terms))]
    return fitted(formula, frame, lambda: frame.select(named).to_numpy())


def interactions() -> Race:
    x = [pl.col(f"x{j}") for j in range(6)]
    pairs = [a * b for i, a in enumerate(x) for b in x[:i]]
    return expressions("y ~ .^2", numbers(ROWS, 6), *x, *pairs)


def functions() -> Race:
    a, b, c = map(pl.col, ["x0", "x1", "x2"])
    formula = "y ~ log(abs(x0)) + exp(x1) + sin(x2) + I(x0^2)"
    return expressions(formula, numbers(ROWS, 3), a.abs().log(), b.exp(), c.sin(), a * a)


def slopes_by_level() -> Race:
    frame, x = numbers(ROWS, 1).with_columns(g=labels(ROWS, 8)), pl.col("x0")
    dummies = [pl.col("g") == f"level {i}" for i in range(1, 8)]
    return expressions("y ~ x0 * g", frame, x, *dummies, *[x * d for d in dummies])


def collinear() -> Race:
    frame = numbers(ROWS, 5).with_columns(g=labels(ROWS, 12)).to_dummies("g").cast(pl.Float64)
    return expressions("y ~ .", frame, *map(pl.col, frame.drop("y").columns))


def table(convert: Callable[[pl.DataFrame], object], levels: int = 50) -> Race:
    """Strings and nulls. The peer sweeps out the factor, and finds only the other slopes."""
    gaps = pl.Series(np.random.default_rng(1).random(ROWS) > 0.02)
    frame = numbers(ROWS, 8).with_columns(pl.when(gaps).then("x0"), g=labels(ROWS, levels))
    data, names = convert(frame), frame.columns[:8]
    ours = credo.fit("y ~ .", data, prior="flat").coefficients()["mean"][1:9]
    agree(ours, frame_slopes(frame, names, "g"))
    peer = partial(frame_slopes, frame, names, "g")
    return lambda: credo.fit("y ~ .", data), "Polars and NumPy, within levels", peer


SHAPES: dict[str, Callable[[], Race]] = {
    "a spline": spline,
    "a polynomial": polynomial,
    "all pairs of 6 columns": interactions,
    "log, exp and sin": functions,
    "a slope for each level": slopes_by_level,
    "collinear dummies": collinear,
    "Polars": partial(table, lambda frame: frame),
    "PyArrow": partial(table, pl.DataFrame.to_arrow),
    "pandas": partial(table, pl.DataFrame.to_pandas),
    "pandas, objects": partial(table, lambda frame: frame.to_pandas().astype({"g": object})),
    "pandas, categories": partial(table, lambda f: f.to_pandas().astype({"g": "category"})),
    "Polars, 5,000 levels": partial(table, lambda frame: frame, 5000),
}


def run() -> Iterator[Row]:
    for name, prepare in SHAPES.items():
        yield timed(f"Python `fit`, {name}", prepare())
