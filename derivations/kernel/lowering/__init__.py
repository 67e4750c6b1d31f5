"""From terms to normal forms. Importing this package fills `state.RULES`, which has a rule for every node."""

from derivations.kernel.lowering import arithmetic, arrays, binders, chance, linear, names, optima, spectra

__all__ = ["arithmetic", "arrays", "binders", "chance", "linear", "names", "optima", "spectra"]
