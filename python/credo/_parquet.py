"""A shortcut past the JVM for a DataFrame that is nothing but columns of Parquet files.

Spark would turn their columns into rows and back, which takes most of a fit's time. So its own plan
says which bytes make up each partition, and the executors read those with PyArrow. Whatever might
make the two readers disagree rules the shortcut out.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame

BATCH_CELLS = 1 << 19
BUFFER_BYTES = 1 << 20

_FORMAT = "org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat"
_HARMLESS_OPTIONS = {"path", "paths", "basepath", "mergeschema", "pathglobfilter"}
_SWITCHES = (
    "spark.sql.files.ignoreCorruptFiles",
    "spark.sql.files.ignoreMissingFiles",
    "spark.sql.parquet.fieldId.read.enabled",
)
# Spark may move old dates and times to another calendar.
_TYPES = {pa.type_for_alias(name) for name in ("f8", "f4", "i8", "i4", "i2", "i1", "bool", "str")}


class UnreadableError(OSError):
    """A file is not what the plan says, so Spark must be left to convert it or to object."""


class Split(NamedTuple):
    path: str
    start: int
    length: int
    file_size: int


@dataclass(frozen=True)
class Scan:
    partitions: list[list[Split]]
    folder_columns: set[str]
    """Those whose values are in the names of folders, in lower case."""

    def holds(self, schema: pa.Schema) -> bool:
        return all(f.type in _TYPES and f.name.lower() not in self.folder_columns for f in schema)


def plain_scan(frame: DataFrame) -> Scan | None:
    """None unless the rows are provably those of the files."""
    if frame.isStreaming or any(frame.sparkSession.conf.get(s) != "false" for s in _SWITCHES):
        return None
    try:
        return _read_plan(frame.select("*")._jdf.queryExecution().sparkPlan())
    except (Py4JError, PySparkException):  # The plan's classes are not a public interface.
        return None


def _items(sequence: Any) -> list[Any]:
    return [sequence.apply(i) for i in range(sequence.size())]


def _kind(node: Any) -> str:
    return str(node.getClass().getSimpleName())


def _read_plan(plan: Any) -> Scan | None:
    if _kind(plan) == "ProjectExec":
        if any(_kind(column) != "AttributeReference" for column in _items(plan.projectList())):
            return None
        plan = plan.child()
    if _kind(plan) != "FileSourceScanExec":
        return None
    relation = plan.relation()
    options = {name.lower() for name in _items(relation.options().keys().toList())}
    if relation.fileFormat().getClass().getName() != _FORMAT or options - _HARMLESS_OPTIONS:
        return None
    partitions: list[list[Split]] = []
    for partition in _items(plan.inputRDD().filePartitions().toIndexedSeq()):
        partitions.append([])
        for file in partition.files():
            address = file.pathUri()
            # Other file systems are reached with Hadoop's settings, which PyArrow does not have.
            if address.getScheme() != "file":
                return None
            split = Split(address.getPath(), file.start(), file.length(), file.fileSize())
            partitions[-1].append(split)
    folder_columns = {name.lower() for name in relation.partitionSchema().fieldNames()}
    return Scan(partitions, folder_columns) if partitions else None


def _matches(held: pa.Schema, wanted: pa.Schema) -> bool:
    types = {field.name: _plain(field.type) for field in held}
    ambiguous = len({name.lower() for name in types}) < len(held)
    return not ambiguous and all(types.get(field.name) == field.type for field in wanted)


def _plain(kind: pa.DataType) -> pa.DataType:
    """Arrow's writers note how they held text, which to Spark is all alike."""
    values = kind.value_type if pa.types.is_dictionary(kind) else kind
    return pa.string() if str(values) in ("string", "large_string", "string_view") else kind


def read(splits: list[Split], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    rows = max(BATCH_CELLS // len(schema), 1024)
    for split in splits:
        with pq.ParquetFile(split.path, buffer_size=BUFFER_BYTES, pre_buffer=False) as file:
            resized = os.path.getsize(split.path) != split.file_size
            if resized or not _matches(file.schema_arrow, schema):
                raise UnreadableError(split.path)
            # The splits of a file tile it, so a byte for each row group gives that to just one.
            count, share = file.num_row_groups, range(split.start, split.start + split.length)
            groups = [
                i for i in range(count) if (2 * i + 1) * split.file_size // (2 * count) in share
            ]
            for batch in file.iter_batches(rows, groups, schema.names, use_threads=False):
                yield pa.record_batch(batch.select(schema.names).columns, schema=schema)
