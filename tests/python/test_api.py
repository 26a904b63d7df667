"""The package gives what the command gives, and behaves as Python objects should."""

import copy
import multiprocessing
import os
import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import credo
import numpy as np
import pandas as pd
import pytest

PENGUINS = Path(__file__).resolve().parents[2] / "examples" / "penguins.csv"
MASS = "body_mass_g ~ flipper_length_mm + species"
D6 = {"x": [1, 2, 3, 4, 5, 6], "y": [1.1, 1.9, 3.2, 3.8, 5.3, 5.7]}


def flags(options):
    for name, value in options.items():
        yield "--" + name.replace("_", "-")
        if value is not True:
            yield value


def assert_same_columns(ours, theirs):
    assert list(ours) == list(theirs)
    for name, column in ours.items():
        cells = [cell or "" for cell in column] if column.dtype == object else column
        np.testing.assert_array_equal(cells, theirs[name])


def test_worked_values():
    model = credo.fit("y ~ x", D6)
    slope = model.to_dict()["coefficients"][1]
    assert (slope["lower"], slope["upper"]) == pytest.approx((0.79669005, 1.13473852))
    middle = model.predict({"x": 3.5}, interval="mean")
    assert (*middle["lower"], *middle["upper"]) == pytest.approx((3.21134, 3.78866), abs=1e-5)
    assert (model.formula, model.family, model.inputs, model.rows) == (
        "y ~ x",
        "gaussian",
        ("x",),
        6,
    )
    known = model.with_prior(coef={"x": "normal(2,0.1)"}, noise_sd=0.25)
    assert known.coefficients()["mean"][1] == pytest.approx(1.2379, abs=1e-4)


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        (MASS, {}),
        (MASS, {"prior": "ridge", "weights": "bill_depth_mm"}),
        (MASS, {"prior": "normal(alpha=2)", "shrink_intercept": True, "counts": "year"}),
        (MASS, {"coef": "flipper_length_mm=normal(40,1)", "noise_sd": 400}),
        (MASS, {"by": "island", "forget": 0.99}),
        ("sex ~ body_mass_g + species", {"family": "logistic"}),
        ("species ~ body_mass_g + bill_length_mm", {"family": "qda"}),
    ],
)
def test_fit_and_predict_equal_the_command(cli, formula, options):
    expected = cli.json("fit", formula, PENGUINS, "-o", "theirs.credo", *flags(options))
    model = credo.fit(formula, PENGUINS, **options)
    assert model.to_dict() == expected
    assert credo.fit(formula, pd.read_csv(PENGUINS), **options).to_dict() == expected
    assert credo.load(cli.folder / "theirs.credo").to_dict() == expected
    model.save(cli.folder / "ours.credo")
    assert model.summary(level=0.5).to_dict() == cli.json("show", "ours.credo", "--level", 0.5)
    assert model.to_text() == cli.text("show", "ours.credo")
    assert_same_columns(
        model.predict(PENGUINS, keep=["sex"], level=0.8),
        cli.columns("predict", "ours.credo", PENGUINS, "--keep", "sex", "--level", 0.8),
    )


def test_draws_equal_the_command(cli, d6):
    model = credo.fit("y ~ x", D6)
    model.save(cli.folder / "m")
    assert_same_columns(model.sample(5, seed=3), cli.columns("sample", "m", "-n", 5, "--seed", 3))
    assert_same_columns(
        model.sample(4, D6, noise=True), cli.columns("sample", "m", d6, "-n", 4, "--noise")
    )


def test_check_equals_the_command(cli):
    model = credo.fit(MASS, PENGUINS)
    model.save(cli.folder / "m")
    assert model.check(PENGUINS, top=2).to_dict() == cli.json("check", "m", PENGUINS, "--top", 2)
    assert model.check(PENGUINS, new=True).to_dict() == cli.json("check", "m", PENGUINS, "--new")


