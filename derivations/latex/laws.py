"""The `let` of a name that has a law, which may be conditional on other names and on earlier members of its family."""

from msgspec.structs import replace

from derivations.latex.errors import Unreadable
from derivations.latex.heads import Head
from derivations.latex.meaning.attempt import Again, Attempt
from derivations.latex.meaning.chance.named import named_law
from derivations.latex.meaning.sizes import gap
from derivations.latex.scope import Binding
from derivations.latex.syntax import Syntax
from derivations.terms import LAWS, ONE, SCALAR, Cases, Distributed, Name, Shape, Use, term
from derivations.terms.build import define, equal, index


def drawn(attempt: Attempt, binding: Binding, indices: tuple[Name, ...], source: Syntax) -> tuple[Binding, Distributed]:
    """If its law does not give its length, it has that of the latest vector, or of the next one."""
    earlier = attempt.scope.get(binding.head)
    shape = earlier.name.shape if earlier and not earlier.guesses else None
    if len(indices) == 1 and (starts := _starts(attempt, binding.head, indices[0])):
        chain, law = _chain(attempt, binding, indices[0], source, starts)
        if law.name in law.parents:
            return chain, law
    with attempt.binding(*[binding.renamed(replace(binding.name, shape=shape or SCALAR))] * bool(indices)):
        kind, parameters, shape = named_law(attempt, source, shape)
        if indices and any(attempt.local[0].name in each.free for each in parameters):
            raise Unreadable(f"the law of {binding.name.latex} uses an earlier member; declare the first one before it")
    if holes := attempt.holes_in(*shape):
        arrays = [item.name.shape for item in attempt.scope if item.name.shape != SCALAR and item.kind != "unsized"]
        lengths = [rows for rows, columns in arrays if columns == ONE] or [columns for _, columns in arrays]
        if lengths and attempt.unify([(holes[0], lengths[-1])]):
            raise Again
        binding = replace(binding, kind="unsized")
    name = _typed(binding.name, kind, shape)
    return binding.renamed(name), Distributed(name, kind, parameters, indices)


def _typed(name: Name, law: str, shape: Shape) -> Name:
    return replace(name, shape=shape, field="integer" if LAWS[law].discrete else "real")


def _starts(attempt: Attempt, head: Head, counter: Name) -> list[Binding]:
    """The names such as x_0 that are declared for the places just before a family's first member, latest first."""
    assert counter.within
    first, found = gap(counter.within[0], term(0)), list[Binding]()
    while first is not None:
        label = str(first - len(found) - 1)
        sub, sup = (tuple(label if part in head.letters else part for part in parts) for parts in (head.sub, head.sup))
        sup = (f"({label})",) if head.wrap else sup
        start = attempt.scope.get(Head(head.base, sub, sup, head.primes))
        if (
            start is None
            or start.name.inputs
            or start.name.ranges
            or (found and start.name.shape != found[0].name.shape)
        ):
            break
        found.append(start)
    return found


def _chain(
    attempt: Attempt, binding: Binding, counter: Name, source: Syntax, starts: list[Binding]
) -> tuple[Binding, Distributed]:
    """The family that runs on from the names before it, and the law of its own members."""
    assert counter.within
    first = gap(counter.within[0], term(0)) or 0
    span = term(first - len(starts)), counter.within[1]
    own, place = replace(binding.name, shape=starts[0].name.shape), index("t", *span)
    before = tuple((equal(place, first - n), each.name.use) for n, each in enumerate(starts, 1))
    whole = binding.renamed(define(own.latex, Cases(before, Use(own, (place,))), (place.name,), (span,)))
    with attempt.binding(whole):
        kind, parameters, shape = named_law(attempt, source)
    return whole, Distributed(
        own if shape in (SCALAR, own.shape) else replace(own, shape=shape), kind, parameters, (counter,)
    )
