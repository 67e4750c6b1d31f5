"""A change of a term as edits of the text that may bring it about, each with the words that say it."""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from derivations import printing
from derivations import terms as t
from derivations.corrections.changes import Change
from derivations.corrections.places import like
from derivations.corrections.spans import Span, unbraced
from derivations.latex.tokens import Token, Tokens, depth_change, spell, texts
from derivations.latex.typography import is_name

Part: TypeAlias = str | Tokens  # new LaTeX, or the author's own for these tokens
SHORT = 10  # characters of what a message quotes
_TRANSPOSES = ((r"\top",), ("T",), (r"\mathrm{T}",))
_SHOWN = {"+": "+", "-": "−", "<": "<", ">": ">", r"\le": "≤", r"\ge": "≥"}
_SHOWN |= {r"\prec": "≺", r"\succ": "≻", r"\preceq": "⪯", r"\succeq": "⪰"}
_RELATIONS = {  # what each may have been meant to be, the least change first
    "<": (r"\le", ">", r"\ge"),
    ">": (r"\ge", "<", r"\le"),
    r"\le": (r"\ge",),
    r"\ge": (r"\le",),
    r"\prec": (r"\preceq", r"\succ", r"\succeq"),
    r"\succ": (r"\succeq", r"\prec", r"\preceq"),
    r"\preceq": (r"\succeq",),
    r"\succeq": (r"\preceq",),
}


class Edit(Struct, frozen=True):
    message: str
    old: Tokens
    new: tuple[Part, ...]
    resizes: bool = False  # by a factor, or another number or name


def of_relation(sign: Token) -> Iterator[Edit]:
    return (_of_sign(sign, other) for other in _RELATIONS.get(sign.text, ()))


def of_decimal(side: Tokens, value: Fraction) -> Iterator[Edit]:
    """For a side that is one decimal, which keeps its number of digits."""
    if (printed := re.fullmatch(r"-?\d*\.(\d+)", "".join(texts(side)))) and abs(value) < 2**53:
        new = f"{float(value):.{len(printed[1])}f}"
        yield Edit(f"true if this {printed[0]} is {new}", side, (new,))


def of_shapes(spans: Sequence[Span]) -> Iterator[Edit]:
    """For a step whose shapes do not fit, so that it has no terms to change."""
    single = [span for span in spans if len(span.factors) == 1 and not span.script]
    for span in single:
        if _is_transposed(span):
            yield from _lowered(span)
    for span in single:
        first = span.tokens[0].text
        if not span.factors[0].power and (first == "(" or (is_name(first) and not first.startswith(r"\mathrm{"))):
            yield _raised(span, r"\top", spans)
    for span in spans:
        if len(span.factors) == 2 and not span.script:
            yield _swapped(span.factors[0].tokens, span.factors[1].tokens, span.tokens)


def of_change(change: Change, span: Span, spans: Sequence[Span]) -> Iterator[Edit]:
    """If this is the span of the part that it changes. The others are those of the whole step."""
    outer = change.site.parent
    apart = outer is not None and isinstance(outer.node, t.Apply)  # as the x of \sin x is from its term
    match change.how, change.given:
        case "negate", _:
            yield from _negated(span if apart else span.term or span)
        case "scale", t.Term() as factor:
            said = "½" if factor == t.ONE / 2 else printing.text(factor)
            edit = _prefixed(span if apart else span.term or span, f"a factor {said}", *_spelt(factor, spans), " ")
            yield replace(edit, resizes=True)
        case "replace", t.Term() as new:
            message = f"true if {_this(span.tokens)} is {printing.text(new)}"
            yield Edit(message, span.tokens, _braced(span, *_spelt(new, spans)), resizes=not span.script)
        case "drop", _:
            yield from _dropped(span)
        case "lower", _:
            yield from _lowered(span)
        case "raise", str(script):
            yield _raised(span, script, spans)
        case "unwrap", _ if span.tokens[0].text == r"\sqrt" and len(span.factors) == 1:
            (root,) = span.factors[0].arguments
            bare = span.alone and not span.factors[0].power
            written = (unbraced(root),) if bare or len(unbraced(root)) == 1 else ("(", unbraced(root), ")")
            yield Edit("true without this root", span.tokens[: len(root) + 1], written)
        case "invert", _ if span.tokens[0].text == r"\frac" and len(span.factors) == 1:
            above, below = span.factors[0].arguments
            yield Edit(
                "true if this fraction is turned over",
                above + below,
                ("{", unbraced(below), "}{", unbraced(above), "}"),
            )
        case "swap", t.Term() as other:
            whole = span.owner.tokens if span.script and span.owner else (span.term or span).tokens
            rest = whole[whole.index(span.tokens[-1]) + 1 :]
            later = [each for each in spans if each.tokens[0] in rest and each.tokens[-1] in rest]
            for each in like(other, later, 0, span.script, isinstance(other, t.Add))[:1]:
                yield _swapped(span.tokens, each.tokens, whole)


def _this(tokens: Tokens, otherwise: str = "part") -> str:
    text = printing.plain(spell(tokens))
    return f"this {text if len(text) <= SHORT else otherwise}"


