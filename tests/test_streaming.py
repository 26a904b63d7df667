"""Updating, merging, forgetting and groups: each must equal one plain fit."""

import subprocess
import time

import helpers
import numpy as np
import pytest
from numpy.testing import assert_allclose


def assert_same(actual, expected):
    """Notes tell how the rows came, so they may differ."""
    helpers.assert_same({**actual, "notes": None}, {**expected, "notes": None})


def random_rows(rng, n=240):
    g, x = rng.choice(list("abcde"), n, p=[0.04, 0.3, 0.3, 0.3, 0.06]), rng.normal(100, 3, n)
    return {
        "x": x,
        "z": np.where(rng.random(n) < 0.05, np.nan, rng.normal(size=n)),
        "g": g,
        "h": rng.choice(["u", "v"], n),
        "w": rng.uniform(0.5, 4, n),
        "c": rng.integers(1, 4, n),
        "y": x / 3 + (g == "b") + rng.normal(size=n),
    }


def write_shards(cli, rng, columns):
    """Sorted so that levels come late; one shard is empty, one is a row; columns are shuffled."""
    order = np.argsort(columns["g"], kind="stable")[:: rng.choice([1, -1])]
    cuts = sorted([*rng.integers(40, len(order), 2), 30, 30, 31])
    return [
        cli.table(
            f"{i}.csv", **{name: columns[name][rows] for name in rng.permutation(list(columns))}
        )
        for i, rows in enumerate(np.split(order, cuts))
    ]


@pytest.mark.parametrize(
    ("seed", "formula", "options"),
    [
        (0, "y ~ x + z", []),
        (1, "y ~ x * g + g:h + z", []),
        (2, "y ~ x + g", ["--weights", "w", "--counts", "c", "--prior", "ridge"]),
        (3, "y ~ x + h", ["--by", "g"]),
        (4, "y ~ x + g", ["--by", "h", "--prior", "jzs"]),
        (5, "g ~ x + z", ["--family", "qda"]),
        (6, "g ~ x + z + h", ["--family", "lda"]),
        (7, "g ~ x + z + h", ["--family", "naive"]),
    ],
)
def test_any_split_equals_one_fit(cli, seed, formula, options):
    rng = np.random.default_rng(seed)
    columns = random_rows(rng)
    whole = cli.json("fit", formula, cli.table(**columns), *options)
    shards = write_shards(cli, rng, columns)
    models = [f"{shard}.credo" for shard in shards]
    for shard, model in zip(shards, models, strict=True):
        cli.text("fit", formula, shard, *options, "--summary-only", "-o", model)
    models = list(rng.permutation(models))
    assert_same(cli.json("merge", *models), whole)
    cli.text("merge", *models[:3], "--summary-only", "-o", "left")
    cli.text("merge", *models[3:], "--summary-only", "-o", "right")
    assert_same(cli.json("merge", "right", "left"), whole)

    for first in (0, 1):  # From rows, and from none.
        cli.text("merge", f"{shards[first]}.credo", "--summary-only", "-o", "m")
        for shard in shards[:first] + shards[first + 1 :]:
            cli.text("update", "m", shard, "--summary-only")
        assert_same(cli.json("show", "m"), whole)


def test_learned_terms_merge_only_when_fitted_alike(cli):
    rng = np.random.default_rng(0)
    a, b = (cli.table(name, **random_rows(rng)) for name in ("a.csv", "b.csv"))
    cli.text("fit", "y ~ ns(x, 3)", a, "-o", "a")
    cli.text("fit", "y ~ ns(x, 3)", b, "-o", "b")
    message = cli.error("merge", "a", "b", status=1)
    assert "ns(x, 3)" in message
    assert "--like" in message
    cli.text("fit", "y ~ ns(x, 3)", b, "--like", "a", "-o", "b")
    whole = cli.json("fit", "y ~ ns(x, 3)", a, b, "--like", "a")
    assert_same(cli.json("merge", "a", "b"), whole)
    assert_same(cli.json("update", "a", b), whole)


@pytest.mark.parametrize(
    ("other", "named"),
    [
        (["y ~ x + z"], "z"),
        (["log(y) ~ x"], "response"),
        (["y ~ x", "--weights", "w"], "weights"),
        (["y ~ x", "--by", "h"], "by"),
        (["h ~ x", "--family", "qda"], "qda"),
    ],
)
def test_models_that_mean_different_things_are_not_merged(cli, other, named):
    data = cli.table(**random_rows(np.random.default_rng(0)))
    cli.text("fit", "y ~ x", data, "-o", "a")
    cli.text("fit", other[0], data, *other[1:], "-o", "b")
    assert named in cli.error("merge", "a", "b", "-o", "c", status=1)
    assert not (cli.folder / "c").exists()


