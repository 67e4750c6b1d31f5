"""The directives that would say what the reader inferred for a link."""

from collections.abc import Iterator, Sequence

from derivations import terms as t
from derivations.printing import latex
from derivations.reading.context import premises
from derivations.reading.context.facts import Fact
from derivations.reading.inference.elaborate import Elaborated
from derivations.reading.links.trial import Trial
from derivations.reading.names.calls import PROBABILITIES, is_alias
from derivations.steps import Draft, Drafted, Reading
from derivations.terms.build import index


def draft(trial: Trial, found: Elaborated, *, primes: bool) -> Draft:
    """With `primes`, a prime is a transpose."""
    facts, lines = [*premises.in_order(trial.definitions[::-1]), *trial.relations], found.advice.splitlines()
    own, stated = lines[: len(lines) - len(facts)], lines[len(lines) - len(facts) :]
    aliases = [symbol.key.base for symbol in found.symbols.values() if is_alias(symbol.key.base)]
    letters = [alias.removeprefix(r"\mathrm{").partition("(")[0] for alias in aliases]
    several = {letter for letter in letters if letters.count(letter) > 1 and letter.startswith(PROBABILITIES)}
    shared = [alias for alias, letter in zip(aliases, letters, strict=True) if letter in several]
    own = [line for line in own if not any(alias in line for alias in shared)]
    for alias, letter in zip(aliases, letters, strict=True):  # but for p(x) beside p(y), a letter is one function
        own = [line.replace(alias, letter) for line in own]
    drafted = [
        *map(Drafted, ["notation prime-transpose"] * primes + own),
        *map(_of_fact, stated, facts),
        *(_of_fact(f"assume {fact.whole.text}", fact) for fact in trial.applied),
    ]
    return Draft(tuple(drafted), found.invented, not aliases)


def _of_fact(text: str, fact: Fact) -> Drafted:
    text = text if fact.plainly == fact.whole.text else f"{text.split()[0]} {fact.plainly}"
    first = text.startswith("define ") and not fact.earlier
    return Drafted(text, fact.quoted, fact.plainly * bool(fact.origin), fact.origin, first, fact.life == "sentence")


def assumptions(reading: Reading, conditions: Sequence[str] = ()) -> Iterator[Drafted]:
    """For what the text says of its symbols in words, and for some routine conditions."""
    wanted = {*reading.guesses, *conditions} - {line.label for line in (reading.draft.lines if reading.draft else ())}
    for hypothesis in (*reading.context, *reading.routine):
        if hypothesis.label in wanted and (text := _stating(hypothesis.claim)):
            yield Drafted(text, hypothesis.label)


def advice(reading: Reading) -> str:
    """All the directives for a reading, if they can say all of it."""
    lines = (*reading.draft.lines, *assumptions(reading)) if reading.draft and reading.draft.whole else ()
    return "\n".join(line.text for line in lines)


def _stating(claim: t.Claim) -> str:
    match claim:
        case t.Trait(name, "positive") if name.shape == t.SCALAR:
            return f"assume {_member(name)} > 0"
        case t.Trait(name, adjective):
            return f"assume {_member(name)} {'simplex' if adjective == 'joint' else adjective}"
        case t.Independent(names):
            return f"independent {', '.join(map(_member, names))}"
        case t.ForAll(_, t.Implies(premise, conclusion)):
            return f"assume {latex(conclusion)} for {latex(premise)}"
        case t.ForAll(_, inner):
            return f"assume {latex(inner)}"
    return f"assume {latex(claim)}" if isinstance(claim, t.Relation) else ""


def _member(name: t.Name) -> str:
    return latex(t.Use(name, tuple(index(letter, *span) for letter, span in zip("ijklmn", name.ranges, strict=False))))
