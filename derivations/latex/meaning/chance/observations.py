"""What is given of random names, and the densities of those that have laws."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from derivations.latex.errors import Unreadable
from derivations.latex.heads import Head, latex_of
from derivations.latex.meaning.algebra import counter
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.meaning.chance.named import law_of_name
from derivations.latex.meaning.chance.parameters import Setting, assigned, at_settings, is_parameter, setting
from derivations.latex.meaning.chance.runs import Run, sides, with_runs
from derivations.latex.meaning.names import kindred, lookup, other_case
from derivations.latex.parse import parse
from derivations.latex.scope import Binding
from derivations.latex.syntax import Bracket, Chain, Numeral, Scripted, Syntax, base_text, descend, parts_of, scripted
from derivations.terms import (
    INFINITY,
    LAWS,
    ZERO,
    Add,
    Apply,
    Density,
    Div,
    Mul,
    Name,
    Neg,
    Number,
    Observed,
    Term,
    Use,
    bare_random,
    free_names,
)

DENSITIES = ("p", "P", r"\mathrm{p}", r"\mathrm{Pr}", r"\mathbb{P}")


def has_laws(attempt: Attempt, term: Term) -> bool:
    """Whether it is random, and only through names that have laws."""
    names = bare_random(term)
    return bool(names) and all(law_of_name(attempt, name) is not None for name in names)


def _random(attempt: Attempt, node: Scripted) -> Term | None:
    """The random term that a name stands for, or that a binder has made it a value of."""
    found = (lookup(attempt, node) or kindred(attempt, node)) if base_text(node) else None
    if found is None or found.binding.kind == "event" or found.binding.name.inputs:
        return None
    if found.binding.origin is not None:
        return None if any(found.match) else found.binding.origin
    return attempt.term(node) if any(name.random for name in found.binding.name.free) else None


def variable_of(attempt: Attempt, node: Syntax) -> Term | None:
    """The random term of which this is a value: itself, or else x of x', or X of x."""
    written = scripted(node)
    plain = replace(written, primes=0)
    options = (_random(attempt, each) for each in dict.fromkeys((written, plain, other_case(plain))))
    return next((each for each in options if each is not None and bare_random(each)), None)


def as_value(attempt: Attempt, node: Syntax) -> Binding | None:
    """A binding for a sum or an integral over the values of a variable that has a law."""
    if (variable := variable_of(attempt, node)) is None or not has_laws(attempt, variable):
        return None
    law = law_of_name(attempt, bare_random(variable)[-1])
    if law is None or not isinstance(variable, Use) or (variable.name.body is not None and law.name not in law.parents):
        return None
    if law.law in ("dirichlet", "multinomial", "wishart"):
        raise Unreadable(f"a sum or an integral over the values of a {law.law} law is not read; write it as a mean")
    ends, discrete = LAWS[law.law].support(*law.parameters), LAWS[law.law].discrete
    if any(name.random or name in law.indices for name in free_names(*ends)):  # the density is 0 beyond them
        ends = (ZERO, INFINITY) if discrete else (-INFINITY, INFINITY)
    written = scripted(node)
    name = Name(latex_of(written), variable.shape, "integer" if discrete else "real")
    return Binding(Head.of(written), name, "index" if discrete else "declared", interval=ends, origin=variable)


def _behind(term: Term) -> Term:
    """The simplest term that is known just when this one is, as τ is with 1/τ."""
    parts = [part for part in term.args if bare_random(part)]
    match term:
        case Use(Name(body=Term() as body), (), ()):
            return inner if isinstance(inner := _behind(body), Use) else term
        case Neg() | Add() | Apply("exp" | "log" | "sqrt") | Mul(Number()) | Div(Number()) | Div(_, Number()):
            return _behind(parts[0]) if len(parts) == 1 and ZERO not in term.args else term
    return term


def _of_run(attempt: Attempt, run: Run) -> list[Observed]:
    if (family := run.family(attempt)) is None:
        raise Unreadable(f"{latex_of(run.head)} is not declared as a family")
    index = counter("i")
    member = Use(family.name, (index,))
    attempt.guess(*family.guesses)
    span = run.span(attempt, family.name.ranges[0])
    return [Observed(member, member, ((index.name, *span),))] if bare_random(member) else []


def observed(attempt: Attempt, node: Syntax | Run, *, given: bool) -> list[Observed] | None:
    """What a part of a list says was seen: nothing if it is not random, and None if it is some other event."""
    if not isinstance(node, Run) and base_text(node) and lookup(attempt, scripted(node)) is None:
        whole = Run(scripted(node))
        node = whole if not whole.head.sub and whole.family(attempt) else node
    if isinstance(node, Run):
        return _of_run(attempt, node)
    if isinstance(node, Chain):
        if node.signs != ("=",):
            return None
        left, value = map(attempt.term, node.sides)
        variable = variable_of(attempt, node.sides[0]) if base_text(node.sides[0]) else left
        seen = variable is not None and bare_random(variable) and not bare_random(value)
        return [Observed(variable, value)] if variable is not None and seen else None
    value, variable = attempt.term(node), variable_of(attempt, node)
    if variable is not None and variable != value:
        return [Observed(variable, value)]
    if not bare_random(value) and attempt.scope.has_laws and setting(attempt, node, value):
        raise Unreadable("another value of a parameter is read only in a density or a mean")
    value = _behind(value) if given else value
    return [Observed(value, value)] if bare_random(value) else []


