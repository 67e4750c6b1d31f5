"""What a link claims, under each reading of its ambiguities."""

from collections.abc import Callable
from functools import lru_cache
from itertools import product

from msgspec.structs import replace

from derivations.latex.errors import Unreadable
from derivations.latex.heads import Head, latex_of
from derivations.latex.layout import Link
from derivations.latex.meaning.algebra import fitted
from derivations.latex.meaning.antiderivatives import antiderivative, is_indefinite
from derivations.latex.meaning.approximations import approximation, is_open_ended, open_ended
from derivations.latex.meaning.attempt import POSITIVE, Attempt
from derivations.latex.meaning.chance.events import event, has_events
from derivations.latex.meaning.chance.means import conditions
from derivations.latex.meaning.chance.named import defined_law, is_named, law_of_name, named_law
from derivations.latex.meaning.chance.statistics import conditioned
from derivations.latex.meaning.chance.widths import for_densities, needs_true_widths
from derivations.latex.meaning.conditions import compared, has_both_signs
from derivations.latex.meaning.hypotheses import for_all, ranging_in_premise, side_conditions
from derivations.latex.meaning.names import check_untied, lookup, varied
from derivations.latex.meaning.optima import same_objective, with_optimiser
from derivations.latex.meaning.orders import has_orders, with_orders
from derivations.latex.meaning.rounding import Decimals, roundings
from derivations.latex.parse import COMPARISONS, ORDERS
from derivations.latex.scope import Binding
from derivations.latex.syntax import (
    Bracket,
    Chain,
    Integration,
    Numeral,
    Quotient,
    Sum,
    Syntax,
    base_text,
    descend,
    parts_of,
    scripted,
)
from derivations.latex.typography import word
from derivations.steps import Reading
from derivations.terms import (
    ONE,
    And,
    Claim,
    Distributed,
    Filled,
    Follows,
    ForAll,
    Hypothesis,
    Iff,
    Implies,
    Misshapen,
    Name,
    Or,
    Relation,
    ShapeError,
    UpTo,
    bare_random,
    relevant,
)

MAX_READINGS = 6
HISTOGRAM = "it fails for a histogram, but may hold for every density"
_NOT_CLAIMS = {
    "": "there is no step here: no relation sign, or only a condition",
    r"\gets": "this is an assignment, which is not a claim to check",
    r"\in": "this states membership, which is not a claim to check",
    r"\overset{!}{=}": "this is a condition, which is not a claim to check",
}
_NO_LIMIT = "an approximation is checked only in a limit that `as` or its sentence states, or among decimals"


def readings(attempt: Attempt, read: Callable[[Attempt], list[Claim]]) -> list[Reading]:
    """The likeliest reading, then those in which ambiguities take their other meaning. Ill-shaped ones come last."""
    first, notes = _read(attempt, read)
    choices = [frozenset([note]) for note in notes] + ([frozenset(notes)] if len(notes) > 1 else [])
    found = list(first)
    for flipped in choices[: MAX_READINGS - 1]:
        memory = replace(attempt.memory, solved={}, implicit=dict(attempt.memory.implicit))
        memory.begin_step()
        try:
            others = _read(attempt.afresh(memory, flipped), read)[0]
        except Unreadable:
            continue
        found += [other for other in others if all(other.claim != known.claim for known in found)]
    return [reading for reading in found if not isinstance(reading.claim, Misshapen)] or found[:1]


def _read(attempt: Attempt, read: Callable[[Attempt], list[Claim]]) -> tuple[list[Reading], list[str]]:
    try:
        claims, attempt = attempt.settle(read)
    except ShapeError as error:
        if attempt.holes_in(*sum(error.clashes, ())):
            raise Unreadable(f"{error}, with the size of I, 1 or 0 unknown") from error
        claims = [Misshapen(str(error), error.clashes)]
    scope = attempt.scope
    context = (*scope.hypotheses, *attempt.hypotheses)
    if attempt.integrated or scope.has_distributions:
        claims, context = for_densities(attempt, claims, context)
    found: list[Reading] = []
    for claim in claims:
        doubtful = relevant(context, claim) if scope.doubts else ()
        guesses = (*attempt.guesses, *(note for item in doubtful for note in scope.doubts.get(item.label, ())))
        histogram = scope.has_distributions and needs_true_widths(attempt, claim)
        inexact = attempt.sufficient.get(claim, attempt.inexact or HISTOGRAM * histogram)
        weaker, spare = attempt.weaker.get(claim, ""), bool(found) and claim in attempt.sufficient
        guesses = tuple(dict.fromkeys(guesses))
        found.append(Reading(claim, context, guesses, inexact=inexact, weaker=weaker, partial=spare))
    return found, list(attempt.ambiguities)


