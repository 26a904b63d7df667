"""Logistic regression, through the command."""

import json

import credo
import numpy as np
import pytest
from classifier_oracles import dummies, logistic
from helpers import field
from numpy.testing import assert_allclose
from scipy import integrate, special, stats

LOGISTIC = ("--family", "logistic")
FLAT = (*LOGISTIC, "--prior", "flat")


def assert_matches(fit, expected, tolerance=1e-8):
    assert_allclose((field(fit, "mean") - expected.mean) / expected.sd, 0, atol=tolerance)
    assert_allclose(field(fit, "sd") / expected.sd, 1, atol=tolerance)
    assert fit["deviance"] == pytest.approx(expected.deviance, rel=tolerance, abs=1e-7)
    if fit["prior"]["name"] != "flat":
        assert fit["log_evidence"] == pytest.approx(expected.log_evidence, rel=tolerance)


def toss(rng, log_odds):
    return (rng.random(len(log_odds)) < special.expit(log_odds)).astype(int)


def sample(rows, seed=0):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, rows))
    g = rng.choice(["p", "q", "r"], rows)
    return {"a": a, "b": b, "g": g, "y": toss(rng, 0.3 + a - 0.5 * b + (g == "q"))}


def matrix(data):
    return np.column_stack([data["a"], data["b"], dummies(data["g"])])


def rows_of(data, chosen):
    return {name: values[chosen] for name, values in data.items()}


def test_pima_is_glm(cli, reference, isa):
    glm = json.loads((reference / "published.json").read_text())["pima_logistic"]
    fit = cli.json("fit", glm["formula"], reference / glm["data"], *FLAT)
    assert [row["name"] for row in fit["coefficients"]] == list(glm["coefficients"])
    assert_allclose(field(fit, "mean"), list(glm["coefficients"].values()), rtol=1e-11)
    assert_allclose(field(fit, "sd"), list(glm["standard_errors"].values()), rtol=1e-11)
    assert fit["deviance"] == pytest.approx(glm["deviance"], rel=1e-13)
    assert fit["null_deviance"] == pytest.approx(glm["null_deviance"], rel=1e-13)
    assert fit["classes"] == ["No", "Yes"]
    assert fit["log_evidence"] is None


@pytest.mark.parametrize(("prior", "scale"), [("auto", 2.5), ("gaussian(0.1)", 0.1)])
def test_posterior_evidence_and_bayes_factor(cli, prior, scale):
    data = sample(300)
    fit = cli.json("fit", "y ~ a * g + b", cli.table(**data), *LOGISTIC, "--prior", prior)
    x = np.column_stack([data["a"], dummies(data["g"]), data["b"]])
    expected = logistic(np.column_stack([x, x[:, :1] * x[:, 1:3]]), data["y"], scale)
    assert_matches(fit, expected)
    null = logistic(x[:, :0], data["y"])
    assert fit["log_bayes_factor"] == pytest.approx(expected.log_evidence - null.log_evidence)
    assert fit["prior"] == {"name": "gaussian", "scale": scale}
    assert not fit["approximate"]


def test_no_intercept(cli):
    data = sample(200)
    fit = cli.json("fit", "y ~ 0 + a + b", cli.table(**data), *LOGISTIC)
    assert_matches(fit, logistic(matrix(data)[:, :2], data["y"], intercept=False))
    assert fit["log_bayes_factor"] is None


@pytest.mark.parametrize("shift", [0, -12, 300])
def test_offset(cli, shift):
    data = sample(300)
    fit = cli.json("fit", "y ~ a + offset(o)", cli.table(**data, o=data["b"] + shift), *LOGISTIC)
    expected = logistic(data["a"][:, None], data["y"], offset=data["b"])
    expected.mean[0] -= shift
    assert_matches(fit, expected)
    null = logistic(np.zeros((300, 0)), data["y"], offset=data["b"])
    assert fit["null_deviance"] == pytest.approx(null.deviance)
    assert fit["log_bayes_factor"] == pytest.approx(expected.log_evidence - null.log_evidence)


