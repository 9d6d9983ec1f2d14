"""What a document is: its title, author, organisation and period.

A file's properties are often left by a program or a template, so they count only as far as the
document bears them out. An empty field is better than a wrong one.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, takewhile
from pathlib import PurePosixPath

from core.documents import formats
from core.documents.cover import (
    DATE,
    Cover,
    Line,
    Period,
    cover_of,
    is_abbreviated,
    period_of,
    verbose,
)
from core.documents.document import Document
from core.tables import CELL_BREAK

_LEGAL_FORM = r"""(?i:inc|incorporated|corp|corporation|co|ltd|limited|plc|p\.l\.c|llc|l\.l\.c|llp
    |l\.p|gmbh|pty|pte|berhad|oyj|s\.a|s\.p\.a|n\.v|b\.v|a/s|e\.v|k\.k)\b\.?
    |(?:AG|SE|SA|NV|BV|AB|ASA|Oy|KG|KGaA|SAS|SARL|LP|CIC)\b"""
# These are ordinary words too, so they need more evidence.
_BODY = r"""(?i:company|group|holdings|bank|trust|fund|society|association|foundation|council|club
    |co-?operative|institute|university|college|school|authority|agency|partnership|hospital
    |organi[sz]ation|ministry|department|union)\b"""
_NAME_WORD = r"(?:[^\W_a-zà-ÿ]|[a-z][A-Z])[\w'’&.+!-]{0,30}"
_JOINER = r"(?:of|the|and|for|de|du|la|van|von|und|&)"
_WORDS = rf"{_NAME_WORD}(?:,?\ (?:{_JOINER}\ ){{0,2}}{_NAME_WORD}){{0,7}}"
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
_NAME_LINES = 8
_LONGEST_NAME = 90
_SEARCHED = 50_000
_FEWEST_MENTIONS = 3
# A person chose these titles, and sees them.
_TITLED_BY_HAND = (
    formats.HTML,
    formats.MARKDOWN,
    formats.EPUB,
    formats.MHTML,
    formats.CSV,
    formats.TSV,
)
_SHEETS = (formats.XLSX, formats.XLS, "application/vnd.oasis.opendocument.spreadsheet")
_WITH_PROPERTIES = (
    *(formats.PDF, formats.DOCX, formats.PPTX, formats.RTF, formats.DOC, formats.PPT),
    *(*formats.OPEN_DOCUMENTS, *_SHEETS),
)
_WITH_A_COVER = (*_TITLED_BY_HAND, *_WITH_PROPERTIES, formats.TEXT, *formats.IMAGES)

# Bounded: a title of over 440 characters is passed over.
_PROGRAMS_TITLE = verbose(r"""
    \W*(?:untitled|unknown|unbenannt|sans\ titre|no\ (?:slide\ )?title|title|none|null
      |(?:(?:new|blank|untitled|word|powerpoint|scanned|pdf)\ )?
       (?:document|presentation|workbook|spreadsheet)|(?:book|sheet|slide|layout|scan)\ ?\d+
      |(?:table\ of\ )?contents|ex(?:hibit)?[ -]?\d[\d.]*)[ \d-]*\W*
    |microsoft\ (?:word|powerpoint|excel)\ -\ .*|[a-z]:\\.*|about:blank|(?:https?|file)://\S+
    |.*\.(?:docx?|dotx?|pdf|dvi|indd|qx[dp]|od[tps]|rtf|pptx?|xlsx?|tex|e?ps|html?|txt|jpe?g|tiff?)
    |(?=(?:\S*?\d){6})(?!\d{4}-\d\d-\d\d$)\S+
    |\[.*\]|(?:click|type|insert|enter)\ .*\b(?:title|here)\b.*|(?:document|presentation)\ title""")
# What stands above a title, or in place of one.
# Bounded: a line of over 220 characters is passed over.
_FURNITURE = verbose(rf"""
    (?:(?:strictly\ )?(?:private|confidential|draft|final|preprint|execution\ (?:copy|version)
      |(?:for\ )?immediate\ release|(?:news|press|media)\ release|news|and)\W*)+
    |(?:index|introduction|abstract|foreword|preface|(?:original\ |research\ )?article)
    |page\ \d.*|arxiv:.*|doi\b.*|©.*|copyright\ .*|\S+@\S+|www\.\S+|{DATE}|[\W\d]*
    |(?:from|to|date|tel|phone|fax|e-?mail|contacts?|ref|cc)\b[^:]{{0,12}}:.*""")
_SECTION_NUMBER = re.compile(r"\d\d?(?:\.\d+)*\.\s|\d(?:\.\d+)+\s|1 Intro|[•▪·*-]\s")
_SUBJECT = verbose(r"(?:re|subject|betreff|objet):\ (.{4,150})")
_KINDS = r"""(?:(?:annual|quarterly|interim|current|half-year(?:ly)?|monthly|sustainability
      |integrated|financial|proxy|bank|account|consolidated)\ ){1,3}
    (?:report|statement|review|result)s?(?:\ (?:and|&)\ (?:accounts|financial\ statements))?
    |statements?\ of\ (?:account|cash\ flows?|income|operations|financial\ position)
    |balance\ sheet"""
_KIND = verbose(rf"(?<![☐¨])(?<![☐¨]\ )(?:{_KINDS})")
# Titles that many documents share.
_COMMON = verbose(rf"""(?:{_KINDS}|(?:your\ )?statement|invoice|receipt|minutes|agenda|budget
    |accounts)\b[\W\d]*""")
_NOBODY = verbose(r"""
    \b(?:admin(?:istrator)?|user|utilisateur|benutzer|usuario|owner|author|unknown|anonymous|guest
      |default|untitled|unspecified|none|your\ name|(?:first|last)\ ?name|valued|pc)\b""")
_PROGRAM = verbose(r"""pdf|docx|xlsx|pptx|pyxl|(?:open|libre|microsoft\ |ms\ |wps\ )office|scanner
    |writer\b|convert[eo]r|generat(?:or|ed)|filings?\b|\b(?:word|excel|powerpoint|acrobat|indesign
      |(?:la)?tex|pandoc|canva|aspose|apache\ poi|reportlab|itext|crystal\ reports|workiva|wdesk
      |edgar\ ?online)\b|^(?:hp|dell|lenovo|acer|asus|xerox|ricoh|kyocera|canon)$""")
_BETWEEN_NAMES = re.compile(
    r"[\s,;&()]+|\b(?:and|of|for|the|de[lnr]?|della|d[iau]|dos|v[ao]n|l[ae]|bin|al|et|[yed])\b"
)
_WORD = re.compile(r"\w+")
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")
_LONGEST_TITLE = 220
_LONGEST_PLAIN_TITLE = 100
_SHOWN_ON_A_TILE = 40
_TITLE_LINES = 4
_SEARCHED_BLOCKS = 1500
# A text shorter than this can neither bear a title out nor tell against it.
_FEWEST_CHARACTERS = 200


def identify(document: Document, name: str) -> None:
    """Messages, data and code keep what their readers gave them."""
    if document.media_type not in _WITH_A_COVER:
        return
    cover = cover_of(document.blocks)
    text = "\n".join(block.text[:2000] for block in document.blocks[:_SEARCHED_BLOCKS])
    title = _title(document, cover, text, PurePosixPath(name).stem)
    is_chosen = _is_chosen(title, document)
    document.title = title
    # A paper's years are its subject's, and its institutions its authors'.
    if not cover.is_paper:
        period = period_of(cover, title)
        named = next(filter(_KIND.match, cover.display[:_TITLE_LINES]), "")
        is_report = bool(period.words or named or _COMMON.match(title) or _KIND.search(title))
        found = _organisation_of(cover, title, is_report) or (_most_named(text) if named else "")
        organisation = _as_written(found, text)
        document.organisation = document.organisation or organisation
        document.period = document.period or period.words
        if not is_chosen:
            title = _with_report_name(title, named, organisation)
            document.title = _told_apart(title, cover, organisation, period)
    if not _is_author(document.author, cover, document.media_type in _WITH_PROPERTIES):
        document.author = ""


def _title(document: Document, cover: Cover, text: str, file_stem: str) -> str:
    stated, printed = document.title, _printed_title(cover, document.media_type)
    if not stated or len(stated) > 2 * _LONGEST_TITLE or _PROGRAMS_TITLE.fullmatch(stated):
        return printed
    if document.media_type in _TITLED_BY_HAND or stated == printed:
        return stated
    # Without properties, a reader gives the first heading, whatever that is.
    if any(stated == block.text for block in document.blocks[:3]) and not _may_be_title(stated):
        return printed
    if _is_borne_out(stated, "\n".join(cover.display[: 3 * _TITLE_LINES])):
        return stated
    if stated == file_stem or (printed and _heads_it_all(printed, document)):
        return printed
    is_short = len(text) < _FEWEST_CHARACTERS
    return stated if is_short or _is_borne_out(stated, text, cover.text) else printed


def _printed_title(cover: Cover, media_type: str) -> str:
    lines = [line for line in cover.lines[: 3 * _TITLE_LINES] if _may_be_title(line.text)]
    if media_type in _SHEETS:
        # The first heading is the sheet's name.
        return next((e.text for e in lines[:2] if e.is_heading and e.depth > 1), "")
    if cover.is_letter:
        subjects = (_SUBJECT.fullmatch(line.text) for line in cover.lines)
        if subject := next(filter(None, subjects), None):
            return subject[1]
    top = lines[:_TITLE_LINES]
    # Under a letterhead comes what the document is.
    if top[1:] and _is_name(top[0].text) and (top[1].is_heading or _KIND.match(top[1].text)):
        top = top[1:]
    for line in top:
        if line.is_heading:
            return line.text
        if not line.is_display:
            break
    is_first = bool(top) and top[0] in cover.lines[:3] and len(cover.lines) > 1
    return top[0].text if is_first and _is_plain_title(top[0], cover) else ""


def _may_be_title(text: str) -> bool:
    return len(text) <= _LONGEST_TITLE and not (
        _PROGRAMS_TITLE.fullmatch(text) or _FURNITURE.fullmatch(text) or _SECTION_NUMBER.match(text)
    )


def _is_plain_title(line: Line, cover: Cover) -> bool:
    """A first line that is not marked as a heading. A letter's is mostly its sender."""
    text = line.text
    if cover.is_letter:
        return _is_name(text)
    is_short = len(text) <= _LONGEST_PLAIN_TITLE and not text.endswith(":") and ". " not in text
    is_short = is_short and CELL_BREAK not in text
    return line.is_display and is_short and text[0].isalpha() and not text[0].islower()


