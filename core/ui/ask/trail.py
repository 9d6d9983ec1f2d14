"""A report's plan with the steps taken for it, and its cost beside the estimate."""

from collections.abc import Sequence

from markupsafe import Markup

from core.types import Answer, Step
from core.ui.answer.turn import expected_spending, usage_line
from core.ui.shell.markup import dotted, icon, tag
from core.wording import counted

_TOOLS = {
    "search_documents": ("description", "Searched your documents for "),
    "search_web": ("language", "Searched the web for "),
    "fetch_page": ("article", "Read "),
    "read_document": ("article", "Read "),
}
_LATEST_SHOWN = 12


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
