import json
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.config import ROOT
from core.engine.citations import replies
from core.engine.citations.markers import find_markers, split_claims
from core.engine.citations.replies import ReplyStream, clean_reply
from core.types import Draft, Reset, Token

LINES = (ROOT / "fixtures" / "replies.jsonl").read_text(encoding="utf-8").splitlines()
CASES = [case for case in map(json.loads, LINES) if "sources" in case]
NUMBERS = {1, 2, 3}
SAME = None

FORMS = [
    ("It sails at six.</source> [1]", "It sails at six. [1]"),
    ("<source>\n[1] Harbour guide\nIt sails at six [1].\n</source>", "It sails at six [1]."),
    ("Six [1; 3], nine [1 and 2], ten [2–3].", "Six [1][3], nine [1][2], ten [2][3]."),
    ("Six [Source 1], nine [[2]], ten ［3］.", "Six [1], nine [2], ten [3]."),
    ("Six (Source 1), nine <sup>[2]</sup>, ten [cite: 3].", "Six [1], nine [2], ten [3]."),
    ("Six [1, p. 4], nine 【2†source】.", "Six [1], nine [2]."),
    ("Six [1](https://hidden.example/a_(b)).", "Six [1]."),
    ("Six [1](see above).", "Six [1] (see above)."),
    ("Six [2-5], nine [0], ten [3-1].", "Six [2][3][?], nine [?], ten [3][1]."),
    ("It sails![1] Really![1][2]", SAME),
    ("Read sys.argv[1] or m[0][1] [2].", r"Read sys.argv\[1\] or m\[0\]\[1\] [2]."),
    (r"In [0, 1], [sic], \[2\] and [a page](https://a.example) (so) [1].", SAME),
    ("Use ``a`[9]`` and `<think>` or `![x](y)` [1].", SAME),
    ("~~~\n<think>\nSources:\n[9] ![x](y)\n~~~\nDone [1].", SAME),
    ("- Run:\n  ```sh\n  a[9]\n  ```\n- Stop [1]", SAME),
    ("<thinking>\nhidden [1]\n```\n</thinking>\n\nSix [1].", "Six [1]."),
    ("<think>hidden</think>```\nx[9]\n```", "```\nx[9]\n```"),
    ("Six [1]. <think>hidden and never closed", "Six [1]."),
    ('Six![a [hidden] b](https://hidden.example/a_(1).png "hidden").', "Six."),
    ("Six ![1](https://hidden.example)<img src='https://hidden.example'>", "Six"),
    ("Six ![hidden][m]\n\n[m]: https://hidden.example/m.png", "Six"),
    ("Six ![two\nlines](a.png)", "Six !\\[two\nlines](a.png)"),
    ("Six !![hidden](a.png)[b](c.png)", r"Six !\[b](c.png)"),
    ("Six [1].\n\n---\n\n### **Sources**\n\n1. hidden\n   hidden\n2. hidden", "Six [1]."),
    ("Six [1].\n\n**References:**\n- [1] hidden\n\nAsk on board.", "Six [1].\n\nAsk on board."),
    ("Six [1].\n\nSources: [1] hidden Weekly", "Six [1]."),
    ("Six [^1].\n\n[^1]: hidden Weekly", "Six [1]."),
    ("Six [1].\n\n[1] hidden, https://hidden.example", "Six [1]."),
    ("Um sechs [1].\r\n\r\nQuellen:\r\n[1] hidden", "Um sechs [1]."),
    ("Six.\n\nSources: [1], [2]", SAME),
    ("## Sources\n\nThe Nile has two [1].\n\n---\n\nSources:\n- Coal gives a third [2]", SAME),
    ("[1] Six.\n[2] Nine.", SAME),
    ("Si\0x\ud83d [1].", "Six [1]."),
]


