"""A digest as an Atom feed (RFC 4287). Each entry's body is a part as the HTML export sets it."""

from dataclasses import replace
from datetime import UTC, datetime
from itertools import pairwise
from xml.etree.ElementTree import Element, SubElement, tostring

from core.export.blocks import one_line
from core.export.layout import lay_out
from core.export.paper import Paper
from core.export.public import public_source
from core.export.threads import part_of
from core.export.to_html import fragment
from core.types.digests import DigestHistory, DigestRun

_ENTRIES = 30
_LONGEST_TITLE = 200
# The reason can name servers and settings, and feeds are often read through other people's.
_FAILED = "The Digests page says why. What this run missed will be in the next that succeeds."


def write(digest: DigestHistory, page_url: str) -> bytes:
    feed = Element("feed", xmlns="http://www.w3.org/2005/Atom")
    _head(feed, digest.id, digest.question, digest.last_run_at or digest.created_at, page_url)
    SubElement(feed, "link", rel="self", type="application/atom+xml", href=digest.feed_url)
    SubElement(feed, "subtitle").text = _standing(digest)
    SubElement(SubElement(feed, "author"), "name").text = "Sourcebook"
    for run in _worth_an_entry(digest.runs)[:_ENTRIES]:
        entry = SubElement(feed, "entry")
        title = f"{run.summary} ({digest.local_time(run.created_at)})"
        _head(entry, run.id, title, run.created_at, page_url)
        SubElement(entry, "content", type="html").text = _body(run)
    written: bytes = tostring(feed, encoding="utf-8", xml_declaration=True)
    return written


def _head(element: Element, key: str, title: str, updated: datetime, url: str) -> None:
    SubElement(element, "id").text = f"urn:uuid:{key}"
    SubElement(element, "title").text = one_line(title)[:_LONGEST_TITLE]
    SubElement(element, "updated").text = updated.astimezone(UTC).isoformat(timespec="seconds")
    SubElement(element, "link", rel="alternate", type="text/html", href=url)


def _standing(digest: DigestHistory) -> str:
    schedule = "Paused" if digest.paused else f"{digest.schedule_words} ({digest.time_zone})"
    if not digest.runs:
        return f"{schedule}. It has not run yet."
    last = digest.runs[0]
    return f"{schedule}. Last run {digest.local_time(last.created_at)}. {last.summary}."


def _worth_an_entry(runs: list[DigestRun]) -> list[DigestRun]:
    """News, and the first of each stretch of failures: a reader alerts at every entry."""
    return [
        run
        for run, before in pairwise([*runs, None])
        if run
        and run.outcome != "nothing_new"
        and not (before and run.outcome == before.outcome == "failed")
    ]


def _body(run: DigestRun) -> str:
    if run.outcome == "failed":
        return f"<p>{_FAILED}</p>"
    heading = "Other new sources" if run.answer.claims else "New sources"
    answer = run.answer.model_copy(update={"sources": [*map(public_source, run.answer.sources)]})
    part = replace(part_of("", answer), notices=(), also_quoted=heading)
    _title, *blocks = lay_out(Paper("", [part])).blocks
    return fragment(blocks)
