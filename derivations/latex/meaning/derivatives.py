"""Derivatives: which variable each is by, and how far an operator reaches."""

from collections.abc import Callable, Sequence
from functools import cache

from msgspec.structs import replace

from derivations.latex.errors import Unreadable
from derivations.latex.heads import TRANSPOSES, index_parts, latex_of
from derivations.latex.meaning.algebra import JUXTAPOSED, divided, is_matrix, multiplied
from derivations.latex.meaning.attempt import Attempt, Factor
from derivations.latex.meaning.layers import through_layers
from derivations.latex.meaning.names import check_untied, is_known, lookup, varied
from derivations.latex.meaning.scripts import bracket_of, decorated, derivative_order, finished
from derivations.latex.meaning.time import is_real_scalar, plain_scalar
from derivations.latex.meaning.uses import is_function, prime
from derivations.latex.parse import parse
from derivations.latex.scope import mentions
from derivations.latex.syntax import (
    Bracket,
    Item,
    Leibniz,
    Product,
    Quotient,
    Scripted,
    Sum,
    Symbol,
    Syntax,
    base_text,
    items_of,
    product_of,
    scripted,
    unwrapped,
)
from derivations.latex.tokens import Tokens, texts
from derivations.latex.typography import is_name, word
from derivations.terms import (
    ONE,
    SCALAR,
    ZERO,
    Apply,
    At,
    Binder,
    Covariance,
    Derivative,
    Entry,
    Expectation,
    Name,
    Number,
    Pow,
    Term,
    Transpose,
    Use,
    term,
    unsquared,
    walk,
)
from derivations.terms.build import exp, sqrt


def leibniz(attempt: Attempt, node: Leibniz, rest: Sequence[Item]) -> tuple[list[Factor], int]:
    """The factors that a derivative in fraction form makes, and how many of the following items they take."""
    if _is_quotient(attempt, node, rest):
        above, below = (attempt.term(parse(part)) for part in node.fraction)
        return [Factor("", divided(above, below))], 0
    variables = _repeated(node.variables, derivative_order(node.order))
    if node.body is None:
        return _operator(attempt, variables, rest, tight=False), len(rest)
    call = bracket_of(rest[0] if rest else None, "(")
    if call and is_function(attempt, node.body) and not isinstance(call.body, Sum):  # as in df/dx (a)
        use = attempt.term(Product((Item("", node.body), Item("", call))))
        value = _at_point(attempt, use, variables)
        return [Factor("", finished(attempt, value, rest[0].node), "derivative")], 1
    return _operator(attempt, variables, [Item("", Bracket("(", node.body))], tight=False), 0


def quotient(attempt: Attempt, node: Quotient) -> Term:
    """A fraction. δS/δf(t) is a plain derivative where f is a function on a finite set."""
    (mark, *above), (other, *below) = items_of(node.numerator), items_of(node.denominator)
    deltas = base_text(mark.node) == base_text(other.node) == r"\delta"
    if above and below and deltas and not is_known(attempt, mark.node):
        found = lookup(attempt, scripted(below[0].node)) if base_text(below[0].node) else None
        if found and found.binding.domains and not found.binding.name.inputs:
            return _derived(attempt, attempt.term(product_of(above)), [_moving(attempt, product_of(below))])
    return divided(attempt.term(node.numerator), attempt.term(node.denominator))


def _is_quotient(attempt: Attempt, node: Leibniz, rest: Sequence[Item]) -> bool:
    """Whether d is a name in a fraction that makes no sense as a derivative, such as d^2 / (d (d + 1))."""
    d, first = Symbol(node.fraction[1][0]), node.variables[0]
    if d.text != "d" or not is_known(attempt, d):
        return False
    found = lookup(attempt, scripted(first)) if base_text(first) else None
    if isinstance(unwrapped(first), Sum) or (found and found.binding.name.field == "integer"):
        return True
    if node.body is None:
        return not rest or rest[0].operator not in JUXTAPOSED
    if isinstance(node.body, Sum):
        return True
    factor = lookup(attempt, Scripted(d))
    if not (found and factor and factor.binding.kind == "declared" and not factor.binding.guesses):
        return False
    above = [lookup(attempt, scripted(item.node)) if base_text(item.node) else None for item in items_of(node.body)]
    if factor.binding.name.shape != SCALAR or not all(each and is_real_scalar(each.binding.name) for each in above):
        return False
    moves = any(token.text == base_text(first) for token in node.fraction[0][1:])
    return not moves or attempt.alternatively("d is a factor, not a differential")


