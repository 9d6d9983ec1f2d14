"""Finds the evidence for each sentence of a draft, and gives the sentence its verdict."""

from collections.abc import Sequence
from functools import partial

from core.encoders.runtime import cores
from core.engine.check.judge.second_opinion import Judge, with_second_opinions
from core.engine.check.statements import plain
from core.engine.check.verify import Verifier, text_before
from core.engine.citations.ledger import Ledger, cited_passages_only
from core.engine.citations.revise import with_mended_citations
from core.engine.walk.checking import Checked
from core.engine.walk.gather import Gathered
from core.engine.walk.outcome import described
from core.engine.walk.searching import Searching
from core.engine.walk.tools import Tools
from core.jobs.steps import Pool
from core.retrieval.filling import Budget, fill
from core.retrieval.terms import terms
from core.types import CheckReport, Claim, Notice, Noticed, Source, Status, coded
from core.types.checks import CheckQuestion
from core.workflows.check.inputs import claims_of, left_out

# Of the library, for one claim.
_EVIDENCE_CHARACTERS = 9000
# A sentence with fewer terms is searched for with the words before it, like a table's row.
_FEW_TERMS = 5
_LONGEST_LEAD, _LONGEST_QUERY = 200, 1000


class _Found(Noticed):
    """The library's documents, and for each claim the numbers and indexes of its passages."""

    sources: list[Source]
    places: list[list[tuple[int, int]]]


def review(question: CheckQuestion, given: Sequence[Source], tools: Tools) -> CheckReport:
    """Each claim is checked against all of `given`, and its own finds in the library."""
    text, claims = claims_of(question.draft, len(given), with_library=bool(question.collection))
    notices, steps = coded("not_checked", left_out(question.draft, text, claims)), tools.steps
    found = _Found(sources=[], places=[[] for _ in claims])
    if question.collection:
        tools.require_documents()
        found = steps.run("evidence", _Found, _search, text, claims, len(given), question, tools)
    sources = [*given, *found.sources]
    checked = steps.run("check", Checked, _check, text, claims, given, found, tools)
    if tools.judge and sources:
        judge = partial(_second_opinions, text, checked.claims, sources, tools.judge, tools)
        checked = steps.run("second opinion", Checked, judge)
    elif question.second_opinion and not tools.judge:
        words = "A second opinion needs a language model, and none is set up."
        checked.notices = [Notice("second_opinion", words)]
    text, claims = with_mended_citations(text, checked.claims)
    claims = [claim.model_copy(deep=True) for claim in claims]
    sources = [*given, *cited_passages_only(found.sources, claims)]
    titled = [each.model_copy(update={"title": each.title or each.name}) for each in sources]
    notices = [*checked.notices, *notices, *found.notices]
    return CheckReport(claims=claims, text=text, sources=titled, notices=notices)


def _search(
    text: str, claims: Sequence[Claim], numbers_taken: int, question: CheckQuestion, tools: Tools
) -> _Found:
    """A sentence that names no subject has its paragraph's, else its heading's, else the last."""
    ledger, gathered, places = Ledger(), Gathered(), []
    subject, headed, done = "", "", 0

    def named_in(words: str) -> str:
        groups = Searching(words[-_LONGEST_QUERY:], question, tools).groups if terms(words) else []
        return " ".join(dict.fromkeys(name for group in groups for name in group.names))

    for number, claim in enumerate(claims, 1):
        tools.emit(Status(text=f"Finding evidence for claim {number} of {len(claims)}"))
        between, done = text[done : claim.start], claim.end
        if "\n" in between:
            headed = named_in(between) or headed
            subject = headed or subject
        query = _query(text, claim, opens_paragraph="\n\n" in between)
        if own := named_in(query):
            subject = own
        searching = Searching(query if own else f"{subject} {query}".strip(), question, tools)
        lanes = searching.own_words(gathered)
        budget = Budget(
            lambda hits: sum(len(hit.text) for hit in hits) / _EVIDENCE_CHARACTERS, lambda _: 0
        )
        fill(budget, lanes, searching.around(lanes), 1.0)
        places.append([(ref.n + numbers_taken, ref.index) for ref in map(ledger.add, budget.hits)])
    sources = described(tools.db, ledger.sources)
    for source in sources:
        source.n += numbers_taken
    # The count of passages that wait for their vectors falls from one search to the next.
    notices = {notice.code: notice for notice in gathered.notices}
    return _Found(sources=sources, places=places, notices=list(notices.values()))


def _query(text: str, claim: Claim, *, opens_paragraph: bool) -> str:
    words = plain(claim.text)
    if "|" in words or (len(terms(words)) < _FEW_TERMS and not opens_paragraph):
        words = f"{plain(text_before(text, claim))[-_LONGEST_LEAD:].rstrip('.')} {words}"
    return " ".join(words.replace("|", " ").split())[:_LONGEST_QUERY]


def _check(
    text: str, claims: Sequence[Claim], given: Sequence[Source], found: _Found, tools: Tools
) -> Checked:
    verifier = Verifier(tools.checker, [*given, *found.sources])
    whole = {(source.n, index) for source in given for index in range(len(source.passages))}

    def check(claim: Claim, places: list[tuple[int, int]]) -> Claim:
        return verifier.within(whole.union(places)).check(text, claim)

    tools.emit(Status(text="Checking each claim"))
    checked: list[Claim] = []
    pool = Pool(cores(), "check")
    try:
        for claim in pool.map(check, claims, found.places):
            checked.append(claim)
            tools.emit(Status(text=f"Checked {len(checked)} of {len(claims)} claims"))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return Checked(claims=checked)


def _second_opinions(
    text: str, claims: list[Claim], sources: Sequence[Source], judge: Judge, tools: Tools
) -> Checked:
    """A long source has most figures somewhere, so the judge may contradict what code passed."""
    passed = [
        judge.every_claim
        and (claim.verdict, claim.checked_by) == ("supported", "figures")
        and not judge.has_a_say(claim)
        for claim in claims
    ]
    asked = [
        claim.model_copy(update={"uncertain": True}) if is_passed else claim
        for claim, is_passed in zip(claims, passed, strict=True)
    ]
    tools.emit(Status(text=f"Asking {judge.name} for a second opinion"))
    judged, faults = with_second_opinions(text, asked, sources, judge)
    kept = [
        before if is_passed and after.verdict != "contradicted" else after
        for before, after, is_passed in zip(claims, judged, passed, strict=True)
    ]
    return Checked(claims=kept, notices=coded("second_opinion", faults))
