"""What the text states of a reading's symbols, as hypotheses, and the routine conditions that it may have left out."""

from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from itertools import combinations

from msgspec.structs import replace

from derivations import terms as t
from derivations.latex.declarations import trait
from derivations.latex.meaning.attempt import POSITIVE
from derivations.latex.typography import letter
from derivations.reading.inference.symbols import Symbol
from derivations.reading.names.mentions import Key
from derivations.steps import Reading
from derivations.terms import walk
from derivations.terms.build import index

_WEIGHTS = ("p", "q", "w", r"\pi", r"\alpha")
_TRAITS = ("symmetric", "positive-definite", "positive-semidefinite", "orthogonal", "diagonal", "invertible")
_ASYMMETRIC = ("antisymmetric", "lower-triangular", "upper-triangular", "orthogonal")
_SIGNS: dict[str, t.Sign] = {"positive": ">", "nonnegative": ">=", "negative": "<", "nonzero": "!="}
_WORDING = {"simplex": "positive, with sum 1", "unit": "of length 1", "normalised": "normalised, with sum 1"}
Symbols = Mapping[t.Name, Symbol]


def _of_each(name: t.Name, claim: Callable[[t.Term], t.Claim]) -> t.Claim:
    indices = [index(item, *span) for item, span in zip("ijklmn", name.ranges, strict=False)]
    made = claim(t.Use(name, tuple(indices)))
    return t.ForAll(tuple(item.name for item in indices), made) if indices else made


def _triangular(matrix: t.Term, sign: t.Sign) -> t.Claim:
    row, column = (index(item, 1, matrix.shape[0]) for item in "rc")
    return t.ForAll(
        (row.name, column.name), t.Implies(t.Relation(row, sign, column), t.Relation(matrix[row, column], "=", t.ZERO))
    )


def _total(name: t.Name) -> t.Term:
    span = name.ranges[0] if name.ranges else (t.ONE, name.shape[0])
    place = t.Use(t.Name("i", field="integer"))
    return t.Reduce("sum", place.name, *span, t.Use(name, (place,)) if name.ranges else t.Use(name)[place])


def _claim(name: t.Name, adjective: str) -> t.Claim | None:
    """Nothing, if the adjective says nothing of a name of this shape."""
    rows, columns = name.shape
    square, vector = rows == columns != t.ONE, columns == t.ONE != rows
    listed = columns == t.ONE and vector != (len(name.ranges) == 1) and len(name.ranges) < 2
    if name.inputs:
        return None
    match adjective:
        case "orthogonal" if columns != t.ONE and not square:
            return _of_each(name, lambda value: t.Relation(value.T * value, "=", t.Identity(columns)))
        case _ if adjective in _TRAITS and square:
            return trait(name, adjective)
        case "full-row-rank" | "full-column-rank" if columns != t.ONE:
            return trait(name, adjective)
        case "symmetric" if name.shape == t.SCALAR and len(name.ranges) == 2 and len(set(name.ranges)) == 1:
            i, j = (index(item, *name.ranges[0]) for item in "ij")
            return t.ForAll((i.name, j.name), t.Relation(t.Use(name, (i, j)), "=", t.Use(name, (j, i))))
        case "antisymmetric" if square:
            return _of_each(name, lambda value: t.Relation(value.T, "=", -value))
        case "idempotent" if square:
            return _of_each(name, lambda value: t.Relation(value * value, "=", value))
        case "lower-triangular" | "upper-triangular" if square and not name.ranges:
            return _triangular(name.use, "<" if adjective == "lower-triangular" else ">")
        case "unit" if vector:
            return _of_each(name, lambda value: t.Relation(value.T * value, "=", t.ONE))
        case "simplex" if listed:
            return trait(name, adjective)
        case "normalised" if listed and name.ranges:
            return t.Relation(_total(name), "=", t.ONE)
        case "iid" if name.random and name.ranges:
            return trait(name, adjective)
        case "positive" if columns == t.ONE:
            return trait(name, adjective)
        case _ if adjective in _SIGNS and name.shape == t.SCALAR and name.field == "real":
            return _of_each(name, lambda value: t.Relation(value, _SIGNS[adjective], t.ZERO))
    return None


def _hypothesis(name: t.Name, symbol: Symbol, adjective: str) -> t.Hypothesis | None:
    claim = _claim(name, adjective)
    return (
        None if claim is None else t.Hypothesis(f"{symbol.key.latex()} is {_WORDING.get(adjective, adjective)}", claim)
    )


def _in_play(reading: Reading, symbols: Symbols) -> dict[t.Name, Symbol]:
    names = t.free_names(reading.claim, *(item.claim for item in t.relevant(reading.context, reading.claim)))
    return {name: symbols[name] for name in names if name in symbols}


def _lawful(reading: Reading) -> set[t.Name]:
    return {item.claim.name for item in reading.context if isinstance(item.claim, t.Distributed)}


