"""The cast of a step: every name that no directive covers, with its guessed kind, as `let` directives."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from derivations.guessing.mentions import (
    Key,
    Mention,
    is_bold,
    is_capital,
    is_transposed,
    letter,
    mentions,
    tree_of,
)
from derivations.guessing.notes import SQUARE, Note
from derivations.guessing.ranks import Ranks, rank_of
from derivations.latex.layout import Side
from derivations.latex.syntax import Chain, Listing, Numeral, Sum, base_text
from derivations.latex.tokens import texts
from derivations.latex.typography import is_name, word
from derivations.terms import ONE, Name

Equation = tuple[Side, ...]
_FUNCTIONS = ("f", "g", "F", r"\phi", r"\varphi", r"\psi", r"\sigma", r"\ell", r"\mathcal{L}", "L", "J")
_ACTIVATIONS = (r"\sigma", r"\phi", r"\varphi", "g", "f")
_KINDS = ("a real scalar", "a vector", "a matrix")


@dataclass
class Part:
    """One name. Its sizes are LaTeX: first the end of each index's range, then its shape, then those of its inputs."""

    key: Key
    rank: int = 0
    inputs: tuple[int, ...] = ()  # their ranks
    first: int = 1  # of its indices
    random: bool = False
    note: Note = field(default_factory=Note)
    sizes: list[str] = field(default_factory=list)

    @property
    def arity(self) -> int:
        return self.key.parts.count(None)

    @property
    def shape(self) -> list[str]:
        return self.sizes[self.arity :][: self.rank]

    def directive(self, size: Callable[[str], str]) -> tuple[str, str]:
        """Its `let`, and the same in words."""
        sizes = [size(text) for text in self.sizes]
        letters = "".join(item for item in "ijklmnabc" if not any(re.search(rf"\b{item}\b", text) for text in sizes))
        name, rest = self.key.latex(letters), iter(sizes)
        clause = ", ".join(f"{item} = {self.first}..{next(rest)}" for item in letters[: self.arity])
        value, *inputs = ([next(rest) for _ in range(rank)] for rank in (self.rank, *self.inputs))
        value = value[:1] if value[1:] == ["1"] else value
        domain = r" \times ".join(map(_space, inputs))
        text = rf"let {name} : {domain} \to {_space(value)}" if inputs else rf"let {name} \in {_space(value)}"
        said = f"any smooth function to {_space(value)}" if inputs else _KINDS[len(value)]
        said += f" of size {' × '.join(value)}" if value and not inputs else ""
        ending = (f" for {clause}" if clause else "", f", as on {self.note.line}" if value and self.note.line else "")
        return text + " random" * self.random + ending[
            0
        ], f"{name} is {said}{', random' * self.random}{''.join(ending)}"


def _space(sizes: Sequence[str]) -> str:
    return r"\mathbb{R}" + ("^{" + r" \times ".join(sizes) + "}" if sizes else "")


