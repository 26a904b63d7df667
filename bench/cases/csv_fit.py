"""A whole `credo fit`, beside Polars and data.table's fread doing no more than read the file."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from harness import (
    CREDO,
    Limit,
    Ratio,
    Row,
    agree,
    best_of,
    command,
    generated,
    peak_megabytes,
)
from scipy import sparse

FACTORS = {"f3": 3, "f50": 50, "f1000": 1000}
FREAD = """
library(data.table); setDTthreads(0); path <- commandArgs(TRUE)[1]
seconds <- replicate(3, {gc(); system.time(rows <<- fread(path))[["elapsed"]]})
cat(min(seconds), nrow(rows))
"""


def numbers(rows: int, columns: int) -> pl.DataFrame:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, columns))
    y = x @ rng.normal(size=columns) + rng.normal(size=rows)
    return pl.DataFrame(x, [f"x{j}" for j in range(columns)]).with_columns(y=y)


def write_numbers(rows: int, decimals: int | None, path: Path) -> None:
    numbers(rows, 20).write_csv(path, float_precision=decimals)


def write_mixed(path: Path) -> None:
    rng, rows = np.random.default_rng(1), 2_000_000

    def draw(values: list[str]) -> pl.Series:
        return pl.Series(values).gather(rng.integers(len(values), size=rows))

    numbers(rows, 10).with_columns(
        pl.when(pl.Series(rng.random(rows) > 0.02)).then(pl.col("x0", "x1")),
        **{name: draw([f"level {i}" for i in range(count)]) for name, count in FACTORS.items()},
        note=draw([f'said "fine", and left after {i} minutes' for i in range(5000)]),
    ).write_csv(path, float_precision=4, quote_style="non_numeric")


def check(fit: str, frame: pl.DataFrame) -> None:
    """The slopes are those of the normal equations on what Polars read."""
    frame = frame.drop_nulls()
    names = [name for name in frame.columns if name.startswith("x")]
    x = np.column_stack([frame.select(names).to_numpy(), np.ones(frame.height)])
    y = frame["y"].to_numpy()
    gram, moments = x.T @ x, x.T @ y
    if "f3" in frame.columns:
        rows, ones = np.arange(frame.height), np.ones(frame.height)
        codes = [frame[name].rank("dense").to_numpy() - 1 for name in FACTORS]
        dummies = sparse.hstack([sparse.csc_array((ones, (rows, c)))[:, 1:] for c in codes])
        across = dummies.T @ x
        gram = np.block([[gram, across.T], [across, (dummies.T @ dummies).toarray()]])
        moments = np.concatenate([moments, dummies.T @ y])
    ours = {c["name"]: c["estimate"] for c in json.loads(fit)["least_squares"]["coefficients"]}
    agree([ours[name] for name in names], np.linalg.solve(gram, moments)[: len(names)])


def race(workload: str, path: Path, formula: str, must: float, aim: float) -> Iterator[Row]:
    fit = (CREDO, "fit", formula, path)
    frame = pl.read_csv(path)
    check(command(*fit, "--json"), frame)
    fread_seconds, fread_rows = map(float, command("Rscript", "-e", FREAD, path).split())
    agree(fread_rows, frame.height)
    del frame
    peers = {"Polars": best_of(lambda: pl.read_csv(path), 3), "fread": fread_seconds}
    peer = min(peers, key=peers.__getitem__)
    seconds = best_of(lambda: command(*fit))
    yield Ratio(f"`credo fit`, {workload}", seconds, f"{peer}, reading", peers[peer], must, aim)
    yield Limit("Its peak memory", peak_megabytes(*fit), "MB", 64)


def run() -> Iterator[Row]:
    short = generated("fit-4-decimals.csv", partial(write_numbers, 2_000_000, 4))
    yield from race("CSV 2M × 21, 4 decimals", short, "y ~ .", 2.5, 4)
    tenfold = peak_megabytes(CREDO, "fit", "y ~ .", *[short] * 10)
    yield Limit("Its peak memory at ten times the rows", tenfold, "MB", 64)
    long = generated("fit-17-digits.csv", partial(write_numbers, 1_000_000, None))
    yield from race("CSV 1M × 21, 17 digits", long, "y ~ .", 2.5, 4)
    mixed = generated("fit-mixed.csv", write_mixed)
    yield from race("CSV 2M × 15, with text, gaps and factors", mixed, "y ~ . - note", 1.5, 3)
    small = generated("fit-100-rows.csv", partial(write_numbers, 100, 4))
    check(command(CREDO, "fit", "y ~ .", small, "--json"), pl.read_csv(small))
    seconds = best_of(lambda: command(CREDO, "fit", "y ~ .", small), 20)
    yield Limit("`credo fit`, 100 rows, whole process", seconds * 1e3, "ms", 10, 5)
