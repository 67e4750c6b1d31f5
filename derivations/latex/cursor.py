"""A position in tokens, and what is read there without any grammar: arguments, numerals and scripts."""

from collections.abc import Callable
from itertools import takewhile

from msgspec import Struct
from msgspec.structs import replace

from derivations.latex.errors import MAX_DIGITS, MAX_NESTING, MAX_ORDER, MAX_WORK, Unreadable, over_limit
from derivations.latex.syntax import (
    Numeral,
    Scripted,
    Syntax,
    base_text,
)
from derivations.latex.tokens import Token, Tokens, argument, closing, texts

DIGITS = frozenset("0123456789")


class Budget(Struct):
    """What the parsers of one expression have spent."""

    depth: int = 0
    work: int = 0


class Cursor:
    def __init__(self, tokens: Tokens, budget: Budget) -> None:
        self.tokens, self.budget = tokens, budget
        self.texts = (*texts(tokens), "", "", "", "")
        self.position = 0

    @property
    def next(self) -> str:
        return self.texts[self.position]

    def ahead(self, *expected: str) -> bool:
        return self.texts[self.position : self.position + len(expected)] == expected

    def take(self) -> Token:
        if not self.next:
            raise Unreadable("an expression is missing" + (f" after {self.tokens[-1].text}" if self.tokens else ""))
        self.position += 1
        return self.tokens[self.position - 1]

    def argument(self) -> Tokens:
        if self.next in (r"\frac", r"\sqrt"):  # as in e^\frac{1}{2}
            start = self.position
            for _ in range(2 if self.take().text == r"\frac" else 1):
                self.position = argument(self.tokens, self.position)[1]
            return self.tokens[start : self.position]
        found, self.position = argument(self.tokens, self.position)
        return found

    def nested(self, read: Callable[[], Syntax]) -> Syntax:
        budget = self.budget
        budget.depth += 1
        budget.work += 1
        if budget.depth > MAX_NESTING:
            raise over_limit("levels of nesting", MAX_NESTING)
        if budget.work > MAX_WORK:
            raise over_limit("pieces of syntax", MAX_WORK)
        node = read()
        budget.depth -= 1
        return node

    def numeral(self) -> Numeral:
        digits = ""
        while True:
            rest = self.texts[self.position : self.position + 7]
            if rest[0] in DIGITS:
                thousands = DIGITS.issuperset(rest[:3]) and rest[3] not in DIGITS
                if digits[-1:].isdigit() and self.tokens[self.position].space and not thousands:
                    break
                digits += self.take().text
            elif rest[0] == "." and rest[1] in DIGITS and "." not in digits:
                digits += self.take().text
            elif rest[:3] == ("{", ",", "}") and DIGITS.issuperset(rest[3:6]):
                self.position += 3
            else:
                break
            if len(digits) > MAX_DIGITS:
                raise over_limit("digits", MAX_DIGITS)
        exponent = "".join(takewhile(DIGITS.__contains__, self.texts[self.position + 2 : self.position + 5]))
        tight = not any(token.space for token in self.tokens[self.position : self.position + 3])
        if self.ahead("e", "-") and exponent and tight and (digits == "1" or "." in digits):  # as in 1e-3
            self.position += 2 + len(exponent)
            digits += f"e-{exponent}"
        return Numeral(digits)

    def scripts(self, base: Syntax) -> Scripted:
        found: dict[str, Tokens] = {}
        primes = 0
        while self.next == "'" or (self.next in ("_", "^") and self.next not in found):
            mark = self.take().text
            script = () if mark == "'" else self.argument()
            while len(script) > 2 and script[0].text == "{" and closing(script, 0) == len(script) - 1:
                script = script[1:-1]
            primes += mark == "'"
            while mark == "^" and script and script[0].text in (r"\prime", "'"):
                primes, script = primes + 1, script[1:]
            if primes > MAX_ORDER:
                raise over_limit("primes", MAX_ORDER)
            if script:
                found[mark] = script
        if isinstance(base, Scripted) and base_text(base) and not (base.sup or primes or (base.sub and "_" in found)):
            return replace(base, sub=found.get("_", base.sub), sup=found.get("^", ()))  # as in {x_i}^2
        return Scripted(base, found.get("_", ()), found.get("^", ()), primes)
