"""Probability: laws, distributions, events, means and information."""
