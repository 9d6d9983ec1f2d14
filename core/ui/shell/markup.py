"""HTML built so that text is escaped unless it is already `Markup`.

Streamlit reads its labels and messages as Markdown, with formulas, colours and remote images, so
text from a user, a source or a model goes through this module and never into a label.
"""

from collections.abc import Iterable
from datetime import date
from urllib.parse import urlsplit

from markupsafe import Markup, escape

Child = str | Iterable["Child"] | None

_VOID_TAGS = {"img", "input"}


def join(*children: Child) -> Markup:
    return Markup("").join(
        child if isinstance(child, str) else join(*child) for child in children if child
    )


def tag(name: str, classes: str = "", *children: Child, **attributes: object) -> Markup:
    """An element. `data_x=` becomes `data-x=`; an attribute that is None or False is left out."""
    written = "".join(
        f' {key.replace("_", "-")}="{escape("" if value is True else value)}"'
        for key, value in {"class": classes or None, **attributes}.items()
        if value is not None and value is not False
    )
    rest = "" if name in _VOID_TAGS else f"{join(*children)}</{name}>"
    return Markup(f"<{name}{written}>{rest}")


def icon(name: str) -> Markup:
    """A Material symbol. CSS draws it, so its name is neither read aloud nor copied."""
    return tag("span", "sb-icon", data_icon=name, aria_hidden="true")


def button(classes: str, *children: Child, **attributes: object) -> Markup:
    return tag("button", classes, *children, type="button", **attributes)


def icon_button(symbol: str, label: str, **attributes: object) -> Markup:
    return button("sb-tool", icon(symbol), aria_label=label, title=label, **attributes)


def new_tab_link(classes: str, href: str, *children: Child, **attributes: object) -> Markup:
    return tag(
        "a", classes, *children, href=href, target="_blank", rel="noopener noreferrer", **attributes
    )


def site_of(url: str | None) -> str | None:
    """The host of an http(s) address; None for anything else, which must not become a link."""
    try:
        parts = urlsplit(url or "")
    except ValueError:
        return None
    if parts.scheme not in ("http", "https") or not parts.hostname:
        return None
    return parts.hostname.removeprefix("www.")


def original_url(document_id: int) -> str:
    return f"/api/documents/{document_id}/original"


def dotted(*parts: str | None) -> str:
    return " · ".join(part for part in parts if part)


def file_size(size: float) -> str:
    for unit in ("bytes", "kB", "MB"):
        if size < 999.5:
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:.3g} GB"


def day(moment: date) -> str:
    return f"{moment.day} {moment:%b %Y}"


def time_left(seconds: float | None) -> str | None:
    if seconds is None:
        return None
    if seconds < 55:
        return f"about {max(5, 5 * round(seconds / 5))} s left"
    minutes = round(seconds / 60)
    return f"about {minutes} min left" if minutes < 90 else f"about {minutes / 60:.1f} h left"
