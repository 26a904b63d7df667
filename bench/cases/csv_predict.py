"""`credo predict` from CSV to CSV, beside the same done with Polars and NumPy."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from harness import CREDO, DATA, Ratio, Row, agree, best_of, command, generated
from scipy import stats

ROWS, COLUMNS = 2_000_000, 20


def write(path: Path) -> None:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(ROWS, COLUMNS))
    frame = pl.DataFrame(x, [f"x{j}" for j in range(COLUMNS)])
    frame.with_columns(y=x.sum(axis=1) + rng.normal(size=ROWS)).write_csv(path, float_precision=4)


def run() -> Iterator[Row]:
    data = generated("predict.csv", write)
    model, ours, theirs = DATA / "predict.credo", DATA / "ours.csv", DATA / "theirs.csv"
    command(CREDO, "fit", "y ~ .", data, "-o", model)

    frame = pl.read_csv(data)
    x, y = frame.drop("y").to_numpy(), frame["y"].to_numpy()
    centre, df = x.mean(axis=0), ROWS - COLUMNS - 1
    covariance = np.linalg.inv((x - centre).T @ (x - centre))
    slopes = covariance @ (x - centre).T @ y
    noise2 = np.sum((y - y.mean() - (x - centre) @ slopes) ** 2) / (df - 2)
    level, reach = y.mean(), stats.t.ppf(0.975, df) * np.sqrt((df - 2) / df)
    names = frame.drop("y").columns

    def with_polars() -> None:
        new = pl.read_csv(data, columns=names).to_numpy(writable=True)
        new -= centre
        mean = level + new @ slopes
        model2 = noise2 * (1 / ROWS + np.einsum("ij,ji->i", new, covariance @ new.T))
        sd = np.sqrt(noise2 + model2)
        columns = {"mean": mean, "sd": sd, "lower": mean - reach * sd, "upper": mean + reach * sd}
        columns |= {"sd_noise": np.full(ROWS, np.sqrt(noise2)), "sd_model": np.sqrt(model2)}
        theirs.unlink(missing_ok=True)
        pl.DataFrame(columns).write_csv(theirs)

    def with_credo() -> None:
        ours.unlink(missing_ok=True)
        command(CREDO, "predict", model, data, "-o", ours)

    seconds, peer_seconds = best_of(with_credo, 3), best_of(with_polars, 3)
    agree(pl.read_csv(ours).to_numpy(), pl.read_csv(theirs).to_numpy(), atol=1e-9)
    ours.unlink()
    theirs.unlink()
    yield Ratio(
        "`credo predict`, CSV to CSV, 2M × 20", seconds, "Polars, NumPy, Polars", peer_seconds, 2, 3
    )
