"""One question's searches, as lanes: one for each group of named documents, and one for the web."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain

from core.engine.walk.gather import DocumentSearch, Gathered
from core.engine.walk.named_cells import match_row
from core.engine.walk.queries import Wanted, sentences_to_search
from core.engine.walk.tools import Tools
from core.retrieval.filling import REACH, Lane, Surroundings
from core.retrieval.naming import Group
from core.retrieval.search import context_of, rank_pages
from core.retrieval.terms import language_of, query_terms, terms
from core.store.library import collections, passages
from core.store.library.passages import Card
from core.text.numbering import pages_in
from core.text.periods import with_years_apart
from core.types import Hit, Question, Search

_DEPTH, _MOST_LANES = 60, 24
_ELSEWHERE, _LEADING = 0.15, 5
# A model can tell a near miss by itself, so only what is plainly off the subject is withheld.
_LEAST_SIMILARITY, _LEAST_WORDS = 0.25, 0.5
_PLAIN_SIMILARITY = 0.5
# A longer table does not fit within reach of a hit.
_LONGEST_TABLE = 200
_MOST_PAGES = 20
_ALL = Group(())


class Searching:
    """Each search is noted in the `found` that it is given."""

    def __init__(self, query: str, question: Question, tools: Tools) -> None:
        self._query, self._question, self._tools = query, question, tools
        self._documents = DocumentSearch(tools)

    @cached_property
    def cards(self) -> dict[int, Card]:
        """The documents that may be searched."""
        chosen = self._tools.documents
        cards = self._tools.retriever.cards(self._collection) if self._collection else {}
        return cards if chosen is None else {key: cards[key] for key in chosen if key in cards}

    @cached_property
    def languages(self) -> list[str]:
        return self._tools.retriever.languages(self._collection) if self._collection else []

    @cached_property
    def groups(self) -> list[Group]:
        return self._named(self._query)

    def own_words(self, found: Gathered) -> list[Lane]:
        lanes = self._lanes(sentences_to_search(self._query), self.groups, found, self._query)
        return [*lanes, self._elsewhere(self._query, self.groups, found)]

    def named_pages(self, lanes: Sequence[Lane]) -> list[Hit]:
        """The pages that the question asks for by number, of the document that leads its search."""
        pages = pages_in(self._query)
        leader = next((hit.document_id for lane in lanes for hit in lane.hits[:1]), None)
        if not (pages and pages.first > 0 and leader):
            return []
        last = min(pages.last, pages.first + _MOST_PAGES)
        return passages.on_pages(self._tools.db, leader, pages.first, last)

    def once(self, found: Gathered) -> list[Lane]:
        best = [group for group in self.groups if group.names and group.weight >= 1]
        documents = tuple(key for group in best for key in group.documents)
        groups = best if len(best) < 2 else [Group(documents)]
        return self._lanes([(self._query, 1.0)], groups, found)

    def planned(self, wanted: Wanted, found: Gathered) -> list[Lane]:
        chosen = tuple(key for key in wanted.documents if key in self.cards)
        if not chosen:
            return self.again(wanted.query, found)
        return self._lanes([(wanted.query, 1.0)], _by_subject(chosen, self.groups), found)

    def again(self, query: str, found: Gathered) -> list[Lane]:
        """A model's query, which may name other documents than the question does."""
        groups = self._named(query) or self.groups
        lanes = self._lanes([(query, 1.0)], groups, found)
        return [*lanes, self._elsewhere(query, groups, found)]

    def in_pages(self, query: str, pages: Sequence[Sequence[Hit]]) -> Lane:
        hits = rank_pages(query, pages, self._tools.encoder, _DEPTH) if pages else []
        return Lane([hit for hit in hits if _bears_on(query, hit)])

    def plain_evidence(self, lanes: Sequence[Lane]) -> list[Hit]:
        """The passages that have every word of a plain question, if its search leads with one.

        Such a question has one sentence and one subject. A row that it names comes first: prose
        can hold all of its words and not the figure.
        """
        best = [group for group in self.groups if group.weight >= 1]
        if len(best) > 1 or len(sentences_to_search(self._query)) > 1:
            return []
        query = with_years_apart(best[0].without_names(self._query) if best else self._query)
        leading = [lane.hits for lane in lanes if lane.weight >= 1]
        if not any(
            (hit.similarity or 0) >= _PLAIN_SIMILARITY and _share_of_words(query, hit) == 1
            for hits in leading
            for hit in hits[:2]
        ):
            return []
        complete = [hit for hit in chain(*leading) if _share_of_words(query, hit) == 1]
        return sorted(complete, key=lambda hit: not _has_named_row(query, hit))

    def around(self, lanes: Sequence[Lane], pages: Sequence[Sequence[Hit]] = ()) -> Surroundings:
        stored = [
            hit
            for lane in lanes
            for rank, hit in enumerate(lane.hits[: int(_DEPTH * min(lane.weight, 1))])
            if hit.document_id and (rank < REACH or _has_part_of_a_table(hit))
        ]
        near = passages.around(self._tools.db, stored, REACH) if stored else []
        return Surroundings(chain(near, *pages))

    def _lanes(
        self,
        sentences: Sequence[tuple[str, float]],
        groups: Sequence[Group],
        found: Gathered,
        shown_as: str = "",
    ) -> list[Lane]:
        """A search for each sentence in each group, shown as one."""
        pairs = [(group, *sentence) for group in groups or [_ALL] for sentence in sentences]
        pairs.sort(key=lambda pair: -pair[0].weight * pair[2])
        lanes = []
        for group, sentence, weight in pairs[:_MOST_LANES]:
            query = with_years_apart(group.without_names(sentence))
            hits = self._search(query, group.documents or self._tools.documents, found)
            # A user who picks or names the documents has said what is relevant.
            if not (self._tools.documents or (group.names and weight >= 1)):
                hits = [hit for hit in hits if _bears_on(query, hit)]
            lanes.append(Lane(hits, group.weight * weight))
        results = len({hit.place for lane in lanes for hit in lane.hits})
        search = Search(where="documents", query=shown_as or sentences[0][0], results=results)
        found.searches.append(search)
        return lanes

    def _elsewhere(self, query: str, groups: Sequence[Group], found: Gathered) -> Lane:
        """Passages of other documents that mention a named subject, or lead a search of them all.

        Not those of a look-alike, such as another organisation's report, which lead by chance.
        """
        names = [set(terms(name)) for group in groups for name in group.names]
        own = {key for group in groups for key in group.documents} & self.cards.keys()
        others = tuple(key for key in self.cards if key not in own) if names else ()
        if not others:
            return Lane([])
        named = [self.cards[key] for key in sorted(own)[:_MOST_LANES]]
        leading = [
            hit
            for hit in self._search(query, self._tools.documents, found)[:_LEADING]
            if hit.document_id not in own and (card := self.cards.get(hit.document_id or 0))
            if _bears_on(query, hit) and not any(_are_alike(card, each) for each in named)
        ]
        mentioning = [
            hit
            for hit in self._search(query, others, found)
            if any(name <= set(terms(hit.text)) for name in names)
        ]
        return Lane(leading + mentioning, _ELSEWHERE)

    def _search(self, query: str, within: Sequence[int] | None, found: Gathered) -> list[Hit]:
        return self._documents.search(query, _DEPTH, within, found) if self._collection else []

    def _named(self, query: str) -> list[Group]:
        tools, collection = self._tools, self._collection
        return tools.retriever.named(collection, query, tools.documents) if collection else []

    @property
    def _collection(self) -> collections.Collection | None:
        return None if self._question.scope == "web" else self._documents.collection


