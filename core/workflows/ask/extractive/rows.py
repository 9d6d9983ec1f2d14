"""Quotes the table rows that a question picks out by their values."""

import re
from collections.abc import Sequence

from core.engine.walk.named_cells import RowMatch, match_row
from core.engine.walk.quoting import LONGEST_ANSWER, Quote, quoted_length, sentences_of
from core.engine.walk.tools import Tools
from core.types import Hit
from core.workflows.ask.extractive.lines import Quoted, joined

_ROWS_TRIED, _MOST_ROWS, _MOST_COLUMNS = 12, 8, 30
_MOST_OTHER_WORDS = 2
_CLOSE_TABLE = 1.0
# The cosine of a word that the table lacks with the name of a column.
_SAME_THING = 0.35
# What follows these words is the thing asked for. Elsewhere it is a verb, as in "who placed".
_BEFORE_THE_THING = r"(?:['’]s|\b(?:the|a|an|many|what|which|whose|any|of)) (?:\w+ )?"
_ASKS_FOR_A_CELL = re.compile(
    r"\b(?:who|when|where|what|how(?! (?:often|to|do|does|can)\b))\b", re.I
)


class Rows:
    def __init__(self, query: str, hits: Sequence[Hit], tools: Tools) -> None:
        self._query, self._tools = query, tools
        self._known: dict[tuple[str, tuple[str, ...]], float] = {}
        every = {(hit.name, hit.text): hit for hit in hits}
        self._matches = [
            (quote, match)
            for hit in every.values()
            if hit.tables
            for quote in sentences_of(hit)
            if quote.table
            and quote.row
            and (match := match_row(query, hit, quote.table, quote.row))
        ]

    def exactly(self) -> Quoted | None:
        """Rows whose table has every word of the question."""
        return self._best([(q, m) for q, m in self._matches if m.is_exact])

    def loosely(self) -> Quoted | None:
        """Rows that are asked about in other words than their columns' names."""
        near = [
            (q, m)
            for q, m in self._matches
            if len(m.unmet) <= _MOST_OTHER_WORDS * m.has_whole_label
        ]
        near.sort(key=lambda pair: -pair[1].fit)
        return self._best([(q, m) for q, m in near[:_ROWS_TRIED] if self._means_a_cell(q, m)])

    def _means_a_cell(self, quote: Quote, match: RowMatch) -> bool:
        query, words = self._query, match.unmet
        if not words:
            return True
        if any(not word.islower() or re.search(r"\d", word) for word in words):
            return False
        things = [
            w for w in words if re.search(rf"{_BEFORE_THE_THING}{re.escape(w)}\b", query, re.I)
        ]
        if not things and len(words) == 1 and _ASKS_FOR_A_CELL.search(query):
            return True
        if not (quote.table and quote.row):
            return False
        names = tuple(filter(None, quote.table.columns)) or quote.row.cells[:1]
        return self._likeness(" ".join(things or words), names) >= _SAME_THING

    def _likeness(self, words: str, names: tuple[str, ...]) -> float:
        if (words, names) not in self._known:
            texts = [("", text) for text in (words, *names[:_MOST_COLUMNS])]
            asked, *columns = (rows[0] for rows in self._tools.encoder.passages(texts))
            self._known[words, names] = max(float(column @ asked) for column in columns)
        return self._known[words, names]

    def _best(self, matches: Sequence[tuple[Quote, RowMatch]]) -> Quoted | None:
        tables: dict[object, list[tuple[Quote, float]]] = {}
        for quote, match in sorted(matches, key=lambda pair: -pair[1].fit):
            rows = tables.setdefault((quote.hit.name, quote.table and quote.table.number), [])
            if not rows or match.fit == rows[0][1]:
                rows.append((quote, match.fit))
        if not tables:
            return None
        first, *others = tables.values()
        quotes = sorted((quote for quote, _ in first), key=lambda q: (q.hit.place or 0, q.start))
        if len(quotes) > _MOST_ROWS:
            notice = f"More rows of {quotes[0].hit.name} match than the {_MOST_ROWS} quoted."
            return Quoted(joined(quotes[:_MOST_ROWS]), [], [notice])
        # Two tables could be meant.
        for [(quote, fit), *_] in others[:1]:
            if (
                first[0][1] - fit <= _CLOSE_TABLE
                and quoted_length([*quotes, quote]) <= LONGEST_ANSWER
            ):
                quotes += [quote] if quote.text != quotes[0].text else []
        return Quoted(quotes)
