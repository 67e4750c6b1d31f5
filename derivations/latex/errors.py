"""The two ways in which reading fails, and the limits that keep it quick on any input."""

MAX_TOKENS = 20_000  # in a display or a directive, after its macros are expanded
MAX_EXPANSIONS = 10_000  # that one call of a macro sets off
MAX_CALL_WORK = 200_000  # symbols that those make
MAX_TEXT_WORK = 2_000_000  # symbols that the macros of a document make or take, beyond four for each character
MAX_NESTING = 40  # of brackets, operators and definitions being read
MAX_HEIGHT = 100  # of a term
MAX_DIGITS = 1_000  # in a number
MAX_ORDER = 12  # of a derivative
MAX_MONOMIALS = 200  # in a size or an index, once it is multiplied out
MAX_PASSES = 60  # over one step, to infer its sizes and ranges
MAX_WORK = 50_000  # pieces of syntax visited for one step


class Unreadable(ValueError):
    """Mathematics that was not understood. `advice` is a directive that would settle it, if there is one."""

    def __init__(self, reason: str, advice: str = "") -> None:
        super().__init__(reason)
        self.advice = advice


class OverLimit(Unreadable):
    """Mathematics that is too large to read."""


class DirectiveError(ValueError):
    """A malformed directive."""


def over_limit(what: str, limit: int) -> Unreadable:
    return OverLimit(f"past the limit of {limit:,} {what}")
