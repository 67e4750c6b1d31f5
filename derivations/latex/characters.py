"""Typographic characters, as the commands that they print as."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from derivations.latex.tokens import Token, texts

_CHARACTERS = dict(
    pair.split(" ", 1)
    for pair in [
        r"− -",
        r"– -",
        r"‐ -",
        r"× \times",
        r"· \cdot",
        r"⋅ \cdot",
        r"∙ \cdot",
        r"÷ /",
        r"∗ *",
        r"≤ \le",
        r"≦ \le",
        r"⩽ \le",
        r"≥ \ge",
        r"≧ \ge",
        r"⩾ \ge",
        r"≠ \ne",
        r"≈ \approx",
        r"≡ \equiv",
        r"∝ \propto",
        r"∼ \sim",
        r"∈ \in",
        r"→ \to",
        r"← \gets",
        r"⇒ \implies",
        r"⟹ \implies",
        r"⇔ \iff",
        r"⟺ \iff",
        r"∴ \therefore",
        r"∧ \wedge",
        r"∨ \vee",
        r"∞ \infty",
        r"∂ \partial",
        r"∇ \nabla",
        r"∑ \sum",
        r"∏ \prod",
        r"∫ \int",
        r"√ \sqrt",
        r"⊤ \top",
        r"⊙ \odot",
        r"∘ \circ",
        r"⊗ \otimes",
        r"± \pm",
        r"∓ \mp",
        r"… \dots",
        r"⋯ \dots",
        r"′ '",
        r"’ '",
        r"⟨ \langle",
        r"⟩ \rangle",
        r"‖ \Vert",
        r"∥ \Vert",
        r"∣ \mid",
        r"∀ \forall",
        r"≔ \coloneqq",
        r"ℓ \ell",
        r"。 .",
        r"、 ,",
        r"µ \mu",
        r"ε \varepsilon",
        r"ϵ \epsilon",
        r"φ \varphi",
        r"ϕ \phi",
        r"ϑ \vartheta",
        r"λ \lambda",
        r"Λ \Lambda",
        r"∆ \Delta",
        r"ℝ \mathbb R",
        r"ℕ \mathbb N",
        r"ℤ \mathbb Z",
        r"ℂ \mathbb C",
        r"𝔼 \mathbb E",
        r"ᵀ ^ \top",
        r"½ \frac 1 2",
    ]
)


def in_ascii(tokens: Sequence[Token]) -> Sequence[Token]:
    if "".join(texts(tokens)).isascii():
        return tokens
    return [
        Token(text, token.start, token.end, "" if number else token.space)
        for token in tokens
        for number, text in enumerate((token.text,) if token.text.isascii() else _plain(token.text))
    ]


@lru_cache(maxsize=1024)
def _plain(text: str) -> tuple[str, ...]:
    if text in _CHARACTERS:
        return tuple(_CHARACTERS[text].split())
    if text[0] == "\\":
        return ("\\ ",) if text[1].isspace() else (text,)
    name, plain = unicodedata.name(text[0], ""), unicodedata.normalize("NFKC", text).replace("−", "-")
    if script := re.match("SUPERSCRIPT|SUBSCRIPT", name):
        return ("^" if script[0] == "SUPERSCRIPT" else "_", "{", *plain, "}")
    if greek := re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", name):
        return ("\\" + (greek[2].lower() if greek[1] == "SMALL" else greek[2].title()),)
    return (plain,) if name.startswith("FULLWIDTH") else (text,)
