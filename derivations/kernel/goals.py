"""What each kind of claim says about normal forms. Trusted."""

from __future__ import annotations

from msgspec.structs import replace

from derivations import terms as t
from derivations.kernel.admission import check
from derivations.kernel.analysis.expansions import Owed, approaches, bounded_by
from derivations.kernel.definedness import real
from derivations.kernel.forms.binding import entry, substitute
from derivations.kernel.forms.factors import quotient
from derivations.kernel.forms.poly import INFINITY, ONE, Poly, Stuck, Symbol, limits, product, total
from derivations.kernel.forms.scalars import conjugate
from derivations.kernel.forms.signs import Sign, evident, infinite, risks
from derivations.kernel.forms.sums import summation
from derivations.kernel.forms.workspace import next_key
from derivations.kernel.lowering.evaluation import evaluated
from derivations.kernel.lowering.optima import distance
from derivations.kernel.lowering.state import Lowering, Scope


def relations_of(low: Lowering, claim: t.Claim, scope: Scope) -> Owed:
    """What a relation says, entry by entry."""
    if isinstance(claim, t.Or):
        with low.guarded(ONE):
            parts = [relations_of(low, each, scope) for each in claim.claims]
        check(all(len(part) == 1 and part[0][1] == "=" and part[0][0].free.isdisjoint(low.universal) for part in parts))
        low.owed += [risk for part in parts for risk in risks(part[0][0])]
        return [(product([part[0][0] for part in parts]), "=")]
    if isinstance(claim, t.Member):
        return [(-distance(low, claim, scope), ">=")]
    check(isinstance(claim, t.Relation))
    assert isinstance(claim, t.Relation)
    left, right = (claim.right, claim.left) if "<" in claim.sign else (claim.left, claim.right)
    sign: Sign = claim.sign.replace("<", ">")  # type: ignore[assignment]
    pieces = low.everywhere(left, scope, lambda i, j: (low.entry(left, scope, i, j), low.entry(right, scope, i, j)))
    gaps = [(variables, a - b) for variables, (a, b) in pieces]
    check(not any(infinite(side) for _, pair in pieces for side in pair))
    check(">" not in sign or all(real(gap) for _, gap in gaps))
    if sign == "!=" and not left.is_scalar:
        return [(total([summation(variables, gap * conjugate(gap)) for variables, gap in gaps]), ">")]
    return [(gap, sign) for _, gap in gaps]


def goals_of(low: Lowering, claim: t.Claim, context: t.Context) -> Owed:
    """What must be shown of forms for the claim to hold."""
    match claim:
        case t.Relation() | t.Or() | t.Member():
            return relations_of(low, claim, low.top)
        case t.UpTo():
            return _constant_between(low, claim)
        case t.BigO() if low.may_use("taylor"):
            check(not any(claim.variable in each.claim.free and equates(each.claim) for each in context))
            return _remainder(low, claim)
    raise Stuck("no rule for this kind of claim")


def _remainder(low: Lowering, claim: t.BigO) -> Owed:
    """From each side on which the variable has values, every entry of the gap is within the order."""
    name, point = claim.variable, low.scalar(claim.target)
    check(name.use.is_scalar and name.field != "complex" and (name.field == "real" or point == INFINITY))
    own, side = low.symbols[name].poly, claim.side
    if not side and not infinite(point):
        side = "+" if evident(own - point, ">=") else "-" if evident(point - own, ">=") else ""
    low.use("taylor")
    goals: Owed = []
    for variable, place in approaches(point, side, name.field == "integer"):
        scope = replace(low.top.ranging(name, place), plain=place.free == {variable})

        def entries(term: t.Term, scope: Scope = scope, variable: Symbol = variable) -> list[Poly]:
            with low.guarded(ONE):
                pieces = low.everywhere(term, scope, low.entries(term, scope))
            check(all(variable not in end.free for indices, _ in pieces for end in limits(indices)))
            return [poly for _, poly in pieces if poly]

        orders = [entries(each if each.is_scalar or claim.kind == "≈" else t.Norm(each)) for each in claim.orders]
        for gap in entries(claim.left - claim.right):
            check(bool(orders[0]))
            owed = bounded_by(gap, [each for each in orders if each], claim.kind, variable, low.use)
            goals += [(evaluated(low, poly, scope), sign) for poly, sign in owed]  # a coefficient may be an integral
    return goals


def _constant_between(low: Lowering, claim: t.UpTo) -> Owed:
    """The sides compared with themselves at a second value of what varies."""
    varied = [low.symbols[name] for name in claim.vary]
    check(varied and all(name.body is None for name in claim.vary))
    pieces = low.everywhere(
        claim.left,
        low.top,
        lambda i, j: (low.entry(claim.left, low.top, i, j), low.entry(claim.right, low.top, i, j)),
    )
    low.refuse_optimisers_of(claim.vary)
    copies = {symbol: replace(symbol, key=next_key()) for symbol in varied}
    values = {old: (lambda *args, new=new: entry(new, *args)) for old, new in copies.items()}
    check(all(end.free.isdisjoint(varied) for end in limits(low.symbols.made.values())))
    in_laws = t.free_names(*low.symbols.laws.values())
    if any(name.random or name in in_laws for name in claim.vary):  # a mean would move with them
        check(not any(item.head == "mean" for _, pair in pieces for side in pair for item in side.walk()))
    if claim.kind == "summand":
        return [(left - right - substitute(left - right, values), "=") for _, (left, right) in pieces]
    left, right = pieces[0][1]
    ratio = quotient(left, right)
    if ratio.free.isdisjoint([*varied, *low.universal]):
        return [*risks(ratio), (ratio, "!="), *((left - right * ratio, "=") for _, (left, right) in pieces)]
    check(claim.left.is_scalar)
    return [(left, "!="), (right, "!="), (left * substitute(right, values) - right * substitute(left, values), "=")]


def equates(claim: t.Claim) -> bool:
    if isinstance(claim, t.Relation):
        return claim.sign == "="
    return any(equates(child) for child in claim.children if isinstance(child, t.Claim))
