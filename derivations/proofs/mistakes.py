"""Puts the errors that Python, numpy and sympy raise about terms into a writer's words, from the line that was run."""

import ast
import builtins
import linecache
import re
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType, ModuleType, TracebackType
from typing import Any

from derivations import terms as t
from derivations.proofs.facts import Fact
from derivations.proofs.substitution import ProofError
from derivations.terms.build import Function

BUILD, TERMS = "from derivations.terms.build", "from derivations.terms"
# What to write for a function or a method that terms lack.
INSTEAD = {
    **{word: f"{word}(x), {BUILD}" for word in ("exp", "log", "sqrt")},
    **{word: f'apply("{word}", x), {BUILD}' for word in t.FUNCTIONS if word not in ("exp", "log", "sqrt")},
    **dict.fromkeys(("max", "maximum"), f'apply("max", x, y), {BUILD}'),
    **dict.fromkeys(("min", "minimum"), f'apply("min", x, y), {BUILD}'),
    **dict.fromkeys(("abs", "fabs", "Abs"), "abs(x)"),
    **dict.fromkeys(("dot", "inner", "matmul"), "x.T @ y"),
    **dict.fromkeys(("sum", "Sum", "mean", "range"), f'total(i, x[i]), {BUILD}, with i = d.index("i", 1, n)'),
    **dict.fromkeys(("inv", "inverse", "I", "solve"), "A ** -1"),
    **dict.fromkeys(("diff", "grad", "gradient", "Derivative"), f"Derivative(y, x), {TERMS}"),
    **dict.fromkeys(("eye", "identity"), f"Identity(n), {TERMS}"),
    **dict.fromkeys(("zeros", "ones"), f"Filled(term(0), rows, columns), {TERMS}"),
    **dict.fromkeys(("pow", "power", "square"), "x ** 2"),
    **{word.lower(): f"{word}(A), {TERMS}" for word in ("Trace", "Det", "Norm", "Diag")},
    "outer": "x @ y.T",
    "transpose": "A.T",
    "len": "x.shape[0]",
    "multiply": f"Hadamard(x, y), {TERMS}",
    "Equality": f"equal(a, b), {BUILD}",
}
OPERATORS = {
    ast.BitXor: "^ is not a power in Python; write a ** 2",
    ast.BitAnd: f"write claims that all hold as And((first, second)), {TERMS}",
    ast.BitOr: f"write alternatives as Or((first, second)), {TERMS}",
}


@contextmanager
def in_plain_words(file: str) -> Iterator[None]:
    """Raises `ProofError` or `ShapeError` for a mistake in the writer's file, with the same traceback."""
    try:
        yield
    except (TypeError, AttributeError, ValueError) as error:
        place = None if isinstance(error, ProofError) else _last_in(file, error.__traceback__)
        if place is None or not (message := _explained(error, _expression(place), place.tb_frame)):
            raise
        if isinstance(error, t.ShapeError):
            error.args = (message,)
            raise
        raise ProofError(message).with_traceback(error.__traceback__) from None


def _last_in(file: str, trace: TracebackType | None) -> TracebackType | None:
    later = trace and _last_in(file, trace.tb_next)
    return later or (trace if trace and trace.tb_frame.f_code.co_filename == file else None)


