"""Visits every chosen document, and sets the findings out as a table with a row for each."""

import re
from functools import partial

from pydantic import Field

from core.engine.agent.caps import Meter, Metered
from core.engine.check.judge.second_opinion import with_second_opinions
from core.engine.citations.claims import claims_in
from core.engine.citations.ledger import Ledger, cited_passages_only, hits_of
from core.engine.citations.markers import literal
from core.engine.citations.replies import clean_reply
from core.engine.citations.table_context import scale_of_claim
from core.engine.walk.quoting import Quote, claim_quoting, sentences_of
from core.engine.walk.tools import Tools
from core.errors import BudgetSpent, ModelFailed
from core.jobs.steps import AT_ONCE
from core.llm import Model
from core.retrieval.relevance import relevance, rerank
from core.retrieval.terms import language_of, query_terms, terms
from core.store.library import documents, passages
from core.types import (
    Claim,
    Hit,
    Notice,
    Noticed,
    Row,
    Source,
    SourcesFound,
    Status,
    Step,
    StepTaken,
    coded,
)
from core.types.answers import READ_DOCUMENT
from core.wording import counted
from core.workflows.research.planning import prompt
from core.workflows.research.report import Report, any_stands
from core.workflows.research.table_requests import TableRequest
from core.workflows.research.writing import contained, fitting, messages_for, output_for

ROW_TOKENS = 2000
_PASSAGES = 6
_SENTENCES_RANKED = 8
# On the reranker's scale.
_PLAINLY_RELEVANT, _LEAST_RELEVANCE = 2.0, -7.0
_BARE_REPLY = re.compile(r"\W*(?:yes|no|none|n/a)\W*", re.IGNORECASE)
# "It does not allow pets" is a finding. These say only that the document is silent.
_SILENCE = re.compile(
    r"(?:\bnot|n['’]t|\bnever) (?:\w+ly )?(?:mention|say|state|discuss|specif|address|refer)"
    r"|\bno (?:\w+ )?(?:mention|reference|information)\b|\bsays? nothing\b"
    r"|(?:\bnot|n['’]t) \w+ (?:any )?(?:\w+ )?(?:information|mention|reference)"
    r"|^\W*(?:no\W+)?it does(?: not|n['’]t)\W*$",
    re.IGNORECASE,
)
_GOES_ON = re.compile(r".\b(?:but|although|though|while|yet)\b|;", re.IGNORECASE)
_REMOVED = "A document was removed while the table was being made."

_NOTHING, _NOT_VISITED = "Nothing found.", "Not read."
_GROWTH = 1.1
_WITHHELD = "Withheld: it did not pass the check."


class Visit(Metered, Noticed):
    """The document is source 1 of its claims. A visit that a cap prevented is not `made`."""

    made: bool = False
    source: Source | None = None
    claims: list[Claim] = Field(default_factory=list)
    error: str | None = None
    over_budget: bool = False


def visit(document_id: int, request: TableRequest, tools: Tools) -> Visit:
    hits = _passages(document_id, request.topic, tools)
    if not (hits or documents.by_id(tools.db, [document_id])):
        return Visit(notices=[Notice("document", _REMOVED)])
    ledger, notices = Ledger(), list[Notice]()
    try:
        if hits and tools.writer:
            claims = _written(request, hits, ledger, tools, tools.writer, notices)
        else:
            claims = [
                claim_quoting(q, ledger, request.topic) for q in _quoted(request, hits, tools)
            ]
    except ModelFailed as error:
        return Visit(error=str(error), over_budget=isinstance(error, BudgetSpent))
    source = cited_passages_only(ledger.sources, claims)[0] if claims else None
    return Visit(made=True, source=source, claims=claims, notices=notices)


def _passages(document_id: int, topic: str, tools: Tools) -> list[Hit]:
    """A model gets a short document whole, and a longer one's opening after its best passages."""
    if tools.collection is None:
        return []
    hits = tools.retriever.search(tools.collection, topic, _PASSAGES, [document_id])
    if not tools.writer:
        return hits
    opening = passages.of_document(tools.db, document_id)[: _PASSAGES - len(hits) + 1]
    ranked = rerank(tools.reranker, topic, hits) if len(hits) == _PASSAGES else hits
    return ranked + [hit for hit in opening if all(hit.text != other.text for other in hits)]


def _written(
    request: TableRequest,
    hits: list[Hit],
    ledger: Ledger,
    tools: Tools,
    model: Model,
    notices: list[Notice],
) -> list[Claim]:
    asking = prompt("row").format(question=request.question)
    messages = messages_for(asking, fitting(hits, asking, ROW_TOKENS, model), ledger)
    reply = model.complete(messages, purpose="row", max_output=output_for(model))
    if reply.cut_off:
        notices.append(Notice("cut_off", "A row is cut off at the model's output limit."))
    text = contained(clean_reply(reply.text, ledger.numbers))
    claims = [claim for claim in claims_in(text) if states_something(claim)]
    ledger.locate(claims)
    # Only its own document may support a row, or a finding could stand beside the wrong name.
    verifier = tools.verifier(ledger.sources)
    claims = [verifier.check(text, claim) for claim in claims]
    if tools.judge:
        claims, more = with_second_opinions(text, claims, ledger.sources, tools.judge)
        notices += coded("second_opinion", more)
    return claims


def states_something(claim: Claim) -> bool:
    """In a row, "the document does not mention it" is the lack of a finding, cited or not."""
    silent = _SILENCE.search(claim.text) and not _GOES_ON.search(claim.text)
    return not (silent or _BARE_REPLY.fullmatch(claim.text))


