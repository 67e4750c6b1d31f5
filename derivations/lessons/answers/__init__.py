"""Reads what a student types. It is turned into LaTeX for the one reader, and is never run."""
