"""Fitting, keeping and using a model."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable, Mapping
from typing import Any, Literal, Self, TypeAlias

from . import _core
from ._columns import Columns, Draws, as_arrays
from ._result import Printable, Result
from ._tables import Data, Names, Path, as_table

Known: TypeAlias = Names | Mapping[str, str]
Unseen: TypeAlias = Literal["error", "missing"]


class Model(Printable):
    """A posterior, and the summary of the rows that it came from. Made by `fit` and `load`.

    Threads may share a model. It can be pickled and copied.
    """

    def __init__(self, handle: _core.ModelHandle) -> None:
        self._handle = handle
        self._locks: dict[int, threading.Lock] = {}

    @property
    def formula(self) -> str:
        return _core.about(self._handle)[0]

    @property
    def family(self) -> str:
        return _core.about(self._handle)[1]

    @property
    def inputs(self) -> tuple[str, ...]:
        """The columns that predictions need."""
        return _core.about(self._handle)[2]

    @property
    def rows(self) -> float:
        """The rows used, with their counts and after any forgetting."""
        rows = _core.about(self._handle)[3]
        return int(rows) if rows.is_integer() else rows

    @property
    def rows_dropped(self) -> int:
        """The rows left out for a gap in a column that the formula uses."""
        return _core.about(self._handle)[4]

    @property
    def solved(self) -> bool:
        """False for a model made with `summary_only`."""
        return _core.about(self._handle)[5]

    def _result(self) -> _core.ResultHandle:
        return _core.describe(self._handle)

    def _illustrated(self) -> _core.ResultHandle:
        return _core.report(self._handle, None)

    def _repr_html_(self) -> str | None:
        return super()._repr_html_() if self.solved else None

    def __repr__(self) -> str:
        if self.solved:
            return repr(Result(_core.describe(self._handle, brief=True)))
        return f"<credo.Model {self.formula}: an unsolved summary of {self.rows:,} rows>"

    def summary(self, *, level: float | None = None) -> Result:
        """The posterior as it prints, with intervals of probability `level` (0.95)."""
        return Result(_core.describe(self._handle, level=level))

    def coefficients(self, *, level: float | None = None) -> Columns:
        """The columns [group,] name, mean, sd, map, lower, upper and p_positive."""
        return Columns(as_arrays(_core.coefficients(self._handle, level=level)))

    def covariance(self) -> Columns:
        """The coefficients' posterior covariance: their names, then a column for each."""
        return Columns(as_arrays(_core.covariance(self._handle)))

    def predict(
        self,
        data: Data,
        *,
        level: float | None = None,
        interval: Literal["observation", "mean"] | None = None,
        unseen: Unseen | None = None,
        keep: Names | None = None,
        only: Names | None = None,
        original_scale: bool | None = None,
        threads: int | None = None,
    ) -> Columns:
        """One row for each row of `data`, with gaps where it cannot be computed.

        A regression gives mean, sd, lower, upper, sd_noise and sd_model; a classifier gives
        class and a p_<class> for each.

        Args:
            level: The probability between lower and upper.
            interval: Whether they bound a new observation (the default) or the mean.
            unseen: What a new level or group gives: an error (the default) or gaps.
            keep: Columns of `data` to copy to the output, as text.
            only: The output columns to compute.
            original_scale: Undo a log or square root of the response: median, lower, upper.
        """
        cells = _core.predict(
            self._handle,
            as_table(data),
            level=level,
            interval=interval,
            unseen=unseen,
            keep=keep,
            only=only,
            original_scale=original_scale,
            threads=threads,
        )
        return Columns(as_arrays(cells))

    def sample(
        self,
        n: int | None = None,
        data: Data = None,
        *,
        seed: int | None = None,
        noise: bool | None = None,
        unseen: Unseen | None = None,
        keep: Names | None = None,
        threads: int | None = None,
    ) -> Draws:
        """`n` draws (1,000) of the coefficients and noise_sd, a row for each.

        With `data`, they are joint draws of the curve at its rows, a column for each; `noise`
        adds the noise. The draws are the same every time unless `seed` changes.
        """
        table = None if data is None else as_table(data)
        cells = _core.sample(
            self._handle,
            table,
            n=n,
            seed=seed,
            noise=noise,
            unseen=unseen,
            keep=keep,
            threads=threads,
        )
        return Draws(as_arrays(cells), of_curve=table is not None)

    def check(
        self,
        data: Data,
        *,
        new: bool | None = None,
        level: float | None = None,
        top: int | None = None,
        unseen: Unseen | None = None,
        threads: int | None = None,
    ) -> Result:
        """The leave-one-out score and coverage, lack of fit, and the `top` influential rows.

        Pass `new=True` for rows that the model has not seen; `unseen="missing"` then leaves
        out those with a new level.
        """
        table = as_table(data)
        return Result(
            _core.check(
                self._handle, table, new=new, level=level, top=top, unseen=unseen, threads=threads
            )
        )

    def report(
        self,
        data: Data | None = None,
        *,
        new: bool | None = None,
        level: float | None = None,
        top: int | None = None,
        unseen: Unseen | None = None,
        threads: int | None = None,
    ) -> Result:
        """The summary with its figures, for `plot()` or `to_html()`.

        With `data` it also has `check()` of them, and draws a sample of the rows.
        """
        table = None if data is None else as_table(data)
        return Result(
            _core.report(
                self._handle, table, new=new, level=level, top=top, unseen=unseen, threads=threads
            )
        )

    def update(
        self,
        data: Data,
        *,
        forget: float | None = None,
        summary_only: bool | None = None,
        threads: int | None = None,
    ) -> Self:
        """Add rows to this model, in place, and return it. A failure leaves it as it was.

        Updates from several threads take turns, and all count. `forget` and `summary_only`
        are as in `fit`.
        """
        table = as_table(data)
        # A forked child needs a lock of its own: the parent's may have been held at the fork.
        with self._locks.setdefault(os.getpid(), threading.Lock()):
            self._handle = _core.update(
                self._handle, table, forget=forget, summary_only=summary_only, threads=threads
            )
        return self

    def with_prior(
        self,
        prior: str | None = None,
        *,
        coef: Known | None = None,
        noise_sd: float | None = None,
        shrink_intercept: bool | None = None,
        seed: int | None = None,
        threads: int | None = None,
    ) -> Model:
        """A new model of the same rows under another prior. The options are those of `fit`."""
        handle = _core.with_prior(
            self._handle,
            prior=prior,
            coef=spell_known(coef),
            noise_sd=noise_sd,
            shrink_intercept=shrink_intercept,
            seed=seed,
            threads=threads,
        )
        return Model(handle)

    def copy(self) -> Model:
        """A model that later updates of this one do not change. It costs nothing."""
        return Model(self._handle)

    def __copy__(self) -> Model:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Model:
        return self.copy()

    def save(self, path: Path) -> None:
        """Write the model file, which the command reads too. It appears whole or not at all."""
        _core.save(self._handle, path)

    def to_bytes(self) -> bytes:
        """The contents of the model file."""
        return _core.model_bytes(self._handle)

    @staticmethod
    def from_bytes(
        contents: bytes | bytearray | memoryview, summary_only: bool | None = None
    ) -> Model:
        """The model in the contents of a model file; `summary_only` is as in `fit`."""
        return Model(_core.read_model(bytes(contents), summary_only=summary_only))

    def __reduce__(self) -> tuple[Any, ...]:
        now = self.copy()
        return Model.from_bytes, (now.to_bytes(), not now.solved)


