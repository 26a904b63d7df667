"""Each prior against an oracle that works on the rows, with none of credo's algebra."""

import credo
import mpmath
import numpy as np
import pytest
from helpers import field
from numpy.testing import assert_allclose
from scipy import integrate, optimize, stats
from sklearn.linear_model import BayesianRidge, Ridge


class Problem:
    """Correlated columns in mixed units, with a noise sd of 10."""

    def __init__(self, cli, rows, columns, intercept=True, weighted=False, signal=10):
        rng = np.random.default_rng(rows * columns)
        units = 3.0 ** (np.arange(columns) % 3 - 1)
        x = (rng.normal(1, size=(rows + 2, columns)) + rng.normal(size=(rows + 2, 1))) * units
        self.x, self.new = x[2:], x[:2]
        self.y = (
            5 + self.x @ (signal * rng.normal(size=columns) / units) + 10 * rng.normal(size=rows)
        )
        w = rng.gamma(3, size=rows) if weighted else np.ones(rows)
        self.cli, self.w, self.intercept = cli, w / w.mean(), intercept
        self.design, self.new_design = (
            np.column_stack([np.ones((len(m), int(intercept))), m]) for m in (self.x, self.new)
        )
        self.centred = self.x - intercept * np.average(self.x, 0, w)
        self.scatter = self.centred.T * self.w @ self.centred
        names = [f"x{j}" for j in range(columns)]
        cli.table("new.csv", **dict(zip(names, self.new.T, strict=True)))
        data = cli.table(**dict(zip(names, self.x.T, strict=True)), y=self.y, w=w)
        formula = f"y ~ {int(intercept)} + {' + '.join(names)}"
        self.arguments = (formula, data, *(("--weights", "w") if weighted else ()))

    def fit(self, *options):
        return self.cli.json("fit", *self.arguments, *options, "-o", "m.credo")

    def padded(self, slopes):
        """A matrix over the slopes, with zeros for the intercept."""
        return np.pad(slopes, (int(self.intercept), 0))


def condition(problem, covariance, flat, mean):
    """The posterior for noise variance 1, from the rows' own covariance (kriging).

    Returns its mean and covariance, the generalised sum of squares and the log determinants.
    """
    phi, basis = problem.design, problem.design[:, flat]
    rows = np.diag(1 / problem.w) + phi @ covariance @ phi.T
    inverse = np.linalg.inv(rows)
    information = basis.T @ inverse @ basis
    spread = np.linalg.inv(information)
    residual = problem.y - phi @ mean
    fixed = spread @ basis.T @ inverse @ residual
    residual = residual - basis @ fixed
    gain, select = covariance @ phi.T @ inverse, np.eye(len(mean))[:, flat]
    lever = select - gain @ basis
    return (
        mean + select @ fixed + gain @ residual,
        covariance - gain @ phi @ covariance + lever @ spread @ lever.T,
        residual @ inverse @ residual,
        np.linalg.slogdet(rows)[1] + np.linalg.slogdet(information)[1],
    )


