"""All that the reader knows at one point of a document. It is immutable, so any point can be returned to."""

from collections.abc import Mapping, Sequence

from msgspec import Struct, field
from msgspec.structs import replace

from derivations.latex.reader import Reader
from derivations.reading.context.chains import Chain
from derivations.reading.context.facts import Fact
from derivations.reading.context.knowledge import Knowledge
from derivations.reading.context.limits import Limit
from derivations.reading.evidence.sentences import Sentence
from derivations.reading.names.mentions import Key
from derivations.steps import Step
from derivations.terms import Context

MAX_PRINTED = 200  # decimals remembered


class Frame(Struct, frozen=True):
    """A section or a division that is open, or a theorem or an example that has closed."""

    division: str  # or "section"
    knowledge: Knowledge  # outside it while it is open, and then inside it
    level: int = 0
    labels: tuple[str, ...] = ()
    goals: tuple[Chain, ...] = ()  # a theorem's formulas for names, which wait for the end of its proof
    proved: bool = False  # whether a proof has resumed it
    forgotten: frozenset[Fact] = frozenset()  # about letters to which it gave a new meaning


class Labelled(Struct, frozen=True):
    """A display that `by` can cite."""

    steps: tuple[Step, ...]
    granted: Context  # what a directive trusts in it
    standing: Context  # the hypotheses before it


class Local(Struct, frozen=True):
    """A set of directives that ends with the section or the division that it stands in. It is the innermost block."""

    was_directed: bool  # whether there are directives outside it
    is_growing: bool = True  # whether no text has come since its `local` or `also`
    restricted: frozenset[str] = frozenset()  # the stems of the names that it assumes something of
    drafted: tuple[str, ...] | None = None  # its directives, if they were drafted from the text


class Recalled(Struct, frozen=True):
    fact: Fact
    directive: str  # that says the same
    depth: int  # of blocks


class Environment(Struct, frozen=True):
    declared: Reader = field(default_factory=Reader)  # the directives so far; it is copied before any change
    directed: bool = False
    misdirected: bool = False  # whether a directive was malformed
    knowledge: Knowledge = Knowledge()
    frames: tuple[Frame, ...] = ()
    closed: tuple[Frame, ...] = ()  # the theorems and examples that a proof or a solution may resume, the latest first
    ending: tuple[frozenset[str], ...] = ()  # the facts that end with each `begin` that has had no `end`
    local: Local | None = None
    recalled: tuple[Recalled, ...] = ()
    cited: Mapping[str, tuple[Fact, ...]] = {}  # what each labelled display stated
    labelled: Mapping[str, Labelled] = {}
    notations: frozenset[str] = frozenset()  # that the text has shown or stated
    precedents: tuple[Step, ...] = ()  # the first steps with a law that the text may parametrise in two ways
    sentence: Sentence = Sentence()  # the one that has begun
    topic: tuple[Key, ...] = ()  # the names that the latest sentence described, unless a display has come since
    examples: frozenset[str] = frozenset()  # the origins of the formulas that a sentence gave as an example
    limit: Limit | None = None  # such as `x \to 0`, if the prose has named one
    printed: tuple[str, ...] = ()  # the latest decimals, any of which may be a rounded result
    unsolved: Fact | None = None  # the latest equation, if the next may be solved from it
    expanded: int = 0  # the work of the macros in directives, which is bounded for the whole document

    def printing(self, decimals: Sequence[str]) -> "Environment":
        return replace(self, printed=(*self.printed, *decimals)[-MAX_PRINTED:]) if decimals else self

    @property
    def size(self) -> int:
        """The entries of the tables that grow with the document."""
        return len(self.declared.scope.labelled) + len(self.knowledge.stated_at) + len(self.labelled)

    @property
    def division(self) -> str:
        return next((frame.division for frame in reversed(self.frames) if frame.division != "section"), "")
