"""`credo select` against published values and brute force."""

import json

import numpy as np
import pytest
from helpers import field
from numpy.testing import assert_allclose
from subsets_oracle import Average


def simulate(rows, p, seed=1, noise=1.0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, p)) + 0.6 * rng.normal(size=(rows, 1)) + 2
    y = 3 + x[:, 0] - 0.4 * x[:, 2] + noise * rng.normal(size=rows)
    return {f"x{j}": x[:, j] for j in range(p)}, y


def check_against(result, oracle, rtol=1e-8):
    assert result["exact"] is True
    assert result["models_evaluated"] == len(oracle.fits)
    assert_allclose(field(result["terms"], "inclusion"), oracle.inclusion, rtol)
    for model, fit in zip(result["models"], oracle.fits, strict=False):
        assert model["terms"] == list(fit.terms)
        assert model["probability"] == pytest.approx(fit.probability, rtol)
        assert model["log_bayes_factor"] == pytest.approx(fit.log_bayes_factor, abs=rtol)
    p = oracle.x.shape[1]
    expected = [oracle.predict(np.zeros(p), noise=0)] * oracle.intercept
    means, sds = np.array(expected + [oracle.slope(j) for j in range(p)]).T
    assert_allclose((field(result["coefficients"], "mean") - means) / sds, 0, atol=rtol)
    assert_allclose(field(result["coefficients"], "sd"), sds, rtol)


def test_uscrime(cli, reference, isa):
    published = json.loads((reference / "published.json").read_text())["uscrime_g_prior"]
    options = ["--prior", "g", "--model-prior", "uniform", "--top", 3]
    result = cli.json("select", "y ~ .", reference / published["data"], *options)
    assert (result["rows"], result["exact"], result["models_evaluated"]) == (47, True, 2**15)
    for records, key, expected in [
        (result["terms"], "inclusion", published["inclusion_probabilities"]),
        (result["coefficients"][1:], "mean", published["posterior_means"]),
        (result["coefficients"][1:], "sd", published["posterior_sds"]),
    ]:
        assert {r["name"]: r[key] for r in records} == pytest.approx(expected, rel=1e-9)
    for model, expected in zip(result["models"], published["top_models"], strict=True):
        assert model["terms"] == expected["terms"]
        assert model["probability"] == pytest.approx(expected["probability"], rel=1e-10)
        assert model["log_bayes_factor"] == pytest.approx(expected["log_bayes_factor_vs_null"])
    assert result["median_model"] == ["M", "Ed", "Po1", "NW", "U2", "Ineq", "Prob"]


@pytest.fixture
def mixed(cli):
    """A table with a factor, and the columns of y ~ a + b + c + g + a:b + a:g."""
    rng = np.random.default_rng(3)
    a, b, c = rng.normal(size=(3, 50))
    g = rng.choice(["p", "q", "r"], 50)
    y = 10 * (a + 0.5 * a * b + 0.8 * (g == "q") + rng.normal(size=50))
    dummies = np.column_stack([g == "q", g == "r"]).astype(float)
    terms = {"a": a, "b": b, "c": c, "g": dummies, "a:b": a * b, "a:g": a[:, None] * dummies}
    return "y ~ a + b + c + g + a:b + a:g", cli.table(a=a, b=b, c=c, g=g, y=y), terms, y


@pytest.mark.parametrize(
    ("options", "settings"),
    [
        ([], {}),
        (["--prior", "g(20)", "--model-prior", "uniform"], {"g": 20, "uniform": True}),
        (["--always", "c,a : b"], {"always": ("a", "b", "c", "a:b")}),
    ],
)
def test_factors_and_interactions(cli, mixed, isa, options, settings):
    formula, path, terms, y = mixed
    check_against(cli.json("select", formula, path, *options), Average(terms, y, **settings))


def test_no_intercept(cli):
    terms, y = simulate(30, 5)
    result = cli.json("select", "y ~ 0 + .", cli.table(**terms, y=y))
    check_against(result, Average(terms, y, intercept=False))


def test_more_columns_than_rows(cli):
    terms, y = simulate(6, 9)
    result = cli.json("select", "y ~ .", cli.table(**terms, y=y), "--prior", "g")
    check_against(result, Average(terms, y, g=6))
    assert "at most 4 columns" in result["notes"][0]


@pytest.mark.parametrize(("p", "g", "tolerance"), [(6, 40, 1e-6), (6, None, 0.01), (13, 40, 0.02)])
def test_intervals_respect_the_mass_at_zero(cli, p, g, tolerance):
    terms, y = simulate(40, p)
    prior = ["--prior", "g" if g else "jzs", "--model-prior", "uniform"]
    result = cli.json("select", "y ~ .", cli.table(**terms, y=y), *prior)
    oracle = Average(terms, y, g=g, uniform=True)
    for j, row in enumerate(result["coefficients"][1:5]):
        lower, upper, positive = oracle.interval(j)
        assert_allclose([row["lower"], row["upper"]], [lower, upper], 0, tolerance * row["sd"])
        assert row["p_positive"] == pytest.approx(positive, abs=tolerance / 4)


