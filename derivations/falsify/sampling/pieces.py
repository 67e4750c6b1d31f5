"""Hypotheses cut into single statements, and the forms of them that can be met by construction."""

from collections.abc import Collection, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from derivations import terms as t
from derivations.falsify.evaluation.truth import is_finite
from derivations.falsify.sampling.rules import Rule
from derivations.falsify.survey import degree, derivative_of, renamed
from derivations.terms import Claim, Name, Term, Use, bare_random, walk

FLIPPED: dict[str, t.Sign] = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


class Piece(Struct, frozen=True, eq=False):
    """`body` holds for all `variables` that pass the `guard`."""

    label: str
    body: Claim
    variables: tuple[Name, ...] = ()
    guard: Claim | None = None

    @property
    def claim(self) -> Claim:
        body = self.body if self.guard is None else t.Implies(self.guard, self.body)
        return t.ForAll(self.variables, body) if self.variables else body

    @property
    def is_equation(self) -> bool:
        return isinstance(self.body, t.Relation) and self.body.sign == "="

    @property
    def is_strict(self) -> bool:
        return isinstance(self.body, t.Relation) and self.body.sign in ("<", ">", "!=")

    @property
    def is_endless(self) -> bool:
        return not all(map(is_finite, self.variables))


def cut(piece: Piece) -> Iterator[Piece]:
    match piece.body:
        case t.And(claims):
            for claim in claims:
                yield from cut(replace(piece, body=claim))
        case t.ForAll(variables, claim):
            yield from cut(replace(piece, body=claim, variables=piece.variables + variables))
        case t.Implies(premise, conclusion) if piece.variables:
            guard = premise if piece.guard is None else t.And((piece.guard, premise))
            yield from cut(replace(piece, body=conclusion, guard=guard))
        case _ if piece.variables:
            used = piece.body.free | ({} if piece.guard is None else piece.guard.free)
            yield replace(piece, variables=tuple(name for name in piece.variables if name in used))
        case _:
            yield piece


def plain(term: Term) -> Term:
    return plain(term.body) if isinstance(term, t.Written) else term


def whole_name(piece: Piece, term: Term) -> Name | None:
    """The variable of which `term` runs over all the members or entries."""
    term, places = plain(term), []
    if isinstance(term, t.Entry):
        places, term = [place for place in (term.row, term.column) if place != t.ONE], term.array
    if not isinstance(term, Use) or term.arguments or term.name.body is not None or term.name in piece.variables:
        return None
    places += term.indices
    general = len(set(places)) == len(places) and set(places) <= set(map(Use, piece.variables))
    return term.name if general and piece.guard is None else None


def limits(piece: Piece) -> Iterator[tuple[Name, str, Term]]:
    """Ways to read the piece as a bound on a variable."""
    if isinstance(body := piece.body, t.Relation) and body.sign in FLIPPED:
        for side, sign, other in ((body.left, body.sign, body.right), (body.right, FLIPPED[body.sign], body.left)):
            if (name := whole_name(piece, side)) and not any(item in other.free for item in (name, *piece.variables)):
                yield name, sign, other


def two_sided(piece: Piece) -> list[Piece]:
    """|a| ≤ b as a ≤ b and a ≥ -b; nothing if the piece has another form."""
    if isinstance(body := piece.body, t.Relation) and body.sign in FLIPPED:
        body = body if "<" in body.sign else t.Relation(body.right, FLIPPED[body.sign], body.left)
        match plain(body.left):
            case t.Apply("abs", (inner,)) if not inner.complex_valued:
                bodies = body.having(left=inner), t.Relation(inner, FLIPPED[body.sign], -body.right)
                return [replace(piece, body=part) for part in bodies]
    return []


def finite_set(piece: Piece) -> tuple[Name, list[Term]] | None:
    """The piece as a list of the values that a variable's entries may take."""
    if not isinstance(piece.body, t.Or):
        return None
    options = [item for item in piece.body.claims if isinstance(item, t.Relation) and item.sign == "="]
    if len(options) < len(piece.body.claims) or len({item.left for item in options}) != 1:
        return None
    name = whole_name(piece, options[0].left)
    constant = all(item.right.is_scalar and not item.right.free for item in options)
    return (name, [item.right for item in options]) if name and constant else None


def _shift(index: Term, variables: Collection[Name]) -> tuple[Name, ...] | None:
    """The variable that `index` adds a constant to, or none; None if it is neither."""
    summands = index.terms if isinstance(index, t.Add) else (index,)
    moving = [item for item in summands if any(name in variables for name in item.free)]
    if len(moving) == 1 and isinstance(moving[0], Use) and moving[0].name in variables:
        return (moving[0].name,)
    return None if moving else ()


