"""`credo check`: scores against refitting without each row, and warnings against simulation."""

import numpy as np
import pytest
from check_simulation import DESIGNS, FAULTS, KINDS, rates, write_tables
from scipy import optimize, stats


def refit(x, y, *, precision=None, mean=0.0, noise=None, shape=0.0, rate=0.0, w=None, counts=None):
    """Each row's predictive from a conjugate fit to the others: (mean, scale, df) by row.

    The coefficients' prior has `precision` over the noise variance; zero rows of it are flat.
    """
    n, p = x.shape
    precision = np.zeros((p, p)) if precision is None else precision
    flat = np.sum(np.diag(precision) == 0)
    prior = np.full(p, mean)
    counts = np.ones(n) if counts is None else counts
    w = np.ones(n) if w is None else w / np.average(w, weights=counts)
    out = []
    for i in range(n):
        kept = counts.copy()
        kept[i] -= min(kept[i], 1)
        v = kept * w
        inverse = np.linalg.inv(x.T @ (v[:, None] * x) + precision)
        b = inverse @ (x.T @ (v * y) + precision @ prior)
        squares = v @ (y - x @ b) ** 2 + (b - prior) @ precision @ (b - prior) + 2 * rate
        df = np.inf if noise else kept.sum() - flat + 2 * shape
        variance = noise**2 if noise else squares / df
        out.append((x[i] @ b, np.sqrt(variance * (1 / w[i] + x[i] @ inverse @ x[i])), df))
    return np.array(out).T


def assert_scores(got, y, predictive, counts=None, rel=1e-9):
    mean, scale, df = predictive
    counts = np.ones(len(y)) if counts is None else counts
    n = counts.sum()
    scores = stats.t.logpdf(y, df, mean, scale)
    inside = 1 - 2 * stats.t.sf(abs(y - mean) / scale, df)
    scatter = counts @ (scores - counts @ scores / n) ** 2
    assert got["rows_scored"] == pytest.approx(n)
    assert got["elpd"] == pytest.approx(counts @ scores, rel=rel)
    assert got["elpd_se"] == pytest.approx(np.sqrt(scatter * n / (n - 1)), rel=10 * rel)
    assert got["rmse"] == pytest.approx(np.sqrt(counts @ (y - mean) ** 2 / n), rel=rel)
    for point in [got, *got["calibration"]]:
        assert point["coverage"] == pytest.approx(counts @ (inside <= point["level"]) / n)


def check(cli, formula, data, *fit_options, options=()):
    cli.text("fit", formula, data, "-o", "m.credo", *fit_options)
    return cli.json("check", "m.credo", data, *options)


def kinds(record):
    return [test["name"] for test in record["diagnostics"] if test["found"]]


def sample(n=37, p=3, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, p)) * rng.uniform(0.5, 5, p) + 2
    y = 3 + x[:, :2] @ [1.0, -2.0] + 10 * rng.normal(size=n)
    return np.c_[np.ones(n), x], y, {f"x{j}": x[:, j] for j in range(p)} | {"y": y}


@pytest.mark.parametrize(
    ("options", "prior"),
    [
        ((), {}),
        (("--noise-sd", 9), {"noise": 9}),
        (("--prior", "normal(2,0.01)"), {"precision": np.diag([0, 200, 200, 200]), "noise": 10}),
        (
            ("--prior", "nig(0.5,3,2,40)", "--shrink-intercept"),
            {"precision": 3 * np.eye(4), "mean": 0.5, "shape": 2, "rate": 40},
        ),
    ],
)
def test_conjugate_priors_equal_refitting(cli, isa, options, prior):
    x, y, columns = sample()
    got = check(cli, "y ~ .", cli.table(**columns), *options, options=("--level", 0.75))
    assert got["scoring"] == "leave-one-out"
    assert_scores(got, y, refit(x, y, **prior))