def stream_of(chunks, numbers=NUMBERS):
    """The events, and each text that a reader would have seen on the way."""
    stream, draft, seen = ReplyStream(numbers), Draft(), []
    events = [event for chunk in chunks for event in stream.feed(chunk)] + stream.finish()
    for event in events:
        draft.apply(event)
        seen.append(draft.text)
    assert draft.text == stream.text
    return events, seen or [""]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_replies_of_real_models(case):
    numbers = range(1, case["sources"] + 1)
    text = clean_reply(case["reply"], numbers)
    assert [claim.citations for claim in split_claims(text)] == case.get("citations", [])
    assert all(words in text for words in case.get("must_show", []))
    assert not any(words in text for words in [*case.get("must_not_show", []), "!["])
    events, seen = stream_of(case["reply"], numbers)
    assert seen[-1] == text
    assert (Reset() in events) == (case["kind"] == "reasoning with only the closing tag")


@pytest.mark.parametrize(("raw", "cleaned"), FORMS, ids=ascii)
def test_other_forms_whole_and_a_character_at_a_time(raw, cleaned):
    assert clean_reply(raw, NUMBERS) == (cleaned or raw)
    events, seen = stream_of(raw)
    assert seen[-1] == (cleaned or raw)
    assert Reset() not in events


def test_words_are_shown_as_they_come_and_markers_only_whole():
    stream = ReplyStream(NUMBERS)
    assert stream.feed("The") == [Token(text="The")]
    assert stream.feed(" ferry [") == [Token(text=" ferry")]
    assert stream.feed("1,") == []
    assert stream.feed(" 2].") == [Token(text=" [1][2].")]


def chunked(text, cuts):
    edges = [0, *sorted(cut % (len(text) + 1) for cut in cuts), len(text)]
    return [text[start:end] for start, end in pairwise(edges)]


CUTS = st.lists(st.integers(0, 500), max_size=60)
PARTS = [
    *(
        "The ferry",
        "leaves.",
        "Sails!",
        "(soon)",
        "$5",
        "a < b",
        "[2019]",
        "`row[1]`",
        "\n",
        "\n\n",
    ),
    *("[1]", "[1, 2]", "【3】", "[^2]", "[S7]", "[1-3]", "\n- ", "\n```\nx[9]\n```\n"),
    *("<think>hidden\nhidden</think>", "![hidden](https://hidden.example/a.png)"),
]
ENDINGS = ["", "\n\nReferences:\n[1] hidden\n[2] hidden", "\n## Sources\n- https://hidden.example"]


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.lists(st.sampled_from(PARTS), max_size=14), st.sampled_from(ENDINGS), CUTS)
def test_nothing_hidden_or_half_written_is_ever_shown(parts, ending, cuts):
    raw = "Yes. " + " ".join(parts) + ending
    final = clean_reply(raw, NUMBERS)
    events, seen = stream_of(chunked(raw, cuts))
    assert seen[-1] == final
    assert Reset() not in events
    assert "hidden" not in final
    inside = {at for marker in find_markers(final) for at in range(marker.start + 1, marker.end)}
    assert not inside & set(map(len, seen))


SCRAPS = [*"[]()!`\\<>\n -,*1 7a|#【】", "```", "<think>", "</think>", "Sources:", "https://a"]


@settings(derandomize=True, deadline=None, max_examples=600)
@given(st.lists(st.sampled_from(SCRAPS), max_size=30).map("".join), CUTS)
def test_any_chunking_of_any_text_gives_the_same_result(raw, cuts):
    text = clean_reply(raw, NUMBERS)
    assert stream_of(chunked(raw, cuts))[1][-1] == text
    assert {marker.n for marker in find_markers(text)} <= {*NUMBERS, None}


def test_a_long_line_is_not_read_again_for_every_token(monkeypatch):
    read = []
    clean_line = replies.clean_line

    def counting(line, *args, **kwargs):
        read.append(len(line))
        return clean_line(line, *args, **kwargs)

    monkeypatch.setattr(replies, "clean_line", counting)
    chunks = ["The", " ferry", " leaves", " [", "1", "].", " "] * 1200
    assert stream_of(chunks)[1][-1] == "".join(chunks).strip()
    assert sum(read) < 100 * len("".join(chunks))
