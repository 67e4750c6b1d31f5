"""Which of a formula's quantities each parameter of a function stands for."""

from collections.abc import Iterator, Mapping, Sequence
from inspect import Parameter, Signature

from msgspec import Struct

from derivations import printing
from derivations import terms as t
from derivations.code.spelling import Match, abbreviates, resembles, spells, suggested
from derivations.falsify.survey import infinity, size_names
from derivations.steps import Code, Reading
from derivations.terms import Name, Node, Term, Use, build

Quantity = Name | Term  # a whole name, or one member or entry such as x_i


class Misfit(Exception):
    """The function cannot be compared with the formula. The message says why."""


class Binding(Struct, frozen=True):
    reading: Reading
    arguments: dict[str, Quantity]  # by parameter
    indices: tuple[Name, ...]  # the free ones that the function does not take, each of which is an axis of its result
    untaken: tuple[Name, ...]  # on which the formula may depend, although the function is not given them
    columns: frozenset[Name]  # the vectors that are declared as n × 1
    positions: frozenset[str]  # the parameters whose values are indices, which the text counts from 1

    @property
    def term(self) -> Term:
        return last_side(self.reading)


def last_side(reading: Reading) -> Term:
    assert isinstance(reading.claim, t.Relation)
    return reading.claim.right


def latex(quantity: Quantity) -> str:
    return quantity.latex if isinstance(quantity, Name) else printing.latex(quantity)


def is_vector(quantity: Quantity) -> bool:
    return quantity.shape[1] == t.ONE and quantity.shape != t.SCALAR


def bindings(code: Code, signature: Signature, names: Mapping[str, str]) -> list[list[Binding]]:
    """For the reading that fits the signature best: the ways to bind each meaning of its notations."""
    fitting, misfits = [], []
    for readings in code.readings:
        try:
            fitting.append([_ways(code, reading, signature, names) for reading in readings])
        except Misfit as misfit:
            misfits.append(misfit)
    if not fitting:
        raise misfits[0]
    return min(fitting, key=lambda meanings: bool(meanings[0][0].untaken))


def _ways(code: Code, reading: Reading, signature: Signature, names: Mapping[str, str]) -> list[Binding]:
    """The parameter `x` is the whole of a family, or else the one member x_i that the formula uses."""
    term = last_side(reading)
    wholes, members = _names(term), _members(term)
    first = _bound(code, reading, _matched(code, [*wholes, *members], signature, names))
    for key in first.arguments:  # what the function would work out for itself is part of what is tested
        rest = {other: each for other, each in first.arguments.items() if other != key}
        if (
            signature.parameters[key].default is None
            and (fewer := _bound(code, reading, rest)).untaken == first.untaken
        ):
            first = fewer if fewer.indices == first.indices else first
    owners = [member.name for member in members if isinstance(member, Use)]
    single = {each.name: each for each in members if isinstance(each, Use) and owners.count(each.name) == 1}
    narrowed = {
        key: single[each] if isinstance(each, Name) and each in single and spells(key, each.latex) else each
        for key, each in first.arguments.items()
    }
    second = _bound(code, reading, narrowed)
    return [first, second] if second.indices != first.indices and not second.untaken else [first]


def _indices(node: Node) -> tuple[Term, ...]:
    return node.indices if isinstance(node, Use) else (node.row, node.column) if isinstance(node, t.Entry) else ()


def _is_finite(name: Name) -> bool:
    return not any(infinity(end) for span in name.ranges for end in span)


def _names(term: Term) -> list[Name]:
    """Those that it uses, be they defined or not, and the derivatives of its functions."""
    defined = (node.name for node in t.walk(term) if isinstance(node, Use) and node.name.body is not None)
    found = [name for name in (*term.free, *defined) if _is_finite(name) and name.free.keys() <= term.free.keys()]
    functions = (name for name in found if len(name.inputs) == 1 and not name.ranges and name.shape == t.SCALAR)
    slopes = [build.Function(f).prime(0, "" if f.entrywise else rf"\nabla {f.latex}").name for f in functions]
    spelt = {name.latex for name in found}
    return [*dict.fromkeys(found), *(name for name in slopes if name.latex not in spelt)]


def _members(term: Term) -> list[Term]:
    indexed = (node for node in t.walk(term) if isinstance(node, Term) and _indices(node))
    return [*{node: None for node in indexed if node.free.keys() <= term.free.keys() and not _is_call(node)}]


def _is_call(node: Term) -> bool:
    return isinstance(node, Use) and bool(node.arguments)


