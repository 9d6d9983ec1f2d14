"""The addresses that a page or a text names."""

import re
from contextlib import suppress
from urllib.parse import urljoin

from core.documents.document import one_line
from core.web.fetcher import Fetched
from core.web.urls import host_of

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
# Chinese and Japanese put no space after an address, though their letters may stand in its path.
_IN_TEXT = re.compile(
    rf"https?://(?:(?!(?<=[a-z0-9])[{_UNSPACED}])[^\s<>()\[\]\"“”`\u3000-\u303f\uff00-\uff65]"
    r"|\([^\s()]*\))+",
    re.IGNORECASE,
)
_LARGEST_PAGE = 5 * 2**20
_LONGEST_ADDRESS = 2000


def addresses_in(text: str) -> list[str]:
    found = (address.rstrip(".,;:!?'’*") for address in _IN_TEXT.findall(text))
    return list(dict.fromkeys(address for address in found if host_of(address)))


def links_of(page: Fetched) -> dict[str, str]:
    """Each address that the page links to, with the link's text."""
    from core.documents.readers.html.blocks import parse
    from core.documents.readers.text import decode

    if "html" not in page.media_type:
        return {}
    root = parse(decode(page.data[:_LARGEST_PAGE], page.charset)[0])
    base = _absolute(page.url, "".join(root.xpath("(//base/@href)[1]"))) or page.url
    words: dict[str, str] = {}
    for link in root.xpath("//a[@href]"):
        if (address := _absolute(base, link.get("href"))) and address != page.url:
            words[address] = words.get(address) or one_line(link.text_content())
    return words


def _absolute(base: str, address: str) -> str | None:
    with suppress(ValueError):
        whole = urljoin(base, address.strip()).partition("#")[0]
        if host_of(whole) and len(whole) <= _LONGEST_ADDRESS:
            return whole
    return None