class Oracle:
    """A sum over a plain grid of t, where the prior covariance is t * noise variance * `shape`.

    `noise` is the noise variance at each t, or None to integrate it out.
    """

    def __init__(self, problem, shape, t, log_prior, noise=None, mean=None, gamma=(0, 0)):
        flat = np.diag(shape) == 0
        mean = np.zeros(len(shape)) if mean is None else mean
        parts = [condition(problem, each * shape, flat, mean) for each in t]
        self.means, covariances, squares, determinants = map(np.array, zip(*parts, strict=True))
        df = len(problem.y) - flat.sum()
        log_density = log_prior - (determinants + df * np.log(2 * np.pi)) / 2
        if noise is None:
            a, b = gamma[0] + df / 2, gamma[1] + squares / 2
            log_density += float(mpmath.loggamma(a)) - a * np.log(b)
            if gamma[0]:
                log_density += gamma[0] * np.log(gamma[1]) - float(mpmath.loggamma(gamma[0]))
            self.standard, self.noise, self.variance = (
                stats.t(2 * a),
                b / a,
                stats.invgamma(a, scale=b),
            )
        else:
            log_density -= (df * np.log(noise) + squares / noise) / 2
            self.standard, self.noise, self.variance = stats.norm(), noise + 0 * t, None
        self.log_evidence = np.logaddexp.reduce(log_density)
        self.weights = np.exp(log_density - self.log_evidence)
        self.covariances = covariances * self.noise[:, None, None]
        self.problem = problem

    def moments(self, row):
        locations, scales = self.means @ row, np.sqrt(self.covariances @ row @ row)
        mean = self.weights @ locations
        variance = self.weights @ ((locations - mean) ** 2 + scales**2 * self.standard.var())
        return (
            mean,
            np.sqrt(variance),
            lambda x: self.weights @ self.standard.cdf((x - locations) / scales),
        )

    def check(self, fit, tolerance=1e-6):
        for row, c in zip(np.eye(self.means.shape[1]), fit["coefficients"], strict=True):
            mean, sd, cdf = self.moments(row)
            assert_allclose([(c["mean"] - mean) / sd, c["sd"] / sd], [0, 1], atol=tolerance)
            found = [cdf(c["lower"]), cdf(c["upper"]), 1 - cdf(0)]
            assert_allclose(found, [0.025, 0.975, c["p_positive"]], atol=tolerance)
        if self.variance:
            found = [
                self.weights @ self.variance.cdf(fit["noise_sd"][end] ** 2)
                for end in ("lower", "upper")
            ]
            assert_allclose(found, [0.025, 0.975], atol=tolerance)
        rows = self.problem.cli.columns("predict", "m.credo", "new.csv")
        means, sds, _ = zip(*map(self.moments, self.problem.new_design), strict=True)
        noise = np.sqrt(self.weights @ self.noise * self.standard.var())
        assert_allclose((rows["mean"] - means) / sds, 0, atol=tolerance)
        assert_allclose(rows["sd_model"], sds, rtol=tolerance)
        assert_allclose(rows["sd_noise"], noise, rtol=tolerance)


def grid(low, high, step=0.1):
    """Values of t, and the log of each one's share of dt."""
    x = np.arange(low, high, step)
    return np.exp(x), x + np.log(step)


ONE = np.ones(1)
SHAPES = [(True, False), (True, True), (False, True)]
shapes = pytest.mark.parametrize(("intercept", "weighted"), SHAPES)
noises = pytest.mark.parametrize("noise_sd", [None, 8])


def noise_options(noise_sd):
    return (("--noise-sd", noise_sd), noise_sd**2) if noise_sd else ((), None)


@shapes
@noises
@pytest.mark.parametrize(("rows", "columns", "signal"), [(12, 5, 10), (15, 6, 0), (45, 24, 2)])
def test_ridge(cli, rows, columns, signal, intercept, weighted, noise_sd):
    problem = Problem(cli, rows, columns, intercept, weighted, signal)
    options, noise = noise_options(noise_sd)
    t, log_width = grid(-45, 12)
    log_prior = stats.halfcauchy.logpdf(t**0.5, scale=columns**-0.5) - np.log(2 * t**0.5)
    shape = problem.padded(np.diag(rows / np.diag(problem.scatter)))
    oracle = Oracle(problem, shape, t, log_prior + log_width, noise)
    fit = problem.fit("--prior", "ridge", *options)
    oracle.check(fit, 1e-5)
    assert_allclose(fit["log_evidence"], oracle.log_evidence, atol=1e-7)
    assert_allclose(np.log(fit["prior"]["tau"] ** 2), np.log(t[oracle.weights.argmax()]), atol=0.06)


@pytest.mark.parametrize(("rows", "columns"), [(5, 6), (20, 50), (60, 75)])
def test_ridge_with_more_coefficients_than_rows(cli, rows, columns):
    problem = Problem(cli, rows, columns)
    t, log_width = grid(-45, 40)
    log_prior = stats.halfcauchy.logpdf(t**0.5, scale=columns**-0.5) - np.log(2 * t**0.5)
    oracle = Oracle(
        problem, problem.padded(np.diag(1 / problem.x.var(0))), t, log_prior + log_width
    )
    fit = problem.fit()
    assert fit["prior"]["name"] == "ridge"
    assert fit["aliased"] == []
    oracle.check(fit)
    assert_allclose(fit["log_evidence"], oracle.log_evidence, atol=1e-7)