@pytest.mark.parametrize(("rows", "forget"), [(1000, 0.9), (400_000, 0.99999)])
def test_forgetting_discounts_the_rows_and_not_the_prior(cli, rows, forget):
    rng = np.random.default_rng(0)
    a = np.arange(rows) % 2
    design = np.column_stack([np.ones(rows), a, 1 - a])
    y = np.round(a + np.arange(rows) / rows + rng.normal(size=rows), 12)
    prior = ["--prior", "normal(alpha=2,beta=25)", "--shrink-intercept", "--forget", forget]
    cli.text("fit", "y ~ a + b", cli.table(a=a[:300], b=1 - a[:300], y=y[:300]), *prior, "-o", "m")
    rest = cli.table(a=a[300:], b=1 - a[300:], y=y[300:])
    got = cli.json("update", "m", rest, "--forget", forget)
    weights = forget ** np.arange(rows)[::-1]
    covariance = np.linalg.inv(2 * np.eye(3) + 25 * (design.T * weights) @ design)
    assert got["rows"] == pytest.approx(weights.sum())
    assert_allclose(
        [c["mean"] for c in got["coefficients"]], 25 * covariance @ (design.T * weights) @ y, 1e-7
    )
    assert_allclose([c["sd"] for c in got["coefficients"]], np.sqrt(np.diag(covariance)), 1e-7)


def test_a_repeated_row_is_forgotten_as_its_repeats_would_be(cli):
    columns = random_rows(np.random.default_rng(0))
    repeated = cli.table("long.csv", **{k: np.repeat(v, columns["c"]) for k, v in columns.items()})
    counted = cli.json("fit", "y ~ x + h", cli.table(**columns), "--counts", "c", "--forget", 0.98)
    assert_same(counted, cli.json("fit", "y ~ x + h", repeated, "--forget", 0.98))


def test_updates_at_once_all_count(cli, d6):
    cli.text("fit", "y ~ x", d6, "-o", "m")
    runs = [
        subprocess.Popen(
            [cli.path, "update", "m", d6, "-q"], cwd=cli.folder, stdout=subprocess.DEVNULL
        )
        for _ in range(16)
    ]
    assert [run.wait() for run in runs] == [0] * 16
    assert cli.json("show", "m")["rows"] == 6 * 17


def test_a_killed_update_leaves_the_old_model_or_the_new(cli):
    rng = np.random.default_rng(0)
    data = cli.table(x=rng.normal(size=9000), y=rng.normal(size=9000), g=np.arange(9000) % 1500)
    rows = cli.json("fit", "y ~ x", data, "--by", "g", "-o", "m")["rows"]
    args = [cli.path, "update", "m", data, "--summary-only"]
    start = time.perf_counter()
    subprocess.run([*args, "-o", "timing"], cwd=cli.folder, check=True)
    for delay in np.linspace(0, 1.2, 25) * (time.perf_counter() - start):
        with subprocess.Popen(args, cwd=cli.folder) as run:
            time.sleep(delay)
            run.kill()
        now = cli.json("show", "m")["rows"]
        assert now in (rows, rows + 9000)
        rows = now


def test_each_group_is_its_own_fit_and_predicts_its_own_rows(cli):
    columns = random_rows(np.random.default_rng(1))
    columns["g"][0] = "t"  # A group of one row.
    data = cli.table(**columns)
    groups = cli.json("fit", "y ~ x + h", data, "--by", "g", "-o", "m")["groups"]
    assert [group["group"] for group in groups] == list("abcdet")
    assert groups.pop()["error"]
    assert "Not fitted, g = t" in cli.text("show", "m")
    predicted = cli.columns("predict", "m", data)["upper"]
    assert np.isnan(predicted[0])
    draws = cli.columns("sample", "m", "-n", 3)
    assert draws["group"] == sorted("abcde" * 3)
    for group in groups:
        rows = columns["g"] == group.pop("group")
        own = cli.table("own.csv", **{name: values[rows] for name, values in columns.items()})
        assert_same(group, {**cli.json("fit", "y ~ x + h", own, "-o", "own"), "rows_dropped": None})
        assert_allclose(
            predicted[rows], cli.columns("predict", "own", own)["upper"], 1e-10, equal_nan=False
        )
    new = cli.table("new.csv", x=[100], h=["u"], g=["new"])
    assert "'new'" in cli.error("predict", "m", new, status=1)
    assert np.isnan(cli.columns("predict", "m", new, "--unseen", "missing")["mean"]).all()


def test_a_hundred_thousand_groups(cli):
    rng = np.random.default_rng(0)
    g, x = np.tile(np.arange(100_000), 4), np.repeat([0, 1, 2, 3], 100_000)
    y = g * x + np.repeat([1, -1, -1, 1], 100_000)  # The noise is orthogonal to 1 and x.
    order = rng.permutation(len(g))
    data = cli.table(g=g[order], x=x[order], y=y[order])
    assert "100,000 of 100,000 groups fitted" in cli.text(
        "fit", "y ~ x", data, "--by", "g", "-o", "m"
    )
    new = cli.table("new.csv", g=[0, 77_777, 99_999], x=[5, 5, 5])
    assert_allclose(cli.columns("predict", "m", new)["mean"], [0, 388_885, 499_995], atol=1e-6)


@pytest.mark.parametrize("command", ["fit", "merge"])
def test_summary_only_without_an_output_is_refused_before_anything_is_read(cli, command):
    assert "needs -o" in cli.error(command, "y ~ x", "absent", "--summary-only", status=2)
