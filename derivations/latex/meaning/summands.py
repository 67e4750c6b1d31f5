"""How far a sum without brackets runs past a plus or a minus."""

from derivations.latex.heads import Head
from derivations.latex.meaning.attempt import Attempt
from derivations.latex.meaning.letters import bound_by, free_letters
from derivations.latex.meaning.names import lookup
from derivations.latex.syntax import (
    Bracket,
    Item,
    Numeral,
    Product,
    Quotient,
    Scripted,
    Sum,
    Symbol,
    Syntax,
    base_text,
    descend,
    items_of,
    product_of,
)

Terms = tuple[tuple[str, Syntax], ...]


def with_whole_summands(attempt: Attempt, node: Sum) -> Sum:
    """The terms, with brackets around those that a sum takes in: the later ones that have its index."""
    terms, position = node.terms, 0
    while position < len(terms) - 1:
        sign, part = terms[position]
        items, later = items_of(part), terms[position + 1 :]
        start = next((n for n, item in enumerate(items[:-1], 1) if base_text(item.node) == r"\sum"), 0)
        if start:
            letters = {
                letter
                for item in items[start - 1 :]
                if base_text(item.node) == r"\sum"
                for letter in bound_by(item.node)
            }
            count = _with_index(attempt, letters, later)
            if not count and (position, start) == (0, 1) and _may_take_numbers(attempt, node):
                count = len(later) * attempt.alternatively("a sum takes in the numbers after it")
            if count:
                body = Bracket("(", Sum((("+", product_of(items[start:])), *later[:count])))
                terms = (*terms[:position], (sign, Product((*items[:start], Item("", body)))), *later[count:])
        position += 1
    return node if terms is node.terms else Sum(terms)


def _with_index(attempt: Attempt, letters: set[str], later: Terms) -> int:
    """How many terms there are up to the last that has one of the letters, with no other meaning for it."""
    count = 0
    for number, (_, part) in enumerate(later, 1):
        if any(letters & bound_by(item.node) for item in items_of(part)) or base_text(part) == r"\dots":
            break
        for token in (token for token in free_letters(attempt, part) if token.text in letters):
            found = lookup(attempt, Scripted(Symbol(token)))
            if found is None:
                attempt.presumed.append(Head(token.text))
                count = number
            elif found.binding not in attempt.local and (found.binding.kind == "index" or found.binding.guesses):
                count = number if attempt.alternatively("a sum takes in the later terms with its index") else count
    return count


def _may_take_numbers(attempt: Attempt, node: Sum) -> bool:
    """Whether the sum opens its side and only numbers follow, in a step that has no brackets around a summand."""
    if not any(node is side for side in attempt.sides):
        return False
    numbers = all(isinstance(item, Numeral | Quotient) for _, part in node.terms[1:] for item in descend(part))
    products = (item.items for item in descend(attempt.sides) if isinstance(item, Product))
    return numbers and not any(
        base_text(items[n].node) == r"\sum" and isinstance(after.node, Bracket) and isinstance(after.node.body, Sum)
        for items in products
        for n, after in enumerate(items[1:])
    )