def test_a_rare_term_has_the_interval_zero(cli):
    terms, y = simulate(20000, 4)
    row = cli.json("select", "y ~ .", cli.table(**terms, y=y))["coefficients"][2]
    assert 0 < row["inclusion"] < 0.025
    assert (row["lower"], row["upper"], row["map"]) == (0, 0, 0)
    assert row["sd"] > 0


def test_one_model_equals_fit(cli, mixed):
    formula, path, *_ = mixed
    average = cli.json("select", formula, path, "--always", "c,a:b,a:g", "--prior", "g")
    single = cli.json("fit", formula, path, "--prior", "g")
    assert average["noise_sd"] == pytest.approx(single["noise_sd"])
    for key in ("mean", "sd", "lower", "upper", "p_positive"):
        assert_allclose(
            field(average["coefficients"], key), field(single["coefficients"], key), 1e-7
        )


def test_predictions_and_draws_include_the_doubt_about_the_model(cli, mixed):
    formula, path, terms, y = mixed
    printed = cli.json("select", formula, path, "-o", "m.credo")
    assert cli.json("show", "m.credo") == printed
    oracle = Average(terms, y)
    new = cli.table("new.csv", a=[0, 3], b=[1, -2], c=[8, 0], g=["p", "r"])
    rows = [[0, 1, 8, 0, 0, 0, 0, 0], [3, -2, 0, 0, 1, -6, 0, 3]]
    predicted = cli.columns("predict", "m.credo", new)
    assert_allclose(
        np.c_[predicted["mean"], predicted["sd"]], [oracle.predict(r) for r in rows], 1e-8
    )
    assert_allclose(predicted["sd_model"], [oracle.predict(r, noise=0)[1] for r in rows], 1e-8)

    draws = cli.columns("sample", "m.credo", "-n", 20000)
    for row in printed["coefficients"]:
        values = draws[row["name"]]
        assert values.mean() == pytest.approx(row["mean"], abs=0.04 * row["sd"])
        assert values.std() == pytest.approx(row["sd"], rel=0.06)
        assert np.mean(values != 0) == pytest.approx(row["inclusion"], abs=0.015)
    assert draws["noise_sd"].mean() == pytest.approx(printed["noise_sd"]["mean"], rel=0.005)


def test_nearly_identical_columns_predict_accurately(cli):
    terms, y = simulate(40, 4)
    near = {**terms, "x3": terms["x0"] + 1e-9 * terms["x3"]}
    cli.text("select", "y ~ .", cli.table(**near, y=y), "-o", "m.credo", "--prior", "g")
    predicted = cli.columns("predict", "m.credo", "data.csv")
    oracle = Average(near, y, g=40)
    for fit in oracle.fits:  # The same spans, in columns that NumPy's inverse can cope with.
        if {"x0", "x3"} <= set(fit.terms):
            better = Average(terms, y, g=40, always=fit.terms)
            twin = next(f for f in better.fits if f.terms == fit.terms)
            fit.slopes, fit.inverse = twin.slopes, twin.inverse
            fit.columns = [4 if j == 3 else j for j in fit.columns]
    oracle.centre = np.append(oracle.centre, terms["x3"].mean())
    rows = np.column_stack([*near.values(), terms["x3"]])
    assert_allclose(predicted["sd_model"], [oracle.predict(r, noise=0)[1] for r in rows], 1e-4)


def test_update_and_merge_equal_one_run(cli):
    terms, y = simulate(60, 5)
    for name, part in (("a", slice(25)), ("b", slice(25, None))):
        path = cli.table(f"{name}.csv", **{k: v[part] for k, v in terms.items()}, y=y[part])
        cli.text("select", "y ~ .", path, "--always", "x1", "-o", f"{name}.credo")
    oracle = Average(terms, y, always=("x1",))
    check_against(cli.json("merge", "a.credo", "b.credo", "-o", "both.credo"), oracle)
    check_against(cli.json("update", "a.credo", "b.csv"), oracle)
    check_against(
        cli.json("show", "a.credo", "--prior", "g"), Average(terms, y, 60, always=("x1",))
    )


@pytest.mark.parametrize("prior", ["g", "jzs"])
def test_threads_change_no_bit(cli, prior):
    terms, y = simulate(100, 19)
    path = cli.table(**terms, y=y)
    runs = {
        cli.text("select", "y ~ .", path, "--prior", prior, "--json", "--threads", n)
        for n in (1, 2, 5)
    }
    assert len(runs) == 1


