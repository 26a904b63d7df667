"""The classifiers as their textbooks give them, in NumPy and SciPy."""

from types import SimpleNamespace

import numpy as np
from scipy import special, stats

KAPPA = 0.01


def dummies(levels):
    return (np.asarray(levels)[:, None] == np.unique(levels)[1:]).astype(float)


def probabilities(columns):
    return np.column_stack([v for name, v in columns.items() if name.startswith("p_")])


def logistic(x, y, scale=2.5, weights=None, offset=0.0, intercept=True):
    """The Laplace posterior, by Newton's method with halving on orthonormal columns."""
    w = np.ones(len(y)) if weights is None else np.asarray(weights, float)
    n, p = w.sum(), x.shape[1]
    centre = w @ x / n if intercept else np.zeros(p)
    r = np.linalg.qr((x - centre) * np.sqrt(w / (n - 1))[:, None], mode="r")
    back = np.eye(p + 1)
    back[1:, 1:] = np.linalg.inv(r)
    back[0, 1:] = -centre @ back[1:, 1:]
    keep = slice(0 if intercept else 1, None)
    z = np.column_stack([np.ones(len(y)), (x - centre) @ back[1:, 1:]])[:, keep]
    precision = np.r_[0, np.full(p, scale**-2.0)][keep]

    def log_likelihood(theta):
        return w @ special.log_expit((2 * y - 1) * (z @ theta + offset))

    def value(theta):
        return log_likelihood(theta) - precision @ theta**2 / 2

    theta = np.zeros(z.shape[1])
    for _ in range(500):
        eta = z @ theta + offset
        hit, miss = special.expit(eta), special.expit(-eta)
        hessian = (z.T * (w * hit * miss)) @ z + np.diag(precision)
        gradient = z.T @ (w * np.where(y, miss, -hit)) - precision * theta
        step = np.linalg.solve(hessian, gradient)
        if step @ gradient < 1e-22:
            break
        while value(theta + step) < value(theta) - 1e-9:
            step /= 2
        theta += step
    else:
        raise AssertionError("the oracle did not converge")
    back = back[keep, keep]
    covariance = back @ np.linalg.inv(hessian) @ back.T
    volume = intercept * np.log(2 * np.pi) - np.linalg.slogdet(hessian)[1]
    return SimpleNamespace(
        mean=back @ theta,
        covariance=covariance,
        sd=np.sqrt(np.diag(covariance)),
        deviance=-2 * log_likelihood(theta),
        log_evidence=value(theta) - (p * np.log(scale) if p else 0) + volume / 2,
    )


def column_prior(x, y, w):
    """The mean of each column, and its variance within classes with one row's worth over all."""
    mean = w @ x / w.sum()
    within, spent = 0, 0
    for k in np.unique(y):
        own = w * (y == k)
        within = within + own @ (x - own @ x / own.sum()) ** 2
        spent += min(own.sum(), 1)
    return mean, (within + w @ (x - mean) ** 2 / w.sum()) / (w.sum() - spent + 1)


def log_densities(x, y, w, new, classes, shared, prior):
    """Each class's Student-t predictive, under the normal-inverse-Wishart prior."""
    mean, variance = prior
    rows, centres, scatters = [], [], []
    for k in classes:
        own = w * (y == k)
        n = own.sum()
        centre = own @ x / n if n else mean
        gap = centre - mean
        rows.append(n)
        centres.append(mean + gap * n / (n + KAPPA))
        scatter = ((x - centre).T * own) @ (x - centre)
        scatters.append(scatter + KAPPA * n / (n + KAPPA) * np.outer(gap, gap))
    unit = np.sqrt(variance)
    scores = []
    for n, centre, scatter in zip(rows, centres, scatters, strict=True):
        df = (sum(rows) if shared else n) + 3
        shape = (sum(scatters) if shared else scatter) / np.outer(unit, unit) + np.eye(len(unit))
        density = stats.multivariate_t(shape=shape * (1 + 1 / (n + KAPPA)) / df, df=df)
        scores.append(np.atleast_1d(density.logpdf((new - centre) / unit)))
    return np.column_stack(scores)


def generative(family, x, y, new, weights=None, factors=(), left_out=None):
    """Class probabilities. NaN and None are gaps, and `factors` are pairs (fitted, new). A row
    that is `left_out` still shapes the prior."""
    y = np.asarray(y)
    classes = np.unique(y)
    full = np.ones(len(y)) if weights is None else np.asarray(weights, float)
    w = np.where(np.arange(len(y)) == left_out, 0, full)
    scores = np.tile(np.log([w[y == k].sum() + 1 for k in classes]), (len(new), 1))
    for block in [[j] for j in range(x.shape[1])] if family == "naive" else [slice(None)]:
        had, has = (~np.isnan(table[:, block]).any(axis=1) for table in (x, new))
        known = x[had][:, block]
        prior = column_prior(known, y[had], full[had])
        if has.any():
            scores[has] += log_densities(
                known, y[had], w[had], new[has][:, block], classes, family == "lda", prior
            )
    for fitted, asked in factors:
        levels = sorted(set(fitted) - {None})
        counts = 1 + np.array(
            [[w[(y == k) & (fitted == v)].sum() for k in classes] for v in levels]
        )
        for i, level in enumerate(asked):
            if level is not None:
                scores[i] += np.log(counts[levels.index(level)] / counts.sum(axis=0))
    return special.softmax(scores, axis=1)
