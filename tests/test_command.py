"""What all commands share: usage, help, terminals, and outputs that fail."""

import fcntl
import os
import pty
import re
import resource
import shutil
import signal
import struct
import subprocess
import termios
import time

import pytest

COMMANDS = "fit show predict sample check update merge compare select path rate report".split()  # noqa: SIM905


@pytest.fixture
def model(cli, d6):
    cli.text("fit", "y ~ x", d6, "-o", "line.credo")
    return cli.folder / "line.credo"


def on_terminal(cli, *args, env=None, feed=None):
    """All that a run writes to a terminal 110 columns wide."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 110, 0, 0))
    process = subprocess.Popen(
        [cli.path, *args],
        stdin=subprocess.PIPE,
        stdout=theirs,
        stderr=theirs,
        cwd=cli.folder,
        env={**os.environ, "TERM": "xterm", "NO_COLOR": "", **(env or {})},
    )
    os.close(theirs)
    if feed:
        feed(process.stdin)
    process.stdin.close()
    shown = b""
    try:
        while piece := os.read(ours, 1 << 16):
            shown += piece
    except OSError:  # How Linux ends a terminal's output.
        pass
    os.close(ours)
    assert process.wait() == 0, shown
    return shown.decode()


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help_with_an_example(cli, name):
    assert re.search(rf"^  {name} ", cli.text("--help"), re.MULTILINE)
    assert f"example:\n  credo {name} " in cli.text(name, "--help")
    assert f"usage: credo {name}" in cli.error(name, status=2)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["select", "y ~ x", "d6.csv", "-o", "m", "--html", "m"], "different files"),
        (["fitt"], "did you mean 'fit'"),
        (["fit", "y ~ x", "d6.csv", "--wieghts", "w"], "did you mean --weights"),
        (["fit", "y ~ x", "d6.csv", "--level", "95"], "between 0 and 1"),
        (["fit", "y ~ x", "d6.csv", "--level", "0"], "above 0"),
        (["fit", "y ~ x", "d6.csv", "--threads", "two"], "whole number"),
        (["fit", "y ~ x", "d6.csv", "--prior"], "needs a value"),
        (["fit", "y ~ x", "d6.csv", "--prior", "rigde"], "ridge"),
        (["fit", "y ~ x", "d6.csv", "--prior=flat", "--prior=g"], "twice"),
        (["fit", "y ~ x", "d6.csv", "--family", "gausian"], "did you mean 'gaussian'"),
        (["fit", "y ~ x", "d6.csv", "--forget", "1.5"], "at most 1"),
        (["fit", "y ~ x", "d6.csv", "--json=yes"], "takes no value"),
    ],
)
def test_bad_usage_is_status_2_and_names_the_cause(cli, d6, args, message):
    assert message in cli.error(*args, status=2)


@pytest.mark.parametrize(
    ("words", "option"),
    [
        (("fit", "y ~ x", "d6.csv"), "--prior"),
        (("fit", "y ~ x", "d6.csv"), "--family"),
        (("rate", "1/2"), "--prior"),
    ],
)
def test_completions_offer_the_choices_that_the_library_has(cli, d6, words, option):
    known = cli.error(*words, option, "zzzzzz").split("choose from ")[1].strip().split(", ")
    (cli.folder / "bash").write_text(cli.text("--generate", "bash"))
    typed = f"COMP_WORDS=(credo {words[0]} {option} ''); COMP_CWORD=3"
    script = f'source ./bash; {typed}; _credo; echo "${{COMPREPLY[@]}}"'
    offered = subprocess.check_output(["bash", "-c", script], cwd=cli.folder, text=True)
    assert offered.split() == known


def test_man_page_and_completions_list_every_option(cli):
    options = {o for name in COMMANDS for o in re.findall(r"--[a-z-]+(?= )", cli.text(name, "-h"))}
    for form in ("man", "bash", "zsh"):
        text = cli.text("--generate", form)
        assert {o for o in options if o not in text.replace("\\-", "-")} == set()
        (cli.folder / form).write_text(text)
    typed = "COMP_WORDS=(credo fit --family l); COMP_CWORD=3"
    script = f'source ./bash; {typed}; _credo; echo "${{COMPREPLY[@]}}"'
    assert subprocess.check_output(["bash", "-c", script], cwd=cli.folder) == b"logistic lda\n"
    if shutil.which("zsh"):
        subprocess.run(["zsh", "-n", "zsh"], cwd=cli.folder, check=True)
    if shutil.which("groff"):
        done = subprocess.run(
            ["groff", "-man", "-Tutf8", "-ww", "-z", "man"], cwd=cli.folder, capture_output=True
        )
        assert (done.returncode, done.stderr) == (0, b"")


def test_bars_and_styles_appear_only_on_a_terminal(cli, model):
    plain = cli.text("show", model)
    assert "●" not in plain
    assert "\x1b" not in plain
    assert "●" in on_terminal(cli, "show", model)
    assert on_terminal(cli, "show", model, env={"NO_COLOR": "1"}).replace("\r", "") == plain


def test_a_slow_run_shows_progress_on_a_terminal(cli):
    def trickle(pipe):
        pipe.write(b"x,y\n")
        for _ in range(16):
            pipe.write(b"1,2\n2,3\n3,5\n" * 200_000)
            time.sleep(0.12)

    assert re.search(r"reading .*B/s", on_terminal(cli, "fit", "y ~ x", "-", feed=trickle))


def test_control_characters_in_data_never_reach_the_terminal(cli):
    cli.table(g=["a", "b\x1b]0;x\x07\x9b"] * 4, y=[1, 2, 2, 4, 3, 5, 2, 4])
    assert not re.search("[\x1b\x07\x9b]", cli.text("fit", "y ~ g", "data.csv", "-o", "m"))
    for args in (["predict", "m", "data.csv", "--keep", "g"], ["show", "m", "--json"]):
        assert not re.search("[\x1b\x07\x9b]", on_terminal(cli, *args))


def test_written_csv_holds_no_live_formula(cli, model):
    labels = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "-1.5", "+3", 'a,"b"\nc']
    new = cli.table("new.csv", label=labels, x=range(7))
    kept = cli.columns("predict", model, new, "--keep", "label")["label"]
    assert kept == ["'" + label for label in labels[:4]] + labels[4:]
    assert [row["label"] for row in cli.json("predict", model, new, "--keep", "label")] == labels


def test_output_never_replaces_an_input(cli, d6, model):
    (cli.folder / "link.csv").symlink_to(d6)
    before = d6.read_bytes(), model.read_bytes()
    for args in (
        ["fit", "y ~ x", d6, "-o", "link.csv"],
        ["predict", model, d6, "-o", d6],
        ["predict", model, d6, "-o", model],
        ["update", model, d6, "-o", d6],
        ["check", model, d6, "-o", d6],
    ):
        assert "is an input" in cli.error(*args, status=2)
    assert (d6.read_bytes(), model.read_bytes()) == before


def test_a_failed_run_leaves_the_output_as_it_was(cli, model):
    bad = cli.table("bad.csv", x=[*range(300_000), "oops"], y=range(300_001))
    (cli.folder / "out").write_text("precious")
    files = set(cli.folder.iterdir())
    assert "oops" in cli.error("fit", "y ~ x", bad, "-o", "out", status=1)
    assert "oops" in cli.error("predict", model, bad, "-o", "out", status=1)
    assert (cli.folder / "out").read_text() == "precious"
    assert set(cli.folder.iterdir()) == files


def test_replacing_a_file_keeps_its_mode_and_links(cli, d6, model):
    model.chmod(0o600)
    (cli.folder / "link").symlink_to(model)
    cli.text("update", "link", d6)
    assert (cli.folder / "link").is_symlink()
    assert model.stat().st_mode & 0o777 == 0o600
    assert cli.json("show", model)["rows"] == 12


def test_a_full_disk_is_an_error_and_changes_nothing(cli, d6, model):
    before, files = model.read_bytes(), set(cli.folder.iterdir())
    for args in (["update", model, d6], ["sample", model, "-o", "draws.csv"]):
        done = subprocess.run(
            [cli.path, *args],
            cwd=cli.folder,
            capture_output=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        )
        assert done.returncode == 1
        assert b"cannot write" in done.stderr
    with open("/dev/full", "w") as full:
        done = subprocess.run([cli.path, "update", model, d6], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 1
    assert b"No space left" in done.stderr
    assert (model.read_bytes(), set(cli.folder.iterdir())) == (before, files)


@pytest.mark.parametrize("args", [["--version"], ["fit", "--help"], ["--generate", "man"]])
def test_help_that_cannot_be_written_is_a_failure(cli, args):
    with open("/dev/full", "w") as full:
        done = subprocess.run([cli.path, *args], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 1
    assert b"No space left" in done.stderr


def test_a_closed_pipe_ends_the_run_quietly(cli, model):
    args = [cli.path, "sample", model, "-n", "1e9"]
    with subprocess.Popen(args, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"(Intercept),x,noise_sd\n"
        process.stdout.close()
        assert (process.wait(60), process.stderr.read()) == (0, b"")


def test_ctrl_c_leaves_no_partial_file(cli, model):
    files = set(cli.folder.iterdir())
    with subprocess.Popen(
        [cli.path, "predict", model, "-", "-o", "out.csv"],
        stdin=subprocess.PIPE,
        cwd=cli.folder,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdin.write(b"x\n" + b"1.000000000000000\n" * 1_000_000)
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT
    assert set(cli.folder.iterdir()) == files