def _ancestors(reading: Reading) -> dict[t.Name, set[t.Name]]:
    """Of each name that has a law, the random names that the law depends on."""
    found: dict[t.Name, set[t.Name]] = {}
    for law in (item.claim for item in reading.context if isinstance(item.claim, t.Distributed)):
        found[law.name] = set(law.parents).union(*(found.get(parent, ()) for parent in law.parents))
    return found


def _independence(first: Symbol, second: Symbol) -> bool | None:
    """Whether the text says that two symbols are independent, or that they are not."""
    pairs = ((first, second), (second, first))
    if any(key.covers(b.key) or b.key.covers(key) for a, b in pairs for key in a.note.independent_of):
        return True
    return False if all("independent" in each.note.denied for each in (first, second)) else None


def _symmetric(reading: Reading, own: Symbols) -> Iterator[t.Hypothesis]:
    """A matrix whose eigenvalues are numbered, or that is ordered, is symmetric unless the text says otherwise."""
    if not any(name.shape[0] == name.shape[1] != t.ONE or len(name.ranges) == 2 for name in own):
        return
    claims = (reading.claim, *(item.claim for item in t.relevant(reading.context, reading.claim)))
    nodes = list(walk(*claims))
    ordered = [order.larger - order.smaller for node in nodes if (order := t.as_order(node))]
    parts = list(walk(*ordered, *(node.matrix for node in nodes if isinstance(node, t.Eigenvalue))))
    used, turned = (
        {each.name for each in terms if isinstance(each, t.Use)}
        for terms in (parts, (node.operand for node in nodes if isinstance(node, t.Transpose)))
    )
    for name, symbol in own.items():
        said = symbol.note.adjectives
        usual = "symmetric" not in symbol.note.denied and said.isdisjoint(("symmetric", "arbitrary", *_ASYMMETRIC))
        if name in used - turned and usual and (hypothesis := _hypothesis(name, symbol, "symmetric")):
            yield hypothesis


def with_stated(reading: Reading, symbols: Symbols) -> Reading:
    """Laws make their names independent. Where the text does not say that they are, that is a condition."""
    own, lawful = _in_play(reading, symbols), _lawful(reading)
    found = [
        hypothesis
        for name, symbol in own.items()
        for adjective in sorted(symbol.note.adjectives)
        if not (adjective == "iid" and name in lawful) and (hypothesis := _hypothesis(name, symbol, adjective))
    ]
    found += _symmetric(reading, own)
    random, supposed, ancestors = [name for name in own if name.random], [], _ancestors(reading)
    for a, b in combinations(random, 2):
        label = f"{own[a].key.latex()} and {own[b].key.latex()} are independent"
        if a in ancestors.get(b, ()) or b in ancestors.get(a, ()):
            continue
        if {a, b} <= lawful:
            common = ", ".join(own[name].key.latex() for name in own if name in ancestors[a] & ancestors[b])
            supposed += [label + f" given {common}" * bool(common)] * (not _independence(own[a], own[b]))
        elif _independence(own[a], own[b]):
            found.append(t.Hypothesis(label, t.Independent((a, b))))
    for name in (name for name in random if name in lawful and name.ranges):
        if own[name].note.adjectives.isdisjoint({"independent", "iid"}):
            supposed.append(f"the {own[name].key.latex()} are independent")
    supposed += ["its series converges"] * _may_diverge(reading.claim, (*reading.context, *found))
    guesses = (*reading.guesses, *(item.label for item in found))
    return replace(
        reading, context=(*reading.context, *found), guesses=guesses, conditions=(*reading.conditions, *supposed)
    )


def _may_diverge(claim: t.Claim, context: t.Context) -> bool:
    """Whether it sums a power series with no factorial in closed form, and nothing but a sign bounds the base."""
    sums = [node for node in walk(claim) if isinstance(node, t.Reduce) and node.upper == t.INFINITY]
    if len(sums) != 1 or any(
        isinstance(node, t.Apply) and node.function in ("factorial", "gamma") for node in walk(sums[0])
    ):
        return False
    powers = (node for node in walk(sums[0]) if isinstance(node, t.Pow) and sums[0].variable in node.exponent.free)
    bounded = t.free_names(
        *(
            node
            for item in context
            for node in walk(item.claim)
            if isinstance(node, t.Relation) and node.sign != "=" and t.ZERO not in (node.left, node.right)
        )
    )
    return any(node.base.free and bounded.keys().isdisjoint(node.base.free) for node in powers)


def denies_independence(reading: Reading, symbols: Symbols) -> bool:
    """Whether the laws in a reading make independent what the text says is not."""
    own = {name: symbol for name, symbol in _in_play(reading, symbols).items() if name in _lawful(reading)}
    return any(name.ranges and "independent" in symbol.note.denied for name, symbol in own.items()) or any(
        _independence(a, b) is False for a, b in combinations(own.values(), 2)
    )


