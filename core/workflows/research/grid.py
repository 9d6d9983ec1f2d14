"""A grid: a row for each document and a cell for each column, with one model call a document."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from pydantic import BaseModel, Field

from core.documents.document import one_line
from core.engine.agent.caps import Meter
from core.engine.check.judge.rulings import ClaimNumber, Text
from core.engine.check.judge.second_opinion import with_second_opinions
from core.engine.citations.ledger import Ledger, cited_passages_only, hits_of
from core.engine.citations.markers import literal, without_markers
from core.engine.citations.table_context import scale_of_claim
from core.engine.walk.grid_questions import Topic, topic_of
from core.engine.walk.outcome import shown
from core.engine.walk.quoting import Quote, claim_quoting, read_in_context, sentences_of
from core.engine.walk.tools import Tools
from core.errors import ModelFailed
from core.jobs.steps import AT_ONCE
from core.llm import Model, total_estimate
from core.retrieval.relevance import relevance, rerank
from core.retrieval.terms import language_of, query_terms, terms
from core.store import threads
from core.store.library import passages
from core.types import (
    Answer,
    Cell,
    Claim,
    Estimate,
    Hit,
    Notice,
    ResearchQuestion,
    Row,
    RowsFilled,
    Source,
    Status,
    Step,
    StepTaken,
    coded,
)
from core.types.answers import READ_DOCUMENT
from core.wording import counted
from core.workflows.research.concluding import holds
from core.workflows.research.gathering import in_turns
from core.workflows.research.planning import prompt
from core.workflows.research.report import Part, Report, stands
from core.workflows.research.writing import (
    Attempt,
    attempt,
    fitting,
    judge_estimate,
    output_for,
    with_sources,
)

# Source tokens for a row, and more for each of its columns.
_ROW_TOKENS, _COLUMN_TOKENS = 2000, 2500
_PASSAGE_TOKENS, _RULE_TOKENS, _CELL_TOKENS = 330, 600, 80
_PASSAGES = 8
_SENTENCES_RANKED = 8
# On the reranker's scale, and then the span reader's.
_PLAINLY_RELEVANT, _LEAST_RELEVANCE = 2.0, -7.0
_LEAST_MARGIN = -4.0
_GROWTH = 1.1
_MOST_NAMED = 30
_REMOVED = "A document was removed while the grid was being made."
_FINDINGS = {
    "not_stated": "Nothing found.",
    "not_read": "Not read.",
    "withheld": "Withheld: it did not pass the check.",
}


class Listed(BaseModel):
    """A document as it stood when the run began."""

    id: int
    name: str
    passages: int
    version: int | None


class Extracted(BaseModel):
    column: ClaimNumber
    sentence: Text | None = None
    value: Text | None = None


class Cells(BaseModel):
    cells: list[Extracted]


class Filled(BaseModel):
    """With no claim, the document does not say."""

    value: str | None = None
    claim: Claim | None = None


class Visit(Attempt):
    """The cells that were read, by column. Their claims point into `source`."""

    cells: dict[str, Filled] = Field(default_factory=dict)
    source: Source | None = None
    partial: bool = False


@dataclass
class _Line:
    document: Listed
    missing: list[str]
    visits: list[Visit] = field(default_factory=list)


def _key(words: str) -> str:
    return one_line(words).casefold()


class Grid:
    """Making one finds the cells that the thread has already paid for."""

    def __init__(
        self,
        question: ResearchQuestion,
        columns: Sequence[str],
        documents: Sequence[Listed],
        tools: Tools,
    ) -> None:
        self._question, self._columns, self._tools = question.text, columns, tools
        self._lines = [_Line(document, list(columns)) for document in documents]
        self.ledger, self.table = Ledger(), Part()
        self.rows, self.steps, self.notices = list[Row](), list[Step](), list[Notice]()
        self.error: ModelFailed | None = None
        thread = threads.find(tools.db, tools.owner_id, question.thread_id or "")
        for turn in reversed(thread.turns if thread and question.reuse else []):
            if _key(turn.question) == _key(question.text):
                self._reuse(turn.answer)

    def _reuse(self, earlier: Answer) -> None:
        """Another question or model could fill the same column otherwise."""
        if earlier.model != (self._tools.writer and self._tools.writer.name):
            return
        rows = {row.version: row for row in earlier.table or [] if row.version}
        sources = {source.n: source for source in earlier.sources}
        for line in self._lines:
            if row := rows.get(line.document.version or 0):
                read = {_key(c.column): c for c in row.cells if c.status in ("found", "not_stated")}
                kept = Visit(source=sources.get(row.n or 0), partial=row.partial)
                for column in line.missing:
                    if cell := read.get(_key(column)):
                        claim = earlier.claims[cell.claims[0]] if cell.claims else None
                        kept.cells[column] = Filled(value=cell.value, claim=claim)
                line.missing = [column for column in line.missing if column not in kept.cells]
                line.visits += [kept] if kept.cells else []

    def estimate(self) -> Estimate:
        return self._cost(self._lines)

    def _cost(self, lines: Sequence[_Line]) -> Estimate:
        model, costs = self._tools.writer, []
        for line in lines:
            if model and (count := len(line.missing)):
                read = min(self._room(count), line.document.passages * _PASSAGE_TOKENS)
                costs.append(model.estimate(1, read + _RULE_TOKENS, count * _CELL_TOKENS))
                if self._tools.judge and self._tools.judge.every_claim:
                    costs.append(judge_estimate(self._tools, count))
        return total_estimate(costs) if costs else Estimate()

    def _room(self, columns: int) -> int:
        most = self._tools.settings.answer_context_tokens
        return min(_ROW_TOKENS + columns * _COLUMN_TOKENS, max(most, _ROW_TOKENS))

    def fill(self, report: Report, meter: Meter) -> None:
        tools, given_up, told = self._tools, False, 0
        self.table.add("| " + " | ".join(["Document", *map(literal, self._columns)]) + " |\n|---|")
        self.table.add("---|" * len(self._columns))
        report.parts.append(self.table)
        for start in range(0, len(self._lines), AT_ONCE):
            batch = self._lines[start : start + AT_ONCE]
            due = {f"row {n}": line for n, line in enumerate(batch, start + 1) if line.missing}
            if due and not given_up and meter.allows(self._cost(batch)):
                tools.emit(Status(text=f"Reading document {start + 1} of {len(self._lines)}"))
                works = {
                    name: partial(attempt, Visit, partial(self._visit, line))
                    for name, line in due.items()
                }
                visits = meter.together(Visit, works)
                for line, visit in zip(due.values(), visits, strict=True):
                    self._note(line, visit)
                given_up = len(visits) > 1 and all(visit.error for visit in visits)
            for line in batch:
                self._add_row(line)
            # Each event carries all the sources so far, so a long grid is sent ever less often.
            if len(self.rows) >= min(told * _GROWTH, len(self._lines)):
                shown(self.ledger, [], tools)
                report.show()
                tools.emit(RowsFilled(rows=self.rows[told:]))
                told = len(self.rows)

    def _note(self, line: _Line, visit: Visit) -> None:
        line.visits.append(visit)
        self.notices += visit.notices
        self.error = visit.failure or self.error
        step = Step(number=len(self.steps) + 1, tool=READ_DOCUMENT, input=line.document.name)
        step.results, step.error = len(visit.source.passages) if visit.source else 0, visit.error
        self.steps.append(step)
        self._tools.emit(StepTaken(**dict(step)))

    def _visit(self, line: _Line) -> Visit:
        ledger, model = Ledger(), self._tools.writer
        whole = passages.of_document(self._tools.db, line.document.id)
        if not whole:
            return Visit(notices=[Notice("document", _REMOVED)] * bool(line.document.passages))
        if model:
            visit = self._extract(line, whole, ledger, model)
        else:
            visit = Visit(cells={c: self._quote(line.document, c, ledger) for c in line.missing})
        if claims := [cell.claim for cell in visit.cells.values() if cell.claim]:
            [visit.source] = cited_passages_only(ledger.sources, claims)
        return visit

    def _best(self, document: Listed, column: str) -> list[Hit]:
        """The search and the reranker miss different passages, so they take turns."""
        found = self._search(document, column, 2 * _PASSAGES)
        return in_turns([rerank(self._tools.reranker, _as_question(column), found), found])

    def _search(self, document: Listed, words: str, most: int = _PASSAGES) -> list[Hit]:
        tools = self._tools
        assert tools.collection
        return tools.retriever.search(tools.collection, words, most, [document.id])

    def _extract(self, line: _Line, whole: list[Hit], ledger: Ledger, model: Model) -> Visit:
        """A short document is read whole. Of a long one, its opening and each column's best."""
        tools, columns, rules = self._tools, line.missing, prompt("row")
        listed = "\n".join(f"{number}. {column}" for number, column in enumerate(columns, 1))
        request = f"The grid is for this question: {self._question}\n\nColumns:\n{listed}"
        fixed = rules + request + str(Cells.model_json_schema())
        fit = partial(fitting, request=fixed, most=self._room(len(columns)), model=model)
        if is_partial := (hits := fit(whole)) != whole:
            general = whole[:1] + self._search(line.document, self._question)[:2]
            hits = fit(in_turns([*(self._best(line.document, c) for c in columns), general]))
        messages = with_sources(rules, request, hits, ledger, tools)
        reply = model.structured(messages, Cells, purpose="row", max_output=output_for(model))
        # A column that the model passed over stays unread.
        cells = {
            columns[cell.column - 1]: _filled(columns[cell.column - 1], cell)
            for cell in reply.cells
            if 0 < cell.column <= len(columns)
        }
        stated = [cell for cell in cells.values() if cell.claim]
        claims, notices = [cell.claim for cell in stated if cell.claim], list[str]()
        ledger.locate(claims)
        # Only its own document may support a cell, or a value could stand beside the wrong name.
        claims = tools.verifier(ledger.sources).check_all("", claims)
        if tools.judge:
            claims, notices = with_second_opinions("", claims, ledger.sources, tools.judge)
        for cell, claim in zip(stated, claims, strict=True):
            cell.claim = claim
        return Visit(cells=cells, partial=is_partial, notices=coded("second_opinion", notices))

    def _quote(self, document: Listed, column: str, ledger: Ledger) -> Filled:
        tools = self._tools
        asked = topic_of(self._question)
        topic = asked if asked and _key(asked.words) == _key(column) else Topic(column)
        if not (quote := _best_sentence(topic, self._search(document, column), tools)):
            return Filled()
        claim, value = claim_quoting(quote, ledger, column), quote.text
        if quote.row:
            value = "; ".join(quote.hit.text[span.start : span.end] for span in claim.spans)
        elif not topic.is_mention and language_of(quote.hit.text) == "en":
            [span] = read_in_context(tools.reader, _as_question(column), [quote])
            value = quote.hit.text[span.start : span.end] if span.margin > _LEAST_MARGIN else value
        scale = scale_of_claim(claim, ledger.sources)
        return Filled(value=one_line(value + (f" — {scale}" if scale else "")), claim=claim)

    def _add_row(self, line: _Line) -> None:
        document, table = line.document, self.table
        row = Row(document=document.name, version=document.version)
        row.partial = any(visit.partial for visit in line.visits)
        table.add(f"\n| {literal(document.name)} |")
        for column in self._columns:
            cell = Cell(column=column)
            visit = next((each for each in line.visits if column in each.cells), None)
            filled = visit.cells[column] if visit else None
            table.add(" ")
            if filled and not filled.claim:
                cell.status = "not_stated"
            elif visit and visit.source and filled and (claim := filled.claim):
                if self._tools.strict and claim.verdict != "supported":
                    cell.status = "withheld"
                else:
                    cell.status, cell.value, cell.claims = (
                        "found",
                        filled.value,
                        [len(table.claims)],
                    )
                    words = literal(filled.value or "")
                    claim = self._registered(claim, visit.source)
                    table.cite(words if self._tools.writer else f"“{words}”", claim)
                    row.n = claim.citations[0]
            table.add(" |" if cell.claims else f"{row.shown(cell, self._tools.mode)} |")
            row.cells.append(cell)
        row.claims = [place for cell in row.cells for place in cell.claims]
        state = min((cell.status for cell in row.cells), key=lambda each: each == "not_stated")
        row.found = True if row.claims else False if state == "not_stated" else None
        row.finding = " ".join(table.claims[at].text for at in row.claims) or _FINDINGS[state]
        self.rows.append(row)

    def _registered(self, claim: Claim, source: Source) -> Claim:
        """The claim, citing its document by its number in the whole grid."""
        claim, hits = claim.model_copy(deep=True), hits_of([source])
        refs = {id(ref): ref for ref in (*claim.passages, *claim.spans, *claim.operands)}
        for ref in refs.values():
            placed = self.ledger.add(hits[ref.index])
            ref.n, ref.index = placed.n, placed.index
        claim.passages = claim.passages or [self.ledger.add(hits[0])]
        claim.citations, claim.cited_as = [claim.passages[0].n], None
        return claim

    def count(self, status: str) -> int:
        return sum(cell.status == status for row in self.rows for cell in row.cells)

    def summing_up(self) -> list[Part]:
        """A value that failed the check is shown, but not counted as found."""
        claims, total = self.table.claims, counted(len(self.rows), "document")
        found = sum(any(stands(claims[at]) for at in row.claims) for row in self.rows)
        failed = sum(not stands(claim) for claim in claims) + self.count("withheld")
        unread = sum(any(c.status == "not_read" for c in row.cells) for row in self.rows)
        counts = [f"Found in {found:,} of {total}."]
        counts += [f"{counted(failed, 'finding')} did not pass the check."] if failed else []
        counts += [f"{counted(unread, 'document')} could not be read."] if unread else []
        silent = [literal(row.document) for row in self.rows if row.found is False]
        named = ""
        # So that "which do not…" is answered as plainly as "which do…".
        if len(self._columns) == 1 and silent:
            rest = [f"and {len(silent) - _MOST_NAMED:,} more"] if silent[_MOST_NAMED:] else []
            names = ", ".join(silent[:_MOST_NAMED] + rest)
            named = f"**Nothing on “{literal(self._columns[0])}” was found in:** {names}"
        return [Part(named), Part(f"*{' '.join(counts)}*")]

    def doubts(self) -> list[Notice]:
        """What keeps an empty cell from being the document's last word."""
        rows = [row for row in self.rows if any(c.status == "not_stated" for c in row.cells)]
        if not (count := sum(row.partial for row in rows)):
            return []
        words = (
            f"Of {counted(count, 'long document')}, only the passages that best match each column "
            "were read. What was not found there may stand elsewhere."
        )
        return [Notice("partial", words)]


