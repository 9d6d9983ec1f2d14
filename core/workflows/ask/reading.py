"""Chooses what a model reads: the right documents and whole tables, as far as a budget goes."""

from collections.abc import Sequence
from functools import cached_property, partial
from itertools import chain

from core.engine.delimiting import sections
from core.engine.ledger import hits_of
from core.engine.steps import Working
from core.llm import Model
from core.retrieval.filling import REACH, Budget, Lane, Surroundings, fill
from core.retrieval.naming import Group, with_years_apart
from core.retrieval.search import context_of, rank_pages
from core.retrieval.terms import language_of, query_terms, terms
from core.store import collections, passages
from core.store.passages import Card
from core.types import Hit, Question, Search, Source, Status
from core.workflows.ask import gather, queries
from core.workflows.ask.gather import Gathered
from core.workflows.ask.tools import Tools
from core.workflows.ask.writing import cost_of

BYTES_A_TOKEN = 4
# What a source's label adds to its first passage.
_LABEL_BYTES = 40
# Shares of the budget. A model that could plan its searches is likely to use the rest well.
_UNPLANNED, _PLANNED, _WHOLE, _CARRIED = 0.9, 0.7, 0.95, 0.2
_PLAIN_TOKENS = 4000
_QUICK_PASSAGES, _DEPTH = 8, 60
_MOST_LANES = 24
# Beside the searches that a model wrote, and for passages elsewhere that mention a named subject.
_OWN_WORDS, _ELSEWHERE = 0.6, 0.15
_EVIDENCE = 4
# A model can tell a near miss by itself, so only what is plainly off the subject is withheld.
_LEAST_SIMILARITY, _LEAST_WORDS = 0.25, 0.5
_PLAIN_SIMILARITY = 0.5
# No passage is so short that more than this many could be worth fetching to measure them.
_SHORTEST_PASSAGE = 150


def budget_of(room: int, tools: Tools, model: Model) -> Budget:
    """`room` is what the model's window leaves, by a count that errs high."""
    size = tools.settings.answer_context_tokens * BYTES_A_TOKEN

    def cost(hits: Sequence[Hit]) -> float:
        length = len(sections(hits).encode(errors="replace")) + _LABEL_BYTES
        return max(length / size, sum(cost_of(hit, model) for hit in hits) / max(room, 1))

    return Budget(cost)