@shapes
@noises
@pytest.mark.parametrize("prior", ["jzs(0.5)", "g(7)"])
def test_zellner(cli, prior, intercept, weighted, noise_sd):
    problem = Problem(cli, 14, 6, intercept, weighted, signal=3)
    options, noise = noise_options(noise_sd)
    t, log_prior = 7 * ONE, 0
    if prior != "g(7)":
        t, log_width = grid(-8, 14)
        log_prior = stats.invgamma.logpdf(t, 0.5, scale=14 * 0.25 / 2) + log_width
    shape = problem.padded(np.linalg.inv(problem.scatter))
    oracle = Oracle(problem, shape, t, log_prior, noise)
    fit = problem.fit("--prior", prior, *options)
    oracle.check(fit)
    null = Oracle(problem, shape, 0 * ONE, 0, noise)
    assert_allclose(fit["log_evidence"], oracle.log_evidence, atol=1e-8)
    if intercept:
        assert_allclose(fit["log_bayes_factor"], oracle.log_evidence - null.log_evidence, atol=1e-8)


@shapes
@pytest.mark.parametrize("shrink", [False, True])
@pytest.mark.parametrize(("rows", "columns"), [(12, 3), (4, 6), (9, 135)])
def test_conjugate(cli, rows, columns, shrink, intercept, weighted):
    problem = Problem(cli, rows, columns, intercept, weighted)
    options = ("--shrink-intercept",) if shrink else ()
    shape = np.eye(columns + intercept) if shrink else problem.padded(np.eye(columns))
    for prior, oracle in [
        ("normal(0.02, 0.01)", Oracle(problem, shape, ONE / 2, 0, 100)),
        ("nig(2, 4, 3, 50)", Oracle(problem, shape, ONE / 4, 0, None, 2 * np.diag(shape), (3, 50))),
    ]:
        fit = problem.fit("--prior", prior, *options)
        oracle.check(fit, 1e-9)
        assert_allclose(fit["log_evidence"], oracle.log_evidence, atol=1e-9)


def test_nig_with_unknown_mean_and_variance(cli, d6):
    y = np.array([1.1, 1.9, 3.2, 3.8, 5.3, 5.7])
    fit = cli.json("fit", "y ~ 1", d6, "--prior", "nig(mean=-1, precision=2, shape=3, rate=4)")
    rate = 4 + 3 * y.var() + 2 * 6 / 8 * (y.mean() + 1) ** 2 / 2
    (c,) = fit["coefficients"]
    expected = stats.t(12, (y.sum() - 2) / 8, np.sqrt(rate / 6 / 8))
    assert_allclose([c["sd"], c["lower"], c["upper"]], [expected.std(), *expected.interval(0.95)])
    assert_allclose(fit["noise_sd"]["mean"], stats.invgamma(6, scale=rate).expect(np.sqrt))
    rows = stats.multivariate_t([-1] * 6, 4 / 3 * (np.eye(6) + 0.5), df=6)
    assert_allclose(fit["log_evidence"], rows.logpdf(y))


@noises
@pytest.mark.parametrize(
    ("beliefs", "intercept", "weighted"),
    [
        ({"x1": (2, 3)}, True, False),
        ({"x0": (-300, 20)}, True, True),  # Far from the data, so the noise has two modes.
        ({"x2": (0, 1), "x0": (5, 40)}, False, True),
        ({"(Intercept)": (-10, 4), "x1": (0, 2)}, True, True),
        ({"x0": (1, 9), "x1": (2, 3), "x2": (3, 1)}, True, True),
    ],
)
def test_coef(cli, beliefs, intercept, weighted, noise_sd):
    problem = Problem(cli, 13, 3, intercept, weighted)
    names = ["(Intercept)"] * intercept + ["x0", "x1", "x2"]
    mean, sd = np.transpose([beliefs.get(name, (0, 0)) for name in names]).astype(float)
    t = ONE / noise_sd**2 if noise_sd else grid(-20, 0, 0.02)[0]
    oracle = Oracle(problem, np.diag(sd**2), t, 0 if noise_sd else np.log(0.02), 1 / t, mean)
    options = [part for name, b in beliefs.items() for part in ("--coef", f"{name}=normal{b}")]
    fit = problem.fit(*options, *noise_options(noise_sd)[0])
    oracle.check(fit)
    if sd[intercept:].all():
        assert_allclose(fit["log_evidence"], oracle.log_evidence, atol=1e-8)
    else:
        assert fit["log_evidence"] is None
    if not noise_sd:
        above = integrate.cumulative_simpson(oracle.weights, initial=0)
        ends = [
            np.interp(-2 * np.log(fit["noise_sd"][end]), np.log(t), above)
            for end in ("upper", "lower")
        ]
        assert_allclose(ends, [0.025, 0.975], atol=1e-4)
        assert_allclose(fit["noise_sd"]["mean"], oracle.weights @ t**-0.5)


