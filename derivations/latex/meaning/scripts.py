"""What the scripts that are not part of a name do to a term: entries, rows, powers, transposes and primes."""

from msgspec.structs import replace

from derivations.latex.errors import MAX_ORDER, Unreadable
from derivations.latex.heads import TRANSPOSES, Head, index_parts, key
from derivations.latex.meaning.algebra import (
    counter,
    entrywise_power,
    is_column,
    is_matrix,
    length,
    power,
    tabulated,
    transposed,
)
from derivations.latex.meaning.attempt import Attempt, Given
from derivations.latex.meaning.time import rate
from derivations.latex.parse import parse
from derivations.latex.syntax import Bracket, Command, Item, Scripted, Syntax
from derivations.latex.tokens import Tokens, spell, texts
from derivations.latex.typography import word
from derivations.terms import ONE, Apply, E, Entry, Identity, Mul, Pow, Term, Transpose, Use, term
from derivations.terms.build import delta

_WHOLE = ((":",), ("*",), (r"\cdot",))
_STARS = (("*",), ("+",), (r"\dagger",), ("H",))


def bracket_of(item: Item | None, kinds: str = "([") -> Bracket | None:
    """The bracket that follows a function, beneath any scripts of its own."""
    node = item.node if item and item.operator in ("", r"\,") else None
    while isinstance(node, Scripted) or (isinstance(node, Command) and node.name == "!"):
        node = node.base if isinstance(node, Scripted) else node.arguments[0]
    return node if isinstance(node, Bracket) and node.kind[-1] in kinds and node.kind not in ("[)", "(]") else None


def finished(attempt: Attempt, value: Term, bracket: Syntax) -> Term:
    """The value of a call, under the scripts of its bracket."""
    return value if isinstance(bracket, Bracket) else attempt.term(_swapped(bracket, value))


def _swapped(node: Syntax, value: Term) -> Syntax:
    if isinstance(node, Scripted):
        return replace(node, base=_swapped(node.base, value))
    return replace(node, arguments=(_swapped(node.arguments[0], value),)) if isinstance(node, Command) else Given(value)


def is_label(script: Tokens) -> bool:
    """Whether a script can only be part of a name."""
    said = texts(script)
    return any(word(text) for text in said) or said in (("0",), ("*",), ("+",), ("-",)) or "|" in said


def is_operation(sup: Tokens) -> bool:
    """Whether an upper script can be a power or a transpose."""
    said = texts(sup)
    if len(said) == 1 and word(said[0]):
        return said[0] in TRANSPOSES
    return said not in (*_STARS[:3], ("-",)) and not (len(said) > 2 and said[0] in "([" and _is_plain_index(said))


def _is_plain_index(said: tuple[str, ...]) -> bool:
    return said.index(")" if ")" in said else said[-1]) == len(said) - 1 and "/" not in said and len(said) < 6


def derivative_order(tokens: Tokens) -> int:
    digits = "".join(texts(tokens)) or "1"
    if not (digits.isdecimal() and len(digits) < 3 and 0 < int(digits) <= MAX_ORDER):
        raise Unreadable(f"the order of a derivative must be a number up to {MAX_ORDER}, not {digits}")
    return int(digits)


def decorated(attempt: Attempt, value: Term, sub: Tokens, sup: Tokens, primes: int) -> Term:
    if sub and sup and _raises_first(attempt, value, sub, sup):
        value, sup = _raised(attempt, value, sup), ()
    if sub and primes and is_matrix(value) and "prime-transpose" in attempt.scope.notations:
        value, primes = Transpose(value), primes - 1
    if sub:
        value = _subscripted(attempt, value, sub)
    for _ in range(primes):
        value = _primed(attempt, value)
    return _raised(attempt, value, sup) if sup else value


def _raises_first(attempt: Attempt, array: Term, sub: Tokens, sup: Tokens) -> bool:
    """A^T_{ij} and A^{-1}_{ij} are entries of the transpose and the inverse, but A^2_{ij} is an entry squared."""
    said = texts(sup)
    if not is_matrix(array) or any(texts(part) in _WHOLE for part in index_parts(sub, 2)):
        return False
    if said[-1] in TRANSPOSES or said in _STARS[1:]:
        return True
    if not array.is_square or said == ("2",):
        return False
    usual = said[0] == "-"
    return usual != attempt.alternatively(f"a power with a subscript is of the {'entry' if usual else 'matrix'}")


