"""A question and its answer as HTML, with a report's plan, steps and cost."""

from collections.abc import Sequence
from dataclasses import replace

from markupsafe import Markup

from core.app import checked_claims, with_references
from core.app.prose import Grid, answer_label, drawn, quoted_row, scale_of_claim
from core.types import Answer, Claim, Estimate, Image, Step, Usage
from core.types.library import MissingOriginal
from core.ui.answer.evidence import Highlight
from core.ui.answer.marks import render_tally, render_verdicts
from core.ui.answer.prose import chip, render_prose
from core.ui.answer.sources import render_cards
from core.ui.answer.tables import render_cells, render_grid, render_scale
from core.ui.shell.markup import button, dotted, icon, join, new_tab_link, site_of, tag
from core.ui.shell.widgets import notice
from core.wording import counted, tokens_and_cost

_LONG_QUESTION = 160
_TOOLS = {
    "search_documents": ("description", "Searched your documents for "),
    "search_web": ("language", "Searched the web for "),
    "fetch_page": ("article", "Read "),
    "read_document": ("article", "Read "),
}
_LATEST_SHOWN = 12


def render_question(text: str, *, latest: str | None = None) -> Markup:
    """page.js scrolls to the question once for each value of `latest`."""
    size = " sb-long" if len(text) > _LONG_QUESTION else ""
    return tag("h2", f"sb-question{size}", text, dir="auto", data_latest=latest)


def render_answer(answer_id: str, answer: Answer) -> Markup:
    failure = answer.error or "Something went wrong."
    checked = checked_claims(answer)
    return tag(
        "div",
        "sb-answer" + " sb-paper" * (answer.kind == "report") + " sb-across" * bool(answer.table),
        _body(answer_id, answer),
        render_tally(checked, answer.withheld),
        notice("error", failure, f"No {answer.kind}") if answer.status == "failed" else None,
        (notice("info" if text.code == "grid" else "warning", text) for text in answer.notices),
        _images(answer.images),
        data_status=answer.status,
    )


def render_evidence(
    answer_id: str,
    answer: Answer,
    *,
    can_review: bool = True,
    missing: Sequence[MissingOriginal] = (),
) -> Markup:
    verdicts = render_verdicts(checked_claims(answer), answer.sources, can_review=can_review)
    return render_cards(answer_id, answer.sources, answer.claims, verdicts, missing=missing)