class Reading:
    """One question's searches. `known` are web pages that an earlier report read."""

    def __init__(
        self,
        query: str,
        question: Question,
        tools: Tools,
        model: Model,
        room: int,
        known: Sequence[Source] = (),
    ) -> None:
        self._query, self._question, self._tools = query, question, tools
        self.budget = partial(budget_of, room, tools, model)
        self._known = [hits_of([source]) for source in known]
        self._searched: dict[tuple[str, Sequence[int] | None], list[Hit]] = {}

    def gathered(self, cited: Sequence[Hit]) -> Working[Gathered]:
        """`cited` are the passages that earlier turns rest on."""
        steps, small = self._tools.steps, self._tools.small
        found = yield from steps.run("gather", Gathered, partial(self._first, cited))
        if found.may_plan and small:
            plan = partial(self._plan, found.hits + found.nearby, small)
            planned = yield from steps.run("queries", queries.Planned, plan)
            more = partial(self._thoroughly, planned, found, cited)
            found = yield from steps.run("gather more", Gathered, more)
        return found

    def look_up(self, query: str, share: float, given: Sequence[Hit]) -> Gathered:
        """A search that the writer asked for, with only what it has not been `given`."""
        found, lanes, pages = Gathered(), list[Lane](), list[list[Hit]]()
        if self._question.scope != "web":
            lanes += self._lanes([(query, 1.0)], self._named(query) or self._groups, found)
        if self._question.scope != "documents":
            pages = gather.web_pages(query, self._question, self._tools, found)
            lanes += [self._web_lane(query, pages)]
        budget = self.budget()
        budget.take(given, up_to=float("inf"))
        had = len(budget.taken)
        fill(budget, lanes, self._around(lanes, pages), budget.spent + share)
        found.hits = budget.hits[had:]
        return found

    def _first(self, cited: Sequence[Hit]) -> Working[Gathered]:
        """All that is needed, if the question is quick or plain, or its documents are small."""
        question, found, lanes = self._question, Gathered(), list[Lane]()
        is_quick = question.depth == "quick"
        if question.scope != "web":
            yield Status(text="Searching your documents")
            lanes = self._own_lanes(found, is_quick)
            found.notices += gather.indexing_notices(self._tools)
        pages: list[list[Hit]] = []
        if question.scope != "documents":
            if question.scope == "web" and self._tools.documents is not None:
                found.notices.append(gather.ONLY_THE_WEB)
            yield Status(text="Searching the web")
            pages = gather.web_pages(self._query, question, self._tools, found) + self._known
            lanes.append(self._web_lane(self._query, pages))
        budget, evidence = self.budget(), [] if is_quick else self._plain_evidence(lanes)
        is_plain = bool(evidence)
        # The other searches add little to it.
        lanes = [Lane(evidence, _EVIDENCE), *lanes] if is_plain else lanes
        share = min(_PLAIN_TOKENS / self._tools.settings.answer_context_tokens, _UNPLANNED)
        leading = [hit for lane in lanes for hit in lane.hits[:1]]
        if is_quick:
            fill(budget, lanes, Surroundings(), _UNPLANNED)
            budget, best = self.budget(), budget.hits[:_QUICK_PASSAGES]
            budget.take(best)
        elif (whole := self._whole(lanes)) and budget.take(
            [*leading, *whole], share if is_plain and not self._tools.documents else _WHOLE
        ):
            found.is_whole = question.scope == "documents" and bool(self._tools.documents)
            fill(budget, lanes, Surroundings(chain(*pages)), self._left(budget, is_plain))
        else:
            found.may_plan = not is_plain and self._may_hold_more(lanes)
            fill(budget, lanes, self._around(lanes, pages), share if is_plain else _UNPLANNED)
        return _finished(found, budget, leading, cited)

    def _may_hold_more(self, lanes: Sequence[Lane]) -> bool:
        """If nothing is even near the question, only another language could hide the answer."""
        if self._question.scope == "web" or not (self._collection and self._cards):
            return False
        languages = self._tools.retriever.languages(self._collection)
        is_near = any(hit.document_id for lane in lanes for hit in lane.hits)
        return is_near or languages != [language_of(self._query)]

    def _left(self, budget: Budget, is_plain: bool) -> float:
        return budget.spent if is_plain else max(budget.spent, _UNPLANNED)

    def _plan(self, found: Sequence[Hit], model: Model) -> Working[queries.Planned]:
        """The list of documents opens with those that the question names or the search found."""
        cards, tools = self._cards, self._tools
        named = [key for group in self._groups if group.names for key in group.documents]
        likely = dict.fromkeys([*named, *(hit.document_id for hit in found), *cards])
        listed = [cards[key] for key in likely if key in cards]
        languages = tools.retriever.languages(self._collection) if self._collection else []
        return queries.plan_searches(self._query, listed, len(cards), languages, model)

    def _thoroughly(
        self, planned: queries.Planned, first: Gathered, cited: Sequence[Hit]
    ) -> Working[Gathered]:
        found = first.model_copy(deep=True, update={"needs_every_row": planned.every_row})
        found.notices += planned.notices
        if not planned.searches:
            return found
        lanes: list[Lane] = []
        for wanted in planned.searches:
            yield Status(text=f"Searching for “{wanted.query}”")
            chosen = tuple(key for key in wanted.documents if key in self._cards)
            groups = _fairly(chosen, self._groups) if chosen else self._groups
            lanes += self._lanes([(wanted.query, 1.0)], groups, found)
        own = self._own_lanes(Gathered())
        total = sum(lane.weight for lane in own) / sum(
            g.weight >= 1 for g in self._groups or [_ALL]
        )
        lanes += [Lane(lane.hits, _OWN_WORDS * lane.weight / total) for lane in own]
        # The web is not searched again: its passages, with their sections, keep their order.
        if from_web := [hit for hit in first.hits if not hit.document_id]:
            lanes.append(Lane(from_web, sum(lane.weight for lane in lanes) / 2))
        budget = self.budget()
        fill(budget, lanes, self._around(lanes, []), _PLANNED)
        return _finished(found, budget, [hit for lane in lanes for hit in lane.hits[:1]], cited)

    def _own_lanes(self, found: Gathered, is_quick: bool = False) -> list[Lane]:
        """Searches for the question's own words."""
        groups, query = self._groups, self._query
        sentences = queries.sentences_to_search(query)
        if is_quick:
            best = [key for group in groups if group.weight >= 1 for key in group.documents]
            groups, sentences = [Group(tuple(best))] if best else [], [(query, 1.0)]
        lanes = self._lanes(sentences, groups, found, query)
        names = {name for group in groups for name in group.names}
        own = {key for group in groups for key in group.documents}
        if names and (others := tuple(key for key in self._cards if key not in own)):
            wanted = [set(terms(name)) for name in names]
            hits = [
                hit
                for hit in self._search(query, others, found)
                if any(name <= set(terms(hit.text)) for name in wanted)
            ]
            lanes.append(Lane(hits, _ELSEWHERE))
        return lanes

    def _lanes(
        self,
        sentences: Sequence[tuple[str, float]],
        groups: Sequence[Group],
        found: Gathered,
        shown_as: str = "",
    ) -> list[Lane]:
        """A search for each sentence in each group, noted in `found` as one."""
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

    def _search(self, query: str, within: Sequence[int] | None, found: Gathered) -> list[Hit]:
        key = (query, None if within is None else tuple(within))
        if self._collection and key not in self._searched:
            notices: list[str] = []
            search = self._tools.retriever.search
            self._searched[key] = search(self._collection, query, _DEPTH, within, notices.append)
            found.notices += [notice for notice in notices if notice not in found.notices]
        return self._searched.get(key, [])

    def _web_lane(self, query: str, pages: Sequence[Sequence[Hit]]) -> Lane:
        hits = rank_pages(query, pages, self._tools.encoder, _DEPTH) if pages else []
        return Lane([hit for hit in hits if _bears_on(query, hit)])

    def _plain_evidence(self, lanes: Sequence[Lane]) -> list[Hit]:
        """The passages that have every word of a plain question, if its search leads with one.

        Such a question has one sentence and one subject. A row that it names comes first: prose
        can hold all of its words and not the figure.
        """
        best = [group for group in self._groups if group.weight >= 1]
        if len(best) > 1 or len(queries.sentences_to_search(self._query)) > 1:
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

    def _whole(self, lanes: Sequence[Lane]) -> list[Hit]:
        """The chosen or named documents, or those found in a small library, if they may fit."""
        if self._question.scope == "web":
            return []
        cards, tools = self._cards, self._tools
        most = tools.settings.answer_context_tokens * BYTES_A_TOKEN // _SHORTEST_PASSAGE
        named = [k for g in self._groups if g.names and g.weight >= 1 for k in g.documents]
        wanted = named or list(cards)
        if tools.documents and sum(card.passages for card in cards.values()) <= most // 4:
            wanted = list(cards)
        if sum(cards[key].passages for key in wanted) > most:
            return []
        if not (named or tools.documents):
            bearing = (hit.document_id for lane in lanes for hit in lane.hits)
            wanted = [key for key in dict.fromkeys(bearing) if key]
        return [hit for key in wanted for hit in passages.of_document(tools.db, key)]

    def _around(self, lanes: Sequence[Lane], pages: Sequence[Sequence[Hit]]) -> Surroundings:
        stored = [
            hit
            for lane in lanes
            for rank, hit in enumerate(lane.hits[: int(_DEPTH * min(lane.weight, 1))])
            if hit.document_id and (rank < REACH or _has_part_of_a_table(hit))
        ]
        near = passages.around(self._tools.db, stored, REACH) if stored else []
        return Surroundings([*near, *(hit for page in pages for hit in page)])

    def _named(self, query: str) -> list[Group]:
        if self._collection is None or self._question.scope == "web":
            return []
        return self._tools.retriever.named(self._collection, query, self._tools.documents)

    @cached_property
    def _groups(self) -> list[Group]:
        return self._named(self._query)

    @cached_property
    def _collection(self) -> collections.Collection | None:
        tools = self._tools
        return tools.collection and collections.current(tools.db, tools.collection.id)

    @cached_property
    def _cards(self) -> dict[int, Card]:
        """The documents that may be searched."""
        tools = self._tools
        cards = tools.retriever.cards(self._collection) if self._collection else {}
        chosen = tools.documents
        return cards if chosen is None else {key: cards[key] for key in chosen if key in cards}


