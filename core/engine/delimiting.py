"""Sources are data: in a prompt, their text stands between marks that it cannot close."""

import html
import re
from collections.abc import Sequence

from core.engine.table_context import caption_beyond, notes_for
from core.types import Passage

_TAG = re.compile(r"<(?=\s*/?\s*source)", re.IGNORECASE)
# A table's notes can run to pages, and would crowd out its rows.
_MOST_NOTES, _LONGEST_ASIDE = 4, 400


def delimited(n: int, title: str, passages: Sequence[Passage]) -> str:
    body = "\n\n".join(map(in_context, passages))
    label = html.escape(" ".join(title.split())[:200], quote=False)
    return f"<source>\n[{n}] {label}\n{_TAG.sub('&lt;', body)}\n</source>"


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
