"""A declared name in use: its indices, the bracket that may be its arguments, and the scripts that are left."""

from collections.abc import Sequence
from functools import reduce

from msgspec.structs import replace

from derivations.latex.errors import Unreadable
from derivations.latex.heads import listed
from derivations.latex.meaning.algebra import counter, fitted, tabulated
from derivations.latex.meaning.attempt import Attempt, Factor
from derivations.latex.meaning.chance.distributions import tabulated_call
from derivations.latex.meaning.defaults import promoted
from derivations.latex.meaning.names import Found, is_known, lookup
from derivations.latex.meaning.scripts import bracket_of, decorated, derivative_order, finished, is_operation
from derivations.latex.meaning.sets import element
from derivations.latex.meaning.time import plain_scalar, rate, time
from derivations.latex.scope import Binding, mentions
from derivations.latex.syntax import (
    Bracket,
    Item,
    Listing,
    Numeral,
    Product,
    Scripted,
    Sum,
    Symbol,
    Syntax,
    arguments_of,
    base_text,
    scripted,
)
from derivations.latex.tokens import Token, texts
from derivations.terms import (
    ONE,
    SCALAR,
    Add,
    Blocks,
    Det,
    Entry,
    Filled,
    Name,
    Norm,
    Reduce,
    Term,
    Trace,
    Transpose,
    Use,
    dimension,
    walk,
)
from derivations.terms.build import Function


def used(attempt: Attempt, found: Found, following: Item | None, dots: int) -> tuple[Factor, bool]:
    """The factor that a name under some dots makes, and whether it took the following bracket."""
    binding, (parts, sub, sup, primes) = found.binding, found.match
    name, bracket = binding.name, following and bracket_of(following)
    promoted(attempt, binding)
    attempt.guess(*binding.guesses)
    attempt.used.append(name)
    attempt.integrated |= binding.integrated
    indices = (
        tuple([attempt.index(part, span) for part, span in zip(parts, name.ranges, strict=False)]) if parts else ()
    )
    value: Term
    if binding.kind == "event":
        raise Unreadable(f"{name.latex} is an event, and no number; its indicator is \\mathbb{{1}}_{{{name.latex}}}")
    if binding.kind.endswith("set") and (binding.kind, attempt.role) != ("finite set", "size"):
        raise Unreadable(f"{binding.head.base} is a set, and no number")
    if binding.is_law:
        raise Unreadable(f"the distribution {name.latex} is written without its variables")
    if binding.variables:
        called = bracket is not None and not isinstance(bracket.body, Sum)
        value = tabulated_call(attempt, binding, bracket if called else None)
    elif binding.values is not None:
        place = Use(name, indices)
        value, called = place if attempt.role == "index" else Use(binding.values, (place,)), False
    elif binding.domains:
        value, called = _tabled_call(attempt, binding, indices, bracket), True
    elif name.inputs:
        value, called = _call(attempt, binding, indices, following)
        if texts(sup) == ("-", "1") and name.shape == SCALAR and called:
            raise Unreadable(f"the inverse of the function {name.latex} is not read")
        if len(sup) > 2 and sup[0].text == "(" and not is_operation(sup):
            dots, sup = dots + derivative_order(sup[1:-1]), ()
        if name.shape == SCALAR or "prime-transpose" not in attempt.scope.notations:
            dots, primes = dots + primes, 0
        if dots and len(name.inputs) > 1:
            raise Unreadable(f"{name.latex} has several arguments, so a prime or a dot is ambiguous")
        value, dots = reduce(lambda use, _: prime(use), range(dots), value), 0
    else:
        value = Use(name, indices) if name.ranges else name.use
        called = bracket is not None and _repeats_arguments(attempt, binding, value, bracket)
    if binding.among:
        value = element(attempt, binding, value, None if called else bracket)
    for _ in range(dots):
        value = rate(attempt, value, rf"let {name.latex} : \mathbb{{R}} \to \mathbb{{R}}")
    if sub or sup or primes:
        value = decorated(attempt, value, sub, sup, primes)
    if called and following:
        return Factor("", finished(attempt, value, following.node), "call"), True
    return Factor("", value, "bare" if name.inputs else "plain"), False


