"""The walk from a question to its outcome: gather passages, write, and keep the evidence."""

from collections.abc import Generator, Iterator, Sequence
from functools import partial

from pydantic import BaseModel

from core.engine.citations import split_claims
from core.engine.ledger import Ledger, cited_passages_only
from core.engine.steps import Working
from core.errors import SourcebookError
from core.llm import Model
from core.types import Answer, Event, Finished, Hit, Question, Search, SourcesFound, Token, Turn
from core.workflows.ask import quoting, suggestions, summary, writing
from core.workflows.ask.conversation import Query, searched_turns, standalone_query
from core.workflows.ask.gather import Gathered, gather
from core.workflows.ask.small_talk import small_talk_reply
from core.workflows.ask.tools import Tools

_PROVIDER_NAMES = {"tavily": "Tavily", "searxng": "SearXNG", "duckduckgo": "DuckDuckGo"}


class _Subject(BaseModel):
    """The documents to summarise, each as its passages."""

    documents: list[list[Hit]]


def ask(question: Question, turns: Sequence[Turn], tools: Tools) -> Iterator[Event]:
    """Ends in exactly one `Finished`. A failure keeps whatever was found before it."""
    run = _Run(question, searched_turns(turns), tools)
    try:
        yield from run.walk()
    except SourcebookError as error:
        answer = run.answer
        answer.status, answer.error, answer.text, answer.claims = "failed", str(error), "", []
    yield Finished(**dict(run.answer))


def link_claims(answer: Answer, ledger: Ledger) -> None:
    """List the sentences of a model's text, each with the passages that it cites."""
    claims = split_claims(answer.text)
    answer.claims = [claim for claim in claims if not writing.says_sources_are_silent(claim)]
    if claims and not answer.claims:
        answer.status = "declined"
    ledger.locate(answer.claims)


