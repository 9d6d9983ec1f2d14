"""The one page fetcher: guarded, bounded in time and size, and obedient to robots.txt."""

import re
import ssl
import threading
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from copy import copy
from dataclasses import dataclass, field
from functools import cache
from urllib.parse import urlsplit

import httpx
from cachetools import TTLCache
from protego import Protego

from core import documents
from core.config import Settings
from core.documents import Document
from core.errors import Unreadable
from core.web.deadline import in_background
from core.web.guard import Guard, Resolver, system_resolver

ROBOT_NAME = "Sourcebook"
MAX_REDIRECTS = 5
_HEADERS = {
    "Accept": "text/html,application/xhtml+xml,application/pdf,text/*;q=0.9,*/*;q=0.5",
    "Accept-Encoding": "gzip",
}
_AGENT_LINE = re.compile(r"\s*user[- ]?agent[\s:]+([\w-]+|\*)", re.IGNORECASE)
_ROBOTS_BYTES = 512 * 1024
# Counted for every cached entry, so that empty ones are bounded too.
_ENTRY_BYTES = 1024
_CONNECT_SECONDS = 5
_READ_SECONDS = 30


@dataclass(frozen=True)
class Fetched:
    """`url` is where the redirects ended. The type and charset are as the server gave them."""

    url: str
    data: bytes = field(repr=False)
    media_type: str
    charset: str | None = None

    def read(self, password: str | None = None) -> Document:
        return documents.read(
            self.data,
            urlsplit(self.url).path,
            password=password,
            served_as=self.media_type,
            charset=self.charset,
            seconds=_READ_SECONDS,
        )


