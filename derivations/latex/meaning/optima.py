"""Minima and maxima over real variables, their arguments, and the claims that name an optimiser."""

from collections.abc import Sequence

from msgspec.structs import replace

from derivations.latex.errors import OverLimit, Unreadable
from derivations.latex.heads import Head, latex_of
from derivations.latex.meaning.algebra import counter, fitted, multiplied
from derivations.latex.meaning.attempt import Attempt, Factor
from derivations.latex.meaning.chance.named import law_of_name
from derivations.latex.meaning.conventions import gathered
from derivations.latex.meaning.names import check_unlayered, lookup
from derivations.latex.meaning.problems import Problem, is_discrete, looks_like_array, posed, variables
from derivations.latex.meaning.reductions import extent, reduced
from derivations.latex.meaning.regions import is_variable
from derivations.latex.meaning.spaces import space_of, within_space
from derivations.latex.scope import Binding
from derivations.latex.syntax import (
    Bracket,
    Chain,
    Scripted,
    Sum,
    Syntax,
    base_text,
    items_of,
    parts_of,
    product_of,
    scripted,
)
from derivations.terms import (
    INFINITY,
    ONE,
    SCALAR,
    And,
    At,
    Claim,
    Classed,
    Entry,
    Filled,
    ForAll,
    Identity,
    Member,
    Name,
    Node,
    Optimiser,
    Optimum,
    Reduce,
    Relation,
    Term,
    Trait,
    Use,
    dimension,
)
from derivations.terms.build import define, equal, relate
from derivations.terms.laws import within


def optimised(attempt: Attempt, problem: Problem) -> list[Factor]:
    """The factors that an extreme and what follows it make."""
    if (discrete := is_discrete(attempt, problem)) is not False:
        try:
            return _over_index(attempt, problem)
        except Unreadable as error:
            if discrete or isinstance(error, OverLimit):
                raise
    if attempt.scope.stand_ins is not None:
        raise Unreadable(f"a {problem.sign} is not read without what its variable ranges over")
    with attempt.binding():
        names, constraints = _region(attempt, problem)
        factors = attempt.factors(problem.objective)
    for name in names:
        check_unlayered(attempt, name, *(each.term for each in factors))
    end = len(factors) if problem.is_arg else extent(attempt, problem.operation, names, factors)
    value = Optimum(problem.operation, tuple(names), multiplied(attempt, factors[:end]), tuple(constraints))
    if not constraints and (
        partial := [each for each in attempt.scope if each.partial and each.name in value.body.free]
    ):
        raise Unreadable(f"{partial[0].name.latex} is not defined everywhere, so give the set below {problem.sign}")
    if unknown := _unknown_functions(attempt, value):
        raise Unreadable(f"nothing says where {unknown[0].latex} is defined, or that it has a {problem.sign}")
    return [Factor("", Optimiser(value) if problem.is_arg else value, "big"), *factors[end:]]


def _unknown_functions(attempt: Attempt, problem: Optimum) -> list[Name]:
    """Those in the objective that are only guessed to be functions."""
    classed = {item.claim.name for item in attempt.scope.hypotheses if isinstance(item.claim, Classed)}
    guessed = (
        each
        for each in (*attempt.scope, *attempt.memory.implicit.values())
        if each.guesses and each.kind != "convex set"
    )
    return [
        each.name
        for each in guessed
        if each.name.inputs and each.name in problem.body.free and each.name not in classed
    ]


def _over_index(attempt: Attempt, problem: Problem) -> list[Factor]:
    first, *others = reduced(attempt, problem.operation, problem.operator, problem.objective)
    if not problem.is_arg:
        return [first, *others]
    best = first.term
    if (
        not isinstance(best, Reduce)
        or others
        or INFINITY in (best.lower, best.upper)
        or not is_variable(_subject(problem))
    ):
        raise Unreadable(f"{problem.sign} is read over one index with finitely many values")
    index = replace(best.variable, within=(best.lower, best.upper))
    where = () if best.where is None else (_at(best.variable, index.use, best.where),)
    return [
        Factor(
            "", Optimiser(Optimum(problem.operation, (index,), At(best.variable, index.use, best.body), where)), "big"
        )
    ]


def _subject(problem: Problem) -> Syntax:
    first = (*problem.head, *problem.clauses)[0]
    return first.sides[len(first.sides) > 2] if isinstance(first, Chain) else first


