"""Hashes of steps, by which the cache and the baseline know them again."""

import hashlib
from typing import Any

from msgspec import Struct
from msgspec.structs import astuple, replace

from derivations.printing import latex
from derivations.results import ORIGIN, Place
from derivations.steps import Step
from derivations.terms import Name, Relation, Use, relevant
from derivations.terms.records import Record
from derivations.terms.walking import walk


def fingerprint(step: Step) -> str:
    """A hash of all that the checker looks at. Names and origins count by the order in which they first occur."""
    readings = tuple(replace(item, context=relevant(item.context, item.claim)) for item in step.readings)
    seen: dict[object, int] = {}
    parts: list[object] = []

    def spell(things: tuple[Any, ...]) -> None:
        parts.append(len(things))
        for thing in things:
            if isinstance(thing, Record | Name):
                if (number := seen.get(thing)) is not None:
                    parts.append((number,))
                    continue
                seen[thing] = len(seen)
            if isinstance(thing, Record | Struct):
                parts.append([type(thing).__name__])
                spell(thing.parts if isinstance(thing, Record) else astuple(thing))
            elif isinstance(thing, tuple | frozenset):
                spell(thing if isinstance(thing, tuple) else tuple(sorted(thing)))
            else:
                parts.append(ORIGIN.sub(numbered, thing) if type(thing) is str and "\ue000" in thing else thing)

    def numbered(origin: Any) -> str:
        return f"\ue000{seen.setdefault(origin[0], len(seen))}\ue001"

    spell((step.quoted, replace(step, place=Place("", 0), origin="", readings=readings)))
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def meaning(step: Step) -> str:
    """A hash of the likeliest claim, with the definitions and equations that it rests on. Layout does not change it."""
    reading = step.readings[0]
    given = (each.claim for each in relevant(reading.context, reading.claim))
    claims = [reading.claim, *(claim for claim in given if isinstance(claim, Relation) and claim.sign == "=")]
    bodies = (node.name.body for node in walk(*claims) if isinstance(node, Use) and node.name.body is not None)
    return hashlib.sha256(ascii(sorted(set(map(latex, [*claims, *bodies])))).encode()).hexdigest()[:8]
