"""A real, small model on both paths of Profile Q&A. Run with `-s` to read its answers."""

import re

import pytest

pytestmark = pytest.mark.live

FACTS = {
    "What was your thesis about?": "storm surges",
    "Where did you study?": "Eastwick|Larkhollow",
    "What are your hobbies?": "radios",
}


@pytest.mark.parametrize("strategy", ["ollama", "reactor"])
def test_its_answers_are_grounded_and_it_claims_no_unlisted_skill(open_app, live_model, strategy):
    ollama = {
        "OLLAMA_BASE_URL": live_model["LLM_BASE_URL"],
        "OLLAMA_MODEL": live_model["LLM_MODEL"],
    }
    env = ollama if strategy == "ollama" else live_model | {"ENABLE_XAI_REACTOR": "true"}
    app = open_app(**env, PROFILE_MODEL_SECONDS="300")
    owner = app.accounts.owner()
    app.profile.edit.load_sample(owner)
    replies = {question: app.profile.ask(owner, question) for question in FACTS}
    for question, reply in replies.items():
        print(f"\n{question} [{reply.strategy}] {reply.answer} {reply.ollama_error or ''}")
        assert any(re.search(FACTS[question], detail.text) for detail in reply.details)
    assert strategy in {reply.strategy for reply in replies.values()}
    assert "Rust" not in app.profile.ask(owner, "Do you know Rust?").answer
