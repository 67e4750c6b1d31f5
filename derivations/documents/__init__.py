"""Finds the displays, directives and macros of Markdown, LaTeX and notebooks, and where each one stands."""
