"""True members of the classes of functions and of convex sets, built from free numbers with their extremes included."""
