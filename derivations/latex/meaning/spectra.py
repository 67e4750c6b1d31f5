"""The notations for eigenvalues, singular values and norms of matrices."""

from collections.abc import Callable

from derivations.latex.errors import Unreadable
from derivations.latex.heads import key
from derivations.latex.meaning.algebra import counter, is_matrix
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.meaning.names import lookup
from derivations.latex.meaning.scripts import decorated
from derivations.latex.meaning.sizes import expanded
from derivations.latex.syntax import Bracket, Chain, Listing, Scripted, base_text
from derivations.latex.typography import word
from derivations.terms import ONE, Eigenvalue, Norm, Rank, Reduce, SingularValue, Term, lesser_size
from derivations.terms.build import apply

EIGENVALUE, SINGULAR, CONDITION = r"\lambda", r"\sigma", r"\kappa"
ENDS = ("max", "min")
OPERATOR_NORMS = ("op", "spec", "sp", r"2\to2", r"2\rightarrow2")
NUCLEAR_NORMS = ("*", r"\star", "nuc", "tr")


def _real(matrix: Term) -> Term:
    if matrix.complex_valued:
        raise Unreadable("eigenvalues, singular values and rank are read only of a real matrix")
    return matrix


def rank(matrix: Term) -> Term:
    return Rank(_real(matrix))


def condition_number(matrix: Term) -> Term:
    return SingularValue(_real(matrix), ONE) / SingularValue(matrix, lesser_size(matrix))


def _spectral_radius(matrix: Term) -> Term:
    return apply("max", Eigenvalue(_real(matrix), ONE), -Eigenvalue(matrix, matrix.shape[0]))


MEASURES: dict[tuple[str, str], Callable[[Term], Term]] = {
    (CONDITION, ""): condition_number,
    (CONDITION, "2"): condition_number,
    (r"\rho", ""): _spectral_radius,
}


def is_numbered(node: Scripted) -> bool:
    r"""Whether it is written as an eigenvalue or a singular value is: \lambda_i, \sigma_{\min}, s_{\max}."""
    base = base_text(node)
    if base not in (EIGENVALUE, SINGULAR, "s") or not node.sub or node.primes:
        return False
    label = key(node.sub)
    return label in ENDS or (base != "s" and "," not in label and not any(word(each.text) for each in node.sub[:1]))


def _is_own(attempt: Attempt, node: Scripted, call: Bracket) -> bool:
    """Whether the text's own name is meant. A scalar of that name may multiply a bracket that holds an expression."""
    found = lookup(attempt, node)
    if found is None or found.binding.name.inputs:
        return found is not None
    if base_text(call.body) and is_numbered(node):
        return False
    usual = key(node.sub) not in ENDS
    if not is_numbered(node) or not is_matrix(attempt.term(call.body)):
        return True
    return usual != attempt.alternatively(f"{found.binding.name.latex} {'is of' if usual else 'multiplies'} a matrix")


def of_matrix(attempt: Attempt, node: Scripted, call: Bracket) -> Term | None:
    """The value of a letter that is applied to a matrix, if it has a standard meaning there."""
    measure = MEASURES.get((base_text(node), key(node.sub))) if not node.primes else None
    if not (measure or is_numbered(node)) or isinstance(call.body, Listing | Chain) or _is_own(attempt, node, call):
        return None
    if not is_matrix(matrix := attempt.term(call.body)):
        return None
    return decorated(attempt, measure(matrix) if measure else _numbered(attempt, node, _real(matrix)), (), node.sup, 0)


def _numbered(attempt: Attempt, node: Scripted, matrix: Term) -> Term:
    label, size = key(node.sub), matrix.shape[1]
    if base_text(node) != EIGENVALUE:
        ends = {"max": ONE, "min": lesser_size(matrix)}
        return SingularValue(matrix, ends[label] if label in ENDS else attempt.index(node.sub, (ONE, size)))
    if label in ENDS:
        return Eigenvalue(matrix, ONE if label == "max" else size)
    index = attempt.index(node.sub, (ONE, size))
    rising = bool(attempt.guesses) and attempt.alternatively("eigenvalues are counted from the smallest")
    return Eigenvalue(matrix, expanded(size + 1 - index) if rising else index)


def _largest_column_sum(matrix: Term) -> Term:
    row, column = counter("r"), counter("c")
    total = Reduce("sum", row.name, ONE, matrix.shape[0], abs(matrix[row, column]))
    return Reduce("max", column.name, ONE, matrix.shape[1], total)


def matrix_norm(attempt: Attempt, matrix: Term, label: str) -> Term:
    if not label:
        return Norm(matrix, "spectral" if attempt.alternatively("the norm of a matrix is the spectral one") else "2")
    if label == "2":
        loose = bool(attempt.guesses) and attempt.alternatively("the 2-norm of a matrix is Frobenius's")
        return Norm(matrix, "2" if loose else "spectral")
    if label in (*OPERATOR_NORMS, *NUCLEAR_NORMS, "max"):
        return Norm(matrix, "max" if label == "max" else "spectral" if label in OPERATOR_NORMS else "nuclear")
    if label not in ("1", r"\infty"):
        raise Unreadable(f"the matrix norm {label} is not read")
    if attempt.alternatively(f"the {label}-norm of a matrix is that of its entries"):
        return Norm(matrix, "1" if label == "1" else "max")
    return _largest_column_sum(matrix if label == "1" else matrix.T)
