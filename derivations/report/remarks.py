"""Typesets what the checker says of a step. It mixes words with LaTeX, and no delimiter tells them apart."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from itertools import groupby
from typing import Any

from markupsafe import Markup

from derivations.latex.expansion.stream import tokenise
from derivations.lessons.cases import written_out
from derivations.report.flow import escaped
from derivations.report.formulas import typeset

LINE = re.compile(r"\bline (\d{1,9})(?: of cell (\d{1,9}))?")
_APART = re.compile(rf"`[^`]+`|{LINE.pattern}")
_SHORT = re.compile(  # the common words of two or three letters
    "all|an|and|any|are|as|at|be|but|by|can|did|do|due|end|few|for|get|has|how|if|in|is|it|its|law|let|may|new|no|nor|"
    "not|now|of|off|on|one|or|our|out|own|per|put|row|run|say|see|set|so|sum|the|to|too|two|up|use|via|was|way|we|why"
)
_NO_NOUN = re.compile(r"(?:is|are|and|or|has|have|for|in|on|as|with|to|from|of|depends|may|must|does|holds|anew)\b")
_WORD = re.compile(r"[(\"“]?([^\W\d_α-ωΑ-Ω₀-₉⁰-⁹¹²³]{2,}(?:['’-][A-Za-z]+)*|i\.e|e\.g|[^\W\d\0-\u2fff])[)\"”]?[.,;:]?")
_OPERATOR = re.compile(r"[-+=<>/×]|\\(?:[lg]eq?|neq?|cdot|times|approx|sim|in|to|propto)")


def remark(text: str, link: Callable[[int | None, int], str] | None = None) -> Markup:
    """`link` gives the address of a cell's line, or nothing."""
    parts, position = list[str](), 0
    for found in _APART.finditer(text):
        words = escaped(found[0].strip("`"))
        address = link and found[1] and link(int(found[2]) if found[2] else None, int(found[1]))
        shown = f'<a href="{address}">{words}</a>' if address else words if found[1] else f"<code>{words}</code>"
        parts += _mixed(text[position : found.start()]), shown
        position = found.end()
    return Markup("".join([*parts, _mixed(text[position:])]))


def assignments(values: Mapping[str, Any]) -> Iterator[Markup]:
    """The lines of a counterexample, with its names typeset."""
    for line in written_out(values, spelt=str):
        name, sign, value = re.sub(r"^Pr\(", r"\\Pr(", line).rpartition(" = ")
        yield Markup(typeset(tokenise(name), name) + escaped(sign + value))


@lru_cache(maxsize=4096)
def _mixed(text: str) -> str:
    parts = []
    for is_formula, run in runs(text):
        tex = re.sub(r"(?<![\\.])[.,;:]$", "", run) if is_formula else ""
        parts.append((typeset(tokenise(tex), tex) if tex else "") + escaped(run[len(tex) :]))
    return " " * text[:1].isspace() + " ".join(parts) + " " * text[-1:].isspace()


def runs(text: str) -> Iterator[tuple[bool, str]]:
    r"""The stretches of a sentence, each with whether it is mathematics.

    >>> list(runs(r"a is a matrix of size n_1 × 2"))
    [(True, 'a'), (False, 'is a matrix of size'), (True, 'n_1 × 2')]
    """
    words = ["", *_words(text), ""]
    kinds = ((not _is_prose(*words[n - 1 : n + 2]), words[n]) for n in range(1, len(words) - 1))
    for is_formula, group in groupby(kinds, key=lambda kind: kind[0]):
        run = " ".join(word for _, word in group)
        yield is_formula and not re.fullmatch(r"[\d\s.,;:()%'\"-]*", run), run


def _words(text: str) -> Iterator[str]:
    """A space within braces or an environment separates none."""
    depth = start = 0
    for found in re.finditer(r"\\begin\b|\\end\b|\\.|[{}]|\s+|\Z", text):
        depth = max(0, depth + (found[0] in ("{", r"\begin")) - (found[0] in ("}", r"\end")))
        if not found[0] or (found[0].isspace() and not depth):
            yield from filter(None, [text[start : found.start()]])
            start = found.end()


def _is_prose(before: str, word: str, after: str) -> bool:
    if word in ("a", "(a") and not _OPERATOR.fullmatch(before):
        is_noun = _is_word(after) and not _NO_NOUN.match(after)
        return is_noun or (before in ("is", "of", "and") and after[:1].isdigit())
    return _is_word(word)


def _is_word(word: str) -> bool:
    """A few letters are a product, such as dx, unless they are a common word."""
    found = _WORD.fullmatch(word)
    if not found or not found[1].isascii():
        return bool(found)
    return (
        bool(_SHORT.fullmatch(found[1].lower()))
        if len(found[1]) < 4 and "." not in found[1]
        else not found[1].isupper()
    )
