"""A recurrence such as x_{t+1} = x_t - g_t, used by putting its right side for a member of the sequence."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from derivations.latex.layout import Side
from derivations.latex.tokens import Token, Tokens, texts
from derivations.latex.typography import is_name
from derivations.reading.context.facts import Fact
from derivations.reading.names.calls import rewritten
from derivations.reading.names.mentions import Mention, variables
from derivations.reading.names.sides import bracketed, plain, side_of

MAX_ROUNDS = 4


class Time(NamedTuple):
    """An index such as t + 1, or a number with no letter."""

    letter: str
    shift: int

    @property
    def tokens(self) -> Tokens:
        number = f"{self.shift:+d}" * bool(self.shift) if self.letter else str(self.shift)
        return tuple(map(Token, filter(None, (self.letter, *number))))


def _time(script: Sequence[Token]) -> Time | None:
    said = [text for text in plain(script) if text not in ("(", ")")]
    letter = said.pop(0) if said and is_name(said[0]) else ""
    number = "".join(said)
    if number.lstrip("+-").isdecimal() and len(number) < 4 and (number[0] in "+-") == bool(letter):
        return Time(letter, int(number))
    return Time(letter, 0) if letter and not number else None


def time_of(use: Mention, above: bool = False) -> Time | None:
    return _time(use.node.sup if above else use.node.sub)


def retimed(rule: Fact, letter: str) -> Fact:
    """A fact about a member of a sequence, with another letter for its index."""
    own = next((time for use in rule.uses if (time := time_of(use)) and time.letter), Time(letter, 0))
    left, right = (side_of(_shifted(side.tokens, own.letter, Time(letter, 0))) for side in (rule.left, rule.right))
    return replace(rule, left=left, right=right)


def _is_above(head: Mention) -> bool:
    return bool(head.node.sup)


def is_recurrence(head: Mention, body: Side, *, implicit: bool = False) -> bool:
    """Whether a member of a sequence is given by earlier members; if `implicit`, it may be among them itself."""
    own = time_of(head, _is_above(head))
    if own is None or not own.letter:
        return False
    times = [time_of(use, _is_above(head)) for use in variables(body) if use.key.base == head.key.base]
    shifts = [time.shift for time in times if time and time.letter == own.letter]
    return bool(shifts) and min(shifts) < own.shift and max(shifts) < own.shift + implicit


def unrolled(sides: Sequence[Side], facts: Sequence[Fact]) -> Iterator[tuple[list[Side], list[Fact]]]:
    """The sides as their latest members are replaced in turn, and the recurrences that were used."""
    current, used = list(sides), dict[Fact, None]()
    for _ in range(MAX_ROUNDS):
        choice = next(((fact, time) for fact in facts if (time := _latest(current, fact))), None)
        if choice is None:
            return
        used[choice[0]] = None
        current = [_replaced(side, *choice) for side in current]
        yield current, list(used)


def _latest(sides: Sequence[Side], fact: Fact) -> Time | None:
    """The latest member, if it is on one side only or an earlier one is in sight. Numbered ones go to the first."""
    above = _is_above(fact.head)
    times = [{time_of(use, above) for use in variables(side) if use.key.base == fact.head.key.base} for side in sides]
    seen = [time for found in times for time in found if time]
    own = time_of(fact.head, above)
    if not seen or own is None or len({time.letter for time in seen if time.letter}) > 1:
        return None
    latest = max(seen, key=lambda time: (bool(time.letter), time.shift))
    if not latest.letter:
        return latest if latest.shift > 0 and not all(latest in found for found in times) else None
    earlier = any(time.letter and time.shift < latest.shift for time in seen)
    return latest if earlier or (latest.shift >= own.shift and not all(latest in found for found in times)) else None


def _replaced(side: Side, fact: Fact, time: Time) -> Side:
    above = _is_above(fact.head)
    own = time_of(fact.head, above)
    assert own
    body = _shifted(fact.right.tokens, own.letter, Time(time.letter, time.shift - own.shift))

    def change(use: Mention, name: Tokens, bracket: Tokens) -> Tokens | None:
        if use.key.base != fact.head.key.base or time_of(use, above) != time or use.node.primes:
            return None
        mark, script = ("_", use.node.sub) if above else ("^", use.node.sup)
        if above and plain(script) == plain(fact.head.node.sub):
            script = ()
        rest = (Token(mark), Token("{"), *script, Token("}")) if script else ()
        return (*bracketed(body), *rest, *bracket)

    return rewritten(side, change)


def _shifted(tokens: Tokens, letter: str, to: Time) -> Tokens:
    """With a time in the place of a letter, and the number that follows it added on."""
    result: list[Token] = []
    position, said = 0, texts(tokens)
    while position < len(tokens):
        end = position + 1
        if said[position] != letter:
            result.append(tokens[position])
        elif said[position - 1 : position] in (("_",), ("^",)):
            result += (Token("{"), *to.tokens, Token("}"))
        else:
            whole = said[position - 1 : position] in (("{",), ("(",), (",",))
            time = (
                _time(tokens[position : position + 3])
                if said[position + 3 : position + 4] in (("}",), (")",), (",",))
                else None
            )
            if whole and time and time.shift:
                result, end = [*result, *Time(to.letter, to.shift + time.shift).tokens], position + 3
            else:
                result += (
                    to.tokens if whole and said[end : end + 1] in (("}",), (")",), (",",)) else bracketed(to.tokens)
                )
        position = end
    return side_of(result).tokens
