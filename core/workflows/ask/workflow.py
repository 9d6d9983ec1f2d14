"""The walk from a question to its outcome: gather passages, write, and keep the evidence."""

from collections.abc import Iterator, Sequence
from functools import partial

from core.encoders.traffic import traffic
from core.engine.citations.delimiting import as_source
from core.engine.citations.ledger import Ledger, as_kept, cited_passages_only, hits_of
from core.engine.walk import checking, tables, writing
from core.engine.walk.conversation import Query, cited_earlier, searched_turns, standalone_query
from core.engine.walk.gather import Gathered
from core.engine.walk.looking import Writer
from core.engine.walk.outcome import (
    decline,
    described,
    link_claims,
    note_failure,
)
from core.engine.walk.reading import Reading
from core.engine.walk.small_talk import small_talk_reply
from core.engine.walk.tools import Tools
from core.errors import SourcebookError
from core.jobs.steps import Working
from core.llm import Model
from core.types import (
    Answer,
    Event,
    Finished,
    Hit,
    Question,
    SourcesFound,
    Token,
    Turn,
)
from core.web.urls import is_wanted, with_bare_domains
from core.workflows.ask import condensing, extractive, suggestions, summary
from core.workflows.ask.central import central_quotes
from core.workflows.ask.retold import as_put_to_the_writer, retold_turns


def ask(question: Question, turns: Sequence[Turn], tools: Tools) -> Iterator[Event]:
    """Ends in exactly one `Finished`. A failure keeps whatever was found before it."""
    run = _Run(question, searched_turns(turns or retold_turns(question.earlier), tools.db), tools)
    try:
        yield from run.walk()
    except SourcebookError as error:
        note_failure(run.answer, error)
    yield Finished(**dict(run.answer))


def answer_from(question: Question, found: Gathered, tools: Tools) -> Working[Answer]:
    """Ask's walk after its search, for a caller that has gathered the passages itself."""
    run = _Run(question, [], tools)
    run.answer.query = question.text
    yield from run.answer_from(found)
    return run.answer


