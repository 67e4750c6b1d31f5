"""The worker's plain data in the protocol's terms. A document's text stays text."""

import re
from pathlib import Path

from lsprotocol import types

from derivations.present.safe import printable
from derivations.server.messages import Badge, Notice, Tip
from derivations.server.positions import Positions


def diagnostic(notice: Notice, positions: Positions) -> types.Diagnostic:
    related = None
    if notice.elsewhere:
        file, line = notice.elsewhere
        start = types.Position(line, 0)
        location = types.Location(Path(file).as_uri(), types.Range(start, start))
        related = [types.DiagnosticRelatedInformation(location, "the cause is here")]
    return types.Diagnostic(
        positions.range(notice.span),
        notice.message,
        types.DiagnosticSeverity[notice.severity.title()],
        notice.code or None,
        source="derivations",
        related_information=related,
    )


def hint(badge: Badge, positions: Positions) -> types.InlayHint:
    return types.InlayHint(positions.position(badge.point), badge.label, tooltip=badge.meaning)


def hover(tip: Tip, positions: Positions, markdown: bool) -> types.Hover:
    quoted = _code if markdown else printable
    lines = [f"**{tip.title}**" if markdown else tip.title]
    lines += (f"{label}: {quoted(text)}" if label else quoted(text) for label, text in tip.rows)
    kind, between = (types.MarkupKind.Markdown, "  \n") if markdown else (types.MarkupKind.PlainText, "\n")
    return types.Hover(types.MarkupContent(kind, between.join(lines)), tip.span and positions.range(tip.span))


def _code(text: str) -> str:
    """A code span that nothing in it can close. At the start of a line it is no fence, since it has backticks later."""
    text = printable(text)
    ticks = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"