def _region(attempt: Attempt, problem: Problem) -> tuple[list[Name], list[Claim]]:
    """Binds the variables, and gives their constraints."""
    clauses, names, constraints = [*problem.head, *problem.clauses], list[Name](), list[Claim]()
    clauses = [
        part for clause in clauses for part in (parts_of(clause.body) if isinstance(clause, Bracket) else [clause])
    ]
    for position in reversed(range(len(clauses) - 1)):  # in `x, y \in C` both are
        if (
            is_variable(clauses[position])
            and isinstance(later := clauses[position + 1], Chain)
            and later.signs == (r"\in",)
        ):
            clauses[position] = Chain((clauses[position], later.sides[1]), later.signs)
    stated = [clause for clause in clauses if isinstance(clause, Chain)]
    for node in variables(attempt, problem):
        own = (
            each for each in stated if each.signs == (r"\in",) and latex_of(scripted(each.sides[0])) == latex_of(node)
        )
        if (member := next(own, None)) is not None:
            stated.remove(member)
        name, claims = _bound(attempt, problem, node, member and member.sides[1])
        names, constraints = [*names, name], constraints + claims
    return names, constraints + [claim for clause in stated for claim in _constraints(attempt, clause)]


def _bound(attempt: Attempt, problem: Problem, node: Scripted, where: Syntax | None) -> tuple[Name, list[Claim]]:
    """Binds one variable. It is in the set that is given, or else in the one that it was declared in."""
    found, space = lookup(attempt, node), space_of(attempt, where) if where else None
    if found is None and (family := gathered(attempt, node)):
        return _members(attempt, node, family, where)
    binding = found.binding if found else None
    if binding and (binding.name.inputs or binding.values or (binding.name.field != "real" and not space)):
        raise Unreadable(
            f"{problem.sign} is read over real numbers, vectors and matrices, and {latex_of(node)} is not one"
        )
    if space and space.field != "real":
        raise Unreadable(f"{problem.sign} is read over real numbers, or over an index")
    whole = binding and found and not any(found.match) and binding.name.body is None and binding.name.field == "real"
    if binding and whole and (not space or space.shape == binding.name.shape or attempt.scope.is_seen(binding.name)):
        name = replace(binding.name, random=False) if binding.name.random else binding.name
        declared = [] if space else _declared(attempt, binding, name)
        attempt.guess(*binding.guesses)
    else:
        vague = (attempt.hole((node, "variable")), ONE) if looks_like_array(problem, node) else SCALAR
        name, declared = Name(latex_of(node), space.shape if space else binding.name.shape if binding else vague), []
        if binding and not space and any(found.match if found else ()) and _declared(attempt, binding, binding.name):
            raise Unreadable(f"give the set that {latex_of(node)} is in below {problem.sign}")
    attempt.local.insert(0, Binding(Head.of(node), name))
    return name, within_space(attempt, name.use, space) if space else declared


def _members(attempt: Attempt, node: Scripted, family: Binding, where: Syntax | None) -> tuple[Name, list[Claim]]:
    """Binds the members of a family of scalars, as the entries of one array."""
    old = family.name
    if old.inputs or old.body is not None or old.field != "real" or attempt.scope.is_seen(old):
        raise Unreadable(f"the family {old.latex} cannot vary here, since it is defined or other names depend on it")
    rows, columns = (*(dimension(upper) for _, upper in old.ranges), ONE)[:2]
    name, places = Name(old.latex, (rows, columns)), [counter(letter) for letter in "ij"[: len(old.ranges)]]
    entries = define(old.latex, Entry(name.use, *(*places, ONE)[:2]), tuple(each.name for each in places), old.ranges)
    attempt.local[:0] = [Binding(Head.of(node), name), family.renamed(entries)]

    def moved(part: Node) -> Node:
        if isinstance(part, Use) and part.name is old:
            return Use(entries, part.indices)
        return part.map(moved)

    if where:
        return name, within_space(attempt, name.use, space_of(attempt, where))
    said = [item.claim for item in attempt.scope.hypotheses if item.label == family.source and old in item.claim.free]
    claims = [
        claim for each in said for claim in (_spelt(each, name.use) if isinstance(each, Trait) else [moved(each)])
    ]
    return name, [claim for claim in claims if isinstance(claim, Claim)]


