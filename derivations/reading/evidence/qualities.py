"""What a sentence says of functions and sets: "let $f$ be $\\beta$-smooth and convex", "a convex set $C$"."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from derivations.latex.tokens import Tokens, spell, split, texts
from derivations.reading.evidence.descriptions import GRADED, Item
from derivations.reading.evidence.notes import Note, names_in
from derivations.reading.evidence.phrases import Word
from derivations.reading.names.mentions import Key

_PLAIN = ("convex", "concave", "increasing", "decreasing")
_HARMLESS = (
    "is",
    "has",
    "and",
    "pause",
    "function",
    "regular",
    "gradient",
    "over",
    "minimiser",
    "link",
    "where",
    "end",
    "not",
)
_FILLERS = (
    "a",
    "an",
    "the",
    "both",
    "also",
    "closed",
    "proper",
    "loss",
    "objective",
    "domain",
    "set",
    "real",
    "(",
    ")",
    "attains",
    "attaining",
    "its",
    "global",
    "possibly",
    "nonconvex",
)
_SIGNS = ("positive", "nonnegative")
_GOES_ON = ("modulus", "whose", "gradient")
_STOPS = {"suppose", "link", "case", "conclude", "where", "display"}


def _quality(word: Word) -> str:
    return next((each for each in (*GRADED, *_PLAIN) if each in word.meanings), "")


def is_constant(item: Item) -> bool:
    """As the β of β-smooth, or the L of "with constant L"."""
    before = bool(item.after) and _has(item.after[0], *GRADED, "sub-gaussian")
    return before or (
        len(item.before) > 1 and "modulus" in item.before[-1].meanings and any(map(_quality, item.before))
    )


def _subject(tokens: Tokens) -> tuple[list[Key], bool]:
    """The names that a formula introduces, and whether it is their gradient."""
    head = split(tokens, {":", "=", r"\subset", r"\subseteq"})[0]
    gradient = texts(head[:1]) == (r"\nabla",)
    return names_in(head[gradient:]), gradient


def _described(parts: Sequence[Word | Item], gradient: bool) -> Iterator[str]:
    """The adjectives among some words and constants, as directives write them."""
    for place, part in enumerate(parts):
        before, after = parts[max(place - 1, 0) : place], parts[place + 1 : place + 4]
        if not isinstance(part, Word) or not (quality := _quality(part)):
            continue
        if any(
            isinstance(each, Word) and each.meanings & {"not", "nearly"} for each in parts[max(place - 3, 0) : place]
        ):
            continue
        later = (b for a, b in pairwise(after) if isinstance(a, Word) and "modulus" in a.meanings)
        constant = next((each for each in (*before, *later) if isinstance(each, Item)), None)
        near = (each for each in parts[max(place - 4, 0) : place + 3] if isinstance(each, Word))
        if gradient or (quality == "Lipschitz" and any("gradient" in each.meanings for each in near)):
            quality = "smooth" if quality == "Lipschitz" else ""
        if quality in GRADED and constant:
            yield f"({spell(split(constant.tokens, {'>', '='})[0]).strip()})-{quality}"
        elif quality in (*_PLAIN, "strongly-convex"):
            yield quality.removeprefix("strongly-")


def _parts(found: Sequence[Item]) -> list[Word | Item]:
    """Without a space after "on", and with "has" for the "with" before a constant, so that a description goes on."""
    parts: list[Word | Item] = [*found[0].before]
    for item in found:
        if item.before and _has(item.before[-1], "over") and texts(item.tokens[:1]) == (r"\mathbb{R}",):
            parts[-1:] = item.after
            continue
        if item.before and item.before[-1].text == "with" and is_constant(item):
            parts[-1] = Word("has", frozenset({"has"}))
        parts += (item, *item.after)
    return parts


def qualities(found: Sequence[Item]) -> Iterator[tuple[Key, Note]]:
    """Adjectives belong to the name just after them, or else to the last name before their verb."""
    parts = _parts(found)
    for item in filter(is_constant, found):
        yield from ((key, Note(adjectives=frozenset({"positive"}))) for key in names_in(item.tokens))
    subjects = [place for place, part in enumerate(parts) if isinstance(part, Item) and not is_constant(part)]
    for number, place in enumerate(subjects):
        subject = parts[place]
        assert isinstance(subject, Item)
        (keys, gradient), end = _subject(subject.tokens), (*subjects, len(parts))[number + 1]
        before = parts[subjects[number - 1] + 1 if number else 0 : place]
        start = max((n for n, each in enumerate(before, 1) if _has(each, "is", "has", *_STOPS)), default=0)
        after = parts[place + 1 : end]
        verb = next((n for n, each in enumerate(after[:3]) if _has(each, "is", "has", "whose")), len(after))
        verb = len(after) if any(_has(each, "link") for each in after[:verb]) else verb
        ends = (n for n, each in enumerate(after) if n > verb and _has(each, *_STOPS) and not _has(each, *_GOES_ON))
        stop = next(ends, len(after))
        defines = any(map(_is_if, after[stop : stop + 1]))
        own = [*before[start:], Word(""), *after[verb:stop]]
        if stated := () if defines else tuple(_described(own, gradient)):
            signs = (each for each in _SIGNS for part in own if _has(part, each))
            more = frozenset([*signs, *["unread"] * any(map(_is_unread, after[verb:stop]))])
            note = Note(subject.phrase.origin, adjectives=more, qualities=stated, classed_on=subject.phrase.origin)
            yield from ((key, note) for key in keys)


def _is_unread(part: Word | Item) -> bool:
    """Whether a word may say more of a function than its class does."""
    plain = (*GRADED, *_PLAIN, *_GOES_ON, *_SIGNS, *_HARMLESS)
    return isinstance(part, Word) and not _has(part, *plain) and part.text not in _FILLERS


def _is_if(part: Word | Item) -> bool:
    """As in "is convex if", which defines the word."""
    return isinstance(part, Word) and "case" in part.meanings and part.text != "for"


def _has(part: Word | Item, *meanings: str) -> bool:
    """Here "set" is a noun."""
    return isinstance(part, Word) and part.text != "set" and not part.meanings.isdisjoint(meanings)
