"""What kind of thing each undeclared name of a step is: a count, an index, a function, an array, a random variable.

What the text states comes first, then typography, then what the name was in earlier steps, and last how it is used.
"""

import re
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from functools import lru_cache

from msgspec import Struct

from derivations.latex.layout import Side
from derivations.latex.syntax import Listing, Numeral, Sum, base_text
from derivations.latex.tokens import Token, split, texts
from derivations.latex.typography import is_name, letter, word
from derivations.reading.evidence.notes import SQUARE, Note
from derivations.reading.inference.ranks import Named, Ranks, Style, rank_of
from derivations.reading.inference.symbols import Symbol
from derivations.reading.names.families import grouped, is_entry, typeset_rank
from derivations.reading.names.joints import informations
from derivations.reading.names.laws import is_chance, is_density, whole_law, written_laws
from derivations.reading.names.mentions import (
    Key,
    Mention,
    bound_indices,
    is_bold,
    is_capital,
    is_transposed,
    mentions,
    tree_of,
    variables,
)
from derivations.reading.names.sides import side_of, typed
from derivations.terms import ONE, Name

Equation = tuple[Side, ...]
_ALWAYS_CALLED = ("f", "g")
_USUALLY_CALLED = (*_ALWAYS_CALLED, "F", "J", "L", r"\phi", r"\varphi", r"\psi", r"\sigma", r"\ell", r"\mathcal{L}")
_ACTIVATIONS = (r"\phi", r"\varphi", "g", "f")
_RANDOM = ("X", "Y", "Z", r"\epsilon", r"\varepsilon")
_COUNTS = (Key("n"), Key("N"))
_EULER, _SIGMOID, _DIGAMMA = Key("e"), Key(r"\sigma"), Key(r"\psi")
_SUMMED = re.compile(r"\\(?:sum|prod)[^_]{0,8}_\{? ?(\\?[A-Za-z]+)")


