"""The one page fetcher: guarded, bounded in time and size, and obedient to robots.txt."""

import ssl
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from copy import copy
from dataclasses import dataclass, field
from functools import cache
from urllib.parse import urlsplit

import httpx
from protego import Protego

from core import documents
from core.documents import Document
from core.errors import Unreadable
from core.web.cache import Cache
from core.web.deadline import in_background
from core.web.guard import Guard, Resolver, system_resolver

ROBOT_NAME = "Sourcebook"
MAX_REDIRECTS = 5
_HEADERS = {
    "User-Agent": f"Mozilla/5.0 (compatible; {ROBOT_NAME})",
    "Accept": "text/html,application/xhtml+xml,application/pdf,text/*;q=0.9,*/*;q=0.5",
    "Accept-Encoding": "gzip",
}
_ROBOTS_BYTES = 512 * 1024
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
        *,
        timeout: float = 30,
        max_bytes: int = 50 * 2**20,
        cache_seconds: float = 300,
        resolver: Resolver = system_resolver,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        self._guard = Guard(allow_hosts, resolver)
        self._timeout, self._max_bytes, self._transport = timeout, max_bytes, transport
        self._pages: Cache[Fetched] = Cache(cache_seconds, 64 * 2**20)
        self._robots: Cache[Protego] = Cache(cache_seconds, 4 * 2**20)
        self._user_id = ""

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
        if not fresh and (cached := self._pages.get(self._user_id + url)):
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
        self._pages.put(self._user_id + url, fetched, len(fetched.data))
        return fetched

    def _download(self, url: str, deadline: float) -> Fetched:
        with self._follow(httpx.URL(url), deadline, obey_robots=True) as (final, response):
            if not response.is_success:
                status = (
                    f"{response.status_code} {httpx.codes.get_reason_phrase(response.status_code)}"
                )
                raise Unreadable(f"The site answered {status.strip()}.")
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
        for _ in range(MAX_REDIRECTS + 1):
            addresses = self._guard.addresses(url)
            if obey_robots and not self._rules(url, deadline).can_fetch(str(url), ROBOT_NAME):
                raise Unreadable("The site's robots.txt does not allow reading this page.")
            # No pool and no proxy: a connection belongs to one checked name and address.
            with (
                self._transport or httpx.HTTPTransport(verify=_tls()) as transport,
                closing(_send(transport, url, addresses, deadline)) as response,
            ):
                if not response.has_redirect_location:
                    yield url, response
                    return
                url = url.join(response.headers["location"]).copy_with(fragment=None)
        raise Unreadable(f"The page redirects more than {MAX_REDIRECTS} times.")

    def _rules(self, url: httpx.URL, deadline: float) -> Protego:
        """As RFC 9309 has it: a missing file allows everything, a failing server nothing."""
        location = url.join("/robots.txt")
        if (rules := self._robots.get(f"{self._user_id}{location}")) is not None:
            return rules
        with self._follow(location, deadline, obey_robots=False) as (_, response):
            if response.is_server_error:
                raise Unreadable(f"The site answered {response.status_code} for its robots.txt.")
            data = _body(response, _ROBOTS_BYTES, deadline) if response.is_success else b""
        rules = Protego.parse(data.decode("utf-8-sig", "replace"))
        self._robots.put(f"{self._user_id}{location}", rules, len(data))
        return rules


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _time_left(deadline: float) -> float:
    left = deadline - time.monotonic()
    if left <= 0:
        raise TimeoutError
    return left


def _send(
    transport: httpx.BaseTransport, url: httpx.URL, addresses: list[str], deadline: float
) -> httpx.Response:
    """Connect to a checked address, while the Host header and the certificate use the name."""
    left = _time_left(deadline)
    request = httpx.Request(
        "GET",
        url.copy_with(host=addresses[0]),
        headers={**_HEADERS, "Host": url.netloc.decode("ascii")},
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
        return _send(transport, url, addresses[1:], deadline)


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
