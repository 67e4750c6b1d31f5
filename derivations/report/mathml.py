"""LaTeX as MathML in which a document's text stays text.

The converter passes markup, links and styles through, so its tree is written out again from a list of what is allowed.
"""

import html
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple
from xml.etree.ElementTree import Element

from latex2mathml import exceptions
from latex2mathml.converter import convert_to_element
from latex2mathml.symbols_parser import convert_symbol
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
RELATIONS, OPERATORS = set("=<>≤≥≠≈∝≡∼⇒⟹⇔⟺∴≔≜≃≲≳⪯⪰⩽⩾←"), set("+−")
OPENING, CLOSING = set("([{⟨⌊⌈"), set(")]}⟩⌋⌉")
BEFORE_UNARY = OPENING | RELATIONS | {","}
SPACED = BEFORE_UNARY | OPERATORS | {"·", "⋅", "×"}
MISTAKEN = {  # by the converter, which spaces them badly
    **{sign: ("mi", sign) for sign in "∞⊤∂∅…"},
    **{sign: ("mo", sign) for sign in ":;×±⟂⩽⩾⪯⪰⟹⟸⟺⟶⟵"},
    "*": ("mo", "∗"),
}
UNSPACED = set("/.∇")
WITH_LIMITS = {"∑", "∏", "lim", "max", "min", "sup", "inf"}
THIN_SPACE = '<mspace width="0.17em"></mspace>'
SCRIPTED = ("msub", "msup", "msubsup")
WITH_SCRIPTS = (*SCRIPTED, "munder", "mover", "munderover")
TALL = ("mfrac", "mtable", "msqrt", "mroot", "munder", "munderover")
ARITIES = dict.fromkeys(("mfrac", "mroot"), 2)
LIMITS_BELOW = {"msub": "munder", "msubsup": "munderover"}

_DEFINES_MACRO = re.compile(r"\\(?:def|newcommand|newenvironment|DeclareMathOperator)")  # which may expand without end
_MALFORMED: tuple[type[Exception], ...] = (
    *(kind for kind in vars(exceptions).values() if isinstance(kind, type)),
    *(LookupError, ValueError, TypeError, AttributeError, StopIteration, RuntimeError),
)


class Side(NamedTuple):
    sign: str  # the relation before it
    pieces: list[str]  # between which a line may break


@lru_cache(maxsize=4096)
def sides(tex: str) -> tuple[Side, ...]:
    """What stands between the outermost relation signs; nothing, if the LaTeX cannot be typeset."""
    if len(tex) <= LONGEST and not _DEFINES_MACRO.search(tex):
        try:
            return _split(convert_to_element(tex)[0])
        except _MALFORMED:
            pass
    return ()


def pieces(tex: str, display: bool) -> list[str]:
    """`tex` typeset, in elements between which a line may break; nothing, if it cannot be."""
    return _elements(sides(tex), display)


def formula(tex: str, after: str = "") -> Markup:
    """`tex` typeset. If it carries on from the formula `after`, the side that they share is not repeated."""
    own = sides(tex)
    if not own:
        return Markup("<code>{}</code>").format(printable(tex))
    if len(own) == 2 == len(sides(after)) and sides(after)[1].pieces == own[0].pieces:
        own = own[1:]
    return Markup("<wbr>".join(_elements(own, display=True)))


def _elements(own: tuple[Side, ...], display: bool) -> list[str]:
    opening = '<math displaystyle="true">' if display else "<math>"
    found = (piece for side in own for piece in (side.sign + side.pieces[0], *side.pieces[1:]))
    return [f"{opening}{piece}</math>" for piece in found if piece]


def _split(row: Element) -> tuple[Side, ...]:
    found = [Side("", [""])]
    depth, bars = 0, set[str]()
    for element, written, unary in _children(row):
        sign = _sign(element)
        depth += (sign in OPENING) - (sign in CLOSING)
        bars ^= {sign} & {"|", "‖"}
        outside = depth <= 0 and not bars and element.tag not in SCRIPTED
        if outside and sign in RELATIONS:
            found.append(Side(f'<mo form="infix">{html.escape(sign)}</mo>', [""]))
        elif outside and sign in OPERATORS and not unary:
            found[-1].pieces.append(f'<mo form="infix">{sign}</mo>')
        else:
            found[-1].pieces[-1] += written
            if outside and (element.tag == "mtext" or element.get("width", "")[:1] in set("1234")):
                found[-1].pieces.append("")
    return tuple(found)


