"""Whose document it is. Names that it merely mentions, or is addressed to, do not count."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, takewhile

from core.documents.cover import Cover, is_abbreviated

_LEGAL_FORM = r"""(?i:inc|incorporated|corp|corporation|co|ltd|limited|plc|p\.l\.c|llc|l\.l\.c|llp
    |l\.p|gmbh|pty|pte|berhad|oyj|s\.a|s\.p\.a|n\.v|b\.v|a/s|e\.v|k\.k)\b\.?
    |(?:AG|SE|SA|NV|BV|AB|ASA|Oy|KG|KGaA|SAS|SARL|LP|CIC)\b"""
# These are ordinary words too, so they need more evidence.
_BODY = r"""(?i:company|group|holdings|bank|trust|fund|society|association|foundation|council|club
    |co-?operative|institute|university|college|school|authority|agency|partnership|hospital
    |organi[sz]ation|ministry|department|union)\b"""
_WORD = r"(?:[^\W_a-zà-ÿ]|[a-z][A-Z])[\w'’&.+!-]{0,30}"
_JOINER = r"(?:of|the|and|for|de|du|la|van|von|und|&)"
_WORDS = rf"{_WORD}(?:,?\ (?:{_JOINER}\ ){{0,2}}{_WORD}){{0,7}}"
_FORMS = rf"(?:,?\ (?:&\ )?(?:{_LEGAL_FORM})){{1,3}}"
_LEGAL_NAME = re.compile(rf"{_WORDS}?(?:\ \({_WORDS}\))?{_FORMS}", re.VERBOSE)
_BODY_NAME = re.compile(rf"{_WORDS}\ {_BODY}|(?:{_WORDS}\ )?{_BODY}\ (?:of|for)\ {_WORDS}", re.X)
_ENDING = re.compile(rf"{_FORMS}$", re.VERBOSE)
_NOT_IN_A_NAME = re.compile(
    r"""\b(?:a|an|our|your|my|this|about|how|why|what|is|are|to|in|on|at|with|by|from|between|dear
    |agreement|contract|report|minutes|statements?|invoice|guide|history)\ |^the\ \w+$""",
    re.IGNORECASE | re.VERBOSE,
)
_WHO = r"(?:registrant|issuer|company|organi[sz]ation|charity|entity|corporation|fund)"
_CAPTION = re.compile(rf"\(\s*(?:exact\s+)?name\s+of\s+(?:the\s+)?{_WHO}", re.IGNORECASE)
_FIELD = re.compile(
    rf"(?:name of (?:the )?{_WHO}|{_WHO} name|organi[sz]ation|(?:issued|published) by):? (.+)", re.I
)
_OTHER_PARTY = re.compile(
    r"\b(?:to|for|between|and|attn|attention|client|customer|supplier|auditors?|v|vs)[:.]?$", re.I
)
_ADVISER = re.compile(r"(?i)(?:\w+ ){0,3}(?:accountants?|auditors?|solicitors|attorneys)\b")
_COPYRIGHT = re.compile(r"(?:©|(?i:copyright))[ ©\d,–-]{0,20}(?:by )?")
_HEADLINE = re.compile(r"(.{2,60}?)®? (?i:reports|announces|posts|delivers|releases)\b")
_OF_RESULTS = re.compile(r"(?i)\b(?:results|earnings|quarter|fiscal|dividend)\b")
_SEGMENT = re.compile(r": | [–—|·-] ")
_LETTERHEAD_LINES = 2
_TITLE_LINES = 8
_LONGEST = 90
_SEARCHED = 50_000
_FEWEST_MENTIONS = 3


def organisation_of(cover: Cover, title: str, is_report: bool) -> str:
    """`is_report`: the cover names a period, or a kind of document that a body issues."""
    found = chain(
        _labelled(cover),
        _opening_the_title(cover, title, is_report),
        _set_apart(cover, is_report),
        _copyrighted(cover),
    )
    name = next((each for each in found if 1 < len(each) <= _LONGEST), "")
    return _unpunctuated(name)


def most_named(text: str) -> str:
    """The company that a report names both first and most, for a cover that has only a logo."""
    names = (_unpunctuated(found[0]) for found in _LEGAL_NAME.finditer(text[:_SEARCHED]))
    counts = Counter(filter(is_name, names))
    first = next(iter(counts), "")
    others = (count for name, count in counts.items() if name != first)
    return first if counts[first] >= max(_FEWEST_MENTIONS, 2 * max(others, default=0)) else ""


def _unpunctuated(name: str) -> str:
    return name if is_abbreviated(name) else name.rstrip(".,")


def without_legal_form(name: str) -> str:
    return _ENDING.sub("", name)


def as_written(name: str, text: str) -> str:
    """A cover's capitals give way to the spelling that the text uses."""
    if name.isupper():
        for part in (name, without_legal_form(name)):
            spellings = re.finditer(rf"(?<!\w){re.escape(part)}(?!\w)", text, re.IGNORECASE)
            for spelling in (found[0] for found in spellings):
                if not spelling.isupper() and not spelling[0].islower():
                    return spelling + name[len(part) :].title().replace("Plc", "plc")
    return name


