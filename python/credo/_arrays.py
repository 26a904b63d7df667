"""One column of NumPy, pandas or plain Python values, in a form that the library reads."""

from collections.abc import Sequence
from datetime import UTC, date, datetime
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
# A tuple adds levels, ticks a day, and whether the levels are mere strings and not categories.
Column: TypeAlias = Array | tuple[Array, Sequence[str], float, bool]

_EXACT_INTEGERS = 2**53


def is_plain(array: Array) -> bool:
    """Whether the library reads these numbers where they lie."""
    return array.dtype.char in "df?bhilqBHILQ" and array.dtype.isnative


def from_array(name: str, array: Array) -> Column:
    if array.ndim != 1:
        raise ValueError(f"column {name!r} has the shape {array.shape}; it must be one-dimensional")
    kind = array.dtype.kind
    if isinstance(array, np.ma.MaskedArray):
        if kind not in "Mm" and array.mask.any():
            return _from_objects(name, array.tolist())
        # In a list, nanoseconds would be plain integers.
        return from_array(
            name, array.filled(array.dtype.type("NaT")) if kind in "Mm" else array.data
        )
    if is_plain(array):
        return array
    if kind in "iuf":
        return array.astype(np.float64 if kind == "f" else array.dtype.newbyteorder("="))
    if kind == "M":
        return _from_times(array)
    if kind in "OUST":
        return _from_objects(name, array.tolist())
    raise _unusable(name, str(array.dtype))


def from_series(name: str, series: Any) -> Column:
    """A pandas column, by way of NumPy alone."""
    dtype = series.dtype
    if dtype.name == "category":
        if dtype.categories.dtype.kind == "b":
            return _from_distinct(name, series.array.codes, dtype.categories.tolist())
        return _from_codes(series.array.codes, dtype.categories.tolist(), strings=False)
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return from_array(name, series.to_numpy())
    if dtype.kind == "M" and getattr(dtype, "tz", None):
        return _from_times(series.dt.tz_convert(None).to_numpy())
    if dtype.kind in "iuf":
        numbers: Array = series.to_numpy(np.float64, na_value=np.nan)
        if dtype.kind == "f" or not (np.abs(numbers) >= _EXACT_INTEGERS).any():
            return numbers
    try:
        codes, distinct = series.factorize()
    except (TypeError, NotImplementedError):
        raise _unusable(name, "collections") from None
    return _from_distinct(name, codes, distinct.tolist())


def _unusable(name: str, what: str) -> ValueError:
    return ValueError(
        f"column {name!r} holds {what}, which cannot be used; "
        "convert it to numbers or text, or leave it out"
    )


def _from_times(times: Array) -> Column:
    unit, count = np.datetime_data(times.dtype)
    if unit in ("Y", "M", "generic") or not times.dtype.isnative:
        return _from_times(times.astype("datetime64[us]"))
    tick = np.timedelta64(count, unit)  # type: ignore[call-overload]
    return times.view(np.int64), (), float(np.timedelta64(1, "D") / tick), False


def _from_objects(name: str, values: list[Any]) -> Column:
    try:
        places = {value: place for place, value in enumerate(dict.fromkeys(values))}
    except TypeError:
        raise _unusable(name, "collections") from None
    codes = np.fromiter(map(places.__getitem__, values), np.intp, len(values))
    return _from_distinct(name, codes, list(places))


def _is_gap(value: Any) -> bool:
    try:
        return value is None or bool(value != value)
    except TypeError:  # pandas.NA
        return True


def _from_distinct(name: str, codes: Array, distinct: list[Any]) -> Column:
    """Values that index `distinct`, with -1 for a gap. Their types decide the column's."""
    values = [None if _is_gap(value) else value for value in distinct] + [None]
    types = set(map(type, values)) - {type(None)}

    def all_are(*kinds: type) -> bool:
        return all(issubclass(kind, kinds) for kind in types)

    if np.timedelta64 in types:  # NumPy counts them as integers, whatever their units.
        raise _unusable(name, "durations")
    if types and all_are(bool, np.bool_):
        flags = np.array([-1 if value is None else value for value in values], np.int8)
        return flags[codes].view(np.bool_)
    if all_are(Real, Decimal):
        if not any(isinstance(v, Integral) and abs(int(v)) > _EXACT_INTEGERS for v in values):
            return np.array(values, np.float64)[codes]
    elif all_are(date, np.datetime64):
        return _from_times(np.array(list(map(_in_utc, values)), "datetime64[us]")[codes])
    for kind in types:
        if not issubclass(kind, str | bytes | Real | Decimal | np.bool_):
            raise _unusable(name, f"{kind.__name__} objects")
    return _from_codes(codes, values, strings=True)  # Text, or identifiers too long for a float.


def _in_utc(value: Any) -> Any:
    aware = isinstance(value, datetime) and value.tzinfo
    return value.astimezone(UTC).replace(tzinfo=None) if aware else value


def _from_codes(codes: Array, levels: list[Any], *, strings: bool) -> Column:
    return codes, [_label(level) for level in levels] or [""], 0.0, strings


def _label(value: Any) -> str:
    """A level's name, as the library spells it for the same value in a typed column."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    if isinstance(value, float):
        if value.is_integer() and abs(value) < 2**63:
            return str(int(value))
        fixed = f"{value:.0f}" if value.is_integer() else np.format_float_positional(value)
        return min(fixed, np.format_float_scientific(value, trim="-"), key=len)
    return "" if value is None else str(value).removesuffix(" 00:00:00")
