"""An edit as it changes a formula's text, and its expanded tokens. What a macro made is never edited."""

import re

from msgspec import Struct
from msgspec.structs import replace

from derivations.corrections.edits import Edit
from derivations.latex.expansion.formulas import Formula
from derivations.latex.expansion.stream import placed, tokenise
from derivations.latex.layout import Link, Side
from derivations.latex.tokens import Token, Tokens
from derivations.latex.typography import synonyms
from derivations.results import Repair

_COMMAND_AT_END = re.compile(r"\\[A-Za-z@]+\Z")


class Edited(Struct, frozen=True):
    start: int
    end: int
    new: str
    formula: Formula  # with the new tokens at the old offsets, so that its steps keep their origins


def edited(formula: Formula, link: Link, edit: Edit) -> Edited | None:
    """None if the edit is not one of text that the author typed."""
    text, own = formula.text, (*link.left.tokens, link.sign, *link.right.tokens)
    old = edit.old if edit.old[1:] else _bare(formula, edit.old[0])
    if (run := _run(formula, own, old)) is None:
        return None
    start, end = _extent(old)
    new, made = "", list[Token]()
    for part in edit.new:
        if isinstance(part, str):
            new, made = _glued(new, part), [*made, *tokenise(part)]
        elif (copied := _run(formula, own, part)) is not None:
            new, made = _glued(new, text[slice(*_extent(part))]), [*made, *formula.tokens[copied]]
        else:
            return None
    calls = (token for token in formula.tokens if token.start < start and end <= token.end)
    if len(made) != 1 and any(_depth(text[call.start : start]) < 1 for call in calls):
        return None  # an argument with no braces is one token
    if not new:
        end += text[start - 1 : start].isspace() and text[end : end + 1] == " "
    if _COMMAND_AT_END.search(text[max(start - 40, 0) : start]) and (new + text[end : end + 1])[:1].isalpha():
        new = f" {new}"
    new = _glued(new, text[end : end + 1]).removesuffix(text[end : end + 1])
    tokens = (*formula.tokens[: run.start], *placed(made, Token("", start, end)), *formula.tokens[run.stop :])
    return Edited(start, end, new, replace(formula, tokens=tokens))


def _bare(formula: Formula, symbol: Token) -> Tokens:
    """Without its colour, or a note that stands over it, which must stay."""
    within = (token for token in formula.tokens if symbol.start < token.start and token.end <= symbol.end)
    return (next((token for token in within if token.text in synonyms(symbol.text)), symbol),)


def _extent(tokens: Tokens) -> tuple[int, int]:
    return min(token.start for token in tokens), max(token.end for token in tokens)


def _depth(text: str) -> int:
    """How many braces it leaves open; negative if it closes one that it did not open."""
    depth = 0
    for mark in re.findall(r"\\.|%.*|[{}]", text):
        if (depth := depth + (mark == "{") - (mark == "}")) < 0:
            break
    return depth


def _run(formula: Formula, own: Tokens, tokens: Tokens) -> slice | None:
    """The expanded tokens that come of the text of these, if that text stands by itself and gives nothing else."""
    start, end = _extent(tokens)
    inside = [n for n, token in enumerate(formula.tokens) if start <= token.start and token.end <= end]
    if start < 0 or not inside or inside[-1] - inside[0] >= len(inside) or _depth(formula.text[start:end]):
        return None
    others = any(start <= token.start and token.end <= end and token not in tokens for token in own)
    layout = any(formula.tokens[n].text in ("&", "\\\\", r"\label", r"\tag") for n in inside)
    if others or (layout and not any(token.text.startswith(r"\begin{") for token in tokens)):
        return None
    return slice(inside[0], inside[-1] + 1)


def _glued(before: str, after: str) -> str:
    return before + " " * bool(after[:1].isalpha() and _COMMAND_AT_END.search(before)) + after


def repair(text: str, link: Link, message: str, edit: Edited) -> Repair:
    """Of a link of the formula with this text."""
    start, end, sign = edit.start, edit.end, link.sign.start
    down = text.count("\n", sign, start) - text.count("\n", start, sign)
    line = text.rfind("\n", 0, start) + 1
    excerpt = _excerpt(text, link, start, start + len(text[start:end].rstrip()))
    return Repair(message, start - sign, end - sign, text[start:end], edit.new, excerpt, down, start - line, not line)


def _excerpt(text: str, link: Link, start: int, end: int) -> tuple[str, str, str]:
    """As the step is written, if that shows the side with the edit as it was typed."""

    def typed(side: Side) -> tuple[str, str, str]:
        first, last = _extent(side.tokens)
        before, at, after = (re.sub(r"\s+", " ", each) for each in (text[first:start], text[start:end], text[end:last]))
        return before, at, after

    written, sign = link.written, f" {link.sign.text} "
    if link.sign.start <= start < link.sign.end:
        cuts = [found.start() for found in re.finditer(re.escape(sign), written)]
        cut = cuts[min(link.left.text.count(sign), len(cuts) - 1)] + 1
        return written[:cut], link.sign.text, written[cut + len(link.sign.text) :]
    before, at, after = typed(link.right if start > link.sign.start else link.left)
    side = before + at + after
    if start > link.sign.start:
        return (written.removesuffix(side) if written.endswith(side) else sign.lstrip()) + before, at, after
    return before, at, after + (written.removeprefix(side) if written.startswith(side) else sign.rstrip())
