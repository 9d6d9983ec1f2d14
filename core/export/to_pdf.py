"""A PDF set by Typst. The template imports no package, so nothing is fetched."""

import json
import unicodedata
from dataclasses import asdict
from pathlib import Path

import typst

from core.errors import SourcebookError
from core.export.blocks import COLOURS, Line, Sheet, Span, texts_in

_TEMPLATE = Path(__file__).with_name("paper.typ")
# Typst carries the first. For what none of them has, it searches every other font.
_FAMILIES = (
    "Libertinus Serif",
    "Noto Naskh Arabic",
    "Noto Sans Arabic",
    "Geeza Pro",
    "Times New Roman",
    "DejaVu Sans",
)
_IN_NO_FONT = "\U000efffd"
_ONE_CHARACTER_A_PAGE = b"""
#set page(width: auto, height: auto, margin: 0pt)
#set text(font: json(bytes(sys.inputs.families)))
#json(bytes(sys.inputs.characters)).map(text).join(pagebreak())
"""
_LONGEST_URL = 8000


def write(sheet: Sheet, folder: Path | None = None) -> tuple[bytes, tuple[str, ...]]:
    """The file, and the notices that it opens with."""
    fonts = typst.Fonts(font_paths=[folder] if folder and folder.is_dir() else [])
    installed = set(fonts.families())
    given = {"families": json.dumps([name for name in _FAMILIES if name in installed])}
    compiler = typst.Compiler(font_paths=fonts, root=_TEMPLATE.parent)
    try:
        missing = _without_a_glyph("".join(texts_in(sheet.blocks)), compiler, given)
        notices = (_notice(missing),) if missing else ()
        warnings = [Line([Span(text, bold=True, tone="error")]) for text in notices]
        content = asdict(Sheet(sheet.title, [*warnings, *sheet.blocks]), dict_factory=_fields)
        given |= {"sheet": json.dumps(content), "colours": json.dumps(COLOURS)}
        data = compiler.compile(_TEMPLATE.read_bytes(), format="pdf", sys_inputs=given)
    except typst.TypstError as error:
        raise SourcebookError(
            f"The PDF could not be set: {error.message}. Export as HTML or Word instead."
        ) from error
    assert isinstance(data, bytes)
    return data, notices


def _fields(pairs: list[tuple[str, object]]) -> dict[str, object]:
    # Typst refuses a longer address, so its words stand without the link.
    return {k: "" if k == "url" and len(str(v)) > _LONGEST_URL else v for k, v in pairs}


def _without_a_glyph(text: str, compiler: typst.Compiler, given: dict[str, str]) -> list[str]:
    """Typst draws a box for these in silence, so each is compared with a box that it draws."""
    rare = [c for c in dict.fromkeys(text) if c > "\xff" and unicodedata.category(c)[0] != "Z"]
    if not rare:
        return []
    given = {**given, "characters": json.dumps([_IN_NO_FONT, *rare])}
    pages = compiler.compile(_ONE_CHARACTER_A_PAGE, format="svg", sys_inputs=given)
    assert isinstance(pages, list)
    return [c for c, page in zip(rare, pages[1:], strict=True) if page == pages[0]]


def _notice(missing: list[str]) -> str:
    first = missing[0]
    name = unicodedata.name(first, "unnamed").removesuffix(f"-{ord(first):04X}")
    return (
        f"This PDF shows boxes for {len(missing):,} character{'s' * (len(missing) > 1)} that no "
        f"installed font has, such as U+{ord(first):04X} ({name}). Export as HTML or Word, or "
        "install a font for them, such as one of the Noto fonts, where Sourcebook runs."
    )