def _by_subject(chosen: tuple[int, ...], groups: Sequence[Group]) -> list[Group]:
    """The documents that a model chose for one search, parted by the subjects that are named."""
    parts = [
        Group(own, group.names)
        for group in groups
        if group.names and group.weight >= 1
        if (own := tuple(key for key in group.documents if key in chosen))
    ]
    if len(parts) < 2:
        return [Group(chosen)]
    rest = tuple(key for key in chosen if all(key not in part.documents for part in parts))
    return [*parts, Group(rest)] if rest else parts


def _are_alike(one: Card, other: Card) -> bool:
    if one.organisation and other.organisation:
        return one.organisation != other.organisation
    words, others = (set(terms(card.title or card.name)) for card in (one, other))
    return len(words & others) * 2 >= max(len(words), len(others))


def _has_part_of_a_table(hit: Hit) -> bool:
    return any(len(table.rows) < table.total_rows <= _LONGEST_TABLE for table in hit.tables)


def _has_named_row(query: str, hit: Hit) -> bool:
    matches = (match_row(query, hit, table, row) for table in hit.tables for row in table.rows)
    return any(match and not match.unmet for match in matches)


def _bears_on(query: str, hit: Hit) -> bool:
    """With no vector, its keywords are all that there is to go by."""
    is_alike = hit.similarity is None or hit.similarity >= _LEAST_SIMILARITY
    return is_alike or _share_of_words(query, hit) >= _LEAST_WORDS


def _share_of_words(query: str, hit: Hit) -> float:
    language = language_of(hit.text)
    wanted = set(query_terms(query, [language]))
    own = terms(f"{context_of(hit)}\n{hit.text}", language)
    return len(wanted.intersection(own)) / max(len(wanted), 1)
