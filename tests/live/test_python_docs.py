"""Ten real questions about Debian's python3.11-doc, asked in the browser.

Run with `-s` to read the answers. The model is small, so the bars are for robustness, not quality.
"""

from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tests.browser.driver import PASSWORD, Visitor, launch
from tests.servers.sourcebook import Served

pytestmark = pytest.mark.live

DOCS = Path("/usr/share/doc/python3.11/html")
# On two cores the model reads about 40 tokens a second.
SHORT_PROMPTS = {"LLM_CONTEXT_WINDOW": "2048"}
# Threads of questions, each with words of which a right answer holds one.
THREADS = [
    {
        "What does functools.lru_cache do?": ("memoizing", "caches", "most recent"),
        "How do I clear its cache?": ("cache_clear",),
    },
    {
        "How do I create a virtual environment?": ("venv",),
        "How do I deactivate it?": ("deactivate",),
    },
    {
        "What is the global interpreter lock?": ("one thread",),
        "When is it released?": ("I/O",),
    },
    {"Which module parses TOML files?": ("tomllib",)},
    {"How much faster is Python 3.11 than 3.10?": ("25", "10-60")},
    {"What is the default pickle protocol?": ("4",)},
    {"Who won the 2018 football World Cup?": ("do not",)},
]


def ask_all(served, patience_ms=600_000):
    """How many answers held their expected words, and how many citations opened a passage."""
    right = opened = 0
    with sync_playwright() as playwright:
        visitor = Visitor(launch(playwright), served.url, reduced_motion="reduce")
        visitor.sign_in()
        for thread in THREADS:
            visitor.open("/ask")
            for question, expected in thread.items():
                answer = visitor.ask(question, patience_ms)
                text = answer.inner_text()
                print(f"\n> {question}\n{text}")
                right += any(words in text.replace(question, "") for words in expected)
                if answer.locator("button.sb-chip").count():
                    opened += bool(visitor.open_citation(answer).first.inner_text())
        assert visitor.outside == []
    print(f"\n{right} of 10 right; {opened} opened a citation")
    return right, opened


@pytest.fixture(scope="module")
def library(new_database, tmp_path_factory):
    if not DOCS.is_dir():
        pytest.skip("needs Debian's python3.11-doc")
    from core.app import App
    from tests.conftest import CACHE

    home = str(tmp_path_factory.mktemp("home"))
    env = {"SOURCEBOOK_HOME": home, "DATABASE_URL": new_database(), **CACHE}
    app = App.open(env)
    pages = [str(page) for page in sorted(DOCS.rglob("*.html")) if "genindex" not in page.name]
    assert not app.library.add(app.accounts.owner(), pages).skipped
    app.close()
    return env | {"ACCESS_PASSWORD": PASSWORD}


def test_with_no_model(library):
    with Served(library) as served:
        right, opened = ask_all(served)
    assert right >= 8
    assert opened == 9


def test_with_a_real_model(library, live_model):
    with Served(library | live_model | SHORT_PROMPTS) as served:
        right, opened = ask_all(served)
    assert right >= 6
    assert opened >= 1
