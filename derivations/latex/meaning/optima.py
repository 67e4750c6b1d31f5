"""That a value is where a function is least or greatest, or that two extremes agree."""

from derivations.latex.errors import Unreadable
from derivations.latex.heads import Head
from derivations.latex.meaning.algebra import fitted
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.meaning.chance.named import law_of_name
from derivations.latex.meaning.names import lookup
from derivations.latex.meaning.tabled import operator_name
from derivations.latex.parse import parse
from derivations.latex.scope import Binding
from derivations.latex.syntax import Chain, Scripted, Sum, Syntax, base_text, items_of, product_of, scripted
from derivations.latex.tokens import texts
from derivations.terms import And, At, Claim, Distributed, ForAll, Implies, Name, Relation, Trait
from derivations.terms.laws import within


def _extreme(node: Syntax) -> tuple[str, Scripted, Syntax] | None:
    """Of max, min, arg max or arg min: which it is, the operator with its subscript, and the objective."""
    (sign, first), *others = node.terms if isinstance(node, Sum) else (("+", node),)
    items = items_of(first)
    count = 1 + (operator_name(items[0].node) == "arg")
    name = "".join(operator_name(item.node) for item in items[:count])
    known = name.removeprefix("arg") in ("max", "min")
    if sign != "+" or not known or not items[count:] or not scripted(items[count - 1].node).sub:
        return None
    objective = product_of([items[count]._replace(operator=""), *items[count + 1 :]])
    return name, scripted(items[count - 1].node), Sum((("+", objective), *others)) if others else objective


def optimum(node: Syntax) -> tuple[str, Scripted, Syntax] | None:
    found = _extreme(node)
    return (found[0][3:], *found[1:]) if found and found[0].startswith("arg") else None


def same_objective(attempt: Attempt, left: Syntax, right: Syntax) -> Claim | None:
    """Two extremes over one declared variable or distribution agree if their objectives do, though not only then."""
    first, second = _extreme(left), _extreme(right)
    if not first or not second or texts(first[1].sub) != texts(second[1].sub) or first[1].sup or second[1].sup:
        return None
    variable = parse(first[1].sub)
    found = lookup(attempt, scripted(variable)) if base_text(variable) else None
    opposite = {first[0], second[0]} == {"argmax", "argmin"}
    if (
        not found
        or found.binding.guesses
        or found.binding.name.field != "real"
        or not (opposite or first[0] == second[0])
    ):
        return None
    attempt.inexact = "its objectives differ, but their optima may agree"
    own, other = attempt.term(first[2]), attempt.term(second[2])
    return Relation(own, "=", -other if opposite else other)


def attained(attempt: Attempt, left: Syntax, right: Syntax) -> Claim | None:
    """The value is allowed, and no other that is allowed does better."""
    if (found := optimum(left) or optimum(right)) is None or (optimum(left) and optimum(right)):
        return None
    which, operator, objective = found
    region, value = parse(operator.sub), attempt.term(right if optimum(left) else left)
    letter = region.sides[len(region.sides) == 3] if isinstance(region, Chain) else region
    if not base_text(letter):
        raise Unreadable(f"arg {which} is read over one variable")
    known = lookup(attempt, scripted(letter))
    if known and (
        any(known.match) or known.binding.values or known.binding.name.inputs or known.binding.name.body is not None
    ):
        raise Unreadable(f"arg {which} is read over a whole variable that is not defined")
    rival = known.binding if known else Binding(Head.of(scripted(letter)), Name(base_text(letter), value.shape))
    name = rival.name
    if name in value.free:
        raise Unreadable(f"{name.latex} is both the variable of arg {which} and a part of its value")
    with attempt.binding(rival):
        body = attempt.term(objective)
        whole = (
            isinstance(region, Chain)
            and region.signs == (r"\in",)
            and base_text(region.sides[1]) == r"\mathbb{R}"
            and not scripted(region.sides[1]).sub
        )
        allowed = (attempt.claim(region),) if isinstance(region, Chain) and not whole else ()
    declared = [item.claim for item in attempt.scope.hypotheses if name in item.claim.free]
    if name.field != "real" or any(isinstance(claim, Trait | ForAll) for claim in declared):
        raise Unreadable(f"arg {which} is read over real values between bounds")
    law = law_of_name(attempt, name)
    bounds = [*allowed, *(claim for claim in declared if not isinstance(claim, Distributed))]
    bounds += within(law.law, name.use, law.parameters) if law is not None else []
    value = fitted(attempt, [name.use, value], spread=False)[1]

    def there(claim: Claim) -> Claim:
        return claim.map(lambda part: there(part) if isinstance(part, Claim) else At(name, value, part))

    best = Relation(At(name, value, body), ">=" if which == "max" else "<=", body)
    return And((*map(there, bounds), Implies(And(allowed), best) if allowed else best))
