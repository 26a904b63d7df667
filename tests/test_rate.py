"""`credo rate` from counts and sequences: worked values, discrete priors, forecasts, refusals."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy import stats


def prior_of(cli, *args):
    (prior,) = cli.json("rate", *args)["priors"]
    return prior


def arm_of(cli, *args):
    (arm,) = prior_of(cli, *args)["arms"]
    return arm


def prose(cli, *args):
    return " ".join(cli.text("rate", *args).split())


def test_six_of_ten(cli):
    prior = prior_of(cli, "6/10", "--prior", "beta(2,2)")
    (arm,) = prior["arms"]
    assert (arm["successes"], arm["trials"], arm["alpha"], arm["beta"]) == (6, 10, 8, 6)
    assert (arm["map"], arm["mle"], arm["predictive"]) == approx((7 / 12, 0.6, 8 / 14), rel=1e-15)
    assert (arm["lower"], arm["upper"]) == approx((0.3157776, 0.8077676), abs=5e-8)
    assert arm["sd"] == approx(stats.beta(8, 6).std())
    assert prior["log_evidence"] == approx(-7.44775128, abs=5e-9)
    assert (prior["prior"], prior["probability"]) == ("beta(2,2)", 1)


@pytest.mark.parametrize(
    ("counts", "prior", "expected"),
    [
        ("15/20", "beta(3,2)", {"alpha": 18, "beta": 7, "mean": 0.72, "mle": 0.75}),
        ("HHTTT", "beta(2,2)", {"alpha": 4, "beta": 5, "mean": 4 / 9}),
        ("2/2", "beta(2,2)", {"map": 3 / 4}),
        ("60/100", "beta(2,2)", {"map": 61 / 102}),
        ("2/2", "beta(1,1)", {"mle": 1, "map": 1, "predictive": 3 / 4}),
        ("0/2", "uniform", {"mle": 0, "map": 0, "predictive": 1 / 4}),
        ("coin=1,0,1,1", "jeffreys", {"alpha": 3.5, "beta": 1.5}),
        ("h t H", "beta(b=2,a=1/2)", {"alpha": 2.5, "beta": 3}),
    ],
)
def test_worked_posteriors(cli, counts, prior, expected):
    arm = arm_of(cli, counts, "--prior", prior)
    assert {key: arm[key] for key in expected} == approx(expected, rel=1e-15)


def test_worked_chances_of_being_best(cli):
    arms = prior_of(cli, "A=100/1000", "B=123/1000")["arms"]
    assert arms[1]["p_best"] == approx(0.94860547, abs=5e-9)
    arms = prior_of(cli, "10/100", "12/100", "15/100")["arms"]
    assert [arm["name"] for arm in arms] == ["A", "B", "C"]
    assert [arm["p_best"] for arm in arms] == approx([0.09710463, 0.23832526, 0.66457012], abs=5e-9)


def test_worked_grids_are_ranked(cli):
    args = ["HTHHT", "--prior", "grid(0.1,0.3,0.5,0.7,0.9)", "--prior", "grid(1/6,1/2,5/6)"]
    five, three = cli.json("rate", *args)["priors"]
    assert math.exp(five["log_evidence"]) == approx(0.01669, rel=1e-12)
    assert math.exp(three["log_evidence"]) == approx(393 / 23328, rel=1e-12)
    assert [row["posterior"] for row in five["arms"][0]["grid"]] == approx(
        [0.0097, 0.1585, 0.3745, 0.3699, 0.0874], abs=5e-5
    )
    rows = three["arms"][0]["grid"]
    assert [row["posterior"] for row in rows] == approx(np.array([25, 243, 125]) / 393, rel=1e-12)
    assert [row["likelihood"] for row in rows] == approx(np.array([25, 243, 125]) / 6**5, rel=1e-12)
    assert three["probability"] == approx(1 / (1 + 0.01669 * 23328 / 393), rel=1e-12)
    assert five["log_bayes_factor"] == approx(math.log(0.01669 * 23328 / 393), rel=1e-10)
    assert "favours grid(1/6,1/2,5/6)" in prose(cli, *args)


def test_priors_are_told_apart_at_a_trillion_trials(cli):
    """The likelihood is then a spike, so the Bayes factor is the ratio of the priors' densities."""
    flat, bent = cli.json("rate", "3e11/1e12", "--prior", "beta", "--prior", "beta(2,2)")["priors"]
    assert bent["probability"] / flat["probability"] == approx(6 * 0.3 * 0.7, rel=1e-10)


def test_grid_arms_against_enumeration(cli):
    weights = {Fraction(1, 2): 3, Fraction(1, 10): 1, Fraction(1): 2, Fraction(3, 4): 1}
    counts = [(3, 5), (2, 2), (1, 40), (0, 0)]
    grid = ",".join(f"{value}:{weight}" for value, weight in weights.items())
    prior = prior_of(cli, *(f"{s}/{n}" for s, n in counts), "--prior", f"grid({grid})")

    def fit(rates):
        return math.prod(r**s * (1 - r) ** (n - s) for r, (s, n) in zip(rates, counts, strict=True))

    joint = {
        rates: fit(rates) * math.prod(Fraction(weights[r], 7) for r in rates)
        for rates in itertools.product(weights, repeat=4)
    }
    evidence = sum(joint.values())
    same = sum(fit([r] * 4) * Fraction(w, 7) for r, w in weights.items())
    assert prior["log_evidence"] == approx(math.log(evidence), rel=1e-12)
    assert prior["log_bayes_factor_differ"] == approx(math.log(evidence / same), rel=1e-12)
    for i, arm in enumerate(prior["arms"]):
        best = sum(p * (r[i] == max(r)) / r.count(max(r)) for r, p in joint.items())
        loss = sum(p * (max(r) - r[i]) for r, p in joint.items())
        assert arm["p_best"] == approx(float(best / evidence), rel=1e-10, abs=0)
        assert arm["expected_loss"] == approx(float(loss / evidence), rel=1e-10, abs=0)
    masses = np.array([float(p / evidence) for p in joint.values()])
    first, second = np.array(list(joint), dtype=float).T[:2]
    for key, values in (("difference", second - first), ("lift", second / first - 1)):
        ends = np.quantile(values, [0.025, 0.975], weights=masses, method="inverted_cdf")
        found = prior["arms"][1][key]
        assert [found["mean"], found["lower"], found["upper"]] == approx([masses @ values, *ends])


