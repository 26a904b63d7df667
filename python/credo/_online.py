"""A linear model that learns one row at a time."""

import os
from typing import Self

import numpy as np
from numpy.typing import NDArray

from . import _core


class Online(_core.Online):
    """Bayesian linear regression for bandits and streams: y = w @ x + noise.

    `update`, `predict` and `sample` each cost O(n_features²). For an intercept, give a feature
    that is always 1. Threads may share a model, and it can be pickled.

    Args:
        alpha: The prior precision of each weight (1).
        beta: The precision of the noise (1).
        forget: Each row discounts those before it, and never the prior, by this factor (1).
        seed: For `sample`. Without one each model draws differently, as a bandit's arms must.
    """

    __slots__ = ()

    def __new__(
        cls,
        n_features: int,
        alpha: float | None = None,
        beta: float | None = None,
        forget: float | None = None,
        *,
        seed: int | None = None,
    ) -> Self:
        if seed is None:
            seed = int.from_bytes(os.urandom(8))
        return super().__new__(cls, n_features, alpha=alpha, beta=beta, forget=forget, seed=seed)

    def sample(self) -> NDArray[np.float64]:
        """A draw of the weights from their posterior, as Thompson sampling needs."""
        return self._fill_draw(np.empty(self.n_features))

    @property
    def mean(self) -> NDArray[np.float64]:
        """The posterior mean of the weights."""
        return self._fill_mean(np.empty(self.n_features))

    @property
    def covariance(self) -> NDArray[np.float64]:
        """The posterior covariance of the weights. It costs O(n_features³)."""
        return self._fill_covariance(np.empty((self.n_features, self.n_features)))

    def __reduce__(self) -> tuple[type[Self], tuple[int], bytearray]:
        return type(self), (self.n_features,), self.__getstate__()

    def __repr__(self) -> str:
        return f"<credo.Online: {self.n_features} features, {self.rows:,} rows>"
