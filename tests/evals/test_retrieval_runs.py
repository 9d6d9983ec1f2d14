import csv
import io
import json
import random
from contextlib import closing

import pytest

from core.app import App
from core.encoders.embedder import Embedder
from core.errors import BadInput, Forbidden, NotFound, Unavailable
from core.evals.evaluation import Evaluation
from core.retrieval.search import Retriever
from core.types.evaluation import Case, RunRequest
from tests.conftest import CACHE
from tests.library import stock
from tests.servers.embeddings import DIMENSION, EmbeddingServer
from tests.team import add_member

BOATS = ["Petrel", "Tern", "Skua", "Gannet", "Puffin", "Fulmar", "Eider", "Scoter", "Shag", "Auk"]
FILLER = "The harbour office keeps a log of every crossing and of the weather that day. " * 8
OWN = RunRequest(suite="retrieval", collection="default")


@pytest.fixture(scope="module")
def app(tmp_path_factory, new_database):
    """Plain words cannot tell these boats apart: only a stem joins "Terns" to "Tern"."""
    home = tmp_path_factory.mktemp("home")
    env = {"SOURCEBOOK_HOME": str(home), "DATABASE_URL": new_database(), **CACHE}
    with closing(App.open(env)) as app:
        files = {
            f"{n}.md": f"# Boat {n}\n\nThe {boat} carries {200 + n} passengers. {FILLER}"
            for n, boat in enumerate(BOATS)
        }
        stock(app, tmp_path_factory.mktemp("files"), files)
        for n, boat in enumerate(BOATS):
            question = f"How many passengers do {boat}s take?"
            case = Case(question=question, facts=[str(200 + n)], documents=[f"{n}.md"])
            Evaluation(app).cases.add(app.accounts.owner(), case, "default")
        yield app


@pytest.fixture(scope="module")
def grid(app):
    request = OWN.model_copy(update={"ablations": ["chunks", "retriever"]})
    return Evaluation(app).run(app.accounts.owner(), request)


@pytest.fixture
def embedded(monkeypatch):
    texts, embed = [], Embedder.passages
    monkeypatch.setattr(Embedder, "passages", lambda e, new: texts.extend(new) or embed(e, new))
    return texts


@pytest.fixture
def hosted(app, monkeypatch):
    with EmbeddingServer() as server:
        monkeypatch.setitem(app.context.environment, "EMBEDDING_BASE_URL", server.url + "/v1")
        monkeypatch.setitem(app.context.environment, "EMBEDDING_API_KEY", "key")
        app.context.forget_settings()
        yield


def test_a_grid_compares_each_setting_and_leaves_the_library_alone(app, owner, grid):
    assert (grid.state, grid.metrics["recall@5"], len(grid.variants)) == ("done", 1, 7)
    variants = {variant.key: variant for variant in grid.variants}
    assert (variants["baseline"].passages, variants["chunks=500/50"].passages) == (10, 20)
    plain = variants["retriever=rank-bm25"].differences["mrr"]
    assert (plain.value < -0.5, plain.within_noise) == (True, False)
    assert [table.best for table in grid.ablations] == ["baseline", "baseline"]
    assert grid.recommended is None
    assert app.context.db.rows("select name, chunk_size, search_method from collections") == [
        {"name": "default", "chunk_size": 1200, "search_method": "fusion"}
    ]
    assert len(list((app.settings().sourcebook_home / "indexes").iterdir())) == 2
    failed = Evaluation(app).transcript(owner, grid.run_id, 10, "retriever=rank-bm25")
    assert (failed.passed, failed.facts[0].retrieved, len(failed.passages)) == (False, False, 10)


def test_a_second_run_embeds_nothing_and_scratch_never_shows(app, owner, grid, embedded):
    seen = set()

    def watch(*_):
        seen.update(info.name for info in app.library.collections(owner))

    again = Evaluation(app).run(owner, OWN.model_copy(update={"ablations": ["chunks"]}), watch)
    assert (again.state, again.data_hash) == ("done", grid.data_hash)
    assert (embedded, seen) == ([], {"default"})


def test_shuffled_hits_show_as_falling_scores(app, owner, grid, monkeypatch):
    search, chance = Retriever.search, random.Random(0)

    def shuffled(*given):
        hits = search(*given)
        return chance.sample(hits, len(hits))

    monkeypatch.setattr(Retriever, "search", shuffled)
    broken = Evaluation(app).run(owner, OWN)
    for name in ("recall@5", "ndcg@10", "mrr"):
        assert broken.metrics[name] < grid.metrics[name] - 0.15
    compared = Evaluation(app).compare(owner, grid.run_id, broken.run_id)
    assert not compared.differences["ndcg@10"].within_noise
    assert (compared.shared_cases, compared.changed[0].after) == (10, 0)


def test_a_search_that_fails_lowers_every_figure(app, owner, grid, monkeypatch):
    search = Retriever.search

    def failing(retriever, collection, query, *more):
        if "Petrels" in query:
            raise Unavailable("The embedder is away.")
        return search(retriever, collection, query, *more)

    monkeypatch.setattr(Retriever, "search", failing)
    run = Evaluation(app).run(owner, OWN.model_copy(update={"size": 2}))
    assert [run.metrics[name] for name in ("recall@5", "ndcg@10", "mrr")] == [0.5] * 3


