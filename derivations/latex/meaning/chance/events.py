"""Events, each as the term that is 1 if it happens and 0 if not."""

from functools import reduce

from msgspec.structs import replace

from derivations.latex.errors import Unreadable
from derivations.latex.heads import key
from derivations.latex.meaning.algebra import multiplied
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.meaning.conditions import indicator
from derivations.latex.meaning.names import lookup
from derivations.latex.meaning.reductions import reduced
from derivations.latex.parse import parse
from derivations.latex.syntax import (
    Bracket,
    Chain,
    Command,
    Item,
    Listing,
    Product,
    Scripted,
    Symbol,
    Syntax,
    Unparsed,
    base_text,
    descend,
    product_of,
    scripted,
)
from derivations.latex.tokens import Token, outermost
from derivations.terms import ONE, ZERO, Indicator, Mul, Term, Use
from derivations.terms.build import equal

_COMPLEMENTS = ("c", "C", r"\complement")
_QUANTIFIERS = {r"\exists": r"\bigcup", r"\forall": r"\bigcap"}


class Event(Syntax, frozen=True):
    """An event, or its complement, in the place of a value."""

    node: Syntax
    happens: bool = True


def _unbarred(node: Syntax) -> Scripted | None:
    written, text = scripted(node), base_text(node)
    return replace(written, base=Symbol(Token(text[5:-1]))) if text.startswith(r"\bar{") else None


def _named(attempt: Attempt, node: Syntax) -> bool:
    found = lookup(attempt, replace(scripted(node), sup=())) if base_text(node) else None
    return (found.binding.kind == "event") if found else bool((plain := _unbarred(node)) and _named(attempt, plain))


def has_events(attempt: Attempt, node: Syntax) -> bool:
    """Whether it is made of declared events, rather than of values that may be their probabilities."""
    match node:
        case Bracket("(" | "{", inner) | Command(r"\bar", (inner,)) | Scripted(Bracket() | Command() as inner):
            return has_events(attempt, inner)
        case Listing(parts):
            return any(has_events(attempt, part) for part in parts)
        case Product(items):
            return has_events(attempt, items[base_text(items[0].node) in (r"\bigcup", r"\bigcap", r"\neg")].node)
    return _named(attempt, node)


def is_event(attempt: Attempt, node: Syntax) -> bool:
    return has_events(attempt, node) or any(isinstance(part, Chain) for part in descend(node))


def happening(attempt: Attempt, node: Event) -> Term:
    return event(attempt, node.node) if node.happens else 1 - event(attempt, node.node)


def event(attempt: Attempt, node: Syntax) -> Term:
    match node:
        case Bracket("(" | "[" | "{" | r"\{", inner):
            return event(attempt, inner)
        case Unparsed(tokens) if tokens and tokens[0].text in _QUANTIFIERS:
            cuts = [place for place, text in outermost(tokens) if text == ":"] or [
                place for place, text in outermost(tokens) if text == ","
            ]
            if cuts:
                operator = Scripted(Symbol(Token(_QUANTIFIERS[tokens[0].text])), tokens[1 : cuts[-1]])
                return event(
                    attempt, Product((Item("", operator), Item("", Bracket("(", parse(tokens[cuts[-1] + 1 :])))))
                )
        case Listing() if has_events(attempt, node) or not all(
            isinstance(part, Chain) or base_text(part) for part in node.parts
        ):
            return _combined(attempt, node)
        case Command(r"\bar", (inner,)):
            return 1 - event(attempt, inner)
        case Scripted(base, sub, sup, 0) if key(sup) in _COMPLEMENTS:
            return 1 - event(attempt, Scripted(base, sub) if sub else base)
        case Product((first, *rest)):
            return _of_product(attempt, first.node, rest)
    if base_text(node) in (r"\emptyset", r"\Omega") and lookup(attempt, scripted(node)) is None:
        return ONE if base_text(node) == r"\Omega" else ZERO
    if not _named(attempt, node):
        return indicator(attempt, node)
    if (found := lookup(attempt, scripted(node))) is None:
        return 1 - event(attempt, _unbarred(node) or node)
    if any(found.match[1:]):
        raise Unreadable("an event has no power and no entries")
    name = found.binding.name
    attempt.guess(*found.binding.guesses)
    attempt.used.append(name)
    return Use(name, tuple(attempt.index(*pair) for pair in zip(found.match.indices, name.ranges, strict=True)))


def _combined(attempt: Attempt, node: Listing) -> Term:
    """An intersection binds more tightly than a union, and a comma less."""
    for separator in (",", r"\lor", r"\setminus", r"\land"):
        if separator in node.separators:
            cut = len(node.separators) - node.separators[::-1].index(separator)
            halves = (node.parts[:cut], node.separators[: cut - 1]), (node.parts[cut:], node.separators[cut:])
            a, b = (event(attempt, Listing(parts, signs) if signs else parts[0]) for parts, signs in halves)
            return a + b - a * b if separator == r"\lor" else a * (1 - b) if separator == r"\setminus" else a * b
    raise Unreadable("events are joined by \\cup, \\cap and \\setminus")


def _of_product(attempt: Attempt, first: Syntax, rest: list[Item]) -> Term:
    operator = base_text(first)
    if operator == r"\neg":
        return 1 - event(attempt, product_of(rest))
    if operator not in (r"\bigcup", r"\bigcap"):
        return reduce(Mul, (event(attempt, node) for node in (first, *(item.node for item in rest))))
    some = operator == r"\bigcup"
    count = multiplied(attempt, reduced(attempt, "sum", scripted(first), [Item("", Event(product_of(rest), some))]))
    return Indicator(count > 0 if some else equal(count, 0))