class Fetcher:
    """Safe to share between threads. Every failure is raised as `Unreadable`."""

    def __init__(
        self,
        allow_hosts: Iterable[str] = (),
        contact: str | None = None,
        *,
        timeout: float = 30,
        max_bytes: int = 50 * 2**20,
        cache_seconds: float = 300,
        resolver: Resolver = system_resolver,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        self._guard = Guard(allow_hosts, resolver)
        self._timeout, self._max_bytes, self._transport = timeout, max_bytes, transport
        self._cache: TTLCache[tuple[str, ...], tuple[object, int]] = TTLCache(
            max_bytes + 14 * 2**20, cache_seconds, getsizeof=lambda entry: entry[1] + _ENTRY_BYTES
        )
        self._caching = threading.Lock()
        self._user_id, self._contact = "", contact
        named = f"{ROBOT_NAME}; +{contact}" if contact else ROBOT_NAME
        self._headers = {"User-Agent": f"Mozilla/5.0 (compatible; {named})", **_HEADERS}

    @classmethod
    def of(cls, settings: Settings) -> "Fetcher":
        return cls(settings.fetch_allow_hosts, settings.fetch_contact)

    def for_user(self, user_id: str) -> "Fetcher":
        """A view of the caches that shows nobody else what this user has read."""
        view = copy(self)
        view._user_id = user_id
        return view

    def read(self, url: str) -> Document:
        return self.download(url).read()

    def download(self, url: str, *, fresh: bool = False) -> Fetched:
        """The bytes at `url`, from the cache unless `fresh`."""
        url = url.strip().partition("#")[0]
        if not fresh and isinstance(cached := self._recall("page", url), Fetched):
            return cached
        deadline = time.monotonic() + self._timeout
        try:
            fetched = in_background(lambda: self._download(url, deadline)).result(self._timeout)
        except (TimeoutError, httpx.TimeoutException):
            raise Unreadable("The page timed out.") from None
        except (httpx.InvalidURL, ValueError):
            raise Unreadable("The address is not a valid URL.") from None
        except zlib.error:
            raise Unreadable("The page's compressed data is damaged.") from None
        except httpx.HTTPError as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise Unreadable("The site's certificate could not be verified.") from None
            raise Unreadable("The connection to the site failed.") from None
        self._keep("page", url, fetched, len(fetched.data))
        return fetched

    def _recall(self, kind: str, url: str) -> object:
        with self._caching:
            return self._cache.get((self._user_id, kind, url), [None])[0]

    def _keep(self, kind: str, url: str, value: object, size: int) -> None:
        with self._caching:
            self._cache[self._user_id, kind, url] = value, size

    def _download(self, url: str, deadline: float) -> Fetched:
        with self._follow(httpx.URL(url), deadline, obey_robots=True) as (final, response):
            if not response.is_success:
                status = (
                    f"{response.status_code} {httpx.codes.get_reason_phrase(response.status_code)}"
                )
                may_want_contact = response.status_code in (403, 429) and not self._contact
                hint = " Some sites admit only those who set FETCH_CONTACT." * may_want_contact
                raise Unreadable(f"The site answered {status.strip()}.{hint}")
            declared = response.headers.get("content-length", "")
            is_too_large = declared.isdecimal() and int(declared) > self._max_bytes
            data = b"" if is_too_large else _body(response, self._max_bytes + 1, deadline)
            if is_too_large or len(data) > self._max_bytes:
                raise Unreadable(f"The page is larger than {self._max_bytes / 2**20:g} MB.")
            media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
            return Fetched(
                str(final),
                data,
                media_type or documents.media_type_of(data, final.path),
                response.charset_encoding,
            )

    @contextmanager
    def _follow(
        self, url: httpx.URL, deadline: float, *, obey_robots: bool
    ) -> Iterator[tuple[httpx.URL, httpx.Response]]:
        # Some sites set a cookie and redirect to see it. None is kept for a later page.
        cookies = httpx.Cookies()
        for _ in range(MAX_REDIRECTS + 1):
            addresses = self._guard.addresses(url)
            if obey_robots and not self._rules(url, deadline).can_fetch(str(url), ROBOT_NAME):
                raise Unreadable("The site's robots.txt does not allow reading this page.")
            request = httpx.Request("GET", url, headers=self._headers, cookies=cookies)
            # No pool and no proxy: a connection belongs to one checked name and address.
            with (
                self._transport or httpx.HTTPTransport(verify=_tls()) as transport,
                closing(_send(transport, request, addresses, deadline)) as response,
            ):
                if not response.has_redirect_location:
                    yield url, response
                    return
                response.request = request
                cookies.extract_cookies(response)
                url = url.join(response.headers["location"]).copy_with(fragment=None)
        raise Unreadable(f"The page redirects more than {MAX_REDIRECTS} times.")

    def _rules(self, url: httpx.URL, deadline: float) -> Protego:
        """As RFC 9309 has it: a missing file allows everything, a failing server nothing."""
        location = url.join("/robots.txt")
        if isinstance(rules := self._recall("robots", str(location)), Protego):
            return rules
        with self._follow(location, deadline, obey_robots=False) as (_, response):
            if response.is_server_error:
                raise Unreadable(f"The site answered {response.status_code} for its robots.txt.")
            data = _body(response, _ROBOTS_BYTES, deadline) if response.is_success else b""
        lines = data.decode("utf-8-sig", "replace").splitlines()
        rules = Protego.parse("\n".join(map(_exact_agent, lines)))
        self._keep("robots", str(location), rules, len(data))
        return rules


def _exact_agent(line: str) -> str:
    """Protego would take rules for "Source" as ours, and not those for "Sourcebook/1.0"."""
    if not (agent := _AGENT_LINE.match(line)):
        return line
    return f"User-agent: {agent[1] if agent[1].lower() in ('*', ROBOT_NAME.lower()) else 'other'}"


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _time_left(deadline: float) -> float:
    left = deadline - time.monotonic()
    if left <= 0:
        raise TimeoutError
    return left


def _send(
    transport: httpx.BaseTransport, named: httpx.Request, addresses: list[str], deadline: float
) -> httpx.Response:
    """Connect to a checked address, while the Host header and the certificate use the name."""
    url, left = named.url, _time_left(deadline)
    request = httpx.Request(
        "GET",
        url.copy_with(host=addresses[0]),
        headers=named.headers,
        extensions={
            "sni_hostname": url.raw_host.decode("ascii"),
            "timeout": httpx.Timeout(left, connect=min(left, _CONNECT_SECONDS)).as_dict(),
        },
    )
    try:
        return transport.handle_request(request)
    except (httpx.ConnectError, httpx.ConnectTimeout):
        if len(addresses) == 1:
            raise
        return _send(transport, named, addresses[1:], deadline)


def _body(response: httpx.Response, limit: int, deadline: float) -> bytes:
    """At most `limit` bytes. httpx would unpack each chunk whole, however large it grew."""
    encoding = response.headers.get("content-encoding", "").strip().lower()
    is_packed = encoding in ("gzip", "x-gzip", "deflate")
    if not is_packed and encoding not in ("", "identity", "none", "utf-8"):
        raise Unreadable("The page is compressed in a way that is not supported.")
    unpacker = zlib.decompressobj(zlib.MAX_WBITS | 32)
    data = bytearray()
    assert isinstance(response.stream, httpx.SyncByteStream)
    for chunk in response.stream:
        _time_left(deadline)
        data += unpacker.decompress(chunk, limit - len(data)) if is_packed else chunk
        if len(data) >= limit or unpacker.eof:
            return bytes(data[:limit])
    if is_packed and data:
        raise zlib.error("cut short")
    return bytes(data)
