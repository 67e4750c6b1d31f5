"""The rules of inference: the only code that makes a `Fact`. Trusted.

A fact says: once each of its `goals` is proved, with its terms defined, its claim is defined and true wherever its
`hypotheses` hold. Rules only collect goals; `run` sends them to the checker. Python cannot hide a constructor, so this
guards against mistakes and not against an author who sets out to cheat.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, InitVar, dataclass, replace
from typing import Literal, TypeVar

from derivations.proofs.lemmas import LEMMAS, Citation
from derivations.proofs.substitution import ProofError, substitute
from derivations.terms import (
    INFINITY,
    Add,
    And,
    At,
    Claim,
    Covariance,
    Entry,
    Expectation,
    ForAll,
    Implies,
    Mul,
    Name,
    Neg,
    Node,
    Number,
    Operand,
    Or,
    Reduce,
    Relation,
    Sign,
    Tabulate,
    Term,
    Use,
    dimension,
    free_names,
    term,
)

T = TypeVar("T")
_SEAL = object()


@dataclass(frozen=True)
class Assumption:
    """What a fact takes for granted: a hypothesis, a trusted claim, an obtained name's property or an index's range."""

    label: str
    claim: Claim
    kind: Literal["hypothesis", "trusted", "obtained", "range"] = "hypothesis"
    names: tuple[Name, ...] = ()  # that were obtained with it


@dataclass(frozen=True, eq=False)
class Goal:
    """A claim for the checker to prove from the `cited` facts and the kernel's `allowed` lemmas alone."""

    claim: Claim
    cited: tuple[Fact, ...]
    allowed: frozenset[str] = frozenset()


@dataclass(frozen=True, eq=False)
class Fact:
    """A claim, and all that it rests on."""

    claim: Claim
    hypotheses: tuple[Assumption, ...]
    lemmas: tuple[str, ...]
    goals: tuple[Goal, ...]
    label: str
    _: KW_ONLY
    seal: InitVar[object]

    def __post_init__(self, seal: object) -> None:
        if seal is not _SEAL:
            raise ProofError("a Fact comes only from a rule of inference")

    def named(self, label: str) -> Fact:
        """This fact under a short name."""
        return replace(self, label=label, seal=_SEAL)

    def at(self, *values: Operand, by: Sequence[Fact] = ()) -> Fact:
        """This universal fact at values of its first variables, or with none, at the variables themselves.

        The facts in `by` help to show that the values are defined and in range.
        """
        fact = self
        for value in values or map(Use, _universal(self).variables):
            fact = instantiate(fact, term(value), by)
        return fact


def _merged(groups: Iterable[Iterable[T]]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(item for group in groups for item in group))


def _derive(
    claim: Claim,
    sources: Sequence[Fact],
    *,
    adding: Iterable[Assumption] = (),
    dropping: Iterable[Assumption] = (),
    lemmas: Iterable[str] = (),
    goals: Iterable[Goal] = (),
) -> Fact:
    dropped = set(dropping)
    kept = [item for source in sources for item in source.hypotheses if item not in dropped]
    ranges = [_range(name) for name in claim.free if name.within and name.within[1] != INFINITY]
    return Fact(
        claim,
        _merged([kept, adding, ranges]),
        _merged([*(source.lemmas for source in sources), lemmas]),
        _merged([*(source.goals for source in sources), goals]),
        sources[0].label if sources else "",
        seal=_SEAL,
    )


def _range(index: Name) -> Assumption:
    """Using an index assumes that its range is not empty, even after the index has left the claim."""
    assert index.within is not None
    lower, upper = index.within
    return Assumption(f"{index.latex} in range", And((lower <= Use(index), Use(index) <= upper)), "range")


def _universal(fact: Fact) -> ForAll:
    if not isinstance(fact.claim, ForAll):
        raise ProofError(f"the fact '{fact.label}' does not hold for all values of anything")
    return fact.claim


def _defined(terms: Iterable[Term], given: Sequence[Fact]) -> list[Fact]:
    return [step(Relation(item, "=", item), given) for item in terms if not _polynomial(item)]


def _polynomial(value: Term, integer: bool = False) -> bool:
    """Whether it is plainly defined everywhere (and an integer)."""
    match value:
        case Number(number):
            return not integer or number.denominator == 1
        case Use(name, (), ()):
            return name.body is None and (not integer or name.field == "integer")
    return isinstance(value, Add | Neg | Mul) and all(_polynomial(child, integer) for child in value.args)


