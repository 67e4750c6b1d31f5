import json
import random
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from derivations import cli, report
from derivations.documents import roots
from derivations.latex.expansion.formulas import expand
from derivations.latex.expansion.stream import tokenise
from derivations.report import mathml
from derivations.report.document import document_of
from derivations.report.formulas import typeset
from derivations.report.pages import Page
from derivations.report.remarks import runs
from derivations.report.rows import rows_of
from derivations.running.outcome import Problem, judge
from derivations.running.run import run

CHAPTER = r"""---
title: Squares
---
<!-- a private remark -->
$\newcommand{\both}{a + b}$

## Sums

Let $a$ and $b$ be *real* numbers, and let $A$ be a square matrix.

Nothing in this paragraph bears on a step.

The square expands as
$$
\begin{aligned}
(\both)^2 &= (a + b)(a + b) \label{eq:square} \\
          &= a^2 - 2ab + b^2
\end{aligned}
$$

## Products

1. By \eqref{eq:square} too,
   $$ ab = ba $$
2. The transpose gives
   $$ A + A^\top = 2A $$

## 補足

これは
日本語です。
"""
LATEX = r"""\documentclass{article}
\usepackage{amsmath}\pagestyle{fancy}
\newtheorem{lem}{Lemma}
\newcommand{\both}{a + b}\newcommand{\term}[1]{\emph{#1}}
\makeatletter\newcommand{\lead}[1]{\setbox0=\hbox{#1}\ifdim\wd0>0pt\hskip1em\fi}\makeatother
\begin{document}
\section[Short]{Sums of G\"odel}\label{sec:sums}
\lead{Aim} We use \Cref{lem:square} --- and \eqref{eq:square} \cite[p.~3]{knuth}. % a private remark
\begin{lem}[Binomial]\label{lem:square}
For \term{real} $a$ and $b$,\vspace{2mm}
\begin{align} (\both)^2 &= (a + b)(a + b) \label{eq:square} \\[2pt]
\intertext{and so, by $ab = ba$,} &= a^2 + 2ab + b^2 \tag{B} \end{align}
\end{lem}
\begin{itemize}[nosep] \item[First] ``one'' \item {\bf two} \verb|x<y| \end{itemize}
\begin{tabular}{ll} p & q \\ r & s \end{tabular}
\begin{tikzpicture} \draw (0,0) node {$u$}; \end{tikzpicture}
\end{document}
"""
BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def body(file):
    """As XML, so that an element left open or a stray bracket is an error."""
    source = re.search(r"<main>.*</main>", Path("site", file).read_text("utf-8"), re.DOTALL)[0]
    source = re.sub(r" (open|checked)>", r' \1="">', source)
    return ElementTree.fromstring(re.sub(r"<((?:wbr|br|hr|input)\b[^>]*)>", r"<\1/>", source))


def page_of(text, name="notes.md"):
    Path(name).write_text(text, encoding="utf-8")
    report.write(run([name]), Path("site"))
    return body(name.replace(".", "-") + ".html")


def words(element):
    return " ".join("".join(element.itertext()).split())


def classed(element, name):
    return [each for each in element.iter() if name in each.get("class", "").split()]


def rows(page):
    """The formula of each row, and its verdicts."""
    return [
        (words(row[0]), [words(word) for summary in row.iter("summary") for word in classed(summary, "word")])
        for row in classed(page, "row")
    ]


def test_a_page_reads_as_its_document():
    page = page_of(CHAPTER)
    article = page.find("article")
    assert [words(each) for each in article if each.tag[0] == "h"] == ["Squares", "Sums", "Products", "補足"]
    assert words(article.find(".//em")) == "real" and len(article.findall("ol/li")) == 2
    assert "private" not in words(page) and "both" not in words(article.find("div")[0][0])
    assert "これは日本語です。" in words(article) and article.get("lang") == "ja"
    assert rows(page) == [
        ("(a+b)2=(a+b)(a+b)(1)", ["proved"]),
        ("=a2−2ab+b2", ["suspect"]),
        ("ab=ba", ["proved"]),
        ("A+A⊤=2A", ["conditional"]),
    ]


