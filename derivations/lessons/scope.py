"""The names that a lesson uses, and how a student may spell them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle

from msgspec.structs import replace

from derivations.printing import latex, plain
from derivations.terms import INFINITY, ONE, SCALAR, Claim, ForAll, Name, Node, Relation, Shape, Use

FIELDS = {"real": r"\mathbb{R}", "complex": r"\mathbb{C}", "integer": r"\mathbb{Z}"}
_SPARE = tuple(map(Name, "ijk"))  # for ranges that no index of the lesson has


class LessonError(ValueError):
    """A request that a lesson cannot meet. The message says what would work."""


def names_in(nodes: Iterable[Node], others: Iterable[Name] = ()) -> list[Name]:
    """The names that are free or defined in the nodes, then the `others`. Of two that look alike, the earlier."""
    found: dict[tuple[str, int], Name] = {}
    seen: set[Node] = set()

    def defined(node: Node) -> Iterator[Name]:
        if node not in seen:
            seen.add(node)
            if isinstance(node, Use) and node.name.body is not None:
                yield node.name
                yield from defined(node.name.body)
            yield from node.variables if isinstance(node, ForAll) else ()
            for child in node.children:
                yield from defined(child)

    used = (name for node in nodes for name in (*node.free, *defined(node)))
    for name in (*used, *others):
        found.setdefault((name.latex, len(name.ranges)), name)
    return list(found.values())


def is_equality(claim: Claim) -> bool:
    """Whether it is an equation, perhaps for all values of some names."""
    return is_equality(claim.claim) if isinstance(claim, ForAll) else isinstance(claim, Relation) and claim.sign == "="


def declarations(names: Sequence[Name], others: Sequence[Name]) -> list[str]:
    """In LaTeX, what kind of thing each undefined name is. Families take their indices from the `others`."""
    kinds: dict[str, list[str]] = defaultdict(list)
    indices = {name.within: name for name in reversed(others)}
    for name in names:
        if name.body is None and name.within != (ONE, INFINITY):
            member = Use(
                replace(name, inputs=()),
                tuple(Use(indices.get(span, spare)) for span, spare in zip(name.ranges, cycle(_SPARE))),
            )
            kinds[_kind(name)].append(latex(member))
    return [f"{', '.join(written)} {kind}" for kind, written in kinds.items()]


def _kind(name: Name) -> str:
    def space(shape: Shape, field: str = "real") -> str:
        sizes = r" \times ".join(map(latex, shape[:1] if shape[1] == ONE else shape))
        return FIELDS[field] + ("" if shape == SCALAR else f"^{{{sizes}}}")

    if name.within:
        return rf"\in \{{{latex(name.within[0])}, \ldots, {latex(name.within[1])}\}}".replace(r", \infty", "")
    sign = ": " + r" \times ".join(map(space, name.inputs)) + r" \to" if name.inputs else r"\in"
    return f"{sign} {space(name.shape, name.field)}" + r" \text{ (random)}" * name.random


def typed(tex: str) -> str:
    r"""How to type a name without LaTeX: `theta_1` for `\theta_{1}`, and `fhat` for `\hat{f}`."""
    tex = re.sub(r"\\(?:math[a-z]+|boldsymbol|bm)\b|\^\{?\(?\\bullet\)?\}?", "", tex)
    tex = re.sub(r"\\(hat|bar|tilde)\b\s*\{*(\\?\w+)", r"\2\1", tex)
    return re.sub(r"[\\{} ]", "", tex)


def named(word: str, names: Iterable[Name]) -> Name:
    """The name that a student means by `word`, which may be its LaTeX, as printed, or as `typed` spells it."""
    names = list(names)
    for spell in (str.strip, typed, lambda tex: unicodedata.normalize("NFKC", plain(tex))):
        if same := [name for name in names if spell(name.latex) == spell(word)]:
            return same[0]
    raise LessonError(
        f"this step has no {word}; its names are {', '.join(typed(name.latex) for name in names) or 'none'}"
    )
