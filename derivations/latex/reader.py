"""The reader: directives build a scope, and displays are read in it as steps.

It never drops what it does not understand, and no input makes it raise anything but `DirectiveError` or `Unreadable`.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache, partial

from msgspec import Struct, field
from msgspec.structs import replace

from derivations.latex.claims import claims_of, readings
from derivations.latex.declarations import head_of
from derivations.latex.directives import Directive
from derivations.latex.errors import DirectiveError, Unreadable
from derivations.latex.expansion.expander import Expander
from derivations.latex.expansion.formulas import Formula, expand
from derivations.latex.grouping import printed
from derivations.latex.heads import Head
from derivations.latex.layout import Link, Side, Statement, continued, links, statements
from derivations.latex.marks import MARKS, marked, narrowed, reason
from derivations.latex.meaning.attempt import Attempt, Memory
from derivations.latex.meaning.chance.named import named_law
from derivations.latex.meaning.conventions import gathered
from derivations.latex.meaning.expressions import GRAMMAR, is_standard
from derivations.latex.meaning.names import kindred, lookup
from derivations.latex.meaning.scripts import is_operation
from derivations.latex.parse import COMPARISONS, parse
from derivations.latex.scope import Binding, Scope
from derivations.latex.syntax import base_text, scripted
from derivations.latex.tokens import Token, Tokens, texts
from derivations.latex.words import joined
from derivations.results import Place
from derivations.steps import Doubt, Reading, Step
from derivations.terms import Context, Distributed, Name, ShapeError, Term, same_shape

__all__ = ["DirectiveError", "Reader", "Unreadable"]

_LAYOUT = ("\\\\", "&", r"\quad", r"\begin{", r"\end{")  # a display of these alone, as around definitions, has no step


@lru_cache(maxsize=2048)
def _plain(tex: str) -> list[Token]:
    """For a text with none of the author's macros. The same few recur in every guess, and then need no second parse."""
    return printed(expand(tex).whole())


