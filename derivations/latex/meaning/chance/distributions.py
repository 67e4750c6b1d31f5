"""Abstract distributions on finite sets: a marginal is a sum of the joint law, and a conditional is a quotient."""

from collections.abc import Sequence
from itertools import zip_longest

from msgspec.structs import replace

from derivations.latex.errors import Unreadable
from derivations.latex.heads import Head, latex_of
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.meaning.chance import sequences
from derivations.latex.meaning.chance.runs import Run, sides, with_runs
from derivations.latex.meaning.chance.sequences import Part, summed
from derivations.latex.meaning.names import lookup, other_case
from derivations.latex.parse import parse
from derivations.latex.scope import Binding
from derivations.latex.syntax import Bracket, Chain, Syntax, arguments_of, base_text, items_of, parts_of, scripted
from derivations.terms import ONE, ZERO, Claim, Div, ForAll, Hypothesis, Number, Term, Use, Written, same_shape
from derivations.terms.build import equal


def outcome(attempt: Attempt, node: Syntax) -> Binding | None:
    """The variable of a distribution that this names. With a prime, or in the other case, it is another value of it."""
    if not base_text(node):
        return None
    written = scripted(node)
    if found := lookup(attempt, written):
        return found.binding if found.binding.values is not None and not any(found.match) else None
    for plainer in (replace(written, primes=0), other_case(written)):
        if plainer != written and (found := lookup(attempt, plainer)) and found.binding.values and not any(found.match):
            name = replace(found.binding.name, latex=latex_of(written))
            attempt.memory.implicit[Head.of(written)] = binding = replace(
                found.binding, head=Head.of(written), name=name
            )
            return binding
    return None


def law(attempt: Attempt, node: Syntax) -> Binding | None:
    """The distribution that this names, at the parameters that its subscript gives."""
    if not base_text(node):
        return None
    written = scripted(node)
    if found := lookup(attempt, written):
        binding = found.binding if found.binding.is_law else None
    else:
        family = [each for each in attempt.scope.bindings.get(base_text(node), ()) if each.is_law and each.arguments]
        binding = family[0] if len(family) == 1 and not written.sup and not written.primes else None
    if binding is None or not binding.arguments:
        return binding
    return at_parameters(attempt, binding, parts_of(parse(written.sub)) if written.sub else ())


def at_parameters(attempt: Attempt, distribution: Binding, nodes: Sequence[Syntax]) -> Binding:
    if not nodes:
        return distribution
    if len(nodes) != len(distribution.arguments):
        raise Unreadable(f"{distribution.name.latex} takes {len(distribution.arguments)} parameters")
    arguments = tuple(map(attempt.term, nodes))
    for new, old in zip(arguments, distribution.arguments, strict=True):
        same_shape(f"match the parameter of {distribution.name.latex} with its value:", old.shape, new.shape)
    return replace(distribution, arguments=arguments)


def part(attempt: Attempt, node: Syntax | Run) -> Part | None:
    """The variable, or the members of a sequence, that this names. As in z = k, it may give the value too."""
    if isinstance(node, Chain) and node.signs == ("=",):
        named = part(attempt, node.sides[0])
        return named and _with_value(attempt, named, node.sides[1])
    if not isinstance(node, Run):
        if not base_text(node):
            return None
        if binding := outcome(attempt, node):
            attempt.used.append(binding.name)
            return Part(binding)
        written, found = scripted(node), lookup(attempt, scripted(node))
        if found and found.binding.values is None:
            return None
        node = Run(replace(written, sub=()), written.sub, written.sub)
    family = node.family(attempt)
    return Part(family, node.span(attempt, family.name.ranges[0])) if family and family.values else None


def _with_value(attempt: Attempt, named: Part, node: Syntax) -> Part | None:
    """A variable that is set to an integer takes the integers of its range as its values."""
    values, span = named.binding.values, named.binding.name.within
    assert values and span
    if (other := part(attempt, node)) is not None:
        fitting = other.binding.values is values and not (named.members or other.members)
        return other if fitting or other == named else None
    if named.members and named.members[0] != named.members[1]:
        return None
    with attempt.reading("index"):
        value = attempt.term(node)
    if any(name.field != "integer" for name in value.free) or not value.is_scalar:
        return None
    if isinstance(value, Use):
        attempt.spans.setdefault(value.name, []).append(span)
    if values.body is None:
        latex = named.binding.name.latex
        usual = attempt.memory.ranges.get(value.name.latex) if isinstance(value, Use) else None
        if (usual and usual[0] != ONE) or (isinstance(value, Number) and value.value < 1) or values.shape != ZERO.shape:
            raise Unreadable(f"nothing says which values {latex} takes", rf"let {latex} \in \{{0, 1\}}")
        index = replace(named.binding.name, ranges=())
        claims: list[Claim] = [ForAll((index,), equal(Use(values, (index.use,)), index.use))]
        claims += [equal(span[1], usual[1])] if usual and usual != span else []
        attempt.hypotheses += [Hypothesis(f"{latex} takes the values 1, 2 and so on", claim) for claim in claims]
    return named._replace(value=value)


