"""What makes a term a sympy expression. The checker itself uses none of it, and the type checker holds it to that."""

from typing import TYPE_CHECKING

from derivations import process

if TYPE_CHECKING or not process.shares_terms:

    class Expression:
        pass

else:
    import sympy

    class Expression(sympy.Expr):
        _iterable = False
        _op_priority = 100.0

        def __new__(cls, *parts, **named):
            term = object.__new__(cls)
            object.__setattr__(term, "_assumptions", cls.default_assumptions)
            return term
