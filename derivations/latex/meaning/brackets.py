"""What brackets, bars and lists of cases mean."""

from msgspec.structs import replace

from derivations.latex.errors import Unreadable
from derivations.latex.heads import key
from derivations.latex.meaning.algebra import fitted, inner_product, is_column, is_matrix
from derivations.latex.meaning.analysis import evaluated
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.meaning.chance.statistics import mean
from derivations.latex.meaning.conditions import indicator
from derivations.latex.meaning.matrices import is_dots, matrix, written_out
from derivations.latex.meaning.names import lookup
from derivations.latex.meaning.problems import constrained
from derivations.latex.meaning.scripts import decorated
from derivations.latex.meaning.sets import named_set
from derivations.latex.meaning.spectra import matrix_norm
from derivations.latex.parse import parse
from derivations.latex.syntax import (
    Bracket,
    Chain,
    Evaluated,
    Grid,
    Listing,
    Scripted,
    Syntax,
    base_text,
    descend,
    scripted,
)
from derivations.latex.tokens import Tokens, texts
from derivations.latex.typography import word
from derivations.terms import (
    SCALAR,
    ZERO,
    Cases,
    Claim,
    Det,
    Norm,
    Term,
    Transpose,
    p_norm,
)
from derivations.terms.build import apply, sqrt

_CASE_WORDS = ("if", "for", "when", "otherwise", "else", "o.w", "elsewhere")


def bracketed(attempt: Attempt, node: Scripted) -> Term:
    bracket, sub = node.base, node.sub
    assert isinstance(bracket, Bracket)
    body = bracket.body
    if bracket.kind == "[" and sub and node.sup and _is_evaluation(attempt, node, body):
        return evaluated(attempt, Evaluated(body, sub, node.sup))
    if bracket.kind == "|" and (found := named_set(attempt, body, "finite set")):
        attempt.guess(*found.guesses)
        value: Term = found.name.use
    elif (problem := constrained(body)) is not None:
        value = attempt.term(problem)
    elif bracket.kind == r"\|" or (bracket.kind == "|" and sub):
        value, sub = _norm(attempt, attempt.term(body), sub), ()
    elif bracket.kind == "|":
        value = _modulus(attempt, attempt.term(body))
    elif bracket.kind == r"\langle" and isinstance(body, Listing) and len(body.parts) == 2:
        if sub and key(sub) not in ("F", "2"):
            raise Unreadable(f"the inner product labelled {key(sub)} is not known")
        value, sub = inner_product(*map(attempt.term, body.parts)), ()
    elif bracket.kind == r"\langle":
        value, sub = mean(attempt, sub, body), ()
    elif bracket.kind in (r"\lfloor", r"\lceil"):
        value = apply(bracket.kind[2:], attempt.term(body))
    elif isinstance(body, Chain) and bracket.kind == "[":
        value = indicator(attempt, body)
    elif isinstance(body, Listing) and bracket.kind in ("(", "[") and set(body.separators) in ({","}, {";"}):
        value = _tuple(attempt, node, bracket.kind, body)
    elif bracket.kind == "(" and isinstance(body, Grid) and body.kind in ("array", "matrix", "smallmatrix"):
        value = attempt.term(replace(body, kind="pmatrix"))
    elif bracket.kind in ("(", "[", "{", r"\{"):
        value = attempt.term(body)
        if texts(sub) == ("+",):
            value, sub = apply("max", ZERO, value), ()
        elif texts(node.sup) == ("+",) and value.is_scalar and not sub:
            return apply("max", ZERO, value)
    else:
        raise Unreadable("an interval is not a value")
    return decorated(attempt, value, sub, node.sup, node.primes)


def _is_evaluation(attempt: Attempt, node: Scripted, body: Syntax) -> bool:
    """Whether [F]_a^b is a difference of two values, as it is after an integral, and not a power of an entry."""
    if texts(node.sub)[0] in ("i", "j", "k") or texts(node.sub) == ("+",):
        return False
    return attempt.memory.integrand is not None or not any(_is_array(attempt, part) for part in descend(body))


def _is_array(attempt: Attempt, node: Syntax) -> bool:
    if isinstance(node, Grid | Listing) or r"\mathbf" in base_text(node):
        return True
    found = lookup(attempt, scripted(node)) if base_text(node) else None
    return bool(found and found.binding.name.shape != SCALAR)


def _modulus(attempt: Attempt, value: Term) -> Term:
    if value.is_vector and not attempt.alternatively("bars around a vector act on each entry"):
        return Norm(value)
    return Det(value) if is_matrix(value) and value.is_square else apply("abs", value)


def _norm(attempt: Attempt, value: Term, sub: Tokens) -> Term:
    label = key(sub)
    if label in ("F", "Fro", "fro", "HS") or (label in ("", "2", r"\ell_2") and not is_matrix(value)):
        return Norm(value)
    if is_matrix(value):
        return matrix_norm(attempt, value, label)
    if label in ("1", r"\ell_1", r"\infty"):
        return Norm(value, "max" if label == r"\infty" else "1")
    if label == "0" or any(word(text) or r"\mathcal" in text for text in texts(sub)):
        raise Unreadable(f"the norm {label} is not read")
    weight = attempt.term(parse(sub))
    if not weight.is_scalar:
        return sqrt(Transpose(value) * weight * value)
    if value.is_scalar:
        return apply("abs", value)
    return p_norm(value, weight)


def _tuple(attempt: Attempt, node: Scripted, kind: str, body: Listing) -> Term:
    """(a, b) is a column, and [a, b] is a row, as is (a, b) before a transpose."""
    row = body.separators[0] == "," and (kind == "[" or bool(node.sup))
    if body.separators[0] == "," and any(map(is_dots, body.parts[1:])) and is_column(attempt.term(body.parts[0])):
        row = True  # the columns of a matrix
    elif body.separators[0] == "," and attempt.alternatively(f"a list of entries is a {'column' if row else 'row'}"):
        row = not row
    return matrix(attempt, [body.parts] if row else [[part] for part in body.parts])


def grid(attempt: Attempt, node: Grid) -> Term:
    return _cases(attempt, node) if node.kind in ("cases", "dcases") else written_out(attempt, node)


def _cases(attempt: Attempt, node: Grid) -> Term:
    values: list[Term] = []
    conditions: list[Claim] = []
    for row in node.rows:
        cut = next((n for n, token in enumerate(row[0]) if word(token.text).lower() in _CASE_WORDS), len(row[0]))
        cells = [cell for cell in map(_trimmed, (row[0][:cut], row[0][cut:], *row[1:])) if cell]
        if len(cells) != 2 or len(conditions) < len(values):
            raise Unreadable("each case needs a value and a condition, and only the last may be `otherwise`")
        values.append(attempt.term(parse(cells[0])))
        said = word(cells[1][0].text).lower().strip(" .,")
        if said not in _CASE_WORDS[3:] or len(cells[1]) > 1:
            conditions.append(attempt.claim(parse(cells[1][said in _CASE_WORDS[:3] :])))
    if not conditions:
        raise Unreadable("cases need a condition")
    values = fitted(attempt, values, spread=False)
    return Cases(tuple(zip(conditions, values, strict=False)), values[-1] if len(values) > len(conditions) else None)


def _trimmed(cell: Tokens) -> Tokens:
    cell = tuple(token for token in cell if token.text != r"\quad")
    return cell[:-1] if texts(cell[-1:]) in ((",",), (".",), (";",)) else cell
