"""A run's cases: their list, and each one's question, passages, answer and verdicts."""

import json
import re
from collections import Counter
from collections.abc import Sequence

import streamlit as st
from markupsafe import Markup

from core.app import checked_claims, running_app
from core.errors import NotFound
from core.evals.evaluation import Evaluation
from core.types import Answer, User
from core.types.evaluation import BASELINE, CaseRow, Retrieved, Run, Transcript
from core.ui.answer.evidence import Highlight, highlighted
from core.ui.answer.marks import plain_text, render_verdicts, verdict_mark
from core.ui.answer.sources import render_cards, render_searches, render_tiles
from core.ui.answer.turn import render_answer, render_question, usage_line
from core.ui.evaluation import words
from core.ui.evaluation.figures import badge, fold, table
from core.ui.evaluation.parts import heading, link, navigable, page_of
from core.ui.shell.markup import Child, dotted, icon, join, tag
from core.ui.shell.widgets import notice, show

_MOST_KINDS = 10
_OPEN_SEARCHES = 3


def transcript_view(user: User, run: Run) -> None:
    evaluation = Evaluation(running_app())
    number, variant = st.query_params["case"], st.query_params.get("setting", BASELINE)
    if not re.fullmatch(r"[0-9]{1,9}", number):
        raise NotFound("This run has no such case.")
    transcript = evaluation.transcript(user, run.run_id, int(number), variant)
    navigable(_ways_on(run, transcript, evaluation.rows(user, run.run_id)), key="case")
    show(render_transcript(run, transcript))


def render_transcript(run: Run, transcript: Transcript) -> Markup:
    case, answer = transcript.case, transcript.answer
    name = f"{run.run_id}-{transcript.number}-{transcript.variant}"
    setting = next((each.label for each in run.variants if each.key == transcript.variant), None)
    about = dotted(f"Case {transcript.number}", case.kind, setting)
    details = json.dumps(transcript.details, indent=2, ensure_ascii=False)
    return tag(
        "article",
        "sb-eval-stack sb-eval-case",
        tag(
            "header",
            "",
            render_question(case.question, latest=name),
            tag("p", "sb-muted", outcome(transcript), about),
        ),
        notice("error", transcript.error, "The case could not run") if transcript.error else None,
        notice("info", "\n".join(transcript.notes)) if transcript.notes else None,
        _part("Expected", _expected(transcript)),
        _part("Answer", answer and _answer(name, answer)),
        _part("Verdicts", answer and _verdicts(name, answer, transcript.judged_claims)),
        _part("Scores", _scores(run, transcript)),
        _part("Passages found, best first", _passages(transcript.passages)),
        fold("The rest of the record", tag("pre", "", details)) if transcript.details else None,
    )


def _ways_on(run: Run, here: Transcript, rows: Sequence[CaseRow]) -> Markup:
    failed = [row.number for row in rows if row.variant == here.variant and row.passed is False]
    ways = {
        "Previous failed": max((each for each in failed if each < here.number), default=None),
        "Next failed": min((each for each in failed if each > here.number), default=None),
    }
    return tag(
        "div",
        "sb-actions",
        link("sb-tool", icon("arrow_back"), "Back to the run", run=run.run_id),
        (
            link("sb-tool", text, run=run.run_id, case=number, setting=here.variant)
            for text, number in ways.items()
            if number is not None
        ),
    )


def _part(title: str, content: Child) -> Markup | None:
    if not content:
        return None
    return tag("section", "", tag("h3", "sb-label", title), content, aria_label=title)


def _yes_or_no(found: bool | None) -> Markup:
    if found is None:
        return badge("Unscored", "warning")
    return badge("Yes", "success") if found else badge("No", "error")


def _expected(transcript: Transcript) -> Markup:
    case, facts = transcript.case, transcript.facts
    if not case.answerable:
        return tag("p", "", "The documents do not hold the answer, so it is right to decline.")
    columns: dict[str, list[bool | None]] = {
        "In the top five passages": [each.retrieved for each in facts],
        "In the answer, word for word": [each.stated for each in facts],
        "In the answer, says the judge": [each.judged for each in facts],
    }
    columns = {name: found for name, found in columns.items() if set(found) - {None}}
    rows = (
        (each.fact, *(_yes_or_no(found[index]) for found in columns.values()))
        for index, each in enumerate(facts)
    )
    among = "Among the answer's sources" if transcript.answer else "In the top ten passages"
    places = [
        (
            dotted(place.document, f"page {place.page}" if place.page else place.text),
            _yes_or_no(yes),
        )
        for place, yes in zip(case.evidence, transcript.reached, strict=False)
    ]
    return join(
        tag("p", "", case.answer, dir="auto") if case.answer else None,
        table("Evidence", ["Evidence", among], places) if places else None,
        table("Expected facts", ["Fact", *columns], rows) if facts else None,
        tag("p", "", dotted(*case.facts)) if case.facts and not facts else None,
        tag("p", "sb-muted", "Any one of these will do.") if case.any_fact and facts[1:] else None,
        tag("p", "sb-muted", f"From {', '.join(case.documents)}")
        if case.documents and not places
        else None,
    )


