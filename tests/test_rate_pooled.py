"""The pooled prior against plain sums over a dense grid of its two unknowns."""

import numpy as np
import pytest
from scipy import special, stats


class Oracle:
    def __init__(self, successes, trials, logits=(-9, 9), log_k=(-14, 27), points=(301, 165)):
        self.s, self.f = np.array(successes), np.subtract(trials, successes)
        u, v = np.meshgrid(np.linspace(*logits, points[0]), np.linspace(*log_k, points[1]))
        m, k = special.expit(u.ravel()), np.exp(v.ravel())
        a, b = m * k, (1 - m) * k
        logs = np.log(m * (1 - m) * k / 2) - 1.5 * np.log1p(k)
        for shape, counts, sign in ((a, self.s, 1), (b, self.f, 1), (k, self.s + self.f, -1)):
            for j in range(counts.max()):
                logs += sign * np.sum(counts > j) * np.log(shape + j)
        cell = (u[0, 1] - u[0, 0]) * (v[1, 0] - v[0, 0])
        self.log_evidence = special.logsumexp(logs) + np.log(cell)
        weights = special.softmax(logs)
        keep = weights > 1e-12
        self.a, self.b, self.weights = a[keep], b[keep], weights[keep] / weights[keep].sum()

    def mean(self, i):
        return self.weights @ ((self.a + self.s[i]) / (self.a + self.b + self.s[i] + self.f[i]))

    def below(self, i, x):
        return self.weights @ special.betainc(self.a + self.s[i], self.b + self.f[i], x)

    def draws(self, count):
        rng = np.random.default_rng(0)
        node = rng.choice(len(self.weights), count, p=self.weights)[:, None]
        return rng.beta(self.a[node] + self.s, self.b[node] + self.f)


def pooled(cli, successes, trials, *options):
    path = cli.table(won=successes, of=trials, shop=range(len(trials)))
    return cli.json("rate", "won ~ shop", path, "--trials", "of", "--prior", "pooled", *options)


@pytest.mark.parametrize(
    ("successes", "trials"),
    [
        ([10, 12], [100, 100]),
        ([30, 90], [300, 300]),
        ([0, 1, 9, 4, 0], [3, 8, 10, 12, 0]),
        ([5, 6, 4, 5, 7, 3, 5, 6, 4, 5, 5, 4], [20] * 12),
    ],
)
def test_few_groups(cli, successes, trials):
    result = pooled(cli, successes, trials)["priors"][0]
    oracle = Oracle(successes, trials, (-3, 1) if len(trials) > 10 else (-9, 9))
    assert result["log_evidence"] == pytest.approx(oracle.log_evidence, abs=1e-4)
    draws = oracle.draws(400_000)  # Its proportions have a standard error below 8e-4.
    for i, arm in enumerate(result["arms"]):
        assert arm["mean"] == pytest.approx(oracle.mean(i), rel=1e-5)
        assert oracle.below(i, arm["lower"]) == pytest.approx(0.025, abs=1e-4)
        assert oracle.below(i, arm["upper"]) == pytest.approx(0.975, abs=1e-4)
        assert arm["p_best"] == pytest.approx(np.mean(draws.argmax(1) == i), abs=3e-3)
        assert arm["expected_loss"] == pytest.approx(np.mean(draws.max(1) - draws[:, i]), abs=2e-3)
        for end, mass in (("lower", 0.025), ("upper", 0.975)) if i else ():
            gap, ratio = arm["difference"][end], 1 + arm["lift"][end]
            assert np.mean(draws[:, i] - draws[:, 0] <= gap) == pytest.approx(mass, abs=1e-3)
            assert np.mean(draws[:, i] <= ratio * draws[:, 0]) == pytest.approx(mass, abs=1e-3)


@pytest.mark.parametrize(
    ("spread", "most", "log_k"),
    [(True, 25, (2, 3.6)), (True, 700, (2.5, 3.1)), (False, 25, (3, 27))],
)
def test_many_groups(cli, spread, most, log_k):
    rng = np.random.default_rng(2)
    trials = rng.integers(1, most, 20_000)
    successes = rng.binomial(trials, rng.beta(4, 12, len(trials)) if spread else 0.25)
    found = pooled(cli, successes, trials)
    result = found["priors"][0]
    oracle = Oracle(successes, trials, (-1.17, -1.03), log_k, (71, 121))
    assert result["log_evidence"] == pytest.approx(oracle.log_evidence, abs=1e-4)
    for i in range(0, len(trials), 2000):
        arm = result["arms"][i]
        assert arm["mean"] == pytest.approx(oracle.mean(i), rel=1e-4)
        assert oracle.below(i, arm["lower"]) == pytest.approx(0.025, abs=5e-4)
        assert arm["p_best"] is None
    assert "leaves out p_best" in found["notes"][0]
    assert (result["log_bayes_factor_differ"] > 0) == spread
    if spread:
        assert (result["alpha"], result["beta"]) == pytest.approx((4, 12), rel=0.06)


def test_not_knowing_the_beta_widens_a_new_arm(cli):
    result = pooled(cli, [10, 30, 22], [100, 100, 100])["priors"][0]
    lower, upper = stats.beta(result["alpha"], result["beta"]).interval(0.95)
    assert result["new_arm"]["lower"] < lower
    assert result["new_arm"]["upper"] > upper


@pytest.mark.parametrize(
    "arms",
    ["0/0 0/0", "0/9 0/5 0/70", "5/5 0/5 9/9 0/2", "1e11/1e12 1e11/1e12", "1/1e12 9e11/1e12 0/0"],
)
def test_degenerate_groups(cli, arms):
    result = cli.json("rate", *arms.split(), "--prior", "pooled")["priors"][0]
    assert sum(arm["p_best"] for arm in result["arms"]) == pytest.approx(1, abs=1e-9)
    assert all(0 <= arm["lower"] <= arm["upper"] <= 1 for arm in result["arms"])
    assert all(
        arm["difference"]["lower"] < arm["difference"]["upper"] for arm in result["arms"][1:]
    )
    if arms == "0/0 0/0":
        assert result["log_evidence"] == pytest.approx(0, abs=1e-7)


def test_text_is_a_digest_and_threads_change_nothing(cli):
    rng = np.random.default_rng(3)
    trials = rng.integers(1, 60, 3000)
    successes = rng.binomial(trials, rng.beta(2, 5, len(trials)))
    assert pooled(cli, successes, trials, "--threads", 1) == pooled(
        cli, successes, trials, "--threads", 3
    )
    text = cli.text("rate", "won ~ shop", "data.csv", "--trials", "of", "--prior", "pooled")
    assert len(text.splitlines()) < 50
    assert "3,000 arms" in text
    assert "too many arms" in text
