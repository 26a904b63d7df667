"""Predictions with their standard deviations, beside BayesianRidge."""

from collections.abc import Iterator

import numpy as np
from credo.sklearn import BayesianRegressor
from harness import Ratio, Row, agree, best_of
from sklearn.linear_model import BayesianRidge


def run() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    x = rng.standard_normal((1_000_000, 32))
    y = x.sum(axis=1) + rng.standard_normal(len(x))
    ours, peer = BayesianRegressor().fit(x, y), BayesianRidge().fit(x, y)
    agree(ours.predict(x, return_std=True), peer.predict(x, return_std=True), 1e-4, atol=1e-4)
    seconds = best_of(lambda: ours.predict(x, return_std=True), 7)
    peer_seconds = best_of(lambda: peer.predict(x, return_std=True))
    yield Ratio("Python `predict` with sd, 1M × 32", seconds, "BayesianRidge", peer_seconds, 5, 10)
