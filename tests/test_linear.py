"""Linear regression through the command: worked values, R, and the faults seen in other tools."""

import json
import subprocess

import numpy as np
import pytest
from helpers import field
from numpy.testing import assert_allclose

X6 = np.arange(1.0, 7)
Y6 = np.array([1.1, 1.9, 3.2, 3.8, 5.3, 5.7])
TEXTBOOK = ("--prior", "normal(alpha=2,beta=25)", "--shrink-intercept")
STANDARDISING = ["flat", "ridge", "g", "jzs"]
PRIORS = ["auto", *STANDARDISING, "normal", "normal(1,1)", "nig"]


def table(fit):
    return np.column_stack([field(fit, key) for key in ("mean", "sd", "map", "lower", "upper")])


def predict(cli, *options, **columns):
    return cli.columns("predict", "m.credo", cli.table("new.csv", **columns), *options)


def test_flat_worked_values(cli, d6):
    fit = cli.json("fit", "y ~ x", d6, "-o", "m.credo")
    assert (fit["prior"]["name"], fit["df"], fit["log_evidence"]) == ("flat", 4, None)
    assert_allclose(field(fit, "mean"), [0.12, 0.96571429], atol=1e-8)
    assert_allclose(field(fit, "sd"), [0.3352895, 0.0860944], atol=1e-7)
    assert_allclose(table(fit)[1, 3:], [0.79669005, 1.13473852], atol=1e-8)
    assert_allclose(fit["log_bayes_factor"], 5.77963868, atol=1e-8)
    row = predict(cli, x=[3.5])
    assert_allclose([*row["lower"], *row["upper"]], [2.73626729, 4.26373271], atol=1e-8)
    row = predict(cli, "--interval", "mean", x=[3.5])
    assert_allclose([*row["lower"], *row["upper"]], [3.21134, 3.78866], atol=1e-5)
    alone = table(cli.json("fit", "y ~ 1", d6))
    assert_allclose(alone[0, [0, 3, 4]], [3.5, 1.58898951, 5.41101049], atol=1e-8)


def test_normal_worked_values(cli, d6):
    fit = cli.json("fit", "y ~ x", d6, *TEXTBOOK, "-o", "m.credo")
    assert_allclose(field(fit, "mean"), [0.12663347, 0.9633366], atol=1e-7)
    assert_allclose(field(fit, "sd"), [0.17974286, 0.04643997], atol=1e-8)
    assert_allclose(fit["log_evidence"], -4.93375265, atol=1e-8)
    row = predict(cli, x=[10])
    found = [row[key][0] for key in ("mean", "sd", "sd_noise", "sd_model")]
    assert_allclose(found, [9.75999943, 0.37281903, 0.2, 0.31463316], atol=1e-8)

    fit = cli.json("fit", "y ~ x", cli.table(x=[2], y=[3]), *TEXTBOOK)
    assert_allclose(field(fit, "mean"), [0.59055118, 1.18110236], atol=1e-8)
    assert_allclose(field(fit, "sd"), [0.6336993, 0.3260356], atol=1e-7)

    fit = cli.json("fit", "y ~ 0 + x", d6, "--prior", "normal")
    assert_allclose([fit["prior"]["alpha"], fit["prior"]["beta"]], [1.013941, 18.11305], rtol=1e-6)
    assert_allclose(fit["log_evidence"], -3.52086302, atol=1e-8)


def test_other_worked_values(cli, d6):
    fit = cli.json("fit", "y ~ x", d6, "--coef", "x=normal(2,0.1)", "--noise-sd", 0.25)
    assert_allclose(field(fit, "mean")[1], 1.2379, atol=1e-4)
    assert fit["prior"]["coef"] == [{"name": "x", "mean": 2, "sd": 0.1}]
    for prior, expected in [("g", 3.66748712), ("jzs", 5.77963868)]:
        fit = cli.json("fit", "y ~ x", d6, "--prior", prior)
        assert_allclose(fit["log_bayes_factor"], expected, atol=1e-8)


