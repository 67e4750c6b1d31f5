"""Chooses which name each equation determines."""

from collections.abc import Collection, Mapping, Sequence

from msgspec.structs import replace

from derivations import terms as t
from derivations.falsify.sampling import pieces as forms
from derivations.falsify.sampling.pieces import Piece
from derivations.falsify.sampling.rules import Rule
from derivations.terms import Name, Term, walk


def _options(piece: Piece, sizes: Collection[Name]) -> list[Rule]:
    """The rules that would meet an equation, best first. A differential equation must give a derivative."""
    if piece.guard is not None and not any(name.field == "integer" for name in piece.guard.free):
        always = _options(replace(piece, guard=None), sizes)
        if always and always[0].order:  # a solution for all times is one for t ≥ 0 too, and has no kink at 0
            return always
    options = forms.candidates(piece := forms.tabulated(piece), sizes)
    if piece.is_endless and not any(rule.explicit for rule in options):
        options[:0] = [rule for rule in forms.candidates(forms.widened(piece, sizes), sizes) if rule.explicit]
    if piece.is_endless and not options:
        options = forms.candidates(forms.stacked(piece), sizes)
    return [rule for rule in options if bool(rule.order) == bool(options[0].order)]


def _fits(rule: Rule, rules: Mapping[Name, Sequence[Rule]]) -> bool:
    """Whether the rule neither repeats one of the others nor closes a circle with them."""
    name = rule.target.name
    for other in rules.get(name, ()):
        if other.order != rule.order or (other.target.indices, other.guard) == (rule.target.indices, rule.guard):
            return False
    if rule.order or name.ranges:
        return True
    reached = {other: None for other in rule.term.free if other is not name or rule.explicit}
    for _ in rules:
        reached |= t.free_names(*(item.term for other in reached for item in rules.get(other, ()) if not item.order))
    return name not in reached


def solve(
    pieces: Sequence[Piece], sizes: Collection[Name], taken: Collection[Name]
) -> tuple[dict[Name, list[Rule]], list[Piece]]:
    """Rules for names that are not `taken`, equations of motion first, and the pieces that those rules meet."""
    rules: dict[Name, list[Rule]] = {}
    solved: list[Piece] = []

    def take(options: list[Rule], sources: list[Piece]) -> None:
        for rule in options:
            if rule.target.name not in taken and _fits(rule, rules):
                rules.setdefault(rule.target.name, []).append(rule)
                solved.extend(sources)
                return

    equations = [(_options(piece, sizes), piece) for piece in pieces if piece.is_equation]
    for options, piece in sorted(equations, key=lambda pair: not (pair[0] and pair[0][0].order)):
        take(options, [piece])
    for piece in pieces:
        if piece.is_endless and piece not in solved and (found := forms.with_slack(piece, pieces)):
            take([rule for rule in forms.candidates(found[0], sizes)[:1] if rule.explicit], found[1])
    return rules, solved


def following(rules: Mapping[Name, Sequence[Rule]], motions: Collection[Name]) -> set[Name]:
    """The motions, and the functions that rules make of them."""
    found = set(motions)
    for _ in rules:
        found |= {name for name, own in rules.items() if name.inputs and any(found & x.term.free.keys() for x in own)}
    return found


def anchor(claims: Sequence[t.Claim], motions: Collection[Name]) -> tuple[Term, bool]:
    """The time at which solutions start, and whether the claims look at them there alone."""
    nodes, free = list(walk(*claims)), t.free_names(*claims)
    calls = [item for item in nodes if isinstance(item, t.Use) and any(name in item.free for name in motions)]
    times = [item.arguments[0] for item in calls if len(item.arguments) == 1 and item.arguments[0].is_scalar]
    fixed = [x for x in times if all(name in free and name not in motions and not name.random for name in x.free)]
    start = min(fixed, key=lambda time: (len(time.free), not isinstance(time, t.Use)), default=t.ZERO)
    ranging = any(isinstance(item, t.Integral | t.Limit | t.BigO | t.ForAll) for item in nodes)
    ranging |= any(type(item) is t.At and item.variable in t.free_names(*times) for item in nodes)
    return start, not ranging and set(fixed) <= {start}


def at_time(piece: Piece, time: Term) -> Piece | None:
    """What a relation for all times says at one."""
    real = [name for name in piece.variables if name.field != "integer"]
    if len(real) != 1 or real[0].shape != t.SCALAR or not isinstance(piece.body, t.Relation):
        return None

    def moved(claim: t.Claim) -> t.Claim:
        return claim.map(lambda part: t.At(real[0], time, part) if isinstance(part, Term) else moved(part))

    if piece.guard is not None and any(isinstance(item, t.ForAll) for item in walk(piece.guard)):
        return None
    rest = tuple(name for name in piece.variables if name is not real[0])
    return Piece(piece.label, moved(piece.body), rest, None if piece.guard is None else moved(piece.guard))
