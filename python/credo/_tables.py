"""Whatever holds rows, as a table for one call. No data-frame package is ever imported here."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from . import _core
from ._arrays import Array, Column, from_array, from_series, is_plain

Path: TypeAlias = str | os.PathLike[str]
Names: TypeAlias = str | Iterable[str]
Data: TypeAlias = Any
"""Paths, a `Csv`, a mapping of columns, a NumPy array, a data frame or an Arrow stream."""


@dataclass(frozen=True)
class Csv:
    """Delimited text files that need more than their paths to be read.

    Attributes:
        paths: One file or several, plain or compressed.
        sep: One character or "tab"; by default found from the first lines.
        decimal: "." or ","; by default found from the first lines.
        encoding: A name that iconv knows; by default UTF-8.
        skip: Lines above the header.
        header: False if the first line is data; the columns are then V1, V2, ...
        na: More spellings of a gap.
    """

    paths: Path | Sequence[Path]
    _: KW_ONLY
    sep: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    skip: int | None = None
    header: bool = True
    na: Names | None = None


def as_table(data: Data) -> _core.Table:
    if isinstance(data, Mapping):
        return _from_mapping(data)
    if isinstance(data, np.ndarray):
        return _from_ndarray(data)
    if _is_instance(data, "pandas", "DataFrame"):
        return _from_pandas(data)
    if _is_instance(data, "pandas", "Series"):
        return _from_mapping(data.to_dict())  # One row.
    if _is_instance(data, "pyspark.sql", "DataFrame"):
        from ._cluster import sharded_table

        return sharded_table(data)
    if isinstance(data, Csv):
        return _from_csv(data)
    items = data if isinstance(data, list | tuple) else [data]
    if items and all(isinstance(item, str | os.PathLike) for item in items):
        return _from_csv(Csv(items))
    if items and all(isinstance(item, Mapping) for item in items):
        names = dict.fromkeys(name for row in items for name in row)
        return _from_mapping({name: [row.get(name) for row in items] for name in names})
    return _from_arrow(data)


def matrix_table(
    matrix: Any,
    names: Iterable[str] | None = None,
    columns: tuple[tuple[str, Column], ...] = (),
) -> _core.Table:
    """A dense matrix of plain numbers or a SciPy CSR one, followed by more columns."""
    if isinstance(matrix, np.ndarray):
        return _core.array_table(len(matrix), columns, matrix, names)
    index_type = np.promote_types(matrix.indices.dtype, matrix.indptr.dtype)
    parts = (
        np.ascontiguousarray(matrix.data, np.float64),
        np.ascontiguousarray(matrix.indices, index_type),
        np.ascontiguousarray(matrix.indptr, index_type),
        matrix.shape[1],
    )
    return _core.array_table(matrix.shape[0], columns, parts, names)


def _is_instance(data: object, module: str, name: str) -> bool:
    return isinstance(data, getattr(sys.modules.get(module), name, ()))


def _from_csv(csv: Csv) -> _core.Table:
    return _core.csv_table(
        (csv.paths,) if isinstance(csv.paths, str | os.PathLike) else tuple(csv.paths),
        sep=csv.sep,
        decimal=csv.decimal,
        encoding=csv.encoding,
        skip=csv.skip,
        no_header=not csv.header,
        na=csv.na,
    )


def _from_ndarray(array: Array) -> _core.Table:
    if array.dtype.names:
        return _from_mapping({name: array[name] for name in array.dtype.names})
    if array.ndim != 2:
        raise ValueError("an array of data needs two dimensions, or named fields")
    if type(array) is np.ndarray and is_plain(array):
        return matrix_table(array)
    return _from_mapping({f"x{i}": column for i, column in enumerate(np.ma.asarray(array).T)})


def _is_scalar(values: Any) -> bool:
    if isinstance(values, np.ndarray):
        return values.ndim == 0
    return isinstance(values, str | bytes) or not hasattr(values, "__len__")


def _from_mapping(data: Mapping[Any, Any]) -> _core.Table:
    """Columns that need converting are converted when, and if, the library asks for them."""
    rows = next((len(values) for values in data.values() if not _is_scalar(values)), 1)
    columns = tuple(
        (str(name), values)
        if type(values) is np.ndarray and values.ndim == 1 and is_plain(values)
        else (str(name), partial(_convert, str(name), values, rows))
        for name, values in data.items()
    )
    return _core.array_table(rows, columns, None, None)


def _convert(name: str, values: Any, rows: int) -> Column:
    if _is_instance(values, "pandas.api.extensions", "ExtensionArray"):
        values = sys.modules["pandas"].Series(values)
    if _is_instance(values, "pandas", "Series"):
        return from_series(name, values)
    if _is_scalar(values):
        return from_array(name, np.broadcast_to(values, rows))
    if not isinstance(values, list | tuple):
        return from_array(name, np.asanyarray(values))
    # NumPy would turn the NaN in ["a", nan] into text.
    numeric = set(map(type, values)) <= {int, float, np.int64, np.float64}
    return from_array(name, np.array(values) if numeric else np.fromiter(values, object))


def _from_pandas(frame: Any) -> _core.Table:
    def convert(place: int, name: str) -> Column:
        return from_series(name, frame.iloc[:, place])

    names = map(str, frame.columns.tolist())
    columns = tuple((name, partial(convert, place, name)) for place, name in enumerate(names))
    return _core.array_table(len(frame), columns, None, None)


def _from_query(no_rows: Any, run: Callable[[list[int]], Any]) -> _core.Table:
    """A source that may not fit in memory is run for each pass, with the columns that it needs."""
    return _core.arrow_table(
        no_rows.__arrow_c_stream__, 0, lambda places: run(places).__arrow_c_stream__()
    )


def _from_arrow(data: Any) -> _core.Table:
    if _is_instance(data, "pyarrow.dataset", "Dataset"):
        names, field = data.schema.names, sys.modules["pyarrow.dataset"].field
        return _from_query(
            data.schema.empty_table(),
            lambda places: data.scanner({names[i]: field(names[i]) for i in places}).to_reader(),
        )
    if _is_instance(data, "pyarrow.dataset", "Scanner"):
        return _core.arrow_table(data.to_reader().__arrow_c_stream__, 0, None)
    if _is_instance(data, "polars", "LazyFrame"):
        nth = sys.modules["polars"].nth
        return _from_query(
            data.clear().collect(), lambda places: data.select(nth(places)).collect_batches()
        )
    if not hasattr(type(data), "__arrow_c_stream__"):
        raise TypeError(
            f"cannot read rows from a {type(data).__name__}; pass a path, a dict of columns, "
            "a data frame, or anything with __arrow_c_stream__"
        )
    if _is_instance(data, "duckdb", "DuckDBPyRelation"):
        return _from_query(
            data.limit(0), lambda places: data.project(", ".join(f"#{i + 1}" for i in places))
        )
    held = _is_instance(data, "polars", "DataFrame") or _is_instance(data, "pyarrow", "Table")
    return _core.arrow_table(data.__arrow_c_stream__, len(data) if held else 0, None)
