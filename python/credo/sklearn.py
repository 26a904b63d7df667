"""scikit-learn estimators. They need the `sklearn` extra."""

from __future__ import annotations

from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import assert_all_finite
from sklearn.utils.multiclass import check_classification_targets

from ._arrays import Array, is_plain
from ._estimator import Estimator, WeightKind, as_numbers
from ._model import Known, Model

__all__ = ["BayesianClassifier", "BayesianRegressor"]

_SMALL_LABELS = 1 << 12


class BayesianRegressor(RegressorMixin, Estimator):
    """Linear regression with its exact posterior.

    Parameters
    ----------
    prior : str, optional
        Such as "flat", "ridge", "ard" or "normal(alpha=2,beta=25)". The default is flat given two
        rows for each coefficient, and ridge given fewer.
    coef : dict, optional
        What is known of single coefficients: {"x0": "normal(2,0.1)"}.
    noise_sd : float, optional
        The standard deviation of the noise, if it is known.
    fit_intercept : bool, default=True
    shrink_intercept : bool, default=False
        Give the intercept the prior of the slopes.
    weight_kind : {"auto", "counts", "precisions"}, default="auto"
        What `sample_weight` means. "auto" takes whole numbers as repeats of their rows, and any
        others as relative precisions.
    level : float, optional
        The probability inside intervals; 0.95 by default.
    random_state : int or RandomState, optional
        The seed for priors that are sampled.
    threads : int, optional
        By default, what CPU affinity, container limits and OMP_NUM_THREADS allow.

    Attributes
    ----------
    coef_, coef_sd_ : ndarray of shape (n_features,) or (n_targets, n_features)
        The posterior mean and standard deviation of each slope.
    coef_interval_ : ndarray of shape (n_features, 2) or (n_targets, n_features, 2)
    sigma_ : ndarray of shape (n_features, n_features), or one for each target
        The posterior covariance of the slopes.
    intercept_, noise_sd_ : float or ndarray of shape (n_targets,)
    model_ : credo.Model, or a list of one for each target

    Examples
    --------
    >>> X, y = [[1], [2], [3], [4], [5], [6]], [1.1, 1.9, 3.2, 3.8, 5.3, 5.7]
    >>> BayesianRegressor().fit(X, y).coef_interval_.round(3)
    array([[0.797, 1.135]])
    """

    def __init__(
        self,
        prior: str | None = None,
        *,
        coef: Known | None = None,
        noise_sd: float | None = None,
        fit_intercept: bool = True,
        shrink_intercept: bool = False,
        weight_kind: WeightKind = "auto",
        level: float | None = None,
        random_state: int | np.random.RandomState | None = None,
        threads: int | None = None,
    ) -> None:
        self.prior = prior
        self.coef = coef
        self.noise_sd = noise_sd
        self.fit_intercept = fit_intercept
        self.shrink_intercept = shrink_intercept
        self.weight_kind = weight_kind
        self.level = level
        self.random_state = random_state
        self.threads = threads

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _prior_options(self) -> dict[str, Any]:
        seed = self.random_state
        return {
            **super()._prior_options(),
            "noise_sd": self.noise_sd,
            "shrink_intercept": self.shrink_intercept,
            "seed": seed.randint(2**31) if isinstance(seed, np.random.RandomState) else seed,
        }

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Find the posterior given X (dense or sparse) and y, of one column or several."""
        self._forget()
        return self._add_rows(X, y, sample_weight, solve=True)

    def partial_fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Add rows. The posterior is that of one `fit` to all the rows so far."""
        return self._add_rows(X, y, sample_weight, solve=False)

    def _add_rows(self, X: Any, y: ArrayLike, sample_weight: Any, solve: bool) -> Self:
        first = not self.__sklearn_is_fitted__()
        X, y = self._validate(X, y, first, multi_output=True, y_numeric=True)
        if not is_plain(y):
            y = y.astype(np.float64)
        self._learn(X, [y] if y.ndim == 1 else list(y.T), sample_weight, solve, None)
        self._one_target = y.ndim == 1
        return self

    def _stack(self, outputs: list[dict[str, Array]]) -> list[Array]:
        if self._one_target:
            return list(outputs[0].values())
        return [np.array([target[name] for target in outputs]).T for name in outputs[0]]

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """The predictive mean; with `return_std`, also the deviation of a new observation."""
        found = self._stack(self._predict(X, only=["mean", "sd"] if return_std else ["mean"]))
        return tuple(found) if return_std else found[0]

    def predict_interval(
        self,
        X: Any,
        level: float | None = None,
        interval: Literal["observation", "mean"] | None = None,
    ) -> tuple[Array, Array]:
        """The lower and upper bounds for a new observation, or with `interval`, for the mean."""
        level = self.level if level is None else level
        outputs = self._predict(X, only=["lower", "upper"], level=level, interval=interval)
        lower, upper = self._stack(outputs)
        return lower, upper

    def _by_target(self, values: Any) -> Any:
        return values[0] if self._one_target else values

    @property
    def model_(self) -> Any:
        return self._by_target([posterior.solved().copy() for posterior in self._fitted()])

    @property
    def coef_(self) -> Any:
        return self._by_target(self._estimates("mean")[:, 1:, 0])

    @property
    def coef_sd_(self) -> Any:
        return self._by_target(self._estimates("sd")[:, 1:, 0])

    @property
    def coef_interval_(self) -> Any:
        return self._by_target(self._estimates("lower", "upper")[:, 1:])

    @property
    def intercept_(self) -> Any:
        return self._by_target(self._estimates("mean")[:, 0, 0])

    @property
    def sigma_(self) -> Any:
        whole = [posterior.solved().covariance().to_numpy() for posterior in self._fitted()]
        slopes = slice(-self.n_features_in_, None)
        return self._by_target(np.array(whole)[:, slopes, slopes])

    @property
    def noise_sd_(self) -> Any:
        records = [posterior.solved().to_dict() for posterior in self._fitted()]
        return self._by_target(np.array([r["noise_sd"]["mean"] for r in records], np.float64))