@dataclass
class Cast:
    """Works out the parts of some equations, the first of which is the step."""

    equations: Sequence[Equation]
    defined: Sequence[Key]  # the names that will get a `define`
    declared: Callable[[Mention], Name | None]  # by the author's directives
    note: Callable[[Key], Note]
    habits: Mapping[Key, int]  # the ranks that names had earlier
    neighbours: Sequence[Side] = ()  # the rest of the chain, which is only evidence

    def __post_init__(self) -> None:
        sides = [*(side for equation in self.equations for side in equation), *self.neighbours]
        found = [mention for side in sides for mention in mentions(side)]
        self.dotted = any(r"\dots" in texts(side.tokens) or r"\vdots" in texts(side.tokens) for side in sides)
        self.from_zero = any(re.search(r"\\(?:sum|prod)[^=]{0,12}= ?0", side.text) for side in sides)
        self.uses = self._grouped([mention for mention in found if not _is_builtin(mention, found)])
        self.letters = {letter(mention.key.base) for mention in found}
        own = {mention.token for equation in self.equations for side in equation for mention in mentions(side)}
        self.needed = [key for key, uses in self.uses.items() if any(use.token in own for use in uses)]
        self.indices, self.counts = self._integers()
        self.functions = {key: self._is_entrywise(key) for key in self.uses if self._is_function(key)}
        self.inference = self._inference()
        self.ranks = self.inference.ranks
        self.parts = [self._part(key) for key in self.needed if self._needs_let(key)]

    def _grouped(self, found: list[Mention]) -> dict[Key, list[Mention]]:
        """The mentions by name. x_1, x_N and x_s are members of a family x_i; so are x_1 and x_N around dots."""
        values = {mention.key.base for mention in found if not mention.has("size", "moving", "index")}
        keys = list(dict.fromkeys(mention.key for mention in found))
        for key in keys[:] if self.dotted else ():
            for other in keys[:]:
                if (
                    key != other
                    and _blank(key).covers(_from_one(other))
                    and any((part or "").isdigit() for part in key.parts)
                ):
                    upper, lower = (
                        tuple(a if a == b else None for a, b in zip(*pair, strict=True))
                        for pair in ((key.upper, other.upper), (key.lower, other.lower))
                    )
                    if any(part is None or not part.isdigit() for part in other.parts):
                        keys.append(key._replace(upper=upper, lower=lower))
        keys.sort(key=lambda key: -key.parts.count(None))
        groups: dict[Key, list[Mention]] = {}
        for mention in found:
            labelled = not self.dotted and not values.isdisjoint(mention.key.parts)
            member = _from_one(mention.key) if self.dotted or self.from_zero else mention.key
            family = next(
                (key for key in keys if not labelled and None in key.parts and key.covers(member)), mention.key
            )
            groups.setdefault(family, []).append(mention)
        return groups

    def _integers(self) -> tuple[set[str], list[str]]:
        """The letters that are indices, which need no `let`, and the names that are sizes."""
        entries = {key for key in self.uses if self._array_of(key, {})}
        scripts = {
            text
            for key, uses in self.uses.items()
            for use in uses
            for script, parts in ((use.node.sub, key.lower), (use.node.sup, key.upper))
            if parts and (None in parts or key in entries)
            for text in texts(script)
            if is_name(text) and (text not in parts or key in entries)
        }
        scripts |= {use.key.base for uses in self.uses.values() for use in uses if use.has("index")}
        sides = (side.text for equation in self.equations for side in equation)
        summed = {found for text in sides for found in re.findall(r"\\(?:sum|prod)[^_]{0,8}_\{? ?(\\?[A-Za-z]+)", text)}
        counts = [key.latex() for key, uses in self.uses.items() if any(use.has("size") for use in uses)]
        counts += sorted(scripts - {"i", "j"} - summed) if self.dotted else ()
        counts += [
            name for key in self.needed for size in self.note(key).sizes for name in re.findall(r"\b[A-Za-z]\b", size)
        ]
        counts = [
            name
            for name in dict.fromkeys(counts)
            if name not in summed and name not in ("i", "j") and not is_bold(name)
        ]
        return scripts - set(counts), counts

    def _is_function(self, key: Key) -> bool:
        uses = self.uses[key]
        calls = [use.call for use in uses if use.call]
        if not calls or key.latex() in self.counts:
            return False
        if self.note(key).signature or any(use.node.primes for use in uses if use.call and not is_capital(key.base)):
            return True
        if any(isinstance(call.body, Listing) for call in calls) or word(key.base):
            return True
        if any(not use.call and not use.has("rate") for use in uses) or any(call.kind != "(" for call in calls):
            return False
        plain = any(base_text(call.body) or isinstance(call.body, Numeral) for call in calls)
        summed = all(isinstance(call.body, Sum) for call in calls)
        return plain or any(use.has("rate") for use in uses) or key.base in (_FUNCTIONS[:2] if summed else _FUNCTIONS)

    def _is_entrywise(self, key: Key) -> bool:
        uses, signature = self.uses[key], self.note(key).signature
        if any(len(use.arguments) > 1 for use in uses) or is_bold(key.base):
            return False
        activation = key.base == r"\sigma" or (key.base in _ACTIVATIONS and any(use.node.primes for use in uses))
        return signature == "entrywise" or activation

    def _inference(self) -> Ranks:
        named = {use.token: (key, use) for key, uses in self.uses.items() for use in uses}
        scalars = {key for key in self.uses if key.latex() in self.counts or key.latex() in self.indices}
        ranks: dict[Key, int] = {}
        arrays = any(is_transposed(use.node) or is_bold(use.key.base) for _, use in named.values()) or bool(
            self.habits.keys() & self.uses.keys()
        )
        for key, uses in self.uses.items():
            name, rank = self.declared(uses[0]), self.note(key).rank
            if name is not None:
                rank = (
                    sum(size != ONE for size in name.shape)
                    - (len(key.parts) > len(name.ranges) and "_" not in name.latex) * 2
                )
            elif any(use.has("matrix") for use in uses) or (
                is_capital(key.base) and not key.lower and not SQUARE.isdisjoint(self.note(key).adjectives) and arrays
            ):
                rank = 2
            elif is_bold(key.base):
                entry = is_capital(key.base) and len(key.lower) == 2 and Key(key.base) in self.uses
                rank = 0 if entry else len(self.note(key).sizes) or (2 if is_capital(key.base) else 1)
            elif rank is None and is_capital(key.base) and key not in self.functions:
                rank = self.habits.get(key)
            if rank is not None and key not in scalars and (not self.functions.get(key) or rank):
                scalars |= {key} if rank <= 0 else set()
                ranks |= {key: rank} if rank > 0 else {}
        inference = Ranks(named, self.functions, ranks, frozenset(scalars))
        trees = [
            [tree for side in sides if (tree := tree_of(side.tokens))] for sides in (*self.equations, self.neighbours)
        ]
        chains = [Chain(tuple(sides), ("=",)) for sides in trees if sides]
        inference.settle(chains)
        if ranks and (
            more := {key: rank for key, rank in self.habits.items() if key in self.uses and key not in ranks}
        ):
            ranks |= {key: rank for key, rank in more.items() if key not in scalars and key not in self.functions}
            inference.settle(chains)
        return inference

    def _array_of(self, key: Key, ranks: Mapping[Key, int]) -> Key | None:
        """The array in the cast of which this is an entry, as x_i is of a bold x and a_{ij} of A."""
        for other in self.needed if key.lower else ():
            rank = ranks.get(other, is_bold(other.base) * (1 + is_capital(other.base)))
            plain = re.sub(r"\\mathbf\{(.*?)\}", r"\1", other.base)
            related = key.base in (other.base, plain, plain.lower()) and other[1:2] + other[3:] == key[1:2] + key[3:]
            extra = len(key.lower) - len(other.lower)
            fits = extra == rank or (extra == 1 and rank == 2 and not is_bold(other.base) and not other.lower)
            if (
                rank
                and related
                and fits
                and other._replace(base=key.base).covers(key._replace(lower=key.lower[: len(other.lower)]))
            ):
                return other if all(_may_pick(part) for part in key.lower[-extra:]) else None
        return None

    def _needs_let(self, key: Key) -> bool:
        if any(map(self.declared, self.uses[key][:1])) or any(
            other.covers(key) or key.covers(other) for other in self.defined
        ):
            return False
        if key.latex() in self.indices or key.latex() in self.counts:
            return False
        return key in self.ranks or key in self.functions or not self._array_of(key, self.ranks)

    def _part(self, key: Key) -> Part:
        uses = self.uses[key]
        part = Part(key, self.ranks.get(key, 0), note=self.note(key), random=self._is_random(key))
        part.first = int(not (self.from_zero or any("0" in use.key.parts for use in uses)))
        if key in self.functions:
            arguments = next(use.arguments for use in uses if use.call)
            part.inputs = tuple(0 if self.functions[key] else rank_of(self.inference.form(item)) for item in arguments)
        return part

    def _is_random(self, key: Key) -> bool:
        """Whatever is only ever averaged may be random, which is the more general reading."""
        uses = self.uses[key]
        if not any(use.has("averaged") for use in uses) or key in self.functions:
            return False
        evident = "random" in self.note(key).adjectives or letter(key.base) in (
            "X",
            "Y",
            "Z",
            r"\epsilon",
            r"\varepsilon",
        )
        return evident or any(use.has("mean") for use in uses) or all(use.has("averaged") for use in uses)


