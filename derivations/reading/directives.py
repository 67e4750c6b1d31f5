"""What a directive does to the environment."""

import re

from msgspec.structs import replace

from derivations.latex.errors import DirectiveError
from derivations.latex.expansion.expander import Expander
from derivations.latex.marks import MARKS
from derivations.latex.tokens import split
from derivations.latex.words import worded
from derivations.reading import drafted
from derivations.reading.blocks import Directive
from derivations.reading.context import enclosing
from derivations.reading.context.chains import spelt
from derivations.reading.context.environment import Environment
from derivations.reading.context.knowledge import Knowledge
from derivations.reading.context.prose import after_sentence
from derivations.reading.context.recalling import recalling
from derivations.reading.evidence.notes import names_in
from derivations.reading.names.mentions import stems, variables

_WORDS = re.compile(r" [a-z][a-z-]{2,}(?= |$)")  # such as an adjective
_ALONE = ("begin", "end", "reset", "local", "also")


def directed(environment: Environment, directive: Directive) -> Environment:
    """Raises `DirectiveError` for one that is malformed."""
    word, *rest = directive.text.split(maxsplit=1)
    if directive.text.split() == drafted.OPENING.split():
        return replace(enclosing.with_local(environment, anew=True, drafted=True), directed=True)
    if word in _ALONE and rest:
        raise DirectiveError(f"`{word}` takes nothing after it" + " but `drafted`" * (word == "local"))
    if word in _ALONE:
        return replace(_bounded(environment, word), directed=True)
    expander = directive.macros.expander()
    expander.work = environment.expanded
    if word == "said":
        drafted.check_said(environment, " ".join(directive.text.split()[1:]))
    else:
        environment = _obeyed(environment, directive, word, "".join(rest), expander)
    if (local := environment.local) and local.drafted is not None and local.is_growing and word not in MARKS:
        lines = (*local.drafted, " ".join(directive.text.split()))
        environment = replace(environment, local=replace(local, drafted=lines))
    return replace(environment, directed=True, expanded=max(0, expander.work - 4 * len(directive.text)))


def _bounded(environment: Environment, word: str) -> Environment:
    if word in ("local", "also"):
        return enclosing.with_local(environment, anew=word == "local")
    environment = enclosing.without_local(environment)
    if word == "reset":
        frames = tuple(replace(frame, knowledge=Knowledge()) for frame in environment.frames)
        return Environment(environment.declared.directed(word), frames=frames, expanded=environment.expanded)
    return enclosing.begun(environment) if word == "begin" else enclosing.ended(environment)


def _obeyed(environment: Environment, directive: Directive, word: str, rest: str, expander: Expander) -> Environment:
    before, text = environment, directive.text
    if word == "recall":
        ahead = after_sentence(environment, directive.clause) if directive.clause else environment
        environment = recalling(environment, ahead.knowledge, rest, expander)
    else:
        environment = replace(environment, declared=environment.declared.directed(text, expander))
    local, reader = environment.local, environment.declared
    for key in names_in(worded(reader.tokens(rest, expander))) if word == "forget" else ():
        environment = replace(environment, knowledge=environment.knowledge.forgetting(key))
    if not local or word in MARKS:
        return environment
    own = environment.recalled[len(before.recalled) :]
    if not local.is_growing:
        recalled = (*before.recalled, *(replace(each, depth=each.depth - 1) for each in own))
        return enclosing.also_outside(
            replace(environment, recalled=recalled), own[0].directive if own else text, expander
        )
    if own or reader.scope.hypotheses == before.declared.scope.hypotheses:
        return environment
    subject = split(reader.tokens(_WORDS.sub("", rest.partition(" for ")[0]), expander), {r"\in", ":", r"\sim"})[0]
    return replace(environment, local=replace(local, restricted=local.restricted | stems(variables(spelt(subject)))))
