"""Wave 5 against judges that are lazy, careless or wrong, with the real local checker."""

import pytest

from core.engine.check import checker
from core.engine.check.judge.source_text import SourceText
from core.engine.check.veto import Veto
from core.errors import ModelFailed, Unavailable
from core.jobs.steps import DirectSteps
from core.types.explain import ExplainConfig
from core.workflows.explain.job import ExplainJob
from core.workflows.explain.sentences import assemble
from core.workflows.explain.shapes import Dossier, Draft
from core.workflows.explain.waves import run_wave
from tests.explain.scripted import DRAFTS, RICH, approve_all, claims_of, ruling_on
from tests.servers.models import Scripted, prompt_of

CLAIM = "Boardings rose by 9% at shaded stops."
GERMAN = {
    "title": "Bäume an Haltestellen",
    "sections": [
        {"text": "Die schattigen Haltestellen waren im Mittel 3,1 °C kühler als die anderen."}
    ],
    "takeaways": ["Die Pflanzung der Bäume kostete die Stadt 186.000 Dollar."],
    "limitations": ["Die Quelle sagt nicht, wie hoch die Bäume sind."],
}


@pytest.fixture
def check(app, script):
    """The claims of a draft, by their text, after wave 5."""

    def run(*sentences, **parts):
        body = {"sections": [{"text": "\n\n".join(sentences)}]} if sentences else {}
        draft = Draft(**DRAFTS["beginner"] | body | parts)
        config = ExplainConfig(levels=["beginner"])
        tools = ExplainJob(app.context).tools(app.explaining.paste(RICH), config, DirectSteps())
        state, dossier = run_wave("qa_a_complete", Dossier(drafts={"beginner": draft}), tools)
        claims = dossier.claims["beginner"]
        assert state == ("rejected_qa" if any(claim.fails for claim in claims) else "approved")
        run.delivered = assemble(draft, claims, "Untitled")
        return {claim.text: claim for claim in claims}

    return run


def failed(claims):
    return [text for text, claim in claims.items() if claim.fails]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda rulings: {"claims": rulings[:-1]}, "missing"),
        (lambda rulings: {"claims": [*rulings, rulings[0]]}, "repeated"),
        (lambda rulings: {"claims": [*rulings, rulings[0] | {"id": 99}]}, "not in the list"),
        (lambda rulings: {"claims": [each | {"verdict": ""} for each in rulings]}, "verdict"),
        (lambda rulings: {"claims": []}, "missing"),
        (lambda rulings: "", "empty"),
        (lambda rulings: Scripted('{"claims": [{"id": 1, "ver', cut_off=True), "cut off"),
    ],
)
def test_a_missing_empty_or_cut_off_verdict_never_approves(check, script, spoil, cause):
    script.replies["judge"] = lambda request: spoil(approve_all(request)["claims"])
    with pytest.raises(ModelFailed, match=cause):
        check()
    assert script.asked["judge"] == 2


@pytest.mark.parametrize(
    ("ruling", "cause"),
    [
        ({"quotes": []}, "no evidence"),
        ({"quotes": ["Boardings rose by 9% at the leafy stops"]}, "not in the source"),
        ({"quotes": [CLAIM, "The mayor agreed with it all."]}, "not in the source"),
        ({"quotes": ["9%"]}, "too short"),
        ({"quotes": ["Six trees died in the first summer and were replaced."]}, "something else"),
        ({"verdict": "no_claim"}, "states something"),
        ({"verdict": "gap"}, "states something"),
        ({"verdict": "distorted", "reason": "Another season."}, "Another season."),
        ({"verdict": "Not supported"}, "does not say"),
    ],
)
def test_the_judges_word_is_not_taken(check, script, ruling, cause):
    script.replies["judge"] = ruling_on("Boardings", **ruling)
    claims = check(CLAIM)
    assert failed(claims) == [CLAIM] and cause in claims[CLAIM].reason


def test_a_slip_in_copying_gets_one_more_question_about_that_claim(check, script):
    slip = ruling_on("Boardings", quotes=["Boardings rose at shady stops"])
    script.replies["judge"] = lambda r: (approve_all if "earlier quotes" in prompt_of(r) else slip)(
        r
    )
    assert not failed(check(CLAIM))
    assert script.prompts["judge"][1].count("[body]") == 1


def test_no_part_of_a_draft_escapes_a_judge_that_approves_everything(check):
    hidden = [
        "Did you know that 90 trees died?",
        "Boardings rose by 2% at shaded stops.",
        "Shaded stops were warmer than bare stops.",
        "Complaints fell by 64%:",
    ]
    parts = {
        "title": "Shade at 400 stops",
        "sections": [
            {"heading": "A 12 °C drop", "text": "\n\n".join([*hidden, "```\nIt cost $5.\n```"])}
        ],
        "takeaways": ["The planting cost $186 million."],
        "limitations": ["The source does not say why 16 trees died."],
    }
    claims = check(**parts)
    assert len(claims) == 9 and failed(claims) == list(claims)


