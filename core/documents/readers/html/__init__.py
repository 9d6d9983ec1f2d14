"""A web page's main content, with its title, author and date.

Article extractors keep only what scores as prose, which loses the signatures, short entries and
tables of reference pages. Here, only what is known to surround the content is taken away.
"""

import json
import re
from collections import Counter, defaultdict
from itertools import chain
from typing import Any

from lxml.html import HtmlElement

from core.documents.document import Document, one_line
from core.documents.readers import File
from core.documents.readers.html.blocks import outline_of, parse
from core.documents.readers.html.looks import is_bold
from core.documents.readers.text import decode
from core.text.scales import is_scale_line

_BOLD_HEADING = re.compile(r"(?=.*[^\W\d]{3})\w.{1,118}[^.,;:!]")
_DATE_FIELDS = ("article:published_time", "datepublished", "date", "dc.date", "citation_date")
_NEVER_TEXT = ("script", "style", "template", "svg", "iframe", "select", "dialog", "nav")
_ROLES = {"navigation", "banner", "contentinfo", "search", "dialog", "alertdialog", "menu"}
_CONTAINERS = {"div", "section", "aside", "ul", "ol", "table", "form", "header", "footer", "p"}
# Names that are enough by themselves, and words that may as well be a page's subject.
_FURNITURE = re.compile(
    r"(?:^|[\s_-])(?:navbar|navbox|navheader|navfooter|breadcrumbs?|masthead|advert|pagination"
    r"|pager|toc|toctree|indextable|catlinks|indexdiv|printfooter|noprint"
    r"|(?:cookies?|consent)[_-]+(?:banner|bar|notice|popup|modal|consent))(?:$|[\s_-])"
    r"|(?:^|\s)(?:(?:site|page|post|article|user)[_-]+)?(?:comments|footer)(?:$|[\s_-])"
)
_SUSPECT = re.compile(
    r"(?:^|[\s_-])(?:nav|navigation|menu|footer|cookies?|consent|newsletter|subscribe|share"
    r"|sharing|social|related|promo|ads?|advertisement|comments|popup)(?:$|[\s_-])"
)
_CONTROLS = ("a", "button", "input", "label", "img")
_ASKING = re.compile(r"(?i)cookie|consent|newsletter|subscribe|popup")
_FIGURE = re.compile(r"[$€£¥] ?\d|\d[.,]\d|\d ?[%€]")
_SENTENCE = 50
_LONGEST_TEASER = 250
_LINKED_HEADLINE = (
    "(a[h2 or h3 or h4] | (h2 | h3 | h4)/a[normalize-space() = normalize-space(..)])"
    "[contains(@href, '/')][not(contains(@href, '#'))]"
)
_SHORTEST_STORY = 500
_ARTICLE = re.compile(r"(?:post|entry|article|story)[_-]+(?:body|content|text)")
_MARKS = {"headerlink", "anchor", "hash-link", "mw-editsection", "mw-jump-link", "skip-link"}
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
_MAIN = (
    "//main | //*[@role='main']",
    "//article[not(ancestor::article)]",
    "//*[@id='content' or @id='main' or @id='main-content' or @itemprop='articleBody']",
)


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
    content = _main_content(page)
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


def _main_content(page: HtmlElement) -> HtmlElement:
    """The element that holds the content. `page` is pruned in place."""
    for element in list(page.iter(*_NEVER_TEXT)):
        element.drop_tree()
    body = page.find("body")
    if body is None:
        return page
    main = _marked_main(page, _length(body))
    root = body if main is None else main
    total = _length(root)
    for element in list(root.iterdescendants()):
        is_furniture = _is_furniture(element, outside_main=main is None)
        # A wrapper may be named after what stands beside the content: "page has-nav".
        if is_furniture and _length(element, links=False) <= total / 2:
            element.drop_tree()
    _drop_links_around_text(root)
    _drop_repeated_jumps(root)
    return root


def _marked_main(page: HtmlElement, total: int) -> HtmlElement | None:
    for path in _MAIN:
        found = sorted(page.xpath(path), key=_length, reverse=True)
        if not found or _length(found[0]) <= total * (0.1 if path == _MAIN[0] else 0.4):
            continue
        # Several of like size are posts on one page, and all of them are content.
        if len(found) == 1 or path != _MAIN[1] or _length(found[1]) * 5 < _length(found[0]):
            return found[0]
    return None


def _length(element: HtmlElement, *, links: bool = True) -> int:
    length = len("".join(element.text_content().split()))
    return length if links else length - sum(map(_length, element.iterfind(".//a[@href]")))


