"""The moves that a step's own definitions and hypotheses give."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from typing import Any, Literal, TypeAlias

from msgspec.structs import replace

from derivations import terms as t
from derivations.lessons.working.algebra import (
    UNIT,
    Product,
    added,
    as_slope,
    chain,
    flipped,
    inside,
    is_run,
    key,
    letters,
    lone,
    parts_of,
    product,
    raised,
    size,
    spelled,
    summands,
    times,
    unsigned,
)
from derivations.lessons.working.moves.arithmetic import distributed
from derivations.lessons.working.moves.calculus import depends
from derivations.lessons.working.moves.matrices import Run, inner, straightened
from derivations.lessons.working.rewriting import PRODUCTS, Change, Move, Scene, is_defined, put, unfolded
from derivations.printing import plain, text
from derivations.terms import Claim, Hypothesis, Name, Node, Relation, Term

Way: TypeAlias = Literal["forwards", "backwards", "solved"]  # the last puts the other terms for one of them
COSTS: dict[Way, float] = {"forwards": 0.5, "backwards": 1, "solved": 3}
MAX_SOLVED = 4  # the terms of an equation that may be solved for one of them


def unfoldings(*nodes: Node) -> list[Move]:
    """One move for each defined name, those that are built on others first, and one for notations."""
    uses = (part for part in t.walk(*nodes) if isinstance(part, t.Use) and not as_slope(part))
    names = {part.name: None for part in uses if part.name.body is not None}
    ordered = sorted(names, key=lambda name: -sum(1 for _ in t.walk(name.body or t.ONE)))
    own = (Move(partial(_unfold, name), (t.Use,), reversible=True, ends=(fold,)) for name in ordered)
    return [*own, Move(_write_out, (t.Written,), reversible=True)]


def _unfold(name: Name, node: t.Use, scene: Scene) -> Change | None:
    return _by_definition(node, unfolded(node)) if node.name is name and is_defined(node) else None


def _by_definition(use: t.Use, value: Term) -> Change:
    name = use.name
    assert name.body is not None
    parameters = [each.use for each in name.parameters]
    general = t.Use(name, tuple(parameters[: len(name.ranges)]), tuple(parameters[len(name.ranges) :]))
    label = plain(name.latex.replace(r"^{\bullet}", "").replace(r"^{(\bullet)}", "").replace(r"\bullet", "·"))
    return Change(value, f"the definition of {label}", verbatim=True, definition=Relation(general, "=", name.body))


def unfold_moving(node: t.Derivative, scene: Scene) -> Change | None:
    """A name that is differentiated, even if it stays a name elsewhere."""
    use = node.body
    if isinstance(use, t.Use) and is_defined(use) and use != node.variable and depends(use, node.variable):
        return _by_definition(use, node.having(body=unfolded(use)))
    return None


def fold(node: Term, scene: Scene) -> Change | None:
    """A bracket becomes the name that the other side has for it."""
    for use in (part for part in parts_of(scene.other) if isinstance(part, t.Use) and is_defined(part)):
        if use.shape == node.shape and unsigned(body := unfolded(use)) == unsigned(node):
            return _by_definition(use, use if key(body) == key(node) else -use)
    return None


def _write_out(node: t.Written, scene: Scene) -> Change:
    return Change(node.body, f"what {text(node)} means", verbatim=True)


def relations_in(claim: Claim, variables: tuple[Name, ...] = ()) -> Iterator[tuple[tuple[Name, ...], Relation]]:
    """The relations that a claim may give, each with the variables for whose values it holds."""
    match claim:
        case t.ForAll(more, inner_claim):
            yield from relations_in(inner_claim, (*variables, *more))
        case t.Implies(_, conclusion):
            yield from relations_in(conclusion, variables)
        case t.And(claims):
            yield from (found for each in claims for found in relations_in(each, variables))
        case Relation() if claim.sign != "!=":
            yield variables, claim


def substitutions(hypothesis: Hypothesis, scene: Scene) -> Iterator[tuple[Way, Move]]:
    """A move for each way to use a hypothesis."""
    for variables, relation in relations_in(hypothesis.claim):
        source = replace(hypothesis, claim=relation)
        for way, old, new in () if is_sign(relation) else _ways(relation, scene):
            rule = partial(_substitute, hypothesis, variables, tuple(_spellings(old, new, scene)))
            kinds = (type(old), t.Add, t.Written, t.Use, t.Derivative, *PRODUCTS)
            needs = frozenset(old.free).difference(variables)
            yield way, Move(rule, kinds, bound=relation.sign != "=", source=source, needs=needs, cost=COSTS[way])


def is_sign(claim: Claim) -> bool:
    """Whether it only bounds a name by a number, which is too plain to cite."""
    sides = {type(side) for side in claim.children}
    return isinstance(claim, Relation) and claim.sign != "=" and sides == {t.Use, t.Number} and t.ZERO in claim.children


def _ways(relation: Relation, scene: Scene) -> Iterator[tuple[Way, Term, Term]]:
    left, right = relation.left, relation.right
    ways: list[tuple[Way, Term, Term]] = [("forwards", left, right), ("backwards", right, left)]
    for parts in (summands(left - right), _multiplied_out(left - right, scene)):
        parts = [each for each in parts if each.number]
        for n, part in enumerate(parts if 1 < len(parts) <= MAX_SOLVED else ()):
            rest = added((-each if part.number > 0 else each for each in parts[:n] + parts[n + 1 :]), left.shape)
            ways.append(("solved", replace(part, number=abs(part.number)).term, rest))
    seen = set()
    for way, old, new in ways:
        if not _is_constant(old) and unsigned(old) not in seen:
            seen.add(unsigned(old))
            yield ("forwards" if _is_constant(new) else way), old, new


def _multiplied_out(term: Term, scene: Scene) -> list[Product]:
    parts = summands(term)
    while len(parts) <= MAX_SOLVED and any(found := [distributed(each, scene) for each in parts]):
        parts = [each for own, more in zip(parts, found, strict=True) for each in more or [own]]
    return parts


def _is_constant(term: Term) -> bool:
    own = product(term)
    return not own.scalars and all(isinstance(each, t.Identity | t.Filled) for each in own.arrays)


def _substitute(
    hypothesis: Hypothesis, variables: Sequence[Name], spellings: Sequence[tuple[Term, Term]], node: Term, scene: Scene
) -> Change | None:
    for old, new in spellings:
        for values in _instances(old, variables, node):
            if not variables and any(depends(side, each) for side in (old, new) for each in scene.moving):
                return None
            if (result := _replaced(node, put(old, values), put(new, values))) is not None:
                return Change(result, f"by {scene.facts.cite(hypothesis)}", uses=(hypothesis,), verbatim=True)
    return None


def _instances(pattern: Term, variables: Sequence[Name], node: Term) -> Iterator[dict[Name, Term]]:
    """Values of the variables with which the smallest part of the pattern that has them all is a part of the node."""
    wanted = [name for name in variables if name in pattern.free]
    if not wanted or not (anchors := [x for x in parts_of(pattern) if x.children and x.free.keys() >= {*wanted}]):
        yield {}
        return
    anchor, seen = min(anchors, key=size), []
    for part in parts_of(node) if isinstance(node, (type(pattern), *PRODUCTS)) else ():
        if (values := matched(anchor, part, wanted)) is not None and values not in seen:
            seen.append(values)
            yield values


def matched(pattern: Node, node: Node, variables: Sequence[Name]) -> dict[Name, Term] | None:
    """Values of the variables that make the pattern into the node."""
    values: dict[Name, Term] = {}

    def match(a: Node, b: Node) -> bool:
        if a.free.keys().isdisjoint(variables):
            return a == b or (isinstance(a, Term) and isinstance(b, Term) and key(a) == key(b))
        match a:
            case t.Use(name, (), ()) if name in variables and isinstance(b, Term):
                return b.shape == name.shape and values.setdefault(name, b) == b
            case t.Add((t.Use(Name(field="integer")) as index, offset)) if isinstance(b, Term) and b.is_scalar:
                return match(index, t.dimension(b - offset))
            case t.Use(name) if not (isinstance(b, t.Use) and b.name is name):
                return False
            case Relation(_, sign) if getattr(b, "sign", "") != sign:
                return False
        return type(a) is type(b) and len(a.children) == len(b.children) and all(map(match, a.children, b.children))

    return values if match(pattern, node) else None


def _spellings(old: Term, new: Term, scene: Scene) -> Iterator[tuple[Term, Term]]:
    """The same equation as it may occur: transposed, unfolded, or with a norm written as a product."""
    yield old, new
    if not isinstance(old, t.Use) and (opened := _opened(old)) != old:
        yield opened, new
    own = product(old)
    if own.arrays:
        yield times(own.scale, *straightened(flipped(own.arrays), scene)), times(new.T) if size(new) < 4 else new.T
    match old:
        case t.Norm(vector, "2"):
            yield inner(vector, vector), times(new**2)
        case t.Pow(t.Norm(vector, "2"), t.Number(value)) if value == 2:
            yield inner(vector, vector), new


def _opened(node: Node) -> Any:
    """With its defined names unfolded once."""
    if isinstance(node, t.Use) and is_defined(node):
        return unfolded(node)
    return node if isinstance(node, t.Derivative) else node.map(lambda x: _opened(x) if x in inside(node) else x)


def _replaced(node: Term, old: Term, new: Term) -> Term | None:
    """The node with `new` for `old`, which may be all of it, some of its factors or some of its terms."""
    if node.shape == old.shape and unsigned(node) == unsigned(old):
        return new if key(node) == key(old) else -new
    if isinstance(node, t.Add):
        wanted, parts = summands(old), summands(node)
        own = list(map(spelled, parts))
        for sign in (Product(), -Product()) if wanted[1:] and node.shape == old.shape else ():
            if set(names := [spelled(sign * each) for each in wanted]) <= set(own):
                terms = [each.term for each in parts]
                terms[own.index(names[0])] = new if sign.number > 0 else -new
                return t.Add(tuple(each for each, name in zip(terms, own, strict=True) if name not in names[1:]))
        return None
    pattern = product(old)
    if not isinstance(node, PRODUCTS) or not pattern.number or len(summands(old)) > 1:
        return None
    if any(unsigned(part) == unsigned(old) for part in parts_of(node)):
        return None  # it is replaced where it stands
    return _in_product(product(node), pattern, new)


def _in_product(own: Product, pattern: Product, new: Term) -> Term | None:
    def around(rest: Product, *factors: Term) -> Term:
        above = replace(rest, scalars=tuple(pair for pair in rest.scalars if pair[1] > 0), number=abs(rest.number))
        below = Product(scalars=tuple(pair for pair in rest.scalars if pair[1] < 0)) ** -1
        value = chain([*([above.term] if above != Product() else []), *factors])
        value = value / below.term if below.scalars else value
        return -value if rest.number < 0 else value

    def split(run: Run) -> tuple[Term, ...] | None:
        names, wanted = [key(each) for each in run], [key(each) for each in pattern.arrays]
        places = (n for n in range(len(run)) if names[n : n + len(wanted)] == wanted)
        return next(((*run[:n], new, *run[n + len(wanted) :]) for n in places), None)

    if len(pattern.arrays) == 1 and not dict(own.scalars).keys() >= dict(pattern.scalars).keys():
        return None  # it would put a quotient in the place of a letter
    if pattern.arrays:
        if factors := split(own.arrays):
            return around(own.scale * pattern.scale**-1, *factors)
        for base, power in own.scalars:
            if is_run(base) and power.denominator == 1 and (factors := split(letters(base))):
                return around(own.without(base) * pattern.scale ** -int(power), raised(chain(factors), power))
        return None
    powers = {unsigned(base): power for base, power in own.scalars}
    ratios = [powers.get(unsigned(base), Fraction(0)) / power for base, power in pattern.scalars]
    count = int(min(ratios, key=abs)) if min(ratios) * max(ratios) > 0 else 0
    if not count or (lone(pattern) is not None and not is_run(pattern.scalars[0][0]) and pattern.number == 1 == count):
        return None
    return around(own.scale * pattern**-count, raised(new, UNIT * count), *own.arrays)
