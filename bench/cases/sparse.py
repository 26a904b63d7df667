"""The lasso path and ARD from NumPy arrays, beside scikit-learn."""

from collections.abc import Iterator

import credo
import numpy as np
from credo.sklearn import BayesianRegressor
from harness import Ratio, Row, agree, best_of
from numpy.typing import NDArray
from sklearn.linear_model import ARDRegression, lars_path

Array = NDArray[np.float64]
ROWS, COLUMNS, EFFECTS = 100_000, 50, 10


def run() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    x = rng.standard_normal((COLUMNS, ROWS)).T
    y = x[:, :EFFECTS] @ rng.uniform(1, 2, EFFECTS) + rng.standard_normal(ROWS)

    data = {"y": y} | {f"x{j}": column for j, column in enumerate(x.T)}

    def standardised() -> Array:
        centred: Array = x - x.mean(axis=0)
        centred /= np.sqrt(np.einsum("ij,ij->j", centred, centred))
        return centred

    def peer_penalties(unit: Array) -> list[float]:
        return list(lars_path(unit, y - y.mean(), Gram="auto", method="lasso")[0] * ROWS)

    unit = standardised()
    ours = [point["penalty"] for point in credo.path("y ~ .", data).to_dict()["points"]]
    agree(ours[:40], peer_penalties(unit)[:40])  # The peer may stop before the last knots.
    name, seconds = "Lasso path, 100,000 × 50", best_of(lambda: credo.path("y ~ .", data), 20)
    peer = best_of(lambda: peer_penalties(standardised()))
    yield Ratio(name, seconds, "scaling, then `lars_path`", peer, 5, 15)
    peer = best_of(lambda: peer_penalties(unit))
    yield Ratio(name, seconds, "`lars_path` on columns already scaled", peer)

    ard = BayesianRegressor(prior="ard")
    # The peer prunes every slope below about 0.01.
    agree(ard.fit(x, y).coef_, ARDRegression().fit(x, y).coef_, atol=0.01)
    seconds, peer = best_of(lambda: ard.fit(x, y), 20), best_of(lambda: ARDRegression().fit(x, y))
    yield Ratio("ARD, 100,000 × 50", seconds, "ARDRegression", peer, 5, 15)
