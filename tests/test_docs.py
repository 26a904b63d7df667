"""Runs every example in the README and the manual, and compares the output that they show."""

import doctest
import os
import re
import shutil
import subprocess

import pytest
from conftest import BUILD, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
LONG_NUMBER = re.compile(r"\d+\.\d{11,}")


class Checker(doctest.OutputChecker):
    def check_output(self, want, got, optionflags):
        """The last bits of a double differ between instruction sets."""
        rounded = [LONG_NUMBER.sub(lambda m: f"{float(m[0]):.9g}", text) for text in (want, got)]
        return super().check_output(want, got, optionflags) or super().check_output(
            *rounded, optionflags
        )


def run_console(block):
    for example in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
        command, shown = re.fullmatch(r"((?:.*\\\n)*.*)\n((?s:.*))", example).groups()
        done = subprocess.run(
            ["bash", "-c", command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        assert Checker().check_output(shown, done.stdout, FLAGS), f"$ {command}\n{done.stdout}"
        assert done.returncode == 0 or "credo: " in shown, f"$ {command}\n{done.stdout}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_print_what_is_shown(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{BUILD}{os.pathsep}{os.environ['PATH']}")
    names = {}
    for kind, block in re.findall(
        r"^```(\w*)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL
    ):
        assert kind != "python", "write Python examples as pycon, so that they are run"
        if kind == "console":
            run_console(block)
        elif kind == "pycon":
            test = doctest.DocTestParser().get_doctest(block, names, page.name, page.name, 0)
            runner = doctest.DocTestRunner(Checker(), optionflags=FLAGS)
            assert runner.run(test, clear_globs=False).failed == 0
            names = test.globs
        elif kind == "c":
            assert any(block in path.read_text() for path in (ROOT / "examples").glob("*.c"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"^```.*?^```|`[^`\n]*`", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