def _heads_it_all(title: str, document: Document) -> bool:
    """Whether it is the only outermost heading, and so not merely that of the first section."""
    return {block.heading[0] for block in document.blocks if block.heading} == {title}


def _is_borne_out(title: str, text: str, text_for_numbers: str = "") -> bool:
    """Most of its words occur, and all of its numbers: last year's title differs only in those."""
    if _UNSPACED.search(title):
        pairs = [title[at : at + 2] for at in range(len(title) - 1)] or [title]
        return 2 * sum(pair in text for pair in pairs) >= len(pairs)
    words = _WORD.findall(title.casefold())
    telling = [word for word in words if len(word) > 3] or words
    found = set(_WORD.findall(text.casefold()))
    numbers = set(_WORD.findall(text_for_numbers.casefold())) if text_for_numbers else found
    return 3 * sum(word in found for word in telling) >= 2 * len(telling) > 0 and all(
        word in numbers for word in words if not word.isalpha()
    )


def _is_chosen(title: str, document: Document) -> bool:
    """A title that somebody wrote out for a page, and that says more than its kind."""
    is_theirs = document.media_type in _TITLED_BY_HAND and title == document.title
    return is_theirs and len(title.split()) > 2 and not _COMMON.fullmatch(title)


def _with_report_name(title: str, named: str, organisation: str) -> str:
    """Above a report's own name may stand whose it is, or a slogan."""
    if not named:
        return title
    if _without_legal_form(title).casefold() in ("", _without_legal_form(organisation).casefold()):
        return named
    is_dated = re.search(r"\d{4}", named)
    return f"{named}: {title}" if is_dated and not _KIND.search(title) else title


