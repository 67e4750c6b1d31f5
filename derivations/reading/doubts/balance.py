"""What is on one side only may be tied to the rest by something that the text does not state."""

from collections.abc import Iterator

from derivations import terms as t
from derivations.latex.layout import Side
from derivations.latex.tokens import texts
from derivations.reading.context.chains import INEQUALITIES
from derivations.reading.doubts.case import Case, has
from derivations.reading.names.laws import written_laws
from derivations.reading.names.mentions import Key, stem, variables
from derivations.repairs import SLIPS
from derivations.steps import Doubt, Reading
from derivations.terms import unfolds

_KINKS = ("max", "min", "sign")


def of_balance(case: Case) -> Iterator[Doubt]:
    claim = case.claim
    equation = isinstance(claim, t.Follows | t.UpTo) or (isinstance(claim, t.Relation) and claim.sign == "=")
    if equation and case.is_modelled and not has(claim, t.Density, t.Cases):
        return
    if not isinstance(claim, t.Relation | t.BigO | t.UpTo | t.Rounded | t.Implies | t.Iff):
        yield from [Doubt("it is not an equation between two sides")] * bool(claim.free)
        return
    left, right = claim.children[:2]
    before, after = _unknowns(left, case.reading), _unknowns(right, case.reading)
    described = {name for name, symbol in case.found.symbols.items() if case.is_described(symbol) and not symbol.random}
    named = {name for name, symbol in case.found.symbols.items() if "named" in symbol.note.adjectives and symbol.rank}
    described |= {binding.name for binding in case.setting.environment.declared.scope}
    bounded = before | after <= described - named and not has(claim, t.Reduce, t.Indicator, t.Integral)
    if isinstance(claim, t.Relation) and claim.sign != "=" and not bounded:
        yield Doubt("an inequality may rest on bounds that are not stated")
    if isinstance(claim, t.BigO) and case.link.sign.text in INEQUALITIES:
        yield from [Doubt("a bound may rest on others that are not read", SLIPS)] * (before != after)
    if isinstance(claim, t.UpTo):
        yield Doubt("nothing says what the constant is free of")
    if case.setting.premise and not case.survey.position and case.survey.found[0][0].relations:  # against the premise
        before, after = (
            set().union(*(_unknowns(item.claim, case.reading) for item in case.reading.context)),
            before | after,
        )
    cancelling = _may_cancel(case, before, after, described)
    paired = _added_and_subtracted(case.link.left) | _added_and_subtracted(case.link.right) if before & after else ()
    written = {name: symbol.key for name, symbol in case.found.symbols.items()}
    if odd := [name for name in (before - after - cancelling) | (after - before) if written.get(name) not in paired]:
        yield Doubt(
            f"{min(written[name].latex() if name in written else name.latex for name in odd)} is on one side only"
        )
    given = t.free_names(left, *(item.claim for item in t.relevant(case.reading.context, claim)))
    lost = set() if cancelling else (_counts(left) if before | after else set(left.free)) - right.free.keys()
    lost -= {claim.variable} if isinstance(claim, t.BigO) else set()
    if lost or _counts(right) - given.keys():
        yield Doubt("a count is on one side only")
    if _has_kink(left) != _has_kink(right) or (has(claim, t.Cases) and not _is_within_support(case)):
        yield Doubt("it may hold in one case only")
    if has(left, t.Reduce) != has(right, t.Reduce) and _has_second_entry(left) != _has_second_entry(right):
        yield Doubt("a sum may be written out for one size")


def _is_within_support(case: Case) -> bool:
    """Whether its only cases are those of named densities, at points that the text bounds."""
    points = [law.point for side in case.survey.sides for law in written_laws(side) if law.point]
    bounded = all(case.survey.is_bounded(use.key) for use in variables(*points))
    return (
        bool(points)
        and bounded
        and not unfolds(case.claim)
        and r"\begin" not in case.link.left.text + case.link.right.text
    )


def _may_cancel(case: Case, before: set[t.Name], after: set[t.Name], described: set[t.Name]) -> set[t.Name]:
    """Calculus may lose any name. A calculation may lose those that the text describes, unless it leaves a number."""
    left, right = case.claim.children[:2]
    worked = unfolds(left) or any(isinstance(node, t.Use) and node.name.random for node in t.walk(left))
    if (has(left, t.Derivative, t.Integral, t.Limit) and after) or (isinstance(case.claim, t.BigO) and worked):
        return before
    calculated = worked or (case.chained and not isinstance(left, t.Use))
    keys = {name: symbol.key for name, symbol in case.found.symbols.items()}
    kept = {stem(keys[name].base) for name in after if name in keys}  # a namesake of these may be written in them
    plain = {
        name for name in described if name not in keys or keys[name].base in kept or stem(keys[name].base) not in kept
    }
    return plain if calculated and right.free and not case.link.is_arrow else set()


def _unknowns(node: t.Node, reading: Reading) -> set[t.Name]:
    """The names that a value depends on, less integers and what tends to a limit. A law stands for its parameters."""
    names = set(node.free) - {part.variable for part in t.walk(reading.claim) if isinstance(part, t.BigO)}
    for item in reading.context:
        if isinstance(item.claim, t.Distributed) and item.claim.name in names:
            names = (names | set(item.claim.free)) - {item.claim.name}
    return {name for name in names if name.field != "integer"}


def _counts(side: t.Node) -> set[t.Name]:
    """The integers that stand as values."""
    operands = (
        part for node in t.walk(side) if isinstance(node, t.Add | t.Mul | t.Div | t.Pow | t.Apply) for part in node.args
    )
    return {
        part.name
        for part in operands
        if isinstance(part, t.Use) and part.name.field == "integer" and part.name in side.free
    }


def _has_kink(side: t.Node) -> bool:
    names = (
        node.function if isinstance(node, t.Apply) else node.operation
        for node in t.walk(side)
        if isinstance(node, t.Apply | t.Reduce)
    )
    return any(name in _KINKS for name in names)


def _has_second_entry(side: t.Node) -> bool:
    lookups = (node for node in t.walk(side) if isinstance(node, t.Use | t.Entry))
    return any(t.term(2) in (node.indices if isinstance(node, t.Use) else node.args[1:]) for node in lookups)


def _added_and_subtracted(side: Side) -> set[Key]:
    """The names that a side has in two terms and after a minus, as when a mean is subtracted and added again."""
    places: dict[Key, list[int]] = {}
    for use in (use for use in variables(side) if use.token in side.tokens):
        places.setdefault(use.key, []).append(side.tokens.index(use.token))
    said = texts(side.tokens)
    return {key for key, at in places.items() if "-" in said[: max(at)] and {"+", "-"} & set(said[min(at) : max(at)])}
