"""The lasso and ridge paths, against published values, scikit-learn and their own optimality."""

import itertools
import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Lasso, Ridge, lars_path


def write(cli, x, y, **more):
    return cli.table(**{f"x{j}": column for j, column in enumerate(x.T)}, y=y, **more)


def correlated(seed, n, p):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, p)) + rng.normal(size=(n, 2)) @ rng.normal(size=(2, p))
    y = x @ (rng.normal(size=p) * (rng.random(p) < 0.5)) + rng.normal(size=n) + 3
    return x * 10.0 ** rng.integers(-3, 4, p) + rng.normal(size=p), y


def unit_columns(x, intercept=True):
    centred = x - x.mean(axis=0) if intercept else x
    norms = np.linalg.norm(centred, axis=0)
    return centred / np.where(norms > 0, norms, 1), norms


def arrays(path):
    points = path["points"]
    return np.array([p["penalty"] for p in points]), np.array([p["coefficients"] for p in points])


def assert_optimal(path, x, y, intercept=True):
    """The Karush-Kuhn-Tucker conditions at every knot, and halfway between knots."""
    penalties, slopes = arrays(path)
    assert np.all(np.diff(penalties) < 0)
    assert penalties[-1] == 0
    assert not slopes[0].any()
    z, norms = unit_columns(x, intercept)
    target = y - y.mean() if intercept else y
    tolerance = 1e-9 * np.linalg.norm(target)
    for point, b in zip(path["points"], slopes, strict=True):
        residual = y - x @ b - (point["intercept"] if intercept else 0)
        assert point["df"] == np.count_nonzero(b)
        assert point["r_squared"] == pytest.approx(
            1 - residual @ residual / (target @ target), abs=1e-9
        )
    penalties = np.r_[penalties, (penalties[1:] + penalties[:-1]) / 2]
    slopes = np.r_[slopes, (slopes[1:] + slopes[:-1]) / 2]
    for penalty, b in zip(penalties, slopes * norms, strict=True):
        pull = z.T @ (target - z @ b)
        assert np.all(np.abs(pull) <= penalty + tolerance)
        assert np.all(np.abs(pull - penalty * np.sign(b))[b != 0] <= tolerance)


def test_the_diabetes_path_is_the_published_one(cli, reference, isa):
    expected = json.loads((reference / "published.json").read_text())["diabetes_lasso_path"]
    path = cli.json("path", "Y ~ .", reference / expected["data"])
    assert path["steps"] == [
        {**step, "penalty": pytest.approx(step["penalty"], rel=1e-9)} for step in expected["steps"]
    ]
    assert path["points"][-1]["l1_norm"] == pytest.approx(expected["l1_norm_at_least_squares"])


@pytest.mark.parametrize("seed", range(4))
def test_knots_equal_those_of_scikit_learn(cli, seed):
    x, y = correlated(seed, 40, 15)
    z, norms = unit_columns(x)
    alphas, _, coefficients = lars_path(z, y - y.mean(), method="lasso")
    penalties, slopes = arrays(cli.json("path", "y ~ .", write(cli, x, y)))
    assert_allclose(penalties, alphas * len(y), rtol=1e-7, atol=1e-9)
    assert_allclose(slopes * norms, coefficients.T, atol=1e-7)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize(("n", "p"), [(200, 1), (30, 12), (21, 20), (8, 30), (60, 140), (300, 140)])
def test_every_point_is_optimal(cli, n, p, intercept):
    x, y = correlated(n + p, n, p)
    path = cli.json("path", "y ~ ." if intercept else "y ~ 0 + .", write(cli, x, y))
    assert_optimal(path, x, y, intercept)


@pytest.mark.parametrize("seed", range(60))
def test_ties_and_combinations_of_small_whole_numbers(cli, seed):
    rng = np.random.default_rng(seed)
    n, p = rng.integers(4, 10), rng.integers(2, 16)
    x, y = rng.integers(0, 2, (n, p)).astype(float), rng.integers(0, 3, n).astype(float)
    y[0] = y[1] + 1
    assert_optimal(cli.json("path", "y ~ .", write(cli, x, y)), x, y)


def test_tied_columns_enter_at_one_knot(cli):
    x = np.array(list(itertools.product([-1.0, 1.0], repeat=3)))
    path = cli.json("path", "y ~ .", write(cli, x, x @ [2, -2, 1]))
    assert [step["term"] for step in path["steps"]] == ["x0", "x1", "x2"]
    penalties, slopes = arrays(path)
    assert_allclose(penalties, np.sqrt(8) * np.array([2, 1, 0]))
    assert_allclose(slopes, [[0, 0, 0], [1, -1, 0], [2, -2, 1]], rtol=1e-12)


