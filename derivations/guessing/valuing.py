"""A defined function that is only ever used at its own parameters is read as a value. Any other gets its arguments.

Authors write J(w), J and dJ/dw for one thing, and make one function's parameter the value of another.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from derivations.guessing.calls import arguments, plain, rewritten
from derivations.guessing.facts import Fact
from derivations.guessing.mentions import INDICES, Mention, mentions
from derivations.latex.layout import Link, Side
from derivations.latex.tokens import Token, Tokens, texts


def with_calls_settled(link: Link, facts: Sequence[Fact]) -> tuple[Link, list[Fact]]:
    sides = [link.left, link.right, *(side for fact in facts for side in (fact.left, fact.bodies[-1]))]
    for number, fact in enumerate(facts, 1):
        if fact.kind != "equation":
            sides = _settled(sides, sides[2 * number])
    pairs = zip(facts, sides[2::2], sides[3::2], strict=True)
    settled = [replace(fact, left=left, bodies=(body,)) for fact, left, body in pairs]
    return replace(link, left=sides[0], right=sides[1]), settled


def _settled(sides: list[Side], head: Side) -> list[Side]:
    key, own = mentions(head)[0].key, arguments(head, mentions(head)[0])
    valued = all(_is_at(own, side, use) for side in sides for use in mentions(side) if key.covers(use.key))

    def change(use: Mention, name: Tokens, bracket: Tokens) -> Sequence[Token] | None:
        if not key.covers(use.key) or (bracket and not valued):
            return None
        return (
            *name,
            *(_index_script(() if key.parts else own) if valued else (token.spelt(token.text) for token in own)),
        )

    return [rewritten(side, change) for side in sides] if own else sides


def _is_at(own: Tokens, side: Side, use: Mention) -> bool:
    """Whether a use can do without its arguments: they are the parameters, and no prime or bare nabla needs them."""
    before = texts(side.tokens[: side.tokens.index(use.token)]) if use.token in side.tokens else ()
    nabla = (
        before[-1:] == (r"\nabla",) or before[-3:-1] == (r"\nabla", "^") or before[-2:] == (r"\nabla", r"\mathrm{log}")
    )
    return not nabla and not use.node.primes and plain(arguments(side, use)) in ((), plain(own))


def _index_script(bracket: Tokens) -> list[Token]:
    """The indices among some arguments, as a subscript."""
    said = plain(bracket)
    scripted = (text for n, text in enumerate(said) if "_" in said[n - 1 : n] or "^" in said[max(n - 2, 0) : n])
    found = dict.fromkeys(text for text in scripted if text in INDICES)
    return [Token(text) for text in ("_", "{", *found, "}")] if found else []
