"""The links of one chain in turn: each gets its role and its step."""

from itertools import takewhile

from msgspec.structs import replace

from derivations.latex.marks import covers, numbers, reason, sources
from derivations.latex.meaning.attempt import Memory
from derivations.latex.meaning.chance.parametrisations import PARAMETRISATIONS
from derivations.reading.context.chains import EQUALS
from derivations.reading.context.environment import Environment
from derivations.reading.context.recalling import leaning
from derivations.reading.context.setting import Setting
from derivations.reading.links import claims, definitions
from derivations.reading.links.aftermath import recorded
from derivations.reading.links.claims import NOWHERE
from derivations.reading.links.roles import Role, role_of
from derivations.reading.names.mentions import Key, definable, tree_of
from derivations.reading.names.sides import same
from derivations.steps import Step

MAX_PRECEDENTS = 3
_PARAMETRISED = frozenset(each.remark for each in PARAMETRISATIONS.values())


def read_chain(setting: Setting) -> tuple[list[Step], Environment]:
    chain, steps, roles, ranks, memory = setting.chain, list[Step](), list[Role](), dict[Key, int](), Memory()
    start = setting
    for position, link in enumerate(chain.links):
        number = setting.first + position
        if covers(setting.marks, "infer", number) and number not in numbers(setting.marks, "trust"):
            step, role, found = _plain(_outside(setting), position, Memory())
            ranks |= found
        elif marked := _as_marked(setting, position):
            (step, setting), role = marked, Role("exact")
        elif bypassing := _past_trusted(setting, start, position, memory):
            step, role = bypassing, Role("exact")
        elif (
            setting.environment.directed
            and link.sign.text in (":=", "=:", r"\equiv")
            and (made := _exact_definition(setting, position))
        ):
            step, setting = made
            role = Role("definition")
        else:
            step, role, found = _plain(setting, position, memory)
            ranks |= found
        step = leaning(step, setting.environment, *chain.sides[position : position + 2])
        steps.append(replace(step, typed=link.typed))
        roles.append(role)
    steps, environment = _by_precedent(steps, setting.environment)
    if "given" in setting.marks:
        for link in chain.links:
            environment.declared.take_as_given(link)
    if all(role.kind == "exact" for role in roles) and not environment.ending:  # after a block, the text may need it
        return _agreeing(steps), replace(environment, unsolved=None)
    known = (
        replace(environment.knowledge, ranks={**environment.knowledge.ranks, **ranks})
        if ranks
        else environment.knowledge
    )
    known, unsolved = recorded(replace(setting, environment=replace(environment, knowledge=known)), steps, roles)
    frames = environment.frames
    if roles[0].kind == "goal" and setting.concludes:
        place = max(n for n, frame in enumerate(frames) if frame.division == "theorem")
        frames = (*frames[:place], replace(frames[place], goals=(*frames[place].goals, chain)), *frames[place + 1 :])
    return _agreeing(steps), replace(environment, knowledge=known, unsolved=unsolved, frames=frames)


def _plain(setting: Setting, position: int, memory: Memory) -> tuple[Step, Role, dict[Key, int]]:
    """A link that no directive marks, with the ranks that its names turned out to have."""
    if "given" in setting.marks or not (exact := claims.exact(setting, position, memory)):
        step, ranks = _step(setting, position, role := role_of(setting, position))
        return step, role, ranks
    qualified = setting.mood or setting.chain.links[position].supposed or "generally" in setting.said
    role = role_of(setting, position) if qualified and exact.readings[0].claim.free else Role("claim")
    step = replace(exact, role="given", reason=role.reason) if role.kind == "given" else exact
    return step, replace(role, subject=None, kind="given" if role.kind == "given" else "exact"), {}


def _outside(setting: Setting) -> Setting:
    declared = setting.environment.declared.outside()
    return replace(
        setting, environment=replace(setting.environment, declared=declared, directed=bool(declared.history))
    )


def _as_marked(setting: Setting, position: int) -> tuple[Step, Setting] | None:
    """A link that a directive trusts by its number, or calls a definition."""
    marks, number, link = setting.marks, setting.first + position, setting.chain.links[position]
    trusted = number in numbers(marks, "trust")
    if not trusted and (position or "definition" not in marks or not _opens_with_name(setting)):
        return None
    reader = setting.environment.declared.copy()
    step = reader.trusted(link, NOWHERE, reason(marks, "trust", number)) if trusted else reader.define(link, NOWHERE)
    environment = replace(setting.environment, declared=reader)
    return replace(step, origin=setting.chain.origins[position]), replace(setting, environment=environment)


