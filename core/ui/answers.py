"""A question and its answer as HTML."""

from collections.abc import Sequence

from markupsafe import Markup

from core.app import checked_claims, with_references
from core.types import Answer, Claim, Image, Source, Usage
from core.ui.marks import render_tally, render_verdicts
from core.ui.markup import button, counted, dotted, icon, join, new_tab_link, site_of, tag
from core.ui.prose import chip, render_prose
from core.ui.sources import render_cards
from core.ui.widgets import notice

_LONG_QUESTION = 160


def render_question(text: str, *, latest: str | None = None) -> Markup:
    """page.js scrolls to the question once for each value of `latest`."""
    size = " sb-long" if len(text) > _LONG_QUESTION else ""
    return tag("h2", f"sb-question{size}", text, dir="auto", data_latest=latest)


def render_answer(answer_id: str, answer: Answer) -> Markup:
    failure = answer.error or "Something went wrong."
    checked = checked_claims(answer)
    return tag(
        "div",
        "sb-answer",
        _body(answer_id, answer),
        render_tally(checked, answer.withheld),
        notice("error", failure, "No answer") if answer.status == "failed" else None,
        (notice("warning", text) for text in answer.notices),
        _images(answer.images),
        data_status=answer.status,
    )


def render_evidence(answer_id: str, answer: Answer) -> Markup:
    verdicts = render_verdicts(checked_claims(answer), can_review=True)
    return render_cards(answer_id, answer.sources, answer.claims, verdicts)


def render_actions(answer: Answer, *, can_redo: bool) -> Markup:
    redo = "Regenerate" if answer.status == "answered" else "Try again"
    return tag(
        "div",
        "sb-actions",
        copy_button(with_references(answer), "Copy", "Copy the answer with its references")
        if answer.status == "answered"
        else None,
        button("sb-tool", icon("refresh"), redo, data_action="redo", disabled=not can_redo),
        button("sb-tool", icon("edit"), "Edit", data_action="edit", disabled=not can_redo),
        tag("span", "sb-usage", usage_line(answer)),
    )


def copy_button(text: str, label: str, hint: str) -> Markup:
    words = tag("span", "", label, aria_live="polite")
    return button("sb-tool", icon("content_copy"), words, data_copy=text, title=hint)


def render_suggestions(title: str, questions: Sequence[str]) -> Markup:
    if not questions:
        return Markup()
    choices = (
        button("", tag("span", "", text), icon("arrow_forward"), data_action="ask", data_value=text)
        for text in questions
    )
    return join(tag("h3", "sb-label", title), tag("div", "sb-suggestions", choices))


def usage_line(answer: Answer) -> str:
    model = answer.model if answer.usage.calls else None
    return dotted(model, spending(answer.usage), f"{answer.seconds:.1f} s")


def spending(usage: Usage) -> str:
    if not usage.calls:
        return "No model call"
    return dotted(counted(usage.input_tokens + usage.output_tokens, "token"), _cost(usage.cost_usd))


def _cost(dollars: float | None) -> str:
    if dollars is None:
        return "cost unknown"
    return "under $0.0001" if 0 < dollars < 0.0001 else f"${dollars:.4f}"


def _body(answer_id: str, answer: Answer) -> Markup:
    if not answer.text:
        return Markup()
    if answer.mode == "model" and answer.sources:
        text = render_prose(answer_id, answer.text, answer.sources, answer.claims)
    elif answer.claims:
        return _quotations(answer_id, answer.claims, answer.sources, answer.computed)
    else:
        text = tag("div", "sb-prose sb-lines", answer.text)
    if answer.status == "declined":
        title = tag("h3", "sb-label", icon("search_off"), "Not found in the sources")
        return tag("div", "sb-declined", title, text)
    return text


def _quotations(
    answer_id: str, claims: Sequence[Claim], sources: Sequence[Source], computed: bool
) -> Markup:
    quotations = (
        tag(
            "blockquote",
            "sb-quotation",
            tag("span", "sb-claim", claim.text, data_answer=answer_id, data_claim=index),
            (
                chip(answer_id, source, claim, index)
                for source in sources
                if source.n in claim.citations
            ),
            dir="auto",
        )
        for index, claim in enumerate(claims)
    )
    title = tag("h3", "sb-label", icon("format_quote"), "Quoted from the sources, word for word")
    if computed:
        title = tag("h3", "sb-label", icon("calculate"), "Computed over the whole table")
    return tag("div", "", title, quotations)


def _images(images: Sequence[Image]) -> Markup:
    """A search returns images only when the question asked for them."""
    links = [
        new_tab_link(
            "",
            image.url,
            tag(
                "img",
                src=image.url,
                alt=image.description or f"Image from {site}",
                loading="lazy",
                referrerpolicy="no-referrer",
            ),
        )
        for image in images
        if (site := site_of(image.url))
    ]
    return tag("div", "sb-images", links) if links else Markup()
