"""Sources are data: in a prompt, their text stands between marks that it cannot close."""

import html
import re
from collections.abc import Sequence
from dataclasses import replace

from core.engine.citations.table_context import caption_beyond, notes_for
from core.text.sentences import sentence_spans
from core.types import Hit, Passage, Source

_TAG = re.compile(r"<(?=\s*+/?\s*+source)", re.IGNORECASE)
# A table's notes can run to pages, and would crowd out its rows.
_MOST_NOTES, _LONGEST_ASIDE = 4, 400
_LONGEST_FACT = 120


def delimited(n: int, title: str, passages: Sequence[Passage]) -> str:
    body = "\n\n".join(map(in_context, passages))
    label = html.escape(" ".join(title.split())[:200], quote=False)
    return _between_marks(n, label, body)


def as_source(source: Source, hits: Sequence[Hit]) -> str:
    """What a source is, then its passages in their order, with their pages."""
    label = label_line(source.title, source.name, source.organisation, source.period)
    return _between_marks(source.n, label, sections(hits))


def _between_marks(n: int, label: str, body: str) -> str:
    return f"<source>\n[{n}] {label}\n{_TAG.sub('&lt;', body)}\n</source>"


def label_line(title: str, name: str, organisation: str, period: str) -> str:
    label = title[:200]
    for fact in (organisation, period, name):
        label += "" if fact.casefold() in label.casefold() else f" · {fact[:_LONGEST_FACT]}"
    return html.escape(" ".join(label.strip(" ·").split())[:500], quote=False)


def sections(hits: Sequence[Hit]) -> str:
    """Neighbours are joined, so that a heading, scale or caption stands once above them."""
    joined: list[Hit] = []
    for hit in sorted(hits, key=lambda hit: (hit.name, hit.place is None, hit.place or 0)):
        if joined and _goes_on(joined[-1], hit):
            joined[-1] = _joined(joined[-1], hit)
        else:
            joined.append(hit)
    parts, page = [], None
    for hit in joined:
        mark = f"(Page {hit.page})\n" if hit.page and hit.page != page else ""
        parts.append(mark + in_context(hit))
        page = hit.page
    return "\n\n".join(parts)


def _goes_on(before: Hit, hit: Hit) -> bool:
    is_next = before.place is not None and hit.place == before.place + 1
    fields = ("name", "page", "heading", "scale")
    return is_next and all(getattr(before, name) == getattr(hit, name) for name in fields)


def _joined(before: Hit, hit: Hit) -> Hit:
    """A passage may open with the last sentences of the one before."""
    ends = (end for _, end in reversed(sentence_spans(hit.text)))
    prose = hit.tables[0].rows[0].start if hit.tables else len(hit.text)
    shared = next((end for end in ends if end <= prose and before.text.endswith(hit.text[:end])), 0)
    text = before.text + ("" if shared else "\n") + hit.text[shared:]
    tables, shift = list(before.tables), len(text) - len(hit.text)
    for table in hit.tables:
        rows = tuple(replace(row, start=row.start + shift) for row in table.rows)
        if tables and tables[-1].number == table.number:
            rows = tables.pop().rows + rows
        tables.append(replace(table, rows=rows))
    return hit.model_copy(update={"text": text, "tables": tuple(tables)})


def in_context(passage: Passage) -> str:
    """Its text, with what governs it but stands outside it."""
    text, lines = passage.text, []
    if passage.heading and not text.startswith(passage.heading.split(" > ")[-1]):
        lines.append(f"({passage.heading})")
    if passage.scale and passage.scale.statement not in text:
        lines.append(f"(Scale: {_short(str(passage.scale))})")
    for start, end, table, row in passage.stretches():
        if table and row is table.rows[0]:
            if caption := caption_beyond(table, text):
                lines.append(f"(Table: {_short(caption)})")
            if row.section and not row.is_section:
                lines.append(f"(Section: {_short(row.section)})")
        lines.append(text[start:end])
        if table and row is table.rows[-1]:
            notes = [note for note in notes_for(table) if note not in text]
            lines += [f"(Table note: {_short(note)})" for note in notes[:_MOST_NOTES]]
    return "\n".join(lines)


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST_ASIDE else f"{text[:_LONGEST_ASIDE]}…"
