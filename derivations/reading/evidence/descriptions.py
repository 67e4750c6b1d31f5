"""What the words around a name say of it: "the symmetric matrix $A$", "$X$ and $Y$ are independent"."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise, takewhile

from msgspec import Struct

from derivations.latex.parse import SIGNS
from derivations.latex.tokens import Tokens, spell, split, texts
from derivations.reading.evidence.notes import SQUARE, Note, names_in
from derivations.reading.evidence.phrases import Word
from derivations.reading.evidence.sentences import Phrase, Sentence
from derivations.reading.names.laws import conditioned
from derivations.reading.names.mentions import Key, tree_of
from derivations.reading.names.sides import side_of, typed

GRADED = ("strongly-convex", "smooth", "Lipschitz")  # each has a constant
RANKS = {"matrix": 2, "vector": 1, "scalar": 0, "integer": 0}
ADJECTIVES = SQUARE | {
    *("full-row-rank", "full-column-rank", "positive", "nonnegative", "negative", "either-sign", "nonzero"),
    *("normalised", "simplex", "unit", "random", "constant", "iid", "special", "arbitrary", "integer", "complex"),
    "real",
    "function",
    "imaginary",
    "binary",
    "event",
    *("rate", "scale", "mean", "variance", "deviation", "precision"),  # of a law's parameter
}
_PARAMETERS = ("shape", "scale", "location", "precision", "parameter")
_NAMING = ("denote", "denotes", "the", "its", "their")  # after a name and a verb, these say what it stands for
_NOUN_PHRASE = 5  # words before a name that may describe it
# The equation that each moment stands for, of a subject X (and Y) and a value v.
_MOMENTS = {
    "mean": r"\mathbb{E}[X] = v",
    "variance": r"\mathrm{Var}(X) = v",
    "deviation": r"\mathrm{Var}(X) = (v)^2",
    "correlation": r"\mathrm{Cov}(X, Y)^2 = (v)^2 \mathrm{Var}(X) \mathrm{Var}(Y)",
}


class Item(Struct):
    """A formula of a sentence, with the words on either side."""

    phrase: Phrase
    tokens: Tokens
    before: list[Word]
    after: list[Word]

    @property
    def subject(self) -> Tokens:
        """In `0 < p < 1` it is the middle."""
        sides = split(self.tokens, SIGNS | {":"})
        return sides[1] if len(sides) == 3 and not names_in(sides[0]) else sides[0]

    @property
    def names(self) -> list[Key]:
        return names_in(conditioned(self.subject)[0])

    @property
    def moment(self) -> str:
        """Whether it is named as a mean, a variance or the like."""
        last = next((word for word in self.before[:-3:-1] if "is" not in word.meanings), Word(""))
        return next((kind for kind in (*_MOMENTS, *_PARAMETERS) if kind in last.meanings), "")


def items(sentence: Sentence, tokens: Callable[[Phrase], Tokens]) -> list[Item]:
    """A size such as $n \\times n$ is part of the words around it."""
    found: list[Item] = []
    words: list[Word] = []
    for part, following in pairwise((*sentence.parts, Word(""))):
        if isinstance(part, Word):
            words.append(part)
        elif _is_size(formula := tokens(part), words, found) and not _is_graded(following):
            words.append(Word(spell(formula), frozenset({"size"} if r"\times" in texts(formula) else ())))
        else:
            found.append(Item(part, formula, words, words := []))
    return found


def _is_graded(part: Word | Phrase) -> bool:
    return isinstance(part, Word) and not part.meanings.isdisjoint((*GRADED, "sub-gaussian"))


def _is_size(tokens: Tokens, words: Sequence[Word], earlier: Sequence[Item]) -> bool:
    said = texts(tokens)
    after_verb = bool(earlier and words) and all("is" in word.meanings for word in words) and len(said) == 1
    return (r"\times" in said and SIGNS.isdisjoint(said) and "^" not in said) or (after_verb and said[0].islower())


def joined(found: Sequence[Item]) -> list[list[Item]]:
    """The lists of formulas that only commas and "and" stand between."""
    groups: list[list[Item]] = []
    for item in found:
        goes_on = groups and item.before and all(word.meanings & {"and", "pause"} for word in item.before)
        groups += [] if goes_on else [[]]
        groups[-1].append(item)
    return groups


def described(found: Sequence[Item]) -> Iterator[tuple[Key, Note]]:
    """Names that are joined by "and" share the noun before the first and the predicate after the last."""
    groups, taken = joined(found), 0
    for group in groups:
        noun, predicate = _noun_phrase(group[0].before[taken:]), _predicate(group[-1].after)
        taken = len(predicate)
        singular = predicate and predicate[0].text in ("is", "denotes", "has", "a", "an", "est", "ist", "es")
        for item in group:
            own = predicate if item is group[-1] or not singular else []
            note = _note(noun, item.phrase.origin, noun=True) | _note(own, item.phrase.origin, noun=False)
            if (
                item.subject == item.tokens
                and own
                and "function" not in note.adjectives
                and any(word.text in _NAMING for word in own[:2])
            ):
                derived = any("derived" in word.meanings for word in own)
                note |= Note(adjectives=frozenset({"named", *["derived"] * derived}))
            if own and _has_clause_in_words(group[-1], len(own), last=group is groups[-1]):
                note |= Note(adjectives=frozenset({"special"}))
            if _is_unread_condition(group[0].before, own):
                note |= Note(item.phrase.origin, adjectives=frozenset({"restricted"}))
            if note.rank is not None or note.adjectives:
                yield from ((key, note) for key in item.names)


def _has_clause_in_words(item: Item, start: int, *, last: bool) -> bool:
    """As in "a matrix whose square is zero", where no formula says the same."""
    rest = item.after[start:]
    return last and len(rest) > 2 and "whose" in rest[0].meanings


def _is_unread_condition(before: Sequence[Word], predicate: Sequence[Word]) -> bool:
    """As in "if $n$ is even": a condition that ends in a word or a phrase with no meaning here."""
    conditional = any(word.meanings & {"case", "suppose"} and word.text not in ("for", "at") for word in before)
    return (
        conditional and len(predicate) == 2 and predicate[1].meanings <= {"idle"} and predicate[1].text not in _NAMING
    )


def _noun_phrase(words: Sequence[Word]) -> list[Word]:
    breaks = {"link", "pause", "and", "display"}
    return list(takewhile(lambda word: breaks.isdisjoint(word.meanings), words[: -_NOUN_PHRASE - 1 : -1]))[::-1]


def _predicate(words: Sequence[Word]) -> list[Word]:
    """From the verb to the end of its clause. An adjective after "and" or a comma still belongs to it."""
    if words and "has" in words[0].meanings:  # "has positive variance" says nothing of its sign
        return [word for word in words[:3] if word.meanings & {"full-row-rank", "full-column-rank", "unit"}]
    if not words or words[0].meanings.isdisjoint({"is", "normalised"}):
        return []
    for end, word in enumerate(words):
        following = words[end + 1].meanings if words[end + 1 :] else frozenset()
        goes_on = word.meanings & {"and", "pause"} and following & (ADJECTIVES | {"not"})
        if end and not goes_on and word.meanings & {"link", "pause", "and", "display"}:
            return list(words[:end])
    return list(words)


def _note(words: Sequence[Word], origin: str, *, noun: bool) -> Note:
    """The words after a "not" state nothing."""
    rank, stated = None, set[str]()
    for before, word in pairwise((Word(""), *takewhile(lambda word: "not" not in word.meanings, words))):
        if adjectives := word.meanings & ADJECTIVES:
            stated |= {"special"} if "nearly" in before.meanings else adjectives
        if not noun or word is words[-1]:
            rank = next((RANKS[kind] for kind in word.meanings if kind in RANKS), rank)
    if "function" in stated:  # as in "a real vector function", which says nothing plain of its values
        rank = None
    written = next((split(typed(word.text), {r"\times"}) for word in words if "size" in word.meanings), [])
    sizes = tuple(side_of(part) for part in written if texts(part) != ("1",))
    sizes = (
        sizes
        if sizes and len(sizes) == rank and all(tree_of(size.tokens) for size in sizes) and texts(written[0]) != ("1",)
        else ()
    )
    return Note(origin, rank, sizes, adjectives=frozenset(stated), binding=rank is not None)


def random_names(found: Sequence[Item]) -> list[Key]:
    """The names that a sentence about chance is about: those that it names alone, or gives a law."""
    found = [item for item in found if not any("conditioned" in word.meanings for word in item.before[-1:])]
    found = [item for item in found if not any("degrees" in word.meanings for word in item.after[:1])]
    alone = (item for item in found if not item.moment and SIGNS.intersection(texts(item.tokens)) <= {r"\sim", r"\in"})
    return list(dict.fromkeys(key for item in alone for key in item.names))


def moments(found: Sequence[Item]) -> Iterator[tuple[Sequence[Key], Tokens, str]]:
    """The equations in "$X$ has mean $m$ and variance $v$", each with its subjects and its origin."""
    subjects: list[Key] = []
    for item in found:
        stated = []
        if (
            item.moment in _MOMENTS
            and "=" not in texts(item.tokens)
            and not item.tokens[0].text.startswith((r"\bar", r"\hat"))
        ):
            stated.append((item.moment, item.subject))
        elif not item.moment and (names := random_names([item])):
            subjects = [*subjects, *names] if all("and" in word.meanings for word in item.before) else names
        stated += [("mean", typed("0"))] * any("centred" in word.meanings for word in item.after)
        for kind, value in stated:
            for own in [subjects] * (len(subjects) == 2) if kind == "correlation" else ([key] for key in subjects):
                yield own, _moment(kind, own, value), item.phrase.origin


def _moment(kind: str, subjects: Sequence[Key], value: Tokens) -> Tokens:
    parts = {"v": value, **{place: typed(key.latex()) for place, key in zip("XY", subjects, strict=False)}}
    return tuple(each for token in typed(_MOMENTS[kind]) for each in parts.get(token.text, (token,)))
