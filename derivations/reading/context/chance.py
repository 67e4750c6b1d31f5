"""What a sentence says of chance: laws, the way that they are written, and independence."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from derivations.latex.meaning.chance.parametrisations import choosing
from derivations.latex.tokens import split, texts
from derivations.reading.context.knowledge import Knowledge
from derivations.reading.evidence.descriptions import Item, joined, random_names
from derivations.reading.evidence.laws import EVIDENT, LAWS, law_in_words, predicated
from derivations.reading.evidence.notes import Note
from derivations.reading.evidence.phrases import Word
from derivations.reading.evidence.sentences import Sentence
from derivations.reading.names.laws import whole_law
from derivations.reading.names.mentions import Key
from derivations.reading.names.sides import side_of

_ABOUT_DEPENDENCE = ("independent", "iid", "dependent")


def stated_laws(found: Sequence[Item], origin: str) -> list[tuple[Key, Note]]:
    random = frozenset({"random"})
    return [(key, Note(origin, law=law, adjectives=random)) for keys, law in predicated(found) for key in keys]


def worded_laws(found: Sequence[Item], said: frozenset[str]) -> list[tuple[Key, Note]]:
    """A law whose parameters are not read still makes its names random."""
    subjects = _said_of(found, LAWS)
    law = None if any(r"\sim" in texts(item.tokens) for item in subjects) else law_in_words(found, said)
    if not subjects or (not law and said.isdisjoint(EVIDENT)):
        return []
    note = Note(subjects[0].phrase.origin, law=law, adjectives=frozenset({"random", *["unread-law"] * (not law)}))
    return [(key, note) for item in subjects for key in item.names]


def as_said(habits: frozenset[str], sentence: Sentence, found: Sequence[Item]) -> frozenset[str]:
    """After words such as "the second parameter is the scale, not the rate", or "counts the failures"."""
    words = (part.meanings for part in sentence.parts if isinstance(part, Word))
    said = frozenset().union(*takewhile(lambda meanings: "not" not in meanings, words))
    roles = ["failures", "trials", *["scale", "rate", "precision", "deviation", "variance"] * ("convention" in said)]
    if said.isdisjoint(roles):
        return habits
    laws = (whole_law(side_of(split(item.tokens, {r"\sim"})[-1])) for item in found if item.tokens)
    for kind in sorted({law.kind for law in laws if law} | said):
        for role in (role for role in reversed(roles) if role in said):
            habits = choosing(habits, kind, role)
    return habits


def _is_fixed(item: Item) -> bool:
    chosen = any(word.text in ("fix", "pick", "choose", "take", "fixed") for word in (*item.before, *item.after[:3]))
    return chosen or (r"\in" in texts(item.tokens) and r"\mathbb{R}" not in texts(item.tokens))


def _said_of(found: Sequence[Item], meanings: Sequence[str]) -> list[Item]:
    """The names that a word is said of: the last list of them before it, or else the first after it."""
    lists = [each for each in joined(found) if random_names(each[:1])]
    worded = (n for n, item in enumerate(found) if any(not word.meanings.isdisjoint(meanings) for word in item.before))
    before = found[: next(worded, len(found))]
    return next((each for each in (*(each for each in reversed(lists) if each[0] in before), *lists)), [])


def independence(found: Sequence[Item], said: frozenset[str], known: Knowledge) -> Iterator[tuple[Key, Note]]:
    """Independence is of the names that a sentence is about. One name alone is independent of the earlier ones."""
    if said.isdisjoint(_ABOUT_DEPENDENCE):
        return
    near = _said_of(found, _ABOUT_DEPENDENCE)
    about = [item for item in found if item in near or not _is_fixed(item)]
    names = [key for key in random_names(about) if "constant" not in known.note(key).adjectives]
    if "dependent" in said:
        yield from ((key, Note(denied=frozenset({"independent"}))) for key in names)
        return
    earlier = [key for notes in known.notes.values() for key, note in notes.items() if "random" in note.adjectives]
    others = frozenset(names if names[1:] or any(None in key.parts for key in names) else earlier)
    adjectives = frozenset(
        {"independent", *said & {"iid"}, *["random"] * (bool(names[1:]) or None in names[0].parts if names else 0)}
    )
    yield from ((key, Note(adjectives=adjectives, independent_of=others - {key})) for key in names)