def test_applied_settings_change_the_collection(app, owner, grid, embedded, tmp_path):
    files = {"1.md": f"# Boat 1\n\nThe Tern carries 201 passengers. {FILLER}"}
    stock(app, tmp_path, files, "mine")
    [before], embedded[:] = app.library.documents(owner, "mine"), []
    assert Evaluation(app).apply(owner, grid.run_id, "mine", "chunks=500/50")
    app.indexing.finish(owner, "mine")
    [after] = app.library.documents(owner, "mine")
    assert (after.id, after.passages, embedded) == (before.id, 2, [])
    hits = app.library.search(owner, "Terns", "mine")
    assert [len(hit.text) <= 500 and hit.similarity is not None for hit in hits] == [True, True]

    assert Evaluation(app).apply(owner, grid.run_id, "mine", "retriever=rank-bm25")
    assert app.library.search(owner, "Terns", "mine") == []
    assert (
        stock(app, tmp_path, {"2.md": f"Terns nest here. {FILLER}"}, "mine").added[0].passages == 2
    )
    assert [hit.name for hit in app.library.search(owner, "Terns", "mine")] == ["2.md"]
    assert Evaluation(app).apply(owner, grid.run_id, "mine", "retriever=rank-bm25") == []
    app.library.delete_collection(owner, "mine")


def test_a_clear_winner_is_recommended_and_applied(app, owner, grid):
    with pytest.raises(BadInput, match="beyond noise"):
        Evaluation(app).apply(owner, grid.run_id, "default")
    Evaluation(app).apply(owner, grid.run_id, "default", "retriever=rank-bm25")
    cases = Evaluation(app).cases
    # Five boats fall below the fifth place, and it takes six changed cases to rule out chance.
    extra = cases.add(owner, Case(question="Auks' passengers?", facts=["209"]), "default")
    run = Evaluation(app).run(owner, OWN.model_copy(update={"ablations": ["retriever"]}))
    assert (run.variants[0].tuning.search, run.recommended.search) == ("rank-bm25", "bm25")
    assert "beyond noise" in run.ablations[0].finding
    assert Evaluation(app).apply(owner, run.run_id, "default") == [
        "Its retriever is now: Our BM25."
    ]
    assert [hit.name for hit in app.library.search(owner, "Auks")] == ["9.md"]
    cases.remove(owner, [extra.id])
    Evaluation(app).apply(owner, grid.run_id, "default", "baseline")


def test_another_embedder_is_compared_and_applied(app, owner, hosted, tmp_path):
    request = OWN.model_copy(update={"embedding_models": ["openai/tiny"], "size": 2})
    run = Evaluation(app).run(owner, request)
    assert (run.state, list(run.ablations[0].rows)) == (
        "done",
        ["baseline", "embedding=openai/tiny"],
    )
    assert "hosted embedder" in run.notices[-1]
    stock(app, tmp_path, None, "hosted")
    Evaluation(app).apply(owner, run.run_id, "hosted", "embedding=openai/tiny")
    app.indexing.finish(owner, "hosted")
    assert app.library.find(owner, "hosted").dimension == DIMENSION
    app.library.delete_collection(owner, "hosted")


def test_an_interrupted_run_keeps_its_cases_and_no_scratch(app, owner, grid):
    def interrupt(task, done, _):
        if task == "Running cases" and done == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Evaluation(app).run(owner, OWN, interrupt)
    [run] = Evaluation(app).history(owner, limit=1)
    assert (run.state, run.variants[0].figures["mrr"].cases) == ("stopped", 4)
    assert not app.context.db.rows("select from collections where not listed")


def test_a_killed_commands_run_is_swept_but_a_live_one_is_not(app, owner, grid, monkeypatch):
    states = set()

    def watch(*_):
        states.add(Evaluation(app).history(owner)[0].state)

    with monkeypatch.context() as killed:
        for module in ("evaluation", "runner"):
            killed.setattr(f"core.evals.{module}.end_run", lambda *_, **__: None)
        Evaluation(app).run(owner, OWN, watch)
    assert app.context.db.rows("select from collections where not listed")
    assert (states, Evaluation(app).history(owner)[0].state) == ({"running"}, "failed")
    assert not app.context.db.rows("select from collections where not listed")


def test_exports_hold_every_case(app, owner, grid):
    sheet = Evaluation(app).export(owner, grid.run_id, "csv").data.decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(sheet)))
    assert (len(rows), float(rows[0]["recall@5"])) == (70, 1)
    whole = json.loads(Evaluation(app).export(owner, grid.run_id, "json").data)
    assert (whole["metrics"], len(whole["results"])) == (grid.metrics, 70)


def test_another_user_reaches_no_run_case_or_server_file(app, owner, grid, tmp_path):
    other, evaluation = add_member(app, "other"), Evaluation(app)
    for call in (evaluation.get, evaluation.rows, evaluation.stop, evaluation.delete):
        with pytest.raises(NotFound):
            call(other, grid.run_id)
    with pytest.raises(NotFound):
        evaluation.cases.remove(other, [evaluation.cases.list(owner, "default")[0].id])
    for more in ({"data": str(tmp_path)}, {"embedding_models": [str(tmp_path)]}):
        with pytest.raises(Forbidden):
            evaluation.run(other, RunRequest(suite="retrieval", **more))
    assert evaluation.history(other) == []


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"ablations": ["repair"]}, "no repair ablation"),
        ({"data": "/no/such\x00folder"}, "no file or folder"),
        ({"data": "."}, "no corpus.jsonl"),
        ({"refit": True}, "claims"),
        ({"embedding_models": [" "]}, "Name each"),
    ],
)
def test_a_wrong_request_says_why(app, owner, more, message):
    with pytest.raises(BadInput, match=message):
        Evaluation(app).run(owner, RunRequest(suite="retrieval", **more))