def test_only_a_failing_step_is_open_and_every_link_leads_somewhere():
    page = page_of(CHAPTER)
    assert ["open" in each.attrib for each in page.iter("details")] == [False, True, False, False]
    assert classed(page, "failures")[0].find(".//a").get("href") == "#step-2"
    assert "true if this − is a +" in words(page.find(".//*[@id='step-2']")) and words(page.find(".//mark")) == "-"
    anchors = [each.get("id") for each in page.iter() if each.get("id")]
    assert len(anchors) == len(set(anchors))
    assert {link.get("href") for link in page.iter("a")} <= {"index.html", *(f"#{anchor}" for anchor in anchors)}


def test_a_guess_is_typeset_and_links_to_its_line():
    page = page_of(CHAPTER)
    guess = next(each for each in page.findall(".//*[@id='step-4']//dd/div") if "matrix" in words(each))
    assert words(guess) == "A is a matrix of size n1×n1, as on line 9" and guess.find(".//msub") is not None
    assert guess.find("a").get("href") == "#line-9" and page.find("article/p/*[@id='line-9']") is not None


def test_each_sign_carries_its_verdict_where_those_of_a_row_differ():
    page = page_of("$$ 2 + 2 = 4 = 5 $$\n\n$$ 1 + 1 = 2 = 3 - 1 $$")
    assert [(each[0].get("class"), words(each)) for each in classed(page, "signed")] == [
        ("proved", "✓=4"),
        ("refuted", "✗=5"),
    ]
    assert words(page.findall(".//summary")[1]) == "✓ 2 proved"


@pytest.mark.parametrize(
    ("sentence", "formulas"),
    [
        (r"\mathbf{X} is a matrix of size n_1 × n_2", [r"\mathbf{X}", "n_1 × n_2"]),
        ("a is a real scalar for i = 1..n, j = 1..m", ["a", "i = 1..n, j = 1..m"]),
        ("as read, it fails, but y = wx + ab may no longer hold", ["y = wx + ab"]),
        (r"\text{total area of it} is positive, with sum 1", [r"\text{total area of it}"]),
        (r"f is any smooth function \mathbb{R} \to \mathbb{R}", ["f", r"\mathbb{R} \to \mathbb{R}"]),
        ("nothing says how a depends on dx", ["a", "dx"]),
        ("no proof found; it held on 300 samples", []),
        ("連鎖律 より x^2", ["x^2"]),
    ],
)
def test_the_mathematics_of_a_remark(sentence, formulas):
    assert [text for is_formula, text in runs(sentence) if is_formula] == formulas


@pytest.mark.parametrize(
    ("tex", "cells", "columns"),
    [
        (r"a = b", [["a=b"]], "c"),
        (
            r"\begin{equation}\begin{split} a &= b \\[2pt] &= c \\ \end{split}\end{equation}",
            [["a", "=b"], ["", "=c"]],
            "rl",
        ),
        (r"\begin{eqnarray*} a &=& b \end{eqnarray*}", [["a", "=", "b"]], "rcl"),
        (r"\begin{alignat}{2} a &= b & c &= d \end{alignat}", [["a", "=b", "c", "=d"]], "rlrl"),
        (r"\begin{array}{ll} a & b \\ c & d \end{array}", [["a", "b"], ["c", "d"]], "ll"),
        (r"a \\ \begin{cases} b & c \\ d \end{cases}", [["a"], [r"\begin{cases}b&c\\d\end{cases}"]], "c"),
    ],
)
def test_rows_and_cells(tex, cells, columns):
    found, alignment = rows_of(expand(tex).tokens)
    assert [["".join(token.text for token in cell) for cell in row.cells] for row in found] == cells
    assert alignment == columns


