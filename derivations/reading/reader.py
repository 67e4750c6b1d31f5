"""The reader is a pure function: a block and an environment give steps and the next environment.

A step names its place by an origin. A later step with the same origin replaces it, as when a proof settles a theorem.
"""

from msgspec.structs import replace

from derivations.reading.blocks import Block, Closing, Directive, Display, Heading, Opening, Prose
from derivations.reading.context import enclosing, scopes
from derivations.reading.context.environment import Environment
from derivations.reading.context.prose import after_prose
from derivations.reading.context.recalling import without_lapsed
from derivations.reading.context.recording import under_log
from derivations.reading.context.setting import Setting
from derivations.reading.directives import directed
from derivations.reading.drafted import read_drafted
from derivations.reading.links import claims
from derivations.reading.links.roles import Role
from derivations.reading.names.mentions import definable
from derivations.steps import Step


def read(block: Block, environment: Environment) -> tuple[list[Step], Environment]:
    """Raises `DirectiveError` for a directive that is malformed."""
    if isinstance(block, Directive):
        return [], directed(environment, block)
    steps, environment = _read_text(block, environment)
    return steps, without_lapsed(environment)


def _read_text(
    block: Prose | Display | Heading | Opening | Closing, environment: Environment
) -> tuple[list[Step], Environment]:
    if isinstance(block, Prose):
        return [], enclosing.after_text(environment, after_prose(environment, block))
    if isinstance(block, Display):
        steps, after = read_drafted(environment, block)
        return steps, enclosing.after_display(environment, after)
    environment = enclosing.without_local(environment)
    if isinstance(block, Heading):
        return [], scopes.sectioned(environment, block.level)
    if isinstance(block, Opening):
        return [], scopes.opened(environment, block)
    inner = [n for n, frame in enumerate(environment.frames) if frame.division != "section"]
    steps = _compared(environment) if environment.division == "proof" else []
    while inner and len(environment.frames) > inner[-1]:
        environment = scopes.closed(environment)
    return steps, environment


def _compared(environment: Environment) -> list[Step]:
    """At the end of a proof: each formula of its theorem, against the proof's last expression for the same name."""
    steps = []
    for goal in (goal for frame in environment.frames if frame.division == "proof" for goal in frame.goals):
        chain = replace(goal, links=goal.links[:1], sides=goal.sides[:2], written=goal.written[:2])
        setting = Setting(replace(environment, unsolved=None), chain, [chain], "conclude")
        head = definable(under_log(chain.sides[0]) or chain.sides[0])
        if head and (fact := setting.known.definition(head)) and fact not in setting.pending and fact.life != "faded":
            step = claims.inferred(setting, 0, Role("claim"))[0]
            failure = f"it differs from what its proof arrives at on {fact.origin}"
            steps.append(replace(step, failure=failure, typed=chain.links[0].typed))
    return steps
