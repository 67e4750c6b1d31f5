"""That a term has a law, as equations between the means of some functions of it and of a draw from that law."""

import math
from collections.abc import Callable, Iterator

from derivations import terms as t
from derivations.falsify.laws.table import HEAVY
from derivations.falsify.network import Network
from derivations.terms import Name, Term, bare_random
from derivations.terms.build import equal
from derivations.terms.laws import is_joint

DIRECTION, CENTRE = r"\text{direction}", r"\text{centre}"


def tests_of_law(claim: t.Follows, context: t.Context) -> Iterator[t.Claim]:
    """An array is tested along any direction. Moments serve where they are exact, and else a bounded function."""
    network = Network(tuple(item.claim for item in context if isinstance(item.claim, t.Distributed)))
    value, law, parameters = claim.value, claim.law, claim.parameters
    direction, drawn = Name(DIRECTION, value.shape).use, Name("x", value.shape).use

    def along(term: Term) -> Term:
        return term if value.is_scalar else t.Trace(direction.T * term)

    def agree(test: Callable[[Term], Term], expected: Term | None = None) -> t.Claim:
        mean = t.Conditional(test(along(value)), claim.given) if claim.given else t.Expectation(test(along(value)))
        return equal(mean, t.Draw(drawn.name, law, parameters, test(along(drawn))) if expected is None else expected)

    def moments(count: int) -> Callable[[Term], Term]:
        return lambda x: t.Blocks(tuple((x**k,) for k in range(1, count + 1)))

    def bounded(x: Term) -> Term:
        return 1 / (1 + (x - place) ** 2)

    place, names = Name(CENTRE).use, bare_random(value)
    degree = network.degree(value, names)
    laws = {network.laws[name].law for name in network.ancestry(names) if name in network.laws}
    light = degree < math.inf and HEAVY.isdisjoint({law, *laws})
    if value.is_scalar and not t.LAWS[law].discrete and all(t.LAWS[each].discrete for each in laws) and laws:
        yield agree(bounded)  # finitely many values can match any number of moments
    if law == "normal" and (light or is_joint(law, parameters)):  # its covariance may be singular
        (mean, spread), ones = parameters, t.Filled(t.ONE, *value.shape)
        centre = along(t.Hadamard(mean, ones))
        if is_joint(law, parameters):
            yield equal(spread, spread.T)
            variance = direction.T * spread * direction
        else:
            variance = spread if value.is_scalar else along(t.Hadamard(t.Hadamard(spread, ones), direction))
        yield agree(moments(2), t.Blocks(((centre,), (centre**2 + variance,))))
        if degree <= 1 and network.is_normal_in([], claim.given, value):
            return
        wanted = [t.term(1), centre]
        for k in range(1, 6 if degree <= 2 and value.is_scalar else 4):
            wanted.append(centre * wanted[k] + k * variance * wanted[k - 1])
        yield agree(moments(len(wanted) - 1), t.Blocks(tuple((each,) for each in wanted[1:])))
    elif light:
        yield agree(moments(3 if is_joint(law, parameters) else 4))
    else:
        yield agree(bounded)
