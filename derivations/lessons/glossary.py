"""What the names of a lesson stand for, as rows that introduce them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from msgspec import Struct

from derivations.lessons.scope import declarations
from derivations.lessons.sheets import Row, formula
from derivations.terms import Claim, Name, Node, Use
from derivations.terms.walking import below


class Glossary(Struct, frozen=True):
    words: Mapping[Name, str] = {}
    equations: Mapping[Name, Claim] = {}  # of the names that a line defines, here or in a cited derivation
    described: frozenset[Name] = frozenset()  # by the author, rather than by the reason of their definition

    @property
    def in_words(self) -> "Glossary":
        """Without the equations that the author's words can stand for."""
        return Glossary(
            self.words, {name: claim for name, claim in self.equations.items() if name not in self.described}
        )

    def behind(self, shown: Iterable[Node | Name], known: Collection[Name] = ()) -> list[Name]:
        """The names that a reader needs and has not met, each after those that explain it."""
        met = set(known)

        def needed(item: Node | Name) -> Iterator[Name]:
            for name in [item] if isinstance(item, Name) else (*self._explained_in(item), *item.free):
                if name not in met:
                    met.add(name)
                    for reason in (*name.sizes, self.equations.get(name)):
                        yield from () if reason is None else needed(reason)
                    yield name

        return [name for item in shown for name in needed(item)]

    def _explained_in(self, node: Node) -> Iterator[Name]:
        """Bound variables too. A name such as f′ is explained by f."""
        explained = isinstance(node, Use) and (node.name in self.equations or node.name in self.words)
        if explained and isinstance(node, Use):
            yield node.name
        for child in node.children if explained else below(node):
            yield from self._explained_in(child)

    def explaining(self, names: Sequence[Name]) -> list[Row]:
        """A row for the undefined names that share their words, and then one for each definition."""
        order = {name: position for position, name in enumerate(self.words)}
        groups: dict[str, list[Name]] = defaultdict(list)
        for name in sorted(names, key=lambda name: order.get(name, len(order))):
            if name not in self.equations:
                groups[self.words.get(name, "")].append(name)
        indices = [*names, *self.words]
        unexplained = [formula("", tex) for tex in declarations(groups.pop("", []), indices)]
        described = [
            formula("", ", ".join(declarations(group, indices) or [name.latex for name in group]), aside=words)
            for words, group in groups.items()
        ]
        defined = [formula("", self.equations[x], aside=self.words.get(x, "")) for x in names if x in self.equations]
        return [*described, *unexplained, *defined]
