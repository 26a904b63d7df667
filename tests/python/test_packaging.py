"""The wheel, the sdist and a git URL each install into a clean environment and run a fit."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.packaging

ROOT = Path(__file__).resolve().parents[2]
FIT = """
import credo
print(credo.fit("y ~ x", {"x": [1, 2, 3, 4], "y": [1, 3, 2, 6]}).coefficients()["mean"][1].round(9))
print(open("/proc/self/maps").read())
"""


def run(*args, cwd=None):
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    env["PYTHON"] = sys.executable
    # These tests are about what is packed, and an unoptimised build takes a fraction of the time.
    env["SKBUILD_CMAKE_BUILD_TYPE"] = "None"
    done = subprocess.run(args, cwd=cwd, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install_and_fit(folder, requirement):
    """Returns the libraries that the fit had loaded."""
    programs = folder / "venv" / "bin"
    run(sys.executable, "-m", "venv", "--without-pip", programs.parent)
    run(sys.executable, "-m", "pip", "--python", programs / "python", "install", requirement)
    slope, maps = run(programs / "python", "-c", FIT, cwd=folder).split("\n", 1)
    assert slope == "1.4"
    assert "0.5833" in run(programs / "credo", "rate", "6/10", "--json", cwd=folder)
    return set(re.findall(r"/\S+\.so\S*", maps))


def test_the_wheel_is_self_contained(tmp_path):
    run(ROOT / "scripts" / "wheel.sh", tmp_path / "dist")
    (wheel,) = (tmp_path / "dist").iterdir()
    assert "-cp311-abi3-manylinux" in wheel.name
    assert {"credo/py.typed", "credo/_core.pyi"} <= set(zipfile.ZipFile(wheel).namelist())
    if shutil.which("dpkg"):
        names = zipfile.ZipFile(wheel).namelist()
        carried = [name for name in names if name.startswith("credo.libs/lib")]
        assert len([name for name in names if "/licenses/lib" in name]) == len(carried) > 0
    libraries = install_and_fit(tmp_path, wheel)
    ours = [path for path in libraries if re.search("openblas|jansson|zstd", path)]
    assert len(ours) >= 3
    assert [path for path in ours if not path.startswith(str(tmp_path))] == []


def test_the_sdist_builds(tmp_path):
    run(sys.executable, "-m", "build", "--sdist", "--outdir", tmp_path / "dist", ROOT)
    install_and_fit(tmp_path, *(tmp_path / "dist").iterdir())


def test_a_git_url_builds(tmp_path):
    """From a repository of the working tree, so that it tests what is not yet committed too."""
    clone = tmp_path / "repository"
    shutil.copytree(ROOT, clone, ignore=shutil.ignore_patterns(".*", "build*", "dist", "tests"))
    run("git", "init", "--quiet", cwd=clone)
    run("git", "add", ".", cwd=clone)
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    run("git", *identity, "commit", "--quiet", "--no-gpg-sign", "--message=Snapshot", cwd=clone)
    install_and_fit(tmp_path, f"git+{clone.as_uri()}")
