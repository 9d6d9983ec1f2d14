"""The visitor's page. It is plain HTML that calls one route, so a stranger gets no session."""

import base64
import hashlib
from functools import cache
from pathlib import Path

import streamlit
from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from core.app import running_app
from core.errors import Forbidden, SourcebookError
from core.types import Passage, Source
from core.types.profile import LONGEST_QUESTION, Welcome
from core.ui.answer.sources import render_cards
from core.ui.shell.markup import button, join, tag
from core.ui.shell.widgets import asset

PATH = "/cv"
_FONTS = {"Source Sans": "SourceSansVF-Upright", "Source Serif": "SourceSerifVariable-Roman"}
_SCRIPT = asset("profile_visitor.js")


@cache
def _styles() -> str:
    """The fonts are Streamlit's, whose file names change with its version."""
    media = Path(streamlit.__file__).parent / "static" / "static" / "media"
    faces = "".join(
        f'@font-face {{ font-family: "{family}"; font-weight: 200 900;'
        f' font-display: swap; src: url("/static/media/{file.name}"); }}'
        for family, stem in _FONTS.items()
        for file in media.glob(f"{stem}*.woff2")
    )
    return faces + "".join(asset(f"{name}.css") for name in ("base", "answer", "profile_visitor"))


def _allowing(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _policy(origins: tuple[str, ...]) -> str:
    return (
        f"default-src 'none'; script-src {_allowing(_SCRIPT)}; style-src {_allowing(_styles())}; "
        "font-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
        f"frame-ancestors 'self' {' '.join(origins)}"
    ).strip()


def _body(welcome: Welcome) -> Markup:
    field = tag(
        "input",
        id="question",
        aria_label="Your question",
        placeholder="Ask a question",
        maxlength=LONGEST_QUESTION,
        autocomplete="off",
        dir="auto",
        required=True,
    )
    # The script fills in a copy of the sources panel's card for each passage.
    blank = Source(n=1, name="-", title="-", passages=[Passage(text="-")])
    return tag(
        "main",
        "sb",
        tag(
            "header",
            "sb-heading",
            tag("h1", "", f"Ask {welcome.name or 'me'}"),
            tag("p", "", welcome.headline) if welcome.headline else None,
            tag("p", "", "A fictional sample profile.") if welcome.is_sample else None,
        ),
        tag("form", "", field, tag("button", "", "Ask", type="submit")),
        tag(
            "section",
            "sb-answer",
            tag("h2", "sb-question", dir="auto"),
            tag("div", "sb-working", tag("span", "sb-spinner"), "Looking it up"),
            tag("p", "sb-muted", data_curated=True, dir="auto"),
            tag("p", "sb-prose sb-lines", dir="auto"),
            tag("p", "sb-muted", data_how=True),
            tag("div", "sb-suggestions", data_related=True),
            aria_live="polite",
            hidden=True,
        ),
        tag(
            "aside",
            "",
            tag("h2", "sb-label", "Retrieved information"),
            tag("div", "", data_details=True),
            aria_label="Retrieved information",
            hidden=True,
        ),
        tag(
            "nav",
            "",
            tag("h2", "sb-label", "Suggested questions"),
            tag("div", "sb-suggestions", (button("", text) for text in welcome.suggestions)),
            aria_label="Suggested questions",
            hidden=not welcome.suggestions,
        ),
        tag("p", "sb-muted", "Answers are automatic. Your questions are kept for me to read."),
        tag("template", "", render_cards("", [blank])),
    )


def _page(request: Request) -> Response:
    app = running_app()
    try:
        welcome = app.profile.welcome(request.state.user)
    except Forbidden as error:
        return HTMLResponse(str(error), 403)
    except SourcebookError:
        return HTMLResponse("This profile is not available just now.", 503)
    head = join(
        Markup('<meta charset="utf-8"><link rel="icon" href="data:,">'),
        Markup('<meta name="viewport" content="width=device-width, initial-scale=1">'),
        tag("title", "", f"Ask {welcome.name or 'me'}"),
        tag("style", "", Markup(_styles())),
    )
    body = join(_body(welcome), tag("script", "", Markup(_SCRIPT), type="module"))
    theme = request.query_params.get("theme")
    page = tag(
        "html", "", tag("head", "", head), tag("body", "", body), lang="en", data_theme=theme
    )
    policy = _policy(app.settings().profile_allowed_origins)
    return HTMLResponse(f"<!doctype html>{page}", headers={"Content-Security-Policy": policy})


VISITOR_PAGE = Route(PATH, _page)
