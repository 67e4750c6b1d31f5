"""Calls as tokens, and probabilities as functions: p(x | z) and p(z) are two functions that share a letter."""

import re
from collections.abc import Callable, Container, Iterable, Sequence

from derivations.latex.layout import Side
from derivations.latex.meaning.functions import STANDARD
from derivations.latex.parse import SIGNS
from derivations.latex.tokens import Token, Tokens, argument, closing, spell, split, texts
from derivations.latex.typography import is_name, letter, word
from derivations.reading.names.mentions import INDICES, Mention, law_named, mentions
from derivations.reading.names.sides import bracketed, side_of

PROBABILITIES = ("p", "q", "P", "Q", r"\mathrm{Pr}", r"\mathbb{P}", r"\tilde{p}", r"\hat{p}")
BARS = ("|", r"\mid")
Change = Callable[[Mention, Tokens, Tokens], Iterable[Token] | None]  # of a name with its scripts, and its bracket


def bracket_span(tokens: Sequence[Token], mention: Mention) -> tuple[int, int, int] | None:
    """Where a name stands, where its scripts end, and where its bracket ends. None for a name within a script."""
    try:
        start = tokens.index(mention.token)
    except ValueError:
        return None
    end = start + 1
    while end < len(tokens) and tokens[end].text in ("_", "^", "'"):
        end = end + 1 if tokens[end].text == "'" else argument(tokens, end + 1)[1]
    called = mention.call is not None and end < len(tokens) and tokens[end].text in ("(", "[")
    return start, end, closing(tokens, end) + 1 if called else end


def arguments(side: Side, mention: Mention) -> Tokens:
    """The bracket after a name, with its ends."""
    span = mention.call and bracket_span(side.tokens, mention)
    return side.tokens[span[1] : span[2]] if span else ()


def rewritten(side: Side, change: Change) -> Side:
    """The side with each name and its bracket replaced as `change` says, innermost first."""
    tokens = list(side.tokens)
    for mention in reversed(mentions(side)):
        if span := bracket_span(tokens, mention):
            start, middle, end = span
            if (made := change(mention, tuple(tokens[start:middle]), tuple(tokens[middle:end]))) is not None:
                tokens[start:end] = made
    return side if tuple(tokens) == side.tokens else side_of(tokens)


def listed(parts: Iterable[Tokens]) -> Tokens:
    return tuple(token for part in parts for token in (Token(","), *part))[1:]


def is_probability(mention: Mention, bracket: Tokens) -> bool:
    if not (said := texts(bracket[1:-1])):
        return False
    if mention.key.base in PROBABILITIES:
        simple = len(split(bracket[1:-1], {"+", "-"})) == 1 and not any(text.isdigit() for text in said[:1])
        return simple and (mention.key.base not in "PQ" or is_name(said[0]))
    lone_bar = sum(text in BARS for text in said) == 1 and len(split(bracket[1:-1], BARS)) == 2
    standard = letter(mention.key.base) in ("N", "E", "V") or word(mention.key.base).lower() in (
        *STANDARD,
        "var",
        "cov",
    )
    return lone_bar and not standard and not law_named(mention)


def is_alias(base: str) -> bool:
    return base.startswith(r"\mathrm{") and ("(" in base or "^" in base)


def own_density(mention: Mention) -> str:
    """The name of the function that a law's density is, once the text has defined it."""
    return _alias((mention.token, *bracketed([Token(r"\cdot")])))


def aliased(side: Side, defined: Container[str]) -> Side:
    """The side with a function of its own for each form of a probability, and for an inverse function.

    Such a function is spelt as the form is written. Where p(x) is among those `defined`, p(x_i) is that at x_i.
    """

    def change(mention: Mention, name: Tokens, bracket: Tokens) -> Tokens | None:
        if not bracket:
            return None
        if texts(mention.node.sup) == ("-", "1") and mention.key.base in ("f", "g", "h", "F", r"\Phi"):
            return (name[0].spelt(_alias(name)), *bracket)
        parts = split(bracket[1:-1], {",", ";", *BARS})
        if law_named(mention) and parts[1:] and own_density(mention) in defined:
            return (name[0].spelt(own_density(mention)), *name[1:], *bracketed(listed(parts)))
        if is_probability(mention, bracket) and not any(r"\dots" in texts(part) for part in parts):
            name, primes = name[: len(name) - mention.node.primes], [Token("'")] * mention.node.primes
            pointwise, indexed = (_alias((*name, *bracketed(_form(bracket, mark)))) for mark in ((), (Token("i"),)))
            name = (name[0].spelt(pointwise if pointwise in defined else indexed), *primes)
            values = [split(part, SIGNS)[-1] for part in parts if r"\{" not in texts(part)]
            scripts = [index for index in _indices(mention) if all(index.text not in texts(part) for part in values)]
            inside = listed([*values, *((index,) for index in scripts), *_random_bounds(parts)])
            return (*name, *bracketed(inside)) if inside else name
        return None

    return rewritten(side, change)


def _indices(mention: Mention) -> list[Token]:
    return [token for token in (*mention.node.sub, *mention.node.sup) if token.text in INDICES]


def _random_bounds(parts: Sequence[Tokens]) -> list[Tokens]:
    """The indices of the variables that are given values, as the i of X_i = x."""
    subjects = (token for part in parts for side in split(part, SIGNS)[:-1] for token in side[1:])
    return [(Token(text),) for text in dict.fromkeys(token.text for token in subjects if token.text in INDICES)]


def _alias(form: Sequence[Token]) -> str:
    name, *rest = (re.sub(r"\\(?:mathbf|mathrm)\{(.*?)\}", r"\1", token.text) for token in form)
    spelt = spell([Token(name), *(Token(re.sub(r"\\hat\{(.*?)\}", r"\1", text)) for text in rest)])
    return rf"\mathrm{{{spelt}}}"


def _form(bracket: Tokens, mark: Tokens) -> list[Token]:
    """The arguments without the values that they are given, and with a `mark` for each index that is an argument."""
    form: list[Token] = []
    position, valued, inside = 0, False, bracket[1:-1]
    while position < len(inside):
        token = inside[position]
        position += 1
        valued = valued and token.text not in (",", ";", *BARS)
        if token.text in ("_", "^") and position < len(inside):
            script, position = argument(inside, position)
            given_value = not SIGNS.isdisjoint(texts(split(inside[position:], {",", ";", *BARS})[0]))
            if not any(text in INDICES or text.isdigit() for text in texts(script)) or given_value:
                form += () if valued else (token, Token("{"), *script, Token("}"))
            elif mark and not valued:
                form += (token, *mark)
        elif not valued:
            form.append(token.spelt("|") if token.text in BARS else token)
            valued = token.text in SIGNS
            form += [Token(r"\cdot")] * valued
    return form
