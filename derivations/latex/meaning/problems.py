"""What is optimised, over which variables and under which constraints, from the ways in which texts write it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from derivations.latex.errors import Unreadable
from derivations.latex.heads import TRANSPOSES, latex_of
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.meaning.names import kindred, lookup, own_scripts
from derivations.latex.meaning.regions import is_variable
from derivations.latex.meaning.sets import named_set
from derivations.latex.meaning.spelling import words
from derivations.latex.meaning.stand_ins import alike
from derivations.latex.meaning.tabled import OPERATIONS, operator_name
from derivations.latex.parse import parse
from derivations.latex.syntax import (
    Bracket,
    Chain,
    Item,
    Listing,
    Scripted,
    Sum,
    Symbol,
    Syntax,
    base_text,
    descend,
    items_of,
    parts_of,
    product_of,
    scripted,
)
from derivations.latex.tokens import texts
from derivations.terms import ONE

_EXTREMES = ("max", "min", "sup", "inf")
_SUCH_THAT = (":", r"\mid")


class Problem(Struct, frozen=True):
    """As it is written."""

    operation: Literal["min", "max"]
    is_arg: bool
    operator: Scripted
    objective: tuple[Item, ...]
    head: tuple[Syntax, ...]  # the clauses that name the variables, if they stand apart
    clauses: tuple[Syntax, ...]

    @property
    def sign(self) -> str:
        return "arg " * self.is_arg + operator_name(self.operator).removeprefix("arg")


def _cut(node: Syntax) -> tuple[tuple[Syntax, ...], tuple[Syntax, ...]]:
    """The parts of a list before its "such that", and those after it. Without one, all are after."""
    if not isinstance(node, Listing):
        return (), (node,)
    cut = next((n for n, sign in enumerate(node.separators, 1) if sign in _SUCH_THAT), 0)
    return node.parts[:cut], node.parts[cut:]


def posed(items: Sequence[Item]) -> Problem | None:
    """The problem that opens a product, if one does."""
    is_arg = operator_name(items[0].node).startswith("arg")
    operator, *rest = items[operator_name(items[0].node) == "arg" :] or items
    name, written = operator_name(operator.node).removeprefix("arg"), scripted(operator.node)
    if name not in _EXTREMES or not rest:
        return None
    head, clauses = _cut(parse(written.sub)) if written.sub else ((), ())
    if isinstance(first := rest[0].node, Bracket) and not rest[1:] and len((parts := _cut(first.body))[0]) == 1:
        head, clauses, rest = head or clauses, (*(clauses if head else ()), *parts[1]), [Item("", parts[0][0])]
    if not head and not clauses:
        return None
    operation: Literal["min", "max"] = "min" if OPERATIONS[name] == "min" else "max"
    return Problem(operation, is_arg, written, (rest[0]._replace(operator=""), *rest[1:]), head, clauses)


def constrained(node: Syntax) -> Syntax | None:
    r"""`\min_x f(x) : C`, as `\min_x \{f(x) : C\}`."""
    if not isinstance(node, Listing) or node.separators[0] != ":":
        return None
    first, *later = node.parts[0].terms if isinstance(node.parts[0], Sum) else (("+", node.parts[0]),)
    items = items_of(first[1])
    count = 1 + (operator_name(items[0].node) == "arg")
    if (
        first[0] != "+"
        or not items[count:]
        or operator_name(items[count - 1].node).removeprefix("arg") not in _EXTREMES
    ):
        return None
    objective = Sum((("+", product_of(items[count:])), *later))
    return product_of([*items[:count], Item("", Bracket(r"\{", replace(node, parts=(objective, *node.parts[1:]))))])


def is_discrete(attempt: Attempt, problem: Problem) -> bool | None:
    """Whether it runs over an index, as far as its subscript shows."""
    first = next((each for each in (*problem.head, *problem.clauses) if isinstance(each, Chain)), None)
    if problem.operator.sup or not problem.operator.sub:
        return bool(problem.operator.sup)
    if first and first.signs == (r"\in",):
        where = first.sides[1]
        if named_set(attempt, where, "finite set"):
            return True
        listed = isinstance(where, Bracket) and (where.kind == r"\{" or not parts_of(where.body)[1:])
        return None if listed or base_text(where) in (r"\mathbb{N}", r"\mathbb{Z}") else False
    subject = (*problem.head, *problem.clauses)[0]
    subject = subject.sides[len(subject.sides) > 2] if isinstance(subject, Chain) else subject
    if not is_variable(subject):
        return False
    inside = [part for item in problem.objective for part in descend(item.node)]
    scripts = {text for part in inside if isinstance(part, Scripted) for text in texts(part.sub + part.sup)}
    if found := lookup(attempt, scripted(subject)):
        real = found.binding.name.field == "real" and not found.binding.values
        return False if real and (base_text(subject) not in scripts or found.binding.name.shape != (ONE, ONE)) else None
    ends = (lookup(attempt, scripted(side)) for side in (first.sides if first else ()) if base_text(side))
    counted = any(found.binding.name.field == "integer" for found in ends if found) or (first and "=" in first.signs)
    return False if first and not (counted or base_text(subject) in (*"ijklmn", *scripts)) else None


def shows(attempt: Attempt, node: Syntax, letters: set[str]) -> bool:
    """Whether a term has one of the letters, or a name defined by one, without binding it itself."""
    own = (words(part) for part in descend(node) if operator_name(part).removeprefix("arg") in OPERATIONS)
    free = letters.difference(*own)
    names = (name for text in words(node) for binding in alike(attempt, text) for name in binding.name.free)
    return not free.isdisjoint((*words(node), *(name.latex for name in names)))


def whole_name(attempt: Attempt, node: Syntax) -> Scripted:
    """The name as a variable: without a power, and without the index of an entry or of a member that is not bound."""
    written = scripted(node)
    if not (found := lookup(attempt, written) or kindred(attempt, written)):
        return own_scripts(written)
    bound = {binding.head.base for binding in attempt.local}
    if found.match.indices and all(
        set(texts(index)) <= bound or index[0].text.isdigit() for index in found.match.indices
    ):
        return own_scripts(written)
    base = (
        Symbol(written.base.token.spelt(found.binding.head.base)) if isinstance(written.base, Symbol) else written.base
    )
    plain = not (found.match.sub or found.match.indices)
    return Scripted(
        base, written.sub if plain else (), written.sup if found.binding.head.sup else (), found.binding.head.primes
    )


def _names(attempt: Attempt, node: Syntax) -> Iterator[Scripted]:
    scripted_bases = {id(part.base) for part in descend(node) if isinstance(part, Scripted)}
    yield from (
        whole_name(attempt, part) for part in descend(node) if is_variable(part) and id(part) not in scripted_bases
    )


def _moving(attempt: Attempt, problem: Problem, side: Syntax) -> list[Scripted]:
    """The likeliest names to vary in one side of a constraint."""

    def unlikeliness(name: Scripted) -> tuple[bool, bool]:
        found, letter = lookup(attempt, name), {base_text(name)}
        elsewhere = all(shows(attempt, each, letter) or problem.operator in descend(each) for each in attempt.sides)
        return bool(attempt.sides) and elsewhere, bool(found and found.binding.name.shape[1] != ONE)

    def may_vary(name: Scripted) -> bool:
        found = lookup(attempt, name)
        fixed = found and (
            found.binding.name.field != "real" or found.binding.name.inputs or found.binding.name.body is not None
        )
        return not fixed and latex_of(name) in written and not (found and found.binding in attempt.local)

    inside = [name for item in problem.objective for name in _names(attempt, item.node)]
    defined = (found.binding.name for name in inside if (found := lookup(attempt, name)))
    written = {*map(latex_of, inside), *(name.latex for each in defined for name in each.free)}
    names = {latex_of(name): name for name in _names(attempt, side) if may_vary(name)}.values()
    return [name for name in names if unlikeliness(name) == min(map(unlikeliness, names))]


def variables(attempt: Attempt, problem: Problem) -> list[Scripted]:
    """Those that are named before "such that"; or else, for each constraint that has none yet, the one in it."""
    found: dict[str, Scripted] = {}
    for clause in problem.head or problem.clauses:
        if not isinstance(clause, Chain):
            sides: Sequence[Syntax] = parts_of(clause.body) if isinstance(clause, Bracket) else [clause]
        elif not found.keys().isdisjoint(map(latex_of, _names(attempt, clause))) and not is_variable(clause.sides[0]):
            continue
        else:
            sides = clause.sides[:-1] if set(clause.signs) == {"="} else [clause.sides[len(clause.sides) > 2]]
        for side in sides:
            if not is_variable(side) and not isinstance(clause, Chain):
                raise Unreadable(f"{problem.sign} is read over names, and not over functions or other terms")
            names = [whole_name(attempt, side)] if is_variable(side) else _moving(attempt, problem, side)
            if not names and isinstance(clause, Chain):
                names = _moving(attempt, problem, clause)
            if len(names) != 1:
                raise Unreadable(f"it is not clear what {problem.sign} varies; name it, as in \\min_{{x : Ax = b}}")
            found.setdefault(latex_of(names[0]), names[0])
    return list(found.values())


def real_letters(attempt: Attempt, items: Sequence[Item]) -> set[str]:
    """Those of the real variables of the problems that open a product."""
    with suppress(Unreadable):
        if (problem := posed(items)) and not is_discrete(attempt, problem):
            named = [
                each
                for each in variables(attempt, problem)
                if is_discrete(attempt, problem) is False or _is_real(attempt, each)
            ]
            return {*map(base_text, named), *real_letters(attempt, problem.objective)}
    return set()


def _is_real(attempt: Attempt, name: Scripted) -> bool:
    found = lookup(attempt, name)
    return found.binding.name.field == "real" if found else base_text(name) not in "ijklmn"


def looks_like_array(problem: Problem, name: Scripted) -> bool:
    """Whether an undeclared variable is bold, or stands in a norm, an inner product or a transpose."""
    nodes = (
        part
        for each in (*problem.head, *problem.clauses, *(item.node for item in problem.objective))
        for part in descend(each)
    )
    around = (
        part
        for part in nodes
        if (isinstance(part, Bracket) and part.kind in (r"\|", r"\langle"))
        or (isinstance(part, Scripted) and part.sup and part.sup[-1].text in TRANSPOSES)
    )
    return r"\mathbf" in base_text(name) or any(base_text(name) in words(part) for part in around)
