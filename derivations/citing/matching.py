"""Proposes which of a document's terms a theorem's names stand for. Nothing here is trusted."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from derivations.citing.renaming import Image, Images
from derivations.terms import ONE, Claim, Name, Node, Relation, Term, Use, free_names, walk


class Candidates:
    """The names of a step and of its hypotheses, and the values of their functions and definitions."""

    def __init__(self, claim: Claim, hypotheses: Iterable[Claim]) -> None:
        self.hypotheses = list(hypotheses)
        free, self.parts = free_names(claim, *self.hypotheses), [node for node in walk(claim) if isinstance(node, Term)]
        uses = (node for node in walk(claim, *self.hypotheses) if isinstance(node, Use))
        plain = (name if name.ranges or name.inputs else name.use for name in free)
        self.images: list[Image] = list(dict.fromkeys([*plain, *(x for x in uses if x.free.keys() <= free.keys())]))

    def of(self, name: Name, images: Images, hypothesis: Claim | None) -> Iterator[Images]:
        """Ways to give one more name an image: as a hypothesis of the same form has it, or else a name of its kind."""
        for other in self.hypotheses if hypothesis is not None else ():
            assert hypothesis is not None
            if (extended := _matched(hypothesis, other, images, list(hypothesis.free))) and name in extended:
                yield extended
        for image in sorted(self.images, key=lambda image: _spelling(image) != _spelling(name)):
            own = image.name if isinstance(image, Use) else image
            alike = isinstance(own, Name) and _kind(own) == _kind(name) and image not in images.values()
            if alike and (extended := _with(images, name, image)) is not None:
                yield extended

    def by_shape_of(self, conclusion: Claim, names: list[Name]) -> Iterator[Images]:
        """What makes a side of a conclusion look like a part of the step."""
        for side in (conclusion.left, conclusion.right) if isinstance(conclusion, Relation) else ():
            for part in self.parts if side.children else ():
                if images := _matched(side, part, {}, names):
                    yield images


def _kind(name: Name) -> tuple[object, ...]:
    return name.field, name.random, *(length == ONE for length in name.shape)


def _spelling(image: Image) -> str:
    name = image.name if isinstance(image, Use) and not image.children else image
    return re.sub(r"\\mathbf|[{}\s]", "", name.latex) if isinstance(name, Name) else ""


def _with(images: Images, name: Name, image: Image) -> Images | None:
    """With the sizes that the image implies."""
    if name in images:
        return images if images[name] == image else None
    if isinstance(image, Name) != bool(name.ranges or name.inputs):
        return None
    own = (image.shape, image.ranges, image.inputs) if isinstance(image, Name) else (image.shape, (), ())
    sizes = list(free_names(*name.sizes))
    return _matched((name.shape, name.ranges, name.inputs), own, {**images, name: image}, sizes)


def _matched(pattern: Any, value: Any, images: Images | None, names: list[Name]) -> Images | None:
    if images is None:
        return None
    if isinstance(pattern, Use) and pattern.name in names and not pattern.children:
        return _with(images, pattern.name, value) if isinstance(value, Term) else None
    if isinstance(pattern, Name):
        return _with(images, pattern, value) if pattern in names and (pattern.ranges or pattern.inputs) else images
    if type(pattern) is not type(value):
        return None
    if isinstance(pattern, Node):
        return _matched(pattern.parts, value.parts, images, names)
    if not isinstance(pattern, tuple):
        return images if pattern == value else None
    for each, other in zip(pattern, value, strict=False):
        images = _matched(each, other, images, names)
    return images if len(pattern) == len(value) else None
