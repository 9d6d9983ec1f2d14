"""The walk from a question to a report: plan, gather, write, check, and say what is missing."""

from collections.abc import Callable, Generator, Iterator, Sequence
from functools import partial

from core.engine.agent.caps import Meter
from core.engine.citations.ledger import Ledger
from core.engine.citations.markers import literal
from core.engine.walk import checking
from core.engine.walk.conversation import Query, searched_turns, standalone_query
from core.engine.walk.outcome import described, note_failure, places_searched
from core.engine.walk.quoting import claim_quoting
from core.engine.walk.tools import Tools
from core.errors import SourcebookError
from core.jobs.steps import Working
from core.llm import Model
from core.types import (
    Answer,
    Estimate,
    Event,
    Finished,
    PlanMade,
    ResearchQuestion,
    SourcesFound,
    Token,
    Turn,
    Usage,
)
from core.web.links import addresses_in
from core.workflows.research import costs, hops
from core.workflows.research.closing import closing
from core.workflows.research.gathering import Evidence, gather_by_leads, gather_with_model
from core.workflows.research.instruments import Instruments
from core.workflows.research.outset import Outset, outset_of, wanted_table
from core.workflows.research.planning import Planned, make_plan
from core.workflows.research.report import Report, any_stands
from core.workflows.research.table import Table
from core.workflows.research.table_requests import TableRequest
from core.workflows.research.writing import NOT_SEARCHED, NOTHING_FOUND, Writer, require_room

QUOTATIONS = "These are quotations, word for word. No language model wrote or summed up anything."


def research(
    question: ResearchQuestion, turns: Sequence[Turn], tools: Tools, spent: Callable[[], Usage]
) -> Iterator[Event]:
    """Ends in exactly one `Finished`. `spent` reads what the run's calls have used so far."""
    run = _Run(question, tools, spent)
    try:
        yield from run.walk(searched_turns(turns, tools.db))
    except SourcebookError as error:
        note_failure(run.answer, error)
    run.answer.notices = list(dict.fromkeys(run.answer.notices))
    yield Finished(**dict(run.answer))