def claims_of(link: Link, attempt: Attempt) -> list[Claim]:
    """The claims of which any one is enough."""
    sign = link.sign.text
    if link.after:
        raise Unreadable(f"after `{link.after}` this may be a claim or a condition; write `and` or `if` to say which")
    if sign == r"\approx" and not (attempt.scope.limit or "." in link.expanded or has_orders(attempt, link)):
        raise Unreadable(_NO_LIMIT)
    if sign in _NOT_CLAIMS:
        raise Unreadable(_NOT_CLAIMS[sign], f"let {link.written}" if sign == r"\in" else "")
    premises = [claim for tokens in link.conditions for claim in side_conditions(attempt, tokens)]
    claims = _inference(link, attempt) if link.is_arrow else _comparison(link, attempt)
    for premise in premises:  # an index that only the condition has ranges over all its values
        free = tuple(name for name in premise.free if name in attempt.spans and name not in claims[0].free)
        attempt.hypotheses.append(
            Hypothesis("the condition beside the step", ForAll(free, premise) if free else premise)
        )
    for claim in claims:
        counted = attempt.dotted and sum(name.within == POSITIVE for name in claim.free) > len(attempt.holes_in(claim))
        attempt.fill_holes(claim, claim.left.shape if isinstance(claim, Relation) and not counted else ())
    for head in attempt.unbounded:
        binding = attempt.scope.get(head) or attempt.memory.implicit.get(head)
        if binding and binding.name in claims[0].free and not binding.name.random and _is_alone(link, head):
            return [antiderivative(attempt, link)]
    return claims


def _is_alone(link: Link, head: Head) -> bool:
    """Whether an integral over this name stands outside every denominator, where it would be a normaliser."""
    nodes = list(descend((link.left.tree, link.right.tree)))
    below = {id(part) for node in nodes if isinstance(node, Quotient) for part in descend(node.denominator)}
    integrals = (node for node in nodes if isinstance(node, Integration) and not node.lower and id(node) not in below)
    return any(base_text(variable) == head.base for node in integrals for variable in node.variables)


def _inference(link: Link, attempt: Attempt) -> list[Claim]:
    """The arrow between statements about all the values that they range over, if any, and then value by value."""
    if link.sign.text == r"\implies" and isinstance(premise := link.left.tree, Chain) and premise.signs == (r"\sim",):
        with attempt.binding(*_supposed(attempt, *premise.sides)):
            conclusion = link.right.tree
            if isinstance(conclusion, Chain) and conclusion.signs == (r"\sim",):
                return [_follows(attempt, *conclusion.sides)]
            return [attempt.claim(conclusion)]
    left, right = attempt.claim(link.left.tree), attempt.claim(link.right.tree)
    if link.sign.text == r"\impliedby":
        left, right = right, left
    arrow = Iff if link.sign.text == r"\iff" else Implies
    ranging = ranging_in_premise(attempt, left, right)
    ranging |= ranging_in_premise(attempt, right, left) if arrow is Iff else set()
    whole = arrow(for_all(attempt, left, ranging), for_all(attempt, right, ranging) if arrow is Iff else right)
    if arrow is Implies and whole != (pointwise := arrow(left, right)):
        attempt.sufficient[pointwise] = "its premise is needed at other values too"
    return list(dict.fromkeys([whole, arrow(left, right)]))


def _supposed(attempt: Attempt, subject: Syntax, source: Syntax) -> list[Binding]:
    """A name that has the law in a premise, unless it is declared with that law."""
    found = lookup(attempt, scripted(subject)) if base_text(subject) else None
    law, parameters, shape = named_law(attempt, source, found.binding.name.shape if found else None)
    own = law_of_name(attempt, found.binding.name) if found else None
    if own is not None and (own.law, own.parameters) == (law, parameters):
        return []
    if not base_text(subject) or (found and (any(found.match) or attempt.scope.is_seen(found.binding.name))):
        raise Unreadable("a law in a premise is read only of a name that nothing else depends on")
    name = Name(latex_of(scripted(subject)), shape, random=True)
    attempt.hypotheses.append(Hypothesis("the law in the premise", Distributed(name, law, parameters)))
    return [Binding(Head.of(scripted(subject)), name)]


