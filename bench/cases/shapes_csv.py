"""A whole `credo fit` on odd files, beside Polars only reading the columns that are used."""

import gzip
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl
from harness import CREDO, Race, Row, agree, command, generated, timed
from sklearn.linear_model import BayesianRidge
from synthetic import frame_slopes, labels, numbers

CELLS = 8_000_000
SENTENCE = 'Visit {} went "well", or so they said,\nand then ' + "they talked, and talked; " * 16


def filled(columns: int) -> pl.DataFrame:
    return numbers(CELLS // (columns + 1), columns)


def with_text(rows: int, levels: int, pattern: str = "level {}") -> pl.DataFrame:
    return numbers(rows, 3).with_columns(g=labels(rows, levels, pattern))


@dataclass(frozen=True)
class Shape:
    file: str
    frame: Callable[[], pl.DataFrame]
    formula: str = "y ~ ."
    style: dict[str, object] = field(default_factory=lambda: {"float_precision": 4})
    options: tuple[object, ...] = ()
    env: dict[str, str] | None = None
    shell: str | None = None
    # What else the peer does, where reading is the least of the work.
    then: tuple[str, Callable[[pl.DataFrame], object]] | None = None

    def write(self, path: Path) -> None:
        text = self.frame().write_csv(**self.style).encode()
        path.write_bytes(gzip.compress(text, 4) if path.suffix == ".gz" else text)
        if path.suffix == ".zst":
            command("zstd", "--rm", path, "-o", f"{path}.new")
            Path(f"{path}.new").rename(path)


def ridge(frame: pl.DataFrame) -> object:
    return BayesianRidge().fit(frame.drop("y").to_numpy(), frame["y"].to_numpy())


def within(frame: pl.DataFrame) -> object:
    return frame_slopes(frame, ["x0", "x1", "x2"], "g")


def usual(**changes: object) -> Shape:
    return Shape("17.csv", lambda: filled(17), **changes)


SHAPES = {
    "1 column": Shape("1.csv", lambda: filled(1)),
    "3 columns": Shape("3.csv", lambda: filled(3)),
    "17 columns": usual(),
    "250 columns": Shape("250.csv", lambda: filled(250)),
    "4,000 × 2,000": Shape("2000.csv", lambda: filled(2000), then=("BayesianRidge", ridge)),
    "3 of 200 columns": Shape("200.csv", lambda: filled(200), "y ~ x5 + x99 + x150"),
    "integers": Shape("integers.csv", lambda: (filled(17) * 1000).cast(pl.Int64)),
    "exponents": Shape("exponents.csv", lambda: filled(17), style={"float_scientific": True}),
    "every cell quoted": Shape(
        "quoted.csv", lambda: filled(17), style={"float_precision": 4, "quote_style": "always"}
    ),
    "long quoted text": Shape("text.csv", lambda: with_text(200_000, 999, SENTENCE), "y ~ . - g"),
    "5,000 levels": Shape(
        "levels.csv", lambda: with_text(2_000_000, 5000), then=("NumPy, within levels", within)
    ),
    "gzip": Shape("17.csv.gz", lambda: filled(17)),
    "zstd": Shape("17.csv.zst", lambda: filled(17)),
    "standard input, a file": usual(shell='"$0" fit "$2" - < "$3"'),
    "standard input, a pipe": usual(shell='cat "$3" | "$0" fit "$2" -'),
    "on one thread, the peer on all": usual(options=("--threads", 1)),
    "AVX2": usual(env={"CREDO_ISA": "avx2"}),
}


def prepare(shape: Shape) -> Race:
    path = generated(f"shape-{shape.file}", shape.write)
    fit = (CREDO, "fit", shape.formula, path, *shape.options)
    answer = json.loads(command(*fit, "--json", env=shape.env))["least_squares"]["coefficients"]
    ours = {c["name"]: c["estimate"] for c in answer if c["name"].startswith("x")}
    factor = "g" if len(answer) > len(ours) + 1 else None
    used = [*ours, "y", *filter(None, [factor])]
    frame = pl.read_csv(path, columns=used)
    agree([*ours.values()], frame_slopes(frame, [*ours], factor), atol=1e-9)
    if shape.shell:
        fit = ("sh", "-c", shape.shell, *fit)
    job, finish = shape.then or ("reading", id)
    return (
        lambda: command(*fit, env=shape.env),
        f"Polars, {job}",
        lambda: finish(pl.read_csv(path, columns=used)),
    )


def run() -> Iterator[Row]:
    for name, shape in SHAPES.items():
        yield timed(f"`credo fit`, CSV, {name}", prepare(shape))
