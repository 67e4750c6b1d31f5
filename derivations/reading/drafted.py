"""A drafted set of directives serves a display only while the text says what the set was drafted from.

Its `said` lines record that. Where the text now says otherwise, the display is read from the text alone.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache

from msgspec.structs import replace

from derivations.latex.errors import DirectiveError, Unreadable
from derivations.latex.tokens import texts
from derivations.reading.blocks import Display
from derivations.reading.context.environment import Environment
from derivations.reading.context.facts import Fact
from derivations.reading.context.knowledge import Knowledge
from derivations.reading.displays import Surroundings, read_display, surroundings
from derivations.reading.evidence.notes import Note, names_in
from derivations.reading.names.dialect import MEANS, PRIMES
from derivations.reading.names.sides import typed
from derivations.steps import Step

OPENING = "local drafted"
OUTDATED = "its directives are set aside, since the text has changed since they were drafted"
Account = Mapping[str, frozenset[str]]  # the words for each subject
_KINDS = ("scalar", "vector", "matrix")
_IDLE = frozenset(
    ("special", "named", "derived", "restricted", "brief", "unread", "grade", "real")
)  # no directive rests on these
_HARMLESS = frozenset(  # the text may come to say these, as it should of a condition
    (
        "symmetric",
        "positive-definite",
        "invertible",
        "positive",
        "nonzero",
        "independent",
        "iid",
        "normalised",
        "simplex",
    )
)


def said_lines(around: Surroundings, lines: Sequence[str]) -> list[str]:
    """What a set that has these `lines` must add, to serve the display in these surroundings."""
    old, new = _recorded(lines), _account(around, lines)
    changed = (subject for subject in {**old, **new} if old.get(subject, frozenset()) != new.get(subject, frozenset()))
    return [f"said of {subject}: {', '.join(sorted(new.get(subject, ()))) or 'nothing'}" for subject in changed]


def check_said(environment: Environment, rest: str) -> None:
    if not (environment.local and environment.local.drafted is not None and environment.local.is_growing):
        raise DirectiveError(f"`said` belongs in a set that opens with `{OPENING}`")
    if not (rest.startswith("that ") or (rest.startswith("of ") and ": " in rest)):
        raise DirectiveError("`said` needs `of NAME: WORDS` or `that RELATION`")


def read_drafted(environment: Environment, display: Display) -> tuple[list[Step], Environment]:
    """As `read_display`, but without a drafted set that the text has left behind."""
    lines = environment.local.drafted if environment.local else None
    if lines is None or _stands(surroundings(environment, display), lines):
        return read_display(environment, display)
    steps, after = read_display(replace(environment, declared=environment.declared.directed("infer")), display)
    return list(map(_outdated, steps)), after


def _outdated(step: Step) -> Step:
    readings = (replace(each, guesses=(*each.guesses, OUTDATED)) if each.guesses else each for each in step.readings)
    return replace(step, readings=tuple(readings))


def _stands(around: Surroundings, lines: Sequence[str]) -> bool:
    old, new = _recorded(lines), _account(around, lines)
    for subject in {**old, **new}:
        was, now = old.get(subject, frozenset()), new.get(subject, frozenset())
        if was - now or any(word.split()[0] not in _HARMLESS for word in now - was):
            return False
    relations = (line.removeprefix("said that ") for line in lines if line.startswith("said that "))
    return all(_is_stated(around.known, relation) for relation in relations)


def _recorded(lines: Iterable[str]) -> Account:
    """The latest line on each subject counts."""
    pairs = (line.removeprefix("said of ").partition(": ") for line in lines if line.startswith("said of "))
    return {subject: frozenset(words.split(", ")) - {"nothing"} for subject, _, words in pairs}


def _account(around: Surroundings, lines: Sequence[str]) -> Account:
    """What the text says of all that some directives speak of. What they recall follows the text by itself."""
    own = [line for line in lines if not line.startswith(("said of ", "recall "))]
    names, known = frozenset().union(*map(_symbols, own)), around.known
    found: dict[str, list[str]] = {}
    for key, note in (pair for notes in known.notes.values() for pair in notes.items() if pair[0].base in names):
        found.setdefault(key.latex(), []).extend(_words(note, names))
    for fact in (fact for facts in known.definitions.values() for fact in facts if fact.head.key.base in names):
        if fact.life in ("sentence", "scope") and fact.kind in ("definition", "value"):
            found.setdefault(fact.head.key.latex(), []).append("defined")
    for fact in known.relations:  # a bound from above may contradict a sign that was supplied
        if fact.life != "expired" and fact.sign in ("<", r"\le") and texts(fact.right.tokens)[:1] in (("0",), ("-",)):
            for key in (key for key in names_in(fact.left.tokens) if key.base in names):
                found.setdefault(key.latex(), []).append(f"{fact.sign} {fact.right.text}")
    if any(line.startswith("as ") for line in lines):
        found["limits"] = [limit.directive.removeprefix("as ") for limit in around.limits]
        found["limits"] += around.said & {"expansion"}
    if any(line.startswith("notation ") or r"\sim" in line for line in lines):
        found["notation"] = [*around.notations - {MEANS, PRIMES}]
    if any(line.endswith((" markov", " iid")) for line in lines):
        found["sequences"] = [*around.said & {"markov", "iid"}]
    spaced = {subject: " ".join(", ".join(words).split()) for subject, words in found.items() if words}
    return {subject: frozenset(words.split(", ")) for subject, words in spaced.items()}


@lru_cache(maxsize=1024)
def _symbols(line: str) -> frozenset[str]:
    words = (word for word in line.split()[1:] if not (word[2:] and word.replace("-", "").isalpha()))
    with suppress(Unreadable):
        return frozenset(texts(typed(" ".join(words))))
    return frozenset()


def _words(note: Note, names: frozenset[str]) -> Iterator[str]:
    sizes = r" \times ".join(size.text.strip() for size in note.sizes)
    yield from () if note.rank is None else [f"{sizes} {_KINDS[note.rank]}".strip()]
    yield from filter(None, (note.signature, note.home and f"in {note.home}", note.tails.removeprefix("assume ")))
    yield from (*note.adjectives - _IDLE, *note.qualities)
    yield from (f"not {adjective}" for adjective in note.denied - _IDLE)
    yield from (f"independent of {key.latex()}" for key in note.independent_of if key.base in names)


def _is_stated(known: Knowledge, written: str) -> bool:
    """A rule or a definition must be the latest for its name."""

    def is_latest(fact: Fact) -> bool:
        if fact.kind == "recurrence":
            rules = (other for other in known.relations if other.kind == "recurrence")
            return next(other for other in rules if other.head.key.base == fact.head.key.base).written == fact.written
        return not fact.names_something or any(each.root is fact.root for each in known.behind([fact.head]))

    facts = (form for fact in known.facts() if fact.life != "expired" for form in fact.forms)
    return any(" ".join(fact.written.split()) == written and is_latest(fact) for fact in facts)
