"""A subgradient is read as the gradient. That changes no bound on values and slopes at free points, but other steps."""

from collections.abc import Iterator

from derivations.latex.tokens import texts
from derivations.reading.context.facts import Fact
from derivations.reading.context.knowledge import Knowledge
from derivations.reading.context.sequences import is_starred
from derivations.reading.links.trial import Trial
from derivations.reading.names.mentions import Mention, mentions, stem
from derivations.reading.names.sides import same

_LOCAL = frozenset((r"\nabla", r"\partial", r"\mathrm{lim}", r"\approx", "'"))  # these see the function near a point


def smoothness(known: Knowledge, trial: Trial) -> Iterator[str]:
    """The condition under which a trial may take its subgradients for gradients, if it needs one."""
    slopes = [fact for fact in trial.facts if _is_subgradient(known, fact)]
    link, functions = trial.link, dict[str, None]()
    for fact in slopes:
        function, *point = fact.needs
        local = not _LOCAL.isdisjoint(texts((*link.left.tokens, link.sign, *link.right.tokens))) or any(
            use.has("rate") or (use.is_builtin and use.key.base in "oO")
            for use in mentions(link.left) + mentions(link.right)
        )
        twice = any(same(fact.right, other.right) and not same(fact.left, other.left) for other in slopes)
        special = known.definition(function) or any(_is_particular(known, use) for use in point)
        if (local or twice or special) and not any(
            each.endswith("-smooth") for each in known.note(function.key).qualities
        ):
            functions[function.key.latex()] = None
    return (f"{function} is differentiable" for function in functions)


def _is_subgradient(known: Knowledge, fact: Fact) -> bool:
    slope = texts(fact.right.tokens[:1]) == (r"\nabla",) and bool(fact.needs and mentions(fact.left))
    return slope and any(
        "subgradient" in note.adjectives
        for key, note in known.notes_on(stem(fact.head.key.base)).items()
        if key.base == fact.head.key.base
    )


def _is_particular(known: Knowledge, point: Mention) -> bool:
    """A minimiser or a given value may well be a kink."""
    fact = known.definition(point)
    valued = fact is not None and (fact.kind == "value" or "arg" in fact.right.text)
    return valued or is_starred(point.key) or "minimiser" in known.note(point.key).adjectives