def _repeated(variables: Sequence[Syntax], order: int) -> list[Syntax]:
    """One variable for each order. Where the count is right without it, a power is part of the variable."""
    if len(variables) == order:
        return list(variables)
    result: list[Syntax] = []
    for node in variables:
        written = scripted(node)
        if written.sup and all(text.isdecimal() for text in texts(written.sup)):
            bare = replace(written, sup=()) if written.sub or written.primes else written.base
            result += [bare] * derivative_order(written.sup)
        else:
            result.append(node)
    if len(result) != order:
        raise Unreadable(f"a derivative of order {order} has {len(result)} variables below")
    return result


def nabla(attempt: Attempt, node: Scripted, rest: Sequence[Item]) -> list[Factor]:
    """The factors that \\nabla or \\partial_x and what follows it make."""
    transposed = bool(node.sup) and node.sup[-1].text in TRANSPOSES
    order = derivative_order(node.sup[: len(node.sup) - transposed])
    letters = all(is_name(text) or text == "," for text in texts(node.sub))
    parts = index_parts(node.sub) if letters and (order > 1 or base_text(node) == r"\partial") else [node.sub]
    variables = [parse(part) if part else None for part in parts or [()]]
    entry: Tokens = ()
    if len(rest) > 1 and bracket_of(rest[1]) and isinstance(call := rest[1].node, Scripted):
        found = lookup(attempt, scripted(rest[0].node)) if is_function(attempt, rest[0].node) else None
        if found and found.binding.name.shape == SCALAR != found.binding.name.inputs[0] and call.sub and not call.sup:
            entry, rest = call.sub, [rest[0], Item("", call.base), *rest[2:]]  # as in \nabla f(x)_i
    first, *others = _operator(attempt, variables * (order if len(variables) == 1 else 1), rest, tight=True)
    value = decorated(attempt, Transpose(first.term) if transposed else first.term, entry, (), 0)
    return [replace(first, term=value), *others]


def _operator(
    attempt: Attempt, variables: Sequence[Syntax | None], rest: Sequence[Item], *, tight: bool
) -> list[Factor]:
    if not rest or rest[0].operator not in JUXTAPOSED:
        raise Unreadable("a derivative has nothing to act on")
    known = [_moving(attempt, node) if node and is_known(attempt, node) else None for node in variables]
    factors = attempt.factors(rest)
    first, outside = _lifted(factors[0].term, len(variables))
    ends = tight and (first is not factors[0].term or any(each.operator == r"\cdot" for each in factors[1:2]))
    reach = factors[:1] if ends else factors  # a gradient that is transposed or dotted is of the first alone
    if isinstance(first, Use) and first.arguments and _is_elsewhere(attempt, first, variables[0], reach):
        return [Factor("", outside(_at_point(attempt, first, variables)), "derivative"), *factors[1:]]
    pairs = zip(variables, known, strict=True)
    moving = [
        item if item is not None else _moving(attempt, node) if node else _evident(attempt, first)
        for node, item in pairs
    ]
    end = _extent(attempt, factors, moving[0], tight=tight)
    end = 1 if end > 1 and _ends_with_bracket(attempt, rest[0].node, factors, moving[0]) else end
    last, outside = _lifted(factors[end - 1].term, len(variables) if tight else 0)
    body = multiplied(attempt, [*factors[: end - 1], replace(factors[end - 1], term=last)])
    return [Factor("", outside(_derived(attempt, body, moving)), "derivative"), *factors[end:]]


def _is_elsewhere(attempt: Attempt, use: Use, variable: Syntax | None, factors: list[Factor]) -> bool:
    """Whether a derivative is of a function by its argument, at another point, as in \\nabla_w L(w_0)."""
    letters = [parameter.latex for parameter in use.name.parameters] or _letters(attempt, use.name)
    if variable is None or not is_known(attempt, variable):
        return variable is None or isinstance(variable, Symbol) or latex_of(scripted(variable)) in letters
    found = lookup(attempt, scripted(variable)) if base_text(variable) else None
    if found is None or any(found.match) or found.binding.name.inputs:
        return False
    name = found.binding.name
    if any(attempt.scope.moves(factor.term, name) for factor in factors):
        return False
    if name.latex in letters or name.shape != SCALAR:
        return len(use.arguments) > 1 or name.shape == use.arguments[0].shape
    return use.name.inputs == (SCALAR,) and all(name.latex in other.latex for other in use.arguments[0].free)


def _letters(attempt: Attempt, function: Name) -> list[str]:
    """What its definition or its declaration calls its arguments."""
    declared = (node for binding in attempt.scope if binding.name is function for node in binding.defaults)
    own = [parameter.latex for parameter in function.parameters[len(function.ranges) :]]
    return own or [latex_of(scripted(node)) for node in declared]


