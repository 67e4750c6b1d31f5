"""A relation that the text has stated, and on what footing."""

from functools import cached_property
from typing import Literal, TypeAlias

from msgspec import Struct

from derivations.latex.layout import Side
from derivations.latex.tokens import Token
from derivations.reading.names.calls import is_alias
from derivations.reading.names.mentions import Key, Mention, mentions, stems, variables
from derivations.reading.names.sides import side_of
from derivations.steps import Step

# A definition gives a name its meaning, a solution gives an unknown its value, and a value is a particular case.
Kind: TypeAlias = Literal["definition", "solution", "value", "recurrence", "given", "claim"]
# What lasts for a sentence then expires. A faded fact is from a scope that has closed, and can only help a step.
Life: TypeAlias = Literal["sentence", "scope", "faded", "expired"]


class Fact(Struct, frozen=True, eq=False, dict=True):
    left: Side
    sign: str
    right: Side
    kind: Kind
    written: str
    origin: str  # nothing for a convention
    life: Life = "scope"
    support: tuple[Step, ...] = ()  # the claims that it follows from
    earlier: "Fact | None" = None  # an expression for the same name, from which this one was worked out
    labels: tuple[str, ...] = ()
    unaliased: Side | None = None  # its right side with the probabilities as they were written

    @property
    def names_something(self) -> bool:
        return self.kind in ("definition", "solution", "value")

    @property
    def quoted(self) -> str:
        return f"{self.written}, {f'from {self.origin}' if self.origin else 'by convention'}"

    @property
    def root(self) -> "Fact":
        """The first expression for its name."""
        return self.earlier.root if self.earlier else self

    @property
    def forms(self) -> tuple["Fact", ...]:
        """Itself, and the earlier expressions for its name."""
        return (self, *self.earlier.forms) if self.earlier else (self,)

    @cached_property
    def whole(self) -> Side:
        return side_of((*self.left.tokens, Token(self.sign), *self.right.tokens))

    @cached_property
    def plainly(self) -> str:
        """As a directive would have it, with its probabilities as they were written."""
        return self.written if any(is_alias(token.text) for token in self.whole.tokens) else self.whole.text

    @cached_property
    def head(self) -> Mention:
        return mentions(self.left)[0]

    @cached_property
    def parameters(self) -> set[Key]:
        return {mention.key for mention in mentions(self.left)[1:]}

    @cached_property
    def needs(self) -> list[Mention]:
        """The mentions on its right, less its parameters."""
        return [mention for mention in variables(self.right) if mention.key not in self.parameters]

    @cached_property
    def uses(self) -> list[Mention]:
        return variables(self.left, self.right)

    @cached_property
    def stems(self) -> set[str]:
        return stems(self.uses)
