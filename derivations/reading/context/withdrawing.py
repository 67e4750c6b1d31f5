"""What a denial takes from the knowledge: what the text had stated, what followed from that, and routine conditions."""

from collections.abc import Iterator

from msgspec.structs import replace

from derivations.latex.errors import Unreadable
from derivations.latex.layout import links, statements
from derivations.latex.tokens import Tokens, split, texts
from derivations.reading.context.chains import spelt
from derivations.reading.context.facts import Fact
from derivations.reading.context.knowledge import Knowledge
from derivations.reading.evidence.denials import Denial
from derivations.reading.evidence.laws import LAWS
from derivations.reading.evidence.notes import Note, declared, names_in
from derivations.reading.names.laws import whole_law
from derivations.reading.names.mentions import Key, stem, variables
from derivations.reading.names.sides import plain, side_of

Relation = tuple[Tokens, str, Tokens]
_TURNED = {"<": ">", r"\le": r"\ge"}
_ABOVE_ZERO = {">": "positive", r"\ge": "nonnegative", r"\ne": "nonzero"}
_BELOW_ZERO = {">": "negative", r"\ne": "nonzero"}
_STRONGER = {  # what cannot be supposed either, since it implies the first
    "symmetric": ("positive-definite", "positive-semidefinite", "diagonal"),
    "positive-semidefinite": ("positive-definite",),
    "invertible": ("positive-definite", "orthogonal"),
    "nonnegative": ("positive", "simplex"),
    "nonzero": ("positive", "negative"),
    "normalised": ("simplex",),
    "independent": ("iid",),
    "markov": ("iid",),
    "convex": ("strongly-convex",),
}


def withdrawn(known: Knowledge, denial: Denial) -> Knowledge:
    before, relations = known, list(_relations(denial.relation))
    denied = {key: set(denial.properties) for key in denial.names}
    for key, name in _said_by(denial.relation):
        denied.setdefault(key, set()).add(name)
    for names in denied.values():
        names.update(each for name in list(names) for each in _STRONGER.get(name, ()))
    spellings = {(plain(left), sign, plain(right)) for left, sign, right in relations}

    def is_denied(fact: Fact) -> bool:
        return any(
            (plain(left), sign, plain(right)) in spellings for left, sign, right in _relations(fact.whole.tokens)
        ) or any(name in denied.get(key, ()) for key, name in _said_by(fact.whole.tokens, loosely=True))

    names = {stem(key.base) for key in denied} | {stem(use.key.base) for use in variables(spelt(denial.relation))}
    lost = [fact for fact in known.facts() if fact.life != "expired" and fact.stems & names and is_denied(fact)]
    weakened = [key for key in denied if _stated(known.note(key)) != _stated(_without(known.note(key), denied[key]))]
    for key in dict.fromkeys((*weakened, *(use.key for fact in lost for use in fact.uses))):
        known = known.without_consequences(key)
    known = known.revised(lambda fact: None if fact in lost else fact) if lost else known
    for key, own in denied.items():
        note = _without(known.note(key), own, frozenset(denied))
        signed = denial.flat and not own.isdisjoint(("positive", "negative"))
        known = known.renoting(key, note | Note(adjectives=frozenset(["restricted"] * signed)))
    for use in variables(spelt(denial.relation)) if denial.flat and not denied else ():
        known = known.noting(use.key, Note(adjectives=frozenset({"restricted"})))
    return before.suspending(known, denied) if denial.brief and (lost or weakened) else known


def _stated(note: Note) -> tuple[object, ...]:
    return note.adjectives - {"random"}, note.qualities, note.law, note.tails


def _without(note: Note, denied: set[str], together: frozenset[Key] = frozenset()) -> Note:
    """Independence is denied of the names that are named `together`, or of all if there is but one."""
    law = whole_law(note.law) if note.law else None
    laws = {name.removeprefix("standard-") for name in denied.intersection(LAWS)}
    others = note.independent_of - together if len(together) > 1 else frozenset()
    return replace(
        note,
        adjectives=(note.adjectives - denied).union(["random"] * bool(laws)),
        denied=note.denied | denied,
        former=note.former - denied,
        law=None if law and law.kind in laws else note.law,
        independent_of=others if "independent" in denied else note.independent_of,
        qualities=tuple(each for each in note.qualities if each.rpartition(")-")[2] not in denied),
        tails="" if "sub-gaussian" in denied else note.tails,
    )


def _relations(tokens: Tokens) -> Iterator[Relation]:
    """With the greater side first, and an equation both ways."""
    try:
        found = links(statements(tokens), "") if tokens else []
    except Unreadable:
        return
    for link in found:
        left, sign, right = spelt(link.left.tokens).tokens, link.sign.text, spelt(link.right.tokens).tokens
        yield (right, _TURNED[sign], left) if sign in _TURNED else (left, sign, right)
        yield from [(right, sign, left)] * (sign == "=")


def _said_by(tokens: Tokens, *, loosely: bool = False) -> Iterator[tuple[Key, str]]:
    """The properties that a formula gives to names. `loosely`, so does x > 1 that of being positive."""
    for key, note in declared(tokens, ""):
        law = whole_law(note.law) if note.law else None
        yield from ((key, name) for name in ([law.kind] if law else note.adjectives - {"random", "special"}))
    if len(sides := split(tokens, {r"\perp"})) == 2:
        yield from ((key, "independent") for side in sides for key in names_in(side))
    for left, sign, right in _relations(tokens):
        if texts(right) == ("0",) and sign in _ABOVE_ZERO:
            yield from ((key, _ABOVE_ZERO[sign]) for key in names_in(left))
        elif texts(left) == ("0",) and sign in _BELOW_ZERO:
            yield from ((key, _BELOW_ZERO[sign]) for key in names_in(right))
        elif loosely and sign in (">", r"\ge") and "".join(texts(right)).replace(".", "").isdecimal():
            yield from ((key, "positive") for key in names_in(left))
        elif sign == "=" and texts(right) == ("1",) and texts(left[:1]) == (r"\sum",):
            yield from ((use.key, "normalised") for use in variables(side_of(left)) if use.key.parts)