def _answer(name: str, answer: Answer) -> Markup:
    verdicts = render_verdicts(checked_claims(answer), answer.sources, can_review=False)
    searches, count = render_searches(answer.searches), len(answer.searches)
    return join(
        fold(f"{count} searches", searches) if count > _OPEN_SEARCHES else searches,
        render_tiles(name, answer.sources, answer.claims),
        render_answer(name, answer),
        render_cards(name, answer.sources, answer.claims, verdicts),
        tag("p", "sb-muted", usage_line(answer)),
    )


def _verdicts(name: str, answer: Answer, judged: Sequence[bool] | None) -> Markup | None:
    claims = checked_claims(answer)
    if not claims:
        return None
    opinions = dict(enumerate(judged or []))
    rows = (
        (
            plain_text(claim),
            verdict_mark(name, index, claim, in_words=True),
            *([_yes_or_no(opinions.get(index))] if opinions else []),
        )
        for index, claim in enumerate(claims)
    )
    names = ["Claim", "The checker", *(["Supported, says the judge"] if opinions else [])]
    return table("Verdicts", names, rows)


def _scores(run: Run, transcript: Transcript) -> Markup | None:
    scores = [
        tag(
            "div",
            "",
            tag("dt", "", metric.label),
            tag(
                "dd",
                "",
                badge("Unscored", "warning") if score is None else words.amount(score, metric),
                badge("Circular", "warning") if metric.name in transcript.circular else None,
            ),
            title=metric.meaning,
        )
        for metric in run.about
        if metric.name in transcript.scores
        for score in [transcript.scores[metric.name]]
    ]
    return tag("dl", "sb-eval-scores", scores) if scores else None


def _passages(passages: Sequence[Retrieved]) -> Markup | None:
    cards = [_passage(rank, passage) for rank, passage in enumerate(passages, 1)]
    return tag("div", "sb-eval-passages", cards) if cards else None


def _passage(rank: int, passage: Retrieved) -> Markup:
    """Open if it holds an expected fact, or is the first."""
    patterns = (r"\s+".join(map(re.escape, fact.split())) for fact in passage.facts if fact.strip())
    marked = [
        Highlight(*match.span(), claim=0)
        for pattern in patterns
        for match in re.finditer(pattern, passage.text, re.IGNORECASE)
    ]
    place = dotted(f"Page {passage.page}" if passage.page else None, passage.heading)
    return tag(
        "details",
        "sb-eval-fold",
        tag(
            "summary",
            "",
            f"{rank}. {passage.name}",
            badge("Expected document", "success") if passage.expected else None,
            badge("Holds a fact", "success") if passage.facts else None,
        ),
        tag(
            "figure",
            "sb-passage",
            tag("figcaption", "", place.replace(" > ", " › ")),
            tag("blockquote", "", highlighted(passage.text, marked), dir="auto"),
        ),
        open=rank == 1 or bool(passage.facts),
    )


def outcome(row: CaseRow) -> Markup:
    if row.passed is None:
        return badge("Not graded", hint="It has nothing to get right, or needs a judge.")
    return badge("Passed", "success") if row.passed else badge("Failed", "error")


def case_list(run: Run, rows: Sequence[CaseRow]) -> None:
    heading("Cases", "Open one to see its passages, answer and verdicts.")
    labels = {variant.key: variant.label for variant in run.variants}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        key = rows[0].variant
        if len(labels) > 1:
            key = st.selectbox(
                "Setting",
                list(labels),
                format_func=labels.__getitem__,
                key=f"setting-{run.run_id}",
                persist_state="session",
            )
        rows = [row for row in rows if row.variant == key]
        failed = [row for row in rows if row.passed is False]
        choices = {f"Failed ({len(failed):,})": failed} if failed else {}
        choices[f"All ({len(rows):,})"] = rows
        choice = st.segmented_control(
            "Show",
            list(choices),
            default=next(iter(choices)),
            required=True,
            label_visibility="collapsed",
            key=f"show-{run.run_id}-{key}",
        )
    place, listed = st.container(), choices[choice]
    page = listed[page_of(len(listed), f"rows-{run.run_id}-{key}-{choice}")]
    with place:
        items = tag("ul", "sb-list", (_row(run, row) for row in page), aria_label="Cases")
        navigable(tag("div", "sb-eval-stack", _by_kind(rows), items if page else None), key="rows")


def _by_kind(rows: Sequence[CaseRow]) -> Markup | None:
    graded = Counter(row.case.kind for row in rows if row.passed is not None)
    passed = Counter(row.case.kind for row in rows if row.passed)
    if not 1 < len(graded) <= _MOST_KINDS:
        return None
    counts = (f"{kind or 'other'} {passed[kind]} of {total}" for kind, total in graded.items())
    return tag("p", "sb-muted", f"Passed, by kind: {dotted(*counts)}")


def _row(run: Run, row: CaseRow) -> Markup:
    metric, score = words.headline(run), None
    if metric and metric.name in row.scores:
        value = row.scores[metric.name]
        score = f"{metric.label}: {'unscored' if value is None else words.amount(value, metric)}"
    place = {"run": run.run_id, "case": str(row.number), "setting": row.variant}
    return tag(
        "li",
        "",
        tag(
            "div",
            "sb-grow",
            link("sb-eval-open", row.case.question, current=False, **place),
            tag("span", "sb-muted", dotted(f"Case {row.number}", row.case.kind, score, row.error)),
        ),
        outcome(row),
    )