def _expression(place: TracebackType) -> ast.AST | None:
    """The one that failed, if its source is at hand."""
    code = place.tb_frame.f_code
    line, last_line, column, last_column = list(code.co_positions())[place.tb_lasti // 2]
    linecache.checkcache(code.co_filename)
    try:
        tree = ast.parse("".join(linecache.getlines(code.co_filename)))
    except SyntaxError:
        return None
    expressions = (node for node in ast.walk(tree) if isinstance(node, ast.expr))
    ending = [node for node in expressions if (node.end_lineno, node.end_col_offset) == (last_line, last_column)]
    starting = (node for node in ending if (node.lineno, node.col_offset) == (line, column))
    return next(starting, ending[0] if ending else None)  # a call of a method may be placed from its dot


def _explained(error: Exception, code: ast.AST | None, frame: FrameType) -> str:
    known = {**vars(builtins), **frame.f_globals, **frame.f_locals}
    values = [known.get(node.id) for node in ast.walk(code or ast.Pass()) if isinstance(node, ast.Name)]
    where = f"in `{ast.unparse(code)}`, " if code else ""
    if missing := re.search(r"(\w+)\(\) missing .* arguments?: .*'(because|reason)'$", str(error)):
        return f'{missing[1]} needs its reason in words, as in {missing[1]}(..., "why it holds")'
    is_about_terms = any(isinstance(value, t.Node | Function | Fact) for value in values)
    if is_about_terms and (advice := _advice(error, code, known)):
        return where + advice
    if isinstance(error, t.ShapeError):
        return f"{error} {where.removesuffix(', ')}".strip() + _fitting(error)
    if "'Function'" in str(error) and (bare := [value for value in values if isinstance(value, Function)]):
        return where + t.usage(bare[0].name)
    return f"{where}{error}" if is_about_terms and isinstance(error, TypeError) else ""


def _advice(error: Exception, code: ast.AST | None, known: dict[str, Any]) -> str:
    """For what terms cannot do."""
    match code:
        case ast.Call(function) if word := _foreign(function, known):
            return f"{ast.unparse(function)} does not take terms{_instead(word)}"
        case ast.Call(function) if isinstance(callee := _value(function, known), t.Term):
            return f"{callee} is a value and not a function; write * for a product, or declare it with d.function"
        case ast.Call(ast.Attribute(owner, word)) if word in INSTEAD and isinstance(_value(owner, known), t.Term):
            return f"a term has no {word}{_instead(word)}"
        case ast.Attribute(_, word) if isinstance(error, AttributeError) and isinstance(error.obj, t.Term):
            return f"a term has no {word}{_instead(word)}"
        case ast.BinOp(_, operator) if isinstance(error, TypeError):
            return OPERATORS.get(type(operator), "")
    return ""


def _value(code: ast.AST, known: dict[str, Any]) -> Any:
    """Of a name, or of a name within a module. Nothing is run."""
    if isinstance(code, ast.Attribute) and isinstance(module := _value(code.value, known), ModuleType):
        return getattr(module, code.attr, None)
    return known.get(code.id) if isinstance(code, ast.Name) else None


def _foreign(code: ast.AST, known: dict[str, Any]) -> str:
    """The name of a function from a library for numbers, or from sympy."""
    function = _value(code, known)
    home = str(getattr(function, "__module__", None) or type(function).__module__).partition(".")[0]
    name = getattr(function, "__name__", "")
    is_numeric = home in ("numpy", "math", "cmath", "scipy", "sympy", "mpmath", "torch", "jax")
    return name if is_numeric or (home == "builtins" and name in (*INSTEAD, "float", "int", "round")) else ""


def _instead(word: str) -> str:
    word = re.sub(r"^a(sin|cos|tan)$", r"arc\1", word)
    return f"; write {INSTEAD[word]}" if word in INSTEAD else "; the nodes are in derivations.terms"


def _fitting(error: t.ShapeError) -> str:
    first, second = error.shapes[0], error.shapes[-1]
    if error.action == "multiply":
        which = "first" if first[0] == second[0] else "second" if first[1] == second[1] else ""
        entrywise = ", or write Hadamard(x, y) to multiply entry by entry" * (first == second)
        return "; both * and @ are the matrix product" + f", so transpose the {which} with .T" * bool(which) + entrywise
    if error.action == "put one index on":
        return "" if first == t.SCALAR else "; write an entry as A[i, j]"
    if len(error.shapes) == 2 and t.SCALAR in error.shapes and error.action in ("add", "compare"):
        return "; a scalar is not spread over an array, so write c * Identity(n), or Filled(c, rows, columns)"
    return "; transpose one with .T" * (len(error.shapes) == 2 and first == second[::-1])
