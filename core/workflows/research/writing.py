"""The model writes a report's findings, looks for their gaps, and concludes from what passed."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

from pydantic import Field

from core.engine.agent.caps import Cap, Meter, Metered
from core.engine.agent.transcript import shortened
from core.engine.citations.claims import claims_in
from core.engine.citations.delimiting import as_source
from core.engine.citations.ledger import Ledger
from core.engine.citations.markers import fence_after, literal
from core.engine.citations.replies import clean_reply
from core.engine.walk import checking
from core.engine.walk.outcome import described
from core.engine.walk.tools import Tools
from core.engine.walk.writing import cited_reply, fit
from core.errors import BudgetSpent, ModelFailed
from core.jobs.steps import DirectSteps
from core.llm import Message, Model, count_prompt, total_estimate
from core.types import Answer, Claim, Estimate, Hit, Notice, Noticed, Status, no_events
from core.workflows.research import concluding, hops
from core.workflows.research.concluding import Conclusion, Gap, Gaps, Search
from core.workflows.research.gathering import Evidence, in_turns
from core.workflows.research.planning import prompt
from core.workflows.research.report import Part, Report, any_stands, heading, joined, quoted, stands

# Source tokens for one part, and the fewest that a cap may leave it.
FINDING_TOKENS, OVERVIEW_TOKENS, _FEWEST_TOKENS = 14_000, 8000, 1000
# What a call is taken to write, thinking included, when it is weighed against the caps.
_REPLY_TOKENS = 1000
_CONTEXT_TOKENS = 200
_PART_OUTPUT = 4096
# Small models also copy the line that heads a source in their prompt.
_HEADING = re.compile(r"\s*(?:#{1,6}(?:\s|$)|<source>\s*\[\d+\])")
NOTHING_FOUND = "No passage was found on this."
NOT_SEARCHED = "This was not searched, because a cap was reached first."
_NOT_ANSWERED = "The passages that were found do not answer this."
_NOT_WRITTEN = "This part could not be written."
_NOTHING_PASSED = "Nothing that was written on this passed the check."
_NOT_REVIEWED = "The findings were not reviewed for gaps."


def output_for(model: Model) -> int:
    return min(_PART_OUTPUT, model.window // 4)


def fitting(hits: Sequence[Hit], request: str, most: int, model: Model) -> list[Hit]:
    """`request` is all the rest of the prompt."""
    room = model.prompt_budget(output_for(model)) - model.count(request) - 24
    return fit(hits, min(room, most), model)


def require_room(question: str, model: Model) -> None:
    """Fail before anything is paid for, if no part could be written."""
    request = prompt("write") + prompt("finding") + question
    fitting([Hit(text="word " * 200, name="")], request, FINDING_TOKENS, model)


def with_sources(
    rules: str, request: str, hits: Sequence[Hit], ledger: Ledger, tools: Tools
) -> list[Message]:
    numbered: dict[int, list[Hit]] = {}
    for hit in hits:
        numbered.setdefault(ledger.add(hit).n, []).append(hit)
    sources = described(tools.db, [source for source in ledger.sources if source.n in numbered])
    shown = [as_source(source, numbered[source.n]) for source in sources]
    return [
        {"role": "system", "content": rules},
        {"role": "user", "content": "\n\n".join([*shown, request])},
    ]


class Attempt(Metered, Noticed):
    """A step that calls the model. What is already paid for is worth keeping if it fails."""

    error: str | None = None
    over_budget: bool = False

    @property
    def failure(self) -> ModelFailed | None:
        return (
            (BudgetSpent if self.over_budget else ModelFailed)(self.error) if self.error else None
        )


Tried = TypeVar("Tried", bound=Attempt)


def attempt(kind: type[Tried], work: Callable[[], Tried]) -> Tried:
    try:
        return work()
    except ModelFailed as error:
        return kind(error=str(error), over_budget=isinstance(error, BudgetSpent))


class _Said(Attempt):
    text: str = ""
    claims: list[Claim] = Field(default_factory=list)
    gaps: Gaps | None = None
    conclusion: Conclusion | None = None


@dataclass
class _Finding:
    """`lack` says why it states nothing."""

    line: str
    asked: str
    hits: list[Hit]
    lack: str
    part: Part = field(default_factory=Part)


class Writer:
    """`cap` is the one that made it leave something out."""

    def __init__(
        self, question: str, plan: Sequence[str], evidence: Evidence, tools: Tools, meter: Meter
    ) -> None:
        assert tools.writer
        self._question, self._evidence, self._tools = question, evidence, tools
        self._model, self._meter = tools.writer, meter
        self._about = shortened(question, _CONTEXT_TOKENS, self._model)
        self.report = Report(checking.unspoken(tools.emit) if tools.strict else tools.emit)
        self.ledger, self.notices = Ledger(), list[Notice]()
        self.failure: ModelFailed | None = None
        self.cap: Cap | None = None
        self._findings = [
            _Finding(
                line, asked, hits, NOT_SEARCHED if at in evidence.unsearched else NOTHING_FOUND
            )
            for at, (line, asked, hits) in enumerate(
                zip(plan, evidence.asked, evidence.by_sub_question, strict=True)
            )
        ]
        self._disagreement = Part()
        self._gaps: Sequence[Gap] | None = None

    @property
    def has_findings(self) -> bool:
        return any(finding.part.claims for finding in self._findings)

    def write_findings(self, show_sources: Callable[[Ledger], None]) -> None:
        """Side by side. If the caps leave no room for that, the findings are quotations."""
        report, works = self.report, dict[str, Callable[[], _Said]]()
        report.parts = [heading("Findings")]
        most = self._affordable_tokens(sum(bool(finding.hits) for finding in self._findings))
        for number, finding in enumerate(self._findings, 1):
            report.parts += [heading(finding.line, number), finding.part]
            if finding.hits and most:
                request = prompt("finding").format(question=self._about, sub_question=finding.asked)
                finding.hits, messages = self._prompt(request, finding.hits, most)
                finding.part.is_open = True
                works[f"finding {number}"] = partial(self._write, messages, "finding", finding.part)
            else:
                self._quote(finding)
        show_sources(self.ledger)
        report.show()
        said = self._run("Writing the findings", works)
        for number, finding in enumerate(self._findings, 1):
            if written := said.get(f"finding {number}"):
                finding.lack = _NOT_WRITTEN if written.error else _NOT_ANSWERED
                report.close(finding.part, _part_of(written) or Part(finding.lack))
        if self.has_findings and most == FINDING_TOKENS:
            self._compare_sources()
            show_sources(self.ledger)

    def _compare_sources(self) -> None:
        """By the passages that the findings rest on, then the best others, each source in turn."""
        read = in_turns([each.hits for each in self._findings])
        refs = (span for each in self._findings for c in each.part.claims for span in c.spans)
        sources = self.ledger.sources
        cited = {sources[ref.n - 1].passages[ref.index].text for ref in refs}
        read = sorted(read + self._evidence.overall, key=lambda hit: hit.text not in cited)
        names = dict.fromkeys(hit.name for hit in read)
        leading = in_turns([[hit for hit in read if hit.name == name] for name in names])
        request = prompt("disagreement").format(question=self._about)
        hits, messages = self._prompt(request, leading, OVERVIEW_TOKENS)
        if (count := len({self.ledger.add(hit).n for hit in hits})) < 2:
            self._disagreement = Part("There were no two sources to compare.")
        elif self._affords(self._cost(messages), self._cost_of_ending()):
            works = {"disagreement": partial(self._write, messages, "disagreement")}
            [said] = self._run("Comparing the sources", works).values()
            if said.error:
                self._disagreement = Part("The sources could not be compared.")
            elif len({frozenset(c.citations) for c in said.claims if c.citations}) > 1:
                self._disagreement = Part(said.text, said.claims)
            else:
                self._disagreement = Part(
                    f"The model noticed no disagreement among {count} sources."
                )

    def find_gaps(self) -> list[Search]:
        """What the findings lack, each with a search that might bring it."""
        parts = [(each.line, each.part.claims) for each in self._findings]
        messages = concluding.asking("gaps", self._question, parts, self._model, _PART_OUTPUT)
        if not self._affords(self._cost(messages), self._cost_of_ending()):
            return []
        side = self._model.for_side_jobs()
        ask = partial(side.structured, messages, Gaps, purpose="gaps", max_output=output_for(side))
        said = self._run("Looking for gaps", {"gaps": lambda: _Said(gaps=ask())})["gaps"]
        if said.gaps is None:
            return []
        self._gaps = wanted = said.gaps.within(len(parts))
        return wanted

    def fill_gaps(self, gaps: Sequence[Gap], found: Sequence[Sequence[Hit]]) -> None:
        """Add to each finding what the new passages say. `found` has each gap's."""
        prompts = {}
        for number, finding in enumerate(self._findings, 1):
            own = [
                pair for pair in zip(gaps, found, strict=False) if pair[0].sub_question == number
            ]
            hits = in_turns([hits for _, hits in own])
            if {hit.text for hit in hits} - {hit.text for hit in finding.hits}:
                written = " ".join(claim.text for claim in finding.part.claims) or "(Nothing.)"
                request = prompt("more").format(
                    question=self._about,
                    written=shortened(written, self._model.window // 8, self._model),
                    missing="; ".join(gap.missing for gap, _ in own),
                )
                prompts[number] = self._prompt(request, hits, OVERVIEW_TOKENS)[1]
        if not (
            prompts and self._affords(*map(self._cost, prompts.values()), self._cost_of_ending())
        ):
            return
        works = {f"more {n}": partial(self._write, each, "finding") for n, each in prompts.items()}
        for number, said in zip(
            prompts, self._run("Filling the gaps", works).values(), strict=True
        ):
            if more := _part_of(said):
                part = self._findings[number - 1].part
                whole = joined([part, more]) if part.claims else more
                part.text, part.claims = whole.text, whole.claims
                self._gaps = [gap for gap in self._gaps or [] if gap.sub_question != number]

    def conclude(self) -> tuple[Part, list[str]]:
        """The checked report under its summary, and what it leaves open."""
        if self._disagreement.text:
            self.report.parts += [heading("Where sources disagree"), self._disagreement]
        body = self._checked("check", joined(self.report.parts))
        self.report.parts, claims = [body], iter(body.claims)
        self.report.show()
        checked = [(each.line, [next(claims) for _ in each.part.claims]) for each in self._findings]
        passed = [(line, list(filter(stands, own))) for line, own in checked]
        passed.append(("Where sources disagree", list(filter(stands, claims))))
        opening = self._opening(passed) if any_stands(body.claims) else []
        self.report.parts = [*opening, body]
        self.report.show()
        lacks = {
            number: f"{literal(line)} {_NOTHING_PASSED if own else finding.lack}"
            for number, ((line, own), finding) in enumerate(
                zip(checked, self._findings, strict=True), 1
            )
            if not any_stands(own)
        }
        named = [literal(gap.missing) for gap in self._gaps or [] if gap.sub_question not in lacks]
        gaps = [*lacks.values(), *dict.fromkeys(named), *[_NOT_REVIEWED] * (self._gaps is None)]
        return joined(self.report.parts), gaps

    def _opening(self, passed: list[tuple[str, list[Claim]]]) -> list[Part]:
        model, conclusion = self._model, None
        messages = concluding.asking("summary", self._question, passed, model, _PART_OUTPUT)
        if self._affords(self._cost(messages)):
            ask = partial(model.structured, purpose="summary", max_output=output_for(model))
            works = {"summary": lambda: _Said(conclusion=ask(messages, Conclusion))}
            conclusion = self._run("Writing the summary", works)["summary"].conclusion
        text = contained(clean_reply(conclusion.summary, self.ledger.numbers)) if conclusion else ""
        if not (conclusion and (claims := claims_in(text))):
            return [heading("Summary"), concluding.leading_claims(passed)]
        self._gaps = conclusion.gaps
        statements = [claim for _, claims in passed for claim in claims]
        table = concluding.tabulated(conclusion.table, statements, self.ledger.sources)
        grounds = concluding.grounds_of(claims, statements)
        summary = self._checked("check summary", Part(text, claims), grounds)
        return [heading("Summary"), summary, table]

    def _checked(self, step: str, part: Part, grounds: Sequence[Claim] = ()) -> Part:
        tools = replace(self._tools, steps=DirectSteps())
        if tools.judge and not self._affords(
            judge_estimate(tools, len(part.claims) + len(grounds))
        ):
            tools = replace(tools, judge=None)

        def work() -> _Said:
            self.ledger.locate(part.claims)
            said = Answer(status="answered", mode="model", text=part.text, claims=part.claims)
            said = checking.checked(said, self.ledger, tools, announce=False, grounds=grounds)
            return _Said(text=said.text, claims=said.claims, notices=said.notices)

        [said] = self._meter.together(_Said, {step: work}, finish=True)
        self.notices += said.notices
        return Part(said.text, said.claims)

    def _quote(self, finding: _Finding) -> None:
        hits = finding.hits
        quotes = hops.trail_quotes(finding.asked, hits, self._tools.reranker) if hits else []
        part = quoted(quotes, self.ledger, finding.asked)
        finding.lack = _NOT_WRITTEN if hits else finding.lack
        finding.part.add(part.text or finding.lack, part.claims)

    def _prompt(
        self, request: str, hits: Sequence[Hit], most: int
    ) -> tuple[list[Hit], list[Message]]:
        hits = fitting(hits, prompt("write") + request, most, self._model)
        return hits, with_sources(prompt("write"), request, hits, self.ledger, self._tools)

    def _write(self, messages: list[Message], purpose: str, part: Part | None = None) -> _Said:
        """With a `part`, watchers see it grow."""
        model, tools, numbers = self._model, self._tools, self.ledger.numbers
        ask = partial(model.complete, messages, purpose=purpose, max_output=output_for(model))
        if part is None:
            written = cited_reply(ask, numbers, no_events)
        else:
            relay = partial(self.report.relay, part)
            with checking.checked_behind(relay, tools, self.ledger.sources) as emit:
                written = cited_reply(ask, numbers, emit)
        words = "A part of the report is cut off at the model's output limit."
        said = _Said(
            text=contained(written.text), notices=[Notice("cut_off", words)] * written.cut_off
        )
        # The checker remembers, so marking this part now costs the final check nothing.
        said.claims = tools.verifier(self.ledger.sources).check_all(said.text, claims_in(said.text))
        if part and said.claims:
            self.report.close(part, Part(said.text, said.claims))
        return said

    def _run(self, status: str, works: Mapping[str, Callable[[], _Said]]) -> dict[str, _Said]:
        """A call under way is finished, whatever the time: it has been paid for."""
        self._tools.emit(Status(text=status))
        tried = {name: partial(attempt, _Said, work) for name, work in works.items()}
        results = self._meter.together(_Said, tried, finish=True) if works else []
        for said in results:
            self.notices += said.notices
            if said.failure:
                self.failure = said.failure
                words = f"A part of the report could not be written. {said.error}"
                self.notices.append(Notice("incomplete", words))
        return dict(zip(works, results, strict=True))

    def _affordable_tokens(self, parts: int) -> int:
        """How much each finding may read and leave enough for the ending; 0 if too little."""
        most, model = FINDING_TOKENS, self._model
        while most >= _FEWEST_TOKENS:
            sizes = (sum(model.count(hit.text) for hit in each.hits) for each in self._findings)
            read = sum(min(size, most, model.window) + 500 for size in sizes if size)
            cost = model.estimate(parts, read, parts * _REPLY_TOKENS)
            if not (cap := self._meter.cap_on(total_estimate([cost, self._cost_of_ending()]))):
                return most
            most, self.cap = most // 2, cap
        return 0

    def _cost(self, messages: list[Message]) -> Estimate:
        return self._model.estimate(1, count_prompt(messages), _REPLY_TOKENS)

    def _cost_of_ending(self) -> Estimate:
        """The summary. The judge gets what is left."""
        return self._model.estimate(1, 3 * _REPLY_TOKENS, _REPLY_TOKENS)

    def _affords(self, *costs: Estimate) -> bool:
        meter = self._meter
        cap = "time" if meter.reached == "time" else meter.cap_on(total_estimate(costs))
        self.cap = self.cap or cap
        return cap is None


def judge_estimate(tools: Tools, claims: int) -> Estimate:
    if not tools.judge:
        return Estimate()
    # One that hears only close calls gets few of the claims.
    claims = claims if tools.judge.every_claim else claims // 5
    return tools.judge.estimate(1, 600 + 400 * claims, 70 * claims)


def _part_of(said: _Said) -> Part | None:
    return Part(said.text, said.claims) if said.claims else None


def contained(text: str) -> str:
    """Without headings, which no check reads, and with no code block open over later parts."""
    lines, fence = [], ""
    for line in text.split("\n"):
        if fence or not _HEADING.match(line):
            lines.append(line)
        fence = fence_after(line, fence)
    return "\n".join([*lines, fence]).strip()
