"""Normal forms in index notation, for people. No verdict depends on this."""

from collections.abc import Iterable

from derivations.kernel.forms.poly import Atom, Monomial, Poly, Rational, Symbol
from derivations.kernel.forms.signs import Sign
from derivations.printing import plain

LETTERS = "ijklmpqrsuvwabcdefgh"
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
            return plain(symbol.label)
        if symbol not in self.names:
            count = len(self.names)
            self.names[symbol] = self.letters[count % len(self.letters)] + "′" * (count // len(self.letters))
        return self.names[symbol]

    def poly(self, poly: Poly) -> str:
        terms = [self.term(*pair) for pair in list(poly.terms.items())[:MAX_TERMS]]
        return (" + ".join(terms).replace("+ −", "− ") or "0") + (" + …" if len(poly.terms) > MAX_TERMS else "")

    def term(self, monomial: Monomial, number: Rational) -> str:
        ordered = sorted(monomial, key=lambda pair: bool(pair[0].bound))
        factors = [self.factor(item, power, last=n == len(ordered)) for n, (item, power) in enumerate(ordered, 1)]
        return "−" * (number < 0) + " ".join([str(abs(number))] * (abs(number) != 1 or not factors) + factors)

    def factor(self, item: Atom, power: Rational, last: bool) -> str:
        if item.head == "exp":
            return f"exp({self.poly(item.args[0] * power)})"
        text = self.atom(item)
        text = f"({text})" if item.bound and (power != 1 or not last) else text
        return (
            text if power == 1 else f"{text}^{power}" if power > 0 and power.denominator == 1 else f"{text}^({power})"
        )

    def atom(self, item: Atom) -> str:
        bound, args = " ".join(map(self.name, item.bound)), [self.poly(arg) for arg in item.args]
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
            "array": "{bound} ↦ {0}",
            "group": "({0})",
            "abs": "|{0}|",
            "log": "log|{0}|",
            "delta": "[{0} = 0]",
            "step": "[{0} ≥ 0]",
            "mean": "E[{0}]",
            "inverse": "inverse({0})[{2}, {3}]",
            "slot": "∂{all} ",
            "pi": "π",
            "i": "i",
        }
        return templates.get(str(label), "{label}({all})").format(*args, bound=bound, label=label, all=", ".join(args))
