"""`credo rate` with a formula and a table."""

import numpy as np
import pytest


def counts(result):
    return [(arm["name"], arm["successes"], arm["trials"]) for arm in result["priors"][0]["arms"]]


def test_rows_give_what_their_counts_give(cli):
    rng = np.random.default_rng(0)
    arm, won = rng.choice(["old", "new", "b"], 200_000), rng.integers(0, 2, 200_000)
    path = cli.table(arm=arm, won=won)
    typed = [f"{name}={won[arm == name].sum()}/{np.sum(arm == name)}" for name in np.unique(arm)]
    for threads in (1, 3):
        result = cli.json("rate", "won ~ arm", path, "--threads", threads)
        assert result["priors"] == cli.json("rate", *typed)["priors"]
    assert counts(cli.json("rate", "won ~ 1", path)) == [("all", won.sum(), len(won))]


@pytest.mark.parametrize(
    "cells",
    ["1 0 1.0", "no Yes YES", "TRUE true FALSE", "T H H", "T F T", "won lost won", "a b b"],
)
def test_spellings_of_an_outcome(cli, cells):
    result = cli.json("rate", "won ~ 1", cli.table(won=cells.split()))
    assert counts(result) == [("all", 2, 3)]
    assert ("notes" in result) == (cells == "a b b")


def test_a_column_of_one_value(cli):
    assert counts(cli.json("rate", "won ~ 1", cli.table(won=["no"] * 3))) == [("all", 0, 3)]
    assert counts(cli.json("rate", "won ~ 1", cli.table(won=[1] * 3))) == [("all", 3, 3)]


@pytest.mark.parametrize(
    "formula", ["`end state` == sold ~ g", 'I(`end state` == "sold") ~ factor(g)']
)
def test_one_value_among_several(cli, formula):
    path = cli.table(**{"end state": ["sold", "left", "kept", "sold"], "g": [10, 10, 9, 10]})
    assert counts(cli.json("rate", formula, path)) == [("9", 0, 1), ("10", 2, 3)]


def test_gaps_are_dropped_and_counted(cli):
    path = cli.table(won=[1, None, 0, 1, None], arm=["a", "a", "a", None, "b"])
    result = cli.json("rate", "won ~ arm", path)
    assert (counts(result), result["rows"], result["rows_dropped"]) == ([("a", 1, 2)], 2, 3)


def test_totals_add_up_from_a_pipe(cli):
    rows = "arm,won,n\nb,3,10\na,1,4\nb,2,5\nc,0,0\na,,3\n"
    result = cli.json("rate", "won ~ arm", "-", "--trials", "n", stdin=rows)
    assert counts(result) == [("a", 1, 4), ("b", 5, 15), ("c", 0, 0)]
    assert result["rows_dropped"] == 1


def test_long_numbers_stay_apart_as_names(cli):
    names = ["9007199254740992", "9007199254740993"]
    result = cli.json("rate", "won ~ shop", cli.table(won=[0, 1], shop=names))
    assert counts(result) == [(names[0], 0, 1), (names[1], 1, 1)]


@pytest.mark.parametrize(
    ("formula", "won", "options", "words"),
    [
        ("won ~ 1", [0, 1, 2], [], "line 4: 'won' holds 2"),
        ("won ~ 1", ["yes", "no", "maybe"], [], "three or more values"),
        ("won ~ 1", ["x", "x", "x"], [], "holds only 'x'"),
        ("won ~ 1", [None, None, None], [], "no rows to count"),
        ("won == sodl ~ 1", ["sold", "left", "kept"], [], "'sold'"),
        ("won ~ 1", [1, 6, 1], ["--trials", "n"], "line 3: there are more successes (6)"),
        ("won ~ 1", [1, 1, -1], ["--trials", "n"], "line 4: a count cannot be negative"),
        ("won ~ 1", [1, 0.2, 1], ["--trials", "n"], "whole numbers"),
        ("wno ~ 1", [1, 0, 1], [], "'won'"),
        ("won ~ n + n", [1, 0, 1], [], "one column on each side"),
    ],
)
def test_refusals_name_the_cause(cli, formula, won, options, words):
    assert words in cli.error("rate", formula, cli.table(won=won, n=[5] * 3), *options)


def test_counts_repeat_rows(cli):
    path = cli.table(won=[1, 0, 1, 0, 1], arm=list("aabbb"), n=[3, 7, 5, 0, None], of=[2] * 5)
    assert counts(cli.json("rate", "won ~ arm", path, "--counts", "n")) == [
        ("a", 3, 10),
        ("b", 5, 5),
    ]
    totals = cli.json("rate", "won ~ arm", path, "--counts", "n", "--trials", "of")
    assert counts(totals) == [("a", 3, 20), ("b", 5, 10)]
    for bad in (-1, 0.5):
        path = cli.table(won=[1, 0], n=[2, bad])
        assert "line 3" in cli.error("rate", "won ~ 1", path, "--counts", "n", status=1)
