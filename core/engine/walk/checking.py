"""Checks an answer's claims: behind the stream as it is written, then all of them at its end."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial

from core.encoders.runtime import cores
from core.engine.check.judge.second_opinion import Judge, with_second_opinions
from core.engine.check.verify import Verifier
from core.engine.citations.claims import claims_in, has_grown
from core.engine.citations.ledger import Ledger
from core.engine.citations.markers import split_claims
from core.engine.citations.revise import with_mended_citations, without
from core.engine.walk.outcome import updated
from core.engine.walk.tools import Tools
from core.jobs.steps import Pool
from core.types import (
    Answer,
    Claim,
    ClaimChecked,
    Emit,
    Event,
    Notice,
    Noticed,
    Reset,
    Source,
    Status,
    Token,
    coded,
)

_MAY_END_A_SENTENCE = re.compile(r"[.!?。\n]")


class Checked(Noticed):
    claims: list[Claim]


@contextmanager
def checked_behind(emit: Emit, tools: Tools, sources: Sequence[Source]) -> Iterator[Emit]:
    """Pass on a writer's events at once, and each finished sentence's verdict when it is ready.

    The checker remembers its results, so the final check does not repeat this work.
    """
    if tools.strict:
        yield unspoken(emit)
        return
    verifier, pool = tools.verifier(sources), Pool(1, "check")
    sentences, waiting = Sentences(), deque[Future[Claim]]()

    def watch(event: Event) -> None:
        nonlocal sentences
        emit(event)
        if isinstance(event, Reset):
            sentences = Sentences()
            waiting.clear()
        elif isinstance(event, Token):
            for claim in sentences.finished_by(event.text):
                waiting.append(pool.submit(verifier.check, sentences.text, claim))
        while waiting and waiting[0].done():
            emit(ClaimChecked(claim=waiting.popleft().result()))

    try:
        yield watch
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


class Sentences:
    """The claims of a text that is still being written."""

    def __init__(self) -> None:
        self.text, self._given, self._split_at, self._due = "", 0, 0, False

    def finished_by(self, token: str) -> list[Claim]:
        self.text += token
        self._due = self._due or bool(_MAY_END_A_SENTENCE.search(token))
        # A sentence may gain markers until the next one has begun.
        has_begun = self._due and re.search(r"[^\W\d]", token)
        if not (has_begun and has_grown(len(self.text), self._split_at)):
            return []
        finished = claims_in(self.text)[self._given : -1]
        self._given, self._split_at = self._given + len(finished), len(self.text)
        self._due = token.rstrip()[-1] in ".!?。"
        return finished


def unspoken(emit: Emit) -> Emit:
    """Passes on only what the job is doing. In strict mode, no text is shown before it passes."""
    return lambda event: emit(event) if isinstance(event, Status) else None


def unchecked(text: str, ledger: Ledger) -> Answer:
    """A model's text with its sentences listed, each with the passages that it cites."""
    claims = claims_in(text)
    if not claims and split_claims(text):
        text = with_mended_citations(text, [])[0]
        return Answer(status="declined", mode="model", text=text, claims=[])
    ledger.locate(claims)
    return Answer(status="answered", mode="model", text=text, claims=claims)


def checked(
    written: Answer,
    ledger: Ledger,
    tools: Tools,
    *,
    announce: bool = True,
    grounds: Sequence[Claim] = (),
) -> Answer:
    """With its claims given their verdicts, and the citations in its text mended."""
    if not written.claims:
        return written
    emit = tools.emit if announce and not tools.strict else unspoken(tools.emit)
    steps, verifier, judge = tools.steps, tools.verifier(ledger.sources), tools.judge
    found = steps.run("check", Checked, _check, written, verifier, emit)
    if judge and any(map(judge.has_a_say, found.claims)):
        ask_again = partial(
            _second_opinions, written.text, found.claims, ledger, judge, tools, grounds
        )
        found = steps.run("second opinion", Checked, ask_again)
    text, claims = with_mended_citations(written.text, found.claims)
    return updated(written, text=text, claims=claims, notices=found.notices)


def strictly(answer: Answer, emit: Emit) -> Answer:
    """Without the claims that did not pass. Strict mode shows the text only now."""
    text, claims = without(answer.text, answer.claims, lambda claim: claim.verdict != "supported")
    total, kept = len(answer.claims), updated(answer, text=text, claims=claims)
    if withheld := total - len(claims):
        words = f"Strict mode withheld {withheld} of {total} claims for not passing the check."
        kept = updated(kept, withheld=withheld, notices=[Notice("withheld", words)])
    if total and not claims:
        kept = updated(kept, status="declined", text="Nothing that was written passed the check.")
    emit(Token(text=kept.text))
    return kept


def _check(written: Answer, verifier: Verifier, emit: Emit) -> Checked:
    emit(Status(text="Checking each claim"))
    claims = []
    pool = Pool(cores(), "check")
    try:
        for claim in pool.map(partial(verifier.check, written.text), written.claims):
            claims.append(claim)
            emit(ClaimChecked(claim=claim))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return Checked(claims=claims)


def _second_opinions(
    text: str,
    claims: list[Claim],
    ledger: Ledger,
    judge: Judge,
    tools: Tools,
    grounds: Sequence[Claim],
) -> Checked:
    tools.emit(Status(text=f"Asking {judge.name} for a second opinion"))
    claims, notices = with_second_opinions(text, claims, ledger.sources, judge, grounds)
    return Checked(claims=claims, notices=coded("second_opinion", notices))
