"""Takes a removed document's words out of an answer, and leaves the rest readable and true."""

import re
from collections.abc import Iterable, Iterator, Sequence

from core.engine.citations.markers import find_markers, literal
from core.engine.citations.revise import with_mended_citations, without
from core.retrieval.terms import terms
from core.types import Answer, Claim, Notice, Scale, Source
from core.wording import counted

NOTHING_LEFT = "This was purged: it rested on a document that has been removed."
_VERDICT_PURGED = "Its evidence was purged with a document that has been removed."
_DECLINED = "The sources did not hold the answer."


def purged(answer: Answer, question: str, gone: Sequence[Source]) -> Answer:
    """`gone` is what the whole thread holds of the documents: a follow-up borrows their words.

    A model's sentence may copy its source, so whatever rests on one goes whole. The other sources
    keep their numbers.
    """
    answer, ids = answer.model_copy(deep=True), {source.document_id for source in gone} - {None}
    numbers = {source.n for source in answer.sources if source.document_id in ids}
    answer.sources = [source for source in answer.sources if source.n not in numbers]
    names = {source.name for source in gone} - {source.name for source in answer.sources}
    known = _words([question, *_texts(answer.sources)])
    telltale = _words(_texts(gone)) - known
    if numbers and answer.mode == "model" and answer.kind == "answer":
        # Its writer read more of the document than was kept, so only known words can be trusted.
        standing = [
            claim.text
            for claim in answer.claims
            if claim.verdict == "supported" and not _rests_on(claim, numbers)
        ]
        telltale |= _words([re.sub(r"\[\d+\]", "", answer.text)]) - known - _words(standing)
    before = len(answer.claims)

    if answer.kind == "check":
        _cut_verdicts(answer, numbers)
    elif answer.table is not None:
        _cut_rows(answer, numbers, names)
    elif answer.status == "declined" and not answer.claims:
        if (answer.closest and numbers) or _words([answer.text]) & telltale:
            answer.text, answer.closest = _DECLINED, False
    elif numbers:
        _cut_prose(answer, numbers, telltale)
    for claim in answer.claims:
        claim.cited_as = None if numbers.intersection(claim.cited_as or []) else claim.cited_as
    answer.documents = [name for name in answer.documents if name not in names]
    answer.notices = [notice for notice in answer.notices if not _mentions(notice, names)]
    _cut_searches(answer, question, telltale, names, known if numbers else None)
    if numbers:
        answer.suggestions = []
        lost = [counted(len(numbers), "source")]
        lost += [counted(cut, "claim")] if (cut := before - len(answer.claims)) else []
        words = f"Purged after a document was removed: {' and '.join(lost)}."
        answer.notices.append(Notice("purged", words))
    return answer


def _texts(sources: Iterable[Source]) -> Iterator[str]:
    for source in sources:
        yield from (source.name, source.title, source.author, source.url or "")
        yield from (source.organisation, source.period)
        for passage in source.passages:
            yield from (passage.heading, passage.text, *_scale_words(passage.scale))
            for table in passage.tables:
                yield from (table.caption, *table.notes, *table.columns)
                yield from (row.section for row in table.rows)


def _scale_words(scale: Scale | None) -> tuple[str, ...]:
    return (scale.statement, scale.heading) if scale else ()


def _words(texts: Iterable[str]) -> set[str]:
    return set(terms("\n".join(texts)))


def _mentions(text: str, names: set[str]) -> bool:
    return any(
        re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text) for name in names if name in text
    )


def _rests_on(claim: Claim, numbers: set[int]) -> bool:
    refs = (*claim.passages, *claim.spans, *claim.operands)
    return bool(numbers & {*claim.citations, *(ref.n for ref in refs)})


def _cut_verdicts(answer: Answer, numbers: set[int]) -> None:
    """A checked draft is its user's own text, so it stays. What was found for it goes."""
    for at, claim in enumerate(answer.claims):
        if _rests_on(claim, numbers):
            answer.claims[at] = Claim(
                **claim.model_dump(include={"text", "start", "end"}),
                cited_as=claim.citations or None,
                note=_VERDICT_PURGED,
            )
        elif numbers and claim.second_opinion:
            # The judge read every source, and its reason may quote any.
            claim.note = None
    answer.text, answer.claims = with_mended_citations(answer.text, answer.claims)
    for claim in answer.claims:
        claim.cited_as = claim.cited_as if claim.citations else None


