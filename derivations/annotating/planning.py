"""Finds directives that leave every verdict as it was, by trying them and giving way where one changes.

Displays of one scope share their directives. Where a verdict changes, that step is left to inference, or the stretch
is cut in two. If that does not help, some step keeps its guesses. So the search ends, at worst with no directive.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache

from derivations.annotating.displays import Displays
from derivations.annotating.layout import Conflict, Stretch
from derivations.annotating.needs import is_guessed, needs_of
from derivations.documents.contents import Contents
from derivations.documents.read import Bookmarks
from derivations.latex.chains import with_ends
from derivations.latex.marks import MARKS
from derivations.reading.blocks import Directive, Display, with_clauses
from derivations.reading.displays import Surroundings, surroundings
from derivations.reading.drafted import OPENING, said_lines
from derivations.results import Result
from derivations.steps import Draft, Drafted, Step

Check = Callable[[Step], Result]
Plan = dict[int, list[str]]  # the directives before each display, which counts from 1
_MAY_BECOME = {
    "proved": ("tested",),
    "tested": ("proved",),
    "conditional": ("proved", "tested"),
    "suspect": ("refuted",),
}


def is_kept(old: Result, new: Result) -> bool:
    """Whether a step is unharmed. It may not start to pass either, since the directives could be the cause."""
    allowed = new.verdict == old.verdict or new.verdict in _MAY_BECOME.get(old.verdict, ())
    return allowed and (is_guessed(old) or not is_guessed(new)) and new.fault <= old.fault


def around(bookmarks: Bookmarks, position: int) -> Surroundings:
    """Of the display at a position among the blocks."""
    display = bookmarks.contents.blocks[position]
    assert isinstance(display, Display)
    return surroundings(bookmarks.environment_before(position), display)


class Planner:
    def __init__(
        self, bookmarks: Bookmarks, check: Check, places: Collection[int], only: Collection[int] | None = None
    ) -> None:
        """For a document that has been read. Directives can stand at the displays `places`, and serve `only` some."""
        self.origins, self.check, self.displays = bookmarks.contents.origins, check, Displays(bookmarks.contents.blocks)
        self.places = [display for display in sorted(places) if not self.displays.is_attached(display)]
        self.positions = self.displays.positions
        self.before = [with_ends(taken.steps) for taken in bookmarks.taken]
        self.needs: dict[int, dict[str, Draft]] = {}  # by display, and by each step's origin
        self.spare: dict[str, list[Draft]] = {}  # what else may serve a step
        for display, position in self.positions.items():
            self.needs[display] = {}
            for step in self.before[position] if display in self.places and (only is None or display in only) else ():
                self.spare[step.origin] = needs_of(step, result) if is_guessed(result := check(step)) else []
                self._try_next(display, step.origin)
        self.cuts: set[int] = set()  # the displays that share no directive with those before them
        self.inferred: dict[int, set[str]] = {}  # the steps that the directives around them must not reach
        self.in_full: set[int] = set()  # those before which a definition is recalled by its formula, not its name
        self.unrecalled: set[tuple[int, str]] = set()  # what cannot be recalled before a display
        self.around = cache(lambda display: around(bookmarks, self.positions[display]))
        self.trial, self.vetted = bookmarks.fork(), 0  # the blocks of the latest plan that have done no harm

    def plan(self) -> Plan:
        while True:
            stretches = list(self._stretches())
            plan = self._laid_out(stretches)
            if not plan or self._holds(plan, [displays for displays, _ in stretches]):
                return plan

    def _try_next(self, display: int, origin: str) -> None:
        self.needs[display].pop(origin, None)
        if self.spare[origin]:
            self.needs[display][origin] = self.spare[origin].pop(0)

    # Drafting

    def _stretches(self) -> Iterator[tuple[range, Stretch]]:
        start, last, stretch = 0, 0, Stretch()
        for display, needs in ((display, needs) for display, needs in self.needs.items() if needs):
            brief = last and any(line.brief for need in self.needs[last].values() for line in need.lines)
            if start and not brief and not any(map(self._is_parted, range(last + 1, display + 1))):
                try:
                    stretch, last = stretch.joined(display, needs.values()), display
                    continue
                except Conflict:
                    pass
            if start:
                yield range(start, last + 1), stretch
            start, last, stretch = display, display, self._alone(display)
        if start:
            yield range(start, last + 1), stretch

    def _alone(self, display: int) -> Stretch:
        """Of two steps in a display that read a name in different ways, the later keeps its guesses."""
        stretch = Stretch()
        for origin, need in list(self.needs[display].items()):
            try:
                stretch = stretch.joined(display, [need])
            except Conflict:
                del self.needs[display][origin]
        return stretch

    def _is_parted(self, display: int) -> bool:
        return display in self.cuts or self.displays.starts_scope(display)

    def _laid_out(self, stretches: Sequence[tuple[range, Stretch]]) -> Plan:
        plan: Plan = {}
        for displays, stretch in stretches:
            texts = {display: self.displays.text(display) for display in displays}
            wary = {display: text for display, text in texts.items() if not self._is_served(display)}
            lines = stretch.laid_out(texts, wary)
            for display in filter(self.inferred.__contains__, displays):
                lines.setdefault(display, []).append(self._inferring(display))
            lines = {at: [new for line in own for new in self._recalling(at, line)] for at, own in lines.items()}
            plan |= self._enclosed(self._accounted(lines, displays), displays)
        return plan

    def _accounted(self, lines: Plan, displays: range) -> Plan:
        """With what the text says of the set's names, before each display that it serves and at which that is new."""
        earlier: list[str] = []
        for display in displays:
            earlier += (line for line in lines.get(display, ()) if line.split()[0] not in MARKS)
            if self.needs[display] and (said := said_lines(self.around(display), earlier)):
                lines, earlier = {**lines, display: [*lines.get(display, ()), *said]}, [*earlier, *said]
        return lines

    def _enclosed(self, lines: Plan, displays: range) -> Plan:
        """As a local set. If its scope goes on, an empty set ends it before the next display, as any new set would."""
        enclosed = {
            display: ["also", *own] if any(line.split()[0] not in MARKS for line in own) else own
            for display, own in lines.items()
        }
        enclosed[displays.start] = [OPENING, *lines.get(displays.start, ())]
        end = next((display for display in self.places if display >= displays.stop), 0)
        if end and not any(map(self.displays.starts_scope, range(displays.stop, end + 1))):
            enclosed[end] = ["local"]
        return enclosed

    def _inferring(self, display: int) -> str:
        steps = self.before[self.positions[display]]
        numbers = [str(n) for n, step in enumerate(steps, 1) if step.origin in self.inferred[display]]
        return "infer" if len(numbers) == len(steps) else f"infer {', '.join(numbers)}"

    def _is_served(self, display: int) -> bool:
        return all(step.origin in self.needs[display] for step in self.before[self.positions[display]])

    def _recalling(self, display: int, line: str) -> list[str]:
        """What the text states is recalled. If it must be repeated in another form, the text's own is recorded."""
        drafted = (each for need in self.needs[display].values() for each in need.lines)
        law = line.removeprefix("let ") if r" \sim " in line else ""
        own = next((each for each in drafted if each.text == line and each.stated), Drafted(line, stated=law))
        short = own.first and display not in self.in_full
        recall = f"recall {line.removeprefix('define ').partition(' = ')[0] if short else own.stated}"
        if own.stated and (display, recall) in self.unrecalled:
            return [line, f"said that {' '.join((own.label.rpartition(', from ')[0] or own.stated).split())}"]
        return [recall if own.stated else line]

    # Trying

    def _holds(self, plan: Plan, stretches: Sequence[range]) -> bool:
        """Reads on until something goes wrong, and then gives way."""
        blocks = list(self.displays.with_directives(plan))
        self.trial.turn_to(Contents(self.origins, with_clauses([block for block, _, _ in blocks])))
        self.vetted = min(self.vetted, len(self.trial.taken))
        for number in range(self.vetted, len(blocks)):
            if number == len(self.trial.taken):
                self.trial.advance()
            (block, display, position), taken = blocks[number], self.trial.taken[number]
            if position is None and taken.mistakes and isinstance(block, Directive):
                self._drop_directive(display, block.text, stretches)
                return False
            if position is not None and (harmed := self._harmed(display, position, with_ends(taken.steps))):
                self._give_way(display, harmed, stretches, isinstance(block, Display))
                return False
            self.vetted = number + 1
        return True

    def _harmed(self, display: int, position: int, steps: Sequence[Step]) -> list[Step]:
        """The steps of a block that have changed for the worse, or whose directives have not ended their guesses."""
        before, needs = self.before[position], self.needs.get(display, {})
        if [step.origin for step in steps] != [step.origin for step in before]:
            return [*before, *steps]
        return [
            old
            for old, new in zip(before, steps, strict=True)
            if not is_kept(self.check(old), result := self.check(new))
            or (position == self.positions.get(display) and old.origin in needs and is_guessed(result))
        ]

    def _drop_directive(self, display: int, line: str, stretches: Sequence[range]) -> None:
        if line.startswith("recall "):
            self.unrecalled.add((display, line))
        elif (own := next(each for each in reversed(stretches) if each.start <= display))[1:]:
            self.cuts.add(own[len(own) // 2])
        else:
            self.needs[own.start].popitem()

    def _give_way(self, display: int, harmed: Sequence[Step], stretches: Sequence[range], own: bool) -> None:
        """The harm came in a display, if that is its `own`, or else after it."""
        stretch, needs = next((each for each in stretches if display in each), None), self.needs.get(display, {})
        bystanders = {step.origin for step in harmed} - needs.keys() - self.inferred.get(display, set())
        if stretch and own and bystanders and display in self.places:
            self.inferred.setdefault(display, set()).update(bystanders)
        elif stretch and own and display != stretch.start:
            self.cuts.add(display)
        elif own and display not in self.in_full and any(line.first for need in needs.values() for line in need.lines):
            self.in_full.add(display)
        elif own and needs:
            for origin in [step.origin for step in harmed if step.origin in needs] or [next(reversed(needs))]:
                self._try_next(display, origin)
            self.cuts.discard(display)
        else:
            served = [each for each, own in self.needs.items() if own]
            earlier = [each for each in served if each <= display] or served[:1]
            quoted = {self.origins.place(origin).display for step in harmed for origin in step.quoted}
            self.needs[max(quoted.intersection(earlier) or earlier)].clear()
