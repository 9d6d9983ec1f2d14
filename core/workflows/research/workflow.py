"""The walk from a question to a report: plan, gather, write, check, and say what is missing."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from core.engine.agent.caps import Meter
from core.engine.citations.ledger import Ledger
from core.engine.citations.markers import literal
from core.engine.walk import checking
from core.engine.walk.conversation import Query, searched_turns, standalone_query
from core.engine.walk.outcome import failed, merged, opening, places_searched, shown, updated
from core.engine.walk.quoting import claim_quoting
from core.engine.walk.tools import Tools
from core.errors import SourcebookError
from core.llm import Model
from core.types import (
    Answer,
    Estimate,
    Notice,
    PlanMade,
    ResearchQuestion,
    Token,
    Turn,
    Usage,
)
from core.web.urls import addresses_in
from core.wording import STOPPED_EARLY
from core.workflows.research import hops
from core.workflows.research.gathering import Evidence, gather_by_leads, gather_with_model
from core.workflows.research.instruments import Instruments
from core.workflows.research.outset import (
    Outset,
    cap_in_words,
    caps_of,
    outset_of,
    report_estimate,
    table_estimate,
    wanted_table,
)
from core.workflows.research.planning import Planned, make_plan
from core.workflows.research.report import Report, any_stands, closing
from core.workflows.research.table import Table
from core.workflows.research.table_requests import TableRequest
from core.workflows.research.writing import NOT_SEARCHED, NOTHING_FOUND, Writer, require_room

QUOTATIONS = "These are quotations, word for word. No language model wrote or summed up anything."


def research(
    question: ResearchQuestion, turns: Sequence[Turn], tools: Tools, spent: Callable[[], Usage]
) -> Answer:
    """`spent` reads what the run's calls have used so far."""
    run = _Run(question, tools, spent)
    try:
        said = run.walk(searched_turns(turns, tools.db))
    except SourcebookError as error:
        return failed(run.known, error)
    return merged(run.known, said)


