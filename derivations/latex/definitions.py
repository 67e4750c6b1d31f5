"""The `define` directive, and the joint laws of `let ... distribution` and `independent`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial, reduce

from derivations.latex.declarations import Declared, family, spans, written_head
from derivations.latex.errors import MAX_NESTING, Unreadable, over_limit
from derivations.latex.heads import Head, latex_of
from derivations.latex.meaning.attempt import Attempt, Memory
from derivations.latex.meaning.distributions import conditional, summed
from derivations.latex.meaning.hypotheses import ranges
from derivations.latex.meaning.names import lookup, variable
from derivations.latex.scope import Binding, Scope, mentions
from derivations.latex.syntax import Scripted, Syntax, base_text, scripted
from derivations.latex.tokens import Tokens, split
from derivations.terms import ONE, SCALAR, ForAll, Mul, Name, Node, Relation, Shape, ShapeError, Term, Trait, Use
from derivations.terms.build import define, index, size


def defined(attempt: Attempt, left: Tokens, right: Tokens, clause: Tokens) -> tuple[Binding, Attempt]:
    """The binding that `left = right` makes. A function's parameters take any shapes that its body allows."""
    node, parameters = written_head(attempt, left)
    if not all(base_text(part) for part in parameters):
        raise Unreadable("the parameters of a definition must be names")
    read = partial(_definition, node, parameters, right, clause)
    if not parameters:
        return attempt.settle(partial(read, None))
    binding, last = _first_fitting(attempt, read, parameters)
    scope = attempt.scope.copy()
    for item in last.memory.implicit.values():
        if item.kind != "index":
            scope.add(item)

    @cache
    def template(shapes: tuple[Shape, ...]) -> Name:
        return Attempt(scope, attempt.grammar).settle(partial(read, shapes))[0].name

    return replace(binding, template=template), last


def _first_fitting(
    attempt: Attempt, read: Callable[..., Binding], parameters: Sequence[Syntax]
) -> tuple[Binding, Attempt]:
    """Try undeclared parameters as their type suggests, then as scalars, vectors and matrices."""
    errors: list[ValueError] = []
    for rank in (None, 0, 1, 2):

        def shaped(trial: Attempt, rank: int | None = rank) -> Binding:
            return read([_parameter_shape(trial, part, rank) for part in parameters], trial)

        try:
            return replace(attempt, memory=Memory()).settle(shaped)
        except (ShapeError, Unreadable) as error:
            errors.append(error)
    raise errors[0]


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


def _definition(
    node: Scripted,
    parameters: Sequence[Syntax],
    right: Tokens,
    clause: Tokens,
    shapes: Sequence[Shape] | None,
    attempt: Attempt,
) -> Binding:
    if clause:
        ranges(attempt, clause)
    bound = []
    for part, shape in zip(parameters, shapes or (), strict=True):
        binding = variable(attempt, part)
        name = binding.name
        bound.append(
            binding
            if name.shape == shape and name.field != "integer"
            else replace(
                binding,
                name=Name(name.latex, shape, "integer" if name.field == "integer" and shape == SCALAR else "real"),
                values=binding.values,
            )
        )
    earlier = attempt.scope.get(Head.of(node))
    with attempt.binding(*bound):
        body = attempt.term(attempt.parsed(right))
    attempt.fill_holes(body, [size for shape in shapes or () for size in shape])
    free = [item for item in attempt.memory.implicit.values() if item.kind == "index" and item.name in body.free]
    attempt.local += free
    head, indices = family(attempt, node)
    circular = [
        item.name for item in (earlier, *attempt.memory.implicit.values()) if item and item.head.slots == head.slots
    ]
    if any(mentions(body, name) for name in circular):
        raise Unreadable(f"{latex_of(node)} is defined in terms of itself; state a recurrence with `assume`")
    arguments = [binding.name for binding in bound]
    known = [attempt.scope.get(binding.head) for binding in bound]
    defaults = tuple(
        item.name
        for item, name in zip(known, arguments, strict=True)
        if item and item.name.shape == name.shape and not item.name.ranges and not item.name.inputs
    )
    if not arguments and attempt.omitted is not None and attempt.omitted in body.free:
        arguments = [attempt.omitted]  # what depends on functions of time is one itself
    name = define(head.latex(node), body, (*indices, *arguments), spans(indices))
    if _depth(name) > MAX_NESTING:
        raise over_limit("definitions within definitions", MAX_NESTING)
    return Binding(
        head,
        name,
        "timed" if arguments and not bound else "declared",
        defaults=defaults if len(defaults) == len(arguments) else (),
    )


def _depth(name: Name) -> int:
    level, depth = {name}, 0
    while level and depth <= MAX_NESTING:
        nodes: set[Node] = {item.body for item in level if item.body is not None}
        level, depth = set(), depth + 1
        while nodes:
            level |= {node.name for node in nodes if isinstance(node, Use)}
            nodes = {child for node in nodes for child in node.children}
    return depth


def distribution(attempt: Attempt, names: Tokens, variables: Tokens) -> list[Declared]:
    """A joint law for each name, over variables that keep their finite sets if they have them already."""
    found: list[Declared] = []
    own: list[Binding] = []
    for part in split(variables, {","}):
        node = written_head(attempt, part)[0]
        head, latex = Head.of(node), latex_of(node)
        binding = attempt.scope.get(head)
        if binding is None or binding.values is None:
            count = size(f"n_{{{latex}}}")
            binding = Binding(
                head, index(latex, 1, count).name, values=Name(rf"\mathrm{{value}}_{{{latex}}}", ranges=((ONE, count),))
            )
            found.append(Declared(binding))
        if any(other.head == head for other in own):
            raise Unreadable(f"{latex} is listed twice")
        own.append(binding)
    for part in split(names, {","}):
        node = written_head(attempt, part)[0]
        name = Name(latex_of(node), ranges=spans([binding.name for binding in own]))
        found.append(Declared(Binding(Head.of(node), name, variables=tuple(own)), [Trait(name, "joint")]))
    return found


def factorised(scope: Scope, law: Binding, separate: Sequence[Binding]) -> Declared:
    """The law with these variables independent: by construction if nothing else is known of it, else by equation."""
    known = [item.claim for item in scope.hypotheses if mentions(item.claim, law.name)]
    if law.name.body is not None or len(known) > 1:
        product = reduce(Mul, (conditional(law, [binding]) for binding in separate))
        equation = Relation(conditional(law, separate), "=", product)
        return Declared(law, [ForAll(tuple(binding.name for binding in separate), equation)])
    point = {binding.values: binding.name.fresh() for binding in law.variables}
    latex, indices = law.name.latex, tuple(point.values())
    parts = [[point[binding.values]] for binding in separate]
    others = [name for name in indices if [name] not in parts]
    names = [Name(f"{{{latex}}}_{{{part[0].latex}}}", ranges=spans(part)) for part in parts]
    factors: list[Term] = [Use(name, (Use(part[0]),)) for name, part in zip(names, parts, strict=True)]
    if others:
        names.append(Name(rf"\tilde{{{latex}}}", ranges=law.name.ranges))
        copies = {name: name.fresh() for name in others}
        total = summed(list(copies.values()), Use(names[-1], tuple(Use(copies.get(name, name)) for name in indices)))
        factors.append(Use(names[-1], tuple(map(Use, indices))) / total)
    joint = define(latex, reduce(Mul, factors), indices, law.name.ranges)
    return Declared(law.renamed(joint), [Trait(name, "joint") for name in names])
