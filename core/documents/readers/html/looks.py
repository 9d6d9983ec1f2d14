"""Writes into a page's text what only its look says: powers, struck words, symbols, formulas."""

import re

from lxml import etree
from lxml.html import HtmlElement

from core.documents import glyphs
from core.documents.readers.equations import beside, linear

BLOCKS = {
    *("p", "div", "section", "article", "main", "aside", "header", "footer", "nav", "blockquote"),
    *("ul", "ol", "li", "dl", "dt", "dd", "figure", "figcaption", "details", "summary", "address"),
    *("table", "tr", "td", "th", "caption", "form", "fieldset", "center", "pre", "hr", "br"),
    *("h1", "h2", "h3", "h4", "h5", "h6"),
}
_STYLED = ("font", "span", "a", "i")
_TELLING = re.compile(r"line-through|vertical-align|font-weight|list-style|symbol|dings", re.I)
_CLASS_SELECTOR = re.compile(r"(\w*)\.([\w-]+)")
_STRUCK = re.compile(r"text-decoration(?:-line)?\s*:[^;:]*line-through", re.I)
_BOLD = re.compile(r"font(?:-weight)?\s*:\s*(?:bold|[6-9]00)\b", re.I)
_NOT_BOLD = re.compile(r"font-weight\s*:\s*(?:normal|[1-4]00)", re.I)
_FONT = re.compile(r"""font-family\s*:\s*["']?([^;,"']+)""", re.I)
_ALIGNED = re.compile(r"vertical-align\s*:\s*(super|sub)\b", re.I)
# Filings nudge a mark up or down by a few points.
_NUDGED = re.compile(r"(?<![\w-])(top|bottom)\s*:\s*(-?)(?=[\d.]*[1-9])", re.I)
_LONGEST_NUDGED = 6
_LONGEST_SCRIPT = 40
_FORMULA_PICTURE = re.compile(r"\b(?:math|latex|tex)\b")
_INVISIBLE = dict.fromkeys(range(0x2061, 0x2065))


def apply_classes(page: HtmlElement) -> None:
    """Copy plain class rules to their elements: word processors export every look as a class."""
    rules: dict[tuple[str, str], str] = {("", "line-through"): "text-decoration:line-through"}
    for rule in "".join(page.xpath("//style/text()")).split("}"):
        selectors, _, declarations = rule.rpartition("{")
        if _TELLING.search(declarations):
            telling = ";".join(filter(_TELLING.search, declarations.split(";")))
            for selector in selectors.rpartition("*/")[2].split(","):
                if plain := _CLASS_SELECTOR.fullmatch(selector.strip()):
                    rules[plain[1].lower(), plain[2]] = telling
    for element in page.xpath("//*[@class]"):
        keys = [(tag, name) for name in element.get("class").split() for tag in ("", element.tag)]
        if found := [rules[key] for key in keys if key in rules]:
            element.set("style", ";".join([element.get("style", ""), *found]))


def write_looks(root: HtmlElement) -> None:
    for formula in reversed(list(root.iter("math", "mml:math"))):
        _replace_content(formula, _formula_text(formula))
    # From the inside out, so that a power may have a power.
    for element in reversed(list(root.iter())):
        if element.tag not in BLOCKS:
            _write_inline(element)
    struck = dict.fromkeys(filter(_is_struck, root.iter()))
    for element in struck:
        if not any(above in struck for above in element.iterancestors()):
            _strike(element)
    # Old pages leave these open by the hundred, each nested in the last.
    for element in list(root.iter(*_STYLED)):
        if _BOLD.search(element.get("style", "")):
            element.tag = "b"
    etree.strip_tags(root, *_STYLED)


def show_formulas(page: HtmlElement) -> None:
    """Each formula once: as MathML where there is any, or else as the TeX that it is drawn from."""
    for drawn in page.find_class("katex-html"):
        if drawn.getparent().find(".//math") is not None:
            drawn.drop_tree()
    for script in page.xpath("//script[starts-with(@type, 'math/tex')]"):
        script.tag = "span"
    for picture in page.xpath("//img[@alt]"):
        parent = picture.getparent()
        names = f"{picture.get('class', '')} {parent.get('class', '')}"
        if _FORMULA_PICTURE.search(names) and parent.find(".//math") is None:
            picture.text = picture.get("alt")


def is_bold(element: HtmlElement, inherited: bool = False) -> bool:
    """Whether all of its text is."""
    style = element.get("style", "")
    if inherited or element.tag in ("b", "strong", "th") or _BOLD.search(style):
        inherited = not _NOT_BOLD.search(style)
    own = [element.text, *(child.tail for child in element)]
    if not inherited and any(text and text.strip() for text in own):
        return False
    return all(is_bold(child, inherited) for child in element)


def _holds_blocks(element: HtmlElement) -> bool:
    return any(inner.tag in BLOCKS for inner in element.iterdescendants())


def _replace_content(element: HtmlElement, text: str) -> None:
    element[:] = []
    element.text = text


def _write_inline(element: HtmlElement) -> None:
    style = element.get("style", "")
    family = _FONT.search(style)
    font = family[1] if family else element.get("face", "").partition(",")[0]
    if font and element.text:
        element.text = glyphs.from_symbol_font(element.text, font)
    if not (shift := _shift(element, style)) or _holds_blocks(element):
        return
    text = element.text_content()
    # A reference in square brackets is set apart already, and a whole sentence is small print.
    if len(text.strip()) <= _LONGEST_SCRIPT and not text.strip().startswith("["):
        _replace_content(element, glyphs.raised(text) if shift > 0 else glyphs.lowered(text))


def _shift(element: HtmlElement, style: str) -> int:
    if element.tag in ("sup", "sub"):
        return 1 if element.tag == "sup" else -1
    if aligned := _ALIGNED.search(style):
        return 1 if aligned[1].lower() == "super" else -1
    is_small = "relative" in style and "font-size" in style
    nudged = _NUDGED.search(style) if is_small else None
    if nudged and len(element.text_content().strip()) <= _LONGEST_NUDGED:
        return 1 if (nudged[1].lower() == "top") == bool(nudged[2]) else -1
    return 0


def _is_struck(element: HtmlElement) -> bool:
    return element.tag in ("s", "del", "strike") or bool(_STRUCK.search(element.get("style", "")))


def _strike(element: HtmlElement) -> None:
    if not _holds_blocks(element):
        _replace_content(element, glyphs.struck(element.text_content()))
        return
    element.text = glyphs.struck(element.text or "")
    for child in element:
        _strike(child)
        child.tail = glyphs.struck(child.tail or "")


def _formula_text(formula: HtmlElement) -> str:
    for part in formula.iter():
        name = part.tag.rpartition(":")[2]
        part.tag = name if re.fullmatch("[a-z][a-z-]*", name) else "mrow"
    for fenced in list(formula.iter("mfenced")):
        inside = ", ".join(map(linear, fenced))
        _replace_content(fenced, fenced.get("open", "(") + inside + fenced.get("close", ")"))
        fenced.tag = "mtext"
    text = (linear(formula) or formula.text_content()).translate(_INVISIBLE)
    previous = formula.getprevious()
    return beside((formula.getparent().text if previous is None else previous.tail) or "", text)
