"""The walk from a question to a report or a grid: plan, gather, write, check, and conclude."""

from collections.abc import Callable, Sequence
from typing import Any

from core.engine.agent.caps import Cap, Meter
from core.engine.citations.ledger import Ledger
from core.engine.citations.markers import literal
from core.engine.walk import checking
from core.engine.walk.conversation import Query, searched_turns, standalone_query
from core.engine.walk.outcome import failed, merged, opening, places_searched, shown, updated
from core.engine.walk.tools import Tools
from core.errors import SourcebookError
from core.types import Answer, Estimate, Notice, PlanMade, ResearchQuestion, Token, Turn, Usage
from core.web.urls import addresses_in
from core.wording import STOPPED_EARLY, counted
from core.workflows.research import hops
from core.workflows.research.gathering import (
    Evidence,
    gather_by_leads,
    gather_with_model,
    search_again,
)
from core.workflows.research.grid import Grid
from core.workflows.research.instruments import Instruments
from core.workflows.research.outset import (
    Documents,
    Outset,
    cap_in_words,
    caps_of,
    documents_of,
    for_searching,
    outset_of,
    whole_estimate,
)
from core.workflows.research.planning import Planned, given_plan, make_plan
from core.workflows.research.report import Part, Report, any_stands, heading, joined, quoted
from core.workflows.research.writing import NOT_SEARCHED, NOTHING_FOUND, Writer, require_room

