"""Labels, and the references to them, in the markup of every format. A reference is spelt just as its label is."""

import re

from derivations.documents.pieces import blank

NUMBER = r"(?:[A-Z]\.?)?\d{1,3}(?:[.-]\d{1,3}){0,3}[a-z]?(?![A-Za-z\d])'?"
CODE = r"(?<!`)(?P<ticks>`++)[^`\n]{1,2000}+(?P=ticks)"
_NAME = r"[^{}\n]{1,200}"
# Each is compiled at its first use, for the sake of start-up time.
_REFERENCE = rf"""(?x)(?=[\\{{:@\[\](（`])(?:
    \\(?:eq|auto|[cCvV]|name|labelc|thm|sub)?ref\*?\ ?\{{(?P<listed>{_NAME})\}}
    |\\hyperref\[(?P<linked>[^][\n]{{1,200}})\]
    |(?:\{{(?:eq|ref|numref|prf:ref|math:numref)\}}|:(?:eq|eqref|numref|ref):)`(?P<role>[^`\n]{{1,200}})`
    |\\@ref\((?:(?!eq:)\w{{1,9}}:)?(?P<bookdown>[^()\n]{{1,200}})\)
    |(?<![\w.])@(?P<quarto>(?i:eq|thm|lem|cor|prp|cnj|def|exm|exr|sol|rem)[-:][\w:-]*\w)
    |\[?\]\(\#(?P<anchor>[^()\s]{{1,200}})\)
    |(?<![A-Za-z\d_^)\]])[(（](?P<number>{NUMBER}|\*{{1,3}}|[†‡★])[)）]
    |{CODE})"""
_LABEL = rf"""(?xm)\\label\ ?(?:\[\w*\])?\{{(?P<label>{_NAME})\}}
    |\\tag\*?\ ?(?:\{{(?P<tag>(?:[^{{}}]|\{{[^{{}}]{{0,200}}\}}){{1,200}}+)\}}|(?P<digit>\d))
    |\(\\?\#(?P<bookdown>eq:[^()\n]{{1,200}})\)
    |^[ \t>]*+:?(?:label|name):[ \t]*(?P<option>\S.*)"""
_AFTER_DISPLAY = r"""(?x)[ \t]*+\((?P<myst>[^()\s]{1,200})\)(?=[ \t]*(?:\n|\Z))
    |\s*+\{\ ?\#(?P<quarto>eq[^{}\s]{1,200})[^{}\n]{0,200}\}
    |\s*+:eqlabel:`(?P<d2l>[^`\n]{1,200})`"""
_NO_LABELS = ("", r"\blacksquare", r"\square", r"\Box", r"\qed", "∎", "□")
_SIGNS = {r"\ast": "*", r"\star": "★", r"\dagger": "†", r"\ddagger": "‡"}


def plain(label: str) -> str:
    label = re.sub(r"\\(?:text\w*|math\w+)|[${}\"]|\\(?=_)", "", label)
    label = " ".join(re.sub(r"\\[a-z]+ ?", lambda sign: _SIGNS.get(sign[0].strip(), sign[0]), label).split())
    return label[1:-1] if label.startswith("(") and label.endswith(")") else label


def labels_in(display: str) -> tuple[str, ...]:
    """The names that a display's own source gives it."""
    labels = (plain(found[found.lastgroup or 0]) for found in re.finditer(_LABEL, display))
    return tuple(dict.fromkeys(label for label in labels if label not in _NO_LABELS))


def label_after(prose: str) -> tuple[str, str] | None:
    """The label that Markdown puts just after a display, and the prose with spaces in its place."""
    found = re.match(_AFTER_DISPLAY, prose)
    return (plain(found[found.lastgroup or 0]), blank(found) + prose[found.end() :]) if found else None


def cited(text: str) -> tuple[str, ...]:
    r"""The labels that a text refers to.

    >>> cited(r"\eqref{eq:a}, (3)")
    ('eq:a', '3')
    """
    return without_references(text)[1]


def without_references(text: str) -> tuple[str, tuple[str, ...]]:
    """The text with spaces in place of the markup of its references, and the labels that those name."""
    labels: list[str] = []

    def taken(found: re.Match[str]) -> str:
        kind = found.lastgroup or "ticks"
        name = found[kind]
        if kind == "role":
            name = name.rpartition("<")[2].removesuffix(">")
        elif kind == "quarto":  # a capital only asks for a capital in print
            name = name[0].lower() + name[1:]
        if kind != "ticks":
            labels.extend(map(plain, name.split(",") if kind == "listed" else [name]))
        return found[0] if kind in ("ticks", "number") else blank(found)

    return re.sub(_REFERENCE, taken, text), tuple(dict.fromkeys(filter(None, labels)))
