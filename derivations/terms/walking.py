"""Looks through a term or a claim, and through the definitions that it uses.

One node may stand in many places, so a question about where it stands is put to its parents, never to its identity.
"""

from collections.abc import Iterable, Iterator

from derivations.terms.nodes import Add, Name, Neg, Node, Number, Pow, Term, Use, Written


def below(item: Node) -> tuple[Node, ...]:
    """Its children, after the body of its definition if it has one."""
    return (item.name.body, *item.children) if type(item) is Use and item.name.body is not None else item.children


def walk(*roots: Node) -> Iterator[Node]:
    """Each node once, parents first."""
    seen: set[int] = set()
    pending = list(reversed(roots))
    while pending:
        item = pending.pop()
        if id(item) not in seen:
            seen.add(id(item))
            yield item
            pending.extend(reversed(below(item)))


def unsquared(parents: Iterable[Node]) -> Iterator[Node]:
    """What stands just below these nodes, other than in an even power."""
    for item in parents:
        if not (type(item) is Pow and type(item.exponent) is Number and item.exponent.value % 2 == 0):
            yield from below(item)


def unwritten(term: Term) -> Term:
    """What a term stands for, if it is only another way to write something or a name for it."""
    match term:
        case Written(_, body) | Use(Name(body=Term() as body), (), ()):
            return unwritten(body)
    return term


def unfolds(node: Node) -> bool:
    """Whether it has a defined name."""
    return any(isinstance(part, Use) and part.name.body is not None for part in walk(node))


def summands(term: Term) -> list[Term]:
    """The terms of a sum without their signs, each followed by its own terms if it is a sum in brackets."""
    found: list[Term] = []
    for part in term.terms if isinstance(term, Add) else (term,):
        size = part.operand if isinstance(part, Neg) else part
        found += [size, *summands(size)] if isinstance(size, Add) else [size]
    return found
