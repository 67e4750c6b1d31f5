"""What holds of probabilities by their notation alone: the product rule, and sums over all values."""

from collections.abc import Iterator, Sequence

from derivations.latex.layout import Side
from derivations.latex.parse import SIGNS
from derivations.latex.tokens import Token, Tokens, argument, spell, split, texts
from derivations.latex.typography import letter
from derivations.reading.names.calls import BARS, arguments, bracket_span, is_probability, listed, rewritten
from derivations.reading.names.mentions import Mention, mentions, variables
from derivations.reading.names.sides import bracketed, plain, side_of

INFORMATIONS = ("H", "h", "I")
_EVERYWHERE = ((), ("-", r"\infty"))  # as a lower limit


def _is_law(use: Mention, bracket: Tokens) -> bool:
    return is_probability(use, bracket) and letter(use.key.base) not in INFORMATIONS


def probabilities(*sides: Side) -> list[tuple[Mention, Tokens]]:
    found = ((use, arguments(side, use)) for side in sides for use in mentions(side) if use.call)
    return [(use, bracket) for use, bracket in found if _is_law(use, bracket)]


def as_joint(side: Side) -> Side:
    """With p(a | b) as p(a, b) / p(b), and the variables of each joint law in one order."""

    def change(use: Mention, name: Tokens, bracket: Tokens) -> Tokens | None:
        if not _is_law(use, bracket) or r"\dots" in texts(bracket):
            return None
        inside, *parameters = split(bracket[1:-1], {";"})
        main, *given = (split(part, {",", r"\cap"}) for part in split(inside, BARS))
        rest = tuple(token for part in parameters for token in (Token(";"), *part))

        def joint(parts: Sequence[Tokens]) -> Tokens:
            return (Token("{"), *name, *bracketed((*listed(sorted(parts, key=plain)), *rest)), Token("}"))

        return bracketed((Token(r"\frac"), *joint([*main, *given[0]]), *joint(given[0])) if given else joint(main))

    return rewritten(side, change)


def marginalised(side: Side) -> tuple[Side, tuple[str, ...]]:
    """With each sum or integral of a lone density carried out, and what that supposes of those that may be none."""
    tokens, supposed = list(side.tokens), []
    for use in reversed(variables(side)):
        span = bracket_span(tokens, use)
        if span is None or not use.call:
            continue
        start, middle, end = span
        for first, last, variable, whole in _binders(tokens, start, end):
            main, *given = split(tokens[middle + 1 : end - 1], {";", *BARS})
            parts = split(main, {","})
            kept = [part for part in parts if plain(split(part, {"="})[-1]) != variable]
            elsewhere = {*plain(tokens[start + 1 : middle]), *plain(listed(given)), *plain(listed(kept))}
            is_law = _is_law(use, tuple(tokens[middle:end]))
            if len(parts) - len(kept) != 1 or variable[0] in elsewhere or (kept and not is_law):
                continue
            if not (is_law and whole):
                supposed.append(f"{spell(tokens[start:end]).strip()} is normalised over this range")
            rest = tokens[middle + 1 + len(main) : end - 1]
            made = (*tokens[start:middle], *bracketed((*listed(kept), *rest))) if kept else (Token("1"),)
            tokens[first:last] = bracketed(made)
            break
    return side_of(tokens), tuple(supposed)


def _binders(tokens: Sequence[Token], start: int, end: int) -> Iterator[tuple[int, int, tuple[str, ...], bool]]:
    """The sum or integral whose whole body is this span: its extent, its variable, and whether it takes all values."""
    for first in (n for n in range(max(start - 30, 0), start) if tokens[n].text in (r"\int", r"\sum")):
        scripts, position = dict[str, Tokens](), first + 1
        while position < start and tokens[position].text in ("_", "^"):
            scripts[tokens[position].text], position = argument(tokens, position + 1)
        below, above = scripts.get("_", ()), plain(scripts.get("^", ()))
        if position != start:
            continue
        if tokens[first].text == r"\sum":
            alone = texts(tokens[end : end + 1]) in ((), ("+",), ("-",), (")",), ("]",), ("}",))
            if alone and below and set(texts(below)) & SIGNS <= {r"\in", "="}:
                yield first, end, plain(split(below, SIGNS)[0]), len(split(below, SIGNS)) == 1
        elif texts(tokens[end : end + 1]) in (("d",), (r"\mathrm{d}",)) and tokens[end + 1 :]:
            last = argument(tokens, end + 3)[1] if texts(tokens[end + 2 : end + 3]) == ("_",) else end + 2
            variable = plain(tokens[end + 1 : last])
            fixed = all(not letter(text).isalpha() for text in above)  # a variable limit makes a distribution function
            if fixed and texts(tokens[last : last + 1]) != ("d",):
                whole = plain(below) in (*_EVERYWHERE, variable) and above in ((), (r"\infty",), ("+", r"\infty"))
                yield first, last, variable, whole