class _Run:
    def __init__(
        self, question: ResearchQuestion, tools: Tools, spent: Callable[[], Usage]
    ) -> None:
        self.question, self.tools = question, tools
        self.meter = Meter(costs.caps_of(tools.settings), tools.steps, spent)
        self.answer = Answer(
            kind="report",
            status="answered",
            mode="model" if tools.writer else "extractive",
            thread_id=question.thread_id or "",
            model=tools.writer.name if tools.writer else None,
            documents=question.documents,
            query=question.text,
        )

    def walk(self, turns: list[Turn]) -> Iterator[Event]:
        answer, tools, question = self.answer, self.tools, self.question
        outset = yield from tools.steps.run("outset", Outset, self._set_out)
        self.meter.caps = outset.caps
        if request := wanted_table(question):
            yield from self._tabulate(request, outset.listed)
            return
        if tools.writer:
            require_room(question.text, tools.writer)
        if turns:
            rewrite = partial(standalone_query, question.text, turns, tools.small)
            query = yield from tools.steps.run("rewrite", Query, rewrite)
            answer.query, answer.notices = query.text, query.notices
        planned = Planned(plan=question.plan or [])
        if not planned.plan:
            work = partial(make_plan, answer.query, question.text, tools.writer)
            planned = yield from tools.steps.run("plan", Planned, work)
        answer.notices += planned.notices
        estimate = costs.report_estimate(tools.writer, len(question.plan or []) or None)
        yield self._announce(planned.plan, estimate)
        evidence = yield from self._gather()
        if not any((evidence.overall, *evidence.by_sub_question)):
            yield from self._decline()
        elif tools.writer:
            yield from self._write(evidence, tools.writer, outset.count)
        else:
            yield from self._quote(evidence, outset.count)

    def _set_out(self) -> Working[Outset]:
        yield from ()
        return outset_of(self.question, self.tools)

    def _announce(self, plan: list[str], estimate: Estimate) -> PlanMade:
        self.answer.plan, self.answer.estimate = plan, estimate
        return PlanMade(plan=plan, estimate=estimate)

    def _gather(self) -> Generator[Event, None, Evidence]:
        answer, tools, question = self.answer, self.tools, self.question
        user_text = " ".join([question.text, *(question.plan or [])])
        instruments = Instruments(question, user_text, tools, self.meter)
        if question.scope == "documents" and addresses_in(user_text):
            answer.notices.append("Addresses are read only when the scope includes the web.")
        if tools.writer:
            work = gather_with_model(answer.query, answer.plan, instruments, tools.writer)
        else:
            work = gather_by_leads(answer.plan, instruments, tools)
        evidence = yield from work
        for use in instruments.toolbox.uses:
            answer.steps.append(use.step)
            if not use.step.repeated:
                answer.searches += use.result.searches
                answer.notices += use.result.notices
            if use.step.error and use.step.input in instruments.given:
                answer.notices.append(f"{use.step.input} could not be read. {use.step.error}")
        answer.notices += evidence.notices + self._cap_notice("The search")
        return evidence

    def _cap_notice(self, what: str) -> list[str]:
        if cap := self.meter.reached:
            words = costs.cap_in_words(cap, self.meter.caps)
            return [f"{what} stopped at {words}, so the report rests on what was found by then."]
        return []

    def _show_sources(self, ledger: Ledger) -> SourcesFound:
        self.answer.sources = described(self.tools.db, ledger.sources)
        return SourcesFound(sources=self.answer.sources, searches=self.answer.searches)

    def _decline(self) -> Iterator[Event]:
        answer = self.answer
        yield self._show_sources(Ledger())
        # With every search of a place failing, "nothing found" would claim more than is known.
        worked = {search.where for search in answer.searches if not search.error}
        errors = [s.error for s in answer.searches if s.error and s.where not in worked]
        errors += [] if answer.searches else [step.error for step in answer.steps if step.error]
        if errors:
            answer.notices = [notice for notice in answer.notices if notice != errors[0]]
            raise SourcebookError(errors[0])
        places = places_searched(answer.searches) or "the pages that you named"
        answer.status = "declined"
        answer.text = f"No evidence was found, so there is no report. I searched {places}."
        yield Token(text=answer.text)

    def _write(self, evidence: Evidence, model: Model, library: int) -> Iterator[Event]:
        answer, tools = self.answer, self.tools
        writer = Writer(answer.query, evidence, tools, model)
        report = writer.report
        yield self._show_sources(writer.ledger)
        yield from writer.write(answer.plan)
        answer.notices += writer.notices
        if not report.claims and writer.failure:
            answer.notices = [n for n in answer.notices if str(writer.failure) not in n]
            raise writer.failure
        yield from report.show()
        answer.text, answer.claims = report.text, report.claims
        if not answer.claims:
            answer.status = "declined"
            answer.text = "The passages that were found do not answer this, so there is no report."
            return
        writer.ledger.locate(answer.claims)
        yield from checking.check_answer(answer, writer.ledger, tools, announce=True)
        gaps = writer.gaps(answer.claims)
        if tools.strict:
            checking.withhold_failures(answer)
            yield Token(text=answer.text)
        elif not any_stands(answer.claims):
            answer.notices.append("No claim of this report passed the check.")
        if answer.status == "answered":
            yield self._close(gaps, library)

    def _quote(self, evidence: Evidence, library: int) -> Iterator[Event]:
        answer, report, gaps = self.answer, Report(), []
        ledger = Ledger(hit for hits in evidence.by_sub_question for hit in hits)
        report.paragraph(f"*{QUOTATIONS}*")
        for place, (line, hits) in enumerate(
            zip(answer.plan, evidence.by_sub_question, strict=True)
        ):
            quotes = hops.trail_quotes(line, hits, self.tools.reranker) if hits else []
            if not quotes:
                why = NOT_SEARCHED if place in evidence.unsearched else NOTHING_FOUND
                gaps.append(f"{literal(line)} {why}")
                continue
            report.heading(line if len(answer.plan) > 1 else "Quotations")
            for quote in quotes:
                claim = claim_quoting(quote, ledger, line)
                text = f"“{literal(quote.text)}”{literal(quote.scale)} [{claim.citations[0]}]"
                report.paragraph("> ")
                report.add(text, [claim.model_copy(update={"end": len(text)})])
        if not report.claims:
            yield from self._decline()
            return
        answer.text, answer.claims = report.text, report.claims
        yield self._show_sources(ledger)
        yield from report.show()
        yield self._close(gaps, library)

    def _close(self, gaps: list[str], library: int) -> Token:
        gaps = gaps + [literal(line) for line in self._cap_notice("The search")]
        text = closing(self.answer, gaps, self.question.scope or "documents", library)
        self.answer.text += text
        return Token(text=text)

    def _tabulate(self, request: TableRequest, chosen: list[tuple[int, str]]) -> Iterator[Event]:
        answer, table = self.answer, Table(request, self.tools, self.meter)
        report = table.report
        yield self._announce(
            [request.question], costs.table_estimate(self.tools.writer, len(chosen))
        )
        if not self.tools.writer:
            report.paragraph(f"*{QUOTATIONS}*")
        yield from table.fill(chosen)
        answer.steps, answer.table, answer.withheld = table.steps, table.rows, table.withheld
        yield self._show_sources(table.ledger)
        if table.error and table.unread == len(chosen):
            raise table.error
        answer.notices += table.notices + self._cap_notice("The reading")
        answer.notices += [f"Some documents were not read. {table.error}"] if table.error else []
        if self.question.scope == "both":
            answer.notices.append(
                "A table reads your documents alone, so the web was not searched."
            )
        report.paragraph(f"*{table.summing_up()}*")
        answer.text, answer.claims = report.text, report.claims
        if not chosen:
            answer.text = report.text = "There are no documents to read. Add some first."
        answer.status = "answered" if report.claims else "declined"
        yield from report.show()