class BayesianClassifier(ClassifierMixin, Estimator):
    """A classifier whose probabilities average over the posterior.

    Parameters
    ----------
    family : {"lda", "qda", "naive", "logistic"}, default="lda"
        "logistic" takes two classes, and its `partial_fit` is approximate. "naive" skips NaN.
    prior, coef, fit_intercept, weight_kind, level, threads
        As for `BayesianRegressor`.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    model_ : credo.Model
        It names each class by its place in `classes_`.
    coef_, coef_interval_, intercept_ : ndarray of shape (1, n_features), (1, n_features, 2), (1,)
        For "logistic" alone: the log odds of the second class.
    """

    def __init__(
        self,
        family: Literal["lda", "qda", "naive", "logistic"] = "lda",
        *,
        prior: str | None = None,
        coef: Known | None = None,
        fit_intercept: bool = True,
        weight_kind: WeightKind = "auto",
        level: float | None = None,
        threads: int | None = None,
    ) -> None:
        self.family = family
        self.prior = prior
        self.coef = coef
        self.fit_intercept = fit_intercept
        self.weight_kind = weight_kind
        self.level = level
        self.threads = threads

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = self.family != "logistic"
        tags.input_tags.allow_nan = self._takes_gaps()
        return tags

    def _takes_gaps(self) -> bool:
        return self.family == "naive"

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Find the posterior given X (dense or sparse) and the labels y."""
        self._forget()
        X, y = self._validate(X, y, reset=True)
        return self._add_rows(X, y, _distinct(y), sample_weight, solve=True)

    def partial_fit(
        self,
        X: Any,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Add rows. The first call needs all the `classes`, as some may come only later."""
        first = not self.__sklearn_is_fitted__()
        if first and classes is None:
            raise ValueError("classes must be passed on the first call to partial_fit")
        known = self.classes_ if classes is None else np.unique(classes)
        if not first and not np.array_equal(known, self.classes_):
            raise ValueError(f"classes is {known}, but on the first call it was {self.classes_}")
        X, y = self._validate(X, y, reset=first)
        if (strangers := np.setdiff1d(_distinct(y), known)).size:
            raise ValueError(f"y holds {strangers}, which are not among the classes {known}")
        return self._add_rows(X, y, known, sample_weight, solve=False)

    def _add_rows(self, X: Any, y: Array, classes: Array, sample_weight: Any, solve: bool) -> Self:
        if self.family in (None, "gaussian"):
            raise ValueError("family must be 'lda', 'qda', 'naive' or 'logistic'")
        if self.family == "logistic" and len(classes) > 2:
            raise ValueError(
                "Only binary classification is supported. For more classes, use family='lda'."
            )
        in_place = y.dtype.kind in "iub" and np.array_equal(classes, np.arange(len(classes)))
        places = as_numbers(y) if in_place and is_plain(y) else np.searchsorted(classes, y)
        self._learn(X, [places], sample_weight, solve, self.family)
        self.classes_: Array = classes
        return self

    def predict_proba(self, X: Any) -> Array:
        """The probability of each of `classes_`; zero for a class that has had no rows."""
        (columns,) = self._predict(X, only=self._probability_columns())
        found = np.zeros((len(self.classes_), len(next(iter(columns.values())))))
        for place, row in enumerate(found):
            row[:] = columns.get(f"p_{place}", 0)
        return found.T

    def _probability_columns(self) -> list[str]:
        """Those of the classes that have had rows, as a prediction at no rows shows."""
        model = self.model_
        no_rows = dict.fromkeys(model.inputs, np.empty(0))
        return [name for name in model.predict(no_rows) if name.startswith("p_")]

    def predict_log_proba(self, X: Any) -> Array:
        """The logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def predict(self, X: Any) -> Array:
        """The most probable class."""
        (columns,) = self._predict(X, only="class_index")
        places = [int(name.removeprefix("p_")) for name in self._probability_columns()]
        labels: Array = self.classes_[places].take(columns["class_index"].astype(np.intp))
        return labels

    def _logistic(self, *columns: str) -> Array:
        if self.family != "logistic":
            raise AttributeError(f"the {self.family} family has no coefficients")
        return self._estimates(*columns)

    @property
    def model_(self) -> Model:
        return self._fitted()[0].solved().copy()

    @property
    def coef_(self) -> Array:
        return self._logistic("mean")[:, 1:, 0]

    @property
    def coef_interval_(self) -> Array:
        return self._logistic("lower", "upper")[:, 1:]

    @property
    def intercept_(self) -> Array:
        return self._logistic("mean")[:, 0, 0]


def _distinct(y: Array) -> Array:
    """The sorted labels. Small whole numbers are counted, as sorting costs more than the fit."""
    if y.dtype.kind in "iub" and y.min() >= 0 and (top := int(y.max())) < _SMALL_LABELS:
        counts = np.bincount(y[:_SMALL_LABELS].astype(np.intp), minlength=top + 1)
        if not counts.all():  # The first rows usually show them all.
            counts = np.bincount(y.astype(np.intp, copy=False))
        return np.flatnonzero(counts).astype(y.dtype)
    assert_all_finite(y, input_name="y")
    check_classification_targets(y)
    return np.unique(y)
