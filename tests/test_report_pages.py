"""Pages in headless Chromium: no label overlaps or is clipped, and no name becomes markup."""

import html
import json
import re
import shutil
import subprocess
from html.parser import HTMLParser

import numpy as np
import pytest
from conftest import ROOT, Command

PENGUINS = ROOT / "examples" / "penguins.csv"
MARKUP = "<script>x</script>&amp;\"'><img src=x>"
NAMES = [
    "平均気温と降水量の長期的な変化を示す指標の名前がとても長い場合の例",
    "Среднемесячная_заработная_плата_ЖЩШ",
    "متوسط درجة الحرارة السنوية",
    "W" * 70,
    "a_name_that_goes_on_" * 8,
    "größe_in_µm²",
    MARKUP,
]
WIDTHS = [320, 390, 700, 1280]
ELEMENTS = {
    *("html", "head", "meta", "title", "style", "body", "main", "section", "footer", "div", "span"),
    *("h1", "h2", "h3", "p", "b", "table", "tr", "th", "td", "figure", "figcaption"),
    *("svg", "g", "path", "text"),
}

# Each page is measured in a frame of each width, by a script outside it.
MEASURE = """
function faults(frame) {
  const page = frame.contentDocument, found = [];
  if (page.documentElement.scrollWidth > frame.clientWidth) found.push("the page scrolls sideways");
  for (const svg of page.querySelectorAll("figure > svg")) {
    const edge = svg.getBoundingClientRect();
    if (!edge.width) continue;
    if (12 * edge.width / svg.viewBox.baseVal.width < 10) found.push("text is too small");
    const labels = [...svg.querySelectorAll("text")]
      .map(t => [t.textContent, t.getBoundingClientRect()]);
    labels.forEach(([text, a], i) => {
      if (a.left < edge.left - 0.5 || a.right > edge.right + 0.5 ||
          a.top < edge.top - 0.5 || a.bottom > edge.bottom + 0.5) found.push(`clipped: ${text}`);
      for (const [other, b] of labels.slice(0, i))
        if (a.left < b.right && b.left < a.right && a.top < b.bottom - 1 && b.top < a.bottom - 1)
          found.push(`overlap: ${text} | ${other}`);
    });
    frame.measured = (frame.measured || 0) + labels.length;
  }
  if (!frame.measured) found.push("there are no labels");
  return found;
}
onload = () => {
  const all = {};
  for (const frame of document.querySelectorAll("iframe")) all[frame.title] = faults(frame);
  document.body.textContent = JSON.stringify(all);
};
"""


def awkward_table(cli):
    rng = np.random.default_rng(0)
    names = NAMES + [f"x{j}" for j in range(60 - len(NAMES))]
    x = rng.normal(size=(60, 300))
    y = x[:10].sum(axis=0) + rng.normal(size=300)
    cli.table("wide.csv", y=y, **dict(zip(names, x, strict=True)))
    cli.table(
        "odd.csv",
        **{NAMES[0]: 1e9 + y / 100, MARKUP: 1e-9 * x[0]},
        day=np.datetime64("2019-11-05") + rng.integers(0, 900, 300),
        level=rng.choice(NAMES, 300),
        many=rng.choice([f"class {k}" for k in range(20)], 300),
        few=rng.choice(["WWWWWWWW", "MMMMMMMM", NAMES[0][:3]], 300),
        won=rng.integers(0, 2, 300),
    )


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    cli = Command(tmp_path_factory.mktemp("pages"))
    awkward_table(cli)
    odd, marked = f"`{NAMES[0]}`", f"`{MARKUP}`"
    models = {
        "penguins": ("body_mass_g ~ ns(flipper_length_mm, 2) * species + sex", PENGUINS),
        "wide": ("y ~ .", "wide.csv", "--prior", "ridge"),
        "odd": (f"{odd} ~ {marked} * level + day", "odd.csv"),
        "groups": (f"{odd} ~ day + few", "odd.csv", "--by", "level"),
        "logistic": (f"won ~ level * few + {marked}", "odd.csv", "--family", "logistic"),
        "named classes": (f"level ~ {marked} + few", "odd.csv", "--family", "naive"),
        "many classes": ("many ~ day", "odd.csv", "--family", "lda"),
        "few classes": (f"few ~ {odd}", "odd.csv", "--family", "qda"),
    }
    made = {}
    for name, (formula, data, *options) in models.items():
        cli.text("fit", formula, data, *options, "-o", "model")
        made[name] = cli.text("report", "model", data)
    grid = "grid(" + ",".join(f"{k}/101" for k in range(1, 101)) + ")"
    for name, line in {
        "select": ["select", "y ~ .", "wide.csv", "--prior", "g"],
        "degrees": ["compare", "odd.csv", f"{odd} ~ poly({marked}, ?)", "--degrees", "1..8"],
        "lasso": ["path", "y ~ .", "wide.csv"],
        "ridge": ["path", "y ~ .", "wide.csv", "--ridge"],
        "one penalty": ["path", "y ~ .", "wide.csv", "--penalty", 1],
        "arms": ["rate", f"{NAMES[0]}=30000/1000000000", f"{NAMES[4]}=30300/1000000000"],
        "many arms": ["rate", "won ~ level", "odd.csv", "--prior", "pooled"],
        "grid": ["rate", "6/10", "--prior", grid, "--prior", "jeffreys", "--next", 200],
    }.items():
        made[name] = cli.text(*line, "--html", "-")
    return made


