"""Fixtures that run the built command and find the reference data."""

import csv
import io
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("CREDO_BUILD", ROOT / "build"))
REFERENCE = Path(os.environ.get("CREDO_REFERENCE", ROOT.parent / "shared" / "reference"))


class Command:
    """Runs `credo` in a scratch folder."""

    path = BUILD / "credo"

    def __init__(self, folder):
        self.folder = folder

    def run(self, *args, stdin=None, env=None):
        done = subprocess.run(
            [self.path, *map(str, args)],
            input=stdin.encode() if isinstance(stdin, str) else stdin or b"",
            capture_output=True,
            cwd=self.folder,
            env={**os.environ, **(env or {})},
            timeout=300,
            check=False,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        return done

    def text(self, *args, **kwargs):
        done = self.run(*args, **kwargs)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def json(self, *args, **kwargs):
        return json.loads(self.text(*args, "--json", **kwargs))

    def columns(self, *args, **kwargs):
        """CSV output by column: floats with NaN for gaps where it can be, else strings."""
        header, *rows = csv.reader(io.StringIO(self.text(*args, **kwargs)))
        return {name: _typed([row[i] for row in rows]) for i, name in enumerate(header)}

    def error(self, *args, status=None, **kwargs):
        """The message of a run that must fail."""
        done = self.run(*args, **kwargs)
        assert done.returncode in ((status,) if status else (1, 2)), done.stdout + done.stderr
        return done.stderr

    def table(self, name="data.csv", /, **columns):
        """Writes columns as CSV, with None or NaN as a gap, and returns the path."""
        path = self.folder / name
        cells = [c.tolist() if isinstance(c, np.ndarray) else c for c in columns.values()]
        with path.open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(columns)
            writer.writerows(zip(*cells, strict=True))
        return path


def _typed(cells):
    try:
        return np.array([float(cell or "nan") for cell in cells])
    except ValueError:
        return cells


@pytest.fixture
def cli(tmp_path):
    return Command(tmp_path)


@pytest.fixture
def d6(cli):
    return cli.table("d6.csv", x=[1, 2, 3, 4, 5, 6], y=[1.1, 1.9, 3.2, 3.8, 5.3, 5.7])


@pytest.fixture(scope="session")
def reference():
    if not REFERENCE.is_dir():
        pytest.skip("the reference data is absent; set CREDO_REFERENCE to its folder")
    return REFERENCE


@pytest.fixture(params=["base", "avx2", "avx512"])
def isa(request, monkeypatch):
    """Runs the test once for each instruction set that the CPU has."""
    monkeypatch.setenv("CREDO_ISA", request.param)
    version = subprocess.run([Command.path, "--version"], capture_output=True, check=True)
    if request.param not in version.stdout.decode():
        pytest.skip(f"this CPU has no {request.param}")
    return request.param
