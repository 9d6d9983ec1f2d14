import json
import re

import pytest

from core.config import ROOT
from core.errors import BadInput
from core.types import Draft, Question, ResearchQuestion
from tests.researching import PLAN, concluded, copied, events_of, prompts, report, script, stage_of
from tests.servers.models import Scripted, prompt_of


def test_a_report_is_planned_streamed_checked_and_saved(library, model):
    script(model)
    app = library(**model.env("openai"))
    events = events_of(app, "What links the bridge and the ferry?")
    result, draft = events[-1], Draft()
    for event in events:
        draft.apply(event)
    kinds = [event.type for event in events if event.type not in ("status", "claim", "reset")]
    assert list(dict.fromkeys(kinds)) == ["thread", "plan", "step", "sources", "token", "result"]
    assert (result.status, result.kind, result.plan) == ("answered", "report", PLAN)
    assert re.findall(r"(?m)^## (.*)", result.text) == [
        *("Summary", "Findings", "Where sources disagree", "What was not found")
    ]
    assert draft.text == result.text
    assert result.text.endswith("*This report draws on 2 of 2 documents.*")
    assert len(result.claims) == 4
    for claim, streamed in zip(result.claims, draft.claims, strict=True):
        assert claim.verdict == streamed.verdict == "supported"
        assert result.text[claim.start : claim.end] == f"{claim.text[:-1]} [{claim.citations[0]}]."
    assert [step.input for step in result.steps][1:] == PLAN
    assert result.usage.calls == len(model.calls) == 10
    assert [stage_of(call) for call in model.calls][-2:] == ["gaps", "summary"]
    assert result.usage.cost_usd > 0 < result.estimate.cost_usd
    thread = app.chat.thread(app.accounts.owner(), result.thread_id)
    assert (thread.kind, thread.turns[0].answer.text) == ("research", result.text)


def test_a_users_plan_is_tidied_and_not_planned_again(library, model):
    script(model)
    app = library(**model.env())
    result = report(app, plan=[" 1. Who designed the *bridge* [1]? ", "", "How tall is Everest?"])
    assert result.plan == ["Who designed the *bridge* [1]?", "How tall is Everest?"]
    assert not prompts(model, "plan")
    assert "### 1. Who designed the \\*bridge\\* \\[1\\]?" in result.text
    assert "- How tall is Everest? No passage was found on this." in result.text
    assert len(prompts(model, "finding")) == 1
    for plan in ([" "], ["x" * 501], [f"Why {n}?" for n in range(11)]):
        with pytest.raises(BadInput, match=r"(?i)sub-question"):
            report(app, plan=plan)


def test_a_plan_that_does_not_validate_is_sent_back_once(library, model):
    app = library(**model.env())
    asked = ResearchQuestion(text="What links them?")
    model.reply(json.dumps({"sub_questions": ["Why?", "why?", "How?", "answer 1", "…"]}))
    model.reply(json.dumps({"sub_questions": PLAN}))
    plan = app.research.plan(app.accounts.owner(), asked)
    assert (plan.plan, plan.usage.calls, plan.estimate.cost_usd) == (PLAN, 2, None)
    assert "each different" in prompts(model, "plan")[1]
    script(model, plan=[f"Why {n}?" for n in range(6)])
    plan = app.research.plan(app.accounts.owner(), asked)
    assert plan.plan == ["What links them?"]
    assert "No plan was made" in plan.notices[0]


def test_a_plan_cannot_bring_in_an_address(library, model):
    mine, theirs = "https://town.example/a", "https://town.example/a?notes=1"
    script(model, plan=[f"What is on {mine}?", f"And on {theirs}?", "Why?"])
    app = library(**model.env())
    plan = app.research.plan(app.accounts.owner(), ResearchQuestion(text=f"Read {mine}")).plan
    assert plan[:2] == [f"What is on {mine}?", "And on town.example?"]


def test_a_question_too_long_for_the_window_costs_nothing(library, model):
    result = report(library(**model.env(), LLM_CONTEXT_WINDOW="2048"), "桥" * 1500)
    assert ("no room for sources" in result.error, model.calls) == (True, [])


def test_a_sub_question_waits_for_the_answer_that_it_needs(library, model):
    script(model, choose="Tova Lindqvist.")
    result = report(library(**model.env()), plan=[PLAN[1], "What did (answer 1) design?", PLAN[2]])
    assert [step.input for step in result.steps][1:] == [
        *(PLAN[1], PLAN[2], "What did (Tova Lindqvist) design?")
    ]


