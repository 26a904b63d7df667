"""`credo select` where the models are too many to visit."""

import numpy as np
import pytest
from scipy import special


def inclusion(result):
    return {term["name"]: term["inclusion"] for term in result["terms"]}


def named(x):
    return {f"x{j}": column for j, column in enumerate(x.T)}


def test_inclusion_is_within_its_stated_error(cli):
    """Sixty-five terms that explain nothing can be summed over by counting them."""
    rng = np.random.default_rng(1)
    rows, real, idle = 128, 5, 65
    basis = np.linalg.qr(np.c_[np.ones(rows), rng.normal(size=(rows, real + idle + 1))])[0][:, 1:]
    effects = np.array([0.5, 0.35, 0.3, 0.25, 0.2])
    y = basis[:, :real] @ effects + basis[:, -1]
    result = cli.json("select", "y ~ .", cli.table(**named(basis[:, :-1]), y=y), "--prior", "g")

    subsets = (np.arange(2**real)[:, None] >> np.arange(real)) & 1
    extra = np.arange(idle + 1)
    size = subsets.sum(1)[:, None] + extra
    unexplained = (1 - subsets @ effects**2 / (y @ y))[:, None]
    logs = ((rows - 1 - size) * np.log1p(rows) - (rows - 1) * np.log1p(rows * unexplained)) / 2
    weights = special.softmax(logs + np.log(special.comb(idle, extra) / special.comb(70, size)))
    expected = [*(weights.sum(1) @ subsets), *[weights.sum(0) @ extra / idle] * idle]

    assert result["exact"] is False
    assert result["search"]["converged"] is True
    for term, exact in zip(result["terms"], expected, strict=True):
        assert term["monte_carlo_error"] <= result["monte_carlo_error"] < 0.005
        assert term["inclusion"] == pytest.approx(exact, abs=6 * term["monte_carlo_error"])
    assert result["models"][0]["probability"] == pytest.approx(weights[:, 0].max(), rel=0.1)


def test_500_columns_and_100_rows(cli):
    rng = np.random.default_rng(2)
    x = rng.normal(size=(140, 500))
    x[:, 499] = x[:, 7]
    y = 2 * x[:, 7] - 1.5 * x[:, 100] + x[:, 300] + 0.5 * rng.normal(size=140)
    path = cli.table(**named(x[:100]), y=y[:100])
    result = cli.json("select", "y ~ .", path, "-o", "m.credo")
    found = inclusion(result)
    assert min(found.pop("x100"), found.pop("x300")) > 0.99
    assert [found.pop("x7"), found.pop("x499")] == pytest.approx([0.5, 0.5], abs=0.025)
    assert max(found.values()) < 0.2
    assert cli.json("show", "m.credo") == result
    assert "A search" in cli.text("show", "m.credo")

    predicted = cli.columns("predict", "m.credo", cli.table("new.csv", **named(x[100:])))
    assert np.mean((predicted["lower"] < y[100:]) & (y[100:] < predicted["upper"])) >= 0.85
    assert predicted["sd"].max() < 0.7


def test_terms_that_matter_only_together_are_found(cli):
    rng = np.random.default_rng(3)
    x = rng.normal(size=(300, 66))
    x[:, 11] = x[:, 10] + 0.02 * x[:, 11]
    y = x[:, 0] * x[:, 1] + 50 * (x[:, 11] - x[:, 10]) + rng.normal(size=300)
    found = inclusion(cli.json("select", "y ~ . + x0:x1 + x2:x3", cli.table(**named(x), y=y)))
    assert {name for name in found if found[name] > 0.5} == {"x0", "x1", "x0:x1", "x10", "x11"}


def test_the_seed_decides_and_the_threads_do_not(cli):
    rng = np.random.default_rng(4)
    x = rng.normal(size=(200, 64))
    path = cli.table(**named(x), y=x[:, 0] + rng.normal(size=200))
    runs = [
        cli.json("select", "y ~ .", path, "--seed", seed, "--threads", threads)
        for seed, threads in ((1, 1), (1, 3), (2, 3))
    ]
    assert runs[0] == runs[1]
    assert inclusion(runs[0]) != inclusion(runs[2])
    assert inclusion(runs[0]) == pytest.approx(inclusion(runs[2]), abs=0.01)


def test_a_wide_factor_is_weighed_like_any_term(cli):
    rng = np.random.default_rng(5)
    x, g = rng.normal(size=(600, 64)), rng.integers(0, 60, 600)
    y = x[:, 0] + rng.normal(size=60)[g] + rng.normal(size=600)
    path = cli.table(**named(x), g=[f"g{i}" for i in g], h=[f"h{i % 60}" for i in range(600)], y=y)
    found = inclusion(cli.json("select", "y ~ .", path, "--prior", "g"))
    assert {name for name in found if found[name] > 0.5} == {"x0", "g"}
