"""Finds a short run of lines from one side to the other, and has the kernel prove each.

One attempt is greedy. It makes the first move of the table that applies to either side, and leaves alone what the sides
have in common for as long as it can. Further attempts each go without some move that an earlier one made.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from functools import lru_cache
from itertools import combinations, product

from msgspec import Struct
from msgspec.structs import replace

from derivations import terms as t
from derivations.lessons.working import moves
from derivations.lessons.working.algebra import inside, key, kinds_in, parts_of, size, unsigned, zero
from derivations.lessons.working.moves.equations import substitutions, unfoldings
from derivations.lessons.working.rewriting import Changes, Facts, Move, Scene, rewritten
from derivations.terms import Context, Relation, Sign, Term

MAX_MOVES, MAX_ATTEMPTS = 24, 24
SHORT_ENOUGH = 3  # moves, so that no shorter route is looked for
MAX_SIZE, MAX_DEPTH = 160, 4  # of a line on the way, in symbols and in nested sums
MAX_EFFORT, TOTAL_EFFORT = 20_000, 100_000  # for a claim and for a step, in symbols on which a move is tried
BOUND_WORK = 15_000  # the kernel's, to see whether a move bounds in the right direction
MAX_REPEATS = 3  # of one hypothesis
REVERSED: dict[Sign, Sign] = {"=": "=", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}


class Link(Struct, frozen=True):
    """A move that was made."""

    before: Term
    after: Term
    move: Move
    changes: Changes


class Route(Struct, frozen=True):
    """The moves made on each side, and whether they end in the same term."""

    left: list[Link]
    right: list[Link]
    meets: bool
    detours: int = 0  # the moves that it avoids

    @property
    def cost(self) -> float:
        lines = sum(link.move.cost + size(link.after) / 20 for link in (*self.left, *self.right))
        return lines + len(self.right) / 4 + self.detours / 2


@lru_cache(maxsize=1024)
def _keys(term: Term) -> frozenset[str]:
    return frozenset(map(unsigned, parts_of(term))) | {"0"}


class Router:
    """Looks for routes under one step's facts. The `hypotheses` are those to substitute."""

    def __init__(self, facts: Facts, hypotheses: Context) -> None:
        self.facts, self.hypotheses = facts, hypotheses
        self.substitutions = [pair for each in hypotheses for pair in substitutions(each, Scene(facts, t.ZERO))]
        self.effort = 0
        self._links: dict[object, Link | None] = {}

    def routes(
        self, claim: Relation, arrived: Callable[[Term], bool] | None = None, without: Iterable[Move] = ()
    ) -> Iterator[Route]:
        """Routes that meet, best first, and then those that do not. A left side that has `arrived` meets too."""
        usual = self._table(claim) + moves.SQUARES * bool(arrived)
        found: list[Route] = []
        pending, seen, start = deque([frozenset(without)]), set[frozenset[Move]](), self.effort
        if any(isinstance(x, t.Div) and isinstance(x.denominator, t.Add | t.Pow) for x in t.walk(claim)):
            pending.append(pending[0] | moves.PIECEMEAL)
        while pending and len(found) < MAX_ATTEMPTS and (self.effort - start < MAX_EFFORT or len(found) < 2):
            banned = pending.popleft()
            most = min((len(each.left + each.right) for each in found if each.meets), default=MAX_MOVES)
            route = replace(self._attempt(claim, usual, banned, arrived, most), detours=len(banned))
            best = min((each.cost for each in found if each.meets), default=float("inf"))
            found.append(route)
            if route.meets and len(route.left + route.right) <= SHORT_ENOUGH:
                break
            if route.meets and route.cost < best:
                pending = deque(each for each in pending if each >= moves.PIECEMEAL)
            elif best < float("inf"):
                continue
            made = {link.move: None for link in (*route.left, *route.right) if link.move not in moves.TIDYING}
            for move in sorted(made, key=lambda move: (not move.source, not move.bound)):
                if (more := banned | {move}) not in seen:
                    seen.add(more)
                    pending.append(more)
        yield from sorted((each for each in found if each.meets), key=lambda route: route.cost)
        yield from (each for each in found if not each.meets)

    def first(self, claim: Relation) -> Route:
        return self._attempt(claim, self._table(claim), set(), None)

    def simplified(self, term: Term, arrived: Callable[[Term], bool] | None = None) -> list[Link]:
        """The moves on a term when there is no other side to reach."""
        claim = Relation(term, "=", zero(term.shape))
        return self._attempt(claim, self._table(claim), set(), arrived).left

    def without(self, hypothesis: t.Hypothesis) -> Router:
        return Router(self.facts, tuple(each for each in self.hypotheses if each != hypothesis))

    def _table(self, claim: Relation) -> list[Move]:
        bounded = claim.sign != "="
        forwards, backwards, solved = (
            [move for own, move in self.substitutions if own == way and (bounded or not move.bound)]
            for way in ("forwards", "backwards", "solved")
        )
        definitions = unfoldings(claim, *(each.claim for each in self.hypotheses))
        first = [*forwards, *moves.TIDYING, *moves.RULES, *definitions, *backwards]
        return [*first, *moves.BOUNDS * bounded, *moves.ALGEBRA, *solved]

    def _attempt(
        self,
        claim: Relation,
        usual: Sequence[Move],
        avoided: Set[Move],
        arrived: Callable[[Term], bool] | None,
        most: int = MAX_MOVES,
    ) -> Route:
        """A hypothesis that is `avoided` is put off for as long as possible, and any other such move is not made."""
        tables = [[move for move in table if move not in avoided] for table in (usual, moves.LAST_RESORTS)]
        tables.insert(1, [move for move in usual if move in avoided and move.source])
        links: tuple[list[Link], list[Link]] = [], []
        ends = [claim.left, claim.right]
        places = [{key(end): 0} for end in ends]
        for count in range(most + 1):
            if met := places[0].keys() & places[1].keys():
                return Route(links[0][: places[0][min(met)]], links[1][: places[1][min(met)]], True)
            if arrived and arrived(ends[0]):
                return Route(links[0], [], True)
            options = self._options(ends, claim.sign, tables) if count < most else ()
            if not (chosen := next(((n, link) for n, link in options if key(link.after) not in places[n]), None)):
                break
            side, link = chosen
            move, ends[side] = link.move, link.after
            links[side].append(link)
            places[side][key(link.after)] = len(links[side])
            repeats = sum(each.move is move for each in (*links[0], *links[1]))
            spent = move.bound or (move.source is not None and repeats == MAX_REPEATS)
            tables = [
                [each for each in table if not (spent if each is move else _rival(each, move))] for table in tables
            ]
        return Route(*links, False)

    def _options(self, ends: Sequence[Term], sign: Sign, tables: Sequence[list[Move]]) -> Iterator[tuple[int, Link]]:
        """The moves that apply, each with its side."""
        shared = _keys(ends[0]) & _keys(ends[1])
        if isinstance(ends[0], t.Add) and key(ends[1]) == "0":  # a difference, whose terms stand for the sides
            shared = shared.union(*(_keys(a) & _keys(b) for a, b in combinations(ends[0].terms, 2)))
        terms = [{key(each): unsigned(each) for each in getattr(end, "terms", ())} for end in ends]
        cancelling = frozenset(terms[0][name] for name in terms[0].keys() & terms[1].keys())
        for table in tables:
            early = max((n + 1 for n, move in enumerate(table) if move in moves.RULES), default=0)  # left to right
            order = [*product((0, 1), table[:early]), *((side, move) for move in table[early:] for side in (0, 1))]
            for kept in (shared, cancelling):
                scenes = [Scene(self.facts, other, kept) for other in reversed(ends)]
                for side, move in order:
                    if link := self._link(ends[side], move, scenes[side], REVERSED[sign] if side else sign):
                        yield side, link

    def _link(self, term: Term, move: Move, scene: Scene, sign: Sign) -> Link | None:
        if kinds_in(term).isdisjoint(move.kinds):
            return None
        looks_across = move.bound or move.rule in moves.LOOKING_ACROSS
        if (name := (term, move, scene.kept, (scene.other, sign) if looks_across else ())) not in self._links:
            if self.effort > TOTAL_EFFORT:
                return None
            self.effort += size(term)
            changes: Changes = []
            try:
                after = rewritten(term, move, scene, changes)
            except (t.ShapeError, TypeError):  # the move does not fit these shapes
                after = term
            fits = after != term and after.shape == term.shape and size(after) <= max(MAX_SIZE, size(term))
            fits = fits and _depth(after) <= max(MAX_DEPTH, _depth(term))
            if fits and move.bound:
                nearer = move.source or move in moves.TANGENTS or (_keys(after) - _keys(term)) & _keys(scene.other)
                uses = tuple(each for _, change in changes for each in change.uses)
                bound = Relation(term, weak(sign), after)
                fits = bool(
                    nearer and (move.source or self.facts.likely(bound)) and self.facts.proof(bound, BOUND_WORK, uses)
                )
                fits = fits and bool(move.source or not self.facts.proof(Relation(term, "=", after), BOUND_WORK // 16))
            self._links[name] = Link(term, after, move, changes) if fits else None
        return self._links[name]


def _depth(node: t.Node) -> int:
    return isinstance(node, t.Reduce) + max(map(_depth, inside(node)), default=0) if t.Reduce in kinds_in(node) else 0


def _rival(move: Move, made: Move) -> bool:
    """Whether it would undo a move that was made."""
    return move.rule in made.ends or (move.source is not None and move.source is made.source)


def weak(sign: Sign) -> Sign:
    return "<=" if sign == "<" else ">=" if sign == ">" else sign
