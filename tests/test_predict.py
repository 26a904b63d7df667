"""Predictions and draws, against least squares written out in NumPy."""

import numpy as np
import pytest
from helpers import assert_close
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats


def flat_prediction(design, y, new, level=0.95):
    q, r = np.linalg.qr(design)
    df = len(y) - design.shape[1]
    slopes = np.linalg.solve(r, q.T @ y)
    noise2 = np.sum((y - design @ slopes) ** 2) / df
    model2 = noise2 * np.sum(np.linalg.solve(r.T, new.T) ** 2, axis=0)
    reach = stats.t.ppf((1 + level) / 2, df) * np.sqrt(noise2 + model2)
    spread2, mean = df / (df - 2), new @ slopes
    return {
        "mean": mean,
        "sd": np.sqrt(spread2 * (noise2 + model2)),
        "lower": mean - reach,
        "upper": mean + reach,
        "sd_noise": np.full(len(new), np.sqrt(spread2 * noise2)),
        "sd_model": np.sqrt(spread2 * model2),
    }


@pytest.mark.parametrize("p", [1, 3, 8, 13, 33])
def test_dense_columns(cli, isa, p):
    rng = np.random.default_rng(p)
    x = rng.normal(5, 2, (211, p))
    y = x.sum(axis=1) + rng.normal(0, 10, 211)
    data = cli.table(y=y, **{f"x{j}": x[:, j] for j in range(p)})
    cli.text("fit", "y ~ .", data, "-o", "m")
    design = np.column_stack([np.ones(211), x])
    got, expected = (
        cli.columns("predict", "m", data, "--level", 0.8),
        flat_prediction(design, y, design, 0.8),
    )
    assert list(got) == list(expected)
    for name in expected:
        assert_close(got[name], expected[name])


@pytest.mark.parametrize(("offset", "rtol"), [(0, 1e-9), (1e8, 1e-6)])
def test_factors_and_their_interactions(cli, isa, offset, rtol):
    rng = np.random.default_rng(1)
    g, h = rng.integers(0, 30, 900), rng.integers(0, 4, 900)
    x = rng.integers(-64, 64, 900) / 16
    y = 50 + g / 10 + x * h + rng.normal(size=900)
    data = cli.table(y=y, x=x + offset, g=[f"g{i}" for i in g], h=[f"h{i}" for i in h])
    cli.text("fit", "y ~ g + x * h", data, "-o", "m")
    design = np.column_stack([np.eye(30)[g], np.eye(4)[h][:, 1:], np.eye(4)[h] * x[:, None]])
    got = cli.columns("predict", "m", data)
    for name, expected in flat_prediction(design, y, design).items():
        assert_close(got[name], expected, rtol)


def test_each_input_row_gets_an_output_row(cli):
    cli.table(x=range(12), g=list("ab") * 6, y=np.arange(12.0) ** 1.5)
    cli.text("fit", "y ~ x + g", "data.csv", "-o", "m")
    new = cli.table("new.csv", id=[1, 2, 3, 4], g=["a", "b", "c", "b"], x=[1, None, 3, 4])
    assert all(
        word in cli.error("predict", "m", new, status=1) for word in ("line 4", "'g'", "'c'")
    )
    got = cli.columns("predict", "m", new, "--unseen", "missing", "--keep", "id")
    assert_array_equal(got.pop("id"), [1, 2, 3, 4])
    for column in got.values():
        assert_array_equal(np.isnan(column), [False, True, True, False])
    rows = cli.json("predict", "m", new, "--unseen", "missing", "--only", "upper,mean")
    assert rows[1] == {"upper": None, "mean": None}
    assert rows[3] == {"upper": got["upper"][3], "mean": got["mean"][3]}


def test_a_log_response_maps_back(cli, d6):
    cli.text("fit", "log(y) ~ x", d6, "-o", "m")
    logged, original = (
        cli.columns("predict", "m", d6),
        cli.columns("predict", "m", d6, "--original-scale"),
    )
    assert list(original) == ["median", "lower", "upper"]
    for name, source in zip(original, ["mean", "lower", "upper"], strict=True):
        assert_close(original[name], np.exp(logged[source]))
    cli.text("fit", "I(y^2) ~ x", d6, "-o", "m")
    assert "I(y^2)" in cli.error("predict", "m", d6, "--original-scale", status=2)


def test_a_column_that_is_left_out_claims_no_certainty(cli):
    data = cli.table(
        y=[1, 3, 2, 5, 4, 7, 6, 9], a=range(8), b=range(0, 16, 2), up=[0, 1, 0, 0, 1, 0, 1, 1]
    )
    for args in (["y ~ a + b"], ["up ~ a + b", "--family", "logistic"]):
        kept, left_out = cli.json("fit", args[0], data, *args[1:])["coefficients"][1:]
        assert kept["sd"] > 0
        assert [left_out[key] for key in ("mean", "sd", "lower", "upper")] == [0, None, None, None]


def test_a_row_that_breaks_an_alias_is_as_uncertain_as_the_response(cli):
    rng = np.random.default_rng(2)
    a = rng.integers(0, 50, 60)
    y = 3 * a + rng.normal(size=60)
    assert cli.json("fit", "y ~ a + b", cli.table(y=y, a=a, b=2 * a + 1), "-o", "m")["aliased"] == [
        "b"
    ]
    sd = cli.columns("predict", "m", cli.table("new.csv", a=[10, 10], b=[21, 22]))["sd"]
    assert sd[0] < 1.5 < y.std(ddof=1) <= sd[1]


