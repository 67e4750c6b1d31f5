"""Prose as sentences of words and formulas, and what a sentence does with the display that it holds."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias

from msgspec import Struct

from derivations.latex.expansion.formulas import Formula
from derivations.reading.evidence.phrases import Word, words_of

MAX_PARTS = 300  # of one sentence
Mood: TypeAlias = Literal["", "suppose", "define", "require", "zeroed", "conclude"]
_MOODS: tuple[Mood, ...] = ("zeroed", "define", "require", "suppose", "conclude")
# What a sentence may do without a formula: give the base of logarithms, resume a theorem, or say how a law is written.
_ACTING = frozenset(("log-2", "log-10", "log-e", "bits", "resuming", "failures", "trials", "convention"))
DENYING = frozenset(("not", "dropping", "unasserted", "retracted"))
_IMPLIED = frozenset(  # what is often denied of names that are not repeated
    (
        *("symmetric", "symmetry", "positive", "positivity", "convex", "convexity", "smooth", "smoothness"),
        *("independent", "iid", "invertible", "invertibility", "orthogonal", "orthogonality", "normal", "normality"),
        *("positive-definite", "diagonal", "nonzero", "nonnegative", "normalised"),
    )
)
DISPLAYED = Word("", frozenset({"display"}))  # stands for a display within a sentence


class Phrase(NamedTuple):
    """A stretch of words, or of inline mathematics."""

    text: str
    formula: Formula | None = None
    origin: str = ""
    cites: tuple[str, ...] = ()


Part: TypeAlias = Word | Phrase


class Sentence(Struct, frozen=True):
    parts: tuple[Part, ...] = ()
    cites: tuple[str, ...] = ()
    ended: bool = False

    @property
    def meanings(self) -> frozenset[str]:
        return frozenset().union(*map(meanings, self.parts))

    @property
    def formulas(self) -> list[Phrase]:
        return [part for part in self.parts if isinstance(part, Phrase)]

    @property
    def is_idle(self) -> bool:
        """Whether it tells the reader nothing. A denial may be about the names of the sentence before."""
        if not self.ended or self.formulas:
            return False
        said = self.meanings
        return said.isdisjoint(_ACTING) and (said.isdisjoint(DENYING) or said.isdisjoint(_IMPLIED))

    def continued(self, rest: "Sentence") -> "Sentence":
        return Sentence((*self.parts, *rest.parts)[-MAX_PARTS:], self.cites + rest.cites, rest.ended)


class Sequel(Struct, frozen=True):
    """What the prose after a display says of it."""

    clause: Sentence | None = None  # that says what its names are, or when it holds
    rest: Sentence = Sentence()  # of the sentence that it stands in
    mood: Mood = ""  # of the verb, which Japanese puts last
    leads_on: bool = False  # whether that clause ends in the next display


def meanings(part: Part) -> frozenset[str]:
    return part.meanings if isinstance(part, Word) else frozenset()


def sentences(phrases: Iterable[Phrase]) -> Iterator[Sentence]:
    """The last one has not ended, and may be empty. A display that follows a colon belongs to its sentence."""
    parts, cites = list[Part](), tuple[str, ...]()
    for phrase in phrases:
        cites += phrase.cites
        for part in (phrase,) if phrase.formula else words_of(phrase.text):
            if "end" not in meanings(part):
                parts.append(part)
            elif parts and part.text[0] != "\n":
                yield Sentence(tuple(parts[-MAX_PARTS:]), cites, ended=True)
                parts, cites = [], ()
        if phrase.formula and phrase.text.rstrip("$ ").endswith("."):
            yield Sentence(tuple(parts[-MAX_PARTS:]), cites, ended=True)
            parts, cites = [], ()
    yield Sentence(tuple(parts[-MAX_PARTS:]), cites)


def opens_with_stop(phrases: Iterable[Phrase]) -> bool:
    parts = (part for phrase in phrases for part in ((phrase,) if phrase.formula else words_of(phrase.text)))
    return "end" in meanings(next((part for part in parts if part.text[:1] != "\n" or not meanings(part)), DISPLAYED))


def sequel(after: Sequence[Phrase]) -> Sequel:
    first, clause = next(sentences(after)), _explaining(after)
    verb = (_mood_of(part) for part in first.parts[:3] if not part.text.isascii())
    rest = first if first.formulas and not _is_new(after) else Sentence()
    brief = clause and len(clause.parts) < 8 and not clause.formulas and "case" not in clause.meanings
    return Sequel(clause, rest, next(filter(None, verb), ""), bool(brief) and not first.ended)


def _explaining(after: Iterable[Phrase]) -> Sentence | None:
    for number, sentence in zip(range(2), sentences(after), strict=False):
        opening = next((part for part in sentence.parts if "pause" not in meanings(part)), DISPLAYED)
        if "where" in meanings(opening) and not ("case" in meanings(opening) and (number or _is_new(after))):
            end = next((n for n, part in enumerate(sentence.parts) if "conclude" in meanings(part)), None)
            whole = end is None or not any(isinstance(part, Phrase) for part in sentence.parts[:end])
            return sentence if whole else Sentence(sentence.parts[:end], sentence.cites, ended=True)
        if sentence.formulas or len(sentence.parts) > 10:
            break
    return None


def _is_new(after: Iterable[Phrase]) -> bool:
    """Whether prose opens with a capital."""
    return next((letter for phrase in after for letter in phrase.text if letter.isalpha()), "").isupper()


def mood(lead: Sentence, after: Sequel) -> Mood:
    """What a sentence does with the display that comes next in it. Its last clause counts most."""
    since = _since(lead.parts, "display")
    if "zeroed" in Sentence(since).meanings:
        return "zeroed"
    lead = Sentence(_without_subjunctives(lead.parts))
    clause = _last_clause(lead.parts)
    joined = not clause or "and" in meanings(clause[-1])
    last: Mood = next(filter(None, map(_mood_of, reversed(lead.parts))), "")
    own: Mood = next(filter(None, map(_mood_of, reversed(clause))), "")
    if own or (joined and last and not _is_paused(lead.parts)) or last == "conclude":
        return own or last
    return after.mood


def _without_subjunctives(parts: Sequence[Part]) -> tuple[Part, ...]:
    """The verb of "que $X$ soit pair" is spelt as one that supposes."""
    pairs = zip((DISPLAYED, DISPLAYED, *parts), parts, strict=False)
    return tuple(part for earlier, part in pairs if not ("that" in meanings(earlier) and "is" in meanings(part)))


def _mood_of(part: Part) -> Mood:
    return next((mood for mood in _MOODS if mood in meanings(part)), "")


def _since(parts: Sequence[Part], meaning: str) -> tuple[Part, ...]:
    start = max((n + 1 for n, part in enumerate(parts) if meaning in meanings(part)), default=0)
    return tuple(parts[start:])


def _is_paused(parts: Sequence[Part]) -> bool:
    return bool(parts) and "pause" in meanings(parts[-1]) and parts[-1].text not in ":："


def _last_clause(parts: Sequence[Part]) -> tuple[Part, ...]:
    """The words since the last comma or display. A comma just before the display ends a clause about something else."""
    if _is_paused(parts):
        return ()
    return _since(_since(parts[:-1] if parts and parts[-1].text in ":：" else parts, "pause"), "display")