def _children(parent: Element, in_script: bool = False) -> Iterator[tuple[Element, str, bool]]:
    """Each child, its markup, and whether it is a sign with no operand before it."""
    before, in_row = "(", parent.tag in ("mrow", "mtd", "mstyle")
    for position, child in enumerate(parent):
        sign, small = _sign(child), in_script or (position > 0 and parent.tag in WITH_SCRIPTS)
        if child.get("fence") == "true" and not any(map(_is_tall, parent.iter())):
            child.set("stretchy", "false")  # or else it takes the room of the largest
        unary = sign in OPERATORS and child.tag == "mo" and before in BEFORE_UNARY
        apart = (_is_function(before) and _is_operand(child)) or (_is_function(sign) and before not in SPACED)
        yield child, THIN_SPACE * (apart and in_row) + _written(child, unary, small), unary
        before = "·" if child.tag in ("mtext", "mspace") else sign  # either needs no more space


def _is_tall(element: Element) -> bool:
    return element.tag in TALL or _text(element) in ("∑", "∏", "∫")


def _is_function(sign: str) -> bool:
    return len(sign) > 1 and sign.isalpha() and sign.isascii()


def _is_operand(element: Element) -> bool:
    return element.tag not in ("mo", "mtext", "mspace") and not (len(element) and element[0].get("fence"))


def _sign(element: Element) -> str:
    """Its text, or that of the base of its scripts."""
    base = element[0] if element.tag in SCRIPTED and len(element) else element
    return _text(base) if base.tag != "mtext" else ""


def _text(element: Element) -> str:
    text = element.text or ""
    return _decoded(text) if "&" in text else text


@lru_cache(maxsize=4096)
def _decoded(text: str) -> str:
    text = re.sub(r"&#x[0-9A-Fa-f]+;", lambda reference: html.unescape(reference[0]), text)
    return "∼" if text == "~" else text


def _written(element: Element, unary: bool, in_script: bool) -> str:
    tag = element.tag if element.tag in TAGS and not (element.tag in TOKENS and len(element)) else "mrow"
    if len(element) != ARITIES.get(tag, len(element)):
        raise ValueError(f"{tag} lacks an argument")
    if tag in LIMITS_BELOW and len(element) and (_text(element[0]) in WITH_LIMITS or element[0].get("movablelimits")):
        tag = LIMITS_BELOW[tag]
    opening, closing = _ends(tag, _text(element), tuple(element.attrib.items()), unary, in_script)
    inside = "" if tag in TOKENS else "".join([written for _, written, _ in _children(element, in_script)])
    return opening + inside + closing


@lru_cache(maxsize=4096)
def _ends(tag: str, text: str, given: tuple[tuple[str, str], ...], unary: bool, in_script: bool) -> tuple[str, str]:
    """An element's opening tag, with its text if it is a token, and its closing tag."""
    attributes = {key: value for key, value in given if key in ATTRIBUTES and re.fullmatch(ATTRIBUTES[key], value)}
    text = printable(text)
    if tag == "mo" and text[:1] == "\\" and (code := convert_symbol(text)):  # it is left as typed after \big
        text = chr(int(code, 16))
    if tag in ("mi", "mo"):
        tag, text = MISTAKEN.get(text, (tag, text))
    if tag == "mo" and text in set("|‖⟨⟩⌊⌋⌈⌉"):
        attributes = {"stretchy": "false", "lspace": "0", "rspace": "0"} | attributes
    if tag == "mo" and (in_script or _is_function(text) or text in UNSPACED):
        attributes |= {"lspace": "0", "rspace": "0"} | ({"movablelimits": "true"} if text in WITH_LIMITS else {})
    if unary:
        attributes["form"] = "prefix"
    if (font := attributes.get("mathvariant", "normal")) != "normal":
        text = "".join(_in_font(letter, font) for letter in text)
    elif tag == "mi" and re.fullmatch("[Α-Ω]", text):
        attributes["mathvariant"] = "normal"
    written = "".join(f' {key}="{value}"' for key, value in attributes.items())
    return f"<{tag}{written}>{html.escape(text) if tag in TOKENS else ''}", f"</{tag}>"


def _in_font(letter: str, font: str) -> str:
    """Browsers ignore `mathvariant`, so each font has characters of its own."""
    name = re.sub(r"^(?:LATIN|GREEK) (?:LUNATE )?| LETTER", "", unicodedata.name(letter, "")).replace("LAMBDA", "LAMDA")
    style = font.upper().replace("BOLD-", "BOLD ")
    for each in (f"MATHEMATICAL {style}", style, f"MATHEMATICAL {style.removesuffix(' ITALIC')}"):
        with suppress(KeyError):
            return unicodedata.lookup(f"{each} {name}")
    return letter
