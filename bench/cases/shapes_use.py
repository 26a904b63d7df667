"""What is done with a model once it is fitted. Few of these have a peer."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import credo
import numpy as np
import polars as pl
from credo.sklearn import BayesianRegressor
from harness import CREDO, Race, Row, agree, command, generated, timed
from sklearn.linear_model import BayesianRidge
from synthetic import labels, numbers, problem

ROWS = 1_000_000
SCRATCH = TemporaryDirectory()
MODEL, OUTPUT = Path(SCRATCH.name, "model"), Path(SCRATCH.name, "output")


def predict_array(rows: int, columns: int, sd: bool, kind: type = np.float64) -> Race:
    x, y = problem(rows, columns)
    x = x.astype(kind)
    ours, peer = (m.fit(x[:50_000], y[:50_000]) for m in (BayesianRegressor(), BayesianRidge()))
    agree(ours.predict(x[:99]), peer.predict(x[:99]), atol=0.05)
    return lambda: ours.predict(x, sd), "BayesianRidge", lambda: peer.predict(x, sd)


def grouped(levels: int) -> pl.DataFrame:
    return numbers(ROWS, 3).with_columns(g=labels(ROWS, levels))


def predict_frame(levels: int, by: str | None = None) -> Race:
    frame = grouped(levels)
    return (partial(credo.fit("y ~ .", frame, by=by).predict, frame),)


def by_with_factor() -> Race:
    frame = grouped(200).with_columns(f=labels(ROWS, 100))
    return (lambda: credo.fit("y ~ .", frame, by="g").coefficients(),)


def group_table() -> Race:
    return (credo.fit("y ~ .", grouped(20_000), by="g").coefficients,)


def sample_coefficients() -> Race:
    model, rng, n = credo.fit("y ~ .", numbers(100_000, 17)), np.random.default_rng(0), 200_000
    mean = model.coefficients()["mean"]
    covariance = np.column_stack(
        [model.covariance()[name] for name in model.coefficients()["name"]]
    )
    draw = partial(rng.multivariate_normal, mean, covariance, n, method="cholesky")
    agree(model.sample(n)["x0"].std(), draw()[:, 1].std(), 0.02)
    return lambda: model.sample(n), "NumPy, normal draws", draw


def sample_curve() -> Race:
    frame = numbers(10_000, 17)
    return (partial(credo.fit("y ~ .", frame).sample, 1000, frame, noise=True),)


def check() -> Race:
    frame = numbers(ROWS, 17)
    return (partial(credo.fit("y ~ .", frame).check, frame),)


def save_and_load(columns: int) -> Race:
    model = credo.fit("y ~ .", numbers(5000, columns))
    return (lambda: (model.save(MODEL), credo.load(MODEL)),)


def shell(rows: int, verb: str, *options: object) -> Race:
    data = generated(f"shape-use-{rows}.csv", numbers(rows, 17).write_csv)
    command(CREDO, "fit", "y ~ .", data, "-o", MODEL)
    return (lambda: command(CREDO, verb, MODEL, *(options or [data]), "-o", OUTPUT),)


SHAPES: dict[str, Callable[[], Race]] = {
    "Python `predict` with sd, 4M × 3": partial(predict_array, 4_000_000, 3, True),
    "Python `predict` with sd, 100,000 × 250": partial(predict_array, 100_000, 250, True),
    "Python `predict` with sd, 100 × 5": partial(predict_array, 100, 5, True),
    "Python `predict`, 1M × 17": partial(predict_array, ROWS, 17, False),
    "Python `predict`, 1M × 17, float32": partial(predict_array, ROWS, 17, False, np.float32),
    "Python `predict`, 1M rows, 1,000 levels": partial(predict_frame, 1000),
    "Python `predict`, 1M rows, 50,000 shuffled groups": partial(predict_frame, 50_000, "g"),
    "Python `fit`, 1M rows, 200 groups with 100 levels": by_with_factor,
    "Python `coefficients`, 20,000 groups": group_table,
    "Python `sample`, 200,000 draws of 18 coefficients": sample_coefficients,
    "Python `sample`, 1,000 draws at 10,000 rows": sample_curve,
    "Python `check`, 1M × 17": check,
    "Python `save` and `load`, 17 columns": partial(save_and_load, 17),
    "Python `save` and `load`, 1,000 columns": partial(save_and_load, 1000),
    "`credo sample`, 200,000 draws of 18": partial(shell, 100, "sample", "-n", 200_000),
    "`credo predict`, 100 rows": partial(shell, 100, "predict"),
    "`credo check`, 100 rows": partial(shell, 100, "check"),
    "`credo report`, 100 rows": partial(shell, 100, "report"),
    "`credo predict`, 300,000 × 17": partial(shell, 300_000, "predict"),
    "`credo check`, 300,000 × 17": partial(shell, 300_000, "check"),
    "`credo report`, 300,000 × 17": partial(shell, 300_000, "report"),
}


def run() -> Iterator[Row]:
    for name, prepare in SHAPES.items():
        yield timed(name, prepare())
