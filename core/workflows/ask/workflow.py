"""The walk from a question to its outcome: gather passages, write, and keep the evidence."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import Any

from core.encoders.traffic import traffic
from core.engine.citations.delimiting import as_source
from core.engine.citations.ledger import Ledger, as_kept, cited_passages_only, hits_of
from core.engine.walk import checking, writing
from core.engine.walk.answering import checked_reply, written_answer
from core.engine.walk.conversation import Query, cited_earlier, searched_turns, standalone_query
from core.engine.walk.gather import Gathered
from core.engine.walk.grid_questions import topic_of
from core.engine.walk.outcome import (
    described,
    failed,
    merged,
    opening,
    updated,
)
from core.engine.walk.reading import Reading
from core.engine.walk.small_talk import small_talk_reply
from core.engine.walk.subjects import carry_subject
from core.engine.walk.tools import Tools
from core.errors import SourcebookError
from core.llm import Model
from core.types import (
    Answer,
    Event,
    Hit,
    Notice,
    Question,
    SourcesFound,
    Token,
    Turn,
)
from core.types.answers import Exchange
from core.web.urls import is_wanted, with_bare_domains
from core.workflows.ask import extractive, suggestions, summary
from core.workflows.ask.summary import central_quotes

_TO_THE_GRID = "To have each document read on its own and given a row, make a grid in Research."


def ask(question: Question, turns: Sequence[Turn], tools: Tools) -> Answer:
    run = _Run(question, searched_turns(turns or retold_turns(question.earlier), tools.db), tools)
    try:
        return run.walk()
    except SourcebookError as error:
        return failed(run.known, error)


class _Run:
    """`known` is what the steps so far have settled, which a failure keeps."""

    def __init__(self, question: Question, turns: list[Turn], tools: Tools) -> None:
        def emit(event: Event) -> None:
            if isinstance(event, SourcesFound):
                self._note(sources=event.sources, searches=event.searches)
            tools.emit(event)

        self.question, self.turns, self.tools = question, turns, replace(tools, emit=emit)
        self.known = opening(question, tools)

    def walk(self) -> Answer:
        question, turns, tools = self.question, self.turns, self.tools
        if reply := small_talk_reply(question.text):
            tools.emit(SourcesFound(sources=[]))
            tools.emit(Token(text=reply))
            return updated(self.known, text=reply)
        tools.require_documents()
        with traffic.question():
            subject = tools.steps.run(
                "subject", summary.Subject, summary.requested_documents, question, turns, tools
            )
            found, reading = (None, None) if subject.documents else self._search()
        if found is None:
            return self._summary(subject)
        self._note(found.notices, searches=found.searches, images=found.images)
        query = self.known.query
        if tools.writer:
            said = written_answer(query, question, turns, found, tools, tools.writer, reading)
        else:
            said = extractive.quoted_answer(query, question, found, tools)
        said = updated(said, self._pointer_to_the_grid())
        return self._with_suggestions(merged(self.known, said), found.hits + found.nearby)

    def _pointer_to_the_grid(self) -> list[Notice]:
        tools, question = self.tools, self.question
        has_one = tools.documents is not None and len(tools.documents) < 2
        has_many = question.scope != "web" and tools.collection and not has_one
        return [Notice("grid", _TO_THE_GRID)] if has_many and topic_of(question.text) else []

    def _note(self, notices: Sequence[Notice] = (), **fields: Any) -> None:
        self.known = updated(self.known, notices, **fields)

    def _search(self) -> tuple[Gathered, Reading | None]:
        """What was found, and where the writer may look for more."""
        question, turns, tools = self.question, self.turns, self.tools
        query = tools.steps.run(
            "rewrite", Query, standalone_query, question.text, turns, tools.small, tools.emit
        )
        self._note(query.notices, query=query.text)
        reports = [turn.answer for turn in turns if turn.answer.kind == "report"]
        pages = [s for report in reports[-1:] for s in report.sources if not s.document_id]
        pages = [
            page for page in pages if is_wanted(page.url or "", with_bare_domains(question.web))
        ]
        if tools.writer is None:
            found = tools.steps.run(
                "gather", Gathered, extractive.search, query.text, question, tools, pages
            )
            # With its spelling mended.
            self._note(query=found.searches[0].query if found.searches else query.text)
            return found, None
        room = writing.room_for_sources(writing.as_put_to_the_writer(question), turns, tools.writer)
        cited = cited_earlier(turns, question, tools)
        reading = Reading(query.text, question, tools, tools.writer, room, cited, pages)
        found = reading.gathered()
        return found, None if found.is_whole or question.depth == "quick" else reading

    def _summary(self, subject: summary.Subject) -> Answer:
        model, text = self.tools.writer, writing.as_put_to_the_writer(self.question)
        room = writing.room_for_sources(text, self.turns, model) if model else 0
        covered = subject.documents[: summary.most_documents(room) if model else None]
        hits = [hit for document in covered for hit in document]
        names = ", ".join(document[0].name for document in covered)
        self._note(
            [Notice("scope", f"This summarises {names}. Name a document to summarise another.")],
            query=f"Summary of {', '.join(d[0].title or d[0].name for d in covered)}",
        )
        if subject.asked_for > len(covered):
            words = f"Only {len(covered)} of the {subject.asked_for:,} documents were summarised."
            self._note([Notice("partial", f"{words} Choose the others and ask again.")])
        if model is None:
            each = max(2, 5 // len(covered))
            quotes = [quote for d in covered for quote in central_quotes(d, each)]
            said = extractive.quotations(quotes, [], [], self.tools)
        else:
            notes = summary.condense(hits, room, model, self.tools)
            said = self._write_summary(text, Ledger(hits), notes, model)
        return self._with_suggestions(merged(self.known, said), hits[:: max(1, len(hits) // 8)])

    def _write_summary(
        self, question: str, ledger: Ledger, notes: list[Hit], model: Model
    ) -> Answer:
        """The model reads `notes`, and the ledger holds entire documents."""
        tools, sources = self.tools, described(self.tools.db, ledger.sources)
        tools.emit(SourcesFound(sources=cited_passages_only(sources, [])))
        quoted = [
            as_source(source, [hit for hit in notes if hit.document_id == source.document_id])
            for source in sources
        ]
        messages = writing.messages_for(question, self.turns, model, quoted)
        # Until the end, the page has only the opening of a whole document to show as evidence.
        emit = checking.unspoken(tools.emit) if tools.strict else tools.emit
        written = tools.steps.run(
            "write", writing.Written, writing.write, messages, ledger.numbers, model, emit
        )
        said = checked_reply(written, ledger, tools, announce=False)
        return updated(said, sources=cited_passages_only(ledger.sources, said.claims))

    def _with_suggestions(self, answer: Answer, hits: list[Hit]) -> Answer:
        tools, model = self.tools, self.tools.small
        if answer.status != "answered" or answer.computed:
            return answer
        if not (model and self.question.suggest):
            return updated(answer, suggestions=suggestions.without_model(answer, hits, tools))
        numbers = {n for claim in answer.claims for n in claim.citations}
        cited = hits_of(source for source in as_kept(answer).sources if source.n in numbers)
        work = partial(suggestions.from_model, answer.query, cited or hits, model, tools.emit)
        found = tools.steps.run("suggest", suggestions.Suggestions, work)
        return updated(answer, suggestions=found.questions)


def retold_turns(exchanges: Sequence[Exchange]) -> list[Turn]:
    """Their queries were not kept, so each question is made to stand alone by the one before."""
    turns: list[Turn] = []
    for exchange in exchanges:
        if small_talk_reply(exchange.question):
            continue
        asked = exchange.question
        query = carry_subject(asked, turns[-1].answer.query) if turns else asked
        answer = Answer(status="answered", mode="model", query=query, text=exchange.answer)
        turns.append(Turn(id="", question=asked, answer=answer, created_at=datetime.now(UTC)))
    return turns