def parts(attempt: Attempt, nodes: Sequence[Syntax]) -> list[Part] | None:
    """Nothing, unless every one is a variable of some distribution."""
    found = [part(attempt, node) for node in with_runs(nodes)] if attempt.scope.has_distributions else [None]
    return [each for each in found if each] if all(found) else None


def whole(distribution: Binding) -> list[Part]:
    return [Part(own, own.name.ranges[0] if own.name.ranges else None) for own in distribution.variables]


def covers(distribution: Binding, some: Sequence[Part]) -> bool:
    return {each.binding.values for each in some} <= {own.values for own in distribution.variables}


def only_law(attempt: Attempt, some: Sequence[Part], what: str) -> Binding:
    laws = [item for item in attempt.scope if item.is_law and covers(item, some)]
    if len(laws) != 1:
        raise Unreadable(f"say which distribution {what} is under, by a subscript")
    return laws[0]


def called(attempt: Attempt, distribution: Binding, bracket: Bracket) -> tuple[Binding, list[Part], list[Part]]:
    """The distribution at its parameters, and its variables before and after the bar. A dot is the one not given."""
    main, given = sides(bracket.body)
    if count := len(distribution.arguments):
        last = [node for node in given[-count:] if base_text(node) and parts(attempt, [node]) is None]
        if len(last) == count:
            distribution, given = at_parameters(attempt, distribution, last), given[:-count]
    known = _own(attempt, distribution, given)
    others = [each for each in whole(distribution) if not any(each.binding.values is k.binding.values for k in known)]
    dotted = [base_text(node) for node in main] == [r"\cdot"] and len(others) == 1
    return distribution, others if dotted else _own(attempt, distribution, main), known


def _own(attempt: Attempt, distribution: Binding, nodes: Sequence[Syntax]) -> list[Part]:
    found = []
    for node in with_runs(nodes):
        if (each := part(attempt, node)) is None or not covers(distribution, [each]):
            named = not isinstance(node, Run) and base_text(node)
            advice = f"{distribution.source}, {latex_of(scripted(node))}" if not isinstance(node, Run) and named else ""
            raise Unreadable(f"{distribution.name.latex} takes only its own variables", advice)
        found.append(each)
    return found


def conditional(distribution: Binding, main: Sequence[Part], given: Sequence[Part] = ()) -> Term:
    everything = [*main, *given]
    single = [each.binding.values for each in everything if not each.members]
    if len(set(single)) < len(single):
        raise Unreadable(f"{distribution.name.latex} is given one variable twice")
    if any(own.name.ranges for own in distribution.variables):
        body = sequences.conditional(distribution, main, given)
    else:
        body = _marginal(distribution, everything)
        body = Div(body, _marginal(distribution, given)) if given else body
    listed = (", ".join(each.latex for each in some) for some in (main, given) if some)
    return Written(distribution.name.latex + "(" + r" \mid ".join(listed) + ")", body)


def _marginal(distribution: Binding, kept: Sequence[Part]) -> Term:
    point = {each.binding.values: each.place for each in kept}
    rest = [Part(own.renamed(own.name.fresh())) for own in distribution.variables if own.values not in point]
    point |= {each.binding.values: each.place for each in rest}
    places = tuple(point[own.values] for own in distribution.variables)
    return summed(rest, Use(distribution.name, places, distribution.arguments))


def drawn(attempt: Attempt, node: Syntax) -> list[Part] | None:
    """The variables that a product of probabilities such as p(x) q(z | x) is a law of."""
    nodes = [item.node for item in items_of(node)]
    variables: list[Part] = []
    for name, bracket in zip_longest(nodes[::2], nodes[1::2]):
        if not isinstance(bracket, Bracket) or (distribution := law(attempt, name)) is None:
            return None
        variables += called(attempt, distribution, bracket)[1]
    return variables


def tabulated_call(attempt: Attempt, function: Binding, bracket: Bracket | None) -> Term:
    """A definition such as w(z) = p(z) / q(z), which is a family over the values of its variables."""
    nodes = arguments_of(function.head.base, bracket.body) if bracket else function.defaults
    if len(nodes) != len(function.variables):
        raise Unreadable(f"{function.name.latex} takes {len(function.variables)} variables")
    point = _own(attempt, function, nodes)
    if any(each.binding.values is not own.values for each, own in zip(point, function.variables, strict=True)):
        raise Unreadable(f"{function.name.latex} takes its variables in the order of its definition")
    latex = f"{function.name.latex}({', '.join(each.latex for each in point)})"
    return Written(latex, Use(function.name, tuple(each.place for each in point)))
