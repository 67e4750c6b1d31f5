"""Parts a sentence into what it states and what it denies, so that no other rule need look for a "not".

A denial runs from its "not" to the end of its clause. It is wide after a verb such as "assume" or before "that", and
then takes in whole statements. Otherwise it takes in one predicate. With nothing after it, it may look back.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from derivations.latex.parse import SIGNS
from derivations.latex.tokens import Tokens, split, texts
from derivations.reading.evidence.descriptions import ADJECTIVES, GRADED, RANKS, Item, items, joined, moments
from derivations.reading.evidence.laws import LAWS
from derivations.reading.evidence.notes import names_in
from derivations.reading.evidence.phrases import OTHER, Word
from derivations.reading.evidence.qualities import Part, has, in_order, is_constant
from derivations.reading.evidence.sentences import DENYING, Phrase, Sentence
from derivations.reading.names.laws import WrittenLaw, whole_law
from derivations.reading.names.mentions import Key
from derivations.reading.names.sides import side_of

_NOUNS = {
    "symmetry": "symmetric",
    "positivity": "positive",
    "convexity": "convex",
    "smoothness": "smooth",
    "invertibility": "invertible",
    "orthogonality": "orthogonal",
    "normality": "normal",
}
_PROPERTIES = (ADJECTIVES - {"arbitrary"}).union(
    (*_NOUNS, *LAWS, *GRADED, "convex", "concave", "increasing", "decreasing", "sub-gaussian", "minimiser"),
    ("independent", "dependent", "markov", "centred", "log-2", "log-10", "log-e"),
)
_LIGHT = ("is", "has", "auxiliary", "filler", "hedge", "generally", "not")  # words that add nothing to a verb
_SIGNS = SIGNS | {r"\perp"}
_REACH = 8  # words from a "not" to its verb, or to "that"


class Denial(NamedTuple):
    names: tuple[Key, ...] = ()
    properties: frozenset[str] = frozenset()  # that the names are not said to have
    relation: Tokens = ()
    brief: bool = False  # whether what was stated before holds again after the sentence
    flat: bool = False  # whether the opposite may be meant


def separated(
    sentence: Sentence, tokens: Callable[[Phrase], Tokens], topic: Sequence[Key] = ()
) -> tuple[Sentence, list[Denial]]:
    """The sentence without what it denies, and the denials. One that names nothing is about the `topic`."""
    if sentence.meanings.isdisjoint(DENYING):
        return sentence, []
    found = items(sentence, tokens)
    parts = [*found[0].before, *in_order(found)] if found else _words(sentence)
    kept, denials, done = list(sentence.parts), list[Denial](), 0
    for place, part in enumerate(parts):
        if place < done or not has(part, *DENYING):
            continue
        if clause := _clause(parts, place, done):
            denials += clause.denials(topic)
            done = clause.span.stop
        for number in clause.unstated() if clause else _doubtful(parts, place):
            kept[number] = Word("")
    return Sentence(tuple(part for part in kept if part != Word("")), sentence.cites, sentence.ended), denials


def denies_next(lead: Sentence) -> bool:
    """Whether a display would be what is denied, as after "it is not true that"."""
    words = _words(lead)
    if not words or not has(words[-1], "complement", "granting", "unasserted"):
        return False
    start = max((n + 1 for n, part in enumerate(lead.parts) if isinstance(part, Phrase)), default=0)
    verbs = filter(None, (_verb(words, place) for place in range(start, len(words))))
    return any(_end(words, verb, wide=True) == len(words) for verb in verbs)


def _words(sentence: Sentence) -> list[Part]:
    return [part if isinstance(part, Word) else OTHER for part in sentence.parts]


class _Clause(NamedTuple):
    parts: Sequence[Part]  # of the whole sentence
    span: range
    wide: bool
    subjects: Sequence[Item] = ()  # that stand before it

    @property
    def own(self) -> Sequence[Part]:
        return self.parts[self.span.start : self.span.stop]

    def denials(self, topic: Sequence[Key]) -> Iterator[Denial]:
        lead = [*takewhile(lambda part: not has(part, "pause"), self.parts[: self.span.start][::-1])]
        brief = any(has(part, "unless") or _is_if(part) for part in (*lead, *self.own))
        flat = not any(has(part, "granting", "hedge", "generally") for part in (*lead[:2], *self.own))
        formulas = [part for part in self.own if isinstance(part, Item)]
        stated = (item.tokens for item in formulas if self._is_statement(item) and not self._is_described(item))
        for relation in (*stated, *(equation for _, equation, _ in moments([*self.subjects, *formulas]))):
            yield Denial(relation=relation, brief=brief, flat=flat)
        for holders, properties in self._predicates():
            if "independent" in properties:  # which is of all the names together
                holders = [*self.subjects, *filter(_is_holder, formulas)] or [*filter(_is_holder, self.parts)]
            implied = (_names(self.parts[: self.span.start]) or topic) if self._is_about_topic() else ()
            names = _names(holders) or implied
            yield Denial(tuple(names), frozenset(properties), brief=brief, flat=flat)

    def _predicates(self) -> Iterator[tuple[Sequence[Part], set[str]]]:
        """What stands after some names is said of them. What stands before all names is said of the first."""
        groups = joined([part for part in self.own if isinstance(part, Item) and _is_holder(part)])
        first = self.own.index(groups[0][0]) if groups else len(self.own)
        lead = self.own[:first]
        if said := _properties(lead):
            apart = self.subjects and any(has(part, "link") for part in lead[-1:])
            yield (groups[0] if groups and not apart else self.subjects), said
        for group, following in zip(groups, [*groups[1:], None], strict=False):
            end = self.own.index(following[0]) if following else len(self.own)
            if said := _properties(self.own[self.own.index(group[-1]) + 1 : end]):
                yield group, said

    def _is_about_topic(self) -> bool:
        """As in "we do not assume independence" and "it need not be symmetric"."""
        before = self.parts[: self.span.start]
        pronoun = all(has(part, *_LIGHT, "but", "pause") for part in before)
        last = [part for part in self.own if not has(part, *_LIGHT, "granting", "granted", *DENYING)][-1:]
        granting = any(has(part, "granting") for part in self.own)
        return (
            (granting or (pronoun and not self.wide)) and bool(_properties(last)) and not any(map(_is_holder, self.own))
        )

    def _is_described(self, item: Item) -> bool:
        """Whether the denial is of what is said of it, as in "that $A \\in R^{n \\times n}$ is symmetric"."""
        rest = self.own[self.own.index(item) + 1 :]
        predicate = takewhile(lambda part: not (_is_holder(part) or has(part, "and", "or", "pause")), rest)
        return bool(_properties(list(predicate)))

    def _is_statement(self, item: Item) -> bool:
        """A formula that only says what a noun is called, as in "the Hessian $H = A$", is none."""
        before = self.own[: self.own.index(item)][-1:]
        noun = any(
            not has(x, *_LIGHT, *DENYING, "granting", "link", "complement", "and", "or", "pause") for x in before
        )
        naming = names_in(split(item.tokens, {"=", r"\in", ":"})[0]) and any(_is_the(part) for part in self.own)
        return _has_sign(item) and not (noun and naming)

    def unstated(self) -> Iterator[int]:
        """The places of the parts that state nothing. The "but" of "convex but not smooth" is among them."""
        yield from (number for number in self.span if not self._presupposes(number))
        beside = (number for number in (self.span.start - 1, self.span.stop) if 0 <= number < len(self.parts))
        yield from (n for n in beside if isinstance(word := self.parts[n], Word) and word.meanings == {"but"})

    def _presupposes(self, number: int) -> bool:
        """Whether a part stays true: a name that is spoken of, the words after its "the", and its kind."""
        part = self.parts[number]
        if isinstance(part, Item):
            return _is_holder(part) and (self._is_described(part) or not self._is_statement(part))
        if _is_definite(self.own, number - self.span.start) and any(map(_is_holder, self.own)):
            return True
        return has(part, *RANKS, "size", "is") and not has(part, *DENYING, "integer") and bool(_properties(self.own))


def _clause(parts: Sequence[Part], place: int, earliest: int) -> _Clause | None:
    """That which the word at a place denies, if it denies anything that is read."""
    opener = parts[place]
    verb = _verb(parts, place)
    if verb or has(opener, "not"):
        end = _end(parts, verb or place + 1, wide=bool(verb))
        end = min(end, place + 2) if has(opener, "prefix") and not verb else end
        named = [*takewhile(lambda part: has(part, *_PROPERTIES, *RANKS, "size") or part == OTHER, parts[end:])]
        following = parts[end + len(named) :][:1] if has(opener, "prefix") and end + len(named) < len(parts) else ()
        subjects = [part for part in following if isinstance(part, Item) and _is_holder(part)]
        clause = _Clause(parts, range(place, end), bool(verb), subjects or _subjects(parts[:place]))
        if any(clause.denials(())) or (verb and any(has(part, *RANKS) for part in clause.own)):
            return clause
    end = verb or place + 1
    relative = any(has(part, "complement") for part in parts[:place][-1:])
    if not relative and (has(opener, "retracted") or any(has(part, "granted") for part in parts[place:end])):
        before = [*takewhile(lambda part: not _parts_clauses(part), parts[earliest:place][::-1])]
        clause = _Clause(parts, range(place - len(before), end), wide=True)
        tail = pairwise(takewhile(lambda part: isinstance(part, Word), before))
        other = any(has(a, "and") and (b == OTHER or _is_the(b)) for b, a in tail)  # as in "and the argument fails"
        return clause if any(clause.denials(())) and not other else None
    return None


def _doubtful(parts: Sequence[Part], place: int) -> Iterator[int]:
    """The adjectives that a distant "not" may be about. They are neither stated nor denied."""
    for number, part in enumerate(parts[place + 1 :] if has(parts[place], "not") else (), place + 1):
        if _parts_clauses(part) or has(part, "and", "affirming", "suppose") or _is_holder(part):
            return
        if _properties([part]) and not has(part, "special") and not _is_definite(parts, number):
            yield number


def _verb(parts: Sequence[Part], place: int) -> int:
    """The place after the verb or the "that" which makes a denial wide, or else 0."""
    opener, ahead = parts[place], list(takewhile(lambda part: isinstance(part, Word), parts[place + 1 :][:_REACH]))
    false = has(opener, "retracted") and any(has(word, "complement") for word in ahead[:1])
    if false or has(opener, "unasserted") or (has(opener, "not") and has(opener, "granting")):
        return place + 1
    if not has(opener, "not", "dropping", "retracted") or has(opener, "prefix"):
        return 0
    near, pauses = True, 0
    for number, word in enumerate(ahead):
        if (
            has(word, "complement")
            and has(opener, "not", "granting")
            and (pauses % 2 == 0 or _is_paused(ahead, number))
        ):
            return place + number + 2
        if has(word, "granting", *["granted"] * has(opener, "not")) and near and pauses % 2 == 0:
            return 0 if has(opener, "retracted") else place + number + 2
        inverted = _is_we(word) and number and has(ahead[number - 1], "auxiliary")  # as in "nor do we"
        pauses += has(word, "pause")
        if has(word, "affirming", "and", "but", "display", *_PROPERTIES) or (_opens_clause(word) and not inverted):
            break
        near = bool(inverted or (near and (has(word, *_LIGHT, "pause") or pauses % 2)))
    return 0


def _is_paused(words: Sequence[Part], number: int) -> bool:
    """As German is before "dass"."""
    return sum(has(word, "pause") for word in words[:number]) == 1 and has(words[number - 1], "pause")


def _end(parts: Sequence[Part], start: int, *, wide: bool) -> int:
    """Of the clause that goes on at `start`."""
    that = next((n for n, part in enumerate(parts[start:][:_REACH], start) if _is_that(parts, start, n)), None)
    start = that + 1 if wide and that is not None else start
    for number, part in enumerate(parts[start:], start):
        seen, rest = parts[start:number], parts[number + 1 :]
        content = any(isinstance(each, Item) for each in seen) or bool(_properties(seen))
        if isinstance(part, Item):
            own = takewhile(lambda each: not has(each, "or"), seen[::-1])
            ends = not wide and _has_sign(part) and not all(has(each, *_LIGHT) for each in own)
        elif has(part, "pause"):
            ends = not (content and _goes_on(parts[:number], rest, wide))
        elif has(part, "and", "or"):
            opens = any(_opens_clause(each) or has(each, "suppose", "define", "is", "has", "not") for each in rest[:1])
            ends = opens or not (wide or has(part, "or") or _properties(rest[:1]))
        elif has(part, "link") and not _opens_clause(part):
            ends = not _links_on(seen, part, rest, content, wide)
        else:
            ends = has(part, "but", "display", "affirming") or (content and has(part, *DENYING))
            ends |= not (wide or content) and part == OTHER and OTHER in seen
            ends |= _opens_clause(part) and not (_is_we(part) and not seen)
        if ends:
            return number
    return len(parts)


def _is_that(parts: Sequence[Part], start: int, number: int) -> bool:
    """Whether a "that" belongs to the verb, although words stand between them."""
    between = parts[start:number]
    stops = any(isinstance(part, Item) or has(part, "but", "and", "suppose") or _opens_clause(part) for part in between)
    return has(parts[number], "complement") and not stops and not _properties(between)


def _links_on(seen: Sequence[Part], link: Word, rest: Sequence[Part], content: bool, wide: bool) -> bool:
    """Whether a clause goes on past a word such as "of"."""
    if has(link, "but") or any(_has_sign(each) for each in rest[:1] if link.text in ("for", "with")):
        return False
    if content:
        return link.text in ("to", "with", "as") or has(link, "complement") or has(seen[-1], "independent", *_NOUNS)
    action = link.text == "to" and OTHER in rest[:1]  # as in "we need not ... to compute"
    return has(link, "filler") and not action if not wide else not (action or OTHER in seen[-1:] or link.text == "by")


def _goes_on(before: Sequence[Part], rest: Sequence[Part], wide: bool) -> bool:
    """Whether a comma is one of a list."""
    if any(has(part, "or") for part in rest[:1]):
        return True
    if any(has(part, "and") for part in rest[:1]):
        return wide and len(before) > 1 and has(before[-2], "pause")
    listed = [*takewhile(lambda part: isinstance(part, Item) or has(part, "pause", *_PROPERTIES), rest)]
    closing = rest[len(listed) :][:1]
    last = any(has(part, "and", "or") for part in closing)
    names = isinstance(before[-1], Item) and not _has_sign(before[-1]) and any(map(_is_holder, rest[:1]))
    return bool(listed) and (last or (wide and (names or not closing)))


def _subjects(before: Sequence[Part]) -> list[Item]:
    """The names that a verb after these parts is about."""
    groups = joined([part for part in before if isinstance(part, Item) and _is_holder(part)])
    if not groups or any(word.text == "of" for word in groups[-1][0].before[-1:]):
        return []
    gap = before[before.index(groups[-1][-1]) + 1 :]
    own = list(takewhile(lambda part: not has(part, "pause", "and", "but", "whose"), gap[::-1]))[::-1]
    others = any(_opens_clause(part) or _is_the(part) for part in gap[2:])  # which bring in another subject
    elided = not others and all(has(part, *_LIGHT) and not _is_the(part) for part in own)
    direct = len(own) == len(gap) and (not own or has(own[0], *_LIGHT)) and not any(has(part, "link") for part in own)
    plain = [item for item in groups[-1] if not _has_sign(item) or item is groups[-1][-1]]
    plain = [item for item in plain if "^" not in texts(item.subject) or all(key.upper for key in item.names)]
    return plain if elided or direct else []


def _properties(parts: Sequence[Part]) -> set[str]:
    found = set[str]()
    for number, part in enumerate(parts):
        if isinstance(part, Item):
            found |= {law.kind for law in [_law(part)] if law}
        elif not _is_definite(parts, number):
            found |= {_NOUNS.get(meaning, meaning) for meaning in part.meanings & _PROPERTIES}
    return found


def _is_definite(parts: Sequence[Part], number: int) -> bool:
    """Whether a word is in a phrase such as "the symmetric matrix", which takes its adjectives for granted."""
    breaks = ("link", "is", "granting", "pause", "complement")
    phrase = [*takewhile(lambda part: isinstance(part, Word) and not has(part, *breaks), parts[: number + 1][::-1])]
    abstract = has(parts[number], *_NOUNS, "independent") or any(has(x, "granting") for x in parts[number + 1 :][:1])
    return any(map(_is_the, phrase)) and not abstract


def _law(item: Item) -> WrittenLaw | None:
    return whole_law(side_of(item.tokens)) if item.tokens and not _has_sign(item) else None


def _names(parts: Sequence[Part]) -> list[Key]:
    return [key for part in parts if isinstance(part, Item) and _is_holder(part) for key in part.names]


def _is_holder(part: Part) -> bool:
    """Whether it is a formula of which something could be said, and no parameter of what is said."""
    return isinstance(part, Item) and bool(part.tokens) and not (part.moment or is_constant(part) or _law(part))


def _has_sign(part: Part) -> bool:
    return isinstance(part, Item) and not _SIGNS.isdisjoint(texts(part.tokens))


def _parts_clauses(part: Part) -> bool:
    return has(part, "pause", "but", "display") or _opens_clause(part)


def _opens_clause(part: Part) -> bool:
    return _is_we(part) or (has(part, "conclude") and not has(part, "granted", "unchanging"))


def _is_if(part: Part) -> bool:
    return has(part, "case") and has(part, "but")


def _is_we(part: Part) -> bool:
    return isinstance(part, Word) and part.text.split()[:1] == ["we"]


def _is_the(part: Part) -> bool:
    return isinstance(part, Word) and part.text == "the"
