"""Fits of arrays through the estimator, validation included, beside scikit-learn and NumPy."""

from collections.abc import Iterator

import credo
import numpy as np
from credo.sklearn import BayesianRegressor
from harness import Ratio, Row, agree, best_of
from sklearn.linear_model import BayesianRidge
from synthetic import Array, problem

TALL = {"4M × 8": (4_000_000, 8), "1M × 32": (1_000_000, 32), "1M × 100": (1_000_000, 100)}


def fit_seconds(x: Array, y: Array, runs: int = 7, calls: int = 1) -> float:
    return best_of(lambda: BayesianRegressor().fit(x, y), runs, calls)


def tall(name: str, x: Array, y: Array) -> Iterator[Row]:
    peer = BayesianRidge()
    peer_seconds = best_of(lambda: peer.fit(x, y), 2)
    agree(BayesianRegressor().fit(x, y).coef_, peer.coef_, rtol=1e-5)
    seconds = fit_seconds(x, y)
    yield Ratio(f"Python `fit`, {name}", seconds, "BayesianRidge", peer_seconds, 80, 150)
    yield Ratio(f"Python `fit`, {name}", seconds, "`X.T @ X`", best_of(lambda: x.T @ x), 2.5, 4)


def formula() -> Row:
    x, y = problem(*TALL["1M × 32"])
    x = np.asfortranarray(x)
    data = {"y": y} | {f"x{j}": column for j, column in enumerate(x.T)}
    agree(credo.fit("y ~ .", data).coefficients()["mean"][1:], BayesianRegressor().fit(x, y).coef_)
    seconds, peer_seconds = best_of(lambda: credo.fit("y ~ .", data)), best_of(lambda: x.T @ x)
    return Ratio("`credo.fit`, a dict of 1M × 32", seconds, "`X.T @ X`", peer_seconds, 2.5, 4)


def wide() -> Row:
    x, y = problem(50_000, 1000)
    centred = x - x.mean(axis=0)
    agree(BayesianRegressor().fit(x, y).coef_, np.linalg.solve(centred.T @ centred, centred.T @ y))
    seconds, peer_seconds = fit_seconds(x, y, 3), best_of(lambda: x.T @ x, 3)
    return Ratio("Python `fit`, 50,000 × 1,000", seconds, "`X.T @ X`", peer_seconds, 1, 1.4)


def small() -> Row:
    x, y = problem(100, 5)
    agree(BayesianRegressor().fit(x, y).coef_, BayesianRidge().fit(x, y).coef_, rtol=0.02)
    seconds = fit_seconds(x, y, calls=1000)
    peer_seconds = best_of(lambda: BayesianRidge().fit(x, y), calls=200)
    return Ratio("Python `fit`, 100 × 5", seconds, "BayesianRidge", peer_seconds, 5, 15)


def ill_conditioned() -> Row:
    x, y = problem(1_000_000, 32)
    rotation = np.linalg.qr(x[:32])[0]
    x = x * np.logspace(0, -7, 32) @ rotation
    design = np.column_stack([np.ones(len(x)), x])
    agree(BayesianRegressor().fit(x, y).coef_, np.linalg.lstsq(design, y)[0][1:], rtol=1e-5)
    seconds, peer_seconds = fit_seconds(x, y, 3), best_of(lambda: np.linalg.lstsq(design, y), 3)
    return Ratio("Python `fit`, ill-conditioned 1M × 32", seconds, "`lstsq`", peer_seconds, 3, 8)


def run() -> Iterator[Row]:
    for name, shape in TALL.items():
        x, y = problem(*shape)
        yield from tall(f"{name}, C order", x, y)
        x = np.asfortranarray(x)
        yield from tall(f"{name}, Fortran order", x, y)
    del x
    yield from (case() for case in (formula, wide, small, ill_conditioned))
