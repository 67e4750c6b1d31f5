r"""Where syntax alone suggests that \lambda_i or \sigma_{\max} is of a matrix, and does not multiply a bracket."""

from derivations.latex.heads import key
from derivations.latex.meaning.spectra import CONDITION, EIGENVALUE, ENDS, SINGULAR, is_numbered
from derivations.latex.syntax import (
    Bracket,
    Grid,
    Quotient,
    Scripted,
    Sum,
    Syntax,
    base_text,
    descend,
    items_of,
    scripted,
)
from derivations.latex.tokens import texts
from derivations.latex.typography import letter, word

LETTERS = (EIGENVALUE, SINGULAR, "s", CONDITION)
SIZES = ("n", "N", "d", "p", "m")  # as the index of an eigenvalue, one of these is the last


def is_spectral(node: Scripted, call: Bracket | None) -> bool:
    if call is None or base_text(node) not in LETTERS or not _may_be_matrix(call.body):
        return False
    if base_text(node) == CONDITION:
        return key(node.sub) in ("", "2") and not isinstance(call.body, Sum)
    members = (part.sub for part in descend(call.body) if isinstance(part, Scripted))  # as in \lambda_i (X_i - M)
    return is_numbered(node) and (key(node.sub) in ENDS or node.sub not in members)


def _may_be_matrix(node: Syntax) -> bool:
    """Whether each term ends in a capital or a transpose, or is a Hessian."""
    match node:
        case Sum(terms):
            return all(_may_be_matrix(term) for _, term in terms)
        case Bracket("(" | "[" | "{", inner) | Quotient(inner, _) | Scripted(Bracket() as inner):
            return _may_be_matrix(inner)
    *before, last = (item.node for item in items_of(node))
    if any(base_text(each) == r"\nabla" and texts(scripted(each).sup) == ("2",) for each in before):
        return True
    if before and (_may_be_matrix(last) or (isinstance(last, Bracket) and _may_be_matrix(before[-1]))):
        return True
    base = base_text(last)
    capital = bool(base) and not word(base) and letter(base).lstrip("\\")[:1].isupper()
    return capital or isinstance(last, Grid) or texts(scripted(last).sup)[-1:] in ((r"\top",), ("T",))
