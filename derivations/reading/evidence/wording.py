"""What a sentence states of optima, sets and bounds in words: "let $p$ be the projection of $y$ onto $C$"."""

from collections.abc import Iterator, Sequence

from derivations.latex.parse import SIGNS
from derivations.latex.tokens import Tokens, spell, split, texts
from derivations.reading.evidence.descriptions import Item
from derivations.reading.evidence.notes import Note, names_in
from derivations.reading.evidence.phrases import Word
from derivations.reading.names.mentions import Key, is_capital, is_set_name
from derivations.reading.names.sides import typed

_REACH = 7  # words between a name and what the sentence relates it to


def _say(words: Sequence[Word], meaning: str) -> bool:
    said = frozenset().union(*(word.meanings for word in words))
    return len(words) <= _REACH and meaning in said and said.isdisjoint({"not", "nearly", "display"})


def _name(item: Item | None) -> str:
    """That which a formula introduces."""
    head = split(item.subject, {r"\subset", r"\subseteq"})[0] if item else ()
    return spell(head).strip() if len(names_in(head)) == 1 else ""


def _set(item: Item | None) -> str:
    """The set after "over" or "onto", which may be written with its variable."""
    tokens = split(item.tokens, {r"\in"})[-1] if item and _say(item.before, "over") else ()
    keys = names_in(split(tokens, {r"\subset", r"\subseteq"})[0])
    return keys[0].latex() if len(keys) == 1 and is_set_name(keys[0].base) else ""


def _triples(found: Sequence[Item]) -> Iterator[tuple[Item, Item | None, Item | None]]:
    padded = [*found, None, None]
    return ((item, padded[n + 1], padded[n + 2]) for n, item in enumerate(found) if item.tokens)


def relations(found: Sequence[Item]) -> Iterator[tuple[Tokens, str]]:
    """Each as a formula, with its origin."""
    for item, second, third in _triples(found):
        if not (second and second.tokens):
            continue
        name, other, origin = _name(item), spell(second.tokens), item.phrase.origin
        if name and _say(item.after, "projection") and _set(third):
            yield typed(rf"{name} = \Pi_{{{_set(third)}}}({other})"), origin
        elif (
            name
            and third
            and _name(second)
            and _say(item.after, "slope-of")
            and [word.text for word in third.before] == ["at"]
        ):
            yield typed(rf"{name} = \nabla {other}({spell(third.tokens)})"), origin
        elif name and _name(second) and _say(item.after, "norm-at-most"):
            yield typed(rf"\|{name}\| \le {_name(second)}"), origin
        elif name and _say(item.after, "upper-bound") and SIGNS.isdisjoint(texts(second.tokens)):
            yield typed(rf"{other} \le {name}"), origin
        elif _say(item.after, "at-most") and _name(second) and not name and SIGNS.isdisjoint(texts(item.tokens)):
            yield typed(rf"{spell(item.tokens)} \le {_name(second)}"), origin
        elif name and third and not _name(second) and _set(third) and r"\in" in texts(third.tokens):
            for operation in (each for each in ("min", "max") if _say(item.after, f"{each}imiser")):
                yield typed(rf"{name} = \arg\{operation}_{{{spell(third.tokens)}}} {other}"), origin


def roles(found: Sequence[Item]) -> Iterator[tuple[Key, Note]]:
    """The names that are a minimiser, a diameter, a lower bound or a variance proxy, each with what it is of."""
    earlier: Item | None = None
    for item, second, third in _triples(found):
        before, origin, stated = item.before[-3:], item.phrase.origin, []
        minimises = _say(item.after, "minimiser") and _say(item.after[:1], "is") | _say(item.after[:1], "minimiser")
        if (minimises and (not second or _name(second))) or (_say(before[-2:], "minimiser") and _is_marked(item)):
            stated.append(("minimiser", _set(second) or _set(third)))
        if _say(before, "diameter") and earlier:
            stated.append(("diameter", _name(earlier)))
        elif (
            _say(item.after, "diameter")
            and second
            and not _say(item.after[-1:], "diameter")
            and _say(item.after[:1], "is")
        ):
            stated.append(("diameter", _name(second)))
        if _say(before, "bounded-below"):
            stated.append(("lower-bound", ""))
        for role, home in stated:
            yield from ((key, Note(origin, adjectives=frozenset({role}), home=home)) for key in item.names)
        earlier = item


def _is_marked(item: Item) -> bool:
    """A name after "minimiser" is the point only if it cannot be the function."""
    return any(key.parts or key.base.startswith((r"\bar", r"\hat")) for key in item.names)


def sub_gaussian(found: Sequence[Item]) -> Iterator[tuple[Key, Note]]:
    """The variance proxy in "$X$ is $s$-sub-Gaussian", or in "sub-Gaussian with variance proxy $v$"."""
    for item, second, _ in _triples(found):
        if not any("sub-gaussian" in word.meanings for word in item.after):
            continue
        graded = "sub-gaussian" in item.after[0].meanings
        constant = item if graded else second if second and _say(second.before[-3:], "proxy") else None
        subjects = [each for each in found if each.names and each is not constant and not each.moment]
        subject = next((each for each in subjects if any(is_capital(key.base) for key in each.names)), None)
        if constant and subject and not any("not" in word.meanings for word in (*item.before, *item.after)):
            squared = "2" in texts(constant.subject) or any("variance" in word.text for word in constant.before[-3:])
            proxy = spell(constant.subject) if squared else f"({spell(constant.subject)})^2"
            note = Note(item.phrase.origin, adjectives=frozenset({"random"}), proxy=proxy)
            yield from ((key, note) for key in subject.names)