@pytest.mark.parametrize("rows", [3, 4, 5, 6])
def test_a_vague_coef_tends_to_flat(cli, rows):
    problem = Problem(cli, rows, 1)
    results = []
    for options in [(), ("--coef", "x0=normal(0, 1e9)")]:
        fit = problem.fit("--prior", "flat", *options)
        new = cli.columns("predict", "m.credo", "new.csv")
        ends = [[c["lower"], c["upper"]] for c in (*fit["coefficients"], fit["noise_sd"])]
        results.append([*np.ravel(ends), *new["lower"], *new["upper"]])
    assert_allclose(results[1], results[0], rtol=1e-4)


def test_the_map_is_ridge_regression(cli):
    problem = Problem(cli, 30, 20)
    ridge = Ridge(alpha=8).fit(problem.x, problem.y)
    fit = problem.fit("--prior", "normal(alpha=2, beta=0.25)")
    assert_allclose(field(fit, "map"), [ridge.intercept_, *ridge.coef_], rtol=1e-9)
    fit = problem.fit("--prior", "ridge")
    ridge = Ridge(alpha=fit["prior"]["tau"] ** -2).fit(problem.x / problem.x.std(0), problem.y)
    expected = [ridge.intercept_, *(ridge.coef_ / problem.x.std(0))]
    assert_allclose(field(fit, "map"), expected, rtol=1e-9)


@pytest.mark.parametrize(("rows", "columns"), [(40, 4), (60, 30)])
def test_empirical_bayes_agrees_with_bayesian_ridge(cli, rows, columns):
    problem = Problem(cli, rows, columns, intercept=False)
    priors = dict.fromkeys(["alpha_1", "alpha_2", "lambda_1", "lambda_2"], 0)
    peer = BayesianRidge(fit_intercept=False, tol=1e-13, compute_score=True, **priors)
    mean, sd = peer.fit(problem.x, problem.y).predict(problem.new, return_std=True)
    for prior in ["normal", f"normal(alpha={peer.lambda_})", f"normal(beta={peer.alpha_})"]:
        fit = problem.fit("--prior", prior)
        found = [fit["prior"]["alpha"], fit["prior"]["beta"], fit["log_evidence"]]
        assert_allclose(found, [peer.lambda_, peer.alpha_, peer.scores_[-1]], rtol=1e-6)
        new = cli.columns("predict", "m.credo", "new.csv")
        assert_allclose([new["mean"], new["sd"]], [mean, sd], rtol=1e-6)


@pytest.mark.parametrize("small_effect", [0.3, 1.5])
def test_empirical_bayes_takes_the_higher_of_two_maxima(cli, small_effect):
    """Columns in units far apart each want their own alpha."""
    rng = np.random.default_rng(3)
    x = np.linalg.qr(rng.normal(size=(40, 2)))[0] * 40**0.5
    y = x @ [2, small_effect] + rng.normal(size=40)
    x *= [1e3, 1e-3]

    def loss(log_alpha):
        rows = np.linalg.svd(x * np.exp(-log_alpha / 2))
        variances = 1 + np.pad(rows.S**2, (0, 38))
        return -stats.norm.logpdf(rows.U.T @ y, scale=variances**0.5).sum()

    peaks = [optimize.minimize_scalar(loss, bounds=ends) for ends in [(-20, -8), (5, 20)]]
    data = cli.table(a=x[:, 0], b=x[:, 1], y=y)
    fit = cli.json("fit", "y ~ 0 + a + b", data, "--prior", "normal(beta=1)")
    assert_allclose(fit["log_evidence"], -min(peak.fun for peak in peaks), atol=1e-8)


