"""What can be wrong with a definition: its shape, a stray index, or a density that does not integrate to 1."""

from itertools import accumulate

from msgspec.structs import replace

from derivations import terms as t
from derivations.latex.layout import Link, Side
from derivations.latex.tokens import Token, Tokens, depth_change, split, texts
from derivations.reading.context.declarations import declaration
from derivations.reading.context.setting import Setting
from derivations.reading.evidence.notes import names_in
from derivations.reading.evidence.phrases import OTHER
from derivations.reading.evidence.sentences import meanings
from derivations.reading.names.calls import arguments
from derivations.reading.names.mentions import INDICES, Mention, bound_indices, definable, variables
from derivations.reading.names.sides import bracketed, side_of, typed
from derivations.steps import Reading, Step

_BINDERS = frozenset(
    (r"\sum", r"\prod", r"\mathrm{max}", r"\mathrm{min}", r"\dots", r"\{", r"\mathbb{E}", r"\mathrm{lim}")
)
_PARAMETERS = frozenset(
    ("parameter", "constant", "rate", "scale", "shape", "mean", "variance", "deviation", "precision")
)
_DOMAINS = ((r"-\infty", r"\infty"), ("0", r"\infty"), ("0", "1"))


def checked(step: Step, setting: Setting) -> Step:
    """The step of a definition, with readings if there is something to check."""
    left, right = setting.chain.sides[:2]
    head = definable(left)
    if head is None or "doubted" in setting.said:
        return step
    readings, failure = (
        _stray_index(setting, head, right)
        or _escaped_index(setting, right)
        or _shape(setting, head, right)
        or _density(setting, head, right)
        or ((), "")
    )
    return replace(step, settled=None, role="definition", readings=readings, failure=failure) if readings else step


Found = tuple[tuple[Reading, ...], str] | None


def _indices(uses: list[Mention]) -> list[str]:
    scripts = (
        script
        for use in uses
        for script, parts in ((use.node.sub, use.key.lower), (use.node.sup, use.key.upper))
        if None in parts
    )
    return [text for script in scripts for text in texts(script) if text in INDICES]


def _stray_index(setting: Setting, head: Mention, body: Side) -> Found:
    """An index that nothing binds or explains, where another is unused or every name is declared."""
    link, said = setting.chain.links[0], texts(body.tokens)
    own, used = _indices([head]), _indices(variables(body))
    bound = {
        text
        for n, token in enumerate(said)
        if token in _BINDERS or token.startswith((r"\mathrm{arg", r"\begin"))
        for text in said[n : n + 14]
        if token not in (r"\sum", r"\prod")
    } | bound_indices(body)
    explained = {
        *texts(setting.chain.sides[0].tokens),
        *(token.text for part in link.conditions for token in part),
        *bound,
        *setting.mentioned,
    }
    free = [
        index
        for index in used
        if index not in explained and index not in ("n", "m") and (used.count(index) == 1 or own)
    ]
    idle = [index for index in bound_indices(body) if said.count(index) == 1]
    unused = [*(index for index in own if index not in said), *idle]
    scope = setting.environment.declared.scope
    declared = own and all(declaration(scope, use) for use in variables(body) if not use.has("size", "index"))
    if (
        not (free and (unused or (declared and not any(index in scope.bindings for index in free))))
        or r"\dots" in said
        or any(setting.known.definition(use) for use in variables(body) if use.key.base in free)
    ):
        return None
    message = f"{free[0]} is free on the right only" + "".join(
        f", and nothing on the right depends on {index}" for index in unused[:1]
    )
    return _misused(free[0]), message


def _escaped_index(setting: Setting, body: Side) -> Found:
    """The index of the only sum is used after the bracket around that sum has closed."""
    said = texts(body.tokens)
    if sum(text in _BINDERS for text in said) != 1 or r"\sum" not in said or setting.chain.links[0].conditions:
        return None
    start = said.index(r"\sum")
    depths = accumulate(map(depth_change, said[start:]))
    end = next((start + n for n, depth in enumerate(depths) if depth < 0 and said[start + n] in (")", "]")), len(said))
    later = _indices([use for use in variables(body) if use.token in body.tokens[end:]])
    free = bound_indices(body).intersection(later) - {*texts(setting.chain.sides[0].tokens), *setting.mentioned}
    return (_misused(min(free)), f"{min(free)} is used outside its sum") if free else None


def _misused(index: str) -> tuple[Reading, ...]:
    return (Reading(t.Relation(t.ZERO, "=", t.ONE), guesses=(f"{index} is an index of its own",)),)