def hard_case(name, rng, rows=4000):
    x = rng.normal(size=(rows, 2))
    if name == "rare outcome":
        return x, toss(rng, -7 + 1.5 * x[:, 0])
    if name == "rare outcome but in a rare level":
        x[:, 1] = np.arange(rows) < 12
        return x, toss(rng, -6.5 + 6.5 * x[:, 1])
    if name == "heavy tails":
        x = rng.standard_cauchy(size=(rows, 2))
        return x, toss(rng, x @ [1, -2])
    if name == "almost separated":
        return x, toss(rng, 200 * x[:, 0])
    if name == "years":
        year = rng.integers(1990, 2020, rows).astype(float)
        return np.column_stack([year, year**2]), toss(rng, (year - 2000) ** 2 / 100 - 1)
    y = toss(rng, x @ [2, 1])
    x[0, 0], y[0] = {"far and right": (1e7, 1), "far and wrong": (60, 0)}[name]
    return x, y


HARD_CASES = [
    "rare outcome",
    "rare outcome but in a rare level",
    "heavy tails",
    "almost separated",
    "years",
    "far and right",
    "far and wrong",
]


@pytest.mark.parametrize("scale", [2.5, np.inf])
@pytest.mark.parametrize("name", HARD_CASES)
def test_hard_searches(cli, name, scale):
    x, y = hard_case(name, np.random.default_rng(1))
    path = cli.table(a=x[:, 0], b=x[:, 1], y=y)
    fit = cli.json("fit", "y ~ a + b", path, *(FLAT if scale == np.inf else LOGISTIC))
    assert_matches(fit, logistic(x, y, scale), 1e-7)


def fit_arrays(x, y, terms="", **options):
    data = {f"x{j}": column for j, column in enumerate(x.T)} | {"y": y}
    return credo.fit(f"y ~ {terms}.", data, family="logistic", **options).to_dict()


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("name", HARD_CASES)
def test_hard_searches_with_a_head_start(name, intercept):
    rng = np.random.default_rng(1)
    x, y = hard_case(name, rng)
    more = rng.normal(size=(len(y), 16))
    x = np.column_stack([x, more, more @ rng.normal(size=(16, 16)) + 1e-3 * more**2])
    fit = fit_arrays(x, y, "" if intercept else "0 + ")
    assert_matches(fit, logistic(x, y, intercept=intercept), 1e-7)
    assert fit == fit_arrays(x, y, "" if intercept else "0 + ", threads=1)


@pytest.mark.parametrize("separated", [1, 20, 600])
def test_a_head_start_hides_no_separation(separated):
    rng = np.random.default_rng(2)
    x = rng.normal(size=(2000, 40))
    y = toss(rng, x[:, 0])
    x[:, 9] = np.arange(2000) < separated
    y[:separated] = 1
    with pytest.raises(ValueError, match="separated, above all by 'x9'"):
        fit_arrays(x, y, prior="flat")
    fit = fit_arrays(np.column_stack([x, x[:, 3] - x[:, 9], np.ones(2000)]), y)
    assert fit["aliased"] == ["x40", "x41"]
    del fit["coefficients"][-2:]
    assert_matches(fit, logistic(x, y))


def test_units_and_offsets_only_rescale(cli):
    data = sample(200)
    data["b"] = np.round(data["b"] * 64) / 64
    plain = cli.json("fit", "y ~ a + b", cli.table(**data), *LOGISTIC)
    moved = cli.table(a=data["a"] * 1e-9, b=data["b"] + 2**40, y=data["y"])
    moved = cli.json("fit", "y ~ a + b", moved, *LOGISTIC)
    for key in ("mean", "sd"):
        assert_allclose(field(moved, key)[1:] * [1e-9, 1], field(plain, key)[1:], rtol=1e-10)
    assert moved["log_evidence"] == pytest.approx(plain["log_evidence"], rel=1e-12)


def test_weights_are_relative_and_counts_are_repeats(cli):
    data = sample(150)
    k = np.random.default_rng(1).integers(0, 4, 150)
    path = cli.table(**data, k=k, w=(k + 1) * 1e-6)
    counted = cli.json("fit", "y ~ a + b + g", path, *LOGISTIC, "--counts", "k")
    repeated = rows_of(data, np.repeat(np.arange(150), k))
    assert_matches(counted, logistic(matrix(repeated), repeated["y"]))
    weighted = cli.json("fit", "y ~ a + b + g", path, *LOGISTIC, "--weights", "w")
    assert_matches(weighted, logistic(matrix(data), data["y"], weights=(k + 1) / (k + 1).mean()))