def modal_precision(x, y, unit, log_prior):
    """`unit` / t at the t whose logarithm is most probable; the intercept is flat."""
    centred, yc = x[:, 1:] - x[:, 1:].mean(0), y - y.mean()
    gram = centred @ np.linalg.solve(unit, centred.T)

    def loss(log_t):
        v = np.eye(len(y)) + np.exp(log_t) * gram
        fit = np.linalg.slogdet(v)[1] + (len(y) - 1) * np.log(yc @ np.linalg.solve(v, yc))
        return fit / 2 - log_prior(log_t)

    start = min(np.arange(-12, 12, 0.25), key=loss)
    log_t = optimize.minimize_scalar(loss, (start - 0.25, start, start + 0.25), tol=1e-10).x
    return np.pad(unit / np.exp(log_t), (1, 0))


@pytest.mark.parametrize(("prior", "p"), [("ridge", 3), ("ridge", 60), ("jzs", 3), ("g(5)", 3)])
def test_shrinkage_priors_equal_refitting_at_the_modal_scale(cli, prior, p):
    x, y, columns = sample(p=p)
    scatter, n = np.cov(x[:, 1:].T, bias=True), len(y)
    if prior == "ridge":
        cauchy = stats.halfcauchy(scale=p**-0.5)
        precision = modal_precision(
            x, y, np.diag(np.diag(scatter)), lambda t: cauchy.logpdf(np.exp(t / 2)) + t / 2
        )
    elif prior == "jzs":
        gamma = stats.invgamma(0.5, scale=n / 2)
        precision = modal_precision(x, y, n * scatter, lambda t: gamma.logpdf(np.exp(t)) + t)
    else:
        precision = np.pad(n * scatter / 5, (1, 0))
    got = check(cli, "y ~ .", cli.table(**columns), "--prior", prior)
    assert "prior" in got["held_fixed"]
    assert_scores(got, y, refit(x, y, precision=precision), rel=1e-6)


def test_a_prior_on_one_coefficient_holds_the_noise_at_its_mode(cli):
    x, y, columns = sample()
    precision = np.diag([0, 4.0, 0, 0])

    def loss(log_sd):
        variance = np.exp(2 * log_sd)
        a = x.T @ x / variance + precision
        b = np.linalg.solve(a, x.T @ y / variance)
        misfit = np.sum((y - x @ b) ** 2) / variance + b @ precision @ b
        return len(y) * log_sd + (np.linalg.slogdet(a)[1] + misfit) / 2

    noise = np.exp(optimize.minimize_scalar(loss, (1, 3), tol=1e-10).x)
    got = check(cli, "y ~ .", cli.table(**columns), "--coef", "x0=normal(0,0.5)")
    assert "noise" in got["held_fixed"]
    assert_scores(got, y, refit(x, y, precision=precision * noise**2, noise=noise), rel=1e-6)


@pytest.mark.parametrize("repeats", [[1, 2, 5], [0.25, 1, 1.5]])
def test_weights_counts_offsets_and_factors(cli, repeats):
    x, y, columns = sample()
    rng = np.random.default_rng(1)
    w, counts, z = rng.uniform(1, 90, 37), rng.choice(repeats, 37) * 1.0, rng.normal(size=37)
    g = np.arange(37) % 3
    data = cli.table(**columns, w=w, k=counts, z=z, g=[f"g{i}" for i in g])
    got = check(cli, "y ~ x0 + x1 + x2 + g + offset(z)", data, "--weights", "w", "--counts", "k")
    mean, scale, df = refit(np.c_[x, g == 1, g == 2], y - z, w=w, counts=counts)
    assert_scores(got, y, (mean + z, scale, df), counts)
    for row in got["influential"]:
        assert row["observed"] == pytest.approx(y[row["row"] - 1])
        assert row["predicted"] == pytest.approx((mean + z)[row["row"] - 1])


@pytest.mark.parametrize(("scale", "shift"), [(1e-60, 0), (1e60, 0), (1, 1e9)])
def test_units_and_origins_do_not_matter(cli, scale, shift):
    x, y, columns = sample()
    moved = {name: values * scale + shift for name, values in columns.items()}
    mean, sd, df = refit(x, y)
    got = check(cli, "y ~ .", cli.table(**moved))
    assert_scores(got, y * scale, (mean * scale, sd * scale, df), rel=1e-6)


