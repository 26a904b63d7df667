"""A C program outside the tree builds against the installed copy."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import BUILD, ROOT

INTERVAL = "lower 2.7363\nupper 4.2637\n"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    subprocess.run(
        ["cmake", "--install", BUILD, "--prefix", folder], check=True, capture_output=True
    )
    return folder


@pytest.fixture
def shell(prefix, tmp_path):
    shutil.copy(ROOT / "examples" / "fit_line.c", tmp_path)
    libraries = next(prefix.rglob("credo.pc")).parent.parent
    env = {
        **os.environ,
        "PKG_CONFIG_PATH": str(libraries / "pkgconfig"),
        "LD_LIBRARY_PATH": str(libraries),
    }
    return lambda script: subprocess.check_output(
        script, shell=True, cwd=tmp_path, env=env, text=True
    )


def test_the_command_and_its_manual_are_installed(prefix):
    assert subprocess.check_output([prefix / "bin" / "credo", "--version"]).startswith(b"credo ")
    for path in (
        "man/man1/credo.1",
        "bash-completion/completions/credo",
        "zsh/site-functions/_credo",
    ):
        assert (prefix / "share" / path).stat().st_size > 1000


def test_pkg_config(shell):
    strict = "-std=c17 -Wall -Wextra -pedantic -Werror"
    assert INTERVAL in shell(
        f"cc {strict} fit_line.c $(pkg-config --cflags --libs credo) && ./a.out"
    )
    static = "$(pkg-config --cflags --libs --static credo | sed s/-lcredo/-l:libcredo.a/)"
    assert INTERVAL in shell(f"cc fit_line.c {static} && LD_LIBRARY_PATH= ./a.out")
    shell(
        "echo '#include <credo/credo.h>' | c++ -fsyntax-only -x c++ $(pkg-config --cflags credo) -"
    )


def test_cmake_package(shell, prefix, tmp_path):
    Path(tmp_path / "CMakeLists.txt").write_text(
        """cmake_minimum_required(VERSION 3.20)
        project(user C)
        find_package(credo 0.1 REQUIRED)
        foreach(library credo static)
          add_executable(with_${library} fit_line.c)
          target_link_libraries(with_${library} credo::${library})
        endforeach()"""
    )
    shell(f"cmake -B out -DCMAKE_PREFIX_PATH={prefix} && cmake --build out")
    assert shell("out/with_credo && out/with_static").count(INTERVAL) == 2
