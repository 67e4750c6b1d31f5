"""What a translation may rely on: that a sum runs upwards, or that a value has a sign."""

from msgspec import Struct

from derivations import search
from derivations import terms as t


class Known(Struct, frozen=True):
    context: t.Context = ()

    def also(self, *facts: t.Claim) -> "Known":
        finite = (fact for fact in facts if t.INFINITY not in t.walk(fact))
        return Known((*self.context, *(t.Hypothesis("", fact) for fact in finite)))

    def without(self, *names: t.Name) -> "Known":
        """For use under a binder that gives these names other values."""
        return Known(tuple(item for item in self.context if item.claim.free.keys().isdisjoint(names)))

    def shows(self, claim: t.Claim) -> bool:
        """Whether the kernel soon proves it."""
        return search.prove(claim, t.relevant(self.context, claim), work=search.WORK // 16) is not None

    def runs_upwards(self, lower: t.Term, upper: t.Term) -> bool:
        """Whether a sum means the same on both sides. With its limits further reversed, ours is 0 and sympy's not."""
        return lower == -t.INFINITY or upper == t.INFINITY or self.shows(lower <= upper + 1)