def _told_apart(title: str, cover: Cover, organisation: str, period: Period) -> str:
    """A form, or a title that many share, is known by whose it is and for when. Those go first."""
    owner = _without_legal_form(organisation)
    if cover.form and (owner or period.words):
        told = ", ".join(filter(None, (f"{owner} {cover.form}".strip(), period.short)))
        kind = next(filter(None, (_KIND.search(line.text) for line in cover.lines[:16])), None)
        return f"{told} ({kind[0].lower()})" if kind else told
    is_common = _COMMON.fullmatch(title) or _KIND.match(title)
    if not title or not (is_common or period.words):
        return title
    years = re.findall(r"\d{4}", period.short)
    when = period.short if years and years[-1] not in title else ""
    if owner and years and title.find(years[-1]) > _SHOWN_ON_A_TILE:
        when = period.short
    whose = (
        "" if owner.casefold().removeprefix("the ").partition(" ")[0] in title.casefold() else owner
    )
    lead = ", ".join(filter(None, (whose, when)))
    if owner and lead:
        return f"{lead}: {title}"
    return ", ".join(filter(None, (title, when)))


def _is_author(author: str, cover: Cover, is_property: bool) -> bool:
    """A name that the document prints, or one that has the shape of a name."""
    if _NOBODY.search(author) and len(author.split()) <= 3:
        return False
    if author in cover.display:
        return True
    if _PROGRAM.search(author):
        return False
    if (
        not is_property
        or author in cover.text
        or _is_name(author)
        or re.fullmatch(r"(?=.+@.)\S+", author)
    ):
        return True
    words = _BETWEEN_NAMES.split(author)
    return not any(word.islower() or re.search(r"[\d_\\/]", word) for word in words)


