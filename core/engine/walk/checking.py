"""Checks an answer's claims: behind the stream as it is written, then all of them at its end."""

import re
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import partial

from pydantic import BaseModel

from core.encoders.runtime import cores
from core.engine.check.judge.second_opinion import is_open, with_second_opinions
from core.engine.check.verify import Verifier
from core.engine.citations.claims import claims_in
from core.engine.citations.ledger import Ledger
from core.engine.citations.revise import with_mended_citations, without
from core.engine.walk.tools import Tools
from core.jobs.steps import Result, Working
from core.llm import Model
from core.types import Answer, Claim, ClaimChecked, Event, Reset, Status, Token

_MAY_END_A_SENTENCE = re.compile(r"[.!?。\n]")


class Checked(BaseModel):
    claims: list[Claim]
    notices: list[str] = []


def checked_behind(writing: Working[Result], verifier: Verifier) -> Working[Result]:
    """Pass on the writer's events at once, and each finished sentence's verdict when it is ready.

    The checker remembers its results, so the final check does not repeat this work.
    """
    text, started, due = "", 0, False
    waiting: deque[Future[Claim]] = deque()
    pool = ThreadPoolExecutor(1, "check")
    try:
        with closing(writing):
            while True:
                event = next(writing)
                yield event
                if isinstance(event, Reset):
                    text, started = "", 0
                    waiting.clear()
                elif isinstance(event, Token):
                    text += event.text
                    due = due or bool(_MAY_END_A_SENTENCE.search(event.text))
                    # A sentence may gain markers until the next one has begun.
                    if due and re.search(r"[^\W\d]", event.text):
                        finished = claims_in(text)[started:-1]
                        waiting += [pool.submit(verifier.check, text, claim) for claim in finished]
                        started, due = started + len(finished), event.text.rstrip()[-1] in ".!?。"
                while waiting and waiting[0].done():
                    yield ClaimChecked(claim=waiting.popleft().result())
    except StopIteration as end:
        result: Result = end.value
        return result
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def unspoken(working: Working[Result]) -> Working[Result]:
    """For strict mode: no text is shown before it has passed."""
    with closing(working):
        try:
            while True:
                if isinstance(event := next(working), Status):
                    yield event
        except StopIteration as end:
            result: Result = end.value
            return result


def check_answer(
    answer: Answer, ledger: Ledger, tools: Tools, *, announce: bool
) -> Iterator[Event]:
    """Give a model's claims their verdicts, and mend the citations in its text."""
    if not answer.claims:
        return
    work = partial(_check, answer, tools.verifier(ledger.sources))
    checked = yield from tools.steps.run(
        "check", Checked, work if announce and not tools.strict else lambda: unspoken(work())
    )
    if tools.judge and any(is_open(claim, tools.judges_all) for claim in checked.claims):
        ask_again = partial(
            _second_opinions, answer.text, checked.claims, ledger, tools.judge, tools.judges_all
        )
        checked = yield from tools.steps.run("second opinion", Checked, ask_again)
    answer.notices += checked.notices
    answer.text, answer.claims = with_mended_citations(answer.text, checked.claims)


def withhold_failures(answer: Answer) -> None:
    total = len(answer.claims)
    answer.text, answer.claims = without(
        answer.text, answer.claims, lambda claim: claim.verdict != "supported"
    )
    answer.withheld = total - len(answer.claims)
    if answer.withheld:
        answer.notices.append(
            f"Strict mode withheld {answer.withheld} of {total} claims for not passing the check."
        )
    if total and not answer.claims:
        answer.status, answer.text = "declined", "Nothing that was written passed the check."


def _check(answer: Answer, verifier: Verifier) -> Working[Checked]:
    yield Status(text="Checking each claim")
    claims = []
    pool = ThreadPoolExecutor(cores(), "check")
    try:
        for claim in pool.map(partial(verifier.check, answer.text), answer.claims):
            claims.append(claim)
            yield ClaimChecked(claim=claim)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return Checked(claims=claims)


def _second_opinions(
    text: str, claims: list[Claim], ledger: Ledger, judge: Model, every: bool
) -> Working[Checked]:
    yield Status(text=f"Asking {judge.name} for a second opinion")
    claims, notices = with_second_opinions(text, claims, ledger.sources, judge, every)
    return Checked(claims=claims, notices=notices)
