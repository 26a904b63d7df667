"""`Online.update` from Python, beside a rank-one update in NumPy and beside River."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import credo
import numpy as np
from harness import Ratio, Row, agree, best_of
from numpy.typing import NDArray
from river.linear_model import BayesianLinearRegression

ROWS, FEATURES = 5000, 16


class RankOne:
    """The Sherman-Morrison update of the covariance, and the mean's."""

    def __init__(self) -> None:
        self.mean, self.covariance = np.zeros(FEATURES), np.eye(FEATURES)

    def update(self, x: NDArray[np.float64], y: float) -> None:
        spread = self.covariance @ x
        gain = spread / (1 + x @ spread)
        self.mean += gain * (y - x @ self.mean)
        self.covariance -= np.outer(gain, spread)


def seconds_a_row(
    update: Callable[[Any, float], object], rows: Sequence[tuple[Any, float]]
) -> float:
    def feed() -> None:
        for x, y in rows:
            update(x, y)

    return best_of(feed) / len(rows)


def run() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    x = rng.standard_normal((ROWS, FEATURES))
    rows = list(zip(x, (x.sum(axis=1) + rng.standard_normal(ROWS)).tolist(), strict=True))
    named = [(dict(enumerate(row.tolist())), y) for row, y in rows]
    ours, plain, river = credo.Online(FEATURES), RankOne(), BayesianLinearRegression(1, 1)
    seconds = seconds_a_row(ours.update, rows)
    plain_seconds = seconds_a_row(plain.update, rows)
    river_seconds = seconds_a_row(river.learn_one, named)
    agree(ours.mean, plain.mean)
    agree(ours.predict(x[0])[0], river.predict_one(named[0][0]))
    workload = f"`Online.update`, {FEATURES} features"
    yield Ratio(workload, seconds, "NumPy rank-one update", plain_seconds, 8, 20)
    yield Ratio(workload, seconds, "River", river_seconds, 8, 20)
