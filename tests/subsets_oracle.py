"""Averages over subsets by brute force, with NumPy's least squares and a dense grid for g."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special, stats


@dataclass
class Fit:
    """One model. Its arrays of g-dependent values run over the grid."""

    terms: tuple
    columns: list
    log_bayes_factor: float
    g_weights: np.ndarray
    shrinkage: np.ndarray
    noise_scale2: np.ndarray
    slopes: np.ndarray
    inverse: np.ndarray
    probability: float = 0


class Average:
    """`terms` maps each name to its columns. An interaction's name joins its margins with ':'."""

    def __init__(self, terms, y, g=None, uniform=False, always=(), intercept=True):
        blocks = [np.column_stack([block]) for block in terms.values()]
        ends = np.cumsum([block.shape[1] for block in blocks])
        self.columns = {
            name: list(range(end - block.shape[1], end))
            for name, block, end in zip(terms, blocks, ends, strict=True)
        }
        x = np.hstack(blocks)
        self.rows, self.df, self.intercept = len(y), len(y) - intercept, intercept
        self.centre, self.level = x.mean(0) * intercept, y.mean() * intercept
        self.x, self.y = x - self.centre, y - self.level
        free = [name for name in terms if name not in always]
        self.fits, logs = [], []
        for size in range(len(free) + 1):
            for chosen in itertools.combinations(free, size):
                names = tuple(name for name in terms if name in chosen or name in always)
                if self._allowed(names):
                    self.fits.append(self._fit(names, g))
                    prior = 0 if uniform else -math.log(math.comb(len(free), size))
                    logs.append(self.fits[-1].log_bayes_factor + prior)
        for fit, probability in zip(self.fits, special.softmax(logs), strict=True):
            fit.probability = probability
        self.fits.sort(key=lambda fit: -fit.probability)
        self.inclusion = [sum(f.probability for f in self.fits if t in f.terms) for t in terms]

    def _allowed(self, names):
        margins = {part for name in names for part in name.split(":") if part in self.columns}
        return margins <= set(names) and sum(len(self.columns[n]) for n in names) < self.df

    def _fit(self, names, fixed_g):
        columns = [j for name in names for j in self.columns[name]]
        x, total = self.x[:, columns], self.y @ self.y
        pseudo_inverse = np.linalg.pinv(x, rcond=1e-11)
        slopes, rank = pseudo_inverse @ self.y, round(np.sum(pseudo_inverse.T * x))
        unexplained = np.sum((self.y - x @ slopes) ** 2) / total
        step = 0.25
        g = np.array([fixed_g]) if fixed_g else self.rows * np.exp(np.arange(-6, 60, step))
        logs = ((self.df - rank) * np.log1p(g) - self.df * np.log1p(g * unexplained)) / 2
        if not fixed_g:
            logs += np.log(step * np.sqrt(self.rows / (2 * np.pi * g))) - self.rows / (2 * g)
        noise_scale2 = total * (1 + g * unexplained) / (1 + g) / self.df
        log_factor, weights = special.logsumexp(logs), special.softmax(logs)
        inverse = pseudo_inverse @ pseudo_inverse.T
        return Fit(names, columns, log_factor, weights, g / (1 + g), noise_scale2, slopes, inverse)

    def _mixture(self, direction, level=0, noise=0):
        """Weights, locations and scales of the t's of level * f(centre) + direction . slopes."""
        parts = []
        for fit in self.fits:
            own = direction[fit.columns]
            spread = fit.shrinkage * (own @ fit.inverse @ own)
            scale2 = fit.noise_scale2 * (spread + level * self.intercept / self.rows + noise)
            location = level * self.level + fit.shrinkage * (own @ fit.slopes)
            parts.append([fit.probability * fit.g_weights, location, np.sqrt(scale2)])
        return np.hstack(parts)

    def _moments(self, weights, locations, scales):
        mean = weights @ locations
        variance = weights @ ((locations - mean) ** 2 + scales**2 * self.df / (self.df - 2))
        return mean, math.sqrt(variance)

    def predict(self, row, noise=1):
        """The mean and sd of a new observation."""
        return self._moments(*self._mixture(np.asarray(row) - self.centre, 1, noise))

    def slope(self, column):
        return self._moments(*self._mixture(np.eye(self.x.shape[1])[column]))

    def interval(self, column):
        """The 95% interval of a slope, and the probability that it is positive."""
        weights, locations, scales = self._mixture(np.eye(self.x.shape[1])[column])
        slab, zero = (scales > 0) & (weights > 1e-14), weights[scales == 0].sum()

        def excess(x, target):
            cdf = stats.t.cdf((x - locations[slab]) / scales[slab], self.df)
            return weights[slab] @ cdf + zero * (x >= 0) - target

        ends = [optimize.brentq(excess, -1e3, 1e3, (q,), xtol=1e-10) for q in (0.025, 0.975)]
        return *ends, -excess(0, 1)
