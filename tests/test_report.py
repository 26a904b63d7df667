"""What the figures say: their numbers against `predict`, SciPy and NumPy."""

import html
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from conftest import ROOT
from scipy import stats

PENGUINS = ROOT / "examples" / "penguins.csv"


def close(ours, theirs, tolerance=1e-9):
    assert len(ours) > 0
    np.testing.assert_allclose(np.array(ours, float), theirs, tolerance, 1e-12, equal_nan=False)


def figures(record, kind):
    return [figure for figure in record["figures"] if figure["kind"] == kind]


def layers(figure, role):
    return [layer for layer in figure["layers"] if layer["role"] == role]


def report(cli, formula, data, *options, rows=True):
    cli.text("fit", formula, data, "-o", "model", *options)
    return cli.json("report", "model", *([data] if rows else []))


def opening(page):
    finding = re.search(r'<section class="finding">(.*?)</section>', page, re.DOTALL)[1]
    return html.unescape(re.sub("<[^>]*>", "", finding))


@pytest.fixture
def columns():
    rng = np.random.default_rng(0)
    x, z, g = rng.uniform(1, 9, 201), rng.normal(size=201), rng.choice(3, 201, p=[0.2, 0.5, 0.3])
    y = 3 * np.sin(x) + z + g * x / 2 + rng.normal(size=201)
    won = np.where(x - 5 + z + rng.logistic(size=201) > 0, "yes", "no")
    return {"x": x, "z": z, "g": np.array(list("abc"))[g], "y": y, "won": won}


def test_curves_and_bands_are_those_of_predict(cli, columns):
    figure = report(cli, "y ~ ns(x, 4) + x:g + z", cli.table(**columns))["figures"][0]
    assert [line["name"] for line in layers(figure, "fit")] == ["a", "b", "c"]
    for s, level in enumerate("abc"):
        line, model, noise = (layers(figure, role)[s] for role in ("fit", "model", "noise"))
        own = columns["x"][columns["g"] == level]
        close([line["x"][0], line["x"][-1]], [own.min(), own.max()])
        count = len(line["x"])
        new = cli.table(
            "new.csv", x=line["x"], g=[level] * count, z=[np.median(columns["z"])] * count
        )
        for band, interval in (model, "mean"), (noise, "observation"):
            expected = cli.columns("predict", "model", new, "--interval", interval)
            close(line["y"], expected["mean"])
            close(band["lower"], expected["lower"])
            close(band["upper"], expected["upper"])
        draws = [draw for draw in layers(figure, "draw") if draw["series"] == s]
        close(draws[1]["y"], cli.columns("sample", "model", new, "-n", 2)["draw_2"])


def test_points_keep_their_residuals_when_other_inputs_are_held(cli, columns):
    x, z, y = columns["x"], columns["z"], columns["y"]
    record = report(cli, "y ~ x + z", cli.table(**columns))
    slopes = np.linalg.lstsq(np.c_[np.ones_like(x), x, z], y)[0]
    (figure,) = (f for f in figures(record, "effect") if f["x"]["label"] == "x")
    (points,) = layers(figure, "data")
    close(
        np.array(points["y"])[np.argsort(points["x"])],
        (y - slopes[2] * (z - np.median(z)))[np.argsort(x)],
    )
    (effects,) = figures(record, "coefficients")
    close([layer["x"][0] for layer in layers(effects, "fit")], slopes[1:] * [x.std(), z.std()])


def test_points_of_one_input_are_the_response_with_its_offset(cli, columns):
    x, y = columns["x"], np.exp(columns["z"])
    record = report(cli, "log(y) ~ x + offset(sqrt(x))", cli.table(x=x, y=y))
    (points,) = layers(record["figures"][0], "data")
    close(sorted(points["y"]), np.sort(np.log(y)))


def test_residuals_are_in_units_of_each_rows_noise(cli, columns):
    data = cli.table(**columns)
    record = report(cli, "y ~ z", data, "--weights", "x")
    fit = cli.columns("predict", "model", data)
    (points,) = layers(figures(record, "residuals")[0], "data")
    close(sorted(points["y"]), np.sort((columns["y"] - fit["mean"]) / fit["sd_noise"]))
    assert sum(layers(figures(record, "noise")[0], "model")[0]["y"]) == 201
    calibration = cli.json("check", "model", data)["calibration"]
    close(
        layers(figures(record, "calibration")[0], "fit")[0]["y"],
        [c["coverage"] for c in calibration],
    )