def spell_known(coef: Known | None) -> Names | None:
    return (
        [f"{name}={prior}" for name, prior in coef.items()] if isinstance(coef, Mapping) else coef
    )


def handle_of(model: Model) -> _core.ModelHandle:
    if not isinstance(model, Model):
        raise TypeError(f"expected a credo.Model, not a {type(model).__name__}")
    return model._handle


def fit(
    formula: str,
    data: Data,
    *,
    prior: str | None = None,
    family: str | None = None,
    coef: Known | None = None,
    noise_sd: float | None = None,
    shrink_intercept: bool | None = None,
    weights: str | None = None,
    counts: str | None = None,
    by: str | None = None,
    like: Model | None = None,
    forget: float | None = None,
    summary_only: bool | None = None,
    seed: int | None = None,
    threads: int | None = None,
) -> Model:
    """The posterior of a model given the rows of `data`. Rows with gaps are dropped.

    Args:
        formula: In R's notation, such as "log(price) ~ area + town".
        data: Paths, a `Csv`, a dict of columns, a data frame, or anything with
            `__arrow_c_stream__`.
        prior: Such as "flat", "ridge" or "normal(alpha=2,beta=25)".
        family: "gaussian" (the default), "logistic", "naive", "lda" or "qda".
        coef: What is known of single coefficients: {"area": "normal(2,0.1)"}.
        noise_sd: The standard deviation of the noise, if it is known.
        shrink_intercept: Give the intercept the prior of the slopes.
        weights: The column of relative precisions.
        counts: The column of repeats.
        by: Fit a model for each value of this column.
        like: Take types, knots and scales from this model, so that the two can be merged.
        forget: Each row discounts those before it by this factor, such as 0.999.
        summary_only: Do not solve. It suits a shard for `merge`, which may be too small to.
        seed: For priors that are sampled.
        threads: By default, what CPU affinity, container limits and OMP_NUM_THREADS allow.
    """
    handle = _core.fit(
        formula,
        as_table(data),
        prior=prior,
        family=family,
        coef=spell_known(coef),
        noise_sd=noise_sd,
        shrink_intercept=shrink_intercept,
        weights=weights,
        counts=counts,
        by=by,
        like=None if like is None else handle_of(like),
        forget=forget,
        summary_only=summary_only,
        seed=seed,
        threads=threads,
    )
    return Model(handle)


def load(path: Path, *, summary_only: bool | None = None, threads: int | None = None) -> Model:
    """The model in a file that `Model.save` or the command wrote."""
    return Model(_core.load(path, summary_only=summary_only, threads=threads))


def merge(
    models: Iterable[Model], *, summary_only: bool | None = None, threads: int | None = None
) -> Model:
    """A new model of all their rows, under the first one's prior."""
    handles = tuple(map(handle_of, models))
    return Model(_core.merge(handles, summary_only=summary_only, threads=threads))
