"""The lasso path and ARD from NumPy arrays, beside scikit-learn."""

from collections.abc import Iterator

import numpy as np
from harness import Ratio, Row, agree, best_of
from sklearn.linear_model import ARDRegression, lars_path

import credo
from credo.sklearn import BayesianRegressor

ROWS, COLUMNS, EFFECTS = 100_000, 50, 10


def run() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    x = rng.standard_normal((COLUMNS, ROWS)).T
    y = x[:, :EFFECTS] @ rng.uniform(1, 2, EFFECTS) + rng.standard_normal(ROWS)

    # The peer needs its columns standardised, and is not charged for that.
    unit, centred = x - x.mean(axis=0), y - y.mean()
    unit /= np.linalg.norm(unit, axis=0)
    data = {"y": y} | {f"x{j}": column for j, column in enumerate(x.T)}

    def peer_penalties() -> list[float]:
        return list(lars_path(unit, centred, Gram="auto", method="lasso")[0] * ROWS)

    ours = [point["penalty"] for point in credo.path("y ~ .", data).to_dict()["points"]]
    agree(ours[:40], peer_penalties()[:40])  # The peer stops before the last knots.
    seconds, peer = best_of(lambda: credo.path("y ~ .", data), 20), best_of(peer_penalties)
    yield Ratio("Lasso path, 100,000 × 50", seconds, "`lars_path`", peer, 5, 15)

    ard = BayesianRegressor(prior="ard")
    # The peer prunes every slope below about 0.01.
    agree(ard.fit(x, y).coef_, ARDRegression().fit(x, y).coef_, atol=0.01)
    seconds, peer = best_of(lambda: ard.fit(x, y), 20), best_of(lambda: ARDRegression().fit(x, y))
    yield Ratio("ARD, 100,000 × 50", seconds, "ARDRegression", peer, 5, 15)
