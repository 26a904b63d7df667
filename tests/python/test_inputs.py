"""Every kind of table gives the model that the same rows give as plain NumPy columns."""

import datetime as dt
import subprocess
import sys
import threading
import tracemalloc
from decimal import Decimal

import credo
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute
import pyarrow.dataset
import pytest


def columns(rows, seed=0):
    rng = np.random.default_rng(seed)
    x, g = rng.normal(size=rows), rng.choice(["a", "b", "a name of many bytes"], rows)
    y = 1 + 2 * x + (g == "b") + rng.normal(size=rows)
    x[::17] = np.nan
    return {"x": x, "g": g, "flag": rng.random(rows) < 0.5, "y": y}


@pytest.fixture(scope="module")
def line():
    """A model that predicts x itself, and so shows how a column was read."""
    model = credo.fit("y ~ 0 + z + offset(x)", {"x": [0, 0], "z": [1, -1], "y": [1, 1]})
    return lambda table: model.predict(table)["mean"]


def read_as_text(column):
    model = credo.fit("y ~ 1", {"y": [1, 2, 4]})
    table = pa.table({"c": column}) if isinstance(column, pa.Array) else {"c": column}
    return model.predict(table, keep="c")["c"].tolist()


FRAMES = {
    "lists": lambda c: {name: values.tolist() for name, values in c.items()},
    "records": lambda c: np.rec.fromarrays(c.values(), names=list(c)),
    "pandas": pd.DataFrame,
    "pandas objects": lambda c: pd.DataFrame(c).astype(object),
    "pandas nullable": lambda c: pd.DataFrame(c).convert_dtypes(),
    "pandas arrow": lambda c: pd.DataFrame(c).convert_dtypes(dtype_backend="pyarrow"),
    "pandas category": lambda c: pd.DataFrame(c).astype({"g": "category"}),
    "polars": lambda c: pl.DataFrame(c, nan_to_null=True),
    "polars category": lambda c: pl.DataFrame(c).cast({"g": pl.Categorical}),
    "pyarrow": pa.table,
    "pyarrow pieces": lambda c: pa.Table.from_batches(pa.table(c).to_batches(max_chunksize=37)),
}
STREAMS = {
    "reader": lambda c: pa.table(c).to_reader(max_chunksize=1000),
    "dataset": lambda c: pa.dataset.dataset(pa.table(c)),
    "scanner": lambda c: pa.dataset.dataset(pa.table(c)).scanner(),
    "lazy": lambda c: pl.LazyFrame(c),
    "duckdb": lambda c: duckdb.from_arrow(pa.table(c)),
}


@pytest.mark.parametrize("kind", FRAMES)
def test_frames_agree_to_the_bit(kind):
    data = columns(70_000)
    expected = credo.fit("y ~ x * g + flag", data, threads=1)
    model = credo.fit("y ~ x * g + flag", FRAMES[kind](data), threads=3)
    assert model.rows_dropped == np.isnan(data["x"]).sum()
    assert model.to_dict() == expected.to_dict()


def test_the_fit_is_least_squares():
    data = columns(70_000)
    x, g, y = (data[name][~np.isnan(data["x"])] for name in "xgy")
    design = np.column_stack([np.ones(len(x)), x, g == "a name of many bytes", g == "b"])
    means = credo.fit("y ~ x + g", data).coefficients()["mean"]
    np.testing.assert_allclose(means, np.linalg.lstsq(design, y)[0], rtol=1e-9)


@pytest.mark.parametrize("kind", STREAMS)
def test_streams_serve_a_term_that_reads_them_twice(kind):
    data = columns(600_000)
    del data["g"]
    expected = credo.fit("y ~ poly(x, 2)", data)
    model = credo.fit("y ~ poly(x, 2)", STREAMS[kind](data), threads=1)
    assert model.rows == expected.rows
    np.testing.assert_allclose(model.coefficients()["mean"], expected.coefficients()["mean"], 1e-9)
    predicted = expected.predict(STREAMS[kind](data), only="mean")["mean"]
    np.testing.assert_array_equal(predicted, expected.predict(data)["mean"])