def test_compare_and_select_equal_the_command(cli):
    formula = "body_mass_g ~ poly(flipper_length_mm, ?)"
    compared = credo.compare(PENGUINS, [formula, MASS], degrees=range(1, 4))
    assert compared.to_dict() == cli.json("compare", PENGUINS, formula, MASS, "--degrees", "1..3")
    options = {"model_prior": "uniform", "always": "sex", "top": 3}
    selected = credo.select("body_mass_g ~ .", PENGUINS, **options)
    assert selected.to_dict() == cli.json("select", "body_mass_g ~ .", PENGUINS, *flags(options))


@pytest.mark.parametrize(
    "prior", ["flat", "normal", "ridge", "nig", "g", "jzs", "ard", "laplace", "select"]
)
def test_the_coefficient_table_equals_the_record(prior):
    if prior == "select":
        model = credo.select(MASS, PENGUINS)
    else:
        model = credo.fit(MASS, PENGUINS, prior=prior)
    table, records = model.coefficients(), model.to_dict()["coefficients"]
    for column in ("name", "mean", "sd", "lower", "upper"):
        assert list(table[column]) == [record[column] for record in records]


@pytest.mark.parametrize("options", [{}, {"ridge": True}, {"penalty": 0}])
def test_path_equals_the_command(cli, options):
    path = credo.path(MASS, PENGUINS, **options)
    assert_same_columns(path, cli.columns("path", MASS, PENGUINS, *flags(options)))
    assert path.to_dict() == cli.json("path", MASS, PENGUINS, *flags(options))


def test_rates_in_every_spelling(cli):
    expected = cli.json("rate", "A=100/1000", "B=123/1000")
    assert expected["priors"][0]["arms"][1]["p_best"] == pytest.approx(0.94860547)
    assert credo.rate(A=(100, 1000), B=(123, 1000)).to_dict() == expected
    assert credo.rate({"A": [100, 1000]}, B="123/1000").to_dict() == expected
    totals = {"arm": ["A", "B"], "won": [100, 123], "n": [1000, 1000]}
    assert credo.rate("won ~ arm", totals, trials="n")["priors"] == expected["priors"]
    priors = ["beta(2,2)", "grid(1/6,1/2,5/6)"]
    expected = cli.json("rate", "6/10", "--next", 3, *(f"--prior={prior}" for prior in priors))
    for arm in [(6, 10), ((6, 10),), ("6/10",)]:
        assert credo.rate(*arm, prior=priors, next=3).to_dict() == expected


def test_update_is_in_place_and_merge_is_not():
    frame = pd.read_csv(PENGUINS)
    whole = credo.fit(MASS, frame).coefficients()["mean"]
    model = credo.fit(MASS, frame[:100])
    before = copy.copy(model)
    assert model.update(frame[100:]) is model
    assert (before.rows, model.rows) == (99, 342)
    np.testing.assert_allclose(model.coefficients()["mean"], whole, rtol=1e-11)
    with pytest.raises(ValueError, match="species"):
        model.update(frame.drop(columns="species"))
    assert model.rows == 342

    parts = (frame[:0], frame[:1], frame[1:200], frame[200:])
    shards = [pickle.loads(pickle.dumps(credo.fit(MASS, p, summary_only=True))) for p in parts]
    assert "unsolved" in repr(shards[1])
    np.testing.assert_allclose(credo.merge(shards).coefficients()["mean"], whole, rtol=1e-11)


def test_like_lets_learned_terms_merge():
    rng = np.random.default_rng(0)
    a, b = ({"x": rng.random(30), "y": rng.random(30)} for _ in "ab")
    first = credo.fit("y ~ ns(x, 3)", a)
    with pytest.raises(ValueError, match="like"):
        credo.merge([first, credo.fit("y ~ ns(x, 3)", b)])
    assert credo.merge([first, credo.fit("y ~ ns(x, 3)", b, like=first)]).rows == 60


def test_updates_from_many_threads_all_count():
    model = credo.fit("y ~ x", D6)
    rows = {name: np.tile(values, 2000) for name, values in D6.items()}

    def work(_):
        return model.update(rows).predict({"x": [3.5]})["mean"][0]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(100))) == pytest.approx([3.5] * 100)
    assert model.rows == 6 + 100 * 12000


