"""What Word's styles make of text: a heading's level, a list's number, a run's look."""

import re
from collections.abc import Iterator

from core.documents.readers.numbering import advance, spelled
from core.documents.readers.package import Element, attribute, every, find, number, tag_of

_BODY_LEVEL = 9
_SAMPLES = {
    "decimalZero": "01",
    "lowerLetter": "a",
    "upperLetter": "A",
    "lowerRoman": "i",
    "upperRoman": "I",
}


def is_on(switch: Element | None) -> bool:
    return switch is not None and attribute(switch, "val") not in ("0", "false", "off")


def _style_of(paragraph: Element) -> str:
    return attribute(find(paragraph, "pPr/pStyle"), "val")


class Styles:
    def __init__(self, styles: Element | None, numbering: Element | None) -> None:
        self._styles = {attribute(style, "styleId"): style for style in every(styles, "style")}
        self._lists = {attribute(item, "numId"): item for item in every(numbering, "num")}
        self._schemes = {
            attribute(scheme, "abstractNumId"): scheme for scheme in every(numbering, "abstractNum")
        }
        self._counts: dict[str, dict[int, int]] = {}
        self._begun: set[str] = set()
        self._inherited: dict[str, dict[str, Element]] = {}

    def name(self, paragraph: Element) -> str:
        """Built-in styles have English names in every language; only their ids are translated."""
        key = _style_of(paragraph)
        return attribute(find(self._styles.get(key), "name"), "val", key).lower()

    def heading_level(self, paragraph: Element) -> int | None:
        name = self.name(paragraph)
        if match := re.fullmatch(r"title|heading ?(\d)", name):
            return int(match[1] or 0)
        level = number(self._setting(paragraph, "outlineLvl"), "val", _BODY_LEVEL)
        return level + 1 if level < _BODY_LEVEL else None

    def of_paragraph(self, paragraph: Element) -> dict[str, Element]:
        """The character settings that its runs start from, by name."""
        return self._character_settings(_style_of(paragraph))

    def of_run(self, run: Element, inherited: dict[str, Element]) -> dict[str, Element]:
        if (properties := find(run, "rPr")) is None:
            return inherited
        own = {tag_of(setting): setting for setting in properties}
        return inherited | self._character_settings(attribute(own.get("rStyle"), "val")) | own

    def next_number(self, paragraph: Element) -> str:
        """Such as "4.2 ". Word stores no numbers, but people ask about clause 4.2."""
        key = attribute(self._setting(paragraph, "numPr/numId"), "val")
        if (instance := self._lists.get(key)) is None:
            return ""
        scheme = self._scheme(instance)
        levels = {
            number(level, "ilvl"): level
            for holder in (self._schemes.get(scheme), instance)
            for level in every(holder, "lvl")
        }
        depth = self._depth(paragraph, levels)
        counts = self._counts.setdefault(scheme, {})
        if key not in self._begun:
            self._begun.add(key)
            for restart in every(instance, "startOverride"):
                if (level := number(restart.getparent(), "ilvl")) >= depth:
                    counts[level] = number(restart, "val") - 1

        def start(level: int) -> int:
            return number(find(levels.get(level), "start"), "val", 1)

        def style(level: int) -> str:
            return attribute(find(levels.get(level), "numFmt"), "val")

        def spell(match: re.Match[str]) -> str:
            level = int(match[1]) - 1
            # Under "Article II", a legal list's sections are 2.01 and not II.01.
            is_legal = level < depth and is_on(find(levels.get(depth), "isLgl"))
            sample = "1" if is_legal else _SAMPLES.get(style(level), "1")
            return spelled(counts.setdefault(level, start(level)), sample)

        advance(counts, depth, start(depth))
        if style(depth) in ("bullet", "none"):
            return ""
        return re.sub(r"%(\d)", spell, attribute(find(levels.get(depth), "lvlText"), "val")) + " "

    def _scheme(self, instance: Element) -> str:
        """A list that follows a list style holds no levels, only the name of the style."""
        key = attribute(find(instance, "abstractNumId"), "val")
        if not (link := attribute(find(self._schemes.get(key), "numStyleLink"), "val")):
            return key
        listed = attribute(find(self._styles.get(link), "pPr/numPr/numId"), "val")
        named = (
            k for k, s in self._schemes.items() if attribute(find(s, "styleLink"), "val") == link
        )
        return next(named, attribute(find(self._lists.get(listed), "abstractNumId"), "val", key))

    def _depth(self, paragraph: Element, levels: dict[int, Element]) -> int:
        """A paragraph or its style names the level, or else a level names the style."""
        key = _style_of(paragraph)
        tied = (
            at for at, level in levels.items() if attribute(find(level, "pStyle"), "val") == key
        )
        inherited = number(self._setting(paragraph, "numPr/ilvl"), "val")
        own = find(paragraph, "pPr/numPr/ilvl")
        return next(tied, inherited) if key and own is None else inherited

    def _character_settings(self, key: str) -> dict[str, Element]:
        if key not in self._inherited:
            holders = [find(style, "rPr") for style in self._lineage(key)]
            self._inherited[key] = {
                tag_of(setting): setting
                for holder in reversed(holders)
                if holder is not None
                for setting in holder
            }
        return self._inherited[key]

    def _setting(self, paragraph: Element, path: str) -> Element | None:
        holders = (paragraph, *self._lineage(_style_of(paragraph)))
        found = (find(holder, f"pPr/{path}") for holder in holders)
        return next((element for element in found if element is not None), None)

    def _lineage(self, key: str) -> Iterator[Element]:
        seen = set()
        while key in self._styles and key not in seen:
            seen.add(key)
            yield self._styles[key]
            key = attribute(find(self._styles[key], "basedOn"), "val")