def _as_question(column: str) -> str:
    """The local models were trained on questions."""
    return column if column.endswith("?") else f"What is the {column}?"


def _filled(column: str, cell: Extracted) -> Filled:
    if not (value := one_line(cell.value or "")):
        return Filled()
    sentence = one_line(without_markers(cell.sentence or ""))
    # The verdict stands beside the value, so what the sentence leaves out of it is checked too.
    text = sentence if holds(sentence, value) else f"{sentence} {column}: {value}.".strip()
    return Filled(value=value, claim=Claim(text=text, citations=[1]))


def _best_sentence(topic: Topic, hits: list[Hit], tools: Tools) -> Quote | None:
    if not hits:
        return None
    language = language_of(hits[0].text)
    wanted = [set(query_terms(each, [language])) for each in re.split(r",? or ", topic.words)]

    def share(quote: Quote) -> float:
        words = set(terms(f"{quote.hit.heading.split(' > ')[-1]} {quote.text}", language))
        return max(len(each & words) / max(len(each), 1) for each in wanted)

    quotes = sorted((q for hit in hits for q in sentences_of(hit)), key=share, reverse=True)
    quotes = quotes[:_SENTENCES_RANKED]
    scores = relevance(tools.reranker, topic.words, [quote.text for quote in quotes], language)
    # A mention has all the words. A column's wording is seldom the document's own.
    enough = 1.0 if topic.is_mention else 0.5
    fitting_quotes = [
        (score + 6 * share(quote), quote)
        for quote, score in zip(quotes, scores, strict=True)
        if share(quote) == 1
        or score >= _PLAINLY_RELEVANT
        or (share(quote) >= enough and score >= _LEAST_RELEVANCE)
    ]
    return max(fitting_quotes, key=lambda pair: pair[0])[1] if fitting_quotes else None
