"""What a sentence states of optima, sets and bounds in words: "let $p$ be the projection of $y$ onto $C$"."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from derivations.latex.parse import SIGNS
from derivations.latex.tokens import Tokens, spell, split, texts
from derivations.reading.evidence.descriptions import Item
from derivations.reading.evidence.notes import Note, names_in
from derivations.reading.evidence.phrases import Word
from derivations.reading.evidence.qualities import ends_clause, has, in_order, is_harmless
from derivations.reading.names.mentions import Key, is_capital, is_set_name, variables
from derivations.reading.names.sides import side_of, typed

# Words that change nothing around a minimiser or a projection.
_AROUND = ("of", "by", "global", "unique", "attains", "attaining", "denote", "point", "euclidean", "orthogonal")
_REACH = 7  # words between a name and what the sentence relates it to


def _say(words: Sequence[Word], meaning: str) -> bool:
    said = frozenset().union(*(word.meanings for word in words))
    return len(words) <= _REACH and meaning in said and said.isdisjoint({"not", "nearly", "display"})


def _say_plainly(words: Sequence[Word], meaning: str) -> bool:
    """With no word such as "approximate"."""
    plain = all(has(word, meaning) or is_harmless(word) or word.text in _AROUND for word in words)
    return plain and _say(words, meaning) and has(words[0], "is", "minimiser", "maximiser")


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
        if name and _say_plainly(item.after, "projection") and _set(third):
            yield typed(rf"{name} = \Pi_{{{_set(third)}}}({other})"), origin
        elif (
            name
            and third
            and _name(second)
            and _say_plainly(item.after, "slope-of")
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
            for operation in (each for each in ("min", "max") if _say_plainly(item.after, f"{each}imiser")):
                yield typed(rf"{name} = \arg\{operation}_{{{spell(third.tokens)}}} {other}"), origin


def roles(found: Sequence[Item]) -> Iterator[tuple[Key, Note]]:
    """The names that are a minimiser, a diameter or a lower bound, each with its set, and what is said of an index."""
    earlier: Item | None = None
    for item, second, third in _triples(found):
        before, origin, stated = item.before[-3:], item.phrase.origin, []
        about_optimum = any(has(word, "minimiser", "maximiser", "special") for word in (*before, *item.after[:_REACH]))
        if _is_minimiser(found[found.index(item) :]):
            stated.append(("minimiser", _set(second) or _set(third)))
        elif about_optimum and _is_marked(item) and "=" not in texts(item.tokens):
            stated.append(("obscure", ""))
        if _say(before, "diameter") and earlier:
            stated.append(("diameter", _name(earlier)))
        elif _say(item.after[:-1], "diameter") and second and has(item.after[0], "is"):
            stated.append(("diameter", _name(second)))
        if _say(before, "bounded-below"):
            stated.append(("lower-bound", ""))
        if any(has(word, "conjugate") for word in (*before, *item.after[:4])):
            stated.append(("conjugate", ""))
        if (r"\in", r"\partial") in pairwise(texts(item.tokens)) or _say(item.after, "slope-of"):
            stated.append(("subgradient", ""))
        if _is_occasional(item):
            stated.append(("occasional", ""))
        for role, home in stated:
            yield from ((key, Note(origin, adjectives=frozenset({role}), home=home)) for key in item.names)
        earlier = item
    if any("probability" in word.text and has(word, "occasional") for item in found for word in item.before):
        members = (use for item in found for use in variables(side_of(item.tokens)) if use.node.sub)
        yield from ((Key(use.key.base), Note(adjectives=frozenset({"occasional"}))) for use in members)


def _is_occasional(item: Item) -> bool:
    """As the index is in "for some $t$", "for even $t$" and "for $t \\ge 10$"."""
    _, *bound = texts(item.tokens)
    late = bound[:1] in ([">"], [r"\ge"]) and "".join(bound[1:]) not in ("-1", "0", "1")
    return late or any(has(word, "occasional") or (has(word, "some") and not bound) for word in item.before[-1:])


def _is_minimiser(items: Sequence[Item]) -> bool:
    """Whether the first is plainly one, of a named function and at most within a named set."""
    item, parts = items[0], in_order(items)[1:]
    clause = list(takewhile(lambda part: not (has(part, "and", "pause") or ends_clause(part)), parts))
    before = list(
        takewhile(lambda word: not (has(word, "link", "is", "and", "pause") or ends_clause(word)), item.before[::-1])
    )
    if any(has(word, "minimiser") for word in item.before[-2:]) and _is_marked(item):
        clause = [*before, *takewhile(lambda part: not has(part, "is", "has"), clause)]
    elif not (clause and has(clause[0], "is", "minimiser") and any(has(part, "minimiser") for part in clause)):
        return False
    words = (part for part in clause if isinstance(part, Word))
    named = (
        _name(part) or _set(part) or texts(part.tokens[:1]) == (r"\mathbb{R}",)
        for part in clause
        if isinstance(part, Item)
    )
    return all(named) and all(
        has(word, "minimiser", "over") or is_harmless(word) or word.text in _AROUND for word in words
    )


def _is_marked(item: Item) -> bool:
    """A name after "minimiser" is the point only if it cannot be the function."""
    return any(key.parts or key.base.startswith((r"\bar", r"\hat")) for key in item.names)


def sub_gaussian(found: Sequence[Item]) -> Iterator[tuple[Key, Note]]:
    """The bound in "$X$ is $s$-sub-Gaussian", or in "sub-Gaussian with variance proxy $v$"."""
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
            centred = any(has(word, "centred") for each in found for word in (*each.before, *each.after))
            stated = next((spell(each.subject) for each in found if each.moment == "mean"), "0" * centred)
            for key in subject.names:
                mean = stated or rf"\mathbb{{E}}[{key.latex()}]"
                bound = rf"\mathbb{{E}}[\exp(s_0 ({key.latex()} - ({mean})))] \le \exp(s_0^2 {proxy} / 2)"
                tails = f"assume {bound} for all s_0"
                yield key, Note(item.phrase.origin, adjectives=frozenset({"random"}), tails=tails)