def is_periodic(piece: Piece, determined: Collection[Name], fading: Collection[Name]) -> bool:
    """Whether its endless variable only counts through families that all repeat or all fade. One period settles it."""
    endless = [name for name in piece.variables if not is_finite(name)]
    if len(endless) != 1 or endless[0].field != "integer" or piece.guard is not None:
        return False
    counter = Use(endless[0])
    if any(counter.name in size.free for name in piece.variables for size in name.sizes):
        return False

    def is_ahead(index: Term) -> bool:
        match index:
            case t.Add((first, t.Number(shift))):
                return first == counter and shift >= 0
        return index == counter

    def repeats(item: t.Node) -> bool:
        if counter.name not in item.free:
            return True
        if not isinstance(item, Use):
            return all(map(repeats, item.children))
        name, places = item.name, zip(item.indices, item.name.ranges, strict=True)
        if item == counter or name.body is not None or name.random or name in determined:
            return False
        if fading and name not in fading and any(counter.name in index.free for index in item.indices):
            return False
        moving = [(index, span) for index, span in places if counter.name in index.free]
        return all(is_ahead(x) and span == counter.name.within for x, span in moving) and all(
            map(repeats, item.arguments)
        )

    return repeats(piece.body)


def _offset(use: Use) -> float:
    numbers = (item for index in use.indices for item in (index.terms if isinstance(index, t.Add) else (index,)))
    return sum(float(item.value) if isinstance(item, t.Number) else -isinstance(item, t.Neg) for item in numbers)


def _covers(use: Use, piece: Piece, sizes: Collection[Name]) -> bool:
    """Whether each member and argument of `use` belongs to one instance of the piece."""
    shifts = [_shift(index, piece.variables) for index in use.indices]
    named = [argument.name for argument in use.arguments if isinstance(argument, Use)]
    if None in shifts or len(named) < len(use.arguments) or any(name.field == "integer" for name in named):
        return False
    if any(argument.shape != shape for argument, shape in zip(use.arguments, use.name.inputs, strict=True)):
        return False
    bound = [name for shift in shifts for name in shift or ()] + named
    fixed = t.free_names(*use.indices, bound=piece.variables) | t.free_names(*(x for name in bound for x in name.sizes))
    return (
        len(bound) == len(piece.variables)
        and set(bound) == set(piece.variables)
        and all(name in sizes for name in fixed)
    )


def _orders(item: t.Node, depth: int, times: Collection[Term], found: dict[Use, int]) -> dict[Use, int]:
    """Each use of an undefined name, with the highest order to which it is differentiated in time."""
    if (direct := derivative_of(item)) and (not direct[1] or direct[0].arguments[0] in times):
        use, order = direct
        found[use] = max(found.get(use, 0), order + depth if use.arguments else 0)
        item = use
    elif isinstance(item, t.Derivative) and item.variable in times:
        depth += 1
    elif isinstance(item, Use) and item.name.body is not None:
        actual = zip(item.name.parameters, item.children, strict=True)
        names = {
            name: part.name
            for name, part in actual
            if isinstance(part, Use) and not part.children and part.name.body is None
        }
        _orders(renamed(item.name.body, names) if names else item.name.body, depth, times, found)
    for child in item.children:
        _orders(child, depth, times, found)
    return found


def _determines(piece: Piece, use: Use, order: int, siblings: list[Use], sizes: Collection[Name]) -> bool:
    """Whether the equation can be read as giving this derivative of `use`, among the name's other uses."""
    name = use.name
    if name in sizes or name in piece.variables or not _covers(use, piece, sizes):
        return False
    if order:
        return len(use.arguments) == 1 and use.arguments[0].is_scalar and not name.random
    if any(other.indices == use.indices and other.arguments != use.arguments for other in siblings):
        return False
    counting = any(variable.field == "integer" and not is_finite(variable) for variable in piece.variables)
    latest = not counting or _offset(use) == max(map(_offset, siblings))  # an endless recurrence must run forwards
    return latest and (name.random or not bare_random(piece.body))


def _implicit(piece: Piece, residual: Term, use: Use, order: int, siblings: list[Use]) -> Iterator[Rule]:
    affine = degree(residual, lambda item: 1 if derivative_of(item) == (use, order) else None) == 1
    one_point = order or all(other.arguments == use.arguments for other in siblings)
    if piece.is_endless and use.name.field == "real" and one_point and (affine or not use.name.ranges):
        yield Rule(use, piece.variables, piece.guard, residual, False, affine, order)