class _Run:
    """`known` is what the steps so far have settled, which a failure keeps."""

    def __init__(
        self, question: ResearchQuestion, tools: Tools, spent: Callable[[], Usage]
    ) -> None:
        self.question, self.tools = question, tools
        self.meter = Meter(caps_of(tools.settings), tools.steps, spent)
        self.known = updated(opening(question, tools), kind="report", query=question.text)

    def walk(self, turns: list[Turn]) -> Answer:
        tools, question = self.tools, self.question
        outset = tools.steps.run("outset", Outset, outset_of, question, tools)
        self.meter.caps = outset.caps
        if request := wanted_table(question):
            return self._tabulate(request, outset.listed)
        if tools.writer:
            require_room(question.text, tools.writer)
        if turns:
            query = tools.steps.run(
                "rewrite", Query, standalone_query, question.text, turns, tools.small, tools.emit
            )
            self._note(query.notices, query=query.text)
        planned = Planned(plan=question.plan or [])
        if not planned.plan:
            work = partial(make_plan, self.known.query, question.text, tools.writer, tools.emit)
            planned = tools.steps.run("plan", Planned, work)
        self._note(planned.notices)
        estimate = report_estimate(tools.writer, len(question.plan or []) or None)
        self._announce(planned.plan, estimate)
        evidence = self._gather(planned.plan)
        if not any((evidence.overall, *evidence.by_sub_question)):
            return self._no_evidence()
        if tools.writer:
            return self._write(evidence, tools.writer, outset.count)
        return self._quote(evidence, outset.count)

    def _note(self, notices: Sequence[Notice] = (), **fields: Any) -> None:
        self.known = updated(self.known, notices, **fields)

    def _announce(self, plan: list[str], estimate: Estimate) -> None:
        self._note(plan=plan, estimate=estimate)
        self.tools.emit(PlanMade(plan=plan, estimate=estimate))

    def _show_sources(self, ledger: Ledger) -> None:
        self._note(sources=shown(ledger, self.known.searches, self.tools))

    def _gather(self, plan: list[str]) -> Evidence:
        tools, question = self.tools, self.question
        user_text = " ".join([question.text, *(question.plan or [])])
        instruments = Instruments(question, user_text, tools, self.meter)
        if question.scope == "documents" and addresses_in(user_text):
            self._note(
                [Notice("scope", "Addresses are read only when the scope includes the web.")]
            )
        if model := tools.writer:
            evidence = gather_with_model(self.known.query, plan, instruments, model, tools.emit)
        else:
            evidence = gather_by_leads(plan, instruments, tools)
        uses, notices = instruments.toolbox.uses, list[Notice]()
        for use in uses:
            notices += use.result.notices
            if use.step.error and use.step.input in instruments.given:
                words = f"{use.step.input} could not be read. {use.step.error}"
                notices.append(Notice("search_failed", words))
        self._note(
            notices + evidence.notices + self._cap_notice("The search"),
            steps=[use.step for use in uses],
            searches=[s for use in uses if not use.step.repeated for s in use.result.searches],
        )
        return evidence

    def _cap_notice(self, what: str) -> list[Notice]:
        if cap := self.meter.reached:
            words = f"{what} stopped at {cap_in_words(cap, self.meter.caps)}"
            return [Notice("cap", f"{words}, so the report rests on what was found by then.")]
        return []

    def _no_evidence(self) -> Answer:
        searches, steps = self.known.searches, self.known.steps
        self._show_sources(Ledger())
        # With every search of a place failing, "nothing found" would claim more than is known.
        worked = {search.where for search in searches if not search.error}
        errors = [s.error for s in searches if s.error and s.where not in worked]
        errors += [] if searches else [step.error for step in steps if step.error]
        if errors:
            raise SourcebookError(errors[0])
        places = places_searched(searches) or "the pages that you named"
        text = f"No evidence was found, so there is no report. I searched {places}."
        self.tools.emit(Token(text=text))
        return Answer(status="declined", mode=self.tools.mode, text=text)

    def _write(self, evidence: Evidence, model: Model, library: int) -> Answer:
        tools = self.tools
        writer = Writer(self.known.query, evidence, tools, model)
        report = writer.report
        self._show_sources(writer.ledger)
        writer.write(self.known.plan)
        if not report.claims and writer.failure:
            raise writer.failure
        self._note(writer.notices)
        report.show()
        if not report.claims:
            text = "The passages that were found do not answer this, so there is no report."
            return Answer(status="declined", mode="model", text=text)
        writer.ledger.locate(report.claims)
        said = checking.checked(self._said(report), writer.ledger, tools)
        gaps = writer.gaps(said.claims)
        if tools.strict:
            said = checking.strictly(said, tools.emit)
        elif not any_stands(said.claims):
            said = updated(
                said, [Notice("unsupported", "No claim of this report passed the check.")]
            )
        return self._closed(said, gaps, library) if said.status == "answered" else said

    def _quote(self, evidence: Evidence, library: int) -> Answer:
        plan, report, gaps = self.known.plan, Report(self.tools.emit), []
        ledger = Ledger(hit for hits in evidence.by_sub_question for hit in hits)
        report.paragraph(f"*{QUOTATIONS}*")
        for place, (line, hits) in enumerate(zip(plan, evidence.by_sub_question, strict=True)):
            quotes = hops.trail_quotes(line, hits, self.tools.reranker) if hits else []
            if not quotes:
                why = NOT_SEARCHED if place in evidence.unsearched else NOTHING_FOUND
                gaps.append(f"{literal(line)} {why}")
                continue
            report.heading(line if len(plan) > 1 else "Quotations")
            for quote in quotes:
                claim = claim_quoting(quote, ledger, line)
                text = f"“{literal(quote.text)}”{literal(quote.scale)} [{claim.citations[0]}]"
                report.paragraph("> ")
                report.add(text, [claim.model_copy(update={"end": len(text)})])
        if not report.claims:
            return self._no_evidence()
        self._show_sources(ledger)
        report.show()
        return self._closed(self._said(report), gaps, library)

    def _said(self, report: Report) -> Answer:
        return Answer(
            status="answered" if report.claims else "declined",
            mode=self.tools.mode,
            text=report.text,
            claims=report.claims,
        )

    def _closed(self, said: Answer, gaps: list[str], library: int) -> Answer:
        # The cap may be a sum of money, so only the notice names it: the text can be shared.
        gaps = gaps + [STOPPED_EARLY] * bool(self.meter.reached)
        text = closing(merged(self.known, said), gaps, self.question.scope or "documents", library)
        self.tools.emit(Token(text=text))
        return updated(said, text=said.text + text)

    def _tabulate(self, request: TableRequest, chosen: list[tuple[int, str]]) -> Answer:
        table = Table(request, self.tools, self.meter)
        report = table.report
        self._announce([request.question], table_estimate(self.tools.writer, len(chosen)))
        if not self.tools.writer:
            report.paragraph(f"*{QUOTATIONS}*")
        table.fill(chosen)
        self._note(steps=table.steps, table=table.rows, withheld=table.withheld)
        self._show_sources(table.ledger)
        if table.error and table.unread == len(chosen):
            raise table.error
        self._note(table.notices + self._cap_notice("The reading"))
        if table.error:
            self._note([Notice("incomplete", f"Some documents were not read. {table.error}")])
        if self.question.scope == "both":
            words = "A table reads your documents alone, so the web was not searched."
            self._note([Notice("scope", words)])
        report.paragraph(f"*{table.summing_up()}*")
        if not chosen:
            report.text = "There are no documents to read. Add some first."
        report.show()
        return self._said(report)
