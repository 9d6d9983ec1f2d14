"""Check as a job. A saved check is a thread, and each run is a turn of it."""

from collections.abc import Callable

from core.engine.citations.ledger import cited_passages_only
from core.engine.walk.outcome import failed
from core.engine.walk.tools import Tools
from core.engine.walk.turns import TurnKind
from core.errors import SourcebookError
from core.store import checks
from core.types import Answer, CheckReport, Claim, Source, Status, Turn, Usage
from core.types.checks import Attached, CheckInput, CheckQuestion
from core.workflows.check.inputs import numbered, read_source
from core.workflows.check.workflow import review

# By check. A file's password is never stored; after a crash the user is asked for it again.
passwords: dict[str, str | None] = {}


class CheckJob(TurnKind[CheckQuestion]):
    name, input, makes = "check", CheckQuestion, "check"
    # Someone waits for it, as for an answer. It keeps every document that its searches found.
    queued, outlives_near_misses = False, False

    def answer(
        self, question: CheckQuestion, earlier: list[Turn], tools: Tools, spent: Callable[[], Usage]
    ) -> Answer:
        check_id = question.thread_id or ""
        password = passwords.pop(check_id, None)
        try:
            sources = [
                each.source or self._read(each, password, tools)
                for each in checks.sources(self._db, check_id)
            ]
            return as_turn(review(question, numbered(sources), tools), question, earlier)
        except SourcebookError as error:
            return failed(self._blank(question), error)

    def _read(self, file: CheckInput, password: str | None, tools: Tools) -> Source:
        tools.emit(Status(text=f"Reading {file.name}"))
        data = self._core.originals.get(tools.owner_id, file.original_id or 0)
        source = read_source(Attached(file.name, data), password)
        checks.note_read(self._db, file, source)
        return source


def as_turn(report: CheckReport, question: CheckQuestion, earlier: list[Turn]) -> Answer:
    """It keeps only the passages that are evidence, and the reviews of findings that stand."""
    claims = [claim.model_copy(deep=True) for claim in report.claims]
    last = next((turn.answer.claims for turn in reversed(earlier) if turn.answer.claims), [])
    reviewed = {_finding(claim) for claim in last if claim.reviewed}
    cites_nothing = all(claim.cited_as == [] or not claim.citations for claim in claims)
    for claim in claims:
        claim.reviewed = _finding(claim) in reviewed
        claim.cited_as = None if cites_nothing else claim.cited_as
    return Answer(
        status="answered",
        # As with a model's words, and unlike quotations, its sentences carry verdicts.
        mode="model",
        kind="check",
        thread_id=question.thread_id or "",
        text=report.text,
        claims=claims,
        sources=cited_passages_only(report.sources, claims),
        documents=question.documents,
        notices=report.notices,
        usage=report.usage,
    )


def _finding(claim: Claim) -> tuple[str, str, str | None]:
    return claim.text, claim.verdict, claim.evidence


KINDS = [CheckJob]
