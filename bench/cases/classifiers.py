"""Fitting the classifiers to arrays, beside scikit-learn."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from credo.sklearn import BayesianClassifier
from harness import Ratio, Row, agree, best_of
from scipy.special import expit
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

ROWS, COLUMNS = 1_000_000, 32

# Each peer with its fastest solver, and how many times as fast credo must be and aims to be.
PEERS = {
    "logistic": ("L-BFGS, no covariance", LogisticRegression(), 3, 6),
    "naive": ("`GaussianNB`", GaussianNB(), 10, 30),
    "lda": ("LDA, `lsqr`", LinearDiscriminantAnalysis(solver="lsqr"), 10, 30),
    "qda": ("QDA, `eigen`", QuadraticDiscriminantAnalysis(solver="eigen"), 10, 30),
}


def run() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(ROWS, COLUMNS))
    y = (rng.random(ROWS) < expit(x @ rng.normal(0, 0.4, COLUMNS) - 0.5)).astype(int)
    for family, (name, peer, must, aim) in PEERS.items():
        ours = BayesianClassifier(family)
        seconds = best_of(partial(ours.fit, x, y))
        peer_seconds = best_of(partial(peer.fit, x, y), 2)
        agree(ours.predict_proba(x[:1000]), peer.predict_proba(x[:1000]), atol=2e-3)
        workload = f"Python `{family}` classifier, 1M × 32"
        yield Ratio(workload, seconds, f"scikit-learn {name}", peer_seconds, must, aim)