def is_name(text: str) -> bool:
    is_shaped = _LEGAL_NAME.fullmatch(text) or _BODY_NAME.fullmatch(text)
    return bool(is_shaped) and not _NOT_IN_A_NAME.search(text)


def _labelled(cover: Cover) -> Iterator[str]:
    """On a form, the name stands over its caption or after its label."""
    above = ""
    for line in cover.lines:
        if caption := _CAPTION.search(line.text):
            before = line.text[: caption.start()].strip() or above
            # It may have been run together with the number or the date above it.
            yield re.split(r"\d{4}\)? |[☐☒] ", before)[-1]
        field = _FIELD.fullmatch(line.text) if line.is_display else None
        if field and ":" not in field[1] and (":" in line.text or is_name(field[1])):
            yield field[1]
        above = line.text


def _set_apart(cover: Cover, is_report: bool) -> Iterator[str]:
    """A letterhead, or the only name on a title page. A contract's has two."""
    is_letter, names = cover.is_letter, {}
    top = cover.lines if cover.form else cover.lines[:_TITLE_LINES]
    for place, line in enumerate(top):
        name = _SEGMENT.split(line.text)[0]
        if not line.is_display or not is_name(name):
            continue
        if any(_ADVISER.match(below.text) for below in top[place + 1 : place + 2]):
            continue
        if place and _OTHER_PARTY.search(top[place - 1].text[-12:]):
            if top[place - 1].text.lower().endswith(("between", "and", "v", "v.")):
                return
        elif _ENDING.search(name) or is_report or is_letter:
            names[without_legal_form(name).casefold()] = name, place
    for name, place in names.values():
        if not place or (len(names) == 1 and (place < _LETTERHEAD_LINES or not is_letter)):
            yield name


def _opening_the_title(cover: Cover, title: str, is_report: bool) -> Iterator[str]:
    """As in "Acme reports results" or "Acme annual report", above a text that names Acme Ltd."""
    headline = _HEADLINE.match(title) if _OF_RESULTS.search(title) else None
    if not headline and not is_report:
        return
    top = takewhile(lambda text: not _OTHER_PARTY.search(text[-12:]), cover.display[:2])
    openings = [headline[1]] if headline else [title, *([] if cover.is_letter else top)]
    for opening in openings:
        words = opening.split()[:6]
        for count in range(len(words), 0, -1):
            stem = " ".join(words[:count]).rstrip(":,®")
            named = re.search(rf"(?<!\w)(?i:{re.escape(stem)}){_FORMS}", cover.text, re.VERBOSE)
            if named and is_name(named[0]):
                yield named[0]
            elif is_name(stem):
                yield stem
    subject = headline[1] if headline and re.fullmatch(_WORDS, headline[1], re.VERBOSE) else ""
    if subject and cover.text.casefold().count(subject.casefold()) > 1:
        yield subject


def _copyrighted(cover: Cover) -> Iterator[str]:
    """Only if the cover shows the name too: else it may be a publisher's."""
    shown = [text.casefold() for text in cover.display[:3]]
    for mark in _COPYRIGHT.finditer(cover.text):
        if name := _LEGAL_NAME.match(cover.text, mark.end()):
            stem = without_legal_form(name[0]).casefold()
            if any(text.startswith(stem) for text in shown):
                yield name[0]
