"""Formulas through the command, against R's lm and predict.lm."""

import csv
import re
import subprocess

import numpy as np
import pytest
from conftest import Command
from numpy.testing import assert_allclose

TERMS = """
1; x + z; 0 + x; x - 1 + z; -1 + g; 0 + x + g + h; 0 + g:h; 0 + x:g + h; 0 + x + x:g; 0 + g * h
0 + x:g + g:h; g:h; x:g; g + x:g; x + x:g; g + g:h; h:g + g; g * h * b; g * h * x - g:h
x:z + x:z:g; x:g + g:h; g:h:b; x:g:h + x:z:g; (x + z + g)^2; (x + g + h)^3 - x:g
(x + z) * (g + h); (x + z):(g + h); g/x; g/h/x; (g + h)/x; x %in% g; g + (x + z) %in% (g + h)
. - t - when; (. - t - when - k)^2; x + z - (z - 1); x - 0; b; b:x; factor(k) * x
I(x^2) + I(x * z) + I(1/z) + I(-x^3 + 2^-z); I(x > 0) * z; I(x > 0 & z < 2) + I(!(k == 2) | b)
I(sin(2 * pi * t/12)) + cos(t); factor(t%%3); log(z) + log1p(z) + sqrt(z); log2(z) + abs(x)
log10(z) + exp(x) + floor(x); `größe cm` * g; log(`größe cm`); when; x + offset(z)
x + offset(log(z)) + offset(t/10); scale(x) * g; poly(x, 1); poly(x, 6); poly(log(z), 2) * h
poly(x, 3, raw = TRUE); poly(x, degree = 2):poly(z, 3); g:poly(x, 2); ns(x, 1); ns(x, 2); ns(x, 7)
ns(z, df = 3) * h; ns(t, 4); ns(when, 3); bs(x); bs(x, 7); bs(z, 4, degree = 1)
0 + bs(t, degree = 2, df = 5):h; ns(x, 3):bs(z, 4)
"""
FORMULAS = [f"y ~ {terms}" for terms in re.split(r"; |\n", TERMS.strip())]
FORMULAS += ["log(z) ~ x + y", "I(y/z) ~ g", "b ~ x", "scale(y) ~ x", "sqrt(z) ~ . - when"]


def random_terms(depth, rng):
    kind = rng.random()
    if depth == 0 or kind < 0.15:
        return rng.choice(["x", "z", "g", "h", "b"])
    if kind < 0.4:
        return f"({random_terms(depth - 1, rng)}){rng.choice(['', '^2', '^3'])}"
    operator = rng.choice(["+", "+", ":", ":", "*", "-", "/", "%in%"])
    return f"{random_terms(depth - 1, rng)} {operator} {random_terms(depth - 1, rng)}"


RANDOM = {random_terms(3, np.random.default_rng(seed)) for seed in range(60)}
FORMULAS += [f"y ~ {i % 2} + t + ({terms})" for i, terms in enumerate(sorted(RANDOM))]

R_SCRIPT = """
library(splines)
invisible(Sys.setlocale("LC_COLLATE", "C"))
read <- function(path) {
    rows <- read.csv(path, check.names = FALSE, na.strings = "")
    rows$when <- as.numeric(as.Date(rows$when))
    rows
}
old <- read("old.csv")
new <- read("new.csv")
out <- NULL
for (text in readLines("formulas.txt")) {
    fit <- lm(as.formula(text), old)
    values <- c(coef(fit), suppressWarnings(predict(fit, new)))
    kind <- rep(c("coefficient", "prediction"), c(length(coef(fit)), nrow(new)))
    out <- rbind(out, data.frame(text, kind, name = names(values), value = unname(values)))
}
write.csv(out, "r.csv", row.names = FALSE, na = "nan")
"""


def random_columns(rows, spread, rng):
    return {
        "y": rng.normal(size=rows),
        "x": rng.normal(size=rows) * spread,
        "z": rng.lognormal(size=rows, sigma=0.5 * spread),
        "t": rng.integers(0, 40 * spread, rows),
        "k": rng.choice([2, 10, -1, 1.5], rows),
        "g": rng.choice(["b", "a", "Z"], rows),
        "h": rng.choice(["v", "u"], rows),
        "b": rng.choice(["TRUE", "FALSE"], rows),
        "größe cm": rng.uniform(1, 2, rows),
        "when": (np.datetime64("2020-01-01") + rng.integers(0, 900 * spread, rows)).astype(str),
    }