def fit_many_rows(seed):
    return credo.fit("x0 ~ .", np.random.default_rng(seed).random((300_000, 3)), threads=2)


def test_use_after_fork():
    expected = fit_many_rows(0).to_bytes()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(fit_many_rows, [0]).get(60).to_bytes() == expected


def test_a_long_call_lets_threads_run_and_stops_on_ctrl_c():
    endless = {"y": np.broadcast_to(1.0, 10**13)}
    threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        credo.fit("y ~ 1", endless)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda m: credo.fit("y ~ xx", D6), ValueError, "did you mean 'x'"),
        (lambda m: credo.fit("y ~ x", D6, prior="rigde"), ValueError, "ridge"),
        (lambda m: credo.fit("y ~ x", D6, forget=0), ValueError, "forget must be a number above 0"),
        (lambda m: credo.fit("y ~ x", D6, weights=[1] * 6), TypeError, "weights must be a string"),
        (lambda m: credo.fit("y ~ x\0", D6), ValueError, "NUL"),
        (lambda m: credo.fit(D6, "y ~ x"), (TypeError, OSError), "y ~ x|string"),
        (lambda m: m.sample(0), ValueError, "n must be a whole number above 0"),
        (lambda m: m.sample(seed=-1), ValueError, "seed must be"),
        (lambda m: m.predict(D6, level=95), ValueError, "95"),
        (lambda m: credo.merge([m, "m.credo"]), TypeError, "expected a credo.Model"),
        (lambda m: credo.Model.from_bytes(m.to_bytes()[:-1]), ValueError, "damaged|short"),
        (lambda m: credo.rate(A=5), TypeError, "an arm is"),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=message):
        call(credo.fit("y ~ x", D6))


def test_columns_convert_and_print():
    model = credo.fit("y ~ x", D6)
    rows = model.predict({"x": [1, None], "id": ["<a>", None]}, keep="id", only=["mean"])
    assert repr(rows) == " id     mean\n<a>  1.08571\n         nan"
    assert "&lt;a&gt;" in rows._repr_html_()
    assert rows.to_polars().row(1) == (None, None)
    assert list(rows.to_pandas()) == ["id", "mean"]
    assert rows.to_numpy().shape == (2, 1)
    assert model.predict({"x": []}).rows == 0


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_a_classifiers_check_counts_the_rows_of_groups_with_no_fit():
    data = {"y": [0, 1] * 10 + [1] * 3, "x": np.sin(range(23)), "g": ["a"] * 20 + ["b"] * 3}
    checked = credo.fit("y ~ x", data, family="logistic", by="g").check(data)
    assert checked["rows"] == 20
    assert "rows whose group or level has no fit are left out: 3 here" in checked.notes


def test_draws_convert_to_arviz():
    model = credo.fit("body_mass_g ~ flipper_length_mm", PENGUINS, by="species")
    slopes = model.sample(400).to_arviz().posterior["flipper_length_mm"]
    assert dict(slopes.sizes) == {"chain": 1, "draw": 400, "group": 3}
    expected = model.coefficients()
    assert float(slopes.sel(group="Gentoo").mean()) == pytest.approx(expected["mean"][-1], abs=1)
    data = {"y": np.sin(range(20)), "group": np.arange(20), "by": ["a", "b"] * 10}
    slopes = credo.fit("y ~ group", data, by="by").sample(5).to_arviz().posterior["group"]
    assert dict(slopes.sizes) == {"chain": 1, "draw": 5, "(group)": 2}
    curve = credo.fit("y ~ x", D6).sample(10, D6).to_arviz().posterior["curve"]
    assert dict(curve.sizes) == {"chain": 1, "draw": 10, "row": 6}


def test_the_covariance_keeps_its_names_beside_a_coefficient_called_name():
    data = {"y": [1.1, 1.9, 3.2, 3.8, 5.3, 5.7], "name": [1.0, 2, 3, 4, 5, 6]}
    covariance = credo.fit("y ~ name", data).covariance()
    assert list(covariance) == ["(name)", "(Intercept)", "name"]
    assert list(covariance["(name)"]) == ["(Intercept)", "name"]