@pytest.mark.parametrize("kind", ["dataset", "lazy", "duckdb"])
def test_queries_give_the_columns_that_are_used_wherever_they_are(kind):
    data = {"list": [[1]] * 5000, **columns(5000), "a.b": np.sin(np.arange(5000))}
    query = STREAMS[kind](data)
    for formula in ("y ~ g + `a.b`", "`a.b` ~ poly(x, 2) + flag", "y ~ 1"):
        model = credo.fit(formula, data)
        assert credo.fit(formula, query).to_dict() == model.to_dict()
        assert model.check(query)["elpd"] == model.check(data)["elpd"]
        for keep in (None, "g"):
            np.testing.assert_equal(*(dict(model.predict(d, keep=keep)) for d in (query, data)))


def test_a_query_does_not_compute_the_columns_that_are_not_used():
    relation = duckdb.sql("select i x, error('unused') z, 2 * i y from range(9) t(i)")
    frame = pl.LazyFrame({"x": range(9), "z": "a"}).select(
        "x", pl.col("z").cast(int), y=2 * pl.col("x")
    )
    for query in (relation, frame):
        assert credo.fit("y ~ x", query).coefficients()["mean"] == pytest.approx([0, 2])


def test_a_query_of_a_stream_loses_no_rows_to_finding_its_types():
    relation = duckdb.from_arrow(STREAMS["reader"](columns(50_000)))
    assert credo.fit("y ~ g + flag", relation).rows == 50_000


@pytest.mark.parametrize("dtype", ["f8", "f4", "f2", ">f8", "i1", "i2", "i4", "i8", "u1", "u8"])
@pytest.mark.parametrize("layout", ["C", "F", "strided", "reversed"])
def test_matrices_of_any_type_and_order(dtype, layout):
    values = np.random.default_rng(1).integers(0, 100, size=(5000, 4))
    matrix = values.astype(dtype)
    if layout == "strided":
        matrix = np.repeat(np.repeat(matrix, 2, axis=0), 2, axis=1)[::2, ::2]
    elif layout == "reversed":
        matrix = matrix[::-1, ::-1].copy()[::-1, ::-1]
    else:
        matrix = np.asarray(matrix, order=layout)
    expected = np.linalg.lstsq(np.column_stack([np.ones(5000), values[:, :3]]), values[:, 3])[0]
    np.testing.assert_allclose(credo.fit("x3 ~ .", matrix).coefficients()["mean"], expected, 1e-9)


def test_arrays_are_not_copied():
    matrix = np.random.default_rng(0).random((200_000, 5), np.float32)
    frame = pd.DataFrame(matrix).add_prefix("x")
    tracemalloc.start()
    credo.fit("x0 ~ .", matrix)
    credo.fit("x0 ~ .", frame)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200_000


NUMBER_TYPES = [
    *(pa.int8(), pa.int16(), pa.int32(), pa.int64(), pa.float16(), pa.float32(), pa.float64()),
    *(pa.decimal32(7, 2), pa.decimal64(15, 3), pa.decimal128(38, 20), pa.decimal256(70, 45)),
]


@pytest.mark.parametrize("kind", NUMBER_TYPES, ids=str)
def test_arrow_numbers_with_nulls_and_offsets(kind, line):
    values = [None if i % 11 == 4 else i - 50 for i in range(100)]
    cells = [Decimal(v) if v is not None and pa.types.is_decimal(kind) else v for v in values]
    x = pa.array(cells).cast(kind)
    batch = pa.StructArray.from_arrays([x.slice(3), pa.array([0.0] * 97)], ["x", "z"]).slice(10)
    expected = np.array(values[13:], float)
    np.testing.assert_allclose(line(pa.chunked_array([batch])), expected, rtol=3e-16)


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.string_view()], ids=str)
def test_arrow_text(kind):
    cells = ["skipped", "é", None, "twelve bytes", "thirteen bytes", "é", "x" * 100]
    assert read_as_text(pa.array(cells, kind).slice(1)) == cells[1:]
    coded = pa.DictionaryArray.from_arrays(
        pa.array([5, None, 1, 0], "u1"), pa.array(cells, kind)[1:]
    )
    assert read_as_text(coded) == ["x" * 100, None, None, "é"]


def test_other_arrow_types_as_text():
    assert read_as_text(pa.array([True] * 9 + [None, False]).slice(8)) == ["TRUE", None, "FALSE"]
    assert read_as_text(pa.nulls(2)) == [None, None]
    assert read_as_text(pa.array([2**64 - 1], pa.uint64())) == [str(2**64 - 1)]
    assert read_as_text(pa.array([Decimal("-1.25"), Decimal("0.1")])) == ["-1.25", "0.1"]
    assert read_as_text(pa.array([dt.date(1969, 7, 20)])) == ["1969-07-20"]


