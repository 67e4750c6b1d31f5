"""The binders that are read over tables: sums, extremes, integrals, limits and means."""

from collections.abc import Callable, Sequence
from functools import partial

from msgspec.structs import replace

from derivations.latex.errors import Unreadable
from derivations.latex.heads import Head
from derivations.latex.meaning.algebra import JUXTAPOSED, multiplied
from derivations.latex.meaning.attempt import Again, Attempt, Factor
from derivations.latex.meaning.regions import Region, is_variable, laws, loosely, regions, spread
from derivations.latex.meaning.scripts import bracket_of, decorated, finished
from derivations.latex.meaning.spelling import words
from derivations.latex.meaning.stand_ins import DOTS, Key, kinds, registry, template
from derivations.latex.meaning.tables import Measure, Operation, Table, bound, nested, table
from derivations.latex.syntax import (
    Bracket,
    Chain,
    Integration,
    Item,
    Listing,
    Numeral,
    Product,
    Scripted,
    Sum,
    Symbol,
    Syntax,
    base_text,
    product_of,
    scripted,
)
from derivations.latex.tokens import Token, Tokens, split, texts
from derivations.latex.typography import is_name, word
from derivations.terms import ONE, Covariance, Derivative, Expectation, Integral, Name, Term, walk

Made = tuple[list[Factor], int]  # factors, and how many of the following items they took
OPERATIONS: dict[str, Operation] = {r"\sum": "sum", r"\prod": "product"}
OPERATIONS |= {"max": "max", "sup": "max", "min": "min", "inf": "min"}
MEANS = (r"\mathbb{E}", "E", r"\mathbf{E}")
_SPREADS = ("var", "cov", r"\mathbb{V}")


def operator_name(node: Syntax) -> str:
    text = base_text(node)
    said = word(text)
    return said.lower().replace(" ", "") if len(said) > 1 else said or text


def tabled(attempt: Attempt, node: Syntax, rest: Sequence[Item]) -> Made | None:
    """What a binder makes, or nothing if this is none."""
    written, name = scripted(node), operator_name(node)
    base = written.base
    if isinstance(node, Integration):
        against = measured(node, rest)
        return [Factor("", _integral(attempt, node, against), "big")], bool(against)
    if isinstance(base, Bracket) and base.kind == r"\langle" and written.sub and not _is_list(base.body):
        value = _mean(attempt, written.sub, base.body)
        return [Factor("", decorated(attempt, value, (), written.sup, written.primes), "bracket")], 0
    if not rest or rest[0].operator not in JUXTAPOSED or written.primes:
        return None
    if name == "arg" and not written.sub and operator_name(rest[0].node) in ("max", "min"):
        return _best(attempt, operator_name(rest[0].node), scripted(rest[0].node), rest[1:]), len(rest)
    if name in ("argmax", "argmin"):
        return _best(attempt, name[3:], written, rest), len(rest)
    if name in OPERATIONS:
        return _big(attempt, OPERATIONS[name], _ranges(written), "set", rest), len(rest)
    if name == "lim" and len(parts := split(written.sub, {r"\to"})) == 2 and is_variable(loosely(parts[0])):
        return _big(attempt, "sum", [Region((loosely(parts[0]),), loosely(written.sub))], "law", rest), len(rest)
    return _statistic(attempt, name, written, rest) if name in (*MEANS, *_SPREADS) else None


def _is_list(node: Syntax) -> bool:
    return isinstance(node, Listing) and (len(node.parts) > 1) and node.separators[0] == ","


def _ranges(node: Scripted) -> list[Region]:
    if not node.sup:
        return regions(node.sub)
    parts = split(node.sub, {"="})
    index = loosely(parts[0])
    if len(parts) != 2 or not is_variable(index):
        return [
            each._replace(where=Scripted(Symbol(Token(r"\sum")), node.sub, node.sup), is_set=False)
            for each in regions(node.sub)
        ]
    upper = loosely(node.sup)
    if texts(parts[1]) == ("1",) and base_text(upper) and scripted(upper).sub:  # as in n_i, which counts the terms
        return [Region((index,), _first(upper), is_set=True)]
    return [Region((index,), Listing((loosely(parts[1]), upper), (":",)), is_set=True)]


def _first(count: Syntax) -> Syntax:
    return Bracket("[", count)