def _opens_with_name(setting: Setting) -> bool:
    """A chain after the first defines only a name that the display has not yet defined."""
    name, earlier = setting.chain.sides[0], takewhile(lambda row: row is not setting.chain, setting.rows)
    return setting.first == 1 or (bool(definable(name)) and not any(same(row.sides[0], name) for row in earlier))


def _past_trusted(setting: Setting, start: Setting, position: int, memory: Memory) -> Step | None:
    """After trusted equations, a side that is not read gives way to the one that they began with."""
    chain, first = setting.chain, position
    while (
        first and chain.links[first - 1].sign.text == "=" and start.first + first - 1 in numbers(start.marks, "trust")
    ):
        first -= 1
    if first == position or claims.exact(setting, position, Memory()):
        return None
    link = chain.links[position]
    links = (*chain.links[:position], replace(link, left=chain.links[first].left, source=link.written))
    step = claims.exact(replace(start, chain=replace(chain, links=links)), position, memory)
    why = reason(start.marks, "trust", start.first + first) or "taken on trust"
    return step and replace(step, assumed=(why,), expanded=link.expanded)


def _exact_definition(setting: Setting, position: int) -> tuple[Step, Setting] | None:
    """A definition in declared names alone is as good as a directive."""
    reader = setting.environment.declared
    trial = reader.copy()
    step = trial.step(setting.chain.links[position], NOWHERE)
    new = set(trial.scope) - set(reader.scope)
    if step.settled != "definition" or not new or any(binding.guesses for binding in new):
        return None
    return replace(step, origin=setting.chain.origins[position]), replace(
        setting, environment=replace(setting.environment, declared=trial)
    )


def _step(setting: Setting, position: int, role: Role) -> tuple[Step, dict[Key, int]]:
    step, link = claims.blank(setting, position), setting.chain.links[position]
    parsed = all(tree_of(side.tokens) for side in setting.chain.sides[position : position + 2])
    if role.kind == "goal":
        return replace(step, settled="open", reason=role.reason), {}
    if role.kind == "definition" and parsed:
        step = replace(step, settled="definition", reason=role.reason)
        return step if position or link.sign.text not in EQUALS else definitions.checked(step, setting), {}
    if role.kind == "definition":  # what cannot be read must not pass, but it still ends the name's earlier meaning
        refused = setting.environment.declared.step(link, NOWHERE, define=False)
        return replace(step, settled="open", reason=refused.reason or "it is not read", advice=refused.advice), {}
    if role.kind == "given" and not role.checked:
        return replace(step, settled="given", reason=role.reason), {}
    because = link.because.replace(" ", "")
    reasons = [
        label
        for label in setting.environment.cited
        if because and (f"{{{label}}}" in because or f"({label})" in because)
    ]
    labels = (*reasons, *sources(setting.marks.get("by", "")), *(setting.cites if len(setting.chain.links) < 4 else ()))
    return claims.inferred(
        setting, position, role, [fact for label in labels for fact in setting.environment.cited.get(label, ())]
    )


def _by_precedent(steps: list[Step], environment: Environment) -> tuple[list[Step], Environment]:
    """A text keeps to one way of writing a law, which its first steps with that law may show."""
    found = []
    for step in steps:
        own = step.choices & _PARAMETRISED
        earlier = tuple(other for other in environment.precedents if other.choices & own)
        found.append(replace(step, precedents=earlier) if earlier else step)
        if own and len(earlier) < MAX_PRECEDENTS:
            environment = replace(environment, precedents=(*environment.precedents, claims.as_support(step)[-1]))
    return found, environment


def _agreeing(steps: list[Step]) -> list[Step]:
    """A link that may take the second meaning of a notation, with the links beside it that have the same choice."""

    def beside(number: int) -> tuple[Step, ...]:
        near = (*steps[max(number - 1, 0) : number], *steps[number + 1 : number + 2])
        return tuple(claims.as_support(other)[-1] for other in near if other.choices & steps[number].choices)

    return [replace(step, beside=beside(number)) if step.choices else step for number, step in enumerate(steps)]
