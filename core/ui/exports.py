"""The export menu. Its links go to our own routes, which ask for the session cookie.

They open a tab, which a file closes at once. With `download`, an error would never be shown.
"""

from collections.abc import Iterable, Sequence
from urllib.parse import quote, urlencode
from zlib import crc32

from markupsafe import Markup

from core.types import Thread, Turn
from core.types.exports import FORMATS, PAPER_FORMATS
from core.ui.sharing import share_button
from core.ui.shell.markup import button, icon, join, new_tab_link, tag

Link = tuple[str, str]


def format_links(route: str, formats: Iterable[str] = PAPER_FORMATS, **query: str) -> list[Link]:
    return [
        (FORMATS[name].label, f"{route}?{urlencode({'format': name, **query})}") for name in formats
    ]


def export_menu(*groups: tuple[str, Sequence[Link]]) -> Markup:
    """Each group is a title, which may be empty, and its labels with their addresses."""
    columns = (
        tag(
            "div",
            "",
            title and tag("b", "", title),
            (new_tab_link("", href, label) for label, href in links),
            role="group",
            aria_label=title or "Formats",
        )
        for title, links in groups
    )
    name = f"export-{crc32(repr(groups).encode()):x}"
    return join(
        button("sb-tool", icon("download"), "Export", popovertarget=name),
        tag("div", "sb-menu", columns, id=name, popover="auto"),
    )


def turn_exports(thread: Thread, turn: Turn) -> Markup:
    route = f"/api/threads/{quote(thread.id, safe='')}/export"
    answer = turn.answer

    def formats(turns: Sequence[Turn]) -> list[str]:
        return [*PAPER_FORMATS, *["bib", "csv"] * any(each.answer.sources for each in turns)]

    own = format_links(route, formats([turn]), turn=turn.id)
    groups = [("", own)]
    if len(thread.turns) > 1:
        whole = format_links(route, formats(thread.turns))
        groups = [(f"This {answer.kind}", own), ("Whole thread", whole)]
    tables = format_links(route, ["table", "xlsx"] * bool(answer.table), turn=turn.id)
    return join(
        (new_tab_link("sb-tool", href, icon("table"), label) for label, href in tables),
        export_menu(*groups),
        share_button(),
    )
