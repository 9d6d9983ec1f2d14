"""OpenDocument text, spreadsheets and presentations, with tracked changes accepted."""

import re
from collections.abc import Iterable, Iterator

from core.documents.document import Document, Outline
from core.documents.glyphs import Look, as_set, ticked
from core.documents.readers import File
from core.documents.readers.equations import beside, linear
from core.documents.readers.flow import (
    Cell,
    Grid,
    Paragraph,
    Part,
    Runs,
    add_flow,
    advance,
    flat,
    margin_lines,
    spelled,
)
from core.documents.readers.package import (
    Element,
    Package,
    attribute,
    described,
    every,
    find,
    number,
    resolve,
    tag_of,
)
from core.documents.readers.slide_order import Box, Placed, as_seen
from core.documents.readers.tables import Bold, add_sheet
from core.errors import Unreadable

_UNSEEN = {"tracked-changes", "table-of-content", "ruby-text", "binary-data", "page-number"}
_UNSEEN |= {"number", "forms"}
_SHAPES = {"frame", "custom-shape", "g"}
_SPACES = {"tab": "\t", "line-break": "\n"}
_MOST_COLUMNS = 16_384
_MOST_ROWS = 1_048_576
_MILLIMETRES = {"mm": 1, "cm": 10, "in": 25.4, "pt": 25.4 / 72}
Settings = dict[str, str]
_OUTLINE = ""


def read(file: File) -> Document:
    package, outline = Package(file.data), Outline(file.as_grid)
    if b"encryption-data" in package.data("META-INF/manifest.xml"):
        raise Unreadable("The file is encrypted. Save a copy without the password and add that.")
    content = package.xml("content.xml")
    walker, body = _Walker(package, content), find(content, "body")
    if (text := find(body, "text")) is not None:
        add_flow(outline, walker.parts(text, {}))
        outline.close(0)
        margins = every(package.xml("styles.xml"), "header", "footer", "header-first")
        lines = [line for each in margins for line in flat(walker.parts(each, {})).split("\n")]
        add_flow(outline, margin_lines(lines))
    for sheet in every(find(body, "spreadsheet"), "table"):
        asides: list[Part] = []
        if any(map(any, rows := walker.sheet(sheet, asides))):
            outline.heading(attribute(sheet, "name"), 1)
            add_sheet(outline, rows)
            add_flow(outline, asides)
    for page, slide in enumerate(every(find(body, "presentation"), "page"), start=1):
        outline.close(1)
        add_flow(outline, walker.parts(_in_order(slide), {}), page)
    return described(package.xml("meta.xml"), outline)


def _in_order(slide: Element) -> list[Element]:
    """The title, the other shapes as they are seen, and then what has no place, such as notes."""
    titles, placed, rest = [], [], []
    for shape in slide:
        length = len("".join(shape.itertext()).strip())
        if attribute(shape, "class") == "title":
            titles.append(shape)
        elif length and tag_of(shape) != "notes" and (box := _box(shape)):
            placed.append(Placed(shape, box, length))
        else:
            rest.append(shape)
    return titles + as_seen(placed) + rest


def _box(shape: Element) -> Box | None:
    if tag_of(shape) == "g" and (boxes := list(filter(None, map(_box, shape)))):
        left, top = min(box.left for box in boxes), min(box.top for box in boxes)
        right = max(box.left + box.width for box in boxes)
        return Box(left, top, right - left, max(box.top + box.height for box in boxes) - top)
    sizes = [
        float(size[1]) * _MILLIMETRES[size[2]]
        for name in ("x", "y", "width", "height")
        if (size := re.fullmatch(r"(-?\d+(?:\.\d+)?)(mm|cm|in|pt)", attribute(shape, name)))
    ]
    return Box(*sizes) if len(sizes) == 4 else None


def _rows(parent: Element) -> Iterator[Element]:
    for child in parent:
        yield from [child] if tag_of(child) == "table-row" else _rows(child)


def _form_value(mark: Element) -> str:
    settings = [(attribute(item, "name"), attribute(item, "value")) for item in mark]
    if attribute(mark, "type").endswith("FORMCHECKBOX"):
        return ticked(("Checkbox_Checked", "true") in settings)
    entries = [value for name, value in settings if name == "Dropdown_ListEntry"]
    chosen = dict(settings).get("Dropdown_Selected", "0")
    return "".join(entries[int(chosen) :][:1]) if chosen.isdecimal() else ""