def _comparison(link: Link, attempt: Attempt) -> list[Claim]:
    sign, left, right = link.sign.text, link.left.tree, link.right.tree
    attempt.sides = left, right
    lawful = sign == r"\sim" and (is_named(right) or defined_law(attempt, right) is not None)
    if not lawful and has_orders(attempt, link):
        return with_orders(attempt, link)
    if sign in (r"\approx", r"\sim") and not lawful and (found := approximation(attempt, link)):
        return found
    if sign == r"\sim":
        return [_follows(attempt, left, right)]
    if is_indefinite(link):
        return [antiderivative(attempt, link)]
    if sign == "=" and attempt.scope.stand_ins is None and (enough := same_objective(attempt, left, right)) is not None:
        try:
            return [*_related(attempt, left, sign, right), enough]
        except Unreadable:
            return [enough]
    if sign in ("=", r"\subset", r"\subseteq") and (has_events(attempt, left) or has_events(attempt, right)):
        return [Relation(event(attempt, left), "=" if sign == "=" else "<=", event(attempt, right))]
    if sign == r"\propto":
        return [_up_to(attempt, left, "factor", right)]
    if sign not in (*COMPARISONS, *ORDERS, r"\approx", r"\equiv", ":=", "=:"):
        raise Unreadable(f"the sign {sign} is not read")
    said = link.left.said | link.right.said
    if (
        sign == "="
        and any(map(_is_constant, said))
        and not any(text in attempt.scope.bindings for text in said if _is_constant(text))
    ):
        return [_up_to(attempt, _without_constant(left), "summand", _without_constant(right))]
    if sign == "=" and said.isdisjoint((r"\pm", r"\mp")) and (is_open_ended(left) or is_open_ended(right)):
        return open_ended(attempt, left, right)
    if said.isdisjoint((r"\pm", r"\mp")):
        return _related(attempt, left, sign, right)
    if sign == "=" and (ends := _interval(attempt, link, left, right)):
        bounds = []
        for plus, end in zip((False, True), ends, strict=True):
            attempt.plus = plus
            bounds.append(_related(attempt, left, sign, end))
        return list(map(And, product(*bounds)))
    either = []
    for attempt.plus in (True, False):
        either.append(_related(attempt, left, sign, right))
    each = has_both_signs(left) or sign == r"\ne"
    return [And(pair) if each else Or(pair) for pair in zip(*either, strict=False)]


def _interval(attempt: Attempt, link: Link, left: Syntax, right: Syntax) -> tuple[Syntax, ...]:
    """The two ends in a ± b = (c, d), where a and b are scalars."""
    ends = parts_of(right.body) if isinstance(right, Bracket) and right.kind in ("(", "[") else ()
    if len(ends) != 2 or r"\mp" in link.left.said or not link.right.said.isdisjoint((r"\pm", r"\mp")):
        return ()
    attempt.plus = True
    return ends if attempt.term(left).is_scalar else ()


def _follows(attempt: Attempt, subject: Syntax, source: Syntax) -> Claim:
    body, given = conditioned(subject)
    if not is_named(source) and defined_law(attempt, source) is None:
        raise Unreadable("this states an order of growth, or a law that is not read")
    value, (seen, happens) = attempt.term(body), conditions(attempt, given)
    if not bare_random(value):
        raise Unreadable("this states the law of something that is not declared to be random")
    if happens is not None:
        raise Unreadable("a law is read only given the values of variables, and not given an event")
    law, parameters, shape = named_law(attempt, source, value.shape)
    return Follows(fitted(attempt, [Filled(ONE, *shape), value], spread=False)[1], seen, law, parameters)


def _related(attempt: Attempt, left: Syntax, sign: str, right: Syntax) -> list[Claim]:
    """The exact relation, then the ways in which an equation may hold once decimals are rounded."""
    sides = Decimals.of(attempt, left), Decimals.of(attempt, right)
    sign = "=" if sign == "=:" else sign
    if sign == "=" and (best := with_optimiser(attempt, sides[0].value, sides[1].value)) is not None:
        return [best]
    claims = [] if sign == r"\approx" else [compared(attempt, sides[0].value, sign, sides[1].value)]
    claims += roundings(attempt, *sides) if sign in ("=", r"\approx") else ()
    if not claims:
        raise Unreadable(_NO_LIMIT)
    return claims


# Up to a constant


@lru_cache(maxsize=1024)
def _is_constant(text: str) -> bool:
    return word(text).lower().rstrip(".") in ("const", "constant", "constants", "cst", "cte")


def _without_constant(node: Syntax) -> Syntax:
    terms = node.terms if isinstance(node, Sum) else (("+", node),)
    kept = tuple(pair for pair in terms if not _is_constant(base_text(pair[1])))
    return node if len(kept) == len(terms) else Sum(kept) if kept else Numeral("0")


def _up_to(attempt: Attempt, left: Syntax, kind: str, right: Syntax) -> Claim:
    a, b = fitted(attempt, [attempt.term(left), attempt.term(right)], spread=False)
    vary = varied(attempt)
    if not vary:
        shared = [name.latex for name in a.free if name in b.free and name.field != "integer"]
        raise Unreadable("nothing says what the constant is free of", f"vary {', '.join(shared[:1])}" if shared else "")
    for name in vary:
        check_untied(attempt, name, a, b)
    return UpTo(a, "factor" if kind == "factor" else "summand", b, vary)
