"""What a profile's texts say, section by section."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from pathlib import PurePosixPath

from core.documents import Block, Document, split_passages
from core.text.sentences import sentence_spans
from core.types import Hit
from core.types.profile import ProfileText
from core.workflows.profile.outline import (
    Period,
    Section,
    blocks_of,
    period_in,
    person_name,
    section_of,
)
from core.workflows.profile.privacy import without_others

_PASSAGE_SIZE = 900
_CV_FILE = re.compile(r"cv|r[ée]sum[ée]|profile|about|bio", re.IGNORECASE)
_FILE_OF_REFEREES = re.compile(
    r"(?i)(?:refer(?:ences|ees?|enzen|encias|enties)|références|recommendations?|testimonials?"
    r"|reference(?:[ _-]letter)?(?=\.))(?![a-z])[^/]{0,200}$"
)
_FULL_NAME = r"([A-Z][\w'-]+(?: [A-Z][\w'-]+){1,2})"
_INTRODUCED = re.compile(rf"\b(?:I['’]m|I am|[Mm]y name is) {_FULL_NAME}[,.]|^{_FULL_NAME} is an? ")
_BETWEEN_ITEMS = re.compile(r" [|·•◦♦] |(?<=\S) (?=[A-Z][\w-]+: )|(?<=\w{4}\.) (?=[A-Z])")
_LONGEST_HEADLINE = 90
_SHORT_LINE = 160
_ENOUGH_TO_FIND = 60


@dataclass(frozen=True, eq=False)
class Part:
    """The lines under one heading. `title` is that of a job, degree or project; else empty."""

    section: Section
    title: str
    lines: tuple[str, ...]
    passages: tuple[Hit, ...]

    @property
    def period(self) -> Period | None:
        return period_in(self.title)

    @property
    def heading(self) -> str:
        return self.passages[0].heading

    @cached_property
    def sentences(self) -> list[str]:
        """A short line stays whole, since its sentences lean on each other."""
        long = {line: sentence_spans(line) for line in self.lines if len(line) > _SHORT_LINE}
        return [line[a:b] for line in self.lines for a, b in long.get(line, [(0, len(line))])]

    def holding(self, lines: Sequence[str]) -> list[Hit]:
        """The passages in which `lines` stand; for none, the one with the title."""
        return [
            passage
            for passage in self.passages
            if any(
                line[:_ENOUGH_TO_FIND] in passage.text or passage.text[:_ENOUGH_TO_FIND] in line
                for line in lines
            )
        ] or [self.passages[0]]


def parts_of(text: ProfileText) -> list[Part]:
    blocks = blocks_of(text.text)
    by_file = _section_of_file(text)
    groups = [(path, list(run)) for path, run in groupby(blocks, lambda block: block.heading)]
    parts = []
    for (path, run), (following, _) in pairwise([*groups, ((), [])]):
        lines = tuple(block.text for block in run if block.kind != "heading")
        at = next((index for index, name in enumerate(path) if section_of(name)), -1)
        section = (section_of(path[at]) if at >= 0 else by_file) or "other"
        title = ", ".join(path[at + 1 :]) if section != "other" else ""
        has_parts = following[: len(path)] == path
        is_name = not path and " " in person_name(run[0].text)
        if lines or is_name or (title and not has_parts):
            parts.append(Part(section, title, lines, _passages(text, run)))
    return parts


def _section_of_file(text: ProfileText) -> Section | None:
    return section_of(re.sub(r"[-_]", " ", PurePosixPath(text.name).stem))


def _passages(text: ProfileText, blocks: list[Block]) -> tuple[Hit, ...]:
    return tuple(
        Hit(text=passage.text, heading=passage.heading, name=text.name, document_id=text.id)
        for passage in split_passages(Document(blocks=blocks), _PASSAGE_SIZE, 0)
    )


class Facts:
    """What visitors may be told: not other people's details, nor a CV that is out of date.

    `cvs` are the texts with a work history, the current one first. Until the owner chooses, that is
    the one whose latest job began last, and then the one that was added last.
    """

    def __init__(self, texts: Sequence[ProfileText]) -> None:
        read = {text.name: parts_of(text) for text in texts}
        self.cvs = sorted(
            (text for text in texts if _is_a_whole_cv(read[text.name])),
            key=lambda text: (_latest_start(read[text.name]), text.id or math.inf),
            reverse=True,
        )
        texts = [text for text in texts if text not in self.cvs[1:]]
        likeness = {text.name: _likeness_to_a_cv(text, read[text.name]) for text in texts}
        likely = (text for text in self.cvs[:1] or texts if likeness[text.name] >= 2)
        cv = max(likely, key=lambda text: likeness[text.name], default=None)
        self.name = _whose(cv.text) if cv else ""
        self.withheld: list[str] = []
        self.texts: list[ProfileText] = []
        for text in texts:
            shown, withheld = without_others(text.text, self.name)
            if text not in self.cvs and _FILE_OF_REFEREES.search(text.name):
                shown, withheld = "", list(filter(None, text.text.split("\n")))
            self.texts.append(text.model_copy(update={"text": shown}))
            self.withheld += withheld
            read[text.name] = parts_of(self.texts[-1]) if withheld else read[text.name]
        self._cv_parts = read[cv.name] if cv else []
        others = (part for text in texts if text is not cv for part in read[text.name])
        self.parts = [*self._cv_parts, *others]
        self.header = next((part for part in self._cv_parts if not part.heading), None)

    def about(self, section: Section) -> list[Part]:
        """The CV's word on jobs, degrees and skills is the whole of it. Notes add to the rest."""
        own = [
            part for part in self._cv_parts if part.section == section and part is not self.header
        ]
        if own and section in ("experience", "education", "skills", "introduction"):
            return own
        others = (
            part for part in self.parts if part.section == section and part is not self.header
        )
        return list(dict.fromkeys([*own, *others]))

    def entries(self, section: Section) -> list[Part]:
        """Latest first, where all have dates."""
        entries = [part for part in self.about(section) if part.title]
        if all(part.period for part in entries):
            entries.sort(key=lambda part: (part.period or Period(0, 0))[::-1], reverse=True)
        return entries

    @cached_property
    def current_jobs(self) -> list[Part]:
        jobs = self.entries("experience")
        return [job for job in jobs if job.period and job.period.is_current]

    @cached_property
    def previous_job(self) -> Part | None:
        jobs = self.entries("experience")
        return next((job for job in jobs if job.period and not job.period.is_current), None)

    @cached_property
    def personal(self) -> list[tuple[Part, str]]:
        """Each item of the CV's head and contact section."""
        parts = ([self.header] if self.header else []) + self.about("contact")
        return [
            (part, item.strip())
            for part in parts
            for line in part.lines
            for item in _BETWEEN_ITEMS.split(line)
        ]

    @cached_property
    def headline(self) -> str:
        """Such as "Senior Data Engineer", which stands right under the name."""
        part, first = self.personal[0] if self.personal else (None, "")
        is_place = bool(re.fullmatch(r"[^,]{2,25}, [A-Z]{2,3}", first))
        if part is not self.header or is_place or re.search(r"[@:]|\d{3}|\w\.\w+/|\.$", first):
            return ""
        is_only_comma = "," in first and not any("," in item for _, item in self.personal[1:])
        return first if len(first) <= _LONGEST_HEADLINE and not is_only_comma else ""


def _whose(cv: str) -> str:
    opening = cv.partition("\n")[0]
    if opening.startswith("# ") and (name := person_name(opening[2:])):
        return name
    introduced = _INTRODUCED.search(cv[:300])
    return (introduced[1] or introduced[2]) if introduced else ""


def _is_a_whole_cv(parts: list[Part]) -> bool:
    sections = {part.section for part in parts}
    return "experience" in sections and bool(sections & {"education", "skills"})


def _latest_start(parts: list[Part]) -> float:
    jobs = (part.period for part in parts if part.section == "experience")
    return max((period.start for period in jobs if period), default=0)


def _likeness_to_a_cv(text: ProfileText, parts: list[Part]) -> int:
    sections = {part.section for part in parts}
    main = sections & {"experience", "education", "skills", "contact", "introduction"}
    return len(main) + 2 * bool(_CV_FILE.search(PurePosixPath(text.name).stem))