class _Run:
    def __init__(self, question: Question, turns: list[Turn], tools: Tools) -> None:
        self.question, self.turns, self.tools = question, turns, tools
        self.reading: Reading | None = None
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
        self.tools.require_documents()
        with traffic.question():
            find = self._find_subject
            subject = yield from self.tools.steps.run("subject", summary.Subject, find)
            found = None if subject.documents else (yield from self._search())
        yield from self.answer_from(found) if found else self._summarise(subject)

    def _find_subject(self) -> Working[summary.Subject]:
        yield from ()
        if self.question.scope == "web":
            return summary.Subject()
        return summary.requested_documents(self.question.text, self.turns, self.tools)

    def _search(self) -> Working[Gathered]:
        answer, tools, question = self.answer, self.tools, self.question
        rewrite = partial(standalone_query, question.text, self.turns, tools.small)
        query = yield from tools.steps.run("rewrite", Query, rewrite)
        answer.query = query.text
        answer.notices += query.notices
        reports = [turn.answer for turn in self.turns if turn.answer.kind == "report"]
        pages = [s for report in reports[-1:] for s in report.sources if not s.document_id]
        pages = [
            page for page in pages if is_wanted(page.url or "", with_bare_domains(question.web))
        ]
        if tools.writer is None:
            search = partial(extractive.search, query.text, question, tools, pages)
            found = yield from tools.steps.run("gather", Gathered, search)
            # With its spelling mended.
            answer.query = found.searches[0].query if found.searches else answer.query
            return found
        room = writing.room_for_sources(as_put_to_the_writer(question), self.turns, tools.writer)
        cited = cited_earlier(self.turns, question, tools)
        reading = Reading(query.text, question, tools, tools.writer, room, cited, pages)
        found = yield from reading.gathered()
        self.reading = None if found.is_whole or question.depth == "quick" else reading
        return found

    def answer_from(self, found: Gathered) -> Iterator[Event]:
        answer, tools, text = self.answer, self.tools, as_put_to_the_writer(self.question)
        answer.searches, answer.images = found.searches, found.images
        answer.notices += found.notices
        look = partial(tables.look_at_tables, answer.query, self.question, found, tools)
        tabled = yield from tools.steps.run("tables", tables.Tabled, look)
        if tabled.result:
            yield from tables.state(answer, tabled.result, tools.db)
            return
        if tools.writer and found.hits:
            # Room is kept for the longest that the warning can be.
            worst = tables.warned(text, tables.partly_seen(tabled.tables, found.hits, always=True))
            room = writing.room_for_sources(worst, self.turns, tools.writer)
            hits = writing.fit(found.hits, room, tools.writer)
            warned = tables.warned(text, tables.partly_seen(tabled.tables, hits))
            yield from self._write(warned, hits, tools.writer)
            answer.notices += tables.partly_seen(tabled.tables, hits_of(answer.sources))
        elif tools.writer:
            yield from decline(answer, [], self.question.scope, tools.db)
        else:
            yield from extractive.answer_from(answer, self.question, found, tabled, tools)
        if answer.status == "answered":
            yield from self._suggest(found.hits + found.nearby)

    def _summarise(self, subject: summary.Subject) -> Iterator[Event]:
        answer, model, text = self.answer, self.tools.writer, as_put_to_the_writer(self.question)
        room = writing.room_for_sources(text, self.turns, model) if model else 0
        covered = subject.documents[: condensing.most_documents(room) if model else None]
        hits = [hit for document in covered for hit in document]
        names = ", ".join(document[0].name for document in covered)
        answer.query = f"Summary of {', '.join(d[0].title or d[0].name for d in covered)}"
        answer.notices.append(f"This summarises {names}. Name a document to summarise another.")
        if subject.asked_for > len(covered):
            answer.notices.append(
                f"Only {len(covered)} of the {subject.asked_for:,} documents were summarised. "
                "Choose the others and ask again."
            )
        if model is None:
            each = max(2, 5 // len(covered))
            quotes = [quote for d in covered for quote in central_quotes(d, each)]
            yield from extractive.quote(answer, quotes, [], self.tools)
        else:
            shown = yield from condensing.condense(hits, room, model, self.tools.steps)
            yield from self._write_summary(text, Ledger(hits), shown, model)
        yield from self._suggest(hits[:: max(1, len(hits) // 8)])

    def _write(self, question: str, hits: list[Hit], model: Model) -> Iterator[Event]:
        opening = partial(writing.messages_for, question, self.turns, model)
        writer = Writer(self.answer, hits, opening, model, self.tools, self.reading)
        written = yield from writer.write()
        yield from self._check(written, writer.ledger, announce=True)

    def _write_summary(
        self, question: str, ledger: Ledger, notes: list[Hit], model: Model
    ) -> Iterator[Event]:
        """The model reads `notes`, and the ledger holds entire documents."""
        answer, sources = self.answer, described(self.tools.db, ledger.sources)
        answer.sources = cited_passages_only(sources, [])
        yield SourcesFound(sources=answer.sources, searches=answer.searches)
        quoted = [
            as_source(source, [hit for hit in notes if hit.document_id == source.document_id])
            for source in sources
        ]
        messages = writing.messages_for(question, self.turns, model, quoted)

        # Until the end, the page has only the opening of a whole document to show as evidence.
        def work() -> Working[writing.Written]:
            stream = writing.write(messages, ledger.numbers, model)
            return checking.unspoken(stream) if self.tools.strict else stream

        written = yield from self.tools.steps.run("write", writing.Written, work)
        yield from self._check(written, ledger, announce=False)
        answer.sources = cited_passages_only(ledger.sources, answer.claims)

    def _check(self, written: writing.Written, ledger: Ledger, announce: bool) -> Iterator[Event]:
        answer = self.answer
        answer.text = written.text
        answer.notices += [writing.CUT_OFF] if written.cut_off else []
        link_claims(answer, ledger)
        yield from checking.check_answer(answer, ledger, self.tools, announce=announce)
        if self.tools.strict:
            checking.withhold_failures(answer)
            yield Token(text=answer.text)

    def _suggest(self, hits: list[Hit]) -> Iterator[Event]:
        answer, model = self.answer, self.tools.small
        if model and self.question.suggest:
            cited = hits_of(s for s in as_kept(answer).sources if s.n in _cited(answer))
            work = partial(suggestions.from_model, answer.query, cited or hits, model)
            found = yield from self.tools.steps.run("suggest", suggestions.Suggestions, work)
            answer.suggestions = found.questions
        else:
            answer.suggestions = suggestions.without_model(answer, hits, self.tools)


def _cited(answer: Answer) -> set[int]:
    return {n for claim in answer.claims for n in claim.citations}