def test_long_identifiers_stay_distinct():
    ids = [2**53 + 1, None, 2**53]
    for column in (ids, pd.array(ids, "Int64"), pa.array(ids), pa.array(ids, pa.decimal128(38))):
        assert read_as_text(column) == [str(2**53 + 1), None, str(2**53)]


def test_each_batch_may_have_its_own_dictionary():
    parts = [pa.array(cells).dictionary_encode() for cells in (["a", "b"] * 2, ["c", "b"] * 2)]
    table = pa.table({"g": pa.chunked_array(parts), "y": [1, 10, 3, 12, 100, 14, 102, 16]})
    np.testing.assert_allclose(credo.fit("y ~ 0 + g", table).coefficients()["mean"], [2, 13, 101])


def test_times_of_every_kind_are_days(cli):
    days = np.array(["2020-01-01", "NaT", "2020-01-03", "2020-01-09", "2020-02-01"], "M8[D]")
    y = [1.0, 2, 2.5, 9, 30]
    text = [None if np.isnat(day) else str(day) for day in days]
    from_file = credo.fit("y ~ t", cli.table(t=text, y=y))
    aware = pd.Series(days).dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    for t in (days, days.astype("M8[ns]"), days.tolist(), aware):
        for data in ({"t": t, "y": y}, pa.table({"t": pa.array(t), "y": y})):
            assert credo.fit("y ~ t", data).to_dict() == from_file.to_dict()
    np.testing.assert_array_equal(*(from_file.predict({"t": t})["mean"] for t in (text, days)))


def test_gaps_in_python_values():
    assert read_as_text(["a", float("nan"), None, pd.NA, 3]) == ["a", None, None, None, "3"]
    assert read_as_text([True, None]) == ["TRUE", None]
    assert read_as_text(np.ma.array([1.5, 2], mask=[0, 1])) == ["1.5", None]


