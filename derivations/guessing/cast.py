"""The cast of a step: every name that no directive covers, and what kind of thing each is guessed to be.

Prose comes first, then typography, then what the name was in earlier displays, and last how it is used.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import count

from msgspec import Struct

from derivations.guessing.families import grouped, is_entry, typeset_rank
from derivations.guessing.mentions import Key, Mention, is_bold, is_capital, is_transposed, mentions, tree_of
from derivations.guessing.notes import SQUARE, Note
from derivations.guessing.parts import Part
from derivations.guessing.ranks import Ranks, rank_of
from derivations.latex.layout import Side
from derivations.latex.syntax import Chain, Listing, Numeral, Sum, base_text
from derivations.latex.tokens import Token, split, texts
from derivations.latex.typography import is_name, letter, word
from derivations.terms import ONE, Name

Equation = tuple[Side, ...]
_ALWAYS_CALLED = ("f", "g")
_USUALLY_CALLED = (*_ALWAYS_CALLED, "F", "J", "L", r"\phi", r"\varphi", r"\psi", r"\sigma", r"\ell", r"\mathcal{L}")
_ACTIVATIONS = (r"\phi", r"\varphi", "g", "f")
_RANDOM = ("X", "Y", "Z", r"\epsilon", r"\varepsilon")
_SUMMED = re.compile(r"\\(?:sum|prod)[^_]{0,8}_\{? ?(\\?[A-Za-z]+)")


class Cast(Struct, dict=True):
    equations: Sequence[Equation]  # the step, and then what it is read with
    defined: Sequence[Key]  # the names that will get a `define`
    declared: Callable[[Mention], Name | None]  # by the author's directives
    note: Callable[[Key], Note]
    habits: Mapping[Key, int]  # the ranks that names had earlier
    neighbours: Sequence[Side] = ()  # the rest of the chain, which is only evidence

    def __post_init__(self) -> None:
        written = " ".join(side.text for sides in (*self.equations, self.neighbours) for side in sides)
        self.dotted = r"\dots" in written or r"\vdots" in written
        self.from_zero = bool(re.search(r"\\(?:sum|prod)[^=]{0,12}= ?0", written))
        self.summed = set(_SUMMED.findall(written))
        self.equations = [*self.equations, *self._implied()]
        own = [mention for sides in self.equations for side in sides for mention in mentions(side)]
        found = [*own, *(mention for side in self.neighbours for mention in mentions(side))]
        self.letters = {letter(mention.key.base) for mention in found}
        named = [mention for mention in found if not _is_builtin(mention, found)]
        self.uses = grouped(named, dotted=self.dotted, from_zero=self.from_zero)
        tokens = {mention.token for mention in own}
        self.needed = [key for key, uses in self.uses.items() if any(use.token in tokens for use in uses)]
        self.moving = {key for key in self.needed if self._has(key, "moving")}
        self.indices, self.counts = self._integers()
        self.functions = {key: self._is_entrywise(key) for key in self.uses if self._is_function(key)}
        self.inference = self._inference()
        self.ranks = self.inference.ranks
        self.random = self._random()
        self.parts = [self._part(key) for key in self.needed if self._needs_let(key)]

    def _has(self, key: Key, *roles: str) -> bool:
        return any(use.has(*roles) for use in self.uses[key])

    def _implied(self) -> Iterator[Equation]:
        """What the step does not show: the parameters of laws, and the arrays with adjectives whose entries it has."""
        for mention in {use.key: use for sides in self.equations for side in sides for use in mentions(side)}.values():
            key = mention.key
            if mention.has("averaged") and (law := self.note(key).law):
                yield from ((Side(parameter),) for parameter in split(law.tokens[2:-1], {","}))
            for base in (key.base, rf"\mathbf{{{key.base}}}") if key.lower and not self.from_zero else ():
                note = self.note(Key(base))
                entry = set(key.parts) == {None} and len(key.lower) == (note.rank or typeset_rank(Key(base)))
                if entry and not is_bold(key.base) and {*SQUARE, "simplex"} & {*note.adjectives}:
                    yield (Side((Token(base),)),)

    def _integers(self) -> tuple[set[str], list[str]]:
        """The letters that are indices, which need no `let`, and the names that are sizes."""
        indices = {key.base for key in self.uses if self._has(key, "index")}
        for key, uses in self.uses.items():
            entry = is_entry(key, self.needed, {})
            scripts = [use.node.sup for use in uses if None in key.upper]
            scripts += [use.node.sub for use in uses if None in key.lower or entry]
            indices |= {
                text
                for script in scripts
                for text in texts(script)
                if is_name(text) and (entry or text not in key.parts)
            }
        counts = [
            key.latex() for key in self.uses if self._has(key, "size") or self.note(key).integer or self._counts(key)
        ]
        counts += sorted(indices) if self.dotted else ()
        counts += re.findall(r"\b[A-Za-z]\b", " ".join(size for key in self.needed for size in self.note(key).sizes))
        counts = [name for name in dict.fromkeys(counts) if name not in {"i", "j", *self.summed} and not is_bold(name)]
        return indices - set(counts), counts

    def _counts(self, key: Key) -> bool:
        """A lone n or N is a count, unless it is an index, a function, an array or a variable of calculus."""
        indexes = any(
            key.base in texts(use.node.sub + use.node.sup)
            for other, uses in self.uses.items()
            if None in other.parts
            for use in uses
        )
        called = any(use.call and base_text(use.call.body) for use in self.uses[key])
        plain = not (indexes or called or self.note(key).rank or self._has(key, "moving", "bound", "rate", "averaged"))
        return key in (Key("n"), Key("N")) and plain and not any(is_transposed(use.node) for use in self.uses[key])

    def _is_function(self, key: Key) -> bool:
        uses = self.uses[key]
        calls = [use.call for use in uses if use.call]
        if key.latex() in self.counts or (not calls and not self._is_timed(key)):
            return False
        primed = any(use.node.primes for use in uses if use.call and not is_capital(key.base))
        if not calls or self.note(key).signature or primed or word(key.base):
            return True
        if any(isinstance(call.body, Listing) for call in calls) or self._is_timed(key):
            return True
        if any(not use.call and not use.has("rate") for use in uses) or any(call.kind != "(" for call in calls):
            return False
        plain = any(base_text(call.body) or isinstance(call.body, Numeral) for call in calls)
        usual = _ALWAYS_CALLED if all(isinstance(call.body, Sum) for call in calls) else _USUALLY_CALLED
        return plain or self._has(key, "rate") or key.base in usual

    def _is_timed(self, key: Key) -> bool:
        """Whether an undefined name depends on time: it has a dot or a rate in t, or the prose says so."""
        rated = self._has(key, "dotted") or (
            self._has(key, "rate") and self.moving == {Key("t")} and not any(use.call for use in self.uses[key])
        )
        stated = self.note(key).signature == "curve" and key not in self.moving
        return (rated or stated) and key != Key("t") and not any(other.covers(key) for other in self.defined)

    def _is_entrywise(self, key: Key) -> bool:
        uses = self.uses[key]
        if any(len(use.arguments) > 1 for use in uses) or is_bold(key.base) or self._is_timed(key):
            return False
        activation = key.base == r"\sigma" or (key.base in _ACTIVATIONS and any(use.node.primes for use in uses))
        return self.note(key).signature == "entrywise" or activation

    def _stated_rank(self, key: Key, *, arrays: bool) -> int | None:
        note, capital = self.note(key), is_capital(key.base)
        if name := self.declared(self.uses[key][0]):
            entry = len(key.parts) > len(name.ranges) and "_" not in name.latex
            return 0 if entry else sum(size != ONE for size in name.shape)
        if self._has(key, "matrix") or (
            arrays and capital and not key.lower and not SQUARE.isdisjoint(note.adjectives)
        ):
            return 2
        if is_bold(key.base):
            entry = capital and len(key.lower) == 2 and Key(key.base) in self.uses
            return 0 if entry else len(note.sizes) or (1 if note.rank == 1 else typeset_rank(key))
        return self.habits.get(key) if note.rank is None and capital and key not in self.functions else note.rank

    def _inference(self) -> Ranks:
        named = {use.token: (key, use) for key, uses in self.uses.items() for use in uses}
        familiar = {key: rank for key, rank in self.habits.items() if key in self.uses and key not in self.functions}
        arrays = bool(familiar) or any(is_transposed(use.node) or is_bold(key.base) for key, use in named.values())
        integers = {key for key in self.uses if key.latex() in (*self.counts, *self.indices)}
        stated = {key: self._stated_rank(key, arrays=arrays) for key in self.uses if key not in integers}
        scalars = integers | {key for key, rank in stated.items() if rank == 0 and not self.functions.get(key)}
        inference = Ranks(
            named, self.functions, {key: rank for key, rank in stated.items() if rank}, frozenset(scalars)
        )
        trees = (
            [tree for side in sides if (tree := tree_of(side.tokens))] for sides in (*self.equations, self.neighbours)
        )
        chains = [Chain(tuple(sides), ("=",)) for sides in trees if sides]
        inference.settle(chains)
        if inference.ranks and (more := familiar.keys() - inference.ranks.keys() - scalars):
            inference.ranks |= {key: familiar[key] for key in familiar if key in more}
            inference.settle(chains)
        return inference

    def _random(self) -> set[Key]:
        """Whatever is only ever averaged may be random, which is the more general reading. Something must be."""
        averaged = {key for key in self.needed if self._has(key, "averaged") and key not in self.functions}
        averaged -= {key for key in averaged if key.latex() in (*self.counts, *self.indices) or key in self.defined}
        stated = {key for key in averaged if "random" in self.note(key).adjectives or self._has(key, "mean")}
        hidden = {key for key in averaged if all(use.has("averaged") for use in self.uses[key])}
        inside = {key for key in self.needed if "random" in self.note(key).adjectives and self.defined}
        found = stated | {key for key in averaged if letter(key.base) in _RANDOM and self.ranks.get(key) != 2}
        lawful = bool(stated) and all(self.note(key).law for key in stated)
        found |= {key for key in hidden if not (lawful and self.note(key).rank is not None)}
        if any(self._has(key, "averaged") for key in self.needed):
            found |= inside
        return found or averaged

    def _needs_let(self, key: Key) -> bool:
        if self.declared(self.uses[key][0]) or any(other.covers(key) or key.covers(other) for other in self.defined):
            return False
        if key.latex() in self.indices or key.latex() in self.counts:
            return False
        return key in self.ranks or key in self.functions or not is_entry(key, self.needed, self.ranks)

    def _part(self, key: Key) -> Part:
        uses = self.uses[key]
        label = texts(uses[0].node.sub)
        joined = len(label) == len(key.lower) == 2 and None not in key.lower  # as in S_{xy}, which has no comma
        written = key._replace(lower=(" ".join(label) if label[0][1:] else "".join(label),)) if joined else key
        part = Part(written, self.ranks.get(key, 0), note=self.note(key), random=key in self.random)
        part.first = int(not (self.from_zero or any("0" in use.key.parts for use in uses)))
        if key in self.functions:
            arguments = next((use.arguments for use in uses if use.call), ())
            ranks = [0 if self.functions[key] else rank_of(self.inference.form(item)) for item in arguments]
            part.inputs = (0,) if self._is_timed(key) and len(ranks) < 2 else tuple(ranks)
        return part

    def placeholders(self, taken: Callable[[str], bool]) -> Iterator[str]:
        """Names for unknown sizes, on a letter that is not otherwise in use."""
        used = {*self.letters, *self.indices, *self.counts}
        base = next((item for item in "npqrsuvwabc" if item not in used and not taken(item)), r"\nu")
        return (f"{base}_{number}" if number < 10 else f"{base}_{{{number}}}" for number in count(1))


def _is_builtin(mention: Mention, found: Sequence[Mention]) -> bool:
    r"""Also an entry of I where I itself appears, and \sigma where it is only called."""
    key = mention.key
    if letter(key.base) == "I" and key.lower and any(other.key == Key(key.base) for other in found):
        return True
    return mention.is_builtin or (key == Key(r"\sigma") and all(other.call for other in found if other.key == key))
