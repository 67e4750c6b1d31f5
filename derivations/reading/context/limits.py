"""The limit that the words around a display give to its approximations: "as n → ∞", "for small h", "to first order"."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from derivations.latex.layout import Link, Side
from derivations.latex.meaning.analysis import ARROWS
from derivations.latex.tokens import Tokens, spell, split, texts
from derivations.latex.typography import word
from derivations.reading.context.chains import spelt
from derivations.reading.evidence.descriptions import Item
from derivations.reading.evidence.phrases import Word, words_of
from derivations.reading.evidence.sentences import Phrase
from derivations.reading.names.calls import arguments
from derivations.reading.names.mentions import Key, head_of, mentions, variables
from derivations.reading.names.sides import plain, typed

INFINITY = r"\infty"
_COUNTERS = frozenset("ijkmnN")
_CUSTOMARY = re.compile(r"h|\\(?:var)?epsilon|\\delta|\\Delta.*|\\eta|\\mathbf\{(?:h|\\delta|\\epsilon)\}")
_ASYMPTOTIC = re.compile(r"(?:\b[Oo]\}?|\\Theta|\\Omega) ?\(|[+-] ?\\dots *(?:=|$)")
_WORDS = re.compile(r"(?<![\\{A-Za-z])[^\W\d_]{2,}")


class Limit(NamedTuple):
    variable: Side
    point: str  # with its side, as in 0^+
    guessed: bool = False  # the words ask for an expansion, but do not say in what, or where

    @property
    def key(self) -> Key | None:
        return head.key if (head := head_of(self.variable)) else None

    @property
    def directive(self) -> str:
        name = re.sub(r"^\\Delta\{(.*)\}$", r"\\Delta \1", self.variable.text.strip())
        return rf"as {name} \to {self.point}"

    def bears_on(self, sides: Iterable[Side]) -> bool:
        name = " ".join(plain(self.variable.tokens))
        return any(f" {name} " in f" {' '.join(plain(side.tokens))} " for side in sides)


def _name(tokens: Tokens) -> Side | None:
    """A lone name, which may stand between bars."""
    side = spelt(tokens[1:-1] if tokens[2:] and tokens[0].text == tokens[-1].text in ("|", r"\|") else tokens)
    head = head_of(side) if side.tokens else None
    return side if head and not head.call and not head.node.sup else None


def in_formula(tokens: Tokens) -> Limit | None:
    r"""`n \to \infty`, `h \downarrow 0`, `n \gg 1`, `|x| \ll 1`, or `x \approx 0`."""
    signs = {*ARROWS, r"\gg", r"\ll", r"\approx"}
    parts = split(tokens[2:] if texts(tokens[:2]) == ("0", "<") else tokens, signs)
    if len(parts) != 2 or not all(parts) or ":" in texts(tokens):
        return None
    sign, (name, other) = next(text for text in texts(tokens) if text in signs), map(_name, parts)
    if sign in ARROWS:
        return Limit(name, spell(parts[1]).strip() + f"^{ARROWS[sign]}" * bool(ARROWS[sign])) if name else None
    if sign == r"\approx":
        return Limit(name, parts[1][0].text) if name and texts(parts[1]) in (("0",), ("1",)) else None
    small, large = (name, other) if sign == r"\ll" else (other, name)
    if large and (not small or large.text.strip() in _COUNTERS or sign == r"\gg"):
        return Limit(large, INFINITY)
    return Limit(small, "0") if small else None


def _size(words: Iterable[Word]) -> str:
    """Where the first word that is more than a filler says that a name tends."""
    for each in words:
        if each.meanings & {"large", "small"}:
            return INFINITY if "large" in each.meanings else "0"
        if not each.meanings & {"is", "very"}:
            break
    return ""


def _in_words(item: Item, following: Item | None) -> Limit | None:
    if (name := _name(item.tokens)) is None:
        return None
    if point := _size(item.before[::-1]) or _size(item.after):
        return Limit(name, point)
    after = [each for each in item.after if not each.meanings & {"is", "very"}]
    if after and "nearby" in after[0].meanings:
        point = spell(following.tokens) if following and not after[1:] else after[1].text if after[1:] else ""
        point = {"zero": "0", "one": "1"}.get(point, point)
        return Limit(name, point) if point.isdecimal() or (following and not after[1:]) else None
    return None


def _is_expanded_in(words: Sequence[Word]) -> bool:
    return bool(words) and words[-1].text.split()[-1:] == ["in"] and any("expansion" in w.meanings for w in words[-3:])


def stated(found: Sequence[Item]) -> Iterator[Limit]:
    """The limits that one sentence states."""
    size = ""
    for item, following in zip(found, [*found[1:], None], strict=False):
        joined = size and len(item.before) == 1 and item.before[0].meanings & {"and"}  # as in "large n and d"
        size = size if joined else _size(item.before[::-1])
        last = item.before[-1] if item.before else Word("")
        sides = split(item.tokens, {"="})
        if limit := item.tokens and (in_formula(item.tokens) or _in_words(item, following)):
            yield limit
        elif joined and (name := _name(item.tokens)):
            yield Limit(name, size)
        elif "nearby" in last.meanings and len(sides) == 2 and all(sides) and (name := _name(sides[0])):
            yield Limit(name, spell(sides[1]).strip())
        elif _is_expanded_in(item.before) and (name := _name(item.tokens)) and name.text.strip() not in _COUNTERS:
            yield Limit(name, "0", guessed=not any("order" in each.text for each in item.before[-2:]))
        elif _is_expanded_in(item.before) and plain(item.tokens)[:2] in (("1", "/"), (r"\frac", "1")):
            yield from (Limit(spelt(typed(use.key.latex())), INFINITY) for use in variables(spelt(item.tokens)))


def in_remark(remark: str) -> Limit | None:
    """From the words beside a step, which mix prose and formulas."""
    remark = remark.strip(" ().,")
    places = list(_WORDS.finditer(remark))
    formula = _WORDS.sub(" ", remark).strip()
    start = min((m.start() for m in re.finditer(r"\S", _WORDS.sub(lambda m: " " * len(m[0]), remark))), default=0)
    before, after = (" ".join(m[0] for m in places if (m.start() > start) == late) for late in (False, True))
    if not formula or not (places or any(text in formula for text in (*ARROWS, r"\gg", r"\ll"))):
        return None
    return next(stated([Item(Phrase(formula), typed(formula), [*words_of(before)], [*words_of(after)])]), None)


def in_condition(tokens: Tokens) -> Limit | None:
    return None if "," in texts(tokens) else in_remark(" ".join(word(token.text) or token.text for token in tokens))


def in_link(link: Link) -> Limit | None:
    return in_formula((*link.left.tokens, link.sign, *link.right.tokens))


def is_approximate(link: Link) -> bool:
    """Whether a limit may bear on what it says."""
    return link.sign.text in (r"\approx", r"\sim") or bool(_ASYMPTOTIC.search(link.expanded))


def of_expansion(link: Link) -> Limit | None:
    """What a Taylor expansion is evidently in: x - a, if the right side has powers of that, or else one name."""
    left, right = (spelt(side.tokens) for side in (link.left, link.right))
    own = {use.key: use for use in variables(left) if not use.has("bound")}
    inside = {text for use in mentions(right) if use.call and use.key in own for text in texts(arguments(right, use))}
    called = {use.key for use in variables(left) if use.call and use.key.base in "fghFGLJ\\ell\\phi\\psi"}
    names = {key: spelt(typed(key.latex())) for key in own if key not in called}
    said = " ".join(plain(right.tokens))
    for name in names.values():
        shifts = re.findall(rf"\( {re.escape(' '.join(plain(name.tokens)))} - ([^()+-]+?) \)", said)
        if len(set(shifts)) == 1:
            return Limit(name, shifts[0], guessed=True)
    free = [name for key, name in names.items() if key.base not in inside and key.base not in _COUNTERS]
    for pattern in (_CUSTOMARY, re.compile("[xztu]"), re.compile(".*")):
        if chosen := [name for name in free if pattern.fullmatch(name.text.strip())]:
            return None if chosen[1:] else Limit(chosen[0], "0", guessed=True)
    return None
