"""Runs the cases named, or all of them, each in a process of its own; prints a Markdown table."""

import os
import runpy
import subprocess
import sys
from pathlib import Path

from harness import BUILD, Limit, Row

CASES = Path(__file__).parent / "cases"


def duration(seconds: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size:
            return f"{figure(seconds / size)} {unit}"
    return f"{figure(seconds / 1e-9)} ns"


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def cells(row: Row) -> list[str]:
    if isinstance(row, Limit):
        unit, met = f" {row.unit}", row.must is None or row.value <= row.must
        measured = [figure(row.value) + unit, "", "", ""]
    else:
        ratio = row.peer_seconds / row.seconds
        unit, met = "×", ratio >= row.must
        measured = [
            duration(row.seconds),
            row.peer,
            duration(row.peer_seconds),
            f"{figure(ratio)}×",
        ]
    goals = ["" if goal is None else figure(goal) + unit for goal in (row.must, row.aim)]
    return [row.workload, *measured, goals[0] + ("" if met else " **missed**"), goals[1]]


def main(arguments: list[str]) -> int:
    if arguments[:1] == ["--case"]:
        for row in runpy.run_path(str(CASES / f"{arguments[1]}.py"))["run"]():
            print("|", " | ".join(cells(row)), "|", flush=True)
        return 0
    # These two hold OpenBLAS to older kernels, which would slow the peers.
    env = {
        k: v for k, v in os.environ.items() if k not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
    }
    env["PYTHONPATH"] = str(BUILD / "python")
    print("| Workload | credo | Peer | Its time | Ratio | Must | Aim |")
    print("|---|--:|---|--:|--:|--:|--:|", flush=True)
    failed = [
        name
        for name in arguments or sorted(path.stem for path in CASES.glob("*.py"))
        if subprocess.run(
            [sys.executable, __file__, "--case", name], env=env, check=False
        ).returncode
    ]
    if failed:
        print("These cases failed:", *failed, file=sys.stderr)
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