@pytest.mark.parametrize(
    ("tex", "shown"),
    [
        (r"\bm{\theta} \mathbf x \mathbbm{1} \mathbb R", "𝜽𝐱𝟙ℝ"),
        (r"\text{if $x_{\text{$a$}} > 0$, {or} 5\%}", "if xa>0, or 5%"),
        (r"\mathop{argmax}\limits_x \operatorname*{arg\,min}_y", "argmaxxargminy"),
        (r"{\color{white} a} := \big\{ b \big\| \nonumber", "a≔{b‖"),
        (r"\frac{a", r"\frac{a"),
        (r"\left( a", r"\left( a"),
    ],
)
def test_a_formula_is_typeset_or_else_shown_as_source(tex, shown):
    markup = typeset(tokenise(tex), tex).replace("<wbr>", "")
    assert words(ElementTree.fromstring(f"<p>{markup}</p>")) == shown


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("a.md", "> Before\n> ```math\n> 1 + 1 = 2\n> ```\n> after", "Before ¤ after"),
        (
            "a.md",
            "```{prf:lemma} Sum\n:label: sum\n\nIt is\n\n$$ 1 + 1 = 2 $$ (two)\n```\nBy {eq}`two`.",
            "Lemma (Sum) It is ¤ By (1).",
        ),
        ("a.md", ":::{note}\n:class: wide\n% hidden\n:::{math}\n1 + 1 = 2\n:::\n:::", "Note ¤"),
        (
            "a.qmd",
            '::: {#thm-sum name="Sum"}\n$$ 1 + 1 = 2 $$ {#eq-two}\n:::\n\nSee @eq-two.',
            "Theorem (Sum) ¤ See (1).",
        ),
        ("a.md", "---\nlayout: post\n---\nLet $$x$$ be.\n{: .wide}\n\n$$ 1 + 1 = 2 $$", "Let x be. ¤"),
        ("a.mdx", "import Tabs from './tabs'\n\n{/* hidden */}<Tabs>It is</Tabs>\n\n$$ 1 + 1 = 2 $$", "It is ¤"),
        ("a.md", '!!! note "Sum"\n\n    It is\n\n    $$ 1 + 1 = 2 $$', "Note (Sum) It is ¤"),
        (
            "a.md",
            "<div>\n**It** costs \\$5, `$x$`\n\\[ 1 + 1 = 2 \\]\n</div>\n\n```\n$$ 1 = 2 $$\n```",
            "It costs $5, $x$ ¤ $$ 1 = 2 $$",
        ),
    ],
)
def test_dialects(name, text, said):
    page = page_of(text, name)
    assert [verdicts for _, verdicts in rows(page)] == [["proved"]]
    classed(page, "display")[0][:] = [ElementTree.fromstring("<b> ¤ </b>")]
    assert words(page.find("article")) == said


def test_latex():
    page = page_of(LATEX, "notes.tex")
    article = page.find("article")
    assert words(article[0]) == "Sums of Gödel" and article[0].tag == "h3"
    assert words(article[1]) == "Aim We use Lemma 1 — and (1) [knuth, p. 3]."
    lemma = article.find("section")
    assert [words(each) for each in lemma[:2]] == ["Lemma 1 (Binomial)", "For real a and b,"]
    assert rows(lemma) == [("(a+b)2=(a+b)(a+b)(1)", ["proved"]), ("=a2+2ab+b2(B)", ["proved"])]
    assert words(classed(lemma, "aside")[0]) == "and so, by ab=ba,"
    assert [words(item) for item in article.iter("li")] == ["First “one”", "two x<y"]
    assert [[words(cell) for cell in row] for row in article.iter("tr")] == [["p", "q"], ["r", "s"]]
    assert words(article[-1]) == "[drawing]"


def test_a_book_is_read_once_for_all_its_chapters(monkeypatch):
    names = ["a", "b", "c"]
    inputs = "".join(rf"\input{{{name}}}" for name in names)
    Path("main.tex").write_text(rf"\documentclass{{book}}\def\two{{1 + 1}}\begin{{document}}{inputs}\end{{document}}")
    for name in names:
        Path(f"{name}.tex").write_text(r"\[ \two = 2 \]")
    outcome, read, root = run(["."]), [], roots._Root
    monkeypatch.setattr(roots, "_Root", lambda *arguments: read.append(arguments) or root(*arguments))
    report.write(outcome, Path("site"))
    assert len(read) == 1 and all(rows(body(f"{name}-tex.html")) == [("1+1=2", ["proved"])] for name in names)


def test_a_notebook_shows_its_cells_in_order():
    cells = [
        ("markdown", "Let $A$ be a square matrix."),
        ("code", "print('<b>')"),
        ("markdown", r"Then $$ A + A^\top = 2A $$"),
    ]
    page = page_of(json.dumps({"cells": [{"cell_type": kind, "source": text} for kind, text in cells]}), "a.ipynb")
    assert [words(each) for each in page.find("article")[:3]] == ["Let A be a square matrix.", "print('<b>')", "Then"]
    assert words(page.find(".//a[@href='#cell-1-line-1']")) == "line 1 of cell 1"


