"""Past a limit, the refusal names it and comes before the memory is taken."""

import resource
import shlex
import subprocess
import sys

import numpy as np
import pytest
from conftest import Command

# A matrix of 12,000 columns takes 1,100 MB, and the libraries alone about 50.
MEGABYTES = 200
FITS = ["", "--by h", *(f"--family {name}" for name in ("logistic", "lda", "qda", "naive"))]
COMMANDS = [*(f"fit {options}" for options in FITS), "fit --summary-only -o out", "select", "path"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    cli = Command(tmp_path_factory.mktemp("limits"))
    rng = np.random.default_rng(0)
    for width in (200, 8000, 12_001):
        numbers = {f"x{j}": x for j, x in enumerate(rng.integers(0, 99, (width, 40)))}
        cli.table(f"{width}.csv", y=[0, 0, 1, 1] * 10, h=["a", "b"] * 20, **numbers)
    spans = {"few": (0, 10), "low": (0, 7000), "high": (7000, 14_000), "all": (0, 14_000)}
    for name, span in spans.items():
        g = np.repeat(np.arange(*span), 4)
        y, x, h, a, b = rng.integers(0, [[2], [99], [2], [150], [150]], (5, len(g)))
        labels = {"g": g, "half": g // 2, "other": g % 7000, "h": h, "a": a, "b": b}
        cli.table(name, y=y, x=x, **{k: [f"L{i}" for i in v] for k, v in labels.items()})
    (cli.folder / "groups").write_text("y,x,g\n" + "".join(f"1,2,{i}\n" for i in range(1_500_000)))
    return cli.folder


def limited(folder, line, megabytes=MEGABYTES, stdin=None):
    return subprocess.run(
        [Command.path, *shlex.split(line), "--threads", "2"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20,) * 2),
        stdin=stdin,
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=60,
    )


def assert_refused(folder, line, *phrases):
    done = limited(folder, line)
    assert done.returncode in (1, 2), done.stderr
    assert [phrase for phrase in phrases if phrase not in done.stderr] == [], done.stderr
    assert not (folder / "out").exists()


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    ("terms", "data", "culprit"),
    [
        (". - h", "12001.csv", "the formula"),
        ("(. - h)^2", "200.csv", "the formula"),
        ("(. - h)^30", "200.csv", "the formula"),
        ("ns(x0, 200):ns(x1, 200)", "200.csv", "the formula"),
        ("x + g", "all", "'g' has so many levels"),
        ("half + other", "all", "so many levels"),
        ("x * half", "all", "'half' has so many levels"),
        ("a * b", "all", "'a:b' has so many levels"),
        ("a:ns(x, 90)", "all", "'a' has so many levels"),
    ],
)
def test_too_many_columns(folder, command, terms, data, culprit):
    assert_refused(folder, f"{command} 'y ~ {terms}' {data}", culprit, "12000 columns")


def test_too_many_columns_in_a_comparison(folder):
    assert_refused(folder, "compare all 'y ~ x' 'y ~ g'", "'g' has", "12000 columns")
    assert_refused(folder, "compare 12001.csv 'y ~ x1' 'y ~ .'", "12000 columns")


@pytest.mark.parametrize(
    ("model", "limit"),
    [
        *((f"'y ~ x + g' {options}", "12000 columns") for options in FITS),
        *((f"'g ~ x' --family {name}", "12000 classes") for name in ("lda", "qda", "naive")),
    ],
)
def test_parts_within_the_limit_that_pass_it_together(folder, model, limit):
    for part in ("low", "high"):
        assert limited(folder, f"fit {model} {part} --summary-only -o {part}.credo").returncode == 0
    lines = [f"fit {model} low high", "merge low.credo high.credo"]
    if "logistic" not in model:  # Its summary cannot be updated.
        lines.append("update low.credo high")
    for line in lines:
        for option in ("", "--summary-only"):
            assert_refused(folder, f"{line} {option} -o out", "'g' has", limit)


