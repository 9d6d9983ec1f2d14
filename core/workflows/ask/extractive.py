"""Ask with no language model: the search, and an answer made of quotations."""

from collections.abc import Iterator, Sequence

from core.engine.ledger import Ledger
from core.engine.steps import Working
from core.types import Answer, Event, Hit, Question, Source, SourcesFound, Token
from core.workflows.ask import quoting, tables
from core.workflows.ask.gather import Gathered, gather
from core.workflows.ask.outcome import decline, described
from core.workflows.ask.tools import Tools


def search(
    query: str, question: Question, tools: Tools, known: Sequence[Source] = ()
) -> Working[Gathered]:
    return gather(query, question, tools, known)


def answer_from(
    answer: Answer, question: Question, found: Gathered, tabled: tables.Tabled, tools: Tools
) -> Iterator[Event]:
    if found.hits and (
        quotes := quoting.best_quotes(tools.reranker, tools.reader, answer.query, found.hits)
    ):
        quoted = [each.hit.cut(each.start, each.end) for each in quotes]
        answer.notices += tables.partly_seen(tabled.tables, quoted)
        yield from quote(answer, quotes, found.hits, tools, answer.query)
    else:
        answer.notices += tables.partly_seen(tabled.tables, found.hits[:3])
        yield from decline(answer, found.hits[:3], question.scope, tools.db)


def quote(
    answer: Answer, quotes: list[quoting.Quote], others: list[Hit], tools: Tools, query: str = ""
) -> Iterator[Event]:
    ledger = Ledger()
    answer.text, answer.claims = quoting.as_text(quotes, ledger, query)
    for hit in others:
        ledger.add(hit)
    answer.sources = described(tools.db, ledger.sources)
    yield SourcesFound(sources=answer.sources, searches=answer.searches)
    yield Token(text=answer.text)
