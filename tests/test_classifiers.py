"""Naive Bayes, LDA and QDA, and the check of classifiers, through the command."""

import itertools

import numpy as np
import pytest
from classifier_oracles import dummies, generative, probabilities
from helpers import assert_close
from numpy.testing import assert_allclose, assert_array_equal

each_family = pytest.mark.parametrize("family", ["naive", "lda", "qda"])


def sample(rows, columns=3, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.choice(3, rows, p=[0.5, 0.35, 0.15])
    y[:3] = range(3)
    mixing = np.eye(columns) + 0.2
    x = rng.normal(size=(rows, columns)) @ mixing * (1 + y[:, None] / 2) + y[:, None]
    return x, np.array(list("abc"))[y]


def table(cli, x, name="data.csv", **others):
    return cli.table(name, **{f"x{j}": column for j, column in enumerate(x.T)}, **others)


def predicted(cli, family, data, new, *options, formula="y ~ ."):
    cli.text("fit", formula, data, "--family", family, "-o", "m", *options)
    return probabilities(cli.columns("predict", "m", new))


@each_family
def test_predictive_densities_are_scipy_s(cli, family, isa):
    (x, y), (new, _) = sample(700, 11), sample(300, 11, 1)
    actual = predicted(cli, family, table(cli, x, y=y), table(cli, new, "new.csv"))
    assert_close(actual, generative(family, x, y, new))
    out = cli.columns("predict", "m", "new.csv")
    assert list(out) == ["class", "p_a", "p_b", "p_c"]
    assert out["class"] == ["abc"[k] for k in actual.argmax(axis=1)]


@each_family
def test_record(cli, family):
    x, y = sample(3000)
    fit = cli.json("fit", "y ~ .", table(cli, x, y=y), "--family", family, "-o", "m")
    rows = np.array([(y == k).sum() for k in "abc"])
    assert (fit["classes"], fit["class_rows"]) == (list("abc"), list(rows))
    assert_close(fit["class_probabilities"], (rows + 1) / 3003)
    variances = np.array([x[y == k, 0].var() for k in "abc"])
    expected = np.full(3, rows @ variances / 3000) if family == "lda" else variances
    assert_close(fit["columns"][0]["sds"], np.sqrt(expected), 2e-3)
    assert_allclose(fit["columns"][0]["means"], [x[y == k, 0].mean() for k in "abc"], atol=1e-4)
    assert cli.json("show", "m") == fit
    assert "mean (sd)" in cli.text("show", "m")


def test_pima(cli, reference):
    fitted, held_out = (reference / "data" / f"pima_{part}.csv" for part in ("tr", "te"))
    cli.text("fit", "type ~ .", fitted, "--family", "qda", "-o", "m")
    assert cli.json("check", "m", held_out, "--new")["log_loss"] == pytest.approx(0.64, abs=0.01)


@each_family
def test_units_and_offsets_change_nothing(cli, family):
    x, y = sample(5000)
    x = np.round(x * 64) / 64
    moved = table(cli, x * [1e-12, 1e12, 1] + [0, 0, 1e8], y=y)
    assert_close(predicted(cli, family, moved, moved), generative(family, x, y, x), 1e-6)


@each_family
def test_one_row_classes_constants_and_more_columns_than_rows(cli, family):
    (x, _), (new, _) = sample(6, 20), sample(10, 20, 1)
    y = np.array(list("aaabbc"))
    x[:, 0] = y == "a"
    fitted = table(cli, x, y=y, same=[0.1] * 6)
    actual = predicted(cli, family, fitted, table(cli, new, "new.csv", same=range(10)))
    assert_close(actual, generative(family, x, y, new))
    assert cli.json("show", "m")["aliased"] == ["same"]


@each_family
def test_almost_nothing_to_learn_from(cli, family):
    one_row = cli.table(x=[1], y=["a"])
    assert_array_equal(predicted(cli, family, one_row, one_row), [[1]])
    three = cli.table(x=[1, 2, 3], y=list("aab"))
    assert_close(predicted(cli, family, three, three, formula="y ~ 1"), [[0.6, 0.4]] * 3)
    far = predicted(cli, family, three, cli.table("far.csv", x=[1e100, -1e200]))
    assert_close(far.sum(axis=1), 1)


@each_family
def test_weights_are_relative_and_counts_are_repeats(cli, family):
    x, y = sample(90)
    k = np.random.default_rng(1).integers(1, 4, 90)
    w = np.where(y == "a", 5e-7, 1e-7) * np.random.default_rng(2).uniform(1, 2, 90)
    path, formula = table(cli, x, y=y, k=k, w=w), "y ~ x0 + x1 + x2"
    counted = predicted(cli, family, path, path, "--counts", "k", formula=formula)
    assert_close(counted, generative(family, x.repeat(k, axis=0), y.repeat(k), x))
    both = predicted(cli, family, path, path, "--counts", "k", "--weights", "w", formula=formula)
    assert_close(both, generative(family, x, y, x, k * w / np.average(w, weights=k)))


@each_family
def test_forgetting_discounts_rows(cli, family):
    x, y = sample(300)
    first, rest = table(cli, x[:100], y=y[:100]), table(cli, x[100:], "rest.csv", y=y[100:])
    cli.text("fit", "y ~ .", first, "--family", family, "--forget", 0.98, "-o", "m")
    cli.text("update", "m", rest, "--forget", 0.98)
    expected = generative(family, x, y, x[:100], 0.98 ** np.arange(299, -1, -1))
    assert_close(probabilities(cli.columns("predict", "m", first)), expected)


@each_family
def test_a_class_that_is_forgotten_keeps_its_prior(cli, family):
    x, y = sample(9000)
    y[3:][y[3:] == "c"] = "a"
    path = table(cli, x, y=y)
    actual = predicted(cli, family, path, table(cli, x[:9], "new.csv"), "--forget", 0.9)
    weights = np.maximum(0.9 ** np.arange(8999, -1, -1), 1e-50)
    assert_close(actual, generative(family, x, y, x[:9], weights), 1e-7)


def with_gaps(rows, seed):
    x, y = sample(rows, seed=seed)
    rng = np.random.default_rng(seed)
    g = np.where(rng.random(rows) < 0.5, y, rng.choice(list("abcd"), rows)).astype(object)
    x[rng.random(x.shape) < 0.2] = np.nan
    g[rng.random(rows) < 0.2] = None
    return x, g, y


@pytest.mark.parametrize("formula", ["y ~ .", "y ~ 0 + ."])
def test_naive_takes_factors_and_skips_gaps(cli, formula):
    (x, g, y), (new, new_g, _) = with_gaps(200, 0), with_gaps(400, 1)
    x[y == "c", 1] = np.nan
    fitted, asked = table(cli, x, g=g, y=y), table(cli, new, "new.csv", g=new_g)
    actual = predicted(cli, "naive", fitted, asked, formula=formula)
    assert_close(actual, generative("naive", x, y, new, factors=[(g, new_g)]))
    fit = cli.json("show", "m")
    assert (fit["rows"], fit["rows_dropped"]) == (200, 0)
    assert [level["name"] for level in fit["levels"]] == [f"g[{level}]" for level in "abcd"]


@pytest.mark.parametrize("family", ["lda", "qda"])
def test_discriminants_take_factors_as_columns_and_drop_gaps(cli, family):
    x, g, y = with_gaps(300, 0)
    complete = ~np.isnan(x).any(axis=1) & g.astype(bool)
    path = table(cli, x, g=g, y=y)
    actual = predicted(cli, family, path, path)
    assert np.isnan(actual[~complete]).all()
    columns = np.column_stack([x[complete], dummies(g[complete].astype(str))])
    assert_close(actual[complete], generative(family, columns, y[complete], columns))


@each_family
@pytest.mark.parametrize("seed", range(3))
def test_any_split_equals_one_fit(cli, family, seed):
    x, y = sample(120, seed=seed)
    rng = np.random.default_rng(seed)
    g, h = rng.choice(list("pqr"), 120), rng.choice(list("uv"), 120)
    whole = table(cli, x, g=g, h=h, y=y)
    expected = predicted(cli, family, whole, whole)
    # Sorted backwards, so that the first class and the baseline come last.
    order = np.argsort([y, g, h][seed], kind="stable")[::-1]
    for i, rows in enumerate(np.split(order, np.sort(rng.integers(1, 119, 2)))):
        columns = {"y": y[rows], "h": h[rows], "g": g[rows]}
        columns |= {f"x{j}": x[rows, j] for j in rng.permutation(3)}
        cli.table(f"{i}.csv", **columns)
        cli.text("fit", "y ~ .", f"{i}.csv", "--family", family, "-o", f"m{i}")
    cli.text("merge", "m0", "m2", "m1", "-o", "merged")
    cli.text("update", "m0", "1.csv", "2.csv")
    for model in ("merged", "m0"):
        assert_close(probabilities(cli.columns("predict", model, whole)), expected)


@each_family
def test_groups_are_separate_fits(cli, family):
    x, y = sample(200)
    shop = np.random.default_rng(1).choice(["s", "t"], 200)
    shop[y == "a"] = "s"
    path = table(cli, x, y=y, shop=shop)
    actual = predicted(cli, family, path, path, "--by", "shop")
    s, t = shop == "s", shop == "t"
    assert_close(actual[s], generative(family, x[s], y[s], x[s]))
    assert_close(actual[t, 1:], generative(family, x[t], y[t], x[t]))
    assert_array_equal(actual[t, 0], 0)
    assert cli.json("show", "m")["groups"][1]["class_rows"][0] is None
    assert cli.json("check", "m", path)["scoring"] == "leave-one-out"
    stray = cli.json("check", "m", table(cli, x[:1], y=["a"], shop=["t"]), "--new")
    assert stray["log_loss"] is None
    assert "never had" in stray["warnings"][0]


@each_family
def test_same_bits_for_any_threads(cli, family):
    x, y = sample(40000)
    path = table(cli, x, y=y)
    results = []
    for threads in (1, 3):
        cli.text("fit", "y ~ .", path, "--family", family, "-o", "m", "--threads", threads)
        check = cli.text("check", "m", path, "--json", "--threads", threads)
        results.append(((cli.folder / "m").read_bytes(), check))
    assert results[0] == results[1]


@each_family
def test_leave_one_out_equals_refitting(cli, family):
    x, y = sample(30)
    y[3:][y[3:] == "c"] = "b"
    g = np.random.default_rng(1).choice(list("pq"), 30)
    w = np.random.default_rng(2).uniform(0.5, 2, 30)
    w /= w.mean()
    columns = x if family == "naive" else np.column_stack([x, dummies(g)])
    losses = []
    for i in range(30):
        factors = [(g, g[i : i + 1])] if family == "naive" else []
        chances = generative(family, columns, y, columns[i : i + 1], w, factors, left_out=i)
        losses.append(-np.log(chances[0, "abc".index(y[i])]))
    path = table(cli, x, g=g, y=y, w=w)
    cli.text("fit", "y ~ .", path, "--family", family, "--weights", "w", "-o", "m")
    result = cli.json("check", "m", "-", stdin=path.read_bytes())
    assert result["scoring"] == "leave-one-out"
    assert result["log_loss"] == pytest.approx(np.average(losses, weights=w), rel=1e-9)


@pytest.mark.parametrize(("family", "classes"), [("logistic", "ab"), ("lda", "abc")])
def test_held_out_scores_follow_from_the_predictions(cli, family, classes):
    (x, y), (new, truth) = sample(200), sample(700, seed=1)
    y[y > classes[-1]], truth[truth > classes[-1]] = "b", "b"
    asked = table(cli, new, "new.csv", y=truth)
    chances = predicted(cli, family, table(cli, x, y=y), asked)
    actual, guess = np.searchsorted(list(classes), truth), chances.argmax(axis=1)
    result = cli.json("check", "m", asked, "--new")
    assert (result["rows"], result["scoring"]) == (700, "held-out")
    assert result["log_loss"] == pytest.approx(-np.log(chances[range(700), actual]).mean())
    assert result["accuracy"] == pytest.approx((guess == actual).mean())
    errors = chances - np.eye(len(classes))[actual]
    assert result["brier"] == pytest.approx((errors**2).sum() / 1400)
    for i, j in itertools.product(range(len(classes)), repeat=2):
        assert result["confusion"][i][j] == ((actual == i) & (guess == j)).sum()
    event = np.ones(700, int) if len(classes) == 2 else guess
    chance = chances[range(700), event]
    assert sum(row["rows"] for row in result["calibration"]) == 700
    for row in result["calibration"]:
        inside = (chance >= row["lower"]) & (chance < row["upper"])
        assert row["predicted"] == pytest.approx(chance[inside].mean())
        assert row["observed"] == pytest.approx((actual == event)[inside].mean())

    unflagged = cli.json("check", "m", "-", stdin=asked.read_bytes())
    assert unflagged["log_loss"] == pytest.approx(result["log_loss"])
    assert "pass --new" in unflagged["warnings"][0]
    assert "Accuracy" in cli.text("check", "m", asked, "--new")


def test_check_can_skip_unseen_levels(cli):
    cli.text("fit", "y ~ g", cli.table(g=list("ppqq"), y=list("abab")), "--family=naive", "-o", "m")
    new = cli.table("new.csv", g=list("pzq"), y=list("aab"))
    assert "level 'z'" in cli.error("check", "m", new, "--new")
    assert cli.json("check", "m", new, "--new", "--unseen", "missing")["rows"] == 2


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ x", (), "--family logistic, naive, lda or qda"),
        ("y ~ x * g", ("--family", "naive"), "interaction 'x:g'"),
        ("y ~ offset(x)", ("--family", "lda"), "offset()"),
        ("y ~ x", ("--family", "qda", "--prior", "flat"), "one prior"),
        ("y ~ far", ("--family", "naive"), "column 'far' holds 'inf'"),
    ],
)
def test_refusals(cli, formula, options, message):
    path = cli.table(x=[1, 2, 3, 4], far=[1, 2, np.inf, 3], g=list("ppqq"), y=list("abab"))
    assert message in cli.error("fit", formula, path, *options)