def _shape(setting: Setting, head: Mention, body: Side) -> Found:
    """Where every shape is stated, they must fit."""
    from derivations.reading.doubts.shapes import is_broadcast
    from derivations.reading.links.survey import Survey

    known = setting.known
    uses = [use for use in known.sources(body) if not known.definition(use) and not use.has("size", "index")]
    declared = [use for use in uses if declaration(setting.environment.declared.scope, use)]
    stated = [known.note(use.key) for use in uses if use not in declared]
    if head.call or not uses or not all(note.binding and len(note.sizes) == note.rank for note in stated):
        return None
    own = known.note(head.key)
    if not (declared or any(note.sizes for note in (own, *stated))) or any(use.call for use in uses):
        return None
    sides = (setting.chain.sides[0], body) if own.binding and len(own.sizes) == own.rank else (body, body)
    found = Survey(
        replace(
            setting,
            chain=replace(setting.chain, sides=sides),
            environment=replace(setting.environment, knowledge=known.undefining(head.key), unsolved=None),
        ),
        0,
    )
    readings = found.readings()[:1]
    return (
        (readings, "")
        if readings
        and isinstance(readings[0].claim, t.Misshapen)
        and not readings[0].opaque
        and not is_broadcast(readings[0].claim)
        else None
    )


def _density(setting: Setting, head: Mention, body: Side) -> Found:
    """A density of one real variable, on the line, the half line or the unit interval, with no unknown constant."""
    from derivations.reading.links.survey import Survey

    link, (variable, *others) = setting.chain.links[0], split(arguments(setting.chain.sides[0], head)[1:-1], {","})
    if (
        not _is_called_density(setting)
        or not all(_is_called_parameter(setting, each) for each in others)
        or len(variable) != 1
        or link.conditions
        or r"\begin" in body.text
        or setting.mentioned & {variable[0].text}
    ):
        return None
    uses = variables(body)
    if any(
        (use.key.parts and use.key.base == variable[0].text)
        or (use.call and len(use.arguments) > 1)
        or setting.known.definition(use)
        or use.has("averaged")
        for use in uses
    ):
        return None
    names, own = {use.key.base for use in uses}, variable[0].text
    if own not in names or not all(_is_parameter(name, own, body) for name in names - {own}):
        return None
    readings: list[Reading] = []
    for lower, upper in _DOMAINS:
        total = side_of(
            (*typed(rf"\int_{{{lower}}}^{{{upper}}}"), *bracketed(body.tokens), Token("d", space=" "), *variable)
        )
        chain = replace(
            setting.chain,
            links=(Link(total, link.sign.spelt("="), side_of(typed("1"))),),
            sides=(total, side_of(typed("1"))),
            written=(total, side_of(typed("1"))),
        )
        found = Survey(
            replace(setting, chain=chain, environment=replace(setting.environment, unsolved=None)), 0
        ).readings()[:1]
        if (
            not found
            or found[0].opaque
            or any(name.inputs or name.shape != t.SCALAR or name.field != "real" for name in found[0].claim.free)
        ):
            return None
        positive = tuple(
            t.Hypothesis(f"{name.latex} is positive", t.Trait(name, "positive")) for name in found[0].claim.free
        )
        readings.append(
            replace(
                found[0],
                context=(*found[0].context, *positive),
                routine=(),
                guesses=(*found[0].guesses, f"it is a density from {lower} to {upper}"),
            )
        )
    return tuple(readings), "it does not integrate to 1"


def _is_called_density(setting: Setting) -> bool:
    """Of one variable, on no stated interval. Not so in "the spectral density" and "the slope of the density"."""
    parts = setting.environment.sentence.parts
    leads = (parts[max(n - 2, 0) : n] for n, part in enumerate(parts) if "density" in meanings(part))
    other = any(OTHER in lead[-1:] or [part.text for part in lead] == ["of", "the"] for lead in leads)
    barred = setting.said & {"unnormalised", "loosely", "joint"} or setting.mentioned & {"[", "]"}
    return "density" in setting.said and not (other or barred)


def _is_called_parameter(setting: Setting, argument: Tokens) -> bool:
    """Any other argument after a comma may be a second variable."""
    keys = names_in(argument)
    here = not _PARAMETERS.isdisjoint(setting.said) and setting.mentioned.issuperset(key.base for key in keys)
    return bool(keys) and (here or all(_PARAMETERS & setting.known.note(key).adjectives for key in keys))


def _is_parameter(name: str, variable: str, body: Side) -> bool:
    """Whether a name shapes the density, and so is no normalising constant: it shares a bracket or a script with x."""
    depth, groups = 0, [set[str]()]
    for text in texts(body.tokens):
        depth += (text in "({[") - (text in ")}]")
        groups += [set()] * (not depth)
        groups[-1] = groups[-1] | {text}
    return any({name, variable} <= group for group in groups)
