"""The names that have a meaning without being declared: e, pi, i, I, 1, 0, deltas and basis vectors."""

from msgspec.structs import replace

from derivations.latex.heads import Head, index_parts, latex_of
from derivations.latex.meaning.algebra import counter, tabulated
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.meaning.names import lookup, own_scripts, unbold
from derivations.latex.meaning.scripts import decorated, is_label, is_operation, kronecker
from derivations.latex.parse import parse
from derivations.latex.scope import Binding
from derivations.latex.syntax import Scripted, Symbol, base_text
from derivations.latex.tokens import Token, Tokens, split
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
    written = split(node.sub, {r"\times", ","}) if node.sub and not entry else []
    rows, columns = (*(attempt.size(parse(part)) for part in written), ONE, ONE)[:2]
    rows = rows if written else attempt.hole(node.base)
    array = Identity(rows) if base in _IDENTITIES else Filled(_FILLS[base], rows, columns)
    return decorated(attempt, array, node.sub if entry else (), node.sup, node.primes)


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
