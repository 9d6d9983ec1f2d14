"""A draft as Markdown with its claims, and the sources that come with it, within their limits."""

import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import groupby
from pathlib import PurePosixPath

from core.documents import Block, formats, read, split_passages
from core.documents.archive import open_zip
from core.documents.limits import MB
from core.documents.readers.text import decode
from core.engine.citations.claims import claims_in
from core.engine.citations.markers import UNKNOWN_MARKER, fence_after, literal, split_claims
from core.engine.citations.replies import clean_reply
from core.errors import BadInput, Unreadable
from core.store.database import storable
from core.text.scales import is_scale_line
from core.types import Claim, Passage, PassageRef, Source
from core.types.checks import (
    LARGEST_DRAFT_MB,
    LONGEST_SOURCES,
    LONGEST_TEXT,
    MOST_CLAIMS,
    Attached,
    Manuscript,
)

_AS_WRITTEN = ("", ".txt", ".md", ".markdown")
# The server holds all of a Word file while it adds comments.
_LARGEST_UNPACKED_MB = 100
_WRAPPED_LINE = 55
_OPEN_LINE = re.compile(r"(?!\s*#)[^|]*[^|\s.!?:。\]]\s*")
_PLAIN_LINE = re.compile(r"\s*(?![-*+•>#=]|\d{1,3}[.)] )[^|\s][^|]*")
_LIST_ITEM = re.compile(r"(?:-|\d{1,2}[.)]) ")
_ESCAPED_MARKER = re.compile(r"\\\[(\d[\d, –-]{0,20})\\\]")


@contextmanager
def _naming(file: Attached) -> Iterator[None]:
    try:
        yield
    except Unreadable as error:
        raise type(error)(f"{file.name}: {error}") from None


def read_source(file: Attached, password: str | None) -> Source:
    """With a passage for each page and scale."""
    with _naming(file):
        document = read(file.data, file.name, password=password)
    # The check slows with the number of passages, so headings do not part them.
    document.blocks = [replace(block, heading=(), kind="prose") for block in document.blocks]
    passages = split_passages(document, sys.maxsize, 0)
    return Source(n=0, name=file.name, title=document.title, passages=passages)


def pasted_source(text: str) -> Source:
    return Source(n=0, name="", title="", passages=[Passage(text=storable(text))])


def numbered(sources: Sequence[Source]) -> list[Source]:
    """In their order, which is what a [2] in the draft refers to."""
    ready = [
        source.model_copy(update={"n": n, "name": source.name or f"Source {n}"})
        for n, source in enumerate(sources, 1)
    ]
    for source in ready:
        if not any(passage.text.strip() for passage in source.passages):
            raise BadInput(f"{source.name} is empty.")
    if sum(len(p.text) for source in ready for p in source.passages) > LONGEST_SOURCES:
        raise BadInput(f"The sources hold more than {LONGEST_SOURCES:,} characters.")
    return ready


def read_draft(file: Attached, password: str | None) -> Manuscript:
    """Plain text and Markdown stay as written, since their headings and tables guide the check."""
    name, data = storable(file.name), file.data
    if len(data) > LARGEST_DRAFT_MB * MB:
        raise BadInput(f"{name} is larger than {LARGEST_DRAFT_MB} MB. Check it in parts.")
    is_plain = PurePosixPath(name).suffix.lower() in _AS_WRITTEN
    if is_plain and b"\0" not in data and not data.startswith(b"%PDF-"):
        with suppress(UnicodeDecodeError):
            return Manuscript(re.sub("\r\n?", "\n", data.decode("utf-8-sig")), name)
    with _naming(file):
        document = read(data, name, password=password, as_draft=True)
    if document.media_type in (formats.MARKDOWN, formats.TEXT):
        return Manuscript(storable(decode(data)[0]), name)
    text = "\n\n".join(_as_markdown(document.blocks))
    if document.media_type != formats.DOCX:
        return Manuscript(text, name)
    if sum(part.file_size for part in open_zip(data).infolist()) > _LARGEST_UNPACKED_MB * MB:
        raise BadInput(f"{name} unpacks to more than {_LARGEST_UNPACKED_MB} MB. Check it in parts.")
    return Manuscript(text, name, data)


def _as_markdown(blocks: list[Block]) -> Iterator[str]:
    """A line such as "$ millions" is no claim, so it goes into the corner of the table below it."""
    runs = [list(run) for _, run in groupby(blocks, lambda block: id(block.table or block))]
    scale = ""
    for run, following in zip(runs, [*runs[1:], [Block("")]], strict=True):
        if table := (block := run[0]).table:
            corner, *names = table.columns or ("",)
            header = (f"{scale} {corner}", *names)
            yield _table([header, *(each.cells or (each.text,) for each in run)])
            scale = ""
        elif following[0].table and is_scale_line(block.text):
            scale = block.text
        elif block.kind == "code":
            yield f"``````\n{block.text}\n``````"
        elif block.kind == "heading":
            yield f"{'#' * min(len(block.heading), 6)} {_escaped(block.text)}"
        else:
            yield _escaped(block.text)


def _table(rows: list[tuple[str, ...]]) -> str:
    width = max(map(len, rows))
    lines = [[*map(_escaped, row), *[""] * (width - len(row))] for row in rows]
    lines.insert(1, ["---"] * width)
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _escaped(text: str) -> str:
    """Its citations stay citations, and a number or dash that was typed before it a list's."""
    item = _LIST_ITEM.match(text)
    label = item[0] if item else ""
    return label + _ESCAPED_MARKER.sub(r"[\1]", literal(text[len(label) :]))


def claims_of(draft: str, sources: int, *, with_library: bool) -> tuple[str, list[Claim]]:
    """The draft as it is checked, and its claims, which may cite the first `sources` numbers."""
    if not draft.strip():
        raise BadInput("There is no text to check.")
    if len(draft) > LONGEST_TEXT:
        raise BadInput(f"The text is longer than {LONGEST_TEXT:,} characters. Check it in parts.")
    text = clean_reply(_unwrapped(storable(draft)), range(1, sources + 1))
    if with_library:
        # The draft's own reference numbers say nothing of the library's documents.
        text = text.replace(f" {UNKNOWN_MARKER}", "").replace(UNKNOWN_MARKER, "")
    claims = claims_in(text)
    if not claims:
        raise BadInput("The text holds no claims. Headings and questions are not checked.")
    if len(claims) > MOST_CLAIMS:
        raise BadInput(f"The text has {len(claims)} claims; check {MOST_CLAIMS} at a time.")
    for claim in claims:
        claim.passages = [PassageRef(n=n, index=0) for n in claim.citations]
    return text, claims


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


def left_out(given: str, cleaned: str, claims: Sequence[Claim]) -> list[str]:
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
