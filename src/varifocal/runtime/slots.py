"""Where a stepper keeps its rows and sources."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple


class Moves(NamedTuple):
    """Copies to make, each from an old place to a new one."""

    slots: list[tuple[int, int]]
    sources: list[tuple[int, int]]
    #: Whether any slot now has other marks, or the slots are fewer.
    rearranged: bool


class Grid(NamedTuple):
    """Slots laid out as [sources, depth], so that one product serves all the rows of a source."""

    depth: int
    cell_of: list[int]
    #: An empty cell repeats slot 0, and is never read.
    slot_in: list[int]


class Slots:
    """Rows and sources are stored in any order, so that dropping or branching one copies only one."""

    def __init__(self, owners: Sequence[int], sources: int) -> None:
        self._owners = owners
        self.of_rows = list(range(len(owners)))
        #: By slot: the row of the first step that it descends from.
        self.first_rows = list(range(len(owners)))
        #: By place: the source that is stored there.
        self.sources = list(range(sources))

    def by_slot(self, by_row: Sequence[int]) -> list[int]:
        return [value for _, value in sorted(zip(self.of_rows, by_row, strict=True))]

    def select(self, rows: Sequence[int]) -> Moves:
        parents = [self.of_rows[row] for row in rows]
        self.of_rows, copies = _compact(parents)
        before = self.first_rows
        self.first_rows = self.by_slot([before[parent] for parent in parents])
        if self.first_rows == before:
            return Moves(copies, [], rearranged=False)
        needed = {self._owners[row] for row in self.first_rows}
        _, moves = _compact([place for place, source in enumerate(self.sources) if source in needed])
        for old, new in moves:
            self.sources[new] = self.sources[old]
        del self.sources[len(needed) :]
        return Moves(copies, moves, rearranged=True)

    def grid(self) -> Grid:
        places = {source: place for place, source in enumerate(self.sources)}
        owners = [places[self._owners[row]] for row in self.first_rows]
        depth = max(Counter(owners).values())
        filled, cell_of, slot_in = [0] * len(places), [], [0] * (len(places) * depth)
        for slot, place in enumerate(owners):
            cell_of.append(place * depth + filled[place])
            slot_in[cell_of[-1]] = slot
            filled[place] += 1
        return Grid(depth, cell_of, slot_in)


def _compact(old_places: Sequence[int]) -> tuple[list[int], list[tuple[int, int]]]:
    """New places from 0 up, and the copies that fill them. Whatever can stay where it is does."""
    free = sorted(set(range(len(old_places))) - set(old_places))
    places, taken = [], set()
    for old in old_places:
        places.append(old if old < len(old_places) and old not in taken else free.pop())
        taken.add(old)
    return places, [(old, new) for old, new in zip(old_places, places, strict=True) if old != new]
