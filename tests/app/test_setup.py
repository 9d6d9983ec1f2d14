from dataclasses import replace

import pytest

from core.errors import BadInput, BadSettings, Forbidden, NotFound
from tests.servers.base import Response
from tests.servers.models import KEY, ModelServer
from tests.servers.web import SearxngServer

ELSEWHERE = "http://127.0.0.1:9/v1"  # Only ever saved, never called.
ANTHROPIC = {"LLM_PROVIDER": "anthropic", "LLM_API_KEY": KEY}


def test_with_nothing_set_status_says_what_to_set(app, owner):
    status = {each.part: each for each in app.setup.status(owner)}
    assert {part: each.ok for part, each in list(status.items())[:3]} == {
        "model": None,
        "search": None,
        "database": True,
    }
    assert "LLM_PROVIDER" in status["model"].advice
    assert app.settings().check_model in repr(status["checker"])
    assert app.settings().reader_model in repr(status["reader"])


def test_the_checks_defaults_can_be_saved_and_cleared(app, owner):
    for value, shown in (("true", "true"), ("", "false")):
        app.setup.save(owner, {"CHECK_STRICT": value})
        assert app.settings().check_strict == bool(value)
        assert {f.name: f.value for f in app.setup.fields(owner)}["CHECK_STRICT"] == shown


def test_saved_settings_apply_at_once_and_keys_never_come_back(app, owner, model):
    app.setup.save(owner, model.env())
    assert app.settings().llm_key == KEY
    fields = {field.name: field for field in app.setup.fields(owner)}
    assert fields["LLM_API_KEY"].is_set
    assert fields["LLM_MODEL"].value == "test-model"
    assert KEY not in repr(fields) + repr(app.setup.status(owner))
    assert model.requests == []
    app.setup.save(owner, {"LLM_MODEL": "other"})
    assert app.settings().llm_key == KEY
    app.setup.save(owner, {"LLM_API_KEY": ""})
    assert app.settings().llm_key is None


def test_the_environment_wins(app, open_app, owner):
    app.setup.save(owner, {"WEB_SEARCH": "duckduckgo"})
    fixed = open_app(WEB_SEARCH="off")
    assert fixed.settings().search_provider == "off"
    assert [each.name for each in fixed.setup.fields(owner) if each.from_environment] == [
        "WEB_SEARCH"
    ]
    with pytest.raises(BadInput, match="environment"):
        fixed.setup.save(owner, {"WEB_SEARCH": "duckduckgo"})


def test_a_refused_change_saves_nothing(app, owner):
    for values in (
        {"ACCESS_PASSWORD": "mine"},
        {"LLM_PROVIDER": "nobody"},
        {"LLM_PROVIDER": "openai"},
        {"LLM_PROVIDER": "openai-compatible", "LLM_MODEL": "m"},
        {"LLM_API_KEY": "two\nlines"},
        {"WEB_SEARCH": "tavily"},
        {"SEARXNG_URL": "not a url"},
    ):
        with pytest.raises((BadInput, BadSettings)):
            app.setup.save(owner, {"LLM_MODEL_SMALL": "small", **values})
    assert not any(field.is_set for field in app.setup.fields(owner))


def test_a_saved_key_does_not_follow_a_change_of_service(app, owner, model):
    app.setup.save(owner, ANTHROPIC | {"TAVILY_API_KEY": "tvly-1"})
    with pytest.raises(BadSettings, match="another provider"):
        app.setup.save(owner, {"LLM_PROVIDER": "openai"})
    moved = {name: value for name, value in model.env().items() if name != "LLM_API_KEY"}
    model.reply("ready")
    assert app.setup.test(owner, "model", moved).ok
    assert KEY not in repr(model.requests)
    assert app.settings().llm_key == KEY
    app.setup.save(owner, moved)
    assert app.settings().llm_key is None


@pytest.mark.parametrize(
    ("address", "key", "label"),
    [
        ("LLM_BASE_URL", "LLM_API_KEY", "API key"),
        ("TAVILY_BASE_URL", "TAVILY_API_KEY", "Tavily key"),
    ],
)
def test_another_address_asks_for_the_key(app, owner, address, key, label):
    def is_set():
        return {field.name for field in app.setup.fields(owner) if field.is_set} & {address, key}

    app.setup.save(owner, ANTHROPIC | {"TAVILY_API_KEY": "tvly-1"})
    with pytest.raises(BadSettings, match=f"“{label}” is for another address"):
        app.setup.save(owner, {address: ELSEWHERE})
    assert is_set() == {key}
    app.setup.save(owner, {address: ELSEWHERE, key: ""})
    assert is_set() == {address}


def test_errors_name_fields_as_the_page_does(app, open_app, owner):
    with pytest.raises(BadSettings) as raised:
        app.setup.save(owner, {"LLM_PROVIDER": "ollama", "LLM_BASE_URL": "localhost"})
    assert str(raised.value).splitlines()[1:] == [
        "- “Base URL” must be a URL that starts with http:// or https://",
        "- “Model” is needed with “Provider” set to ollama",
    ]
    with pytest.raises(BadInput, match="LLM_MODEL is set in the environment"):
        open_app(LLM_MODEL="m").setup.save(owner, {"LLM_MODEL": "other"})


