"""A calendar (ICS): each event or task under its name, with its times as the file gives them."""

import re
from datetime import date, datetime, timedelta
from typing import Any

import icalendar

from core.documents.document import Document, Outline, clean
from core.documents.readers import File
from core.documents.readers.html.blocks import outline_of, parse
from core.documents.readers.text import decode, from_text

_ENTRIES = {"VEVENT": "Event", "VTODO": "Task", "VJOURNAL": "Note"}
_FIELDS = {
    "DTSTART": "Starts",
    "DTEND": "Ends",
    "DURATION": "Lasts",
    "DUE": "Due",
    "COMPLETED": "Completed",
    "RRULE": "Repeats",
    "RDATE": "Also on",
    "EXDATE": "Except on",
    "RECURRENCE-ID": "In place of",
    "STATUS": "Status",
    "LOCATION": "Location",
    "ORGANIZER": "Organiser",
    "ATTENDEE": "Attendees",
    "CATEGORIES": "Categories",
    "COMMENT": "Comment",
    "URL": "Link",
}
_PERIODS = {"DAILY": "day", "WEEKLY": "week", "MONTHLY": "month", "YEARLY": "year"}
_DAYS = {
    day[:2].upper(): day
    for day in ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
}


def read(file: File) -> Document:
    # Lines are folded by bytes, even within a character.
    text, notices = decode(re.sub(rb"\r?\n[ \t](?!\x00)", b"", file.data), file.charset)
    text = re.sub(r"(?<! ) ++(?=\n(?![ \t])|\Z)", "", clean(text))
    try:
        calendars = icalendar.Calendar.from_ical(text.encode(), multiple=True)
    except ValueError:
        calendars = []
    if not calendars:
        notices.append("The calendar is damaged or cut off, so it was read as plain text.")
        return Document(blocks=from_text(text).blocks, notices=notices)
    outline, faults = Outline(), 0
    for calendar in calendars:
        for entry in calendar.walk(select=lambda part: part.name in _ENTRIES):
            if calendar.get("METHOD") == "CANCEL":
                entry["STATUS"] = "CANCELLED"
            _add_entry(outline, entry)
            faults += len(entry.errors)
    if faults:
        notices.append(f"Some lines of the calendar ({faults}) are not valid, and may be missing.")
    names = [block.text for block in outline.blocks if block.kind == "heading"]
    title = calendars[0].get("X-WR-CALNAME") or (names[0] if len(names) == 1 else "")
    return Document(title=str(title), blocks=outline.blocks, notices=notices)


def _add_entry(outline: Outline, entry: Any) -> None:
    kind = _ENTRIES[entry.name]
    name = _written(entry.get("SUMMARY", "")) or kind
    outline.heading(name, 1)
    values = {field: entry[field] for field in _FIELDS if field in entry}
    # The end that is stored for whole days is the day after the last.
    if type(end := _moment(values.get("DTEND"))) is date and end != _moment(entry.get("DTSTART")):
        values["DTEND"] = end - timedelta(days=1)
    facts = (f"{_FIELDS[field]}: {_written(value)}" for field, value in values.items() if value)
    outline.prose("; ".join([f"{kind}: {name}", *facts]))
    notes = _written(entry.get("DESCRIPTION", ""))
    # Google Calendar writes a description as HTML.
    if re.search(r"<(?:br|p|a href|b|ul)\b", notes):
        outline.include(outline_of(parse(notes.replace("\n", "<br>"))).blocks)
    else:
        outline.include(from_text(notes).blocks)


def _moment(value: object) -> object:
    return value.dt if isinstance(value, icalendar.vDDDTypes) else value


def _written(value: Any) -> str:
    moment = _moment(value)
    if isinstance(value, list | icalendar.vDDDLists | icalendar.vCategory):
        items = value.dts if isinstance(value, icalendar.vDDDLists) else value
        return ", ".join(map(_written, items))
    if isinstance(moment, datetime):
        zone = getattr(value, "params", {}).get("TZID") or moment.tzname() or ""
        return f"{moment:%A %Y-%m-%d %H:%M} {zone}".strip()
    if isinstance(moment, date):
        return f"{moment:%A %Y-%m-%d}"
    if isinstance(moment, timedelta):
        return f"{moment.total_seconds() / 60:g} minutes"
    if isinstance(value, icalendar.vCalAddress):
        return f"{value.name} <{value.email}>" if value.name else str(value.email)
    return _rule(value) if isinstance(value, icalendar.vRecur) else str(moment)


def _rule(rule: Any) -> str:
    """The common parts in words, and the others as they were written."""
    parts = {name: values for name, values in rule.items() if name != "WKST"}
    frequency, interval = parts.pop("FREQ", [""])[0], parts.pop("INTERVAL", [1])[0]
    period = _PERIODS.get(frequency, frequency.lower().removesuffix("ly"))
    words = [f"every {period}" if interval == 1 else f"every {interval} {period}s"]
    for name, values in parts.items():
        listed = ", ".join(_day(value) if name == "BYDAY" else _written(value) for value in values)
        forms = {"BYDAY": f"on {listed}", "UNTIL": f"until {listed}", "COUNT": f"{listed} times"}
        words.append(forms.get(name, f"{name}={listed}"))
    return ", ".join(words)


def _day(code: str) -> str:
    place = code[:-2].lstrip("+")
    ordinals = {"1": "first", "2": "second", "3": "third", "4": "fourth", "-1": "last"}
    day = _DAYS.get(code[-2:], code)
    return f"the {ordinals[place]} {day}" if place in ordinals else code if place else day
