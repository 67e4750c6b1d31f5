"""Finds one small edit of the author's text that makes a false step true.

Changes of its terms are tried on a few samples, which is cheap. One that holds there is written as an edit of the text.
The display is then read again with that edit, and only the checker's verdict on that step makes it a repair.
"""

from derivations.corrections.search import find_repair

__all__ = ["find_repair"]
