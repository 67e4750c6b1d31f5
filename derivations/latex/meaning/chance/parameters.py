"""What is not random and stands after a bar: a parameter of the laws, or another value for one, as in p(x | μ_1)."""

from collections.abc import Sequence
from functools import reduce

from derivations.latex.errors import Unreadable
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.meaning.names import lookup
from derivations.latex.syntax import Chain, Syntax, base_text, scripted
from derivations.latex.typography import letter
from derivations.printing import latex
from derivations.terms import At, Distributed, Name, Pow, Term, Use, free_names

Setting = tuple[Name, Term]


def parameters(attempt: Attempt) -> list[Name]:
    laws = (item.claim for item in attempt.scope.hypotheses if isinstance(item.claim, Distributed))
    return [name for name in free_names(*laws) if not name.random]


def _kin(attempt: Attempt, node: Syntax) -> list[Name]:
    """The parameters with the letter of this name."""
    names, own = parameters(attempt), letter(base_text(node))
    return [each.name for each in attempt.scope if each.name in names and own and letter(each.head.base) == own]


def is_parameter(attempt: Attempt, node: Syntax) -> bool:
    found = lookup(attempt, scripted(node)) if base_text(node) else None
    return bool(found and _kin(attempt, node) and not any(name.random for name in found.binding.name.free))


def setting(attempt: Attempt, node: Syntax, value: Term) -> Setting | None:
    """The parameter that a given constant is another value of. None for a parameter itself, or a model's number."""
    names = parameters(attempt)
    plain = value.base if isinstance(value, Pow) and not value.exponent.free else value
    if isinstance(plain, Use) and plain.name.free.keys() <= set(names):
        return None
    kin = _kin(attempt, node) or [name for name in value.free if name in names and len(value.free) > 1]
    if len(kin) == 1 and kin[0].shape == value.shape and not kin[0].ranges:
        return kin[0], value
    if isinstance(value, Use) and value.name.field == "integer" and not kin:
        return None
    raise Unreadable(f"it is not clear which parameter {latex(value)} is a value of")


def assigned(attempt: Attempt, node: Chain) -> Setting | None:
    """As in θ = 0."""
    if node.signs != ("=",) or not is_parameter(attempt, node.sides[0]):
        return None
    name, value = map(attempt.term, node.sides)
    return (name.name, value) if isinstance(name, Use) and not name.args and name.name in parameters(attempt) else None


def at_settings(settings: Sequence[Setting], term: Term) -> Term:
    if any(name in value.free for name, _ in settings for other, value in settings if other is not name):
        raise Unreadable("the value of one parameter is written with another that is set too")
    return reduce(lambda body, pair: At(pair[0], pair[1], body), settings, term)