def _cut_prose(answer: Answer, numbers: set[int], telltale: set[str]) -> None:
    def goes(claim: Claim) -> bool:
        if _rests_on(claim, numbers):
            return True
        # What no other source was found to say may have come from this one.
        stands = claim.verdict == "supported" or (answer.mode == "extractive" and claim.citations)
        said = [claim.text, claim.evidence or "", (claim.second_opinion and claim.note) or ""]
        said.append(claim.working or "")
        return not stands and bool(_words(said) & telltale)

    had_claims = bool(answer.claims)
    answer.text, answer.claims = without(answer.text, answer.claims, goes)
    cited = [marker.start for marker in find_markers(answer.text) if marker.n in numbers]
    _cut_spans(
        answer,
        (
            (start, end)
            for start, end in _between_claims(answer)
            if _words([re.sub(r"\[\d+\]|^\s*\d+[.)]", "", answer.text[start:end])]) & telltale
            or any(start <= place < end for place in cited)
        ),
    )
    if had_claims and not answer.claims:
        answer.text, answer.computed = NOTHING_LEFT, False


def _between_claims(answer: Answer) -> Iterator[tuple[int, int]]:
    """Headings, code and remarks, a line at a time."""
    spans = sorted((claim.start, claim.end) for claim in answer.claims)
    edges = [0, *(edge for span in spans for edge in span), len(answer.text)]
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        for line in re.finditer(r"\S[^\n]*", answer.text[start:end]):
            yield start + line.start(), start + line.end()


def _cut_spans(answer: Answer, spans: Iterable[tuple[int, int]]) -> None:
    cuts = [Claim(text="", start=start, end=end) for start, end in spans]
    both = sorted([*answer.claims, *cuts], key=lambda claim: claim.start)
    answer.text, answer.claims = without(answer.text, both, lambda claim: not claim.text)


def _cut_rows(answer: Answer, numbers: set[int], names: set[str]) -> None:
    """Outside its rows, a table holds only our own words and the names of its documents."""
    rows = answer.table or []
    gone = [row for row in rows if row.n in numbers or (row.n is None and row.document in names)]
    if not gone:
        return
    openings = tuple(f"| {literal(row.document)} |" for row in gone)
    written = {literal(row.document) for row in gone}
    lines = [
        line.span()
        for line in re.finditer(r"[^\n]+", answer.text)
        if line[0].startswith(openings) or (line[0][0] != "|" and _mentions(line[0], written))
    ]
    kept = [
        place
        for place, claim in enumerate(answer.claims)
        if not any(start <= claim.start < end for start, end in lines)
    ]
    answer.claims = [answer.claims[place] for place in kept]
    _cut_spans(answer, lines)
    answer.table = [row for row in rows if row not in gone]
    moved = {old: new for new, old in enumerate(kept)}
    for row in answer.table:
        row.claims = [moved[place] for place in row.claims]
        for cell in row.cells:
            cell.claims = [moved[place] for place in cell.claims]
    words = f"The counts include {counted(len(gone), 'purged row')}."
    answer.notices.append(Notice("partial", words))


def _cut_searches(
    answer: Answer, question: str, telltale: set[str], names: set[str], known: set[str] | None
) -> None:
    """An agent words queries from passages that no answer keeps, so there only `known` words do."""

    def is_clean(text: str) -> bool:
        return text not in names and not _words([text]) & telltale

    answer.query = answer.query if is_clean(answer.query) else question
    answer.suggestions = list(filter(is_clean, answer.suggestions))
    if answer.table is not None:
        answer.steps = [step for step in answer.steps if step.input not in names]
        return
    answer.plan = [each if is_clean(each) else "(purged)" for each in answer.plan]
    allowed = (
        known
        and (answer.kind == "report" or answer.mode == "model")
        and known | _words(answer.plan)
    )

    def screened(query: str) -> str:
        safe = _words([query]) <= allowed if allowed else is_clean(query)
        return query if safe else "(purged)"

    for search in answer.searches:
        search.query = screened(search.query)
    for step in answer.steps:
        step.input = screened(step.input)
        step.error = step.error and (step.error if is_clean(step.error) else "(purged)")