LIVE = {
    "a.md": r"""---
title: <script>alert(1)</script>
---
<script>alert(1)</script><style>p { color: red }</style><iframe src="https://example.com"></iframe>
<b onclick="alert(1)">bold</b> <img src="https://example.com/a.png" onerror="alert(1)" alt="<i>">
[link](javascript:alert(1)) <https://example.com> ![image](https://example.com/a.png) <a href="javascript:x">a</a>
&lt;script&gt; `<svg onload=x>` {eq}`"><svg>` [^<svg>] \eqref{"><svg>} &#xE000;7&#xE001;
```{note} "><svg onload=x>
$$ \href{javascript:alert(1)}{1} = 1 \tag{<svg>} \label{"><svg>} $$ $\text{<svg onload=x>} \frac{<svg>$
```
```<svg>
</pre><svg>
```
""",
    "a.tex": r"""\newtheorem{theorem}{<svg>}\section{<svg onload=x>} \href{javascript:alert(1)}{link} \url{"><svg>}
\includegraphics{https://example.com/<svg>} \cite{<svg>} \ref{"><svg>} \begin{theorem}[<svg>]\label{"><svg>}
\[ 1 = 1 \quad \text{<svg>} \] \end{theorem} \begin{verbatim}
</pre><svg>
\end{verbatim}
""",
}
LAYOUT = (
    "main nav article section div header p span h1 h2 h3 h4 h5 h6 ul ol li dl dt dd table thead tbody tr th td hr br "
    "wbr blockquote pre code em strong b s u sub sup small mark details summary label input a math"
)


def assert_inert(page):
    for element in page.iter():
        assert element.tag in LAYOUT.split() or element.tag in mathml.TAGS
        for key, value in element.items():
            assert re.fullmatch(r"--columns: \d+" if key == "style" else r"[\w .#-]*", value), (key, value)
            assert key != "href" or value == "index.html" or value.startswith("#")
            assert not key.startswith(("on", "src"))


@pytest.mark.parametrize("name", LIVE)
def test_what_a_document_says_stays_text(name):
    page = page_of(LIVE[name], name)
    assert_inert(page)
    assert "</pre><svg>" in words(page) and "link" in words(page) and len(rows(page)) == 1


@pytest.mark.parametrize("name", ["a.md", "a.tex"])
def test_any_text_gives_a_page_that_holds_every_display(name):
    parts = r"""$ $$ $x$ $$a=b$$ \[a&=b\\&=c\] { } [ ] & \\ * ** ` ``` :::{note} ::: > - 1. # <b> </div>
        <!-- --> | ![ ](x) \intertext \begin{align} \end{align}
        \item \section \emph \footnote \ref \label \tag \text \' \verb \cite \caption \left( \operatorname
        \begin{itemize} \end{itemize} \begin{proof} \end{proof} \begin{tabular} \begin{array}"""
    draw, parts = random.Random(0), [*parts.split(), *["\n", "\n\n", "    ", "word"] * 4]
    for _ in range(300):
        text = draw.choice(["", " "]).join(draw.choices(parts, k=draw.randint(1, 25)))
        Path(name).write_text(text)
        document = document_of(Page(name, "", [], None, True, []), None)
        markup = "".join(part if isinstance(part, str) else "<mark/>" for part in document.parts)
        page = ElementTree.fromstring(re.sub(r"<((?:wbr|br|hr)\b[^>]*)>", r"<\1/>", f"<main>{markup}</main>"))
        assert_inert(page)
        assert len(page.findall(".//mark")) == len(document.formulas.displays), text


def test_a_step_that_stands_in_no_text_is_listed_after_it():
    page = page_of('[link](x "$$ 1 + 1 = 3 $$")')
    assert not rows(page) and "refuted" in words(page.find("ol/li[@id='step-1']"))


