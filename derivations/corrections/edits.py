"""A change of a term as edits of the text that may bring it about, each with the words that say it."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

from msgspec import Struct

from derivations import printing
from derivations import terms as t
from derivations.corrections.changes import Change
from derivations.corrections.spans import Span, symbols, unbraced
from derivations.latex.expansion.stream import tokenise
from derivations.latex.tokens import Token, Tokens, depth_change, spell, texts
from derivations.latex.typography import clean, is_name

Part: TypeAlias = str | Tokens  # new LaTeX, or the author's own for these tokens
MAX_PLACES = 3  # at which one change is tried
SHORT = 10  # characters of what a message quotes
_TRANSPOSES = ((r"\top",), ("T",), (r"\mathrm{T}",))
_SHOWN = {"+": "+", "-": "−", "<": "<", ">": ">", r"\le": "≤", r"\ge": "≥"}
_SHOWN |= {r"\prec": "≺", r"\succ": "≻", r"\preceq": "⪯", r"\succeq": "⪰"}
RELATIONS = {  # what each may have been meant to be, the least change first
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


def of_relation(sign: Token) -> Iterator[Edit]:
    return (_of_sign(sign, other) for other in RELATIONS.get(sign.text, ()))


def of_shapes(spans: Sequence[Span]) -> Iterator[Edit]:
    """For a step whose shapes do not fit, so that it has no terms to change."""
    single = [span for span in spans if len(span.factors) == 1 and span.slot not in ("_", "^")]
    for span in single:
        if _is_transposed(span):
            yield from _lowered(span)
    for span in single:
        first = span.tokens[0].text
        if not span.factors[0].power and (first == "(" or (is_name(first) and not first.startswith(r"\mathrm{"))):
            yield from _raised(span, r"\top", spans)
    for span in spans:
        if len(span.factors) == 2 and span.slot not in ("_", "^"):
            yield _swapped(span.factors[0].tokens, span.factors[1].tokens, span.tokens)


def of_change(change: Change, repeat: int, spans: Sequence[Span], beside: Sequence[Span]) -> Iterator[Edit]:
    """At the places most like the part that it changes, which stands `repeat` times before."""
    scripted = change.site.role in ("index", "limit") or (change.how == "swap" and change.of.is_scalar)
    fitting = [span for span in spans if span.slot in ("_", "^")] if scripted else spans
    for span in _like(change.of, repeat, fitting):
        match change.how, change.given:
            case "negate", _:
                yield from _negated(span)
            case "drop", _:
                yield from _dropped(span)
            case "lower", _:
                yield from _lowered(span)
            case "raise", str(script):
                yield from _raised(span, script, [*spans, *beside])
            case "scale", t.Term() as factor:
                yield from _scaled(span, factor, _spelt(factor, [*spans, *beside]))
            case "replace", t.Term() as new:
                written = _braced(span, *_spelt(new, [*spans, *beside]))
                yield Edit(f"true if {_this(span.tokens)} is {printing.text(new)}", span.tokens, written)
            case "unwrap", _ if len(span.factors) == 1 and span.factors[0].arguments:
                inside = unbraced(span.factors[0].arguments[0])
                written = (inside,) if span.alone or len(inside) == 1 else ("(", inside, ")")
                yield Edit("true without this root", span.tokens[: len(span.factors[0].arguments[0]) + 1], written)
            case "invert", _ if len(span.factors) == 1 and len(parts := span.factors[0].arguments) == 2:
                written = ("{", unbraced(parts[1]), "}{", unbraced(parts[0]), "}")
                yield Edit("true if this fraction is turned over", parts[0] + parts[1], written)
            case "swap", t.Term() as other:
                whole = (span.term or span).tokens if not scripted or not span.owner else span.owner.tokens
                later = [each for each in fitting if each.tokens[0] in whole[whole.index(span.tokens[-1]) + 1 :]]
                yield from (_swapped(span.tokens, each.tokens, whole) for each in _like(other, 0, later)[:1])


def _like(part: t.Term, repeat: int, spans: Sequence[Span]) -> list[Span]:
    """A term keeps the order of its text, but not always its spelling."""
    wanted = symbols(tuple(clean(tokenise(printing.latex(part)))))
    ranked, seen = list[tuple[int, int, int, Span]](), dict[int, list[Span]]()
    for span in spans:
        found = symbols(span.tokens)
        misfit = (found - wanted).total() + (wanted - found).total()
        equal = seen.setdefault(misfit, [])
        if not any(span.tokens[0] in other.tokens for other in equal) and misfit < found.total() + wanted.total():
            ranked.append((misfit, abs(len(equal) - repeat), len(ranked), span))
            equal.append(span)
    return [span for *_, span in sorted(ranked)[:MAX_PLACES]]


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
    term = span.term or span
    if term.terms:
        first, second, *more = (*term.terms, term)
        if len(more) == 1 and not first.sign and texts(second.sign) == ("-",):
            yield _swapped(first.tokens, second.tokens, term.tokens)
        else:
            yield Edit("true with a − before this sum", term.tokens, (r"-\left(", term.tokens, r"\right)"))
    elif not term.sign:
        yield Edit(f"true with a − before {_this(term.tokens, 'term')}", term.tokens, _braced(term, "-", term.tokens))
    elif term.leads and term.sign[0].text == "-":
        yield Edit("true without this −", term.sign, ())
    elif term.sign[0].text in "+-":
        yield _of_sign(term.sign[0], "-" if term.sign[0].text == "+" else "+")


def _scaled(span: Span, factor: t.Term, written: tuple[Part, ...]) -> Iterator[Edit]:
    term, said = span.term or span, "½" if factor == t.ONE / 2 else printing.text(factor)
    if term.terms:
        new = (*written, r" \left(", term.tokens, r"\right)")
        yield Edit(f"true with a factor {said} before this sum", term.tokens, new)
    else:
        gap = r" \cdot " if term.tokens[0].text.isdigit() else " "
        new = _braced(term, *written, gap, term.tokens)
        yield Edit(f"true with a factor {said} before {_this(term.tokens, 'term')}", term.tokens, new)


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
        yield Edit(message, span.sign + span.tokens, ())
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


def _raised(span: Span, script: str, spans: Sequence[Span]) -> Iterator[Edit]:
    """A transpose is spelt as the step's others are."""
    said = {"2": "squared", "{-1}": "inverted", r"\top": "transposed"}[script]
    own = (other.factors[-1].power for other in spans if said == "transposed" and _is_transposed(other))
    last = span.factors[-1] if span.factors else None
    whole = last and not last.power and (len(span.factors) == 1 or depth_change(last.tokens[0].text) > 0)
    base: tuple[Part, ...] = (span.tokens,) if whole else ("(", span.tokens, ")")
    yield Edit(f"true if {_this(span.tokens)} is {said}", span.tokens, _braced(span, *base, next(own, f"^{script}")))


def _swapped(first: Tokens, second: Tokens, around: Tokens) -> Edit:
    whole = around[around.index(first[0]) : around.index(second[-1]) + 1]
    between = whole[len(first) : -len(second)]
    names = [printing.plain(spell(each)) for each in (first, second)]
    said = f"{names[0]} and {names[1]}" if max(map(len, names)) <= SHORT else "these two"
    gap = " " if second[0].space else ""
    middle = (" " if between[0].space else "", between, gap) if between else (gap,)
    return Edit(f"true if {said} change places", whole, (second, *middle, first))