_QUOTATIONS = (
    "*These are quotations, word for word. No language model wrote or summed up anything.*"
)
_WRITING_CUT = "A cap cut the writing short, so the report is less complete than it could be."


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
        self.outset = Outset(caps=caps_of(tools.settings))
        self.meter = Meter(self.outset.caps, tools.steps, spent)
        self.known = updated(opening(question, tools), kind="report", query=question.text)
        # A cap may be a sum of money, so only its notice names it: the text can be shared.
        self.cut_short: list[str] = []

    def walk(self, turns: list[Turn]) -> Answer:
        tools, question = self.tools, self.question
        self.outset = tools.steps.run("outset", Outset, outset_of, tools)
        self.meter.caps = self.outset.caps
        if tools.writer:
            require_room(question.text, tools.writer)
        planned = given_plan(question, tools)
        if turns and not (planned and planned.columns):
            query = tools.steps.run(
                "rewrite", Query, standalone_query, question.text, turns, tools.small, tools.emit
            )
            self._note(query.notices, query=query.text)
        if planned is None:
            planned = tools.steps.run("plan", Planned, make_plan, self.known.query, question, tools)
        elif not (question.plan or planned.columns):
            planned.plan = [" ".join(self.known.query.split())]
        self._note(planned.notices)
        if planned.columns:
            return self._tabulate(planned)
        self._announce(planned, whole_estimate(tools, len(question.plan or []) or None))
        return self._report(planned.plan)

    def _note(self, notices: Sequence[Notice] = (), **fields: Any) -> None:
        self.known = updated(self.known, notices, **fields)

    def _announce(self, planned: Planned, estimate: Estimate) -> None:
        self._note(plan=planned.plan, estimate=estimate)
        self.tools.emit(PlanMade(plan=planned.plan, columns=planned.columns, estimate=estimate))

    def _show_sources(self, ledger: Ledger) -> None:
        self._note(sources=shown(ledger, self.known.searches, self.tools))

    def _note_cap(self, cap: Cap | None, what: str, remark: str = STOPPED_EARLY) -> None:
        if cap and remark not in self.cut_short:
            words = f"{what} stopped at {cap_in_words(cap, self.outset.caps)}"
            self._note([Notice("cap", f"{words}, so the report rests on what was found by then.")])
            self.cut_short.append(remark)

    def _report(self, plan: list[str]) -> Answer:
        tools, question = self.tools, self.question
        user_text = " ".join([question.text, *(question.plan or [])])
        instruments = Instruments(question, user_text, tools, self.meter)
        if question.scope == "documents" and addresses_in(user_text):
            self._note(
                [Notice("scope", "Addresses are read only when the scope includes the web.")]
            )
        self.meter.caps = for_searching(self.outset.caps, tools, len(plan))
        if model := tools.writer:
            evidence = gather_with_model(self.known.query, plan, instruments, model, tools.emit)
        else:
            evidence = gather_by_leads(plan, instruments, tools)
        self._note(evidence.notices)
        self._note_searches(instruments)
        self.meter.widen(self.outset.caps)
        if not any((evidence.overall, *evidence.by_sub_question)):
            return self._no_evidence()
        return self._write(evidence, instruments) if model else self._quote(evidence)

    def _note_searches(self, instruments: Instruments) -> None:
        uses, notices = instruments.toolbox.uses, list[Notice]()
        for use in uses:
            notices += use.result.notices
            if use.step.error and use.step.input in instruments.given:
                words = f"{use.step.input} could not be read. {use.step.error}"
                notices.append(Notice("search_failed", words))
        self._note(
            notices,
            steps=[use.step for use in uses],
            searches=[s for use in uses if not use.step.repeated for s in use.result.searches],
        )
        self._note_cap(self.meter.reached, "The search")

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

    def _write(self, evidence: Evidence, instruments: Instruments) -> Answer:
        tools = self.tools
        writer = Writer(self.known.query, self.known.plan, evidence, tools, self.meter)
        writer.write_findings(self._show_sources)
        if writer.failure and not writer.has_findings:
            raise writer.failure
        if not self.cut_short and (gaps := writer.find_gaps()):
            found = search_again([(gap.sub_question - 1, gap.search) for gap in gaps], instruments)
            self._note_searches(instruments)
            writer.fill_gaps(gaps, found)
            self._show_sources(writer.ledger)
        if not writer.has_findings:
            self._note(writer.notices)
            self._note_cap(writer.cap, "The writing")
            text = "The passages that were found do not answer this, so there is no report."
            return Answer(status="declined", mode="model", text=text)
        report, open_points = writer.conclude()
        self._note(writer.notices)
        self._note_cap(writer.cap, "The writing", _WRITING_CUT)
        said = self._said(report)
        if tools.strict:
            said = checking.strictly(said, tools.emit)
        elif not any_stands(said.claims):
            said = updated(
                said, [Notice("unsupported", "No claim of this report passed the check.")]
            )
        return self._closed(said, open_points) if said.status == "answered" else said

    def _quote(self, evidence: Evidence) -> Answer:
        plan, report, gaps = self.known.plan, Report(self.tools.emit), []
        ledger = Ledger(hit for hits in evidence.by_sub_question for hit in hits)
        report.parts = [Part(_QUOTATIONS)]
        for place, (line, hits) in enumerate(zip(plan, evidence.by_sub_question, strict=True)):
            if quotes := hops.trail_quotes(line, hits, self.tools.reranker) if hits else []:
                title = heading(line if len(plan) > 1 else "Quotations")
                report.parts += [title, quoted(quotes, ledger, line)]
            else:
                why = NOT_SEARCHED if place in evidence.unsearched else NOTHING_FOUND
                gaps.append(f"{literal(line)} {why}")
        if len(gaps) == len(plan):
            return self._no_evidence()
        self._show_sources(ledger)
        report.show()
        return self._closed(self._said(joined(report.parts)), gaps)

    def _said(self, whole: Part) -> Answer:
        status: Any = "answered" if whole.claims else "declined"
        return Answer(status=status, mode=self.tools.mode, text=whole.text, claims=whole.claims)

    def _closed(self, said: Answer, gaps: list[str]) -> Answer:
        searches, text, gaps = self.known.searches, "", gaps + self.cut_short
        if lost := sum(bool(search.error) for search in searches):
            gaps.append(f"{lost} of {len(searches)} searches failed.")
        if gaps or said.mode == "model":
            listed = "\n".join(f"- {gap}" for gap in gaps) or "No sub-question was left open."
            text = f"\n\n## What was not found\n\n{listed}"
        text += f"\n\n*This report draws on {self._drawn_on(said)}.*"
        self.tools.emit(Token(text=text))
        return updated(said, text=said.text + text)

    def _drawn_on(self, said: Answer) -> str:
        cited, parts = {n for claim in said.claims for n in claim.citations}, []
        sources = [source for source in self.known.sources if source.n in cited]
        pages = sum(source.document_id is None for source in sources)
        if self.question.scope != "web":
            parts.append(f"{len(sources) - pages} of {counted(self.outset.count, 'document')}")
        if self.question.scope != "documents":
            parts.append(counted(pages, "web page"))
        return " and ".join(parts)

    def _tabulate(self, planned: Planned) -> Answer:
        tools, report = self.tools, Report(self.tools.emit)
        listed = tools.steps.run("documents", Documents, documents_of, tools).listed
        grid = Grid(self.question, planned.columns, listed, tools)
        self._announce(planned, grid.estimate())
        if listed:
            report.parts += [] if tools.writer else [Part(_QUOTATIONS)]
            grid.fill(report, self.meter)
            report.parts += grid.summing_up()
        else:
            report.parts = [Part("There are no documents to read. Add some first.")]
        self._note(steps=grid.steps, sources=grid.ledger.sources)
        if grid.error and grid.count("not_read") == len(listed) * len(planned.columns):
            raise grid.error
        self._note(grid.notices + grid.doubts(), table=grid.rows, withheld=grid.count("withheld"))
        self._note_cap(self.meter.reached, "The reading")
        if grid.error:
            self._note([Notice("incomplete", f"Some documents were not read. {grid.error}")])
        if self.question.scope == "both":
            words = "A grid reads your documents alone, so the web was not searched."
            self._note([Notice("scope", words)])
        report.show()
        return self._said(joined(report.parts))
