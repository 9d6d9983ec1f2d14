"""Quotes a short list, table or section whole, when a question asks for it and not for one item.

Readers keep no bullets, so a list is known by its form: a lead, then lines that are alike.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from core.engine.walk.named_cells import lacks_a_name
from core.engine.walk.quoting import Quote
from core.engine.walk.subjects import KINDS, telling_terms
from core.engine.walk.tools import Tools
from core.retrieval.relevance import rerank
from core.store.library import passages
from core.text.sentences import sentence_spans
from core.types import Hit
from core.workflows.ask.extractive.lines import Quoted, is_heading, length, lines_of, whole

_MARKER = re.compile(r"(?P<bullet>[-*+•·▪◦–—☐☒] )|(?P<number>\(?\d+[.)] )|(?P<letter>\(?\w+\) )")
# These ask for one fact, or for a yes or no.
_ASKS_FOR_ONE = re.compile(
    r"\b(?:how (?!to|do|does|can|should|would|is|are)\w+|why)\b|^(?:is|are|do|does|did|was)\b", re.I
)
_ABOUT = re.compile(r"\bsays? about\b", re.IGNORECASE)
_OF_ANY_LIST = "step steps item items thing things following include available"
_LONGEST_ITEM, _LONGEST_LEAD, _SHORT_SECTION = 200, 60, 600
_MOST_ROWS = 8
_LISTS_SCORED = 4
# On the reranker's scale.
_LEAST_WITH_ITS_WORDS, _LEAST_IN_OTHER_WORDS = -5.0, -2.5
_TOO_CLOSE = 2.0


@dataclass(frozen=True)
class _List:
    lead: Quote
    items: list[Quote]
    is_section: bool = False

    @property
    def hit(self) -> Hit:
        return self.items[0].hit

    @property
    def lines(self) -> list[Quote]:
        return [self.lead, *self.items]

    @property
    def name(self) -> set[str]:
        return telling_terms(f"{self.hit.heading.split(' > ')[-1]} {self.lead.text}")

    def asked(self, query: str) -> set[str]:
        """The question's terms, but for those that only name the document."""
        document = telling_terms(f"{self.hit.name} {self.hit.title} {KINDS} {_OF_ANY_LIST}")
        return telling_terms(query) - document

    def has_an_item_named(self, query: str) -> bool:
        beyond = self.asked(query) - self.name
        return any(beyond & telling_terms(item.text) for item in self.items)