def _organisation_of(cover: Cover, title: str, is_report: bool) -> str:
    """Whose document it is. Names that it merely mentions, or is addressed to, do not count.

    `is_report`: the cover names a period, or a kind of document that a body issues.
    """
    found = chain(
        _labelled(cover),
        _opening_the_title(cover, title, is_report),
        _set_apart(cover, is_report),
        _copyrighted(cover),
    )
    name = next((each for each in found if 1 < len(each) <= _LONGEST_NAME), "")
    return _unpunctuated(name)


def _most_named(text: str) -> str:
    """The company that a report names both first and most, for a cover that has only a logo."""
    names = (_unpunctuated(found[0]) for found in _LEGAL_NAME.finditer(text[:_SEARCHED]))
    counts = Counter(filter(_is_name, names))
    first = next(iter(counts), "")
    others = (count for name, count in counts.items() if name != first)
    return first if counts[first] >= max(_FEWEST_MENTIONS, 2 * max(others, default=0)) else ""


def _unpunctuated(name: str) -> str:
    return name if is_abbreviated(name) else name.rstrip(".,")


def _without_legal_form(name: str) -> str:
    return _ENDING.sub("", name)


def _as_written(name: str, text: str) -> str:
    """A cover's capitals give way to the spelling that the text uses."""
    if name.isupper():
        for part in (name, _without_legal_form(name)):
            spellings = re.finditer(rf"(?<!\w){re.escape(part)}(?!\w)", text, re.IGNORECASE)
            for spelling in (found[0] for found in spellings):
                if not spelling.isupper() and not spelling[0].islower():
                    return spelling + name[len(part) :].title().replace("Plc", "plc")
    return name


def _is_name(text: str) -> bool:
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
        if field and ":" not in field[1] and (":" in line.text or _is_name(field[1])):
            yield field[1]
        above = line.text


def _set_apart(cover: Cover, is_report: bool) -> Iterator[str]:
    """A letterhead, or the only name on a title page. A contract's has two."""
    is_letter, names = cover.is_letter, {}
    top = cover.lines if cover.form else cover.lines[:_NAME_LINES]
    for place, line in enumerate(top):
        name = _SEGMENT.split(line.text)[0]
        if not line.is_display or not _is_name(name):
            continue
        if any(_ADVISER.match(below.text) for below in top[place + 1 : place + 2]):
            continue
        if place and _OTHER_PARTY.search(top[place - 1].text[-12:]):
            if top[place - 1].text.lower().endswith(("between", "and", "v", "v.")):
                return
        elif _ENDING.search(name) or is_report or is_letter:
            names[_without_legal_form(name).casefold()] = name, place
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
            if named and _is_name(named[0]):
                yield named[0]
            elif _is_name(stem):
                yield stem
    subject = headline[1] if headline and re.fullmatch(_WORDS, headline[1], re.VERBOSE) else ""
    if subject and cover.text.casefold().count(subject.casefold()) > 1:
        yield subject


def _copyrighted(cover: Cover) -> Iterator[str]:
    """Only if the cover shows the name too: else it may be a publisher's."""
    shown = [text.casefold() for text in cover.display[:3]]
    for mark in _COPYRIGHT.finditer(cover.text):
        if name := _LEGAL_NAME.match(cover.text, mark.end()):
            stem = _without_legal_form(name[0]).casefold()
            if any(text.startswith(stem) for text in shown):
                yield name[0]
