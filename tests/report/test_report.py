import math
import random
import re
import shutil
from html.parser import HTMLParser

import pytest

import derivations
from derivations import report
from derivations.report import mathml, plots
from derivations.results import Place, Result
from derivations.running.outcome import Problem, judge

MARKUP = '"><script>alert(1)</script><img src=x onerror=alert(1)>'
FORMULAS = [
    rf"\text{{{MARKUP}}}",
    r"\text{&lt;b&gt;&#x3C;b&#x3E;}",
    r"\href{javascript:alert(1)}{x}",
    r"\style{background:url(x)}{x} \class{failing}{y}",
    r'\color{red" onclick="alert(1)}{x} \hspace{9999em}',
    r"\unicode{3C}b\unicode{3E} \operatorname{<b>} \mathbf{<b>}",
    r"\def\a{\a\a}\a",
    r"\frac{<b>",
    "{" * 5000,
]
NOTES = r"""<!-- derive
let a, b \in \mathbb{R}
-->
$$ \newcommand{\both}{a + b} (\both)^2 = (a + b)(a + b) = a^2 + b^2 $$
$$ (a + b)^8 = a^8 + 8a^7b + 28a^6b^2 + 56a^5b^3 + 70a^4b^4 + 56a^3b^5 + 28a^2b^6 + 8ab^7 + b^8 $$
$$ \frac{a}{2} = \frac{a}{2} \quad \text{<script>document.title = 'run'</script>} $$
"""
BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


class Elements(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


def assert_only_mathematics(tex):
    found = Elements(mathml.formula(tex))
    assert set(found.tags) <= mathml.TAGS | {"math", "wbr", "code"}, tex
    assert all(key in mathml.ATTRIBUTES and re.fullmatch(r"[\w.-]+", value) for key, value in found.attributes), tex


@pytest.mark.parametrize("tex", FORMULAS, ids=range(len(FORMULAS)))
def test_a_formula_holds_only_mathematics(tex):
    assert_only_mathematics(tex)


def test_any_latex_is_typeset_or_shown_as_source():
    words = r"\frac \sqrt \left \right \begin{pmatrix} \end{pmatrix} \text \over \limits \big \hspace \not \color"
    tokens, draw = [*words.split(), *"{}{}^_&()[]|x1<=-' ", r"\\"], random.Random(0)
    for _ in range(2000):
        assert_only_mathematics(" ".join(draw.choices(tokens, k=draw.randint(1, 8))))


def test_a_chain_does_not_repeat_its_shared_side():
    assert Elements(mathml.formula("(a+b)^2 = c", after="x = (a + b)^2")).text == "=c"
    assert Elements(mathml.formula("a = c", after="x = b")).text == "a=c"


def test_text_stays_text_in_every_field(tmp_path):
    figures = {
        MARKUP: {
            "x": MARKUP,
            "y": MARKUP,
            "caption": MARKUP,
            "series": [{"label": MARKUP, "role": MARKUP, "x": [1], "y": [1]}],
        },
        "table": {"columns": [MARKUP], "rows": [[MARKUP]]},
        "malformed": {"series": [MARKUP]},
    }
    text = dict.fromkeys(("reason", "because", "hint", "advice"), MARKUP + "\ud800")
    lists = dict.fromkeys(("values", "guesses", "hypotheses", "lemmas", "assumed"), (MARKUP, MARKUP))
    results = [
        Result(
            Place(MARKUP, 1),
            MARKUP,
            "suspect",
            counterexample={MARKUP: MARKUP},
            figures=figures,
            witness=witness,
            **text,
            **lists,
        )
        for witness in (False, True)
    ]
    report.write(judge(results, [Problem(MARKUP, MARKUP)]), tmp_path)
    pages = [Elements(page.read_text("utf-8")) for page in tmp_path.iterdir()]
    assert len(pages) == 2
    for page in pages:
        assert MARKUP in page.text and not {"script", "img"} & set(page.tags)
        assert not [key for key, _ in page.attributes if key.startswith("on")]


def test_each_document_gets_a_page_of_its_own_inside_the_folder(tmp_path):
    files = ["index", "../a.md", "/a.md", "A.md", "笔记", "讲义", "x" * 500]
    report.write(judge(Result(Place(file, 1), "1 = 1", "proved") for file in files), tmp_path / "site")
    assert len({page.name.lower() for page in tmp_path.rglob("*.html") if page.parent.name == "site"}) == len(files) + 1


def test_a_step_without_macros_keeps_its_typography(tmp_path):
    result = Result(Place("a.md", 1), r"\vdots = a", "open", expanded=r"\dots = a")
    report.write(judge([result]), tmp_path)
    assert "⋮" in (tmp_path / "a-md.html").read_text("utf-8")


def test_points_land_where_the_axes_say():
    series = {"x": [1, 10, 100, 0, 5], "y": [0, 1, 2, 3, math.nan]}
    plot = plots.lay_out({"log": "x", "series": [series]})
    across, up = ({label: place for place, label in axis.ticks} for axis in (plot.x, plot.y))
    assert plot.series[0].points == [(across["1"], up["0"]), (across["10"], up["1"]), (across["100"], up["2"])]
    assert across["10"] - across["1"] == pytest.approx(across["100"] - across["10"], abs=0.2) and up["2"] < up["0"]


@pytest.mark.parametrize("values", [[], [0], [5, 5], [1e-16, 3e-16], [1, 1.001], [-1e150, 1e150], [1e-90, 1e90]])
@pytest.mark.parametrize("log", ["", "xy"])
def test_any_range_has_a_few_ticks(values, log):
    assert 1 <= len(plots.lay_out({"log": log, "series": [{"x": values, "y": values}]}).y.ticks) <= 9


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    (folder / "notes.md").write_text(NOTES)
    return derivations.write_report(folder / "site", "double-descent", folder / "notes.md")


def test_failures_come_first(site):
    index = Elements(site.read_text("utf-8")).text
    assert index.index("notes.md") < index.index("double-descent") and "1 refuted" in index
    page = Elements(next(site.parent.glob("*notes-md.html")).read_text("utf-8")).text
    assert page.index("Failures") < page.index("line 4") < page.index("Counterexample")


@pytest.mark.skipif(BROWSER is None, reason="no Chromium or Chrome on PATH")
def test_in_a_browser_at_desktop_and_phone_widths(site):
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=BROWSER)
        for width in (1200, 360):
            page = browser.new_context(viewport={"width": width, "height": 800}, offline=True).new_page()
            complaints, requests = [], []
            page.on("console", complaints.append)
            page.on("request", requests.append)
            for link in ("double-descent", "notes.md"):
                page.goto(site.as_uri())
                assert page.evaluate("document.documentElement.scrollWidth") <= width
                page.get_by_role("link", name=link).click()
                page.wait_for_load_state()
                assert page.evaluate("document.documentElement.scrollWidth") <= width
                if link == "double-descent":
                    assert page.locator("svg.plot .network path").first.bounding_box()["width"] > 200
            above, below = (part.bounding_box() for part in page.locator("mfrac").first.locator("> *").all())
            assert above["y"] + above["height"] <= below["y"]
            assert page.locator(".cells").nth(1).evaluate("box => box.scrollWidth <= box.clientWidth")
            assert "refuted" in page.locator("#step-2").inner_text() and page.title().endswith("notes.md")
            assert not complaints and all(request.url.startswith(site.parent.as_uri()) for request in requests)
        browser.close()
