"""A `define` that gives a declared family its next layer, or its first."""

from msgspec.structs import replace

from derivations.latex.declarations import head_of
from derivations.latex.errors import Unreadable
from derivations.latex.heads import latex_of
from derivations.latex.meaning.algebra import fitted
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.meaning.hypotheses import ranges
from derivations.latex.meaning.layers import layered, members
from derivations.latex.meaning.names import lookup, variable
from derivations.latex.meaning.sizes import gap, offset, shifted
from derivations.latex.parse import parse
from derivations.latex.scope import Binding, Layers
from derivations.latex.syntax import base_text
from derivations.latex.tokens import Tokens
from derivations.terms import ONE, At, ForAll, Hypothesis, Name, Relation, Term, Use
from derivations.terms.build import define

_FORM = (
    "a layer is defined from the one just before it, over the whole family; state any other recurrence with `assume`"
)


def with_layer(left: Tokens, right: Tokens, clause: Tokens, label: str, attempt: Attempt) -> Binding | None:
    """The family that this definition gives a layer of, if it does."""
    node, parameters = head_of(parse(left))
    found = lookup(attempt, node)
    if not found or found.binding.kind != "declared" or not found.match.indices or any(found.match[1:]):
        return None
    binding, family = found.binding, found.binding.name
    if family.body is not None or not all(map(base_text, parameters)):
        return None
    if clause:
        ranges(attempt, clause)
    with attempt.binding(*(variable(attempt, part) for part in parameters)):
        member, body = fitted(attempt, [attempt.term(parse(left)), attempt.term(parse(right))], spread=False)
    if not isinstance(member, Use):
        return None
    earlier = binding.layers if binding.layers in attempt.scope.layered else None
    indices = {each.name for each in (*attempt.local, *attempt.memory.implicit.values()) if each.kind == "index"}
    if family in body.free and not indices.isdisjoint(member.free):
        random = any(name.random for name in body.free.keys() - {family})
        if earlier or family.shape[1] != ONE or family.random != random:
            raise Unreadable(f"{latex_of(node)} is defined in terms of itself; state this recurrence with `assume`")
        return replace(binding, layers=_recurrence(member, body, label))
    if earlier is None or family in body.free or not indices.isdisjoint(member.indices[earlier.slot].free):
        return None  # it defines the whole family anew, or a name beside it
    return replace(binding, layers=_started(earlier, member, body, label))


def is_member(other: Binding, family: Binding) -> bool:
    """Whether a definition has the name of one member of a family, at a numbered level."""
    own, head = other.head, family.head
    if other.name.body is None or not other.source.startswith("define ") or own.slots == head.slots:
        return False
    written, pattern = [part.strip("()[]") for part in (*own.sub, *own.sup)], (*head.sub, *head.sup)
    alike = len(own.sub) == len(head.sub) and len(written) == len(pattern) and own.primes == head.primes
    pairs = zip(written, pattern, strict=False)
    return alike and all(a == b or (b in head.letters and (a.isdecimal() or a in own.letters)) for a, b in pairs)


def _variables(place: tuple[Term, ...], but: int) -> list[Name]:
    names = [each.name for n, each in enumerate(place) if n != but and isinstance(each, Use) and not each.children]
    if len(set(names)) != len(place) - 1:
        raise Unreadable(_FORM)
    return names


def _recurrence(member: Use, body: Term, label: str) -> Layers:
    family, (below, *others) = member.name, dict.fromkeys(members(body, member.name))
    gaps = [gap(above, each) for above, each in zip(member.args, below, strict=True)]
    slot, *more = [n for n, each in enumerate(gaps) if each != 0] or [0]
    if others or more or gaps[slot] != 1 or slot >= len(family.ranges):
        raise Unreadable(_FORM)
    names, (lower, upper) = _variables(member.args, slot), family.ranges[slot]
    letter, shift = offset(below[slot]) or (None, 0)
    spans = [name.within for name in names[: len(family.ranges) - 1]]
    if letter is None or letter.within != (shifted(lower, -shift), shifted(upper, -shift - 1)):
        raise Unreadable(_FORM)
    if spans != [*family.ranges[:slot], *family.ranges[slot + 1 :]]:
        raise Unreadable(_FORM)
    law = Hypothesis(label, ForAll((letter, *names), Relation(member, "=", body)))
    level = Name(letter.latex, field="integer", within=(lower, shifted(upper, -1))) if shift else letter
    body = At(letter, shifted(level.use, -shift), body) if shift else body
    return layered(family, slot, (*names[:slot], level, *names[slot:]), body, law)


def _started(layers: Layers, member: Use, body: Term, label: str) -> Layers:
    family, slot = layers.family, layers.slot
    if layers.start is not None or gap(member.indices[slot], family.ranges[slot][0]) != 0:
        raise Unreadable(f"the layers of {family.latex} are defined already; only the first can be given, and once")
    names, claim = _variables(member.args, slot), Relation(member, "=", body)
    start = define(family.latex, body, (*names[:slot], Name("l", field="integer"), *names[slot:]), family.ranges)
    law = Hypothesis(label, ForAll(tuple(names), claim) if names else claim)
    return replace(layers, start=start, laws=(*layers.laws, law))