def _big(
    attempt: Attempt, operation: Operation, found: Sequence[Region], measure: Measure, rest: Sequence[Item]
) -> list[Factor]:
    """After the last factor that shows a variable, a sign or another big operator ends the body."""

    def make(region: Region) -> Table:
        if measure == "set" and region.is_set and region.where and len(region.variables) == 1:
            _note_set(attempt, region.where)
        return replace(table(attempt, region, measure), extreme=operation in ("max", "min"))

    with bound(attempt, [partial(make, region) for region in found]) as tables:
        factors = attempt.factors(rest)
        last = max((n for n, item in enumerate(factors) if any(t.shows(item.term) for t in tables)), default=0)
        ends = (n for n, item in enumerate(factors) if item.kind == "big" or item.operator not in JUXTAPOSED)
        end = next((n for n in ends if n > last), len(factors))
        body = multiplied(attempt, factors[:end])
        if measure == "law" and _has_limit(attempt, body):
            raise Unreadable("two limits may not be exchanged")
        value = nested(tables, operation, body)
    return [Factor("", value, "big"), *factors[end:]]


def _has_limit(attempt: Attempt, body: Term) -> bool:
    """Whether a term has a table, a mean or a derivative, each of which may hide a limit."""
    roles = kinds(attempt.scope)
    tables = any(roles.get(name) in ("region", "member", "law") for name in body.free)
    return tables or any(isinstance(node, Expectation | Covariance | Derivative | Integral) for node in walk(body))


def _note_set(attempt: Attempt, where: Syntax) -> None:
    """From now on its size is the number of its points."""
    key = Key("count", template(attempt, where).text)
    if key not in registry(attempt.scope):
        registry(attempt.scope)[key] = registry(attempt.scope)[_opening(where)] = Name("")
        raise Again


def counted(attempt: Attempt, node: Scripted) -> Term | None:
    """The number of points, if this is |S| for a set that is summed over, or n_i for the end of a sum."""
    if not (known := registry(attempt.scope)):
        return None
    if isinstance(node.base, Bracket) and node.base.kind == "|" and not node.sub:
        where = node.base.body
    elif base_text(node) and node.sub:
        where = _first(Scripted(node.base, node.sub, (), node.primes))
    else:
        return None
    if _opening(where) not in known or Key("count", template(attempt, where).text) not in known:
        return None
    region = Region((Symbol(Token("j")),), where, is_set=True)
    points = table(attempt, region, "set")
    points.indices.append(Name("j", field="integer"))
    return decorated(attempt, points.reduced("sum", ONE), (), node.sup, 0)


def _opening(where: Syntax) -> Key:
    """A key for its first letter, which is found without reading any."""
    return Key("count", next(filter(is_name, words(where)), ""))


def _best(attempt: Attempt, name: str, node: Scripted, rest: Sequence[Item]) -> list[Factor]:
    found = regions(node.sub)
    if not rest or node.sup:
        raise Unreadable(f"arg {name} has nothing to act on")
    variables = tuple(part for each in found for part in each.variables)
    loose = tuple(text for each in found for text in each.loose)
    region = Region(variables, loosely(node.sub), loose=loose) if found[1:] else found[0]
    with bound(attempt, [lambda: replace(table(attempt, region, "set"), extreme=True)]) as (points,):
        body = multiplied(attempt, attempt.factors(rest))
        return [Factor("", points.best("<" if name == "min" else ">", body), "big")]


def measured(node: Integration, rest: Sequence[Item]) -> Region | None:
    """The variables and the measure of an integral that ends as dP(x) does."""
    bracket = bracket_of(rest[0], "(") if rest and not rest[0].operator else None
    if bracket is None or isinstance(bracket.body, Sum):
        return None
    where = replace(node, body=Product((Item("", node.variables[-1]), rest[0])))
    letters = [text for text in words(rest[0].node) if is_name(text)]
    return Region((), where, loose=(*letters, *(base_text(part) for part in node.variables[:-1] if is_variable(part))))


