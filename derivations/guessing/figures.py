"""Sums with numbers alone that are not exact as printed: their logarithms have no base, or their inputs are rounded."""

import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal

from derivations.guessing.staging import Script
from derivations.latex.layout import Link, Side
from derivations.latex.tokens import Token, texts, tokenise
from derivations.latex.typography import clean

MAX_ROUNDED = 12  # numbers in a link
_ROUNDED = re.compile(r"(?<![\d.])\d{0,12}\.\d{2,12}(?![\d.])")
_LOG = r"\mathrm{log}"


def _bare_logs(side: Side) -> set[Token]:
    following = (*texts(side.tokens[1:]), "")
    return {token for token, after in zip(side.tokens, following, strict=False) if token.text == _LOG and after != "_"}


def _has_rounded_input(side: Side) -> bool:
    return bool(_ROUNDED.search(side.text)) and not re.fullmatch(r"[-\d. ]+(?:\\%)?", side.text.strip())


def doubts(link: Link) -> tuple[str, ...]:
    """What is guessed in reading a link of numbers as it stands."""
    sides = link.left, link.right
    logs, rounded = any(map(_bare_logs, sides)), link.sign.text == "=" and any(map(_has_rounded_input, sides))
    return ("logarithms are natural",) * logs + ("no input is rounded",) * rounded


def in_bits(link: Link) -> Iterator[Script]:
    def based(side: Side) -> Side:
        bare = _bare_logs(side)
        parts = ((token, Token("_"), Token("2")) if token in bare else (token,) for token in side.tokens)
        return Side(tuple(token for part in parts for token in part))

    if _bare_logs(link.left) or _bare_logs(link.right):
        yield Script(replace(link, left=based(link.left), right=based(link.right)), remarks=("logarithms have base 2",))


def beyond_rounding(link: Link) -> Link | None:
    """The claim that the sides differ by more than a unit in the last place of each decimal could explain."""
    gap = f"(({link.left.text}) - ({link.right.text}))"
    found = list(_ROUNDED.finditer(gap))
    if not found or len(found) > MAX_ROUNDED or "no input is rounded" not in doubts(link):
        return None
    moved = (f"{gap[: match.start()]}{Decimal(match[0]) + _unit(match[0]):f}{gap[match.end() :]}" for match in found)
    tolerance = " + ".join(rf"\lvert {other} - {gap} \rvert" for other in moved)
    left, right = (Side(tuple(clean(tokenise(tex)))) for tex in (rf"\lvert {gap} \rvert", tolerance))
    return replace(link, left=left, sign=Token(">"), right=right)


def _unit(number: str) -> Decimal:
    return Decimal(1).scaleb(-len(number.partition(".")[2]))
