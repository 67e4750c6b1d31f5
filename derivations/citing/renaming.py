"""Puts a document's terms in the place of a theorem's names. Trusted: it refuses whatever could change the meaning."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from msgspec.structs import replace

from derivations.terms import Add, Derivative, Entry, Mul, Name, Neg, Node, Number, Term, Use, dimension, leaves, walk

Image: TypeAlias = Name | Term  # a name stands for itself, with any indices and arguments
Images: TypeAlias = Mapping[Name, Image]


class Misfit(ValueError):
    """An image cannot stand for its name."""


def as_name(image: Image) -> Name | None:
    return image if isinstance(image, Name) else image.name if isinstance(image, Use) and not image.children else None


def renamed(nodes: Iterable[Node], images: Images) -> tuple[list[Any], Mapping[Name, Name]]:
    """The nodes with the images, and with a fresh copy of every other name; and those copies."""
    nodes, copies = list(nodes), dict[Name, Name]()

    def change(part: Any) -> Any:
        if isinstance(part, tuple):
            return tuple(map(change, part))
        if isinstance(part, Use) and isinstance(image := images.get(part.name), Term):
            return image
        if isinstance(part, Name):
            return named(part)
        return type(part)(*change(part.parts)) if isinstance(part, Node) else part

    def sized(pairs: Any) -> Any:
        return tuple(map(sized, pairs)) if isinstance(pairs, tuple) else pairs and dimension(change(pairs))

    def copied(name: Name) -> Name:
        return replace(name, shape=sized(name.shape), inputs=sized(name.inputs), ranges=change(name.ranges))

    def named(name: Name) -> Name:
        if name in images:
            if (own := as_name(images[name])) is None:
                raise Misfit(name.latex)
            return own
        if name not in copies:
            parts = {part: change(getattr(name, part)) for part in ("within", "parameters", "body")}
            copies[name] = replace(copied(name), **parts)
        return copies[name]

    try:
        for name, image in images.items():
            _check_kind(copied(name), image)
        _check_independence(nodes, images)
        return list(map(change, nodes)), copies
    except (TypeError, ValueError) as error:  # how terms refuse what has no meaning
        raise Misfit(str(error)) from error


def _check_kind(name: Name, image: Image) -> None:
    own = as_name(image)
    if name.ranges or name.inputs or name.random or name.field == "complex":  # an arbitrary one, of the very same kind
        kinds = [(each.shape, each.inputs, each.random, each.field, _spans(each)) for each in (name, own) if each]
        fits = own is not None and own.body is None and kinds[0] == kinds[1]
    elif isinstance(image, Term):
        whole = name.field != "integer" or all(map(_is_integer, walk(image)))
        plain = not image.complex_valued and not any(each.random for each in image.free)
        fits = image.shape == name.shape and whole and plain
    else:
        fits = False
    if not fits:
        raise Misfit(name.latex)


def _spans(name: Name) -> list[Term]:
    return [dimension(end) for span in name.ranges for end in span]


def _is_integer(node: Node) -> bool:
    match node:
        case Use(name, (), ()):
            return name.field == "integer"
        case Number(value):
            return value.denominator == 1
    return isinstance(node, Add | Neg | Mul)


def _check_independence(nodes: list[Node], images: Images) -> None:
    """A name that is bound, differentiated by or random needs a name of its own, which no other image depends on."""
    moving = {name for name in images if name.random}
    for node in walk(*nodes):
        if isinstance(node, Derivative):
            variable = node.variable.array if isinstance(node.variable, Entry) else node.variable
            moving.update(leaves(variable.parts, Name))
        moving.update(node.name.parameters if isinstance(node, Use) else leaves(node.parts, Name))
    for name in moving & images.keys():
        own = as_name(images[name])
        others = (image for other, image in images.items() if other is not name)
        if own is None or own.body is not None or own.field != name.field or any(own in each.free for each in others):
            raise Misfit(name.latex)
