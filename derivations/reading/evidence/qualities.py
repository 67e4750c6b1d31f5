"""What a sentence says of functions and sets: "let $f$ be $\\beta$-smooth and convex", "a convex set $C$".

An adjective counts only if every word of its phrase is understood, since "weakly", "not" or "in the 1-norm" changes it.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from typing import TypeAlias

from derivations.latex.parse import SIGNS
from derivations.latex.tokens import spell, split, texts
from derivations.reading.evidence.descriptions import GRADED, Item
from derivations.reading.evidence.notes import Note, names_in
from derivations.reading.evidence.phrases import Word
from derivations.reading.names.mentions import Key, is_set_name

Part: TypeAlias = Word | Item
_PLAIN = ("convex", "concave", "increasing", "decreasing")
_NONNEGATIVE = ("positive", "nonnegative")
_STOPS = ("suppose", "case", "conclude", "display", "end")
_JOINS = ("and", "pause")
_HARMLESS = (
    *GRADED,
    *_PLAIN,
    *_NONNEGATIVE,
    "is",
    "has",
    "whose",
    "modulus",
    "gradient",
    "function",
    "regular",
    "unchanging",
    "strictly",
    "diameter",
)


def has(part: Part, *meanings: str) -> bool:
    """Here "set" is a noun."""
    return isinstance(part, Word) and part.text != "set" and not part.meanings.isdisjoint(meanings)


def in_order(found: Sequence[Item]) -> list[Part]:
    """The formulas, each with the words after it."""
    parts: list[Part] = []
    for item in found:
        parts += (item, *item.after)
    return parts


def is_harmless(part: Part) -> bool:
    return is_constant(part) if isinstance(part, Item) else part.text == "set" or has(part, *_HARMLESS)


def ends_clause(part: Part) -> bool:
    return has(part, *_STOPS) and not has(part, "gradient", "unchanging")


def is_constant(item: Item) -> bool:
    """As the β of β-smooth, or the L of "with constant L"."""
    grades = bool(item.after) and has(item.after[0], *GRADED, "sub-gaussian")
    return grades or (any(has(word, *GRADED) for word in item.before) and has(item.before[-1], "modulus"))


def _subject(item: Item) -> tuple[list[Key], bool]:
    """The names that a formula introduces, and whether it is their gradient."""
    head = split(item.tokens, {":", "=", r"\subset", r"\subseteq"})[0]
    gradient = texts(head[:1]) == (r"\nabla",)
    return names_in(head[gradient:]), gradient


def _adjectives(phrase: Sequence[Part], gradient: bool) -> Iterator[str]:
    """As directives write them."""
    gradient |= any(has(part, "gradient") for part in phrase)
    for place, part in enumerate(phrase):
        quality = next((each for each in (*GRADED, *_PLAIN) if has(part, each)), "")
        quality = quality if not gradient else "smooth" if quality == "Lipschitz" else quality * (quality == "convex")
        later = (b for a, b in pairwise(phrase[place + 1 :]) if has(a, "modulus"))
        constant = next((each for each in (*phrase[:place][-1:], *later) if isinstance(each, Item)), None)
        if quality in GRADED and constant:
            yield f"({spell(split(constant.tokens, SIGNS)[0]).strip()})-{quality}"
        elif quality in (*_PLAIN, "strongly-convex"):
            yield quality.removeprefix("strongly-")


def _phrases(parts: Sequence[Part]) -> list[list[Part]]:
    """Between commas and "and". What follows "with" is one too, unless it names a norm or the like."""
    phrases: list[list[Part]] = [[]]
    for part in parts:
        cuts = has(part, *_JOINS) or (isinstance(part, Word) and part.text == "with")
        phrases += [[]] * cuts
        phrases[-1] += [part] * (not cuts)
    return phrases


def _without_domain(predicate: Sequence[Part], following: Item | None) -> tuple[list[Part], str] | None:
    """The predicate before "on", and the set that is named there. Nothing, if it holds only somewhere unread."""
    start = next((n for n, part in enumerate(predicate) if has(part, "over", "relative")), None)
    if start is None or any(has(part, "minimiser") for part in predicate[:start]):
        return list(predicate), ""
    where, rest = list(takewhile(lambda part: not has(part, "and"), predicate[start + 1 :])), predicate[start + 1 :]
    if has(predicate[start], "relative"):
        return None
    if isinstance(space := next(iter(rest), None), Item) and texts(space.tokens[:1]) == (r"\mathbb{R}",):
        return [*predicate[:start], Word(",", frozenset({"pause"})), *rest[1:]], ""
    names = _subject(following)[0] if following and len(where) == len(rest) else []
    if len(names) == 1 and is_set_name(names[0].base) and all(is_harmless(x) or has(x, "pause") for x in where):
        return list(predicate[:start]), names[0].latex()
    return None


def _noted(parts: Sequence[Part], gradient: bool, note: Note) -> Note | None:
    phrases = _phrases(parts)
    read = [phrase for phrase in phrases if all(map(is_harmless, phrase))]
    stated = tuple(each for phrase in read for each in _adjectives(phrase, gradient))
    signs = [each for each in _NONNEGATIVE for phrase in read for part in phrase if has(part, each)]
    others = (phrase for phrase in phrases if phrase not in read)
    unread = any(not any(has(part, "not", "minimiser", "bounded-below") for part in phrase) for phrase in others)
    unread |= any(has(part, "strictly") for part in parts)
    return note | Note(adjectives=frozenset([*signs, *["unread"] * unread]), qualities=stated) if stated else None


def qualities(found: Sequence[Item], *, lasting: bool) -> Iterator[tuple[Key, Note]]:
    """Adjectives stand just before a name, or after its verb. After "if" they are brief, unless they are `lasting`."""
    for item in filter(is_constant, found):
        yield from ((key, Note(adjectives=frozenset({"grade", "nonnegative"}))) for key in names_in(item.subject))
    parts = [*found[0].before, *in_order(found)]
    subjects = [(n, part) for n, part in enumerate(parts) if isinstance(part, Item) and not _is_attribute(part)]
    for number, (place, subject) in enumerate(subjects):
        end, following = subjects[number + 1] if subjects[number + 1 :] else (len(parts), None)
        start = subjects[number - 1][0] + 1 if number else 0
        clause = list(takewhile(lambda part: not has(part, "pause"), parts[:place][::-1]))
        after = list(takewhile(lambda part: not ends_clause(part), parts[place + 1 : end]))
        ended = len(after) < end - place - 1
        if (ended and _is_if(parts[place + 1 + len(after)])) or any(has(part, "not") for part in clause):
            continue
        predicate = _predicate(
            after, elided=bool(number) and has(parts[place - 1], *_JOINS), ended=ended or not following
        )
        if (placed := _without_domain(predicate, None if ended else following)) is None:
            continue
        keys, gradient = _subject(subject)
        brief = frozenset(["brief"] * (not lasting and any(map(_is_if, parts[:place]))))
        note = Note(subject.phrase.origin, adjectives=brief, classed_on=subject.phrase.origin, home=placed[1])
        own = [*_attributes(parts[start:place], first=not number), Word(",", frozenset({"pause"})), *placed[0]]
        if noted := _noted(own, gradient, note):
            yield from ((key, noted) for key in keys)


def _is_attribute(item: Item) -> bool:
    return is_constant(item) or texts(item.tokens[:1]) == (r"\mathbb{R}",)


def _attributes(before: Sequence[Part], *, first: bool) -> list[Part]:
    """The words that describe the name after them. Past an article or a verb they may be joined by "and"."""
    own = list(takewhile(lambda part: not (has(part, "is", "has", "link") or ends_clause(part)), before[::-1]))
    opener = before[-len(own) - 1] if len(own) < len(before) else None
    noun = isinstance(opener, Word) and opener.text in ("a", "an", "the") and not any(has(x, *_JOINS) for x in own[:1])
    joined = first or noun
    return (own if joined else list(takewhile(lambda part: not has(part, *_JOINS), own)))[::-1]


def _predicate(after: Sequence[Part], *, elided: bool, ended: bool) -> list[Part]:
    """From its verb, which may be left out after "and". The last phrase may belong to the next name."""
    verb = [part for part in after[:2] if not has(part, "pause")][:1]
    if not (verb and (has(verb[0], "is", "has", "whose") or (elided and is_harmless(verb[0])))):
        return []
    joins = [n for n, part in enumerate(after) if has(part, *_JOINS)]
    last = after[joins[-1] + 1 :] if joins else after
    placed = any(has(part, "over", "relative", "minimiser", "bounded-below", "where", "diameter") for part in last)
    return list(after if ended or placed or not joins else after[: joins[-1]])


def _is_if(part: Part) -> bool:
    return isinstance(part, Word) and "case" in part.meanings and part.text not in ("for", "at")
