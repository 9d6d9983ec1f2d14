"""An answer cut down to what a stranger may read: its text, its verdicts and what it cites.

Each object is built anew from named fields, so a field added later stays private.
"""

import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from core.engine.citations.ledger import cited_passages_only
from core.engine.citations.markers import literal
from core.engine.citations.placeholders import is_web_address
from core.engine.citations.revise import without
from core.types import (
    Answer,
    Claim,
    EvidenceSpan,
    Passage,
    PassageRef,
    Scale,
    Source,
    Table,
    TableRow,
)
from core.types.notices import Notice, NoticeCode
from core.wording import STOPPED_EARLY

# Notices name documents, settings and sums. A stranger is told only that a text is not whole.
_WARNINGS: dict[NoticeCode, str] = {
    "stopped": "This {kind} ends before it was finished.",
    "cut_off": "This {kind} is cut off: the model reached its output limit.",
    "incomplete": "A part of this {kind} is missing.",
    "cap": STOPPED_EARLY,
    "purged": "What rested on a removed document has been taken out.",
}


def public_answer(answer: Answer) -> Answer:
    if answer.kind == "check":
        answer = as_reviewed(answer)
    claims = [_claim(claim, answer.sources) for claim in answer.claims]
    cuts = [Claim(text="", start=a, end=b) for a, b in sorted(_private_spans(answer))]
    text, claims = without(answer.text, claims + cuts, lambda claim: not claim.text)
    for notice in answer.notices:
        # An earlier version's report repeats this notice below its last claim.
        if notice.code == "cap":
            text = text.replace(literal(notice), STOPPED_EARLY)
    warned = [code for code in _WARNINGS if code in answer.notice_codes]
    cited = {n for claim in claims for n in claim.citations}
    quoted = {ref.n for claim in claims for ref in (*claim.passages, *claim.spans, *claim.operands)}
    sources = [public_source(source) for source in answer.sources if source.n in cited]
    trimmed = {s.n: s for s in cited_passages_only([s for s in sources if s.n in quoted], claims)}
    return Answer(
        **answer.model_dump(include={"status", "mode", "kind", "withheld", "computed"}),
        notices=[Notice(code, _WARNINGS[code].format(kind=answer.kind)) for code in warned],
        text=text,
        claims=claims,
        sources=[trimmed.get(s.n) or s.model_copy(update={"passages": []}) for s in sources],
    )


def as_reviewed(check: Answer) -> Answer:
    """A check for its readers: a sentence cites what spoke against it too, and only those words."""
    check = with_evidence_only(check)
    for claim in check.claims:
        found = (span.n for span in (*claim.spans, *claim.operands))
        claim.citations = list(dict.fromkeys([*claim.citations, *found]))
    return check


def with_evidence_only(answer: Answer) -> Answer:
    """Each passage gives way to the sentences and table rows in it that are evidence."""
    answer = answer.model_copy(deep=True)
    for source in answer.sources:
        spans = [s for c in answer.claims for s in (*c.spans, *c.operands) if s.n == source.n]
        whole = source.passages
        own = [(span.index, *whole[span.index].widened(span.start, span.end)) for span in spans]
        places = sorted(set(own))
        source.passages = [whole[index].cut(start, end) for index, start, end in places]
        for span, place in zip(spans, own, strict=True):
            span.index = places.index(place)
            span.start, span.end = span.start - place[1], span.end - place[1]
    for claim in answer.claims:
        claim.passages = [PassageRef(n=span.n, index=span.index) for span in claim.spans]
    return answer


