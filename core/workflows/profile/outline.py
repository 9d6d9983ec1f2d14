"""Gives every CV one shape: `# name`, `## section`, `### job or degree`, and lines of text.

A PDF or a plain-text CV shows its structure by layout and habit, so that is recovered here, once.
The result is stored as Markdown, where the owner can mend what was misread.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Literal, NamedTuple

from core.documents import Block, Document
from core.text.dates import MONTHS

Section = Literal[
    "introduction",
    "contact",
    "experience",
    "education",
    "skills",
    "projects",
    "languages",
    "certifications",
    "achievements",
    "publications",
    "volunteering",
    "interests",
    "principles",
    "references",
    "other",
]

_HEADINGS: dict[Section, str] = {
    "introduction": r"summary(?: of qualifications)?|profile|about(?: me)?|objective|bio(?:graphy)?"
    r"|intro(?:duction)?|statement|overview|profil|perfil",
    "contact": r"contacts?(?: me| details| info(?:rmation)?)?|details|information|links|kontakt"
    r"|get in touch",
    "experience": r"experiences?|employment(?: history)?|work(?: history)?|career(?: history)?"
    r"|history|positions?(?: held)?|appointments|internships?|berufserfahrung|experiencia"
    r"|expériences?(?: professionnelles?)?",
    "education": r"education(?:al background)?|academic (?:background|history)|qualifications"
    r"|degrees|studies|training|ausbildung|formation|educación",
    "skills": r"skills?(?: summary|set)?|competenc(?:ies|es)|technolog(?:ies|y)|(?:tech )?stack"
    r"|(?:areas of )?expertise|tools|programming languages|proficiencies|kenntnisse|compétences",
    "projects": r"projects?|portfolio|open[ -]source|projekte",
    "languages": r"(?:spoken |foreign )?languages?(?: skills| spoken)?|sprachen|langues|idiomas",
    "certifications": r"certifi(?:cations?|cates?)|licen[cs]es?|licensure|courses|tickets"
    r"|registrations?|accreditations?|credentials",
    "achievements": r"achievements?|awards?|hono(?:u)?rs|accomplishments|highlights|recognition",
    "publications": r"publications?|papers|talks|presentations|patents|speaking",
    "volunteering": r"volunteer(?:ing)?(?: work| experience)?|community(?: work| service)?",
    "interests": r"interests|hobbies|activities|outside (?:of )?work",
    "principles": r"principles|philosophy|values|how i work|(?:working|work) style",
    "references": r"(?:character |employment |academic )?(?:references?|referees?)|recommendations"
    r"|testimonials|referenzen|références|referencias|referenties",
}
_QUALIFIERS = (
    r"(?:(?:my|professional|work|working|relevant|selected|key|core|top|technical|personal|career"
    r"|executive|other|additional|side|recent|industry|engineering|notable|clinical|teaching|it"
    r"|research|soft|computer) )*"
)
# Bounded: 60 characters, the longest heading.
_PATTERNS = {kind: re.compile(rf"{_QUALIFIERS}(?:{names})") for kind, names in _HEADINGS.items()}
_LONGEST_HEADING = 60

_YEAR = r"(?:19[5-9]\d|20[0-6]\d)"
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?|spring|summer|fall|autumn|winter)"
)
_DATE = (
    rf"(?:(?:\d\d? )?{_MONTH}\.?(?: \d\d?)?,? |(?:\d\d?[/.]){{1,2}})?{_YEAR}"
    r"(?:[-/](?:0\d|1[0-2])(?:[-/][0-3]\d)?(?!\d|[./]\d{4}))?"
)
_NOW = r"present|now|today|current(?:ly)?|ongoing|date|heute"
PERIOD = re.compile(
    rf"(?<![\w/])(?:(?P<since>since )?(?P<start>{_DATE})"
    rf"(?: ?(?:[-–—‑]+|to|until) ?(?:(?P<end>{_DATE})|(?P<short>\d\d)|(?P<now>{_NOW})))?)(?![\w%])",
    re.IGNORECASE,
)
_STILL = 9999.0

_WITH_ENTRIES = ("experience", "education", "volunteering")
_BULLET = re.compile(r"^[-*+•◦▪●‣·–]\s+")
# Emoji, and the icon fonts that CV templates put before an address.
_PICTURE = re.compile("[\u2600-\u27bf\ue000-\uf8ff\U0001f300-\U0001faff]\ufe0f? ?")
_SMALL_WORDS = re.compile(r"\b(?:of|at|in|and|the|for|to|de|du|von|van|with)\b")
_CV_WORDS = re.compile(r"(?i)\b(?:curriculum vitae|r[ée]sum[ée]|cv|name:)(?: (?:of|for)\b)?")
_CAPITALS = re.compile(r"[A-Z][A-Z &']{7,40}")
_NAME_PART = re.compile(r"[^\W\d_]+(?:[-'’.][^\W\d_]+)*\.?")
_PARTICLES = {"de", "da", "di", "du", "del", "der", "den", "dos", "van", "von", "bin", "al", "la"}
_LONGEST_HEADER_LINE = 160
_MOST_HEADER_LINES = 4


class Period(NamedTuple):
    """In years, with the month as a fraction."""

    start: float
    end: float

    @property
    def is_current(self) -> bool:
        return self.end == _STILL


def period_in(text: str) -> Period | None:
    found = max(PERIOD.finditer(text), key=lambda each: len(each[0]), default=None)
    if found is None:
        return None
    start = _moment(found["start"])
    if found["now"] or (found["since"] and not found["end"]):
        return Period(start, _STILL)
    if found["short"]:
        return Period(start, max(start, start // 100 * 100 + int(found["short"])))
    return Period(start, _moment(found["end"] or found["start"]))


def _moment(date: str) -> float:
    """Months only put entries in order, so 01/08/2016 may be read either way."""
    year = re.findall(_YEAR, date)[0]
    named = [n for n, name in enumerate(MONTHS, 1) if name[:3].lower() in date.lower()]
    numbers = [int(each) for each in re.findall(r"\d+", date.replace(year, " ", 1))]
    month = next((each for each in (*named, *numbers) if 1 <= each <= 12), 1)
    return int(year) + (month - 1) / 12


def section_of(heading: str) -> Section | None:
    """For "Education & Training", the kind of its first half."""
    if len(heading) > _LONGEST_HEADING:
        return None
    # Headings set with wide letter spacing come out of a PDF as "S K I L L S".
    if re.fullmatch(r"(?:\w ){3,}\w", heading):
        heading = heading.replace(" ", "")
    parts = re.split(r"[&/,]|\band\b", heading.lower())
    kinds = [_exactly(" ".join(re.findall(r"[^\W\d_]+", part))) for part in parts]
    return kinds[0] if kinds[0] and all(len(part.split()) <= 4 for part in parts) else None


def _exactly(words: str) -> Section | None:
    return next((kind for kind, pattern in _PATTERNS.items() if pattern.fullmatch(words)), None)


@dataclass
class _Run:
    title: str
    kind: Section | None
    blocks: list[Block] = field(default_factory=list)


def as_markdown(document: Document) -> str:
    blocks = [line for block in document.blocks for line in _lines(block)]
    found = {section_of(block.text) for block in blocks}
    is_cv = len(found & {"experience", "education", "skills"}) >= 2
    lines = _cv(blocks) if is_cv else [_as_written(block) for block in blocks]
    return "\n\n".join(lines)


def blocks_of(markdown: str) -> list[Block]:
    """Reads back what `as_markdown` wrote. A top heading is a title, and no part of any path."""
    blocks = []
    path: list[tuple[int, str]] = []
    for line in filter(None, markdown.split("\n")):
        if heading := re.fullmatch(r"(#{1,6}) (.+)", line):
            level = len(heading[1])
            path = [above for above in path if above[0] < level]
            path += [(level, heading[2])] if level > 1 or section_of(heading[2]) else []
            blocks.append(Block(heading[2], None, tuple(name for _, name in path), "heading"))
        else:
            blocks.append(Block(line.removeprefix("\\"), None, tuple(name for _, name in path)))
    return blocks


def person_name(text: str) -> str:
    """The name that `text` opens with, or "". Letters after it, such as ", RN", are left out."""
    name = re.split(r"[,|·•(:]| [-–—] ", _CV_WORDS.sub("", text).strip(" -–—:|"))[0].strip()
    parts = name.split()
    fits = all(_NAME_PART.fullmatch(p) and (not p[0].islower() or p in _PARTICLES) for p in parts)
    if not fits or not 1 <= len(parts) <= 5 or section_of(name):
        return ""
    return name.title() if name.isupper() else name


def _lines(block: Block) -> list[Block]:
    texts = (_BULLET.sub("", _PICTURE.sub("", line).strip()) for line in block.text.split("\n"))
    return [replace(block, text=text) for text in texts if text]


def _as_written(block: Block) -> str:
    if block.kind == "heading":
        return f"{'#' * min(len(block.heading) or 1, 6)} {block.text}"
    return _plain(block)


def _plain(block: Block) -> str:
    return f"\\{block.text}" if block.text.startswith(("#", "\\")) else block.text


def _cv(blocks: list[Block]) -> list[str]:
    at = _name_position(blocks)
    lines = []
    if at is not None:
        name, written = person_name(blocks[at].text), _CV_WORDS.sub("", blocks[at].text)
        rest = written.strip(" -–—:|")[len(name) :].strip(" ,|·•:-–—")
        # A side column comes before the name in reading order, and belongs after the rest.
        before = [block for block in blocks[:at] if _CV_WORDS.sub("", block.text).strip()]
        is_column = bool(before and section_of(before[0].text))
        after = blocks[at + 1 :]
        blocks = [Block(rest)] * (len(rest) > 4) + (after + before if is_column else before + after)
        lines.append(f"# {name}")
    for run in _sections(blocks):
        title = run.title.rstrip(":")
        lines += [f"## {title.capitalize() if title.isupper() else title}"] if title else []
        if run.kind in _WITH_ENTRIES:
            lines += _entries(run.blocks)
        else:
            lines += [
                f"### {block.text}" if title and block.kind == "heading" else _plain(block)
                for block in run.blocks
            ]
    return lines


def _name_position(blocks: list[Block]) -> int | None:
    for index, block in enumerate(blocks[:3]):
        if section_of(block.text):
            break
        if person_name(block.text):
            return index
    tops = (i for i, b in enumerate(blocks) if b.kind == "heading" and len(b.heading) == 1)
    return next((index for index in tops if " " in person_name(blocks[index].text)), None)


def _sections(blocks: list[Block]) -> list[_Run]:
    marked = [block for block in blocks if block.kind == "heading" and section_of(block.text)]
    sections = [_Run("", None)]
    opener: Block | None = None
    for index, block in enumerate(blocks):
        current, kind = sections[-1], section_of(block.text)
        label, _, values = block.text.partition(": ")
        if _opens_section(block, opener, blocks[index : index + 3], len(marked) >= 2, current):
            sections.append(_Run(block.text, kind))
            opener = block
        elif (
            values and section_of(label) and _may_hold_labelled_sections(current, section_of(label))
        ):
            sections += [_Run(label, section_of(label), [Block(values)])]
        else:
            current.blocks.append(block)
    return sections


def _may_hold_labelled_sections(run: _Run, kind: Section | None) -> bool:
    """Under a job, "Tools: …" belongs to the job. Elsewhere, "Hobbies: …" is a section."""
    if run.kind == "references" and kind in ("contact", "experience", "introduction"):
        return False
    return run.kind not in (None, kind, "skills", "projects", "contact", *_WITH_ENTRIES)


def _opens_section(
    block: Block, opener: Block | None, nearby: list[Block], has_headings: bool, current: _Run
) -> bool:
    is_heading = block.kind == "heading"
    under_heading = opener is not None and opener.kind == "heading"
    is_below = opener is not None and under_heading and len(block.heading) > len(opener.heading)
    if section_of(block.text):
        if is_heading:
            return not is_below or current.kind is None or block.text.isupper()
        in_capitals = opener is not None and opener.text.isupper()
        is_label = block.text.endswith(":") and opener is not None and opener.text[-1] != ":"
        return block.text.isupper() or not (has_headings or in_capitals or is_label)
    if opener and not under_heading and opener.text.isupper() and _CAPITALS.fullmatch(block.text):
        return current.kind not in (*_WITH_ENTRIES, "skills", "certifications")
    if opener is None or not is_heading or is_below or not under_heading:
        return False
    # In a PDF, a bold job title can be as large as the section's heading.
    if opener.text.isupper() and not block.text.isupper():
        return False
    return current.kind not in _WITH_ENTRIES or not any(PERIOD.search(b.text) for b in nearby)


def _entries(blocks: list[Block]) -> list[str]:
    """A run of lines that name things, with a date or a heading among them, heads an entry."""
    lines: list[str] = []
    run: list[Block] = []
    for block in [*_with_employers(blocks), None]:
        if block and _names_things(block):
            run.append(block)
            continue
        for header in _headers(run):
            if any(each.kind == "heading" or PERIOD.search(each.text) for each in header):
                lines.append(f"### {_title(header[:_MOST_HEADER_LINES])}")
                header = header[_MOST_HEADER_LINES:]
            lines += map(_plain, header)
        run = []
        lines += [_plain(block)] if block else []
    return lines


def _with_employers(blocks: list[Block]) -> list[Block]:
    """Several roles may stand under one employer's heading. Each gets the employer's name."""
    kept = []
    employer: Block | None = None
    for block, following in pairwise([*blocks, Block("")]):
        if block.kind != "heading":
            kept.append(block)
        elif employer and block.heading[:-1] == employer.heading:
            kept.append(replace(block, text=f"{block.text} | {employer.text}"))
        elif (
            following.kind == "heading"
            and following.heading[:-1] == block.heading
            and not (PERIOD.search(block.text))
        ):
            employer = block
        else:
            kept.append(block)
    return kept


def _names_things(block: Block) -> bool:
    text = block.text
    if block.kind == "heading":
        return True
    if len(text) > _LONGEST_HEADER_LINE or re.match(r"[\w ]{1,25}: ", PERIOD.sub("", text)):
        return False
    is_range = any(found["end"] or found["now"] for found in PERIOD.finditer(text))
    words = _NAME_PART.findall(_SMALL_WORDS.sub("", PERIOD.sub("", text)))
    capitalised = sum(not word.islower() for word in words)
    if is_range and not text.endswith("."):
        return len(words) <= 6 or capitalised * 3 >= len(words)
    is_sentence = bool(re.search(r"[a-z]{4}[.!]$", text)) or bool(re.match(r"\w+ed\b", text))
    return not is_sentence and capitalised >= 0.75 * len(words) and bool(words or text[0].isdigit())


def _headers(run: list[Block]) -> list[list[Block]]:
    """Entries with no text between them repeat the first one's order of lines."""
    dated = [index for index, block in enumerate(run) if PERIOD.search(block.text)]
    headings = [index for index, block in enumerate(run) if block.kind == "heading"]
    if headings and len(headings) == len(dated):
        cuts = headings
    else:
        cuts = [index - dated[0] for index in dated] if dated else headings
    edges = sorted({0, *cuts, len(run)})
    return [run[start:end] for start, end in pairwise(edges)]


def _title(header: Sequence[Block]) -> str:
    text = " | ".join(block.text for block in header)
    period = max((found[0] for found in PERIOD.finditer(text)), key=len, default="")
    if period:
        text = re.sub(rf"[(\[]?{re.escape(period)}[)\]]?:?", " | ", text, count=1)
    parts = (part.strip(" ,·•-–—").removeprefix(". ") for part in re.split(r"\|| [·•—–] ", text))
    names = ", ".join(part for part in parts if part.strip("."))
    return f"{names} ({period})" if names and period else names or period
