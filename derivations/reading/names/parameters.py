"""A defined function that is only ever used at its own parameters is read as a value. Any other gets its arguments.

Authors write J(w), J and dJ/dw for one thing, and make one function's parameter the value of another.
"""

from collections.abc import Sequence

from derivations.latex.layout import Side
from derivations.latex.tokens import Token, Tokens, texts
from derivations.reading.names.calls import arguments, rewritten
from derivations.reading.names.mentions import INDICES, Mention, mentions
from derivations.reading.names.sides import plain


def with_calls_settled(sides: Sequence[Side], heads: Sequence[int]) -> list[Side]:
    """`heads` are the positions of the left sides of definitions."""
    settled = list(sides)
    for position in heads:
        settled = _settled(settled, settled[position])
    return settled


def _settled(sides: list[Side], head: Side) -> list[Side]:
    key, own = mentions(head)[0].key, arguments(head, mentions(head)[0])
    if not own:
        return sides
    uses = {side: [use for use in mentions(side) if key.covers(use.key)] for side in sides if key.base in side.said}
    valued = all(_is_at(own, side, use) for side, found in uses.items() for use in found)

    def change(use: Mention, name: Tokens, bracket: Tokens) -> Sequence[Token] | None:
        if not key.covers(use.key) or (use.call and not valued):
            return None
        return (
            *name,
            *(_index_script(() if key.parts else own) if valued else (token.spelt(token.text) for token in own)),
        )

    return [rewritten(side, change) if uses.get(side) else side for side in sides]


def _is_at(own: Tokens, side: Side, use: Mention) -> bool:
    """Whether a use can do without its arguments: they are the parameters, and no sign of a derivative needs them."""
    before = texts(side.tokens[: side.tokens.index(use.token)]) if use.token in side.tokens else ()
    nabla = (
        before[-1:] == (r"\nabla",) or before[-3:-1] == (r"\nabla", "^") or before[-2:] == (r"\nabla", r"\mathrm{log}")
    )
    return not nabla and not use.node.primes and plain(arguments(side, use)) == (plain(own) if use.call else ())


def _index_script(bracket: Tokens) -> list[Token]:
    """The indices among some arguments, as a subscript."""
    said = plain(bracket)
    scripted = (text for n, text in enumerate(said) if "_" in said[n - 1 : n] or "^" in said[max(n - 2, 0) : n])
    found = dict.fromkeys(text for text in scripted if text in INDICES)
    return [Token(text) for text in ("_", "{", *found, "}")] if found else []
