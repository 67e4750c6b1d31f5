"""LaTeX as MathML in which a document's text stays text.

The converter passes markup, links and styles through, so its tree is written out again from a list of what is allowed.
"""

import html
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple
from xml.etree.ElementTree import Element

from latex2mathml import exceptions
from latex2mathml.converter import convert_to_element
from markupsafe import Markup

from derivations.present.safe import printable

LONGEST = 20_000  # characters; longer LaTeX is shown as its source
TOKENS = {"mi", "mn", "mo", "mtext"}
TAGS = TOKENS | {
    *("mrow", "mfrac", "msqrt", "mroot", "msub", "msup", "msubsup", "munder", "mover", "munderover"),
    *("mtable", "mtr", "mtd", "mspace", "mstyle", "mphantom"),
}
ATTRIBUTES = {
    **dict.fromkeys(("stretchy", "fence", "accent", "displaystyle", "movablelimits"), "true|false"),
    **dict.fromkeys(("width", "minsize", "maxsize", "lspace", "rspace", "linethickness"), r"[0-4](\.\d+)?(em|ex|pt)?"),
    "form": "prefix|infix|postfix",
    "mathvariant": "[a-z-]+",
    "columnalign": "left|center|right",
}
RELATIONS, OPERATORS = set("=<>≤≥≠≈∝≡∼⇒⟹⇔⟺∴"), set("+−")
OPENING, CLOSING = set("([{⟨⌊⌈"), set(")]}⟩⌋⌉")
MISTAKEN = {"∞": ("mi", "∞"), "~": ("mo", "∼"), ":": ("mo", ":")}  # by the converter, which spaces them badly
SCRIPTED = ("msub", "msup", "msubsup")
LIMITS_BELOW = {"msub": "munder", "msubsup": "munderover"}

_DEFINES_MACRO = re.compile(r"\\(?:def|newcommand|newenvironment|DeclareMathOperator)")  # which may expand without end
_MALFORMED: tuple[type[Exception], ...] = (
    *(kind for kind in vars(exceptions).values() if isinstance(kind, type)),
    *(LookupError, ValueError, TypeError, AttributeError, StopIteration, RuntimeError),
)


class Side(NamedTuple):
    sign: Markup  # the relation before it
    pieces: list[Markup]  # between which a line may break


@lru_cache(maxsize=1024)
def sides(tex: str) -> tuple[Side, ...]:
    """What stands between the outermost relation signs; nothing, if the LaTeX cannot be typeset."""
    if len(tex) <= LONGEST and not _DEFINES_MACRO.search(tex):
        try:
            return _split(convert_to_element(tex)[0])
        except _MALFORMED:
            pass
    return ()


def formula(tex: str, after: str = "") -> Markup:
    """`tex` typeset. If it carries on from the formula `after`, the side that they share is not repeated."""
    own = sides(tex)
    if not own:
        return Markup("<code>{}</code>").format(printable(tex))
    if len(own) == 2 == len(sides(after)) and sides(after)[1].pieces == own[0].pieces:
        own = own[1:]
    pieces = (piece for side in own for piece in (side.sign + side.pieces[0], *side.pieces[1:]))
    return Markup("<wbr>").join(
        Markup('<math displaystyle="true">{}</math>').format(piece) for piece in pieces if piece
    )


def _split(row: Element) -> tuple[Side, ...]:
    found = [Side(Markup(), [Markup()])]
    depth, bars = 0, set[str]()
    for element, unary in _children(row):
        sign = _text(element[0] if element.tag in SCRIPTED and len(element) else element)
        depth += (sign in OPENING) - (sign in CLOSING)
        bars ^= {sign} & {"|", "‖"}
        outside = depth <= 0 and not bars and element.tag not in SCRIPTED
        infix = Markup('<mo form="infix">{}</mo>').format(sign)
        if outside and sign in RELATIONS:
            found.append(Side(infix, [Markup()]))
        elif outside and sign in OPERATORS and not unary:
            found[-1].pieces.append(infix)
        else:
            found[-1].pieces[-1] += _written(element, unary)
            if outside and element.tag == "mtext":
                found[-1].pieces.append(Markup())
    return tuple(found)


def _children(parent: Element) -> Iterator[tuple[Element, bool]]:
    """Each child, and whether it is a sign with no operand before it."""
    before = "("
    for child in parent:
        yield child, _text(child) in OPERATORS and before in OPENING | RELATIONS | {","}
        before = _text(child)


def _text(element: Element) -> str:
    text = element.text or ""
    return re.sub(r"&#x[0-9A-Fa-f]+;", lambda reference: html.unescape(reference[0]), text) if "&" in text else text


def _written(element: Element, unary: bool) -> Markup:
    tag = element.tag if element.tag in TAGS else "mrow"
    if tag in LIMITS_BELOW and len(element) and _text(element[0]) in ("∑", "∏", "lim", "max", "min"):
        tag = LIMITS_BELOW[tag]
    opening, closing = _ends(tag, _text(element), tuple(element.attrib.items()), unary)
    children = () if tag in TOKENS else (_written(*child) for child in _children(element))
    return Markup().join((opening, *children, closing))


@lru_cache(maxsize=4096)
def _ends(tag: str, text: str, given: tuple[tuple[str, str], ...], unary: bool) -> tuple[Markup, Markup]:
    """An element's opening tag, with its text if it is a token, and its closing tag."""
    attributes = {key: value for key, value in given if key in ATTRIBUTES and re.fullmatch(ATTRIBUTES[key], value)}
    text = printable(text)
    if tag == "mo" and text in set("|‖⟨⟩⌊⌋⌈⌉"):
        attributes = {"stretchy": "false", "lspace": "0", "rspace": "0"} | attributes
    if unary:
        attributes["form"] = "prefix"
    if tag in ("mi", "mo"):
        tag, text = MISTAKEN.get(text, (tag, text))
    if tag == "mi" and re.fullmatch("[Α-Ω]", text):
        attributes["mathvariant"] = "normal"
    written = Markup().join(Markup(' {}="{}"').format(*pair) for pair in attributes.items())
    return Markup("<{}{}>{}").format(tag, written, text if tag in TOKENS else ""), Markup("</{}>").format(tag)