def _certain(node: Node) -> None:
    """A hypothesis holds for all outcomes, but a premise is read outcome by outcome. They agree only without chance."""
    if isinstance(node, Use) and node.name.random:
        raise ProofError(f"a condition on the random {node.name.latex} may hold for some outcomes only")
    if isinstance(node, Use) and node.name.body is not None:
        _certain(node.name.body)
    if not (isinstance(node, Covariance) or (isinstance(node, Expectation) and not node.over)):
        for child in node.children:
            _certain(child)


def assume(label: str, claim: Claim) -> Fact:
    """A hypothesis, which every consequence lists until it is discharged."""
    return _derive(claim, (), adding=[Assumption(label, claim)]).named(label)


def trust(reason: str, claim: Claim) -> Fact:
    """A claim taken on trust. It is never discharged."""
    return _derive(claim, (), adding=[Assumption(reason, claim, "trusted")])


def step(claim: Claim, cited: Sequence[Fact], allowed: frozenset[str] = frozenset()) -> Fact:
    """A claim that the checker is to prove from the cited facts. Its last goal is that step."""
    return _derive(claim, cited, lemmas=sorted(allowed), goals=[Goal(claim, tuple(cited), allowed)])


def join(first: Fact, second: Fact) -> Fact:
    """Transitivity: a < b and b = c give a < c."""
    left, right = first.claim, second.claim
    if not (isinstance(left, Relation) and isinstance(right, Relation) and left.right == right.left):
        raise ProofError("two relations join only where the first ends with the term that starts the second")
    signs = {left.sign, right.sign}
    if not (signs <= {"=", "<=", "<"} or signs <= {"=", ">=", ">"}):
        raise ProofError(f"a chain with both {left.sign} and {right.sign} says nothing of its ends")
    sign = left.sign if left.sign in ("<", ">") or right.sign == "=" else right.sign
    return _derive(Relation(left.left, sign, right.right), (second, first))


def instantiate(fact: Fact, value: Term, given: Sequence[Fact] = ()) -> Fact:
    """A universal fact at one value of its first variable. The value must be defined, and in the variable's range."""
    universal = _universal(fact)
    variable, *rest = universal.variables
    claim = substitute(ForAll(tuple(rest), universal.claim) if rest else universal.claim, variable, value)
    bounds = [item for item in fact.hypotheses if item.kind == "hypothesis" and _is_bound(item.claim)]
    given = [*given, *(assume(item.label, item.claim) for item in bounds)]
    conditions = _defined([value], given)
    if variable.field == "integer":
        if not _polynomial(value, integer=True):
            raise ProofError(f"{variable.latex} takes only integers")
        if variable.within and value != Use(variable):
            lower, upper = variable.within
            conditions += [step(value >= lower, given)] if lower != -INFINITY else []
            conditions += [step(value <= upper, given)] if upper != INFINITY else []
        # An instance that puts an index outside its family says nothing, so it must be shown to be inside.
        conditions += _defined(dict.fromkeys(_indexed(claim)), given)
    return _derive(claim, (fact, *conditions))


def _is_bound(claim: Claim) -> bool:
    return isinstance(claim, Relation) and claim.sign != "="


def _indexed(node: Node) -> Iterator[Term]:
    """The members of families and the entries of arrays, and the binders that may hide some."""
    if isinstance(node, Entry | Reduce | Tabulate | At) or (isinstance(node, Use) and node.indices):
        yield node
    else:
        for child in node.children:
            yield from _indexed(child)


def generalise(fact: Fact, variable: Name) -> Fact:
    """What holds for a value about which nothing is assumed holds for all values."""
    if variable.random or variable.body is not None or variable.ranges or variable.inputs:
        raise ProofError(f"{variable.latex} is not a plain variable, so nothing holds for all its values")
    own = [_range(variable)] if variable.within else []
    for item in fact.hypotheses:
        if item not in own and variable in item.claim.free:
            raise ProofError(f"cannot generalise over {variable.latex}: '{item.label}' says something of it")
    for name in fact.claim.free:
        if variable in free_names(*name.sizes):
            raise ProofError(f"cannot generalise over {variable.latex}: it fixes the shape or range of {name.latex}")
    inner = fact.claim if isinstance(fact.claim, ForAll) else ForAll((), fact.claim)
    return _derive(ForAll((variable, *inner.variables), inner.claim), (fact,), dropping=own)