def _integral(attempt: Attempt, node: Integration, against: Region | None) -> Term:
    """Between two limits its weights may be negative, since the limits may be in either order."""
    lower, upper = (loosely(end) if end else None for end in (node.lower, node.upper))
    named = [part for part in node.variables if base_text(part) != DOTS]
    if not all(map(is_variable, named)):
        raise Unreadable("the variables of this integral are not read")
    measure: Measure = "volume"
    if against or len(named) < len(node.variables):
        found = [against or spread(node.variables, replace(node, body=Numeral("1")))]
        measure = "signed" if upper else measure
    elif lower and upper:
        start = lower.sides[-1] if isinstance(lower, Chain) else lower
        rising = words(start) == ("-", r"\infty") or (words(upper)[-1:] == (r"\infty",) and "-" not in words(upper))
        rising |= isinstance(start, Numeral) and isinstance(upper, Numeral) and float(start.text) < float(upper.text)
        found = [Region(node.variables, Listing((start, upper), (":",)), is_set=True)]
        measure = "volume" if rising else "signed"
    elif upper:
        raise Unreadable("an integral has only an upper limit")
    elif lower is None or [words(lower)] == list(map(words, node.variables)):
        found = [Region((part,), None) for part in reversed(node.variables)]
        attempt.unbounded += [Head.of(scripted(part)) for part in node.variables if lower is None]
    else:
        found = [Region(node.variables, lower, is_set=not isinstance(lower, Chain | Listing))]
    with bound(attempt, [partial(table, attempt, region, measure) for region in found]) as tables:
        return nested(tables, "sum", attempt.term(node.body))


def _statistic(attempt: Attempt, name: str, node: Scripted, rest: Sequence[Item]) -> Made:
    rule = _mean if name in MEANS else _covariance
    sub = node.sub
    if node.sup:  # it may be a power, or name the law
        raise Unreadable(f"the superscript of {name} is not read")
    if call := bracket_of(rest[0], "([{"):
        return [Factor("", finished(attempt, rule(attempt, sub, call.body), rest[0].node), "function")], 1
    if name == "E" and not sub:
        raise Unreadable("E has nothing to act on")
    stops = (n for n, item in enumerate(rest) if n and _ends_mean(item, rest[n - 1]))
    end = next(stops, len(rest))
    return [Factor("", rule(attempt, sub, product_of(rest[:end])), "function")], end


def _ends_mean(item: Item, previous: Item) -> bool:
    another = operator_name(item.node) in MEANS and operator_name(previous.node) not in MEANS
    return item.operator in (r"\cdot", r"\times") or another


def _averaged(attempt: Attempt, sub: Tokens, node: Syntax, rule: Callable[..., Term]) -> Term:
    """A rule for the parts before the bar, which is told how to take a mean given those after it."""
    parts, signs = (node.parts, node.separators) if isinstance(node, Listing) else ((node,), ())
    cut = next((n for n, sign in enumerate(signs, 1) if sign != ","), len(parts))
    if signs[cut - 1 : cut] not in ((), (r"\mid",)):  # E[X; A] is the mean on an event
        raise Unreadable("a mean takes one expression, and conditions after a bar")
    given = parts[cut:]

    def make(region: Region) -> Table:
        points = table(attempt, region, "law", [Listing(given, signs[cut:])] if given else [])
        return replace(points, held=_known(attempt, given))

    with bound(attempt, [partial(make, region) for region in laws(sub)]) as tables:
        return rule(partial(nested, tables, "sum"), *map(attempt.term, parts[:cut]))


def _known(attempt: Attempt, given: Sequence[Syntax]) -> list[Term]:
    """The names that stand alone in a condition."""
    return [attempt.term(part) for part in given if is_variable(part) and not scripted(part).sup]


def _mean(attempt: Attempt, sub: Tokens, node: Syntax) -> Term:
    def rule(take: Callable[[Term], Term], *bodies: Term) -> Term:
        if len(bodies) > 1:
            raise Unreadable("a mean takes one expression")
        return take(bodies[0])

    return _averaged(attempt, sub, node, rule)


def _covariance(attempt: Attempt, sub: Tokens, node: Syntax) -> Term:
    def rule(take: Callable[[Term], Term], *bodies: Term) -> Term:
        if len(bodies) > 2 or any(body.shape[1] != ONE for body in bodies):
            raise Unreadable("a covariance takes one or two scalars or columns")
        left, right = bodies[0], bodies[-1]
        right = right if right.is_scalar else right.T
        return take(left * right) - take(left) * take(right)

    return _averaged(attempt, sub, node, rule)
