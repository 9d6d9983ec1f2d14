"""The model writes a report part by part, each from the passages that fit its window."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import zip_longest

from core.engine.agent.transcript import shortened
from core.engine.citations.claims import claims_in
from core.engine.citations.delimiting import delimited
from core.engine.citations.ledger import Ledger
from core.engine.citations.markers import fence_after, literal, split_claims
from core.engine.walk import checking
from core.engine.walk.gather import without_copies
from core.engine.walk.tools import Tools
from core.engine.walk.writing import Written, cited_reply, fit
from core.errors import ModelFailed
from core.llm import Message, Model
from core.types import Claim, Hit, Notice, Status, no_events
from core.workflows.research.gathering import Evidence
from core.workflows.research.planning import prompt
from core.workflows.research.report import Report, any_stands

# Source tokens for one part. More would cost more than it adds, whatever the window.
FINDING_TOKENS, OVERVIEW_TOKENS = 5000, 8000
_CONTEXT_TOKENS = 200
_PART_OUTPUT = 4096
_FAILURES_IN_A_ROW = 2
# Small models also copy the line that heads a source in their prompt.
_HEADING = re.compile(r"\s*(?:#{1,6}(?:\s|$)|<source>\s*\[\d+\])")
NOTHING_FOUND = "No passage was found on this."
_NOTHING_PASSED = "Nothing that was written on this passed the check."
NOT_SEARCHED = "This was not searched, because a cap was reached first."


def output_for(model: Model) -> int:
    return min(_PART_OUTPUT, model.window // 4)


def fitting(hits: Sequence[Hit], request: str, most: int, model: Model) -> list[Hit]:
    room = model.prompt_budget(output_for(model)) - model.count(prompt("write") + request) - 24
    return fit(hits, min(room, most), model)


def require_room(question: str, model: Model) -> None:
    """Fail before anything is paid for, if no part could be written."""
    fitting([Hit(text="word " * 200, name="")], question + prompt("finding"), FINDING_TOKENS, model)


def messages_for(request: str, hits: Sequence[Hit], ledger: Ledger) -> list[Message]:
    numbered: dict[int, list[Hit]] = {}
    for hit in hits:
        numbered.setdefault(ledger.add(hit).n, []).append(hit)
    quoted = [delimited(n, own[0].title or own[0].name, own) for n, own in sorted(numbered.items())]
    return [
        {"role": "system", "content": prompt("write")},
        {"role": "user", "content": "\n\n".join([*quoted, request])},
    ]


@dataclass(frozen=True)
class _Part:
    step: str
    request: str
    hits: list[Hit]
    searched: bool = True


class Writer:
    """Making one registers every passage that the model will see."""

    def __init__(self, question: str, evidence: Evidence, tools: Tools, model: Model) -> None:
        self._tools, self._model = tools, model
        self.report = Report(checking.unspoken(tools.emit) if tools.strict else tools.emit)
        self.notices: list[Notice] = []
        # For each sub-question: what is missing, or the places of its claims.
        self._outcomes: list[tuple[str, str | slice]] = []
        self.failure: ModelFailed | None = None
        self._failures_in_a_row = 0

        def part(step: str, name: str, hits: list[Hit], most: int, **more: str) -> _Part:
            about = question if name == "summary" else shortened(question, _CONTEXT_TOKENS, model)
            request = prompt(name).format(question=about, **more)
            return _Part(step, request, fitting(hits, request, most, model))

        self._findings = [
            part(f"finding {number}", "finding", hits, FINDING_TOKENS, sub_question=line)
            for number, (line, hits) in enumerate(
                zip(evidence.asked, evidence.by_sub_question, strict=True), 1
            )
        ]
        for place in evidence.unsearched:
            self._findings[place] = replace(self._findings[place], searched=False)
        leading = _in_turns([evidence.overall, *(each.hits for each in self._findings)])
        self._summary = part("summary", "summary", leading, OVERVIEW_TOKENS)
        self._disagreement = part("disagreement", "disagreement", leading, OVERVIEW_TOKENS)
        parts = (self._summary, *self._findings, self._disagreement)
        self.ledger = Ledger(hit for each in parts for hit in each.hits)

    def write(self, plan: Sequence[str]) -> None:
        report = self.report
        report.heading("Summary")
        self._section(self._summary, "Writing the summary")
        report.heading("Findings")
        for number, (line, part) in enumerate(zip(plan, self._findings, strict=True), 1):
            report.heading(line, number)
            first = len(report.claims)
            gap = self._section(part, f"Writing part {number} of {len(plan)}")
            self._outcomes.append((line, gap or slice(first, len(report.claims))))
        report.heading("Where sources disagree")
        report.show()
        self._compare_sources()

    def gaps(self, checked: Sequence[Claim]) -> list[str]:
        """The sub-questions left open, given the report's claims with their verdicts."""
        return [
            f"{literal(line)} {outcome if isinstance(outcome, str) else _NOTHING_PASSED}"
            for line, outcome in self._outcomes
            if isinstance(outcome, str) or not any_stands(checked[outcome])
        ]

    def _section(self, part: _Part, status: str) -> str | None:
        """Returns what is missing, if the section states nothing."""
        report, gap, earlier = self.report, None, len(self.report.claims)
        report.paragraph()
        report.show()
        text = self._written(part, status, streamed=True) if part.hits else ""
        if text is None:
            gap = "This part could not be written."
        elif not part.hits:
            gap = NOTHING_FOUND if part.searched else NOT_SEARCHED
        elif claims := claims_in(text):
            report.add(text, claims)
        else:
            gap = "The passages that were found do not answer this."
        report.add(text if text and gap and _only_admits(text) else gap or "")
        report.show()
        # The checker remembers, so marking this part now costs the final check nothing.
        if not self._tools.strict:
            verifier = self._tools.verifier(self.ledger.sources)
            for claim in verifier.check_all(report.text, report.claims[earlier:]):
                report.mark(claim)
        report.show()
        return gap

    def _compare_sources(self) -> None:
        compared = len({self.ledger.add(hit).n for hit in self._disagreement.hits})
        if compared < 2 or not self.report.claims:
            self.report.paragraph("There were no two sources to compare.")
            return
        text = self._written(self._disagreement, "Comparing the sources", streamed=False)
        claims = claims_in(text or "")
        if text is None:
            self.report.paragraph("The sources could not be compared.")
        elif _has_two_sides(claims):
            self.report.paragraph(text, claims)
        else:
            self.report.paragraph(f"The model noticed no disagreement among {compared} sources.")

    def _written(self, part: _Part, status: str, *, streamed: bool) -> str | None:
        """None if the model failed. The parts already paid for are worth keeping all the same."""
        if self._failures_in_a_row == _FAILURES_IN_A_ROW:
            return None
        model, tools = self._model, self._tools
        messages = messages_for(part.request, part.hits, self.ledger)

        def work() -> Written:
            tools.emit(Status(text=status))
            purpose = part.step.split()[0]
            ask = partial(model.complete, messages, purpose=purpose, max_output=output_for(model))
            if not streamed:
                return cited_reply(ask, self.ledger.numbers, no_events)
            with checking.checked_behind(self.report.relay, tools, self.ledger.sources) as emit:
                return cited_reply(ask, self.ledger.numbers, emit)

        try:
            written = tools.steps.run(part.step, Written, work)
        except ModelFailed as error:
            self.failure, self._failures_in_a_row = error, self._failures_in_a_row + 1
            words = f"A part of the report could not be written. {error}"
            self.notices.append(Notice("incomplete", words))
            return None
        self._failures_in_a_row = 0
        if written.cut_off:
            words = "A part of the report is cut off at the model's output limit."
            self.notices.append(Notice("cut_off", words))
        return contained(written.text)


def contained(text: str) -> str:
    """Without headings, which no check reads, and with no code block open over later parts."""
    lines, fence = [], ""
    for line in text.split("\n"):
        if fence or not _HEADING.match(line):
            lines.append(line)
        fence = fence_after(line, fence)
    return "\n".join([*lines, fence]).strip()


def _has_two_sides(claims: Sequence[Claim]) -> bool:
    return len({frozenset(claim.citations) for claim in claims if claim.citations}) > 1


def _only_admits(text: str) -> bool:
    """Such as "The sources do not say.", which may stand as the model wrote it."""
    return [(claim.start, claim.end) for claim in split_claims(text)] == [(0, len(text))]


def _in_turns(lists: Sequence[Sequence[Hit]]) -> list[Hit]:
    return without_copies([hit for turn in zip_longest(*lists) for hit in turn if hit])