def discharge(fact: Fact, hypothesis: Fact, given: Sequence[Fact] = ()) -> Fact:
    """What follows from a hypothesis is implied by it. The `given` facts show that the hypothesis is defined."""
    assumption = Assumption(hypothesis.label, hypothesis.claim)
    if assumption not in hypothesis.hypotheses or not isinstance(hypothesis.claim, Relation):
        raise ProofError(f"'{hypothesis.label}' is not an assumed relation, so it cannot be discharged")
    _certain(hypothesis.claim)
    implication = _derive(Implies(hypothesis.claim, fact.claim), (fact,), dropping=[assumption])
    return _derive(implication.claim, (implication, *_defined((hypothesis.claim.left, hypothesis.claim.right), given)))


def obtain(
    citation: Citation, prove: Callable[[Sequence[Claim]], Sequence[Fact]]
) -> tuple[tuple[Use, ...], tuple[Fact, ...]]:
    """The fresh names and the conclusions of a listed lemma, once `prove` has given a fact for each premise."""
    lemma = citation.lemma
    if LEMMAS.get(lemma.name) is not lemma:
        raise ProofError(f"{lemma.name} is not a listed lemma; state it with `trust`")
    statement = lemma.state(*citation.arguments)
    premises = [_exactly(*pair) for pair in zip(prove(statement.premises), statement.premises, strict=True)]
    # The fresh names depend on every name in the statement, so none of those may be generalised afterwards.
    fresh = tuple(each.name for each in statement.names)
    chosen = [Assumption(lemma.name, claim, "obtained", fresh) for claim in statement.conclusions if fresh]
    return statement.names, tuple(
        _derive(claim, premises, adding=chosen, lemmas=[lemma.name]).named(lemma.name)
        for claim in statement.conclusions
    )


def _exactly(fact: Fact, claim: Claim) -> Fact:
    if fact.claim != claim:
        raise ProofError(f"the fact '{fact.label}' is not the premise that the rule needs")
    return fact


def induct(claim: Claim, index: Name, base: Fact, successor: Fact) -> Fact:
    """A claim for every value of an index, from its first value and from: for all j but the last, j implies j + 1."""
    universal = _universal(successor)
    j = universal.variables[0]
    if index.within is None or j.within is None or not _polynomial(index.within[0], integer=True):
        raise ProofError("induction runs over an index with a first value")
    lower, upper = index.within
    if tuple(map(dimension, j.within)) != (dimension(lower), upper if upper == INFINITY else dimension(upper - 1)):
        raise ProofError(f"{j.latex} must take every value of {index.latex} but the last")
    if j is not index and j in claim.free:
        raise ProofError(f"the claim must not mention {j.latex}")
    _exactly(base, substitute(claim, index, lower))
    _exactly(successor, ForAll((j,), Implies(substitute(claim, index, Use(j)), substitute(claim, index, Use(j) + 1))))
    return _derive(ForAll((index,), claim), (base, successor))


_NEGATION: dict[Sign, Sign] = {"=": "!=", "!=": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}


def either(relation: Relation, given: Sequence[Fact] = ()) -> Fact:
    """A relation between defined real scalars holds, or else its opposite does."""
    left, right = relation.left, relation.right
    if not left.is_scalar or left.complex_valued or right.complex_valued:
        raise ProofError("only a relation between real scalars has an opposite")
    _certain(relation)
    return _derive(Or((relation, Relation(left, _NEGATION[relation.sign], right))), _defined((left, right), given))


def cases(alternatives: Fact, branches: Sequence[Fact]) -> Fact:
    """What each of the alternatives implies holds."""
    if not (isinstance(alternatives.claim, Or) and branches and isinstance(first := branches[0].claim, Implies)):
        raise ProofError("cases need a fact that lists the alternatives, and an implication from each")
    if [branch.claim for branch in branches] != [Implies(case, first.conclusion) for case in alternatives.claim.claims]:
        raise ProofError("each alternative, in order, must imply the same conclusion")
    return _derive(first.conclusion, (alternatives, *branches))
