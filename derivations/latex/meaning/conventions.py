"""The names that have a meaning without being declared: e, pi, i, I, 1, 0, deltas and basis vectors."""

from msgspec.structs import replace

from derivations.latex.errors import Unreadable
from derivations.latex.heads import Head, index_parts, key, latex_of
from derivations.latex.meaning.algebra import counter, tabulated
from derivations.latex.meaning.attempt import POSITIVE, Attempt
from derivations.latex.meaning.names import lookup, own_scripts, unbold
from derivations.latex.meaning.scripts import decorated, is_label, is_operation, kronecker
from derivations.latex.parse import parse
from derivations.latex.scope import Binding
from derivations.latex.syntax import Numeral, Scripted, Symbol, base_text
from derivations.latex.tokens import Token, Tokens, split
from derivations.latex.typography import is_name, word
from derivations.terms import IMAGINARY, ONE, PI, SCALAR, ZERO, Apply, E, Filled, Identity, Term
from derivations.terms.build import delta

_CONSTANTS = {"e": E, r"\pi": PI, "i": IMAGINARY}
_IDENTITIES = ("I", r"\mathbf{I}", r"\mathbb{I}", r"\mathrm{Id}")
_FILLS = {r"\mathbf{0}": ZERO, r"\mathbf{1}": ONE, r"\mathbb{1}": ONE}


def conventional(attempt: Attempt, node: Scripted) -> Term | None:
    base, sub, sup = base_text(node), node.sub, node.sup
    parts = index_parts(sub, 2)
    if base in _IDENTITIES or base in _FILLS:
        return _sized(attempt, node, parts)
    if base == r"\delta" and len(parts) == 2:
        return decorated(attempt, kronecker(attempt, *parts), (), sup, 0)
    if base == r"\delta" and len(parts) == len(sup) == 1 and "einstein" in attempt.scope.notations:
        return kronecker(attempt, sub, sup)
    if base.startswith(r"\bar{"):
        return _conjugate(attempt, node)
    if attempt.role != "value" or node.primes:
        return None
    if base in _CONSTANTS and not sub and (not sup or base == "e" or is_operation(sup)):
        attempt.presumed.append(Head(base))
        return decorated(attempt, _CONSTANTS[base], (), sup, 0)
    if base in ("e", r"\mathbf{e}") and len(parts) == 1 and not is_label(sub):
        return _basis_vector(attempt, node)
    return None


def _sized(attempt: Attempt, node: Scripted, parts: list[Tokens]) -> Term:
    """I, 1 or 0. A subscript gives its size, except in an entry I_{ij}."""
    base = base_text(node)
    named = [attempt.scope.get(Head(part[0].text)) for part in parts]
    entry = base in _IDENTITIES and len(parts) == 2 and not any(item and item.kind == "size" for item in named)
    multiple = len(node.sub) == 2 and node.sub[0].text.isdigit() and named[-1] and named[-1].name.within == POSITIVE
    entry = entry and not multiple  # I_{2n}
    if base in _FILLS:
        array = _constant(attempt, _FILLS[base], node)
    else:
        sizes = _sizes(attempt, split(node.sub, {r"\times", ","})) if node.sub and not entry else []
        array = _identity(*(sizes or [attempt.hole(node.base)]))
    return decorated(attempt, array, node.sub if entry else (), node.sup, node.primes)


def _sizes(attempt: Attempt, parts: list[Tokens]) -> list[Term]:
    """The sizes in a subscript. A letter that no directive has named may be the author's word for one that has."""
    if len(parts) > 2:
        raise Unreadable("an array has at most two sizes")
    sizes = []
    for part in parts:
        new = len(part) == 1 and is_name(part[0].text) and attempt.scope.get(Head(part[0].text)) is None
        others = any(binding.kind == "size" for binding in attempt.scope)
        fits = new and others and attempt.alternatively(f"the subscript {key(part)} is the size that fits")
        sizes.append(attempt.hole(key(part)) if fits else attempt.size(parse(part)))
    return sizes


def _identity(rows: Term, columns: Term | None = None) -> Term:
    if columns in (None, rows):
        return Identity(rows)
    assert columns is not None
    row, column = counter("r"), counter("c")
    return tabulated((rows, columns), row, column, delta(row, column))


def _constant(attempt: Attempt, value: Term, node: Scripted) -> Term:
    """The array that has one value throughout."""
    if not node.sub:
        return Filled(value, attempt.hole(node.base), ONE)
    parts, digit = split(node.sub, {r"\times", ","}), isinstance(node.base, Numeral)
    if len(parts) == 1 and len(pair := index_parts(node.sub)) == 2:
        other = attempt.alternatively(f"two sizes side by side are those of a {'vector' if digit else 'matrix'}")
        parts = pair if digit != other else parts
    rows, *columns = _sizes(attempt, parts)
    if not columns and (digit or value == ZERO) and attempt.alternatively("0_n or 1_n is a square matrix"):
        return Identity(rows) if value == ONE else Filled(value, rows, rows)
    return Filled(value, rows, columns[0] if columns else ONE)


def filled(attempt: Attempt, node: Scripted) -> Term:
    """A plain 0 or 1 with its sizes below. An undeclared capital there may as well be a set."""
    value = attempt.term(node.base)
    for token in node.sub:
        if is_name(token.text) and attempt.scope.get(Head(token.text)) is None:
            if not token.text.islower() or word(token.text) or "{" in token.text:
                raise Unreadable(f"the subscript {token.text} of a number is not declared as a size")
            attempt.guess(f"the subscript {token.text} of a number is a size")
    array = _constant(attempt, value, node)
    if any(name.field != "integer" for size in array.shape for name in size.free):
        raise Unreadable("the subscript of a number is not a size")
    return decorated(attempt, array, (), node.sup, node.primes)


def _conjugate(attempt: Attempt, node: Scripted) -> Term | None:
    plain = replace(node, base=Symbol(Token(base_text(node).removeprefix(r"\bar{")[:-1])))
    found = lookup(attempt, plain)
    name = found.binding.name if found else None
    if name and (name.field == "complex" or (name.body is not None and name.body.complex_valued)):
        return Apply("conjugate", (attempt.term(plain),))
    return None


def _basis_vector(attempt: Attempt, node: Scripted) -> Term | None:
    if base_text(node) == "e":
        if all(binding.name.shape == SCALAR for binding in attempt.scope):
            return None
        attempt.guess(f"{latex_of(own_scripts(node))} is a basis vector")
    row, length = counter("r"), attempt.hole(node.base)
    basis = tabulated((length, ONE), row, counter("c"), delta(row, attempt.index(node.sub, (ONE, length))))
    return decorated(attempt, basis, (), node.sup, 0)


def gathered(attempt: Attempt, node: Scripted) -> Binding | None:
    """The family of scalars x_1, ..., x_n that x or a bold x stands for as a vector."""
    plain = unbold(base_text(node))
    for binding in attempt.scope.bindings.get(plain, ()) if not node.sub else ():
        name, head = binding.name, binding.head
        if head.sub == head.letters and not head.sup and name.shape == SCALAR and 0 < len(name.ranges) < 3:
            return binding if all(lower == ONE for lower, _ in name.ranges) else None
    return None
