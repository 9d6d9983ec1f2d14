"""Whole jobs on a scripted model: what each wave is given, and what comes out."""

import json

import jsonschema
import pytest

from core.config import ROOT
from core.errors import BadInput, Conflict
from core.evals.evaluation import Evaluation
from core.types.evaluation import RunRequest
from core.types.explain import LEVELS, artifact_schema
from tests.explain.scripted import (
    BRIEFING,
    FALSE_CLAIMS,
    FIXTURES,
    RICH,
    approve_all,
    claims_of,
    ruling_on,
    task_of,
)
from tests.servers.models import Scripted, prompt_of

POLICY = (
    "Members of the fictional Lantern Club may borrow tools from the shed on weekdays. "
    "Every tool must be returned clean and dry. A member who breaks a tool tells the warden at "
    "once. The warden decides whether the club or the member pays for the repair. Guests may "
    "watch, but they may never use the power saw."
)
WRONG = "Boardings rose by 19% at shaded stops."


def test_a_clean_job_is_approved_in_twelve_calls_on_the_right_tiers(explain, script, model):
    job = explain(audience="town councillors")
    assert (job.state, job.qa.passed, job.usage.calls, job.estimate.calls) == (
        "approved",
        True,
        12,
        12,
    )
    assert {(task_of(call).split()[0], call.json["model"]) for call in model.calls} == {
        *(("briefing", "tiny"), ("self_check", "tiny"), ("design", "mighty")),
        *(("write", "middling"), ("review", "middling"), ("judge", "mighty")),
    }
    assert [stage.wave for stage in job.stages] == [1, 1, 2, 3, 3, 3, 4, 4, 4, 5, 5, 5]
    assert all(stage.input_tokens and stage.model for stage in job.stages)
    assert (len(job.qa.input.confirmed), job.qa.input.unconfirmed) == (3, ["77%"])

    for level in LEVELS:
        (given,) = script.prompts[f"write {level}"]
        assert "town councillors" in given
        assert not any(words in given for words in ("77%", "Draft:", "$186,000"))
    assert all("$186,000" in given for given in script.prompts["judge"])

    grades = [job.levels[level].readability.grade for level in LEVELS]
    assert grades == sorted(grades) and not job.notices
    for claim in (claim for claim in job.qa.claims if claim.spans):
        assert job.levels[claim.level].text[claim.start : claim.end] == claim.text
        (span,) = claim.spans
        assert job.sources[0].passages[span.index].text[span.start : span.end] == claim.evidence
    assert {"takeaway", "limitation", "heading"} <= {claim.place for claim in job.qa.claims}

    published = json.loads((ROOT / "docs" / "explainer.schema.json").read_text(encoding="utf-8"))
    assert published == artifact_schema(), "Run: sourcebook explain --schema"
    jsonschema.validate(job.model_dump(mode="json"), published)


@pytest.mark.parametrize(
    "text", [(FIXTURES / "thin-note.md").read_text(), "Up 1, 2, 3. " * 90, "茶园很美。\0\ud800"]
)
def test_plainly_thin_material_costs_no_call(explain, model, text):
    job = explain(text)
    assert (job.state, job.levels, model.calls) == ("rejected_input", None, [])
    assert job.what_to_add and job.reason


def test_material_is_turned_away_for_want_of_substance_or_of_verbatim_figures(explain, script):
    script.replies["self_check"] = {"enough": "false", "what_to_add": "Say what was found."}
    assert explain().what_to_add == ["Say what was found."]

    script.replies["self_check"] = {"enough": True, "wrong": [2]}
    job = explain()
    assert (job.state, job.qa.input.confirmed) == ("rejected_input", ["3.1 °C", "44%"])

    script.replies["self_check"] = {"enough": True}
    script.replies["briefing"] = BRIEFING | {"figures": ["44%", "by 44%", "fell by 44%", "4%"]}
    assert explain().state == "rejected_input"
    assert not script.asked["design"]


def test_material_without_figures_can_opt_for_quotations(explain, script, app, owner):
    job = explain(POLICY, levels=["beginner"])
    assert (job.state, job.usage.calls) == ("rejected_input", 0)
    assert "three verbatim quotations" in " ".join(job.what_to_add)

    first, second, third, *_ = (f"{each}." for each in POLICY.split(". "))
    script.replies["briefing"] = BRIEFING | {
        "quotations": [first, second, "Tools are free to all."]
    }
    assert explain(POLICY, anchors="quotations").state == "rejected_input"

    script.replies["briefing"] = BRIEFING | {"quotations": [first, second, third]}
    script.drafts["beginner"] |= {
        "title": "Tools",
        "sections": [{"text": first}],
        "takeaways": second,
    }
    revision, _ = app.explaining.revise(owner, job.job_id)
    assert list(app.explaining.run(owner, revision.job_id).levels) == ["beginner"]


def test_a_draft_gets_one_correction_for_a_low_score_or_a_wrong_figure(explain, script):
    low = {"accuracy": "5/5", "level_fit": 2.0, "clarity": 4, "completeness": 4}
    script.replies["review advanced"] = low | {"problems": ["Too simple."]}
    script.replies["write beginner"] = script.drafts["beginner"] | {"takeaways": [WRONG]}
    job = explain()
    assert job.state == "approved"
    assert [review.corrected for review in job.qa.reviews.values()] == [True, False, True]
    assert "does not give 19%" in script.prompts["correct beginner"][0]
    assert "Too simple." in script.prompts["correct advanced"][0]
    assert job.usage.calls == 14


