"""A streamed answer is split into the same sentences as a whole one, at a cost that is linear."""

import random

import pytest

from core.app import completions
from core.engine.citations.claims import claims_in
from core.engine.walk import checking
from core.types import ClaimChecked, Token

SHAPES = {
    "one paragraph": "Pier {} is made of oak [1]. ",
    "a list": "- Pier {} is made of oak [1].\n",
    "a table": "| Pier {} | oak [1] |\n",
    "no claims": "Is pier {} made of oak? ",
}


def tokens_of(shape, sentences):
    text = "".join(SHAPES[shape].format(n) for n in range(sentences))
    sizes, at = random.Random(sentences), 0
    while at < len(text):
        yield text[at : (at := at + sizes.randint(1, 12))]


def behind_the_writer(tokens):
    sentences = checking.Sentences()
    return [claim for token in tokens for claim in sentences.finished_by(token)], sentences.text


def as_a_completion(tokens):
    message, sentences = completions.GrowingMessage(), checking.Sentences()
    for token in tokens:
        message.piece_for(Token(text=token))
        for claim in sentences.finished_by(token):
            message.piece_for(ClaimChecked(claim=claim))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("module", "stream"), [(checking, behind_the_writer), (completions, as_a_completion)]
)
def test_the_characters_that_are_split_grow_with_the_text(monkeypatch, shape, module, stream):
    def work_for(sentences):
        split = []
        monkeypatch.setattr(module, "claims_in", lambda text: split.append(len(text)) or [])
        monkeypatch.setattr(completions, "with_mended_citations", lambda *same: same)
        stream(tokens_of(shape, sentences))
        return sum(split)

    # Eight times the text. Splitting after every sentence would be 64 times the work.
    assert 0 < work_for(800) < 16 * work_for(100)


@pytest.mark.parametrize("shape", ["one paragraph", "a list", "a table"])
def test_finished_sentences_are_those_of_the_whole_text(shape):
    claims, text = behind_the_writer(tokens_of(shape, 80))
    assert len(claims) >= 76
    assert claims == claims_in(text)[: len(claims)]
