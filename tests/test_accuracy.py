"""Correct digits on NIST's reference sets, and on long tables that are made to be hard."""

import json
import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest

# The digits of the worst coefficient that exact arithmetic gets from inputs rounded to doubles.
BEST_POSSIBLE = {
    "norris": 14.1,
    "pontius": 13.5,
    "noint1": 14.7,
    "noint2": 15.0,
    "filip": 7.6,
    "longley": 14.6,
    "wampler1": 15.0,
    "wampler2": 13.2,
    "wampler3": 15.0,
    "wampler4": 15.0,
    "wampler5": 15.0,
}
BEST_POSSIBLE_SD = {
    "numacc1": 15.0,
    "numacc2": 15.0,
    "numacc3": 9.5,
    "numacc4": 8.3,
    "michelso": 13.8,
    "mavro": 13.1,
}


def digits(values, truths):
    """The least log relative error, up to 15; where the truth is 0, the log absolute error."""
    values, truths = np.array(values, dtype=float), np.array(truths, dtype=float)
    assert values.shape == truths.shape
    errors = np.abs(values - truths) / np.where(truths == 0, 1, np.abs(truths))
    return -np.log10(np.max(errors, initial=1e-15))


def field(rows, name):
    return [row[name] for row in rows]


def certified(reference, name, file="certified.json"):
    return json.loads((reference / "nist" / file).read_text())[name]


def repeated(path, times):
    header, *rows = path.read_text().splitlines()
    return f"{header}\n" + "".join(f"{row}\n" for row in rows) * times


def exact_least_squares(columns, y):
    """Coefficients and residual sd, by the normal equations in whole numbers and 120 digits."""
    whole = [np.array([int(v) for v in np.ldexp(c, 80)], dtype=object) for c in (*columns, y)]
    with mpmath.workdps(120):
        gram = mpmath.matrix([[int(a @ b) for b in whole] for a in whole]) / 2**160
        p = len(columns)
        solution = mpmath.lu_solve(gram[:p, :p], gram[:p, p])
        residual = gram[p, p] - (gram[p, :p] * solution)[0]
        return [float(v) for v in solution], float(mpmath.sqrt(residual / (len(y) - p)))


@pytest.mark.parametrize("name", BEST_POSSIBLE)
def test_nist_regressions_are_as_good_as_doubles_allow(cli, reference, isa, name):
    truth, wanted = certified(reference, name), BEST_POSSIBLE[name] - 0.5
    fit = cli.json("fit", truth["formula"], reference / "nist" / f"{name}.csv")
    least = fit["least_squares"]
    assert fit["aliased"] == []
    assert digits(field(fit["coefficients"], "mean"), truth["coefficients"]) >= wanted
    assert digits(field(least["coefficients"], "estimate"), truth["coefficients"]) >= wanted
    # Rounding the inputs costs the residuals more than it does the coefficients.
    wanted = min(wanted, 13)
    errors = field(least["coefficients"], "standard_error")
    assert digits(errors, truth["standard_errors"]) >= wanted
    assert digits(least["residual_sd"], truth["residual_sd"]) >= wanted
    assert digits(least["r_squared"], truth["r_squared"]) >= wanted


@pytest.mark.parametrize("name", BEST_POSSIBLE_SD)
def test_nist_means_and_sds_are_as_good_as_doubles_allow(cli, reference, isa, name):
    truth = certified(reference, name, "univariate.json")
    fit = cli.json("fit", "y ~ 1", reference / "nist" / f"{name}.csv")
    assert digits(fit["coefficients"][0]["mean"], truth["mean"]) >= 14.5
    assert digits(fit["least_squares"]["residual_sd"], truth["sd"]) >= BEST_POSSIBLE_SD[name] - 0.5


@pytest.mark.parametrize("name", BEST_POSSIBLE)
def test_nist_regressions_survive_a_million_rows(cli, reference, monkeypatch, name):
    truth, path = certified(reference, name), reference / "nist" / f"{name}.csv"
    rows, p = len(path.read_text().splitlines()) - 1, len(truth["coefficients"])
    times = math.ceil(1e6 / rows)
    (cli.folder / "long.csv").write_text(repeated(path, times))
    shrink = math.sqrt((rows - p) / (rows * times - p))
    errors = [float(error) * shrink for error in truth["standard_errors"]]
    wanted = 7 if name == "filip" else 9
    for isa in ("base", "avx2", "avx512"):
        monkeypatch.setenv("CREDO_ISA", isa)
        fit = cli.json("fit", truth["formula"], "long.csv")
        assert fit["rows"] == rows * times
        assert digits(field(fit["coefficients"], "mean"), truth["coefficients"]) >= wanted
        found = field(fit["least_squares"]["coefficients"], "standard_error")
        assert digits(found, errors) >= wanted
    (cli.folder / "long.csv").unlink()


@pytest.mark.parametrize("name", ["longley", "wampler5", "filip"])
@pytest.mark.parametrize("option", ["--weights", "--counts"])
def test_equal_weights_or_counts_cost_no_digits(cli, reference, name, option):
    truth = certified(reference, name)
    header, *rows = (reference / "nist" / f"{name}.csv").read_text().splitlines()
    text = f"{header},w\n" + "".join(f"{row},3.7\n" for row in rows)
    fit = cli.json("fit", truth["formula"], "-", option, "w", stdin=text)
    found = digits(field(fit["coefficients"], "mean"), truth["coefficients"])
    assert found >= BEST_POSSIBLE[name] - 0.5


