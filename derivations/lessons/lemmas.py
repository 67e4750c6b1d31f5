"""What each name in `Result.lemmas` says."""

from derivations.catalogue import ENTRIES
from derivations.kernel import lemmas as kernel
from derivations.proofs import lemmas as proofs


def statement_of(name: str) -> str:
    if name in proofs.LEMMAS:
        return proofs.LEMMAS[name].statement
    if name in kernel.LEMMAS:
        return kernel.LEMMAS[name]
    return ENTRIES[name].summary if name in ENTRIES else "an earlier derivation"