@pytest.mark.parametrize(
    ("no", "yes"), [("0", "1"), ("no", "Yes"), ("FALSE", "TRUE"), ("cat", "dog"), ("9", "10")]
)
def test_spellings_of_the_response(cli, no, yes):
    data = sample(60)
    expected = logistic(data["a"][:, None], data["y"])
    fit = cli.json(
        "fit", "y ~ a", cli.table(a=data["a"], y=np.where(data["y"], yes, no)), *LOGISTIC
    )
    assert fit["classes"] == [no, yes]
    assert_matches(fit, expected)


def test_separation(cli):
    x, y = np.arange(1.0, 7), np.array([0, 0, 0, 1, 1, 1])
    path = cli.table(x=x, y=y)
    assert_matches(cli.json("fit", "y ~ x", path, *LOGISTIC), logistic(x[:, None], y))
    assert "separated, above all by 'x'" in cli.error("fit", "y ~ x", path, *FLAT, status=1)


@pytest.mark.parametrize(("level", "column"), [("s", "g[s]"), ("a", "g[")])
@pytest.mark.parametrize("rows", [50, 20000])
def test_one_row_that_separates_a_level(cli, rows, level, column):
    data = sample(rows)
    data["g"][7] = level
    path = cli.table(**data)
    assert f"separated, above all by '{column}" in cli.error("fit", "y ~ .", path, *FLAT)
    assert_matches(cli.json("fit", "y ~ .", path, *LOGISTIC), logistic(matrix(data), data["y"]))


def test_aliased_columns_and_more_columns_than_rows(cli):
    data = sample(80)
    path = cli.table(a=data["a"], same=np.full(80, 0.1), twice=2 * data["a"], y=data["y"])
    fit = cli.json("fit", "y ~ .", path, *LOGISTIC, "-o", "m")
    assert fit["aliased"] == ["same", "twice"]
    del fit["coefficients"][2:]
    assert_matches(fit, logistic(data["a"][:, None], data["y"]))
    new = cli.columns("predict", "m", cli.table("new.csv", a=[1, 1], same=[0.1] * 2, twice=[2, 3]))
    kept, broken = new["upper"] - new["lower"]
    assert broken > 2 * kept

    x = np.random.default_rng(0).normal(size=(30, 8))
    wide = cli.table(**{f"x{j}": x[j] for j in range(30)}, y=[0, 1] * 4)
    fit = cli.json("fit", "y ~ .", wide, *LOGISTIC)
    assert len(fit["aliased"]) == 23
    kept = [c["sd"] for c in fit["coefficients"] if c["name"] not in fit["aliased"]]
    assert np.isfinite([*kept, fit["log_evidence"]]).all()


@pytest.mark.parametrize(
    ("y", "options", "status", "message"),
    [
        ("aaaa", (), 1, "is 'a' in every row"),
        ("abca", (), 1, "has 3 classes ('a', 'b', 'c')"),
        ("", (), 1, "no rows"),
        ("abab", ("--prior", "ridge"), 2, "unknown logistic prior"),
        ("abab", ("--prior", "gaussian(-1)"), 2, "scale must be"),
        ("abab", ("--noise-sd", "1"), 2, "for linear regression"),
    ],
)
def test_refusals(cli, y, options, status, message):
    path = cli.table(x=range(len(y)), y=list(y))
    assert message in cli.error("fit", "y ~ x", path, *LOGISTIC, *options, status=status)


def test_rows_with_gaps_leave_no_trace(cli):
    data = sample(100)
    extra = {"a": [None], "b": [0], "g": ["late"], "y": [2]}
    gappy = cli.table(**{name: [*extra[name], *data[name]] for name in data})
    fit = cli.json("fit", "y ~ .", gappy, *LOGISTIC)
    assert (fit["rows"], fit["rows_dropped"]) == (100, 1)
    assert_matches(fit, logistic(matrix(data), data["y"]))


def mean_probability(mean, sd):
    def integrand(z):
        return np.exp(special.log_expit(mean + sd * z) - z * z / 2) / np.sqrt(2 * np.pi)

    turn = np.clip(-mean / sd + np.array([-30, 0, 30]) / sd, -38, 38)
    return integrate.quad(integrand, -39, 39, points=[0, *turn], epsabs=0, epsrel=1e-13, limit=200)[
        0
    ]