@pytest.mark.parametrize("order", [1, -1])
def test_data_that_turns_bad_late_keeps_its_digits(cli, order):
    """Harmless rows, then rows so large and so collinear that they all but bury them."""
    rng = np.random.default_rng(1)
    a, b, noise = rng.normal(size=(3, 60_000)).round(6)
    a[-9000:] *= 1e9
    b[-9000:] += a[-9000:]
    y = 1 + 2 * a - 3 * b + noise
    path = cli.table(a=a[::order], b=b[::order], y=y[::order])
    coefficients, sd = exact_least_squares([np.ones_like(y), a, b], y)
    fit = cli.json("fit", "y ~ a + b", path)
    assert digits(field(fit["coefficients"], "mean"), coefficients) >= 11
    assert digits(fit["least_squares"]["residual_sd"], sd) >= 11


def test_a_response_that_factors_all_but_explain_keeps_its_noise(cli):
    rng = np.random.default_rng(2)
    g, h = rng.integers(0, 2, size=(2, 20_000))
    x, noise = rng.normal(size=(2, 20_000)).round(6)
    y = 1 + 5 * g + 3 * h + 1e-8 * (x + noise)
    coefficients, sd = exact_least_squares([np.ones_like(y), x, 1.0 * g, 1.0 * h], y)
    fit = cli.json("fit", "y ~ x + factor(g) + factor(h)", cli.table(x=x, g=g, h=h, y=y))
    assert digits(field(fit["coefficients"], "mean"), coefficients) >= 13
    assert digits(fit["least_squares"]["residual_sd"], sd) >= 12


def test_exact_dependence_is_seen_in_a_long_weighted_table(cli, isa):
    rng = np.random.default_rng(3)
    a, b = rng.integers(-(2**30), 2**30, size=(2, 20_000)) / 1024
    g = rng.integers(0, 3, size=20_000)
    w, y = rng.exponential(size=(2, 20_000))
    path = cli.table(a=a, b=b, c=a - 3 * b + 1e9, g=g, d=1e8 + g / 8, k=0 * a + 0.1, w=w, y=y)
    plain = cli.json("fit", "y ~ a + b + c + k", path, "--weights", "w")
    assert plain["aliased"] == ["c", "k"]
    assert cli.json("fit", "y ~ a + factor(g) + d", path, "--weights", "w")["aliased"] == ["d"]


@pytest.mark.parametrize("offset", [1e8, 1e15])
def test_offsets_cost_nothing(cli, offset):
    """On paper the slope is 2.75, and every five rows leave a residual sum of squares of 14."""
    x, noise = np.tile([[-2, -1, 0, 1, 2], [2, -1, -2, -1, 2]], 4000)
    fit = cli.json("fit", "y ~ x", cli.table(x=offset + x, y=offset + 2.75 * x + noise))
    intercept = Fraction(offset) * Fraction(-7, 4)
    assert digits(field(fit["coefficients"], "mean"), [intercept, 2.75]) >= 14.5
    assert digits(fit["least_squares"]["residual_sd"], math.sqrt(14 * 4000 / 19_998)) >= 14.5


@pytest.mark.parametrize("scale", [1e-170, 1e170])
@pytest.mark.parametrize("column", ["x", "y"])
def test_values_whose_squares_do_not_fit_are_refused(cli, scale, column):
    columns = {"x": np.arange(6.0), "y": np.array([1.1, 1.9, 3.2, 3.8, 5.3, 5.7])}
    columns[column] *= scale
    message = cli.error("fit", "y ~ x", cli.table(**columns), status=1)
    assert "rescale" in message
    assert scale < 1 or f"in '{column}'" in message


@pytest.fixture(scope="module")
def long_table(tmp_path_factory):
    """Several chunks of rows, in which levels keep arriving."""
    rng = np.random.default_rng(4)
    rows = 250_000
    numbers = rng.normal([0, 1e6, 0], size=(rows, 3))
    levels = rng.random((rows, 3)) * np.linspace(1, [30, 4, 6], rows)
    table = np.column_stack([numbers, 0.1 + rng.random(rows), levels.astype(int)])
    path = tmp_path_factory.mktemp("accuracy") / "long.csv"
    lines = map("{},{},{},{},g{:.0f},h{:.0f},k{:.0f}\n".format, *table.T.tolist())
    path.write_text("a,b,y,w,g,h,k\n" + "".join(lines))
    return path


@pytest.mark.parametrize(
    "model",
    [
        ["y ~ a + b"],
        ["y ~ a + b + g + h"],
        ["y ~ a * h + b + g", "--weights", "w"],
        ["y ~ a + b", "--by", "k", "--counts", "w"],
        ["y ~ a + g + h", "--by", "k", "--forget", "0.99999"],
    ],
    ids=" ".join,
)
def test_no_bit_depends_on_the_threads(cli, long_table, isa, model):
    def model_file(threads):
        cli.text("fit", model[0], long_table, *model[1:], "--threads", threads, "-o", "m.credo")
        return (cli.folder / "m.credo").read_bytes()

    assert model_file(1) == model_file(2) == model_file(5)
