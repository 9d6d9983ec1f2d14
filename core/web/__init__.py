"""Web search, and the guarded fetcher that reads pages."""

from core.web.fetcher import Fetched, Fetcher
from core.web.search import WebPage, WebResults, search_web

__all__ = ["Fetched", "Fetcher", "WebPage", "WebResults", "search_web"]