def _matched(code: Code, used: list[Quantity], signature: Signature, names: Mapping[str, str]) -> dict[str, Quantity]:
    """Exact spellings go first. A parameter with a default gets only what the formula uses."""
    parameters = {key: x for key, x in signature.parameters.items() if x.kind not in (x.VAR_POSITIONAL, x.VAR_KEYWORD)}
    if strange := names.keys() - parameters.keys():
        raise Misfit(f"it has no parameter `{min(strange)}`")
    others: list[Quantity] = [name for name in code.declared if _is_finite(name) and name not in used]
    families = (name for name in code.declared if len(name.ranges) == 1 and not name.inputs)
    others += (Use(name, name.ranges[0][:1]) for name in families if isinstance(name.ranges[0][0], t.Number))  # x_0
    counts = [name for name in used if isinstance(name, Name) and name.within]
    found: dict[str, Quantity] = {}
    rounds: tuple[tuple[Match, list[Quantity]], ...] = (
        (spells, used),
        (resembles, [each for each in used if each not in counts]),
        (abbreviates, used),
        (spells, others),
        (resembles, [*counts]),
    )
    for number, (match, quantities) in enumerate(rounds):
        for key, parameter in parameters.items():
            optional = parameter.default is not Parameter.empty and key not in names
            if key in found or (optional and number > 2):
                continue
            free = [each for each in quantities if key in names or each not in found.values()]
            word = suggested(names[key]) if key in names else key
            fits = [each for each in free if latex(each) == names.get(key)] or [
                each for each in free if match(word, latex(each))
            ]
            found |= {key: fits[0]} if len(fits) == 1 else {}
    required = (key for key, x in parameters.items() if x.default is Parameter.empty or key in names)
    if unknown := [key for key in required if key not in found]:
        left = [each for each in used if each not in found.values() and _is_input(each, used)]
        raise Misfit(_unknown(unknown, left or [each for each in used if isinstance(each, Name)], bool(left)))
    return found


def _is_input(quantity: Quantity, used: Sequence[Quantity]) -> bool:
    if isinstance(quantity, Name):
        return quantity.body is None and not quantity.within
    return isinstance(quantity, Use) and quantity.name not in used


def _unknown(parameters: Sequence[str], quantities: Sequence[Quantity], untaken: bool) -> str:
    keys, many = ", ".join(f"`{key}`" for key in parameters), len(parameters) > 1
    said = f"its parameters {keys} each name" if many else f"its parameter {keys} names"
    listed = f"; {'still to be passed:' if untaken else 'the formula has'} {spelt(quantities)}" if quantities else ""
    return f"{said} no single symbol of the formula{listed}"


def spelt(quantities: Sequence[Quantity]) -> str:
    r"""Such as "`X`, `lam` for \lambda"."""
    pairs = ((suggested(latex(each)), latex(each)) for each in quantities)
    return ", ".join(f"`{word}`" + f" for {written}" * (word != written) for word, written in pairs)


def _needed(node: Node, given: Sequence[Quantity]) -> Iterator[Name]:
    """The undefined names in a term, other than those within what is given."""
    if isinstance(node, Term) and node in given:
        return
    if isinstance(node, Use) and node.name.body is None and node.name not in given:
        yield node.name
    for part in node.children if isinstance(node, Use) and node.name in given else t.below(node):
        yield from _needed(part, given)


def _bound(code: Code, reading: Reading, arguments: dict[str, Quantity]) -> Binding:
    term, given = last_side(reading), list(arguments.values())
    shown = size_names((), (name for x in given for name in ([x] if isinstance(x, Name) else x.free)))
    sizes = size_names(t.walk(term), term.free)
    needed = [name for name in dict.fromkeys(_needed(term, given)) if name in term.free]
    indices = [
        name
        for name in needed
        if name.within and not infinity(name.within[1]) and not name.ranges and name not in sizes
        if name not in code.declared or name.latex in code.first_side
    ]
    indices.sort(key=lambda name: ([*code.first_side, name.latex].index(name.latex), name.latex))
    bare = t.bare_random(term)
    laws = {each.claim.name for each in reading.context if isinstance(each.claim, t.Distributed)}
    if averaged := [x for x in given if isinstance(x, Name) and x.random and x in term.free and x not in bare]:
        raise Misfit(f"it takes {spelt(averaged)}, which is random, and which the formula averages over")
    # A variable with a law, under a mean, needs only the parameters of that law.
    untaken = [
        x
        for x in (*needed, *size_names((), needed))
        if x not in (*indices, *shown, *given) and (x in bare or x not in laws)
    ]
    positions = frozenset(key for key, each in arguments.items() if _is_position(each, term))
    return Binding(reading, arguments, (*indices,), (*dict.fromkeys(untaken),), frozenset(code.columns), positions)


def _is_position(quantity: Quantity, term: Term) -> bool:
    name = quantity.name if isinstance(quantity, Use) else quantity
    if not isinstance(name, Name) or name.field != "integer" or name in size_names(t.walk(term), term.free):
        return False
    indexed = [node for node in t.walk(term) if any(isinstance(x, Use) and x.name is name for x in _indices(node))]
    spans = [span for node in indexed if isinstance(node, Use) for span in node.name.ranges]
    return bool(indexed) and all(lower == t.ONE and not infinity(upper) for lower, upper in spans)
