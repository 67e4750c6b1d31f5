"""A binder over a region that is not read, as a reduction over a finite table of arbitrary points.

Binders with the same region share a table. What holds for every table holds for the region, if limits and integrals
may be exchanged and no inequality is strict.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from typing import Literal, NamedTuple

from msgspec import Struct, field
from msgspec.structs import replace

from derivations.latex.errors import Unreadable
from derivations.latex.heads import Head, latex_of
from derivations.latex.meaning.algebra import counter
from derivations.latex.meaning.attempt import POSITIVE, Again, Attempt
from derivations.latex.meaning.moving import Move, is_kin, is_outside
from derivations.latex.meaning.names import check_untied, kindred, lookup
from derivations.latex.meaning.regions import Region
from derivations.latex.meaning.sizes import meet, shifted
from derivations.latex.meaning.spelling import latex, words
from derivations.latex.meaning.stand_ins import Key, Kind, Template, kinds, registry, stand_in, state, stem, template
from derivations.latex.scope import Binding
from derivations.latex.syntax import Scripted, Symbol, Syntax, base_text, descend, scripted
from derivations.latex.tokens import Token
from derivations.terms import (
    INFINITY,
    ONE,
    SCALAR,
    ZERO,
    Claim,
    Hypothesis,
    Indicator,
    Mul,
    Name,
    Node,
    Range,
    Reduce,
    Relation,
    Term,
    Trait,
    Use,
    free_names,
    walk,
)
from derivations.terms.build import size

Measure = Literal["set", "volume", "signed", "law"]
Operation = Literal["sum", "product", "max", "min"]
_MEASURES = (r"\mu", r"\nu", r"\mathbb{P}")  # as in dP, which may name no variable
MIN_RANKED = 5  # points beyond the first, so that a small change to a body changes their order


class Axis(NamedTuple):
    variable: Name
    span: Range


class Table(Struct):
    attempt: Attempt
    region: Region
    measure: Measure
    place: Template  # of the region
    latex: str
    held: Sequence[Term] = ()  # what a mean is conditional on
    extreme: bool = False  # whether it is for a maximum or a minimum
    outer: Sequence[Name] = ()  # the variables of the binders around it
    indices: list[Name] = field(default_factory=list)  # its integer variables
    variables: list[Term | Name] = field(default_factory=list)  # the others; a function by its name
    ends: list[Term] = field(default_factory=list)
    sizes: list[Name] = field(default_factory=list)  # that its variables hide
    row: Use = field(default_factory=lambda: counter("k"))

    # Binding

    def bind(self) -> None:
        attempt = self.attempt
        self.ends += map(attempt.term, self.region.ends)
        for node in self.region.variables:
            self._bind(scripted(node))
        for text in self.region.loose if self.measure != "law" else ():
            found = lookup(attempt, letter := Scripted(Symbol(Token(text))))
            if _is_index(found.binding if found else None, letter) and not (found and found.binding.kind == "size"):
                self._bind(letter)

    def _bind(self, node: Scripted) -> None:
        if (declared := lookup(self.attempt, node)) and declared.binding.name.field == "complex":
            raise Unreadable(
                f"{declared.binding.name.latex} is complex, and is not read as the variable of {self.latex}"
            )
        attempt, head = self.attempt, Head.of(node)
        found = lookup(attempt, node) or kindred(attempt, node)
        binding = found.binding if found else None
        if binding and (binding.values is not None or binding.variables):
            raise Unreadable(f"{latex_of(node)} belongs to a distribution")
        if _is_index(binding, node) and not (found and any(found.match)):
            is_size = binding is not None and binding.kind != "index" and binding.name.within == POSITIVE
            self.sizes += [binding.name] if binding and is_size else []
            seen = binding and not is_size and attempt.scope.is_seen(binding.name)
            self.indices.append(binding.name if binding and seen else Name(latex_of(node), field="integer"))
            attempt.local.insert(0, Binding(head, self.indices[-1], "index"))
            return
        if found and any(found.match):
            self.variables.append(found.binding.name if found.binding.name.inputs else attempt.term(node))
            return
        binding = replace(binding, head=head) if binding else Binding(head, Name(latex_of(node)))
        attempt.local.insert(0, binding)
        self.variables.append(binding.name if binding.name.inputs else binding.name.use)

    # Points

    def _made(self, kind: Kind, role: object, *arguments: Term, like: Term = ONE) -> Use:
        text = (self.measure, self.place.text, role)
        return stand_in(self.attempt, kind, text, self.latex, arguments, like.shape)

    def _size(self) -> Term:
        key = Key("region", (self.measure, self.place.text))
        return registry(self.attempt.scope).setdefault(key, size(f"|{self.latex}|").name).use

    def _span(self, position: int) -> Range | None:
        """The range that holds an integer variable: that of what it indexes, here or under another binder."""
        attempt, name = self.attempt, self.indices[position]
        known, key = registry(attempt.scope), Key("region", (self.place.text, position))
        spans = [span for span in attempt.spans_of(name) if not self._is_unusable(span)]
        names = {binding.name for binding in (*attempt.scope, *attempt.memory.implicit.values())}
        if key in known and not names >= free_names(*known[key].sizes).keys():
            del known[key]  # it is from a copy of the scope that has other sizes
        if spans and key not in known and names >= free_names(*meet(spans)).keys():
            known[key] = Name(name.latex, field="integer", within=meet(spans))
            raise Again
        return meet(spans) if spans else known[key].within if key in known else None

    def _is_unusable(self, span: Range) -> bool:
        return INFINITY in span or any(binding.name in free_names(*span) for binding in self.attempt.local)

    def _axes(self) -> list[Axis]:
        spans = [(name, self._span(position)) for position, name in enumerate(self.indices)]
        axes = [Axis(name, span) for name, span in spans if span]
        whole = len(axes) == len(spans) == len(self.region.variables) > 0 and not self.region.loose
        return axes if whole else [Axis(self.row.name, (ONE, self._size())), *axes]

    def _move(self, axes: Sequence[Axis], bodies: Sequence[Term]) -> Move:
        attempt, at = self.attempt, [axis.variable.use for axis in axes]
        free = [name.use for name in self.indices if name.use not in at]
        if any(attempt.spans.get(use.name) or _is_limit(use.name, bodies) for use in free):
            raise Unreadable(f"nothing bounds the index of {self.latex}")
        if not free_names(*bodies).keys().isdisjoint(self.sizes):
            raise Unreadable(f"{self.sizes[0].latex} is bound here, and is the size of what it acts on")
        points: dict[Term, Term] = {
            variable: self._made("region", position, *at, like=variable)
            for position, variable in enumerate((*free, *self.variables))
            if isinstance(variable, Term)
        }
        roles, unsure = kinds(attempt.scope), self._unsure(bodies)
        letters = [*(latex_of(scripted(node)) for node in self.region.variables), *self.region.loose]

        def varies(name: Name) -> bool:
            if roles.get(name, "letter") not in ("letter", "state") or name in self.indices:
                return False
            if name.field == "integer" and not name.random:
                return False
            return name in unsure or name in self.variables or any(is_kin(name, letter) for letter in letters)

        def moved(use: Use) -> Term:
            if use.name in self.variables and self.region.is_set and not use.indices:  # a function, under any name
                return self._made("moved", self.variables.index(use.name), *at, *use.arguments, like=use)
            outcome = [state(attempt)] if self.measure == "law" else []
            role = use.name, tuple(letters) if self.region.is_set else ()
            return self._made("moved", role, *at, *use.indices, *use.arguments, use, *outcome, like=use)

        def held(node: Node) -> bool:
            if self.ends and is_outside(node, *self.ends):
                return True
            return node in self.held or (not self.region.variables and self._is_own(node, at))

        def equal(left: Term, right: Term) -> Term:
            return stand_in(attempt, "member", "=", self.latex, (left, right))

        move = Move(points, varies, moved, held, equal, averages=self.measure == "law")
        if self._needs_motion(bodies) and not any(axis.variable in free_names(*map(move.of, bodies)) for axis in axes):
            unsure |= {name for name in free_names(*bodies) if name not in self.outer}
            move.done.clear()
        for name in filter(varies, free_names(*bodies)):
            check_untied(attempt, name, *bodies)
        return move

    def _unsure(self, bodies: Sequence[Term]) -> set[Name]:
        """What may vary beyond the variables: a function without its argument, and under a mean what is random."""
        attempt, named = self.attempt, bool(self.region.variables)
        names = set(attempt.memory.timed)
        if self.measure != "law":
            return names
        names |= {name for name in free_names(*bodies) if name.random and not (named and name in self.outer)}
        if not named:
            names |= {binding.name for binding in attempt.memory.implicit.values() if binding.kind == "default"}
        listed = any(stem(name.latex) == stem(letter) for name in names for letter in self.region.loose)
        if not named and not listed and self.region.where is not None:  # as in E_q, where q may be a law of anything
            uses = [node for node in walk(*bodies) if isinstance(node, Use)]
            names |= {use.name for use in uses if use.indices and not use.arguments}
            names |= {name for name in free_names(*(x for use in uses for x in use.arguments)) if not name.inputs}
        return names

    def _needs_motion(self, bodies: Sequence[Term]) -> bool:
        """Whether a body that does not show the variables must still depend on them, as in sup_w L."""
        if self.measure == "set":
            return self.extreme
        letters = [base_text(node) for node in self.region.variables]
        if not letters or (self.measure != "law" and any(text.isupper() or text in _MEASURES for text in letters)):
            return True
        return not any(isinstance(node, Use) and node.arguments for node in walk(*bodies))

    def _is_own(self, node: Node, at: Sequence[Term]) -> bool:
        """Whether this is a mean under the same law and condition, which is fixed under another."""
        if self.measure != "law" or not isinstance(node, Reduce) or not isinstance(node.body, Mul):
            return False
        return len(at) == 1 and node.body.left == self._weight([node.variable.use])

    # Reducing

    def _weight(self, at: Sequence[Term]) -> Use:
        weight = self._made("law" if self.measure == "law" else "region", "weight", *at, *self.place.arguments)
        hypothesis = Hypothesis(f"the weights of {self.latex} are positive", Trait(weight.name, "positive"))
        if self.measure != "signed" and hypothesis not in (*self.attempt.hypotheses, *self.attempt.scope.hypotheses):
            self.attempt.hypotheses.append(hypothesis)
        return weight

    def _membership(self, axes: Sequence[Axis]) -> Claim | None:
        """Which points are in the set. All are, if the table is its own and nothing can change it."""
        where, arguments = self.region.where, self.place.arguments
        fixed = all(name not in self.outer and not name.random for name in free_names(*arguments))
        plain = where is None or (isinstance(where, Symbol) and len(arguments) < 2 and fixed)
        if plain and [axis.variable for axis in axes] == [self.row.name]:
            return None
        return self._made("member", "", *(axis.variable.use for axis in axes), *arguments) > ZERO

    def _over(self, operation: Operation, axes: Sequence[Axis], body: Term) -> Term:
        where = self._membership(axes) if self.measure == "set" else None
        for index, span in reversed(axes):
            body, where = Reduce(operation, index, *span, body, where), None
        return body

    def shows(self, term: Term) -> bool:
        """Whether a term changes with the variables."""
        axes = self._axes()
        moved = replace(self, extreme=False)._move(axes, [term]).of(term)
        return any(axis.variable in moved.free for axis in axes)

    def reduced(self, operation: Operation, body: Term) -> Term:
        """The sum, product, maximum or minimum over a set, or else the integral or the mean."""
        axes = self._axes()
        body = self._move(axes, [body]).of(body)
        if self.measure == "set":
            return self._over(operation, axes, body)
        weight = self._weight([axis.variable.use for axis in axes])
        total = self._over("sum", axes, Mul(weight, body))
        return total / self._over("sum", axes, weight) if self.measure == "law" else total

    def best(self, sign: Literal["<", ">"], body: Term) -> Term:
        """Where the body is least or greatest: some function of the order in which it puts the points."""
        (index, span), *others = self._axes()
        if not body.is_scalar or others:
            raise Unreadable("only a scalar is ranked, over one index or over real points")
        span, other = (ONE, shifted(span[1], MIN_RANKED)) if index is self.row.name else span, counter("l")
        here = self._move([Axis(index, span)], [body]).of(body)
        there = Move({index.use: other}, lambda _: False, lambda use: use, lambda _: False).of(here)
        ahead = Indicator(Relation(there, sign, here))
        rank = Reduce("sum", other.name, *span, ahead, Relation(other, "!=", index.use))
        kin = (name for name in body.free if stem(name.latex) in self.region.loose)
        shapes = [variable.shape for variable in (*self.variables, *kin)]
        like = Name("", next((shape for shape in shapes if shape != SCALAR), SCALAR)).use
        return Reduce("sum", index, *span, self._made("rank", "", index.use, rank, *self.place.arguments, like=like))


def _is_index(binding: Binding | None, node: Scripted) -> bool:
    return binding.name.field == "integer" if binding else base_text(node) in tuple("ijklmn")


def _is_limit(name: Name, bodies: Sequence[Term]) -> bool:
    """Whether an integer is a size or the end of a sum, where a real point cannot stand."""
    ends = (end for node in walk(*bodies) if isinstance(node, Reduce) for end in (node.lower, node.upper))
    return name in free_names(*ends, *(end for other in free_names(*bodies) for end in other.sizes))


def table(attempt: Attempt, region: Region, measure: Measure, given: Sequence[Syntax] = ()) -> Table:
    """The table of a region, whose variables are not yet bound. A mean may be `given` some conditions."""
    names = [words(node) for node in region.variables]
    if region.where is None:  # all the values of x, or of each x_t
        places = [Template(("all", *(text for name in names for text in name)), _indices_in(attempt, names))]
    else:
        places = [template(attempt, region.where, bound=() if region.is_set else names)]
        places.append(Template((str(len(names)),) if region.is_set else tuple(map(latex, names)), ()))
        if not region.is_set and any(words(node) in names for node in descend(region.where)):
            places.append(Template((), _indices_in(attempt, names)))  # q(z_i) may be another law for each i
    places += [template(attempt, part) for part in given]
    text = tuple(text for place in places for text in (*place.text, ";"))
    place = Template(text, tuple(argument for place in places for argument in place.arguments))
    shown = [words(part) for part in (*([region.where] if region.where else region.variables), *given)]
    outer = [binding.name for binding in attempt.local]
    return Table(attempt, region, measure, place, ", ".join(map(latex, shown)), outer=outer)


def _indices_in(attempt: Attempt, names: Sequence[Sequence[str]]) -> tuple[Term, ...]:
    """The indices in the scripts of some variables, with which their ranges may change."""
    found = (lookup(attempt, Scripted(Symbol(Token(text)))) for name in names for text in name[1:])
    return tuple(each.binding.name.use for each in found if each and each.binding.kind == "index")


@contextmanager
def bound(attempt: Attempt, makers: Sequence[Callable[[], Table]]) -> Iterator[list[Table]]:
    """Nested tables, outermost first, with their variables in scope."""
    tables = []
    with attempt.binding():
        for make in makers:
            tables.append(make())
            tables[-1].bind()
        yield tables


def nested(tables: Sequence[Table], operation: Operation, body: Term) -> Term:
    return reduce(lambda inner, each: each.reduced(operation, inner), reversed(tables), body)


def series(attempt: Attempt, value: Term) -> Term:
    """An infinite sum or product, cut off after an arbitrary number of terms."""
    if not isinstance(value, Reduce) or value.operation in ("max", "min") or value.upper != INFINITY:
        return value
    if INFINITY in walk(value.lower):
        raise Unreadable("a series without a first term is not read")
    length = registry(attempt.scope).setdefault(Key("region", POSITIVE), size(r"\infty").name).use
    return Reduce(value.operation, value.variable, value.lower, value.lower + length - ONE, value.body, value.where)