def test_a_factors_effect_is_that_of_predict(cli, columns):
    record = report(cli, "y ~ g + z", cli.table(**columns))
    (figure,) = (f for f in figures(record, "effect") if "categories" in f["y"])
    assert figure["y"]["categories"] == ["a", "b", "c"]
    new = cli.table("new.csv", g=list("abc"), z=[np.median(columns["z"])] * 3)
    expected = cli.columns("predict", "model", new, "--interval", "mean")
    close(layers(figure, "fit")[0]["x"], expected["mean"])
    close(layers(figure, "model")[0]["lower"], expected["lower"])


@pytest.mark.parametrize("family", ["logistic", "naive", "lda", "qda"])
def test_a_classifiers_curve_and_confusion(cli, columns, family):
    data = cli.table(**columns)
    record = report(cli, "won ~ x", data, "--family", family)
    line = layers(record["figures"][0], "fit")[-1]
    close(line["y"], cli.columns("predict", "model", cli.table("new.csv", x=line["x"]))["p_yes"])
    (cells,) = figures(record, "confusion")[0]["layers"]
    assert cells["text"] == [
        str(n) for row in cli.json("check", "model", data)["confusion"] for n in row
    ]
    assert cli.json("report", "model")["figures"]


@pytest.mark.parametrize(
    "term",
    [
        "x",
        "poly(x, 2)",
        "poly(x, 2, raw=TRUE)",
        "log(x)",
        "bs(x, 4)",
        "rbf(x, 3)",
        "scale(x)",
        "ns(sqrt(x), 2)",
    ],
)
def test_without_rows_a_curve_covers_about_their_range(cli, columns, term):
    (line,) = layers(
        report(cli, f"y ~ {term}", cli.table(**columns), rows=False)["figures"][0], "fit"
    )
    assert 0.5 < line["x"][0] < 2
    assert 8 < line["x"][-1] < 13
    close(line["y"], cli.columns("predict", "model", cli.table("new.csv", x=line["x"]))["mean"])


def test_groups_have_a_curve_and_an_interval_each(cli, columns):
    record = report(cli, "y ~ x", cli.table(**columns), "--by", "g")
    slopes = [
        np.polyfit(columns["x"][columns["g"] == g], columns["y"][columns["g"] == g], 1)[0]
        for g in "abc"
    ]
    close([np.polyfit(c["x"], c["y"], 1)[0] for c in layers(record["figures"][0], "fit")], slopes)
    close(figures(record, "groups")[1]["layers"][0]["x"], slopes)


@pytest.mark.parametrize(
    ("options", "prior"),
    [
        (["--prior", "normal(alpha=4,beta=25)"], stats.norm(0, 0.5)),
        (["--coef", "x=normal(2,0.1)", "--noise-sd", 0.25], stats.norm(2, 0.1)),
        (["--prior", "nig(mean=1,precision=2,shape=3,rate=6)"], stats.t(6, 1, 1)),
        (["--prior", "g(7)", "--noise-sd", 0.5], stats.norm(0, 0.5 * np.sqrt(7 / 17.5))),
    ],
)
def test_prior_and_posterior_densities(cli, d6, options, prior):
    record = report(cli, "y ~ x", d6, *options, rows=False)
    (figure,) = figures(record, "prior")
    (before,), (after,) = layers(figure, "prior"), layers(figure, "fit")
    close(before["y"], prior.pdf(before["x"]))
    slope, df = record["coefficients"][1], record["df"] or np.inf
    close(
        after["y"],
        stats.t(df, slope["mean"], slope["sd"] * np.sqrt(1 - 2 / df)).pdf(after["x"]),
        1e-7,
    )


def test_a_flat_prior_is_not_drawn(cli, d6):
    assert figures(report(cli, "y ~ x", d6), "prior") == []


def test_a_large_table_is_sampled_evenly_and_the_same_however_it_runs(cli):
    rng = np.random.default_rng(1)
    rows = 200_000
    others = {f"x{j}": rng.integers(0, 99, rows) for j in range(14)}
    y = sum(others.values()) + rng.integers(0, 99, rows) + np.arange(rows) // 100
    data = cli.table(y=y, row=np.arange(rows), g=rng.choice(list("abc"), rows), **others)
    (points, *more) = layers(report(cli, "y ~ .", data)["figures"][0], "data")
    sample = np.concatenate([layer["x"] for layer in (points, *more)])
    assert len(set(sample)) == 2000
    assert stats.kstest(sample / rows, "uniform").pvalue > 0.001
    page = cli.text("report", "model", data, "--threads", 1)
    assert len(page.encode()) < 1_000_000
    assert page == cli.text("report", "model", data, "--threads", 3)
    assert page == cli.text("report", "model", "-", stdin=data.read_bytes())


