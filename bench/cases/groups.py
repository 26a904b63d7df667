"""A model for each group, beside the Polars plug-ins; and the cost of an update."""

from collections.abc import Iterator

import credo
import numpy as np
import polars as pl
import polars_ds
import polars_ols
from harness import Limit, Ratio, Row, agree, best_of

GROUPS, ROWS_EACH, COLUMNS = 10_000, 100, 5
NAMES = [f"x{j}" for j in range(COLUMNS)]


def by_group(frame: pl.DataFrame, order: str) -> Ratio:
    def with_credo() -> np.ndarray:
        return credo.fit("y ~ .", frame, by="g").coefficients()["mean"]

    def with_polars_ds() -> pl.DataFrame:
        return frame.group_by("g").agg(fit=polars_ds.lin_reg(*NAMES, target="y", add_bias=True))

    def with_polars_ols() -> pl.DataFrame:
        fit = polars_ols.compute_least_squares("y", *NAMES, add_intercept=True, mode="coefficients")
        return frame.group_by("g").agg(fit=fit)

    theirs = np.array(with_polars_ds().sort("g")["fit"].to_list())
    agree(with_credo().reshape(GROUPS, -1), np.roll(theirs, 1, axis=1), atol=1e-9)
    seconds, peer = min(
        (best_of(with_polars_ds), "polars-ds"), (best_of(with_polars_ols), "polars-ols")
    )
    workload = f"`by`, 10,000 groups of 100 rows × 5, {order}, with intervals"
    return Ratio(workload, best_of(with_credo), f"{peer}, estimates only", seconds, 2, 5)


def run() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(GROUPS * ROWS_EACH, COLUMNS))
    frame = pl.DataFrame(x, NAMES).with_columns(
        y=x.sum(axis=1) + rng.normal(size=len(x)), g=np.repeat(np.arange(GROUPS), ROWS_EACH)
    )
    yield by_group(frame, "sorted")
    yield by_group(frame[rng.permutation(len(x))], "shuffled")

    rows = frame.drop("g")
    model, new = credo.fit("y ~ .", rows), rows.head(100_000)
    update, fit = (
        best_of(lambda: model.update(new), calls=20),
        best_of(lambda: credo.fit("y ~ .", new), calls=20),
    )
    yield Limit(
        "`update` of a million-row model by 100,000 rows, over a fit to those alone",
        update / fit,
        "times",
    )
