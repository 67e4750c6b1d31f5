"""Small slips in a term or a claim, and rewritings that change nothing. Every result is well typed."""

from msgspec.structs import replace

from derivations import terms as t

SWAPPABLE = (t.Mul, t.Div, t.Kronecker)


def _slips(node):
    """Changes to this node alone, each made on demand since it may not fit."""
    if isinstance(node, t.Term) and node not in (t.ZERO, t.INFINITY):
        yield "sign", lambda: node.operand if isinstance(node, t.Neg) else -node
        yield "factor", lambda: 2 * node
        if not node.is_scalar:
            yield "transpose", lambda: node.operand if isinstance(node, t.Transpose) else node.T
    match node:
        case t.Entry(array, row, column):
            yield "index", lambda: t.Entry(array, column, row) if not array.is_vector else array[1]
        case t.Use(_, (first, *rest)):
            yield "index", lambda: node.having(indices=(first + 1, *rest))
        case t.Reduce(_, _, lower, upper):
            yield "index", lambda: node.having(lower=lower + 1)
            yield "index", lambda: node.having(upper=upper - 1) if upper != t.INFINITY else node
        case t.Pow(base, exponent):
            yield "exponent", lambda: t.Pow(base, exponent + 1)
        case t.Add(terms) if len(terms) > 1:
            for n in range(len(terms)):
                yield "dropped term", lambda n=n: t.Add(terms[:n] + terms[n + 1 :])
    if isinstance(node, SWAPPABLE) and not (isinstance(node, t.Mul) and any(part.is_scalar for part in node.parts)):
        yield "swapped operands", lambda: type(node)(*reversed(node.parts))
    if isinstance(node, t.Relation) and node.sign not in ("=", "!="):
        yield "swapped operands", lambda: t.Relation(node.right, node.sign, node.left)


def _fixed(node):
    """The children that are sizes, indices or variables rather than values."""
    match node:
        case t.Identity() | t.Tabulate() | t.Filled():
            return node.shape
        case t.Entry(_, row, column):
            return row, column
        case t.Use(_, indices):
            return indices
        case t.Derivative(_, variable):
            return (variable,)
        case t.Reduce(_, _, lower, upper) | t.Enumerate(_, lower, upper):
            return lower, upper
        case t.Observed(_, _, ranges):
            return tuple(end for _, *ends in ranges for end in ends)
    return ()


def _with_child(node, position, child):
    children = iter([*node.children[:position], child, *node.children[position + 1 :]])
    return node.map(lambda _: next(children))


def mutants(node):
    """Each way to make one slip somewhere in the node, with its kind."""
    makers = list(_slips(node))
    for position, child in enumerate(node.children):
        if child not in _fixed(node):
            for kind, changed in mutants(child):
                makers.append((kind, lambda position=position, changed=changed: _with_child(node, position, changed)))
    found = []
    for kind, make in makers:
        try:
            found.append((kind, make()))
        except (t.ShapeError, TypeError):  # the slip is one that reading would catch
            continue
    return [(kind, mutant) for kind, mutant in found if mutant != node]


def _synonyms(node):
    match node:
        case t.Add(terms):
            return [t.Add(terms[::-1])]
        case t.Mul(left, right):
            return [t.Mul(right, left) if left.is_scalar or right.is_scalar else (right.T * left.T).T]
        case t.Div(above, below) if below.is_scalar:
            return [below**-1 * above]
        case t.Neg(operand) if operand != t.INFINITY:
            return [-1 * operand]
        case t.Entry(array, row, column) if not isinstance(array, t.Use):
            return [t.Entry(array.T, column, row)]
        case t.Trace(operand) | t.Det(operand):
            return [type(node)(operand.T)]
        case t.Apply("exp", (argument,)) if argument.is_scalar:
            return [t.E**argument]
        case t.Apply("sqrt", (argument,)) if argument.is_scalar:
            return [argument**0.5]
        case t.Pow(base, t.Number(2)) if base.is_square:
            return [base * base]
        case t.Reduce(_, variable) | t.Integral(variable):  # rename the variable
            fresh = replace(variable, latex=variable.latex + "'")
            if getattr(node, "where", None) is None and not variable.ranges:
                return [node.having(variable=fresh, body=t.At(variable, t.Use(fresh), node.body))]
        case t.Relation(left, sign, right):
            return [t.Relation(right, sign.translate(str.maketrans("<>", "><")), left)]
    return []


def reworded(node, random):
    """The node with about half of its parts put another way."""
    fixed = _fixed(node)
    node = node.map(lambda child: child if child in fixed else reworded(child, random))
    return random.choice([node, *_synonyms(node)])