@pytest.mark.parametrize(
    "command", ["fit {} few", "select {} few", "path {} few", "compare few {}"]
)
@pytest.mark.parametrize(
    "terms",
    ["(" * 50_000 + "x", "I(" + "-" * 100_000 + "x)", "log(" * 25_000 + "x", "x" + "^2" * 50_000],
    ids=["brackets", "signs", "calls", "powers"],
)
def test_deep_nesting(folder, command, terms):
    assert_refused(folder, command.format(f"'y ~ {terms}'"), "100 deep")


@pytest.mark.parametrize("command", ["fit 'y ~ x'", "select 'y ~ x'", "rate 'y ~ x'"])
def test_a_long_row_in_a_small_compressed_file(folder, command):
    member = subprocess.check_output(["zstd"], input=b"1" * (10 << 20))
    start = subprocess.check_output(["zstd"], input=b"y,x\n" + b"1,2\n" * 50_000)
    (folder / "long").write_bytes(start + member * 1000)
    assert_refused(folder, f"{command} long", "line 50002", "longer than 32 MB")


def test_too_many_columns_in_a_file(folder):
    (folder / "commas").write_text(("y," * 4_000_000 + "x\n") * 2)
    assert_refused(folder, "fit 'y ~ x' commas", "1000000 columns")


def test_endless_different_values(folder):
    """They must be held to be counted, so this limit bounds the memory but cannot come first."""
    rows = "echo y,g; seq 1000000000 | sed s/^/1,g/"
    with subprocess.Popen(rows, shell=True, stdout=subprocess.PIPE) as source:
        done = limited(folder, "rate 'y ~ g' -", 2500, source.stdout)
    assert "'g' has more than 10000000 different values" in done.stderr


IN_PYTHON = """
import resource, numpy as np, credo
call = lambda: {call}
with open("/proc/self/statm") as sizes:
    limit = int(sizes.read().split()[0]) * resource.getpagesize() + ({megabytes} << 20)
resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
call()
"""


@pytest.mark.parametrize(
    ("call", "phrase"),
    [
        ("credo.fit('y ~ x' + ' + x' * 5_000_000, 'few')", "1000000 bytes"),
        ("credo.fit('x0 ~ .', np.ones((40, 12_002)))", "12000 columns"),
        (
            "credo.fit('y ~ factor(y)', {'y': np.arange(2e6)}, threads=2)",
            "'factor(y)' has so many levels",
        ),
    ],
)
def test_limits_in_python(folder, call, phrase):
    """No command line can hold a formula that is too long."""
    script = IN_PYTHON.format(call=call, megabytes=MEGABYTES)
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=folder, capture_output=True, text=True
    )
    last = done.stderr.splitlines()[-1]
    assert last.startswith("ValueError"), done.stderr
    assert phrase in last


@pytest.mark.parametrize(
    ("line", "size"),
    [
        *((f"{command} 'y ~ . - h' 8000.csv", "8000 columns") for command in ("fit", "select")),
        ("fit 'y ~ x + g' low --family qda", "7000 columns for each of 2 classes"),
        ("fit 'y ~ rbf(x, 200)' all --by g", " groups, "),
        ("fit 'y ~ x' groups --by g", "--by has made"),
        ("path 'y ~ x + g' low", "7000 columns"),
    ],
)
def test_within_the_limits_a_lack_of_memory_is_explained(folder, line, size):
    assert_refused(folder, line, "out of memory", size, "use fewer")


def test_any_limit_on_memory_gives_the_answer_or_an_error(folder):
    """Other libraries map memory for themselves, and OpenBLAS would wait for it for ever."""
    line = "fit 'y ~ x + a + b' all --prior ridge"
    right = limited(folder, line, 4000).stdout
    runs = [limited(folder, line, megabytes) for megabytes in range(80, 400, 20)]
    assert {done.stdout for done in runs} == {"", right}
    assert all(done.returncode == 1 and "memory" in done.stderr for done in runs if not done.stdout)