def prime(use: Use, slot: int = 0) -> Use:
    """The derivative of a function by one argument, at the same point."""
    name = use.name
    if slot not in name.derivatives:
        scalar = name.inputs == (SCALAR,)
        operator = r"\nabla " if len(name.inputs) == 1 else rf"\partial_{slot + 1} "
        name.derivatives[slot] = Function(name).prime(slot, "" if scalar else operator + name.latex).name
    return Use(name.derivatives[slot], use.indices, use.arguments)


def _tabled_call(attempt: Attempt, binding: Binding, indices: tuple[Term, ...], bracket: Bracket | None) -> Use:
    """A function on finite sets, whose arguments from those are indices."""
    name, body = binding.name, bracket and bracket.body
    nodes = body.parts if isinstance(body, Listing) else (body,) if body else ()
    if len(nodes) != len(binding.domains):
        raise Unreadable(f"{name.latex} takes {len(binding.domains)} arguments, not {len(nodes)}")
    places = []
    for node, domain in ((node, domain) for node, domain in zip(nodes, binding.domains, strict=True) if domain):
        found = lookup(attempt, scripted(node)) if base_text(node) else None
        if found and found.binding.among and found.binding.among.name is not domain.name:
            raise Unreadable(f"{found.binding.name.latex} is not in the set that {name.latex} takes it from")
        places.append(attempt.index(node, (ONE, domain.name.use)))
    others = (attempt.term(node) for node, domain in zip(nodes, binding.domains, strict=True) if not domain)
    return Use(name, (*indices, *places), tuple(others))


def _repeats_arguments(attempt: Attempt, binding: Binding, value: Term, bracket: Bracket) -> bool:
    """Whether the bracket after a value only lists what it depends on, as in J(w) after `define J = ...`."""
    parts = arguments_of(binding.head.base, bracket.body)
    if binding.fixed:
        if binding.fixed == listed(parts):
            return True
        if not isinstance(bracket.body, Sum):
            raise Unreadable(f"{binding.name.latex} is declared only at {binding.fixed}")
    if binding.name.body is None or bracket.kind != "(":
        return False
    if isinstance(bracket.body, Numeral):
        raise Unreadable(f"{binding.name.latex} is defined without arguments")
    named = [lookup(attempt, scripted(part)) if base_text(part) else None for part in parts]
    return all(found and not any(found.match) and _lists(attempt, value, found.binding.name) for found in named)


def _lists(attempt: Attempt, value: Term, name: Name) -> bool:
    return name.body is None and attempt.scope.moves(value, name)


def _call(attempt: Attempt, binding: Binding, indices: tuple[Term, ...], following: Item | None) -> tuple[Use, bool]:
    """A function at its arguments, and whether it took the following bracket."""
    name, bracket = binding.name, bracket_of(following)
    if bracket is None:
        return applied(attempt, binding, indices, omitted(attempt, binding)), False
    start = attempt.omissions
    written = arguments_of(binding.head.base, bracket.body)
    if len(written) < len(name.inputs) and all(is_known(attempt, each) for each in binding.defaults[len(written) :]):
        written = (*written, *binding.defaults[len(written) :])
    arguments = [_argument(attempt, part) for part in written]
    if binding.kind == "timed" and not plain_scalar(arguments[0]):  # as in L(w), where L is defined from w(t)
        value = Use(name, indices, (Use(name.parameters[-1]),))
        if all(isinstance(item, Use) and mentions(value, item.name) for item in arguments):
            return Use(name, indices, omitted(attempt, binding)), True
    if name.inputs == (SCALAR,) and len(arguments) == 1:
        if _is_factor(attempt, binding, bracket, arguments[0], varies=attempt.omissions > start):
            return Use(name, indices, omitted(attempt, binding)), False
        first = arguments[0].terms[0] if isinstance(arguments[0], Add) else arguments[0]
        if (moment := plain_scalar(first)) and all(other.name is not moment for other in attempt.local):
            attempt.moments.append(moment)
        elif isinstance(first, Use) and first.arguments:
            attempt.composed.add(name)
    return applied(attempt, binding, indices, arguments), True


def _argument(attempt: Attempt, node: Syntax) -> Term:
    r"""Among a function's arguments, \{x_i\}_{i=1}^n is the vector of its members."""
    listed = isinstance(node, Scripted) and isinstance(node.base, Bracket) and node.base.kind == r"\{" and node.sub
    if not (listed and isinstance(node, Scripted) and {"=", r"\in"} & set(texts(node.sub))):
        return attempt.term(node)
    items = Item("", replace(node, base=Symbol(Token(r"\sum")))), Item("", node.base)
    match attempt.term(Product(items)):
        case Reduce("sum", index, lower, upper, member, None) if lower == ONE and member.is_scalar:
            return tabulated((dimension(upper), ONE), index.use, counter("c"), member)
    raise Unreadable("a set is an argument only if it lists scalars, from the first")


