"""Fits of arrays of odd shapes and types, through the estimators."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from credo.sklearn import BayesianClassifier, BayesianRegressor
from harness import Race, Row, agree, timed
from scipy.special import expit
from sklearn.linear_model import BayesianRidge, LogisticRegression
from synthetic import problem, slopes

ROWS = 1_000_000


def solve(x: np.ndarray, y: np.ndarray) -> object:
    """The least that gives slopes and their errors: no intercept, no checks, and in x's type."""
    return np.linalg.inv(x.T @ x) @ (x.T @ y), y @ y


def array(rows: int, columns: int, kind: type = np.float64, order: str = "C") -> Race:
    x, y = problem(rows, columns)
    x = x.astype(kind, order=order)
    agree(BayesianRegressor().fit(x, y).coef_, slopes(x.astype(float), y), 1e-3)
    return (
        lambda: BayesianRegressor().fit(x, y),
        "NumPy, normal equations",
        partial(solve, x, y.astype(kind)),
    )


def weighted() -> Race:
    x, y = problem(ROWS, 17)
    w = np.random.default_rng(1).uniform(0.5, 2, ROWS)
    agree(BayesianRegressor().fit(x, y, w).coef_, slopes(x, y, w), 1e-5)
    return (
        lambda: BayesianRegressor().fit(x, y, w),
        "NumPy, normal equations, unweighted",
        partial(solve, x, y),
    )


def short_and_wide() -> Race:
    x, y = problem(100, 5000)
    ours, peer = BayesianRegressor(prior="ridge"), BayesianRidge()
    agree(np.corrcoef(ours.fit(x, y).coef_, peer.fit(x, y).coef_)[0, 1], 1, 0.02)
    return lambda: ours.fit(x, y), "BayesianRidge", lambda: peer.fit(x, y)


def logistic(rows: int, columns: int, covariance: bool = False) -> Race:
    x, score = problem(rows, columns)
    y = np.random.default_rng(1).random(rows) < expit(score / score.std())
    ours, peer = BayesianClassifier("logistic"), LogisticRegression()
    agree(ours.fit(x, y).predict_proba(x[:99]), peer.fit(x, y).predict_proba(x[:99]), atol=0.02)
    if not covariance:
        return lambda: ours.fit(x, y), "L-BFGS, no covariance", lambda: peer.fit(x, y)

    def with_covariance() -> object:
        chances = expit(peer.fit(x, y).decision_function(x))
        scaled = x * np.sqrt(chances * (1 - chances))[:, None]
        return np.linalg.inv(scaled.T @ scaled)

    return lambda: ours.fit(x, y), "L-BFGS, then NumPy for the covariance", with_covariance


SHAPES: dict[str, Callable[[], Race]] = {
    "8M × 1": partial(array, 8_000_000, 1),
    "4M × 3": partial(array, 4_000_000, 3),
    "1M × 17": partial(array, ROWS, 17),
    "1M × 17, Fortran order": partial(array, ROWS, 17, order="F"),
    "1M × 17, float32": partial(array, ROWS, 17, np.float32),
    "1M × 17, weights": weighted,
    "10,000 × 17": partial(array, 10_000, 17),
    "100,000 × 250": partial(array, 100_000, 250),
    "12,000 × 2,000": partial(array, 12_000, 2000),
    "100 × 5,000, ridge": short_and_wide,
    "logistic, 1M × 3": partial(logistic, ROWS, 3),
    "logistic, 50,000 × 250": partial(logistic, 50_000, 250),
    "logistic, 50,000 × 250 again": partial(logistic, 50_000, 250, covariance=True),
}


def run() -> Iterator[Row]:
    for name, prepare in SHAPES.items():
        yield timed(f"Python `fit`, {name}", prepare())