def test_polynomial_bayes_factors_of_cars(cli, reference):
    cars = reference / "data" / "cars.csv"
    fits = [
        cli.json("fit", f"dist ~ poly(speed, {k})", cars, "--prior", "jzs") for k in range(1, 6)
    ]
    expected = [22.602543, 21.467845, 19.854985, 18.710335, 17.037891]
    assert_allclose([fit["log_bayes_factor"] for fit in fits], expected, atol=1e-6)


R_FITS = """
d <- read.csv("data.csv"); new <- read.csv("new.csv")
show <- function(x) paste0("[", paste(sprintf("%.17g", t(x)), collapse = ","), "]")
for (formula in commandArgs(TRUE)) for (weighted in c(FALSE, TRUE)) {
  d$v <- if (weighted) d$w / mean(d$w) else 1
  m <- lm(as.formula(formula), d, weights = v)
  s <- summary(m)
  parts <- suppressWarnings(list(
    cbind(coef(s)[, 1:2], na.omit(confint(m, level = 0.9)), pt(coef(s)[, 3], m$df.residual)),
    c(s$sigma, s$r.squared, m$df.residual),
    predict(m, new, interval = "prediction", level = 0.9, weights = 1),
    predict(m, new, interval = "confidence", level = 0.9)))
  cat("[", paste(sapply(parts, show), collapse = ","), "]\\n")
}
"""


def test_flat_agrees_with_r(cli):
    rng = np.random.default_rng(1)
    a, b = rng.normal(size=(2, 45)).round(3)
    columns = {"a": a, "b": b, "c": (a + b).round(3), "g": rng.choice(list("pqr"), 45)}
    cli.table("new.csv", **{name: values[:5] for name, values in columns.items()})
    data = cli.table(**columns, w=rng.gamma(2, size=45), y=3 + a + 10 * rng.normal(size=45))
    formulas = [
        "y ~ a + b",
        "y ~ 0 + a + b",
        "y ~ a * g + I(b^2)",
        "y ~ a + b + c + g",
        "y ~ 0 + g + a",
    ]
    (cli.folder / "fits.R").write_text(R_FITS)
    done = subprocess.run(
        ["Rscript", "fits.R", *formulas], cwd=cli.folder, capture_output=True, check=True
    )
    cases = [(formula, weights) for formula in formulas for weights in ((), ("--weights", "w"))]
    for (formula, weights), line in zip(cases, done.stdout.splitlines(), strict=True):
        coefficients, overall, observation, mean = json.loads(line)
        fit = cli.json("fit", formula, data, *weights, "--level", 0.9, "-o", "m.credo")
        assert fit["aliased"] == (["c"] if "c" in formula else [])
        least = fit["least_squares"]
        errors = {c["name"]: c["standard_error"] for c in least["coefficients"]}
        found = [
            [c["mean"], errors[c["name"]], c["lower"], c["upper"], c["p_positive"]]
            for c in fit["coefficients"]
            if c["name"] not in fit["aliased"]
        ]
        assert_allclose(np.ravel(found), coefficients, rtol=1e-10)
        assert_allclose([least["residual_sd"], least["r_squared"], fit["df"]], overall, rtol=1e-11)
        for interval, expected in [("observation", observation), ("mean", mean)]:
            rows = cli.columns(
                "predict", "m.credo", "new.csv", "--interval", interval, "--level", 0.9
            )
            found = np.column_stack([rows["mean"], rows["lower"], rows["upper"]])
            assert_allclose(found.ravel(), expected, rtol=1e-10)


