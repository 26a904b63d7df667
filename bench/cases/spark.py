"""A fit on a Spark cluster of two executors, beside Spark ML, from the same Parquet files."""

import runpy
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import credo.spark
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from harness import ROOT, Ratio, Row, agree, best_of, generated
from pyspark.ml.feature import VectorAssembler
from pyspark.ml.regression import LinearRegression
from pyspark.sql import DataFrame

FILES, ROWS_EACH, COLUMNS = 10, 1_000_000, 20
NAMES = [f"x{j}" for j in range(COLUMNS)]
RUNS = 2  # After one that warms the JVMs and checks the answer.


def write(folder: Path) -> None:
    folder.mkdir()
    rng = np.random.default_rng(0)
    for i in range(FILES):
        x = rng.normal(size=(COLUMNS, ROWS_EACH))
        y = np.arange(1, COLUMNS + 1) @ x + 3 + rng.normal(size=ROWS_EACH)
        table = pa.table([*x, y], [*NAMES, "y"])
        pq.write_table(table, folder / f"{i}.parquet", row_group_size=ROWS_EACH // 4)


def with_credo(frame: DataFrame) -> np.ndarray:
    return credo.spark.fit("y ~ .", frame).coefficients()["mean"]


def with_spark_ml(frame: DataFrame) -> list[float]:
    rows = VectorAssembler(inputCols=NAMES, outputCol="features").transform(frame)
    model = LinearRegression(labelCol="y", solver="normal").fit(rows)
    return [model.intercept, *model.coefficients]


def run() -> Iterator[Row]:
    folder = generated("spark-10m-20", write)
    cluster = runpy.run_path(str(ROOT / "tests" / "loopback_cluster.py"))["loopback_cluster"]
    with cluster() as spark:
        files = spark.read.parquet(str(folder))
        expected = with_spark_ml(files)
        peer_seconds = best_of(partial(with_spark_ml, files), RUNS)
        for how, frame in [
            ("", files),
            (", behind a filter that keeps every row", files.where("abs(y) >= 0")),
        ]:
            agree(with_credo(frame), expected)
            seconds = best_of(partial(with_credo, frame), RUNS)
            workload = f"Spark `fit`, 10M × 20 from Parquet{how}"
            yield Ratio(workload, seconds, "Spark ML on the bare files", peer_seconds, 1.5, 3)
