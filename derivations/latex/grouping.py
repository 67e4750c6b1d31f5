r"""What the page shows of a formula's structure: braces print nothing, and \wedge joins numbers or statements."""

from collections.abc import Sequence
from contextlib import suppress

from derivations.latex.errors import Unreadable
from derivations.latex.parse import ADDITIVE, MULTIPLICATIVE, SIGNS
from derivations.latex.pieces import ARROWS
from derivations.latex.tokens import CLOSERS, OPENERS, Token, argument, closing, depth_change, texts
from derivations.latex.typography import UPRIGHT_D, clean, is_name

_ARITIES = {r"\frac": 2, r"\binom": 2, r"\underset": 2, r"\overset": 2, r"\stackrel": 2, "^": 1, "_": 1}
_OPERATORS = (r"\sum", r"\prod", r"\int", r"\nabla", r"\partial", r"\mathrm{", r"\mathbb{")
_REACH = 400  # tokens on each side of a connective that are looked at
_PLAIN = SIGNS | ADDITIVE | MULTIPLICATIVE | OPENERS | CLOSERS | {"\\\\", r"\quad", r"\dots", r"\mid", r"\|", r"\infty"}
_CONNECTIVES = {r"\wedge": r"\land", r"\vee": r"\lor"}
_BREAKS = frozenset((*ARROWS, ",", ";", ":", "\\\\", r"\quad", r"\mid", r"\land", r"\lor", ""))


def printed(tokens: Sequence[Token]) -> list[Token]:
    """Expanded tokens, as they are laid out and parsed."""
    return _with_connectives(_unbraced(clean(tokens)))


def _unbraced(tokens: list[Token]) -> list[Token]:
    r"""Without the braces around a sum or a relation that are no argument: c - {\color{red} a + b} adds b."""
    said = texts(tokens)
    opened: list[tuple[int, list[str]]] = []  # each open bracket, and what stands directly in it
    loose: dict[int, int] = {}
    for position, text in enumerate(said if "{" in said else ()):
        change = depth_change(text)
        if change > 0:
            opened.append((position, []))
        elif change and opened:
            start, inside = opened.pop()
            if opened:
                opened[-1][1].append(text)
            if said[start] + text == "{}" and _is_loose(inside, said[position + 1 : position + 2] == ("^",)):
                loose[start] = position
                if opened and said[start - 1] != "}" and not _takes_argument(said[start - 1]):
                    opened[-1][1].extend(inside)
        elif opened:
            opened[-1][1].append(text)
    starts = [start for start in loose if not start or said[start - 1] not in _ARITIES]
    dropped = (
        {end for start in set(starts) - _arguments(tokens, said) for end in (start, loose[start])} if starts else ()
    )
    return [token for position, token in enumerate(tokens) if position not in dropped] if dropped else tokens


def _is_loose(inside: list[str], raised: bool) -> bool:
    """Whether a group of these symbols prints as more than one thing: a relation, a sum, or a product under a power."""
    if not {r"\over", r"\choose"}.isdisjoint(inside):
        return False
    if inside == [UPRIGHT_D] or not SIGNS.isdisjoint(inside) or (not ADDITIVE.isdisjoint(inside) and "," not in inside):
        return True
    factors = [text for text, before in zip(inside, ["", *inside], strict=False) if "_" not in (text, before)]
    return raised and len(factors) > 1 and {"^", "'"}.isdisjoint(inside)


def _takes_argument(text: str) -> bool:
    command = text[0] == "\\" and text[-1] != "}" and not (text in _PLAIN or text in ARROWS or is_name(text))
    return command or text in _ARITIES or text.startswith(_OPERATORS)


def _arguments(tokens: list[Token], said: tuple[str, ...]) -> set[int]:
    """Where the arguments of commands start, and the operands of functions and operators."""
    found = set()
    for start, text in enumerate(said):
        position, operator = start + 1, text.startswith(_OPERATORS)
        with suppress(Unreadable):
            if said[start : start + 2] == (r"\sqrt", "["):
                position = closing(tokens, position) + 1
            while operator and said[position : position + 1] in (("_",), ("^",)):
                position = argument(tokens, position + 1)[1]
            found.add(position if _takes_argument(text) else -1)
            if _ARITIES.get(text) == 2:
                found.add(argument(tokens, position)[1])
    return found


def _with_connectives(tokens: list[Token]) -> list[Token]:
    r"""Between statements, \wedge and \vee are "and" and "or". Otherwise they stay, for a minimum and a maximum.

    In `a \le b \wedge c \le d` it may be either. That becomes \curlywedge: "and" within a claim, and unread in a chain.
    """
    said = texts(tokens)
    for position in (n for n, text in enumerate(said) if text in _CONNECTIVES):
        (before, inner), (after, _) = _beside(said, position, -1), _beside(said, position, 1)
        spaced = r"\," in (tokens[position].space, *(token.space for token in tokens[position + 1 : position + 2]))
        if before and after:
            certain = inner or spaced or before == after == 2 or any(arrow in said for arrow in ARROWS)
            tokens[position].text = _CONNECTIVES[said[position]] if certain else rf"\curly{said[position][1:]}"
    return tokens


def _beside(whole: Sequence[str], position: int, direction: int) -> tuple[int, bool]:
    """What lies on one side of a connective: 0 a term, 1 a relation, 2 a whole statement; and if a bracket ends it."""
    depth, relation, enclosed = 0, False, False
    said = (
        whole[max(position - _REACH, 0) : position][::-1] if direction < 0 else whole[position + 1 : position + _REACH]
    )
    for count, text in enumerate((*said, "")):
        depth += depth_change(text) * direction
        if depth < 0 or (not depth and (text in _BREAKS or text in _CONNECTIVES or text.startswith(r"\text{"))):
            stated = not count or (enclosed and said[0] in "()") or tuple(said[:count]) == (r"\dots",)
            return 1 if relation else 2 * stated, depth < 0
        relation |= not depth and text in SIGNS
        enclosed |= depth == 1 and text in SIGNS
    return 0, False