@pytest.mark.parametrize("command", [("fit", "--prior", "ridge"), ("select",)])
def test_new_rows_get_the_plain_predictive(cli, command):
    cli.text(*command, "y ~ .", cli.table(**sample()[2]), "-o", "m.credo")
    _, y, columns = sample(n=700, seed=2)
    new = cli.table("new.csv", **columns)
    predicted = cli.columns("predict", "m.credo", new)
    got = cli.json("check", "m.credo", new, "--new")
    assert got["scoring"] == "held-out"
    assert_scores(got, y, (predicted["mean"], predicted["sd"] * np.sqrt(34 / 36), 36))
    worst = np.argsort(-abs(y - predicted["mean"]) / predicted["sd"])[:5] + 1
    assert [row["row"] for row in got["influential"]] == worst.tolist()


def test_an_average_over_subsets_is_close_to_refitting_and_says_so(cli):
    _, y, columns = sample(n=60, p=5)
    scores = []
    for i in range(60):
        rest = cli.table("rest.csv", **{k: np.delete(v, i) for k, v in columns.items()})
        cli.text("select", "y ~ .", rest, "-o", "m.credo")
        row = cli.table("row.csv", **{k: v[i : i + 1] for k, v in columns.items()})
        scores.append(cli.json("check", "m.credo", row, "--new")["elpd"])
    cli.text("select", "y ~ .", cli.table(**columns), "-o", "m.credo")
    got = cli.json("check", "m.credo", "data.csv")
    assert got["scoring"] == "approximate leave-one-out"
    assert got["rows"] == len(y)
    assert got["elpd"] == pytest.approx(sum(scores), abs=0.1 * got["elpd_se"])


def test_an_approximation_that_breaks_down_gives_no_score(cli):
    x = np.random.default_rng(0).normal(size=(10, 9))
    y = x @ np.ones(9) + 0.01 * np.random.default_rng(1).normal(size=10)
    data = cli.table(y=y, **{f"x{j}": x[:, j] for j in range(9)})
    cli.text("select", "y ~ .", data, "-o", "m.credo")
    got = cli.json("check", "m.credo", data)
    assert (got["elpd"], got["rmse"], got["warnings"]) == (None, None, [])
    assert "--new" in got["notes"][0]


def test_groups_are_checked_apart_and_pooled(cli):
    x, y, columns = sample(n=61)
    g = np.r_[np.arange(60) % 2, 2]
    got = check(cli, "y ~ x0 + x1 + x2", cli.table(**columns, g=g), "--by", "g")
    parts = [refit(x[g == k], y[g == k]) for k in (0, 1)]
    assert_scores(got, np.r_[y[g == 0], y[g == 1]], np.hstack(parts))
    for k, (mean, scale, df) in enumerate(parts):
        elpd = stats.t.logpdf(y[g == k], df, mean, scale).sum()
        assert got["groups"][k]["elpd"] == pytest.approx(elpd)
    assert "error" in got["groups"][2]
    assert got["notes"] == ["rows whose group or level has no fit are left out: 1 here"]
    assert all(row["group"] == str(g[row["row"] - 1]) for row in got["influential"])
    assert "Log score" in cli.text("check", "m.credo", "data.csv")


def test_a_long_table_has_cooks_distances_and_the_same_bits_on_any_threads(cli):
    x, y, columns = sample(n=60_000)
    columns["x0"] = np.where(np.arange(len(y)) % 1000 == 7, np.nan, columns["x0"])
    rows = np.flatnonzero(~np.isnan(columns["x0"]))
    x, y = x[rows], y[rows]
    got = check(cli, "y ~ .", cli.table(**columns), options=("--top", 40, "--threads", 1))
    assert got == cli.json("check", "m.credo", "data.csv", "--top", 40, "--threads", 3)
    q = np.linalg.qr(x)[0]
    h, e = np.sum(q**2, axis=1), y - q @ (q.T @ y)
    cook = e**2 * h / (1 - h) ** 2 / 4 / (e @ e / (len(y) - 4))
    top = np.argsort(-cook)[:40]
    assert [row["row"] for row in got["influential"]] == (rows[top] + 1).tolist()
    assert [row["cooks_distance"] for row in got["influential"]] == pytest.approx(cook[top])
    assert [row["leverage"] for row in got["influential"]] == pytest.approx(h[top])
    r = e / np.sqrt(1 - h)
    r -= r.mean()
    assert got["diagnostics"][3]["size"] == pytest.approx(r[1:] @ r[:-1] / (r @ r), rel=1e-6)
    assert (got["rows_dropped"], got["warnings"]) == (60, [])


