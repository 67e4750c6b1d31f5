"""Syntax as LaTeX tokens again, in one form for all spacings and braces."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial

from derivations.latex.errors import Unreadable
from derivations.latex.syntax import (
    Bracket,
    Chain,
    Command,
    Evaluated,
    Grid,
    Integration,
    Leibniz,
    Listing,
    Numeral,
    Product,
    Quotient,
    Scripted,
    Sum,
    Symbol,
    Syntax,
    Unparsed,
)
from derivations.latex.tokens import Token, Tokens, spell, texts

Words = tuple[str, ...]
_CLOSERS = {"(": ")", "[": "]", "{": "}", r"\{": r"\}", r"\langle": r"\rangle"}
_CLOSERS |= {r"\lfloor": r"\rfloor", r"\lceil": r"\rceil"}


@lru_cache(maxsize=2048)
def words(node: Syntax) -> Words:
    """The tokens of a node."""
    return _of_parts(node, words)


def words_but(instead: Callable[[Syntax], Words | None], node: Syntax) -> Words:
    """Its tokens, where `instead` may give others for any node in it, outermost first."""
    given = instead(node)
    return _of_parts(node, partial(words_but, instead)) if given is None else given


def _of_parts(node: Syntax, of: Callable[[Syntax], Words]) -> Words:
    match node:
        case Numeral() | Symbol():
            return (node.text,)
        case Unparsed():
            return texts(node.tokens)
        case Scripted():
            return (*of(node.base), *"'" * node.primes, *_scripts(node.sub, node.sup))
        case Sum(terms):
            return _joined((sign, *of(part)) for sign, part in terms)[terms[0][0] == "+" :]
        case Product(items):
            return _joined((*[item.operator] * (item.operator not in ("", r"\,")), *of(item.node)) for item in items)
        case Listing(parts, signs) | Chain(parts, signs):
            return _joined((*of(part), sign) for part, sign in zip(parts, (*signs, ""), strict=True))[:-1]
        case Bracket("(]" | "[)" as kind, body):
            return (kind[0], *of(body), kind[1])
        case Bracket(kind, body):
            return (kind, *of(body), _CLOSERS.get(kind, kind))
        case Quotient(above, below):
            return (r"\frac", *_braced(of(above)), *_braced(of(below)))
        case Leibniz():
            return (r"\frac", *_joined(_braced(texts(part)) for part in node.fraction))
        case Command(name, arguments):
            inside = _joined(_braced(of(part)) for part in arguments)
            return (*inside, name) if name in ("!", "!!", r"\%") else (name, *inside)
        case Integration():
            differentials = _joined((r"\,d", *of(part)) for part in node.variables)
            return (r"\int", *_scripts(node.lower, node.upper), *of(node.body), *differentials)
        case Evaluated():
            return (r"\left.", *of(node.body), r"\right|", *_scripts(node.sub, node.sup))
        case Grid(kind, rows):
            lines = ((*_joined((*texts(cell), "&") for cell in row)[:-1], "\\\\") for row in rows)
            return (rf"\begin{{{kind}}}", *_joined(lines)[:-1], rf"\end{{{kind}}}")
    raise Unreadable("a script on this value is not read")


def latex(said: Sequence[str]) -> str:
    return spell([Token(text) for text in said]).replace(r"\,d", r"\,d ")


def _joined(parts: Iterable[Words]) -> Words:
    return tuple(text for part in parts for text in part)


def _braced(said: Words) -> Words:
    return ("{", *said, "}")


def _scripts(sub: Tokens, sup: Tokens) -> Words:
    return _joined((mark, *_braced(texts(script))) for mark, script in (("_", sub), ("^", sup)) if script)
