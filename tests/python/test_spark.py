"""On separate executors, every answer is that of one machine."""

import datetime

import credo
import credo.spark
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from credo._cluster import Shards
from helpers import assert_same
from loopback_cluster import loopback_cluster
from pyspark import TaskContext

pytestmark = pytest.mark.xdist_group("spark")

ROWS = 3000


@pytest.fixture(scope="module")
def spark():
    # These JVMs do not live long enough for the optimising compiler to pay.
    java = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
    settings = {f"spark.{role}.extraJavaOptions": java for role in ("driver", "executor")}
    with loopback_cluster(settings) as session:
        yield session


@pytest.fixture(scope="module")
def table():
    """Sorted by x, so that no partition is like another. A level and a class come last."""
    rng = np.random.default_rng(1)
    x, z = np.sort(rng.gamma(2, size=ROWS)), rng.normal(size=ROWS)
    g = np.where(np.arange(ROWS) < ROWS - 40, rng.choice(["m", "n"], ROWS), "a")
    y = np.sin(x) + z * (g == "m") + rng.normal(size=ROWS)
    return pa.table(
        {
            "id": [f"a long name for row {i}" for i in range(ROWS)],
            "x": x,
            "z.1": pa.array(z, mask=rng.random(ROWS) < 0.05),
            "g": pa.array(g, mask=rng.random(ROWS) < 0.02),
            "town": [f"t{i % 700}" for i in range(ROWS)],
            "w": rng.uniform(0.5, 2, ROWS),
            "n": rng.integers(0, 4, ROWS),
            "won": y + rng.logistic(size=ROWS) > 0.5,
            "kind": np.where(x > 6, "rare", np.where(y > 0, "high", "low")),
            "y": y,
        }
    )


@pytest.fixture(scope="module")
def files(spark, table, tmp_path_factory):
    """A DataFrame that the executors can read for themselves."""
    folder = tmp_path_factory.mktemp("parquet") / "with space"
    folder.mkdir()
    for i, (start, end) in enumerate([(0, 2), (2, 2), (2, 1500), (1500, ROWS)]):
        pq.write_table(table[start:end], folder / f"{i}.parquet", row_group_size=400)
    return spark.read.parquet(str(folder))


@pytest.fixture(scope="module")
def frame(files):
    """One that only Spark can compute, with an empty partition."""
    return files.union(files.where("x < 0").coalesce(1)).cache()


def assert_same_fit(formula, frame, table, **options):
    ours = credo.spark.fit(formula, frame, **options)
    assert_same(ours.to_dict(), credo.fit(formula, table, **options).to_dict())
    return ours


def reads_files(frame, *columns):
    shards = Shards(frame)
    return bool(shards.files and shards.files.holds(shards.outline.select(columns).schema))


def test_factors_gaps_and_empty_partitions(frame, table):
    assert not reads_files(frame, "x")
    model = assert_same_fit("y ~ x + `z.1` * g", frame, table, weights="w", counts="n")
    assert model.rows_dropped > 0


def test_the_coefficients_are_those_of_least_squares(files, table):
    assert reads_files(files, "x", "y", "w")
    design = np.column_stack([np.ones(ROWS), table["x"], table["w"]])
    expected = np.linalg.lstsq(design, table["y"], rcond=None)[0]
    found = credo.spark.fit("y ~ x + w", files, prior="flat").coefficients()["mean"]
    np.testing.assert_allclose(found, expected, rtol=1e-10)


def test_the_dot_judges_labels_by_all_the_rows(frame, table):
    """A town has two rows in a partition at most, and over four in all."""
    model = assert_same_fit("y ~ . - kind", frame, table)
    assert "left out of '.' as labels: id" in model.notes
    assert "town" in model.inputs


def test_terms_learn_from_all_the_rows(frame, files, table):
    assert_same_fit("y ~ poly(x, 4) + scale(`z.1`) + bs(w, 5)", frame, table, counts="n")
    assert_same_fit("y ~ ns(x, 5) + rbf(w, 3)", files, table)


def test_knots_agree_where_there_are_too_many_values_to_keep(spark):
    frame = spark.range(0, 900_000, 1, 3).selectExpr("sqrt(id) as x", "sqrt(id) % 400 as y")
    x = np.sqrt(np.arange(900_000))
    assert_same_fit("y ~ ns(x, 5)", frame, {"x": x, "y": x % 400})


def test_groups_even_one_too_small_to_fit(files, table):
    assert_same_fit("y ~ x", files, table, by="town")


@pytest.mark.parametrize("family", ["naive", "lda", "qda"])
def test_classifiers(files, table, family):
    model = assert_same_fit("kind ~ x + `z.1`", files, table, family=family)
    expected = credo.fit("kind ~ x + `z.1`", table, family=family).predict(table)["p_rare"]
    np.testing.assert_allclose(model.predict(table)["p_rare"], expected, rtol=1e-8)


