"""A file of the profile, read as a text or as curated pairs."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath

from core.documents import Block, read
from core.documents.inputs import Content, Input, files_at, short_name
from core.documents.readers import check_size
from core.documents.readers.text import decode
from core.errors import Unreadable
from core.types import Skipped
from core.types.profile import Pair
from core.workflows.profile.json_resume import is_resume, resume_markdown, unread_sections
from core.workflows.profile.outline import PERIOD, as_markdown, section_of
from core.workflows.profile.pairs import read_pairs, split_off_pairs
from core.workflows.profile.privacy import without_others

LONGEST_TEXT = 200_000

_PLAIN_TEXT = (".md", ".markdown", ".txt", ".json", ".jsonl")
# Under this name, a file with no pairs is an error and not a note.
_FILE_OF_PAIRS = re.compile(r"(?i)(?:golden|casual)[-_ ]?qa\b.*")
_LONGEST_PREFACE, _WITHHELD_NAMED = 40, 8
_LINK = re.compile(r"(?<!!)\[([^\[\]\n]{1,200})\]\((?:mailto:|tel:|(?=https?://))([^\s()]+)\)")
_BULLET = re.compile(r"\s*(?:[-*+•]|\d+[.)])\s")
_OWN_LINE = re.compile(r"\s*(?:[*_]{1,2}[^\s*_]|[A-Z][\w &/]{0,25}: )|.*(?: \| |\w@\w)")
_SHORT_LINE = 60


@dataclass
class Contents:
    """`problems` names the pairs that were left out."""

    name: str
    text: str = ""
    pairs: list[Pair] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def read_path(path: Path) -> list[Contents | Skipped]:
    return [_read_input(each) for each in files_at(str(path.resolve()))]


def read_uploads(files: Sequence[tuple[str, bytes]]) -> list[Contents | Skipped]:
    return [_read_input(Input(n, short_name(n), partial(Content, data))) for n, data in files]


def read_markdown(text: str) -> Contents:
    """A text from the Profile page."""
    return _checked(_document("text.md", text.encode(errors="replace")))


def _read_input(item: Input | Skipped) -> Contents | Skipped:
    try:
        return item if isinstance(item, Skipped) else read_file(item.name, item.load().data)
    except Unreadable as error:
        return Skipped(name=item.name, reason=str(error))


def read_file(name: str, data: bytes) -> Contents:
    """Pairs are known by their content. They may follow a CV or a note in one file."""
    check_size(data)
    if name.lower().endswith(_PLAIN_TEXT):
        text, notices = decode(data)
    else:
        document = read(data, name)
        text, notices = "\n".join(map(_as_line, document.blocks)), document.notices
    before, pairs = split_off_pairs(text)
    if _FILE_OF_PAIRS.fullmatch(PurePosixPath(name).name):
        before, pairs = "", pairs if pairs and not before else text or " "
    if not pairs and name.lower().endswith(_PLAIN_TEXT):
        return _checked(_resume(name, data) or _document(name, data))
    if not pairs:
        return _checked(Contents(name, as_markdown(document), notices=notices))
    contents = Contents(name, "", *read_pairs(pairs, name), notices)
    if len(before.split()) > _LONGEST_PREFACE:
        opening = read_markdown(before)
        contents.text, contents.notices = opening.text, notices + opening.notices
    return contents


def _as_line(block: Block) -> str:
    """A row under the columns Question and Answer is a pair."""
    columns = [name.strip().lower() for name in block.table.columns] if block.table else []
    cells = dict(zip(columns, block.cells, strict=False))
    if cells.keys() >= {"question", "answer"}:
        return f"Question: {cells['question']}\nAnswer: {cells['answer']}"
    return f"{'#' * len(block.heading)} " * (block.kind == "heading") + block.text


def _checked(contents: Contents) -> Contents:
    if len(contents.text) > LONGEST_TEXT:
        raise Unreadable(f"A profile's text may have {LONGEST_TEXT:,} characters at most.")
    contents.text, withheld = without_others(contents.text)
    if not contents.text:
        raise Unreadable(f"The file holds {'only referees' if withheld else 'no text'}.")
    if withheld:
        lines = " ".join(f"“{line.lstrip('# ')[:80]}”" for line in withheld[:_WITHHELD_NAMED])
        more = f" And {len(withheld) - _WITHHELD_NAMED} more." * (len(withheld) > _WITHHELD_NAMED)
        contents.notices.append(
            f"Left out as references or other people's details: {lines}{more} "
            "If any is your own, put it under a Contact heading."
        )
    return contents


def _resume(name: str, data: bytes) -> Contents | None:
    if not name.lower().endswith(".json"):
        return None
    text, notices = decode(data)
    try:
        value = json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        raise Unreadable(f"It is not valid JSON: {error.msg}, line {error.lineno}.") from None
    except (ValueError, RecursionError):
        raise Unreadable("Its JSON is nested too deeply, or holds a huge number.") from None
    if not is_resume(value):
        keys = list(value) if isinstance(value, dict) else []
        if not (referees := [key for key in keys if section_of(key) == "references"]):
            return None
        rest = _document(
            name, json.dumps({k: value[k] for k in keys if k not in referees}).encode()
        )
        rest.notices.append(f"These sections were left out: {', '.join(referees)}.")
        return rest
    if unread := unread_sections(value):
        notices.append(f"These sections were left out: {', '.join(unread)}.")
    return Contents(name, resume_markdown(value), notices=notices)


def _document(name: str, data: bytes) -> Contents:
    notices: list[str] = []
    read_as = name
    if not name.lower().endswith((".json", ".jsonl")):
        text, notices = decode(data)
        data, read_as = _with_lines_kept(text).encode(errors="replace"), "text.md"
    document = read(data, read_as)
    return Contents(name, as_markdown(document), notices=notices + document.notices)


def _with_lines_kept(text: str) -> str:
    """Markdown would run a CV's lines together, and its reader keeps no link's address."""
    text = _LINK.sub(_with_address, text)
    lines = text.split("\n")
    front = re.match(r"\s*---\n.*?\n---\n", text, re.S)
    for index in range(front[0].count("\n") if front else 0, len(lines) - 1):
        line, following = lines[index], lines[index + 1]
        if following.lstrip().startswith(("|", "==", "--")):
            continue
        goes_on = following.lstrip()[:1].islower() and not _stands_alone(following)
        is_wrapped = len(line) >= _SHORT_LINE and not (_stands_alone(following) or " | " in line)
        if not goes_on and not is_wrapped:
            lines[index] += "\n"
    return "\n".join(line.lstrip(" \t") for line in lines)


def _with_address(link: re.Match[str]) -> str:
    words, address = link.groups()
    is_address = not re.search(r"\s", words) and "." in words and words in address
    return address if is_address or words == address else f"{words}: {address}"


def _stands_alone(line: str) -> bool:
    is_header = any(found["end"] or found["now"] for found in PERIOD.finditer(line))
    return bool(_OWN_LINE.match(line) or _BULLET.match(line) or section_of(line) or is_header)
