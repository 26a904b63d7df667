"""Whole runs under failing allocations, and under ThreadSanitizer."""

import os
import shlex
import subprocess
import sys

import numpy as np
import pytest
from conftest import BUILD, ROOT, Command
from helpers import PACKERS

# How many of a run's allocations are failed in turn; set it high to fail every one.
TRIALS = int(os.environ.get("CREDO_FAULT_TRIALS", "60"))

TSAN = BUILD / "tsan" / "credo"
needs_tsan = pytest.mark.skipif(
    not TSAN.exists(), reason="'make test-sanitized' builds the command with ThreadSanitizer"
)

MODELS = {
    "linear": "'y ~ ns(x, 2) + g * z' data.csv --weights w",
    "groups": "'y ~ x + h' data.csv --by g",
    "levels": "'y ~ z + x * factor(k)' data.csv --prior jzs",
    "logistic": "'h ~ x + g' data.csv --family logistic",
    "qda": "'g ~ x + z' data.csv --family qda",
    "lda": "'g ~ x + z' data.csv --family lda",
    "naive": "'g ~ x + h' data.csv --family naive",
}
RUNS = [
    *(f"fit {arguments} -o out" for arguments in MODELS.values()),
    *(f"predict {name} data.csv --keep h -o out" for name in MODELS),
    "fit 'y ~ .' data.csv --prior ridge --json",
    *(f"fit 'y ~ poly(x, 2)' members.{name}" for name in PACKERS),
    "fit 'y ~ x + g' utf16.csv --encoding utf-16",
    "fit 'y ~ ns(x, 2) + g * z' data.csv --weights w --like linear --summary-only -o out",
    "fit 'y ~ poly(x, 2) + z' - --prior ard --forget 0.999",
    "fit 'y ~ x + z' data.csv --prior laplace",
    "show linear --prior jzs --json",
    "show lda",
    "update logistic data.csv -o out",
    "update groups data.csv -o out",
    "merge linear linear -o out",
    "sample linear -n 5000 -o out",
    "sample groups data.csv -n 2 --noise --json -o out",
    "check linear data.csv",
    "check qda data.csv",
    "compare data.csv 'y ~ poly(x, ?) + g' --degrees 1..3",
    "select 'y ~ x + z + w + g * h' data.csv -o out",
    "path 'y ~ x + z + g' data.csv -o out",
    "rate 'h ~ g' data.csv --prior pooled --prior 'beta(2,2)'",
    "rate 6/10 9/12 --next 5 --html out",
    "report linear data.csv -o out",
]


def workplace(folder, rows):
    rng = np.random.default_rng(0)
    x, z, g = *rng.normal(size=(2, rows)), rng.integers(0, 3, rows)
    cli = Command(folder)
    h = np.where(x + rng.normal(size=rows) > 0, "yes", "no")
    y = x + g + rng.normal(size=rows)
    w, k = rng.uniform(1, 2, rows), np.arange(rows) % 70
    cli.table(y=y, x=x, z=z, w=w, g=np.array(list("abc"))[g], h=h, k=k)
    text = (folder / "data.csv").read_bytes()
    (folder / "utf16.csv").write_bytes(text.decode().encode("utf-16"))
    start = text[: text.rindex(b"\n", 0, 1_000_000) + 1]
    for name, pack in PACKERS.items():
        (folder / f"members.{name}").write_bytes(pack(start[:99]) + pack(start[99:]))
    for name, arguments in MODELS.items():
        cli.text("fit", *shlex.split(arguments), "-o", name)
    return folder


def outcome(program, line, folder, threads, **env):
    """The exit status, standard output, output file and standard error."""
    (folder / "out").unlink(missing_ok=True)
    with (folder / "data.csv").open() as data:
        done = subprocess.run(
            [program, *shlex.split(line), "--threads", str(threads)],
            stdin=data,
            capture_output=True,
            cwd=folder,
            env={**os.environ, **env},
            timeout=200,
        )
    written = (folder / "out").read_bytes() if (folder / "out").exists() else None
    return done.returncode, done.stdout, written, done.stderr.decode()


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    folder = workplace(tmp_path_factory.mktemp("small"), 210)
    source = ROOT / "tests" / "faults" / "failing_malloc.c"
    subprocess.run(
        ["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", source, "-o", folder / "failing.so"], check=True
    )
    return folder


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    return workplace(tmp_path_factory.mktemp("large"), 120_000)


@pytest.mark.parametrize("line", RUNS)
def test_a_failed_allocation_gives_the_right_answer_or_a_clean_error(small, line):
    def failing(allocation):
        preload = {"LD_PRELOAD": str(small / "failing.so"), "FAIL_ALLOCATION": str(allocation)}
        return outcome(Command.path, line, small, 1, **preload)

    *right, report = failing(0)
    assert right[0] == 0, report
    count = int(report.split()[-1])
    chosen = 1 + np.random.default_rng(0).permutation(count)[:TRIALS]
    for allocation in [f"{number}{lasting}" for number in chosen for lasting in ("", "+")]:
        status, printed, written, message = failing(allocation)
        if status == 0:
            assert [status, printed, written] == right, allocation
        else:
            # The C library reports a converter that it had no memory to load as unknown.
            failure = 2 if "unknown --encoding" in message else 1
            assert (status, written) == (failure, None), (allocation, message)
            assert "memory" in message, (allocation, message)


def test_a_failed_allocation_in_python_is_a_memory_error(small):
    script = ROOT / "tests" / "faults" / "in_python.py"
    done = subprocess.run(
        [sys.executable, "-X", "faulthandler", script, str(TRIALS)],
        cwd=small,
        env={**os.environ, "LD_PRELOAD": str(small / "failing.so")},
        capture_output=True,
        text=True,
        timeout=200,
    )
    assert done.returncode == 0, done.stderr


@needs_tsan
@pytest.mark.parametrize("line", RUNS)
def test_threads_do_not_race(large, line):
    *raced, report = outcome(TSAN, line, large, 3)
    assert raced[0] == 0, report
    assert raced == list(outcome(Command.path, line, large, 1)[:3])


@needs_tsan
def test_the_threads_of_a_wide_solve_do_not_race(cli):
    columns = np.random.default_rng(0).normal(size=(400, 500))
    cli.table(**{f"x{j}": column for j, column in enumerate(columns)})
    line = "fit 'x0 ~ .' data.csv --prior ridge --json"
    *raced, report = outcome(TSAN, line, cli.folder, 3)
    assert raced[0] == 0, report
    assert raced == list(outcome(Command.path, line, cli.folder, 1)[:3])
