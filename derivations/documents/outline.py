"""Collects pieces, and keeps the "open" and "close" among them nested and balanced whatever the markup does."""

from msgspec import Struct, field

from derivations.documents.pieces import Division, Piece
from derivations.documents.words import Head

MAX_DEPTH = 40  # what opens deeper is passed over


class Frame(Struct):
    """A division that is open, or a fence that is none."""

    closer: str  # the name of what ends it; nothing, if it is run in
    division: Division | None = None
    index: int = -1  # among all pieces, of the "open" that takes its labels
    own: bool = False  # whether that piece is its own
    quotes: int = 0  # the depth of the block quote that it ends with


class Outline(Struct):
    pieces: list[Piece] = field(default_factory=list)  # not handed on yet, so they can still be given labels
    handed: int = 0
    frames: list[Frame] = field(default_factory=list)
    untouched: bool = False  # whether nothing has been said since the latest division opened

    def add(self, piece: Piece) -> None:
        self.pieces.append(piece)
        if self.untouched and piece.kind != "directive":
            self.untouched = piece.kind == "prose" and not any(map(str.isalnum, piece.text))

    def hand_on(self) -> list[Piece]:
        pieces, self.pieces = self.pieces, []
        self.handed += len(pieces)
        return pieces

    def open(self, head: Head | None, offset: int, closer: str = "", quotes: int = 0) -> None:
        """Without a head, it only bounds the run-in divisions that open within it."""
        if head and self._repeats(head, offset):
            self.name(head.labels, head.cites)
            if closer:
                self.share(closer)
            return
        if head and (head.division != "remark" or not closer):  # a boxed note interrupts, but does not end
            self.end_run_in(offset)
        if len(self.frames) >= MAX_DEPTH:
            return
        if head is None:
            self.frames.append(Frame(closer, quotes=quotes))
            return
        self.frames.append(Frame(closer, head.division, self.handed + len(self.pieces), True, quotes))
        self.pieces.append(Piece("open", head.division, offset, labels=head.labels, cites=head.cites))
        self.untouched = True

    def share(self, closer: str) -> None:
        """Opens a frame that is part of the innermost division."""
        if 0 < len(self.frames) < MAX_DEPTH:
            self.frames.append(Frame(closer, self.frames[-1].division, self.frames[-1].index))

    def _repeats(self, head: Head, offset: int) -> bool:
        """Whether it is the innermost division again, as when an environment prints its own title."""
        top = self.frames[-1] if self.frames else None
        if not (top and top.closer and top.division):
            return False
        at = top.index - self.handed
        return (self.untouched and top.division == head.division) or (at >= 0 and self.pieces[at].offset == offset)

    def name(self, labels: tuple[str, ...] = (), cites: tuple[str, ...] = ()) -> None:
        """Adds to what the innermost division's "open" says."""
        if self.frames and (at := self.frames[-1].index - self.handed) >= 0:
            piece = self.pieces[at]
            labels, cites = (
                tuple(dict.fromkeys(filter(None, names)))[:MAX_DEPTH]
                for names in (piece.labels + labels, piece.cites + cites)
            )
            self.pieces[at] = piece._replace(labels=labels, cites=cites)

    def close(self, closer: str, offset: int) -> None:
        """Ends the innermost frame that waits for a closer, and any left open within it."""
        depths = [depth for depth, frame in enumerate(self.frames) if frame.closer == closer]
        if depths:
            self.close_to(depths[-1], offset)

    def close_to(self, depth: int, offset: int) -> None:
        while len(self.frames) > depth:
            frame = self.frames.pop()
            if frame.own and frame.division:
                self.add(Piece("close", frame.division, offset))

    def run_in(self) -> Division | None:
        """The innermost division, if it is run in."""
        return self.frames[-1].division if self.frames and not self.frames[-1].closer else None

    def end_run_in(self, offset: int) -> None:
        if self.run_in():
            self.close_to(len(self.frames) - 1, offset)