def _spelt(term: t.Term, spans: Sequence[Span]) -> tuple[Part, ...]:
    """A name is spelt as the step spells it, which may be by a macro."""
    if isinstance(term, t.Div):
        return r"\frac{1}{", *_spelt(term.denominator, spans), "}"
    latex = printing.latex(term)
    own = (span.tokens for span in spans if isinstance(term, t.Use) and texts(span.tokens) == (latex,))
    return (next(own, latex.replace(" ", "") if "\\" not in latex else latex),)


def _braced(span: Span, *parts: Part) -> tuple[Part, ...]:
    single = len(parts) == 1 and len(parts[0]) == 1
    return ("{", *parts, "}") if span.bare and not single else parts


def _of_sign(sign: Token, other: str) -> Edit:
    return Edit(f"true if this {_SHOWN[sign.text]} is a {_SHOWN[other]}", (sign,), (other,))


def _negated(span: Span) -> Iterator[Edit]:
    if [texts(term.sign) for term in span.terms] == [(), ("-",)]:
        yield _swapped(span.terms[0].tokens, span.terms[1].tokens, span.tokens)
    elif not span.sign:
        yield _prefixed(span, "a −", "-")
    elif span.leads and span.sign[0].text == "-":
        yield Edit("true without this −", span.sign, ())
    elif span.sign[0].text in "+-":
        yield _of_sign(span.sign[0], "-" if span.sign[0].text == "+" else "+")


def _prefixed(span: Span, said: str, *prefix: Part) -> Edit:
    if span.terms:
        return Edit(f"true with {said} before this sum", span.tokens, (*prefix, r"\left(", span.tokens, r"\right)"))
    new = (*prefix, r"\cdot " * (span.tokens[0].text.isdigit() and prefix != ("-",)), span.tokens)
    new = ("(", *new, ")") if span.term else _braced(span, *new)
    return Edit(f"true with {said} before {_this(span.tokens, 'term')}", span.tokens, new)


def _dropped(span: Span) -> Iterator[Edit]:
    message = f"true without {_this(span.tokens, 'factor' if span.term or span.alone else 'term')}"
    if span.term:
        after = [factor for factor in span.term.factors if factor.tokens[0].start > span.tokens[-1].start][:1]
        joint = after[0].operator if after and span.factors[0] is span.term.factors[0] else ()
        if texts(joint) == ("/",):
            yield Edit(f"true if {_this(span.tokens)} is 1", span.tokens, ("1",))
        else:
            yield Edit(message, span.factors[0].operator + span.tokens + joint, ())
    elif not span.alone and not span.terms:
        yield Edit(message, span.sign + span.tokens + span.plus, ())
    elif span.slot == "numerator":
        yield Edit(f"true if {_this(span.tokens, 'numerator')} is 1", span.tokens, ("1",))
    elif span.slot == "denominator" and span.owner:
        above, below = span.owner.arguments
        fraction, inside = span.owner.tokens[: 1 + len(above + below)], unbraced(above)
        if texts(inside) == ("1",):
            yield Edit(f"true without {_this(fraction, 'factor')}", fraction, ())
            yield Edit(f"true if {_this(fraction, 'fraction')} is 1", fraction, ("1",))
        else:
            loose = not {"+", "-"}.isdisjoint(texts(inside)) or fraction != span.owner.tokens
            message = f"true without the division by {_this(span.tokens, 'denominator')}"
            yield Edit(message, fraction, ("(", inside, ")") if loose else (inside,))


def _is_transposed(span: Span) -> bool:
    power = span.factors[-1].power if span.factors else ()
    return bool(power) and texts(unbraced(power[1:])) in _TRANSPOSES


def _lowered(span: Span) -> Iterator[Edit]:
    for power in [factor.power for factor in span.factors if factor.power][-1:]:
        name = {"2": "square", "-1": "inverse"}.get(spell(unbraced(power[1:])), "exponent")
        yield Edit(f"true without this {'transpose' if _is_transposed(span) else name}", power, ())


def _raised(span: Span, script: str, spans: Sequence[Span]) -> Edit:
    """A transpose is spelt as the step's others are."""
    said = {"2": "squared", "{-1}": "inverted", r"\top": "transposed"}[script]
    own = (other.factors[-1].power for other in spans if said == "transposed" and _is_transposed(other))
    last = span.factors[-1] if span.factors else None
    whole = last and not last.power and (len(span.factors) == 1 or depth_change(last.tokens[0].text) > 0)
    base: tuple[Part, ...] = (span.tokens,) if whole else ("(", span.tokens, ")")
    return Edit(f"true if {_this(span.tokens)} is {said}", span.tokens, _braced(span, *base, next(own, f"^{script}")))


def _swapped(first: Tokens, second: Tokens, around: Tokens) -> Edit:
    whole = around[around.index(first[0]) : around.index(second[-1]) + 1]
    between = whole[len(first) : -len(second)]
    names = [printing.plain(spell(each)) for each in (first, second)]
    said = f"{names[0]} and {names[1]}" if max(map(len, names)) <= SHORT else "these two"
    gap = " " if second[0].space else ""
    middle = (" " if between[0].space else "", between, gap) if between else (gap,)
    return Edit(f"true if {said} change places", whole, (second, *middle, first))