def test_predictions_average_over_the_posterior(cli, isa):
    data = sample(60)
    cli.text("fit", "y ~ a", cli.table(**data), *LOGISTIC, "-o", "m")
    posterior = logistic(data["a"][:, None], data["y"])
    a = np.array([0, 0.5, -2, 3, -8, 12, -17, 19, -25, 60, -400, 1e5])
    rows = np.column_stack([np.ones(len(a)), a])
    mean = rows @ posterior.mean
    sd = np.sqrt(np.einsum("ij,jk,ik->i", rows, posterior.covariance, rows))
    new = cli.table("new.csv", a=[*a, None], id=range(len(a) + 1))
    out = cli.columns("predict", "m", new, "--level", "0.9")
    assert list(out) == ["class", "p_0", "p_1", "lower", "upper"]
    assert np.isnan([out[name][-1] for name in out]).all()
    assert_allclose(out["p_1"][:-1], list(map(mean_probability, mean, sd)), rtol=1e-9)
    assert_allclose(out["p_0"][:-1], list(map(mean_probability, -mean, sd)), rtol=1e-9)
    assert_allclose(out["class"][:-1], mean > 0)
    for end, tail in (("lower", 0.05), ("upper", 0.95)):
        expected = special.expit(stats.norm.ppf(tail, mean, sd))
        assert_allclose(out[end][:-1], expected, rtol=1e-8, atol=1e-300)


def test_draws(cli):
    data = sample(200)
    cli.text("fit", "y ~ a + b", cli.table(**data), *LOGISTIC, "-o", "m")
    posterior = logistic(matrix(data)[:, :2], data["y"])
    draws = cli.columns("sample", "m", "-n", 20000, "--seed", 1)
    assert list(draws) == ["(Intercept)", "a", "b"]
    standard = (np.column_stack(list(draws.values())) - posterior.mean) / posterior.sd
    assert_allclose(standard.mean(axis=0), 0, atol=0.03)
    correlation = posterior.covariance / np.outer(posterior.sd, posterior.sd)
    assert_allclose(np.cov(standard.T), correlation, atol=0.04)
    new = cli.table("new.csv", a=[1], b=[0])
    curves = np.concatenate(list(cli.columns("sample", "m", new, "-n", 2000).values()))
    assert curves.mean() == pytest.approx(cli.columns("predict", "m", new)["p_1"][0], abs=0.005)


def test_compare_shares_the_rows(cli):
    data = sample(200)
    data["b"][:20] = np.nan
    formulas = {"y ~ 1": [], "y ~ a": [0], "y ~ a + g": [0, 2, 3], "y ~ a + b + g": [0, 1, 2, 3]}
    result = cli.json("compare", cli.table(**data), *formulas, *LOGISTIC)
    assert result["rows"] == 180
    x, y = matrix(data)[20:], data["y"][20:]
    expected = {name: logistic(x[:, used], y).log_evidence for name, used in formulas.items()}
    assert {m["formula"]: m["log_evidence"] for m in result["models"]} == pytest.approx(expected)


def test_laplace_error_is_as_documented(cli):
    """Against the posterior on a grid, for the 20 rows of docs/classifiers.md."""
    x, y = np.arange(1.0, 21), np.array(list("00001000101101101111"), int)
    fit = cli.json("fit", "y ~ x", cli.table(x=x, y=y), *LOGISTIC, "-o", "m")
    level, slope = np.meshgrid(np.linspace(-8, 8, 321), np.linspace(-1, 2, 601))
    curves = level[..., None] + slope[..., None] * (x - x.mean())
    density = special.expit((2 * y - 1) * curves).prod(axis=-1)
    density *= stats.norm.pdf(slope, scale=2.5 / x.std(ddof=1))
    log_evidence = np.log(density.sum() * 0.05 * 0.005)
    density /= density.sum()
    mean = (density * slope).sum()
    sd = np.sqrt((density * (slope - mean) ** 2).sum())
    chance = (density * special.expit(curves[..., 14])).sum()
    predicted = cli.columns("predict", "m", "data.csv")["p_1"][14]
    ours = [field(fit, "mean")[1], field(fit, "sd")[1], predicted, fit["log_evidence"]]
    assert_allclose([mean, sd, chance, log_evidence], [0.308, 0.124, 0.772, -10.777], atol=5e-4)
    assert_allclose(ours, [0.263, 0.112, 0.743, -10.848], atol=5e-4)


