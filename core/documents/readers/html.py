"""A web page's main content, with its title, author and date."""

import json
import re
from itertools import chain
from typing import Any

from lxml.html import HtmlElement

from core.documents.document import Document, one_line
from core.documents.readers import File
from core.documents.readers.html_blocks import outline_of, parse
from core.documents.readers.html_content import main_content
from core.documents.readers.html_looks import is_bold
from core.documents.readers.text import decode
from core.text.scales import is_scale_line

_BOLD_HEADING = re.compile(r"(?=.*[^\W\d]{3})\w.{1,118}[^.,;:!]")
_DATE_FIELDS = ("article:published_time", "datepublished", "date", "dc.date", "citation_date")


def read(file: File) -> Document:
    text, notices = decode(file.data, file.charset)
    page = parse(text)
    meta = {
        (tag.get("property") or tag.get("name") or tag.get("itemprop") or "").lower(): content
        for tag in page.iter("meta")
        if (content := tag.get("content"))
    }
    article = _linked_article(page)
    title = meta.get("og:title") or page.findtext("head/title", "").strip()
    author = meta.get("author") or meta.get("citation_author") or _names(article.get("author"))
    dates = [
        *(meta.get(name) for name in _DATE_FIELDS),
        article.get("datePublished"),
        *page.xpath("(//article//time/@datetime)[1]"),
    ]
    days = (re.match(r"\d{4}[-/]\d\d[-/]\d\d", str(date)) for date in dates)
    content = main_content(page)
    _promote_title(content, title)
    _promote_bold_lines(content)
    outline = outline_of(content)
    if not outline.blocks:
        # Everything looked like navigation, as on a page of links.
        outline = outline_of(parse(text))
    return Document(
        title=title or outline.first_heading(),
        author=author,
        date=next((day[0].replace("/", "-") for day in days if day), ""),
        blocks=outline.blocks,
        notices=notices,
    )


def _promote_title(content: HtmlElement, title: str) -> None:
    """A manual page sets "VACUUM" and its "Parameters" at one level, but the first heads all."""
    first = next(content.iter("h1", "h2", "h3"), None)
    if first is not None and first.text_content().split() == title.split():
        first.tag = "h1"


def _promote_bold_lines(content: HtmlElement) -> None:
    """Filings and pages saved by word processors mark no headings, and set them in bold."""
    if len(list(content.iter("h1", "h2", "h3", "h4", "h5", "h6"))) > 1:
        return
    for line in list(content.iterdescendants("p", "div")):
        inner = line.iterdescendants("p", "div", "table", "ul", "ol")
        if next(chain(inner, line.iterancestors("td", "th", "li")), None) is not None:
            continue
        text = one_line(line.text_content())
        if _BOLD_HEADING.fullmatch(text) and not is_scale_line(text) and is_bold(line):
            line.tag = "h2" if text.isupper() else "h3"


def _linked_article(page: HtmlElement) -> dict[str, Any]:
    """The schema.org description that news sites and blogs embed."""
    for script in page.xpath("//script[@type='application/ld+json']/text()"):
        try:
            found = json.loads(script)
        except (ValueError, RecursionError):
            continue
        if isinstance(found, dict):
            found = found.get("@graph", [found])
        for item in found if isinstance(found, list) else []:
            if isinstance(item, dict) and ("datePublished" in item or "author" in item):
                return item
    return {}


def _names(author: object) -> str:
    people = author if isinstance(author, list) else [author]
    names = (person.get("name") if isinstance(person, dict) else person for person in people)
    return ", ".join(name for name in names if isinstance(name, str))
