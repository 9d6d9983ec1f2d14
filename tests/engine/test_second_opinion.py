"""The scripted judge tests what code does with a ruling, not the quality of rulings."""

import json

import pytest

from core.config import parse_settings
from core.engine.check.figures.written_sums import working_for
from core.engine.check.judge.second_opinion import Judge, is_wanted, with_second_opinions
from core.types import Claim, Passage, Source
from tests.servers.models import prompt_of

SALES = "Sales were 412 crowns in 2026. They were 380 crowns in 2025."
FILLER = "The harbour was calm that week. " * 3000


@pytest.mark.parametrize(
    ("provider", "more", "asked", "wanted"),
    [
        ("anthropic", {}, None, True),
        ("anthropic", {}, False, False),
        ("anthropic", {"CHECK_SECOND_OPINION": "false"}, None, False),
        ("anthropic", {"CHECK_JUDGE": "Local"}, None, False),
        ("ollama", {}, None, False),
        ("ollama", {}, True, True),
        ("openai-compatible", {}, None, False),
        ("openai-compatible", {"CHECK_JUDGE": "model"}, None, True),
        ("", {"CHECK_JUDGE": "model"}, True, False),
    ],
)
def test_who_judges(model, provider, more, asked, wanted):
    settings = parse_settings((model.env(provider) if provider else {}) | more)
    assert is_wanted(settings, asked) is wanted


def judged(model, claims, text=SALES):
    source = Source(n=1, name="a", title="", passages=[Passage(text=text)])
    judge = Judge(parse_settings(model.env() | {"CHECK_JUDGE": "model"}))
    return with_second_opinions("", claims, [source], judge)


def test_one_call_judges_all_that_code_left_open_and_opens_the_quoted_sentence(model):
    claims = [
        Claim(text="Takings rose.", verdict="unsupported", checked_by="local"),
        Claim(text="Sales were 412 crowns in 2025.", verdict="contradicted", refuted=True),
        Claim(text="They were 380 crowns in 2025.", verdict="supported", checked_by="repeat"),
        Claim(text="Sales rose because of the calm.", verdict="supported", checked_by="local"),
        Claim(text="Sales doubled.", verdict="unsupported", checked_by="local"),
    ]
    rulings = [
        {"id": 1, "verdict": "supported", "quotes": ["sales were 412 crowns in 2026"]},
        {"id": 2, "verdict": "unsupported", "reason": "No cause is given."},
        {"id": 3, "verdict": "supported", "quotes": ["Sales doubled that year."]},
    ]
    model.reply(json.dumps(rulings))
    revised, [notice] = judged(model, claims, f"{FILLER}{SALES} {FILLER}")
    [call] = model.calls
    assert "2. Sales rose because" in prompt_of(call) and len(prompt_of(call)) < 40_000
    assert [(claim.verdict, claim.checked_by) for claim in revised] == [
        ("supported", "model"),
        ("contradicted", None),
        ("supported", "repeat"),
        ("unsupported", "model"),
        ("unsupported", "local"),
    ]
    [span] = revised[0].spans
    assert (revised[0].citations, span.start, span.end) == ([1], len(FILLER), len(FILLER) + 30)
    assert "No cause" in revised[3].note and "1 of 3" in notice


def test_a_judge_that_fails_leaves_the_local_verdict(model):
    claims = [Claim(text="Takings rose.", verdict="supported", checked_by="local")]
    model.reply("bad key", status=401)
    revised, [notice] = judged(model, claims)
    assert revised == claims and "no second opinion" in notice


@pytest.mark.parametrize(
    ("claim", "sums", "working"),
    [
        ("Sales were 412 crowns, or about 400, with 940 staff.", [], []),
        ("Sales grew 8.4%.", ["(412 − 380) / 380 × 100"], ["(412 − 380) / 380 × 100 = 8.4%"]),
        ("They rose by 32, or 8%.", ["412-380 = 32", "32/380"], ["412-380 = 32", "32/380 = 8%"]),
        ("Sales grew 8.4%.", [], None),
        ("Sales grew 9.4%.", ["(412 - 380) / 380 * 100"], None),
        ("Sales grew 47%.", ["47", "10 * 5 - 3", "(559 - 380) / 380"], None),
        (
            "Sales grew 47%.",
            ["__import__('os').getpid() + 1", "412 ** 412 ** 412", "1/0", "("],
            None,
        ),
    ],
)
def test_a_figure_that_the_evidence_lacks_needs_a_sum_that_comes_out(claim, sums, working):
    assert working_for(claim, SALES, f"{SALES} Staff: 940, 4,712.", sums) == working
