"""Integrals, limits and evaluation bars."""

from collections.abc import Sequence
from typing import Literal

from msgspec.structs import replace

from derivations.latex.errors import Unreadable
from derivations.latex.meaning.algebra import fitted, multiplied
from derivations.latex.meaning.attempt import Attempt, Factor
from derivations.latex.meaning.chance.distributions import outcome, parts
from derivations.latex.meaning.chance.observations import as_value, without_value
from derivations.latex.meaning.chance.sequences import Part, summed
from derivations.latex.meaning.letters import free_letters
from derivations.latex.meaning.names import check_unlayered, check_untied, is_known, lookup, variable
from derivations.latex.meaning.time import is_real_scalar
from derivations.latex.meaning.uses import is_function
from derivations.latex.parse import parse
from derivations.latex.scope import Binding
from derivations.latex.syntax import (
    Chain,
    Evaluated,
    Integration,
    Item,
    Scripted,
    Symbol,
    Syntax,
    base_text,
    parts_of,
    scripted,
)
from derivations.latex.tokens import Token, Tokens, split, texts
from derivations.terms import (
    INFINITY,
    ONE,
    At,
    Integral,
    Limit,
    Name,
    Neg,
    Term,
    Use,
    bare_random,
)

Side = Literal["+", "-", ""]
ARROWS: dict[str, Side] = {r"\to": "", r"\downarrow": "+", r"\searrow": "+", r"\uparrow": "-", r"\nearrow": "-"}


def integral(attempt: Attempt, node: Integration) -> Term:
    if attempt.primitives is not None and not node.lower and len(node.variables) == 1:
        body = attempt.term(node.body)
        primitive = Name("an indefinite integral", body.shape)
        attempt.primitives[primitive] = body, attempt.term(node.variables[0])
        return primitive.use
    if not node.lower and (members := parts(attempt, node.variables)) and any(each.members for each in members):
        attempt.integrated |= {each.binding.values for each in members if each.binding.values}
        return summed(members, attempt.term(node.body))
    bound = [_integrated(attempt, part, node) for part in node.variables]
    limits = _limits(attempt, node)
    attempt.memory.integrand = node.variables[0]
    with attempt.binding(*bound):
        body = attempt.term(node.body)
    tables = {name for each in attempt.scope if each.is_law for name in each.name.free}
    if any(each.values for each in bound) and not any(
        name in tables and name.ranges for name in body.free.keys() - {each.values for each in attempt.scope}
    ):
        bound = [
            Binding(each.head, Name(each.name.latex, each.values.shape)) if each.values else each for each in bound
        ]
        with attempt.binding(*bound):  # no density is in it, so it is an ordinary integral
            body = attempt.term(node.body)
    for binding in bound:
        name = binding.name
        if binding.values and limits is None:
            body = summed([Part(binding)], body)
            attempt.integrated |= {binding.values} if binding.values else set()
        elif name.field != "real":
            raise Unreadable(f"{name.latex} is not a real variable, so it cannot be integrated over")
        elif limits is None and (marginal := without_value(body, name)) is not None:
            body = marginal
        else:
            check_untied(attempt, name, body)
            if isinstance(origin := binding.origin, Use) and not origin.indices and origin.name in bare_random(body):
                body = At(origin.name, name.use, body)  # a definition uses it
            elif not node.lower and origin is None:
                attempt.unbounded.append(binding.head)
            body = Integral(name, *(limits or binding.interval or (Neg(INFINITY), INFINITY)), body)
    return body


def _integrated(attempt: Attempt, part: Syntax, node: Integration) -> Binding:
    """The variable of an integral. Over R^n, or in bold, an undeclared one is a vector."""
    if outcome(attempt, part) is None and (value := as_value(attempt, part)):
        return value
    binding = variable(attempt, part)
    region = scripted(parse(node.lower)) if texts(node.lower[:1]) == (r"\mathbb{R}",) else None
    if region and region.sup and texts(region.sup) != ("+",) and len(node.variables) == 1:
        rows = attempt.size(parse(region.sup))
    elif binding.kind == "default" and r"\mathbf" in binding.head.base:
        rows = attempt.hole(part)
    else:
        return binding
    return (
        binding if binding.name.shape == (rows, ONE) else Binding(binding.head, Name(binding.name.latex, (rows, ONE)))
    )


def _limits(attempt: Attempt, node: Integration) -> tuple[Term, Term] | None:
    """The limits, or nothing if the variable takes all its values."""
    region = parse(node.lower) if node.lower else None
    if region and node.upper:
        if len(node.variables) > 1:
            raise Unreadable("one pair of limits stands for several variables")
        lower = region.sides[1] if isinstance(region, Chain) and region.signs == ("=",) else region
        return attempt.term(lower), attempt.term(parse(node.upper))
    said = texts(node.lower)
    if said[:1] == (r"\mathbb{R}",) and "+" not in said and "_" not in said:
        return Neg(INFINITY), INFINITY
    named = said in ((), (base_text(node.variables[0]),)) or (
        len(said) == 1 and bool(outcome(attempt, node.variables[0]) or as_value(attempt, node.variables[0]))
    )
    if node.upper or not named:
        raise Unreadable("an integral is read between two limits, or over all values")
    return None