class Reader(Struct):
    scope: Scope = field(default_factory=Scope)
    pending: dict[str, str] = field(default_factory=dict)
    previous: Statement | None = None  # which a display that opens with a sign or an arrow continues

    outer: tuple[Scope, ...] = ()  # the scope at each `begin` that is still open
    history: int = 0  # a hash of all that has changed the scope

    @classmethod
    def of(cls, names: Iterable[Name], context: Context = ()) -> "Reader":
        """A reader that knows these names as they are printed."""
        reader = cls(scope=Scope(hypotheses=tuple(context)))
        for name in names:
            letters = "ijklmn"[: len(name.ranges)]
            latex, rest = name.latex, letters
            while r"\bullet" in latex and rest:
                latex, rest = latex.replace(r"\bullet", f" {rest[0]}", 1), rest[1:]
            with suppress(Unreadable):  # a name such as f' is read from f
                node = scripted(parse(reader.tokens(latex)))
                below = tuple(token for letter in rest for token in (Token(","), Token(letter)))
                node = replace(node, sub=(*node.sub, *below)[not node.sub :])
                reader.scope.add(Binding(Head.of(node, letters), name))
        return reader

    def copy(self, *, scope: bool = True) -> "Reader":
        return replace(self, scope=self.scope.copy() if scope else self.scope, pending=dict(self.pending))

    def outside(self) -> "Reader":
        """Without the directives of the innermost block, or without any if there is no block."""
        scope = self.outer[-1] if self.outer else Scope()
        return replace(self, scope=scope, history=0 if scope == Scope() else hash((self.history, "outside")))

    def directed(self, text: str, expander: Expander | None = None) -> "Reader":
        """Another reader, after a directive."""
        reader = self.copy()
        reader.directive(text, expander=expander)
        return reader

    def tokens(self, written: Formula | str, expander: Expander | None = None) -> Tokens:
        if isinstance(written, str) and expander:
            written = expand(written, expander)
        tokens = _plain(written) if isinstance(written, str) else printed(written.whole())
        return joined(tokens, self.scope.compounds, self.scope.bindings)

    def directive(self, text: str, guess: str = "", expander: Expander | None = None) -> None:
        """Carry out one directive, under an expander's macros. The steps that use a `guess` report it as one."""
        text = " ".join(text.split())
        keyword, _, rest = text.partition(" ")
        if keyword in MARKS:
            self.pending = marked(self.pending, keyword, rest)
        elif text == "reset":
            self.scope, self.previous, self.history = Scope(), None, 0
        elif text == "begin":
            self.outer += (self.scope.copy(),)
        elif text == "end":
            if not self.outer:
                raise DirectiveError("`end` has no `begin` before it")
            self.scope, self.outer, self.history = self.outer[-1].copy(), self.outer[:-1], hash((self.history, text))
        else:
            try:
                self.carrying_out(text, guess, expander).run()
            except (Unreadable, ShapeError) as error:
                raise DirectiveError(f"in `{text[:100]}`: {error}") from error

    def expression(self, tex: str) -> Term:
        node = parse(self.tokens(tex))
        try:
            return self._attempt(Memory()).settle(lambda attempt: attempt.term(node))[0]
        except ShapeError as error:
            raise Unreadable(str(error)) from error

    def claim(self, tex: str) -> Reading:
        """The likeliest reading of one relation."""
        found = links(statements(self.tokens(tex)), tex)
        if len(found) != 1:
            raise Unreadable("expected one relation")
        return readings(self._attempt(Memory()), partial(claims_of, found[0]))[0]

    def readings(self, link: Link, memory: Memory | None = None) -> tuple[Reading, ...]:
        """One for each meaning of its notations, the usual one first."""
        first, *others = readings(self._attempt(memory or Memory()), partial(claims_of, link))
        second = (
            replace(each, notations=tuple(note for note in each.guesses if note not in first.guesses))
            for each in others
        )
        return (first, *second)

    def law(self, name: Name, law: Tokens, guess: str) -> None:
        """Give a law to a random name."""
        binding = next(item for item in self.scope if item.name is name)
        indices = tuple(
            Name(letter, field="integer", within=span)
            for letter, span in zip(binding.head.letters, name.ranges, strict=True)
        )

        def read(attempt: Attempt) -> Distributed:
            attempt.local += [Binding(Head(index.latex), index, "index") for index in indices]
            kind, parameters, shape = named_law(attempt, parse(law), name.shape)
            same_shape("match a name with its law:", name.shape, shape)
            return Distributed(name, kind, parameters, indices)

        claim, attempt = self._attempt(Memory()).settle(read)
        self.scope.assume(guess, claim, (guess, *attempt.guesses))

    def take_as_given(self, link: Link) -> None:
        """Later steps may use it, if it is a hypothesis in declared names alone."""
        trial = self.copy()
        with suppress(Unreadable, ShapeError):
            statement = (*link.left.tokens, link.sign, *link.right.tokens)
            trial.carrying_out(f"given {link.written}", "").hypothesis(statement, link.conditions)
            if trial.scope.doubts == self.scope.doubts:
                self.scope, self.history = trial.scope, trial.history

    def links(self, written: Formula | str) -> list[Link]:
        tokens, tex = self.tokens(written), written if isinstance(written, str) else written.text
        found = continued(statements(tokens), self.previous)
        self.previous = found[-1] if found else self.previous
        result = links(found, tex, suppose="suppose" in self.pending)
        if not result and not all(token.text.startswith(_LAYOUT) for token in tokens):
            return [Link(Side(tokens), tokens[0].spelt(""), Side(()))]
        return result

    def for_row(self, directive: str, formula: Formula, row: range) -> str:
        """A directive that is meant for these offsets of the next display alone."""
        if directive.split()[0] not in MARKS:
            return directive
        found = self.copy(scope=False).links(formula)
        return narrowed(directive, [number for number, link in enumerate(found, 1) if link.sign.start in row])

    def display(self, formula: Formula, locate: Callable[[int], Place]) -> list[Step]:
        """One step for each relation sign or arrow. `locate` turns an offset in its text into a place."""
        try:
            found = self.links(formula)
        except Unreadable as error:
            skipped, self.pending, written = "skip" in self.pending, {}, " ".join(formula.text.split())[:200]
            return [] if skipped else [Step(locate(0), written, settled="open", reason=str(error))]
        marks, self.pending = self.pending, {}
        steps: list[Step] = []
        memory = Memory()
        for number, link in enumerate(found if "skip" not in marks else (), 1):
            place = replace(locate(link.sign.start), step=number)
            memory = memory if link.position else Memory()
            if "trust" in marks:
                steps.append(self.trusted(link, place, reason(marks, "trust", number)))
            else:
                step = self.step(link, place, memory=memory)
                steps.append(replace(step, expected=True) if "wrong" in marks else step)
        return steps

    def step(self, link: Link, place: Place, *, define: bool = True, memory: Memory | None = None) -> Step:
        """One link as a step. With `define`, an equation with only an undeclared name on its left defines it."""
        step = partial(Step, place, link.written, because=link.because, expanded=link.expanded)
        memory = memory or Memory()
        memory.begin_step()
        if define and (sides := self._definition(link)):
            name, body = sides
            guess = f"{name.text} is as its display defines it" if link.sign.text == "=" else ""
            with suppress(Unreadable, ShapeError):  # it is a definition all the same, but of no use later
                self.carrying_out(f"define {name.text} = {body.text}", guess).definition(name.tokens, body.tokens)
            return step(settled="definition", reason=f"it defines {name.text}")
        try:
            found = self.readings(link, memory)
        except Unreadable as error:
            return step(settled="open", reason=str(error), advice=error.advice)
        guesses = found[0].guesses
        defaults = (
            [item for item in (*memory.implicit.values(), *self.scope) if item.kind == "default"] if guesses else []
        )
        advice = "\n".join(item.source for item in defaults if not set(item.guesses).isdisjoint(guesses))
        lone = link.length == 1 and not link.is_arrow and 1 in (len(link.left.tokens), len(link.right.tokens))
        return step(found, advice=advice, doubts=(Doubt("it may be a condition"),) * lone, continues=link.continues)

    def define(self, link: Link, place: Place) -> Step:
        """A link that a directive says is a definition."""
        step = partial(Step, place, link.written, because=link.because, expanded=link.expanded)
        if link.sign.text not in ("=", ":=", r"\equiv"):
            return step(settled="open", reason="a directive says that it is a definition, but it is no equation")
        try:
            directive = self.carrying_out(f"define {link.left.text} = {link.right.text}", "")
            directive.definition(link.left.tokens, link.right.tokens)
        except (Unreadable, ShapeError) as error:
            return step(settled="open", reason=f"this definition is not read: {error}")
        return step(settled="definition", reason=f"it defines {link.left.text}")

    def _definition(self, link: Link) -> tuple[Side, Side] | None:
        """The name that the link introduces, and its meaning."""
        sign, forward, backward = link.sign.text, (link.left, link.right), (link.right, link.left)
        pairs = {"=": [] if link.position else [forward], ":=": [forward, backward], "=:": [backward, forward]}
        pairs[r"\equiv"] = pairs[":="]
        return next((pair for pair in pairs.get(sign, ()) if self._is_new(*pair, sign)), None)

    def _is_new(self, name: Side, body: Side, sign: str) -> bool:
        attempt = self._attempt(Memory())
        try:
            node, parameters = head_of(name.tree)
        except Unreadable:
            return False
        if not all(map(base_text, parameters)) or is_standard(node) or base_text(node) in texts(body.tokens):
            return False
        if sign == "=" and not {"|", r"\mid"}.isdisjoint(texts(name.tokens)):
            return False
        if found := lookup(attempt, node) or kindred(attempt, node):
            whole = not any(found.match)
            return (
                whole
                and sign != "="
                and (bool(found.binding.guesses) or (sign == ":=" and found.binding.name.body is None))
            )
        return not gathered(attempt, node) and (texts(node.sup) in ((), ("2",)) or not is_operation(node.sup))

    def trusted(self, link: Link, place: Place, why: str) -> Step:
        """An assumed step. Later steps may use it, if it can be read as a hypothesis."""
        why = why or "taken on trust"
        with suppress(Unreadable, ShapeError):
            if link.sign.text in COMPARISONS:
                statement = (*link.left.tokens, link.sign, *link.right.tokens)
                self.carrying_out(f"trust {link.written}", "").hypothesis(statement, link.conditions, why)
        return Step(place, link.written, settled="assumed", reason=why, because=link.because, expanded=link.expanded)

    def _attempt(self, memory: Memory) -> Attempt:
        return Attempt(self.scope, GRAMMAR, memory)

    def carrying_out(self, text: str, guess: str, expander: Expander | None = None) -> Directive:
        def tokens(tex: str) -> Tokens:
            found = self.tokens(tex, expander)
            self.history = hash((self.history, texts(found)))
            return found

        self.history = hash((self.history, text))
        return Directive(text, self.scope, tokens, lambda: self._attempt(Memory()), guess)
