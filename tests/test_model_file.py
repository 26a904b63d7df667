"""The model file: whole or refused, readable by others, and open to every later release."""

import json
import zlib
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open

RELEASED = Path(__file__).parent / "models"
PENGUINS = Path(__file__).parent.parent / "examples" / "penguins.csv"


@pytest.fixture
def model(cli):
    cli.text("fit", "body_mass_g ~ ns(flipper_length_mm, 2) + species * sex", PENGUINS, "-o", "m")
    return cli.folder / "m"


def test_show_prints_what_fit_printed(cli):
    fitted = cli.text("fit", "body_mass_g ~ .", PENGUINS, "--prior", "ridge", "-o", "m", "--json")
    assert cli.text("show", "m", "--json") == fitted
    other = cli.json("fit", "body_mass_g ~ .", PENGUINS, "--prior", "g(10)")
    assert cli.json("show", "m", "--prior", "g(10)") == other


def test_its_bytes_do_not_depend_on_the_threads(cli):
    rng = np.random.default_rng(0)
    levels = [f"level {i}" for i in rng.integers(0, 40, 300_000) + np.arange(300_000) // 9000]
    data = cli.table(y=rng.normal(size=300_000), x=rng.normal(size=300_000), g=levels)
    files = set()
    for threads in (1, 2, 5):
        cli.text("fit", "y ~ x + g", data, "--threads", threads, "-o", "m")
        files.add((cli.folder / "m").read_bytes())
    assert len(files) == 1


def test_safetensors_reads_it(model):
    with safe_open(model, "np") as file:
        assert file.metadata()["version"] == "1"
        assert json.loads(file.metadata()["model"])["family"] == "gaussian"
        assert np.isfinite(file.get_tensor("state")).all()
        assert file.get_tensor("checksum").view("<u4")[0] == zlib.crc32(model.read_bytes()[:-4])


def test_any_damage_is_refused_by_name(cli, model):
    whole = model.read_bytes()
    for at in np.linspace(0, len(whole) - 1, 40).astype(int):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :]):
            (cli.folder / "broken.credo").write_bytes(damaged)
            message = cli.error("show", "broken.credo", status=1)
            assert "broken.credo" in message
            assert "damaged" in message


def test_a_newer_file_or_another_kind_is_refused(cli, model):
    model.write_bytes(model.read_bytes().replace(b'"version":"1"', b'"version":"9"'))
    assert "version 9, which is newer" in cli.error("show", model, status=1)
    assert "not a credo model" in cli.error("predict", PENGUINS, model, status=1)
    assert "No such file" in cli.error("show", "absent", status=1)


@pytest.mark.parametrize(
    "path", sorted(RELEASED.glob("*/*.credo")), ids=lambda p: f"{p.parent.name}-{p.stem}"
)
def test_a_released_file_opens_whole(cli, path):
    """Beside each file is what its release predicted. Neither is ever made again."""
    expected = json.loads(path.with_suffix(".json").read_text())
    predicted = cli.json("predict", path, RELEASED / "new.csv")
    assert len(predicted) == len(expected["predictions"]) > 0
    for row, wanted in zip(predicted, expected["predictions"], strict=True):
        assert row.get("class") == wanted.pop("class", None)
        assert {name: row[name] for name in wanted} == pytest.approx(wanted, rel=1e-8)
    assert cli.json("show", path)["rows"] == expected["rows"]
    assert cli.json("update", path, PENGUINS, "-o", "more")["rows"] == 2 * expected["rows"]


@pytest.mark.parametrize("text", [b'"F64" 1', b'"F\\64"  ', b'"F\xff4"  ', b"1e999  "])
def test_a_header_that_is_not_json_is_refused_whatever_its_checksum(cli, model, text):
    body = model.read_bytes()[:-4].replace(b'"dtype":"F64"', b'"dtp":' + text[:7], 1)
    model.write_bytes(body + zlib.crc32(body).to_bytes(4, "little"))
    assert "its header is not JSON" in cli.error("show", model, status=1)
