"""The directives about optimisation: the adjectives of functions, convex sets and finite sets."""

import re
from collections.abc import Callable, Sequence

from derivations.latex.declarations import Declared, head_of
from derivations.latex.errors import Unreadable
from derivations.latex.heads import Head, latex_of
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.meaning.spaces import Space, space_of
from derivations.latex.parse import parse
from derivations.latex.scope import Binding
from derivations.latex.tokens import Tokens, split
from derivations.terms import ONE, ZERO, Claim, Classed, Name, Quality
from derivations.terms.build import size

QUALITIES = ("convex", "concave", "increasing", "decreasing", r"\mu-strongly-convex", "L-smooth", "G-Lipschitz")
QUALITY = re.compile(
    r"(?<!\S)(?:(?P<constant>\((?:[^()]|\([^()]*\))*\)|(?:[^\s{}]|\{(?:[^{}]|\{[^{}]*\})*\})+)"
    r"-(?P<graded>strongly[- ]convex|smooth|[Ll]ipschitz)|(?P<plain>convex|concave|increasing|decreasing))"
    r",?(?!\S)(?: and(?= ))?"
)
SET = re.compile(
    r"(?P<names>.+?)(?: ?\\subset(?:eq)? ?(?P<space>.+?))?,? (?:closed,? )?(?P<kind>convex(?: sets?)?|finite sets?)"
)


def qualities(text: str, tokens: Callable[[str], Tokens]) -> list[tuple[Quality, Tokens]]:
    """Each adjective of a function in the text, with its constant."""
    found = []
    for match in QUALITY.finditer(text):
        quality = (match["graded"] or match["plain"]).replace(" ", "-").replace("lip", "Lip")
        found.append((quality, tokens(match["constant"] or "")))
    return found  # type: ignore[return-value]


def classed(attempt: Attempt, binding: Binding, stated: Sequence[tuple[Quality, Tokens]]) -> list[Claim]:
    """The hypotheses that adjectives make. A constant may carry the family's indices."""
    name = binding.name
    letters = binding.head.letters
    indices = tuple(
        Name(letter, field="integer", within=span) for letter, span in zip(letters, name.ranges, strict=False)
    )
    if len(indices) < len(name.ranges):
        raise Unreadable(f"{name.latex} is a function on a finite set, and cannot be {stated[0][0]}")
    with attempt.binding(*(Binding(Head(index.latex), index, "index") for index in indices)):
        constants = [attempt.term(parse(tokens)) if tokens else ZERO for _, tokens in stated]
    used = [indices if any(index in constant.free for index in indices) else () for constant in constants]
    return [Classed(name, kind, value, own) for (kind, _), value, own in zip(stated, constants, used, strict=True)]


def sets(attempt: Attempt, names: Tokens, where: Tokens, kind: str) -> list[Declared]:
    """A convex set is known by the shape of its members, and a finite one by its size and a list of them."""
    space = space_of(attempt, parse(where)) if where else Space()
    if space != Space(space.shape) or (kind.startswith("convex") and not where):
        raise Unreadable(r"a set is declared as a part of a real space, as in C \subseteq \mathbb{R}^n convex")
    found = []
    for node in (head_of(parse(part))[0] for part in split(names, {","})):
        if kind.startswith("convex"):
            binding = Binding(Head.of(node), Name(latex_of(node), space.shape, inputs=(space.shape,)), "convex set")
        else:
            count = size(f"|{latex_of(node)}|")
            listed = Name(latex_of(node), space.shape, ranges=((ONE, count),))
            binding = Binding(Head.of(node), count.name, "finite set", listed=listed)
        found.append(Declared(binding))
    return found
