"""Whether a text writes a law with a rate or a scale, a variance or a precision: by its words and by its formulas."""

import re
from collections.abc import Sequence

from derivations.latex.layout import Side
from derivations.latex.meaning.chance.parametrisations import PARAMETRISATIONS, ROLES, by_density, choosing
from derivations.latex.tokens import texts
from derivations.reading.context.knowledge import Knowledge
from derivations.reading.names.laws import WrittenLaw, whole_law, written_laws
from derivations.reading.names.mentions import Key, Mention, head_of, tree_of, variables
from derivations.reading.names.sides import plain

_INVERSE = {"rate": "scale", "scale": "rate", "mean": "rate", "precision": "variance"}
_DENSITIES = ("f", "p", "P", r"\mathrm{Pr}", r"\mathbb{P}")
_SCALES = (r"\theta", r"\sigma", r"\mu", "s", "m")
_BY_LETTER = {
    **dict.fromkeys((r"\sigma", "s"), "deviation"),
    **dict.fromkeys((r"\lambda", r"\tau", r"\alpha", r"\beta", r"\Lambda", r"\mathbf{\Lambda}"), "precision"),
}


def _bare(side: Side) -> Mention | None:
    head = head_of(side)
    return head if head and not head.call and not head.node.sup else None


def _is_variance(law: WrittenLaw) -> bool:
    """Whether its last parameter has a square or an inverse, which no deviation and no precision is written with."""
    spelt = "".join(plain(law.parameters[-1].tokens))
    return "variance" in ROLES[law.kind] and bool(re.search(r"\^2|\^-|^1/|^\\frac1", spelt)) and "sqrt" not in spelt


def _by_words(known: Knowledge, law: WrittenLaw) -> str | None:
    last, roles = law.parameters[-1], ROLES[law.kind]
    names, spelt = variables(last), plain(last.tokens)
    inverted = spelt[:2] in (("1", "/"), (r"\frac", "1")) or spelt[-3:] == ("^", "-", "1")
    if len(names) != 1 or not (inverted or _bare(last)):
        return None
    said = known.note(names[0].key).adjectives
    said = frozenset(_INVERSE[role] for role in said & _INVERSE.keys()) if inverted else said
    return next((roles[role] for role in roles if role in said), None)


def _laws_in(known: Knowledge, sides: Sequence[Side]) -> list[WrittenLaw]:
    """Those that can be written in two ways, of the names that some sides are made of and in the sides themselves."""
    sources = known.sources(*sides)
    behind = [*(known.note(use.key).law for use in sources), *(fact.right for fact in known.behind(sources))]
    found = (law for side in dict.fromkeys([*behind, *sides]) if side for law in written_laws(side))
    return [law for law in found if law.kind in ROLES and law.parameters]


def choices(known: Knowledge, habits: frozenset[str], sides: Sequence[Side]) -> tuple[list[str], list[str]]:
    """The unusual notations that the text has chosen for some sides, and those that it may mean."""
    chosen, possible, found = list[str](), list[str](), _laws_in(known, sides)
    for kind in dict.fromkeys(law.kind for law in found):
        laws, roles = [law for law in found if law.kind == kind], ROLES[kind]
        evidence = [
            *(kind for law in laws if _is_variance(law)),
            *[kind] * ("variance" in roles and kind in habits),
            *filter(None, (_by_words(known, law) for law in laws)),
            *sorted(habits.intersection(roles.values())),
        ]
        if evidence:
            chosen += evidence[:1]
        elif "variance" in roles:
            letters = (_BY_LETTER.get(head.key.base) for law in laws if (head := _bare(law.parameters[-1])))
            possible += (roles[role] for role in letters if role in roles)
        else:
            possible += roles.values()
    return sorted(PARAMETRISATIONS.keys() & chosen), sorted(PARAMETRISATIONS.keys() & possible)


def is_customary(known: Knowledge, sides: Sequence[Side], notation: str) -> bool:
    """Whether the letter of a parameter suggests the unusual notation, as θ does a scale and λ does not."""
    laws = [law for law in _laws_in(known, sides) if law.kind == PARAMETRISATIONS[notation].law]
    letters = {use.key.base for law in laws for use in variables(law.parameters[-1])}
    return notation == "geometric-failures" or not letters.isdisjoint(_SCALES)


def learnt(habits: frozenset[str], known: Knowledge, sides: Sequence[Side]) -> frozenset[str]:
    """After a chain, which may write a normal law with a variance, or be the formula of a density."""
    for law in (law for side in sides for law in written_laws(side) if law.kind in ROLES and law.parameters):
        habits = choosing(habits, law.kind, "variance") if _is_variance(law) else habits
    head, own = head_of(sides[0]), whole_law(sides[0])
    if (
        not sides[1:]
        or not tree_of(sides[1].tokens)
        or not (own or (head and head.call and head.key.base in _DENSITIES))
    ):
        return habits
    subjects = (Key(text) for each in texts(sides[0].tokens[1:]) for text in (each, each.upper()))
    laws = (own, *(whole_law(side) for key in subjects if (side := known.note(key).law)))
    first = next((law for law in laws if law and law.parameters), None)
    return by_density(habits, first.kind, first.parameters[-1].tokens, sides[1].tokens) if first else habits
