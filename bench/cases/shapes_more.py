"""Sparse matrices, large factors, classes, several targets, queries and shards."""

from collections.abc import Callable, Iterator
from functools import partial

import credo
import numpy as np
import polars as pl
from credo.sklearn import BayesianClassifier, BayesianRegressor
from harness import Race, Row, agree, generated, timed
from scipy import sparse
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, Ridge
from synthetic import Array, labels, numbers, problem


def one_hot(rows: int, levels: int) -> tuple[pl.DataFrame, sparse.csr_array, Array]:
    """Three numbers and a factor, as a frame and as a matrix; and a response."""
    rng = np.random.default_rng(0)
    x, codes = rng.standard_normal((rows, 3)), rng.integers(levels, size=rows)
    y = x.sum(axis=1) + rng.standard_normal(levels)[codes] + rng.logistic(size=rows)
    frame = pl.DataFrame(x).with_columns(g=codes)
    indicators = sparse.csr_array((np.ones(rows), (np.arange(rows), codes)))
    return frame, sparse.hstack([sparse.csr_array(x), indicators], "csr"), y


def sparse_regression(predict: bool) -> Race:
    _, x, y = one_hot(100_000, 1000)
    ours, peer = BayesianRegressor().fit(x, y), Ridge().fit(x, y)
    agree(ours.predict(x), peer.predict(x), atol=0.1)
    if predict:
        return lambda: ours.predict(x), "Ridge", lambda: peer.predict(x)
    return lambda: ours.fit(x, y), "Ridge, iterative, no covariance", lambda: peer.fit(x, y)


def dense_one_hot() -> Race:
    _, held, y = one_hot(20_000, 1000)
    x, ours = held.toarray(), BayesianRegressor()

    def peer() -> Array:
        return np.linalg.solve(x.T @ x, x.T @ y)

    agree(ours.fit(x, y).coef_[:3], peer()[:3])
    return lambda: ours.fit(x, y), "NumPy, normal equations", peer


def logistic_levels(rows: int, levels: int, as_factor: bool) -> Race:
    frame, x, y = one_hot(rows, levels)
    frame, peer = frame.with_columns(y=y > 0), LogisticRegression()

    def ours() -> credo.Model:
        if as_factor:
            return credo.fit("y ~ . - g + factor(g)", frame, family="logistic")
        return BayesianClassifier("logistic").fit(x, y > 0).model_

    agree(ours().coefficients()["mean"][1:4], peer.fit(x, y > 0).coef_[0, :3], 0.05)
    return ours, "L-BFGS, sparse, no covariance", lambda: peer.fit(x, y > 0)


def classify(family: str, rows: int, classes: int, method: str) -> Race:
    rng = np.random.default_rng(0)
    y = rng.integers(classes, size=rows)
    x = rng.standard_normal((rows, 17)) + rng.normal(0, 0.5, (classes, 17))[y]
    ours = BayesianClassifier(family).fit(x, y)
    peer = LinearDiscriminantAnalysis("lsqr") if family == "lda" else LogisticRegression()
    agree(np.mean(ours.predict(x) == peer.fit(x, y).predict(x)), 1, 0.02)
    return partial(getattr(ours, method), x), "scikit-learn", partial(getattr(peer, method), x)


def several_targets() -> Race:
    x, y = problem(200_000, 32)
    targets, ours = y[:, None] + x[:, :10], BayesianRegressor()

    def peer() -> Array:
        return np.linalg.solve(x.T @ x, x.T @ targets)

    agree(ours.fit(x, targets).coef_, peer().T, 1e-4)
    return lambda: ours.fit(x, targets), "NumPy, normal equations", peer


def lazy_parquet() -> Race:
    path = generated("shape-more.parquet", lambda to: numbers(1_000_000, 20).write_parquet(to))

    def peer() -> float:
        slope = pl.cov("x0", "y") / pl.var("x0")
        return float(pl.scan_parquet(path).select(slope).collect().item())

    def ours() -> credo.Model:
        return credo.fit("y ~ x0", pl.scan_parquet(path))

    agree(ours().coefficients()["mean"][1], peer())
    return ours, "Polars, the slope alone", peer


def rate_table() -> Race:
    won = np.random.default_rng(0).random(4_000_000) < 0.1
    frame = pl.DataFrame({"won": won, "arm": labels(len(won), 4)})

    def peer() -> pl.DataFrame:
        return frame.group_by("arm").agg(pl.col("won").sum(), pl.len()).sort("arm")

    arms = credo.rate("won ~ arm", frame)["priors"][0]["arms"]
    agree([arm["successes"] for arm in arms], peer()["won"])
    return lambda: credo.rate("won ~ arm", frame), "Polars, counting", peer


def merge_shards() -> Race:
    frames = list(numbers(100_000, 100).iter_slices(100))
    shards = [credo.fit("y ~ .", frame, summary_only=True) for frame in frames]
    products = [rows.T @ rows for rows in (frame.to_numpy() for frame in frames)]

    def peer() -> Array:
        total = products[0].copy()
        for product in products[1:]:
            total += product
        return np.linalg.solve(total[:-1, :-1], total[:-1, -1])

    agree(credo.merge(shards).coefficients()["mean"][1:], peer(), 1e-3)
    return lambda: credo.merge(shards), "NumPy, adding plain products", peer


SHAPES: dict[str, Callable[[], Race]] = {
    "Python `fit`, one-hot array 20,000 × 1,003": dense_one_hot,
    "Python `fit`, sparse one-hot 100,000 × 1,003": partial(sparse_regression, False),
    "Python `predict`, sparse one-hot 100,000 × 1,003": partial(sparse_regression, True),
    "Python `fit`, logistic, sparse one-hot 50,000 × 503": partial(
        logistic_levels, 50_000, 500, False
    ),
    "Python `fit`, logistic, 200,000 rows, 2,000 levels": partial(
        logistic_levels, 200_000, 2000, True
    ),
    "Python `predict_proba`, logistic, 300,000 × 17": partial(
        classify, "logistic", 300_000, 2, "predict_proba"
    ),
    "Python `predict`, `lda`, 300,000 × 17": partial(classify, "lda", 300_000, 2, "predict"),
    "Python `predict`, `lda`, 20,000 × 17, 100 classes": partial(
        classify, "lda", 20_000, 100, "predict"
    ),
    "Python `fit`, 200,000 × 32, 10 targets": several_targets,
    "Python `fit`, LazyFrame, 2 of 21 Parquet columns": lazy_parquet,
    "Python `rate`, 4M rows, 4 arms": rate_table,
    "Python `merge`, 1,000 shards of 100 columns": merge_shards,
}


def run() -> Iterator[Row]:
    for name, prepare in SHAPES.items():
        yield timed(name, prepare())
