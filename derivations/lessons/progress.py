"""Whether a true line takes the step that was asked for. One may repeat the question, change it, or stop halfway."""

from collections.abc import Sequence
from itertools import pairwise

from msgspec import Struct

from derivations import search
from derivations.falsify import Counterexample
from derivations.judging import holds, sampled
from derivations.lessons.grounds import Grounds
from derivations.lessons.likeness import contains, same
from derivations.lessons.material import Position, relation_in
from derivations.lessons.scope import is_equality
from derivations.printing import text
from derivations.steps import Reading
from derivations.terms import Claim, Context, Hypothesis, Independent, Relation, Sign, Term, relevant

FLIPPED: dict[Sign, Sign] = {"=": "=", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}


class Shortfall(Struct, frozen=True):
    words: str
    partial: bool = False  # it is a step on the way


IDLE = Shortfall("That is true, but nothing has changed yet.")


def ends(claims: Sequence[Claim]) -> Claim:
    """What a chain says of its first and its last side, or else the last of the claims."""
    links = [claim for claim in claims if isinstance(claim, Relation)]
    signs = {link.sign for link in links} - {"="}
    joined = len(links) == len(claims) and all(same(a.right, b.left) for a, b in pairwise(links))
    if not joined or "!=" in signs or len({sign[0] for sign in signs}) > 1:
        return claims[-1]
    return Relation(links[0].left, min(signs, default="="), links[-1].right)


def is_idle(claim: Claim, author: Relation | None = None) -> bool:
    """Whether its right side is only its left, dressed up more thinly than in the author's line."""
    if (relation := relation_in(claim)) is None:
        return False
    left, right = relation.left, relation.right
    if same(left, right):
        return author is None or text(right) != text(author.right)
    return bool(left.free) and contains(right, left) and (author is None or not contains(author.right, left))


def shortfall(claim: Claim, grounds: Grounds, context: Context) -> Shortfall | None:
    """For a claim that holds in the `context`, as an answer to the step."""
    line, author = grounds.line, grounds.line.relation
    if author is None or line.step.expected:
        return IDLE if is_idle(claim) else None
    if not isinstance(claim, Relation):
        return IDLE if is_idle(claim) else Shortfall("That is true, but only under a condition of your own.")
    sides = _sides_so_far(line)
    if not any(same(claim.left, side) for side in sides) and any(same(claim.right, side) for side in sides):
        claim = Relation(claim.right, FLIPPED[claim.sign], claim.left)
    if not any(same(claim.left, side) for side in sides):
        return (
            None
            if _implies(claim, grounds)
            else Shortfall(f"That is true, but this step is about {text(author.left)}.")
        )
    if is_idle(claim.having(left=author.left), author):
        return IDLE
    if same(claim.right, author.right) and claim.sign in (author.sign, "="):
        return None
    if any(same(claim.right, side) for side in sides[1:]):
        return Shortfall("That is true, but it goes back to an earlier line.")
    return _weaker(claim, author, context, line.lesson.seed) or _halfway(claim, grounds)


def _sides_so_far(line: Position) -> list[Term]:
    """The left side of the step, and the earlier ones of its chain."""
    assert line.relation is not None
    return [line.relation.left, *(_sides_so_far(Position(line.lesson, line.number - 1)) if line.continues else ())]


def _weaker(claim: Relation, author: Relation, context: Context, seed: int) -> Shortfall | None:
    def is_so(left: Term, sign: Sign, right: Term) -> bool:
        return holds(Reading(Relation(left, sign, right), context), seed)

    if author.sign == "=":
        return None if claim.sign == "=" else Shortfall("That is true, but this step is an equation.")
    if claim.sign == "=" or (author.sign != "!=" and is_so(author.left, "=", claim.right)):
        reached = is_so(claim.right, "=", author.right)
        return None if reached else Shortfall("So far it only rearranges. This step goes on to a bound.", partial=True)
    margin: Sign = author.sign if claim.sign[1:] else "<=" if "<" in claim.sign else ">="
    if claim.sign[0] == author.sign[0] and is_so(claim.right, margin if author.sign != "!=" else "=", author.right):
        return None
    return Shortfall("That is true, but this step needs a sharper bound.")


def _without_equations(context: Context) -> Context:
    return tuple(item for item in context if not (is_equality(item.claim) or isinstance(item.claim, Independent)))


def _needs_equations(grounds: Grounds) -> bool:
    """Whether the author's line is more than a rearrangement."""
    author, bare = grounds.known, _without_equations(grounds.cited)
    if author is None or bare == grounds.cited:
        return False
    return isinstance(sampled(author, relevant(bare, author), grounds.line.lesson.seed, False), Counterexample)


def _halfway(claim: Relation, grounds: Grounds) -> Shortfall | None:
    if claim.right.free and grounds.known is not None and not grounds.known.right.free:
        return Shortfall("So far it only rearranges. This step goes on to a number.", partial=True)
    bare = Reading(claim, _without_equations(grounds.cited))
    if claim.sign == "=" and _needs_equations(grounds) and holds(bare, grounds.line.lesson.seed):
        return Shortfall(
            "So far it only rearranges. This step also uses a hypothesis or an earlier line.", partial=True
        )
    return None


def _implies(claim: Relation, grounds: Grounds) -> bool:
    """Whether it is the author's line in another arrangement, as after multiplying through."""
    context = (*_without_equations(grounds.cited), Hypothesis("your line", claim))
    if grounds.known is None or not _needs_equations(grounds):
        return False
    return search.prove(grounds.known, context) is not None