def candidates(piece: Piece, sizes: Collection[Name]) -> list[Rule]:
    """The ways in which an equation could determine a name, best first."""
    body, rules = piece.body, list[Rule]()
    assert isinstance(body, t.Relation)
    times = [Use(name) for name in piece.variables if name.field != "integer"]
    pairs = ((body.right, body.left), (body.left, body.right))
    alone = {found: other for side, other in pairs if (found := derivative_of(side))}
    orders = (
        _orders(body, 0, times, {}) if piece.is_endless else {use: 0 for use, order in reversed(alone) if not order}
    )
    for use, order in orders.items():
        name, siblings = use.name, [other for other in orders if other.name is use.name]
        if not _determines(piece, use, order, siblings, sizes):
            continue
        value = alone.get((use, order))
        if value is None or (name in value.free and _orders(value, 0, times, {}).get(use, -1) >= order):
            rules += _implicit(piece, body.left - body.right, use, order, siblings)
        elif name.field == "complex" or not value.complex_valued:
            rules.append(Rule(use, piece.variables, piece.guard, value, order=order))
    return sorted(rules, key=lambda rule: (-rule.order, not rule.explicit, not rule.affine))


def _array_of(side: Term, places: tuple[Term, Term]) -> Term | None:
    """The array of which `side` is the entry at `places`."""
    match plain(side):
        case t.Entry(array, row, column) if (row, column) == places:
            return None if any(isinstance(x, Use) and x.name in array.free for x in places) else array
        case t.Derivative(body, variable) if variable.is_scalar and (inner := _array_of(body, places)) is not None:
            return t.Derivative(inner, variable)
    return None


def tabulated(piece: Piece) -> Piece:
    """An equation about each entry of an array, as one about the array."""
    body = piece.body
    assert isinstance(body, t.Relation)
    for item in walk(body) if body.left.is_scalar and piece.guard is None else ():
        if isinstance(item, t.Entry) and derivative_of(item.array):
            places, shape = (item.row, item.column), item.array.shape
            ranging: dict[Term, Name] = {Use(name): name for name in piece.variables}
            names = [
                Name("j") if size == t.ONE else ranging.get(place) for place, size in zip(places, shape, strict=True)
            ]
            row, column = names
            if row is None or column is None or row is column:
                continue
            if all(
                size == t.ONE or name.within == (t.ONE, size) for name, size in zip((row, column), shape, strict=True)
            ):
                arrays = (_array_of(side, places) for side in (body.left, body.right))
                left, right = (
                    t.Tabulate(row, column, *shape, side) if array is None or array.shape != shape else array
                    for side, array in zip((body.left, body.right), arrays, strict=True)
                )
                rest = tuple(name for name in piece.variables if name not in names)
                return Piece(piece.label, t.Relation(left, "=", right), rest)
    return piece


def stacked(piece: Piece) -> Piece:
    """An equation between scalars for each value of an index, as one between columns."""
    body = piece.body
    assert isinstance(body, t.Relation)
    for name in piece.variables if body.left.is_scalar and piece.guard is None else ():
        if name.within is not None and name.within[0] == t.ONE and is_finite(name):
            sides = (t.Tabulate(name, Name("j"), name.within[1], t.ONE, side) for side in (body.left, body.right))
            rest = tuple(other for other in piece.variables if other is not name)
            return Piece(piece.label, t.Relation(next(sides), "=", next(sides)), rest)
    return piece


def widened(piece: Piece, sizes: Collection[Name]) -> Piece:
    """An equation about all arguments, made general in the free indices and arguments of its left side as well."""
    assert isinstance(piece.body, t.Relation)
    found = derivative_of(plain(piece.body.left))
    free = t.free_names(*found[0].children) if found else {}
    extra = [
        name
        for name in free
        if name not in (*piece.variables, *sizes) and not (name.ranges or name.inputs or name.random)
    ]
    return replace(piece, variables=(*piece.variables, *extra))


def with_slack(piece: Piece, others: Sequence[Piece]) -> tuple[Piece, list[Piece]] | None:
    """Bounds on a function or its derivative at all points, as one equation that implies them, and those bounds."""

    def bound(item: Piece) -> tuple[Term, str, Term] | None:
        if isinstance(body := item.body, t.Relation) and body.sign in FLIPPED and item.guard is None:
            for side, sign, other in ((body.left, body.sign, body.right), (body.right, FLIPPED[body.sign], body.left)):
                if (found := derivative_of(side)) and found[0].arguments and side.is_scalar and item.is_endless:
                    return side, sign[0], other
        return None

    if (first := bound(piece)) is None:
        return None
    side, sign, limit = first
    use = next(item for item in walk(side) if isinstance(item, Use) and item.arguments)
    slack = t.Apply("exp", (use.having(name=replace(use.name, latex="slack", body=None, parameters=())),))
    for other in others:
        if other.variables == piece.variables and (second := bound(other)) and second[0] == side and second[1] != sign:
            return replace(piece, body=t.Relation(side, "=", limit + (second[2] - limit) / (1 + slack))), [piece, other]
    return replace(piece, body=t.Relation(side, "=", limit + slack if sign == ">" else limit - slack)), [piece]