def test_same_bits_for_any_threads_memory_or_pipe(cli):
    data = sample(70000)
    path = cli.table(**data)
    fit = ("fit", "y ~ a + b + g", *LOGISTIC, "--json")
    first = cli.text(*fit, path, "--threads", 1)
    assert_matches(json.loads(first), logistic(matrix(data), data["y"]), 2e-6)
    assert cli.text(*fit, path, "--threads", 3) == first
    assert cli.text(*fit, path, env={"CREDO_ROW_MEGABYTES": "0.5"}) == first
    for megabytes in ("0", "100"):
        piped = cli.text(*fit, "-", stdin=path.read_bytes(), env={"CREDO_ROW_MEGABYTES": megabytes})
        assert_allclose(field(json.loads(piped), "mean"), field(json.loads(first), "mean"), 1e-12)


@pytest.mark.parametrize("order", ["C", "F"])
def test_wide_arrays(isa, order):
    rng = np.random.default_rng(0)
    x = np.asarray(rng.normal(size=(3001, 205)) + 100, order=order)
    g, o, w = rng.integers(0, 3, 3001), rng.normal(size=3001), rng.uniform(1, 2, 3001)
    y = toss(rng, (x - 100) @ rng.normal(0, 0.1, 205) + g + o - 1)
    x[0, 5] = np.nan
    data = {f"x{j}": column for j, column in enumerate(x.T)}
    formula = f"y ~ {' + '.join(data)} + factor(g) + offset(o)"
    data |= {"g": g, "o": o, "w": w, "y": y}
    fit = credo.fit(formula, data, family="logistic", weights="w", forget=0.9999).to_dict()
    fading = 0.9999 ** np.arange(2999, -1, -1)
    weights = fading * w[1:] / np.average(w[1:], weights=fading)
    assert_matches(fit, logistic(np.column_stack([x, dummies(g)])[1:], y[1:], 2.5, weights, o[1:]))
    with pytest.raises(ValueError, match="separated, above all by 'x7'"):
        credo.fit(formula, data | {"y": x[:, 7] > 100}, family="logistic", prior="flat")


def test_groups_are_separate_fits(cli):
    data = sample(600)
    shop = np.random.default_rng(2).choice(["x", "y"], 600)
    data["g"][(shop == "y") & (data["g"] == "p")] = "r"
    shop[np.flatnonzero(data["y"])[:3]] = "z"
    path = cli.table(**data, shop=shop)
    x, y, z = cli.json("fit", "y ~ a + b + g", path, *LOGISTIC, "--by", "shop", "-o", "m")["groups"]
    for group in (x, y):
        own = rows_of(data, shop == group["group"])
        assert_matches(group, logistic(matrix(own), own["y"]))
    assert "same class" in z["error"]
    assert (np.isnan(cli.columns("predict", "m", path)["p_1"]) == (shop == "z")).all()

    more = cli.table("more.csv", **sample(100, 1), shop=["a", "z"] * 50)
    added, *kept, lost = cli.json("update", "m", more)["groups"]
    own = rows_of(sample(100, 1), slice(0, None, 2))
    assert_matches(added, logistic(matrix(own), own["y"]))
    for after, before in zip(kept, (x, y), strict=True):
        assert_allclose(field(after, "mean"), field(before, "mean"), rtol=1e-9)
    assert "no posterior to update" in lost["error"]


