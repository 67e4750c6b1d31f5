"""Finds the part of a term that a step changed, to highlight it."""

from derivations.printing import text
from derivations.terms import Add, Mul, Node, Term


def highlighted(before: Term, after: Term) -> str:
    """`after` as terminal text, with marks around the smallest parts that `before` lacks, unless that is all of it."""
    marked: list[Node] = []

    def mark(node: Node) -> Node:
        marked.append(node.map(lambda child: child))  # a copy, since the same object may also stand elsewhere
        return marked[-1]

    def compare(old: Node | None, new: Node) -> Node:
        if old == new:
            return new
        if old is not None and isinstance(new, Add | Mul):
            partners = _partners(_operands(old, type(new)), _operands(new, type(new)))
            if any(partner is not None for partner in partners):
                return regroup(new, type(new), partners)
        elif type(old) is type(new) and old is not None and _frame(old) == _frame(new):
            children = iter(old.children)
            return new.map(lambda child: compare(next(children), child))
        return mark(new)

    def regroup(node: Node, kind: type, partners: list[Node | None]) -> Node:
        if type(node) is kind:
            return node.map(lambda child: regroup(child, kind, partners))
        return compare(partners.pop(0), node)

    compared = compare(before, after)
    return text(compared, [node for node in marked if node is not compared])


def _operands(node: Node, kind: type) -> list[Node]:
    return [part for child in node.children for part in _operands(child, kind)] if type(node) is kind else [node]


def _partners(old: list[Node], new: list[Node]) -> list[Node | None]:
    """For each new operand: itself if it is also old, or else the next old one left over, if as many are left."""
    unused = list(old)
    kept = [unused.pop(unused.index(operand)) if operand in unused else None for operand in new]
    spare = iter(unused if len(old) == len(new) else ())
    return [next(spare, None) if operand is None else operand for operand in kept]


def _frame(node: Node) -> list[object]:
    """What a node is made of, other than its children, and how many of those it has."""
    return [len(node.children), *(part for part in node.parts if not isinstance(part, tuple | Node))]
