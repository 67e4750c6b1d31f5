"""A family that is defined layer by layer, to any depth, and the derivatives that pass through it.

The layers above c reach the value of layer m only through ∂hᵐ/∂hᶜ. That matrix is a name of its own, which two
hypotheses fix: it is I at c = m, and one more layer multiplies it by that layer's Jacobian. So depth is never unfolded.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce

from msgspec.structs import replace

from derivations import printing
from derivations.latex.errors import Unreadable
from derivations.latex.meaning.algebra import counter, tabulated
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.meaning.names import check_untied
from derivations.latex.meaning.sizes import expanded, gap, shifted
from derivations.latex.scope import Layers, mentions
from derivations.terms import (
    ONE,
    SCALAR,
    ZERO,
    At,
    Cases,
    Derivative,
    Entry,
    Filled,
    ForAll,
    Hypothesis,
    Identity,
    Implies,
    Mul,
    Name,
    Node,
    Range,
    Reduce,
    Term,
    Use,
    Written,
    leaves,
    walk,
)
from derivations.terms.build import define, delta, equal

MAX_UNFOLDED = 4  # layers
_ANY = Name("any").use  # in the place of a bound variable


def members(node: Node, family: Name, values: Mapping[Name, Term] = {}) -> Iterator[tuple[Term, ...]]:
    """The indices and arguments at which a family is used, inside definitions too."""
    if family not in node.free:
        return
    if isinstance(node, Use):
        written = tuple(_with(values, each) for each in node.args)
        if node.name is family:
            yield written
        elif node.name.body is not None:
            yield from members(
                node.name.body, family, {**values, **dict(zip(node.name.parameters, written, strict=True))}
            )
    else:
        values = {**values, **{name: _ANY for name in leaves(node.parts, Name) if name.shape == SCALAR}}
    for child in dict.fromkeys(node.children):
        yield from members(child, family, values)


def _with(values: Mapping[Name, Term], term: Term) -> Term:
    if isinstance(term, Use) and term.name in values and values[term.name].shape == term.shape:
        return values[term.name]
    return term.map(lambda child: _with(values, child) if isinstance(child, Term) else child)


def layered(family: Name, slot: int, variables: tuple[Name, ...], body: Term, law: Hypothesis) -> Layers:
    """`body` gives the next layer from the member at `variables`, of which the one in `slot` is the level."""
    count, (lower, upper) = len(family.ranges), family.ranges[slot]
    ranges = (*family.ranges[:slot], (lower, shifted(upper, -1)), *family.ranges[slot + 1 :])
    place = [name.use for name in variables]
    own = Use(family, tuple(place[:count]), tuple(place[count:]))
    plain = family.latex.replace(r"\bullet", "").replace("^{}", "").replace("^{()}", "")
    step = define(rf"\mathrm{{next}}\,{plain}", body, variables, ranges)
    jacobian = define(rf"\mathrm{{D}}{plain}", Derivative(body, own), variables, ranges)
    name = rf"\frac{{\partial {plain}}}{{\partial {plain}}}"
    reach = Name(name, jacobian.shape, ranges=((lower, upper), *family.ranges), inputs=family.inputs)
    found = Layers(family, slot, step, jacobian, reach, (law,))

    top = Name("m", field="integer", within=(lower, upper))
    level, anywhere = variables[slot], Name("c", field="integer", within=(lower, upper))
    others = tuple(name for name in variables if name is not level)
    same = equal(_at(found, reach, place, anywhere.use, top.use), _unit(family))
    above = _at(found, reach, place, level.use + 1, top.use) * _at(found, jacobian, place, level.use)
    below = equal(_at(found, reach, place, level.use, top.use), above)
    rules = (
        ForAll((top, anywhere, *others), Implies(equal(anywhere.use, top.use), same)),
        ForAll((top, level, *others), Implies(level.use < top.use, below)),
    )
    return replace(found, chain_rule=tuple(Hypothesis(f"the chain rule for {plain}", rule) for rule in rules))


def _unit(family: Name) -> Term:
    return ONE if family.shape == SCALAR else Identity(family.shape[0])


def _at(layers: Layers, name: Name, place: Sequence[Term], level: Term, *first: Term) -> Use:
    """A name with the family's indices and arguments, at another level."""
    place, count = [*place[: layers.slot], level, *place[layers.slot + 1 :]], len(layers.family.ranges)
    return Use(name, (*first, *place[:count]), tuple(place[count:]))


