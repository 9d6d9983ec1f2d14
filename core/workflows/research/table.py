"""Visits every chosen document, and sets the findings out as a table with a row for each."""

import re
from functools import partial

from core.engine.agent.caps import Meter
from core.engine.citations.ledger import Ledger, hits_of
from core.engine.citations.markers import literal
from core.engine.citations.table_context import scale_of_claim
from core.engine.walk.tools import Tools
from core.errors import BudgetSpent, ModelFailed
from core.jobs.steps import AT_ONCE
from core.types import Claim, Notice, Row, SourcesFound, Status, Step, StepTaken
from core.types.answers import READ_DOCUMENT
from core.wording import counted
from core.workflows.research.report import Report, any_stands
from core.workflows.research.rows import ROW_TOKENS, Visit, visit
from core.workflows.research.table_requests import TableRequest
from core.workflows.research.writing import output_for

_NOTHING, _NOT_VISITED = "Nothing found.", "Not read."
_GROWTH = 1.1
_WITHHELD = "Withheld: it did not pass the check."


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