def render_actions(answer: Answer, exports: Markup, *, can_redo: bool, can_test: bool) -> Markup:
    answered, is_report = answer.status == "answered", answer.kind == "report"
    redo = "Try again" if not answered else "Run again" if is_report else "Regenerate"
    hint = f"Copy the {answer.kind} with its references"
    as_case = button("sb-tool", icon("science"), "Save as test case", data_action="case")
    as_grid = button("sb-tool", icon("table"), "Make a grid", data_action="grid")
    onward = (
        exports,
        button("sb-tool", icon("school"), "Explain deeper", data_action="explain"),
        as_case if can_test else None,
    )
    return tag(
        "div",
        "sb-actions",
        copy_button(with_references(answer), "Copy", hint) if answered else None,
        button("sb-tool", icon("refresh"), redo, data_action="redo", disabled=not can_redo),
        button("sb-tool", icon("edit"), "Edit", data_action="edit", disabled=not can_redo),
        as_grid if "grid" in answer.notice_codes else None,
        onward if answered and answer.sources else exports if answer.text else None,
        None if is_report else tag("span", "sb-usage", usage_line(answer)),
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
    return dotted(*tokens_and_cost(usage.input_tokens + usage.output_tokens, usage.cost_usd))


def expected_spending(estimate: Estimate) -> str:
    if not estimate.calls:
        return "No model call"
    tokens = int(float(f"{estimate.input_tokens + estimate.output_tokens:.2g}"))
    return f"about {dotted(*tokens_and_cost(tokens, estimate.cost_usd))}"


def estimate_line(estimate: Estimate) -> str:
    return dotted(counted(estimate.calls, "model call"), expected_spending(estimate))


def _body(answer_id: str, answer: Answer) -> Markup:
    if not answer.text:
        return Markup()
    if answer.columns:
        return render_cells(answer_id, answer)
    written = answer.mode == "model"
    if answer.kind == "report" or (written and answer.sources):
        text = render_prose(answer_id, answer.text, answer.sources, answer.claims, marked=written)
    elif answer.claims:
        return _quotations(answer_id, answer)
    else:
        text = tag("div", "sb-prose sb-lines", answer.text)
    if answer.status == "declined":
        symbol = icon("manage_search" if answer.closest else "search_off")
        title = tag("h3", "sb-label", symbol, answer_label(answer))
        return tag("div", "sb-declined", title, text)
    return text


def _quotations(answer_id: str, answer: Answer) -> Markup:
    quotations = (
        tag(
            "blockquote",
            "sb-quotation",
            tag(
                "span", "sb-claim", _quoted(claim, answer), data_answer=answer_id, data_claim=index
            ),
            (
                chip(answer_id, source, claim, index)
                for source in answer.sources
                if source.n in claim.citations
            ),
            None if answer.computed else render_scale(scale_of_claim(claim, answer.sources)),
            dir="auto",
        )
        for index, claim in enumerate(answer.claims)
    )
    symbol = icon("calculate" if answer.computed else "format_quote")
    return tag("div", "", tag("h3", "sb-label", symbol, answer_label(answer)), quotations)


def _quoted(claim: Claim, answer: Answer) -> str:
    if not (quoted := quoted_row(claim, answer.sources)):
        return claim.text
    row, cells = quoted
    marks = [Highlight(start, end, 0) for start, end in cells]
    grids = (part for part in drawn(row) if isinstance(part, Grid))
    return join(render_grid(replace(grid, extent=""), marks) for grid in grids)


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


def render_trail(plan: Sequence[str], steps: Sequence[Step], *, live: bool = False) -> Markup:
    """Folded away unless `live`."""
    if not plan and not steps:
        return Markup()
    places = range(len(plan)) if len(plan) > 1 else range(0)
    items = (
        tag(
            "li",
            "",
            tag("span", "", plan[place], dir="auto"),
            _steps([step for step in steps if step.sub_question == place], live),
        )
        for place in places
    )
    title = f"Plan and steps · {counted(len(places), 'sub-question')}" if places else "Search"
    return tag(
        "details",
        "sb-trail",
        tag(
            "summary", "sb-label", icon("chevron_right"), dotted(title, counted(len(steps), "step"))
        ),
        _steps([step for step in steps if step.sub_question not in places], live),
        tag("ol", "", items) if places else None,
        open=live,
    )


def render_cost(answer: Answer) -> Markup:
    expected = answer.estimate and answer.estimate.calls and expected_spending(answer.estimate)
    return tag(
        "div",
        "sb-cost",
        tag("span", "", tag("b", "", "Used: "), usage_line(answer)),
        tag("span", "", tag("b", "", "Estimated: "), expected) if expected else None,
    )


def _steps(steps: Sequence[Step], live: bool) -> Markup:
    shown = steps[-_LATEST_SHOWN:] if live else steps
    hidden = len(steps) - len(shown)
    earlier = tag("li", "", icon("more_horiz"), counted(hidden, "earlier step")) if hidden else None
    return tag("ul", "sb-searches", earlier, map(_step, shown)) if steps else Markup()


def _step(step: Step) -> Markup:
    symbol, verb = _TOOLS.get(step.tool, ("build", f"Asked for the tool “{step.tool}” "))
    outcome = "repeated, so not run again" if step.repeated else counted(step.results, "passage")
    what = tag("q", "", step.input, dir="auto") if step.input else None
    return tag(
        "li",
        "sb-failed-step" if step.error else "",
        icon("error" if step.error else symbol),
        tag("span", "", verb, what, f" · {step.error or outcome}"),
    )
