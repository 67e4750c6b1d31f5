"""The reader is a pure function: a block and an environment give steps and the next environment.

A step names its place by an origin. A later step with the same origin replaces it, as when a proof settles a theorem.
"""

from msgspec.structs import replace

from derivations.latex.words import worded
from derivations.reading.blocks import Block, Closing, Directive, Display, Heading, Opening, Prose
from derivations.reading.context import directed, scopes
from derivations.reading.context.environment import Environment
from derivations.reading.context.knowledge import Knowledge
from derivations.reading.context.prose import after_prose
from derivations.reading.context.recording import under_log
from derivations.reading.context.setting import Setting
from derivations.reading.displays import read_display
from derivations.reading.evidence.notes import names_in
from derivations.reading.links import claims
from derivations.reading.links.roles import Role
from derivations.reading.names.mentions import definable
from derivations.steps import Step


def read(block: Block, environment: Environment) -> tuple[list[Step], Environment]:
    """Raises `DirectiveError` for a directive that is malformed."""
    match block:
        case Prose():
            return [], after_prose(environment, block)
        case Directive():
            return [], _directed(environment, block)
        case Display():
            steps, after = read_display(environment, block)
            given = not environment.declared.pending.keys().isdisjoint({"given", "trust", "suppose"})
            return steps, directed.after_display(environment, after, given=given) if after.ending else after
        case Heading(level):
            return [], scopes.sectioned(environment, level)
        case Opening():
            return [], scopes.opened(environment, block)
        case Closing():
            inner = [n for n, frame in enumerate(environment.frames) if frame.division != "section"]
            steps = _compared(environment) if environment.division == "proof" else []
            while inner and len(environment.frames) > inner[-1]:
                environment = scopes.closed(environment)
            return steps, environment


def _directed(environment: Environment, directive: Directive) -> Environment:
    text, expander = directive.text, directive.macros.expander()
    expander.work = environment.expanded
    word, *rest = text.split(maxsplit=1)
    if word == "recall":
        reader = environment.declared.directed(directed.recalled(environment, "".join(rest), expander))
    else:
        reader = environment.declared.directed(text, expander)
    environment = replace(environment, declared=reader, directed=True, expanded=max(0, expander.work - 4 * len(text)))
    if word == "reset":
        frames = tuple(replace(frame, knowledge=Knowledge()) for frame in environment.frames)
        return Environment(reader, directed=True, frames=frames, expanded=environment.expanded)
    if word in ("begin", "end"):
        return directed.begun(environment) if word == "begin" else directed.ended(environment)
    for key in names_in(worded(reader.tokens(rest[0], expander))) if word == "forget" else ():
        environment = replace(environment, knowledge=environment.knowledge.forgetting(key))
    return environment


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