def test_logistic_regression(files, table):
    assert_same_fit(
        "won ~ scale(x) + `z.1`", files, table, family="logistic", by="g", prior="gaussian(1)"
    )


def test_choosing(files, table):
    formulas, options = ["y ~ poly(x, ?)", "y ~ g * `z.1`"], {"degrees": "1..3"}
    assert_same(
        credo.spark.compare(files, formulas, **options).to_dict(),
        credo.compare(table, formulas, **options).to_dict(),
    )
    formula = "y ~ x + g * `z.1` + w"
    assert_same(
        credo.spark.select(formula, files, always="w").to_dict(),
        credo.select(formula, table, always="w").to_dict(),
    )
    assert_same(credo.spark.path(formula, files).to_dict(), credo.path(formula, table).to_dict())


def test_update(files, table):
    model = credo.fit("y ~ ns(x, 3) + g", table[:500])
    assert_same(model.copy().update(files).to_dict(), model.update(table).to_dict())


def test_a_deep_tree_gives_the_same_bits_every_time(frame, table, monkeypatch):
    monkeypatch.setattr(credo._cluster, "FAN_IN", 2)
    spread = frame.repartition(5, "id").sortWithinPartitions("id")
    assert (
        assert_same_fit("y ~ x * g", spread, table).to_bytes()
        == credo.spark.fit("y ~ x * g", spread).to_bytes()
    )


def test_a_task_that_dies_midway_is_retried_and_no_row_counts_twice(spark, frame, table, tmp_path):
    def flaky(batches):
        task = TaskContext.get()
        for batch in batches:
            yield batch
            if task.attemptNumber() == 0:
                (tmp_path / str(task.partitionId())).touch()
                raise RuntimeError("a fault, once rows have been passed on")

    rows = frame.select("x", "g", "y")
    assert_same_fit("y ~ x + g", rows.mapInArrow(flaky, rows.schema), table)
    assert list(tmp_path.iterdir())
    assert spark.sparkContext._jsc.sc().getExecutorMemoryStatus().size() == 3  # With the driver.


def test_errors_read_as_they_do_on_one_machine(frame, files):
    with pytest.raises(ValueError, match=r"unknown column 'xx'"):
        credo.spark.fit("y ~ xx", frame)
    for rows in (frame, files):
        with pytest.raises(ValueError, match=r"^partition \d+: .*row \d+: .*log") as caught:
            credo.spark.fit("log(y) ~ x", rows)
        assert "\n" not in str(caught.value)
    with pytest.raises(ValueError, match="there are no rows"):
        credo.spark.fit("y ~ poly(x, 2) + g", frame.limit(0))
    with pytest.raises(ValueError, match=r"all \d+ have a gap .* the gaps are in g \("):
        credo.spark.fit("y ~ x + g", frame.where("g is null"))
    with pytest.raises(ValueError, match="no order"):
        credo.spark.fit("y ~ x", frame, forget=0.9)
    with pytest.raises(ValueError, match="on a cluster"):
        credo.fit("y ~ x", {"x": [1, 2, 3], "y": [1, 3, 4]}).predict(frame)


def test_strings_that_one_machine_reads_as_dates_or_numbers_are_refused(spark):
    frame = spark.range(0, 60, 1, 2).selectExpr(
        "sin(id) as y",
        "string(date_add(date'2020-01-01', int(id))) as day",
        "if(id = 59, 'oops', string(id % 20)) as dose",
    )
    for formula in ("y ~ day", "y ~ . - dose"):
        with pytest.raises(ValueError, match=r"'day' holds dates as text.*cast it"):
            credo.spark.fit(formula, frame)
    with pytest.raises(ValueError, match=r"'dose' holds numbers and a few words.*factor"):
        credo.spark.select("y ~ dose", frame)
    assert_same_fit("y ~ factor(dose)", frame, frame.toArrow())


def test_only_a_plain_scan_is_read_directly(spark, files, frame):
    fresh = spark.read.parquet(files.inputFiles()[0].replace("%20", " "))
    assert reads_files(fresh.select("y", "x"), "x")
    swapped = fresh.selectExpr("x as y", "y as x")
    others = [swapped, fresh.where("x > 1"), fresh.limit(3), fresh.sample(0.5), fresh.distinct()]
    assert not any(reads_files(other, "x") for other in [*others, fresh.cache()])


