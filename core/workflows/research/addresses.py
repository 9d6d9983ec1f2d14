"""Which addresses the model may fetch, and which of them are one page."""

from collections.abc import Iterable, Sequence

from core.engine.agent.toolbox import Use
from core.types import Hit
from core.web.links import addresses_in
from core.web.urls import host_of, page_key


def known_address(asked: str, given: Sequence[str], uses: Iterable[Use]) -> str | None:
    """The address as the user, a result or a page wrote it.

    That one is fetched, never the model's spelling, which could carry text in its query.
    """
    asked = asked.strip().partition("#")[0]
    if not host_of(asked):
        return None
    known = [*given, *(address for use in uses for address in _named_by(use))]
    same_page = (address for address in known if page_key(address) == page_key(asked))
    return asked if asked in known else next(same_page, None)


def _named_by(use: Use) -> list[str]:
    hits = use.result.hits
    in_text = [address for hit in hits if hit.url for address in addresses_in(hit.text)]
    named = [hit.url for hit in hits if hit.url] + use.result.addresses + in_text
    return [address for address in named if host_of(address)]


class Pages:
    """Gives the passages of one page one address, however they were reached."""

    def __init__(self, uses: Sequence[Use]) -> None:
        self._leads_to = {
            page_key(old): page_key(new)
            for use in uses
            for old, new in use.result.redirects.items()
        }
        self._texts = {
            page_key(url): text for use in uses for url, text in use.result.fingerprints.items()
        }
        hits = [hit for use in uses for hit in use.result.hits]
        self._first: dict[str, Hit] = {}
        # A page that is in the library as well is cited as that document.
        for hit in sorted(hits, key=lambda hit: hit.document_id is None):
            if hit.url and host_of(hit.url):
                self._first.setdefault(self._key(hit.url), hit)

    def merged(self, hit: Hit) -> Hit:
        if hit.document_id or not hit.url:
            return hit
        first = self._first.get(self._key(hit.url), hit)
        fields = ("name", "title", "url", "document_id")
        return hit.model_copy(update={name: getattr(first, name) for name in fields})

    def _key(self, url: str) -> str:
        """A page that was read whole is known by its text, so a copy of it is the same page."""
        key = self._leads_to.get(page_key(url), page_key(url))
        return self._texts.get(key, key)
