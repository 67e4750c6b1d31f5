"""Prose as sentences of words and formulas, and what a sentence does with the display that it holds."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, TypeAlias

from msgspec import Struct

from derivations.reading.blocks import Phrase
from derivations.reading.evidence.phrases import Word, words_of

MAX_PARTS = 300  # of one sentence
Mood: TypeAlias = Literal["", "suppose", "define", "require", "zeroed", "conclude"]
_MOODS: tuple[Mood, ...] = ("zeroed", "define", "require", "suppose", "conclude")
Part: TypeAlias = Word | Phrase
DISPLAYED = Word("", frozenset({"display"}))  # stands for a display within a sentence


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


def meanings(part: Part) -> frozenset[str]:
    return part.meanings if isinstance(part, Word) else frozenset()


def sentences(phrases: Iterable[Phrase], begun: Sentence = Sentence()) -> Iterator[Sentence]:  # noqa: B008
    """The last one has not ended, and may be empty. A display that follows a colon belongs to its sentence."""
    parts, cites = list(begun.parts), begun.cites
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


def explaining(after: Iterable[Phrase]) -> Sentence | None:
    """The clause after a display that says what its names are, or when it holds."""
    for number, sentence in zip(range(2), sentences(after), strict=False):
        opening = next((part for part in sentence.parts if "pause" not in meanings(part)), DISPLAYED)
        if "where" in meanings(opening) and not ("case" in meanings(opening) and (number or is_new(after))):
            end = next((n for n, part in enumerate(sentence.parts) if "conclude" in meanings(part)), None)
            whole = end is None or not any(isinstance(part, Phrase) for part in sentence.parts[:end])
            return sentence if whole else Sentence(sentence.parts[:end], sentence.cites, ended=True)
        if sentence.formulas or len(sentence.parts) > 10:
            break
    return None


def is_new(after: Iterable[Phrase]) -> bool:
    """Whether prose opens with a capital."""
    return next((letter for phrase in after for letter in phrase.text if letter.isalpha()), "").isupper()


def mood(lead: Sentence, after: Iterable[Phrase]) -> Mood:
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
    verb = next(sentences(after)).parts[:3]  # which Japanese puts last
    return next((found for part in verb if not part.text.isascii() and (found := _mood_of(part))), "")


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
