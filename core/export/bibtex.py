"""Sources as BibTeX entries in UTF-8."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import chain, count
from urllib.parse import quote

from core.engine.citations.placeholders import is_web_address
from core.export.blocks import one_line
from core.types import Source

# BibTeX counts even escaped braces, so they are spelled out.
_ESCAPES = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "#$%&_"},
        "\\": r"\textbackslash{}",
        "{": r"\textbraceleft{}",
        "}": r"\textbraceright{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
    }
)
_DATE = re.compile(r"([0-9]{4})(?:-[0-9]{2}){0,2}")
_PERSON = re.compile(r"[^\W\d_][\w.'’-]*(?:,? [\w.'’-]+)?(?: [\w.'’-]+)?")


def bibtex(sources: Iterable[Source]) -> bytes:
    keys: set[str] = set()
    return "\n".join(_entry(source, keys) for source in sources).encode()


def _text(text: str) -> str:
    return one_line(text).translate(_ESCAPES)


def _authors(author: str) -> str:
    """Braces keep BibTeX from reading anything but a short name as first and last names."""
    names = filter(None, (name.strip() for name in re.split(";| and ", one_line(author))))
    return " and ".join(
        _text(name) if _PERSON.fullmatch(name) else f"{{{_text(name)}}}" for name in names
    )


def _entry(source: Source, keys: set[str]) -> str:
    date, title = _DATE.match(source.date), source.title or source.name
    url = source.url if is_web_address(source.url) else None
    fields = {
        "author": _authors(source.author),
        # The inner braces keep its capitals.
        "title": f"{{{_text(title)}}}",
        "year": date and date[1],
        "date": date and date[0],
        "url": url and quote(one_line(url), safe="%/:?#@!&+,;=()"),
        "howpublished": None if url else _text(source.name),
    }
    stem = _stem(source.author or title) + (date[1] if date else "")
    key = next(k for k in chain([stem], (f"{stem}-{n}" for n in count(2))) if k not in keys)
    keys.add(key)
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
    return f"@misc{{{key},\n{lines}}}\n"


def _stem(words: str) -> str:
    letters = unicodedata.normalize("NFKD", words).encode("ascii", "ignore").decode().lower()
    return "".join(re.findall("[a-z0-9]+", letters)[:2])[:24] or "source"