def test_empirical_bayes_on_badly_scaled_columns(cli):
    rng = np.random.default_rng(4)
    x = rng.normal(size=(30, 20)) + rng.normal(size=(30, 1))
    x *= 10.0 ** rng.permutation(np.linspace(-9, 9, 20))
    y = x @ (1 / x.std(0)) + 1e-6 * rng.normal(size=30)
    data = cli.table(**{f"x{j}": x[:, j] for j in range(20)}, y=y)
    fit = cli.json("fit", "y ~ 0 + .", data, "--prior", "normal")
    with mpmath.workdps(90):
        phi, target = mpmath.matrix(x), mpmath.matrix(y)
        alpha, beta = (mpmath.mpf(fit["prior"][key]) for key in ("alpha", "beta"))
        covariance = (alpha * mpmath.eye(20) + beta * phi.T * phi) ** -1
        mean = covariance * (beta * phi.T * target)
        determined = 20 - alpha * sum(covariance[j, j] for j in range(20))
        # MacKay's two conditions for a maximum.
        balance = [
            alpha * mpmath.norm(mean) ** 2 / determined,
            beta * mpmath.norm(target - phi * mean) ** 2 / (30 - determined),
        ]
    assert_allclose(np.array(balance, dtype=float), 1, rtol=1e-6)
    assert_allclose(field(fit, "mean"), [float(m) for m in mean], rtol=1e-12)
    assert_allclose(
        field(fit, "sd"), [float(covariance[j, j]) ** 0.5 for j in range(20)], rtol=1e-12
    )


def test_empirical_bayes_says_when_it_ends_at_a_boundary(cli):
    flat = cli.table(x=[-1, 0, 1, -1, 0, 1], y=[1, -2, 1.1, 1, -2, 1])
    fit = cli.json("fit", "y ~ x", flat, "--prior", "normal")
    assert "every weight at zero" in " ".join(fit["notes"])
    assert_allclose([field(fit, "mean")[1], fit["log_bayes_factor"]], 0, atol=1e-8)
    fit = cli.json("fit", "y ~ x", cli.table(x=[1, 2, 3, 4], y=[3, 5, 7, 9]), "--prior", "normal")
    assert "no noise" in " ".join(fit["notes"])
    assert fit["log_evidence"] is None
    assert_allclose(field(fit, "mean"), [1, 2], rtol=1e-7)


@pytest.mark.parametrize(
    "options", ["--prior flat", "--prior ridge", "--prior jzs", "--coef x1=normal(0,1)"]
)
def test_draws_follow_the_marginals(cli, options):
    fit = Problem(cli, 9, 3).fit(*options.split(), "--level", 0.6)
    draws = cli.columns("sample", "m.credo", "-n", 10_000, "--seed", 1)
    for c in [*fit["coefficients"], {"name": "noise_sd", **fit["noise_sd"]}]:
        values = draws[c["name"]]
        assert len(set(values)) == len(values)
        assert_allclose(
            [np.mean(values < c["lower"]), np.mean(values > c["upper"])], 0.2, atol=0.016
        )


def test_ridge_on_nearly_dependent_columns(cli):
    """The standardised scatter's eigenvalues span 19 powers of ten, and the smallest matters."""
    rng = np.random.default_rng(5)
    x = np.linspace(1990, 2020, 25)[:, None] ** np.arange(1, 5)
    y = np.linspace(-1, 1, 25) ** 4 + 1e-3 * rng.normal(size=25)
    fit = cli.json(
        "fit", "y ~ .", cli.table(**dict(zip("abcd", x.T, strict=True)), y=y), "--prior", "ridge"
    )
    with mpmath.workdps(60):
        centred = (mpmath.eye(25) - mpmath.ones(25) / 25) * mpmath.matrix(np.column_stack([x, y]))
        z, target = centred[:, :4], centred[:, 4]
        scaling = mpmath.diag([5 / mpmath.norm(z[:, j]) for j in range(4)])
        scatter, score = scaling * z.T * z * scaling, scaling * z.T * target
        total, mean = 0, mpmath.zeros(4, 1)
        for tau in map(mpmath.exp, np.arange(12, 36, 0.125)):
            precision = scatter + mpmath.eye(4) / tau**2
            slopes = mpmath.lu_solve(precision, score)
            unexplained = 1 - (score.T * slopes)[0] / mpmath.norm(target) ** 2
            weight = unexplained**-12 / mpmath.sqrt(mpmath.det(precision * tau**2))
            weight *= 4 * tau / (1 + 4 * tau**2) / mpmath.pi * 0.125
            total, mean = total + weight, mean + weight * scaling * slopes
    assert_allclose(fit["log_bayes_factor"], float(mpmath.log(total)), atol=1e-5)
    assert_allclose(field(fit, "mean")[1:], [float(m / total) for m in mean], rtol=1e-6)


