"""The directives that would say what the reader inferred for a link."""

from derivations.reading.context import premises
from derivations.reading.context.facts import Fact
from derivations.reading.inference.elaborate import Elaborated
from derivations.reading.links.trial import Trial
from derivations.steps import Draft, Drafted


def draft(trial: Trial, found: Elaborated, *, primes: bool) -> Draft | None:
    """With `primes`, a prime is a transpose. Nothing, if its names cannot be written in a directive."""
    facts = [*premises.in_order(trial.definitions[::-1]), *trial.relations]
    lines = found.advice.splitlines()
    if len(lines) < len(facts) or (found.symbols and not lines):
        return None
    own, stated = lines[: len(lines) - len(facts)], lines[len(lines) - len(facts) :]
    drafted = [
        *map(Drafted, ["notation prime-transpose"] * primes + own),
        *map(_of_fact, stated, facts),
        *(_of_fact(f"assume {fact.whole.text}", fact) for fact in trial.applied),
    ]
    return Draft(tuple(drafted), found.invented)


def _of_fact(text: str, fact: Fact) -> Drafted:
    return Drafted(text, fact.quoted, fact.whole.text * bool(fact.origin), fact.origin, fact.life == "sentence")
