"""The `define` directive."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache, partial

from msgspec.structs import replace

from derivations.latex.declarations import family, head_of, spans
from derivations.latex.errors import MAX_NESTING, Unreadable, over_limit
from derivations.latex.heads import Head, key, latex_of, listed
from derivations.latex.meaning.attempt import Attempt, Memory
from derivations.latex.meaning.chance.distributions import law, outcome
from derivations.latex.meaning.chance.events import Event, has_events
from derivations.latex.meaning.chance.named import is_law, named_law
from derivations.latex.meaning.hypotheses import ranges
from derivations.latex.meaning.names import check_unlayered, lookup, variable, whole
from derivations.latex.parse import parse
from derivations.latex.scope import Binding, mentions
from derivations.latex.syntax import Bracket, Chain, Scripted, Syntax, base_text, items_of, parts_of, scripted
from derivations.latex.tokens import Tokens
from derivations.terms import ONE, SCALAR, Draw, Name, Node, Shape, ShapeError, Use
from derivations.terms.build import define, size


def defined(attempt: Attempt, left: Tokens, right: Tokens, clause: Tokens) -> tuple[Binding, Attempt]:
    """The binding that `left = right` makes. A function's parameters take any shapes that its body allows."""
    node, parameters = head_of(parse(left))
    if not all(base_text(part) for part in parameters):
        raise Unreadable("the parameters of a definition must be names")
    if not parameters and not clause and is_law(attempt, parse(right)):
        return attempt.settle(partial(_law, node, parse(right)))
    if parts := _parts(attempt, parse(right)):
        inputs = parts[0].name.inputs
        if any(part.name.inputs != inputs for part in parts) or len({part.name for part in parts}) < len(parts):
            raise Unreadable("the parts of a name must all differ, and take the same arguments")
        name = Name(latex_of(node), (size(rf"\dim {latex_of(node)}"), ONE), inputs=inputs)
        return Binding(Head.of(node), name, parts=parts), attempt
    read = partial(_definition, node, parameters, right, clause)
    if all(
        law(attempt, part) or _is_function(attempt, part) for part in parameters
    ):  # as in L(q), where q only says what L depends on
        binding, last = attempt.settle(partial(_definition, node, (), right, clause, ()))
        return replace(binding, fixed=listed(parameters)), last
    try:
        binding, last = _first_fitting(attempt, read, parameters)
    except Unreadable:
        if not all(outcome(attempt, part) for part in parameters):
            raise
        return attempt.settle(partial(_tabulated, node, parameters, right))
    scope = attempt.scope.copy()
    for item in last.memory.implicit.values():
        if item.kind != "index":
            scope.add(item)

    @lru_cache(maxsize=64)
    def template(shapes: tuple[Shape, ...]) -> Name:
        return Attempt(scope, attempt.grammar).settle(partial(read, shapes))[0].name

    return replace(binding, template=template), last


def _parts(attempt: Attempt, node: Syntax) -> tuple[Binding, ...]:
    r"""The declared arrays and families in \{W^l, b^l\}."""
    if not (isinstance(node, Bracket) and node.kind == r"\{"):
        return ()
    names = [items_of(part)[0].node for part in parts_of(node.body) if not items_of(part)[1:]]
    found = [whole(attempt, scripted(name)) if base_text(name) else None for name in names]
    plain = [each for each in found if each and each.kind == "declared" and each.name.body is None and not each.parts]
    several = len(plain) > 1 or any(each.name.ranges and each.head.letters for each in plain)
    return tuple(plain) if several and len(plain) == len(parts_of(node.body)) else ()


def averaged(attempt: Attempt, left: Tokens, right: Tokens) -> dict[str, tuple[Head, Syntax]]:
    r"""The mean that `\langle A \rangle_\beta = ...` defines, by its subscript."""
    node = scripted(parse(left))
    if not (isinstance(node.base, Bracket) and node.base.kind == r"\langle"):
        return {}
    if not base_text(node.base.body) or not node.sub or node.sup:
        raise Unreadable(r"a mean is defined with a subscript, as in \langle A \rangle_\beta = ...")
    head, body = Head.of(scripted(node.base.body)), parse(right)

    def read(trial: Attempt) -> None:
        with trial.binding(Binding(head, Name(head.base, random=True))):
            trial.term(body)

    attempt.settle(read)
    return {key(node.sub): (head, body)}


def _is_function(attempt: Attempt, node: Syntax) -> bool:
    found = lookup(attempt, scripted(node))
    return bool(found and len(found.binding.name.inputs) > 1)


def _law(node: Scripted, source: Syntax, attempt: Attempt) -> Binding:
    kind, parameters, shape = named_law(attempt, source)
    return Binding(Head.of(node), define(latex_of(node), Draw(Name("x", shape), kind, parameters, ONE)), "law")