def test_noise_follows_a_new_rows_weight(cli):
    rng = np.random.default_rng(3)
    w = rng.uniform(10, 50, 40)
    cli.text(
        "fit",
        "y ~ x",
        cli.table(x=range(40), y=rng.normal(size=40), w=w),
        "--weights",
        "w",
        "-o",
        "m",
    )
    average = cli.columns("predict", "m", cli.table("a.csv", x=[1]))["sd_noise"][0]
    weighted = cli.columns("predict", "m", cli.table("b.csv", x=[1, 1], w=[w.mean(), 4 * w.mean()]))
    assert_close(weighted["sd_noise"], [average, average / 2])


def test_output_is_the_same_for_any_number_of_threads(cli, d6):
    cli.text("fit", "y ~ x", d6, "-o", "m")
    x = np.random.default_rng(4).normal(size=400_000)
    new = cli.table("new.csv", x=x)
    for args in (
        ["predict", "m", new, "--only", "mean"],
        ["sample", "m", "-n", 30_000],
        ["sample", "m", new, "-n", 1, "--noise"],
    ):
        assert len({cli.text(*args, "--threads", threads) for threads in (1, 2, 5)}) == 1
    assert_allclose(
        cli.columns("predict", "m", new, "--only", "mean")["mean"], 0.12 + 169 / 175 * x, atol=1e-12
    )


def test_draws_of_the_curve_are_the_draws_of_the_coefficients(cli):
    cli.table(x=range(12), g=list("ab") * 6, y=np.arange(12.0) ** 1.5)
    cli.text("fit", "y ~ x + g", "data.csv", "-o", "m")
    new = cli.table("new.csv", x=[2, None, 30], g=["a", "a", "b"])
    w = cli.columns("sample", "m", "-n", 50, "--seed", 7)
    curves = np.column_stack(list(cli.columns("sample", "m", new, "-n", 50, "--seed", 7).values()))
    assert_allclose(curves[0], w["(Intercept)"] + 2 * w["x"], atol=1e-12)
    assert np.isnan(curves[1]).all()
    assert_close(curves[2], w["(Intercept)"] + 30 * w["x"] + w["g[b]"])
    assert not np.any(cli.columns("sample", "m", "-n", 50, "--seed", 8)["x"] == w["x"])


def test_draws_with_noise_follow_the_predictive_t(cli, d6):
    cli.text("fit", "y ~ x", d6, "-o", "m")
    draws = np.concatenate(
        list(cli.columns("sample", "m", cli.table(x=[3.5]), "-n", 20_000, "--noise").values())
    )
    scale = (4.26373271 - 3.5) / stats.t.ppf(0.975, 4)
    assert stats.kstest(draws, stats.t(4, 3.5, scale).cdf).pvalue > 1e-3


def test_draws_at_a_row_that_breaks_an_alias_spread_as_predictions_do(cli):
    a = np.arange(12.0)
    data = cli.table(y=a + np.sin(a), won=[0, 1, 0, 0, 1, 0, 1, 0, 1, 1, 0, 1], a=a, b=2 * a)
    new = cli.table("new.csv", a=[3, 3], b=[6, 7])
    for fit in (["y ~ a + b"], ["won ~ a + b", "--family", "logistic"]):
        cli.text("fit", *fit, data, "-o", "m")
        expected = cli.columns("predict", "m", new, "--interval", "mean", "--level", 0.8)
        draws = np.array(list(cli.columns("sample", "m", new, "-n", 20000).values()))
        inside = (draws > expected["lower"]) & (draws < expected["upper"])
        assert inside.mean(axis=0) == pytest.approx([0.8, 0.8], abs=0.01)


def test_a_row_of_totals_is_predicted_like_any_other(cli, d6):
    cli.text("fit", "y ~ x", d6, "-o", "m")
    new = cli.table("new.csv", name=["a", "b", "c", "Total"], x=[0, 1, 2.5, 3.5])
    assert cli.columns("predict", "m", new)["mean"][3] == pytest.approx(3.5)


def test_a_row_of_nothing_but_gaps_keeps_its_place(cli, d6):
    cli.text("fit", "y ~ x", d6, "-o", "m")
    for repeats in (1, 100_000):
        rows = "x,z\n" + ",\n3.5,a\n,\n\n3.5,b\n" * repeats + ",\n,\n"
        mean = cli.columns("predict", "m", "-", "--only", "mean", stdin=rows)["mean"]
        np.testing.assert_allclose(mean, [np.nan, 3.5] * 2 * repeats)


def test_a_coefficient_never_shares_a_name_with_another_column_of_draws(cli):
    random = np.random.default_rng(2)
    group, noise_sd = random.normal(size=(2, 40))
    y = 5 * group - 3 * noise_sd + random.normal(scale=0.01, size=40)
    data = cli.table(y=y, group=group, noise_sd=noise_sd, site=["p", "q"] * 20)
    cli.text("fit", "y ~ group + noise_sd", data, "--by", "site", "-o", "m.credo")
    draws = cli.columns("sample", "m.credo", "--draws", 2)
    assert list(draws) == ["(group)", "(Intercept)", "group", "noise_sd", "(noise_sd)"]
    assert draws["(group)"] == ["p", "p", "q", "q"]
    assert_allclose(draws["group"], 5, atol=0.1)
    assert_allclose(draws["noise_sd"], -3, atol=0.1)