def test_splits_folders_and_files_that_differ(spark, table, tmp_path):
    rows = table.select(["x", "n", "y"]).append_column(
        "day", pa.array([datetime.date(2020, 1, 1 + i % 9) for i in range(ROWS)])
    )
    for part in (1, 2):
        (tmp_path / f"part={part}").mkdir()
    pq.write_table(rows[:2900], tmp_path / "part=1" / "a.parquet", row_group_size=300)
    pq.write_table(rows[2900:].drop_columns("n"), tmp_path / "part=2" / "a.parquet")
    whole = rows.set_column(1, "n", pa.array(rows["n"].to_numpy(), mask=np.arange(ROWS) >= 2900))
    whole = whole.append_column("part", pa.array(1 + (np.arange(ROWS) >= 2900)))
    spark.conf.set("spark.sql.files.maxPartitionBytes", "20000")
    try:
        frame = spark.read.option("mergeSchema", True).parquet(str(tmp_path))
        assert frame.rdd.getNumPartitions() > 2
        assert [reads_files(frame, name) for name in ("x", "day", "part")] == [True, False, False]
        for formula in ("y ~ x", "y ~ n", "y ~ part + day"):
            assert_same_fit(formula, frame, whole)
        assert_same_fit("y ~ x", frame.where("part = 2"), whole[2900:])
    finally:
        spark.conf.unset("spark.sql.files.maxPartitionBytes")


def test_other_types_and_a_filter_that_needs_another_query(spark, tmp_path):
    odd = spark.sql(
        """select timestamp_seconds(id * 40000) as t, cast(id % 7 / 4 as decimal(9, 2)) as d,
        array(id) as a, sin(id) as y, cos(id) as Y2, id % 3 = 0 as y2, int(id % 2) as part
        from range(0, 60, 1, 2)"""
    )
    rows = pa.table({"t": np.arange(60) * 40000 / 86400, "d": np.arange(60) % 7 / 4})
    rows = rows.append_column("y", [np.sin(np.arange(60))])
    rows = rows.append_column("y2", [np.arange(60) % 3 == 0])
    model = credo.spark.fit("y ~ t + d + y2", odd)
    expected = credo.fit("y ~ t + d + y2", rows).coefficients()["mean"]
    np.testing.assert_allclose(model.coefficients()["mean"], expected, rtol=1e-8)
    assert [row[:7] for row in credo.spark.predict(model, odd).collect()] == odd.collect()
    with pytest.raises(ValueError, match="column 'a' holds lists"):
        credo.spark.fit("y ~ a", odd)
    assert credo.spark.predict(credo.fit("y ~ 1", rows), odd, keep=[]).count() == 60

    odd.select("y", "part").write.partitionBy("part").parquet(str(tmp_path / "odd"))
    some = spark.sql(
        f"select * from parquet.`{tmp_path}/odd` where part = (select max(id) from range(2))"
    )
    assert_same_fit("y ~ 1", some, rows.take(np.arange(1, 60, 2)))


def assert_same_columns(predicted, expected):
    found = pa.Table.from_pylist([row.asDict() for row in predicted.collect()]).sort_by("x")
    for name, cells in expected.items():
        gaps = [cell is None or cell != cell for cell in cells]
        assert any(gaps)
        assert found[name].is_null().to_pylist() == gaps
        assert_same(found[name].drop_null().to_pylist(), cells[~np.array(gaps)].tolist(), name)
    return found


def test_predictions_follow_the_input_columns(frame, table):
    model = credo.fit("y ~ ns(x, 3) + `z.1` + g", table, weights="w")
    expected = model.predict(table, level=0.8)
    found = assert_same_columns(credo.spark.predict(model, frame, level=0.8), expected)
    assert found.column_names == [*table.column_names, *expected]
    assert found.select(table.column_names).to_pydict() == table.to_pydict()
    kept = credo.spark.predict(model, frame, keep="x", only="sd")
    assert assert_same_columns(kept, model.predict(table, only="sd")).column_names == ["x", "sd"]


def test_predicted_classes_and_unseen_levels(frame, table):
    model = credo.fit("won ~ x + g", table[:2000], family="logistic")
    predicted = credo.spark.predict(model, frame, keep=["x"], unseen="missing")
    assert_same_columns(predicted, model.predict(table, unseen="missing"))
    with pytest.raises(Exception, match=r"ValueError: partition \d+, after 0 rows: .*'a'"):
        credo.spark.predict(model, frame).collect()


def test_predict_refuses_at_once_what_it_can(frame, table):
    model = credo.fit("y ~ x", table)
    with pytest.raises(ValueError, match="unknown column 'x'"):
        credo.spark.predict(model, frame.drop("x"))
    with pytest.raises(ValueError, match="cannot keep the column 'Mean': an output column"):
        credo.spark.predict(model, frame.withColumnRenamed("y", "Mean"))
    with pytest.raises(ValueError, match="cannot keep the column 'q'"):
        credo.spark.predict(model, frame, keep="q")
    with pytest.raises(TypeError, match="expected a DataFrame"):
        credo.spark.predict(model, table)
