"""Includes point one way, and the command and the Python package use only the public API."""

import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LAYERS = ["base", "kernels", "math", "table", "design", "summary", "infer", "model", "report"]


def includes(folder):
    for path in (ROOT / folder).rglob("*"):
        if path.suffix in (".c", ".h", ".cpp"):
            for name in re.findall(r'^#include ["<](.+)[">]', path.read_text(), re.MULTILINE):
                yield path.relative_to(ROOT), name


def test_a_layer_includes_only_itself_and_those_before_it():
    assert sorted(path.name for path in (ROOT / "src").iterdir()) == sorted(LAYERS)
    for rank, layer in enumerate(LAYERS):
        later = (*LAYERS[rank + 1 :], "..")
        assert [i for i in includes(f"src/{layer}") if i[1].split("/")[0] in later] == []


def test_interfaces_include_only_public_headers():
    for folder in ("cli", "python", "include", "examples"):
        assert [i for i in includes(folder) if i[1].split("/")[0] in (*LAYERS, "..", "src")] == []


def test_the_library_exports_only_its_api_and_never_prints_or_exits(cli):
    library = cli.path.parent / "libcredo.so"

    def symbols(kind):
        listing = subprocess.check_output(["nm", "-D", kind, library], text=True)
        return {line.split()[-1].split("@")[0] for line in listing.splitlines()}

    headers = "".join(path.read_text() for path in (ROOT / "include" / "credo").iterdir())
    declared = set(re.findall(r"CREDO_API [^(;]*?(credo_\w+)\(", headers))
    assert symbols("--defined-only") == declared
    banned = {"printf", "puts", "fprintf", "exit", "abort", "setlocale", "signal", "strtod", "rand"}
    assert symbols("--undefined-only") & banned == set()
