"""`credo rate`, whole process: two arms, a hundred arms, and 100,000 pooled groups."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from harness import CREDO, DATA, Limit, Row, agree, best_of, command, generated

GROUPS = 100_000


def write(most_trials: int, path: Path) -> None:
    rng = np.random.default_rng(0)
    trials = rng.integers(1, most_trials, GROUPS)
    won = rng.binomial(trials, rng.beta(4, 12, GROUPS))
    pl.DataFrame({"shop": np.arange(GROUPS), "won": won, "n": trials}).write_csv(path)


def run() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    two = ["A=100/1000", "B=123/1000"]
    hundred = [f"{won}/1000" for won in rng.binomial(1000, rng.uniform(0.08, 0.14, 100))]
    arms = json.loads(command(CREDO, "rate", *two, "--json"))["priors"][0]["arms"]
    agree(arms[1]["p_best"], 0.94860547)
    for arguments, must in ((two, 10), (hundred, 200)):
        seconds = best_of(partial(command, CREDO, "rate", *arguments))
        yield Limit(f"rate, {len(arguments)} arms, whole process", 1000 * seconds, "ms", must)

    for most_trials in (100, 10_000):
        data = generated(f"rate-{most_trials}.csv", partial(write, most_trials))
        output = DATA / "rate.json"
        options = ["--trials", "n", "--prior", "pooled", "--json", "-o", output]
        seconds = best_of(partial(command, CREDO, "rate", "won ~ shop", data, *options), runs=2)
        learned = json.loads(output.read_text())["priors"][0]
        agree([learned["alpha"], learned["beta"]], [4, 12], rtol=0.03)
        workload = f"rate, 100,000 pooled groups of up to {most_trials:,} trials, to JSON"
        yield Limit(workload, seconds, "s", must=2, aim=1)
