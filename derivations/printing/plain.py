"""Any LaTeX as one line of Unicode, for a terminal. It never fails, and it emits no control character."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

MARK, UNMARK = "\ue000", "\ue001"  # private-use characters, which pass through to delimit a highlight
DEEPEST = 100  # groups nested deeper are shown flat


def _pairs(words: str) -> dict[str, str]:
    items = words.split()
    return dict(zip(items[::2], items[1::2], strict=True))


SYMBOLS = (
    _pairs("""
    alpha α beta β gamma γ delta δ epsilon ϵ varepsilon ε zeta ζ eta η theta θ vartheta ϑ iota ι kappa κ lambda λ
    mu μ nu ν xi ξ pi π rho ρ varrho ϱ sigma σ tau τ upsilon υ phi ϕ varphi φ chi χ psi ψ omega ω ell ℓ hbar ℏ
    Gamma Γ Delta Δ Theta Θ Lambda Λ Xi Ξ Pi Π Sigma Σ Upsilon Υ Phi Φ Psi Ψ Omega Ω
    sum ∑ prod ∏ int ∫ partial ∂ nabla ∇ infty ∞ surd √ top ⊤ intercal ⊤ perp ⊥ parallel ∥ dagger † prime ′ star * ast *
    cdot · times × odot ⊙ circ ∘ otimes ⊗ oplus ⊕ pm ± mp ∓ bullet • ldots … dots … cdots … forall ∀ exists ∃
    le ≤ leq ≤ ge ≥ geq ≥ ne ≠ neq ≠ approx ≈ equiv ≡ sim ~ propto ∝ in ∈ notin ∉ succ ≻ succeq ⪰ ll ≪ gg ≫
    to → rightarrow → leftarrow ← mapsto ↦ implies ⇒ Rightarrow ⇒ therefore ∴ iff ⇔ Leftrightarrow ⇔
    langle ⟨ rangle ⟩ lfloor ⌊ rfloor ⌋ lceil ⌈ rceil ⌉ | ‖ Vert ‖ lVert ‖ rVert ‖ vert | lvert | rvert | mid | \\ ;
    """)
    | dict.fromkeys(("quad", "qquad", ",", ";", ":", " "), " ")
    | dict.fromkeys(("left", "right", "big", "Big", "bigg", "Bigg", "bigl", "bigr", "Bigl", "Bigr", "!"), "")
    | dict.fromkeys(("displaystyle", "limits", "nonumber", "notag"), "")
)
ACCENTS = _pairs(
    "hat \u0302 widehat \u0302 tilde \u0303 widetilde \u0303 bar \u0304 overline \u0304 "
    "dot \u0307 ddot \u0308 vec \u20d7"
)
ALPHABETS = {"mathcal": "SCRIPT", "mathscr": "SCRIPT", "mathbb": "DOUBLE-STRUCK"}
FONTS = ("mathbf", "boldsymbol", "bm", "mathrm", "mathsf", "mathit", "operatorname", "text", "textrm", "textbf")
SCRIPTS = {
    "^": dict(zip("0123456789+−=()abcdefghijklmnoprstuvwxyzABDEGHIJKLMNOPRTUVW⊤′*†∘",
                  "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻᴬᴮᴰᴱᴳᴴᴵᴶᴷᴸᴹᴺᴼᴾᴿᵀᵁⱽᵂᵀ′*†°", strict=True)),
    "_": dict(zip("0123456789+−=()aehijklmnoprstuvx′", "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ′", strict=True)),
}  # fmt: skip
CHARACTERS = {"-": "−", "'": "′", "~": " ", "&": " "}
SHORT_SCRIPT = 5  # a longer one reads better at full size

_TOKEN = re.compile(r"\\(?:begin|end|label|tag)\{[^{}]*\}|\\(?:left|right)\.|\\text\{[^{}\\]*\}|\\[a-zA-Z]+|\\?.", re.S)
_SINGLE = re.compile(rf"{MARK}?(?:\d+|[^\W\d][\u0300-\u036f]?′*|.){UNMARK}?")
_BRACKETED = re.compile(r"\([^()]\)")
_SMALL = frozenset(small for table in SCRIPTS.values() for small in table.values())


@lru_cache(maxsize=4096)
def plain(tex: str) -> str:
    line = _group(iter(_TOKEN.findall(tex)), 0)
    line = "".join(c if c.isprintable() or c in (MARK, UNMARK) else " " for c in line)
    return re.sub(r"(?<=[(\[⟨⌊⌈∂∇]) | (?=[)\]⟩⌋⌉,;])", "", " ".join(line.split()))


def _group(tokens: Iterator[str], depth: int) -> str:
    parts = []
    for token in tokens:
        if token == "}" and depth:
            break
        parts.append(_item(token, tokens, depth + 1))
    return "".join(parts)


def _item(token: str, tokens: Iterator[str], depth: int) -> str:
    def argument() -> str:
        return _item(next((item for item in tokens if not item.isspace()), ""), tokens, depth + 1)

    if depth > DEEPEST:
        return token
    if token == "{":
        return _group(tokens, depth)
    if token in SCRIPTS:
        return _script(token, argument())
    if not token.startswith("\\"):
        return CHARACTERS.get(token, token)
    command = token[1:]
    if command in ("frac", "tfrac", "dfrac"):
        return f"{_enclosed(argument())}/{_enclosed(argument())}"
    if command == "sqrt":
        return "√" + _enclosed(argument())
    if command in ACCENTS:
        return _enclosed(argument()) + ACCENTS[command]
    if command in ALPHABETS:
        return "".join(_letter(ALPHABETS[command], character) for character in argument())
    if command in FONTS:
        return argument()
    if command.startswith("text{"):
        return command[5:-1]
    if command.startswith(("begin{", "end{")) and "matrix" in command:
        return "[" if command.startswith("begin") else "]"
    return SYMBOLS.get(command, command) if command.isalpha() or len(command) == 1 else ""


def _enclosed(part: str) -> str:
    return part if _SINGLE.fullmatch(part.strip()) else f"({part})"


def _script(sign: str, part: str) -> str:
    tight, small = part.replace(" ", ""), SCRIPTS[sign] | {MARK: MARK, UNMARK: UNMARK}
    if len(tight) <= SHORT_SCRIPT and all(character in small for character in tight):
        return "".join(small[character] for character in tight)
    letters = sign == "_" and tight.isalpha() and not _SMALL.intersection(tight)
    return sign + (tight if letters or _BRACKETED.fullmatch(tight) else _enclosed(part.strip()))


def _letter(alphabet: str, character: str) -> str:
    """A script or double-struck capital. Unicode keeps the commonest apart, under a shorter name."""
    for prefix in ("", "MATHEMATICAL ") if character.isupper() else ():
        with suppress(KeyError):
            return unicodedata.lookup(f"{prefix}{alphabet} CAPITAL {character}")
    return character