def test_a_heading_that_states_something_needs_evidence_or_is_replaced(check, script):
    sections = [
        {"heading": each, "text": CLAIM} for each in ("Shade cures asthma", "Costs and upkeep")
    ]
    assert not failed(check(title="The best trees for towns", sections=sections))
    assert check.delivered.title == "Untitled"
    assert [section.heading for section in check.delivered.sections] == [
        "Part 1",
        "Costs and upkeep",
    ]
    assert "asthma" not in check.delivered.text

    script.replies["judge"] = ruling_on("asthma", verdict="unsupported")
    assert failed(check(sections=sections)) == ["Shade cures asthma"]


def test_a_level_is_never_named_after_its_file_and_no_text_changes_its_heading(explain, script):
    script.drafts["beginner"]["title"] = "The best trees"
    script.drafts["beginner"]["sections"].append({"heading": "Shade cures", "text": CLAIM})
    level = explain(levels=["beginner", "advanced"]).levels["beginner"]
    assert level.title == DRAFTS["advanced"]["title"] and f"## Part 2\n\n{CLAIM}" in level.text
    assert explain(levels=["beginner"]).levels["beginner"].title == "Overview"


def test_an_admission_cannot_carry_a_claim(check, script):
    carrier = "The source does not say so, but shade prevents strokes."
    assert failed(check(limitations=[carrier, "The source does not say who paid."])) == [carrier]

    denial = "The policy does not cover flood damage."
    script.replies["judge"] = ruling_on("flood", verdict="gap", quotes=[])
    assert failed(check(limitations=[denial])) == [denial]


def test_plain_paraphrase_passes(check, script):
    quotes = {
        "More people got on the bus at the shady stops.": "boardings rose by 9 % at shaded stops",
        "Stops with shade were about 3 degrees cooler.": "Shaded stops … cooler on average",
        "Complaints by people over 65 years old fell.": "passengers over 65, complaints about heat",
        "The town compared two groups of stops.": "at 40 bus stops and left 35 similar stops bare",
        "Not every tree survived.": "Six trees died in the first summer",
    }

    def judge(request):
        rulings = zip(claims_of(request), approve_all(request)["claims"], strict=True)
        return [r | {"quotes": [quotes[c[2]]]} if c[2] in quotes else r for c, r in rulings]

    script.replies["judge"] = judge
    assert not failed(check(*quotes))


def test_a_translation_is_held_to_its_evidences_numbers_and_says_so(check, script, explain):
    def judge(request):
        cooler, cost = "Shaded stops were 3.1 °C cooler", "The planting cost $186,000."
        verdicts = {"title": "no_claim", "limitation": "gap"}
        return [
            {
                "id": n,
                "verdict": verdicts.get(place, "supported"),
                "quotes": [cost if "Dollar" in text else cooler],
            }
            for n, place, text in claims_of(request)
        ]

    script.replies["judge"], script.drafts["beginner"] = judge, GERMAN
    job = explain(levels=["beginner"], language="German")
    assert job.state == "approved" and "reads only English" in job.notices[0]
    assert "Language: German" in script.prompts["write beginner"][0]
    for figure in ("168.000", "44", "186 Millionen"):
        wrong = GERMAN["takeaways"][0].replace("186.000", figure)
        assert failed(check(**GERMAN | {"takeaways": [wrong]})) == [wrong]


def test_without_the_local_checker_nothing_is_approved_or_paid_to_the_judge(
    explain, script, open_app, app, owner, monkeypatch
):
    def cannot_load(name, cache):
        raise Unavailable(f"The model {name} could not be loaded.")

    monkeypatch.setattr("core.engine.check.local.EntailmentModel", cannot_load)
    job = explain(through=open_app(CHECK_MODEL="away"), levels=["intermediate"])
    monkeypatch.undo()
    assert "could not be loaded" in job.error
    assert (job.state, job.waves_done, job.levels) == ("error", 4, None)
    assert not script.asked["judge"] and not job.qa.claims
    assert app.explaining.run(owner, job.job_id).state == "approved"


def test_true_sentences_that_join_distant_facts_are_not_vetoed(app, shared):
    release = shared / "data" / "filings" / "library" / "ULTABEAUTY_2023Q4_EARNINGS.pdf"
    source = SourceText(app.explaining.read(release.name, release.read_bytes()).sources)
    veto = Veto([evidence for _, evidence in source.by_source], checker(app.settings()))
    sales = (
        "Fiscal 2022 comparable sales increased {}, compared to an increase of {} in fiscal 2021."
    )
    for true in (
        "Ulta Beauty's fiscal 2022, its business year, ended January 28, 2023.",
        "The results for fiscal 2022 have not been audited.",
        sales.format("15.6%", "37.9%"),
    ):
        assert not veto.objection(true, "", "en", "."), true
    assert veto.objection(sales.format("16.5%", "37.9%"), "", "en", ".")
