"""Rates against closed forms and mpmath, from no trials to 1e12."""

import mpmath as mp
import numpy as np
import pytest
from scipy import integrate, special, stats

TRILLION = 10**12


@pytest.fixture(autouse=True)
def _many_digits():
    with mp.workdps(40):
        yield


def solve(cli, counts, prior=(1, 1), *options):
    arms = [f"{s}/{n}" for s, n in counts]
    return cli.json("rate", *arms, "--prior", "beta({},{})".format(*prior), *options)["priors"][0]


def shapes(arm):
    return mp.mpf(arm["alpha"]), mp.mpf(arm["beta"])


def close(expected, rel=1e-8):
    return pytest.approx(float(expected), rel=rel, abs=0)


def p_exceeds(x, y):
    """P(x > y) for two Betas, by inverting the moment generating function of their logits."""
    (a, b), (c, d) = x, y
    if a / b > c / d:
        return 1 - p_exceeds(y, x)
    start = sum(map(mp.loggamma, (a, b, c, d)))

    def log_kernel(t):
        return sum(map(mp.loggamma, (a + t, b - t, c - t, d + t))) - start - mp.log(t)

    low, high = mp.mpf(0), min(b, c)
    for _ in range(60):
        t = (low + high) / 2
        slope = mp.psi(0, a + t) - mp.psi(0, b - t) - mp.psi(0, c - t) + mp.psi(0, d + t) - 1 / t
        low, high = (t, high) if slope < 0 else (low, t)
    width = (sum(mp.psi(1, v) for v in (a + t, b - t, c - t, d + t)) + t**-2) ** -0.5
    top = log_kernel(t)

    def sum_from(u, step):
        total, term = 0, 1
        while abs(term) > 1e-20:
            term = mp.exp(log_kernel(mp.mpc(t, width * mp.sinh(u))) - top) * mp.cosh(u)
            total, u = total + term.real, u + step
        return total * step

    step, before = mp.mpf(0.25), 0
    total = sum_from(0, step) - step / 2
    while abs(total - before) > 1e-11 * abs(total):
        before, total, step = total, (total + sum_from(step / 2, step)) / 2, step / 2
    return mp.exp(top) * total * width / mp.pi


PAIRS = [
    ((1, 1), (100, 1000), (123, 1000)),
    ((1, 1), (100, 1000), (700, 1000)),
    ((1, 1), (0, 0), (0, 0)),
    ((1, 1), (0, 0), (3, TRILLION)),
    ((1, 1), (0, 20), (9 * 10**11, TRILLION)),
    ((1, 1), (10**11, TRILLION), (10**11 + 500_000, TRILLION)),
    ((1, 1), (10**11, TRILLION), (10**11 + 15_000_000, TRILLION)),
    ((1, 1), (TRILLION - 3, TRILLION), (TRILLION - 400, TRILLION)),
    ((1, 1), (23, 10**9), (24, 10**6)),
    ((0.5, 0.5), (0, 10), (10, 10)),
    ((0.5, 0.5), (0, TRILLION), (0, 1)),
    ((0.01, 0.02), (0, 0), (7, 9)),
    ((0.001, 3), (0, 50), (0, 5000)),
    ((1e-9, 1e-9), (0, 5), (3, 5)),
    ((1e6, 3e6), (0, 4000), (4000, 4000)),
]


@pytest.mark.parametrize(("prior", "first", "second"), PAIRS)
def test_two_arms_have_exact_chances_and_losses(cli, prior, first, second):
    arms = solve(cli, [first, second], prior)["arms"]
    for arm, other in (arms, arms[::-1]):
        (a, b), (c, d) = shapes(arm), shapes(other)
        assert arm["p_best"] == close(p_exceeds((a, b), (c, d)))
        # Weighting a Beta by its variable adds one to its first parameter.
        loss = c / (c + d) * p_exceeds((c + 1, d), (a, b))
        loss -= a / (a + b) * p_exceeds((c, d), (a + 1, b))
        assert arm["expected_loss"] == close(loss)
    assert arms[1]["difference"]["p_positive"] == close(arms[1]["p_best"])
    assert arms[1]["difference"]["p_negative"] == close(arms[0]["p_best"])