def _control_value(control: Element | None) -> str:
    if control is not None and tag_of(control) in ("checkbox", "radio"):
        states = {attribute(control, name) for name in ("current-state", "current-selected")}
        return f"{ticked(bool(states & {'checked', 'true'}))} {attribute(control, 'label')}"
    chosen = (item for item in every(control, "option") if attribute(item, "current-selected"))
    return attribute(control, "current-value") or ", ".join(attribute(i, "label") for i in chosen)


def _add(line: Runs, text: str | None, settings: Settings) -> None:
    if text and settings.get("display") != "none":
        # Only <text:s> and <text:tab> make more than one space.
        line.add(re.sub(r"[ \t\n]+", " ", text), _look_of(settings), _is_bold(settings))


class _Walker:
    def __init__(self, package: Package, content: Element | None) -> None:
        self._package = package
        own = (find(content, name) for name in ("font-face-decls", "automatic-styles"))
        self._styles = Styles([package.xml("styles.xml"), *own])
        self._controls = {
            attribute(control, "id"): control for form in every(content, "form") for control in form
        }
        # By a list's id, and by its style for the last list in that style.
        self._counts: dict[str, dict[int, int]] = {}

    def parts(self, parent: Element | None, settings: Settings) -> list[Part]:
        return [
            part
            for block in (() if parent is None else parent)
            for part in self._of(block, settings)
        ]

    def _of(self, block: Element, settings: Settings) -> list[Part]:
        tag = tag_of(block)
        if tag in ("p", "h"):
            paragraph = self._paragraph(block, settings)
            if tag == "h" and next(block.iterancestors("{*}list"), None) is None:
                self._number(paragraph, block, _OUTLINE, paragraph.level or 1, _OUTLINE)
            return [paragraph]
        if tag == "frame" and attribute(block, "class") == "title":
            return [Paragraph(flat(self.parts(block, settings)), 1)]
        if tag == "annotation":
            return [Paragraph(f"Comment: {flat(self.parts(block, {}))}")]
        if tag == "list":
            return self._list(block, settings, attribute(block, "style-name"), 1, "")
        if tag == "table":
            return [self._table(block)]
        if tag == "object" and (equation := self._equation(block)):
            return [Paragraph(equation)]
        return [] if tag in _UNSEEN else self.parts(block, settings)

    def _paragraph(self, block: Element, settings: Settings) -> Paragraph:
        self._gather(block, settings, line := Runs())
        styles = self._styles.lineage(attribute(block, "style-name"))
        level = number(block, "outline-level", 1) if tag_of(block) == "h" else None
        level = 0 if level is None and "Title" in styles[:2] else level
        return line.paragraph(level, "caption" if "Caption" in styles else "")

    def _gather(self, element: Element, settings: Settings, line: Runs) -> None:
        settings = self._styles.within(element, settings)
        _add(line, element.text, settings)
        for child in element:
            tag = tag_of(child)
            if tag == "s":
                line.add(" " * min(number(child, "c", 1), 200), _look_of(settings))
            elif tag in _SPACES:
                line.add(_SPACES[tag])
            elif tag == "note":
                mark = child.findtext("{*}note-citation", "")
                kind = attribute(child, "note-class", "footnote").title()
                line.add(mark, Look(1))
                line.asides.append(Paragraph(f"{kind} {mark}: {flat(self.parts(child, {}))}"))
            elif tag == "fieldmark":
                _add(line, _form_value(child), settings)
            elif tag == "control":
                _add(
                    line, _control_value(self._controls.get(attribute(child, "control"))), settings
                )
            elif tag == "frame" and (equation := self._equation(find(child, "object"))):
                _add(line, beside(line.last, equation), {})
            elif tag in _SHAPES or tag == "annotation":
                line.asides += self._of(child, {})
            elif tag not in _UNSEEN:
                self._gather(child, settings, line)
            _add(line, child.tail, settings)

    def _equation(self, embedded: Element | None) -> str:
        root = find(embedded, "math")
        if root is None and (folder := attribute(embedded, "href")):
            root = self._package.xml(resolve("", f"{folder}/content.xml"))
        return linear(root) if root is not None and tag_of(root) == "math" else ""

    def _list(
        self, block: Element, settings: Settings, scheme: str, depth: int, key: str
    ) -> list[Part]:
        if depth == 1:
            key = f"list {scheme}"
            goes_on = attribute(block, "continue-numbering") == "true"
            before = f"id {to}" if (to := attribute(block, "continue-list")) else key * goes_on
            counts = self._counts.get(before, {}) if before else {}
            self._counts[key] = self._counts[f"id {attribute(block, 'id')}"] = counts
        parts: list[Part] = []
        for item in block:
            if tag_of(item) not in ("list-item", "list-header"):
                parts += self._of(item, settings)
                continue
            for index, child in enumerate(each for each in item if tag_of(each) not in _UNSEEN):
                if tag_of(child) == "list":
                    parts += self._list(child, settings, scheme, depth + 1, key)
                    continue
                parts += (own := self._of(child, settings))
                is_first = not index and scheme and tag_of(item) == "list-item"
                if is_first and own and isinstance(own[0], Paragraph):
                    self._number(own[0], item, scheme, depth, key)
        return parts

    def _number(
        self, paragraph: Paragraph, item: Element, scheme: str, depth: int, key: str
    ) -> None:
        if attribute(item, "is-list-header") == "true":
            return
        counts = self._counts.setdefault(key, {})
        if attribute(item, "start-value"):
            counts[depth] = number(item, "start-value") - 1
        label = self._styles.next_number(scheme, depth, counts)
        paragraph.text = paragraph.text and label + paragraph.text

    def _table(self, table: Element) -> Grid:
        grid: list[list[Cell]] = []
        for row in _rows(table):
            cells: list[Cell] = []
            spanned = 0
            for cell in row:
                for _ in range(min(number(cell, "number-columns-repeated", 1), 64)):
                    if tag_of(cell) != "covered-table-cell":
                        spanned = number(cell, "number-columns-spanned", 1) - 1
                        cells.append(Cell(self.parts(cell, {}), spanned + 1))
                    elif spanned > 0:
                        spanned -= 1
                    else:
                        cells.append(Cell(continues=True))
            grid.append(cells)
        header = find(table, "table-header-rows")
        return Grid(grid, 0 if header is None else len(header), table.findtext("{*}title", ""))

    def sheet(self, table: Element, asides: list[Part]) -> list[list[str | None]]:
        grid: list[list[str | None]] = []
        merged: dict[tuple[int, int], str] = {}
        for row in _rows(table):
            line: list[str | None] = []
            for cell in row:
                text: str | None = self._sheet_cell(cell, asides)
                if tag_of(cell) == "covered-table-cell":
                    text = merged.get((len(grid), len(line)))
                elif day := attribute(cell, "date-value"):
                    text = day.removesuffix("T00:00:00").replace("T", " ")
                for below in range(1, min(number(cell, "number-rows-spanned"), _MOST_ROWS)):
                    merged[len(grid) + below, len(line)] = text or ""
                repeats = number(cell, "number-columns-repeated", 1)
                if text != "" or cell.getnext() is not None:
                    line += [text] * min(repeats, _MOST_COLUMNS - len(line))
            # A sheet is padded to its full size with one empty row, repeated.
            repeats = number(row, "number-rows-repeated", 1) if any(line) else 1
            grid += [line] * min(repeats, _MOST_ROWS)
        return grid

    def _sheet_cell(self, cell: Element, asides: list[Part]) -> str:
        if not len(cell):
            return ""
        settings, lines = self._styles.within(cell, {}), []
        for child in cell:
            if tag_of(child) in _SHAPES or tag_of(child) == "annotation":
                asides += self._of(child, {})
            else:
                self._gather(child, settings, line := Runs())
                lines.append(as_set(line.pieces))
                asides += line.asides
        text = "\n".join(filter(None, lines)).strip()
        # A loss that is only shown in red keeps its sign.
        if attribute(cell, "value").startswith("-") and re.fullmatch(
            r"[^-−–(]*[1-9][^-−–(]*", text
        ):
            text = f"-{text}"
        return Bold(text) if _is_bold(settings) else text


def _look_of(settings: Settings) -> Look:
    position = settings.get("text-position", "0").split(" ")[0]
    shift = -1 if position.startswith(("sub", "-")) else int(bool(position.strip("0.%")))
    line = settings.get("text-line-through-style") or settings.get("text-line-through-type")
    is_struck = line not in (None, "none")
    return Look(shift, is_struck, settings.get("font-family", "").strip("'\""))


def _is_bold(settings: Settings) -> bool:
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
                self._lists[_OUTLINE] = style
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
