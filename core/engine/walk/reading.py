"""Decides how much a model reads: a few passages, whole documents, or all that a budget holds."""

import math
from collections.abc import Collection, Sequence

from core.engine.citations.delimiting import label_line, sections
from core.engine.citations.ledger import hits_of
from core.engine.walk import gather, queries
from core.engine.walk.gather import Gathered
from core.engine.walk.searching import Searching
from core.engine.walk.tools import Tools
from core.engine.walk.writing import cost_of
from core.llm import Model
from core.retrieval.filling import Budget, Lane, Surroundings, by_key, fill
from core.retrieval.terms import language_of
from core.store.library import passages
from core.types import Hit, Question, Source, Status

BYTES_A_TOKEN = 4
# The marks round a source.
_MARKS = "<source>\n[10] \n\n</source>\n\n"
# Shares of the budget. A model that could plan its searches is likely to use the rest well.
_UNPLANNED, _PLANNED, _WHOLE = 0.9, 0.7, 0.95
_CITED_EARLIER, _BESIDE_WHOLE = 0.2, 0.15
_PLAIN_TOKENS, _QUICK_PASSAGES = 4000, 8
# Weights beside a search's 1: the question's own words in a plan, and a plain question's evidence.
_OWN_WORDS, _EVIDENCE = 0.6, 4
# Passages are seldom shorter on average, so more than would fit at this length are not fetched.
_SHORT_PASSAGE = 300


