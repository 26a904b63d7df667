"""Files as people save them give the result of the clean file."""

import csv
import gzip
import io
import json
import os
import random
import subprocess

import numpy as np
import pandas as pd
import pytest
from helpers import PACKERS

ROWS = [
    ("1234.5", "0.5", "a"),
    ("-2.25", "760", "b c"),
    ("3", "0.00001", "None"),
    ("41000.75", "-4.5", "a"),
    ("5.5", "3", "b c"),
    ("6.125", "12.25", "None"),
    ("70", "8", "a"),
]
HEADER = "y,x,g\n"
BODY = "".join(",".join(row) + "\n" for row in ROWS)
CLEAN = HEADER + BODY
FORMULA = "y ~ x + g"


def with_long_header(packed):
    extra, name, comment = b"\x04\0ab\0\0", b"n" * 200_000 + b"\0", b"c" * 200_000 + b"\0"
    return packed[:3] + b"\x1c" + packed[4:10] + extra + name + comment + packed[10:]


def each_line(change, text=CLEAN):
    return "".join(change(line) + "\n" for line in text.splitlines())


def quoted(line, separator=","):
    return separator.join(f'"{cell}"' for cell in line.split(","))


def with_row_names(header, separator, name='"{}"'):
    rows = [
        separator.join([name.format(i + 1), y, x, f'"{g}"']) for i, (y, x, g) in enumerate(ROWS)
    ]
    return "\n".join([header, *rows, ""])


EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
SAME = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "decimal commas": EUROPEAN,
    "decimal commas and tabs": EUROPEAN.replace(";", "\t"),
    "thousands points": EUROPEAN.replace("1234,5", "1.234,5").replace("41000", "41.000"),
    "thousands spaces": EUROPEAN.replace("41000", "41\u202f000"),
    "quoted thousands": CLEAN.replace("1234.5", '"1,234.50"').replace("41000.75", '"41,000.75"'),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("a\n", "a\r\n").replace("c\n", "c\r"),
    "BOM": "\ufeff" + CLEAN,
    "BOM and quotes": "\ufeff" + each_line(quoted),
    "no final newline": CLEAN[:-1],
    "spaces": each_line(lambda line: f" {line.replace(',', ' , ')}\t"),
    "spaces and quotes": each_line(lambda line: quoted(line, " , ")),
    "blank rows": "\n" + CLEAN.replace("a\n", "a\n\n  \n") + "\n\n",
    "bare separators": CLEAN.replace("a\n", 'a\n,,\n"","",""\n'),
    "trailing separators": each_line(lambda line: line + ","),
    "trailing in the header": "y,x,g,\n" + BODY,
    "trailing in the rows": HEADER + each_line(lambda line: line + ",,", BODY),
    "trailing in one row": CLEAN.replace("70,8,a", "70,8,a,"),
    "title": 'Sales, 2024\n"Draft" only\n\n' + CLEAN,
    "padded title": "Sales,,\nExported,2024-01-01,\n,,\n" + CLEAN,
    "comments": "# one, two, three\n# it's 5\"\n" + CLEAN,
    "many comments": "# a line of the licence\n" * 10_000 + CLEAN,
    "commented header": "# " + CLEAN,
    "sep line": "sep=;\r\n" + EUROPEAN,
    "letter case": "Y,X,G\n" + BODY,
    "column order": each_line(lambda line: ",".join(reversed(line.split(",")))),
    "write.csv": with_row_names('"","y","x","g"', ","),
    "write.table": with_row_names('"y" "x" "g"', " "),
    "write.table with commas": with_row_names('"y","x","g"', ","),
    "write.table with tabs, unquoted": with_row_names("y\tx\tg", "\t", "{}"),
    "pandas": with_row_names(",y,x,g", ",", "{}"),
    "spellings": CLEAN.replace(",0.5", ",.5")
    .replace("760", "760.")
    .replace(",3,", ",+3,")
    .replace("0.00001", "1E-05")
    .replace("-4.5", "\u22124.5"),
    "stray quotes": each_line(lambda line: line + ",5'10\""),
    "Latin-1 in an unused column": each_line(lambda line: line + ",z").encode()[:-2] + b"\xe9\n",
    **{name: pack(CLEAN.encode()) for name, pack in PACKERS.items()},
    **{
        f"{name} members, one empty, and padding": b"".join(
            [pack(b""), pack(CLEAN[:20].encode()), pack(CLEAN[20:].encode()), bytes(300_000)]
        )
        for name, pack in PACKERS.items()
    },
    "gzip with a header longer than a read": with_long_header(gzip.compress(CLEAN.encode())),
    "zstd with a frame to skip": b"P*M\x18\1\0\0\0a" + PACKERS["zstd"](CLEAN.encode()),
    "a title that starts as bzip2 does": "BZh9\n" + CLEAN,
}
SETTLED = {
    "--sep :": CLEAN.replace(",", ":"),
    "--decimal ,": each_line(lambda line: quoted(line).replace(".", ",")),
    "--skip 1": "kg,cm,kind\n" + CLEAN,
    "--skip 50000": "1,2,3\r\n" * 50_000 + CLEAN,
    "--encoding utf-16": CLEAN.encode("utf-16"),
    "--encoding latin1": ("Données\n" + CLEAN).encode("latin1"),
}


