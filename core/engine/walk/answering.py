"""A model's checked answer from what was gathered. It may first ask for a search or a page."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints

from core.engine.agent.caps import Caps, Meter
from core.engine.agent.tool_loop import ToolLoop
from core.engine.agent.toolbox import Tool, Toolbox, ToolResult, Use
from core.engine.agent.transcript import Task
from core.engine.citations.delimiting import as_source
from core.engine.citations.ledger import Ledger, hits_of
from core.engine.walk import checking, tables, writing
from core.engine.walk.gather import Gathered
from core.engine.walk.outcome import declined, described, updated
from core.engine.walk.reading import Reading
from core.engine.walk.tools import Tools
from core.errors import BadInput, ModelFailed
from core.llm import Choice, Message, Model, ToolSpec
from core.retrieval.filling import Budget, key_of
from core.store.library import passages
from core.types import (
    Answer,
    Event,
    Hit,
    Notice,
    Question,
    Search,
    SourcesFound,
    Status,
    StepTaken,
    Turn,
)

MOST_LOOKS, MOST_ROUNDS = 6, 3
# Shares of the budget: what one search may bring, and the least that is worth another look.
_A_SEARCH, _LEAST_LEFT = 0.12, 0.04
# The tools' definitions and the model's calls take room that a smaller window needs for sources.
_SMALLEST_WINDOW = 12_000
_SEARCH = (
    "Search the sources again: the passages that you were given are only a part of them. If "
    "something that the answer needs is missing, call this before you write anything, and before "
    "you say that the sources do not say. Use the words that the wanted passage would hold, and "
    "name its document's subject and period."
)
_READ_PAGE = "Read one whole page of a source, such as the page that a passage refers to."
_CUT_OFF = Notice("cut_off", "The answer is cut off: the model reached its output limit.")
_NOTHING_NEW = "Nothing was found beyond the passages that you have."
_NO_ROOM = "There is no room for more passages."
_NOT_RUN = "This call was not run."
_FINISH = "No more searches can be made. Answer now, from the sources that you have."


class SearchArguments(BaseModel):
    query: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=400)]


class PageArguments(BaseModel):
    source: int = Field(description="The source's number.")
    page: int = Field(description="As in the (Page N) marks, which may differ from printed ones.")


def written_answer(
    query: str,
    question: Question,
    turns: Sequence[Turn],
    found: Gathered,
    tools: Tools,
    model: Model,
    reading: Reading | None = None,
) -> Answer:
    tabled = tools.steps.run(
        "tables", tables.Tabled, tables.look_at_tables, query, question, found, tools
    )
    if tabled.result:
        return tables.stated(tabled.result, found.searches, tools)
    if not found.hits:
        return declined(query, found.searches, question.scope, tools)
    text = writing.as_put_to_the_writer(question)
    # Room is kept for the longest that the warning can be.
    worst = tables.warned(text, tables.partly_seen(tabled.tables, found.hits, always=True))
    hits = writing.fit(found.hits, writing.room_for_sources(worst, turns, model), model)
    warned = tables.warned(text, tables.partly_seen(tabled.tables, hits))
    opening = partial(writing.messages_for, warned, turns, model)
    writer = Writer(hits, found.searches, opening, model, tools, reading)
    answer = checked_reply(writer.write(), writer.ledger, tools)
    sources = writer.ledger.sources
    notices = writer.notices + tables.partly_seen(tabled.tables, hits_of(sources))
    return updated(answer, notices, sources=sources, searches=writer.searches)


def checked_reply(
    written: writing.Written, ledger: Ledger, tools: Tools, *, announce: bool = True
) -> Answer:
    answer = updated(checking.unchecked(written.text, ledger), [_CUT_OFF] * written.cut_off)
    answer = checking.checked(answer, ledger, tools, announce=announce)
    return checking.strictly(answer, tools.emit) if tools.strict else answer


class Writer(ToolLoop):
    """Earlier messages are never rewritten, so that a provider's cache and reasoning stay valid.

    `messages_for` makes the first prompt from the sources' texts. With no `reading`, the writer
    has nothing to look in.
    """

    def __init__(
        self,
        hits: Sequence[Hit],
        searches: Sequence[Search],
        messages_for: Callable[[list[str]], list[Message]],
        model: Model,
        tools: Tools,
        reading: Reading | None,
    ) -> None:
        self.searches, self.notices = list(searches), list[Notice]()
        self._tools, self._told = tools, 0
        self._written: writing.Written | None = None
        reading = reading if model.window >= _SMALLEST_WINDOW else None
        self._budget = reading.budget_after(hits) if reading else None
        offered = []
        if reading and self._budget:
            search = partial(_search, reading, self._budget)
            offered.append(Tool(ToolSpec("search", _SEARCH, SearchArguments), search))
            if any(hit.document_id and hit.page for hit in hits):
                offered.append(Tool(ToolSpec("read_page", _READ_PAGE, PageArguments), self._page))
        toolbox = Toolbox(offered, Meter(Caps(steps=MOST_LOOKS), tools.steps), self._announce)
        super().__init__(model, toolbox, purpose="answer", most_rounds=MOST_ROUNDS)
        self._messages = messages_for(self._quoted(hits))

    def write(self) -> writing.Written:
        self.run([task := Task("", "")])
        if self._written is None:
            self._tell(task)
            self._messages.append({"role": "user", "content": _FINISH})
            self._written = self._turn([])
            if self._written.text.startswith('{"tool"'):
                raise ModelFailed("The model kept asking for searches, and wrote no answer.")
        return self._written

    def _choose(self, tasks: list[Task]) -> list[tuple[Task, Choice]]:
        [task] = tasks
        self._tell(task)
        has_room = self._budget and self._budget.spent <= 1 - _LEAST_LEFT
        if task.exchanges and not has_room:
            return []
        self._rounds += 1
        written = self._turn(self._toolbox.specs if has_room else [])
        if written.choice:
            return [(task, written.choice)]
        self._written, task.ended = written, "answered"
        return []

    def _turn(self, offered: Sequence[ToolSpec]) -> writing.Written:
        # Copies, since the ledger's own grow with each look.
        sources = [s.model_copy(update={"passages": list(s.passages)}) for s in self.ledger.sources]
        self._tools.emit(SourcesFound(sources=sources, searches=self.searches))

        def work() -> writing.Written:
            with checking.checked_behind(self._tools.emit, self._tools, sources) as emit:
                numbers = self.ledger.numbers
                return writing.write(self._messages, numbers, self._model, emit, offered)

        return self._tools.steps.run("write", writing.Written, work)

    def _announce(self, step: Event) -> None:
        if isinstance(step, StepTaken):
            doing = f"Searching again for “{step.input}”" if step.tool == "search" else None
            self._tools.emit(Status(text=doing or "Reading a page"))

    def _quoted(self, hits: Sequence[Hit]) -> list[str]:
        known, by_number = len(self.ledger), dict[int, list[Hit]]()
        for hit in hits:
            by_number.setdefault(self.ledger.add(hit).n, []).append(hit)
        described(self._tools.db, self.ledger.sources[known:])
        return [as_source(s, by_number[s.n]) for s in self.ledger.sources if s.n in by_number]

    def _tell(self, task: Task) -> None:
        """Add the calls that the model has not yet heard of, with their results."""
        for exchange in task.exchanges[self._told :]:
            choice, uses = exchange.choice, exchange.uses
            texts = [self._result(use, len(uses) - at) for at, use in enumerate(uses)]
            texts += [_NOT_RUN] * (len(choice.calls) - len(texts))
            self._messages += [choice.message, *self._model.results(choice, texts)]
        self._told = len(task.exchanges)

    def _result(self, use: Use, calls_left: int) -> str:
        result, budget = use.result, self._budget
        if not use.step.repeated:
            self.searches += result.searches
            self.notices += result.notices
        if result.error or budget is None:
            return f"Error: {result.error}"
        unseen = [hit for hit in result.hits if key_of(hit) not in budget.taken]
        up_to = budget.spent + (1 - budget.spent) / calls_left
        new = [hit for hit in unseen if budget.take([hit], up_to)]
        parts = self._quoted(new) + [_NO_ROOM] * (len(new) < len(unseen))
        return "\n\n".join(parts) or _NOTHING_NEW

    def _page(self, arguments: PageArguments) -> ToolResult:
        source = next((s for s in self.ledger.sources if s.n == arguments.source), None)
        if source is None or source.document_id is None:
            raise BadInput("No document has that source number.")
        hits = passages.on_pages(self._tools.db, source.document_id, arguments.page, arguments.page)
        if not hits:
            raise BadInput("That source has no text on such a page.")
        search = Search(
            where="documents", query=source.name, results=len(hits), page=arguments.page
        )
        return ToolResult(hits=hits, searches=[search])


def _search(reading: Reading, budget: Budget, arguments: SearchArguments) -> ToolResult:
    found = reading.look_up(arguments.query, _A_SEARCH, budget.hits)
    error = next((search.error for search in found.searches if search.error), None)
    return ToolResult(
        hits=found.hits,
        searches=found.searches,
        notices=found.notices,
        error=None if found.hits else error,
    )
