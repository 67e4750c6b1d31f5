"""What the subscript of a binder says: which variables it names, and the text of where they range."""

from collections.abc import Sequence
from typing import NamedTuple

from derivations.latex.errors import OverLimit, Unreadable
from derivations.latex.heads import index_parts
from derivations.latex.meaning.scripts import bracket_of
from derivations.latex.meaning.stand_ins import DOTS
from derivations.latex.parse import SIGNS, parse
from derivations.latex.syntax import (
    Bracket,
    Chain,
    Listing,
    Product,
    Syntax,
    Unparsed,
    base_text,
    items_of,
    parts_of,
    scripted,
    unwrapped,
)
from derivations.latex.tokens import Tokens, outermost, split, texts
from derivations.latex.typography import is_name, word


class Region(NamedTuple):
    variables: tuple[Syntax, ...]  # that it names
    where: Syntax | None  # a set, a constraint or a law; nothing for all their values
    is_set: bool = False  # `where` does not use the variables, so they may be renamed
    loose: tuple[str, ...] = ()  # letters that may vary too
    ends: tuple[Syntax, ...] = ()  # the first and last of x_2, ..., x_n, outside which its family stays fixed


def loosely(tokens: Tokens) -> Syntax:
    try:
        return parse(tokens)
    except OverLimit:
        raise
    except Unreadable as error:
        return Unparsed(tokens, str(error))


def is_variable(node: Syntax) -> bool:
    return is_name(base_text(node)) and not word(base_text(node))


def _letters(tokens: Tokens) -> tuple[str, ...]:
    return tuple(dict.fromkeys(text for text in texts(tokens) if is_name(text) and not word(text)))


def _letter(node: Syntax) -> str:
    return base_text(node) + "'" * scripted(node).primes


def spread(variables: Sequence[Syntax], where: Syntax) -> Region:
    """The region of some variables among which dots stand."""
    named = [node for node in variables if is_variable(node)]
    letters = tuple(dict.fromkeys(map(_letter, named)))
    between = len(letters) == 1 and len(named) == 2 and base_text(variables[1]) == DOTS and len(variables) == 3
    return Region((), where, loose=letters, ends=tuple(named) if between else ())


def _items(tokens: Tokens) -> list[Syntax]:
    return [item.node for part in parts_of(unwrapped(loosely(tokens))) for item in items_of(part)]


def _listed(tokens: Tokens) -> tuple[tuple[Syntax, ...], tuple[str, ...]] | None:
    """The names in x, y or (x, y), and the letters of those that dots hide. Nothing if it is not such a list."""
    parts = _items(tokens)
    if not all(is_variable(part) or base_text(part) == DOTS for part in parts):
        return None
    if DOTS in map(base_text, parts):
        return (), tuple(_letter(part) for part in parts if is_variable(part))
    return tuple(parts), ()


def regions(sub: Tokens) -> list[Region]:
    """The regions under a sum or a supremum, outermost first."""
    if not sub:
        raise Unreadable("a big operator names no variable")
    if listed := _listed(sub):
        return [Region((part,), None) for part in listed[0]] or [spread(_items(sub), loosely(sub))]
    if (separate := _memberships(sub, r"\in")) is not None:
        return separate
    head, *others = split(sub, {":", r"\mid", r"\in", "=", r"\text{s.t.}"})
    listed = _listed(head) if others and head else None
    if listed is None:
        return [Region((), loosely(sub), loose=_letters(sub))]
    clauses = split(sub, {",", ";"})
    later = (split(part, SIGNS)[0] for part in clauses if any(text in SIGNS for _, text in outermost(part)))
    loose = [text for part in list(later)[1:] for text in _letters(part) if text not in texts(head)]
    explicit = sub[len(head)].text == ":"
    return [Region(listed[0], loosely(sub), loose=(*listed[1], *(() if explicit else loose)))]


def _memberships(sub: Tokens, sign: str) -> list[Region] | None:
    """The regions of x, y \\in A, (u, v) \\in B; or the same with another sign."""
    found: list[Region] = []
    waiting: list[Tokens] = []
    for part in split(sub, {","}):
        left, *right = split(part, {sign})
        waiting.append(left)
        if not right:
            continue
        lists = [_listed(tokens) for tokens in waiting if texts(tokens) != (DOTS,)]
        constrained = sign == r"\in" and any(text in (*SIGNS, ":", r"\mid") for _, text in outermost(right[0]))
        if len(right) > 1 or constrained or not right[0] or None in lists:
            return None
        where, names = loosely(right[0]), [node for each in lists if each for node in each[0]]
        loose = [text for each in lists if each for text in each[1]]
        if len(lists) < len(waiting) or loose:
            found.append(Region((), loosely(sub), loose=(*loose, *map(_letter, names))))
        elif sign == r"\in":
            found += [Region(each[0], where, is_set=True) for each in lists if each]
        else:
            found.append(Region(tuple(names), where))
        waiting = []
    return None if waiting else found


def laws(sub: Tokens) -> list[Region]:
    """The regions under a mean. One without variables may be over anything that is random."""
    if sub and (drawn := _memberships(sub, r"\sim")) is not None:
        return drawn
    if not sub:
        return [Region((), None)]
    where = loosely(sub)
    if variables := _drawn(where):
        return [Region(variables, where)]
    if _listed(sub):
        return [Region((), where, loose=tuple(_letter(node) for node in _items(sub) if is_variable(node)))]
    first = split(sub, {r"\sim", r"\mid", "|", r"\in"})[0]
    outer = [part[0].text for piece in split(first, {","}) for part in index_parts(piece) if part]
    called = isinstance(where, Unparsed) or "(" in texts(sub)
    return [Region((), where, loose=_letters(sub) if called else tuple(filter(is_name, outer)))]


def _drawn(law: Syntax) -> tuple[Syntax, ...]:
    """The variables of a law such as q(z | x), or p(x) q(z | x)."""
    items = law.items if isinstance(law, Product) else ()
    found: list[Syntax] = []
    for name, call in zip(items[::2], items[1::2], strict=False):
        if not base_text(name.node) or not isinstance(call.node, Bracket) or not bracket_of(call):
            return ()
        found += _before_bar(call.node.body)
    return tuple(found) if len(items) % 2 == 0 and all(map(is_variable, found)) else ()


def _before_bar(body: Syntax) -> Sequence[Syntax]:
    if not isinstance(body, Listing):
        return (body,)
    cut = next((n for n, sign in enumerate(body.separators, 1) if sign != ","), len(body.parts))
    return body.parts[:cut]


def is_clause(node: Syntax) -> bool:
    """Whether the inside of a bracket can only belong to the name before it, as in H(X | Y) or f(x = 0)."""
    return any(isinstance(part, Chain | Unparsed | Listing) for part in parts_of(node))