@pytest.mark.parametrize("late_baseline", [False, True])
def test_update_takes_the_last_posterior_as_its_prior(cli, late_baseline):
    old, new, to_old = sample(150), sample(100, 1), np.eye(5)
    if late_baseline:
        old["g"][old["g"] == "p"] = "q"
        to_old = np.array([[1, 0, 0, 1, 0], [0, 1, 0, 0, 0], [0, 0, 1, 0, 0], [0, 0, 0, -1, 1]])
    cli.text("fit", "y ~ a + b + g", cli.table(**old), *FLAT, "-o", "m")
    fit = cli.json("update", "m", cli.table("new.csv", **new))
    assert fit["approximate"]
    assert fit["rows"] == 250
    prior = logistic(matrix(old), old["y"], np.inf)
    pull, mode = to_old.T @ np.linalg.inv(prior.covariance), field(fit, "mean")
    x = np.column_stack([np.ones(100), matrix(new)])
    chance = special.expit(x @ mode)
    assert_allclose(x.T @ (new["y"] - chance), pull @ (to_old @ mode - prior.mean), atol=1e-9)
    hessian = pull @ to_old + (x.T * chance * (1 - chance)) @ x
    assert_allclose(field(fit, "sd"), np.sqrt(np.diag(np.linalg.inv(hessian))), rtol=1e-9)
    assert "approximate" in cli.text("show", "m")


def test_forgetting_discounts_rows(cli):
    data = sample(400)
    weights = 0.99 ** np.arange(399, -1, -1)
    fit = cli.json("fit", "y ~ a + b + g", cli.table(**data), *LOGISTIC, "--forget", 0.99)
    assert_matches(fit, logistic(matrix(data), data["y"], weights=weights))
    cli.text("fit", "y ~ a + b + g", cli.table(**sample(500, 1)), *LOGISTIC, "-o", "m")
    fit = cli.json("update", "m", cli.table(**data), "--forget", 0.95)
    expected = logistic(matrix(data), data["y"], weights=0.95 ** np.arange(399, -1, -1))
    assert_matches(fit, expected, 1e-5)


def test_what_needs_the_rows_is_refused(cli):
    fit = cli.json("fit", "y ~ a", cli.table(**sample(50)), *LOGISTIC, "-o", "m")
    assert cli.json("show", "m") == fit
    assert "cannot be merged" in cli.error("merge", "m", "m", "-o", "both")
    assert "fit it again" in cli.error("show", "m", "--prior", "flat")


def test_leave_one_out_is_near_refitting(cli):
    data = sample(120)
    x, y = matrix(data)[:, :2], data["y"]
    cli.text("fit", "y ~ a + b", cli.table(**data), *LOGISTIC, "-o", "m")
    losses = []
    for i in range(120):
        rest, row = logistic(np.delete(x, i, 0), np.delete(y, i)), np.r_[1, x[i]]
        sd = np.sqrt(row @ rest.covariance @ row)
        losses.append(-np.log(mean_probability((2 * y[i] - 1) * row @ rest.mean, sd)))
    result = cli.json("check", "m", "data.csv")
    assert result["scoring"] == "approximate leave-one-out"
    optimism = np.mean(losses) - cli.json("check", "m", "data.csv", "--new")["log_loss"]
    assert result["log_loss"] == pytest.approx(np.mean(losses), abs=optimism / 20)


def test_check_notices_a_bend(cli):
    rng = np.random.default_rng(0)
    x = rng.normal(size=3000)
    path = cli.table(x=x, y=toss(rng, x * x + x - 1))
    for formula, wrong in (("y ~ x", True), ("y ~ poly(x, 2)", False)):
        cli.text("fit", formula, path, *LOGISTIC, "-o", "m")
        warnings = cli.json("check", "m", path)["warnings"]
        assert ["miscalibrated" in warning for warning in warnings] == [True] * wrong


@pytest.mark.parametrize("formula", ["y ~ g", "y ~ 0 + g"])
def test_the_class_alone_is_the_class_beside_the_probabilities(cli, formula):
    """Many levels have two rows of each class, and so log odds that only rounding moves from 0."""
    half = np.random.default_rng(2).integers(2, size=180)
    g, y = np.arange(360) // 4, np.r_[half, 1 - half]
    path = cli.table(g=[f"l{level}" for level in g], y=y)
    cli.text("fit", formula, path, *LOGISTIC, "-o", "m")
    whole = [line.split(",") for line in cli.text("predict", "m", path).split()[1:]]
    classes, failure, success = np.array(whole, dtype=float).T[:3]
    assert_allclose(success[np.bincount(g, y)[g] == 2], 0.5, atol=1e-12)
    assert np.array_equal(classes, success > failure)
    alone = cli.text("predict", "m", path, "--only", "class").split()[1:]
    assert alone == [row[0] for row in whole]
