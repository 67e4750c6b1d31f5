"""Whether two terms are the same but for what takes no thought: order, brackets, `+ 0`, `· 1` and bound letters."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from derivations import terms as t

Bound = tuple[t.Name, ...]


def same(first: t.Node, second: t.Node) -> bool:
    """If so, they are equal wherever both are defined."""
    return _key(first, ()) == _key(second, ())


def contains(whole: t.Term, part: t.Term) -> bool:
    """Whether the part stands in it untouched, perhaps among other summands or factors."""
    wanted = Counter(_summands(part, ())), Counter(_factors(part, ()))
    return any(
        wanted[0] <= Counter(_summands(node, ())) or wanted[1] <= Counter(_factors(node, ()))
        for node in _values(whole)
        if all(wanted)
    )


def _values(term: t.Term) -> Iterator[t.Term]:
    """Its parts, less those under a binder or a derivative, and the indices and arguments of names."""
    yield term
    if not isinstance(term, t.Binder | t.Derivative | t.Use | t.Tabulate):
        for child in term.args:
            yield from _values(child)


def _bare(node: t.Node) -> t.Node:
    match node:
        case t.Written(_, inner) | t.Neg(t.Neg(inner)) | t.Transpose(t.Transpose(inner)):
            return _bare(inner)
        case t.Div(inner, t.ONE) | t.Pow(inner, t.ONE):
            return _bare(inner)
        case t.Transpose(inner) if inner.is_scalar:
            return _bare(inner)
    return node


def _summands(node: t.Node, bound: Bound) -> list[str]:
    match node := _bare(node):
        case t.Add(terms):
            return [key for term in terms for key in _summands(term, bound)]
        case t.ZERO | t.Filled(t.ZERO) | t.Neg(t.ZERO | t.Filled(t.ZERO)):
            return []
    return [_key(node, bound)]


def _operands(node: t.Node, bound: Bound) -> list[tuple[bool, str]]:
    """Each with whether it is an array. A minus sign is one too."""
    match node := _bare(node):
        case t.Mul(left, right):
            return _operands(left, bound) + _operands(right, bound)
        case t.Neg(inner):
            return [(False, "-"), *_operands(inner, bound)]
        case t.Number(value):
            parts = {"-": value < 0, str(abs(value.numerator)): abs(value.numerator) != 1}
            parts[f"/{value.denominator}"] = value.denominator != 1
            return [(False, key) for key, present in parts.items() if present]
        case t.Div(above, below) if below.is_scalar:
            return [*_operands(above, bound), (False, "/" + _key(below, bound))]
    return [(isinstance(node, t.Term) and not node.is_scalar, _key(node, bound))]


def _factors(node: t.Node, bound: Bound) -> list[str]:
    """The scalars in order of their keys, and then the arrays as one, since they do not commute."""
    operands = _operands(node, bound)
    arrays = [key for is_array, key in operands if is_array]
    return sorted(key for is_array, key in operands if not is_array) + [_joined("arrays", arrays)] * bool(arrays)


def _joined(operation: str, keys: list[str]) -> str:
    return keys[0] if len(keys) == 1 else f"{operation}({', '.join(keys)})"


def _key(part: Any, bound: Bound) -> str:
    if isinstance(part, tuple):
        return f"({', '.join(_key(each, bound) for each in part)})"
    if isinstance(part, t.Name):
        moved = [bound.index(name) for name in part.free if name in bound]  # a binder reaches into definitions
        return f"#{bound.index(part)}" if part in bound else f"@{id(part)}{moved}"
    if not isinstance(part, t.Node):
        return repr(part)
    node = _bare(part)
    if isinstance(node, t.Add):
        return _joined("sum", sorted(_summands(node, bound)))
    if isinstance(node, t.Mul | t.Neg | t.Number) or (isinstance(node, t.Div) and node.denominator.is_scalar):
        return _joined("product", _factors(node, bound))
    if isinstance(node, t.Reduce | t.Integral | t.Limit | t.At):
        fields = zip(node.__match_args__, node.parts, strict=True)
        inner = (node.variable, *bound)
        keys = [_key(value, inner if field in ("variable", "body", "where") else bound) for field, value in fields]
        return f"{type(node).__name__}({node.variable.field}, {', '.join(keys)})"
    return type(node).__name__ + _key(node.parts, bound)
