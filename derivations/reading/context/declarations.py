"""What the author's directives make of a name. They come before any other evidence."""

from derivations.latex.errors import Unreadable
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.meaning.expressions import GRAMMAR
from derivations.latex.meaning.names import kindred, lookup
from derivations.latex.scope import Scope
from derivations.reading.names.mentions import Mention
from derivations.terms import Name


def declaration(scope: Scope, mention: Mention) -> Name | None:
    if not scope.bindings:
        return None
    attempt = Attempt(scope, GRAMMAR)
    try:
        found = lookup(attempt, mention.node) or kindred(attempt, mention.node)
    except Unreadable:
        return None
    return found.binding.name if found else None