def _from_one(key: Key) -> Key:
    upper, lower = (tuple("1" if part == "0" else part for part in parts) for parts in (key.upper, key.lower))
    return key._replace(upper=upper, lower=lower)


def _blank(key: Key) -> Key:
    return key._replace(upper=(None,) * len(key.upper), lower=(None,) * len(key.lower))


def _may_pick(part: str | None) -> bool:
    return part is None or (part != "0" and (part.isdigit() or (is_name(part) and not word(part))))


def _is_builtin(mention: Mention, found: Sequence[Mention]) -> bool:
    r"""Also an entry of I where I itself appears, and \sigma where it is only called."""
    key = mention.key
    if letter(key.base) == "I" and key.lower and any(other.key == Key(key.base) for other in found):
        return True
    return mention.is_builtin or (key == Key(r"\sigma") and all(other.call for other in found if other.key == key))


def placeholders(cast: Cast, taken: Callable[[str], bool]) -> Iterator[str]:
    """Names for unknown sizes, on a letter that is not otherwise in use."""
    base = next(
        (
            item
            for item in "npqrsuvwabc"
            if item not in cast.letters | cast.indices | set(cast.counts) and not taken(item)
        ),
        r"\aleph",
    )
    return (f"{base}_{number}" if number < 10 else f"{base}_{{{number}}}" for number in range(1, 1000))
