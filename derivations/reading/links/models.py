"""What a link says of names that have laws: a part of the model, or something that follows from it."""

from collections.abc import Sequence

from derivations.latex.layout import Side
from derivations.latex.tokens import Token, Tokens, texts
from derivations.reading.context.facts import Fact
from derivations.reading.context.knowledge import Knowledge
from derivations.reading.evidence.notes import names_in
from derivations.reading.names.calls import arguments, is_probability, rewritten
from derivations.reading.names.joints import informations
from derivations.reading.names.laws import conditioned, is_chance, is_density, whole_law
from derivations.reading.names.mentions import Key, Mention, mentions, stem, stems, variables
from derivations.reading.names.sides import plain, side_of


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
    familiar = stems(known.sources(side_of(subject), side_of(given))) | set(map(stem, texts(given)))
    parameters = law.parameters if (law := whole_law(stated)) else (stated,)
    new = stems(use for use in known.sources(*parameters) if not known.definition(use)) - familiar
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


def is_update(known: Knowledge, subject: Tokens, given: Tokens) -> bool:
    """Whether a name that has a law is now given something which that law does not mention."""
    laws = [known.note(key).law for key in names_in(subject)]
    before = stems(variables(*filter(None, laws)))
    return bool(laws) and all(laws) and bool(stems(variables(side_of(given))) - before)


def are_entropies(known: Knowledge, sides: Sequence[Side]) -> bool:
    """Whether the sides have entropies, each of names that have laws."""
    found = informations(*sides)
    names = [names_in(part) for use, parts in found if not known.definition(use) for part in parts]
    return bool(names) and all(keys and known.note(keys[0]).law for keys in names)


def are_densities(known: Knowledge, sides: Sequence[Side]) -> bool:
    """Whether the sides have probabilities, and each is p of names that have laws, or P of a relation between such."""

    def is_lawful(side: Side, use: Mention) -> bool:
        main = conditioned(arguments(side, use)[1:-1])[0] if not is_chance(side, use) else ()
        if not main:
            inside = side_of(arguments(side, use))
            random = [each for each in known.sources(inside) if "random" in known.note(each.key).adjectives]
            return bool(random) and all(known.note(each.key).law or known.definition(each) for each in random)
        return is_density(side, use) and bool(keys := names_in(main)) and all(known.note(key).law for key in keys)

    uses = ((side, use) for side in sides for use in mentions(side))
    calls = [(side, use) for side, use in uses if is_probability(use, arguments(side, use)) or is_chance(side, use)]
    return bool(calls) and all(is_lawful(*call) for call in calls)


def with_laws(known: Knowledge, side: Side) -> Side:
    """With a density that is defined as a named one written as that law, under a mean or in a divergence."""
    said = texts(side.tokens)

    def change(use: Mention, name: Tokens, bracket: Tokens) -> Tokens | None:
        facts = [known.definition(use)] if bracket else _of_letter(known, use)
        fact = facts[0] if len(facts) == 1 else None
        if (
            not fact
            or not (law := whole_law(fact.right))
            or plain(bracket) not in ((), plain(arguments(fact.left, fact.head)))
        ):
            return None
        start = side.tokens.index(use.token)
        if use.has("mean"):
            variable = (*law.point.tokens, Token(r"\sim")) if law.point and said[start - 1] != r"\sim" else ()
            return (*variable, *law.side.tokens)
        around = {*said[start - 1 : start], *said[start + len(name) + len(bracket) :][:1]}
        return (
            law.side.tokens if r"\|" in around and around <= {"(", ")", "[", "]", r"\|"} and "KL" in side.text else None
        )

    return rewritten(side, change)


def _of_letter(known: Knowledge, use: Mention) -> list[Fact]:
    """The latest definition of each density that is written with this letter, as q(z) is with q."""
    latest = (facts[0] for facts in known.definitions.values() if facts and facts[0].life != "expired")
    return [fact for fact in latest if fact.head.key.base.startswith(rf"\mathrm{{{use.key.latex()}(")]