@pytest.mark.parametrize("intercept", [True, False])
def test_many_columns_agree_with_qr(cli, intercept):
    rng = np.random.default_rng(2)
    x = rng.normal(1, size=(400, 150)).round(2) * 10.0 ** rng.integers(-3, 4, 150)
    x[:, 70] = x[:, 3] + x[:, 9]
    y = x @ (1 / x.std(0)) + rng.normal(size=400)
    data = cli.table(**{f"x{j}": x[:, j] for j in range(150)}, y=y)
    fit = cli.json("fit", "y ~ ." if intercept else "y ~ 0 + .", data)
    assert fit["aliased"] == ["x70"]
    q, r = np.linalg.qr(np.column_stack([np.ones((400, int(intercept))), np.delete(x, 70, 1)]))
    df = 400 - len(r)
    sd = (
        np.linalg.norm(np.linalg.inv(r), axis=1)
        * np.linalg.norm(y - q @ (q.T @ y))
        / (df - 2) ** 0.5
    )
    found = np.array([[c["mean"], c["sd"]] for c in fit["coefficients"] if c["name"] != "x70"])
    assert_allclose(found[:, 0] / sd, np.linalg.solve(r, q.T @ y) / sd, atol=1e-8)
    assert_allclose(found[:, 1], sd, rtol=1e-8)


@pytest.mark.parametrize(
    "terms", ["g", "0 + g", "x + g", "g + x", "x + h + g + z", "0 + x + g + z", "x:g", "g + x + c"]
)
def test_many_levels_agree_with_qr(cli, terms):
    rng = np.random.default_rng(3)
    codes = np.concatenate([np.arange(200), rng.integers(1, 200, 1800)])  # The baseline is rare.
    x, z, w = rng.normal(50 + codes / 40), rng.normal(size=2000), rng.uniform(0.5, 2, 2000)
    columns = {"x": x, "z": z, "c": codes % 7.0, "(Intercept)": np.ones(2000), "h[b]": z + x > 52}
    columns |= {f"g[g{k:03}]": codes == k for k in range(200)}
    columns |= {f"x:g[g{k:03}]": x * (codes == k) for k in range(200)}
    y, h = x + codes % 5 + rng.normal(size=2000), np.where(columns["h[b]"], "b", "a")
    data = cli.table(x=x, z=z, c=columns["c"], h=h, g=[f"g{k:03}" for k in codes], w=w, y=y)
    fit = cli.json("fit", f"y ~ {terms}", data, "--weights", "w")
    assert fit["aliased"] == (["c"] if "c" in terms else [])
    found = [c for c in fit["coefficients"] if c["name"] != "c"]
    q, r = np.linalg.qr(np.column_stack([columns[c["name"]] * w**0.5 for c in found]))
    y = y * w**0.5
    noise = np.linalg.norm(y - q @ (q.T @ y)) / (2000 - len(r) - 2) ** 0.5
    sd = np.linalg.norm(np.linalg.inv(r), axis=1) * noise
    assert_allclose([c["mean"] for c in found] / sd, np.linalg.solve(r, q.T @ y) / sd, atol=1e-8)
    assert_allclose([c["sd"] for c in found], sd, rtol=1e-8)


@pytest.mark.parametrize(("rows", "prior"), [(5, "ridge"), (6, "flat")])
def test_auto_needs_two_rows_a_coefficient(cli, rows, prior):
    data = cli.table(x=X6[:rows], y=Y6[:rows])
    assert cli.json("fit", "y ~ x + I(x^2)", data)["prior"]["name"] == prior


@pytest.mark.parametrize("prior", [*STANDARDISING, "normal", "nig"])
@pytest.mark.parametrize("unit", [1e-60, 1000, 1e60])
def test_units_only_rescale(cli, prior, unit):
    z = np.array([0, 1, 0, 0, 2, 1.0])
    z_unit = 1 / unit if prior in STANDARDISING else 1
    plain = cli.json("fit", "y ~ x + z", cli.table(x=X6, z=z, y=Y6), "--prior", prior)
    scaled = cli.json(
        "fit", "y ~ x + z", cli.table(x=X6, z=z * z_unit, y=Y6 * unit), "--prior", prior
    )
    assert_allclose(table(scaled) / [[unit], [unit], [unit / z_unit]], table(plain), rtol=1e-6)
    assert_allclose(scaled["log_bayes_factor"], plain["log_bayes_factor"], atol=1e-9)


