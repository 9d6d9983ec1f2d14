"""A checked text as HTML: the claim table, and the text with its marks."""

from markupsafe import Markup

from core.app import citation_change, verdict_reason, with_references
from core.types import CheckReport, Claim, Source
from core.ui.answer.marks import (
    plain_text,
    render_tally,
    render_verdicts,
    review_relay,
    verdict_mark,
)
from core.ui.answer.prose import chip, render_prose
from core.ui.answer.sources import render_cards, render_tiles
from core.ui.answer.turn import copy_button, spending
from core.ui.answer.working import render_working
from core.ui.shell.markup import join, tag
from core.ui.shell.widgets import notice

_LONGEST_EVIDENCE = 300


def render_report(run_id: str, report: CheckReport) -> Markup:
    claims, sources = report.claims, report.sources
    head = tag("tr", "", (tag("th", "", name) for name in ("Verdict", "Claim", "Evidence")))
    rows = (_row(run_id, index, claim, sources) for index, claim in enumerate(claims))
    return tag(
        "div",
        "sb-report",
        tag("h2", "sb-section", "Result", data_latest=run_id),
        render_tally(claims),
        (notice("warning", text) for text in report.notices),
        render_tiles(run_id, sources, claims),
        tag("h3", "sb-label", "Claims"),
        tag("table", "sb-claims", tag("thead", "", head), tag("tbody", "", rows)),
        tag("h3", "sb-label", "The text, marked"),
        render_prose(run_id, report.text, sources, claims),
        render_cards(
            run_id,
            sources,
            claims,
            render_verdicts(claims, sources, can_review=True),
            excerpts=True,
        ),
    )


def render_report_actions(run_id: str, report: CheckReport) -> Markup:
    hint = "Copy the text with its mended citations, and the claims that did not pass"
    return tag(
        "div",
        "sb-actions",
        copy_button(with_references(report), "Copy", hint),
        review_relay(run_id),
        tag("span", "sb-usage", spending(report.usage)),
    )


def _row(run_id: str, index: int, claim: Claim, sources: list[Source]) -> Markup:
    quoted = {span.n for span in claim.spans}
    evidence = claim.evidence or ""
    if len(evidence) > _LONGEST_EVIDENCE:
        evidence = evidence[:_LONGEST_EVIDENCE].rsplit(" ", 1)[0] + " …"
    reason = None if claim.verdict == "supported" else verdict_reason(claim)
    cells = (
        verdict_mark(run_id, index, claim, in_words=True),
        tag("span", "sb-claim", plain_text(claim), data_answer=run_id, data_claim=index),
        join(
            "Closest: " if evidence and claim.verdict == "unsupported" else None,
            evidence and tag("q", "", evidence),
            (chip(run_id, source, claim, index) for source in sources if source.n in quoted),
            render_working(claim, index, sources, run_id),
            tag("p", "sb-muted", " ".join(filter(None, (reason, citation_change(claim))))),
        ),
    )
    return tag("tr", "", (tag("td", "", cell, dir="auto") for cell in cells))
