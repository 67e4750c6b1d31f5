"""The meaning of each kind of syntax, and of each item in a product."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import lru_cache, partial
from itertools import takewhile

from msgspec.structs import replace

from derivations.latex.errors import Unreadable
from derivations.latex.heads import TRANSPOSES, key
from derivations.latex.meaning import analysis, brackets, bundles, derivatives, opaque, remainders, spectra
from derivations.latex.meaning.algebra import JUXTAPOSED, added, multiplied
from derivations.latex.meaning.attempt import Attempt, Factor, Given, Grammar
from derivations.latex.meaning.chance import distributions, events, information, observations, statistics
from derivations.latex.meaning.chance.named import defined_law, density_at, known_range, written_density
from derivations.latex.meaning.conditions import condition
from derivations.latex.meaning.conventions import conventional, filled, gathered
from derivations.latex.meaning.defaults import guessed, size_or_function
from derivations.latex.meaning.ellipses import continued
from derivations.latex.meaning.functions import STANDARD, double_factorial, extreme, root, standard
from derivations.latex.meaning.names import kindred, lookup
from derivations.latex.meaning.optima import optimised
from derivations.latex.meaning.problems import posed
from derivations.latex.meaning.reductions import reduced
from derivations.latex.meaning.scripts import bracket_of, decorated, finished
from derivations.latex.meaning.series import series
from derivations.latex.meaning.sets import projection
from derivations.latex.meaning.summands import with_whole_summands
from derivations.latex.meaning.time import rate
from derivations.latex.meaning.uses import as_array, used
from derivations.latex.parse import SIGNS, parse
from derivations.latex.syntax import (
    Bracket,
    Chain,
    Command,
    Evaluated,
    Grid,
    Integration,
    Item,
    Leibniz,
    Listing,
    Numeral,
    Product,
    Quotient,
    Scripted,
    Sum,
    Symbol,
    Syntax,
    Unparsed,
    base_text,
    items_of,
    product_of,
    scripted,
)
from derivations.latex.tokens import Tokens, texts
from derivations.latex.typography import is_name, word
from derivations.terms import IMAGINARY, INFINITY, ONE, SCALAR, Name, Neg, Number, Reduce, Term, term
from derivations.terms.build import apply, sqrt

Made = tuple[list[Factor], int]  # factors, and how many of the following items they took
DOTS = r"\dots"


@lru_cache(maxsize=1024)
def _number(digits: str) -> Term:
    return ONE if digits == "1" else Number(Fraction(digits))


SIGMOID = r"\sigma is the logistic sigmoid"


def _numeral(attempt: Attempt, node: Numeral) -> Term:
    if "." in node.text:
        attempt.decimals[node.text] = None
    if node.text in attempt.nudges:
        return Number(Fraction(node.text) + attempt.nudges[node.text])
    return _number(node.text)


def _sum(attempt: Attempt, node: Sum) -> Term:
    node = with_whole_summands(attempt, node)
    terms: list[Term] = []
    dots: list[int] = []
    start = len(attempt.used)
    attempt.dotted |= DOTS in [base_text(part) for _, part in node.terms]
    for sign, part in node.terms:
        if sign in (r"\pm", r"\mp"):
            if attempt.plus is None:
                raise Unreadable(f"{sign} is not read here")
            sign = "+" if attempt.plus == (sign == r"\pm") else "-"
        if base_text(part) == DOTS:
            dots.append(len(terms))
        else:
            value = attempt.term(part)
            terms.append(Neg(value) if sign == "-" else value)
    attempt.used[start:] = dict.fromkeys(attempt.used[start:])  # in Einstein's notation, one use of each index
    if attempt.orders:
        terms = remainders.widened(attempt, terms)
    if dots and dots[-1] == len(terms):
        return added(attempt, series(attempt, terms, dots[0]))
    if len(dots) > 1:
        raise Unreadable("a sum has dots twice")
    return added(attempt, continued(attempt, "sum", terms[: dots[0]], terms[dots[0] :]) if dots else terms)


def _product(attempt: Attempt, node: Syntax) -> Term:
    start = len(attempt.used)
    value = multiplied(attempt, _factors(attempt, items_of(node)))
    if "einstein" in attempt.scope.notations and attempt.role == "value":
        uses = attempt.used[start:]
        for binding in attempt.memory.implicit.values():
            name = binding.name
            if binding.kind == "index" and uses.count(name) > 1 and name in value.free and name.within:
                value = Reduce("sum", name, *name.within, value)
    return value


def _factors(attempt: Attempt, items: Sequence[Item]) -> list[Factor]:
    factors: list[Factor] = []
    position, dots = 0, 0
    attempt.memory.work += len(items) - 1
    attempt.dotted |= len(items) > 2 and DOTS in [base_text(item.node) for item in items]
    while position < len(items):
        operator, node = items[position]
        if factors and not dots and base_text(node) == DOTS:
            position, dots = position + 1, len(factors)
            continue
        made, taken = opaque.tolerating(_item, attempt, node, items[position + 1 :])
        factors += made if made[0].operator == operator else (replace(made[0], operator=operator), *made[1:])
        position += 1 + taken
    if not dots:
        return factors
    if any(factor.operator not in (*JUXTAPOSED, r"\cdot", r"\times") for factor in factors[1:]):
        raise Unreadable("the dots in this product have no evident pattern")
    terms = [factor.term for factor in factors]
    return [Factor("", item) for item in continued(attempt, "product", terms[:dots], terms[dots:])]


def _item(attempt: Attempt, node: Syntax, rest: Sequence[Item]) -> Made:
    written = scripted(node)
    base = written.base
    if isinstance(base, Symbol):
        return _named(attempt, written, rest)
    if isinstance(node, Leibniz):
        return derivatives.leibniz(attempt, node, rest)
    if dotted := _dotted(written):
        return _named(attempt, dotted[0], rest, dotted[1])
    if base == Numeral("1") and _is_event(attempt, written.sub):
        return [Factor("", events.event(attempt, parse(written.sub)))], 0
    if rest and _is_mixed(node, rest[0]) and attempt.alternatively("an integer before a fraction is a mixed number"):
        return [Factor("", attempt.term(node) + attempt.term(rest[0].node))], 1
    start = attempt.omissions
    value = attempt.term(node)
    call = bracket_of(rest[0] if rest else None, "(")
    if attempt.omissions > start and call and isinstance(call.body, Symbol):  # as in (fg)'(x)
        raise Unreadable("write the argument of each function, as in f(x) g(x)")
    if isinstance(base, Bracket | Integration):
        return [Factor("", value, "bracket" if isinstance(base, Bracket) else "big")], 0
    return [Factor("", value)], 0


def _is_event(attempt: Attempt, script: Tokens) -> bool:
    declared = script and any(binding.kind == "event" for binding in attempt.scope)
    return not SIGNS.isdisjoint(texts(script)) or bool(declared and events.has_events(attempt, parse(script)))


def _is_mixed(whole: Syntax, following: Item) -> bool:
    """Whether these are an integer and a proper fraction, side by side."""
    match whole, following:
        case Numeral(units), Item(operator, Quotient(Numeral(above), Numeral(below))) if operator in JUXTAPOSED:
            return (units + above + below).isdecimal() and 0 < int(above) < int(below)
    return False


def _dotted(node: Scripted) -> tuple[Scripted, int] | None:
    """A name under dots, with its scripts wherever they stand, and how many dots."""
    match node.base:
        case Command(r"\dot" | r"\ddot" as accent, (argument,)) if base_text(argument):
            inner = scripted(argument)
            if not (inner.sub and node.sub) and not (inner.sup and node.sup):
                merged = Scripted(inner.base, inner.sub or node.sub, inner.sup or node.sup, inner.primes + node.primes)
                return merged, accent.count("d")
    return None


def _named(attempt: Attempt, node: Scripted, rest: Sequence[Item], dots: int = 0) -> Made:
    following = rest[0] if rest else None
    held = bracket_of(following, "([{")
    call = held and bracket_of(following)
    if "imaginary-i" in attempt.scope.notations and base_text(node) == "i" and attempt.role == "value" and not node.sub:
        return [Factor("", decorated(attempt, IMAGINARY, (), node.sup, node.primes))], 0
    if held and not dots and (factor := _called(attempt, node, rest[0], held, call)):
        return [factor], 1
    found = lookup(attempt, node)
    if found and not dots:
        if found.binding.kind == "law" and defined_law(attempt, node):
            raise Unreadable(f"{base_text(node)} is a law, and has a value only at a point")
        found = size_or_function(attempt, node, found, call)
    if found is None and distributions.outcome(attempt, node):
        found = lookup(attempt, node)
    if found and base_text(node) == "e" and _is_euler(found.binding.name, node):
        found = None
    if found is None and not dots and (made := _operator(attempt, node, rest)):
        return made
    found = found or kindred(attempt, node)
    if found is None and not dots:
        if (value := conventional(attempt, node)) is not None:
            return [Factor("", value)], 0
        if family := gathered(attempt, node):
            value, called = as_array(attempt, family, following)
            value = decorated(attempt, value, (), node.sup, node.primes)
            return [Factor("", finished(attempt, value, rest[0].node) if called else value)], called
        if base_text(node) == r"\sigma" and call and not node.sub:
            attempt.guess(SIGMOID)
            return standard(attempt, "sigmoid", node, rest)
    factor, called = used(attempt, found or guessed(attempt, node, call), following, dots)
    return [factor], called


def _called(attempt: Attempt, node: Scripted, following: Item, held: Bracket, call: Bracket | None) -> Factor | None:
    """A projection, a probability or a measure of a matrix. `held` is the bracket after it, be that of braces."""
    value = projection(attempt, node, call)
    if call and value is None:
        value = _probability(attempt, node, call)
    if value is not None:
        return Factor("", finished(attempt, value, following.node), "call")
    value = spectra.of_matrix(attempt, node, held)
    return None if value is None else Factor("", finished(attempt, value, following.node), "function")


def _probability(attempt: Attempt, node: Scripted, call: Bracket) -> Term | None:
    """The value of a declared distribution, or the density of variables that have laws."""
    if (named := defined_law(attempt, node)) is not None:
        return density_at(named, point := attempt.term(call.body), known_range(attempt, point))
    if distribution := distributions.law(attempt, node):
        attempt.guess(*distribution.guesses)
        value = distributions.conditional(*distributions.called(attempt, distribution, call))
        return decorated(attempt, value, (), node.sup[len(distribution.head.sup) and len(node.sup) :], 0)
    return observations.lawful_density(attempt, node, call) if observations.is_density(attempt, node, call) else None


def _is_euler(name: Name, node: Scripted) -> bool:
    """Whether e^x is still the exponential, although a function or an array is called e."""
    power = node.sup and not node.sub and node.sup[-1].text not in ("2", r"\top", "T", r"\mathrm{T}")
    return bool(power) and (bool(name.inputs) or name.shape != SCALAR)


_Statistic = Callable[[Attempt, Tokens, Syntax], Term]
_STATISTICS: dict[str, _Statistic] = {
    **dict.fromkeys((r"\mathbb{E}", "E", r"\mathbf{E}", r"\mathcal{E}"), statistics.mean),
    **dict.fromkeys(("var", "cov", r"\mathbb{V}"), statistics.covariance),
    **dict.fromkeys(("corr", "cor"), statistics.correlation),
    **dict.fromkeys(("std", "sd"), lambda attempt, sub, node: sqrt(statistics.covariance(attempt, sub, node))),
    **dict.fromkeys(("pr", "prob", "P", r"\mathbb{P}"), statistics.chance),
    **dict.fromkeys(("kl", "dkl"), information.divergence),
}
_INFORMATION = {
    **dict.fromkeys(("H", "h", r"\mathrm{H}", r"\mathrm{h}", r"\mathbb{H}", r"\mathcal{H}"), information.entropy),
    **dict.fromkeys(("I", r"\mathrm{I}", r"\mathbb{I}", r"\mathrm{MI}"), information.information),
}
_INDICATORS = (r"\mathbb{1}", r"\mathbf{1}", r"\mathbb{I}", r"\mathbf{I}", "I")


def _operator(attempt: Attempt, node: Scripted, rest: Sequence[Item]) -> Made | None:
    """The meaning of a standard operator or function, if this is one."""
    text = base_text(node)
    name = "B" if word(text) == "B" else word(text).lower() or text
    call = bracket_of(rest[0] if rest else None, "([{")
    if text in (r"\sum", r"\prod"):
        return reduced(attempt, "sum" if text == r"\sum" else "product", node, rest), len(rest)
    if word(text) and (problem := posed([Item("", node), *rest])):
        return optimised(attempt, problem), len(rest)
    if text == r"\nabla" or (text == r"\partial" and node.sub):
        return derivatives.nabla(attempt, node, rest), len(rest)
    if name == "lim":
        return analysis.limit(attempt, node, rest), len(rest)
    if text == r"\infty":
        return [Factor("", INFINITY)], 0
    if text in (DOTS, r"\partial", r"\cdot", r"\bigcup", r"\bigcap", r"\neg", r"\emptyset") or name in _UNREAD:
        raise Unreadable(f"{word(text) or text} is not read here")
    if call and (density := written_density(attempt, node, call)) is not None:
        return [Factor("", finished(attempt, density, rest[0].node), "function")], 1
    if name in STANDARD and (word(text) or (call and not node.sub and _arity(call) == STANDARD[name][0])):
        return standard(attempt, name, node, rest)
    if key(node.sub).upper() == "KL" and text in ("D", r"\mathcal{D}", r"\mathbb{D}"):
        name, node = "kl", Scripted(node.base)
    if name in _STATISTICS and (made := _statistic(attempt, name, node, rest)):
        return made
    if text in _INDICATORS and _is_event(attempt, node.sub):
        return [Factor("", decorated(attempt, events.event(attempt, parse(node.sub)), (), node.sup, 0))], 0
    if call is None:
        return None
    measure = _INFORMATION.get(text)
    if (
        text in _INDICATORS
        and events.is_event(attempt, call.body)
        and not (measure and ";" in getattr(call.body, "separators", ()))
    ):
        value = events.event(attempt, call.body)
    elif measure and (found := measure(attempt, node.sub, call.body)) is not None:
        value = decorated(attempt, found, (), node.sup, node.primes)
    elif text in _ORDERS and call.kind == "(":
        value = remainders.placeholder(attempt, node, attempt.term(call.body))
    else:
        return None
    return [Factor("", finished(attempt, value, rest[0].node), "function")], 1


_ORDERS = ("O", r"\mathcal{O}", r"\tilde{O}", r"\tilde{\mathcal{O}}", "o", r"\Theta", r"\Omega")
_UNREAD = (
    "arg",
    "argmax",
    "argmin",
    "sup",
    "inf",
    "dim",
    "ker",
    "gcd",
    "lg",
    "liminf",
    "limsup",
    "const",
    "constant",
)


def is_standard(node: Scripted) -> bool:
    """Whether a name has a meaning without being declared."""
    text = base_text(node)
    if word(text):
        return word(text).lower() in (*STANDARD, *_STATISTICS, *_UNREAD, "lim")
    if text in ("e", r"\pi", "i"):
        return not node.sub
    fixed = (*_INDICATORS, r"\mathbf{0}", r"\mathbb{E}", r"\mathbb{V}", r"\mathbb{P}", r"\mathcal{N}", r"\mathcal{O}")
    return text in fixed or not is_name(text) or (text == r"\delta" and len(node.sub) > 1)


def _arity(call: Bracket) -> int:
    return len(call.body.parts) if isinstance(call.body, Listing) else 1


def _statistic(attempt: Attempt, name: str, node: Scripted, rest: Sequence[Item]) -> Made | None:
    rule, call = _STATISTICS[name], bracket_of(rest[0] if rest else None, "([{")
    if name in ("E", r"\mathbf{E}", r"\mathcal{E}") and not (call and (call.kind == "[" or _has_random(attempt))):
        return None
    if name == "P" and not (call and (events.is_event(attempt, call.body) or _of_variables(attempt, call))):
        return None
    if call and rule is statistics.mean and not node.sup and (count := _averaged(attempt, call, rest)):
        value = decorated(attempt, rule(attempt, node.sub, product_of(rest[:count])), (), (), node.primes)
        return [Factor("", value, "function")], count
    if call:
        value = decorated(attempt, rule(attempt, node.sub, call.body), (), node.sup, node.primes)
        return [Factor("", finished(attempt, value, rest[0].node), "function")], 1
    if not rest or rest[0].operator not in JUXTAPOSED or node.sup:
        raise Unreadable(f"{base_text(node)} has nothing to act on")
    stops = (n for n, item in enumerate(rest) if n and _ends_mean(item, rest[n - 1]))
    end = next(stops, len(rest))
    return [Factor("", rule(attempt, node.sub, product_of(rest[:end])), "function")], end


def _averaged(attempt: Attempt, call: Bracket, rest: Sequence[Item]) -> int:
    """How many brackets are under the mean in E(X - m)^2 or E(X - m)(Y - n), or 0 if the first is its argument."""
    if call.kind != "(" or not isinstance(call.body, Sum) or len(call.body.terms) < 2:
        return 0
    count = 1 + len(list(takewhile(lambda item: not item.operator and bracket_of(item, "("), rest[1:])))
    power = scripted(rest[0].node).sup
    if count == 1 and (not power or texts(power)[-1] in TRANSPOSES):
        return 0
    return 0 if attempt.alternatively("a mean ends with its round bracket") else count


def _ends_mean(item: Item, previous: Item) -> bool:
    """A mean without brackets takes the product, up to a sign or to another mean that is not directly inside it."""

    def is_statistic(node: Syntax) -> bool:
        return base_text(node) in (r"\mathbb{E}", r"\mathrm{Var}", r"\mathrm{Cov}")

    return item.operator in (r"\cdot", r"\times") or (is_statistic(item.node) and not is_statistic(previous.node))


def _of_variables(attempt: Attempt, call: Bracket) -> bool:
    return bool(distributions.parts(attempt, call.body.parts[:1] if isinstance(call.body, Listing) else [call.body]))


def _has_random(attempt: Attempt) -> bool:
    return any(name.random for binding in attempt.scope for name in binding.name.free)


def _scripted(attempt: Attempt, node: Scripted) -> Term:
    if isinstance(node.base, Bracket):
        return brackets.bracketed(attempt, node)
    if isinstance(node.base, Symbol) or _dotted(node):
        return _product(attempt, node)
    if node.sub and node.base in (Numeral("0"), Numeral("1")) and SIGNS.isdisjoint(texts(node.sub)):
        return filled(attempt, node)
    return decorated(attempt, attempt.term(node.base), node.sub, node.sup, node.primes)


def _command(attempt: Attempt, node: Command) -> Term:
    if _dotted(Scripted(node)):
        return _product(attempt, node)
    value, *others = map(attempt.term, node.arguments)
    if node.name == r"\bar" and value.complex_valued:
        return apply("conjugate", value)
    if node.name in (r"\dot", r"\ddot"):
        return rate(attempt, value if node.name == r"\dot" else rate(attempt, value))
    if node.name in (r"\wedge", r"\vee") and (attempt.guesses or not all(x.is_scalar for x in (value, *others))):
        raise Unreadable(f"{node.name} is read only between declared scalars, as a minimum or a maximum")
    if node.name not in _COMMANDS:
        raise Unreadable(f"{node.name} is not read on this expression")
    return _COMMANDS[node.name](value, *others)


_COMMANDS: dict[str, Callable[..., Term]] = {
    r"\sqrt": root,
    r"\binom": lambda n, k: apply("binomial", n, k),
    r"\wedge": partial(extreme, "min"),
    r"\vee": partial(extreme, "max"),
    "!": lambda n: apply("factorial", n),
    "!!": double_factorial,
    r"\%": lambda n: n / term(100),
}


def _refuse(reason: str) -> Callable[[Attempt, Syntax], Term]:
    def rule(attempt: Attempt, node: Syntax) -> Term:
        raise Unreadable(reason)

    return rule


def _unparsed(attempt: Attempt, node: Unparsed) -> Term:
    raise Unreadable(node.reason, node.advice)


GRAMMAR = Grammar(
    {
        Given: lambda attempt, node: node.term,
        events.Event: events.happening,
        Numeral: _numeral,
        Symbol: _product,
        Product: _product,
        Leibniz: _product,
        Scripted: opaque.alone(_scripted),
        Sum: opaque.reaching(_sum),
        Quotient: opaque.alone(derivatives.quotient),
        Command: opaque.alone(_command),
        Bracket: opaque.alone(lambda attempt, node: brackets.bracketed(attempt, Scripted(node))),
        Grid: opaque.alone(brackets.grid),
        Integration: opaque.alone(analysis.integral),
        Evaluated: opaque.alone(analysis.evaluated),
        Listing: _refuse("a list or a condition stands where one value was expected"),
        Unparsed: _unparsed,
        Chain: _refuse("a relation stands where a value was expected"),
    },
    _factors,
    condition,
    bundles.unbundled,
)
