"""What OpenDocument's styles make of text: a run's look, and a list item's number."""

from collections.abc import Iterable

from core.documents.glyphs import Look
from core.documents.readers.numbering import advance, spelled
from core.documents.readers.package import Element, attribute, every, find, number

Settings = dict[str, str]
OUTLINE = ""


def look_of(settings: Settings) -> Look:
    position = settings.get("text-position", "0").split(" ")[0]
    shift = -1 if position.startswith(("sub", "-")) else int(bool(position.strip("0.%")))
    line = settings.get("text-line-through-style") or settings.get("text-line-through-type")
    is_struck = line not in (None, "none")
    return Look(shift, is_struck, settings.get("font-family", "").strip("'\""))


def is_bold(settings: Settings) -> bool:
    return settings.get("font-weight") in ("bold", "600", "700", "800", "900")


class Styles:
    def __init__(self, roots: Iterable[Element | None]) -> None:
        """Of styles with one name, that in the later root counts."""
        self._styles: dict[str, Element] = {}
        self._lists: dict[str, Element] = {}
        self._fonts: dict[str, str] = {}
        for root in roots:
            self._styles |= {attribute(style, "name"): style for style in every(root, "style")}
            self._lists |= {attribute(style, "name"): style for style in every(root, "list-style")}
            for style in every(root, "outline-style"):
                self._lists[OUTLINE] = style
            for font in every(root, "font-face"):
                self._fonts[attribute(font, "name")] = attribute(font, "font-family")
        self._settings: dict[str, Settings] = {}

    def lineage(self, name: str) -> list[str]:
        names: list[str] = []
        while name and name not in names:
            names.append(name)
            name = attribute(self._styles.get(name), "parent-style-name")
        return names

    def within(self, element: Element, inherited: Settings) -> Settings:
        """The character settings inside an element."""
        if not (name := attribute(element, "style-name")):
            return inherited
        if name not in self._settings:
            settings = self._settings[name] = {}
            for style in reversed(self.lineage(name)):
                properties = find(self._styles.get(style), "text-properties")
                own = {} if properties is None else dict(properties.items())
                settings |= {key.rpartition("}")[2]: value for key, value in own.items()}
                if font := attribute(properties, "font-name"):
                    settings["font-family"] = self._fonts.get(font, font)
        return inherited | self._settings[name]

    def next_number(self, scheme: str, depth: int, counts: dict[int, int]) -> str:
        """Such as "4.2 ", for the next item at `depth`, from 1, of a list in that style."""
        style = self._lists.get(scheme)
        levels = {number(level, "level"): level for level in (() if style is None else style)}
        own = levels.get(depth)
        advance(counts, depth, number(own, "start-value", 1))
        if not attribute(own, "num-format"):
            return ""
        numbers = (
            spelled(counts.get(at, number(levels.get(at), "start-value", 1)), sample)
            for at in range(max(depth - number(own, "display-levels", 1), 0) + 1, depth + 1)
            if (sample := attribute(levels.get(at), "num-format"))
        )
        return f"{attribute(own, 'num-prefix')}{'.'.join(numbers)}{attribute(own, 'num-suffix')} "
