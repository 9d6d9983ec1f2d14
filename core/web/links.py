"""The addresses that a page or a text names."""

import re
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urljoin

from core.documents.document import one_line
from core.web.fetcher import Fetched
from core.web.urls import host_of

_IN_TEXT = re.compile(r"https?://(?:[^\s<>()\[\]\"“”`，。；]|\([^\s()]*\))+", re.IGNORECASE)
_LARGEST_PAGE = 5 * 2**20
_LONGEST_ADDRESS = 2000


@dataclass(frozen=True)
class Links:
    """`words` maps each address to its link's text. `canonical` is the page's own, if it says."""

    words: dict[str, str]
    canonical: str | None = None


def addresses_in(text: str) -> list[str]:
    found = (address.rstrip(".,;:!?'’*") for address in _IN_TEXT.findall(text))
    return list(dict.fromkeys(address for address in found if host_of(address)))


def links_of(page: Fetched) -> Links:
    from core.documents.encoding import decode
    from core.documents.readers.html_blocks import parse

    if "html" not in page.media_type:
        return Links({})
    root = parse(decode(page.data[:_LARGEST_PAGE], page.charset)[0])
    base = _absolute(page.url, "".join(root.xpath("(//base/@href)[1]"))) or page.url
    words: dict[str, str] = {}
    for link in root.xpath("//a[@href]"):
        if (address := _absolute(base, link.get("href"))) and address != page.url:
            words[address] = words.get(address) or one_line(link.text_content())
    named = "".join(root.xpath("(//link[@rel='canonical']/@href)[1]"))
    canonical = _absolute(base, named) if named else None
    # A page must not pass its words off as another site's.
    return Links(words, canonical if host_of(canonical or "") == host_of(page.url) else None)


def _absolute(base: str, address: str) -> str | None:
    with suppress(ValueError):
        whole = urljoin(base, address.strip()).partition("#")[0]
        if host_of(whole) and len(whole) <= _LONGEST_ADDRESS:
            return whole
    return None