def _subscripted(attempt: Attempt, array: Term, sub: Tokens) -> Term:
    parts = index_parts(sub, 2 if is_matrix(array) else 1)
    rows, columns = (ONE, array.shape[0]), (ONE, array.shape[1])
    if array.is_vector and len(parts) == 1:
        return array[attempt.index(parts[0], (ONE, length(array)))]
    if array.is_scalar or len(parts) != 2:
        raise Unreadable(f"the subscript {spell(sub)} does not pick an entry; for a row write A_{{i,:}}")
    row, column = counter("r"), counter("c")
    if texts(parts[1]) in _WHOLE:
        return tabulated((ONE, columns[1]), row, column, Entry(array, attempt.index(parts[0], rows), column))
    if texts(parts[0]) in _WHOLE:
        return tabulated((rows[1], ONE), row, column, Entry(array, row, attempt.index(parts[1], columns)))
    if isinstance(array, Identity) and attempt.is_hole(array.size):
        return kronecker(attempt, *parts)
    return Entry(array, attempt.index(parts[0], rows), attempt.index(parts[1], columns))


def kronecker(attempt: Attempt, first: Tokens, second: Tokens) -> Term:
    left, right = attempt.index(first), attempt.index(second)
    if isinstance(left, Use) and isinstance(right, Use):
        attempt.ties.append((left.name, right.name))
    return delta(left, right)


def _primed(attempt: Attempt, value: Term) -> Term:
    if "prime-transpose" in attempt.scope.notations:
        return Transpose(value)
    return rate(attempt, value, "notation prime-transpose")


def _raised(attempt: Attempt, base: Term, sup: Tokens) -> Term:
    said = texts(sup)
    if said == (r"\top", "-", "1"):
        said = (*said[1:], said[0])
    if (
        said[-1] in (*TRANSPOSES, "t")
        and said[:-1] in ((), ("-",), ("-", "1"))
        and _transposes(attempt, base, said[-1])
    ):
        return transposed(base) if len(said) == 1 else Transpose(Pow(base, -ONE))
    if said in _STARS and (said != ("H",) or base.complex_valued):
        return _starred(attempt, base, said[0])
    if said[0] in (r"\odot", r"\circ") and len(said) > 1:
        return entrywise_power(base, attempt.term(parse(sup[1:])))
    if not is_operation(sup) and word(said[0]):
        raise Unreadable(f"the superscript {key(sup)} is not known")
    return power(base, attempt.term(parse(sup)))


def _transposes(attempt: Attempt, base: Term, mark: str) -> bool:
    """Whether an upper T or t is a transpose, rather than a power."""
    if mark not in ("T", "t"):
        return True
    head = Head(mark)
    known = attempt.scope.get(head) or attempt.memory.implicit.get(head) or any(b.head == head for b in attempt.local)
    if base.is_scalar:
        inner = isinstance(base, Mul) and not base.right.is_scalar
        bare = mark == "T" and not known and base != E and bool(base.children)
        attempt.presumed += [head] * (bare and not inner)  # it is a power after all if r^T is one
        return inner or bare
    if mark == "t" and not known:
        attempt.guess("an upper t is a transpose")
    if mark == "T" and known and base.is_square:
        return not attempt.alternatively("an upper T is a power")
    return mark == "T" or not known


def _starred(attempt: Attempt, base: Term, star: str) -> Term:
    if base.complex_valued and star != "+":
        conjugate = Apply("conjugate", (base,))
        if star == "*" and not base.is_scalar:
            return conjugate if attempt.alternatively("a star only conjugates") else Transpose(conjugate)
        return conjugate if base.is_scalar else Transpose(conjugate)
    if star == "*" or base.is_scalar:
        raise Unreadable(f"the superscript {star} is not known here")
    inner = base.operand if isinstance(base, Transpose) else base
    tall, wide = ("full-column-rank", "full-row-rank")[:: 1 if inner is base else -1]
    name = inner.name if isinstance(inner, Use) else None
    if name and attempt.scope.has(name, "invertible", "positive-definite", "orthogonal"):
        return Pow(base, term(-1))
    if is_column(base) or (name and attempt.scope.has(name, tall)):
        return Pow(base.T * base, term(-1)) * base.T
    if name and attempt.scope.has(name, wide):
        return base.T * Pow(base * base.T, term(-1))
    raise Unreadable("a pseudo-inverse is read only of a matrix declared full-column-rank or full-row-rank")
