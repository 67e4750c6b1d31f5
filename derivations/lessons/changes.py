"""Finds the part of a term that a step changed, to highlight it."""

from derivations.printing import text
from derivations.terms import Add, Mul, Node, Term


def highlighted(before: Term, after: Term) -> str:
    """`after` as terminal text, with marks around the smallest parts that `before` lacks, unless that is all of it."""
    marked: list[Node] = []

    def mark(node: Node) -> Node:
        marked.append(node.map(lambda child: child))  # a copy, since the same object may also stand elsewhere
        return marked[-1]

    def compare(old: Node, new: Node) -> Node:
        if old == new:
            return new
        if isinstance(new, Add | Mul):
            kind = type(new)
            unused, fresh = _operands(old, kind), list[Node]()
            for operand in _operands(new, kind):
                (unused.remove if operand in unused else fresh.append)(operand)
            if len(fresh) == len(_operands(new, kind)) != len(unused):
                return mark(new)
            partners = dict(zip(fresh, unused, strict=True)) if len(fresh) == len(unused) else {}

            def visit(part: Node) -> Node:
                if type(part) is kind:
                    return part.map(visit)
                return compare(partners[part], part) if part in partners else mark(part) if part in fresh else part

            return visit(new)
        if type(old) is type(new) and _frame(old) == _frame(new) and len(old.children) == len(new.children):
            children = iter(old.children)
            return new.map(lambda child: compare(next(children), child))
        return mark(new)

    compared = compare(before, after)
    return text(compared, [node for node in marked if node is not compared])


def _operands(node: Node, kind: type) -> list[Node]:
    return [part for child in node.children for part in _operands(child, kind)] if type(node) is kind else [node]


def _frame(node: Node) -> list[object]:
    """What a node is made of, other than its children."""
    return [part for part in node.parts if not isinstance(part, tuple | Node)]
