"""Three whole reports by the real local model. Run with -s to read them."""

import mimetypes
import re
from pathlib import Path

import pytest
from rank_bm25 import BM25Okapi

from core.config import ROOT
from core.engine.citations.claims import tally
from core.engine.citations.references import with_references
from core.retrieval.terms import terms
from tests.researching import report
from tests.servers.base import Response
from tests.servers.web import SearxngServer, SiteServer

pytestmark = pytest.mark.live

MANUAL = Path("/usr/share/doc/postgresql-doc-15/html")
# Two cores read about 30 tokens a second.
SMALL = {"LLM_CONTEXT_WINDOW": "2560", "RESEARCH_MAX_STEPS": "8"}
SMALLER = {"LLM_CONTEXT_WINDOW": "1536", "RESEARCH_MAX_STEPS": "6"}


class Manual(SiteServer):
    def handle(self, request):
        file = MANUAL / request.path.lstrip("/")
        if file.parent != MANUAL or not file.is_file():
            return Response("Not found", 404)
        return Response(file.read_bytes(), content_type=mimetypes.guess_type(file)[0])


class ManualSearch(SearxngServer):
    """Ranks the manual's pages by BM25, and gives titles alone, so that pages must be fetched."""

    def __init__(self, site):
        super().__init__()
        pages = {file.name: file.read_text("utf-8") for file in sorted(MANUAL.glob("*.html"))}
        self.listed = [
            {"url": f"{site.url}/{name}", "title": re.search("<title>(.*?)<", html)[1]}
            for name, html in pages.items()
        ]
        self.index = BM25Okapi([terms(re.sub("<[^>]*>", " ", html)) for html in pages.values()])

    def search(self, request):
        self.results = self.index.get_top_n(terms(request.query["q"]), self.listed, 4)
        return super().search(request)


def shown(result):
    steps = [f"{step.tool}({step.input}): {step.error or step.results}" for step in result.steps]
    facts = [tally(result.claims), f"{result.seconds:.0f} s", str(result.usage)]
    print("", *steps, with_references(result), *result.notices, *facts, sep="\n")
    assert result.status == "answered", result.error
    assert any(claim.verdict == "supported" for claim in result.claims)
    return result


def test_a_report_on_the_postgres_manual_as_the_web(open_app, live_model):
    if not MANUAL.is_dir():
        pytest.skip("needs Debian's postgresql-doc-15")
    with Manual() as site, ManualSearch(site) as search:
        app = open_app(**live_model, **SMALL, **site.env(), **search.env())
        question = "Why does PostgreSQL need VACUUM, and when does autovacuum run it?"
        result = shown(report(app, question, scope="web"))
    assert any("vacuum" in source.url for source in result.sources)


def test_a_report_on_the_sample_library(open_app, live_model):
    app = open_app(**live_model, **SMALLER)
    app.library.add(app.accounts.owner(), [str(ROOT / "data/sample/library")], "default")
    shown(report(app, "How well has the Varnholm tidal array done, and does it harm wildlife?"))


def test_a_report_on_wikipedia_articles(open_app, live_model, shared):
    app = open_app(**live_model, **SMALLER)
    corpus = str(shared / "data/qa/xquad-en/corpus.jsonl")
    app.library.add(app.accounts.owner(), [corpus], "default", records=True)
    shown(report(app, "What caused the Black Death, and how did it spread?"))