def _lifted(value: Term, order: int) -> tuple[Term, Callable[[Term], Term]]:
    """In \\nabla f(x)^\\top and \\nabla^2 f(x)^{-1}, the script belongs to the derivative."""
    match value:
        case Transpose(operand) if order and operand.is_scalar:
            return operand, Transpose
        case Pow(Use(arguments=(point, *_)) as base, exponent) if (
            order == 2 and exponent == -ONE and not point.is_scalar
        ):
            return base, lambda inner: Pow(inner, exponent)
    return value, lambda inner: inner


def _core(moving: Term) -> Name | None:
    """The name that a derivative moves."""
    return moving.name if isinstance(moving, Use) else _core(moving.args[0]) if moving.args else None


def _depends(attempt: Attempt, value: Term, moving: Term) -> bool:
    name = _core(moving)
    return name is not None and attempt.scope.moves(value, name)


def _extent(attempt: Attempt, factors: list[Factor], moving: Term, *, tight: bool) -> int:
    """How many factors a derivative acts on.

    Once it has something that varies, it stops at another derivative, and at a dot after a bracket or a call. A nabla
    also stops after a named scalar function, or its logarithm.
    """
    start = next((n for n, factor in enumerate(factors) if _depends(attempt, factor.term, moving)), 0)
    if tight and _is_named(factors[start].term):
        return start + 1
    for end in range(start + 1, len(factors)):
        closed = factors[end - 1].kind != "plain" or _is_named(factors[end - 1].term)
        if factors[end].kind == "derivative":
            return end
        if closed and factors[end].operator in (r"\cdot", r"\times"):
            dotted = (
                factors[end - 1].term.is_vector
                and factors[end].term.is_vector
                and _depends(attempt, factors[end].term, moving)
            )
            if not (dotted and attempt.alternatively("the derivative is of the whole dot product")):
                return end
    return len(factors)


def _ends_with_bracket(attempt: Attempt, node: Syntax, factors: list[Factor], moving: Term) -> bool:
    """Whether the bracket just after a derivative is all that it acts on, and not the first factor of a product."""
    first, second = factors[:2]
    if not isinstance(node, Bracket) or node.kind not in ("(", "[", r"\{") or second.operator not in (*JUXTAPOSED, "/"):
        return False
    needed = node.kind == "(" and (isinstance(node.body, Sum) or not first.term.is_scalar)  # by a factor, too
    if needed or second.kind == "bracket" or second.operator == "/" or not _depends(attempt, first.term, moving):
        return attempt.alternatively("a derivative ends with the bracket after it")
    return True


def _is_named(value: Term) -> bool:
    value = value.operand if isinstance(value, Transpose) else value
    if isinstance(value, Apply) and value.function == "log":
        value = value.arguments[0]
    return isinstance(value, Use) and value.is_scalar and (bool(value.arguments) or value.name.body is not None)


def _evident(attempt: Attempt, body: Term) -> Term:
    """The variable of a nabla without a subscript."""
    names = [name for name in body.free if name.field == "real" and not (name.ranges or name.inputs)]
    arguments = (item for node in walk(body) if isinstance(node, Use) for item in node.arguments)
    for preferred in ([_core(item) for item in attempt.memory.moving], varied(attempt), list(map(_core, arguments))):
        names = [name for name in names if name in preferred] or names
    if len(names) != 1:
        raise Unreadable("\\nabla does not say which variable it is by; give it a subscript")
    return Use(names[0])


def _at_point(attempt: Attempt, use: Term, variables: Sequence[Syntax | None]) -> Term:
    """The derivative of a function by the arguments that `variables` name, at the point where it is used."""
    if not isinstance(use, Use):
        raise Unreadable("a derivative at a point needs a function")
    letters = _letters(attempt, use.name)
    written = [argument.name.latex if isinstance(argument, Use) else "" for argument in use.arguments]
    for node in variables:
        letter = latex_of(scripted(node)) if node else None
        if len(written) > 1 and letter not in (*letters, *written):
            raise Unreadable(f"a derivative does not say which argument of {use.name.latex} it is by")
        slot = letters.index(letter) if letter in letters else written.index(letter) if letter in written else 0
        gradient = use.name.shape == SCALAR != use.name.inputs[slot]
        use = prime(use, slot)
    return _oriented(attempt, use) if len(variables) == 1 and gradient else use


def _oriented(attempt: Attempt, gradient: Term) -> Term:
    if "row-gradients" not in attempt.scope.notations:
        return gradient
    same = is_matrix(gradient) and attempt.alternatively("a gradient by a matrix has that matrix's shape")
    return gradient if same else Transpose(gradient)