def _is_furniture(element: HtmlElement, *, outside_main: bool) -> bool:
    tag, classes = element.tag, element.get("class", "")
    if element.get("role") in _ROLES or not _MARKS.isdisjoint(classes.split()):
        return True
    if tag == "button":
        return element.get("aria-expanded") is None and element.getparent().tag[0] != "h"
    if element.get("hidden") == "" or _HIDDEN.search(element.get("style", "")):
        # Closed tabs are content, and so is the MathML behind a picture of a formula.
        return element.get("role") != "tabpanel" and element.find("math") is None
    if tag not in _CONTAINERS:
        return False
    # A section's id is usually made from its heading, which may well be "Cookies".
    names = classes if _is_section(element) else f"{classes} {element.get('id', '')}"
    if _FURNITURE.search(names) or (tag == "aside" and outside_main):
        return True
    if tag == "aside" and re.search("note|admonition|topic|sidebar|callout", classes):
        return False
    if _ASKING.search(names) and element.xpath(".//button or .//input"):
        return True
    if tag == "aside" or _SUSPECT.search(names):
        return not _says_something(element)
    if tag == "form" and element.find(".//textarea") is not None:
        return not element.xpath("normalize-space(.//textarea)")
    return outside_main and _is_site_chrome(element, names) and not _is_in_article(element)


def _is_section(element: HtmlElement) -> bool:
    return element.tag == "section" or bool(
        re.search(r"sect(?:ion|\d)\b", element.get("class", ""))
    )


def _says_something(element: HtmlElement) -> bool:
    """A lunch menu or a note on share capital has words of its own."""
    own = _length(element, links=False) - sum(map(_length, element.iter("button", "label")))
    if own * 2 <= _length(element):
        return False
    # Furniture is there to be clicked, or else is a label such as "Advertisement".
    is_label = own * 2 < _SENTENCE and _SUSPECT.search(element.text_content().lower())
    if not is_label and next(element.iter(*_CONTROLS), None) is None:
        return True
    headed = sum(map(_length, element.iter("h1", "h2", "h3", "h4", "h5", "h6")))
    return (
        own >= _SENTENCE
        or (own * 2 >= _SENTENCE and element.text_content().rstrip().endswith("."))
        or 0 < headed < own
        or element.xpath("descendant-or-self::table or .//dl")
        or bool(_FIGURE.search(element.text_content()))
    )


def _drop_links_around_text(root: HtmlElement) -> None:
    """Where one element holds the prose, lists of links outside it lead to other pages."""
    prose: Counter[HtmlElement] = Counter()
    for paragraph in root.iter("p", "pre", "td", "dd"):
        if (length := _length(paragraph, links=False)) >= _SENTENCE:
            prose.update(dict.fromkeys(paragraph.iterancestors(), length))
    if prose[root] < _SHORTEST_STORY:
        return
    text = root
    while inner := [child for child in text if prose[child] >= prose[root] * 0.7]:
        text = inner[0]
    while text is not root:
        # Beside a section stand the document's other sections, such as its references.
        is_section = _is_section(text) and bool(
            text.xpath("h2 | h3 | h4 | div[@class='titlepage']")
        )
        for beside in [*text.itersiblings(), *text.itersiblings(preceding=True)]:
            if not (is_section and _is_section(beside)):
                _drop_links(beside)
        text = text.getparent()


def _drop_links(element: HtmlElement) -> None:
    if element.tag in ("table", "p", "dl", "pre"):
        return
    is_list = len(element.findall(".//a[@href]")) >= 3 and not element.xpath(".//h1 or .//table")
    own = _length(element, links=False)
    longest = max((_length(part, links=False) for part in element.iter("p", "li")), default=own)
    is_list = is_list and own < _length(element) * 0.35 and longest < _SENTENCE
    is_teaser = own < _LONGEST_TEASER and element.xpath(_LINKED_HEADLINE)
    if is_list or is_teaser:
        element.drop_tree()
    else:
        for child in list(element):
            _drop_links(child)


def _drop_repeated_jumps(root: HtmlElement) -> None:
    """A filing has "Table of Contents" on a line of its own at the top of every page."""
    jumps = defaultdict(list)
    for link in root.xpath(".//a[starts-with(@href, '#')][not(ancestor::td)]"):
        line = next(link.iterancestors("p", "div", "h5", "h6"), None)
        if line is not None and len(line) == 1 and _length(line) == _length(link):
            jumps[link.get("href"), link.text_content()].append(line)
    for lines in jumps.values():
        for line in lines if len(lines) > 2 else ():
            line.drop_tree()


def _is_site_chrome(element: HtmlElement, names: str) -> bool:
    tag = element.tag
    if tag == "footer" or re.search(r"sidebar[\w-]|^\s*sidebar$|\ssidebar$", names):
        return True
    is_list = tag in ("div", "ul", "header") and len(element.findall(".//a[@href]")) >= 3
    return is_list and _length(element, links=False) < min(_length(element) * 0.15, 100)


def _is_in_article(element: HtmlElement) -> bool:
    """Among an article's paragraphs, a list of links is part of what the author wrote."""
    parent = element.getparent()
    beside = "".join(parent.xpath("text() | p//text()")).split()
    return (parent.tag != "body" and len(beside) > 20) or any(
        above.tag in ("article", "dd") or _ARTICLE.search(above.get("class", ""))
        for above in element.iterancestors()
    )
