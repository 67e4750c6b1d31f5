"""Terms and claims as LaTeX and as terminal text. Importing this makes nodes print as mathematics."""

from derivations.printing.layout import latex, text
from derivations.printing.plain import plain
from derivations.terms import Node

__all__ = ["latex", "plain", "text"]

Node.printers.update(text=text, latex=latex)