def _moving(attempt: Attempt, node: Syntax) -> Term:
    with attempt.reading("value"):
        moving = attempt.term(unwrapped(node))
    name = _core(moving)
    if all(binding.name is not name for binding in attempt.local):
        attempt.memory.moving[:] = [*attempt.memory.moving[-8:], moving]
        if clock := plain_scalar(moving):
            attempt.clocks.insert(0 if clock.latex == "t" else len(attempt.clocks), clock)
    return moving


def _derived(attempt: Attempt, body: Term, moving: Sequence[Term]) -> Term:
    """The derivative by each variable in turn. In a second one, a transpose marks which variable gives the columns."""
    if len(moving) == 2 and all(item.is_vector for item in moving) and body.is_scalar:
        rows, columns = moving[::-1] if isinstance(moving[0], Transpose) else moving
        rows, columns = (item.operand if isinstance(item, Transpose) else item for item in (rows, columns))
        return derivative_by(attempt, derivative_by(attempt, body, rows), columns)
    gradient = len(moving) == 1 and body.is_scalar and not moving[0].is_scalar and not isinstance(moving[0], Transpose)
    for item in reversed(moving):
        body = derivative_by(attempt, body, item)
    return _oriented(attempt, body) if gradient else body


def derivative_by(attempt: Attempt, body: Term, moving: Term) -> Term:
    if isinstance(moving, Transpose):
        inner = derivative_by(attempt, body, moving.operand)
        return Transpose(inner) if body.is_scalar else inner
    use = moving.array if isinstance(moving, Entry) else moving
    if not isinstance(use, Use):
        return _substituted(attempt, body, moving)
    if use.name.field == "integer" or any(binding.values is use.name for binding in attempt.scope):
        raise Unreadable(f"{use.name.latex} takes separate values, so there is no derivative by it")
    if (layered := through_layers(attempt, body, moving)) is not None:
        return layered
    _check_dependence(attempt, body, use.name)
    return Derivative(body, moving)


def _check_dependence(attempt: Attempt, body: Term, moving: Name) -> None:
    """Refuse, or guess, where the author may mean that the body moves in a way that no definition gives."""
    check_untied(attempt, moving, body)
    for law in (binding for binding in attempt.scope if binding.is_law and not binding.arguments):
        if {moving.latex, word(moving.latex)} & {*law.head.sub, *law.head.sup} and mentions(body, law.name):
            raise Unreadable(f"nothing says how {law.name.latex} depends on {moving.latex}")
    lone = body.array if isinstance(body, Entry) else body
    if isinstance(lone, Use) and lone.name.body is None and not attempt.scope.moves(lone, moving):
        if any(binding.name is lone.name for binding in attempt.memory.implicit.values()):
            raise Unreadable(f"nothing says how {lone.name.latex} depends on {moving.latex}")
        attempt.guess(f"{lone.name.latex} does not depend on {moving.latex}")


def _substituted(attempt: Attempt, body: Term, moving: Term) -> Term:
    """A derivative by an expression, which must determine its variable or be the only way that `body` uses it."""
    stand_in = Use(Name("u", moving.shape))
    match moving:
        case Apply("log", (Use(name, (), ()),)):
            solved = exp(stand_in)
        case Pow(Use(name, (), ()), exponent) if exponent == -ONE:
            solved = Pow(stand_in, exponent)
        case Pow(Use(name, (), ()), Number(value)) if value and (_is_positive(attempt, name) or _is_even(body, name)):
            solved = sqrt(stand_in) if value == 2 else Pow(stand_in, term(1 / value))
        case _:
            inner = _replaced(body, moving, stand_in)
            if any(name in inner.free and name.field != "integer" for name in moving.free) or inner == body:
                raise Unreadable("a derivative is read by an expression only if that is the sole use of its names")
            return At(stand_in.name, moving, Derivative(inner, stand_in))
    if name.body is not None:
        raise Unreadable(f"a derivative by an expression in the defined name {name.latex} is not read")
    return At(stand_in.name, moving, Derivative(At(name, solved, body), stand_in))


def _replaced(body: Term, part: Term, stand_in: Term) -> Term:
    """The body with a stand-in for each copy of a part, except under operators that may move or rebind its names."""

    @cache
    def swapped(node: Term) -> Term:
        opaque = isinstance(node, Binder | Derivative | Expectation | Covariance)
        return stand_in if node == part else node if opaque else node.map(swapped)

    return swapped(body)


def _is_positive(attempt: Attempt, name: Name) -> bool:
    return any(binding.name is name and binding.interval and binding.interval[0] == ZERO for binding in attempt.scope)


def _is_even(body: Term, name: Name) -> bool:
    """Whether a scalar appears in `body` only under even powers."""
    return name.shape == SCALAR and Use(name) not in (body, *unsquared(walk(body)))
