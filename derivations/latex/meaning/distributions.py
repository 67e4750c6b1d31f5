"""Abstract distributions on finite sets: a marginal is a sum of the joint law, and a conditional is a quotient."""

from collections.abc import Sequence
from itertools import zip_longest

from derivations.latex.errors import Unreadable
from derivations.latex.heads import Head, latex_of
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.meaning.names import lookup, variable
from derivations.latex.scope import Binding
from derivations.latex.syntax import Bracket, Chain, Listing, Scripted, Syntax, base_text, items_of, parts_of, scripted
from derivations.terms import Div, Name, Reduce, Term, Use, Written


def outcome(attempt: Attempt, node: Syntax) -> Binding | None:
    """The variable of a distribution that this names. A primed letter is another value of the same variable."""
    if not base_text(node):
        return None
    written = scripted(node)
    found = lookup(attempt, written)
    if found is None and written.primes and outcome(attempt, Scripted(written.base, written.sub, written.sup)):
        binding = variable(attempt, node)
        attempt.memory.implicit[binding.head] = binding
        return binding
    return found.binding if found and found.binding.values is not None and not any(found.match) else None


def law(attempt: Attempt, node: Syntax) -> Binding | None:
    """The distribution that this names."""
    found = lookup(attempt, scripted(node)) if base_text(node) else None
    return found.binding if found and found.binding.is_law else None


def sides(bracket: Bracket) -> tuple[Sequence[Syntax], Sequence[Syntax]]:
    """What stands before and after the bar."""
    body = bracket.body
    if not isinstance(body, Listing):
        return (body,), ()
    if body.separators.count(r"\mid") > 1 or not set(body.separators) <= {",", r"\mid"}:
        raise Unreadable("a distribution takes its variables, then at most one bar and the given ones")
    cut = body.separators.index(r"\mid") + 1 if r"\mid" in body.separators else len(body.parts)
    return body.parts[:cut], body.parts[cut:]


def probability(attempt: Attempt, distribution: Binding, bracket: Bracket | None) -> Term:
    if bracket is None:
        raise Unreadable(f"the distribution {distribution.name.latex} is written without its variables")
    main, given = (
        [_variable(attempt, distribution, part) for part in parts] for parts in _listed(distribution, bracket)
    )
    return conditional(distribution, main, given)


def _listed(distribution: Binding, bracket: Bracket) -> tuple[Sequence[Syntax], Sequence[Syntax]]:
    """The variables in a bracket. A dot stands for the only one that is not given."""
    main, given = sides(bracket)
    others = [
        node
        for node in distribution.defaults
        if Head.of(scripted(node)) not in [Head.of(scripted(item)) for item in given if base_text(item)]
    ]
    return others if [base_text(node) for node in main] == [r"\cdot"] and len(others) == 1 else main, given


def _variable(attempt: Attempt, distribution: Binding, node: Syntax) -> Binding:
    binding = outcome(attempt, node.sides[1] if isinstance(node, Chain) and node.signs == ("=",) else node)
    if binding is None or all(binding.values is not own.values for own in distribution.variables):
        advice = f"{distribution.source}, {latex_of(scripted(node))}" if base_text(node) else ""
        raise Unreadable(f"{distribution.name.latex} takes only its own variables", advice)
    attempt.used.append(binding.name)
    return binding


def conditional(distribution: Binding, main: Sequence[Binding], given: Sequence[Binding] = ()) -> Term:
    everything = [*main, *given]
    if len({binding.values for binding in everything}) < len(everything):
        raise Unreadable(f"{distribution.name.latex} is given one variable twice")
    body = _marginal(distribution, everything)
    listed = (", ".join(binding.name.latex for binding in part) for part in (main, given) if part)
    latex = distribution.name.latex + "(" + r" \mid ".join(listed) + ")"
    return Written(latex, Div(body, _marginal(distribution, given)) if given else body)


def _marginal(distribution: Binding, kept: Sequence[Binding]) -> Term:
    point = {binding.values: binding.name for binding in kept}
    names = [point.get(own.values) or own.name.fresh() for own in distribution.variables]
    return summed(
        [name for name in names if name not in point.values()], Use(distribution.name, tuple(map(Use, names)))
    )


def summed(indices: Sequence[Name], body: Term) -> Term:
    for index in reversed(indices):
        assert index.within
        body = Reduce("sum", index, *index.within, body)
    return body


def drawn(attempt: Attempt, node: Syntax) -> list[Syntax] | None:
    """The variables that a product of probabilities such as p(x) q(z | x) is a law of."""
    nodes = [item.node for item in items_of(node)]
    variables: list[Syntax] = []
    for name, bracket in zip_longest(nodes[::2], nodes[1::2]):
        distribution = law(attempt, name)
        if distribution is None or not isinstance(bracket, Bracket):
            return None
        variables += _listed(distribution, bracket)[0]
    return variables


def tabulated_call(attempt: Attempt, function: Binding, bracket: Bracket | None) -> Term:
    """A definition such as w(z) = p(z) / q(z), which is a family over the values of its variables."""
    nodes = parts_of(bracket.body) if bracket else function.defaults
    if len(nodes) != len(function.variables):
        raise Unreadable(f"{function.name.latex} takes {len(function.variables)} variables")
    point = [_variable(attempt, function, node) for node in nodes]
    if any(binding.values is not own.values for binding, own in zip(point, function.variables, strict=True)):
        raise Unreadable(f"{function.name.latex} takes its variables in the order of its definition")
    latex = f"{function.name.latex}({', '.join(binding.name.latex for binding in point)})"
    return Written(latex, Use(function.name, tuple(Use(binding.name) for binding in point)))
