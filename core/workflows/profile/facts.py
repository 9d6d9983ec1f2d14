"""What a profile's texts say, section by section."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from pathlib import PurePosixPath

from core.documents import Block, Document, split_passages
from core.types import Hit
from core.types.profile import ProfileText
from core.workflows.profile.headings import Period, Section, period_in, section_of
from core.workflows.profile.outline import blocks_of, person_name

_PASSAGE_SIZE = 900
_CV_FILE = re.compile(r"cv|r[ée]sum[ée]|profile|about|bio", re.IGNORECASE)
_FULL_NAME = r"([A-Z][\w'-]+(?: [A-Z][\w'-]+){1,2})"
_INTRODUCED = re.compile(rf"\b(?:I['’]m|I am|[Mm]y name is) {_FULL_NAME}[,.]|^{_FULL_NAME} is an? ")
_BETWEEN_ITEMS = re.compile(r" [|·•◦♦] |(?<=\S) (?=[A-Z][\w-]+: )|(?<=\w{4}\.) (?=[A-Z])")
_LONGEST_HEADLINE = 90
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
    by_file = section_of(re.sub(r"[-_]", " ", PurePosixPath(text.name).stem))
    groups = [(path, list(run)) for path, run in groupby(blocks, lambda block: block.heading)]
    parts = []
    for (path, run), (following, _) in pairwise([*groups, ((), [])]):
        lines = tuple(block.text for block in run if block.kind != "heading")
        at = next((index for index, name in enumerate(path) if section_of(name)), -1)
        topic = (section_of(path[at]) if at >= 0 else by_file) or "other"
        title = ", ".join(path[at + 1 :]) if topic != "other" else ""
        has_parts = following[: len(path)] == path
        is_name = not path and " " in person_name(run[0].text)
        if lines or is_name or (title and not has_parts):
            parts.append(Part(topic, title, lines, _passages(text, run)))
    return parts


def _passages(text: ProfileText, blocks: list[Block]) -> tuple[Hit, ...]:
    return tuple(
        Hit(text=passage.text, heading=passage.heading, name=text.name, document_id=text.id)
        for passage in split_passages(Document(blocks=blocks), _PASSAGE_SIZE, 0)
    )


class Facts:
    """Of several texts, the CV is the one with the most kinds of section."""

    def __init__(self, texts: Sequence[ProfileText]) -> None:
        by_text = [(text, parts_of(text)) for text in texts]
        self.parts = [part for _, parts in by_text for part in parts]
        best = max(by_text, key=lambda each: _likeness_to_a_cv(*each), default=None)
        self._cv_parts = best[1] if best else []
        self.name = ""
        self.header: Part | None = None
        if best and _likeness_to_a_cv(*best) >= 2:
            cv = best[0]
            opening = cv.text.partition("\n")[0]
            self.name = person_name(opening[2:]) if opening.startswith("# ") else ""
            if not self.name and (introduced := _INTRODUCED.search(cv.text[:300])):
                self.name = introduced[1] or introduced[2]
            self.header = next((part for part in self._cv_parts if not part.heading), None)

    def about(self, topic: Section) -> list[Part]:
        """The CV's word on jobs, degrees and skills is the whole of it. Notes add to the rest."""
        own = [part for part in self._cv_parts if part.section == topic and part is not self.header]
        if own and topic in ("experience", "education", "skills", "introduction"):
            return own
        others = (part for part in self.parts if part.section == topic and part is not self.header)
        return list(dict.fromkeys([*own, *others]))

    def entries(self, topic: Section) -> list[Part]:
        """Latest first, where all have dates."""
        entries = [part for part in self.about(topic) if part.title]
        if all(part.period for part in entries):
            entries.sort(key=lambda part: (part.period or Period(0, 0))[::-1], reverse=True)
        return entries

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


def _likeness_to_a_cv(text: ProfileText, parts: list[Part]) -> int:
    topics = {part.section for part in parts}
    main = topics & {"experience", "education", "skills", "contact", "introduction"}
    return len(main) + 2 * bool(_CV_FILE.search(PurePosixPath(text.name).stem))