class Kinds(Struct, dict=True):
    equations: Sequence[Equation]  # the step, and then what it is read with
    defined: Sequence[Key]  # the names that have definitions
    valued: Sequence[Key]  # those among them that take no arguments
    declared: Callable[[Mention], Name | None]  # by the author's directives
    note: Callable[[Key], Note]
    habits: Mapping[Key, int]  # the ranks that names had earlier
    others: Sequence[Equation] = ()  # which are only evidence
    about_laws: bool = False  # whether the step is about laws or densities, so that all names with laws are random
    from_zero: bool = False  # whether families start at 0

    def __post_init__(self) -> None:
        written = " ".join(side.text for sides in (*self.equations, *self.others[:1]) for side in sides)
        self.dotted = r"\dots" in written or r"\vdots" in written
        self.from_zero |= bool(re.search(r"\\(?:sum|prod)[^=]{0,12}= ?0", written))
        self.summed = set(_SUMMED.findall(written))
        self.equations = [*self.equations, *self._implied()]
        own = [mention for sides in self.equations for side in sides for mention in mentions(side)]
        found = [*own, *(mention for sides in self.others for side in sides for mention in mentions(side))]
        self.letters = set(map(letter, {mention.key.base for mention in found}))
        self.uses = grouped(self._named(found), dotted=self.dotted, from_zero=self.from_zero)
        self.roles = {key: frozenset().union(*[use.roles for use in uses]) for key, uses in self.uses.items()}
        tokens = {mention.token for mention in own}
        self.needed = [key for key, uses in self.uses.items() if any(use.token in tokens for use in uses)]
        self.moving = {key for key in self.needed if self._has(key, "moving")}
        self.indices, self.counts = self._integers()
        self.integers = {key for key in self.uses if key.latex() in self.counts or key.latex() in self.indices}
        self.functions = {key: self._is_entrywise(key) for key in self.uses if self._is_function(key)}
        self.inference = self._inference()
        self.ranks = self.inference.ranks
        self.random = self._random()
        self.symbols = [self._symbol(key) for key in self.needed if self._is_symbol(key)]

    def _named(self, found: Sequence[Mention]) -> list[Mention]:
        """The mentions that are no constant or operator."""
        own_meaning = {use.key for use in found if _may_be_own(use) and self._has_own_meaning(use)}
        sides = [side for sides in (*self.equations, *self.others) for side in sides]
        operators = {key for side in sides for key in _operators(side, self.about_laws)}
        if _DIGAMMA not in self.defined and any(r"\Gamma" in side.text for side in sides):
            operators |= {_DIGAMMA for side in sides if r"\Gamma" in texts(side.tokens)}
        return [
            use
            for use in found
            if not _is_builtin(use, found, own_meaning)
            and not (use.call and use.key in operators)
            and (use.key != _EULER or use.key in own_meaning)
        ]

    def _has_own_meaning(self, mention: Mention) -> bool:
        """Whether e, i or pi is a name of the text: it is described or defined, or is treated as no constant is."""
        if (mention.key == Key("I") or mention.has("spectral")) and mention.key in self.defined:
            return True
        if mention.key == Key("i"):
            uses = (use for sides in self.equations for side in sides for use in mentions(side))
            indexes = "i" in self.summed or any("i" in texts(use.node.sub) for use in uses)
            return not indexes and "real" in self.note(mention.key).adjectives
        if mention.key not in (Key("e"), Key(r"\pi")) or (
            mention.node.sup and mention.is_builtin and mention.key.base == "e"
        ):
            return False
        varies = (
            mention.has("moving", "rate", "normed")
            or is_transposed(mention.node)
            or (mention.call and base_text(mention.call.body))
        )
        among_arrays = mention.key.base == "e" and any(
            is_transposed(use.node) for sides in self.equations for side in sides for use in mentions(side)
        )
        return bool(varies or among_arrays) or mention.key in self.defined or self.note(mention.key) != Note()

    def _has(self, key: Key, *roles: str) -> bool:
        return not self.roles[key].isdisjoint(roles)

    def _implied(self) -> Iterator[Equation]:
        """What the step does not show: the parameters of laws, and the arrays with adjectives whose entries it has."""
        uses = [use for sides in self.equations for side in sides for use in mentions(side)]
        averages, keys = any("averaged" in use.roles for use in uses), list(dict.fromkeys([use.key for use in uses]))
        for key in keys:
            if (averages or self.about_laws) and (law := self.note(key).law):
                first, *others = _parameters(law)
                normal = (whole := whole_law(law)) and whole.kind == "normal" and variables(first)
                yield (side_of(typed(key.latex())), first) if normal and not key.parts else (first,)
                yield from ((parameter,) for parameter in others)
                keys += dict.fromkeys(use.key for use in mentions(law) if use.key not in keys)
            for base in (key.base, rf"\mathbf{{{key.base}}}") if key.lower and not self.from_zero else ():
                note = self.note(Key(base))
                entry = set(key.parts) == {None} and len(key.lower) == (note.rank or typeset_rank(Key(base)))
                if entry and not is_bold(key.base) and {*SQUARE, "simplex", "unit"} & note.adjectives:
                    yield (side_of([Token(base)]),)

    def _integers(self) -> tuple[set[str], list[str]]:
        """The letters that are indices, which need no declaration, and the names that are sizes."""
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
            key.latex()
            for key in self.uses
            if self._has(key, "size") or ("integer" in self.note(key).adjectives and not key.parts) or self._counts(key)
        ]
        counts += sorted(indices) if self.dotted else ()
        counts += [use.key.latex() for key in self.needed for size in self.note(key).sizes for use in mentions(size)]
        counts = [name for name in dict.fromkeys(counts) if name not in {"i", "j", *self.summed} and not is_bold(name)]
        return indices - set(counts), counts

    def _counts(self, key: Key) -> bool:
        """A lone n or N is a count, unless it is called real, or is an index, a function, an array or a variable."""
        if key not in _COUNTS:
            return False
        indexes = any(
            key.base in texts(use.node.sub + use.node.sup)
            for other, uses in self.uses.items()
            if None in other.parts
            for use in uses
        )
        called = any(use.call and base_text(use.call.body) for use in self.uses[key])
        plain = not (
            indexes
            or called
            or self.note(key).adjectives & {"random", "real", "complex"}
            or self.note(key).rank
            or self._has(key, "moving", "bound", "rate", "averaged")
        )
        return plain and not any(is_transposed(use.node) for use in self.uses[key])

    def _is_function(self, key: Key) -> bool:
        uses = self.uses[key]
        calls = [use.call for use in uses if use.call]
        if key.latex() in self.counts or (not calls and not self._is_timed(key)):
            return False
        primed = any(use.node.primes for use in uses if use.call and not is_capital(key.base))
        if not calls or self.note(key).signature or "function" in self.note(key).adjectives or primed or word(key.base):
            return True
        if any(isinstance(call.body, Listing) for call in calls) or self._is_timed(key):
            return True
        if self.note(key).binding or any(other.covers(key) for other in self.valued):
            return False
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
        uses = [use for found in self.uses.values() for use in found]
        style = Style.of(uses)
        familiar = {
            key: rank
            for key, rank in self.habits.items()
            if key in self.uses and key not in self.functions and not self._has(key, "bound")
        }
        arrays = bool(familiar) or style.bold_arrays or any(is_transposed(use.node) for use in uses)
        stated = {key: self._stated_rank(key, arrays=arrays) for key in self.uses if key not in self.integers}
        scalars = self.integers | {key for key, rank in stated.items() if rank == 0 and not self.functions.get(key)}
        named = {}
        for key, found in self.uses.items():
            usual = Named(key, self.functions.get(key), key in scalars, False)
            for use in found:
                named[use.token] = usual._replace(divisor=True) if "divisor" in use.roles else usual
        inference = Ranks(named, style, {key: rank for key, rank in stated.items() if rank})
        equations = [[side for side in sides if tree_of(side.tokens)] for sides in (*self.equations, *self.others)]
        inference.settle(equations)
        if inference.ranks and (more := familiar.keys() - inference.ranks.keys() - scalars):
            inference.ranks |= {key: familiar[key] for key in familiar if key in more}
            inference.settle(equations)
        return inference

    def _random(self) -> set[Key]:
        """Whatever is only ever averaged may be random, which is the more general reading. Something must be."""
        within = self._averaged()
        if self.about_laws:
            within |= {use.token for key, uses in self.uses.items() if self.note(key).law for use in uses}
        if not within:
            return set()
        plain = set(self.needed).difference(self.functions, self.integers, self.defined)
        averaged = {key for key in plain if any(use.token in within for use in self.uses[key])}
        written = (each for side in self.equations[0] for law in written_laws(side) for each in law.parameters)
        parameters = {use.key for use in variables(*written)}
        drawn = {key for key in plain - parameters if self._has(key, "mean")}
        stated = {key for key in plain if "random" in self.note(key).adjectives or key in drawn}
        parameters |= {use.key for key in stated if (law := self.note(key).law) for use in mentions(law)}
        shown = {use.key for side in self.equations[0] for use in mentions(side)}
        stated -= (parameters & shown) - averaged  # a parameter with a prior is held fixed where it stands bare
        unsaid = {key for key in averaged - parameters if "constant" not in self.note(key).adjectives}
        hidden = {key for key in unsaid if all(use.token in within for use in self.uses[key])}
        usual = {key for key in unsaid if letter(key.base) in _RANDOM and self.ranks.get(key) != 2}
        if stated and all(self.note(key).law for key in stated):
            hidden = {key for key in hidden if self.note(key).rank is None}
        return stated | hidden | usual or unsaid

    def _averaged(self) -> set[Token]:
        """The mentions under a mean, be it through definitions."""
        uses = [use for found in self.uses.values() for use in found]
        within = {use.token: use for use in uses if "averaged" in use.roles}
        for head, body in [sides for sides in self.equations[1:] if len(sides) == 2][: len(self.defined)][::-1]:
            key = mentions(head)[0].key
            if any(key.covers(use.key) for use in within.values()):
                within |= {use.token: use for use in mentions(body)}
        return set(within)

    def _is_symbol(self, key: Key) -> bool:
        if self.declared(self.uses[key][0]) or any(other.covers(key) or key.covers(other) for other in self.defined):
            return False
        if key in self.integers or key._replace(primes=0) in self.defined:
            return False
        return key in self.ranks or key in self.functions or not is_entry(key, self.needed, self.ranks)

    def _symbol(self, key: Key) -> Symbol:
        uses = self.uses[key]
        label = texts(uses[0].node.sub)
        joined = len(label) == len(key.lower) == 2 and None not in key.lower  # as in S_{xy}, which has no comma
        written = key._replace(lower=(" ".join(label) if label[0][1:] else "".join(label),)) if joined else key
        inputs: tuple[int, ...] = ()
        if key in self.functions:
            arguments = next((use.arguments for use in uses if use.call), ())
            ranks = [0 if self.functions[key] else rank_of(self.inference.form(item)) for item in arguments]
            inputs = (0,) if self._is_timed(key) and len(ranks) < 2 else tuple(ranks)
        first = int(
            not (
                self.from_zero
                or any(
                    (own, part) == (None, "0")
                    for use in uses
                    for own, part in zip(key.parts, use.key.parts, strict=False)
                )
            )
        )
        return Symbol(written, self.ranks.get(key, 0), inputs, first, key in self.random, self.note(key))

    @property
    def fixed_indices(self) -> list[str]:
        """The indices that a definition uses and its name lacks, as the i of L = (y_i - x_i)^2."""
        found = (
            text
            for head, body in self.equations[1 : len(self.defined) + 1]
            for use in mentions(body)
            for text in texts(use.node.sub + use.node.sup)
            if text in self.indices and text not in texts(head.tokens) and text not in bound_indices(body)
        )
        return list(dict.fromkeys(found))

    @property
    def taken(self) -> set[str]:
        """The letters in use."""
        return {*self.letters, *self.indices, *self.counts}