def test_no_label_overlaps_or_is_clipped(pages, tmp_path):
    browser = shutil.which("chromium")
    if not browser:
        pytest.skip("Chromium is not installed")
    # This one must fail, or the measuring proves nothing.
    swollen = pages["penguins"].replace("font-size:12px", "font-size:30px")
    pages = {**pages, "swollen": swollen}
    frames = "".join(
        f'<iframe title="{name} at {width}" width="{width}" srcdoc="{html.escape(page)}"></iframe>'
        for name, page in pages.items()
        for width in WIDTHS
    )
    sheet = tmp_path / "sheet.html"
    sheet.write_text(f'<meta charset="utf-8"><script>{MEASURE}</script><body>{frames}')
    options = ["--headless", "--no-sandbox", "--disable-gpu", "--hide-scrollbars", "--no-first-run"]
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    dumped = subprocess.run(
        [
            browser,
            *options,
            *offline,
            f"--user-data-dir={tmp_path}/profile",
            "--dump-dom",
            sheet.as_uri(),
        ],
        capture_output=True,
        text=True,
        timeout=200,
        check=True,
    ).stdout
    faults = json.loads(html.unescape(re.search(r"<body>(.*)</body>", dumped, re.DOTALL)[1]))
    assert len(faults) == len(pages) * len(WIDTHS)
    for width in WIDTHS:
        assert {"clipped", "overlap"} <= {fault[:7] for fault in faults.pop(f"swollen at {width}")}
    assert {frame: found for frame, found in faults.items() if found} == {}


class Contents(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data):
        self.text += data


def test_pages_are_small_and_hold_no_script_link_or_markup_of_the_users(pages):
    for name, page in pages.items():
        contents = Contents(page)
        assert contents.tags - ELEMENTS == set(), name
        assert contents.attributes & {"src", "href", "style"} == set(), name
        assert re.findall(r"url\(|@import|https?:", page) == [], name
        assert len(page.encode()) < 1_000_000, name
        assert MARKUP in contents.text or name in (
            "penguins",
            "arms",
            "grid",
            "few classes",
            "many classes",
        )


def test_ticks_are_round_and_give_a_scale(pages):
    for svg in re.findall(r"<svg class=.*?\n</svg>.*?</svg>", "".join(pages.values()), re.DOTALL):
        for anchor in "middle", "end":
            labels = set(re.findall(f'"{anchor}" class="tick">([^<]*)<', svg))
            assert len(labels) != 1, labels
            if len(labels) > 2 and not any(re.match(r"\d{4}-", label) for label in labels):
                plain = (
                    label.translate({0x2212: "-", ord(","): "", ord("%"): ""}) for label in labels
                )
                steps = np.diff(sorted(map(float, plain)))
                np.testing.assert_allclose(steps, steps[0], rtol=1e-3)
                assert f"{steps[0]:.2e}"[:4] in ("1.00", "2.00", "5.00"), labels
