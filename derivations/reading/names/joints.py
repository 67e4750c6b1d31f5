"""The directives that make the probabilities, entropies and means of a step those of joint laws, or of events."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from derivations.latex.layout import Side
from derivations.latex.parse import SIGNS
from derivations.latex.tokens import Token, Tokens, argument, spell, split, texts
from derivations.latex.typography import GREEK, is_name, letter
from derivations.reading.names.calls import BARS, PROBABILITIES, arguments, is_probability, rewritten
from derivations.reading.names.laws import whole_law
from derivations.reading.names.mentions import Mention, is_bold, is_capital, mentions, stem, tree_of
from derivations.reading.names.probabilities import INFORMATIONS, probabilities
from derivations.reading.names.sides import bracketed, plain, side_of

_SEPARATORS = {",", ";", *BARS}
_SCRIPTED = ("size", "index", "exponent")
_OF_SETS = frozenset((r"\cup", r"\cap", r"\setminus", r"\bigcup", r"\bigcap", r"\complement"))


class Joint(NamedTuple):
    sides: Sequence[Side]
    directives: tuple[str, ...]
    sequential: bool = False  # its last directive declares a sequence


def _spelt(tokens: Sequence[Token]) -> str:
    return spell(tokens).strip()


def _is_plain(name: Tokens) -> bool:
    said = plain(name)
    return (
        bool(said)
        and is_name(said[0])
        and (len(said) == 1 or (len(said) == 3 and said[1] == "_" and said[2].isdigit()))
    )


def informations(*sides: Side) -> list[tuple[Mention, list[Tokens]]]:
    """Each H(X | Y) and I(X; Y), with its variables. A lone letter must be a capital, which no argument of H(x) is."""
    found = []
    for side in sides:
        for use in (use for use in mentions(side) if use.call):
            bracket = arguments(side, use) if letter(use.key.base) in INFORMATIONS and not use.key.parts else ()
            parts = split(bracket[1:-1], _SEPARATORS)
            marked = not {";", *BARS}.isdisjoint(texts(bracket))
            named = all(part and is_name(part[0].text) and SIGNS.isdisjoint(texts(part)) for part in parts)
            if named and (marked or (letter(use.key.base) != "I" and all(is_capital(p[0].text) for p in parts))):
                found.append((use, parts))
    return found


def _sources(side: Side) -> Iterator[tuple[int, int]]:
    r"""The span of each `\sim D` in the subscript of a mean."""
    said = texts(side.tokens) if tree_of(side.tokens) else ()
    for n in (n for n in range(len(said) - 2) if said[n : n + 3] == (r"\mathbb{E}", "_", "{")):
        end = argument(side.tokens, n + 2)[1] - 1
        if said[n:end].count(r"\sim") == 1:
            yield said.index(r"\sim", n), end


def without_source(sides: Sequence[Side]) -> tuple[list[Side], str] | None:
    """If all means are over one law of which nothing is said, the sides without it. Its variables are just random."""
    spans = [(side, *span) for side in sides for span in _sources(side)]
    laws = {side_of(side.tokens[start + 1 : end]) for side, start, end in spans}
    said = [text for side in sides for text in texts(side.tokens)]
    if len(laws) != 1 or len(spans) != said.count(r"\mathbb{E}") or whole_law(law := laws.pop()):
        return None
    if any(said.count(use.key.base) != len(spans) for use in mentions(law)):
        return None
    dropped = {(side, n) for side, start, end in spans for n in range(start, end)}
    kept = [side_of(token for n, token in enumerate(side.tokens) if (side, n) not in dropped) for side in sides]
    return kept, f"{law.text.strip()} is any law"


def joint_law(sides: Sequence[Side]) -> Joint | None:
    """For plain variables and sequences. A parameter is dropped, unless something is differentiated by it."""
    if not any(use.call or use.has("mean") for side in sides for use in mentions(side)):
        return None
    moving = {use.key.base for side in sides for use in mentions(side) if use.has("moving")}
    parameters = {texts(part) for _, bracket in probabilities(*sides) for part in split(bracket[1:-1], {";"})[1:]}

    def subscripted(use: Mention, name: Tokens, bracket: Tokens) -> Tokens | None:
        kept, *rest = split(bracket[1:-1], {";"})
        if not rest or not is_probability(use, bracket):
            return None
        below = (Token("_"), Token("{"), *rest[0], Token("}")) * (_spelt(rest[0]) in moving and not use.key.parts)
        return (*name, *below, *bracketed(kept))

    if len(parameters) > 1:
        return None
    sides = [rewritten(side, subscripted) for side in sides]
    calls, measures = probabilities(*sides), informations(*sides)
    bare = [use for side in sides for use in mentions(side) if use.has("mean") and use.key.base in PROBABILITIES]
    named = [part for _, bracket in calls for part in split(bracket[1:-1], _SEPARATORS)]
    named += [part for _, parts in measures for part in parts]
    if len(calls) + len(measures) + len(bare) < 2 or not (variables := _variables(named, sides)):
        return None
    laws = [use.key for use in (*(use for use, _ in calls), *bare)]
    below = dict.fromkeys(
        part for key in laws for part in key.lower if part and (part in moving or letter(part) in GREEK)
    )
    parametrised = {key.base for key in laws if set(key.lower) & below.keys()}
    laws = [key for key in laws if key.lower or key.base not in parametrised]
    kind = "density" if any(letter(use.key.base) == "h" for use, _ in measures) else "distribution"
    return Joint(
        sides,
        (
            *(rf"let {name} \in \mathbb{{R}}" + "^{d}" * is_bold(name) for name in below),
            f"let {', '.join(dict.fromkeys(key.latex() for key in laws)) or 'p'} {kind} of {', '.join(variables)}",
        ),
        any(":" in name for name in variables),
    )


def _variables(named: Sequence[Tokens], sides: Sequence[Side]) -> list[str]:
    """A letter in two cases is one variable. One that has a run of members is a sequence."""
    dotted = any(texts(part) == (r"\dots",) for part in named)
    named = [part for part in named if texts(part) != (r"\dots",)]
    if not all(part and is_name(part[0].text) and (not part[1:] or _is_member(part)) for part in named):
        return []
    runs = dotted or any(not {":", "<"}.isdisjoint(texts(part)) for part in named)
    if not runs:
        spellings = {_spelt(part).lower(): _spelt(part) for part in sorted(named, key=plain)}
        return list(spellings.values()) * all(map(_is_plain, named))
    scripts = [text for part in named for text in plain(part[2:])]
    counts = [text for text in scripts if text in ("T", "N", "n", "K")]
    end = min(counts, default="T", key=str.islower)
    taken = any(use.key.base == "T" for side in sides for use in mentions(side)) and not counts
    span = f"_{{{int('0' not in scripts)}:{end}}}"
    families = {stem(part[0].text) for part in named if part[1:]}
    found = (part[0].text + span * (stem(part[0].text) in families) for part in named)
    return [] if taken else list(dict.fromkeys(found))


def _is_member(name: Tokens) -> bool:
    return name[1].text == "_" and len(name) > 2 and argument(name, 2)[1] == len(name)


def events(sides: Sequence[Side]) -> list[Mention]:
    """The capitals in the probabilities, if those hold nothing but unions, intersections and complements of them."""
    found = []
    for side in sides:
        for use in mentions(side):
            if use.key.base in ("P", "p", r"\mathrm{Pr}", r"\mathbb{P}") and (bracket := arguments(side, use)):
                inside = [each for each in mentions(side) if each.token in bracket and not each.has(*_SCRIPTED)]
                found += [each for each in inside if each.key.base not in (*_OF_SETS, r"\Omega", r"\emptyset")]
    return found * all(is_capital(use.key.base) and not use.call for use in found)


def has_sets(sides: Sequence[Side]) -> bool:
    return any(not _OF_SETS.isdisjoint(texts(side.tokens)) for side in sides)


def as_events(names: Sequence[Mention], sides: Sequence[Side]) -> tuple[str, ...]:
    """A family runs to the size that the step has, if it has just one."""
    sizes = {use.key.latex() for side in sides for use in mentions(side) if use.has("size")}
    end = sizes.pop() if len(sizes) == 1 else "n"
    keys = dict.fromkeys(
        use.key._replace(upper=(), base=use.key.base.removeprefix(r"\bar").strip("{}")) for use in names
    )
    families = {key.base for key in keys if None in key.lower}
    alone = [key.latex() for key in keys if key.base not in families]
    return (
        *(f"let {base}_i event for i = 1..{end}" for base in sorted(families)),
        *[f"let {', '.join(alone)} event"] * bool(alone),
    )