def test_units_offsets_and_baselines_change_nothing(cli, mixed):
    _, _, terms, y = mixed
    a, b, level = terms["a"], terms["b"], (terms["g"] @ [1, 2]).astype(int)
    plain = cli.table("plain.csv", a=a, b=b, g=np.array(list("pqr"))[level], y=y)
    moved = cli.table(
        "moved.csv", a=1e-60 * a, b=b + 1e6, g=np.array(list("zyx"))[level], y=1e70 * y
    )
    results = [cli.json("select", "y ~ a * g + b", path)["terms"] for path in (plain, moved)]
    assert_allclose(field(results[0], "inclusion"), field(results[1], "inclusion"), 1e-7)


def test_dependent_columns_are_scored_by_rank(cli, isa):
    rng = np.random.default_rng(5)
    start, other = rng.integers(0, 10**7, 60).astype(float), rng.normal(size=(60, 7))
    length = rng.integers(0, 30, 60).astype(float)
    terms = {"u": other[:, 0], "start": start, "end": start + length, "length": length}
    terms |= {"v": other[:, 1], "twin": other[:, 1], **{f"w{j}": other[:, j] for j in (2, 3, 4)}}
    y = 0.05 * length + 0.4 * other[:, 1] + other[:, 0] + rng.normal(size=60)
    result = cli.json("select", "y ~ .", cli.table(**terms, y=y), "--prior", "g")
    inclusion = field(result["terms"], "inclusion")
    assert_allclose(inclusion, Average(terms, y, g=60).inclusion, 1e-6)
    assert inclusion[4] == pytest.approx(inclusion[5], rel=1e-10)
    assert result["aliased"] == ["length", "twin"]


def test_a_constant_column_is_in_no_model(cli):
    terms, y = simulate(30, 3)
    result = cli.json("select", "y ~ .", cli.table(k=[7] * 30, **terms, y=y))
    assert_allclose(field(result["terms"], "inclusion"), [0, *Average(terms, y).inclusion], 1e-8)
    assert "'k' is constant" in result["notes"][0]


@pytest.mark.parametrize("noise", [0, 1e-10])
def test_a_perfect_fit_finds_its_terms(cli, noise):
    terms, y = simulate(200, 8, noise=noise)
    result = cli.json("select", "y ~ .", cli.table(**terms, y=y))
    assert_allclose(field(result["terms"], "inclusion"), [1, 0, 1, 0, 0, 0, 0, 0], atol=1e-6)
    assert_allclose(field(result["coefficients"], "mean")[:4], [3, 1, 0, -0.4], atol=1e-9)
    assert 0 < result["coefficients"][1]["sd"] < 1e-10


@pytest.mark.parametrize("prior", ["g", "jzs"])
def test_a_billion_rows_overflow_nothing(cli, prior):
    terms, y = simulate(50, 7)
    path = cli.table(**terms, y=y, n=[2e7] * 50)
    result = cli.json("select", "y ~ .", path, "--counts", "n", "--prior", prior)
    fit = cli.json("fit", "y ~ .", path, "--counts", "n", "--prior", prior)
    assert result["models"][0]["probability"] == pytest.approx(1)
    assert result["models"][0]["log_bayes_factor"] == pytest.approx(fit["log_bayes_factor"], 1e-12)
    for key in ("mean", "sd", "lower"):
        assert_allclose(field(result["coefficients"], key), field(fit["coefficients"], key), 1e-6)


def test_text(cli, mixed):
    text = cli.text("select", *mixed[:2], "--always", "c", "--top", 2)
    for part in ("Exact, over 13 models", "always", "Median model: a + b + c", "a:g[r]"):
        assert part in text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--prior", "ridge"], "takes the prior jzs or g"),
        (["--prior", "g(-1)"], "must be positive"),
        (["--prior", "jzs(1e200)"], "must lie between"),
        (["--noise-sd", 1], "estimates the noise"),
        (["--coef", "x=normal(0,1)"], "--coef"),
        (["--model-prior", "unifrom"], "uniform"),
        (["--always", "z"], "unknown term 'z'"),
    ],
)
def test_bad_usage(cli, d6, options, message):
    assert message in cli.error("select", "y ~ x", d6, *options, status=2)


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        ([], [], "no rows"),
        ([1, 2, 3], [1, 3, 2], "at least 4 rows"),
        ([1, 2, 3, 4], [2] * 4, "constant"),
    ],
)
def test_degenerate_data(cli, x, y, message):
    assert message in cli.error("select", "y ~ x", cli.table(x=x, y=y), status=1)


def test_without_an_intercept_inclusion_does_not_depend_on_a_baseline(cli):
    rng = np.random.default_rng(5)
    a, b = rng.choice(list("pq"), 40), rng.integers(0, 3, 40)
    y = b + rng.normal(size=40)
    first, second = (
        [
            t["inclusion"]
            for t in cli.json("select", "y ~ 0 + a + factor(b)", cli.table(y=y, a=a, b=sign * b))[
                "terms"
            ]
        ]
        for sign in (1, -1)
    )
    assert first == pytest.approx(second)