def through_layers(attempt: Attempt, body: Term, moving: Term) -> Term | None:
    """The derivative, if the body has layers that follow what moves."""
    use = moving.array if isinstance(moving, Entry) else moving
    assert isinstance(use, Use)
    inside = [each for each in attempt.scope.layered if each.family in body.free]
    if not (found := [each for each in inside if each.follows(use.name)]):
        beside = use.name.body is not None and not mentions(body, use.name)
        if passed := [each for each in inside if beside and any(map(each.follows, use.name.free))]:
            raise Unreadable(f"the layers of {passed[0].family.latex} are not defined through {use.name.latex}")
        return None
    layers, family, plain = found[0], found[0].family, Derivative(body, moving)
    check_untied(attempt, use.name, body, but=layers)
    if any(other is not layers and layers.follows(other.family) for other in attempt.scope.layered):
        raise Unreadable(f"a derivative is not read through {family.latex} and another layered family")
    if any(isinstance(node, Derivative) and family in node.free for node in walk(body)) or layers.reach in body.free:
        raise Unreadable(f"a second derivative is not read through the layers of {family.latex}")
    place, summed = _place(layers, body, use)
    member = _at(layers, family, place, place[layers.slot])
    slope = _unit(family) if body == member else Derivative(body, member)
    row = slope.T if body.is_scalar and not slope.is_scalar else slope
    if use.name is family:
        total = _of_member(row * _reach(attempt, layers, place, use.indices[layers.slot]), body, moving)
    else:
        total = _of_source(attempt, layers, place, row, moving, use)
    for index, span in summed.items():
        total = Reduce("sum", index, *span, total)
    return Written(
        printing.latex(plain), plain + total if use.name is not family and mentions(body, use.name) else total
    )


def _place(layers: Layers, body: Term, moving: Use) -> tuple[list[Term], dict[Name, Range]]:
    """The member through which the body moves. Where it has several, an index is summed over."""
    family, place, summed = layers.family, list[Term](), dict[Name, Range]()
    for n, (first, *others) in enumerate(zip(*members(body, family), strict=True)):
        if moving.name is family and n != layers.slot:
            place.append(moving.args[n])
        elif _ANY.name not in first.free and all(other == first for other in others):
            place.append(first)
        elif n < len(family.ranges):
            place.append(index := counter("m"))
            summed[index.name] = family.ranges[n]
        else:
            raise Unreadable(f"a derivative is read through {family.latex} at one argument only")
    return place, summed


def _of_member(jacobian: Term, body: Term, moving: Term) -> Term:
    """A Jacobian by a whole layer, in the shape that the derivative has."""
    if isinstance(moving, Entry):
        return jacobian * tabulated(moving.array.shape, row := counter("r"), counter("c"), delta(row, moving.row))
    return jacobian.T if body.is_scalar and not jacobian.is_scalar else jacobian


def _of_source(attempt: Attempt, layers: Layers, place: Sequence[Term], row: Term, moving: Term, use: Use) -> Term:
    """What moves changes each layer that uses it directly, and that change is carried up."""

    def carried(level: Term, rule: Name, below: Term) -> Term:
        weight = row * _reach(attempt, layers, place, level)
        held = Name("c", weight.shape)
        return At(held, weight, Derivative(Mul(held.use, _at(layers, rule, place, below)), moving))

    lower, level = layers.family.ranges[layers.slot][0], counter("k")
    if (only := _only_level(layers, use)) is not None:
        total = carried(shifted(only, 1), layers.step, only)
    else:
        total = Reduce(
            "sum", level.name, lower, shifted(place[layers.slot], -1), carried(level + 1, layers.step, level)
        )
    start = layers.start
    return (
        carried(lower, start, lower) + total
        if start and start.body is not None and mentions(start.body, use.name)
        else total
    )


def _only_level(layers: Layers, use: Use) -> Term | None:
    """The one level whose step uses a member of a family with a member for each, such as the weights."""
    step, slot = layers.step, layers.slot
    assert step.body is not None
    first, *others = list(members(step.body, use.name)) or [()]
    for index, own, span in zip(first, use.indices, use.name.ranges, strict=False):
        ahead = gap(index, step.parameters[slot].use)
        if (
            ahead is not None
            and set(others) <= {first}
            and tuple(shifted(end, -ahead) for end in span) == step.ranges[slot]
        ):
            return shifted(own, -ahead)
    return None


def _reach(attempt: Attempt, layers: Layers, place: Sequence[Term], level: Term) -> Term:
    """The Jacobian of the member at `place` by the one at another level."""
    top, (lower, upper) = place[layers.slot], layers.family.ranges[layers.slot]
    nothing, distance = Filled(ZERO, *layers.jacobian.shape), gap(top, level)
    if distance is not None and distance <= MAX_UNFOLDED:
        factors: list[Term] = [_at(layers, layers.jacobian, place, expanded(top - n - 1)) for n in range(int(distance))]
        return reduce(Mul, factors) if factors else nothing if distance else _unit(layers.family)
    known = (*attempt.scope.hypotheses, *attempt.hypotheses)
    attempt.hypotheses += [each for each in layers.chain_rule if each not in known]
    reach = _at(layers, layers.reach, place, level, top)
    return reach if gap(top, upper) == 0 or level == lower else Cases(((level <= top, reach),), nothing)