def test_a_row_that_alone_decides_a_coefficient_is_not_scored(cli):
    x, y, columns = sample()
    got = check(cli, "y ~ .", cli.table(**columns, g=["a"] * 9 + ["b"] + ["a"] * 27))
    assert got["rows"] == 37
    assert "row 10" in got["notes"][0]
    assert_scores(got, np.delete(y, 9), refit(np.delete(x, 9, 0), np.delete(y, 9)))


@pytest.mark.parametrize("spelt", [False, True])
@pytest.mark.parametrize(("levels", "offset"), [(10, 1e6), (80, 10), (80, 100), (200, 1e6)])
def test_rounding_scores_no_row_whose_leverage_is_one(cli, levels, offset, spelt):
    """Each level has a line of its own, and half of them have just the two rows that fix it."""
    rng = np.random.default_rng(1)
    g = np.repeat(np.arange(levels), np.repeat([2, 10], levels // 2))
    x, y = rng.normal(size=(2, len(g)))
    formula, columns = "y ~ x * factor(g)", {"x": x + offset, "g": g}
    if spelt:
        formula, columns = "y ~ .", {f"a{k}": 1.0 * (g == k) for k in range(1, levels)}
        columns |= {f"b{k}": (g == k) * (x + offset) for k in range(levels)}
    got = check(cli, formula, cli.table(**columns, y=y))
    own = g[levels:, None] == np.arange(levels // 2, levels)
    q = np.linalg.qr(np.c_[own, own * x[levels:, None]])[0]
    errors = (y[levels:] - q @ (q.T @ y[levels:])) / (1 - (q**2).sum(axis=1))
    assert got["rows_scored"] == len(errors)
    assert got["rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)), rel=1e-6)


def test_degenerate_fits_give_what_is_defined(cli):
    for y in ([3, 5, 7, 9, 11], [4] * 5):
        exact = check(cli, "y ~ x", cli.table(x=[1, 2, 3, 4, 5], y=y))
        assert (exact["elpd"], exact["coverage"], exact["warnings"]) == (None, None, [])
        assert exact["rmse"] < 1e-14
    got = check(cli, "y ~ x", cli.table(x=[0, 1, 2], y=[0, 1, 0]), "--prior", "flat")
    assert (got["elpd"], got["coverage"]) == (None, None)
    assert got["rmse"] == pytest.approx(np.sqrt(3))  # The lines miss by 2, 1 and 2.
    assert "nothing to estimate the noise" in got["notes"][0]


def test_other_rows_are_refused_without_new(cli):
    _, y, columns = sample()
    columns["g"] = np.array(["a", "b"] * 18 + ["a"])
    check(cli, "y ~ .", cli.table(**columns))
    others = [
        {name: values[1:] for name, values in columns.items()},
        columns | {"y": y + 1e-3},
        columns | {"y": y[::-1]},
        columns | {"x1": columns["x1"] * 1.001},
        columns | {"g": np.sort(columns["g"])},
    ]
    for other in others:
        assert "--new" in cli.error("check", "m.credo", cli.table("other.csv", **other), status=1)
    backwards = cli.table("other.csv", **{name: values[::-1] for name, values in columns.items()})
    assert cli.json("check", "m.credo", backwards)["rows"] == 37

    cli.text("update", "m.credo", backwards, "-o", "both.credo")
    assert "37 rows and the model 74" in cli.error("check", "both.credo", "data.csv")
    assert cli.json("check", "both.credo", "data.csv", backwards)["rows"] == 74
    cli.text("update", "m.credo", backwards, "--forget", 0.999)
    assert "--forget" in cli.error("check", "m.credo", "data.csv", backwards)


@pytest.mark.parametrize(("n", "formula"), [(6, "y ~ x"), (20, "y ~ ."), (200, "y ~ .")])
def test_a_parabola_with_no_slope_is_named(cli, n, formula):
    x = np.linspace(-2, 2, n)
    other = np.random.default_rng(0).normal(size=n)
    got = check(cli, formula, cli.table(other=other, x=x, y=x**2))
    assert got["warnings"][0].startswith("curvature: the residuals bend with x,")
    assert "poly(x, 3)" in cli.text("check", "m.credo", "data.csv")


def test_noise_that_differs_by_level_is_named(cli):
    rng = np.random.default_rng(0)
    g = rng.choice(["a", "b", "c"], 300)
    got = check(cli, "y ~ g", cli.table(g=g, y=rng.normal(size=300) * np.where(g == "a", 4, 1)))
    assert "g[a]" in got["warnings"][0]
    assert "--by g" in got["warnings"][0]


def test_a_wrong_noise_or_a_drift_is_overconfidence(cli):
    _, y, columns = sample(n=200)
    assert kinds(check(cli, "y ~ .", cli.table(**columns), "--noise-sd", 5)) == ["overconfidence"]
    check(cli, "y ~ .", "data.csv")
    drifted = cli.table("new.csv", **columns | {"y": y + 15})
    assert kinds(cli.json("check", "m.credo", drifted, "--new")) == ["overconfidence"]


def test_slight_departures_in_many_rows_pass(cli):
    rng = np.random.default_rng(0)
    x = rng.normal(size=100_000)
    noise = rng.standard_t(20, len(x)) * np.exp(0.04 * x)
    y = x + 0.04 * x**2 + noise + 0.05 * np.roll(noise, 1)
    got = check(cli, "y ~ x", cli.table(x=x.round(4), y=y.round(4)))
    assert all(test["p_value"] < 1e-6 for test in got["diagnostics"][:4])
    assert got["warnings"] == []


@pytest.mark.parametrize(("rows", "tables"), [(10, 1500), (60, 800)])
def test_false_alarms_are_rare(cli, rows, tables):
    rng = np.random.default_rng(rows)
    data, new = (write_tables(cli, name, tables, rows, rng) for name in ("a.csv", "b.csv"))
    runs = [rates(cli, design, data) for design in DESIGNS] + [rates(cli, "factor", data, new)]
    for shares, pooled in runs:
        assert shares[-1] <= stats.binom.ppf(0.999, tables, 0.01) / tables
        assert pooled == []


@pytest.mark.parametrize("fault", FAULTS)
def test_faults_are_found(cli, fault):
    data = write_tables(cli, "a.csv", 100, 300, np.random.default_rng(0), fault)
    shares, pooled = rates(cli, "line", data)
    assert shares[KINDS.index(fault)] >= 0.95
    assert any(warning.startswith(fault) for warning in pooled)


def test_one_wild_row_is_an_outlier_and_not_a_curve(cli):
    x, noise = np.random.default_rng(0).normal(size=(2, 50))
    for wild in [(99999, 0), (0, -9999)]:
        got = check(cli, "y ~ x", cli.table(x=np.r_[x, wild[0]], y=np.r_[x + noise, wild[1]]))
        assert kinds(got) == ["heavy tails"]
        assert got["influential"][0]["row"] == 51


@pytest.mark.parametrize("row", [(1e200, 1), (1, 1e200)])
def test_a_new_row_that_overflows_is_refused(cli, d6, row):
    cli.text("fit", "y ~ x", d6, "-o", "m.credo")
    new = cli.table(x=[1, row[0]], y=[1, row[1]])
    assert "cannot be scored" in cli.error("check", "m.credo", new, "--new", status=1)


@pytest.mark.parametrize(
    ("name", "formula"),
    [("longley", "y ~ ."), ("filip", "y ~ poly(x, 10, raw=TRUE)"), ("pontius", "y ~ x + I(x^2)")],
)
def test_ill_conditioned_designs_keep_their_digits(cli, reference, name, formula):
    data = reference / "nist" / f"{name}.csv"
    table = np.genfromtxt(data, delimiter=",", names=True)
    x = stats.zscore(np.array([table[name] for name in table.dtype.names if name != "y"]).T)
    powers = {"longley": 1, "filip": 10, "pontius": 2}[name]
    basis = np.c_[np.ones(len(x)), *(x**k for k in range(1, powers + 1))]
    predictive = refit(np.linalg.qr(basis)[0], table["y"])
    assert_scores(check(cli, formula, data), table["y"], predictive, rel=1e-6)