def save(cli, content, name="data.csv"):
    (cli.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def estimates(cli, *args, formula=FORMULA, **kwargs):
    fit = cli.json("fit", formula, *args, "--prior", "flat", **kwargs)
    return [coefficient["mean"] for coefficient in fit["coefficients"]]


def least_squares(y, *columns):
    design = np.column_stack([np.ones(len(y)), *columns]).astype(float)
    return pytest.approx(np.linalg.lstsq(design, np.asarray(y, float))[0], rel=1e-8)


Y, X, G = map(np.array, zip(*ROWS, strict=True))
EXPECTED = least_squares(Y, X.astype(float), G == "a", G == "b c")


@pytest.mark.parametrize("name", SAME)
def test_the_same_result_as_the_clean_file(cli, name):
    assert estimates(cli, save(cli, SAME[name])) == EXPECTED
    assert estimates(cli, "-", stdin=SAME[name]) == EXPECTED


@pytest.mark.parametrize("option", SETTLED)
def test_options_settle_what_cannot_be_told(cli, option):
    assert estimates(cli, save(cli, SETTLED[option]), *option.split()) == EXPECTED


def test_a_file_with_no_header(cli):
    assert estimates(cli, save(cli, BODY), "--no-header", formula="V1 ~ V2 + V3") == EXPECTED


def test_several_files_each_in_its_own_way(cli):
    first = save(cli, HEADER, "empty.csv")
    second = save(cli, "".join(EUROPEAN.splitlines(keepends=True)[:4]), "second.csv")
    third = "extra\tG\tx\ty\n" + "".join(f"0\t{g}\t{x}\t{y}\n" for y, x, g in ROWS[3:])
    assert estimates(cli, first, second, "-", stdin=gzip.compress(third.encode())) == EXPECTED


@pytest.mark.parametrize("gap", ["", '""', "NA", "N/A", "NaN", "null", "?", "#N/A", "-", "-999"])
def test_gaps(cli, gap):
    data = save(cli, CLEAN + f"{gap},1,a\n1,{gap},a\n1,1,{gap}\n")
    assert estimates(cli, data, *(["--na=-,-999"] if "-" in gap else [])) == EXPECTED


def test_dates_and_booleans(cli):
    times = ["2024-02-29", "2024-03-01T06:00:00Z", "2024-03-05 01:30:00.5+02:00", "1969-12-31"]
    days = [pd.Timestamp(time).timestamp() / 86400 for time in times]
    data = cli.table(y=[1, 4, 2, 8], t=times, b=["TRUE", "false", "True", "FALSE"])
    assert estimates(cli, data, formula="y ~ t + b") == least_squares(
        [1, 4, 2, 8], days, [1, 0, 1, 0]
    )


@pytest.mark.parametrize(
    "values", [["12%", "5%"], ["1/2/11", "2/1/11"], ["1", "3+"], [str(2**60), str(2**60 + 1)]]
)
def test_anything_can_be_taken_as_categories(cli, values):
    data = cli.table(y=[1, 3, 2, 6], x=values * 2)
    assert estimates(cli, data, formula="y ~ factor(x)") == pytest.approx([1.5, 3])


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_columns_that_show_their_type_late(cli, compress):
    rng = np.random.default_rng(0)
    y, x = rng.normal(size=(2, 40)).round(4)
    kind = np.arange(40) % 2
    late = "".join(f"{a};{b};{'uv'[c]}\n" for a, b, c in zip(y, x, kind, strict=True))
    text = compress(("y;x;g\n" + "7;;\n" * 1_100_000 + late.replace(".", ",")).encode())
    assert estimates(cli, save(cli, text)) == least_squares(y, x, kind)
    assert estimates(cli, "-", stdin=text) == least_squares(y, x, kind)


def test_every_way_in_gives_the_same_bits(cli):
    rng = np.random.default_rng(1)
    y, x = rng.normal(size=(2, 80_000))
    data = cli.table(y=y, x=x, g=rng.choice(["a\nb", 'c "d"', "e"], len(y)))
    packed = save(cli, gzip.compress(data.read_bytes(), 1), "data.gz")
    fit = ["fit", "y ~ poly(x, 2) + g", "--json"]
    expected = cli.text(*fit, data, "--threads", 1)
    assert cli.text(*fit, packed, "--threads", 3) == expected
    assert cli.text(*fit, "-", stdin=data.read_bytes()) == expected
    script = '"$@" <(cat data.csv)'
    shell = ["bash", "-c", script, "bash", cli.path, *fit]
    assert subprocess.check_output(shell, cwd=cli.folder, text=True) == expected


def test_a_temporary_copy_leaves_nothing_behind(cli):
    text = "y,x\n" + "".join(f"{i % 7},{i}\n" for i in range(50_000))
    cli.text("fit", "y ~ scale(x)", "-", stdin=text, env={"TMPDIR": str(cli.folder)})
    assert os.listdir(cli.folder) == []
    assert "TMPDIR" in cli.error("fit", "y ~ scale(x)", "-", stdin=text, env={"TMPDIR": "absent"})


@pytest.fixture
def kept(cli, d6):
    """The cells of some columns, as `credo predict --keep` copies them."""
    cli.text("fit", "y ~ 1", d6, "-o", "mean.credo")

    def read(data, names, *options):
        keep = ["--keep", ",".join(names), "--only", "mean"]
        text = cli.text("predict", "mean.credo", data, *keep, *options)
        rows = csv.DictReader(io.StringIO(text, newline=""))
        return [[row[name] for name in names] for row in rows]

    return read


def test_a_blank_line_in_one_column_is_a_gap(cli, kept):
    assert kept(save(cli, 'x\n1\n\n""\n4\n\n'), ["x"]) == [["1"], [""], [""], ["4"]]


@pytest.mark.parametrize("separator", ",;\t")
def test_cells_are_those_of_pythons_csv(cli, kept, isa, separator):
    rng = random.Random(isa + separator)
    parts = ["word", " ", "é", "😎", '"', ",", ";", "\t", "\n", "\r\n", "12", "NA", "x" * 70]
    cells = ["", *("w" + "".join(rng.choices(parts, k=rng.randrange(5))) for _ in range(500))]
    rows = [[str(i), *rng.choices(cells, k=2)] for i in range(25_000)]
    text = io.StringIO(newline="")
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([["n", "a", "b"], *rows])
    threads = rng.choice([1, 2, 5])
    assert kept(save(cli, text.getvalue()), ["n", "a", "b"], "--threads", threads) == rows


def test_the_reference_files(reference, kept):
    spectrum, rfc = reference / "csv" / "csv-spectrum", reference / "csv" / "csv-test-data"
    cases = [(spectrum / "csvs", path) for path in (spectrum / "json").glob("*.json")]
    cases += [(rfc / "csv", path) for path in (rfc / "json").glob("*.json")]
    assert len(cases) == 29
    for folder, answer in cases:
        if answer.stem in ("all-empty", "empty-one-column"):  # They end in blank lines.
            continue
        data, rows = folder / f"{answer.stem}.csv", json.loads(answer.read_text())
        if rows and isinstance(rows[0], list):
            names = [f"V{i + 1}" for i in range(len(rows[0]))]
            assert kept(data, names, "--no-header") == rows, data
        else:
            names = list(rows[0]) if rows else ["foo"]
            assert kept(data, names) == [list(row.values()) for row in rows], data
