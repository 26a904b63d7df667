"""Draws figure records with Matplotlib. It computes nothing."""

from collections.abc import Callable, Iterable
from textwrap import fill
from typing import Any, TypeAlias

import numpy as np
from matplotlib import dates, pyplot, ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from numpy.typing import NDArray

Record: TypeAlias = dict[str, Any]

COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"]
GREY = "#768390"
DASHES = ["-", "-", "-", "--", ":", "-."]
FILL_OPACITY = {"model": 0.24, "noise": 0.1, "prior": 0.55}
STROKES: dict[str, Record] = {
    "model": {"linewidth": 3.5},
    "noise": {"linewidth": 1, "alpha": 0.7},
    "draw": {"linewidth": 0.6, "alpha": 0.45},
    "guide": {"linewidth": 0.8, "linestyle": "--"},
    "prior": {"linewidth": 1.4, "linestyle": "--"},
}
DOTS: dict[str, Record] = {"data": {"markersize": 3.5, "alpha": 0.5}, "observed": {"markersize": 4}}
LONGEST_NAME = 36
MOST_COLUMN_NAMES = 20


def _numbers(layer: Record, *keys: str) -> list[NDArray[np.float64]]:
    return [np.array(layer.get(key, []), dtype=float) for key in keys]


def _colour(layer: Record) -> str:
    return COLOURS[int(layer["series"])] if "series" in layer else GREY


def _fill(layer: Record) -> Record:
    return {"color": _colour(layer), "alpha": FILL_OPACITY.get(layer["role"], 1), "linewidth": 0}


def _stroke(layer: Record) -> Record:
    dashes = DASHES[layer.get("series", 0)] if layer["mark"] == "line" else "-"
    usual = {"color": _colour(layer), "linewidth": 1.7, "linestyle": dashes}
    return usual | STROKES.get(layer["role"], {})


def _plain(text: str) -> str:
    """A dollar sign would start mathematics."""
    return text.replace("$", r"\$")


def _short(name: str) -> str:
    half = LONGEST_NAME // 2
    return _plain(name if len(name) <= LONGEST_NAME else f"{name[:half]}…{name[-half:]}")


def _line(ax: Axes, layer: Record) -> Any:
    return ax.plot(*_numbers(layer, "x", "y"), **_stroke(layer))[0]


def _band(ax: Axes, layer: Record) -> Any:
    x, lower, upper = _numbers(layer, "x", "lower", "upper")
    return ax.fill_between(x, lower, upper, **_fill(layer))


def _points(ax: Axes, layer: Record) -> Any:
    style = DOTS.get(layer["role"], {"markersize": 6.5})
    x, y = _numbers(layer, "x", "y")
    return ax.plot(x, y, "o", color=_colour(layer), markeredgewidth=0, **style)[0]


def _intervals(ax: Axes, layer: Record) -> Any:
    y, lower, upper = _numbers(layer, "y", "lower", "upper")
    if "x" in layer:
        _points(ax, layer)
    return ax.hlines(y, lower, upper, **_stroke(layer))


def _bars(ax: Axes, layer: Record) -> Any:
    y, lower, upper = _numbers(layer, "y", "lower", "upper")
    parted: Record = _fill(layer) | {"linewidth": 0.6, "edgecolor": ax.get_facecolor()}
    return ax.barh(y, upper - lower, 0.7, lower, **parted)


def _columns(ax: Axes, layer: Record) -> Any:
    y, lower, upper = _numbers(layer, "y", "lower", "upper")
    return ax.bar((lower + upper) / 2, y, 0.95 * (upper - lower), **_fill(layer))


def _cells(ax: Axes, layer: Record) -> Any:
    x, y, shade = _numbers(layer, "x", "y", "shade")
    for column, row, text in zip(x, y, layer["text"], strict=True):
        ax.text(column, row, text, ha="center", va="center", fontsize="small")
    colours = [to_rgba(_colour(layer), opacity) for opacity in 0.04 + 0.5 * np.sqrt(shade)]
    return ax.bar(x, 0.96, 0.96, y - 0.48, color=colours)