@pytest.mark.parametrize("prior", [*PRIORS, "flat --coef x=normal(2,1)"])
def test_offsets_change_no_slope_or_width(cli, prior):
    results = []
    for x_offset, y_offset in [(0, 0), (1e12, 1e8)]:
        data = cli.table(x=X6 + x_offset, y=Y6 + y_offset)
        fit = cli.json("fit", "y ~ x", data, "--prior", *prior.split(), "-o", "m.credo")
        row = predict(cli, x=[8 + x_offset])
        results.append([*table(fit)[1], *row["sd"], *(row["upper"] - y_offset)])
    assert_allclose(results[1], results[0], rtol=1e-6, equal_nan=False)


@pytest.mark.parametrize("prior", PRIORS)
def test_weights_are_relative_and_counts_are_repeats(cli, prior):
    def fit(*options, **columns):
        result = cli.json("fit", "y ~ x", cli.table(**columns), "--prior", prior, *options)
        return [*table(result).ravel(), result["log_evidence"] or 0, result["log_bayes_factor"]]

    w = np.array([1, 3, 2, 1, 4, 2])
    expected = fit("--weights", "w", x=X6, y=Y6, w=w)
    assert_allclose(fit("--weights", "w", x=X6, y=Y6, w=w / w.sum()), expected, rtol=1e-6)
    expected = fit(x=X6.repeat(w), y=Y6.repeat(w))
    assert_allclose(fit("--counts", "w", x=X6, y=Y6, w=w), expected, rtol=1e-6)


@pytest.mark.parametrize("prior", ["flat", "g", "jzs"])
def test_a_row_that_breaks_an_alias_is_as_uncertain_as_y(cli, prior):
    data = cli.table(x=X6, inches=X6 / 2.54, k=[7] * 6, y=Y6)
    fit = cli.json("fit", "y ~ x + inches + k", data, "--prior", prior, "-o", "m.credo")
    assert fit["aliased"] == ["inches", "k"]
    rows = predict(cli, x=[2.5, 2.5, 2.5], inches=[2.5 / 2.54, 1, 2.5 / 2.54], k=[7, 7, 8])
    assert rows["sd"][0] < Y6.std(ddof=1) < min(rows["sd"][1:])


DEGENERATE = {
    "one row": {"x": [2], "z": [1], "y": [3]},
    "two rows": {"x": [1, 2], "z": [5, 3], "y": [3, 4]},
    "saturated": {"x": [1, 2, 4], "z": [5, 3, 4], "y": [3, 4, 9]},
    "constant y": {"x": X6, "z": Y6, "y": [0.1] * 6},
    "zero y": {"x": X6, "z": Y6, "y": [0] * 6},
    "constant columns": {"x": [0] * 6, "z": [0.3, 0.1 + 0.2] * 3, "y": Y6},
    "duplicate columns": {"x": X6, "z": X6, "y": Y6},
    "exact fit": {"x": X6, "z": Y6, "y": 1 + 2 * X6},
    "no signal": {"x": [-1, 0, 1] * 2, "z": [0, 0, 0, 1, 1, 1], "y": [1, -2, 1] * 2},
}
CAUSES = ("too few rows", "is constant")