@pytest.mark.parametrize(("prior", "first", "second"), PAIRS)
def test_evidence_keeps_its_digits(cli, prior, first, second):
    def log_evidence(s, n):
        a, b = map(mp.mpf, prior)
        return mp.log(mp.beta(a + s, b + (n - s)) / mp.beta(a, b))

    result = solve(cli, [first, second], prior)
    apart = log_evidence(*first) + log_evidence(*second)
    together = log_evidence(first[0] + second[0], first[1] + second[1])
    assert result["log_evidence"] == pytest.approx(float(apart), rel=1e-12, abs=1e-12)
    assert result["log_bayes_factor_differ"] == pytest.approx(
        float(apart - together), rel=1e-10, abs=1e-9
    )


def test_many_arms_that_never_fail(cli):
    """With F = x^a for each, the chance of being best is proportional to a."""
    trials = np.round(np.geomspace(1, TRILLION, 100)).astype(np.int64) - 1
    arms = solve(cli, zip(trials, trials, strict=True))["arms"]
    a = trials + 1.0
    np.testing.assert_allclose([arm["p_best"] for arm in arms], a / a.sum(), rtol=1e-8)
    losses = 1 / (a + 1) - 1 / (a.sum() + 1)
    np.testing.assert_allclose([arm["expected_loss"] for arm in arms], losses, rtol=1e-8)


def test_many_arms_against_a_fine_grid(cli):
    rng = np.random.default_rng(1)
    trials = rng.integers(5, 3000, 40)
    arms = solve(cli, zip(rng.binomial(trials, rng.uniform(0.1, 0.3, 40)), trials, strict=True))
    x = special.expit(np.linspace(-4, 12, 8001))
    betas = [stats.beta(arm["alpha"], arm["beta"]) for arm in arms["arms"]]
    below = np.log([np.maximum(beta.cdf(x), 1e-300) for beta in betas])
    for arm, beta, own in zip(arms["arms"], betas, below, strict=True):
        wins = np.exp(beta.logpdf(x) + below.sum(0) - own) * x * (1 - x)
        assert arm["p_best"] == close(wins.sum() * 16 / 8000)


def mass_below(a, b, x):
    """By the Beta's power series where it is short, else by quadrature of its narrow peak."""
    if min(a, b) < 1000:
        if a > b:
            return 1 - mass_below(b, a, 1 - x)
        return x**a * (1 - x) ** b / (a * mp.beta(a, b)) * mp.hyp2f1(a + b, 1, a + 1, x)
    sd, log_beta = mp.sqrt(a * b / (a + b) ** 3), mp.log(mp.beta(a, b))
    return mp.quad(
        lambda t: mp.exp((a - 1) * mp.log(t) + (b - 1) * mp.log(1 - t) - log_beta),
        mp.linspace(a / (a + b) - 14 * sd, x, 5),
        method="gauss-legendre",
    )


@pytest.mark.parametrize("level", [0.5, 0.95, 0.999999])
@pytest.mark.parametrize(
    ("prior", "counts"),
    [
        ((1, 1), (0, 0)),
        ((1, 1), (0, TRILLION)),
        ((1, 1), (30, TRILLION)),
        ((1, 1), (3 * 10**11, TRILLION)),
        ((1, 1), (3 * 10**7, 10**9)),
        ((0.05, 0.5), (0, 10)),
        ((0.5, 0.5), (24, 49)),
    ],
)
def test_intervals_hold_their_tails(cli, prior, counts, level):
    (arm,) = solve(cli, [counts], prior, "--level", level)["arms"]
    assert mass_below(*shapes(arm), mp.mpf(arm["lower"])) == close((1 - level) / 2)
    assert 1 - mass_below(*shapes(arm), mp.mpf(arm["upper"])) == close((1 - level) / 2)


def mass_under_line(first, second, slope, offset):
    """P(second <= slope * first + offset), integrated over the logit of the first's quantile."""
    a, b, c, d = first["alpha"], first["beta"], second["alpha"], second["beta"]

    def inner(z):
        line = slope * special.betaincinv(a, b, special.expit(z)) + offset
        return special.betainc(c, d, np.clip(line, 0, 1)) / (2 + 2 * np.cosh(z))

    marks = special.betaincinv(c, d, [0, 1e-12, 1e-6, 0.01, 0.5, 0.99, 1 - 1e-6, 1 - 1e-12, 1])
    kinks = special.betainc(a, b, np.clip((marks - offset) / slope, 0, 1))
    kinks = np.clip(special.logit(kinks), -30, 30)
    mass, *_ = integrate.quad(
        inner, -30, 30, points=kinks, epsabs=1e-11, epsrel=0, limit=400, full_output=True
    )
    return mass


