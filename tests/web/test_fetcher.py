import gzip

import pytest

from core.config import ROOT
from core.errors import Unreadable
from core.web import Fetcher
from core.web.cache import Cache
from tests.servers.base import Response
from tests.servers.web import SiteServer

GZIP = {"Content-Encoding": "gzip"}


@pytest.fixture
def site():
    with SiteServer() as server:
        yield server


def fetcher(**limits):
    return Fetcher(["127.0.0.1"], **limits)


def redirect(target):
    return Response("", 302, headers={"Location": target})


def test_pages_and_pdfs_go_through_the_library_s_readers(site):
    pdf = (ROOT / "fixtures/documents/trout-hatchery.pdf").read_bytes()
    assert fetcher().read(site.page("/a", "Tides", "Low at six.")).text == "Tides\nLow at six."
    assert "every 19 days" in fetcher().read(site.serve("/download", Response(pdf))).text


def test_the_served_charset_and_compression_are_honoured(site):
    body = gzip.compress("<b>Łódź</b>".encode("iso8859_2"))
    url = site.serve("/a", Response(body, 200, "text/html; charset=ISO-8859-2", GZIP))
    assert fetcher().read(url).text == "Łódź"


def test_redirects_are_followed_up_to_a_limit(site):
    url = site.page("/new", "New", "Text.")
    assert fetcher().download(site.serve("/old", redirect("new#top"))).url == url
    with pytest.raises(Unreadable, match="redirects more than 5 times"):
        fetcher().download(site.serve("/loop", redirect("/loop")))


@pytest.mark.parametrize(
    ("response", "words"),
    [
        (Response(b"a" * 20_000), "larger than"),
        (Response([b"a" * 1000] * 20), "larger than"),
        (Response(gzip.compress(b"a" * 1_000_000), headers=GZIP), "larger than"),
        (Response(gzip.compress(b"abc" * 100)[:-12], headers=GZIP), "damaged"),
        (Response(b"abc", headers={"Content-Encoding": "br"}), "not supported"),
        (Response("Members only", 403), "403 Forbidden"),
    ],
)
def test_bad_replies_are_named(site, response, words):
    with pytest.raises(Unreadable, match=words):
        fetcher(max_bytes=10_000).download(site.serve("/a", response))


def test_a_reply_that_trickles_in_times_out(site):
    def trickle():
        while not site.stopping.wait(0.02):
            yield b"a"

    with pytest.raises(Unreadable, match="timed out"):
        fetcher(timeout=0.3).download(site.serve("/slow", Response(trickle())))


def test_robots_txt_is_obeyed_after_redirects_too(site):
    site.serve("/robots.txt", Response("User-agent: *\nDisallow: /*.php$\nAllow: /open.php$"))
    closed = site.page("/closed.php", "Closed", "Text.")
    assert fetcher().read(site.page("/open.php", "Open", "Text.")).title == "Open"
    for url in (closed, site.serve("/way-in", redirect(closed))):
        with pytest.raises(Unreadable, match=r"robots\.txt does not allow"):
            fetcher().download(url)
    assert "/closed.php" not in [request.path for request in site.requests]


def test_a_failing_robots_txt_allows_nothing(site):
    site.serve("/robots.txt", Response("", 503))
    with pytest.raises(Unreadable, match=r"503 for its robots\.txt"):
        fetcher().download(site.page("/a", "A", "Text."))


def test_pages_are_cached_briefly(site):
    url, caching, forgetful = site.serve("/a", Response("Old")), fetcher(), fetcher(cache_seconds=0)
    caching.download(url), forgetful.download(url)
    site.serve("/a", Response("New"))
    assert caching.download(f"{url}#part").data == b"Old"
    assert caching.download(url, fresh=True).data == forgetful.download(url).data == b"New"


def test_a_full_cache_forgets_its_oldest_entry():
    cache = Cache(seconds=600, max_bytes=25_000)
    for key in "abc":
        cache.put(key, key, 10_000)
    assert [cache.get(key) for key in "abc"] == [None, "b", "c"]
