"""Divisions, labels and references are found in every format, and always balance."""

import time

import pytest

from derivations.documents import markdown, tex
from derivations.documents.pieces import Source
from derivations.documents.references import cited
from derivations.latex.expansion.formulas import new_expander


def scan(text, latex):
    return list(tex.scan(text, new_expander()) if latex else markdown.scan(Source(text)))


def outline(text, latex=False):
    """`kind#label>cited(` and `)` for a division, D for a display and H for a heading."""
    shown = []
    for piece in scan(text, latex):
        names = "".join([*(f"#{label}" for label in piece.labels), *(f">{label}" for label in piece.cites)])
        marks = {"open": f"{piece.text}{names}(", "close": ")", "heading": f"H{piece.level}"}
        shown.append((marks | dict.fromkeys(("display", "equations"), f"D{names}")).get(piece.kind))
    return " ".join(filter(None, shown))


LATEX = [
    (r"\part{a}\section*{b}\subparagraph{c}", "H1 H3 H7"),
    (r"\begin{thm*}[On $x$]\label{t} D \end{thm*} D", "theorem#t( D ) D"),
    (r"\begin{lemma} D \label{t}\end{lemma}", "theorem#t( D )"),
    (r"\begin{ex}\begin{figure}\caption{$x$}\label{f}\end{figure}\end{ex}", "example( )"),
    (r"\newtheorem{foo}[thm]{Lemme}\begin{foo} D \end{foo}", "theorem( D )"),
    (r"\newtheorem{prop}{Definition}[section]\begin{prop} D \end{prop}", "definition( D )"),
    (r"\declaretheorem[style=a, name=Remark]{foo}\begin{foo} D \end{foo}", "remark( D )"),
    (r"\newtcbtheorem[a]{foo}{Satz}{b}{th}\begin{foo}{Title}{x} D \end{foo}", "theorem#th:x( D )"),
    (r"\begin{restatable}[Title]{lemma}{again}\label{t} D \end{restatable} D", "theorem#t( D ) D"),
    (r"\newenvironment{proof}{\textbf{Proof.}}{$\square$}\begin{proof} D \end{proof} D", "proof( D ) D"),
    (r"\newenvironment{sol}{\begin{proof}[Solution]}{\end{proof}}\begin{sol} D \end{sol} D", "solution( D ) D"),
    (r"\newenvironment{e}{\begin{equation}}{\end{equation}}\begin{e}a\label{x}\end{e}", "D#x"),
    (r"\begin{proof}[Proof of Theorem~\ref{t:a}] By \ref{b} D \end{proof}", "proof>t:a( D )"),
    (r"\begin{proof}[Proof of Lemma 2] D \section{a} D", "proof>2( D H3 D )"),
    (r"\proof D \endproof D", "proof( D ) D"),
    (r"\begin{proof}\begin{claim} D \end{proof} \end{claim} D", "proof( theorem( D ) ) D"),
    ("\\noindent\\textbf{Lemma 2.} D\n\n{\\it Proof.} D \\qed D", "theorem#2( D ) proof( D ) D"),
    (r"\textbf{Lemma} D \begin{proof} D \end{proof} D", "theorem( D ) proof( D ) D"),
    (r"\paragraph{Proof of Lemma~\ref{a}.} D \hfill$\blacksquare$ D", "H6 proof>a( D ) D"),
    (r"\paragraph{Proof} we have D \section{Problem formulation} D", "H6 proof( D ) H3 D"),
    (r"By $x$ \textbf{Lemma 2}. D", "D"),
    (r"\begin{align} a \label{eq:a_1} \\ b \tag{$\ast$} \tag*{(2.1)}\end{align}", "D#eq:a_1#*#2.1"),
    (r"\begin{subequations}\label{g} D \end{subequations} D", "D#g D"),
]
MARKDOWN = [
    ("# a\n\n### b\n\nc\n===\n\nProof\n---\nD", "H1 H3 H1 H2 proof( D )"),
    ("````{prf:theorem} Title\n:label: t\n\n```{math}\n:label: e\na\n```\n````\nD", "theorem#t( D#e ) D"),
    (":::{prf:proof}\nD\n## a\n:::{figure} a\n:name: f\n:::\n:::\nD", "proof( D H2 ) D"),
    ("```{exercise-start}\n:label: x\n```\nD\n```{exercise-end}\n```\nD", "example#x( D ) D"),
    (":::{solution-start} ex1\n:::\nD\n:::{solution-end}\n:::\nD", "solution>ex1( D ) D"),
    ("```{solution} ex1\nD\n```", "solution>ex1( D )"),
    ("```{admonition} Lemma 3\nD\n```", "theorem#3( D )"),
    ("::: {#thm-x}\n## Name\nD\n:::\n\n::: {.proof}\nD\n:::", "theorem#thm-x( H2 D ) proof( D )"),
    ('::: {.theorem #p name="Pythagoras"}\nD\n:::\n::: proof\n:::', "theorem#p( D ) proof( )"),
    ("```{lemma, p, name='A'}\nD\n```", "theorem#p( D )"),
    ("> [!theorem]- 2.1 Name\n> D\n>\n> D\n\nD", "theorem#2.1( D D ) D"),
    ("\\begin{proof}[of \\ref{t}]\nD\n\\end{proof}\nD", "proof>t( D ) D"),
    ("**Theorem 2.1:** a\nD\n\n**Proof.** D ∎\n\nD", "theorem#2.1( D ) proof( D ) D"),
    ("**Lemma (on $x$).** So.\n*Proof*: D\n# a\nD", "theorem( ) proof( D ) H1 D"),
    ("**Proof of Lemma 2.** By (3),\n$$a \\tag*{$\\blacksquare$}$$\nD", "proof>2( D ) D"),
    ("Proof. D\n```{note}\n# a\n```\nD Q.E.D. D", "proof( D remark( H1 ) D ) D"),
    ("### Proof\nD\n### Exercise 2: Means\nD", "H3 proof( D ) H3 example#2( D )"),
    (">   定理：已知 D\n>\n>   证明：D\n\nD", "theorem( D ) proof( D ) D"),
    ("**定理1の証明** D\n\n**Démonstration.** D\n\n**Satz 3** D", "proof>1( D ) proof( D ) theorem#3( D )"),
    ("Theorem 2 shows.\n\n**Lemma 1** says so by\n**Lemma 2**.\n\nNote that\n\n证明了 D", "D"),
    ("```\n**Proof.**\n```\n`\\begin{proof}` <!--\n**Proof.** -->", ""),
    ("$$a$$ (x)\n\n$$a$$ {#eq-y}\n\n$$a$$\n:eqlabel:`z`\n\n(t)=\nD", "D#x D#eq-y D#z D#t"),
    ("$$ \\label{eq:a} a \\tag{3} (\\#eq:b) $$ (see above)", "D#eq:a#3#eq:b"),
]