def _is_factor(attempt: Attempt, binding: Binding, bracket: Bracket, inside: Term, *, varies: bool) -> bool:
    """Whether the bracket after a function of time multiplies it, as in 2a(s - a). `varies`: it omits an argument."""
    name = binding.name
    if not inside.is_scalar and (binding.kind == "timed" or (name.shape != SCALAR and not binding.template)):
        return True
    if not isinstance(bracket.body, Sum):
        return False
    if name not in attempt.memory.timed and name not in attempt.scope.timed and binding.kind != "timed":
        attempt.calls.add(name)
        return False
    explicit = not varies and any(other is attempt.memory.time or other.latex == "t" for other in inside.free)
    usual = varies or binding.kind == "timed"
    return not explicit and (
        varies or usual != attempt.alternatively(f"{name.latex}(...) is a {'call' if usual else 'product'}")
    )


def omitted(attempt: Attempt, binding: Binding) -> tuple[Term, ...]:
    """The arguments of a function that is written without them."""
    name = binding.name
    if name.inputs == (SCALAR,):
        attempt.omissions += 1
        attempt.memory.timed.add(name)
        if binding.defaults and attempt.memory.time is None and is_known(attempt, binding.defaults[0]):
            attempt.memory.time = plain_scalar(attempt.term(binding.defaults[0]))
        return (time(attempt),)
    if binding.defaults and (len(name.inputs) > 1 or is_known(attempt, binding.defaults[0])):
        return tuple(map(attempt.term, binding.defaults))
    moving = [item.array if isinstance(item, Entry) else item for item in attempt.memory.moving]
    values = [Use(item.name) for item in attempt.scope if not (item.name.ranges or item.name.inputs)]
    fitting = [[item for item in items if (item.shape,) == name.inputs] for items in (moving, values)]
    candidates = fitting[0][-1:] or fitting[1]
    if len(candidates) != 1:
        raise Unreadable(f"the function {name.latex} is written without its argument")
    return tuple(candidates)


def applied(attempt: Attempt, binding: Binding, indices: tuple[Term, ...], arguments: Sequence[Term]) -> Use:
    name = binding.name
    if len(name.inputs) == 1 < len(arguments) and name.inputs != (SCALAR,):  # f(x, y) of a point in the plane
        arguments = [Blocks(tuple((argument,) for argument in arguments))]
    if len(arguments) != len(name.inputs):
        raise Unreadable(f"{name.latex} takes {len(name.inputs)} arguments, not {len(arguments)}")
    pairs = zip(arguments, name.inputs, strict=True)
    arguments = [a if s == SCALAR else fitted(attempt, [Filled(ONE, *s), a], spread=False)[1] for a, s in pairs]
    shapes = tuple(argument.shape for argument in arguments)
    if binding.template and shapes != name.inputs and not _acts_entrywise(name):
        name = binding.template(shapes)
    return Use(name, indices, tuple(arguments))


def _acts_entrywise(name: Name) -> bool:
    """Whether a definition is of a scalar function that would mean nothing else on arrays."""
    if name.body is None or not name.entrywise:
        return False
    arrayish = (node for node in walk(name.body) if isinstance(node, Transpose | Norm | Trace | Det))
    return all(node.free.keys().isdisjoint(name.parameters) for node in arrayish)


def as_array(attempt: Attempt, binding: Binding, following: Item | None) -> tuple[Term, bool]:
    """A family of scalars as a vector or a matrix, and whether it took the following bracket."""
    name, row, column = binding.name, counter("r"), counter("c")
    attempt.guess(*binding.guesses)
    indices = (row, column)[: len(name.ranges)]
    member, called = _call(attempt, binding, indices, following) if name.inputs else (Use(name, indices), False)
    rows, columns = (*(dimension(upper) for _, upper in name.ranges), ONE)[:2]
    return tabulated((rows, columns), row, column, member), called


def is_function(attempt: Attempt, node: Syntax) -> bool:
    found = lookup(attempt, scripted(node)) if base_text(node) else None
    return bool(found and found.binding.name.inputs)
