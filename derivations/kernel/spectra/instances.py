"""Which lemmas are stated of which terms. Each function in the table is trusted; the choice among them is not.

The terms that a step writes come first, and then those that their instances bring in, up to a limit.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from derivations import terms as t
from derivations.kernel.forms.poly import Stuck
from derivations.kernel.lowering.state import Instance, Lowering, Scope
from derivations.kernel.lowering.structure import Structure
from derivations.kernel.spectra import eigenvalues, norms
from derivations.kernel.spectra.survey import Survey, kind

MAX_DEPTH, MAX_SUBJECTS = 4, 40
NORMS = ("length", "frobenius", "nuclear", "1", "max", "p")
SPECTRAL = {"eigenvalue", "singularvalue", "nuclear", "rank", "order"}
BOUNDED = {"frobenius", "1", "max", "p", "trace", "det"}  # these call for lemmas only in an inequality

# Each lemma, the kinds of term that it is stated of, and what it states.
SCHEMAS: list[tuple[str, tuple[str, ...], Callable[[Survey, Any], eigenvalues.Instances]]] = [
    ("rayleigh", ("form",), eigenvalues.rayleigh),
    ("rayleigh", ("entry",), eigenvalues.diagonal_entry),
    ("eigenvalue-order", ("eigenvalue",), eigenvalues.in_order),
    ("eigenvalue-order", ("eigenvalue",), eigenvalues.interlacing),
    ("eigenvalue-order", ("singularvalue",), eigenvalues.symmetric_norm),
    ("eigenvalue-order", ("singularvalue",), norms.singular_order),
    ("spectral-sums", ("trace", "det"), eigenvalues.spectral_sums),
    ("spectral-sums", ("eigenvalue", "singularvalue"), eigenvalues.summed_spectrum),
    ("spectral-sums", ("eigenvalue", "singularvalue"), eigenvalues.extreme_function),
    ("weyl", ("eigenvalue",), eigenvalues.weyl),
    ("weyl", ("singularvalue",), norms.singular_weyl),
    ("submultiplicativity", NORMS[:3], norms.norm_of_product),
    ("submultiplicativity", ("singularvalue",), norms.singular_of_product),
    ("triangle-inequality", NORMS, norms.triangle),
    ("norm-equivalence", NORMS, norms.entry_norms),
    ("norm-equivalence", ("entry",), norms.entry_bounds),
    ("norm-equivalence", ("eigenvalue", "singularvalue", "frobenius", "nuclear"), norms.matrix_norms),
    ("holder", ("form",), norms.holder),
    ("holder", ("trace",), norms.holder_of_trace),
    ("trace-bounds", ("trace",), eigenvalues.trace_bounds),
    ("determinant-bounds", ("det",), eigenvalues.determinant_bounds),
    ("rank-bounds", ("rank",), norms.rank_bounds),
    ("loewner-order", ("form",), eigenvalues.ordered_forms),
    ("loewner-order", ("eigenvalue",), eigenvalues.ordered_values),
    ("loewner-order", ("trace",), eigenvalues.ordered_traces),
]
SUBJECTS = {each for _, kinds, _ in SCHEMAS for each in kinds}


def _outermost(node: t.Node) -> Iterator[t.Term]:
    """The terms of some kind in it, outside any other and any binder."""
    if isinstance(node, t.Norm) and node.order == "spectral":
        yield t.SingularValue(node.operand, t.ONE)
    elif isinstance(node, t.Term) and kind(node) in SUBJECTS:
        yield node
    elif not isinstance(node, t.Binder | t.Tabulate | t.ForAll):
        for child in node.children:
            yield from _outermost(child)


def _compares_forms(claim: t.Claim) -> bool:
    match claim:
        case t.Relation(t.Mul(t.Mul(row), column), ">" | ">=", t.Mul(t.Mul(other), same)):
            return row == other == column.T and column == same and not column.is_scalar
    return False


def instances(low: Lowering, claim: t.Claim, written: Iterable[tuple[t.Term, Scope]]) -> Iterator[Instance]:
    """None, unless the step has a spectral term or an order, or bounds a norm, a trace, a determinant or a power."""
    scopes: dict[Scope, dict[t.Term, None]] = {low.top: {}}
    for term, scope in written:
        if kind(term) and not (scope.complex or scope.cuts) and not any(x.complex_valued for x in term.args):
            scopes.setdefault(scope, {})[term] = None
    assumed = [
        term
        for _, said in Structure(low, low.top).stated()
        if isinstance(said, t.Relation)
        for term in _outermost(said)
        if kind(term) in SPECTRAL and not term.args[0].complex_valued
    ]
    scopes[low.top] |= dict.fromkeys(assumed)
    kinds = {kind(term) for terms in scopes.values() for term in terms}
    kinds |= {"order"} if _compares_forms(claim) or Structure(low, low.top).orders() else set()
    unequal = isinstance(claim, t.Relation) and claim.sign not in ("=", "!=")
    wanted = bool(kinds & SPECTRAL or (unequal and kinds & BOUNDED))
    everything = [term for terms in scopes.values() for term in terms]
    for scope, terms in scopes.items() if wanted or (unequal and "power" in kinds) else ():
        seen = [x for x in everything if x in terms or x in scopes[low.top]]
        summed = [x for x in everything if x not in seen and kind(x) in SPECTRAL and _is_closed(x, claim)]
        ends = [x.having(index=t.ONE) if isinstance(x, t.Eigenvalue | t.SingularValue) else x for x in summed]
        survey = Survey(Structure(low, scope), [*seen, *ends], frozenset(kinds))
        if wanted or survey.orders:
            yield from _closure(survey, [*terms, *ends * (scope is low.top)])


def _is_closed(term: t.Term, claim: t.Claim) -> bool:
    """Whether its matrix has a meaning outside the binder that it stands under."""
    return term.args[0].free.keys() <= claim.free.keys()


def _closure(survey: Survey, written: Sequence[t.Term]) -> Iterator[Instance]:
    subjects = [
        (term, 1) for term in dict.fromkeys(x for each in written for x in _outermost(each) if kind(each) in SUBJECTS)
    ]
    seen: set[t.Node] = {term for term, _ in subjects}
    for term, depth in subjects:
        for lemma, kinds, schema in SCHEMAS:
            found: list[t.Claim | t.Term] = []
            with suppress(Stuck, t.ShapeError):
                found += schema(survey, term) if kind(term) in kinds else ()
            for item in found:
                if isinstance(item, t.Claim) and item not in seen:
                    seen.add(item)
                    yield Instance(lemma, item, survey.structure.scope)
                for other in _outermost(item) if depth < MAX_DEPTH else ():
                    if other not in seen and len(subjects) < MAX_SUBJECTS:
                        seen.add(other)
                        subjects.append((other, depth + 1))
