"""Doubts that a symbol is as general as it was read."""

from collections.abc import Iterator
from itertools import pairwise

from derivations import terms as t
from derivations.latex.layout import Link, Side
from derivations.latex.syntax import Sum, base_text
from derivations.latex.tokens import split, texts
from derivations.latex.typography import word
from derivations.reading.context import premises
from derivations.reading.context.chains import EQUALS
from derivations.reading.context.knowledge import FRESH
from derivations.reading.doubts.case import Case, has
from derivations.reading.inference.symbols import Symbol
from derivations.reading.names.calls import arguments
from derivations.reading.names.mentions import Key, mentions, stem, stems, variables
from derivations.reading.names.sides import plain, side_of
from derivations.repairs import SLIPS
from derivations.steps import Doubt


def of_symbols(case: Case) -> Iterator[Doubt]:
    changed = premises.changed(*case.survey.sides)
    sources = case.known.sources(*(side_of([use.token]) for use in case.uses if stem(use.key.base) in changed))
    for name, symbol in case.found.symbols.items():
        if name in case.claim.free and "arbitrary" not in symbol.note.adjectives:
            yield from _of_any(case, name, symbol)
            yield from _of_changed(case, name, symbol) if stem(symbol.key.base) in changed | stems(sources) else ()
    for use in () if case.survey.position else case.uses:
        if use.call and base_text(use.call.body) and (fact := case.known.definition(use)) and not fact.head.call:
            yield Doubt(f"{use.key.latex()} may now be a function", SLIPS)


def _of_any(case: Case, name: t.Name, symbol: Symbol) -> Iterator[Doubt]:
    written, calls = symbol.key.latex(), [use.call for use in case.uses if symbol.key.covers(use.key)]
    if name.random and not _is_known_by_chance(case, name, symbol):
        yield Doubt(f"{written} may have moments that are not stated")
    if name.random and symbol.note.law and _is_stale(case, symbol):
        yield Doubt(f"the law of {written} may no longer hold")
    if name.inputs and any(isinstance(node, t.Indicator) and t.bare_random(node) for node in t.walk(case.claim)):
        yield Doubt(f"{written} may be a distribution function", SLIPS)
    if calls and all(calls) and not name.inputs and not case.is_described(symbol):
        worded = any(word(part or "") for part in symbol.key.lower)
        factor = not worded and all(call and isinstance(call.body, Sum) for call in calls)
        yield Doubt(f"{written} may be a function", () if factor else SLIPS)
    if name.shape[1] != t.ONE and _changes_square(case.link, symbol.key):
        yield Doubt(f"{written} may be orthogonal or idempotent")


def _is_stale(case: Case, symbol: Symbol) -> bool:
    """Whether a probability has none of its law's parameters, or that law was stated long ago."""
    parameters = stems(variables(symbol.note.law)) if symbol.note.law else set()
    apart = parameters and parameters.isdisjoint(stems(case.uses))
    return has(case.claim, t.Indicator, t.Density) and (bool(apart) or case.known.is_old(symbol.note.origin, FRESH))


def _is_known_by_chance(case: Case, name: t.Name, symbol: Symbol) -> bool:
    """Whether a random name has a law, or has stated moments and is alone or independent."""
    if any(isinstance(item.claim, t.Distributed) and item.claim.name is name for item in case.reading.context):
        return True
    if "unread-law" in symbol.note.adjectives:
        return False
    facts = (fact for trial, _ in case.survey.found for fact in trial.facts if not fact.support)
    has_moments = any(use.key == symbol.key and use.has("averaged") for fact in facts for use in fact.uses)
    alone = [other for other in case.claim.free if other.random] == [name] and not name.ranges
    return has_moments and (alone or not symbol.note.adjectives.isdisjoint({"independent", "iid"}))