def _spelt(trait: Trait, value: Term) -> list[Claim]:
    rows, columns = value.shape
    match trait.adjective:
        case "positive":
            return [relate(value, ">", 0)]
        case "simplex" | "joint":
            return [relate(value, ">", 0), equal(Filled(ONE, ONE, rows) * value * Filled(ONE, columns, ONE), 1)]
        case "symmetric":
            return [equal(value, value.T)]
        case "orthogonal":
            return [equal(value.T * value, Identity(columns))]
    raise Unreadable(f"an optimum over {trait.adjective} matrices is not read")


def _declared(attempt: Attempt, binding: Binding, name: Name) -> list[Claim]:
    """What a variable's own `let` says of it. Other assumptions about it may be meant as constraints, or not."""
    if (law := law_of_name(attempt, binding.name)) is not None:
        return list(within(law.law, name.use, law.parameters))
    said = [item for item in attempt.scope.hypotheses if name in item.claim.free]
    own = [item.claim for item in said if item.label == binding.source]
    others = [
        item.claim
        for item in said
        if item.label.startswith("assume") and isinstance(item.claim, Relation | Trait | Member)
    ]
    if others and attempt.alternatively(f"{name.latex} varies only as far as the assumptions allow"):
        own += others
    return [claim for each in own for claim in (_spelt(each, name.use) if isinstance(each, Trait) else [each])]


def _constraints(attempt: Attempt, clause: Chain) -> list[Claim]:
    """A constraint holds for all values of an index that nothing binds."""
    start, whole = len(attempt.used), attempt.claim(clause)
    free = (each.name for each in attempt.memory.implicit.values() if each.kind == "index")
    earlier = set(attempt.used[:start])
    indices = [name for name in free if name in whole.free and name not in earlier]
    claims = whole.claims if isinstance(whole, And) else (whole,)
    return [ForAll(tuple(indices), claim) if indices else claim for claim in claims]


def _at(name: Name, value: Term, claim: Claim) -> Claim:
    return claim.map(lambda part: _at(name, value, part) if isinstance(part, Claim) else At(name, value, part))


def solves(attempt: Attempt, value: Term, problem: Optimum, known: Sequence[Claim] = ()) -> Claim:
    """The value meets the constraints, but for the `known` ones, and no other that does is better."""
    [name] = problem.variables
    value = fitted(attempt, [name.use, value], spread=False)[1]
    allowed = [_at(name, value, claim) for claim in problem.constraints if claim not in known]
    best = Relation(At(name, value, problem.body), "<=" if problem.operation == "min" else ">=", problem)
    return And((*allowed, best))


def with_optimiser(attempt: Attempt, left: Term, right: Term) -> Claim | None:
    """What `=` says beside an arg max or arg min: that the value is an optimiser, or that both have the same ones."""
    if isinstance(left, Optimiser) and isinstance(right, Optimiser):
        pairs = (left, right), (right, left)
        same = left.problem.variables == right.problem.variables
        return And(tuple(solves(attempt, a, b.problem, a.problem.constraints if same else ()) for a, b in pairs))
    if isinstance(left, Optimiser):
        return solves(attempt, right, left.problem)
    return solves(attempt, left, right.problem) if isinstance(right, Optimiser) else None


def _alone(node: Syntax) -> tuple[Problem, Syntax] | None:
    """The problem that is the whole of a side, and its objective."""
    (sign, first), *others = node.terms if isinstance(node, Sum) else (("+", node),)
    if sign != "+" or not (problem := posed(items_of(first))):
        return None
    objective = product_of(problem.objective)
    return problem, Sum((("+", objective), *others)) if others else objective


def same_objective(attempt: Attempt, left: Syntax, right: Syntax) -> Claim | None:
    """Two extremes over one declared variable or distribution agree if their objectives do, though not only then."""
    first, second = _alone(left), _alone(right)
    if not first or not second or (first[0].head, first[0].clauses) != (second[0].head, second[0].clauses):
        return None
    (one, own), (other, theirs) = first, second
    subject = _subject(one)
    found = lookup(attempt, scripted(subject)) if base_text(subject) else None
    opposite = one.operation != other.operation
    if (
        not found
        or found.binding.guesses
        or found.binding.name.field != "real"
        or one.head
        or one.clauses != (subject,)
    ):
        return None
    if one.is_arg != other.is_arg or (opposite and not one.is_arg) or one.operator.sup or other.operator.sup:
        return None
    claim = Relation(attempt.term(own), "=", -attempt.term(theirs) if opposite else attempt.term(theirs))
    attempt.sufficient[claim] = "its objectives differ, but their optima may agree"
    return claim
