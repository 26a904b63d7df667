"""What benchmark cases share. A case is a file in cases/ whose `run()` yields rows of the table."""

import math
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("CREDO_BUILD", ROOT / "build"))
CREDO = BUILD / "credo"
DATA = Path(os.environ.get("CREDO_BENCH_DATA", BUILD / "bench-data"))

# NumPy's and Polars's threads spin for a while after a call, and would slow whoever runs next.
SETTLE_SECONDS = 0.2


@dataclass(frozen=True)
class Ratio:
    """credo beside a peer. `must` and `aim` are how many times as fast credo is to be."""

    workload: str
    seconds: float
    peer: str
    peer_seconds: float
    must: float = 1
    aim: float | None = None


@dataclass(frozen=True)
class Limit:
    """A figure with no peer, which is to stay at or below `must`, if that is given."""

    workload: str
    value: float
    unit: str
    must: float | None = None
    aim: float | None = None


Row = Ratio | Limit


def best_of(
    call: Callable[[], object], runs: int = 5, calls: int = 1, enough: float = math.inf
) -> float:
    """Seconds for one call, in the fastest of `runs` runs of `calls` calls each.

    A call that takes `enough` seconds is not run again.
    """
    time.sleep(SETTLE_SECONDS)
    best = float("inf")
    for _ in range(runs):
        start = time.perf_counter()
        for _ in range(calls):
            call()
        best = min(best, (time.perf_counter() - start) / calls)
        if best >= enough:
            break
    return best


Call = Callable[[], object]
Race = tuple[Call, str, Call] | tuple[Call]  # Ours, then any peer's name and call.


def timed(workload: str, race: Race) -> Row:
    """A row for a shape that has no target of its own: never slower, and at best twice as fast."""
    ours, *peer = race
    seconds = best_of(ours, 3, enough=1)
    if not peer:
        return Limit(workload, seconds * 1e3, "ms")
    return Ratio(workload, seconds, peer[0], best_of(peer[1], 3, enough=1), 1, 2)


def command(*args: object, env: dict[str, str] | None = None) -> str:
    """Runs a program, which must succeed, and returns what it printed."""
    words = [str(arg) for arg in args]
    done = subprocess.run(
        words, capture_output=True, text=True, env={**os.environ, **(env or {})}, check=False
    )
    if done.returncode:
        raise RuntimeError(f"{' '.join(words)} failed:\n{done.stderr}")
    return done.stdout


def peak_megabytes(*args: object) -> float:
    """A program's peak resident memory. A child of this process would report ours, if larger."""
    with tempfile.NamedTemporaryFile("r") as report:
        command("time", "--format=%M", f"--output={report.name}", *args)
        return int(report.read()) * 1024 / 1e6


def generated(name: str, write: Callable[[Path], object]) -> Path:
    """The path of a data file, which `write` makes if it is not there yet."""
    path = DATA / name
    if not path.exists():
        DATA.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f"partial-{os.getpid()}-{name}")
        write(partial)
        partial.rename(path)
    return path


def agree(ours: ArrayLike, theirs: ArrayLike, rtol: float = 1e-8, atol: float = 0) -> None:
    """Stops the benchmark unless credo and the peer gave the same answer."""
    np.testing.assert_allclose(
        np.asarray(ours, float), np.asarray(theirs, float), rtol=rtol, atol=atol, equal_nan=False
    )