def test_a_prior_that_rules_the_data_out_loses(cli):
    result = cli.json("rate", "HT", "--prior", "grid(0,1)", "--prior", "beta(1,1)")
    assert [prior["probability"] for prior in result["priors"]] == [0, 1]
    assert result["priors"][0]["log_evidence"] is None
    assert "impossible" in cli.error("rate", "HT", "--prior", "grid(0,1)", status=1)
    assert arm_of(cli, "HH", "--prior", "grid(0,1)")["mean"] == 1


@pytest.mark.parametrize(
    ("counts", "prior", "words"),
    [
        ("0/0", "beta(1,1)", "not unique"),
        ("0/0", "jeffreys", "not unique"),
        ("0/5", "jeffreys", "not defined"),
        ("5/5", "jeffreys", "not defined"),
        ("1/2", "grid(0.2,0.8)", "not unique"),
    ],
)
def test_a_missing_map_is_explained(cli, counts, prior, words):
    arm = arm_of(cli, counts, "--prior", prior)
    assert arm["map"] is None
    assert arm["map_note"].startswith(words)
    assert f"The MAP is {words}" in prose(cli, counts, "--prior", prior)


@pytest.mark.parametrize("trials", [1, 12, 10_000, 200_000])
@pytest.mark.parametrize(("counts", "a", "b"), [("6/10", 6.5, 4.5), ("0/900", 0.5, 900.5)])
def test_forecast_is_beta_binomial(cli, counts, a, b, trials):
    forecast = arm_of(cli, counts, "--prior", "jeffreys", "--next", trials)["next"]
    truth = stats.betabinom(trials, a, b)
    masses = truth.pmf(np.arange(trials + 1))
    assert (forecast["mean"], forecast["sd"]) == approx((truth.mean(), truth.std()), rel=1e-12)
    assert [forecast["lower"], forecast["upper"]] == list(
        masses.cumsum().searchsorted([0.025, 0.975])
    )
    if trials <= 10_000:
        np.testing.assert_allclose(forecast["probabilities"], masses, rtol=1e-9, atol=1e-300)


@pytest.mark.parametrize("trials", [9, 50_000])
def test_forecast_of_a_grid_mixes_binomials(cli, trials):
    forecast = arm_of(cli, "HTH", "--prior", "grid(0,0.25,0.5)", "--next", trials)["next"]
    k = np.arange(trials + 1)
    masses = (3 * stats.binom.pmf(k, trials, 0.25) + 8 * stats.binom.pmf(k, trials, 0.5)) / 11
    assert [forecast["lower"], forecast["upper"]] == list(
        masses.cumsum().searchsorted([0.025, 0.975])
    )
    assert forecast["sd"] == approx(np.sqrt(masses @ (k - masses @ k) ** 2))
    if trials == 9:
        assert forecast["probabilities"] == approx(masses, rel=1e-12)


def test_text_states_the_finding_and_the_prior(cli):
    text = prose(cli, "old=100/1000", "new=123/1000")
    assert "beta(1,1)" in text
    assert "new has the best rate with probability 0.949" in text
    assert "between 0.3158 and 0.8078" in prose(cli, "6/10", "--prior", "beta(2,2)")
    assert "<1e-300" in prose(cli, "100/10000", "5000/10000")


def test_too_many_arms_are_not_compared(cli):
    result = cli.json("rate", *(f"{i % 7}/9" for i in range(1001)))
    assert all(arm["p_best"] is None for arm in result["priors"][0]["arms"])
    assert "more than 1000 arms" in result["notes"][0]


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ("11/10", "more successes (11) than trials (10)"),
        ("A=1/2 B=-3/10", "arm 'B': a count cannot be negative"),
        ("3/-10", "negative"),
        ("0.5/10", "whole numbers"),
        ("nan/10", "whole numbers"),
        ("1/1e16", "too many"),
        ("HTX", "cannot read the arm 'HTX'"),
        ("A=", "cannot read the arm"),
        ("10 100", "could be counts or outcomes"),
        ("A=1/2 A=1/3", "two arms are named 'A'"),
        ("1/2 --prior beta(0,1)", "must be positive"),
        ("1/2 --prior beta(2)", "takes two values"),
        ("1/2 --prior betta(2,2)", "beta"),
        ("1/2 --prior grid(0.5,1.5)", "1.5 is not a rate"),
        ("1/2 --prior grid(0.5,1/2)", "twice"),
        ("1/2 --prior grid(0.5:1,0.2)", "or none"),
        ("1/2 --prior grid(0.5:-1)", "negative"),
        ("1/2 --prior grid(0.5:0)", "positive, finite sum"),
        ("1/2 --prior grid", "takes from 1 to"),
        ("1/2 --prior pooled", "at least two"),
        ("1/2 --trials n", "needs a formula"),
        ("1/2 --level 95", "level"),
        ("won~arm", "needs DATA"),
    ],
)
def test_refusals_name_the_cause(cli, args, words):
    assert words in cli.error("rate", *args.split())
