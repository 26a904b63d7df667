"""`credo compare` against worked values and dense linear algebra."""

import numpy as np
import pytest
from scipy import special, stats

X, Y = np.arange(1.0, 7), np.array([1.1, 1.9, 3.2, 3.8, 5.3, 5.7])
NORMAL = ["--prior", "normal(alpha=2,beta=25)", "--shrink-intercept"]


def by_formula(result, key):
    return {model["formula"]: model[key] for model in result["models"]}


def textbook_evidence(columns):
    design = np.column_stack(columns)
    return stats.multivariate_normal(cov=design @ design.T / 2 + np.eye(6) / 25).logpdf(Y)


def test_polynomial_degrees_of_cars(cli, reference):
    cars = (reference / "data" / "cars.csv").read_text()
    result = cli.json("compare", "-", "dist ~ poly(speed, ?)", "--degrees", "0..5", stdin=cars)
    expected = [22.602543, 21.467845, 19.854985, 18.710335, 17.037891, 0]
    assert result["rows"] == 50
    assert [m["degree"] for m in result["models"]] == [1, 2, 3, 4, 5, 0]
    assert result["models"][1]["formula"] == "dist ~ poly(speed, 2)"
    assert [m["log_bayes_factor"] for m in result["models"]] == pytest.approx(expected, abs=1e-6)
    assert [m["probability"] for m in result["models"]] == pytest.approx(
        special.softmax(expected), rel=1e-5
    )


@pytest.mark.parametrize(
    ("options", "expected"), [([], 5.77963868), (["--prior", "g"], 3.66748712)]
)
def test_a_line_against_a_constant(cli, d6, options, expected):
    result = cli.json("compare", d6, "y ~ 1", "y ~ x", *options)
    assert by_formula(result, "log_bayes_factor") == pytest.approx({"y ~ x": expected, "y ~ 1": 0})
    assert result["models"][0]["probability"] == pytest.approx(special.expit(expected))


def test_the_textbook_evidence_curve(cli, d6):
    formula = "y ~ poly(x, ?, raw=TRUE)"
    result = cli.json("compare", d6, formula, "--degrees", "0..2,4", *NORMAL)
    expected = {d: textbook_evidence([X**k for k in range(d + 1)]) for d in (0, 1, 2, 4)}
    assert {m["degree"]: m["log_evidence"] for m in result["models"]} == pytest.approx(expected)


def test_an_intercept_is_tested_only_under_a_proper_prior(cli, d6):
    formulas = ["y ~ x", "y ~ 0 + x"]
    assert "does not cancel" in cli.error("compare", d6, *formulas, status=2)
    expected = special.softmax([textbook_evidence([X**0, X]), textbook_evidence([X])])
    result = cli.json("compare", d6, *formulas, *NORMAL)
    assert by_formula(result, "probability") == pytest.approx(
        dict(zip(formulas, expected, strict=True))
    )


def test_all_models_use_the_same_rows(cli):
    rng = np.random.default_rng(1)
    a, b = rng.normal(size=(2, 40))
    g = rng.choice(["p", "q", "r"], 40)
    y = a + (g == "q") + rng.normal(size=40)
    b[:15] = np.nan
    formulas = ["y ~ a", "y ~ a + b", "y ~ a * g"]
    result = cli.json("compare", cli.table(a=a, b=b, g=g, y=y), *formulas)
    assert (result["rows"], result["rows_dropped"]) == (25, 15)
    complete = cli.table("complete.csv", a=a[15:], b=b[15:], g=g[15:], y=y[15:])
    expected = {f: cli.json("fit", f, complete)["log_bayes_factor"] for f in formulas}
    assert by_formula(result, "log_bayes_factor") == pytest.approx(expected)
    assert "25 rows that all models can use (15 with" in cli.text("compare", "data.csv", *formulas)


def test_huge_factors_stay_in_logs(cli):
    path = cli.table(x=X, y=Y, n=[1e8] * 6)
    arguments = ["compare", path, "y ~ 1", "y ~ x", "--counts", "n"]
    assert by_formula(cli.json(*arguments), "probability") == {"y ~ x": 1, "y ~ 1": 0}
    text = cli.text(*arguments)
    assert "very strong" in text
    assert "inf" not in text.lower()


def test_several_files(cli, d6):
    assert cli.json("compare", d6, d6, "y ~ x", "y ~ 1")["rows"] == 12


def test_logistic_models(cli):
    rng = np.random.default_rng(2)
    a, b = rng.normal(size=(2, 200))
    path = cli.table(a=a, b=b, y=(rng.random(200) < special.expit(a)).astype(int))
    formulas, family = ["y ~ a", "y ~ a + b", "y ~ b"], ["--family", "logistic"]
    expected = {f: cli.json("fit", f, path, *family)["log_evidence"] for f in formulas}
    result = cli.json("compare", path, *formulas, *family)
    assert by_formula(result, "log_evidence") == pytest.approx(expected)
    assert result["models"][0]["formula"] == "y ~ a"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["y ~ x", "log(y) ~ x"], "response"),
        (["y ~ x", "y ~ offset(x)"], "offset"),
        (["y ~ x", "y ~ 1", "--prior", "flat"], "improper"),
        (["y ~ x", "y ~ 1", "--coef", "x=normal(0,1)"], "improper"),
        (["y ~ x", "y ~ 1", "--family", "qda"], "no evidence"),
        (["y ~ poly(x, ?)"], "--degrees 1..8"),
        (["y ~ x", "--degrees", "1..3"], "needs a formula with a ?"),
        (["y ~ poly(x, ?)", "--degrees", "3..1"], "cannot read the degrees"),
        (["y ~ poly(x, ?)", "--degrees", "1,"], "cannot read the degrees"),
        (["x"], "then formulas"),
    ],
)
def test_meaningless_comparisons_are_refused(cli, d6, arguments, message):
    assert message in cli.error("compare", d6, *arguments, status=2)


@pytest.mark.parametrize(
    ("y", "message"), [(2 * X, "exactly"), ([3] * 6, "constant"), ([None] * 6, "no rows")]
)
def test_degenerate_data(cli, y, message):
    assert message in cli.error("compare", cli.table(x=X, y=y), "y ~ x", "y ~ 1", status=1)


def test_logistic_comparisons_speak_of_logistic_priors(cli):
    path = cli.table(x=range(8), y=[0, 0, 1, 0, 1, 0, 1, 1])
    compare = ("compare", path, "--family", "logistic", "y ~ x")
    assert cli.json(*compare, "y ~ 1")["prior"]["name"] == "gaussian"
    assert cli.error(*compare, "y ~ 0 + x").endswith("give both one\n")