def routine(
    reading: Reading, symbols: Symbols, sizes: Sequence[t.Name], transposed: Set[Key], solved: Set[Key] | None
) -> t.Context:
    """The conditions that the text does not deny. The names in `transposed` are evidently not symmetric.

    `solved` are the unknowns of an equation that is being solved, whose other names may be nonzero.
    """
    own, claim = _in_play(reading, symbols), reading.claim
    nodes = [
        node for each in (claim, *(item.claim for item in t.relevant(reading.context, claim))) for node in walk(each)
    ]
    signed = {name for node in nodes for part in _sign_dependent(node) for name in part.free}
    summed = any(isinstance(node, t.Reduce) for node in nodes)
    weights = next((name for name in own if len(name.ranges) == 1 and name.shape == t.SCALAR), None)
    found: list[t.Hypothesis] = []
    for name, symbol in own.items():
        note, scalar = symbol.note, name.shape == t.SCALAR and not name.random
        free = "arbitrary" not in note.adjectives
        wanted = [*sorted(note.former)] if free else []
        if (
            name.shape[0] == name.shape[1] != t.ONE
            and free
            and symbol.key not in transposed
            and note.adjectives.isdisjoint(_ASYMMETRIC)
        ):
            wanted += [
                "symmetric",
                *["positive-definite"] * ((name in signed or solved is not None) and "symmetric" not in note.denied),
            ]
        wanted += ["symmetric"] * (free and len(name.ranges) == 2)
        if scalar and name in signed and free and note.adjectives.isdisjoint({"negative", "either-sign", "complex"}):
            wanted.append("positive")
        elif scalar and solved is not None and symbol.key not in solved:
            wanted.append("nonzero")
        if (
            summed
            and (letter(symbol.key.base) in _WEIGHTS or (name is weights and _loses_sum(claim)))
            and free
            and "normalised" not in note.denied
        ):
            wanted.append("simplex")
        if name.random and "independent" not in note.denied and name not in _lawful(reading):
            wanted.append("iid")
        offered = (adjective for adjective in dict.fromkeys(wanted) if adjective not in note.denied | note.adjectives)
        found += filter(None, (_hypothesis(name, symbol, adjective) for adjective in offered))
    return (*found, *_independent(own, _lawful(reading)), *_dimensions(claim, own, sizes))


def _loses_sum(claim: t.Claim) -> bool:
    sums = [sum(isinstance(node, t.Reduce) for node in walk(side)) for side in claim.children]
    return len(set(sums)) > 1


def _dimensions(claim: t.Claim, own: Symbols, sizes: Sequence[t.Name]) -> Iterator[t.Hypothesis]:
    """A count that is the size of nothing may be the dimension that a determinant or a trace depends on."""
    nodes = list(walk(claim))
    arrays = [node.args[0] for node in nodes if isinstance(node, t.Det | t.Trace)]
    unknown = list(dict.fromkeys(name for array in arrays for name in array.shape[0].free if name in sizes))
    taken = t.free_names(*(size for name in claim.free for size in name.sizes))
    powers = t.free_names(*(node.exponent for node in nodes if isinstance(node, t.Pow) and t.PI in walk(node.base)))
    counts = [
        name
        for name in claim.free
        if name not in taken and name not in sizes and (name in powers or name.within == POSITIVE)
    ]
    for size, count in zip(
        unknown, [name for name in counts if not (name.ranges or name.inputs) and name.shape == t.SCALAR], strict=False
    ):
        array = next((symbol.key.latex() for name, symbol in own.items() if size.use in name.shape), "its matrix")
        yield t.Hypothesis(f"the size of {array} is {count.latex}", t.Relation(count.use, "=", size.use))


def _independent(own: Symbols, lawful: Set[t.Name]) -> Iterator[t.Hypothesis]:
    random = [name for name in own if name.random]
    known = [_independence(own[a], own[b]) for a, b in combinations(random, 2)]
    if None in known and False not in known and not lawful >= set(random):
        yield t.Hypothesis(
            f"{', '.join(own[name].key.latex() for name in random)} are independent", t.Independent(tuple(random))
        )


def _sign_dependent(node: t.Node) -> tuple[t.Node, ...]:
    """The parts whose signs may decide whether a step holds."""
    match node:
        case t.Apply("log" | "sqrt" | "gamma" | "abs" | "sign" | "max" | "min", arguments):
            return arguments
        case t.Pow(base, exponent):
            power = exponent.operand if isinstance(exponent, t.Neg) else exponent
            return () if isinstance(power, t.Number) and power.value.denominator == 1 else (base,)
        case t.Relation(_, "<" | "<=" | ">" | ">=") | t.Integral() | t.Limit() | t.Norm() | t.At() | t.Spectral():
            return (node,)
    return ()
