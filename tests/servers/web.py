"""Loopback stand-ins for search services and for the sites that they list."""

from collections.abc import Callable
from html import escape
from typing import Any

from tests.servers.base import LoopbackServer, Request, Response


class SiteServer(LoopbackServer):
    """Serves what was given to `page` and `serve`; anything else is a 404."""

    def __init__(self) -> None:
        super().__init__()
        self._routes: dict[str, Response | Callable[[Request], Response]] = {}

    def page(self, path: str, title: str, *paragraphs: str) -> str:
        """Serve an ordinary article, and return its address."""
        body = "".join(f"<p>{escape(text)}</p>" for text in paragraphs)
        html = (
            f"<!doctype html><title>{escape(title)}</title><nav><a href='/'>Home</a></nav>"
            f"<main><h1>{escape(title)}</h1>{body}</main>"
        )
        return self.serve(path, Response(html, content_type="text/html; charset=utf-8"))

    def serve(self, path: str, response: Response | Callable[[Request], Response]) -> str:
        self._routes[path] = response
        return self.url + path

    def env(self) -> dict[str, str]:
        return {"FETCH_ALLOW_HOSTS": "127.0.0.1"}

    def handle(self, request: Request) -> Response:
        route = self._routes.get(request.path, Response("Not found", 404))
        return route(request) if callable(route) else route


class _SearchServer(LoopbackServer):
    """Answers every search with `results`, unless `response` or `hangs` is set."""

    def __init__(self) -> None:
        super().__init__()
        self.results: list[dict[str, Any]] = []
        self.response: Response | None = None
        self.hangs = False

    def add(self, url: str, title: str, snippet: str = "") -> None:
        self.results.append({"url": url, "title": title, "content": snippet})

    def fail(self, status: int, detail: str = "") -> None:
        self.response = Response.json({"detail": {"error": detail}}, status)

    def handle(self, request: Request) -> Response:
        if self.hangs:
            self.stopping.wait()
        return self.response or self.search(request)

    def search(self, request: Request) -> Response:
        raise NotImplementedError


class TavilyServer(_SearchServer):
    key = "tvly-loopback-key"

    def __init__(self) -> None:
        super().__init__()
        self.images: list[dict[str, str]] = []
        self.pages: dict[str, str] = {}  # what Extract can read, by address

    def add(self, url: str, title: str, snippet: str = "", text: str | None = None) -> None:
        """`text` is the page in Markdown. It defaults to the snippet; "" has the page fetched."""
        super().add(url, title, snippet)
        self.results[-1]["raw_content"] = snippet if text is None else text or None

    def env(self) -> dict[str, str]:
        return {"TAVILY_API_KEY": self.key, "TAVILY_BASE_URL": self.url}

    def search(self, request: Request) -> Response:
        if request.method != "POST" or request.path not in ("/search", "/extract"):
            return Response("Not found", 404)
        if request.headers.get("authorization") != f"Bearer {self.key}":
            return Response.json({"detail": {"error": "Unauthorized"}}, 401)
        asked = request.json
        if request.path == "/extract":
            return self._extract(asked["urls"])
        results = self.results[: asked.get("max_results", 5)]
        if not asked.get("include_raw_content"):
            results = [result | {"raw_content": None} for result in results]
        images = self.images if asked.get("include_images") else []
        return Response.json({"query": asked["query"], "results": results, "images": images})

    def _extract(self, urls: list[str]) -> Response:
        if len(urls) > 20:
            return Response.json({"detail": {"error": "Max 20 URLs are allowed."}}, 400)
        read = [{"url": url, "raw_content": self.pages[url]} for url in urls if url in self.pages]
        failed = [{"url": url, "error": "Failed"} for url in urls if url not in self.pages]
        return Response.json({"results": read, "failed_results": failed})


class SearxngServer(_SearchServer):
    def __init__(self) -> None:
        super().__init__()
        self.unresponsive_engines: list[list[str]] = []

    def env(self) -> dict[str, str]:
        return {"SEARXNG_URL": self.url}

    def search(self, request: Request) -> Response:
        if request.path != "/search":
            return Response("Not found", 404)
        if request.query.get("format") != "json":
            return Response("<html></html>", content_type="text/html")
        return Response.json(
            {
                "query": request.query["q"],
                "number_of_results": 0,  # as real instances report it, even beside results
                "results": self.results,
                "unresponsive_engines": self.unresponsive_engines,
            }
        )


class DuckDuckGoServer(_SearchServer):
    """The HTML edition, in the shape that ddgs parses."""

    def search(self, request: Request) -> Response:
        items = "".join(
            f'<div class="result__body"><h2>{escape(result["title"])}</h2>'
            f'<a href="{escape(result["url"])}">{escape(result["content"])}</a></div>'
            for result in self.results
        )
        return Response(f"<html><body>{items}</body></html>", content_type="text/html")