def _of_changed(case: Case, name: t.Name, symbol: Symbol) -> Iterator[Doubt]:
    written, note, is_equation = symbol.key.latex(), symbol.note, case.link.sign.text in EQUALS
    if "binary" in note.adjectives and any(_squares(side, symbol.key) for side in case.survey.sides):
        yield Doubt(f"{written} may equal its own square", ("exponent",))
    if "special" in note.adjectives and not (name.inputs and is_equation):
        yield Doubt(f"the text says more of {written} than is read")
    on_both = all(name in side.free for side in case.claim.children[:2])
    generic = note.signature or any(use.has("rate") for use in case.uses if symbol.key.covers(use.key))
    shown = any(symbol.key.covers(use.key) for use in case.uses)
    alike = _has_same_calls(case.link, symbol.key) and (shown or on_both)
    if name.inputs and not alike and not (is_equation and on_both and generic):
        yield Doubt(f"{written} may be a particular function", () if on_both else SLIPS)
    namesakes = [use.key.lower for use in case.known.names(*case.survey.sides) if use.key.base == symbol.key.base]
    listed = any(namesakes) and has(case.claim, t.Blocks) and not on_both
    family = any(other.arity for other in case.found.symbols.values() if other.key.base == symbol.key.base)
    if not symbol.key.parts and (listed or (family and any(namesakes))):
        yield Doubt(f"{written} may be made of its namesakes with indices")


def _is_fixed(case: Case, name: t.Name) -> bool:
    """Whether it is an array, or a number that the text bounds."""
    symbol = case.found.symbols.get(name)
    return symbol is None or bool(symbol.rank) or case.is_described(symbol)


def _labels(case: Case, test: t.Relation) -> list[t.Name]:
    """The real names, with no stated range, that an indicator tests for one exact value."""
    tested = test.free if test.sign in ("=", "!=") else ()
    return [name for name in tested if name.field == "real" and not name.random and not _is_fixed(case, name)]


def of_terms(case: Case) -> Iterator[Doubt]:
    special = any("special" in symbol.note.adjectives for symbol in case.found.symbols.values())
    for node in t.walk(case.claim):
        match node:
            case t.Derivative() if any(name.random for name in node.variable.free):
                yield Doubt("a mean may stand for a function of its parameter", SLIPS)
            case t.Optimum() if any(name.field == "real" and not _is_fixed(case, name) for name in node.free):
                yield Doubt("the formula for an optimum may hold only for some values")
            case t.Det() if t.PI in t.walk(case.claim) and not node.args[0].shape[0].free.keys().isdisjoint(
                case.found.unknown
            ):
                yield Doubt("a count may be the size of a matrix")
            case t.Use(name) if name.inputs and name.latex.startswith("E") and any(each.random for each in node.free):
                yield Doubt(f"{name.latex} may be a mean", SLIPS)
            case t.Indicator(t.Relation() as test) if labels := _labels(case, test):
                yield Doubt(f"{labels[0].latex} may take only a few values, as a label does")
            case t.Limit() if special:
                yield Doubt("a limit may rest on bounds that are said in words", SLIPS)
            case t.Pow(base, exponent) if base.complex_valued and exponent.free:
                yield Doubt("an exponent may be an integer")
            case t.Reduce(_, index, lower, upper, body) if lower.free and index not in body.free and upper.free:
                yield Doubt("a sum may have its limits in order")


def _has_same_calls(link: Link, key: Key) -> bool:
    """Whether both sides take a function at the same points, with derivatives or without."""

    def points(side: Side) -> set[tuple[str, ...]]:
        return {plain(arguments(side, use)) for use in mentions(side) if key.covers(use.key)}

    return points(link.left) == points(link.right)


def _changes_square(link: Link, key: Key) -> bool:
    """Whether a matrix stands next to itself on one side more often than expanding a product explains."""
    before, after = (_squares(side, key) for side in (link.left, link.right))
    terms = [len(split(side.tokens, {"+", "-"})) for side in (link.left, link.right)]
    return before > after or (before < after and terms[1] <= terms[0])


def _squares(side: Side, key: Key) -> int:
    """How often a name is squared, or stands next to itself within one bracket."""
    uses = variables(side)
    said = texts(side.tokens)
    places = [
        side.tokens.index(use.token) if key.covers(use.key) and use.token in side.tokens else None for use in uses
    ]
    beside = (said[a:b] for a, b in pairwise(places) if a is not None and b is not None)
    squared = sum(key.covers(use.key) and texts(use.node.sup) == ("2",) for use in uses)
    return squared + sum(")" not in between for between in beside)
