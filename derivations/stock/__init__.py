"""Terms as stock sympy, and stock sympy as terms. Sympy is slow to load, so this is imported only when asked for."""

from derivations.stock import gradients
from derivations.stock.from_terms import to_sympy
from derivations.stock.naming import NoStockForm, Untranslatable
from derivations.stock.to_terms import from_sympy

__all__ = ["NoStockForm", "Untranslatable", "from_sympy", "to_sympy"]

gradients.add_rule()
