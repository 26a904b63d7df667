"""All subsets of 26 columns. BMS would need half an hour, so its rate is taken on 16 of them."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from harness import CREDO, Limit, Ratio, Row, agree, best_of, command, generated, peak_megabytes

COLUMNS, PEER_COLUMNS = 26, 16

BMS = """
data <- read.csv(commandArgs(TRUE)[1])
seconds <- system.time(
    fit <- BMS::bms(data, g = "UIP", mprior = "random", mcmc = "enumerate", user.int = FALSE)
)[["elapsed"]]
cat(sprintf("%.17g", c(seconds, coef(fit, order.by.pip = FALSE)[, "PIP"])))
"""


def table(rows: int, columns: int, effects: int) -> Path:
    def write(path: Path) -> None:
        rng = np.random.default_rng(columns)
        x = rng.normal(size=(rows, columns)) + 0.5 * rng.normal(size=(rows, 1))
        slopes = np.zeros(columns)
        slopes[rng.choice(columns, effects, replace=False)] = np.linspace(0.1, 0.8, effects)
        header = ",".join(["y", *(f"x{j}" for j in range(columns))])
        values = np.column_stack([x @ slopes + rng.normal(size=rows), x])
        np.savetxt(path, values, "%.6f", ",", header=header, comments="")

    return generated(f"select-{rows}x{columns}-{effects}.csv", write)


def select(path: Path, prior: str) -> list[object]:
    return [CREDO, "select", "y ~ .", path, "--prior", prior, "--json"]


def seconds(arguments: list[object]) -> float:
    return best_of(lambda: command(*arguments), runs=3)


def run() -> Iterator[Row]:
    small = table(500, PEER_COLUMNS, 5)
    peer_seconds, *inclusion = map(float, command("Rscript", "-e", BMS, small).split())
    agree([t["inclusion"] for t in json.loads(command(*select(small, "g")))["terms"]], inclusion)
    peer_seconds *= 2 ** (COLUMNS - PEER_COLUMNS)
    for prior, must, aim in (("g", 2000, 10000), ("jzs", 1000, 5000)):
        for effects, kind in ((8, "8 real"), (0, "all noise")):
            arguments = select(table(500, COLUMNS, effects), prior)
            agree(json.loads(command(*arguments))["models_evaluated"], 2**COLUMNS, rtol=0)
            workload = f"`select`, 2^{COLUMNS} subsets, `{prior}`, {kind}"
            yield Ratio(workload, seconds(arguments), "BMS, by its rate", peer_seconds, must, aim)
    yield Limit(f"`select`, 2^{COLUMNS} subsets, peak memory", peak_megabytes(*arguments), "MB", 64)
    yield Limit("`select`, search, 1,000 × 500", seconds(select(table(1000, 500, 10), "jzs")), "s")