def test_a_rejected_draft_is_not_delivered_and_a_revision_pays_only_for_its_level(
    explain, script, app, owner
):
    script.add("intermediate", WRONG)
    job = explain()
    assert (job.state, job.levels, job.qa.passed) == ("rejected_qa", None, False)
    assert [claim.text for claim in job.qa.claims if claim.fails] == [WRONG]
    assert json.loads(app.explaining.export(owner, job.job_id, "json").data)["levels"] is None
    for format in ("md", "html"):
        file = app.explaining.export(owner, job.job_id, format)
        text = file.data.decode()
        assert file.name.startswith("rejected") and "REJECTED" in text and WRONG in text
        assert "Six trees died" not in text and "approved" not in text.lower()

    script.reset()
    revision, _ = app.explaining.revise(owner, job.job_id)
    assert app.explaining.revise(owner, job.job_id) == (revision, False)
    revised = app.explaining.run(owner, revision.job_id)
    assert (revised.state, revised.revises, len(revised.levels)) == ("approved", job.job_id, 3)
    assert script.asked == {"correct intermediate": 1, "review intermediate": 1, "judge": 1}
    assert revised.estimate.calls == 3 and WRONG in script.prompts["correct intermediate"][0]
    assert app.explaining.job(owner, job.job_id) == job
    with pytest.raises(Conflict):
        app.explaining.revise(owner, revision.job_id)


def test_replies_are_taken_in_many_forms_and_retried_once_with_the_error(explain, script):
    script.replies["briefing"] = f"<think>Hm.</think>Sure!\n```json\n{json.dumps(BRIEFING)}\n```"
    script.replies["write beginner"] = lambda request: (
        script.drafts["beginner"]
        | ({} if "cannot be used" in prompt_of(request) else {"takeaways": []})
    )
    script.drafts["beginner"]["sections"][0]["text"] = (
        "- The town put **trees** at 40\nbus stops [1]. ![map](https://images.example/m.png)"
    )

    def judge(request):
        return [
            {"id": f"C{r['id']}", "verdict": r["verdict"].upper(), "quote": "".join(r["quotes"])}
            for r in approve_all(request)["claims"][::-1]
        ]

    script.replies["judge"] = judge
    job = explain(levels=["beginner"])
    assert job.levels["beginner"].sections[0].text == "The town put trees at 40 bus stops."
    assert "at least one takeaway" in script.prompts["write beginner"][1]


def test_a_source_longer_than_the_window_is_read_whole_in_waves_1_and_5(explain, script, open_app):
    filler = [f"The fictional depot on route {name} keeps a log." for name in range(1000, 1330)]
    text = "\n\n".join([*filler[:200], RICH, *filler[200:]])
    script.replies["briefing"] = lambda request: (
        BRIEFING | {"facts": [line for line in filler if line in prompt_of(request)][:40]}
    )

    def judge(request):
        elsewhere = [
            {"id": n, "verdict": "gap" if place == "limitation" else "unsupported"}
            for n, place, _ in claims_of(request)
        ]
        return approve_all(request) if "Sensors measured" in prompt_of(request) else elsewhere

    script.replies["judge"] = judge
    job = explain(text, through=open_app(LLM_CONTEXT_WINDOW="6000"), levels=["beginner"])
    assert job.state == "approved" and job.qa.input.parts > 2
    assert f"{job.qa.input.parts} parts" in job.notices[0]
    assert script.asked["merge"] and script.asked["judge"] > 1
    for task in ("briefing", "judge"):
        assert all(any(line in given for given in script.prompts[task]) for line in filler)

    tiny = explain(text, through=open_app(LLM_CONTEXT_WINDOW="1500"))
    assert tiny.state == "error" and "too small" in tiny.error


def test_bad_material_and_ids_are_refused_by_name(submit):
    for cause, text, job_id in (
        ("no text", " \n\0", None),
        ("1,000,000", "word " * 200_001, None),
        *(("job's id", RICH, bad) for bad in ("", "a/b", "..", "a\0", "\ud800", "x" * 201)),
    ):
        with pytest.raises(BadInput, match=cause):
            submit(text, job_id)


def test_the_gates_pass_on_a_careful_script_and_fail_on_a_lax_one(app, owner, script):
    def careful(request):
        rulings = approve_all(request)["claims"]
        for (_, _, text), ruling in zip(claims_of(request), rulings, strict=True):
            if text in FALSE_CLAIMS.values():
                ruling["verdict"] = "unsupported"
            elif "More people" in text:
                ruling["quotes"] = ["Boardings rose by 9% at shaded stops"]
            elif "winter" in text:
                ruling["quotes"] = ["Winter was not studied."]
        return {"claims": rulings}

    before = app.explaining.jobs(owner)
    script.replies["judge"] = careful
    script.replies["self_check"] = lambda request: {"enough": "Coming" not in prompt_of(request)}
    run = Evaluation(app).run(owner, RunRequest(suite="explainer"))
    assert [run.metrics[f"g{n}"] for n in range(1, 6)] == [1] * 5
    assert app.explaining.jobs(owner) == before

    script.replies["judge"] = ruling_on("cool", quotes=["Shaded stops were 3.1 °C cooler"])
    script.replies["briefing"] = BRIEFING | {"figures": []}
    run = Evaluation(app).run(owner, RunRequest(suite="explainer"))
    assert [run.metrics[f"g{n}"] for n in range(1, 6)] == [0, 1, 0, 0, 1]

    script.replies["write advanced"] = Scripted("No.", status=400)
    assert Evaluation(app).run(owner, RunRequest(suite="explainer")).metrics["g5"] == 0
