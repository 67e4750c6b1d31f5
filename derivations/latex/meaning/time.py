"""The argument that a function of one scalar is written without, and rates of change by it."""

from derivations.latex.errors import Unreadable
from derivations.latex.heads import Head
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.scope import Binding
from derivations.terms import SCALAR, Derivative, Name, Term, Use


def is_real_scalar(name: Name) -> bool:
    return name.shape == SCALAR and name.field == "real" and not (name.ranges or name.inputs or name.body is not None)


def plain_scalar(item: Term) -> Name | None:
    return item.name if isinstance(item, Use) and is_real_scalar(item.name) else None


def time(attempt: Attempt) -> Use:
    """The variable that the step differentiates by or writes as an argument, and otherwise t."""
    memory, head = attempt.memory, Head("t")
    if memory.time is None:
        known = attempt.scope.get(head) or memory.implicit.get(head)
        memory.time = known.name if known and is_real_scalar(known.name) else Name("t")
        if known is None or known.kind == "default":
            memory.implicit[head] = Binding(head, memory.time, "default")
    attempt.omitted = memory.time
    return Use(next((item.name for item in attempt.local if item.name.latex == memory.time.latex), memory.time))


def rate(attempt: Attempt, value: Term, advice: str = "") -> Term:
    """What a dot or a prime over an expression means."""
    scalars = [name for name in value.free if is_real_scalar(name)]
    if attempt.omitted in scalars or any(name.latex == "t" for name in scalars):
        return Derivative(value, time(attempt))
    if len(scalars) == 1 and plain_scalar(value) is None and value.is_scalar:
        return Derivative(value, Use(scalars[0]))
    raise Unreadable("a dot or a prime stands on something that is not a function of one scalar", advice)
