"""Answers put together from the profile's own words, each with the passages that hold them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from core.text.sentences import sentence_spans
from core.types import Hit
from core.workflows.profile.facts import Facts, Part
from core.workflows.profile.headings import Section
from core.workflows.profile.wording import listed

_MOST_LINES = 12
_ROOM = 900
_PHONE = r"(?<![\w/.-])\+?\(?\d(?:[ .()-]{0,2}\d){8,14}(?![\w/])"
CHANNELS = {
    "email": r"[\w.+-]+@[\w-]+\.\w",
    "phone": rf"(?i:phone|tel|mobile|cell)\w*\.?:|{_PHONE}",
    "linkedin": r"(?i)linkedin(?:\.|:)",
    "github": r"(?i)git(?:hub|lab)(?:\.|:)",
    "social": r"(?i)(?:twitter|mastodon|bluesky|instagram|linkedin|\bx)(?:\.\w|:)",
    "website": r"(?i)^(?!.*(?:@|linkedin|github|twitter|mastodon))"
    r".*(?:https?://|www\.|\w\.(?:com|org|net|io|dev|me|example)\b)",
}
_PLACE = re.compile(
    r"(?i)(?:location|address|city|based(?: in)?|lives in|residence)(?::| (?=\w)) ?"
)
_TOWN = re.compile(r"[A-ZÀ-Þ][^\d,:@]{1,28}(?:, [A-ZÀ-Þ][^\d,:@.]{1,24}){1,2}")
_LIVES_IN = re.compile(r"\b(?:based|lives?|living|located) in [A-Z]")
_SPOKEN = re.compile(
    r"\b(?:English|Spanish|French|German|Italian|Portuguese|Dutch|Swedish|Polish|Russian|Arabic"
    r"|Hindi|Mandarin|Chinese|Japanese|Korean|Turkish)\b"
)


@dataclass(frozen=True)
class Statement:
    text: str
    passages: Sequence[Hit]


def joined(statements: Iterable[Statement | None], between: str = "\n\n") -> Statement | None:
    made = [each for each in statements if each]
    passages = [passage for each in made for passage in each.passages]
    return Statement(between.join(each.text for each in made), passages) if made else None


def sentence(text: str) -> str:
    return text if re.search(r"[.!?。][\"”')]?$", text) else f"{text}."


def in_full(part: Part, lead: str = "") -> Statement:
    """A job, degree or project with its lines, as far as they fit."""
    lines = _fitting(part.lines)
    title = sentence(f"{lead}{part.title}") if part.title else ""
    bullet = "- " if len(lines) > 1 else ""
    text = "\n".join(filter(None, [title, *(bullet + line for line in lines)]))
    return Statement(text, [part.passages[0], *part.holding(lines)])


def listing(lead: str, parts: Sequence[Part], *, with_lines: bool = True) -> Statement | None:
    rows: dict[str, list[Hit]] = {}
    for part in parts:
        if part.title:
            opening = part.lines[:1] if with_lines else ()
            row = ": ".join([part.title, *_fitting(opening)])
            rows[row] = [part.passages[0], *part.holding(opening)]
        else:
            rows |= {line: part.holding([line]) for line in _fitting(part.lines, _ROOM * 2)}
    shown = list(rows)[:_MOST_LINES]
    if not shown:
        return None
    if len(shown) == 1:
        text = f"{lead}: {sentence(shown[0])}"
    elif all(len(row) < 30 and ":" not in row for row in rows):
        shown = list(rows)
        text = f"{lead}: {listed(shown)}."
    else:
        more = [f"…and {len(rows) - len(shown)} more."] * (len(rows) > len(shown))
        text = "\n".join([f"{lead}:", *(f"- {row}" for row in shown), *more])
    return Statement(text, [passage for row in shown for passage in rows[row]])


def _fitting(lines: Sequence[str], room: int = _ROOM) -> list[str]:
    """Whole lines, or the opening sentences of a first line that is too long by itself."""
    kept: list[str] = []
    for line in lines:
        if len(line) > room and not kept:
            ends = [end for _, end in sentence_spans(line) if end <= room]
            return [line[: ends[-1]] if ends else f"{line[:room]}…"]
        if (room := room - len(line)) < 0:
            break
        kept.append(line)
    return kept


def quoted(part: Part, line: str) -> Statement:
    where = part.title or part.heading.split(" > ")[-1]
    return Statement(f"{where}: “{line}”" if where else f"“{line}”", part.holding([line]))


def sentences_in(parts: Iterable[Part]) -> list[tuple[Part, str]]:
    return [
        (part, line[start:end])
        for part in parts
        for line in part.lines
        for start, end in sentence_spans(line)
    ]


def saying(parts: Iterable[Part], pattern: str | re.Pattern[str]) -> Statement | None:
    found = (quoted(part, text) for part, text in sentences_in(parts) if re.search(pattern, text))
    return next(found, None)


def section(facts: Facts, topic: Section, lead: str) -> Statement | None:
    parts = facts.entries(topic) if topic in ("experience", "education") else []
    return listing(lead, parts or facts.about(topic), with_lines=not parts)


def introduction(facts: Facts) -> Statement | None:
    named = None
    if facts.name and facts.header and facts.name not in "".join(facts.header.lines[:1]):
        who = ", ".join(filter(None, (facts.name, facts.headline)))
        named = Statement(sentence(f"I'm {who}"), facts.header.passages[:1])
    summary = next((in_full(part) for part in facts.about("introduction")), None)
    if summary is None and facts.header:
        prose = [line for line in facts.header.lines if len(line) > 80 and line.endswith(".")]
        summary = Statement(prose[0], facts.header.holding(prose[:1])) if prose else None
    job = None if summary else latest_job(facts, in_detail=False)
    return joined([named, summary, job], " ")


def latest_job(facts: Facts, *, in_detail: bool = True) -> Statement | None:
    jobs = facts.entries("experience")
    current = [job for job in jobs if job.period and job.period.is_current]
    lead = "My current role: " if current else "My most recent role: "
    return joined(
        in_full(job, lead) if in_detail else Statement(sentence(lead + job.title), job.passages[:1])
        for job in current or jobs[:1]
    )


def previous_job(facts: Facts) -> Statement | None:
    jobs = facts.entries("experience")
    ended = (job for job in jobs if job.period and not job.period.is_current)
    return next((in_full(job, "My previous role: ") for job in ended), None)


def first_job(facts: Facts) -> Statement | None:
    dated = [(job.period, job) for job in facts.entries("experience") if job.period]
    earliest = min(dated, key=lambda each: each[0], default=None)
    return in_full(earliest[1], "The earliest role in my profile: ") if earliest else None


def years_of_experience(facts: Facts) -> Statement | None:
    """No sum is made up: a CV may leave jobs out, and overlap others."""
    openings = [*facts.about("introduction"), *filter(None, [facts.header])]
    return saying(openings, r"\byears\b") or section(facts, "experience", "My roles and dates")


def contact(facts: Facts, channels: Iterable[str] = CHANNELS) -> Statement | None:
    patterns = [CHANNELS[channel] for channel in channels]
    found = {
        item: part
        for part, item in facts.personal
        if any(re.search(pattern, item) for pattern in patterns)
    }
    if not found:
        return None
    text = "\n".join(["You can reach me here:", *(f"- {item}" for item in found)])
    return Statement(text, [hit for item, part in found.items() for hit in part.holding([item])])


def location(facts: Facts) -> Statement | None:
    items = [(part, item) for part, item in facts.personal if item != facts.headline]
    places = [(p, i, i[label.end() :]) for p, i in items if (label := _PLACE.match(i))]
    places += [(part, item, item) for part, item in items if _TOWN.fullmatch(item)]
    for part, item, place in places:
        return Statement(sentence(f"I'm based in {place}"), part.holding([item]))
    return saying([*filter(None, [facts.header]), *facts.about("introduction")], _LIVES_IN)


def spoken_languages(facts: Facts) -> Statement | None:
    """Under "Languages", a programmer's CV may list programming languages instead."""
    parts = [part for part in facts.about("languages") if _SPOKEN.search(" ".join(part.lines))]
    nearby = [*facts.about("skills"), *facts.about("contact"), *filter(None, [facts.header])]
    return listing("The languages that I speak", parts) or saying(nearby, _SPOKEN)


def programming_languages(facts: Facts) -> Statement | None:
    labelled = [
        (part, line)
        for part in facts.about("skills")
        for line in part.lines
        if re.match(r"(?i)[^:]*(?:programming|languages)[^:]*:", f"{part.title} {line}")
        and not _SPOKEN.search(line)
    ]
    plain = [part for part in facts.about("languages") if not _SPOKEN.search(" ".join(part.lines))]
    return (
        joined((quoted(part, line) for part, line in labelled), "\n")
        or listing("My languages", plain)
        or section(facts, "skills", "My skills")
    )
