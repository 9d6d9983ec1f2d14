"""Fills a budget from several searches in turn, each hit with the text that belongs to it."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from core.types import Hit

# Passages on each side of a hit that its table or section can take in.
REACH = 8
# Further down a search's list, a hit is too unlikely to be worth its neighbours.
_WITH_SECTION = 3
_SHORT_SECTION = 2

# A passage's source, page, heading and text.
Key = tuple[str, int | None, str, str]


def key_of(hit: Hit) -> Key:
    return hit.name, hit.page, hit.heading, hit.text


def by_key(hits: Iterable[Hit]) -> dict[Key, Hit]:
    """Of the same passage found twice, the first."""
    first: dict[Key, Hit] = {}
    for hit in hits:
        first.setdefault(key_of(hit), hit)
    return first


@dataclass
class Lane:
    """One search's hits, best first. Lanes share a budget in proportion to their weights."""

    hits: Sequence[Hit]
    weight: float = 1.0


@dataclass
class Budget:
    """`cost` is the share of it that some passages take, and `label` that of a new source."""

    cost: Callable[[Sequence[Hit]], float]
    label: Callable[[Hit], float]
    spent: float = 0.0
    _sources: set[str] = field(default_factory=set)
    taken: dict[Key, Hit] = field(default_factory=dict)

    @property
    def hits(self) -> list[Hit]:
        return list(self.taken.values())

    def take(self, hits: Iterable[Hit], up_to: float = 1.0) -> bool:
        """All of them, or none if that would spend more than `up_to`."""
        new = {key: hit for key, hit in by_key(hits).items() if key not in self.taken}
        cost = self.cost(list(new.values())) if new else 0.0
        firsts = {hit.name: hit for hit in new.values() if hit.name not in self._sources}
        cost += sum(map(self.label, firsts.values()))
        if fits := self.spent + cost <= up_to:
            self.spent += cost
            self.taken |= new
            self._sources.update(firsts)
        return fits


class Surroundings:
    """Passages in the order of their documents, with at least `REACH` on each side of a hit."""

    def __init__(self, passages: Iterable[Hit] = ()) -> None:
        self._passages = list(passages)
        self._at = {(hit.name, hit.place): at for at, hit in enumerate(self._passages)}

    def table_of(self, hit: Hit) -> list[Hit]:
        """The hit with the rest of its tables, or of their page. In a long list it stands alone."""
        whole = [hit]
        for table in hit.tables:
            parts = [
                (other, own)
                for side in self._sides(hit)
                for other in side
                for own in other.tables
                if own.number == table.number
            ]
            rows = {row.number for own in (table, *(own for _, own in parts)) for row in own.rows}
            is_whole = len(rows) == table.total_rows
            whole += [
                other for other, _ in parts if is_whole or (hit.page and other.page == hit.page)
            ]
        return whole

    def section_of(self, hit: Hit) -> list[Hit]:
        """The hit, its tables, the rest of a short section, and else its next neighbours."""
        section = self.table_of(hit)
        for side in self._sides(hit):
            own = list(takewhile(lambda other: other.heading == hit.heading, side))
            section += own if 0 < len(own) <= _SHORT_SECTION else side[:1]
        return section

    def _sides(self, hit: Hit) -> list[list[Hit]]:
        """What stands before and after it in its document, nearest first."""
        at = self._at.get((hit.name, hit.place))
        if at is None:
            return []
        sides = self._passages[max(at - REACH, 0) : at][::-1], self._passages[at + 1 :][:REACH]
        return [[other for other in side if other.name == hit.name] for side in sides]


def fill(budget: Budget, lanes: Sequence[Lane], around: Surroundings, up_to: float) -> None:
    """The lane that is furthest behind its share goes next, so each gets its best hits in."""
    waiting = {at: deque(enumerate(lane.hits)) for at, lane in enumerate(lanes) if lane.hits}
    spent = dict.fromkeys(waiting, 0.0)
    # No one hit may take the room of the lanes that have had no turn.
    most = (up_to - budget.spent) / max(sum(lane.weight >= 1 for lane in lanes), 2)
    while waiting:
        at = min(waiting, key=lambda at: (spent[at] + most / 8) / lanes[at].weight)
        (rank, hit), before = waiting[at].popleft(), budget.spent
        wide = around.section_of(hit) if rank < _WITH_SECTION else around.table_of(hit)
        limit = min(up_to, before + most)
        if not (budget.take(wide, limit) or budget.take(around.table_of(hit), limit)):
            budget.take([hit], up_to)
        spent[at] += budget.spent - before
        if not waiting[at]:
            del waiting[at]
