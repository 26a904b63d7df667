"""A Spark DataFrame as a table: the library's questions go to its partitions as Spark jobs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from inspect import signature
from itertools import chain, compress
from typing import Any, TypeAlias

import pyarrow as pa
from pyspark import RDD, TaskContext
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import to_arrow_schema

from . import _core, _parquet
from ._tables import as_table

FAN_IN = 16
"""How many answers one task, or the driver, adds together."""

Answer: TypeAlias = bytes | ValueError | _parquet.UnreadableError
"""Bad data travels as an answer: a retry would not mend it, and Spark would bury the message."""

# Newer releases of PySpark ask for a zone. It only labels the instants.
_IN_UTC: dict[str, Any] = (
    {"timezone": "UTC"} if "timezone" in signature(to_arrow_schema).parameters else {}
)


def sharded_table(frame: DataFrame) -> _core.Table:
    shards = Shards(frame)
    return _core.sharded_table(as_table(shards.outline), shards.ask)


class Shards:
    """The partitions of a DataFrame."""

    def __init__(self, frame: DataFrame) -> None:
        if not isinstance(frame, DataFrame) or not hasattr(frame, "_jdf"):
            kind = f"{type(frame).__module__}.{type(frame).__name__}"
            raise TypeError(f"expected a DataFrame of a classic Spark session, not a {kind}")
        self.frame = frame
        self.outline = pa.Table.from_batches([], to_arrow_schema(frame.schema, **_IN_UTC))

    @cached_property
    def files(self) -> _parquet.Scan | None:
        return _parquet.plain_scan(self.frame)

    def project(self, places: list[int]) -> DataFrame:
        """These columns, renamed: Spark trips on dots, and on names that differ only in case."""
        names = [f"c{place}" for place in range(self.outline.num_columns)]
        return self.frame.toDF(*names).select([names[place] for place in places])

    def ask(self, question: bytes, needed: bytes) -> bytes:
        places = list(compress(range(len(needed)), needed))
        schema = self.outline.select(places).schema
        if self.files and self.files.holds(schema):
            try:
                return _total(question, schema, self._from_files(self.files, question, schema))
            except _parquet.UnreadableError:
                self.files = None
        return _total(question, schema, self._through_spark(question, places, schema))

    def _from_files(self, files: _parquet.Scan, question: bytes, schema: pa.Schema) -> RDD[Answer]:
        def answer(splits: list[_parquet.Split]) -> Answer:
            try:
                return _answer(question, schema, _parquet.read(splits, schema))
            except (OSError, pa.ArrowException):
                return _parquet.UnreadableError()

        context = self.frame.sparkSession.sparkContext
        return context.parallelize(files.partitions, len(files.partitions)).map(answer)

    def _through_spark(self, question: bytes, places: list[int], schema: pa.Schema) -> RDD[Answer]:
        def answer(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            named = (pa.record_batch(batch.columns, schema.names) for batch in batches)
            found = _answer(question, schema, named)
            row = (found, None) if isinstance(found, bytes) else (b"", str(found))
            cells = pa.array(row[:1], pa.binary()), pa.array(row[1:], pa.string())
            yield pa.record_batch(list(cells), ["answer", "error"])

        rows = self.project(places).mapInArrow(answer, "answer binary, error string").rdd
        return rows.map(lambda row: ValueError(row.error) if row.error else bytes(row.answer))


def partition_name() -> str:
    task = TaskContext.get()
    return f"partition {task.partitionId()}" if task else "the table"


def _answer(question: bytes, schema: pa.Schema, batches: Iterator[pa.RecordBatch]) -> Answer:
    first = next(batches, None)
    if first is not None:
        schema, batches = first.schema, chain([first], batches)
    stream = pa.RecordBatchReader.from_batches(schema, batches)
    try:
        return _core.shard_answer(question, as_table(stream))
    except ValueError as error:
        return ValueError(f"{partition_name()}: {error}")


def _add(question: bytes, numbered: Iterable[tuple[int, Answer]]) -> list[Answer]:
    """Their sum, if there are any. In the partitions' order, it is the same on every run."""
    answers = [answer for _, answer in sorted(numbered, key=lambda pair: pair[0])]
    good = []
    for answer in answers:
        if not isinstance(answer, bytes):
            return [answer]
        good.append(answer)
    if len(good) < 2:
        return answers
    try:
        return [_core.shard_add(question, *good)]
    except ValueError as error:
        return [error]


def _number(place: int, answers: Iterable[Answer]) -> list[tuple[int, Answer]]:
    return [(place, answer) for answer in answers]


def _total(question: bytes, schema: pa.Schema, answers: RDD[Answer]) -> bytes:
    """Adds in a tree. Spark passes on the output of one attempt at a task, so none counts twice."""
    add = partial(_add, question)
    while (count := answers.getNumPartitions()) > FAN_IN:
        numbered = answers.mapPartitionsWithIndex(_number)
        runs = numbered.partitionBy(-(-count // FAN_IN), lambda place: place // FAN_IN)
        answers = runs.mapPartitions(add)
    (total,) = add(enumerate(answers.collect())) or [_answer(question, schema, iter(()))]
    if isinstance(total, Exception):
        raise total
    return total
