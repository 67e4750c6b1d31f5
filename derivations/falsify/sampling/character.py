"""What in a step decides how hard it must be searched, and how far its numerics can be trusted."""

from collections.abc import Iterable, Iterator, Sequence

from derivations import terms as t
from derivations.falsify.evaluation.limits import LENGTH, counts_terms, is_elementary
from derivations.falsify.sampling.functions import BOUNDED, Form
from derivations.falsify.survey import has_kink, infinity, is_searched, is_series
from derivations.falsify.written import constants
from derivations.terms import walk

PARTIAL = frozenset({"log", "sqrt", "arcsin", "arccos", "arctan", "artanh"})  # functions that pick a branch


def _is_whole(exponent: t.Term) -> bool:
    fractions = (
        x for x in walk(exponent) if isinstance(x, t.Div) or (isinstance(x, t.Number) and x.value.denominator > 1)
    )
    return next(fractions, None) is None and all(name.field == "integer" for name in exponent.free)


def is_rough(nodes: Sequence[t.Node]) -> bool:
    """Whether an equation could hold on an open set of values and yet fail elsewhere."""
    for item in nodes:
        if type(item) is t.Pow:
            if not _is_whole(item.exponent) and item.base != t.E:
                return True
        elif type(item) is t.Apply:
            if item.function in PARTIAL or has_kink(item):
                return True
        elif has_kink(item) or type(item) in (t.Projection, t.Optimum, t.Classed):
            return True
    return any(type(item) is t.Norm for item in t.unsquared(nodes))


def has_spectrum(nodes: Sequence[t.Node]) -> bool:
    """Whether it measures a matrix in a way that ties, zeros and low rank may tell on."""
    return any(isinstance(x, t.Spectral) or (type(x) is t.Norm and x.order in ("spectral", "nuclear")) for x in nodes)


def is_slow(nodes: Sequence[t.Node]) -> bool:
    """Whether it has a logarithm, so that a bound may fail only at astronomical scales."""
    return any(type(item) is t.Apply and item.function == "log" for item in nodes)


def _horizons(item: t.Node) -> tuple[t.Node, float] | None:
    """What an infinite process runs over, and the largest ratio of scales that its method looks past."""
    match item:
        case t.Reduce(body=body) if is_series(item):
            return body, LENGTH / 2
        case t.Limit(variable, _, body) if is_elementary(body) and not counts_terms(variable, body):
            return body, 1e10
        case t.Limit(variable, _, body) | (t.BigO(variable=variable) as body):
            return body, LENGTH / 2 if counts_terms(variable, body) else 1e5
        case t.Integral(_, lower, upper, body) if infinity(lower) or infinity(upper):
            return body, 5e3
    return None


def beyond_horizon(nodes: Iterable[t.Node], hypotheses: Sequence[t.Claim]) -> Iterator[str]:
    """Doubts about infinite processes whose constants may put their real behaviour further out than is looked."""
    for item in nodes:
        if (found := _horizons(item)) is not None:
            for size in constants(walk(found[0], *hypotheses)):
                if not 1 / found[1] <= size <= found[1]:
                    yield f"an infinite sum, integral or limit is not followed as far as the constant {size:g} needs"


def bounded(nodes: Iterable[t.Node]) -> dict[t.Name, Form]:
    """The functions whose argument an optimum moves. The usual ones grow without end, and so have no extremes."""
    problems = (item for item in nodes if isinstance(item, t.Optimum) and is_searched(item))
    names = (name for item in problems for name in item.body.free if name.inputs and not name.random)
    return dict.fromkeys(names, BOUNDED)
