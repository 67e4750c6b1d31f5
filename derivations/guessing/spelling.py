"""Loose typing made exact: words in italics, and a sum that is meant to run past a plus or a minus."""

import re
from itertools import pairwise

from derivations.latex.errors import Unreadable
from derivations.latex.tokens import Token, Tokens, argument, outermost, split, texts

_WORDS = re.compile(
    r"(?:Var|Cov|KL|LL|Pr|log|exp|max|min|det|sin|cos|tan|ln|tr)(?=[(\[])|log(?=_)|ELBO|R?MSE|MAE|RSS|SS[ERT]|TSS|ESS|NLL|"
    r"arg ?(?:max|min)|(?P<run>[A-Z]?[a-z]{4,})"
)


def tidied(tokens: Tokens) -> Tokens:
    try:
        return _with_whole_summand(worded(tokens))
    except Unreadable:
        return tokens


def worded(tokens: Tokens) -> Tokens:
    """The tokens with words such as MSE and log as single names."""
    line = "".join(" " * bool(token.space) + (token.text if len(token.text) == 1 else "\0") for token in tokens)
    result = list(tokens)
    for match in reversed(list(_WORDS.finditer(line))):
        start = len(line[: match.start()].replace(" ", ""))
        if not match["run"] or _is_word(match[0]):
            name = match[0].replace(" ", "")
            result[start : start + len(name)] = [tokens[start].spelt(rf"\mathrm{{{name}}}")]
    return tuple(result)


def _is_word(run: str) -> bool:
    """Rather than a product such as abcd or axby, a list of indices, or differentials."""
    ordered = any(list(part) == sorted(part) for part in (run, run[::2]) if len(part) > 3 or run[1::2] in "xyz")
    return bool(re.search("[aeiou]", run)) and not ordered and not re.fullmatch(r"[i-n]+|.*(?:d.){2}", run)


def _with_whole_summand(tokens: Tokens) -> Tokens:
    """A sum takes in the later terms that have its index but no sum of their own."""
    outer = list(outermost(tokens))
    cuts = [position for position, text in outer if text in ("+", "-")] + [len(tokens)]
    for position in (position for position, text in reversed(outer) if text == r"\sum"):
        body, index = position + 1, ""
        while texts(tokens[body : body + 1]) in (("_",), ("^",)):
            script, end = argument(tokens, body + 1)
            index, body = (script[0].text if script and tokens[body].text == "_" else index), end
        later = [cut for cut in cuts if cut > body]
        end = 0
        for start, stop in pairwise(later):
            said = texts(tokens[start:stop])
            if r"\sum" in said or r"\prod" in said:
                break
            end = stop if _indexes(said, index) else end
        if end and index.isalpha():
            return (*tokens[:body], Token("("), *tokens[body:end], Token(")"), *tokens[end:])
    return tokens


def _indexes(said: tuple[str, ...], index: str) -> bool:
    return any(text == index and not {"_", "^"}.isdisjoint(said[max(n - 3, 0) : n]) for n, text in enumerate(said))


def orthogonality(tokens: Tokens) -> Tokens:
    r"""`a \perp b` as an equation."""
    sides = split(tokens, {r"\perp"})
    if len(sides) != 2 or not all(any("mathbf" in token.text for token in side) for side in sides):
        return tokens
    return (Token(r"\langle"), *sides[0], Token(","), *sides[1], Token(r"\rangle"), Token("="), Token("0"))
