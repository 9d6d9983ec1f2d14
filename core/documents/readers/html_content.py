"""Finds a page's main content by taking away what is known to surround it.

Article extractors keep only what scores as prose, which loses the signatures, short entries and
tables of reference pages. Here, what is in doubt stays.
"""

import re

from lxml.html import HtmlElement

_NEVER_TEXT = ("script", "style", "template", "svg", "iframe", "select", "dialog", "nav")
_ROLES = {"navigation", "banner", "contentinfo", "search", "dialog", "alertdialog", "menu"}
_CONTAINERS = {"div", "section", "aside", "ul", "ol", "table", "form", "header", "footer", "p"}
_FURNITURE = re.compile(
    r"(?:^|[\s_-])(?:nav|navbar|navbox|navigation|navheader|navfooter|menu|breadcrumbs?|footer"
    r"|masthead|cookies?|consent|newsletter|subscribe|share|sharing|social|related|promo|ads?"
    r"|advert|advertisement|comments|popup|pagination|pager|toc|toctree|indextable|catlinks"
    r"|indexdiv|printfooter|noprint)(?:$|[\s_-])"
)
_ARTICLE = re.compile(r"(?:post|entry|article|story)[_-]+(?:body|content|text)")
_MARKS = {"headerlink", "anchor", "hash-link", "mw-editsection", "mw-jump-link", "skip-link"}
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
_MAIN = (
    "//main | //*[@role='main']",
    "//article[not(ancestor::article)]",
    "//*[@id='content' or @id='main' or @id='main-content' or @itemprop='articleBody']",
)


def main_content(page: HtmlElement) -> HtmlElement:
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
    is_section = tag == "section" or "section" in classes.split()
    names = classes if is_section else f"{classes} {element.get('id', '')}"
    if _FURNITURE.search(names):
        return True
    if tag == "aside":
        return not re.search("note|admonition|topic|sidebar|callout", classes) or outside_main
    return outside_main and _is_site_chrome(element, names) and not _is_in_article(element)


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