def _parameters(law: Side) -> Sequence[Side]:
    whole = whole_law(law)
    return whole.parameters if whole and whole.parameters else [*map(side_of, split(law.tokens[2:-1], {","}))]


def _may_be_own(use: Mention) -> bool:
    return use.key.base in ("I", "i", "e", r"\pi") or "spectral" in use.roles


@lru_cache(maxsize=2048)
def _operators(side: Side, about_laws: bool) -> set[Key]:
    """The letters of probabilities and divergences; in a step on laws, also those of densities and entropies."""
    found = [use for use in mentions(side) if is_chance(side, use) or _is_divergence(use)]
    if about_laws:
        found += (use for use in mentions(side) if is_density(side, use))
        found += (use for use, _ in informations(side))
    return {use.key for use in found}


def _is_divergence(use: Mention) -> bool:
    return letter(use.key.base) == "D" and "KL" in "".join(texts(use.node.sub))


def _is_builtin(mention: Mention, found: Sequence[Mention], named: Container[Key]) -> bool:
    r"""Also an entry of I where I itself appears, and \sigma where it is only called."""
    key = mention.key
    if key.lower and letter(key.base) == "I" and any(other.key == Key(key.base) for other in found):
        return True
    return (mention.is_builtin and key not in named) or (
        key == _SIGMOID and all(other.call for other in found if other.key == key)
    )
