"""What a link says of names that have laws: a part of the model, or something that follows from it."""

from collections.abc import Sequence

from derivations.latex.layout import Side
from derivations.latex.tokens import Tokens
from derivations.reading.context.knowledge import Knowledge
from derivations.reading.evidence.notes import names_in
from derivations.reading.names.calls import arguments, is_probability
from derivations.reading.names.laws import conditioned, is_density
from derivations.reading.names.mentions import Key, stem, stems, variables
from derivations.reading.names.sides import side_of


def _drawn(known: Knowledge, tokens: Tokens) -> set[Key]:
    """The names with laws that something is made of, with their ancestors."""
    return {use.key for use in known.sources(side_of(tokens)) if known.note(use.key).law}


def is_posterior(known: Knowledge, subject: Tokens, given: Tokens) -> bool:
    """Whether what is given has a law that depends on the subject."""
    return any(key.covers(other) or other.covers(key) for key in names_in(subject) for other in _drawn(known, given))


def follows_from_model(known: Knowledge, subject: Tokens, given: Tokens, stated: Side) -> bool:
    """Whether the model fixes the law of the subject, and the `stated` one has only the model's names.

    It does for what is made of names with laws, for a posterior, and where a parent is averaged out.
    """
    own, keys = _drawn(known, subject), names_in(subject)
    familiar = stems(known.sources(side_of(subject), side_of(given)))
    new = stems(use for use in known.sources(stated) if not known.definition(use)) - familiar
    if not own or new:
        return False
    if not keys or any(known.definition(use) for use in variables(side_of(subject))):
        return True
    if is_posterior(known, subject, given):
        return True
    kept = _drawn(known, given) | _drawn(known, stated.tokens)
    return all(known.note(key).law for key in keys) and any(
        stem(other.base) not in {stem(key.base) for key in (*keys, *kept)} for other in own
    )


def are_densities(known: Knowledge, sides: Sequence[Side]) -> bool:
    """Whether the sides have probabilities, and each is p of names that have laws."""
    calls = [(side, use) for side in sides for use in variables(side) if is_probability(use, arguments(side, use))]
    subjects = [names_in(conditioned(arguments(side, use)[1:-1])[0]) * is_density(side, use) for side, use in calls]
    return bool(calls) and all(keys and all(known.note(key).law for key in keys) for keys in subjects)