_ALL = Group(())


def _finished(
    found: Gathered, budget: Budget, leading: Sequence[Hit], cited: Sequence[Hit]
) -> Gathered:
    """In a window too small for any passage, the best is kept, to be shortened."""
    up_to = min(budget.spent + _CARRIED, 1.0)
    for hit in cited:
        budget.take([hit], up_to)
    found.hits = budget.hits or list(leading[:1])
    return found


def _fairly(chosen: tuple[int, ...], groups: Sequence[Group]) -> list[Group]:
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


def _has_part_of_a_table(hit: Hit) -> bool:
    return any(len(table.rows) < table.total_rows <= 200 for table in hit.tables)


def _has_named_row(query: str, hit: Hit) -> bool:
    """A row whose label has the question's words, but for those of its title and columns."""
    for table in hit.tables:
        wanted = set(terms(query)).difference(terms(" ".join([hit.title, *table.columns])))
        if wanted and any(wanted <= set(terms(row.cells[0])) for row in table.rows):
            return True
    return False


def _bears_on(query: str, hit: Hit) -> bool:
    is_alike = (hit.similarity or 0) >= _LEAST_SIMILARITY
    return is_alike or _share_of_words(query, hit) >= _LEAST_WORDS


def _share_of_words(query: str, hit: Hit) -> float:
    text = f"{context_of(hit)}\n{hit.text}"
    language = language_of(hit.text)
    wanted = set(query_terms(query, [language]))
    return len(wanted.intersection(terms(text, language))) / max(len(wanted), 1)
