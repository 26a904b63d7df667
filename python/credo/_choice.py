"""Choosing among models. Options that are not described here are as in `fit`."""

from collections.abc import Iterable
from typing import Literal

from . import _core
from ._model import Known, Model, handle_of, spell_known
from ._result import PenaltyPath, Result
from ._tables import Data, Names, as_table


def compare(
    data: Data,
    formulas: Names,
    *,
    degrees: str | Iterable[int] | None = None,
    prior: str | None = None,
    family: str | None = None,
    coef: Known | None = None,
    noise_sd: float | None = None,
    shrink_intercept: bool | None = None,
    weights: str | None = None,
    counts: str | None = None,
    threads: int | None = None,
) -> Result:
    """The evidence for each formula and its probability, best first, on the rows that all can use.

    `degrees`, such as range(1, 9) or "1..8", is what a ? in a formula stands for.
    """
    if degrees is not None and not isinstance(degrees, str):
        degrees = ",".join(map(str, degrees))
    handle = _core.compare(
        formulas,
        as_table(data),
        degrees=degrees,
        prior=prior,
        family=family,
        coef=spell_known(coef),
        noise_sd=noise_sd,
        shrink_intercept=shrink_intercept,
        weights=weights,
        counts=counts,
        threads=threads,
    )
    return Result(handle)


def select(
    formula: str,
    data: Data,
    *,
    prior: str | None = None,
    model_prior: Literal["beta-binomial", "uniform"] | None = None,
    always: Names | None = None,
    top: int | None = None,
    weights: str | None = None,
    counts: str | None = None,
    like: Model | None = None,
    summary_only: bool | None = None,
    seed: int | None = None,
    threads: int | None = None,
) -> Model:
    """The average over all subsets of the formula's terms, as a model.

    It prints each term's probability and the `top` subsets; the terms in `always` are in all.
    """
    handle = _core.select(
        formula,
        as_table(data),
        prior=prior,
        model_prior=model_prior,
        always=always,
        top=top,
        weights=weights,
        counts=counts,
        like=None if like is None else handle_of(like),
        summary_only=summary_only,
        seed=seed,
        threads=threads,
    )
    return Model(handle)


def path(
    formula: str,
    data: Data,
    *,
    ridge: bool | None = None,
    penalty: float | None = None,
    weights: str | None = None,
    counts: str | None = None,
    threads: int | None = None,
) -> PenaltyPath:
    """The lasso path, or with `ridge` the ridge path, or with `penalty` one point of it."""
    handle = _core.path(
        formula,
        as_table(data),
        ridge=ridge,
        penalty=penalty,
        weights=weights,
        counts=counts,
        threads=threads,
    )
    return PenaltyPath(handle)