def settings_in(attempt: Attempt, given: Sequence[Syntax]) -> tuple[list[Setting], list[Syntax]]:
    """The parts of a condition that give parameters other values, and the rest."""
    found: dict[Syntax, Setting | None] = {}
    for node in (each for each in with_runs(given) if attempt.scope.has_laws and not isinstance(each, Run)):
        if isinstance(node, Chain):
            found[node] = assigned(attempt, node)
        elif _is_constant(attempt, node) and variable_of(attempt, node) is None:
            found[node] = setting(attempt, node, attempt.term(node))
    return list(filter(None, found.values())), [node for node in given if not found.get(node)]


def _is_constant(attempt: Attempt, node: Syntax) -> bool:
    names = [scripted(part) for part in descend(node) if base_text(part) and not isinstance(part, Numeral)]
    known = [found.binding for each in names if (found := lookup(attempt, each))]
    plain = all(each.origin is None and each.values is None and each.kind != "event" for each in known)
    return (
        bool(known)
        and plain
        and not any(isinstance(part, Chain) for part in descend(node))
        and not bare_random(attempt.term(node))
    )


def is_density(attempt: Attempt, head: Scripted, call: Bracket | None) -> bool:
    """Whether this is p before variables that have laws. The letter may be a size or a number too."""
    if call is None or call.kind not in "([" or head.sup or head.primes:
        return False
    if base_text(head) not in (*DENSITIES, *["f"] * bool(head.sub)) or not attempt.scope.has_laws:
        return False
    if (found := lookup(attempt, head)) and (found.binding.name.inputs or found.binding.variables or head.sub):
        return False
    try:
        main = with_runs(sides(parse(head.sub) if _names_variables(attempt, head) else call.body)[0])
    except Unreadable:
        return False
    return all(is_lawful(attempt, node, base_text(head)) for node in main)


def _names_variables(attempt: Attempt, head: Scripted) -> bool:
    """Whether it has a subscript, other than a parameter."""
    return bool(head.sub) and not all(is_parameter(attempt, node) for node in parts_of(parse(head.sub)))


def is_lawful(attempt: Attempt, node: Syntax | Run, letter: str = "p") -> bool:
    if isinstance(node, Chain):  # Pr(x = 1) is a mass, and never a density
        variable = variable_of(attempt, node.sides[0]) if node.signs == ("=",) and base_text(node.sides[0]) else None
        laws = [law_of_name(attempt, name) for name in bare_random(variable)] if variable is not None else []
        massive = all(law is not None and (letter == "p" or LAWS[law.law].discrete) for law in laws)
        return bool(laws) and massive and bool(observed(attempt, node, given=False))
    if not isinstance(node, Run) and base_text(node) and (variable := variable_of(attempt, node)) is not None:
        return has_laws(attempt, variable)
    run = node if isinstance(node, Run) else Run(scripted(node)) if base_text(node) and not scripted(node).sub else None
    family = run.family(attempt) if run else None
    return family is not None and has_laws(attempt, Use(family.name, (counter("i"),)))


def density_parts(attempt: Attempt, head: Scripted, call: Bracket) -> tuple[Sequence[Syntax], Sequence[Syntax]]:
    """What stands before and after the bar. In p_X(a) the subscript says what a is a value of."""
    if not _names_variables(attempt, head):
        main, given = sides(call.body)
        return main, [*given, *(parts_of(parse(head.sub)) if head.sub else ())]
    names, values = sides(parse(head.sub)), sides(call.body)
    if len(names[0]) != len(values[0]) or len(names[1]) > len(values[1]):
        raise Unreadable(f"{latex_of(head)} takes one value for each variable in its subscript")
    main, given = (
        [
            *(Chain(pair, ("=",)) if pair[0] != pair[1] else pair[0] for pair in zip(own, other, strict=False)),
            *other[len(own) :],
        ]
        for own, other in zip(names, values, strict=True)
    )
    return main, given


def all_observed(attempt: Attempt, nodes: Sequence[Syntax], *, given: bool) -> tuple[Observed, ...]:
    found = [observed(attempt, node, given=given) for node in with_runs(nodes)]
    if None in found:
        raise Unreadable("a density is read only given the values of variables, and not given an event")
    return tuple(dict.fromkeys(each for part in found for each in part or ()))


def density(attempt: Attempt, main: Sequence[Syntax], given: Sequence[Syntax]) -> Density:
    own = all_observed(attempt, main, given=False)
    if len(own) < len(with_runs(main)):
        raise Unreadable("a density is of different variables")
    return Density(own, all_observed(attempt, given, given=True))


def lawful_density(attempt: Attempt, head: Scripted, call: Bracket) -> Term:
    main, given = density_parts(attempt, head, call)
    settings, given = settings_in(attempt, given)
    return at_settings(settings, density(attempt, main, given))


def without_value(body: Term, value: Name) -> Term | None:
    """The marginal density, if the body is a joint one in which this value stands for one variable alone."""
    if not isinstance(body, Density):
        return None
    kept = tuple(each for each in body.observed if each.value != value.use)
    if len(kept) != len(body.observed) - 1 or not kept or value in free_names(*kept, *body.given):
        return None
    return body.having(observed=kept)