def approached(attempt: Attempt, point: Tokens) -> tuple[Term, Side]:
    """The point after an arrow, and the side that a sign after it gives."""
    for ending in (("^", "{", "+", "}"), ("^", "{", "-", "}"), ("^", "+"), ("^", "-"), ("+",), ("-",)):
        if texts(point[-len(ending) :]) == ending:
            return attempt.term(parse(point[: -len(ending)])), "+" if "+" in ending else "-"
    return attempt.term(parse(point)), ""


def limit(attempt: Attempt, node: Scripted, rest: Sequence[Item]) -> list[Factor]:
    parts = split(node.sub, ARROWS)
    if len(parts) != 2 or not rest or node.sup:
        raise Unreadable("a limit is written \\lim_{x \\to a}")
    (target, side), letter = approached(attempt, parts[1]), parse(parts[0])
    side = side or ARROWS[node.sub[len(parts[0])].text]
    counting = target == INFINITY and base_text(letter) in tuple("ijklmnKMNT")
    binding = variable(attempt, letter, "integer" if counting else "real")
    if binding.interval and not side and target in binding.interval and target not in (INFINITY, Neg(INFINITY)):
        side = "+" if target == binding.interval[0] else "-"
    with attempt.binding(binding):
        factors = attempt.factors(rest)
    last = max((n for n, item in enumerate(factors) if binding.name in item.term.free), default=0) + 1
    body = multiplied(attempt, factors[:last])
    check_untied(attempt, binding.name, body)
    return [
        Factor("", Limit(binding.name, target, body, side), "big"),
        *factors[last:],
    ]


def evaluated(attempt: Attempt, node: Evaluated) -> Term:
    """The value at a point, or the difference between two."""
    if not node.sub:
        raise Unreadable("an evaluation bar has no point")
    if node.sup:
        lower, upper = parse(node.sub), parse(node.sup)
        named = lower.sides[0] if isinstance(lower, Chain) else attempt.memory.integrand
        evident = named is None
        named = named or _evident_variable(attempt, node)
        ends = (end.sides[-1] if isinstance(end, Chain) else end for end in (upper, lower))
        top, bottom = (_at(attempt, [Chain((named, end), ("=",))], node.body) for end in ends)
        if evident and not (isinstance(top, At | Limit) and top.variable in top.body.free):
            raise Unreadable(_UNNAMED)
        return top - bottom
    return _at(attempt, parts_of(parse(node.sub)), node.body)


_UNNAMED = "an evaluation bar does not name its variable; write |_{x=a}^{b}"


def _evident_variable(attempt: Attempt, node: Evaluated) -> Syntax:
    """The only real scalar in the body, or the only one that is neither in a limit nor free elsewhere in the step."""

    def is_variable(token: Token) -> bool:
        found = lookup(attempt, Scripted(Symbol(token)))
        return is_real_scalar(found.binding.name) if found else token.text not in ("e", "i", r"\pi")

    letters = {token.text: token for token in free_letters(attempt, node.body) if is_variable(token)}
    if len(letters) > 1:
        taken = [*node.sub, *node.sup, *(token for side in attempt.sides for token in free_letters(attempt, side))]
        letters = {text: token for text, token in letters.items() if text not in texts(taken)}
    if len(letters) != 1:
        raise Unreadable(_UNNAMED)
    return Symbol(*letters.values())


def _at(attempt: Attempt, settings: Sequence[Syntax], body: Syntax) -> Term:
    pairs: list[tuple[Binding, Term]] = []
    for setting in settings:
        if not isinstance(setting, Chain) or setting.signs != ("=",):
            raise Unreadable("an evaluation bar is written |_{x=a}")
        named, value = setting.sides[0], attempt.term(setting.sides[1])
        if is_function(attempt, named) and attempt.term(named) == value:
            continue  # f = f(t) only spells out the argument
        binding = variable(attempt, named)
        if binding.kind == "default" and not is_known(attempt, named):
            binding = binding.renamed(replace(binding.name, shape=value.shape))
        elif binding.kind == "default" and not attempt.guesses:
            raise Unreadable("an evaluation bar can set only a whole variable that is not defined")
        if any(other.name in value.free or binding.name in earlier.free for other, earlier in pairs):
            raise Unreadable("an evaluation bar sets variables in terms of each other")
        pairs.append((binding, fitted(attempt, [Use(binding.name), value], spread=False)[1]))
    with attempt.binding(*(binding for binding, _ in pairs)):
        result = attempt.term(body)
    for binding, value in pairs:
        check_unlayered(attempt, binding.name, result)
        result = (Limit if value in (INFINITY, Neg(INFINITY)) else At)(binding.name, value, result)
    return result