class Reading:
    """What one answer's writer is given.

    `room` is what its window leaves for sources, `cited` are the passages that earlier turns rest
    on, and `known` are web pages that an earlier report read.
    """

    def __init__(
        self,
        query: str,
        question: Question,
        tools: Tools,
        model: Model,
        room: int,
        cited: Sequence[Hit] = (),
        known: Sequence[Source] = (),
    ) -> None:
        self._query, self._question, self._tools = query, question, tools
        self._model, self._room = model, max(room, 1)
        self._size = tools.settings.answer_context_tokens * BYTES_A_TOKEN
        self._searching = Searching(query, question, tools)
        self._known = [hits_of([source]) for source in known]
        self._cited = Budget(self._cost, self._label)
        for hit in cited:
            self._cited.take([hit], _CITED_EARLIER)

    def gathered(self) -> Gathered:
        steps, small = self._tools.steps, self._tools.small
        found = steps.run("gather", Gathered, self._first)
        if found.may_plan and small:
            planned = steps.run("queries", queries.Planned, self._plan, found.hits, small)
            found = steps.run("gather more", Gathered, self._more, planned, found)
        return found

    def budget_after(self, given: Sequence[Hit]) -> Budget:
        budget = Budget(self._cost, self._label)
        budget.take(given, up_to=math.inf)
        return budget

    def look_up(self, query: str, share: float, given: Sequence[Hit]) -> Gathered:
        """A search that the writer asked for, with only what it has not been `given`."""
        found, lanes, pages = Gathered(), list[Lane](), list[list[Hit]]()
        if self._question.scope != "web":
            lanes += self._searching.again(query, found)
        if self._question.scope != "documents":
            pages = gather.web_pages(query, self._question, self._tools, found)
            lanes.append(self._searching.in_pages(query, pages))
        budget = self.budget_after(given)
        had = len(budget.taken)
        fill(budget, lanes, self._searching.around(lanes, pages), budget.spent + share)
        found.hits = budget.hits[had:]
        return found

    def _first(self) -> Gathered:
        """All that is needed, if the question is quick or plain, or its documents are small."""
        question, searching, found = self._question, self._searching, Gathered()
        lanes, pages, is_quick = list[Lane](), list[list[Hit]](), question.depth == "quick"
        if question.scope != "web":
            gather.announce("documents", question, self._tools, found)
            lanes = searching.once(found) if is_quick else searching.own_words(found)
        if question.scope != "documents":
            gather.announce("web", question, self._tools, found)
            pages = gather.web_pages(self._query, question, self._tools, found) + self._known
            lanes.append(searching.in_pages(self._query, pages))
        budget = self._budget(lanes)
        if is_quick:
            fill(budget, lanes, Surroundings(), 1.0)
            return self._with(found, budget.hits[:_QUICK_PASSAGES], lanes)
        share = _UNPLANNED
        if evidence := searching.plain_evidence(lanes):
            lanes.insert(0, Lane(evidence, _EVIDENCE))
            share = min(budget.spent + _PLAIN_TOKENS * BYTES_A_TOKEN / self._size, share)
        is_small = self._may_fit(searching.cards)
        wanted = self._first_choice(lanes) if is_small else self._named()
        most = share if evidence and not self._tools.documents else _WHOLE
        if is_read := self._take_whole(budget, wanted, lanes, most / 2 if pages else most):
            share = share if pages else min(share, budget.spent + _BESIDE_WHOLE)
            found.is_whole = set(wanted) == searching.cards.keys() and question.scope == "documents"
        found.may_plan = not (evidence or (is_read and is_small)) and self._may_hold_more(lanes)
        if not found.is_whole:
            fill(budget, lanes, searching.around(lanes, pages), share)
        return self._with(found, budget.hits, lanes)

    def _named(self) -> list[int]:
        groups = (group for group in self._searching.groups if group.names and group.weight >= 1)
        return [key for group in groups for key in group.documents]

    def _first_choice(self, lanes: Sequence[Lane]) -> list[int]:
        """Of a small library: the chosen documents, else the named, else those that were found."""
        found = [hit.document_id for lane in lanes for hit in lane.hits if hit.document_id]
        return list(self._tools.documents or self._named() or found)

    def _may_fit(self, documents: Collection[int]) -> bool:
        cards = self._searching.cards
        count = sum(cards[key].passages for key in documents if key in cards)
        return 0 < count * _SHORT_PASSAGE <= self._size

    def _take_whole(
        self, budget: Budget, documents: Sequence[int], lanes: Sequence[Lane], up_to: float
    ) -> bool:
        keys = dict.fromkeys(documents)
        if not self._may_fit(keys):
            return False
        whole = [hit for key in keys for hit in passages.of_document(self._tools.db, key)]
        return budget.take([*_leading(lanes), *whole], up_to)

    def _may_hold_more(self, lanes: Sequence[Lane]) -> bool:
        """If nothing is even near the question, only another language could hide the answer."""
        is_near = any(hit.document_id for lane in lanes for hit in lane.hits)
        is_foreign = self._searching.languages != [language_of(self._query)]
        return bool(self._searching.cards) and (is_near or is_foreign)

    def _plan(self, found: Sequence[Hit], model: Model) -> queries.Planned:
        """The list of documents opens with those that the question names or the search found."""
        searching, cards = self._searching, self._searching.cards
        named = [key for group in searching.groups if group.names for key in group.documents]
        likely = dict.fromkeys([*named, *(hit.document_id for hit in found), *cards])
        listed = [cards[key] for key in likely if key in cards]
        self._tools.emit(Status(text="Choosing what to search for"))
        return queries.plan_searches(self._query, listed, searching.languages, model)

    def _more(self, planned: queries.Planned, first: Gathered) -> Gathered:
        found = first.model_copy(update={"needs_every_row": planned.every_row})
        found.searches, found.notices = list(first.searches), first.notices + planned.notices
        if not planned.searches:
            return found
        lanes: list[Lane] = []
        for wanted in planned.searches:
            self._tools.emit(Status(text=f"Searching for “{wanted.query}”"))
            lanes += self._searching.planned(wanted, found)
        own = self._searching.own_words(Gathered())
        lanes += [Lane(lane.hits, _OWN_WORDS * lane.weight) for lane in own]
        # The web is not searched again: its passages, with their sections, keep their order.
        if from_web := [hit for hit in first.hits if not hit.document_id]:
            lanes.append(Lane(from_web, sum(lane.weight for lane in lanes) / 2))
        budget, share = self._budget(own), _PLANNED
        chosen = [key for wanted in planned.searches for key in wanted.documents]
        if not from_web and self._take_whole(budget, [*self._named(), *chosen], lanes, _WHOLE):
            share = min(share, budget.spent + _BESIDE_WHOLE)
        fill(budget, lanes, self._searching.around(lanes), share)
        return self._with(found, budget.hits, lanes)

    def _budget(self, own: Sequence[Lane]) -> Budget:
        budget = Budget(self._cost, self._label, spent=self._cited.spent)
        for hit in self._searching.named_pages(own):
            budget.take([hit], _PLANNED)
        return budget

    def _with(self, found: Gathered, hits: list[Hit], lanes: Sequence[Lane]) -> Gathered:
        """In a window too small for any passage, the best is kept, to be shortened."""
        found.hits = list(by_key([*(hits or _leading(lanes)[:1]), *self._cited.hits]).values())
        return found

    def _cost(self, hits: Sequence[Hit]) -> float:
        """A share of the setting, or of the window by a count that errs high."""
        size = len(sections(hits).encode(errors="replace")) + len("\n\n")
        return max(size / self._size, sum(cost_of(hit, self._model) for hit in hits) / self._room)

    def _label(self, hit: Hit) -> float:
        card = self._searching.cards.get(hit.document_id or 0)
        facts = (card.organisation, card.period) if card else ("", "")
        label = _MARKS + label_line(hit.title, hit.name, *facts)
        size = len(label.encode(errors="replace"))
        return max(size / self._size, self._model.count(label) / self._room)


def _leading(lanes: Sequence[Lane]) -> list[Hit]:
    return [hit for lane in lanes for hit in lane.hits[:1]]
