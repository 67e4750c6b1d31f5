"""The joint laws of `let ... distribution` and `let ... density`, and what `independent` makes of them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from msgspec.structs import replace

from derivations.latex.declarations import Declared, head_of, spans
from derivations.latex.errors import Unreadable
from derivations.latex.heads import Head, latex_of
from derivations.latex.meaning.algebra import counter
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.meaning.chance.distributions import conditional
from derivations.latex.meaning.chance.runs import Run, with_runs
from derivations.latex.meaning.chance.sequences import Part
from derivations.latex.meaning.names import lookup
from derivations.latex.meaning.sizes import gap
from derivations.latex.parse import parse
from derivations.latex.scope import Binding, Scope, mentions
from derivations.latex.syntax import Scripted, Syntax, base_text, parts_of, scripted
from derivations.latex.tokens import Tokens, split
from derivations.terms import (
    INFINITY,
    ONE,
    SCALAR,
    Claim,
    ForAll,
    Indicator,
    Mul,
    Name,
    Number,
    Or,
    Range,
    Reduce,
    Relation,
    Tabulate,
    Term,
    Trait,
    Use,
    dimension,
)
from derivations.terms.build import define, equal, index, size


def distribution(
    attempt: Attempt, names: Tokens, variables: Tokens, memory: str, *, continuous: bool
) -> list[Declared]:
    """A joint law for each name, over variables that keep their finite sets if they have them already."""
    nodes = with_runs(parts_of(parse(variables)))
    own = [_variable(attempt, node) for node in nodes]
    if len({binding.head for binding in own}) < len(own):
        raise Unreadable("a variable is listed twice")
    if memory and not any(binding.name.ranges for binding in own):
        raise Unreadable(f"only a sequence, as in x_{{1:n}}, can be {memory}")
    own = [
        replace(each, integrated=frozenset([each.values]))
        if continuous and each.values and not each.integrated
        else each
        for each in own
    ]
    found = [Declared(binding) for binding in own if binding not in attempt.scope]
    for part in split(names, {","}):
        node = head_of(parse(part))[0]
        binding = Binding(Head.of(node), Name(latex_of(node)), variables=tuple(own), memory=memory)
        binding = replace(binding, arguments=_parameters(attempt, node))
        found.append(_of_sequences(binding) if any(each.name.ranges for each in own) else _factorised(binding, []))
    return found


def _parameters(attempt: Attempt, node: Scripted) -> tuple[Term, ...]:
    """The subscript, if it lists declared real names. Any other is a label."""
    parts = [parse(part) for part in split(node.sub, {","})] if node.sub else []
    found = [lookup(attempt, scripted(part)) if base_text(part) else None for part in parts]
    names = [each.binding.name for each in found if each and not any(each.match) and each.binding.kind == "declared"]
    real = all(name.field == "real" and not (name.random or name.inputs) and name.body is None for name in names)
    return tuple(name.use for name in names) if real and len(names) == len(parts) else ()


def _variable(attempt: Attempt, node: Syntax | Run) -> Binding:
    """Its name is the index of its value. It takes the shape, or the integers, that it was declared to have."""
    ranges: tuple[Range, ...] = ()
    if isinstance(node, Run):
        if not node.first or not node.last:
            raise Unreadable("a sequence is declared with both its ends, as in x_{1:n}")
        latex, ranges = latex_of(node.head), ((attempt.size(parse(node.first)), attempt.size(parse(node.last))),)
        earlier = node.family(attempt)
        head = earlier.head if earlier else replace(Head.of(node.head), sub=("t",), letters=("t",))
    else:
        written = head_of(node)[0]
        latex, head = latex_of(written), Head.of(written)
        earlier = attempt.scope.get(head)
    if earlier and earlier.values and earlier.name.ranges == ranges:
        return earlier
    label = rf"\mathrm{{value}}_{{{latex}}}"
    if earlier and (span := _integers(attempt.scope, earlier.name)):
        values = define(label, (place := index("i", *span)), (place.name,), (span,))
    else:
        span = ONE, size(f"n_{{{latex}}}")
        values = Name(label, earlier.name.shape if earlier and not earlier.guesses else SCALAR, ranges=(span,))
    return Binding(head, Name(latex, field="integer", within=span, ranges=ranges), values=values)


def _integers(scope: Scope, name: Name) -> Range | None:
    """The consecutive integers that a name is declared to be one of."""
    if name.within and INFINITY not in name.within:
        return name.within
    for claim in (item.claim for item in scope.hypotheses if name in item.claim.free):
        options = claim.claims if isinstance(claim, Or) else ()
        values = [each.right for each in options if isinstance(each, Relation) and each.left == name.use]
        if options and all(isinstance(each, Number) for each in values) and len(values) == len(options):
            values.sort(key=lambda each: gap(each, ONE) or 0)
            return (values[0], values[-1]) if gap(values[-1], values[0]) == len(values) - 1 else None
    return None


def _table(latex: str, given: Sequence[Name], own: Sequence[Name], arguments: Sequence[Term]) -> tuple[Term, Claim]:
    """Any law of some indices given others, which moves smoothly with the arguments; and what is assumed for it."""
    indices = [*given, *own]
    name = Name(latex, ranges=spans(indices), inputs=tuple(each.shape for each in arguments))
    value = Use(name, tuple(each.use for each in indices), tuple(arguments))
    if not given and not arguments:
        return value, Trait(name, "joint")
    copies = [each.fresh() for each in own]
    total: Term = value.having(indices=tuple(each.use for each in (*given, *copies)))
    for each in reversed(copies):
        assert each.within
        total = Reduce("sum", each, *each.within, total)
    return value / total, Trait(name, "positive")


def _factorised(binding: Binding, factors: Sequence[tuple[tuple[Name, ...], tuple[Name, ...]]]) -> Declared:
    """The law as a product of factors, each of some variables given others, and then of the rest given them all."""
    latex = binding.name.latex
    point = {own.values: own.name.fresh() for own in binding.variables if own.values}
    parameters = [Name("u", each.shape) for each in binding.arguments]
    covered = tuple(values for _, own in factors for values in own)
    rest = tuple(values for values in point if values not in covered)
    tables = [
        _table(
            f"{{{latex}}}_{{{', '.join(point[each].latex for each in own)}}}" if factors else latex,
            [point[each] for each in given],
            [point[each] for each in own],
            [each.use for each in parameters],
        )
        for given, own in [*factors, (covered, rest)]
        if own
    ]
    body = reduce(Mul, (value for value, _ in tables))
    name = (
        body.name
        if isinstance(body, Use)
        else define(latex, body, (*point.values(), *parameters), spans([*point.values()]))
    )
    return Declared(replace(binding, name=name, factors=tuple(factors)), [claim for _, claim in tables])


def _of_sequences(binding: Binding) -> Declared:
    """Single variables come first, and then the members in order. Each may depend on all that it remembers."""
    variables = sorted(binding.variables, key=lambda own: bool(own.name.ranges))
    sequences = [own.name for own in variables if own.name.ranges]
    if len({name.ranges for name in sequences}) > 1:
        raise Unreadable("the sequences of one distribution must have the same ends")
    [(start, end)], latex = sequences[0].ranges, binding.name.latex
    time, tables, claims = index("t", start, end), list[Name](), list[Claim]()
    parameters, earlier = [Name("u", each.shape) for each in binding.arguments], list[Term]()
    for own in variables:
        assert own.name.within
        value, times = index("k", *own.name.within).name, [time.name] * bool(own.name.ranges)
        past = [_past(name, time, binding.memory) for name in sequences if times and binding.memory != "iid"]
        arguments = [*(each.use for each in parameters), *earlier, *past]
        body, claim = _table(f"{{{latex}}}_{{{own.name.latex}}}", times * (binding.memory != "iid"), [value], arguments)
        tables.append(define(latex, body, (*times, value, *parameters), spans([*times, value])))
        claims.append(claim)
        earlier.append(Use(own.name, (time,) * len(times)))
    return Declared(replace(binding, name=tables[0], variables=tuple(variables), tables=tuple(tables)), claims)


def _past(sequence: Name, time: Term, memory: str) -> Term:
    """The member before, or all those before, with 0 for any that is not there."""
    [(start, end)], place = sequence.ranges, counter("s")
    if memory == "markov":
        return Reduce("sum", place.name, start, end, Indicator(equal(place, time - 1)) * Use(sequence, (place,)))
    member = dimension(place + start - 1)
    body = Indicator(member < time) * Use(sequence, (member,))
    return Tabulate(place.name, counter("j").name, dimension(end - start + 1), ONE, body)


def independent(scope: Scope, whole: Binding, separate: Sequence[Binding], given: Sequence[Binding]) -> Declared:
    """The law with these variables independent: by construction where that says just as much, else by equation."""
    if whole.tables:
        raise Unreadable("independence within a sequence is declared by `markov` or `iid`")
    known = tuple(each.values for each in given if each.values)
    covered = {values for _, own in whole.factors for values in own}
    first, *others = sorted((each.values for each in separate if each.values), key=lambda each: each not in covered)
    used = any(mentions(item.claim, whole.name) and not isinstance(item.claim, Trait) for item in scope.hypotheses)
    if not used and covered <= {first, *known} and covered.isdisjoint(others):
        base = tuple(each for each in (*known, first) if each not in covered)
        factors = [*whole.factors, (tuple(each for each in (*known, first) if each in covered), base)]
        return _factorised(whole, [*(each for each in factors if each[1]), *((known, (each,)) for each in others)])
    main, rest = ([Part(each) for each in some] for some in (separate, given))
    arguments = [Name("u", each.shape) for each in whole.arguments]
    anywhere = replace(whole, arguments=tuple(each.use for each in arguments))
    product = reduce(Mul, (conditional(anywhere, [each], rest) for each in main))
    names = (*(each.name for each in (*separate, *given)), *arguments)
    return Declared(whole, [ForAll(names, equal(conditional(anywhere, main, rest), product))])
