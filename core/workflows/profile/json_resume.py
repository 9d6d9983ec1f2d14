"""A JSON Resume (jsonresume.org), written out as the Markdown that every CV becomes."""

import calendar
import re
from collections.abc import Iterator
from typing import Any

from core.documents.document import one_line

Entry = dict[str, Any]

_KNOWN = {"basics", "work", "education", "skills", "projects"}
# For each list: its heading, the fields that name an entry, and those that describe it.
_ENTRIES = {
    "work": (
        "Experience",
        "position title name company",
        "summary description location highlights",
    ),
    "education": ("Education", "degree institution", "score gpa courses"),
    "projects": ("Projects", "name", "description highlights roles keywords url"),
    "volunteer": ("Volunteering", "position organization", "summary highlights"),
    "awards": ("Awards", "title awarder", "summary"),
    "certificates": ("Certifications", "name issuer", "url"),
    "publications": ("Publications", "name publisher", "summary url"),
}
# What files that only resemble the schema call its fields.
_OTHER_NAMES = {
    "experience": "work",
    "workexperience": "work",
    "personal": "basics",
    "personalinfo": "basics",
    "certifications": "certificates",
    "role": "position",
    "employer": "company",
    "school": "institution",
    "university": "institution",
    "achievements": "highlights",
    "responsibilities": "highlights",
    "details": "highlights",
    "technologies": "keywords",
    "year": "date",
    "period": "date",
    "dates": "date",
}
_LABELS = {
    "location": "Place",
    "score": "Grade",
    "gpa": "GPA",
    "courses": "Courses",
    "roles": "Roles",
    "keywords": "Built with",
    "url": "Link",
}


def is_resume(value: object) -> bool:
    if not isinstance(value, dict):
        return False
    given = _object(value)
    return isinstance(given.get("basics"), dict) or len(_KNOWN & given.keys()) >= 2


def resume_markdown(resume: Entry) -> str:
    """Without the references, the street and the postcode: visitors would be shown them."""
    resume = _object(resume)
    lines = list(_basics(resume | _object(resume.get("basics"))))
    for key, (heading, names, details) in _ENTRIES.items():
        entries = (_entry(each, key, names, details) for each in _objects(resume.get(key), names))
        lines += _section(heading, [line for entry in entries for line in entry])
    for key in ("skills", "interests"):
        groups = resume.get(key)
        if isinstance(groups, dict) and "name" not in groups:
            groups = [{"name": name, "keywords": words} for name, words in groups.items()]
        lines += _section(key.title(), [_group(each) for each in _objects(groups, "name")])
    spoken = (
        _qualified(_text(each.get("language")), _text(each.get("fluency")))
        for each in _objects(resume.get("languages"), "language")
    )
    lines += _section("Languages", [", ".join(filter(None, spoken))])
    return "\n\n".join(filter(None, lines))


def unread_sections(resume: Entry) -> list[str]:
    read = {*_ENTRIES, *_KNOWN, "interests", "languages", "meta"}
    sections = (key for key, value in resume.items() if value and isinstance(value, list | dict))
    return [one_line(key) for key in sections if not read & _object({key: None}).keys()]


def _basics(basics: Entry) -> Iterator[str]:
    if name := _text(basics.get("name")):
        yield f"# {name}"
    yield _line(basics.get("label") or basics.get("title"))
    place = basics.get("location")
    if isinstance(place, dict):
        place = [_object(place).get(key) for key in ("city", "region", "countrycode")]
    channels = [
        ("Location", place),
        ("Email", basics.get("email")),
        ("Phone", basics.get("phone")),
        ("Website", basics.get("url") or basics.get("website")),
    ]
    channels += [
        (_line(each.get("network")) or "Link", each.get("url") or each.get("username"))
        for each in _objects(basics.get("profiles"), "url")
    ]
    yield from (f"{label}: {_text(value)}" for label, value in channels if _text(value))
    yield from _section("Summary", [_line(basics.get("summary"))])


def _entry(entry: Entry, kind: str, names: str, details: str) -> Iterator[str]:
    degree = " in ".join(filter(None, (_text(entry.get("studytype")), _text(entry.get("area")))))
    entry = {"degree": degree} | entry
    start, end = _date(entry.get("startdate")), _date(entry.get("enddate"))
    # The schema marks a job that goes on by giving it no end.
    period = f"{start} – {end or 'present'}" if start and (end or kind != "projects") else start
    period = period or end or _date(entry.get("date") or entry.get("releasedate"))
    if title := _qualified(_text([entry.get(name) for name in names.split()]), period):
        yield f"### {title}"
    for field in details.split():
        value = entry.get(field)
        if field in _LABELS:
            yield f"{_LABELS[field]}: {_text(value)}" if _text(value) else ""
        else:
            yield from map(_line, value if isinstance(value, list) else [value])


def _group(group: Entry) -> str:
    name = _qualified(_line(group.get("name")), _text(group.get("level")))
    return ": ".join(filter(None, (name, _text(group.get("keywords")))))


def _section(heading: str, lines: list[str]) -> list[str]:
    return [f"## {heading}", *lines] if any(lines) else []


def _qualified(text: str, remark: str) -> str:
    return f"{text} ({remark})" if text and remark else text


def _date(value: object) -> str:
    found = re.match(r"(\d{4})-(0[1-9]|1[0-2])(?!\d)", text := _text(value))
    return f"{calendar.month_name[int(found[2])]} {found[1]}" if found else text


def _object(value: object) -> Entry:
    """With its keys as lower-case letters, so that `startDate` and `start_date` are one."""
    fields = value.items() if isinstance(value, dict) else ()
    plain = {re.sub(r"[\s_-]", "", key).lower(): item for key, item in fields}
    return {_OTHER_NAMES[key]: item for key, item in plain.items() if key in _OTHER_NAMES} | plain


def _objects(value: object, names: str) -> list[Entry]:
    """Hand-written files give one object for a list of one, and a string for an object."""
    values = value if isinstance(value, list) else [value]
    return [{names.split()[0]: v} if isinstance(v, str) else _object(v) for v in values if v]


def _text(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(filter(None, (_text(v) for v in value if not isinstance(v, list))))
    return one_line(str(value)) if isinstance(value, str | int | float) else ""


def _line(value: object) -> str:
    return _text(value).lstrip("#\\ ")
