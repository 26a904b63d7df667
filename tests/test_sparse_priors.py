"""The priors ard and laplace, against published values, quadrature and simulation."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import gammaln
from sklearn.linear_model import Lasso

from tests.test_path import correlated, unit_columns, write

both = pytest.mark.parametrize("prior", ["ard", "laplace"])


def column(fit, key):
    return np.array([row[key] for row in fit["coefficients"]], float)


def log_evidence(z, y, ratios, noise_sd):
    """From the covariance of all the rows, with a flat intercept."""
    n, centred = len(y), y - y.mean()
    covariance = np.eye(n) + z * ratios @ z.T
    squares, half = centred @ np.linalg.solve(covariance, centred), (n - 1) / 2
    rest = -(np.linalg.slogdet(covariance)[1] + np.log(n)) / 2
    if noise_sd:
        return rest - half * np.log(2 * np.pi * noise_sd**2) - squares / noise_sd**2 / 2
    return rest + gammaln(half) - half * np.log(np.pi * squares)


@pytest.mark.parametrize("noise_sd", [None, 1.5])
@pytest.mark.parametrize(("n", "p"), [(60, 12), (25, 50)])
def test_ard_is_at_a_peak_of_the_evidence(cli, n, p, noise_sd):
    x, y = correlated(3, n, p)
    known = ["--noise-sd", noise_sd] if noise_sd else []
    fit = cli.json("fit", "y ~ .", write(cli, x, y), "--prior", "ard", *known)
    z, norms = unit_columns(x)
    prior_sd = np.array([row["prior_sd"] for row in fit["coefficients"][1:]])
    kept, means = prior_sd > 0, column(fit, "mean")[1:] * norms
    assert 0 < kept.sum() < p
    assert fit["pruned"] == [f"x{j}" for j in np.flatnonzero(~kept)]
    assert np.all(column(fit, "sd") > 0)

    # At the peak each mean is its prior variance times its column's product with the residual.
    pull = z.T @ (y - y.mean() - z @ means)
    variances = (prior_sd * norms) ** 2
    noise = np.median(variances[kept] * pull[kept] / means[kept])
    assert_allclose(means, variances / noise * pull, rtol=1e-6)
    ratios = variances / noise
    peak = log_evidence(z, y, ratios, noise_sd)
    assert fit["log_evidence"] == pytest.approx(peak, abs=1e-7)
    price = np.log(max(2 * p / (n - 1), 1))
    for j in range(p):
        trials = [0, ratios[j] * 0.99, ratios[j] * 1.01] if kept[j] else np.logspace(-2, 4, 13)
        for trial in trials:
            moved = log_evidence(z, y, np.where(np.arange(p) == j, trial, ratios), noise_sd)
            assert moved - price * (int(trial > 0) - int(kept[j])) < peak + 1e-8


@pytest.mark.parametrize("prior", ["lambda=0.237", "shape=1,rate=1.78"])
def test_the_bayesian_lasso_of_the_diabetes_data(cli, reference, prior, isa):
    source = json.loads((reference / "published.json").read_text())["diabetes_bayesian_lasso"]
    expected = source["recomputed"]["gamma_hyperprior" if "," in prior else "lambda_fixed_at_0_237"]
    data = np.loadtxt(reference / source["data"], delimiter=",", skiprows=1)
    fit = cli.json("fit", "Y ~ .", reference / source["data"], "--prior", f"laplace({prior})")
    assert fit["sampler"]["r_hat"] < 1.01
    assert fit["sampler"]["effective_size"] > 2000
    z, norms = unit_columns(data[:, :-1])
    pairs = [(fit["noise_sd"], 1, expected["sigma"])]
    pairs += zip(fit["coefficients"][1:], norms, expected["coefficients"].values(), strict=True)
    if "," in prior:
        pairs.append((fit["lambda"], 1, expected["lambda"]))
        assert fit["lambda"]["median"] == pytest.approx(0.279, abs=0.01)
    for ours, norm, theirs in pairs:
        ends = [theirs["lower95"], theirs["upper95"]]
        # About four Monte Carlo errors of a 2.5% point.
        assert_allclose([ours["lower"] * norm, ours["upper"] * norm], ends, atol=np.ptp(ends) / 20)

    assert fit["map_penalty"] == pytest.approx(fit["prior"]["lambda"] * 54.3, rel=0.01)
    lasso = Lasso(alpha=fit["map_penalty"] / 442, tol=1e-14, max_iter=100_000).fit(z, data[:, -1])
    assert_allclose(column(fit, "map")[1:] * norms, lasso.coef_, rtol=1e-7)


def test_laplace_equals_quadrature_with_one_column(cli):
    x, y = np.arange(1.0, 9), np.array([1.1, 0.2, 3.2, 1.8, 0.3, 3.7, 2.0, 2.9])
    fit = cli.json("fit", "y ~ 0 + x", cli.table(x=x, y=y), "--prior", "laplace")
    norm = np.linalg.norm(x)
    b, sd, rate = np.meshgrid(
        np.linspace(-6, 16, 300), np.geomspace(0.3, 15, 80), np.geomspace(1e-4, 1e2, 80)
    )
    squares = y @ y - 2 * b * (x @ y) / norm + b * b
    density = sd**-9 * rate * np.exp(-squares / sd**2 / 2 - rate * abs(b) / sd)
    density /= rate / 0.5 + 0.5 / rate
    mean = np.average(b, weights=density)
    spread = np.sqrt(np.average((b - mean) ** 2, weights=density))
    assert column(fit, "mean") * norm == pytest.approx(mean, abs=0.06 * spread)
    assert column(fit, "sd") * norm == pytest.approx(spread, rel=0.06)
    assert fit["noise_sd"]["mean"] == pytest.approx(np.average(sd, weights=density), rel=0.02)


def coverage(cli, prior, groups, n, p, draw_truth):
    """For each slope, the share of simulated tables whose 80% interval holds the truth."""
    rng = np.random.default_rng(11)
    x = rng.normal(size=(n, p)) + rng.normal(size=(n, 1))
    truth = 10 * np.array([draw_truth(rng) for _ in range(groups)]) / unit_columns(x)[1]
    y = truth @ x.T + 10 * rng.normal(size=(groups, n))
    data = write(cli, np.tile(x, (groups, 1)), y.ravel(), g=np.repeat(range(groups), n))
    fits = cli.json("fit", "y ~ .", data, "--by", "g", "--prior", prior, "--level", 0.8)["groups"]
    lower, upper = (np.array([column(f, end)[1:] for f in fits]) for end in ("lower", "upper"))
    truth = truth[[int(fit["group"]) for fit in fits]]
    return ((lower <= truth) & (truth <= upper)).mean(axis=0)


@pytest.mark.parametrize(("n", "p"), [(12, 4), (6, 8)])
@pytest.mark.parametrize("learnt", [False, True])
def test_laplace_covers_a_truth_drawn_from_its_prior(cli, n, p, learnt):
    def truth(rng):
        rate = abs(rng.standard_cauchy()) * np.sqrt(2 * p / n) if learnt else 0.5
        return rng.laplace(0, 1 / rate, p)

    prior = "laplace" if learnt else "laplace(0.5)"
    assert coverage(cli, prior, 120, n, p, truth).mean() == pytest.approx(0.8, abs=0.06)


def test_ard_keeps_the_columns_of_an_exact_fit(cli):
    x, z = np.arange(1990.0, 2021), np.random.default_rng(1).normal(size=31)
    fit = cli.json("fit", "y ~ .", cli.table(x=x, z=z, y=2 * x), "--prior", "ard")
    assert fit["pruned"] == ["z"]
    assert fit["coefficients"][1]["prior_sd"] == pytest.approx(2)


def test_ard_covers_the_weak_effects_that_it_often_prunes(cli):
    assert np.all(coverage(cli, "ard", 400, 80, 5, lambda _: [0, 0.5, 1, 2, 8]) > 0.7)


@both
def test_units_and_offsets_only_rescale_the_answer(cli, prior):
    x, y = correlated(2, 40, 5)
    units = np.array([1e-6, 1, 1e3, 100, 1e6])
    plain = cli.json("fit", "y ~ .", write(cli, x, y), "--prior", prior)
    scaled = cli.json("fit", "y ~ .", write(cli, x * units, 1000 * y + 1e8), "--prior", prior)
    for key in ("mean", "sd", "map", "lower", "upper"):
        assert_allclose(column(scaled, key)[1:] * units / 1000, column(plain, key)[1:], rtol=1e-4)


@both
@pytest.mark.parametrize(("formula", "n"), [("y ~ .", 60), ("y ~ 0 + .", 60), ("y ~ .", 12)])
def test_draws_and_predictions_agree_with_the_table(cli, prior, formula, n):
    x, y = correlated(4, n, 14)
    x[:, 3] = 0
    fit = cli.json("fit", formula, write(cli, x, y), "--prior", prior, "-o", "m")
    assert fit["aliased"] == ["x3"]
    assert cli.json("show", "m")["coefficients"] == fit["coefficients"]
    *draws, _ = cli.columns("sample", "m", "-n", 4000).values()
    assert len(set(draws[-1])) == 4000
    sds = np.array([0 if c["name"] == "x3" else c["sd"] for c in fit["coefficients"]], float)
    assert np.all(abs(np.mean(draws, axis=1) - column(fit, "mean")) <= 0.1 * sds)
    assert_allclose(np.std(draws, axis=1), sds, rtol=0.15)
    curves = (x if "0" in formula else np.c_[np.ones(n), x]) @ draws
    assert_allclose(cli.columns("predict", "m", "data.csv")["sd_model"], curves.std(1), rtol=0.15)


def test_laplace_depends_on_the_seed_and_not_on_the_threads(cli):
    command = ["fit", "y ~ .", write(cli, *correlated(5, 30, 9)), "--prior", "laplace"]
    assert cli.json(*command, "--threads", 1) == cli.json(*command, "--threads", 3)
    assert cli.json(*command, "--seed", 1) != cli.json(*command, "--seed", 2)


@both
def test_degenerate_tables(cli, prior):
    def fit(**columns):
        return cli.json("fit", "y ~ .", cli.table(**columns), "--prior", prior)

    x, z = np.arange(8.0), np.array([3.0, 1, 4, 1, 5, 9, 2, 6])
    assert_allclose(column(fit(x=x, y=np.full(8, 2)), "mean"), [2, 0])
    assert_allclose(column(fit(x=np.ones(8), y=x), "mean"), [3.5, 0])
    assert_allclose(column(fit(x=x, z=z, y=1 + 2 * x), "mean"), [1, 2, 0], atol=1e-12)
    assert_allclose(column(fit(x=x, y=1 + 2 * x + 1e-10 * z), "mean"), [1, 2], rtol=1e-8)
    assert np.all(np.isfinite(column(fit(x=[1, 2], z=[5, 3], y=[1, 3]), "upper")))
    copies = fit(x=x, copy=x, y=2 * x + z / 10)
    assert column(copies, "mean")[1:].sum() == pytest.approx(2.05, abs=0.05)
    assert np.all(column(copies, "sd")[1:] > 0.1)
    assert "too few rows" in cli.error("fit", "y ~ x", cli.table(x=[1], y=[2]), "--prior", prior)


@both
def test_refusals(cli, d6, prior):
    assert "cannot rank" in cli.error("compare", d6, "y ~ x", "y ~ 1", "--prior", prior, status=2)
    assert prior in cli.error("fit", "y ~ x", d6, "--prior", f"{prior}(shape=1)", status=2)
