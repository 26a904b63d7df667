"""Rates and A/B tests."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, TypeAlias

from . import _core
from ._result import Result
from ._tables import Names, as_table

Arm: TypeAlias = str | Sequence[float]


class Rates(Result):
    """Its densities take time, so they wait until a figure needs them."""

    def _illustrated(self) -> _core.ResultHandle:
        arms = self["priors"][0]["arms"]
        return _core.rate(
            tuple((arm["name"], arm["successes"], arm["trials"]) for arm in arms),
            priors=[prior["prior"] for prior in self["priors"]],
            level=self["level"],
            next=next(
                (p["arms"][0]["next"]["trials"] for p in self["priors"] if "next" in p["arms"][0]),
                None,
            ),
            figures=True,
        )


def rate(
    *arms: Any,
    prior: Names | None = None,
    level: float | None = None,
    next: int | None = None,
    trials: str | None = None,
    counts: str | None = None,
    threads: int | None = None,
    **named: Arm,
) -> Result:
    """The posterior of one rate or of several, and which is best.

    An arm is (successes, trials), or text such as "6/10" or "HTHHT":

        rate(6, 10)
        rate(A=(10, 100), B=(12, 100))
        rate({"old page": (10, 100), "new page": (12, 100)})
        rate("won ~ arm", data)

    Args:
        prior: Such as "beta(2,2)", "grid(1/6,1/2,5/6)" or "pooled"; a list compares them.
        level: The probability inside intervals.
        next: Forecast this many more trials.
        trials: With data: each row is a total, out of this column.
        counts: With data: each row is repeated as often as this column says.
    """
    options: dict[str, Any] = {"priors": prior, "level": level, "next": next, "threads": threads}
    options |= {"trials": trials, "counts": counts}
    if arms and isinstance(arms[0], str) and "~" in arms[0]:
        data = [*arms[1:], *([named.pop("data")] if "data" in named else [])]
        if len(data) != 1 or named:
            raise TypeError("a formula goes with one table and no other arms")
        return Rates(_core.rate_table(arms[0], as_table(data[0]), **options))
    if len(arms) == 2 and all(isinstance(count, Real) for count in arms):
        arms = (arms,)
    pairs: list[tuple[str | None, Arm]] = []
    for arm in (*arms, named):
        pairs += (
            [(str(k), v) for k, v in arm.items()] if isinstance(arm, Mapping) else [(None, arm)]
        )
    if any(isinstance(arm, str) for _, arm in pairs):
        return Rates(_core.rate_text([_spell(name, arm) for name, arm in pairs], **options))
    return Rates(_core.rate(tuple((name, *_counts(arm)) for name, arm in pairs), **options))


def _counts(arm: Any) -> tuple[float, float]:
    try:
        successes, trials = arm
    except (TypeError, ValueError):
        raise TypeError(f"an arm is (successes, trials) or text, not {arm!r}") from None
    return successes, trials


def _spell(name: str | None, arm: Arm) -> str:
    text = arm if isinstance(arm, str) else "{}/{}".format(*_counts(arm))
    return text if name is None else f"{name}={text}"