@pytest.mark.parametrize("formula", ["y ~ x + z", "y ~ 0 + x + z"])
@pytest.mark.parametrize("case", DEGENERATE)
def test_degenerate_data_gets_an_answer_or_a_reason(cli, formula, case):
    data = cli.table(**DEGENERATE[case])
    extras = ["normal(alpha=1)", "normal(beta=1)", "auto --noise-sd 1", "auto --coef z=normal(0,1)"]
    for prior in PRIORS + extras:
        done = cli.run("fit", formula, data, "--json", "-o", "m.credo", "--prior", *prior.split())
        if done.returncode:
            assert any(cause in done.stderr for cause in CAUSES), (prior, done.stderr)
            continue
        fit = json.loads(done.stdout)
        for c in fit["coefficients"]:
            if c["name"] not in fit["aliased"]:
                assert c["lower"] <= c["upper"], prior
                assert 0 <= c["p_positive"] <= 1, prior
                assert np.isfinite([c["mean"], c["map"]]).all(), prior
        rows = cli.columns("predict", "m.credo", data)
        assert np.isfinite([rows["mean"], rows["lower"], rows["upper"]]).all(), prior


def test_no_rows_are_refused(cli):
    assert "rows" in cli.error("fit", "y ~ x", cli.table(x=[], y=[]), status=1)


@pytest.mark.parametrize("rows", [3, 6])
def test_an_exact_fit_has_no_noise_and_says_so(cli, rows):
    fit = cli.json("fit", "y ~ x", cli.table(x=X6[:rows] / 10, y=(1 + 0.3 * X6[:rows]).round(1)))
    assert_allclose(field(fit, "mean"), [1, 3], rtol=1e-14)
    assert not field(fit, "sd").any()
    assert fit["noise_sd"]["upper"] == 0
    assert any("exactly" in note for note in fit["notes"])


def test_forgetting_keeps_the_prior(cli):
    first = np.arange(2000) % 2
    data = cli.table(a=first, b=1 - first, c=np.arange(2000) < 5, y=np.sin(np.arange(2000)))
    cli.text("fit", "y ~ a + b + c", data, *TEXTBOOK, "-o", "m.credo")
    fit = cli.json("update", "m.credo", data, "--forget", 0.9)
    assert_allclose(fit["rows"], 10)
    assert (field(fit, "sd") <= 0.5**0.5 * (1 + 1e-15)).all()
    assert_allclose(field(fit, "sd")[3], 0.5**0.5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--prior ridg", "ridge"),
        ("--prior g(0)", "must be positive"),
        ("--prior normal(alfa=1)", "alpha"),
        ("--prior ridge(1)", "takes 0 values"),
        ("--prior nig(shape=2)", "both shape and rate"),
        ("--prior nig --noise-sd 1", "leave out --noise-sd"),
        ("--prior normal(beta=1) --noise-sd 1", "keep one"),
        ("--prior ridge --shrink-intercept", "normal or nig"),
        ("--prior jzs --coef x=normal(0,1)", "cannot go with"),
        ("--coef x=normal(0)", "positive sd"),
        ("--coef x=normal(0,-1)", "positive sd"),
        ("--coef x=beta(1,1)", "x=normal(2, 0.1)"),
        ("--coef normal(0,1)", "coefficient's name"),
        ("--coef xx=normal(0,1)", "unknown coefficient 'xx'"),
        ("--coef x=normal(0,1) --coef x=normal(sd=1,mean=2)", "two priors"),
    ],
)
def test_a_bad_prior_is_refused(cli, d6, options, message):
    assert message in cli.error("fit", "y ~ x", d6, *options.split(), status=2)


def test_a_fit_without_an_intercept_has_no_bayes_factor_against_one(cli, d6):
    for prior in ("flat", "g", "ridge"):
        assert cli.json("fit", "y ~ 0 + x", d6, "--prior", prior)["log_bayes_factor"] is None


def test_a_column_that_is_left_out_shows_no_interval(cli, d6):
    lines = cli.text("fit", "y ~ x + I(2*x)", d6).splitlines()
    assert next(line for line in lines if line.startswith("I(")).split()[-5:] == list("0----")


def test_a_column_too_small_to_square_is_named(cli):
    path = cli.table(a=[1, 2, 4, 3], speck=np.array([1, 3, 2, 5]) * 1e-145, y=[1, 2, 3, 5])
    assert "'speck' varies too little" in cli.error("fit", "y ~ a + speck", path)
