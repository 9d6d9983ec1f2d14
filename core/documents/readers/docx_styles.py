"""What a Word paragraph's style makes of it: a heading's level, or a list's number."""

import re
from collections.abc import Iterator

from core.documents.readers.package import Element, attribute, every, find, number

_BODY_LEVEL = 9
_ROMAN = [(100, "c"), (90, "xc"), (50, "l"), (40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv")]


class Styles:
    def __init__(self, styles: Element | None, numbering: Element | None) -> None:
        self._styles = {attribute(style, "styleId"): style for style in every(styles, "style")}
        self._lists = {attribute(item, "numId"): item for item in every(numbering, "num")}
        self._schemes = {
            attribute(scheme, "abstractNumId"): scheme for scheme in every(numbering, "abstractNum")
        }
        self._counts: dict[str, dict[int, int]] = {}
        self._begun: set[str] = set()

    def name(self, paragraph: Element) -> str:
        """Built-in styles have English names in every language; only their ids are translated."""
        key = attribute(find(paragraph, "pPr/pStyle"), "val")
        return attribute(find(self._styles.get(key), "name"), "val", key).lower()

    def heading_level(self, paragraph: Element) -> int | None:
        name = self.name(paragraph)
        if match := re.fullmatch(r"title|heading ?(\d)", name):
            return int(match[1] or 0)
        level = number(self._setting(paragraph, "outlineLvl"), "val", _BODY_LEVEL)
        return level + 1 if level < _BODY_LEVEL else None

    def next_number(self, paragraph: Element) -> str:
        """Such as "4.2 ". Word stores no numbers, but people ask about clause 4.2."""
        key = attribute(self._setting(paragraph, "numPr/numId"), "val")
        if (instance := self._lists.get(key)) is None:
            return ""
        scheme = attribute(find(instance, "abstractNumId"), "val")
        levels = {number(level, "ilvl"): level for level in every(self._schemes.get(scheme), "lvl")}
        depth = number(self._setting(paragraph, "numPr/ilvl"), "val")
        counts = self._counts.setdefault(scheme, {})
        if key not in self._begun:
            self._begun.add(key)
            for restart in every(instance, "startOverride"):
                counts[number(restart.getparent(), "ilvl")] = number(restart, "val") - 1

        def start(level: int) -> int:
            return number(find(levels.get(level), "start"), "val", 1)

        def style(level: int) -> str:
            return attribute(find(levels.get(level), "numFmt"), "val")

        def spell(match: re.Match[str]) -> str:
            level = int(match[1]) - 1
            return _spelled(counts.get(level, start(level)), style(level))

        counts[depth] = counts.get(depth, start(depth) - 1) + 1
        for deeper in [level for level in counts if level > depth]:
            del counts[deeper]
        if style(depth) in ("bullet", "none"):
            return ""
        return re.sub(r"%(\d)", spell, attribute(find(levels.get(depth), "lvlText"), "val")) + " "

    def _setting(self, paragraph: Element, path: str) -> Element | None:
        found = (find(holder, f"pPr/{path}") for holder in self._lineage(paragraph))
        return next((element for element in found if element is not None), None)

    def _lineage(self, paragraph: Element) -> Iterator[Element]:
        yield paragraph
        key, seen = attribute(find(paragraph, "pPr/pStyle"), "val"), set()
        while key in self._styles and key not in seen:
            seen.add(key)
            yield self._styles[key]
            key = attribute(find(self._styles[key], "basedOn"), "val")


def _spelled(count: int, style: str) -> str:
    text = str(count)
    if style.endswith("Letter") and 0 < count < 400:
        text = chr(ord("a") + (count - 1) % 26) * ((count + 25) // 26)
    elif style.endswith("Roman") and 0 < count < 400:
        text = ""
        for value, letters in [*_ROMAN, (1, "i")]:
            times, count = divmod(count, value)
            text += letters * times
    return text.upper() if style.startswith("upper") else text
