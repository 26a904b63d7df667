"""Pages and Matplotlib figures from Python, and the figures that follow from a record."""

import subprocess
import sys
from pathlib import Path

import credo
import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from scipy import stats

matplotlib.use("Agg")
PENGUINS = Path(__file__).resolve().parents[2] / "examples" / "penguins.csv"
MASS = "body_mass_g ~ flipper_length_mm + species + year"
DAYS = {
    "day": np.arange("2024-01-01", "2024-01-07", dtype="datetime64[D]"),
    "y": [1, 3, 2, 5, 4, 7],
}
RESULTS = {
    "model": lambda: credo.fit(MASS, PENGUINS, prior="normal"),
    "report": lambda: credo.fit("y ~ day", DAYS).report(DAYS),
    "classifier": lambda: credo.fit("species ~ year", PENGUINS, family="lda").report(PENGUINS),
    "select": lambda: credo.select(MASS, PENGUINS),
    "compare": lambda: credo.compare(DAYS, ["y ~ poly(day, ?)"], degrees="1..3"),
    "path": lambda: credo.path(MASS, PENGUINS),
    "rate": lambda: credo.rate({"$_^$": (1, 9), "b": (5, 9)}, prior=["beta(1,1)", "grid(0.2,0.5)"]),
}


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


@pytest.mark.parametrize("name", RESULTS)
def test_every_figure_is_drawn_with_its_own_numbers(name):
    result = RESULTS[name]()
    sheet = result.plot()
    sheet.canvas.draw()
    for ax, figure in zip(sheet.axes, result.figures(), strict=True):
        drawn = [line.get_ydata() for line in ax.lines]
        assert ax.has_data()
        for layer in figure["layers"]:
            if layer["mark"] in ("line", "points"):
                assert any(np.array_equal(y, layer["y"]) for y in drawn)


def test_plot_draws_on_the_axes_that_it_is_given():
    model = credo.fit(MASS, PENGUINS)
    sheet, (left, right) = pyplot.subplots(1, 2)
    assert model.plot("coefficients", ax=right) is sheet
    assert (left.has_data(), right.get_title("left")) == (False, "Coefficients")
    model.plot(ax=left)
    assert left.get_xlabel() == "flipper_length_mm"
    with pytest.raises(ValueError, match="there are: effect, coefficients"):
        model.plot("path")


def test_the_page_is_the_commands(cli):
    model = credo.fit(MASS, PENGUINS)
    model.save(cli.folder / "model")
    assert model.report(PENGUINS).to_html() == cli.text("report", "model", PENGUINS)
    assert model._repr_html_() == model.to_html() == cli.text("report", "model")
    assert model.to_svg().startswith("<svg xmlns")
    assert credo.rate(6, 10, next=5).to_html() == cli.text(
        "rate", "6/10", "--next", 5, "--html", "-"
    )
    assert credo.fit(MASS, PENGUINS, summary_only=True)._repr_html_() is None


def test_matplotlib_is_loaded_only_to_plot():
    code = "import credo, sys; credo.rate(6, 10).to_html(); assert 'matplotlib' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_an_arms_curve_is_its_beta_density_shaded_over_its_interval():
    shade, curve = credo.rate(60, 100).figures()[0]["layers"][-2:]
    posterior = stats.beta(61, 41)
    np.testing.assert_allclose(curve["y"], posterior.pdf(curve["x"]), rtol=2e-3)
    np.testing.assert_allclose([shade["x"][0], shade["x"][-1]], posterior.interval(0.95))
    assert np.trapezoid(shade["upper"], shade["x"]) == pytest.approx(0.95, abs=1e-3)


def test_the_map_gives_each_term_the_width_of_the_models_that_have_it():
    average = credo.select(MASS, PENGUINS)
    (figure,) = (figure for figure in average.figures() if figure["kind"] == "map")
    (bars,) = figure["layers"]
    widths = np.bincount(np.array(bars["y"], int), np.subtract(bars["upper"], bars["lower"]))
    inclusion = {term["name"]: term["inclusion"] for term in average.to_dict()["terms"]}
    np.testing.assert_allclose(widths, [inclusion[name] for name in figure["y"]["categories"]])


def test_the_lassos_lines_add_up_to_its_axis():
    _, *lines = credo.path(MASS, PENGUINS).figures()[0]["layers"]
    np.testing.assert_allclose(sum(np.abs(line["y"]) for line in lines), lines[0]["x"])


def test_a_report_can_leave_out_new_levels():
    rows = {"g": ["a", "b"] * 4, "y": [1.0, 5.0, 2.0, 6.0, 1.5, 4.0, 0.5, 5.5]}
    new = {"g": ["a", "c", "b"], "y": [1.0, 9.0, 5.0]}
    report = credo.fit("y ~ g", rows).report(new, new=True, unseen="missing")
    assert report["check"]["rows_scored"] == 2
