"""What the scikit-learn estimators share: validation, weights, and learning in batches."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import assert_all_finite, check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _core
from ._arrays import Array, Column, is_plain
from ._columns import as_arrays
from ._model import Model, spell_known
from ._tables import matrix_table

WeightKind: TypeAlias = Literal["auto", "counts", "precisions"]
Role: TypeAlias = Literal["counts", "weights"]

_ROLES: dict[str, Role | None] = {"auto": None, "counts": "counts", "precisions": "weights"}
_DTYPES = [np.float64, np.float32, np.int64, np.int32, np.int16, np.int8, np.uint8]

# The library meets NaN and infinity as it reads X, so X is not searched for them beforehand.
X_CHECKS = {"accept_sparse": "csr", "dtype": _DTYPES, "ensure_all_finite": False}


class Weights(NamedTuple):
    role: Role
    values: Array


class Posterior:
    """A model that is solved when first asked, since a first batch may be too small to be."""

    def __init__(self, model: Model, role: Role | None, prior: dict[str, Any]) -> None:
        self.model = model
        self.role = role
        self.prior = prior

    def solved(self) -> Model:
        if not self.model.solved:
            self.model = self.model.with_prior(**self.prior)
        return self.model


def is_ready(array: Any, dimensions: int) -> bool:
    """Whether validation would have nothing to do, and its cost can be saved."""
    return (
        type(array) is np.ndarray
        and array.ndim == dimensions
        and array.size > 0
        and is_plain(array)
    )


def as_numbers(array: Any) -> Any:
    """The library would take truth values for a factor."""
    return array.view(np.uint8) if type(array) is np.ndarray and array.dtype == bool else array


class Estimator(BaseEstimator):
    """Holds a posterior for each target."""

    prior: str | None
    coef: Any
    fit_intercept: bool
    weight_kind: WeightKind
    level: float | None
    threads: int | None
    _posteriors: list[Posterior]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_posteriors")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _prior_options(self) -> dict[str, Any]:
        coef = None if self.coef is None else spell_known(self.coef)
        return {"prior": self.prior, "coef": coef, "threads": self.threads}

    def _forget(self) -> None:
        """Leaves no part of an earlier fit to be mixed with one that fails."""
        self.__dict__.pop("_posteriors", None)

    def _fitted(self) -> list[Posterior]:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return self._posteriors

    def _accepts_as_is(self, X: Any, reset: bool) -> bool:
        if not is_ready(X, 2) or hasattr(self, "feature_names_in_"):
            return False
        if reset:
            self.n_features_in_: int = X.shape[1]
        return bool(X.shape[1] == self.n_features_in_)

    def _validate(self, X: Any, y: Any, reset: bool, **y_checks: bool) -> tuple[Any, Array]:
        if is_ready(y, 1) and self._accepts_as_is(X, reset) and len(X) == len(y):
            return X, y
        X, y = validate_data(self, X, y, reset=reset, **X_CHECKS, **y_checks)
        return X, y.toarray() if hasattr(y, "toarray") else y

    def _names(self) -> list[str] | None:
        """The features' own names if they can serve; otherwise the library's, x0, x1, ..."""
        names = getattr(self, "feature_names_in_", None)
        if names is None or not all(names) or len(set(names)) < len(names):
            return None
        return list(names)

    def _weights(self, given: Any, rows: int, so_far: Role | None) -> Weights | None:
        if self.weight_kind not in _ROLES:
            raise ValueError(f"weight_kind must be one of {list(_ROLES)}, not {self.weight_kind!r}")
        role = _ROLES[self.weight_kind]
        if given is None:
            role = so_far or role
            return None if role is None else Weights(role, np.broadcast_to(1.0, rows))
        values = np.full(rows, given) if np.isscalar(given) else given
        values = check_array(values, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
        if values.shape != (rows,):
            raise ValueError(f"sample_weight has the shape {values.shape}; expected {(rows,)}")
        # The first few settle it for most precisions, and save a pass over them all.
        whole = so_far != "weights" and all(
            np.array_equal(part, np.rint(part)) for part in (values[:64], values)
        )
        return Weights(role or ("counts" if whole else "weights"), values)

    def _learn(
        self, X: Any, targets: list[Array], sample_weight: Any, solve: bool, family: str | None
    ) -> None:
        """Adds the rows to the posteriors, or makes them. A failure changes nothing."""
        before: list[Posterior] = getattr(self, "_posteriors", [])
        if before and len(before) != len(targets):
            raise ValueError(f"y has {len(targets)} targets, but it had {len(before)} before")
        weights = self._weights(sample_weight, X.shape[0], before[0].role if before else None)
        if weights and solve and not weights.values.any():
            raise ValueError("every sample weight is zero")
        if weights and before and weights.role == "weights" and before[0].role != "weights":
            raise ValueError(
                "these weights are not whole numbers, so they are precisions, but earlier rows "
                "were taken as repeats; set weight_kind to 'precisions' or 'counts' from the start"
            )
        if family == "logistic" and not solve and not before and not weights:
            weights = Weights(
                "counts", np.broadcast_to(1.0, X.shape[0])
            )  # Later rows may have some.
        try:
            self._posteriors = [
                self._add(before[i] if before else None, X, y, weights, solve, family)
                for i, y in enumerate(targets)
            ]
        except ValueError as error:
            self._refuse_gaps(X, *targets)
            if X.shape[0] == 1:
                raise type(error)(f"{error} (X has 1 sample)") from None
            raise

    def _add(
        self,
        before: Posterior | None,
        X: Any,
        y: Array,
        weights: Weights | None,
        solve: bool,
        family: str | None,
    ) -> Posterior:
        names = self._names()
        response = _unused("y", names)
        columns: tuple[tuple[str, Column], ...] = ((response, y),)
        role = weights.role if weights else None
        prior = self._prior_options()
        later = not solve and family != "logistic"  # Its posterior is the next batch's prior.
        options = {**prior, "family": family, "summary_only": later}
        if weights:
            options[weights.role] = name = _unused("sample_weight", names)
            columns += ((name, weights.values),)
        table = matrix_table(as_numbers(X), names, columns)
        if before and before.role == role:
            handle = _core.update(
                before.model._handle, table, summary_only=later, threads=self.threads
            )
        else:
            formula = f"{response} ~ ." if self.fit_intercept else f"{response} ~ 0 + ."
            handle = _core.fit(formula, table, **options)
            if before:  # Only a merge can add rows with counts to rows without.
                handle = _core.merge((before.model._handle, handle), summary_only=True)
                role = before.role
        if _core.about(handle)[4]:
            raise ValueError("the input contains NaN")
        return Posterior(Model(handle), role, prior)

    def _takes_gaps(self) -> bool:
        return False

    def _refuse_gaps(self, X: Any, *targets: Array) -> None:
        """Raises scikit-learn's own error if there is a NaN or an infinity."""
        try:
            name = type(self).__name__
            assert_all_finite(X, allow_nan=self._takes_gaps(), estimator_name=name, input_name="X")
            for y in targets:
                assert_all_finite(y, input_name="y")
        except ValueError as error:
            raise error from None

    def _predict(self, X: Any, **options: object) -> list[dict[str, Array]]:
        """The output columns, for each target."""
        posteriors = self._fitted()
        if not self._accepts_as_is(X, reset=False):
            X = validate_data(self, X, reset=False, **X_CHECKS)
        outputs = []
        for posterior in posteriors:
            cells = _core.predict(
                posterior.solved()._handle,
                matrix_table(as_numbers(X), self._names()),
                threads=self.threads,
                **options,
            )
            outputs.append(as_arrays(cells))
            if np.isnan(next(iter(outputs[-1].values())).min()) or self._takes_gaps():
                self._refuse_gaps(X)
        return outputs

    def _estimates(self, *columns: str) -> Array:
        """Shaped (targets, 1 + features, columns): the intercept first, and zero if it has none."""
        found = np.zeros((len(self._fitted()), 1 + self.n_features_in_, len(columns)))
        for target, posterior in zip(found, self._posteriors, strict=True):
            table = posterior.solved().coefficients(level=self.level)
            target[-table.rows :] = np.column_stack([table[name] for name in columns])
        return found


def _unused(name: str, taken: list[str] | None) -> str:
    while taken and name in taken:
        name += "_"
    return name
