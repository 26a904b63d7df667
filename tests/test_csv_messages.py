"""What cannot be read gets a message with the place, the cause and the remedy."""

import gzip
import io
import resource
import subprocess
import zipfile

import pyarrow as pa
import pyarrow.parquet
import pytest
from helpers import PACKERS


def rows(*cells):
    return "y,x\n" + "".join(f"{i},{cell}\n" for i, cell in enumerate(cells))


def written(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def workbook(file):
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("xl/workbook.xml", "")


LONG = rows(*range(100_000)).encode()
CASES = {
    "stray word": (rows(1, 2, "oops", 4), "line 4", "column 'x'", "'oops'", "--na", "factor(x)"),
    "stray word of two rows": (rows(1, "oops"), "line 3", "'oops'"),
    "stray word first": (rows(*["tbd"] * 2000, 1, 2), "line 2", "'tbd'"),
    "stray word last": (LONG + b"1,oops\n", "line 100002", "'oops'"),
    "stray boolean": (rows(1, 2, "TRUE"), "line 4", "'TRUE'"),
    "spreadsheet error": (rows(1, "#DIV/0!", "#DIV/0!"), "line 3", "--na '#DIV/0!'"),
    "line after quoted breaks": ('y,x,n\r\n1,2,"a\r\nb\nc"\r\n\r\n2,z,d\r\n', "line 6", "'z'"),
    "1,234 quoted": (rows('"1,234"', 5), "line 2", "'1,234'", "ambiguous", "--decimal"),
    "1,234 in semicolons": ("y;x\n1;5\n2;1,234\n", "line 3", "ambiguous", "--decimal"),
    "1.234 in semicolons": ("y;x\n1;5\n2;1.234\n", "line 3", "ambiguous", "--decimal"),
    "both marks": ("y;x\n1;1,5\n2;2,5\n3;3.5\n", "line 4", "'3.5'", "--decimal ."),
    "decimal comma among commas": (rows('"1,5"', '"2,5"'), "line 2", "--decimal ,"),
    "bare decimal commas": (rows("1,5", "2,5", "3,5"), "line 2", "too many fields"),
    "per cent": (rows(1, "12%", 3), "line 3", "'12%'", "without the symbol"),
    "per cent throughout": (rows("1%", "12%", "1%"), "line 2", "'1%'", "factor(x)"),
    "dollars throughout": (rows("$5", '"$1,200.50"'), "line 2", "'$5'"),
    "units throughout": (rows("1.5 kg", "2 kg"), "line 2", "'1.5 kg'", "unit"),
    "1/2/11 throughout": (rows("1/2/11", "3/2/11"), "line 2", "'1/2/11'", "2011-02-01"),
    "no such day": (rows("2023-02-28", "2023-02-29", "2023-03-01"), "line 3", "'2023-02-29'"),
    "infinity": (rows(1, "-Inf"), "line 3", "'-Inf'", "infinite"),
    "overflow": (rows(1, "1e999"), "line 3", "infinite"),
    "units row": ("y,x\nkg,cm\n1,2\n2,5\n", "line 2", "row of units", "--skip"),
    "two header rows": ("a,b\ny,x\n1,2\n2,5\n", "second header row", "--skip 1"),
    "repeated header": (rows(1, 2) + rows(3, 4), "line 4", "repeats the header"),
    "no header": ("1,2\n2,5\n", "--no-header"),
    "unknown separator": ("y:x\n1:2\n", "--sep"),
    "name twice": ("y,x,x\n1,2,3\n", "2 columns are named 'x'"),
    "totals": ("n,y,x\na,1,2\nb,2,5\nc,4,1\nTotal,7,8\n", "line 5", "totals"),
    "too many": (rows(1, "2.5,3"), "line 3", "too many fields: 3 instead of 2"),
    "too few": (rows(1, 2) + "3\n", "line 4", "too few fields: 1 instead of 2"),
    "one too many, one too few": (rows(1, 2, "3,4") + "5\n6,7\n", "line 4", "too many"),
    "lost cell, trailing separators": ("y,x,z,\n1,2,3,\n4,6,\n7,8,9,\n", "line 3", "too few"),
    "extra cell before a gap": ("y,x,z\n1,2,\n3,4,5,\n6,7,8\n9,1,2\n", "line 3", "too many"),
    "unclosed quote": (rows(1, '"2', 3), "line 3", "unclosed quote"),
    "quote closed by another cell": (rows('"1', '"2"'), "line 2", "unclosed quote"),
    "Latin-1 level": (rows("a", "é").encode("latin1"), "line 3", "not UTF-8", "--encoding"),
    "Latin-1 header": ("y,x,é\n1,2,3\n".encode("latin1"), "line 1", "--encoding"),
    "NUL in a level": (rows(*"ab" * 20, "a\0"), "line 42", "NUL"),
    "UTF-16": (rows(1, 2).encode("utf-16"), "--encoding utf-16"),
    "UTF-16 unmarked": (rows(1, 2).encode("utf-16-le"), "--encoding utf-16le"),
    "workbook": (written(workbook), "workbook", "read_excel"),
    "Parquet": (written(lambda f: pa.parquet.write_table(pa.table({"y": [1]}), f)), "read_parquet"),
    "empty": ("", "is empty"),
    "gzip with a changed digit": (
        gzip.compress(rows(1, 7).encode(), 0).replace(b",7", b",8"),
        "damaged",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_the_message_names_cause_place_and_remedy(cli, name):
    content, *phrases = CASES[name]
    (cli.folder / "t.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    message = cli.error("fit", "y ~ x", "t.csv")
    assert [phrase for phrase in ["t.csv", *phrases] if phrase not in message] == [], message


@pytest.mark.parametrize("name", PACKERS)
def test_a_truncated_or_damaged_file_is_never_another_table(cli, name):
    packed = PACKERS[name](LONG)
    damaged = [packed[:size] for size in (30, len(packed) // 2, len(packed) - 1)]
    damaged.append(packed[:-3] + bytes([packed[-3] ^ 1]) + packed[-2:])  # Where the checks are.
    damaged += [packed + packed[:2], packed + b"?" + packed[1:]]
    for content in damaged:
        message = cli.error("fit", "y ~ x", "-", stdin=content, status=1)
        assert f"the {name} data is truncated or damaged" in message


def test_a_long_zstd_window_is_not_called_damage(cli):
    packed = subprocess.check_output(["zstd", "--long=28"], input=b"x,y\n")
    assert "zstd -dc --long=31" in cli.error("fit", "y ~ x", "-", stdin=packed, status=1)


@pytest.mark.parametrize(
    ("arguments", "status", "phrase"),
    [
        (["absent.csv"], 1, "cannot open absent.csv"),
        (["."], 1, "folder"),
        (["d6.credo"], 1, "a model file"),
        (["d6.csv", "other.csv"], 1, "other.csv: unknown column 'x'"),
        (["-", "-"], 2, "only once"),
        (["d6.csv", "--sep", "ab"], 2, "--sep"),
        (["d6.csv", "--decimal", ";"], 2, "--decimal"),
        (["d6.csv", "--encoding", "klingon"], 2, "klingon"),
        (["other.csv", "--encoding", "ascii"], 1, "byte 3 is not ascii"),
        (["d6.csv", "--skip", "9"], 1, "--skip"),
    ],
)
def test_bad_arguments(cli, d6, arguments, status, phrase):
    cli.text("fit", "y ~ x", d6, "-o", "d6.credo")
    cli.table("other.csv", y=[1], é=[2])
    assert phrase in cli.error("fit", "y ~ x", *arguments, status=status)


@pytest.mark.parametrize(
    ("start", "line"), [("", 1), (rows(1, 2), 4), (rows(*range(99), '"'), 101)]
)
def test_an_endless_line_is_refused_in_bounded_memory(cli, start, line):
    script = 'start=$1; shift; { printf %s "$start"; tr "\\0" a < /dev/zero; } | "$@"'
    done = subprocess.run(
        ["bash", "-c", script, "bash", start, cli.path, "fit", "y ~ x", "-", "--threads", "2"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (600 << 20, 600 << 20)),
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
    )
    assert done.returncode == 1
    assert f"line {line}: the row is longer than 32 MB" in done.stderr