def test_rows_that_the_model_has_not_seen_need_new(cli, columns, d6):
    cli.text("fit", "y ~ x", cli.table(**columns), "-o", "model")
    assert "--new" in cli.error("report", "model", d6, "-o", "page.html", status=1)
    assert not (cli.folder / "page.html").exists()
    assert "held-out predictions of 6 rows" in opening(cli.text("report", "model", d6, "--new"))


def test_pages_open_with_the_finding(cli, d6):
    cli.text("fit", "y ~ x", d6, "-o", "model")
    stated = "For each unit more of x, y is 0.97 higher (95% interval 0.80 to 1.13)."
    assert stated in opening(cli.text("report", "model"))
    cli.text("fit", "I(-y) ~ x", d6, "-o", "model")
    assert "is 0.97 lower (95% interval 0.80 to 1.13)" in opening(cli.text("report", "model"))
    rates = opening(cli.text("rate", "A=100/1000", "B=123/1000", "--html", "-"))
    assert "B is the likeliest to have the highest rate, with a probability of 95%" in rates


@pytest.mark.parametrize("terms", ["x * g", "x + I(x^2)", "x + log(x)", "ns(x, 2)"])
def test_a_coefficient_that_cannot_be_read_alone_is_not_stated(cli, columns, terms):
    cli.text("fit", f"y ~ {terms} + z", cli.table(**columns), "-o", "model")
    assert re.findall(
        r"^For (?:each unit more of )?(\S+)", opening(cli.text("report", "model")), re.MULTILINE
    ) == ["z,"]


@pytest.mark.parametrize(
    ("formula", "data"),
    [
        ("y ~ 1", {"y": [1, 2]}),
        ("y ~ x", {"x": [1, 2, 3, 4], "y": [2, 4, 6, 8]}),
        ("y ~ x", {"x": [1, 2, 3, 4], "y": [5, 5, 5, 5]}),
        ("y ~ x", {"x": [7, 7, 7, 7], "y": [1, 3, 2, 5]}),
        ("y ~ x", {"x": [1e-100, 2e-100, 3e-100, 5e-100], "y": [1e9, 3e9, 2e9, 5e9]}),
        (
            "y ~ x + z",
            {"x": [1, 2, 3, 4, 5, 6], "z": [2, 4, 6, 8, 10, 12], "y": [1, 3, 2, 5, 4, 7]},
        ),
        (
            "y ~ x + factor(z)",
            {"x": [1, 2, None, 4, 5], "z": [1, 2, 1, 2, 1], "y": [1, 3, 2, 5, 4]},
        ),
        (
            "y ~ x * z",
            {"x": [1, 2, 3, 4, 5], "z": ["TRUE", "FALSE"] * 2 + ["TRUE"], "y": [1, 3, 2, 5, 4]},
        ),
        ("y ~ log(x - z)", {"x": [2, 3, 5, 9], "z": [1, 1, 2, 4], "y": [1, 3, 2, 5]}),
    ],
)
def test_degenerate_tables_give_clean_pages(cli, formula, data):
    cli.text("fit", formula, cli.table(**data), "-o", "model")
    for rows in [], ["data.csv"]:
        page = cli.text("report", "model", *rows)
        assert opening(page).strip()
        assert re.findall(r"(?i)(?<![a-z])[MLHV]?(?:nan|inf)\b|\(null\)", page) == []


def test_the_readmes_figure_is_what_credo_draws(cli):
    formula = "bill_depth_mm ~ bill_length_mm"
    cli.text("fit", formula, PENGUINS, "--by", "species", "-o", "model")
    cli.text("report", "model", PENGUINS, "-o", "figure.svg")
    drawn = (cli.folder / "figure.svg").read_text()
    assert ElementTree.fromstring(drawn).tag == "{http://www.w3.org/2000/svg}svg"
    assert drawn == (ROOT / "docs" / "figure.svg").read_text()


@pytest.mark.parametrize("options", [(), ("--by", "part")])
def test_thousands_of_coefficients_stay_under_a_megabyte(cli, options):
    rows = np.arange(9000)
    level = rows % (150 if options else 3000)
    noise = np.random.default_rng(0).normal(size=len(rows))
    data = cli.table(g=[f"level {i}" for i in level], part=rows // 450, y=level % 7 + noise)
    cli.text("fit", "y ~ g", data, "-o", "model", *options)
    cli.text("report", "model", data, "-o", "page.html")
    page = (cli.folder / "page.html").read_bytes()
    assert len(page) < 1_000_000
    assert b"cut short" in page
    assert b"Most influential rows" in page