def _tabulated(node: Scripted, parameters: Sequence[Syntax], right: Tokens, attempt: Attempt) -> Binding:
    """A function of a distribution's variables that needs their probabilities, and not only their values."""
    bound = tuple(variable(attempt, part) for part in parameters)
    with attempt.binding(*bound):
        body = attempt.term(parse(right))
    indices = tuple(binding.name for binding in bound)
    name = define(latex_of(node), body, indices, spans(indices))
    return Binding(Head.of(node), name, "tabulated", defaults=tuple(parameters), variables=bound)


def _first_fitting(
    attempt: Attempt, read: Callable[..., Binding], parameters: Sequence[Syntax]
) -> tuple[Binding, Attempt]:
    """Try undeclared parameters as their type suggests, then as scalars, vectors and matrices."""

    def settled(rank: int | None) -> tuple[Binding, Attempt]:
        return attempt.afresh(Memory(), attempt.flipped).settle(
            lambda trial: read([_parameter_shape(trial, part, rank) for part in parameters], trial)
        )

    try:
        return settled(None)
    except (ShapeError, Unreadable):
        for rank in (0, 1, 2):
            with suppress(ShapeError, Unreadable):
                return settled(rank)
        raise


def _parameter_shape(attempt: Attempt, node: Syntax, rank: int | None) -> Shape:
    found, text = lookup(attempt, scripted(node)), base_text(node)
    if (
        found
        and found.binding.kind == "declared"
        and not any(found.match)
        and (rank is None or (rank and found.binding.name.shape == SCALAR))
    ):
        return found.binding.name.shape
    if rank is None:
        rank = 0 if r"\mathbf" not in text else 2 if text.rstrip("}")[-1].isupper() else 1
    return attempt.hole((node, 0)) if rank else ONE, attempt.hole((node, 1)) if rank == 2 else ONE


def _parameter(attempt: Attempt, node: Syntax, shape: Shape) -> Binding:
    """A parameter is any real array, unless the definitions before it need its letter to be an integer."""
    binding = variable(attempt, node)
    name = binding.name
    if name.shape == shape and binding.values is None and (name.field != "integer" or attempt.scope.is_seen(name)):
        return binding
    return Binding(binding.head, Name(name.latex, shape))


def _definition(
    node: Scripted,
    parameters: Sequence[Syntax],
    right: Tokens,
    clause: Tokens,
    shapes: Sequence[Shape],
    attempt: Attempt,
) -> Binding:
    if clause:
        ranges(attempt, clause)
    bound = [_parameter(attempt, part, shape) for part, shape in zip(parameters, shapes, strict=True)]
    earlier = attempt.scope.get(Head.of(node))
    with attempt.binding(*bound):
        body = attempt.term(Event(parse(right)) if (happening := _is_event(attempt, right)) else parse(right))
    for part, binding in zip(parameters, bound, strict=True):
        hidden = outcome(attempt, part)
        indexed = any(head.base == binding.head.base and head.letters for head in attempt.memory.implicit)
        if indexed or (hidden and hidden.name in body.free):
            raise Unreadable(f"the parameter {binding.name.latex} is not used as one value")
        check_unlayered(attempt, binding.name, body)
    attempt.fill_holes(body, [length for shape in shapes for length in shape])
    free = [item for item in attempt.memory.implicit.values() if item.kind == "index" and item.name in body.free]
    attempt.local += free
    head, indices = family(attempt, node)
    circular = [
        item.name
        for item in (earlier, *attempt.memory.implicit.values())
        if item and item.head.slots == head.slots and not (bound and item.kind == "size")
    ]
    if any(mentions(body, name) for name in circular):
        remedy = "state a recurrence with `assume`, or declare its layers with `let`"
        raise Unreadable(f"{latex_of(node)} is defined in terms of itself; {remedy}")
    arguments = [binding.name for binding in bound]
    if not arguments and attempt.omitted is not None and attempt.omitted in body.free:
        arguments = [attempt.omitted]  # what depends on functions of time is one itself
    name = define(head.latex(node), body, (*indices, *arguments), spans(indices))
    if _depth(name) > MAX_NESTING:
        raise over_limit("definitions within definitions", MAX_NESTING)
    return Binding(
        head,
        name,
        "event" if happening else "timed" if arguments and not bound else "declared",
        defaults=tuple(parameters),
    )


def _is_event(attempt: Attempt, tokens: Tokens) -> bool:
    node = parse(tokens)
    braced = isinstance(node, Bracket) and node.kind == r"\{" and isinstance(node.body, Chain)
    return braced or has_events(attempt, node)


def _depth(name: Name) -> int:
    level, depth = {name}, 0
    while level and depth <= MAX_NESTING:
        nodes: set[Node] = {item.body for item in level if item.body is not None}
        level, depth = set(), depth + 1
        while nodes:
            level |= {node.name for node in nodes if isinstance(node, Use)}
            nodes = {child for node in nodes for child in node.children}
    return depth
