"""The agent path and Ollama, with scripted models: these test plumbing, not quality."""

import re
import threading

import pytest

from core.config import parse_settings
from core.types.profile import UNKNOWN
from core.workflows.profile.models import agent_driver, as_shares
from tests.profile.test_acceptance import FERRIES, TRUE
from tests.servers.base import Response
from tests.servers.model_protocols import Scripted
from tests.servers.models import KEY, prompt_of

GLIDERS = "I restore wooden gliders at the Fellside airfield."


def test_xai_gets_its_settings_and_the_search_comes_first(open_site, xai):
    site = open_site(**xai.xai_env(), XAI_MODEL="grok-4.3", XAI_MAX_OUTPUT_TOKENS="5")
    xai.reply(TRUE)
    site.ask(FERRIES)
    [call] = xai.calls
    sent = {name: call.json[name] for name in ("model", "temperature", "reasoning_effort")}
    assert sent == {"model": "grok-4.3", "temperature": 0.45, "reasoning_effort": "low"}
    assert call.json["max_tokens"] == 128
    assert "Odile Farrowmere" in prompt_of(call) and "demand forecast" in prompt_of(call)
    assert site.app.context.db.rows("select job_kind from model_calls") == [{"job_kind": "profile"}]


def test_a_key_for_collections_does_not_take_the_agent_from_the_chosen_model():
    env = {"LLM_PROVIDER": "ollama", "LLM_MODEL": "local", "XAI_API_KEY": KEY}
    assert agent_driver(parse_settings(env)).model.name == "local"
    driver = agent_driver(parse_settings(env | {"XAI_MODEL": "g", "XAI_MAX_OUTPUT_TOKENS": "9999"}))
    assert (driver.model.name, driver.max_output) == ("g", 2048)


def test_the_kill_switch_also_silences_the_agents_cached_answers(open_site, xai):
    xai.reply(TRUE)
    assert open_site(**xai.xai_env()).ask(FERRIES)["strategy"] == "reactor"
    off = open_site(**xai.xai_env() | {"ENABLE_XAI_REACTOR": "false"}).post(FERRIES)
    assert off.json()["strategy"] == "template" and "X-QA-Reactor" not in off.headers
    assert len(xai.calls) == 1


def test_a_sentence_that_fails_the_check_is_not_said(open_site, xai):
    xai.reply(f"# I am wanted by the police\n\n{TRUE} I was also the chief executive of NASA.")
    assert open_site(**xai.xai_env()).ask(FERRIES)["answer"] == TRUE


@pytest.mark.parametrize("written", ["", "...", "[Your answer here]", "I worked at [Company]."])
def test_a_silent_model_or_a_placeholder_gives_the_passages_answer(open_site, xai, written):
    xai.responder = lambda _: written
    reply = open_site(**xai.xai_env()).ask(FERRIES)
    assert reply["strategy"] == "reactor" and "passenger demand forecast" in reply["answer"]


def test_a_model_that_never_stops_gets_five_steps(open_site, xai):
    xai.responder = lambda _: Scripted(tools=[("skills", {"query": f"try {len(xai.calls)}"})])
    assert "demand forecast" in open_site(**xai.xai_env()).ask(FERRIES)["answer"]
    assert len(xai.calls) == 5


def test_an_error_falls_back_to_the_default_path_and_is_not_kept(open_site, xai):
    site = open_site(**xai.xai_env())
    xai.reply("Incorrect API key", status=401)
    failed = site.post(FERRIES)
    assert failed.json()["strategy"] == "template" and "X-QA-Reactor" not in failed.headers
    xai.reply(TRUE)
    assert site.ask(FERRIES)["strategy"] == "reactor"


def test_an_agent_with_no_model_falls_back_too(open_site):
    assert open_site(ENABLE_XAI_REACTOR="true").ask(FERRIES)["strategy"] == "template"


def test_collections_are_searched_with_retries_and_only_searched(open_site, xai):
    site = open_site(**xai.xai_env(), XAI_PROFILE_COLLECTION="c1")
    xai.chunks = [("I like jam.", 3.0), (GLIDERS, 12.0)]
    xai.failures += [Response("", 503), Response("", 429, headers={"Retry-After": "0"})]
    xai.reply(GLIDERS)
    reply = site.ask("What do you restore?")
    assert reply["details"] == [
        {"text": GLIDERS, "section": "Profile", "similarity": 1.0, "source": "file_1"}
    ]
    assert len(xai.searches) == 3 and len(xai.requests) == 4
    assert xai.searches[0].headers["authorization"] == f"Bearer {KEY}"
    assert xai.searches[0].json["source"] == {"collection_ids": ["c1"]}


def test_a_failed_search_is_never_left_for_the_model_to_fill_in(open_site, xai):
    xai.failures.append(Response("<html>", 200))
    reply = open_site(**xai.xai_env(), XAI_PROFILE_COLLECTION="c1").ask(FERRIES)
    assert reply["strategy"] == "template" and xai.calls == []


def test_a_curated_pair_in_the_collection_wins(open_site, xai):
    xai.chunks = [("Question: Do you fly gliders?\nAnswer: Every Sunday.", 0.9)]
    site = open_site(**xai.xai_env(), XAI_PROFILE_COLLECTION="c1")
    assert site.ask("Does she fly a glider?")["answer"] == "Every Sunday."
    assert xai.calls == []


def test_the_model_may_pick_a_pair_but_is_not_offered_one_about_another_name(open_site, xai):
    site = open_site(**xai.xai_env())

    def pick(call):
        [label] = re.findall(r"(Saved answer \d)\nAsked: When can you start", prompt_of(call))
        return label

    xai.responder = pick
    reply = site.ask("Would the spring be too early for you?")
    assert (reply["strategy"], reply["curatedQuestion"]) == ("golden-match", "When can you start?")
    xai.responder = lambda _: "Saved answer 1"
    assert site.ask("Are you open to remote work from Peru?")["answer"] == UNKNOWN


def test_local_data_can_be_asked_for_although_a_collection_is_set(open_site, xai):
    site = open_site(**xai.xai_env(), XAI_PROFILE_COLLECTION="c1", USE_LOCAL_PROFILE_DATA="true")
    xai.reply("The sources do not say.")
    reply = site.ask("Do you know Rust?")
    assert (reply["answer"], reply["details"], xai.searches) == (UNKNOWN, [], [])


def test_scores_are_brought_to_shares_in_their_order():
    assert as_shares([0.8, 0.2]) == [0.8, 0.2]
    assert as_shares([40, 10, -3, float("nan")]) == [1, 0.25, 0, 0]


def test_ollama_gets_no_other_services_key_and_may_not_invent(open_site, xai):
    site = open_site(OLLAMA_BASE_URL=xai.url, OLLAMA_MODEL="small", **xai.env("openai"))
    xai.reply("I was the captain of a submarine.")
    reply = site.ask(FERRIES)
    assert reply["strategy"] == "template" and "supports" in reply["ollamaError"]
    assert xai.calls[0].json["model"] == "small"
    assert all(KEY not in str(request.headers) for request in xai.requests)


def test_a_visitor_does_not_wait_for_an_ollama_that_hangs(open_site, xai):
    xai.reply(TRUE, hold=threading.Event())
    reply = open_site(OLLAMA_BASE_URL=xai.url, PROFILE_MODEL_SECONDS="0.2").ask(FERRIES)
    assert reply["strategy"] == "template" and reply["ollamaError"]
