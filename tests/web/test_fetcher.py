import gzip

import pytest

from core.config import ROOT, parse_settings
from core.errors import BadSettings, Unreadable
from core.web import Fetcher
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


@pytest.mark.parametrize(
    ("agent", "is_ours"),
    [
        *[(name, True) for name in ("Sourcebook", "sourcebook/1.0", "SOURCEBOOK # a comment")],
        *[(name, False) for name in ("Source", "s", "book", "Sourcebook-News", "Mozilla")],
    ],
)
def test_robots_txt_names_us_by_our_whole_name_only(site, agent, is_ours):
    rules = f"User-Agent: {agent}\rDisallow: /named\r\rUser-agent: *\rDisallow: /others"
    site.serve("/robots.txt", Response(rules))
    closed, allowed = ("/named", "/others") if is_ours else ("/others", "/named")
    assert fetcher().download(site.serve(allowed, Response("Open"))).data == b"Open"
    with pytest.raises(Unreadable, match="does not allow"):
        fetcher().download(site.url + closed)


def test_a_site_that_wants_a_contact_address_gets_the_one_that_is_set(site):
    def page(request):
        return Response("Open", 200 if "@" in request.headers["user-agent"] else 403)

    with pytest.raises(Unreadable, match="FETCH_CONTACT"):
        fetcher().download(site.serve("/a", page))
    settings = parse_settings(site.env() | {"FETCH_CONTACT": "me@example.org"})
    assert Fetcher.of(settings).download(site.url + "/a").data == b"Open"
    with pytest.raises(BadSettings, match="FETCH_CONTACT: must be an e-mail address"):
        parse_settings({"FETCH_CONTACT": "me@example.org\nCookie: a"})


def test_a_cookie_lasts_through_its_sites_redirects_and_no_further(site):
    def page(request):
        if "cookie" in request.headers:
            return redirect(f"http://b.example:{site.port}/end")
        return Response("", 302, headers={"Location": "/a", "Set-Cookie": "seen=1; Path=/"})

    site.serve("/a", page), site.serve("/end", Response("Open"))
    named = Fetcher(["a.example", "b.example"], resolver=lambda *_: ["127.0.0.1"])
    for _ in range(2):
        assert named.download(f"http://a.example:{site.port}/a", fresh=True).data == b"Open"
    sent = [each.headers.get("cookie") for each in site.requests if each.path != "/robots.txt"]
    assert sent == [None, "seen=1", None] * 2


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
