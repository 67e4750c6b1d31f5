"""Habits that only a whole text shows: a prime for a transpose, and a plain E(...) for a mean."""

from collections.abc import Sequence, Set

from derivations.latex.layout import Side
from derivations.latex.tokens import Tokens, texts
from derivations.latex.typography import is_name, word
from derivations.reading.names.calls import arguments, rewritten
from derivations.reading.names.mentions import Mention, is_bold, is_capital, is_transposed, mentions
from derivations.reading.names.sides import plain, side_of

PRIMES, MEANS = "prime-transpose", "plain-mean"
_FUNCTIONS = ("f", "g", "h", "F", "G", "J", "L", r"\ell", r"\sigma", r"\phi", r"\varphi", r"\psi")
_MOMENTS = frozenset((r"\mathbb{E}", r"\mathrm{Var}", r"\mathrm{var}", r"\mathrm{Cov}", r"\mathrm{cov}"))


def learnt(habits: frozenset[str], sides: Sequence[Side], random: Set[str]) -> frozenset[str]:
    """Primes are transposes until the text uses another mark. `random` are the letters that it calls random."""
    if any(is_transposed(use.node) for side in sides for use in mentions(side)):
        habits -= {PRIMES}
    elif any(_shows_transposing(_with_plain_primes(side.tokens)) for side in sides):
        habits |= {PRIMES}
    of_random = any(not random.isdisjoint(plain(arguments(side, use))) for side in sides for use in _means(side))
    return habits | {MEANS} if of_random or (any(map(_means, sides)) and any(map(_shows_means, sides))) else habits


def with_transposes(side: Side) -> Side:
    tokens = _with_plain_primes(side.tokens)
    marks = {position for position in range(1, len(tokens)) if _may_transpose(tokens, position)}
    parts = ((item.spelt("^"), item.spelt(r"\top")) if n in marks else (item,) for n, item in enumerate(tokens))
    return side_of(token for part in parts for token in part) if marks else side


def with_means(side: Side) -> Side:
    def change(use: Mention, name: Tokens, bracket: Tokens) -> Tokens | None:
        return (name[0].spelt(r"\mathbb{E}"), *name[1:], *bracket) if _is_plain_mean(use) else None

    return rewritten(side, change) if _means(side) else side


def _with_plain_primes(tokens: Tokens) -> Tokens:
    result = list(tokens)
    for position in reversed([n for n, token in enumerate(tokens) if token.text == r"\prime"]):
        for start, form in ((position - 1, ("^", r"\prime")), (position - 2, ("^", "{", r"\prime", "}"))):
            if texts(result[start : start + len(form)]) == form:
                result[start : start + len(form)] = [tokens[position].spelt("'")]
    return tuple(result)


def _shows_transposing(tokens: Tokens) -> bool:
    """Whether there is a product such as X'X, (y - Xb)'(y - Xb), or one of two bold names."""
    said = plain(tokens)
    for position in (n for n in range(1, len(said) - 1) if said[n] == "'"):
        before, after = said[:position], said[position + 1 :]
        name = before[-3] if before[-2:-1] == ("_",) and before[2:] else before[-1]
        if is_name(name) and ((is_bold(name) and is_bold(after[0])) or (name == after[0] and is_capital(name))):
            return True
        if name == ")" and after[0] == "(" and any(before[-n:] == after[:n] for n in range(4, min(position, 60) + 1)):
            return True
    return False


def _may_transpose(tokens: Tokens, position: int) -> bool:
    """Not in f'(x), nor on an index or a small letter that is a whole term, nor beside another superscript."""
    before, after = tokens[position - 1].text, texts(tokens[position + 1 : position + 2])
    if tokens[position].text != "'" or before == "'" or after in (("'",), ("^",)) or word(before):
        return False
    scripts = texts(tokens[max(position - 3, 0) : position - 1])
    index = before in tuple("ijklmnst") and scripts[-1:] != ("_",)
    alone = before.islower() and not is_bold(before) and {*scripts[-1:], *after} <= set("+-(),")
    return not index and not alone and scripts[-1:] != ("^",) and not (before in _FUNCTIONS and after == ("(",))


def _is_plain_mean(use: Mention) -> bool:
    return use.key.latex() == "E" and len(use.arguments) == 1 and not use.node.primes and not use.has("rate")


def _means(side: Side) -> list[Mention]:
    return [use for use in mentions(side) if _is_plain_mean(use)]


def _shows_means(side: Side) -> bool:
    """Whether E stands near other moments, within another E, or before a square. An energy does none of these."""
    inside = [plain(arguments(side, use)) for use in _means(side)]
    nested = any("E" in said or said[-3:] == ("^", "2", ")") for said in inside)
    return nested or any(use.has("averaged") for use in mentions(side)) or not _MOMENTS.isdisjoint(texts(side.tokens))
