"""The lemmas on eigenvalues, norms and rank, and their instances at the terms that a step writes."""
