import sys
import threading
from types import SimpleNamespace
from urllib.parse import parse_qsl

import httpx
import pytest

from core.config import parse_settings
from core.config.settings import SEARCH_PROVIDERS, SearchProvider
from core.errors import BadSettings, SearchFailed
from core.types import WebFilters
from core.web import Fetcher, search_web
from core.web.provider import Found, Result
from tests.servers.base import Drop, Response
from tests.servers.web import DuckDuckGoServer, SearxngServer, SiteServer


def no_names(host, port):
    raise OSError("these tests resolve no names")


def search(env, query="tide times", **filters):
    fetcher = Fetcher(["127.0.0.1"], resolver=no_names)
    return search_web(parse_settings(env), query, WebFilters(**filters), fetcher)


@pytest.fixture
def site():
    with SiteServer() as server:
        yield server


@pytest.fixture
def searxng():
    with SearxngServer() as server:
        yield server


@pytest.fixture
def duckduckgo(monkeypatch):
    with DuckDuckGoServer() as server:
        monkeypatch.setattr("ddgs.engines.duckduckgo.Duckduckgo.search_url", server.url)
        monkeypatch.delenv("DDGS_PROXY", raising=False)
        server.env = lambda: {"WEB_SEARCH": "duckduckgo"}
        yield server


@pytest.fixture(params=["tavily", "searxng", "duckduckgo"])
def provider(request):
    return request.getfixturevalue(request.param)


def test_tavily_gives_eight_pages_with_their_text(tavily):
    for number in range(10):
        tavily.add(f"https://tides.example/{number}", "Tides", "short", "# Ebb\n\nLow at *six*.")
    found = search(tavily.env())
    assert (found.search.where, found.search.results, found.notices) == ("tavily", 8, [])
    assert found.pages[0].document.text == "Ebb\nLow at six."


def test_tavily_gets_the_filters_and_they_are_enforced_on_its_results(tavily):
    for host in ("www.a.example", "docs.a.example", "old.a.example", "nota.example"):
        tavily.add(f"https://{host}/", host, "Text.")
    found = search(
        tavily.env(),
        domains=["https://www.A.example/docs"],
        exclude_domains=["old.a.example"],
        recency="week",
    )
    sent = tavily.requests[0].json
    assert (sent["include_domains"], sent["exclude_domains"]) == (["a.example"], ["old.a.example"])
    assert sent["time_range"] == "week"
    assert [page.title for page in found.pages] == ["www.a.example", "docs.a.example"]


def test_images_come_only_on_request(tavily):
    tavily.images = [{"url": "https://a.example/1.png", "description": "Ebb"}, {"url": "data:,"}]
    assert search(tavily.env()).images == []
    assert [image.description for image in search(tavily.env(), images=True).images] == ["Ebb"]


def test_the_recorded_query_is_what_was_sent(tavily, searxng, duckduckgo):
    long = search(tavily.env(), "high  tide\n" * 100).search.query
    assert long == tavily.requests[0].json["query"]
    assert 390 < len(long) <= 400
    filters = {"domains": ["a.example"], "exclude_domains": ["b.example"], "recency": "month"}
    expected = "tide times site:a.example -site:b.example"
    assert search(searxng.env(), **filters).search.query == expected
    assert searxng.requests[0].query == {"q": expected, "format": "json", "time_range": "month"}
    assert search(duckduckgo.env(), **filters).search.query == expected
    form = dict(parse_qsl(duckduckgo.requests[0].body.decode()))
    assert (form["q"], form["df"]) == (expected, "m")


def test_duplicates_of_a_page_are_merged(tavily):
    tavily.add("https://a.example/tides", "Tides", "Low.")
    tavily.add("http://www.a.example/tides/?utm_source=x#top", "Again", "Low at six.")
    tavily.add("https://a.example/tides?port=2", "Another port", "High.")
    tavily.add("javascript:void(0)", "Not a page", "Text.")
    found = [(page.title, page.document.text) for page in search(tavily.env()).pages]
    assert found == [("Tides", "Low at six."), ("Another port", "High.")]


def test_results_without_text_are_fetched_or_fall_back_to_the_snippet(provider, site):
    url = site.page("/tides", "Tides", "Low water is at six.")
    provider.add(url, "Tides", "Low…")
    provider.add(site.serve("/old", Response("", 301, headers={"Location": url})), "Old", "Low…")
    provider.add(site.url + "/gone", "Gone", "High water is at noon.")
    for result in provider.results:
        result["raw_content"] = None
    found = search(provider.env())
    texts = [page.document.text for page in found.pages]
    assert texts == ["Tides\nLow water is at six.", "High water is at noon."]
    assert found.notices == [
        f"Only the search snippet of {site.url}/gone was read. The site answered 404 Not Found."
    ]