@pytest.mark.parametrize("make", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_an_unusable_column_is_named_only_if_used(make):
    data = make({"x": [1, 2, 3, 5], "y": [1, 2, 2, 7], "tags": [[1], [2, 3], [], [4]]})
    assert credo.fit("y ~ x", data).rows == 4
    with pytest.raises(ValueError, match=r"column 'tags' holds .* cannot be used"):
        credo.fit("y ~ .", data)


@pytest.mark.parametrize(
    ("data", "error", "message"),
    [
        ({"x": [1, 2, 3], "y": [1, 2]}, ValueError, "'y' has 2 rows, and another has 3"),
        ({"x": np.ones((3, 2)), "y": [1, 2, 3]}, ValueError, "'x' has the shape"),
        ({"x": np.ones(3, complex), "y": [1, 2, 3]}, ValueError, "'x' holds complex128"),
        ({"x": [1, np.inf, 3], "y": [1, 2, 3]}, ValueError, "row 2: .*'x'"),
        (pa.chunked_array([[1, 2]]), ValueError, "one column"),
        ("no such file.csv", FileNotFoundError, "no such file.csv"),
        (None, TypeError, "cannot read rows from a NoneType"),
    ],
)
def test_bad_tables(data, error, message):
    with pytest.raises(error, match=message):
        credo.fit("y ~ x", data)


def test_a_stream_is_pulled_on_the_calling_thread_and_not_kept():
    callers, held = set(), []

    def batches():
        for _ in range(200):
            callers.add(threading.get_ident())
            held.append(pa.total_allocated_bytes())
            yield pa.record_batch([pa.compute.random(50_000) for _ in "xy"], names=["x", "y"])

    schema = pa.schema({"x": pa.float64(), "y": pa.float64()})
    model = credo.fit("y ~ x", pa.RecordBatchReader.from_batches(schema, batches()), threads=2)
    assert model.rows == 10_000_000
    assert callers == {threading.get_ident()}
    assert max(held) - held[0] < 20e6


@pytest.mark.parametrize(
    ("thrown", "caught"), [(RuntimeError, OSError), (KeyboardInterrupt, KeyboardInterrupt)]
)
def test_a_stream_that_fails_gives_its_reason(thrown, caught):
    def batches():
        yield pa.record_batch({"y": [1.0, 2.0]})
        raise thrown("the disk is on fire")

    with pytest.raises(caught, match="the disk is on fire"):
        credo.fit("y ~ 1", pa.RecordBatchReader.from_batches(pa.schema({"y": "f8"}), batches()))


def test_rows_given_one_by_one(line):
    np.testing.assert_array_equal(line([{"x": 2, "z": 0}, {"z": 0}]), [2, np.nan])
    assert line(pd.Series({"x": 2.5, "z": 0, "other": "text"})) == [2.5]


def test_polars_integers_of_128_bits(line):
    wide = pl.DataFrame({"x": pl.Series([-(2**100), 3], dtype=pl.Int128), "z": 0})
    np.testing.assert_array_equal(line(wide), [-(2.0**100), 3])


def test_csv_options(tmp_path):
    path = tmp_path / "odd.txt"
    path.write_bytes("café\n1;2,5\n2;?\n3;3,5\n4;6\n".encode("latin1"))
    data = credo.Csv(path, sep=";", decimal=",", skip=1, header=False, na="?", encoding="latin1")
    assert credo.fit("V2 ~ 1", data).coefficients()["mean"] == pytest.approx([4])


def test_pandas_needs_no_pyarrow():
    script = """
import sys
sys.modules["pyarrow"] = None
import credo, pandas
frame = pandas.DataFrame({"g": ["a", "b", None, "a", "b"], "y": [1, 5, 0, 3, 7]})
print(*credo.fit("y ~ g", frame).predict(frame).to_pandas()["mean"].round(9))
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed == "2.0 6.0 nan 2.0 6.0\n"


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, dict])
def test_a_stray_word_does_not_turn_numbers_into_levels(frame):
    x = np.arange(3000) % 40 / 4
    y, cells = 2 * x + np.sin(np.arange(3000)), [str(value) for value in x]
    stray = frame({"y": y, "x": [*cells[:2500], "oops", *cells[2501:]]})
    with pytest.raises(ValueError, match=r"row 2501: column 'x' holds 'oops'.*factor"):
        credo.fit("y ~ x", stray)
    assert len(credo.fit("y ~ factor(x)", stray).coefficients()["name"]) == 41
    gap = credo.fit("y ~ x", frame({"y": y, "x": ["?", *cells[1:]]}))
    assert gap.coefficients()["mean"] == pytest.approx(np.polyfit(x[1:], y[1:], 1)[::-1])


def test_categories_have_the_levels_that_they_have_in_a_file(tmp_path):
    frame = pd.DataFrame({"g": [8, 10, 12] * 4, "flag": [True, False] * 6, "y": np.arange(12) ** 2})
    frame.to_csv(tmp_path / "rows.csv", index=False)
    model = credo.fit("y ~ g + flag", frame.astype({"g": "category", "flag": "category"}))
    assert list(model.coefficients()["name"]) == ["(Intercept)", "g[10]", "g[12]", "flag[TRUE]"]
    expected = credo.fit("y ~ factor(g) + flag", frame).predict(frame)["mean"]
    assert model.predict(tmp_path / "rows.csv")["mean"] == pytest.approx(expected)


def test_long_identifiers_written_as_text_stay_apart():
    ids = np.array([2**53, 2**53 + 1] * 3)
    model = credo.fit("y ~ factor(id)", {"id": ids, "y": [1, 11, 2, 12, 3, 13]})
    assert model.predict({"id": ids[:2].astype(str)})["mean"] == pytest.approx([2, 12])


def test_rates_take_a_table_of_frequencies():
    result = credo.rate("won ~ 1", {"won": [True, False], "n": [6, 4]}, counts="n")
    assert result["priors"] == credo.rate(all=(6, 10))["priors"]


def test_dates_written_as_strings_are_days_unless_declared_categories():
    days = np.array([0, 1, 5, 9] * 3)
    rows = {
        "t": (np.datetime64("2024-02-27") + days).astype(str).tolist(),
        "y": np.sin(days) + days,
    }
    for frame in (rows, pd.DataFrame(rows), pl.DataFrame(rows)):
        slope = credo.fit("y ~ .", frame).coefficients()["mean"][1:]
        assert slope == pytest.approx(np.polyfit(days, rows["y"], 1)[:1])
    for frame in (
        pd.DataFrame(rows).astype({"t": "category"}),
        pl.DataFrame(rows).cast({"t": pl.Categorical}),
    ):
        assert credo.fit("y ~ t", frame).coefficients()["name"][1] == "t[2024-02-28]"


@pytest.mark.parametrize("isa", ["base", "avx2", "avx512"])
@pytest.mark.parametrize("kind", [np.float32, np.int64])
def test_long_columns_widen_exactly(monkeypatch, isa, kind):
    monkeypatch.setenv("CREDO_ISA", isa)
    rng = np.random.default_rng(0)
    x, y = (rng.normal(size=(2, 5003)) * 2.0**58).astype(kind)
    narrow = credo.fit("y ~ x", {"x": x, "y": y}).coefficients()["mean"]
    assert narrow[1] == pytest.approx(np.polyfit(x / 2.0**58, y / 2.0**58, 1)[0], rel=1e-5)
    wide = credo.fit("y ~ x", {"x": x.astype(float), "y": y.astype(float)}).coefficients()["mean"]
    assert narrow == pytest.approx(wide, rel=1e-12)


@pytest.mark.parametrize(
    ("formula", "options"),
    [("y ~ dose", {}), ("y ~ 1", {"by": "dose"}), ("dose ~ y", {"family": "lda"})],
)
def test_categories_that_are_numbers_match_a_file_by_value(tmp_path, formula, options):
    dose = pd.Categorical([1.0, 2.5, 0.0001, 0.001, 1e5, 1e30] * 5)
    frame = pd.DataFrame({"dose": dose, "y": np.random.default_rng(0).normal(size=30)})
    frame.to_csv(tmp_path / "same.csv", index=False)
    model = credo.fit(formula, frame, **options)
    from_file = model.copy().update(tmp_path / "same.csv")
    assert from_file.to_text() == model.update(frame).to_text()


def test_codes_that_resemble_numbers_stay_apart(tmp_path):
    (tmp_path / "more.csv").write_text("code,y\n1.0,5\n1.0,6\n")
    model = credo.fit("y ~ 0 + code", {"code": ["1", "1", "V7", "V7"], "y": [1, 2, 3, 4]})
    names = model.update(tmp_path / "more.csv").coefficients()["name"]
    assert list(names) == ["code[1]", "code[1.0]", "code[V7]"]


@pytest.mark.parametrize("batch", [1, 7, 500, 3000])
@pytest.mark.parametrize("streamed", [False, True])
def test_the_type_of_strings_does_not_depend_on_batches_or_leading_gaps(batch, streamed):
    y, days = np.sin(np.arange(3000)), np.arange(3000) % 28

    def fit(formula, x):
        table = pa.Table.from_batches(pa.table({"x": x, "y": y}).to_batches(batch))
        return credo.fit(formula, table.to_reader() if streamed else table)

    numbers = [str(day) for day in days]
    with pytest.raises(ValueError, match="row 2501: column 'x' holds 'oops'"):
        fit("y ~ x", [*numbers[:2500], "oops", *numbers[2501:]])
    dates = [None] * 1200 + [f"1970-01-{day + 1:02}" for day in days[1200:]]
    expected = np.polyfit(days[1200:], y[1200:], 1)[::-1]
    assert fit("y ~ x", dates).coefficients()["mean"] == pytest.approx(expected)
    labels = [None] * 1200 + [f"row {i}" for i in range(1800)]
    assert "left out of '.' as labels: x" in fit("y ~ .", labels).notes


@pytest.mark.parametrize("odd", [b"a\0b", b"\xff"])
def test_a_level_that_a_model_file_could_not_hold_is_refused(odd):
    text = pa.array([b"a", b"b"] * 1000 + [odd]).view(pa.string())
    for g in (text, text.dictionary_encode()):
        with pytest.raises(ValueError, match="column 'g' holds text that has a NUL"):
            credo.fit("y ~ g", pa.table({"g": g, "y": np.arange(2001)}))


def test_masked_times_are_dates_and_durations_are_never_numbers(line):
    days = np.ma.array(
        np.array([1, 2, 4], "datetime64[D]").astype("datetime64[ns]"), mask=[0, 1, 0]
    )
    model = credo.fit("y ~ x", {"x": np.arange(9).astype("datetime64[D]"), "y": np.arange(9) ** 2})
    expected = [8 * day - 28 / 3 for day in (1, np.nan, 4)]
    np.testing.assert_allclose(model.predict({"x": days})["mean"], expected)
    for durations in (days - days[0], [np.timedelta64(1, "ns"), np.timedelta64(1, "ps")]):
        with pytest.raises(ValueError, match=r"column 'x' holds .* cannot be used"):
            line({"x": durations, "z": 0})
