"""What is embedded, in which order, and what is not embedded twice."""

import time

import numpy as np
import pytest

from core.config import Settings
from core.encoders.embedder import Embedder, OnnxEmbedder, _tuned
from core.encoders.runtime import Graph, cores, quickest
from core.retrieval import embedding
from core.retrieval.embedding import embed_pending
from core.store.library import collections
from tests.library import found, stock

MODEL = Settings().embedding_model
PARTS = [f"## Pier {n}\n\nThe boats of pier {n} are painted every spring." for n in range(8)]


def manual(*parts):
    return "\n\n".join(["# Harbour manual", *parts])


@pytest.fixture
def embedded(monkeypatch):
    """The texts that have reached the model."""
    texts, real = [], Embedder.passages

    def passages(self, given):
        texts.extend(text for _, text in given)
        return real(self, given)

    monkeypatch.setattr(Embedder, "passages", passages)
    return texts


def vectors(db):
    sql = """select p.text, v.embedding::text from passages p
    left join vectors v on v.passage_id = p.id order by p.id"""
    return [tuple(row.values()) for row in db.rows(sql)]


@pytest.mark.parametrize("has_digests", [True, False])
def test_a_new_version_embeds_only_what_changed(app, db, tmp_path, embedded, has_digests):
    stock(app, tmp_path, {"manual.md": manual(*PARTS)})
    if not has_digests:  # As an earlier release stored them.
        db.run("update vectors set digest = null")
    before = vectors(db)
    embedded.clear()
    stock(app, tmp_path, {"manual.md": manual(*PARTS[:7], "## Dogs\n\nPuppies need vaccines.")})
    assert ["Puppies" in text for text in embedded] == [True]
    assert vectors(db)[:-1] == before[:-1]
    [hit] = app.library.search(app.accounts.owner(), "injections for young animals", k=1)
    assert "Puppies" in hit.text


def test_vectors_are_shared_within_a_collection_only_and_go_with_it(
    app, owner, db, tmp_path, embedded
):
    stock(app, tmp_path / "a", {"first.md": manual(*PARTS)})
    stock(app, tmp_path / "b", {"second.md": manual(*PARTS[:4])})
    assert len(embedded) == len(PARTS)
    assert set(vectors(db)[8:]) == set(vectors(db)[:4])
    stock(app, tmp_path / "c", {"third.md": manual(*PARTS[:2])}, "other")
    assert len(embedded) == len(PARTS) + 2
    app.library.remove(owner, ["first.md", "second.md"])
    assert len(db.rows("select from vectors")) == 2
    stock(app, tmp_path / "b", {"second.md": manual(*PARTS[:4])})
    assert len(embedded) == len(PARTS) + 2 + 4


def test_a_document_that_is_asked_about_is_embedded_first(
    app, owner, db, tmp_path, embedded, monkeypatch
):
    pets = "## Cats\n\nKittens sleep all day.\n\n## Dogs\n\nPuppies need vaccines."
    with monkeypatch.context() as killed:
        killed.setattr(embedding, "embed_pending", lambda *_: None)
        stock(app, tmp_path / "a", {"manual.md": manual(*PARTS)})
        stock(app, tmp_path / "b", {"pets.md": pets})

    def search():
        return app.library.search(owner, "injections for young animals", names=["pets.md"])

    assert search() == []
    [collection] = collections.every(db)
    embed_pending(db, collection.id, app.settings(), stopping=lambda: bool(embedded))
    assert len(embedded) == 2
    ahead = search()
    assert "Puppies" in ahead[0].text

    embed_pending(db, collection.id, app.settings())
    assert len(embedded) == 2 + len(PARTS)
    assert search()[0].similarity == pytest.approx(ahead[0].similarity, abs=0.01)
    assert found(app, "colouring ships")[0] == "manual.md"


def test_the_timing_takes_what_is_clearly_quicker(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(time, "thread_time", lambda: now[0])

    def run(cost):
        now[0] += cost

    assert quickest([1.0, 0.5], run)[0] == 0.5
    assert quickest([1.0, 0.95], run)[0] == 1.0


def test_either_graph_gives_comparable_vectors_and_the_choice_is_remembered(tmp_path, monkeypatch):
    encoder, given = OnnxEmbedder(MODEL), [("Harbour", " ".join(PARTS))]
    [usual] = encoder.passages(given)
    encoder.tune(tmp_path)
    [note] = tmp_path.glob("onnx/tuning-*.json")
    assert (encoder.passages(given)[0] * usual).sum(axis=1).min() > 0.99
    monkeypatch.setattr(Graph, "run", lambda *_: pytest.fail("It was timed again."))
    note.write_text(f'{{"float": true, "workers": {cores() + 1}}}')
    encoder._for_passages, workers = _tuned.__wrapped__(MODEL, tmp_path)
    assert workers == cores() + 1
    monkeypatch.undo()
    [floats] = encoder.passages(given)
    assert (floats * usual).sum(axis=1).min() > 0.99
    assert not np.array_equal(floats, usual)


def test_a_new_chapter_heading_does_not_outdate_the_sections_below_it(app, tmp_path, embedded):
    stock(app, tmp_path, {"manual.md": manual(*PARTS)})
    embedded.clear()
    stock(app, tmp_path, {"manual.md": manual(*PARTS[:4], "# Annex\n\nMore piers.", *PARTS[4:])})
    assert ["More piers" in text for text in embedded] == [True]
