"""The names that stand in for what is not interpreted, and what each depends on.

A stand-in is an arbitrary function. Too many arguments can only lose a proof, while too few can pass a false step.
"""

from collections.abc import Container, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple

from derivations.latex.errors import OverLimit, Unreadable
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.meaning.names import lookup, unbold
from derivations.latex.meaning.scripts import bracket_of
from derivations.latex.meaning.spelling import Words, words, words_but
from derivations.latex.meaning.time import time
from derivations.latex.scope import Binding, Scope
from derivations.latex.syntax import (
    Chain,
    Listing,
    Product,
    Scripted,
    Symbol,
    Syntax,
    Unparsed,
    base_text,
    descend,
    parts_of,
    scripted,
)
from derivations.latex.tokens import Token
from derivations.latex.typography import is_name, word
from derivations.terms import SCALAR, Name, Shape, Term, Use

Kind = Literal[
    "piece",  # of text, as a function of what it mentions
    "letter",  # all that is written with one letter, where that cannot be an argument: a family, a function or a set
    "state",  # the random outcome, on which any conditional law may depend
    "region",  # the size, points or weights of a table
    "member",  # positive at the points that are in a set
    "rank",  # the share of a point in an arg max, by its place in the order
    "count",  # only marks a set whose size is the number of its points
    "law",  # the weights of a mean
    "moved",  # what a name is at each point of a table
]
DOTS = r"\dots"


class Key(NamedTuple):
    kind: Kind
    text: object
    shapes: tuple[Shape, ...] = ()


class Template(NamedTuple):
    """A text with gaps, and the values that it depends on."""

    text: Words
    arguments: tuple[Term, ...]


def registry(scope: Scope) -> dict[object, Name]:
    assert scope.stand_ins is not None
    return scope.stand_ins


def kinds(scope: Scope) -> dict[Name, Kind]:
    return {name: key.kind for key, name in (scope.stand_ins or {}).items() if isinstance(key, Key)}


def stand_in(
    attempt: Attempt, kind: Kind, text: object, latex: str, arguments: Sequence[Term], shape: Shape = SCALAR
) -> Use:
    """The one function of this kind and text, at some arguments."""
    if any(argument.complex_valued for argument in arguments):
        raise Unreadable(f"{latex} is not read, and may be complex")
    inputs = tuple(argument.shape for argument in arguments)
    name = registry(attempt.scope).setdefault(Key(kind, text, (shape, *inputs)), Name(latex, shape, inputs=inputs))
    return Use(name, (), tuple(arguments))


def state(attempt: Attempt) -> Use:
    return registry(attempt.scope).setdefault(Key("state", ""), Name(r"\omega", random=True)).use


def _letter(attempt: Attempt, text: str, *, random: bool) -> Use:
    return registry(attempt.scope).setdefault(Key("letter", (text, random)), Name(text, random=random)).use


def stem(latex: str) -> str:
    """The letter of a name, without scripts or bold type."""
    depth = 0
    for position, character in enumerate(latex):
        depth += (character == "{") - (character == "}")
        if not depth and character in "_^'(":
            return unbold(latex[:position])
    return unbold(latex)


def alike(attempt: Attempt, text: str) -> list[Binding]:
    """The names that are written with a letter, bold or not."""
    everything, plain = (*attempt.local, *attempt.scope, *attempt.memory.implicit.values()), unbold(text)
    return [binding for binding in everything if unbold(binding.head.base) == plain]


def template(attempt: Attempt, node: Syntax, slots: Sequence[Syntax] = (), bound: Container[Words] = ()) -> Template:
    """The text of a node, with a gap for each index, and for each of the `slots` that can be read.

    The names in `bound` belong to the text, and give it no argument.
    """
    gaps: list[Term] = []
    named = any(isinstance(part, Chain | Listing) and parts_of(part) == (part,) for part in descend(node))

    def instead(part: Syntax) -> Words | None:
        if base_text(part) and words(part) in bound:
            return ("".join(("#", *words(part))),)
        if not any(part is slot for slot in slots) or (value := _value(attempt, part)) is None:
            return None
        gaps.append(value)
        return None if named and base_text(part) else ("#",)  # the letters tell p(x | y) from p(y | x)

    said = list(words_but(instead, node) if slots or bound else words(node))
    indices: list[Term] = []
    mentioned: list[Term] = []
    bare = _bare(node)
    for position, text in enumerate(said):
        if not is_name(text):
            continue
        found = lookup(attempt, Scripted(Symbol(Token(text))))
        if found and found.binding.kind == "index" and found.binding.values is None:
            indices += [found.binding.name.use] * (found.binding.name.use not in indices)
            said[position] = f"#{indices.index(found.binding.name.use)}"
        else:
            called = text not in bare and _is_called(node, text)
            mentioned += _mentions(attempt, text, called=called, spread=DOTS in said)
    rest = [use for use in dict.fromkeys(mentioned) if use not in (*gaps, *indices)]
    return Template((*said, *(use.name.latex for use in rest if isinstance(use, Use))), (*gaps, *indices, *rest))


def _value(attempt: Attempt, node: Syntax) -> Term | None:
    """The value of an argument. A function that is passed whole has none."""
    functions = (binding for text in _bare(node) for binding in alike(attempt, text) if binding.name.inputs)
    if isinstance(node, Unparsed) or any(functions):
        return None
    try:
        with attempt.reading("value"):
            return attempt.term(node)
    except OverLimit:
        raise
    except Unreadable:
        return None


@lru_cache(maxsize=1024)
def _callees(node: Syntax) -> list[Syntax]:
    products = (part.items for part in descend(node) if isinstance(part, Product))
    pairs = (pair for items in products for pair in pairwise(items))
    return [scripted(item.node).base for item, following in pairs if bracket_of(following)]


def _is_called(node: Syntax, text: str) -> bool:
    return text in map(base_text, _callees(node))


@lru_cache(maxsize=1024)
def _bare(node: Syntax) -> list[str]:
    """The letters that stand before no bracket."""
    callees = _callees(node)
    return [part.text for part in descend(node) if isinstance(part, Symbol) and part not in callees]


def _mentions(attempt: Attempt, text: str, *, called: bool, spread: bool) -> Iterator[Term]:
    """All that a letter may refer to. With `spread`, dots may hide other names of that letter."""
    bindings = alike(attempt, text)
    if not (bindings or called or word(text) or text.startswith((r"\mathbb", r"\mathcal"))):
        _value(attempt, Symbol(Token(text)))  # which gives it a default reading, that may turn into an index
        bindings = alike(attempt, text)
    if not bindings:
        yield _letter(attempt, unbold(text), random=text.startswith((r"\hat", r"\tilde")))
    for binding in bindings:
        if binding not in attempt.local and any(binding.head == other.head for other in attempt.local):
            continue
        attempt.used += [binding.name] * (binding.kind == "size")
        for name in (*binding.name.free, *(binding.values.free if binding.values else ())):
            if name.ranges or name.inputs:
                yield _letter(attempt, stem(name.latex), random=name.random)
            elif name.use not in binding.name.sizes:
                yield name.use
        if spread:
            yield _letter(attempt, unbold(text), random=binding.name.random)
        if binding.name.inputs and not called:  # its arguments may be left out
            yield from (other.name.use for other in attempt.local if _is_real_variable(other.name))
            yield from [time(attempt)] if binding.name.inputs == (SCALAR,) else []


def _is_real_variable(name: Name) -> bool:
    return name.field == "real" and not (name.ranges or name.inputs)