class Lists:
    """Those in the passages that were found, which may run on into their neighbours."""

    def __init__(self, query: str, hits: Sequence[Hit], tools: Tools) -> None:
        self._query, self._hits, self._tools = query, hits, tools
        self._lists: list[_List] = []
        if _ASKS_FOR_ONE.search(query) and not _ABOUT.search(query):
            return
        for hit in hits:
            near = passages.around(tools.db, [hit], 1) if hit.document_id else []
            near = [hit if each.place == hit.place else each for each in near] or [hit]
            lines = lines_of([each for each in near if each.heading == hit.heading])
            self._lists += [
                found
                for found in _lists(lines)
                if any(line.hit is hit for line in found.lines)
                and not lacks_a_name(query, hit, " ".join(line.text for line in found.lines))
            ]

    def named(self) -> Quoted | None:
        """The list whose heading or lead-in has the question's words."""
        fitting = [found for found in self._lists if self._is_named(found)]
        most = max((len(found.name & telling_terms(self._query)) for found in fitting), default=0)
        fitting = [f for f in fitting if len(f.name & telling_terms(self._query)) == most]
        return self._best(
            [f for f in fitting if not f.is_section] or fitting, _LEAST_WITH_ITS_WORDS
        )

    def _is_named(self, found: _List) -> bool:
        asked, said = found.asked(self._query), telling_terms(self._query)
        if found.is_section:
            heading = telling_terms(re.sub(r"^[\d.]+ ", "", found.lead.text))
            is_short = length(found.items) <= _SHORT_SECTION or _ABOUT.search(self._query)
            return bool(is_short and asked and asked <= heading <= said)
        if not asked:
            return bool(found.name) and found.name <= said
        return len(asked & found.name) > len(asked) / 2 and not found.has_an_item_named(self._query)

    def around(self, quote: Quote) -> Quoted | None:
        """The list that a quotation would cut short."""
        for found in self._lists:
            lines = found.lines
            if found.is_section or quote.row or found.has_an_item_named(self._query):
                continue
            is_plain = not _MARKER.match(found.items[0].text) and found.items[0].text.endswith(".")
            if is_plain and not found.lead.text.endswith(":"):
                continue
            if any(quote.text in line.text and line.hit.name == quote.hit.name for line in lines):
                return whole(lines, "the list")
        return None

    def in_other_words(self) -> Quoted | None:
        if not re.match(r"what (?:are|do|should)|which|list|how (?:to|do)", self._query, re.I):
            return None
        likely = [
            found
            for found in self._lists
            if not found.is_section and not found.items[0].row and len(self._unmet(found)) <= 1
        ]
        return self._best(likely, _LEAST_IN_OTHER_WORDS)

    def _unmet(self, found: _List) -> set[str]:
        """The question's terms that no passage found in the list's document has."""
        own = " ".join(hit.text for hit in self._hits if hit.name == found.hit.name)
        return found.asked(self._query) - found.name - telling_terms(own)

    def _best(self, lists: Sequence[_List], least: float) -> Quoted | None:
        by_text = {
            "\n".join(line.text for line in found.lines): found for found in lists[:_LISTS_SCORED]
        }
        texts = [found.hit.model_copy(update={"text": text}) for text, found in by_text.items()]
        ranked = rerank(self._tools.reranker, self._query, texts)
        if not ranked or ranked[0].score < least:
            return None
        best = by_text[ranked[0].text]
        # The reranker cannot tell a recipe's ingredients from its steps.
        twins = [
            by_text[hit.text]
            for hit in ranked[1:2]
            if hit.name == best.hit.name and ranked[0].score - hit.score < _TOO_CLOSE
        ]
        both = sorted([best, *twins], key=lambda f: (f.hit.place or 0, f.items[0].start))
        lines = [line for found in both for line in found.lines]
        return whole(lines, "the section" if best.is_section else "the list")


def _form(line: Quote) -> object:
    """What a list's items have in common. None, for a line that is no item."""
    if line.table:
        return line.table.number if line.table.total_rows <= _MOST_ROWS else None
    if marker := _MARKER.match(line.text):
        return marker.lastgroup
    if is_heading(line) or len(line.text) > _LONGEST_ITEM or line.text.endswith(":"):
        return None
    if len(sentence_spans(line.text)) > 1:
        return None
    return "sentence" if line.text.endswith((".", "。")) else "phrase"


def _lists(lines: Sequence[Quote]) -> Iterator[_List]:
    for at, line in enumerate(lines[:-1]):
        form = _form(lines[at + 1])
        if is_heading(line) and not is_heading(lines[at + 1]):
            yield _List(line, list(lines[at + 1 :]), is_section=True)
        is_caption = len(line.text) <= _LONGEST_LEAD and _form(line) == "phrase"
        is_marked = form not in ("phrase", "sentence")
        leads = line.text.endswith((":", "：")) or is_heading(line) or (is_caption and is_marked)
        if form is None or line.row or not leads:
            continue
        items: list[Quote] = []
        for item in lines[at + 1 :]:
            if _form(item) != form:
                # In "a; b; and c." only the last item has a full stop.
                if items and re.search(r"(?:[;,]| and| or)$", items[-1].text):
                    items.append(item)
                break
            items.append(item)
        if len(items) > 1:
            start = sentence_spans(line.text)[-1][0]
            yield _List(Quote(line.hit, line.start + start, line.end), items)