@pytest.mark.parametrize(
    ("edited", "notice"),
    [(CHAPTER.replace("= ba", "= -ba"), "has changed"), ("\n" + CHAPTER, "has changed"), (None, "no such file")],
    ids=["edited", "moved", "gone"],
)
def test_no_verdict_stands_beside_text_that_was_not_checked(edited, notice):
    Path("notes.md").write_text(CHAPTER, encoding="utf-8")
    outcome = run(["notes.md"])
    Path("notes.md").write_text(edited, encoding="utf-8") if edited else Path("notes.md").unlink()
    report.write(outcome, Path("site"))
    page = body("notes-md.html")
    assert notice in words(classed(page, "notice")[0]) and page.find("article") is None
    assert words(classed(page.find(".//*[@id='step-3']"), "formula")[0]) == "ab=ba"


def test_errors_are_shown_with_the_text():
    page = page_of("<!-- derive\nlet me think\n-->\nStill *shown*.\n\n$$ 1 + 1 = 2 $$\n\n$$ a = b")
    assert [words(each.find(".//code")) for each in classed(page, "failing")] == ["let me think", "$$ a = b"]
    assert "Still shown." in words(page) and rows(page) == [("1+1=2", ["proved"])]


def test_a_file_that_was_refused_is_not_read():
    Path("secret.md").write_text("confidential")
    report.write(judge([], [Problem("secret.md", "a link that leaves the project's root")]), Path("site"))
    assert [file.name for file in Path("site").iterdir()] == ["index.html"]
    assert "leaves the project" in words(body("index.html"))


def test_the_macros_of_a_side_file_are_expanded():
    Path("sides").mkdir()
    Path("sides/macros.tex").write_text(r"\newcommand{\two}{1 + 1}")
    Path("sides/notes.md.derive").write_text("macros macros.tex\n")
    Path("notes.md").write_text(r"$$ \two = 2 $$")
    assert cli.main(["report", "notes.md", "-o", "site", "--side-files", "sides", "--no-cache"]) == 0
    assert rows(body("notes-md.html")) == [("1+1=2", ["proved"])]


def test_the_index_puts_what_needs_attention_first_and_gives_causes():
    Path("book").mkdir()
    for name, tex in {"a": "1 = 1", "b": r"\mystery{1} = 2", "c": "1 = 2"}.items():
        Path(f"book/{name}.md").write_text(f"$$ {tex} $$")
    report.write(run(["book"]), Path("site"))
    index = body("index.html")
    files = [words(each) for each in classed(index, "files")[0]]
    assert files == ["c.md 1 failing ✗ 1 refuted", "b.md ? 1 open", "a.md ✓ 1 proved"]
    cause = classed(index, "cards")[1][0]
    assert r"\mystery" in words(cause) and cause.find(".//a").get("href") == "book-b-md.html#step-1"


@pytest.mark.skipif(BROWSER is None, reason="no Chromium or Chrome on PATH")
def test_in_a_browser_with_a_keyboard():
    page_of(CHAPTER)
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=BROWSER)
        page = browser.new_context(viewport={"width": 1200, "height": 800}, offline=True).new_page()
        page.goto(Path("site/notes-md.html").absolute().as_uri())

        def seen():
            text = page.locator("article").inner_text()
            return [word for word in ("Sums", "Nothing", "expands", "Products", "too", "gives", "補足") if word in text]

        first, second = (page.locator(".row").nth(number) for number in (0, 1))
        assert first.locator(".l").bounding_box()["x"] == second.locator(".l").bounding_box()["x"]
        formula, badge = (second.locator(part).bounding_box() for part in (".l", "summary"))
        assert formula["y"] < badge["y"] + badge["height"] / 2 < formula["y"] + formula["height"]
        assert len(seen()) == 7 and not page.locator("#step-4").is_visible()
        page.get_by_label("All").press("ArrowRight")
        assert seen() == ["Sums", "expands", "Products", "gives"]
        page.locator("summary").last.press("Enter")
        page.locator("#step-4").get_by_role("link", name="line 9").press("Enter")
        page.locator("#line-9").wait_for(state="visible")
        page.get_by_label("Failing").check()
        assert seen() == ["Sums", "expands"]
        page.set_viewport_size({"width": 340, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= 340
        assert 280 < page.locator("#step-2").bounding_box()["width"] < 340
        browser.close()