def _claim(claim: Claim, sources: list[Source]) -> Claim:
    """The check also reads sources that a claim does not cite, and its remarks may quote them."""
    sizes = {source.n: len(source.passages) for source in sources if source.n in claim.citations}

    def is_cited(ref: PassageRef) -> bool:
        return ref.index < sizes.get(ref.n, 0)

    spans = [EvidenceSpan(**dict(span)) for span in claim.spans if is_cited(span)]
    own_evidence = bool(spans) and len(spans) == len(claim.spans)
    own_note = own_evidence and claim.cited_as is None and not claim.second_opinion
    own_sum = own_evidence and all(map(is_cited, claim.operands))
    return Claim(
        **claim.model_dump(include={"citations", "verdict", "start", "end"}),
        text=_folders(sources).sub("", claim.text),
        passages=[PassageRef(**dict(ref)) for ref in claim.passages if is_cited(ref)],
        spans=spans,
        evidence=claim.evidence if own_evidence else None,
        working=claim.working if own_sum else None,
        operands=[EvidenceSpan(**dict(span)) for span in claim.operands if own_sum],
        note=claim.note if own_note and claim.verdict != "unchecked" else None,
    )


def public_source(source: Source) -> Source:
    url = _without_login(source.url) if source.url and is_web_address(source.url) else None
    name = url or source.name.rpartition("/")[2]
    return Source(
        **source.model_dump(include={"n", "author", "date"}),
        passages=[_passage(passage) for passage in source.passages],
        name=name,
        title=name if source.title in (source.name, source.url) else source.title,
        url=url,
    )


def _passage(passage: Passage) -> Passage:
    """With what it takes to read its figures: their scale, and a table's caption and sections."""
    scale = passage.scale and Scale(passage.scale.statement, page=passage.scale.page)
    tables = tuple(map(_table, passage.tables))
    return Passage(
        text=passage.text, page=passage.page, heading=passage.heading, tables=tables, scale=scale
    )


def _table(table: Table) -> Table:
    data = (row for row in table.rows if not row.is_section)
    filled = {at for row in data for at, cell in enumerate(row.cells) if cell}
    columns = tuple(name if at in filled else "" for at, name in enumerate(table.columns))
    # A header may print more than the names take from it.
    named = " ".join(columns)
    header = tuple(
        tuple(cell if cell is None or cell in named else "" for cell in row) for row in table.header
    )
    rows = tuple(
        TableRow(row.cells, start=row.start, section=row.section, is_section=row.is_section)
        for row in table.rows
    )
    return Table(columns, header, table.caption, rows=rows)


def _without_login(url: str) -> str | None:
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


def _private_spans(answer: Answer) -> set[tuple[int, int]]:
    # The closest passages are not evidence, and follow the first line.
    if answer.closest and "\n" in answer.text:
        return {(answer.text.index("\n") + 2, len(answer.text))}
    rows = set(_idle_rows(answer))
    found = _folders(answer.sources).finditer(answer.text)
    return rows | {m.span() for m in found if not any(a <= m.start() < b for a, b in rows)}


def _idle_rows(answer: Answer) -> Iterator[tuple[int, int]]:
    """A table across documents names each one that was read, cited or not."""
    table = re.search(r"(?m)^\|.*\n.*((?:\n\|.*)*)", answer.text)
    if not (answer.is_table and table):
        return
    for row in re.compile(r".+").finditer(answer.text, *table.span(1)):
        if not any(row.start() <= c.start < row.end() and c.citations for c in answer.claims):
            yield row.span()
    idle = [literal(row.document) for row in answer.table or [] if row.n is None]
    for remark in re.compile(r".+").finditer(answer.text, table.end()):
        if any(name in remark[0] for name in idle):
            yield remark.span()


def _folders(sources: list[Source]) -> re.Pattern[str]:
    """Finds the folders in a document's name, and the login in a page's address."""
    patterns = set()
    for source in sources:
        for written in (source.name, literal(source.name)):
            if parts := re.fullmatch(r".*?//([^/]*@)(.*)" if source.url else r"(.*/)(.*)", written):
                patterns.add(f"{re.escape(parts[1])}(?={re.escape(parts[2])})")
    return re.compile("|".join(sorted(patterns)) or "(?!)")
