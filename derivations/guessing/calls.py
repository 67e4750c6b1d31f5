"""Rewrites the calls that a `let` cannot declare: p(x | z) as a function of its own, and J(w) as a plain value."""

import re
from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct, field

from derivations.guessing.mentions import INDICES, Mention, mentions
from derivations.latex.layout import Link, Side
from derivations.latex.meaning.functions import STANDARD
from derivations.latex.parse import SIGNS
from derivations.latex.tokens import Token, Tokens, argument, closing, spell, split, texts
from derivations.latex.typography import is_name, letter, word

PROBABILITIES = ("p", "q", "P", "Q", r"\mathrm{Pr}", r"\mathbb{P}", r"\tilde{p}", r"\hat{p}")
BARS = ("|", r"\mid")


def bracket_span(tokens: Sequence[Token], mention: Mention) -> tuple[int, int, int] | None:
    """Where a name stands, where its scripts end, and where its bracket ends. None for a name within a script."""
    if mention.token not in tokens:
        return None
    start = tokens.index(mention.token)
    end = start + 1
    while texts(tokens[end : end + 1]) in (("_",), ("^",), ("'",)):
        end = end + 1 if tokens[end].text == "'" else argument(tokens, end + 1)[1]
    called = mention.call is not None and texts(tokens[end : end + 1]) in (("(",), ("[",))
    return start, end, closing(tokens, end) + 1 if called else end


def arguments(side: Side, mention: Mention) -> Tokens:
    """The bracket after a name, with its ends."""
    span = bracket_span(side.tokens, mention)
    return side.tokens[span[1] : span[2]] if span else ()


def rewritten(side: Side, change: Callable[[Mention, Tokens, Tokens], Iterable[Token] | None]) -> Side:
    """The side with each name and its bracket replaced as `change` says, innermost first."""
    tokens = list(side.tokens)
    for mention in reversed(mentions(side)):
        if span := bracket_span(tokens, mention):
            start, middle, end = span
            if (made := change(mention, tuple(tokens[start:middle]), tuple(tokens[middle:end]))) is not None:
                tokens[start:end] = made
    return side if tuple(tokens) == side.tokens else Side(tuple(tokens))


def is_probability(mention: Mention, bracket: Tokens) -> bool:
    said = texts(bracket[1:-1])
    if mention.key.base in PROBABILITIES:
        simple = len(split(bracket[1:-1], {"+", "-"})) == 1 and not any(text.isdigit() for text in said[:1])
        return bool(said) and simple and (mention.key.base not in "PQ" or is_name(said[0])) and not mention.node.primes
    lone_bar = sum(text in BARS for text in said) == 1 and len(split(bracket[1:-1], BARS)) == 2
    return (
        lone_bar and letter(mention.key.base) not in ("N", "E", "V") and word(mention.key.base).lower() not in STANDARD
    )


class Aliases(Struct):
    """Gives each form of a probability, such as p(x | z) and p(z), a function of its own."""

    names: dict[tuple[str, ...], str] = field(default_factory=dict)
    meanings: dict[str, str] = field(default_factory=dict)

    densities: set[str] = field(default_factory=set)  # defined at one point, so that p(x_i) is p(x) at x_i

    def __call__(self, side: Side) -> Side:
        return rewritten(side, self.change)

    def restored(self, text: str) -> str:
        """A message with its probabilities spelt as in the document."""

        def meaning(match: re.Match[str]) -> str:
            return self.meanings.get(match[0].replace(" ", "")) or self.meanings.get(match[1], match[0])

        return re.sub(r"(\\mathrm\{\w\d+\})(?:\([^()]*\))?", meaning, text)

    def change(self, mention: Mention, name: Tokens, bracket: Tokens) -> list[Token] | None:
        if bracket and texts(mention.node.sup) == ("-", "1") and mention.key.base in ("f", "g", "h", "F", r"\Phi"):
            return [name[0].spelt(self.alias(name, (), name)), *bracket]
        parts = split(bracket[1:-1], {",", ";", *BARS})
        kept = [split(part, SIGNS)[-1] for part in parts if r"\{" not in texts(part)]
        written = spell((*name, *bracket)).strip()
        if is_probability(mention, bracket) and not any(r"\dots" in texts(part) for part in parts):
            name = (name[0].spelt(self.alias(name, bracket, (*name, *_pattern(bracket)))),)
        elif len(kept) == len(parts) or not kept or mention.key.base in (r"\mathrm{max}", r"\mathrm{min}"):
            return None
        inside = [token for part in kept for token in (Token(","), *part)][1:]
        call = [*name, Token("("), *inside, Token(")")] if inside else list(name)
        if name[0].text in self.meanings:
            self.meanings[spell(call).replace(" ", "")] = written
        return call

    def alias(self, name: Tokens, bracket: Tokens, pattern: Tokens) -> str:
        label = tuple(re.sub(r"\\(?:mathbf|hat)\{(.*?)\}", r"\1", text) for text in texts(pattern))
        pointwise = tuple(text for text in label if text not in ("_", "^"))
        if label not in self.names and self.names.get(pointwise) in self.densities:
            return self.names[pointwise]
        alias = self.names.setdefault(
            label, rf"\mathrm{{{letter(name[0].text).lstrip(chr(92))[0]}{len(self.names) + 1}}}"
        )
        self.meanings.setdefault(alias, spell((*name, *bracket)).strip())
        return alias


def _pattern(bracket: Tokens) -> list[Token]:
    """The arguments without their indices and the values that they are given."""
    pattern: list[Token] = []
    position, skipping, inside = 0, False, bracket[1:-1]
    while position < len(inside):
        token = inside[position]
        position += 1
        skipping = skipping and token.text not in (",", ";", *BARS)
        if token.text in ("_", "^") and position < len(inside):
            script, position = argument(inside, position)
            numbered = any(text in INDICES or text.isdigit() for text in texts(script))
            pattern += () if skipping else (token,) if numbered else (token, *script)
        elif not skipping:
            pattern.append(token.spelt("|") if token.text in BARS else token)
            skipping = token.text in SIGNS
    return pattern


def same_calls(link: Link) -> bool:
    """Whether both sides call the same functions on the same arguments, and neither has a derivative."""
    found = [
        {
            (use.key, use.node.primes, plain(arguments(side, use)))
            for use in mentions(side)
            if use.call and not use.is_builtin and use.key.base in "fghFJL"
        }
        for side in (link.left, link.right)
    ]
    rates = any(use.has("rate") for side in (link.left, link.right) for use in mentions(side))
    return found[0] == found[1] and bool(found[0]) and not rates


def plain(tokens: Tokens) -> tuple[str, ...]:
    """A form in which two spellings of the same mathematics are equal."""
    return tuple(text for text in texts(tokens) if text not in ("{", "}"))