def test_pages_are_read_side_by_side(searxng, site):
    together = threading.Barrier(4, timeout=8)

    def once_all_have_asked(_request):
        together.wait()
        return Response("The whole page.")

    for number in range(4):
        searxng.add(site.serve(f"/{number}", once_all_have_asked), "Page", "Snippet.")
    assert [page.document.text for page in search(searxng.env()).pages] == ["The whole page."] * 4


def test_a_redirect_cannot_lead_into_an_excluded_domain(searxng):
    def answer(request):
        if request.headers["host"] == "a.example" and request.url.path == "/":
            return httpx.Response(302, headers={"location": "https://b.example/"})
        return httpx.Response(200, text="Text.")

    searxng.add("https://a.example/", "A", "Snippet.")
    fetcher = Fetcher(
        ["a.example", "b.example"],
        resolver=lambda *_: ["192.0.2.1"],
        transport=httpx.MockTransport(answer),
    )
    filters = WebFilters(exclude_domains=["b.example"])
    found = search_web(parse_settings(searxng.env()), "tides", filters, fetcher)
    assert found.pages == []
    assert "filtered domain" in found.notices[0]


def test_finding_nothing_is_not_an_error(provider):
    found = search(provider.env())
    assert (found.pages, found.search.error) == ([], None)


@pytest.mark.parametrize(("status", "words"), [(429, "quota"), (500, "failed with HTTP 500")])
def test_failures_are_named(provider, status, words):
    provider.fail(status)
    with pytest.raises(SearchFailed, match=words) as failure:
        search(provider.env())
    assert failure.value.search.query == "tide times"


def test_a_time_out_is_named(provider):
    provider.hangs = True
    with pytest.raises(SearchFailed, match=r"timed out after 0\.2 seconds"):
        search(provider.env() | {"SEARCH_TIMEOUT": "0.2"})


def test_a_dropped_connection_is_named(provider):
    def drop(_request):
        raise Drop

    provider.handle = drop
    with pytest.raises(SearchFailed, match="could not be reached"):
        search(provider.env())


@pytest.mark.parametrize(
    ("name", "response", "words"),
    [
        ("tavily", Response.json({}, 401), "rejected the key"),
        ("tavily", Response.json({}, 432), "over quota"),
        ("tavily", Response.json({}, 433), "over quota"),
        ("tavily", Response("<html>"), "not a list of search results"),
        ("tavily", Response.json([]), "not a list of search results"),
        ("searxng", Response("Forbidden", 403), "search.formats"),
        ("searxng", Response("<html>"), "not a list of search results"),
        ("duckduckgo", Response("Prove you are human", 202), "rate limit"),
    ],
)
def test_each_provider_s_own_refusals(request, name, response, words):
    server = request.getfixturevalue(name)
    server.response = response
    with pytest.raises(SearchFailed, match=words):
        search(server.env())


def test_searxng_with_its_engines_down_has_failed(searxng):
    searxng.unresponsive_engines = [["brave", "timeout"]]
    with pytest.raises(SearchFailed, match="brave: timeout"):
        search(searxng.env())


def test_an_echoed_key_is_hidden(tavily):
    tavily.fail(403, f"{tavily.key} is blocked")
    with pytest.raises(SearchFailed, match=r"\[hidden\] is blocked"):
        search(tavily.env())


def test_nothing_is_sent_when_search_is_off_or_the_filter_is_wrong(tavily):
    with pytest.raises(SearchFailed, match="Web search is off"):
        search(tavily.env() | {"WEB_SEARCH": "off"})
    with pytest.raises(SearchFailed, match="not a domain"):
        search(tavily.env(), domains=["two words"])
    assert tavily.requests == []


def test_a_new_provider_is_a_module_and_a_row(monkeypatch):
    found = Found([Result("https://tides.example/", "Tides", "", "Low at six.")])
    monkeypatch.setitem(sys.modules, "core.web.owl", SimpleNamespace(search=lambda *_: found))
    monkeypatch.setitem(SEARCH_PROVIDERS, "owl", SearchProvider("Owl"))
    results = search({"WEB_SEARCH": "Owl"}, domains=["tides.example"])
    assert (results.search.where, results.search.query) == ("owl", "tide times site:tides.example")
    assert results.pages[0].document.text == "Low at six."
    with pytest.raises(BadSettings, match="must be tavily, searxng, duckduckgo, owl or off"):
        search({"WEB_SEARCH": "lark"})
