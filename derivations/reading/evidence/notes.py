"""What is known of a name besides its value, and what formulas such as `x \\in R^n` and `x \\sim N(0, 1)` declare."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from derivations.latex.layout import Side
from derivations.latex.tokens import Token, Tokens, split, texts
from derivations.latex.typography import letter
from derivations.reading.names.laws import conditioned, whole_law
from derivations.reading.names.mentions import INDICES, Key, head_of, is_capital, is_transposed, mentions, tree_of
from derivations.reading.names.sides import side_of

SQUARE = frozenset(
    (
        *("symmetric", "antisymmetric", "positive-definite", "positive-semidefinite", "orthogonal", "diagonal"),
        *("invertible", "idempotent", "lower-triangular", "upper-triangular"),
    )
)
_REALS = (r"\mathbb{R}", r"\mathbf{R}", r"\mathcal{R}", r"\mathrm{Re}", "R", r"\R", r"\reals")
_FIELDS = {**dict.fromkeys(_REALS, "real"), r"\mathbb{C}": "complex", r"\mathbb{N}": "integer", r"\mathbb{Z}": "whole"}


class Note(Struct, frozen=True):
    origin: str = ""
    rank: int | None = None  # 0 for a scalar, 1 for a vector and 2 for a matrix
    sizes: tuple[Side, ...] = ()
    signature: Literal["", "entrywise", "curve", "function"] = ""  # a curve takes a scalar to an array
    law: Side | None = None
    adjectives: frozenset[str] = frozenset()  # meanings of phrases.toml
    denied: frozenset[str] = frozenset()
    former: frozenset[str] = frozenset()  # the adjectives that have expired
    independent_of: frozenset[Key] = frozenset()
    binding: bool = False  # its shape is stated in a scope that is still open
    qualities: tuple[str, ...] = ()  # of a function, as a directive gives them
    classed_on: str = ""  # the origin of those
    home: str = ""  # the named set that it is in, or that it is a function on or the diameter of
    tails: str = ""  # the directive that bounds those of a sub-Gaussian variable

    def __or__(self, later: "Note") -> "Note":
        shaped = later if later.sizes or (later.rank is not None and later.rank != self.rank) else self
        return Note(
            shaped.origin or later.origin,
            shaped.rank,
            shaped.sizes,
            later.signature or self.signature,
            later.law or self.law,
            (self.adjectives - later.denied) | later.adjectives,
            (self.denied - later.adjectives) | later.denied,
            self.former - later.denied,
            self.independent_of | later.independent_of,
            shaped.binding or (later.binding and later.rank is not None),
            later.qualities or self.qualities,
            later.classed_on or self.classed_on,
            later.home or ("" if later.sizes else self.home),
            later.tails or self.tails,
        )

    def expired(self, *, keeping_law: bool) -> "Note":
        """What outlasts its scope: the shape, as a habit."""
        kept = self.adjectives & {"random", "special", "binary", "function", "integer", "named", "subgradient"}
        law = self.law if keeping_law else None
        former = (self.former | self.adjectives) - kept
        return Note(
            self.origin,
            self.rank,
            self.sizes,
            self.signature,
            law,
            kept,
            former=former,
            qualities=self.qualities * keeping_law,
        )


def names_in(tokens: Tokens) -> list[Key]:
    """The names of a list such as `a, b` or `x_1, \\dots, x_n`; nothing if it holds anything else."""
    said = texts(tokens)
    end = next((n for n, pair in enumerate(pairwise(said)) if pair in ((")", "_"), (r"\}", "_"))), 0)
    if end and said[0] in ("(", r"\{"):  # a sequence
        return [key._replace(lower=(None,)) for key in names_in(tokens[1:end]) if len(key.lower) == 1]
    heads = [head_of(side_of(part)) for part in split(tokens, {","}) if texts(part) != (r"\dots",)]
    keys = [head.key for head in heads if head]
    if len(keys) != len(heads):
        return []
    if r"\dots" in texts(tokens):
        keys = [key._replace(lower=(None,)) if len(key.lower) == 1 else key for key in keys]
    return list(dict.fromkeys(keys))


def declared(tokens: Tokens, origin: str) -> Iterator[tuple[Key, Note]]:
    said = texts(tokens)
    for part in split(tokens, {","}):
        uses = [mentions(side_of(side)) for side in split(part, {"="})]
        if (
            [len(found) for found in uses] == [1, 1]
            and (left := uses[0][0]).key == (right := uses[1][0]).key
            and is_transposed(left.node) != is_transposed(right.node)
            and not (left.node.sup and right.node.sup)
        ):
            yield left.key, _described(origin, "antisymmetric" if "-" in texts(part) else "symmetric")
    for ending, adjective in _ENDINGS.items():
        if said[-len(ending) :] == ending:
            yield from ((key, _described(origin, adjective)) for key in names_in(tokens[: -len(ending)]))
    if r"\partial" in said or any("arg" in text for text in said):
        return  # these say which point it is, and not what kind
    for sign, read in ((r"\sim", _law), (r"\in", _space), (":", _signature)):
        if sign in said and len(sides := split(tokens, {sign})) == 2:
            subject, note = split(conditioned(sides[0])[0], {"="})[0], read(sides[1])
            if note and note.law:
                subject, law = _of_name(subject, note.law)
                note = replace(note, law=law, adjectives=note.adjectives.union(["unread-law"] * (not law)))
            yield from ((key, replace(note, origin=origin)) for key in names_in(subject) if note)
            if note and note.law and "N" in letter(note.law.tokens[0].text):
                yield from _covariance(note.law.tokens, origin)
            if note and note.law and (r"\pi",) in map(texts, split(note.law.tokens[2:-1], {","})):
                yield Key(r"\pi"), _described(origin, "real")
            return


_LOGARITHMS = ((r"\mathrm{log}",), (r"\mathrm{ln}",))
_ENDINGS = {
    ("=", r"\pm", "1"): "binary",
    (r"\succ", "0"): "positive-definite",
    (r"\succeq", "0"): "positive-semidefinite",
}


def _described(origin: str, *adjectives: str) -> Note:
    return Note(origin, adjectives=frozenset(adjectives))


def _law(tokens: Tokens) -> Note | None:
    """A remark over the sign, as in an iid draw, comes first among the tokens."""
    remarked = bool(tokens) and tokens[0].text.startswith(r"\because{")
    law, adjectives = split(tokens[remarked:], {","})[0], frozenset({"random", "iid"} if remarked else {"random"})
    return Note(law=side_of(law), adjectives=adjectives) if law else None


def _of_name(subject: Tokens, law: Side) -> tuple[Tokens, Side | None]:
    """The name in a subject, and its own law with the usual index letters. That of its square is not its own."""
    if texts(subject[:1]) in _LOGARITHMS:
        normal = (whole := whole_law(law)) and whole.kind == "normal"
        name = tuple(token for token in subject[1:] if token.text not in "()")
        return name, side_of((Token(r"\mathrm{LogNormal}"), *law.tokens[1:])) if normal else None
    head = head_of(side_of(subject))
    if head and head.node.sup and not head.key.upper:
        return subject, None
    scripts = texts((*head.node.sup, *head.node.sub)) if head and None in head.key.parts else ()
    letters = list(dict.fromkeys(text for text in scripts if text in INDICES))
    usual = {**dict(zip("ijk", letters, strict=False)), **dict(zip(letters, "ijk", strict=False))}
    return subject, side_of(token.spelt(usual.get(token.text, token.text)) for token in law.tokens)


def _covariance(law: Tokens, origin: str) -> Iterator[tuple[Key, Note]]:
    """A capital that ends the parameters of a normal law is a covariance."""
    variance = split(law[2:-1], {","})[-1][:20]
    for start in range(len(variance)):
        if (head := head_of(side_of(variance[start:]))) and is_capital(head.key.base):
            yield head.key, _described(origin, "positive-definite")
            return


def _space(tokens: Tokens) -> Note | None:
    if not tokens or tokens[0].text not in _FIELDS:
        few = texts(tokens[:1]) == (r"\{",) and set(texts(tokens[1:])) <= {*"01,+-^{}", r"\pm", r"\}"}
        note = None if not tokens or tokens[0].text in "([" else _described("", "binary" if few else "special")
        named = head_of(side_of(tokens)) if note and not few else None
        return replace(note, home=named.key.latex()) if note and named and not named.call else note
    node = mentions(side_of(tokens))[0].node if tree_of(side_of(tokens).tokens) else None
    if node is None or len(mentions(side_of(tokens))) > 1 + len(node.sup):
        return None
    above = () if texts(node.sup) in (("+",), ("+", "+")) else node.sup
    sign = texts(node.sub if above or node.sub else node.sup)
    sizes = tuple(map(side_of, split(above, {r"\times"}))) if above else ()
    sizes = sizes[:1] if [size.text for size in sizes[1:]] == ["1"] else sizes
    if len(sizes) > 2 or not all(tree_of(size.tokens) for size in sizes):
        return None
    signed = "" if not sign else "positive" if ">" in sign or sign == ("+", "+") else "nonnegative"
    adjectives = frozenset(filter(None, (_FIELDS[tokens[0].text], signed)))
    return Note(rank=len(sizes), sizes=sizes, adjectives=adjectives, binding=True)


def _signature(tokens: Tokens) -> Note | None:
    sides = [_space(side) for side in split(tokens, {r"\to", r"\mapsto"})]
    if len(sides) != 2 or not (sides[0] and sides[1]) or sides[1].rank is None:
        return None
    if sides[0].rank != 0:
        return replace(sides[1], signature="function", home=sides[0].home)
    return replace(sides[1], signature="curve" if sides[1].rank else "entrywise")