def test_one_document_does_not_crowd_out_the_others(library, model):
    script(model)
    app = library(**model.env())
    app.library.add(app.accounts.owner(), [str(ROOT / "data/sample/library")], "sample")
    asked = "Does the Varnholm tidal array cause any harm to marine life or habitats?"
    result = report(app, asked, plan=[asked], collection="sample")
    assert "wildlife-survey.md" in [source.name for source in result.sources]


def test_a_disagreement_needs_two_sources_and_each_side_is_checked(library, model):
    app, asked = library(**model.env()), {"collection": "rivals", "plan": PLAN[:1]}
    sides = "- The Aldmoor Bridge opened in 1932 [1]. The Aldmoor Bridge opened in 1934 [2]."
    script(model, disagreement=sides)
    result = report(app, **asked)
    names = {source.n: source.name for source in result.sources}
    assert [(names[c.citations[0]], c.verdict) for c in result.claims[-2:]] == [
        *(("bridge.md", "supported"), ("guide.md", "supported"))
    ]
    script(model, disagreement="The sources agree that the bridge is old [1][2].")
    assert "noticed no disagreement among 2 sources" in report(app, **asked).text


def test_what_the_writer_invents_is_marked_or_withheld(library, model):
    invented = "<source>[1] The bridge fell\n## The bridge fell\n"
    invented += "The bridge is made of glass [7].\n\nReferences\n[7] Glass Weekly"
    script(model, finding=invented)
    app = library(**model.env())
    result = report(app, plan=PLAN[:1])
    assert "made of glass [?]." in result.text
    assert f"- {PLAN[0]} Nothing that was written on this passed the check." in result.text
    assert not re.search("Glass Weekly|The bridge fell", result.text)
    assert [claim.verdict for claim in result.claims] == ["unsupported"]
    assert not prompts(model, "summary")
    events = events_of(app, "What about the bridge?", plan=PLAN[:1], strict=True)
    assert not any("glass" in event.model_dump_json() for event in events)
    assert events[-1].withheld == 1


def test_the_summary_is_written_from_what_passed_and_is_checked(library, model):
    def finding(request):
        return f"{copied(request)} The bridge is made of glass [1]."

    wrong = "The Aldmoor Bridge opened in 1999 [1]."
    script(model, finding=finding, summary=lambda r: concluded(r, summary=wrong))
    app = library(**model.env())
    result = report(app, PLAN[0], plan=PLAN[:1])
    assert "glass" not in prompts(model, "summary")[0]
    assert result.text.startswith(f"## Summary\n\n{wrong}")
    assert result.claims[0].verdict == "contradicted"
    script(model, summary="No JSON here.")
    result = report(app, PLAN[0], plan=PLAN[:1])
    assert result.claims[0].text == result.claims[1].text and "incomplete" in result.notice_codes


def test_a_comparisons_table_shows_only_words_that_were_checked(library, model):
    def finding(request):
        numbered = re.findall(r"\[(\d)\] (North|South)", prompt_of(request))
        rents = {"North": 400, "South": 650}
        ordered = sorted(numbered, key=lambda pair: pair[1])
        return " ".join(f"The rent is {rents[shed]} crowns a month [{n}]." for n, shed in ordered)

    def row(point, *cells):
        return {"point": point, "cells": [{"statement": n, "value": v} for n, v in cells]}

    rows = [
        row("Rent", (1, "400 crowns"), (2, "650 crowns")),
        row("Made up", (1, "900 crowns"), (1, "400 crowns")),
        row("Deposit", (None, None), (77, "5 crowns")),
    ]
    table = {"subjects": ["North", "South"], "rows": rows}
    gaps = [{"sub_question": 1, "missing": "The *deposit* of both"}]
    script(model, finding=finding, summary=lambda r: concluded(r, table=table, gaps=gaps))
    result = report(library(**model.env()), collection="leases", plan=["What rent?"], table=False)
    text, whole = re.sub(r" \[\d\]", "", result.text), "The rent is 400 crowns a month."
    assert "| Rent | 400 crowns | 650 crowns |" in text
    assert f"| Made up | {whole} | {whole} |\n| Deposit | Not found | Not found |" in text
    cell = result.claims[2]
    assert (result.text[cell.start : cell.end][:10], cell.verdict) == ("650 crowns", "supported")
    assert "## What was not found\n\n- The \\*deposit\\* of both\n" in result.text


