"""An expanded formula in the LaTeX that the converter knows. What only places or colours it is left out."""

import re
from collections.abc import Mapping, Sequence

from derivations.documents.references import plain
from derivations.latex.environments import framed
from derivations.latex.spacing import QUAD, SPACES, row_break, width
from derivations.latex.tokens import Token, argument, closing, spell, texts
from derivations.latex.typography import REFERENCE, commands, synonyms

ARRAY = r"\begin{array:"  # and then its columns
_TEXT = frozenset((*synonyms(r"\text"), r"\textbf"))
_UNSEEN = {"$"} | commands(
    "( ) / - nonumber notag qedhere relax protect allowbreak displaystyle nolimits ensuremath hfill lefteqn "
    "footnotemark small footnotesize normalsize large Large mathnormal boldmath em"
)
_UNSEEN_WITH_ARGUMENT = commands("label tag vspace color textcolor colorbox footnote cancelto")
_ENVIRONMENTS = dict.fromkeys(("align", "aligned", "alignat", "alignedat", "eqnarray"), "align*")
_ENVIRONMENTS |= dict.fromkeys(("gathered", "subarray"), "matrix")
_KNOWN_AS = {
    **dict.fromkeys(synonyms(r"\mathbf")[1:], r"\boldsymbol"),
    **dict.fromkeys(synonyms(r"\mathbb"), r"\mathbb"),
    **dict.fromkeys((r"\cr", r"\newline"), "\\\\"),
    **dict.fromkeys(("...", r"\hdots"), r"\ldots"),
    **{name: name.lower() for name in commands("Hat Tilde Bar Vec Dot Ddot Check")},
    **{rf"\{edge}{{{old}}}": rf"\{edge}{{{new}}}" for old, new in _ENVIRONMENTS.items() for edge in ("begin", "end")},
    r"\nicefrac": r"\tfrac",
    r"\infin": r"\infty",
    r"\defeq": r"\triangleq",
    r"\coloneqq": r"\coloneq",
    r"\arg": r"\operatorname{arg}",
    "..": "{.}{.}",
}


def unframed(tokens: Sequence[Token]) -> Sequence[Token]:
    """With one name for environments that print alike, and no options but the columns of an array."""
    result, position = [], 0
    while position < len(tokens):
        token, position = tokens[position], position + 1
        if token.text == r"\begin{array}" and texts(tokens[position : position + 1]) == ("{",):
            columns, position = argument(tokens, position)
            letters = re.sub(r"\{[^{}]*\}|[^lcr]", "", "".join(texts(columns)).replace("p{", "l{"))
            token = token.spelt(f"{ARRAY}{letters or 'c'}}}")
        result.append(token)
    return framed(result)


def spelt(tokens: Sequence[Token], numbers: Mapping[str, str]) -> str:
    """`numbers` has the number of each equation, by its label."""
    parts, position = [], 0
    while position < len(tokens):
        token, position = tokens[position], position + 1
        text = token.text
        if text in _TEXT:
            inside, position = argument(tokens, position)
            parts.append(_text(text, [*inside, tokens[position - 1].spelt("{")], numbers))
        elif text in _UNSEEN_WITH_ARGUMENT:
            position = starred_argument(tokens, position)[1]
        elif text in SPACES:
            gap, position = width(tokens, position - 1)
            parts.append(rf"\hspace{{{min(gap / QUAD, 4):.2f}em}}" if gap > 0 else "")
        elif text == r"\operatorname":
            name, end = starred_argument(tokens, position)
            word = re.sub(r"\\[A-Za-z]+|[\s{}]|\\[,;: !]", "", spell(name))
            limits = "*" * (tokens[position].text == "*")
            parts.append(
                rf"{text}{limits}{{{word}}}"
                if word.isascii() and word.isalpha()
                else rf"\mathrm{{{spelt(name, numbers)}}}"
            )
            position = end
        elif text[0] == "\\" and REFERENCE.fullmatch(text):
            words, position = _reference(tokens, position, numbers)
            parts.append(rf"\text{{{words}}}")
        elif text == r"\hyperref" and texts(tokens[position : position + 1]) == ("[",):
            position = closing(tokens, position) + 1
        elif text == "=" and parts[-1:] == [":"]:
            parts[-1] = r"\coloneq "
        elif text.startswith(ARRAY):
            parts.append(rf"\begin{{array}}{{{text.removeprefix(ARRAY)}")
        elif text not in _UNSEEN:
            position = row_break(tokens, position) if text == "\\\\" else position
            text = _KNOWN_AS.get(text, text)
            parts.append(text + " " * (text[0] == "\\" and text[-1].isalpha() and not text.startswith(r"\math")))
            if text.startswith(r"\math") and texts(tokens[position : position + 1]) != ("{",):
                parts.append(" ")
    return "".join(parts)


def starred_argument(tokens: Sequence[Token], position: int) -> tuple[Sequence[Token], int]:
    """As `argument`, after a star and an option if they come first."""
    position += texts(tokens[position : position + 1]) == ("*",)
    if texts(tokens[position : position + 1]) == ("[",):
        position = closing(tokens, position) + 1
    return argument(tokens, position)


def _reference(tokens: Sequence[Token], position: int, numbers: Mapping[str, str]) -> tuple[str, int]:
    inside, end = starred_argument(tokens, position)
    label = plain(spell(inside))
    number = numbers.get(label, label)
    return number if tokens[position - 1].text == r"\ref" else f"({number})", end


def _text(command: str, tokens: Sequence[Token], numbers: Mapping[str, str]) -> str:
    """The converter takes only plain words as text, so formulas and commands among them stand apart."""
    parts, words, position = list[str](), "", 0
    command = command if command in (r"\textbf", r"\textit") else r"\text"

    def flushed() -> str:
        guard = "\N{WORD JOINER}" * words.startswith("%")  # or else it is taken for a comment
        return f"{command}{{{guard}{words}}}" if words else ""

    while position < len(tokens):
        token, position = tokens[position], position + 1
        text, words = token.text, words + " " * bool(token.space)
        if text in ("$", r"\("):
            end = position
            while end < len(tokens) - 1 and tokens[end].text not in ("$", r"\)"):
                end = argument(tokens, end)[1] if tokens[end].text == "{" else end + 1
            parts += flushed(), spelt(tokens[position:end], numbers)
            words, position = "", end + 1
        elif text in SPACES:
            words, position = words + " ", width(tokens, position - 1)[1]
        elif REFERENCE.fullmatch(text):
            reference, position = _reference(tokens, position, numbers)
            words += reference
        elif text[0] != "\\" or text[1:] in "%&#_$":
            words += text.lstrip("\\").strip("{}")
        elif text in _UNSEEN_WITH_ARGUMENT:
            position = starred_argument(tokens, position)[1]
        elif text not in _TEXT and text not in _UNSEEN:
            end = argument(tokens, position)[1] if texts(tokens[position:-1][:1]) == ("{",) else position
            parts += flushed(), spelt(tokens[position - 1 : end], numbers)
            words, position = "", end
    return "{" + "".join([*parts, flushed()]) + "}"