@pytest.mark.parametrize(("text", "expected"), LATEX)
def test_latex(text, expected):
    assert outline(text.replace(" D", r" \[a=b\]"), latex=True) == expected


@pytest.mark.parametrize(("text", "expected"), MARKDOWN)
def test_markdown(text, expected):
    text = text.replace("Q.E.D", "q.e.d").replace("Dé", "\0").replace("D", "$$a=b$$").replace("\0", "Dé")
    assert outline(text) == expected
    for piece in scan(text, latex=False):
        if piece.kind == "prose":
            assert all(kept in (" ", own) for kept, own in zip(piece.text, text[piece.offset :], strict=False))


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        (r"\eqref{eq:a}, (3)", "eq:a 3"),
        (r"\cref{a, b} (\ref{c}) \autoref{d}", "a b c d"),
        ("{eq}`a` {ref}`this <b>` :eqref:`c` [](#d) [that](#e)", "a b c d e"),
        (r"@eq-a. [@Eq:b] \@ref(eq:c) \@ref(thm:d)", "eq-a eq:b eq:c d"),
        ("Eq.(2.1) 式（4a）", "2.1 4a"),
        ("f(3) Smith (2019) me@eq-a `(3)`", ""),
    ],
)
def test_references(text, labels):
    assert cited(text) == tuple(labels.split())


@pytest.mark.parametrize("latex", [False, True])
def test_prose_cites_and_loses_the_markup(latex):
    prose = [piece for piece in scan(r"By \eqref{eq:mean}\label{here} and $(2)$ so", latex) if piece.kind == "prose"]
    assert [label for piece in prose for label in piece.cites] == ["eq:mean", "2"]
    assert "".join(piece.text for piece in prose).split() == ["By", "and", "so"]


def test_paragraphs_and_items_break_latex_prose():
    text = "".join(piece.text for piece in scan("a $x$\n\nb \\item c", latex=True) if piece.kind == "prose")
    assert [part.strip() for part in text.split("\n\n")] == ["a", "b", "c"]


@pytest.mark.parametrize("latex", [False, True])
@pytest.mark.parametrize(
    "unit", [r"\begin{proof}", r"\label{a}", r"\tag{", "**Proof.** ∎\n\n", ":::{lemma}\n", "> ", "*", "(1", "\n", " "]
)
def test_repeated_markup_is_fast_and_balanced(unit, latex):
    start, kinds = time.process_time(), [piece.kind for piece in scan(f"**Proof.** $$a$${unit * 5000}", latex)]
    assert kinds.count("open") == kinds.count("close")
    assert time.process_time() - start < 3