@pytest.mark.parametrize(
    "prior", ["ridge", "jzs", "g", "normal", "nig", "flat --coef x=normal(2,1)"]
)
def test_a_billion_rows_overwhelm_any_prior(cli, prior):
    data = cli.table(x=[1, 2, 3, 4], z=[0, 1, 1, 0], y=[1.1, 1.9, 4.2, 3.8], n=[2.5e8] * 4)
    flat, fit = (
        cli.json("fit", "y ~ x + z", data, "--counts", "n", "--prior", *p.split())
        for p in ("flat", prior)
    )
    for key in ("mean", "sd", "map", "lower", "upper"):
        assert_allclose((field(fit, key) - field(flat, key)) / field(flat, "sd"), 0, atol=1e-3)
    if prior != "normal":
        assert_allclose(list(fit["noise_sd"].values()), list(flat["noise_sd"].values()), rtol=1e-7)


@pytest.mark.parametrize("prior", ["ridge", "jzs", "flat --coef x=normal(0,1e15)"])
def test_an_interval_far_narrower_than_its_coefficient(cli, prior):
    x = np.arange(1.0, 41)
    data = cli.table(x=x, y=5e11 * x + 10 * np.sin(x))
    flat, fit = (cli.json("fit", "y ~ x", data, "--prior", *p.split()) for p in ("flat", prior))
    for key in ("lower", "upper"):
        assert abs(field(fit, key)[1] - field(flat, key)[1]) < 0.1 * field(flat, "sd")[1]


def test_ridge_leaves_collinear_slopes_no_variance_but_their_intercept_one():
    """With one informed direction, tau^2 times its posterior density falls only as 1 / tau."""
    x = np.random.default_rng(0).normal(3, 1, 12)
    model = credo.fit("y ~ x + z", {"y": np.sin(x), "x": x, "z": x / 3}, prior="ridge")
    sds, covariance = model.coefficients()["sd"], model.covariance()
    assert np.isposinf(sds[1:]).all()
    assert list(covariance["x"][1:]) == [np.inf, -np.inf]
    assert covariance["(Intercept)"][0] == pytest.approx(sds[0] ** 2, rel=1e-9)
    assert np.isfinite(sds[0])


@pytest.mark.parametrize(("rows", "columns"), [(400, 270), (130, 300)])
def test_ridge_wide_enough_for_threads(cli, isa, rows, columns):
    problem = Problem(cli, rows, columns, signal=1)
    fit = problem.fit("--threads", 1)
    model = (cli.folder / "m.credo").read_bytes()
    assert problem.fit("--threads", 3) == fit
    assert (cli.folder / "m.credo").read_bytes() == model

    sd = problem.x.std(0)
    values, vectors = np.linalg.eigh(problem.scatter / np.outer(sd, sd))
    y = problem.y - problem.y.mean()
    scores = y @ problem.centred / sd @ vectors
    t, log_width = grid(-20, 12)
    variances = 1 / (values + 1 / t[:, None])
    squares = y @ y - variances @ scores**2
    log_weights = stats.halfcauchy.logpdf(t**0.5, scale=columns**-0.5) - np.log(t) / 2 + log_width
    log_weights += np.log(variances / t[:, None]).sum(1) / 2 - (rows - 1) / 2 * np.log(squares)
    weights = np.exp(log_weights - log_weights.max())
    weights /= weights.sum()
    means, back = variances * scores, vectors / sd[:, None]
    within = np.diag(weights * squares / (rows - 3) @ variances)
    covariance = back @ (within + np.cov(means.T, aweights=weights, ddof=0)) @ back.T
    sds = np.sqrt(np.diag(covariance))
    assert_allclose((field(fit, "mean")[1:] - back @ (weights @ means)) / sds, 0, atol=1e-5)
    assert_allclose(field(fit, "sd")[1:], sds, rtol=1e-5)
    found = credo.load(cli.folder / "m.credo").covariance()
    found = np.array([found[f"x{j}"][1:] for j in range(columns)])
    assert_allclose((found - covariance) / np.outer(sds, sds), 0, atol=1e-5)