def test_a_new_provider_s_key_does_not_go_to_the_environment_s_old_address(open_app, owner):
    app = open_app(LLM_BASE_URL=ELSEWHERE)
    app.setup.save(owner, ANTHROPIC)
    with pytest.raises(BadSettings, match="served anthropic"):
        app.setup.save(owner, {"LLM_PROVIDER": "openai", "LLM_API_KEY": "sk-another"})


def test_the_embedder_s_key_does_not_follow_the_model_s_address(open_app, owner):
    app = open_app(EMBEDDING_MODEL="openai/text-embedding-3-small", EMBEDDING_API_KEY=KEY)
    values = {"LLM_PROVIDER": "openai", "LLM_API_KEY": "sk-own", "LLM_BASE_URL": ELSEWHERE}
    with pytest.raises(BadSettings, match="EMBEDDING_API_KEY somewhere new"):
        app.setup.save(owner, values)


def test_local_chat_models_are_found_on_request_and_one_is_saved(open_app, owner):
    with ModelServer() as ollama, ModelServer() as studio:
        answer, unknown = studio.handle, Response.json({"error": "Unexpected endpoint"})
        studio.handle = lambda request: unknown if request.path == "/api/tags" else answer(request)
        app = open_app(LOCAL_MODEL_URLS=f"{ollama.url}, {studio.url}/v1")
        assert app.setup.can_connect_local_model(owner) and app.setup.status(owner)
        assert ollama.requests == studio.requests == []
        with pytest.raises(NotFound, match="has no chat model"):
            app.setup.find_local_models(owner)
        ollama.installed = studio.installed = {"qwen3": "llm", "nomic": "embeddings"}
        found = app.setup.find_local_models(owner)
        assert [(each.server, each.name) for each in found] == [
            ("Ollama", "qwen3"),
            ("LM Studio", "qwen3"),
        ]
        for server, model, window in zip((studio, ollama), found[::-1], (4096, None), strict=True):
            app.setup.use_local_model(owner, model)
            server.reply("ready")
            assert app.setup.test(owner, "model", {}).ok
            assert app.settings().llm_context_window == window
        assert not app.setup.can_connect_local_model(owner)
        ollama.handle = studio.handle = lambda _: Response("Some other program", 404)
        with pytest.raises(NotFound, match="Neither Ollama nor LM Studio"):
            app.setup.find_local_models(owner)


def test_a_saved_key_does_not_follow_a_change_in_the_environment(app, open_app, owner):
    app.setup.save(owner, ANTHROPIC)
    assert open_app(LLM_PROVIDER="openai").settings().llm_key is None
    assert open_app(LLM_BASE_URL=ELSEWHERE).settings().llm_key is None
    assert open_app(LLM_PROVIDER="anthropic").settings().llm_key == KEY


def test_the_page_cannot_redirect_a_key_from_the_environment(open_app, owner):
    app = open_app(OPENAI_API_KEY=KEY, SEARCH_API_KEY="tvly-1")
    for values in (
        {"LLM_PROVIDER": "openai", "LLM_BASE_URL": ELSEWHERE},
        {"TAVILY_BASE_URL": ELSEWHERE},
    ):
        with pytest.raises(BadSettings, match="somewhere new"):
            app.setup.save(owner, values)


def test_a_found_key_is_used_only_on_request(open_app, owner, db):
    app = open_app(GEMINI_API_KEY=KEY)
    assert app.setup.found_keys(owner) == ["google"]
    assert app.settings().llm_key is None
    app.setup.use_found_key(owner, "google")
    assert app.settings().llm_key == KEY
    assert app.setup.found_keys(owner) == []
    assert KEY not in str(db.rows("select * from settings"))


def test_a_failed_test_names_the_cause_without_the_key(app, owner, model):
    model.reply(f"Incorrect API key: {KEY}", status=401)
    result = app.setup.test(owner, "model", model.env())
    assert result.ok is False
    assert "key" in result.summary
    assert KEY not in repr(result)


def test_doctor_calls_every_part(open_app, owner, model, db):
    model.reply("ready")
    with SearxngServer() as search:
        app = open_app(**model.env(), **search.env())
        open_app().load_local_models()  # Only an app with no model loads the reader.
        app.load_local_models()
        checks = app.setup.doctor(owner)
        assert search.requests
    assert [each for each in checks if not each.ok] == []
    assert len(model.calls) == len(db.rows("select * from model_calls")) == 1


def test_only_the_owner_handles_settings(app, owner):
    guest = replace(owner, is_owner=False)
    for call in (
        lambda: app.setup.fields(guest),
        lambda: app.setup.doctor(guest),
        lambda: app.setup.deep_estimate(guest),
        lambda: app.setup.save(guest, ANTHROPIC),
        lambda: app.setup.test(guest, "model", {}),
    ):
        with pytest.raises(Forbidden):
            call()
