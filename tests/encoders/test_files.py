"""Downloading, converting and mending the local models, from a hub on loopback."""

import logging

import pytest
from huggingface_hub import constants

from core.config import Settings
from core.encoders import files
from core.encoders.converting import converted
from core.encoders.embedder import OnnxEmbedder
from core.encoders.pairs import PairScorer
from core.encoders.runtime import load_once
from core.errors import Unavailable
from core.llm import Onlooker
from tests.servers.hub import HubServer

EMBEDDER, RERANKER = Settings().embedding_model, Settings().rerank_model
PAIR = [("When does the ferry leave?", "The ferry leaves at six.")]


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with HubServer(EMBEDDER, RERANKER) as server:
        route = server.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", route)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        yield server


def cut_short(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def garble(path):
    with path.open("r+b") as file:
        file.seek(path.stat().st_size // 2)
        file.write(b"\x7f" * 4096)


def errors(caplog):
    return [record.getMessage() for record in caplog.records if record.levelno == logging.ERROR]


def test_every_default_model_is_pinned():
    defaults = Settings().model_dump()
    jobs = ("embedding", "rerank", "check", "check_multilingual", "reader")
    assert {defaults[f"{job}_model"] for job in jobs} <= set(files.PINS)
    assert all(len(pin.revision) == 40 for pin in files.PINS.values())
    assert files.revision_of("someone/their-own-model") is None


def test_a_damaged_conversion_is_made_again_without_a_download(hub, tmp_path, caplog):
    expected, downloads = PairScorer(RERANKER, tmp_path).logits(PAIR), hub.downloads
    harms = [
        (cut_short, "model.onnx"),
        (garble, "model.onnx"),
        (cut_short, "about.json"),
        (lambda path: path.unlink(), "tokenizer.json"),
    ]
    for harm, file in harms:
        harm(converted(RERANKER, tmp_path) / file)
        assert PairScorer(RERANKER, tmp_path).logits(PAIR) == expected
    assert len(errors(caplog)) == len(harms)
    assert "model.onnx does not match its checksum" in errors(caplog)[0]
    assert hub.downloads == downloads


def as_without_links(path):
    data = path.read_bytes()
    path.resolve().unlink()
    path.unlink()
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("harm", "linked"), [(garble, True), (cut_short, True), (cut_short, False)]
)
def test_a_damaged_download_is_fetched_again(hub, caplog, harm, linked):
    expected = OnnxEmbedder(EMBEDDER).query("ferry")
    paths = files.from_pinned(EMBEDDER, lambda *paths: paths)
    for path in () if linked else paths:
        as_without_links(path)
    harm(paths[1])
    assert (OnnxEmbedder(EMBEDDER).query("ferry") == expected).all()
    assert hub.downloads.count("onnx/model_quantized.onnx") == 2
    assert ["downloaded again" in error for error in errors(caplog)] == [True]


def test_a_model_that_the_hub_lacks_is_named_and_its_failure_kept(hub, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_failures", {})
    name = Settings().reader_model
    with pytest.raises(Unavailable, match=f"{name} could not be loaded"):
        converted(name, tmp_path)
    assert files.progress_of(name).failed


def test_whoever_waits_is_told_and_may_leave_without_ending_the_download(hub):
    @load_once
    def load(name):
        with files.preparing(name):
            return OnnxEmbedder(name)

    def leave(text):
        raise InterruptedError(text)

    hub.open.clear()
    told = f"Downloading the model {EMBEDDER}: . of 24 MB"
    with pytest.raises(InterruptedError, match=told), Onlooker(tell=leave).present():
        load(EMBEDDER)
    hub.open.set()
    load(EMBEDDER)
    assert hub.downloads.count("onnx/model_quantized.onnx") == 1
    assert files.progress_of(EMBEDDER) is None
