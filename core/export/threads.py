"""A thread's turns as a paper, as a list of sources, or as a table report's rows."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, count
from pathlib import Path
from urllib.parse import quote

from core.engine.citations.placeholders import is_web_address
from core.engine.citations.references import answer_label, checked_claims
from core.errors import BadInput
from core.export import csv_bytes, download, export_paper, known_format
from core.export.blocks import one_line
from core.export.grid import as_csv, as_xlsx
from core.export.paper import Paper, Part
from core.types import Answer, Claim, Source, Turn
from core.types.exports import PAPER_FORMATS, Download

_SOURCE_COLUMNS = (
    *("turn", "question", "n", "title", "author", "date", "name", "url"),
    *("cited", "pages", "passages"),
)

# BibTeX counts even escaped braces, so they are spelled out.
_ESCAPES = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "#$%&_"},
        "\\": r"\textbackslash{}",
        "{": r"\textbraceleft{}",
        "}": r"\textbraceright{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
    }
)
_DATE = re.compile(r"([0-9]{4})(?:-[0-9]{2}){0,2}")
_PERSON = re.compile(r"[^\W\d_][\w.'’-]*(?:,? [\w.'’-]+)?(?: [\w.'’-]+)?")


def export_turns(
    title: str, turns: Sequence[Turn], format: str, fonts: Path | None = None
) -> Download:
    format = known_format(format)
    if format in PAPER_FORMATS:
        return export_paper(paper_of(title, turns), format, fonts)
    if format in ("table", "xlsx"):
        tables = [turn.answer for turn in turns if turn.answer.table is not None]
        if not tables:
            raise BadInput("There is no table to export. Only a grid has one.")
        return download(title, format, (as_csv if format == "table" else as_xlsx)(tables[-1]))
    if format == "csv":
        return download(title, format, csv_bytes(_SOURCE_COLUMNS, _source_rows(turns)))
    sources = (source for turn in turns for source in turn.answer.sources)
    distinct = {(each.url or each.name, each.document_id): each for each in sources}
    return download(title, format, bibtex(distinct.values()))


def paper_of(title: str, turns: Sequence[Turn]) -> Paper:
    parts = [part_of(turn.question, turn.answer) for turn in turns]
    if len(turns) == 1 and title == turns[0].question:
        parts = [replace(parts[0], heading="")]
    when = turns[-1].created_at
    models = dict.fromkeys(t.answer.model for t in turns if t.answer.mode == "model")
    writers = ", ".join(filter(None, models))
    facts = ("Sourcebook", f"{when.day} {when:%B %Y}", writers and f"Written by {writers}")
    return Paper(title, parts, " · ".join(filter(None, facts)))


def part_of(heading: str, answer: Answer) -> Part:
    failure = [f"No answer: {answer.error or 'it failed.'}"] * (answer.status == "failed")
    is_markdown = answer.kind != "answer" or (answer.mode == "model" and bool(answer.sources))
    return Part(
        heading=heading,
        text=answer.text,
        claims=answer.claims,
        sources=answer.sources,
        style="markdown" if is_markdown else "quotations" if answer.claims else "plain",
        checked=bool(checked_claims(answer)),
        withheld=answer.withheld,
        label=answer_label(answer),
        notices=[*failure, *filter(None, [answer.limited_to()]), *answer.notices],
        lists=[("Research plan", answer.plan if len(answer.plan) > 1 else [])],
    )


def _cited_passages(source: Source, claims: Sequence[Claim]) -> list[int]:
    return sorted({ref.index for claim in claims for ref in claim.passages if ref.n == source.n})


def _pages(source: Source, indexes: Sequence[int]) -> str:
    pages = {page for index in indexes if (page := source.passages[index].page)}
    return ", ".join(map(str, sorted(pages)))


def _source_rows(turns: Sequence[Turn]) -> Iterator[Sequence[object]]:
    for number, turn in enumerate(turns, 1):
        claims = turn.answer.claims
        for source in turn.answer.sources:
            cited = any(source.n in claim.citations for claim in claims)
            used = _cited_passages(source, claims) or range(len(source.passages))
            yield (
                *(number, turn.question, source.n),
                *(source.title, source.author, source.date, source.name, source.url),
                "yes" if cited else "no",
                _pages(source, used),
                "\n\n".join(source.passages[index].text for index in used),
            )


def bibtex(sources: Iterable[Source]) -> bytes:
    keys: set[str] = set()
    return "\n".join(_entry(source, keys) for source in sources).encode()


def _text(text: str) -> str:
    return one_line(text).translate(_ESCAPES)


def _authors(author: str) -> str:
    """Braces keep BibTeX from reading anything but a short name as first and last names."""
    names = filter(None, (name.strip() for name in re.split(";| and ", one_line(author))))
    return " and ".join(
        _text(name) if _PERSON.fullmatch(name) else f"{{{_text(name)}}}" for name in names
    )


def _entry(source: Source, keys: set[str]) -> str:
    date, title = _DATE.match(source.date), source.title or source.name
    url = source.url if is_web_address(source.url) else None
    fields = {
        "author": _authors(source.author),
        # The inner braces keep its capitals.
        "title": f"{{{_text(title)}}}",
        "year": date and date[1],
        "date": date and date[0],
        "url": url and quote(one_line(url), safe="%/:?#@!&+,;=()"),
        "howpublished": None if url else _text(source.name),
    }
    stem = _stem(source.author or title) + (date[1] if date else "")
    key = next(k for k in chain([stem], (f"{stem}-{n}" for n in count(2))) if k not in keys)
    keys.add(key)
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
    return f"@misc{{{key},\n{lines}}}\n"


def _stem(words: str) -> str:
    letters = unicodedata.normalize("NFKD", words).encode("ascii", "ignore").decode().lower()
    return "".join(re.findall("[a-z0-9]+", letters)[:2])[:24] or "source"