@pytest.mark.parametrize(
    ("prior", "first", "second"),
    [
        ((1, 1), (100, 1000), (123, 1000)),
        ((1, 1), (0, 0), (0, 0)),
        ((1, 1), (10, 10), (0, 10)),
        ((1, 1), (2, 5), (300_000, 10**6)),
        ((1, 1), (3, TRILLION), (9, TRILLION)),
        ((1, 1), (1, 10**9), (4, 6)),
        ((0.5, 0.5), (0, 0), (0, 0)),
        ((0.5, 0.5), (0, 10), (0, 1000)),
        ((0.1, 0.3), (0, 3), (4, 4)),
        ((0.1, 0.3), (0, 30), (0, 0)),
    ],
)
def test_difference_and_lift_hold_their_tails(cli, prior, first, second):
    one, two = solve(cli, [first, second], prior)["arms"]
    for end, mass in (("lower", 0.025), ("upper", 0.975)):
        assert mass_under_line(one, two, 1, two["difference"][end]) == pytest.approx(mass, abs=1e-9)
        lift = two["lift"][end]
        if lift > -1 + 1e-7:  # Nearer to -1, a double cannot tell the ratio.
            assert mass_under_line(one, two, 1 + lift, 0) == pytest.approx(mass, abs=1e-9)


def test_difference_and_lift_at_a_trillion_trials(cli):
    """Cornish and Fisher's first correction leaves an error of 1e-12 standard deviations."""
    one, two = solve(cli, [(10**11, TRILLION), (5 * 10**10 + 10**5, TRILLION // 2)])["arms"]

    def of_rate(a, b):
        n = a + b
        variance = a * b / (n * n * (n + 1))
        return a / n, variance, 2 * (b - a) * variance / (n * (n + 2))

    def of_log(a, b):
        return [mp.psi(k, a) - mp.psi(k, a + b) for k in range(3)]

    for key, cumulants, back in (("difference", of_rate, float), ("lift", of_log, mp.expm1)):
        (m1, v1, t1), (m2, v2, t2) = cumulants(*shapes(one)), cumulants(*shapes(two))
        for end, z in zip(("lower", "upper"), stats.norm.ppf([0.025, 0.975]), strict=True):
            quantile = m2 - m1 + z * mp.sqrt(v1 + v2) + (z * z - 1) * (t2 - t1) / (v1 + v2) / 6
            assert two[key][end] == close(back(quantile))


def test_moments_of_the_lift(cli):
    _, two = solve(cli, [(4, 10), (7, 10)])["arms"]
    mean = mp.beta(9, 4) / mp.beta(8, 4) * mp.beta(4, 7) / mp.beta(5, 7)
    square = mp.beta(10, 4) / mp.beta(8, 4) * mp.beta(3, 7) / mp.beta(5, 7)
    assert two["lift"]["mean"] == close(mean - 1)
    assert two["lift"]["sd"] == close(mp.sqrt(square - mean**2))
    assert solve(cli, [(0, 10), (7, 10)])["arms"][1]["lift"]["mean"] is None


@pytest.mark.parametrize("seed", range(12))
def test_any_counts_give_a_whole_answer(cli, seed):
    rng = np.random.default_rng(seed)
    trials = np.floor(10 ** rng.uniform(-1, 12, 8)).astype(np.int64)
    rates = rng.choice([0, 1, 1e-9, 0.3, 0.3, rng.uniform()], 8)
    counts = list(zip(rng.binomial(trials, rates), trials, strict=True))
    prior = 10 ** rng.uniform(-3, 2, 2)
    arms = solve(cli, counts, prior)["arms"]
    backwards = solve(cli, counts[::-1], prior)["arms"][::-1]
    for arm, same in zip(arms, backwards, strict=True):
        assert arm["p_best"] == close(same["p_best"])
        assert arm["expected_loss"] >= 0
        assert 0 <= arm["lower"] <= arm["upper"] <= 1
    there, back = arms[-1]["difference"], backwards[0]["difference"]
    assert (there["lower"], there["upper"]) == (close(-back["upper"]), close(-back["lower"]))
