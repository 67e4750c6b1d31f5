"""A piece of a step that is not read, as an arbitrary function of what it mentions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from derivations.latex.heads import TRANSPOSES
from derivations.latex.meaning.algebra import JUXTAPOSED
from derivations.latex.meaning.attempt import Attempt, Factor
from derivations.latex.meaning.functions import STANDARD
from derivations.latex.meaning.regions import is_clause
from derivations.latex.meaning.scripts import bracket_of, decorated
from derivations.latex.meaning.spelling import Words, latex, words
from derivations.latex.meaning.stand_ins import DOTS, alike, stand_in, template
from derivations.latex.meaning.tabled import MEANS, OPERATIONS, Made, operator_name
from derivations.latex.syntax import (
    Bracket,
    Chain,
    Command,
    Item,
    Leibniz,
    Listing,
    Quotient,
    Scripted,
    Sum,
    Symbol,
    Syntax,
    base_text,
    parts_of,
    product_of,
    scripted,
)
from derivations.latex.tokens import CLOSERS, OPENERS, Tokens, texts
from derivations.latex.typography import is_name, letter, word
from derivations.terms import SCALAR, Shape, Term

_REACHING = (*OPERATIONS, "arg", "argmax", "argmin", "lim", "liminf", "limsup", "plim", r"\nabla", r"\partial")
_ORDERS = ("O", "o", r"\Theta", r"\Omega", r"\omega", "poly", "polylog", "negl")
_VAGUE = (r"\pm", r"\mp", "const", "const.", "constant", "constants", "cst", "cte")
_SETS = ("span", "ker", "range", "im", "dom", "epi", "conv", "cone", "null", "col", "row", "supp", "int", "cl")
_SCALARS = ("rank", "dim", "vol", "pr", "prob", "P", r"\mathbb{P}", "kl", "tr", "trace", "det", "corr", "dist", "gcd")
_LAWS: Words = (
    "N",
    "U",
    "normal",
    "gaussian",
    "unif",
    "uniform",
    "bern",
    "bernoulli",
    "bin",
    "binomial",
    "poisson",
    "pois",
)
_LAWS += ("gam", "gamma", "dir", "cat", "mult", r"\chi")
_POWERS = (*((mark,) for mark in TRANSPOSES), *((digit,) for digit in "234"), ("-", "1"))


def is_arithmetic(node: Syntax) -> bool:
    """Whether it is a value only if what it acts on is one: a bracket, a fraction or a standard function."""
    base = scripted(node).base
    if isinstance(base, Bracket):
        return base.kind in ("(", "[", "{", r"\{")
    return isinstance(base, Quotient | Command) or operator_name(node) in (*STANDARD, "e")


def piece(attempt: Attempt, node: Syntax, rest: Sequence[Item]) -> Made | None:
    """A stand-in for an item with all that it acts on, or nothing if that is not a value."""
    taken = _extent(attempt, node, rest)
    items = [Item("", node), *rest[:taken]]
    reaching = _reaches(node, rest)
    if reaching and not taken and not word(base_text(node)):
        return None
    power = () if reaching else _power(items[-1].node)
    if power:
        items[-1] = items[-1]._replace(node=_without_power(scripted(items[-1].node)))
    whole = product_of(items)
    if not _is_value(items, words(whole), alone=whole in attempt.sides):
        return None
    text, arguments = template(attempt, whole, () if reaching or DOTS in words(whole) else list(_slots(items)))
    shape = _declared_shape(attempt, items)
    if shape is None:
        array = _may_be_array(attempt, items, arguments)
        shape = (attempt.hole((text, 0)), attempt.hole((text, 1))) if array else SCALAR
    value = stand_in(attempt, "piece", text, latex(words(whole)), arguments, shape)
    raised = decorated(attempt, value, (), power, 0)
    return [Factor("", raised, "big" if reaching else "call" if taken else "plain")], taken


def _reaches(node: Syntax, rest: Sequence[Item]) -> bool:
    """Whether it is an operator, which may act on all that follows."""
    if isinstance(node, Leibniz):
        return node.body is None
    name, bare = operator_name(node), not (rest and bracket_of(rest[0], "([{"))
    return name in _REACHING or (bare and (bool(word(base_text(node))) or name in MEANS or r"\mathbb" in name))


def _extent(attempt: Attempt, node: Syntax, rest: Sequence[Item]) -> int:
    """How many of the following items belong to it. A sum in brackets is a factor, unless only a call is possible."""
    if _reaches(node, rest):
        return len(rest) if rest and rest[0].operator in JUXTAPOSED else 0
    declared = alike(attempt, base_text(node)) if base_text(node) else []
    function = bool(base_text(node)) and (not declared or any(binding.name.inputs for binding in declared))
    function |= is_arithmetic(node) and isinstance(scripted(node).base, Bracket)  # as in (f \circ g)(x + y)
    for taken, item in enumerate(rest):
        bracket = bracket_of(item, "([{" if not taken else "([")
        if bracket is None or (isinstance(bracket.body, Sum) and (taken or not function)):
            return taken
    return len(rest)


def _power(node: Syntax) -> Tokens:
    return node.sup if isinstance(node, Scripted) and texts(node.sup) in _POWERS and not _is_evaluation(node) else ()


def _is_evaluation(node: Scripted) -> bool:
    return isinstance(node.base, Bracket) and node.base.kind in ("[", "(") and bool(node.sub and node.sup)


def _without_power(node: Scripted) -> Syntax:
    return replace(node, sup=()) if node.sub or node.primes else node.base


def _is_value(items: Sequence[Item], said: Words, *, alone: bool) -> bool:
    """Whether two copies are sure to be one number or array.

    Sets, orders and open-ended dots are not, nor is a law unless it is a side `alone`.
    """
    first = items[0].node
    base, name = scripted(first).base, operator_name(first)
    if len(items) == 1 and (
        isinstance(first, Symbol) or name in _REACHING or (base_text(first) and not is_name(base_text(first)))
    ):
        return False
    if isinstance(base, Bracket) and not _encloses_value(base, plain=base is first):
        return False
    if name in (*_SETS, DOTS, r"\cdot") or (name == r"\partial" and not scripted(first).sub):
        return False
    if name.startswith(r"\mathbb") and letter(name) not in tuple("EPVI1"):
        return False
    call = bracket_of(items[1]) if items[1:] else None
    if call and not alone and letter(name) in _LAWS and not is_clause(call.body) and ";" not in said:
        return False
    return not any(_is_vague(said, position) for position in range(len(said)))


def _encloses_value(bracket: Bracket, *, plain: bool) -> bool:
    """A condition or a list in plain brackets may be the argument of the name before it."""
    if bracket.kind in ("(", "[", "{"):
        return not is_clause(bracket.body) and not (plain and parts_of(bracket.body)[1:])
    return bracket.kind in ("|", r"\|", r"\langle")


def _is_vague(said: Words, position: int) -> bool:
    text, before, after = said[position], said[:position][-1:] or ("(",), (*said[position + 1 :], ")")
    if text == DOTS:
        return before[0] in OPENERS or after[0] in CLOSERS
    plain = word(text).lower() if len(word(text)) > 1 else letter(text)
    order = plain in _ORDERS and after[0] in ("(", "[", "_") and not (plain == "o" and after[0] == "_")
    return plain in _VAGUE or (order and not (plain in (r"\omega", r"\Omega", r"\Theta") and after[0] == "_"))


def _slots(items: Sequence[Item]) -> Iterator[Syntax]:
    """The parts that it takes by their values."""
    for item in items:
        node = scripted(item.node)
        if isinstance(node.base, Bracket) and not _is_evaluation(node):
            yield from _arguments(node.base.body)
        elif isinstance(node.base, Quotient):
            yield from (node.base.numerator, node.base.denominator)
        elif isinstance(node.base, Command) and node.base.name in (r"\binom", r"\sqrt", "!", "!!"):
            yield from (part for argument in node.base.arguments for part in _arguments(argument))


def _arguments(body: Syntax) -> Iterator[Syntax]:
    for part in body.parts if isinstance(body, Listing) else (body,):
        yield from part.sides[1:] if isinstance(part, Chain) else (part,)


def _declared_shape(attempt: Attempt, items: Sequence[Item]) -> Shape | None:
    """That of a declared function whose arguments are not read."""
    first = items[0].node
    if not isinstance(first, Symbol) or len(items) != 2 or not isinstance(items[1].node, Bracket):
        return None
    shapes = {binding.name.shape for binding in alike(attempt, first.text) if binding.name.inputs}
    return shapes.pop() if len(shapes) == 1 else None


def _may_be_array(attempt: Attempt, items: Sequence[Item], arguments: Sequence[Term]) -> bool:
    """A scalar commutes with everything, so a piece is one only on evidence, or where no array is in sight."""
    first = items[0].node
    base, name = scripted(first).base, operator_name(first)
    if isinstance(base, Bracket) and (
        base.kind in ("|", r"\|") or (base.kind == r"\langle" and parts_of(base.body)[1:])
    ):
        return False
    if name in _SCALARS or (isinstance(base, Command) and base.name == r"\binom"):
        return False
    if base_text(first) and name not in (*MEANS, "var", "cov") and not _reaches(first, items[1:]):
        declared = alike(attempt, base_text(first))
        call = bracket_of(items[1]) if items[1:] else None
        if declared or r"\mathbf" in name:
            return not declared or any(binding.name.shape != SCALAR for binding in declared)
        if call and isinstance(call.body, Listing) and set(call.body.separators) != {","}:  # a density
            return False
    said = words(product_of(items))
    arrays = (binding.name.shape != SCALAR for text in filter(is_name, said) for binding in alike(attempt, text))
    typed = any(text.startswith((r"\mathbf", r"\begin", r"\vec")) for text in said)
    return typed or any(arrays) or not all(argument.is_scalar for argument in arguments)
