"""What a chain leaves for later steps to use, and which claims that rests on."""

from collections.abc import Sequence

from msgspec.structs import replace

from derivations.latex.layout import Link
from derivations.latex.parse import SIGNS
from derivations.latex.tokens import Token, Tokens, split, texts
from derivations.reading.context.chains import EQUALS, INEQUALITIES, Chain, spelt
from derivations.reading.context.facts import Fact, Life
from derivations.reading.context.knowledge import Knowledge
from derivations.reading.context.premises import is_identity, is_qualified
from derivations.reading.context.recording import named, related, under_log
from derivations.reading.context.setting import Setting
from derivations.reading.evidence.notes import Note, declared, names_in
from derivations.reading.evidence.phrases import meanings_of
from derivations.reading.links import claims
from derivations.reading.links.models import is_posterior
from derivations.reading.links.roles import Role
from derivations.reading.names.laws import as_law, conditioned, density_of
from derivations.reading.names.mentions import Mention, definable, head_of, mentions, stems, tree_of, variables
from derivations.reading.names.sides import side_of
from derivations.steps import Step


def recorded(setting: Setting, steps: Sequence[Step], roles: Sequence[Role]) -> tuple[Knowledge, Fact | None]:
    """What is known after a chain, and its equation if the next one may be solved from that."""
    chain, first = setting.chain, setting.chain.links[0]
    support = [
        claims.as_support(step) if role.kind in ("claim", "exact") else ()
        for step, role in zip(steps, roles, strict=True)
    ]
    known = _with_declarations(setting, roles)
    if first.sign.text == r"\gets" and (head := head_of(chain.sides[0])):
        return known.undefining(head.key), None
    if first.is_arrow:
        return _after_arrow(setting, support[0])
    if subjects := [role.subject for role in roles if role.subject is not None and role.subject < len(chain.equal)]:
        head = definable(under_log(chain.sides[0]) or chain.sides[0])
        again = roles[0].kind == "claim" and subjects[0] == 0
        earlier = known.definition(head) if head and again and not setting.premise else None
        if earlier and not (setting.asserts or setting.division == "proof" or setting.evaluates):
            earlier, support = None, [(), *support[1:]]  # unless the text derives it, the latest expression prevails
        known = named(
            known,
            chain,
            subjects,
            kind="solution" if (again and setting.premise) or (head and _was_unknown(setting, head)) else "definition",
            life=_life(known, chain),
            support=support,
            earlier=earlier,
        )
        if subjects[0] == 0:
            return known, None
    last = len(chain.equal) - 1 or int(first.sign.text in INEQUALITIES and not chain.links[1:])
    if not last or not all(tree_of(side.tokens) for side in (chain.sides[0], chain.sides[last])):
        return known, setting.premise
    zero = next((n for n, side in enumerate(chain.equal) if not variables(side)), None) if last > 1 else None
    ends = (
        (0, last)
        if zero is None or roles[max(zero - 1, 0)].kind != "given"
        else (last - 1, last)
        if zero
        else (0, last)
    )
    if (
        setting.mood == "zeroed"
        and all(map(variables, chain.equal))
        and any(use.has("rate") for use in variables(chain.sides[0]))
    ):
        nought = side_of([Token("0")])
        known = known.stating(
            Fact(chain.sides[last], "=", nought, "given", f"{chain.typed(last)} = 0", chain.origins[last - 1])
        )
        return known, known.relations[0]
    leans = tuple(step for each in support[ends[0] : ends[1]] for step in each)
    after = related(known, chain, *ends, "claim" if leans else "given", life=_life(known, chain), support=leans)
    solvable = after is not known and first.sign.text in EQUALS and (last == 1 or zero is not None)
    return after, after.relations[0] if solvable and not is_qualified(after.relations[0]) and not (
        is_identity(after.relations[0]) and not setting.premise
    ) else None


def _with_declarations(setting: Setting, roles: Sequence[Role]) -> Knowledge:
    """A law that follows from the model does not replace the one that a name has there."""
    chain, known, subject = setting.chain, setting.known, setting.chain.sides[0].tokens
    named_first = head_of(chain.sides[0]) or names_in(conditioned(subject)[0])
    for link, role in zip(chain.links, roles, strict=True):
        stated = (
            (*subject, link.sign, *link.right.tokens) if named_first and link.sign.text in (r"\in", r"\sim") else ()
        )
        if role.kind == "definition" and not link.position and link.sign.text in EQUALS:
            stated = stated or _as_model(setting)
        derived = role.kind in ("claim", "goal") or is_posterior(known, *conditioned(subject))
        for key, note in declared(stated, chain.origins[0]):
            note = replace(note, law=None) if "discrete-uniform" in setting.said else note
            note |= _as_drawn(setting, link) if note.law and not derived else Note()
            known = known if derived and note.law and known.note(key).law else known.noting(key, note)
    return known


def _as_drawn(setting: Setting, link: Link) -> Note:
    """What the sentence says of the independence of all the names that its display gives laws."""
    said = setting.said | meanings_of(link.because)
    said = said & {"independent", "iid"} if said.isdisjoint({"not", "dependent"}) else frozenset()
    others = (key for row in setting.rows for key in names_in(conditioned(row.sides[0].tokens)[0]))
    return Note(adjectives=said, independent_of=frozenset(others)) if said else Note()


def _as_model(setting: Setting) -> Tokens:
    """The law that an equation for a density gives, unless that is a posterior."""
    subject, given = density_of(setting.chain.written[0]) or ((), ())
    return () if is_posterior(setting.known, subject, given) else as_law(*setting.chain.written[:2])


def _was_unknown(setting: Setting, head: Mention) -> bool:
    """Whether a name was a free variable of earlier formulas, and now gets its value as a conclusion."""
    earlier = (use for fact in setting.known.facts() for use in fact.uses)
    return (
        setting.mood in ("conclude", "zeroed")
        and not setting.known.definition(head)
        and any(use.key == head.key for use in earlier)
    )


def _life(known: Knowledge, chain: Chain) -> Life:
    """What is stated under a condition of its sentence ends with that condition."""
    cases = [fact for fact in known.facts() if fact.life == "sentence"]
    own = stems(known.sources(*chain.sides)) if cases else set()
    return "sentence" if any(fact.stems & own for fact in cases) else "scope"


def _after_arrow(setting: Setting, support: tuple[Step, ...]) -> tuple[Knowledge, Fact | None]:
    """Its premise is given, and a name that its conclusion solves for has that value."""
    known, chain = setting.known, setting.chain
    for side, leans in zip(chain.sides, ((), support), strict=True):
        sides = tuple(map(spelt, split(side.tokens, SIGNS)))
        if (
            len(sides) == 2
            and "=" in texts(side.tokens)
            and all(mentions(each) or tree_of(each.tokens) for each in sides)
        ):
            part = Chain((Link(sides[0], Token("="), sides[1]),), sides, sides, chain.origins)
            if not definable(sides[0]):
                known = related(known, part, 0, 1, "claim" if leans else "given", support=leans)
            elif leans:
                known = named(known, part, [0], kind="solution", support=[leans])
    return known, None