def _quoted(request: TableRequest, hits: list[Hit], tools: Tools) -> list[Quote]:
    if not hits:
        return []
    language = language_of(hits[0].text)
    topics = [set(query_terms(each, [language])) for each in request.alternatives]

    def share(quote: Quote) -> float:
        words = set(terms(f"{quote.hit.heading.split(' > ')[-1]} {quote.text}", language))
        return max(len(topic & words) / max(len(topic), 1) for topic in topics)

    quotes = sorted((q for hit in hits for q in sentences_of(hit)), key=share, reverse=True)
    quotes = quotes[:_SENTENCES_RANKED]
    scores = relevance(tools.reranker, request.topic, [quote.text for quote in quotes], language)
    # A mention has all the words. A comparison's wording is seldom the document's own.
    enough = 1.0 if request.mentions else 0.5
    fitting_quotes = [
        (score + 6 * share(quote), quote)
        for quote, score in zip(quotes, scores, strict=True)
        if share(quote) == 1
        or score >= _PLAINLY_RELEVANT
        or (share(quote) >= enough and score >= _LEAST_RELEVANCE)
    ]
    return [max(fitting_quotes, key=lambda pair: pair[0])[1]] if fitting_quotes else []


class Table:
    def __init__(self, request: TableRequest, tools: Tools, meter: Meter) -> None:
        self._request, self._tools, self._meter = request, tools, meter
        self.report, self.ledger = Report(tools.emit), Ledger()
        self.rows: list[Row] = []
        self.steps: list[Step] = []
        self.notices: list[Notice] = []
        self.error: ModelFailed | None = None
        self.withheld = self.unread = self._rows_withheld = 0

    def fill(self, documents: list[tuple[int, str]]) -> None:
        self.report.paragraph("| Document | Finding |\n|---|---|")
        given_up, shown = False, 0
        for start in range(0, len(documents), AT_ONCE):
            batch = documents[start : start + AT_ONCE]
            if given_up or not self._may_visit(len(batch)):
                for _, name in batch:
                    self._add_row(name, Visit())
                continue
            self._tools.emit(Status(text=f"Reading document {start + 1} of {len(documents)}"))
            works = {
                f"row {number}": partial(visit, document, self._request, self._tools)
                for number, (document, _) in enumerate(batch, start + 1)
            }
            visits = self._meter.together(Visit, works)
            for (_, name), made in zip(batch, visits, strict=True):
                self._add_row(name, made)
                number, found = len(self.steps) + 1, len(made.source.passages) if made.source else 0
                step = Step(
                    number=number, tool=READ_DOCUMENT, input=name, results=found, error=made.error
                )
                self.steps.append(step)
                self._tools.emit(StepTaken(**dict(step)))
            given_up = all(made.error for made in visits)
            # Each event carries all the sources so far, so a long table is sent ever less often.
            if len(self.rows) >= shown * _GROWTH:
                shown = len(self.rows)
                self._tools.emit(SourcesFound(sources=self.ledger.sources).model_copy(deep=True))
                self.report.show()

    def summing_up(self) -> str:
        """A finding that failed the check is shown, but not counted as found."""
        claims = self.report.claims
        stated = [[claims[place] for place in row.claims] for row in self.rows if row.claims]
        found = sum(map(any_stands, stated))
        failed = len(stated) - found + self._rows_withheld
        parts = [f"Found in {found:,} of {counted(len(self.rows), 'document')}."]
        parts += [f"{counted(failed, 'finding')} did not pass the check."] if failed else []
        parts += [f"{counted(self.unread, 'document')} could not be read."] if self.unread else []
        return " ".join(parts)

    def _may_visit(self, count: int) -> bool:
        if model := self._tools.writer:
            read, written = count * (ROW_TOKENS + 500), count * output_for(model)
            return self._meter.allows(model.estimate(count, read, written))
        return not self._meter.reached

    def _add_row(self, name: str, made: Visit) -> None:
        report, claims = self.report, made.claims
        if self._tools.strict:
            claims = [claim for claim in claims if claim.verdict == "supported"]
            self.withheld += len(made.claims) - len(claims)
        self.notices += made.notices
        if made.error:
            self.error = (BudgetSpent if made.over_budget else ModelFailed)(made.error)
        known = made.made and (claims or not made.claims)
        row = Row(document=name, found=bool(claims) if known else None)
        self.unread += not made.made
        self.rows.append(row)
        report.add(f"\n| {literal(name)} |")
        if made.source and claims:
            refs = [self.ledger.add(hit) for hit in hits_of([made.source])]
            row.n, row.finding = refs[0].n, " ".join(claim.text for claim in claims)
            for claim in claims:
                row.claims.append(len(report.claims))
                report.add(" ")
                report.add(*self._in_cell(claim, row.n))
                report.mark(report.claims[-1])
        else:
            self._rows_withheld += bool(made.claims)
            row.finding = _WITHHELD if made.claims else _NOTHING if made.made else _NOT_VISITED
            report.add(f" {row.finding}")
        report.add(" |")

    def _in_cell(self, claim: Claim, n: int) -> tuple[str, list[Claim]]:
        """The claim's words, and the claim citing its document's number in the whole report."""
        claim = claim.model_copy(deep=True)
        for ref in (*claim.passages, *claim.spans, *claim.operands):
            ref.n = n
        scale = scale_of_claim(claim, self.ledger.sources[n - 1 : n])
        words = f"“{literal(claim.text)}”" + (f" — {literal(str(scale))}" if scale else "")
        if self._tools.writer:
            words = re.sub(r"\\?\|", r"\\|", " ".join(claim.text.split()))
        text = f"{words} [{n}]"
        claim.citations, claim.cited_as, claim.start, claim.end = [n], None, 0, len(text)
        claim.passages = claim.passages or [self.ledger.add(hits_of(self.ledger.sources[-1:])[0])]
        return text, [claim]
