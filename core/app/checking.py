"""Checks any text against sources that the user supplies."""

import re
import sys
import uuid
from collections.abc import Sequence
from dataclasses import replace

from core.engine.citations.claims import claims_in
from core.engine.citations.markers import fence_after, split_claims
from core.engine.citations.replies import clean_reply
from core.errors import BadInput, Unreadable
from core.jobs.context import Context
from core.llm import total_usage
from core.store import jobs
from core.store.database import storable
from core.types import CheckReport, Claim, Notice, Passage, PassageRef, Source, User, coded

MOST_CLAIMS = 300
MOST_SOURCES = 100
LONGEST_TEXT = 100_000
LONGEST_SOURCES = 5_000_000
_WRAPPED_LINE = 55
_OPEN_LINE = re.compile(r"(?!\s*#)[^|]*[^|\s.!?:。\]]\s*")
_PLAIN_LINE = re.compile(r"\s*(?![-*+•>#=]|\d{1,3}[.)] )[^|\s][^|]*")


class Checking:
    def __init__(self, core: Context) -> None:
        self._core = core

    def read(self, name: str, data: bytes, password: str | None = None) -> Source:
        """A file as a source, with a passage for each page and scale. It joins no library."""
        from core.documents import read, split_passages

        try:
            document = read(data, name, password=password)
        except Unreadable as error:
            raise type(error)(f"{name}: {error}") from None
        # The check slows with the number of passages, so headings do not part them.
        document.blocks = [replace(block, heading=(), kind="prose") for block in document.blocks]
        passages = split_passages(document, sys.maxsize, 0)
        return Source(n=0, name=name, title=document.title, passages=passages)

    def check(
        self,
        user: User,
        text: str,
        sources: Sequence[str | Source],
        *,
        second_opinion: bool | None = None,
    ) -> CheckReport:
        """Sources are numbered in their order, which is what a [2] in the text refers to."""
        from core.engine.check import checker
        from core.engine.check.judge.second_opinion import Judge, is_wanted, with_second_opinions
        from core.engine.check.verify import Verifier
        from core.engine.citations.revise import with_mended_citations

        numbered = _numbered(sources)
        given, text = text, _cleaned(text, len(numbered))
        claims = claims_in(text)
        left_out = _left_out(given, text, claims)
        if not claims:
            raise BadInput("The text holds no claims. Headings and questions are not checked.")
        if len(claims) > MOST_CLAIMS:
            raise BadInput(f"The text has {len(claims)} claims; check {MOST_CLAIMS} at a time.")
        for claim in claims:
            claim.passages = [PassageRef(n=n, index=0) for n in claim.citations]
        settings, run_id = self._core.settings(), str(uuid.uuid4())
        claims = Verifier(checker(settings), numbered).check_all(text, claims)
        notices: list[Notice] = []
        if is_wanted(settings, second_opinion):
            judge = Judge(settings, self._core.meter(user.id, run_id, "check"))
            claims, faults = with_second_opinions(text, claims, numbered, judge)
            notices = coded("second_opinion", faults)
        elif second_opinion:
            words = "A second opinion needs a language model, and none is set up."
            notices = [Notice("second_opinion", words)]
        notices += coded("not_checked", left_out)
        text, claims = with_mended_citations(text, claims)
        for source in numbered:
            source.title = source.title or source.name
        usage = total_usage(jobs.calls_of(self._core.db, run_id))
        return CheckReport(claims=claims, text=text, sources=numbered, notices=notices, usage=usage)

    def second_opinions(self) -> tuple[bool, bool]:
        """Whether they are asked for by default, and whether they cover more than close calls."""
        from core.engine.check.judge.second_opinion import is_wanted, judges_every_claim

        return is_wanted(self._core.settings()), judges_every_claim(self._core.settings())

    def judge(self, user: User, pairs: Sequence[tuple[str, str]]) -> list[Claim]:
        """Each (claim, source) as a whole, however many sentences it has, on all cores."""
        from core.engine.check import Case, Evidence, checker
        from core.engine.check.verify import judged

        cases = [Case(storable(claim), [Evidence(storable(source))]) for claim, source in pairs]
        judgements = checker(self._core.settings()).judge_many(cases)
        return [
            judged(Claim(text=case.claim), judgement, [PassageRef(n=1, index=0)])
            for case, judgement in zip(cases, judgements, strict=True)
        ]


def _cleaned(text: str, sources: int) -> str:
    if not text.strip():
        raise BadInput("There is no text to check.")
    if len(text) > LONGEST_TEXT:
        raise BadInput(f"The text is longer than {LONGEST_TEXT:,} characters. Check it in parts.")
    return clean_reply(_unwrapped(storable(text)), range(1, sources + 1))


def _unwrapped(text: str) -> str:
    """A line break ends a claim, so a draft's hard-wrapped lines are rejoined first."""
    lines: list[str] = []
    fence = previous = ""
    for line in text.splitlines():
        in_code, fence = fence, fence_after(line, fence)
        runs_on = len(previous) > _WRAPPED_LINE or line.lstrip()[:1].islower()
        if (
            runs_on
            and not (in_code or fence)
            and _OPEN_LINE.fullmatch(previous)
            and _PLAIN_LINE.fullmatch(line)
        ):
            lines[-1] = f"{lines[-1].rstrip()} {line.strip()}"
        else:
            lines.append(line)
        previous = "" if in_code else line
    return "\n".join(lines)


def _left_out(given: str, cleaned: str, claims: Sequence[Claim]) -> list[str]:
    """Nothing that reads like a statement is passed over in silence."""
    checked = {claim.start for claim in claims}
    skipped = [claim.text for claim in split_claims(cleaned) if claim.start not in checked]
    kept = set(re.findall(r"[^\W\d_]+", cleaned))
    for line in storable(given).splitlines():
        if len(set(re.findall(r"[^\W\d_]+", line)) - kept) > 1:
            skipped.append(line.strip())
    if not skipped:
        return []
    listed = "; ".join(f"“{words[:120]}”" for words in skipped[:10])
    return [f"Not checked, being references, advice or other remarks ({len(skipped)}): {listed}"]


def _numbered(sources: Sequence[str | Source]) -> list[Source]:
    if not 0 < len(sources) <= MOST_SOURCES:
        raise BadInput(f"Give from 1 to {MOST_SOURCES} sources to check against.")
    numbered = [
        Source(n=n, name=f"Source {n}", title="", passages=[Passage(text=storable(source))])
        if isinstance(source, str)
        else source.model_copy(update={"n": n})
        for n, source in enumerate(sources, 1)
    ]
    for source in numbered:
        if not any(passage.text.strip() for passage in source.passages):
            raise BadInput(f"{source.name} is empty.")
    if sum(len(p.text) for source in numbered for p in source.passages) > LONGEST_SOURCES:
        raise BadInput(f"The sources hold more than {LONGEST_SOURCES:,} characters.")
    return numbered