class _Run:
    def __init__(self, question: Question, turns: list[Turn], tools: Tools) -> None:
        self.question, self.turns, self.tools = question, turns, tools
        self.answer = Answer(
            status="answered",
            mode="model" if tools.writer else "extractive",
            thread_id=question.thread_id or "",
            model=tools.writer.name if tools.writer else None,
            documents=question.documents,
        )

    def walk(self) -> Iterator[Event]:
        if reply := small_talk_reply(self.question.text):
            self.answer.text = reply
            yield SourcesFound(sources=[])
            yield Token(text=reply)
            return
        subject = yield from self.tools.steps.run("subject", _Subject, self._find_subject)
        if subject.documents:
            yield from self._summarise(subject.documents)
        else:
            yield from self._search_and_answer()

    def _find_subject(self) -> Working[_Subject]:
        yield from ()
        if self.question.scope == "web":
            return _Subject(documents=[])
        return _Subject(
            documents=summary.requested_documents(self.question.text, self.turns, self.tools)
        )

    def _search_and_answer(self) -> Iterator[Event]:
        answer, tools, text = self.answer, self.tools, self.question.text
        rewrite = partial(standalone_query, text, self.turns, tools.small)
        query = yield from tools.steps.run("rewrite", Query, rewrite)
        answer.query = query.text
        search = partial(gather, query.text, self.question, tools)
        found = yield from tools.steps.run("gather", Gathered, search)
        answer.searches, answer.images = found.searches, found.images
        answer.notices += query.notices + found.notices
        if tools.writer and found.hits:
            room = writing.room_for_sources(text, self.turns, tools.writer)
            yield from self._write(
                Ledger(writing.fit(found.hits, room, tools.writer)), tools.writer
            )
        elif found.hits and (quotes := quoting.best_quotes(tools.reranker, query.text, found.hits)):
            yield from self._quote(quotes, found.hits)
        else:
            yield from self._decline()
        if answer.status == "answered":
            yield from self._suggest(found.hits + found.nearby)

    def _summarise(self, documents: list[list[Hit]]) -> Iterator[Event]:
        answer, model = self.answer, self.tools.writer
        hits = [hit for document in documents for hit in document]
        names = ", ".join(document[0].name for document in documents)
        answer.query = f"Summary of {', '.join(d[0].title or d[0].name for d in documents)}"
        answer.notices.append(f"This summarises {names}. Name a document to summarise another.")
        if model is None:
            each = max(2, 5 // len(documents))
            quotes = [quote for d in documents for quote in summary.central_quotes(d, each)]
            yield from self._quote(quotes, [])
        else:
            room = writing.room_for_sources(self.question.text, self.turns, model)
            shown = hits
            if sum(writing.cost_of(hit, model) for hit in hits) > room:
                shown = yield from self._notes_on(hits, room, model)
            yield from self._write(Ledger(hits), model, Ledger(shown))
        yield from self._suggest(hits[:: max(1, len(hits) // 8)])

    def _notes_on(
        self, hits: list[Hit], room: int, model: Model
    ) -> Generator[Event, None, list[Hit]]:
        parts = summary.in_parts(hits, room, model)
        most = max(1, min(summary.MOST_PARTS, room // 100))
        if len(parts) > most:
            self.answer.notices.append(
                f"The text is {len(parts)} times the model's window, so the summary draws on "
                f"{most} evenly spaced parts of it."
            )
            parts = [parts[len(parts) * index // most] for index in range(most)]
        # A document none of whose parts was chosen must still keep its place in the numbering.
        notes = list(
            {hit.document_id: hit.model_copy(update={"text": ""}) for hit in hits}.values()
        )
        for number, part in enumerate(parts, 1):
            label, tokens = f"part {number} of {len(parts)}", room // len(parts) - 30
            work = partial(summary.take_notes, part, label, tokens, model)
            written = yield from self.tools.steps.run("notes", writing.Written, work)
            notes.append(part[0].model_copy(update={"text": written.text}))
        return [note.model_copy(update={"heading": ""}) for note in notes]

    def _write(self, ledger: Ledger, model: Model, digest: Ledger | None = None) -> Iterator[Event]:
        """With `digest`, the model reads that, and the ledger holds entire documents."""
        answer = self.answer
        answer.sources = cited_passages_only(ledger.sources, []) if digest else ledger.sources
        yield SourcesFound(sources=answer.sources, searches=answer.searches)
        read = (digest or ledger).sources
        messages = writing.messages_for(self.question.text, read, self.turns, model)
        work = partial(writing.write, messages, ledger.numbers, model)
        written = yield from self.tools.steps.run("write", writing.Written, work)
        answer.text = written.text
        answer.notices += [writing.CUT_OFF] if written.cut_off else []
        link_claims(answer, ledger)
        if digest:
            answer.sources = cited_passages_only(ledger.sources, answer.claims)

    def _quote(self, quotes: list[quoting.Quote], others: list[Hit]) -> Iterator[Event]:
        answer, ledger = self.answer, Ledger()
        answer.text, answer.claims = quoting.as_text(quotes, ledger)
        for hit in others:
            ledger.add(hit)
        answer.sources = ledger.sources
        yield SourcesFound(sources=answer.sources, searches=answer.searches)
        yield Token(text=answer.text)

    def _decline(self) -> Iterator[Event]:
        answer = self.answer
        yield SourcesFound(sources=[], searches=answer.searches)
        # With a search missing, "the sources do not say" would claim more than is known.
        if failed := next((search.error for search in answer.searches if search.error), None):
            answer.notices.remove(failed)
            raise SourcebookError(failed)
        answer.status = "declined"
        places = " and ".join(_place(search) for search in answer.searches)
        answer.text = (
            f"The sources do not hold the answer. I searched {places} for “{answer.query}”."
        )
        if self.question.scope == "documents" and not answer.searches[0].results:
            answer.notices.append("Nothing matched. Add documents, or search the web as well.")
        yield Token(text=answer.text)

    def _suggest(self, hits: list[Hit]) -> Iterator[Event]:
        answer, model = self.answer, self.tools.small
        if model and self.question.suggest:
            work = partial(suggestions.from_model, answer.query, hits, model)
            found = yield from self.tools.steps.run("suggest", suggestions.Suggestions, work)
            answer.suggestions = found.questions
        else:
            answer.suggestions = suggestions.from_topics(answer.query, hits)


def _place(search: Search) -> str:
    if search.where == "documents":
        return "your documents"
    return f"the web ({_PROVIDER_NAMES.get(search.where, search.where)})"