@pytest.fixture(scope="module")
def with_r(tmp_path_factory):
    """The command, beside old.csv and new.csv, and what R makes of each formula."""
    cli = Command(tmp_path_factory.mktemp("formulas"))
    rng = np.random.default_rng(1)
    old = random_columns(300, 1, rng)
    old["y"][:7] = old["größe cm"][5:9] = np.nan
    cli.table("old.csv", **old)
    cli.table("new.csv", **random_columns(20, 2, rng))
    (cli.folder / "formulas.txt").write_text("\n".join(FORMULAS) + "\n", encoding="utf-8")
    (cli.folder / "fit.R").write_text(R_SCRIPT)
    subprocess.run(["env", "LC_ALL=C.UTF-8", "Rscript", "fit.R"], cwd=cli.folder, check=True)
    answers = {formula: {"coefficient": {}, "prediction": {}} for formula in FORMULAS}
    with (cli.folder / "r.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            answers[row["text"]][row["kind"]][row["name"].replace("`", "")] = float(row["value"])
    return cli, answers


def means(result):
    return {row["name"]: row["mean"] for row in result["coefficients"]}


@pytest.mark.parametrize("formula", FORMULAS)
def test_names_coefficients_and_predictions_are_those_of_r(with_r, formula):
    cli, answers = with_r
    fitted = cli.json("fit", formula, "old.csv", "--prior", "flat", "-o", "model.credo")
    ours = {
        re.sub(r"[][]", "", n): m for n, m in means(fitted).items() if n not in fitted["aliased"]
    }
    theirs = {n: m for n, m in answers[formula]["coefficient"].items() if not np.isnan(m)}
    assert list(ours) == list(theirs)
    assert_allclose(list(ours.values()), list(theirs.values()), 1e-7, 1e-10, equal_nan=False)
    predicted = cli.columns("predict", "model.credo", "new.csv")["mean"]
    expected = list(answers[formula]["prediction"].values())
    assert_allclose(predicted, expected, 1e-7, 1e-9, equal_nan=False)


def test_bumps_and_waves_are_as_documented(cli):
    x, y = np.random.default_rng(2).uniform(-5, 20, (2, 200))
    centres, spacing = np.linspace(x.min(), x.max(), 4, retstep=True)
    bumps = [np.exp(-(((x - centre) / spacing) ** 2) / 2) for centre in centres]
    waves = [wave(2 * np.pi * k * x / 7.5) for k in (1, 2) for wave in (np.sin, np.cos)]
    expected = np.linalg.lstsq(np.column_stack(bumps + waves), y, rcond=None)[0]
    fitted = cli.json("fit", "y ~ 0 + rbf(x, 4) + fourier(x, 7.5, 2)", cli.table(x=x, y=y))
    assert_allclose(list(means(fitted).values()), expected, 1e-9)


@pytest.mark.parametrize("term", ["poly(x, 4)", "scale(x)", "ns(x, 4)", "bs(x, 7)", "rbf(x, 3)"])
def test_a_basis_ignores_an_offset_and_reads_a_pipe(cli, term):
    rng = np.random.default_rng(3)
    x, y = rng.integers(0, 1000, 101) / 8, rng.normal(size=101)
    near = cli.json("fit", f"y ~ {term}", cli.table(x=x, y=y))
    far = cli.json("fit", f"y ~ {term}", "-", stdin=cli.table(x=x + 2**40, y=y).read_text())
    assert_allclose(list(means(far).values()), list(means(near).values()), 1e-9)


@pytest.mark.parametrize("term", ["ns(x, 4)", "bs(x, 6)"])
def test_a_spline_takes_a_column_that_is_mostly_its_least_value(cli, term):
    x = np.r_[np.zeros(60), np.arange(1.0, 41)]
    cli.text("fit", f"y ~ {term}", cli.table(x=x, y=3 * x + np.sin(x) / 100), "-o", "m.credo")
    assert_allclose(cli.columns("predict", "m.credo", "data.csv")["mean"], 3 * x, atol=0.02)


def test_shards_with_no_rows_or_only_gaps_merge_and_update(cli):
    formula = "y ~ scale(x) + g"
    columns = {"y": [1, 4, 2, 8, 5, 7], "x": [1, 2, 3, 4, 5, 7], "g": list("ababab")}
    expected = means(cli.json("fit", formula, cli.table(**columns), "-o", "whole.credo"))
    for shard in ({"y": [], "x": [], "g": []}, {"y": [1], "x": [None], "g": [None]}):
        path = cli.table("shard.csv", **shard)
        cli.text("fit", formula, path, "--summary-only", "-o", "blank.credo")
        for pair in (["blank.credo", "whole.credo"], ["whole.credo", "blank.credo"]):
            assert means(cli.json("merge", *pair, "-o", "m.credo")) == pytest.approx(expected)
        assert means(cli.json("update", "blank.credo", "data.csv")) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(3))
def test_shards_whose_terms_and_levels_come_in_other_orders_equal_one_fit(cli, seed):
    rng = np.random.default_rng(seed)
    columns = random_columns(400, 1, rng)
    terms = ["g * h * b", "factor(k) * poly(x, 2)", "z:t", "z:g:h", "ns(z, 2):scale(t)"]
    formula = "y ~ " + " + ".join(terms)
    whole = cli.json("fit", formula, cli.table("all.csv", **columns), "-o", "whole.credo")
    shards = np.array_split(np.lexsort([columns["g"], columns["k"]])[::-1], 7)
    for i, rows in enumerate(shards):
        path = cli.table(**{name: columns[name][rows] for name in rng.permutation(list(columns))})
        own = "y ~ " + " + ".join(rng.permutation(terms)) if i else formula
        cli.text("fit", own, path, "--like", "whole.credo", "--summary-only", "-o", f"{i}.credo")
    merged = cli.json("merge", *[f"{i}.credo" for i in range(len(shards))], "-o", "m.credo")
    assert means(merged) == pytest.approx(means(whole), rel=1e-9)


def test_types_are_frozen_in_the_model(cli):
    cli.text("fit", "y ~ g", cli.table(y=[1, 2, 5, 6], g=["01", "x", "x", "x"]), "-o", "m.credo")
    assert cli.columns("predict", "m.credo", cli.table(g=["01"]))["mean"] == pytest.approx([1])


def test_a_factor_takes_words_among_numbers_early_or_late(cli):
    early = cli.table(y=np.arange(9), g=["2.0", "2.00", "V7"] * 3)
    assert list(means(cli.json("fit", "y ~ factor(g)", early)))[1:] == [
        "factor(g)[2.00]",
        "factor(g)[V7]",
    ]
    late = cli.table(y=np.arange(300_001) % 7, g=["10", "9", "9.0"] * 100_000 + ["-"])
    assert list(means(cli.json("fit", "y ~ factor(g)", late)))[1:] == [
        "factor(g)[10]",
        "factor(g)[-]",
    ]


def test_yes_and_no_are_numbers_as_a_response(cli):
    path = cli.table(y=["yes", "No", "YES", None, "Yes"], x=[1, 2, 3, 4, 5])
    assert means(cli.json("fit", "y ~ 1", path)) == pytest.approx({"(Intercept)": 0.75})
    message = cli.error("fit", "y ~ 1", cli.table(y=["yes", "no", "maybe"]), status=1)
    assert re.search("line 4.*maybe.*logistic", message)


def test_a_dot_leaves_out_labels_and_says_so(cli):
    rows = np.arange(30)
    columns = {"": rows, "name": [f"n{i}" for i in rows], "x": rows % 7, "y": np.sin(rows)}
    done = cli.run("fit", "y ~ .", cli.table(**columns))
    assert "column 1 (unnamed), name" in done.stdout + done.stderr
    assert list(means(cli.json("fit", "y ~ .", "data.csv"))) == ["(Intercept)", "x"]


def test_a_column_named_pi_is_the_column(cli):
    path = cli.table(y=[2, 4, 6, 8.5], pi=[1, 2, 3, 4])
    cli.text("fit", "y ~ 0 + I(2 * pi)", path, "-o", "m.credo")
    assert cli.columns("predict", "m.credo", cli.table(pi=[30]))["mean"] == pytest.approx([62])


def test_a_value_that_cannot_be_computed_stops_a_fit_and_empties_a_prediction(cli, d6):
    path = cli.table(x=[1, -2, 3], y=[1, 2, 3])
    message = cli.error("fit", "y ~ log(x)", path, status=1)
    assert re.search(r"line 3.*log\(x\).*-2", message)
    cli.text("fit", "y ~ log(x)", d6, "-o", "m.credo")
    assert np.isnan(cli.columns("predict", "m.credo", path)["mean"]).tolist() == [
        False,
        True,
        False,
    ]


def test_a_power_may_be_written_with_two_stars(cli, d6):
    stars, caret = (cli.json("fit", f"y ~ I(-x{power}2 * 3)", d6) for power in ("**", "^"))
    assert stars["coefficients"] == caret["coefficients"]


def test_a_power_that_crosses_nothing_is_pointed_out(cli, d6):
    assert "I(x^2)" in cli.json("fit", "y ~ x + x^2", d6)["notes"][0]
    assert cli.json("fit", "y ~ (x + log(x))^2", d6)["notes"] == []


def test_bands_of_numbers_are_levels(cli):
    path = cli.table(age=["<25", "25-35", ">35"] * 4, y=np.arange(12))
    names = [c["name"] for c in cli.json("fit", "y ~ age", path)["coefficients"]]
    assert names == ["(Intercept)", "age[<25]", "age[>35]"]
    assert "25-35" in cli.error("fit", "y ~ age", cli.table(age=[20, "25-35", 31, 40], y=range(4)))
