"""Terms and claims as LaTeX, as terminal text and as stock sympy. Importing this makes nodes print as mathematics."""

from derivations.printing.layout import latex, text
from derivations.printing.plain import plain
from derivations.printing.stock import to_sympy
from derivations.terms import Node

__all__ = ["latex", "plain", "text", "to_sympy"]

Node.printers.update(text=text, latex=latex)
