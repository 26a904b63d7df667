"""Fitting and predicting on Apache Spark.

`fit`, `compare`, `select` and `path` are those of `credo`, which take a Spark DataFrame as their
data: the executors summarise its partitions, and only the summaries reach the driver.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import compress
from typing import Literal

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.types import DoubleType, StringType, StructField, StructType

from . import _core
from ._choice import compare, path, select
from ._cluster import Shards, partition_name
from ._columns import Columns
from ._model import Model, Unseen, fit, handle_of
from ._tables import Names, as_table

__all__ = ["compare", "fit", "path", "predict", "select"]

# Each call readies all of a model's groups, which would outweigh one of Spark's short batches.
_RUN_BYTES = 16 << 20


def predict(
    model: Model,
    data: DataFrame,
    *,
    level: float | None = None,
    interval: Literal["observation", "mean"] | None = None,
    unseen: Unseen | None = None,
    keep: Names | None = None,
    only: Names | None = None,
    original_scale: bool | None = None,
) -> DataFrame:
    """The columns of `data`, or those in `keep`, and then the predictions, with null for a gap.

    Like any DataFrame, it is computed when it is used. The options are those of `Model.predict`.
    """
    shards = Shards(data)
    needed = _core.prediction_columns(handle_of(model), as_table(shards.outline))
    wanted = None if only is None else _listed(only)

    def forecast(model: Model, rows: pa.Table) -> Columns:
        return model.predict(
            rows,
            level=level,
            interval=interval,
            unseen=unseen,
            only=wanted,
            original_scale=original_scale,
        )

    outputs = forecast(model, shards.outline)
    kept = _kept_places(data.columns, keep, outputs)
    inputs = dict(compress(enumerate(data.columns), needed))
    places = kept + [place for place in inputs if place not in kept]
    types = [data.schema[place].dataType for place in kept]
    types += [StringType() if cells.dtype == object else DoubleType() for cells in outputs.values()]
    result = StructType([StructField(f"c{i}", kind) for i, kind in enumerate(types)])
    shared = data.sparkSession.sparkContext.broadcast(model)

    def with_predictions(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        done = 0
        for rows in _runs(batches):
            used = pa.table({name: rows[places.index(p)] for p, name in inputs.items()} or rows)
            try:
                found = forecast(shared.value, used)
            except ValueError as error:
                raise ValueError(f"{partition_name()}, after {done} rows: {error}") from None
            columns = rows.columns[: len(kept)] + _as_arrow(found)
            yield from pa.table(columns, result.names).to_batches()
            done += rows.num_rows

    # Without any column, the batches would lose their lengths.
    predicted = shards.project(places or [0]).mapInArrow(with_predictions, result)
    return predicted.toDF(*(data.columns[place] for place in kept), *outputs)


def _listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _kept_places(columns: list[str], keep: Names | None, outputs: Columns) -> list[int]:
    names = columns if keep is None else _listed(keep)
    taken = {name.lower() for name in outputs}  # Spark does not tell names apart by case.
    for name in names:
        if name not in columns:
            raise ValueError(f"cannot keep the column '{name}': the DataFrame has none so named")
        if name.lower() in taken:
            raise ValueError(
                f"cannot keep the column '{name}': an output column has that name; "
                "rename it, or leave it out of `keep`"
            )
    return [p for name in dict.fromkeys(names) for p, held in enumerate(columns) if held == name]


def _runs(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    run, size = [], 0
    for batch in batches:
        run.append(batch)
        size += batch.nbytes + batch.num_rows
        if size >= _RUN_BYTES:
            yield pa.Table.from_batches(run)
            run, size = [], 0
    if run:
        yield pa.Table.from_batches(run)


def _as_arrow(columns: Columns) -> list[pa.Array]:
    return [
        pa.array(cells, pa.string() if cells.dtype == object else None, from_pandas=True)
        for cells in columns.values()
    ]
