import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.config import Settings, parse_settings, read_environment
from core.encoders import pair_scorer
from core.encoders.embedder import TorchEmbedder
from core.encoders.embedder import local_embedder as embedder
from core.encoders.files import from_pinned
from core.errors import Unavailable
from tests.library import BRIDGE, FERRY

MODEL = Settings().embedding_model


def test_int8_agrees_with_sentence_transformers():
    texts = [("", text) for text in [FERRY, BRIDGE, *FERRY.split(". "), BRIDGE * 9]]
    ours, reference = (
        np.vstack(e.passages(texts)) for e in (embedder(MODEL), TorchEmbedder(MODEL))
    )
    assert (ours * reference).sum(axis=1).mean() >= 0.985


def test_the_end_of_a_long_passage_is_embedded():
    text = "The committee met and adjourned. " * 120 + "Puffins nest in burrows on the cliff. " * 3
    [windows] = embedder(MODEL).passages([("", text)])
    scores = windows @ embedder(MODEL).query("Where do puffins nest?")
    assert len(windows) > 2
    assert scores[-1] > scores[0] + 0.2


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.text(min_size=1, max_size=40), st.integers(1, 200))
def test_windows_lose_no_text(piece, repeats):
    text = f"{piece} word " * repeats
    assert "".join(embedder(MODEL).windows("", text)) == text


def test_the_reranker_tells_an_answer_from_another_subject():
    given = parse_settings(read_environment())
    scorer = pair_scorer(given.rerank_model, given.sourcebook_cache)
    question = "When did the bridge open?"
    (right,), (wrong,) = scorer.logits([(question, BRIDGE), (question, FERRY)])
    assert right > 3 > -5 > wrong


def test_a_folder_that_holds_no_model_is_named(tmp_path):
    with pytest.raises(Unavailable, match="could not be loaded"):
        embedder(str(tmp_path))


def test_a_cross_encoder_of_the_users_own_is_converted_through_torch(tmp_path):
    given = parse_settings(read_environment())
    (own := tmp_path / "own").mkdir()
    for file in from_pinned(given.rerank_model, lambda *files: files):
        shutil.copyfile(file, own / file.name)
    pairs = [("When did the bridge open?", text) for text in (BRIDGE, FERRY)]
    pinned = pair_scorer(given.rerank_model, given.sourcebook_cache).logits(pairs)
    assert pair_scorer(str(own), tmp_path).logits(pairs) == pytest.approx(pinned, abs=0.5)
