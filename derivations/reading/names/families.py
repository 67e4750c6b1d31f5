"""Which mentions are one name: x_1 and x_N may be members of a family x_i, and x_i an entry of a bold x."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from derivations.latex.meaning.names import unbold
from derivations.latex.typography import is_name, word
from derivations.reading.names.mentions import Key, Mention, is_bold, is_capital


def grouped(found: Sequence[Mention], *, dotted: bool, from_zero: bool) -> dict[Key, list[Mention]]:
    """Around dots, x_1 and x_N make a family by themselves. Elsewhere x_0 and a script that is a value are labels."""
    keys = list(dict.fromkeys(mention.key for mention in found))
    families = [key for key in (*keys, *(_spanned(keys) if dotted else ())) if None in key.parts]
    families.sort(key=lambda key: -key.parts.count(None))
    values = {mention.key.base for mention in found if not mention.has("size", "moving", "index")}
    owners = {}
    for key in keys:
        member = _from_one(key) if families and (dotted or from_zero) else key
        candidates = families if dotted or values.isdisjoint(member.parts) else ()
        owners[key] = next((family for family in candidates if family.covers(member)), key)
    groups: dict[Key, list[Mention]] = {owner: [] for owner in owners.values()}
    for mention in found:
        groups[owners[mention.key]].append(mention)
    return groups


def _spanned(keys: Sequence[Key]) -> Iterator[Key]:
    """The family of each pair of a numbered member and a lettered one."""
    for numbered in (key for key in keys if any((part or "").isdigit() for part in key.parts)):
        pattern = numbered._replace(upper=(None,) * len(numbered.upper), lower=(None,) * len(numbered.lower))
        for other in keys:
            if pattern.covers(_from_one(other)) and not all((part or "").isdigit() for part in other.parts):
                yield numbered._replace(
                    upper=_shared(numbered.upper, other.upper), lower=_shared(numbered.lower, other.lower)
                )


def _shared(first: Sequence[str | None], second: Sequence[str | None]) -> tuple[str | None, ...]:
    return tuple(a if a == b else None for a, b in zip(first, second, strict=True))


def _from_one(key: Key) -> Key:
    upper, lower = (tuple("1" if part == "0" else part for part in parts) for parts in (key.upper, key.lower))
    return key._replace(upper=upper, lower=lower)


def typeset_rank(key: Key) -> int:
    return 0 if not is_bold(key.base) else 2 if is_capital(key.base) else 1


def is_entry(key: Key, arrays: Iterable[Key], ranks: Mapping[Key, int]) -> bool:
    """Whether a name is an entry of one of the arrays, as x_i is of a bold x and a_{ij} of A."""
    for array in arrays:
        if len(key.lower) <= len(array.lower):
            continue
        rank, extra = ranks.get(array, typeset_rank(array)), len(key.lower) - len(array.lower)
        light = unbold(array.base)
        column = extra == 1 and rank == 2 and not is_bold(array.base) and not array.lower  # a capital may be a vector
        if rank and (extra == rank or column) and key.base in (array.base, light, light.lower()):
            member = key._replace(base=array.base, lower=key.lower[: len(array.lower)])
            if array.covers(member) and all(map(_may_pick, key.lower[-extra:])):
                return True
    return False


def _may_pick(part: str | None) -> bool:
    return part is None or (part != "0" and (part.isdigit() or (is_name(part) and not word(part))))
