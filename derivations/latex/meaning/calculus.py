"""Derivatives, integrals, limits and evaluation bars."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from derivations.latex.errors import MAX_NESTING, Unreadable
from derivations.latex.heads import TRANSPOSES, index_parts
from derivations.latex.meaning.algebra import JUXTAPOSED, is_matrix, multiplied
from derivations.latex.meaning.attempt import Attempt, Factor
from derivations.latex.meaning.distributions import outcome, summed
from derivations.latex.meaning.names import kindred, lookup, variable
from derivations.latex.meaning.scripts import bracket_of, finished
from derivations.latex.meaning.time import plain_scalar
from derivations.latex.meaning.uses import is_function
from derivations.latex.scope import walk
from derivations.latex.syntax import (
    Chain,
    Evaluated,
    Integration,
    Item,
    Leibniz,
    Product,
    Scripted,
    Sum,
    Syntax,
    base_text,
    parts_of,
    scripted,
    unwrapped,
)
from derivations.latex.tokens import Tokens, split, texts
from derivations.terms import (
    INFINITY,
    ONE,
    ZERO,
    Apply,
    At,
    Derivative,
    Entry,
    Filled,
    Integral,
    Limit,
    Name,
    Neg,
    Number,
    Pow,
    Relation,
    Term,
    Transpose,
    Use,
    term,
)
from derivations.terms.build import exp, sqrt

# Derivatives


def leibniz(attempt: Attempt, node: Leibniz, rest: Sequence[Item]) -> tuple[list[Factor], int]:
    """The factors that a derivative in fraction form makes, and how many of the following items they take."""
    variables = _repeated(node.variables, _order(node.order))
    if node.body is None:
        return _operator(attempt, variables, rest, tight=False), len(rest)
    call = bracket_of(rest[0] if rest else None, "(")
    if call and is_function(attempt, node.body) and not isinstance(call.body, Sum):  # as in df/dx (a)
        use = attempt.term(Product((Item("", node.body), Item("", call))))
        return [Factor("", finished(attempt, _at_point(attempt, use, variables), rest[0].node), "derivative")], 1
    moving = [_moving(attempt, item) for item in variables]
    attempt.moving += moving
    body = attempt.term(node.body)
    del attempt.moving[-len(moving) :]
    if (
        isinstance(body, Use)
        and attempt.guesses
        and body.name.body is None
        and not body.arguments
        and body not in moving
    ):
        for binding in attempt.memory.implicit.values():
            if binding.name is body.name and binding.name not in moving[0].free:
                raise Unreadable(
                    f"nothing says how {body.name.latex} depends on the variable", f"define {body.name.latex} = ..."
                )
    return [Factor("", _derived(attempt, body, moving), "derivative")], 0


def _order(tokens: Tokens) -> int:
    digits = "".join(texts(tokens)) or "1"
    if not (digits.isdecimal() and len(digits) < 3 and 0 < int(digits) <= MAX_NESTING):
        raise Unreadable(f"a derivative of order {digits} is not read")
    return int(digits)


def _repeated(variables: Sequence[Syntax], order: int) -> list[Syntax]:
    """One variable for each order. Where the count is right without it, a power is part of the variable."""
    if len(variables) == order:
        return list(variables)
    result: list[Syntax] = []
    for node in variables:
        written = scripted(node)
        if written.sup and all(text.isdecimal() for text in texts(written.sup)):
            bare = replace(written, sup=()) if written.sub or written.primes else written.base
            result += [bare] * _order(written.sup)
        else:
            result.append(node)
    if len(result) != order:
        raise Unreadable(f"a derivative of order {order} has {len(result)} variables below")
    return result


def nabla(attempt: Attempt, node: Scripted, rest: Sequence[Item]) -> list[Factor]:
    """The factors that \\nabla or \\partial_x and what follows it make."""
    transposed = bool(node.sup) and node.sup[-1].text in TRANSPOSES
    order = _order(node.sup[: len(node.sup) - transposed])
    variables: list[Syntax | None] = [None] * order
    if node.sub:
        whole = scripted(attempt.parsed(node.sub))
        parts = [node.sub] if base_text(whole) else index_parts(node.sub)
        parts = (
            parts
            if len(parts) == order
            or (
                base_text(node) == r"\partial"
                and len(split(node.sub, {","})) == 1
                and all(len(part) == 1 for part in parts)
            )
            else [node.sub]
        )
        variables = [attempt.parsed(part) for part in parts] * (order if len(parts) == 1 else 1)
    first, *others = _operator(attempt, variables, rest, tight=True)
    return [first._replace(term=Transpose(first.term)) if transposed else first, *others]


def _operator(
    attempt: Attempt, variables: Sequence[Syntax | None], rest: Sequence[Item], *, tight: bool
) -> list[Factor]:
    if not rest or rest[0].operator not in JUXTAPOSED:
        raise Unreadable("a derivative has nothing to act on")
    declared = [node for node in variables if node is not None and _is_known(attempt, node)]
    moving = [_moving(attempt, node) for node in declared]
    outer, attempt.moving = attempt.moving, attempt.moving + moving
    factors = attempt.factors(rest)
    attempt.moving = outer
    first, outside = _lifted(factors[0].term, len(variables))
    called = factors[0].kind in ("call", "bare") and isinstance(first, Use) and first.arguments
    moving = [_moving(attempt, node) for node in variables if node is not None and _is_known(attempt, node)]
    absent = not moving or (tight and not any(_depends(first, item) for item in moving))
    if called and absent and not any(_depends(item.term, other) for item in factors[1:] for other in moving):
        return [Factor("", outside(_at_point(attempt, first, variables)), "derivative"), *factors[1:]]
    if len(moving) < len(variables):
        moving = [_moving(attempt, node) if node else _evident(attempt, first) for node in variables]
    end = _extent(factors, moving[0], tight=tight)
    body, outside = _lifted(factors[end - 1].term, len(variables)) if tight else (factors[end - 1].term, _same)
    body = multiplied(attempt, [*factors[: end - 1], factors[end - 1]._replace(term=body)])
    return [Factor("", outside(_derived(attempt, body, moving)), "derivative"), *factors[end:]]


def _same(value: Term) -> Term:
    return value


def _lifted(value: Term, order: int) -> tuple[Term, Callable[[Term], Term]]:
    """In \\nabla f(x)^\\top and \\nabla^2 f(x)^{-1}, the script belongs to the derivative."""
    if isinstance(value, Transpose) and value.is_scalar:
        return value.operand, Transpose
    if (
        order == 2
        and isinstance(value, Pow)
        and value.exponent == Neg(ONE)
        and isinstance(value.base, Use)
        and value.base.arguments
        and not value.base.arguments[0].is_scalar
    ):
        return value.base, lambda inner: Pow(inner, Neg(ONE))
    return value, _same


def _is_known(attempt: Attempt, node: Syntax) -> bool:
    return not base_text(node) or bool(lookup(attempt, scripted(node)) or kindred(attempt, scripted(node)))


def _core(moving: Term) -> Name | None:
    return (
        next((node.name for node in walk(moving) if isinstance(node, Use)), None)
        if not isinstance(moving, Entry)
        else _core(moving.array)
    )


def _depends(value: Term, moving: Term) -> bool:
    name = _core(moving)
    return name in value.free or any(isinstance(node, Use) and node.name is name for node in walk(value))


def _extent(factors: list[Factor], moving: Term, *, tight: bool) -> int:
    """How many factors a derivative acts on.

    Once it has something that varies, it stops at another derivative, and at a dot after a bracket or a call. A nabla
    also stops after a named scalar function, or its logarithm.
    """
    varies = False
    for end, factor in enumerate(factors):
        before = factors[end - 1]
        closed = before.kind != "plain" or (isinstance(before.term, Use) and before.term.name.body is not None)
        signed = factor.operator in (r"\cdot", r"\times") and closed
        if varies and (
            factor.kind == "derivative"
            or signed
            or (tight and _is_named(before) and not any(_depends(item.term, moving) for item in factors[: end - 1]))
        ):
            return end
        varies = varies or _depends(factor.term, moving)
    return len(factors)


def _is_named(factor: Factor) -> bool:
    value = factor.term.operand if isinstance(factor.term, Transpose) else factor.term
    if isinstance(value, Apply) and value.function == "log":
        value = value.arguments[0]
    return isinstance(value, Use) and value.is_scalar and (bool(value.arguments) or value.name.body is not None)


def _evident(attempt: Attempt, body: Term) -> Term:
    """The variable of a nabla without a subscript."""
    names = [name for name in body.free if name.field == "real" and not (name.ranges or name.inputs)]
    names = [name for name in names if name in attempt.scope.vary] or names
    arguments = [a.name for node in walk(body) if isinstance(node, Use) for a in node.arguments if isinstance(a, Use)]
    names = [name for name in names if name in arguments] or names
    if len(names) != 1:
        raise Unreadable("\\nabla does not say which variable it is by; give it a subscript")
    return Use(names[0])


def _at_point(attempt: Attempt, use: Term, variables: Sequence[Syntax | None]) -> Term:
    """The derivative of a function by the arguments that `variables` name, at the point where it is used."""
    if not isinstance(use, Use):
        raise Unreadable("a derivative at a point needs a function")
    letters = [parameter.latex for parameter in use.name.parameters[len(use.name.ranges) :]]
    for node in variables:
        if node is not None and not isinstance(node, Scripted) and base_text(node) in letters:
            use = attempt.scope.prime(use, letters.index(base_text(node)))
        elif len(use.arguments) == 1 and not (
            node and _is_known(attempt, node) and attempt.term(node).shape != use.arguments[0].shape
        ):
            use = attempt.scope.prime(use)
        elif node is not None and (moving := attempt.term(node)) in use.arguments:
            use = attempt.scope.prime(use, use.arguments.index(moving))
        else:
            raise Unreadable(f"a derivative does not say which argument of {use.name.latex} it is by")
    return _oriented(attempt, use) if len(variables) == 1 and use.is_vector and not use.arguments[0].is_scalar else use


def _oriented(attempt: Attempt, gradient: Term) -> Term:
    if "row-gradients" not in attempt.scope.notations:
        return gradient
    same = is_matrix(gradient) and attempt.alternatively("a gradient by a matrix has that matrix's shape")
    return gradient if same else Transpose(gradient)


def _moving(attempt: Attempt, node: Syntax) -> Term:
    with attempt.reading("value"):
        moving = attempt.term(unwrapped(node))
    if (clock := plain_scalar(moving)) is not None:
        attempt.clocks.insert(0 if clock.latex == "t" or not attempt.clocks else len(attempt.clocks), clock)
    return moving


def _derived(attempt: Attempt, body: Term, moving: Sequence[Term]) -> Term:
    """The derivative by each variable in turn. In a second one, a transpose marks which variable gives the columns."""
    if len(moving) == 2 and all(item.is_vector for item in moving) and body.is_scalar:
        rows, columns = moving[::-1] if isinstance(moving[0], Transpose) else moving
        rows, columns = (item.operand if isinstance(item, Transpose) else item for item in (rows, columns))
        return _by(attempt, _by(attempt, body, rows), columns)
    gradient = len(moving) == 1 and body.is_scalar and not moving[0].is_scalar and not isinstance(moving[0], Transpose)
    for item in reversed(moving):
        body = _by(attempt, body, item)
    return _oriented(attempt, body) if gradient else body


def _by(attempt: Attempt, body: Term, moving: Term) -> Term:
    if isinstance(moving, Transpose):
        inner = _by(attempt, body, moving.operand)
        return Transpose(inner) if body.is_scalar else inner
    use = moving.array if isinstance(moving, Entry) else moving
    if not isinstance(use, Use):
        return _substituted(attempt, body, moving)
    if use.name.field == "integer" or any(binding.values is use.name for binding in attempt.scope):
        raise Unreadable(f"{use.name.latex} takes separate values, so there is no derivative by it")
    for hypothesis in attempt.scope.hypotheses:
        claim = hypothesis.claim
        if isinstance(claim, Relation) and claim.sign == "=" and isinstance(claim.left, Use):
            tied = claim.left.name
            if tied is not use.name and tied in body.free and use.name in claim.right.free and not tied.inputs:
                advice = hypothesis.label.replace("assume", "define", 1)
                raise Unreadable(f"{tied.latex} may move with {use.name.latex}, but is only assumed equal", advice)
    return Derivative(body, moving)


def _substituted(attempt: Attempt, body: Term, moving: Term) -> Term:
    """A derivative by a power, an inverse or a logarithm of a variable, which that expression must determine."""
    stand_in = Use(Name("u", moving.shape))
    inner = moving.args[0] if isinstance(moving, Pow | Apply) else moving
    name = inner.name if isinstance(inner, Use) and not (inner.indices or inner.arguments) else None
    positive = any(b.name is name and b.interval and b.interval[0] == ZERO for b in attempt.scope)
    solved: Term | None = None
    if isinstance(moving, Apply) and moving.function == "log":
        solved = exp(stand_in)
    elif isinstance(moving, Pow) and moving.exponent == Neg(ONE):
        solved = Pow(stand_in, term(-1))
    elif isinstance(moving, Pow) and not moving.exponent.free and (positive or _is_even(body, moving)):
        solved = sqrt(stand_in) if moving.exponent == term(2) else Pow(stand_in, ONE / moving.exponent)
    if name is None or name.body is not None or solved is None:
        raise Unreadable("a derivative is read by a name or an entry, or by a power or logarithm of a positive name")
    return At(stand_in.name, moving, Derivative(At(name, solved, body), stand_in))


def _is_even(body: Term, square: Pow) -> bool:
    """Whether the base of a square appears in `body` only under even powers."""
    uses = [node for node in walk(body) if node == square.base]
    even = [
        node.base
        for node in walk(body)
        if isinstance(node, Pow) and isinstance(node.exponent, Number) and node.exponent.value % 2 == 0
    ]
    return square.is_scalar and all(any(use is base for base in even) for use in uses)


# Binders


def integral(attempt: Attempt, node: Integration) -> Term:
    bound = [variable(attempt, part) for part in node.variables]
    limits = _limits(attempt, node)
    attempt.memory.integrand = node.variables[0]
    with attempt.binding(*bound):
        body = attempt.term(node.body)
    for part, binding in zip(node.variables, bound, strict=True):
        name = binding.name
        if outcome(attempt, part) and limits is None:
            body = summed([name], body)
        elif name.field != "real":
            raise Unreadable(f"{name.latex} is not a real variable, so it cannot be integrated over")
        else:
            if not node.lower:
                attempt.unbounded.append(binding.head)
            body = Integral(name, *(limits or binding.interval or (Neg(INFINITY), INFINITY)), body)
    return body


def _limits(attempt: Attempt, node: Integration) -> tuple[Term, Term] | None:
    if node.lower and node.upper:
        lower = attempt.parsed(node.lower)
        lower = lower.sides[1] if isinstance(lower, Chain) and lower.signs == ("=",) else lower
        if len(node.variables) > 1:
            raise Unreadable("one pair of limits stands for several variables")
        return attempt.term(lower), attempt.term(attempt.parsed(node.upper))
    region = attempt.parsed(node.lower) if node.lower else None
    if (
        base_text(region or node) == r"\mathbb{R}"
        and texts(scripted(region or node).sup) != ("+",)
        and not scripted(region or node).sub
    ):
        return Neg(INFINITY), INFINITY
    if node.upper or (region is not None and region not in node.variables and not outcome(attempt, node.variables[0])):
        raise Unreadable("an integral is read between two limits, or over all values")
    return None


def limit(attempt: Attempt, node: Scripted, rest: Sequence[Item]) -> list[Factor]:
    arrows = {r"\to": "", r"\downarrow": "+", r"\searrow": "+", r"\uparrow": "-", r"\nearrow": "-"}
    parts = split(node.sub, arrows)
    if len(parts) != 2 or not rest or node.sup:
        raise Unreadable("a limit is written \\lim_{x \\to a}")
    side, point = arrows[node.sub[len(parts[0])].text], parts[1]
    for ending in (("^", "{", "+", "}"), ("^", "{", "-", "}"), ("^", "+"), ("^", "-"), ("+",), ("-",)):
        if texts(point[-len(ending) :]) == ending:
            side, point = "+" if "+" in ending else "-", point[: -len(ending)]
    target, letter = attempt.term(attempt.parsed(point)), attempt.parsed(parts[0])
    counting = target == INFINITY and base_text(letter) in tuple("ijklmnKMNT")
    binding = variable(attempt, letter, "integer" if counting else "real")
    if binding.interval and not side and target in binding.interval and target not in (INFINITY, Neg(INFINITY)):
        side = "+" if target == binding.interval[0] else "-"
    with attempt.binding(binding):
        factors = attempt.factors(rest)
    last = max((n for n, item in enumerate(factors) if binding.name in item.term.free), default=0) + 1
    body = multiplied(attempt, factors[:last])
    return [
        Factor("", Limit(binding.name, target, body, "+" if side == "+" else "-" if side else ""), "big"),
        *factors[last:],
    ]


def evaluated(attempt: Attempt, node: Evaluated) -> Term:
    """The value at a point, or the difference between two."""
    if not node.sub:
        raise Unreadable("an evaluation bar has no point")
    if node.sup:
        lower, upper = attempt.parsed(node.sub), attempt.parsed(node.sup)
        named = lower.sides[0] if isinstance(lower, Chain) else attempt.memory.integrand
        if named is None:
            raise Unreadable("an evaluation bar does not name its variable; write |_{x=a}^{b}")
        ends = (end.sides[-1] if isinstance(end, Chain) else end for end in (upper, lower))
        top, bottom = (_at(attempt, [Chain((named, end), ("=",))], node.body) for end in ends)
        return top - bottom
    return _at(attempt, parts_of(attempt.parsed(node.sub)), node.body)


def _at(attempt: Attempt, settings: Sequence[Syntax], body: Syntax) -> Term:
    pairs = []
    for setting in settings:
        if not isinstance(setting, Chain) or setting.signs != ("=",):
            raise Unreadable("an evaluation bar is written |_{x=a}")
        value = attempt.term(setting.sides[1])
        if is_function(attempt, setting.sides[0]) and attempt.term(setting.sides[0]) == value:
            continue  # f = f(t) only spells out the argument
        binding = variable(attempt, setting.sides[0])
        if binding.kind == "default":
            if _is_known(attempt, setting.sides[0]) and not attempt.guesses:
                raise Unreadable("an evaluation bar can set only a whole variable that is not defined")
            binding = replace(binding, name=replace(binding.name, shape=value.shape))
        pairs.append(
            (
                binding,
                Filled(ZERO, *binding.name.shape)
                if value == ZERO != Use(binding.name) and not Use(binding.name).is_scalar
                else value,
            )
        )
    if any(binding.name in value.free for binding, _ in pairs for other, value in pairs if other is not binding):
        raise Unreadable("an evaluation bar sets variables in terms of each other")
    with attempt.binding(*(binding for binding, _ in pairs)):
        result = attempt.term(body)
    for binding, value in pairs:
        infinite = value in (INFINITY, Neg(INFINITY))
        result = Limit(binding.name, value, result) if infinite else At(binding.name, value, result)
    return result
