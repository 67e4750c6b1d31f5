"""What a mean is taken over, and what it is given."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

from msgspec.structs import replace

from derivations.latex.errors import Unreadable
from derivations.latex.heads import Head, key, latex_of
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.meaning.chance import distributions as tables
from derivations.latex.meaning.chance.events import event, has_events
from derivations.latex.meaning.chance.named import is_named, law_of_name, named_law
from derivations.latex.meaning.chance.observations import (
    DENSITIES,
    density_parts,
    is_density,
    observed,
    settings_in,
    variable_of,
)
from derivations.latex.meaning.chance.parameters import at_settings, is_parameter
from derivations.latex.meaning.chance.runs import Run, sides, with_runs
from derivations.latex.meaning.chance.sequences import Part, apart_from, summed
from derivations.latex.meaning.names import kindred, lookup, variable
from derivations.latex.meaning.sizes import gap
from derivations.latex.parse import parse
from derivations.latex.scope import Binding
from derivations.latex.syntax import (
    Bracket,
    Chain,
    Listing,
    Scripted,
    Syntax,
    base_text,
    items_of,
    parts_of,
    scripted,
    unwrapped,
)
from derivations.latex.tokens import Tokens, spell
from derivations.latex.typography import word
from derivations.terms import (
    LAWS,
    ONE,
    ZERO,
    Apply,
    At,
    Cases,
    Conditional,
    Density,
    Distributed,
    Div,
    Draw,
    Expectation,
    Filled,
    Indicator,
    Mul,
    Name,
    Observed,
    Pow,
    Term,
    Use,
    bare_random,
    free_names,
    walk,
)
from derivations.terms.build import define

Mean = Callable[[Term], Term]
Averaged = tuple[list[Term], Mean]  # some terms, and how to take the mean of what is made of them
Read = Callable[[], Averaged]


def averaging(attempt: Attempt, sub: Tokens, nodes: Sequence[Syntax], given: Sequence[Syntax]) -> Averaged:
    """Each clause of the subscript makes one mean, the first outermost. What is given belongs to the last."""
    if key(sub) in attempt.scope.averages and not given:
        return list(map(attempt.term, nodes)), partial(_defined, attempt, *attempt.scope.averages[key(sub)])
    clauses: list[Callable[[Sequence[Syntax], Read], Averaged]] = []
    listed, known = sides(parse(sub)) if sub else ((), ())
    over: list[Syntax] = []
    known, listed = (
        [*known, *(node for node in listed if is_parameter(attempt, node))],
        [node for node in listed if not is_parameter(attempt, node)],
    )
    settings, given = settings_in(attempt, [*known, *given])
    for node in listed:
        if isinstance(node, Chain) and node.signs == (r"\sim",):
            clauses.append(partial(_from_source, attempt, [*over, *_listed(node.sides[0])], node.sides[1]))
            over = []
        elif tables.law(attempt, node) or _is_called(attempt, node) or (is_named(node) and items_of(node)[1:]):
            clauses.append(partial(_from_source, attempt, [], node))
        elif all(map(base_text, names := _named(attempt, node))):
            over += names
        else:
            raise Unreadable(f"the subscript {spell(sub)} of a mean is neither variables nor a declared law")
    if over or not clauses:
        clauses.append(partial(_over, attempt, over))

    def read(rest: Sequence[Callable[[Sequence[Syntax], Read], Averaged]]) -> Averaged:
        if not rest:
            return list(map(attempt.term, nodes)), lambda body: body
        return rest[0](() if rest[1:] else given, lambda: read(rest[1:]))

    terms, take = read(clauses)
    return terms, lambda body: at_settings(settings, take(body))


def _listed(node: Syntax) -> list[Syntax]:
    """The names in XY or (X, Y)."""
    return [item.node for part in parts_of(unwrapped(node)) for item in items_of(part)]


def _named(attempt: Attempt, node: Syntax) -> list[Syntax]:
    r"""The same, where a name may have an argument that is part of it, as W(0) does, or be a set, as \{x_i\} is."""
    if isinstance(node, Bracket) and node.kind == r"\{" and base_text(node.body):
        return [Scripted(scripted(node.body).base)]
    first, *rest = _listed(node)
    found = (lookup(attempt, scripted(first)) or kindred(attempt, scripted(first))) if base_text(first) else None
    return [first] if found and found.binding.fixed and len(rest) == 1 and not base_text(rest[0]) else [first, *rest]


def _defined(attempt: Attempt, head: Head, result: Syntax, body: Term) -> Term:
    """A mean that the text defines."""
    with attempt.binding(Binding(head, define(head.base, body))):
        return attempt.term(result)


def _is_called(attempt: Attempt, node: Syntax) -> bool:
    """Whether it is a probability, or a product of them."""
    head, call = [*(item.node for item in items_of(node)), None][:2]
    assert head
    return isinstance(call, Bracket) and bool(tables.law(attempt, head) or is_density(attempt, scripted(head), call))


def _from_source(
    attempt: Attempt, variables: list[Syntax], source: Syntax, given: Sequence[Syntax], read: Read
) -> Averaged:
    """The mean as `variables` are drawn from `source`."""
    if distribution := tables.law(attempt, source):
        return _under_table(attempt, distribution, variables, given, read)
    if written := tables.drawn(attempt, source):
        listed = tables.parts(attempt, variables)
        if given or listed is None or (listed and _variables(listed) != _variables(written)):
            raise Unreadable("a distribution is averaged over something that is not its variable")
        head, call, *others = (item.node for item in items_of(source))
        if listed and not others and isinstance(call, Bracket) and (own := tables.law(attempt, head)):
            own, _, known = tables.called(attempt, own, call)
            weight, written = tables.conditional(own, listed, known), listed
        else:
            weight = attempt.term(source)
        terms, inner = read()
        return terms, lambda body: summed(written, Mul(weight, inner(body)))
    if _is_called(attempt, source):
        nodes = [item.node for item in items_of(source)]
        for head, call in reversed(list(zip(nodes[::2], nodes[1::2], strict=False))):
            if not isinstance(call, Bracket) or len(nodes) % 2 or not is_density(attempt, scripted(head), call):
                raise Unreadable("the subscript of a mean is not a product of densities")
            main, behind = density_parts(attempt, scripted(head), call)
            read = partial(_over, attempt, main, (*behind, *given), read, marginal=True)
        return read()
    if base_text(source) in DENSITIES and all(variable_of(attempt, node) is not None for node in variables):
        return _over(attempt, variables, given, read, marginal=True)
    if given or not variables:
        raise Unreadable("a mean under a named law lists its variables, and has no condition")
    return reduce(lambda inner, node: partial(_drawn, attempt, node, source, inner), reversed(variables), read)()


def _variables(parts: Sequence[Part]) -> set[Name | None]:
    return {each.binding.values for each in parts}


def _drawn(attempt: Attempt, node: Syntax, source: Syntax, read: Read) -> Averaged:
    own, origin = variable(attempt, node), variable_of(attempt, node)
    law, parameters, shape = named_law(attempt, source, own.name.shape if origin is None else origin.shape)
    if attempt.scope.is_seen(own.name):
        name = own.name
    else:
        name = Name(own.name.latex, shape, "integer" if LAWS[law].discrete else "real")
    bound = Binding(own.head, name, interval=LAWS[law].support(*parameters), origin=origin)
    with attempt.binding(replace(bound, kind="index") if name.field == "integer" and shape == ONE.shape else bound):
        terms, inner = read()
    if isinstance(origin, Use) and not origin.indices and origin.name in bare_random(*terms):  # through a definition
        return terms, lambda body: Draw(name, law, parameters, At(origin.name, name.use, inner(body)))
    return terms, lambda body: Draw(name, law, parameters, inner(body))


def _in_use(attempt: Attempt, terms: Sequence[Term]) -> list[Part]:
    """The variables of distributions that the terms depend on. With X there, x is one fixed value of it."""
    free, found = free_names(*terms), dict[Name, Part]()
    bindings = (*attempt.local, *attempt.scope, *attempt.memory.implicit.values())
    used = [each for each in bindings if each.values is not None and each.name in free and not each.head.primes]
    for each in sorted(used, key=lambda binding: not binding.head.base.isupper()):
        assert each.values
        found.setdefault(each.values, Part(each, each.name.ranges[0] if each.name.ranges else None))
    return list(found.values())


def _under_table(
    attempt: Attempt, distribution: Binding | None, over: Sequence[Syntax], given: Sequence[Syntax], read: Read
) -> Averaged:
    """Without variables, it is over all that are in use and not given."""
    terms, inner = read()
    events = [node for node in given if isinstance(node, Chain) and not tables.parts(attempt, [node])]
    main, known = tables.parts(attempt, over), tables.parts(attempt, [node for node in given if node not in events])
    if main is None or known is None:
        raise Unreadable("the subscript of a mean is neither a declared distribution nor its variables")
    happens = reduce(Mul, (event(attempt, node) for node in events)) if events else None
    used = _in_use(attempt, [inner(term) for term in terms] + ([] if happens is None else [happens]))
    if not main:
        main = [part for each in used for part in apart_from(each, known)]
        main = [each for each in main if distribution is None or tables.covers(distribution, [each])]
    distribution = distribution or tables.only_law(attempt, [*main, *known], "a mean")
    if not tables.covers(distribution, [*main, *known]):
        raise Unreadable("a distribution is averaged over something that is not its variable")
    weight = tables.conditional(distribution, main, known) if main else ONE

    def take(body: Term) -> Term:
        for each in used:  # given X = x, X is x
            for other in known:
                if other.binding.values is each.binding.values and not each.members and other.place != each.place:
                    body = At(each.binding.name, other.place, body)
        return summed(main, Mul(weight, body))

    return (
        terms,
        lambda body: take(inner(body)) if happens is None else take(_where(happens, inner(body))) / take(happens),
    )


def _where(happens: Term, body: Term) -> Term:
    """The body where an event happens, and 0 elsewhere, where it need not be defined."""
    powers = (node.exponent for node in walk(body) if isinstance(node, Pow))
    if not any(isinstance(node, Div | Apply) for node in walk(body)) and all(
        gap(each, ZERO) in range(9) for each in powers
    ):
        return body * happens
    return Cases(
        ((happens.condition if isinstance(happens, Indicator) else happens > 0, body),), Filled(ZERO, *body.shape)
    )


def conditions(attempt: Attempt, given: Sequence[Syntax]) -> tuple[tuple[Observed, ...], Term | None]:
    """What is seen of variables, and the event that the rest make up."""
    seen, events = list[Observed](), list[Term]()
    for node in with_runs(given):
        plain = isinstance(node, Run) or not (
            has_events(attempt, node)
            or isinstance(unwrapped(node), Listing)
            or (isinstance(node, Bracket) and isinstance(node.body, Chain))
        )
        if (found := observed(attempt, node, given=True) if plain else None) is not None:
            seen += found
        elif not isinstance(node, Run):
            events.append(event(attempt, node))
    return tuple(dict.fromkeys(seen)), reduce(Mul, events) if events else None


def _over(
    attempt: Attempt, over: Sequence[Syntax], given: Sequence[Syntax], read: Read, *, marginal: bool = False
) -> Averaged:
    """The mean over some variables, or over all. If it is `marginal`, its subscript gives their law."""
    terms, inner = found = read()
    listed = [*over, *given]
    if _in_use(attempt, terms) or any(tables.parts(attempt, [node]) for node in listed if base_text(node) != r"\dots"):
        return _under_table(attempt, None, over, given, lambda: found)
    seen, happens = conditions(attempt, given)
    bodies = [inner(term) for term in terms]
    for binding in attempt.memory.implicit.values():
        if (
            binding.kind == "default"
            and binding.guesses
            and binding.name in free_names(*bodies).keys() - attempt.quantified
        ):
            advice = binding.source.replace(r"\mathbb{R}", r"\mathbb{R} random") if r"\in" in binding.source else ""
            raise Unreadable(f"{binding.name.latex} is in a mean, and may or may not be random", advice)
    for node in given:
        if base_text(node) and (own := lookup(attempt, scripted(node))) and _may_be_random(attempt, own.binding):
            raise Unreadable(f"{own.binding.name.latex} is given in a mean, and may or may not be random")
    for binding in attempt.scope if given else ():
        if binding.name in free_names(*bodies) and _may_be_random(attempt, binding):
            raise Unreadable(f"{binding.name.latex} is in a conditional mean, and may or may not be random")
    names = [name for node in with_runs(over) for name in _sources(attempt, node, bodies, seen)]
    held = [name for name in bare_random(*bodies) if over and name not in names and not _is_seen(name, seen)]
    mean: Mean = partial(Conditional, given=seen) if seen else Expectation
    if held and not seen and not _are_linked(attempt, names, held):
        mean = partial(Expectation, over=tuple(names))
    elif held and not (marginal or seen) and set(held) & set(bare_random(*map(_outside_densities, bodies))):
        raise Unreadable(f"{held[0].latex} depends on what a mean is over; write what is given after a bar")
    elif held:
        terms, inner, mean = _holding(attempt, held, read, mean)
    return (
        terms,
        lambda body: mean(inner(body)) if happens is None else mean(_where(happens, inner(body))) / mean(happens),
    )


def _outside_densities(node: Any) -> Any:
    return ONE if isinstance(node, Density) else node.map(_outside_densities) if node.children else node


def _may_be_random(attempt: Attempt, binding: Binding) -> bool:
    """Whether it is only guessed to be a constant, and is no parameter of a law."""
    name, laws = binding.name, (item.claim for item in attempt.scope.hypotheses if isinstance(item.claim, Distributed))
    guessed = binding.guesses and name.field == "real" and name.body is None and not (name.random or name.inputs)
    return bool(guessed) and name not in free_names(*laws) and name not in attempt.quantified


def _is_seen(name: Name, seen: Sequence[Observed]) -> bool:
    return any(bare_random(each.variable) == (name,) and each.variable == each.value for each in seen)


def _are_linked(attempt: Attempt, *groups: Sequence[Name]) -> bool:
    """Whether a conditional law ties two groups of names together."""

    def ancestry(names: Sequence[Name]) -> set[Name]:
        found = list(names)
        for name in found:
            law = law_of_name(attempt, name)
            found += [each for each in (() if law is None else law.parents) if each not in found]
        return set(found)

    return not ancestry(groups[0]).isdisjoint(ancestry(groups[1]))


def _holding(attempt: Attempt, held: Sequence[Name], read: Read, mean: Mean) -> tuple[list[Term], Mean, Mean]:
    """The terms again, with a constant in place of each name that stays at its outcome while the others vary."""
    own = [each for each in attempt.scope if each.name in held and not each.name.ranges]
    copies = [replace(each, name=replace(each.name, random=False), origin=each.name.use) for each in own]
    with attempt.binding(*copies):
        terms, inner = read()
    if stuck := [name for name in bare_random(*map(inner, terms)) if name in held]:
        raise Unreadable(
            f"it is not clear whether a mean is over {stuck[0].latex} too; write what is given after a bar"
        )

    def take(body: Term) -> Term:
        pairs = zip(copies, own, strict=True)
        return reduce(lambda inside, pair: At(pair[0].name, pair[1].name.use, inside), pairs, mean(body))

    return terms, inner, take


def _is_all_that_varies(member: Term, bodies: Sequence[Term]) -> bool:
    def without(node: Any) -> Any:
        return Filled(ONE, *member.shape) if node == member else node.map(without) if node.children else node

    return not bare_random(*map(without, bodies))


def _sources(attempt: Attempt, node: Syntax | Run, bodies: Sequence[Term], seen: Sequence[Observed]) -> list[Name]:
    """The random names that a letter under a mean stands for: itself, or those that carry it as a label."""
    if isinstance(node, Run):
        return list(bare_random(*observed(attempt, node, given=False) or ()))
    written = scripted(node)
    found = (lookup(attempt, written) or kindred(attempt, written)) if base_text(node) else None
    if found and found.binding.origin is not None:
        raise Unreadable(f"{latex_of(written)} is bound twice")
    if found and (names := [name for name in found.binding.name.free if name.random]):
        alone = set(bare_random(*bodies)) == set(names) and attempt.used.count(found.binding.name) <= 1
        part = found.match.indices or found.match.sub
        if part and not (seen or alone or _is_all_that_varies(attempt.term(node), bodies)):
            raise Unreadable("a mean over one member of a family is not read")
        return names
    label = latex_of(written)
    spellings = {label, label.replace("{", "").replace("}", ""), word(label)}
    heads = ((item.name, item.head) for item in attempt.scope if item.name.random)
    names = [name for name, head in heads if spellings & {*head.sub, *head.sup} - {*head.letters}]
    if not names and not found and not written.sub and (family := Run(written).family(attempt)) and family.name.random:
        return [family.name]
    if not names:
        raise Unreadable(f"the subscript {label} of a mean is neither a random variable nor a distribution")
    return names