@pytest.mark.parametrize("p", [6, 135])
def test_copies_and_constants_change_nothing(cli, p):
    x, y = correlated(1, 200, p)
    penalties, slopes = arrays(cli.json("path", "y ~ .", write(cli, x, y)))
    path = cli.json("path", "y ~ .", write(cli, np.c_[x, -3 * x[:, :4], np.full(200, 0.1)], y))
    assert_allclose(arrays(path)[0], penalties, rtol=1e-7)
    assert_allclose(arrays(path)[1], np.c_[slopes, np.zeros((len(slopes), 5))], rtol=1e-6)
    assert f"x{p + 4} is constant" in path["notes"][0]


@pytest.mark.parametrize("ridge", [[], ["--ridge"]])
def test_the_path_ends_at_least_squares_on_ill_conditioned_columns(cli, ridge):
    year = np.arange(1990.0, 2021)
    y = np.random.default_rng(0).normal(size=31) + np.sin(year / 5)
    data = write(cli, np.c_[year, year**2, year**3], y)
    exact = np.polynomial.Polynomial.fit(year, y, 3).convert().coef
    rows = cli.columns("path", "y ~ .", data, *ridge)
    assert_allclose([column[-1] for column in rows.values()], [0, *exact], rtol=1e-8)


@pytest.mark.parametrize("penalty", [0.01, 2.5, 1e6])
def test_one_weighted_point_equals_scikit_learn(cli, penalty):
    x, y = correlated(5, 50, 8)
    w = np.random.default_rng(5).uniform(0.2, 3, 50)
    data = write(cli, x, y, w=w)
    w /= w.mean()
    norms = np.sqrt(w @ (x - w @ x / 50) ** 2)
    lasso = Lasso(alpha=penalty / 50, tol=1e-14, max_iter=100_000)
    for peer, flags in [(lasso, []), (Ridge(alpha=penalty), ["--ridge"])]:
        peer.fit(x / norms, y, sample_weight=w)
        rows = cli.columns("path", "y ~ .", data, "--weights", "w", "--penalty", penalty, *flags)
        expected = [penalty, peer.intercept_, *peer.coef_ / norms]
        assert_allclose(np.concatenate(list(rows.values())), expected, rtol=1e-7)


@pytest.mark.parametrize(("n", "p"), [(50, 8), (10, 25)])
def test_the_ridge_path_equals_scikit_learn(cli, n, p):
    x, y = correlated(6, n, p)
    z, norms = unit_columns(x)
    path = cli.json("path", "y ~ .", write(cli, x, y), "--ridge")
    penalties, slopes = arrays(path)
    for i in range(0, 100, 11):
        peer = Ridge(alpha=penalties[i], solver="svd").fit(z, y)
        assert_allclose(slopes[i] * norms, peer.coef_, rtol=1e-7)
        assert path["points"][i]["r_squared"] == pytest.approx(peer.score(z, y))
    assert_allclose(slopes[-1] * norms, np.linalg.pinv(z, rcond=1e-9) @ y, rtol=1e-7)
    assert path["points"][0]["df"] < 0.01
    assert path["points"][-1]["df"] == pytest.approx(min(n - 1, p))


def test_factors_and_counts_equal_dummies_and_repeats(cli):
    rng = np.random.default_rng(7)
    level, x, counts = rng.integers(0, 3, 30), rng.normal(size=30), rng.integers(1, 4, 30)
    y = x + level + rng.normal(size=30)
    data = cli.table(x=x, g=np.array(list("abc"))[level], y=y, n=counts)
    path = cli.json("path", "y ~ x + g", data, "--counts", "n")
    assert path["names"] == ["x", "g[b]", "g[c]"]
    assert_optimal(path, np.c_[x, level == 1, level == 2].repeat(counts, 0), y.repeat(counts))


@pytest.mark.parametrize("ridge", [[], ["--ridge"]])
def test_degenerate_tables(cli, ridge):
    for x, y in [([1], [2]), ([1, 2, 3], [2, 2, 2]), ([1, 1, 1], [1, 2, 3])]:
        rows = cli.columns("path", "y ~ x", cli.table(x=x, y=y), *ridge)
        assert np.all(rows["(Intercept)"] == 2)
        assert np.all(rows["x"] == 0)
    assert cli.text("path", "y ~ 1", "data.csv", *ridge) == "penalty,(Intercept)\n0,2\n"
    assert "no rows" in cli.error("path", "y ~ x", cli.table(x=[], y=[]), *ridge, status=1)


def test_a_constant_response_has_no_r_squared_on_the_page(cli):
    cli.text("path", "y ~ x", cli.table(x=[1, 2, 3], y=[2, 2, 2]), "--ridge", "--html", "page.html")
    assert "<td>-</td></tr>" in (cli.folder / "page.html").read_text()


def test_a_column_named_penalty_keeps_its_name(cli):
    data = cli.table(penalty=[1, 2, 4], y=[1, 3, 2])
    assert list(cli.columns("path", "y ~ 0 + penalty", data)) == ["(penalty)", "penalty"]


def test_a_negative_penalty_is_refused(cli, d6):
    assert "zero or more" in cli.error("path", "y ~ x", d6, "--penalty=-1", status=2)
