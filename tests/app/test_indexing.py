import pytest

from core.app.library.indexing import MULTILINGUAL
from core.errors import ModelFailed, Unavailable
from tests.library import ask, found, stock
from tests.servers.embeddings import DIMENSION, EmbeddingServer

GERMAN = "Welpen müssen im Alter von acht Wochen zum ersten Mal geimpft werden, sagt die Ärztin."


@pytest.fixture
def hosted():
    with EmbeddingServer() as server:
        yield server


def dimensions(db):
    return [
        row["size"] for row in db.rows("select distinct vector_dims(embedding) size from vectors")
    ]


@pytest.mark.parametrize(
    "model", ["gemini/gemini-embedding-001", "openai/text-embedding-3-small", "ollama/nomic"]
)
def test_a_new_model_in_the_settings_replaces_every_vector(open_app, db, hosted, tmp_path, model):
    before = open_app(EMBEDDING_BASE_URL=hosted.url, EMBEDDING_API_KEY="key-1")
    stock(before, tmp_path)
    assert (dimensions(db), hosted.requests) == ([384], [])
    after = open_app(**before.context.environment, EMBEDDING_MODEL=model)
    assert found(after, "bridge")[0] == "bridge.md"
    steps = []
    after.indexing.finish(after.accounts.owner(), progress=lambda *step: steps.append(step))
    assert (dimensions(db), steps[-1][1:]) == ([DIMENSION], (3, 3))
    # A process that was not told of the change uses the model that the collection records.
    assert found(before, "Aldmoor Bridge")[0] == "bridge.md"
    stock(before, tmp_path, {"kiln.txt": "The kiln is fired on Fridays."})
    assert dimensions(db) == [DIMENSION]


def test_a_model_that_does_not_work_costs_no_vectors(open_app, db, hosted, tmp_path):
    app = open_app(EMBEDDING_BASE_URL=hosted.url, EMBEDDING_API_KEY="key-1")
    stock(app, tmp_path)
    hosted.status = 401
    with pytest.raises(ModelFailed, match="key"):
        app.indexing.change_model(app.accounts.owner(), "default", "openai/small")
    with pytest.raises(Unavailable, match="could not be loaded"):
        app.indexing.change_model(app.accounts.owner(), "default", str(tmp_path))
    assert dimensions(db) == [384]


def test_embedding_that_fails_is_reported_and_resumes(open_app, hosted, tmp_path):
    app = open_app(EMBEDDING_BASE_URL=hosted.url, EMBEDDING_MODEL="openai-compatible/m")
    owner, hosted.status = app.accounts.owner(), 401
    report = stock(app, tmp_path)
    assert (len(report.added), "key" in report.embedding_error) == (2, True)
    assert "keyword only" in app.indexing.advice(owner)
    assert found(app, "Aldmoor") == ["bridge.md"]
    hosted.status = 200
    app.indexing.finish(owner)
    assert app.indexing.advice(owner) is None
    hosted.status = 401
    assert "keywords only" in ask(app, "When did the Aldmoor Bridge open?").notices[0]


def test_the_multilingual_model_is_advised_and_finds_meaning_across_languages(app, owner, tmp_path):
    other = "Die Fähre legt jeden Morgen um sechs Uhr im alten Hafen der Stadt ab."
    stock(app, tmp_path, {"hunde.txt": GERMAN, "hafen.txt": other})
    assert MULTILINGUAL in app.indexing.advice(owner)
    app.indexing.change_model(owner, "default", MULTILINGUAL)
    app.indexing.finish(owner)
    assert found(app, "when do young dogs get injections")[0] == "hunde.txt"
    assert found(app, "when does the boat leave")[0] == "hafen.txt"
    assert app.indexing.advice(owner) is None


def test_a_mistyped_model_is_forgotten_once_it_is_unset(open_app, db, tmp_path):
    assert stock(open_app(EMBEDDING_MODEL="openai-compatible/typo"), tmp_path).embedding_error
    assert stock(open_app(), tmp_path).embedding_error is None
    assert dimensions(db) == [384]
