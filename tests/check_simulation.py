"""How often `credo check` warns, over many simulated tables. Run it to print the full tables."""

import tempfile
from pathlib import Path

import numpy as np
from conftest import Command
from scipy import signal

KINDS = ["curvature", "unequal noise", "heavy tails", "serial correlation", "overconfidence"]

# Models that are true of the data: the formula, and options for the fit.
DESIGNS = {
    "line": ("y ~ a",),
    "skewed column": ("y ~ a + skewed",),
    "factor": ("y ~ a + level",),
    "pairs": ("y ~ a + factor(pair)",),
    "sorted spline": ("y ~ a + ns(time, 3)",),
    "weights": ("weighted ~ a + b", "--weights", "w"),
    "ridge": ("y ~ a + b + skewed + time", "--prior", "ridge"),
}

# The response, from the column `a`, standard normal noise and a generator.
FAULTS = {
    "curvature": lambda a, noise, _: a + 0.5 * a**2 + noise,
    "unequal noise": lambda a, noise, _: a + np.exp(0.5 * a) * noise,
    "heavy tails": lambda a, _, rng: a + rng.standard_t(3, a.shape),
    "serial correlation": lambda a, noise, _: a + signal.lfilter([1], [1, -0.5], noise),
}


def write_tables(cli, name, tables, rows, rng, fault=None):
    a, b, noise, skewed, w = rng.normal(size=(5, tables, rows))
    group, time = np.indices((tables, rows))
    columns = {
        "y": FAULTS[fault](a, noise, rng) if fault else a + noise,
        "weighted": a + noise / np.exp(w / 2),
        "a": a,
        "b": b,
        "skewed": np.exp(skewed),
        "w": np.exp(w),
    }
    columns = {name: values.round(5) for name, values in columns.items()}
    columns |= {"table": group, "time": time, "pair": time // 2}
    columns["level"] = np.array(["p", "q", "r"])[time % 3]
    return cli.table(name, **{name: values.ravel() for name, values in columns.items()})


def rates(cli, design, data, new=None):
    """The share of tables with each kind of warning, then with any; and the pooled warnings."""
    formula, *options = DESIGNS[design]
    cli.text("fit", formula, data, "--by", "table", "-o", "m.credo", *options)
    got = cli.json("check", "m.credo", *((new, "--new") if new else (data,)))
    found = np.array([[test["found"] for test in group["diagnostics"]] for group in got["groups"]])
    return np.r_[found.mean(0), found.any(1).mean()], got["warnings"]


def main(cli):
    rng = np.random.default_rng(1)
    for rows, tables in [(10, 10_000), (30, 10_000), (100, 4000), (1000, 1000)]:
        data, new = (write_tables(cli, name, tables, rows, rng) for name in ("a.csv", "b.csv"))
        for design in DESIGNS:
            if design != "pairs" or rows <= 100:
                print(rows, design, 100 * rates(cli, design, data)[0])
        print(rows, "--new", 100 * rates(cli, "sorted spline", data, new)[0])
        for fault in FAULTS:
            data = write_tables(cli, "a.csv", tables // 5, rows, rng, fault)
            print(rows, "with", fault, 100 * rates(cli, "line", data)[0])


if __name__ == "__main__":
    np.set_printoptions(precision=2, suppress=True)
    with tempfile.TemporaryDirectory() as folder:
        main(Command(Path(folder)))