def _rule(ax: Axes, layer: Record) -> Any:
    if "x" in layer:
        return ax.axvline(layer["x"][0], **_stroke(layer))
    return ax.axhline(layer["y"][0], **_stroke(layer))


MARKS: dict[str, Callable[[Axes, Record], Any]] = {
    "line": _line,
    "band": _band,
    "points": _points,
    "intervals": _intervals,
    "bars": _bars,
    "columns": _columns,
    "cells": _cells,
    "rule": _rule,
}


def _mark_axis(axis: Axis, record: Record, most_names: int) -> None:
    axis.set_label_text(_plain(fill(record.get("label", ""), 45)))
    scale = record.get("scale")
    if names := record.get("categories"):
        stride = 1 + (len(names) - 1) // most_names
        axis.set_ticks(range(0, len(names), stride), [_short(name) for name in names[::stride]])
    elif scale == "percent":
        axis.set_major_formatter(ticker.PercentFormatter(1))
    elif scale == "whole":
        axis.set_major_locator(ticker.MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    elif scale == "density":
        axis.set_ticks([])
    elif scale == "date":
        locator = dates.AutoDateLocator()  # type: ignore[no-untyped-call]
        axis.set_major_locator(locator)
        axis.set_major_formatter(dates.ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]


def _rows(figure: Record) -> int:
    return len(figure["y"].get("categories", []))


def _draw(ax: Axes, figure: Record) -> None:
    drawn = [(MARKS[layer["mark"]](ax, layer), layer.get("name")) for layer in figure["layers"]]
    if named := [(artist, _short(name)) for artist, name in drawn if name]:
        ax.legend(*zip(*named, strict=True), frameon=False, fontsize="small")
    ax.set_title(_plain(fill(figure["title"], 50)), loc="left", fontsize="medium", weight="bold")
    _mark_axis(ax.xaxis, figure["x"], MOST_COLUMN_NAMES)
    _mark_axis(ax.yaxis, figure["y"], max(_rows(figure), 1))
    ax.set(xlim=figure["x"].get("limits"), ylim=figure["y"].get("limits"))
    if _rows(figure):
        ax.set_ylim(_rows(figure) - 0.5, -0.5)
    if figure["y"].get("scale") == "density":
        ax.set_ylim(bottom=0)
    ax.spines[["top", "right"]].set_visible(False)


def _make_axes(figures: list[Record]) -> list[Axes]:
    """As on the page: a wide figure has a row to itself, and the others go in pairs."""
    rows: list[list[int]] = []
    for i, figure in enumerate(figures):
        if not figure["wide"] and rows and rows[-1][1] < 0:
            rows[-1][1] = i
        else:
            rows.append([i, i if figure["wide"] or len(figures) == 1 else -1])
    inches = [1.1 + (0.24 * _rows(figure) or (3 if figure["wide"] else 2.2)) for figure in figures]
    heights = [max(inches[i] for i in row if i >= 0) for row in rows]
    sheet = pyplot.figure(figsize=(9, sum(heights)), layout="constrained")
    # Rows are laid out apart, so that long names in one do not squeeze the others.
    strips = sheet.subfigures(len(rows), 1, squeeze=False, height_ratios=heights)[:, 0]
    return [
        strip.add_subplot(1, 1 if row[0] == row[1] else 2, place + 1)
        for strip, row in zip(strips, rows, strict=True)
        for place, i in enumerate(dict.fromkeys(row))
        if i >= 0
    ]


def plot(figures: list[Record], ax: Axes | Iterable[Axes] | None) -> Figure:
    axes = _make_axes(figures) if ax is None else list(np.ravel(np.array(ax, dtype=object)))
    for own, figure in zip(axes, figures, strict=False):
        _draw(own, figure)
    sheet: Figure = axes[0].figure.figure
    return sheet