def test_a_linear_fit_to_yes_and_no_names_the_families(cli):
    data = cli.table(x=range(6), y=["no", "no", "yes", "no", "yes", "yes"])
    done = cli.run("fit", "y ~ x", data)
    assert done.returncode == 0
    assert "--family logistic, naive, lda or qda" in done.stderr
    assert cli.run("fit", "y ~ x", data, "--family", "lda").stderr == ""


@pytest.mark.parametrize("family", ["logistic", "naive", "lda", "qda"])
@pytest.mark.parametrize("terms", ["x + far", "level", "x + level"])
@pytest.mark.parametrize("options", [[], ["--weights", "w", "--counts", "n", "--by", "site"]])
def test_other_rows_with_the_same_class_counts_are_not_left_out(cli, family, terms, options):
    """The halves of a stratified split. Leaving out a row that was never in gives nonsense."""
    random = np.random.default_rng(5)
    shared = {
        "y": np.tile([0, 1], 60),
        "site": np.repeat(["p", "q"], 60),
        "w": random.uniform(0.5, 4, 120),
        "n": random.integers(1, 4, 120),
    }
    for name in ("train.csv", "test.csv"):
        x, level = random.normal(size=120) + shared["y"], random.choice(list("abcd"), 120)
        x[7], level[20] = np.nan, ""
        cli.table(name, x=x, far=1e9 + random.normal(size=120), level=level, **shared)
    cli.text("fit", f"y ~ {terms}", "train.csv", "--family", family, "-o", "m.credo", *options)
    assert "leave-one-out" in cli.json("check", "m.credo", "train.csv")["scoring"]
    other = cli.json("check", "m.credo", "test.csv")
    assert other["scoring"] == "in-sample"
    assert "--new" in other["warnings"][0]
    assert other["log_loss"] == cli.json("check", "m.credo", "test.csv", "--new")["log_loss"]
