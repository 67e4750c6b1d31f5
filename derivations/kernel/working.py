"""Normal forms in index notation, for people. No verdict depends on this."""

import re
from collections.abc import Iterable

from derivations.kernel.forms.poly import Atom, Monomial, Poly, Rational, Symbol
from derivations.kernel.forms.signs import Sign
from derivations.printing import plain

LETTERS = "ijklmpqrsuvwabcdefgh"
SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
MAX_TERMS = 24


def working(goals: Iterable[tuple[Poly, Sign, Poly]]) -> list[str]:
    """The two sides of each goal in normal form."""
    lines = []
    for left, sign, right in list(goals)[:4]:
        symbols = sorted(left.free | right.free, key=lambda symbol: symbol.key)
        taken = {symbol.label for symbol in symbols if not symbol.label.isspace()} - {""}
        writer = _Writer([letter for letter in LETTERS if letter not in taken])
        if left == right:
            lines.append(f"both sides are {writer.poly(left)}")
        else:
            lines += [
                f"one side is {writer.poly(left)}",
                f"{'and it is at least' if '>' in sign else 'the other is'} {writer.poly(right)}",
            ]
    return lines


class _Writer:
    def __init__(self, letters: list[str]) -> None:
        self.letters = letters
        self.names: dict[Symbol, str] = {}

    def name(self, symbol: Symbol) -> str:
        if symbol.label:
            return plain(re.sub(r"\^\{\(?\\bullet\)?\}", "", symbol.label))
        if symbol not in self.names:
            count = len(self.names)
            self.names[symbol] = self.letters[count % len(self.letters)] + "′" * (count // len(self.letters))
        return self.names[symbol]

    def poly(self, poly: Poly) -> str:
        terms = [self.term(*pair) for pair in list(poly.items())[:MAX_TERMS]]
        return (" + ".join(terms).replace("+ −", "− ") or "0") + (" + …" if len(poly.terms) > MAX_TERMS else "")

    def term(self, monomial: Monomial, number: Rational) -> str:
        above = sorted((p for p in monomial if p[1] > 0 or p[0].head == "exp"), key=lambda pair: bool(pair[0].bound))
        below = [self.factor(item, -power, last=False) for item, power in monomial if (item, power) not in above]
        below = [str(number.denominator)] * (number.denominator != 1) + below
        factors = [self.factor(*pair, last=n == len(above) and not below) for n, pair in enumerate(above, 1)]
        text = " ".join([str(abs(number.numerator))] * (abs(number.numerator) != 1 or not factors) + factors)
        return (
            "−" * (number < 0) + text + (f"/({' '.join(below)})" if len(below) > 1 else "".join(f"/{x}" for x in below))
        )

    def factor(self, item: Atom, power: Rational, last: bool) -> str:
        if item.head == "exp":
            return f"exp({self.poly(item.args[0] * power)})"
        text = self.atom(item)
        text = f"({text})" if item.bound and (power != 1 or not last) else text
        if power.denominator != 1:
            return f"√{text}" if 2 * power == 1 else f"{text}^({power})"
        return text if power == 1 else text + str(power).translate(SUPERSCRIPTS)

    def atom(self, item: Atom) -> str:
        used = [variable for variable in item.bound if item.head != "array" or variable in item.args[0].free]
        bound, args = ",".join(map(self.name, used)), [self.poly(arg) for arg in item.args]
        if isinstance(item.data, Symbol):
            rank, end = item.data.rank, item.data.rank + item.data.arity
            indices = f"[{', '.join(args[:rank])}]" if rank else ""
            return (
                "".join(args[end:])
                + self.name(item.data)
                + indices
                + (f"({', '.join(args[rank:end])})" if end > rank else "")
            )
        label = item.data[0] if isinstance(item.data, tuple) else item.data if item.head == "function" else item.head
        templates = {
            "sum": "Σ_{bound} {0}",
            "series": "Σ_{bound} {0}",
            "product": "Π_{bound} {0}",
            "integral": "∫ d{bound} {0}",
            "array": "{0} over {bound}",
            "optimum": "sup_{bound} {0}",
            "group": "({0})",
            "abs": "|{0}|",
            "log": "log|{0}|",
            "delta": "[{0} = 0]",
            "step": "[{0} ≥ 0]",
            "mean": "E[{0} | " + ", ".join(args[1:]).replace("{", "{{").replace("}", "}}") + "]"
            if args[1:]
            else "E[{0}]",
            "inverse": "inverse({0})[{2}, {3}]",
            "slot": "∂{all} ",
            "pi": "π",
            "i": "i",
        }
        return templates.get(str(label), "{label}({all})").format(*args, bound=bound, label=label, all=", ".join(args))
