"""LaTeX as MathML in which a document's text stays text.

The converter passes markup, links and styles through, so its tree is written out again from a list of what is allowed.
"""

import html
import re
from functools import lru_cache
from xml.etree.ElementTree import Element

from latex2mathml import exceptions
from latex2mathml.converter import convert_to_element
from markupsafe import Markup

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
SCRIPTED = ("msub", "msup", "msubsup")
LIMITS_BELOW = {"msub": "munder", "msubsup": "munderover"}

_DEFINES_MACRO = re.compile(r"\\(?:def|newcommand|newenvironment|DeclareMathOperator)")  # which may expand without end
_MALFORMED: tuple[type[Exception], ...] = (
    *(kind for kind in vars(exceptions).values() if isinstance(kind, type)),
    *(LookupError, ValueError, TypeError, AttributeError, StopIteration, RuntimeError),
)

Side = tuple[Markup, ...]  # what stands between two relation signs, in pieces between which a line may break


@lru_cache(maxsize=1024)
def sides(tex: str) -> tuple[Side, ...]:
    """The first side of a formula, then each relation sign and the side after it. Bad LaTeX comes back as source."""
    if len(tex) <= LONGEST and not _DEFINES_MACRO.search(tex):
        try:
            return _split(convert_to_element(tex)[0])
        except _MALFORMED:
            pass
    return ((Markup("<code>{}</code>").format(tex),),)


def formula(tex: str, after: str = "") -> Markup:
    """`tex` typeset. If it carries on from the formula `after`, the side that they share is not repeated."""
    own = sides(tex)
    if after and len(own) == 3 and len(sides(after)) == 3 and sides(after)[-1] == own[0]:
        own = own[1:]
    pieces = [piece for side in own for piece in side]
    return Markup("<wbr>").join(
        piece if piece.startswith("<code>") else Markup('<math displaystyle="true">{}</math>').format(piece)
        for piece in pieces
    )


def _split(row: Element) -> tuple[Side, ...]:
    found: list[list[Markup]] = [[Markup()]]
    depth, bars = 0, set[str]()
    for element in row:
        sign = _text(element[0] if element.tag in SCRIPTED and len(element) else element)
        depth += (sign in OPENING) - (sign in CLOSING)
        bars ^= {sign} & {"|", "‖"}
        outside = depth <= 0 and not bars and element.tag not in SCRIPTED
        if outside and sign in RELATIONS:
            found += [[Markup('<mo form="infix">{}</mo>').format(sign)], [Markup()]]
        elif outside and sign in OPERATORS and found[-1][-1]:
            found[-1].append(Markup('<mo form="infix">{}</mo>').format(sign))
        else:
            found[-1][-1] += _written(element)
    return tuple(map(tuple, found))


def _text(element: Element) -> str:
    return re.sub(r"&#x[0-9A-Fa-f]+;", lambda reference: html.unescape(reference[0]), element.text or "")


def _written(element: Element) -> Markup:
    tag, text = element.tag if element.tag in TAGS else "mrow", _text(element)
    attributes = {
        key: value
        for key, value in element.attrib.items()
        if key in ATTRIBUTES and re.fullmatch(ATTRIBUTES[key], value)
    }
    if tag in LIMITS_BELOW and len(element) and _text(element[0]) in ("∑", "∏", "lim", "max", "min"):
        tag = LIMITS_BELOW[tag]
    if tag == "mo" and text in set("|‖⟨⟩⌊⌋⌈⌉"):
        attributes = {"stretchy": "false", "lspace": "0", "rspace": "0"} | attributes
    if tag == "mi" and re.fullmatch("[Α-Ω]", text):
        attributes["mathvariant"] = "normal"
    inside = Markup.escape(text) if tag in TOKENS else Markup().join(map(_written, element))
    written = Markup().join(Markup(' {}="{}"').format(*pair) for pair in attributes.items())
    return Markup("<{0}{1}>{2}</{0}>").format(tag, written, inside)