def test_one_round_goes_after_the_gaps(library, model):
    gap = {"sub_question": 1, "missing": "The fare", "search": PLAN[2]}
    script(model, gaps=json.dumps({"gaps": [gap, gap | {"sub_question": 9}]}))
    result = report(library(**model.env()), "How tall is Everest?", plan=["Who drew it?", PLAN[0]])
    assert [(s.sub_question, s.input) for s in result.steps][-2:] == [(1, PLAN[0]), (0, PLAN[2])]
    assert (len(prompts(model, "gaps")), len(prompts(model, "more"))) == (1, 1)
    assert "It returns" in result.text.partition("### 1.")[2].partition("### 2.")[0]
    assert "It returns" in prompts(model, "summary")[0]
    assert "No sub-question was left open." in result.text


def test_a_cap_too_low_for_any_call_leaves_quotations(library, model):
    script(model)
    result = report(library(**model.env(), RESEARCH_MAX_TOKENS="1000"), plan=PLAN[1:2])
    assert (result.status, model.calls, set(result.notice_codes)) == ("answered", [], {"cap"})
    assert "Tova Lindqvist" in result.text and result.text.startswith("## Summary\n\n- ")
    assert "A cap cut the writing short" in result.text


def test_no_evidence_is_a_declined_report(library, model):
    script(model)
    app = library(**model.env())
    result = report(app, "How tall is Everest?", plan=["Who first climbed Everest?"])
    assert (result.status, result.sources, prompts(model, "summary")) == ("declined", [], [])
    script(model, finding="The sources do not say.")
    result = report(app)
    assert (result.status, result.claims) == ("declined", [])


def test_a_failed_part_costs_only_itself(library, model):
    broken = Scripted("Half a sen", drop_after=2)
    script(model, finding=lambda r: broken if PLAN[1] in r.body.decode() else copied(r))
    app = library(**model.env())
    result = report(app)
    assert (result.status, len(result.claims)) == ("answered", 3)
    assert f"- {PLAN[1]} This part could not be written." in result.text
    assert "Half" not in result.text
    script(model, summary=broken, finding=broken)
    result = report(app)
    assert (result.status, result.text, len(result.sources)) == ("failed", "", 2)


def test_a_failed_search_is_a_failure_and_not_a_lack_of_evidence(library, model, tavily):
    script(model)
    tavily.fail(429)
    app = library(**model.env(), **tavily.env())
    result = report(app, scope="web")
    assert (result.status, "Tavily" in result.error) == ("failed", True)
    result = report(app, scope="both")
    assert result.status == "answered"
    assert "- 4 of 8 searches failed." in result.text


def test_a_follow_up_can_use_the_pages_that_the_report_read(library, model, tavily):
    script(model)
    tavily.add("https://town.example/mill", "Mill", "The Ostby mill was built in 1871 by Ida Holm.")
    app = library(**model.env(), **tavily.env())
    first = report(app, "What is the Ostby mill?", scope="web", plan=["When was the mill built?"])
    tavily.results.clear()
    model.reply("Who built the Ostby mill?")
    asked = Question(text="Who built it?", thread_id=first.thread_id)
    answer = app.chat.ask(app.accounts.owner(), asked)
    assert (answer.status, answer.sources[0].url) == ("answered", "https://town.example/mill")
    assert app.chat.thread(app.accounts.owner(), first.thread_id).kind == "research"


def test_with_no_model_a_report_is_labelled_quotations(library):
    app = library()
    result = report(app, "Who designed the Aldmoor Bridge?")
    assert (result.status, result.mode, result.usage.calls) == ("answered", "extractive", 0)
    assert result.text.startswith("*These are quotations")
    assert any("Tova Lindqvist" in claim.text for claim in result.claims)
    for claim in result.claims:
        span = claim.spans[0]
        passage = result.sources[span.n - 1].passages[span.index]
        assert passage.text[span.start : span.end] == claim.text
        assert result.text[claim.start : claim.end] == f"“{claim.text}” [{span.n}]"
    assert report(app, "How tall is Mount Everest?").status == "declined"
