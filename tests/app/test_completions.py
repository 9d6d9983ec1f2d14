"""What a client that cannot take text back is sent."""

from hypothesis import given, settings
from hypothesis import strategies as st

from core.api.openai import CompletionRequest
from core.app.completions import WITHDRAWN, GrowingMessage, answer_in, as_message
from core.engine.citations.claims import claims_in
from core.engine.citations.replies import ReplyStream, clean_reply
from core.engine.citations.revise import with_mended_citations
from core.types import ClaimChecked, Finished, Reset, Token
from tests.library import stock

SENTENCES = st.tuples(
    st.sampled_from(["", "- ", "[1] ", "## Fares\n\n"]),
    st.sampled_from(["The fare is 3.5 crowns", "Dr. Ost built it [2], in **1932**", "桥很长"]),
    st.sampled_from([".", " [1].", ". [2]", " [1][2]!", " [9].", "。", ".\n[1]\n", "\n"]),
    st.sampled_from([" ", "\n", "\n\n"]),
).map("".join)


def finished(text, **more):
    return Finished(**{"status": "answered", "mode": "model", "text": text} | more)


def streamed(events):
    message = GrowingMessage()
    return "".join(message.piece_for(event) for event in events)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(SENTENCES, min_size=1, max_size=4), st.integers(1, 9), st.integers(0, 15))
def test_mended_citations_need_no_withdrawal(sentences, size, mended):
    def checked(claims):
        return [
            claim.model_copy(update={"citations": [3], "cited_as": claim.citations})
            if mended >> n & 1
            else claim
            for n, claim in enumerate(claims)
        ]

    raw, reply, events = "".join(sentences), ReplyStream([1, 2]), []
    final = checked(claims_in(clean_reply(raw, [1, 2])))
    for start in range(0, len(raw), size):
        events += reply.feed(raw[start : start + size])
        events += [ClaimChecked(claim=claim) for claim in checked(claims_in(reply.text))[:-1]]
    events += [*reply.finish(), *(ClaimChecked(claim=claim) for claim in final)]
    text, claims = with_mended_citations(reply.text, final)
    result = finished(text, claims=claims)
    assert streamed([*events, result]) == as_message(result)


def test_text_that_a_new_start_does_not_repeat_is_withdrawn_in_words():
    first = [Token(text="It opened in 1923"), Reset(), Token(text="It opened")]
    assert streamed([*first, finished("It opened in 1923.")]) == "It opened in 1923."
    content = streamed([*first, Token(text=" in 1932"), finished("It opened in 1932.")])
    assert content == f"It opened in 1923{WITHDRAWN}It opened in 1932."
    assert answer_in(content) == "It opened in 1932."


def test_a_quotation_cannot_make_the_client_load_an_image():
    text = "“See ![map](http://maps.example/a) and <img src=b>!” [1]"
    content = streamed([Token(text=text), finished(text, mode="extractive")])
    assert content == r"“See !\[map](http://maps.example/a) and \<img src=b>!” [1]"


def test_without_a_model_a_follow_up_keeps_its_subject(app, owner, tmp_path):
    stock(app, tmp_path)
    asked = ["Hello", "When did the Aldmoor Bridge open?", "How long is its span?\x00"]
    messages = [{"role": "user", "content": text} for text in [*asked, "Who designed it?"]]
    answer = app.chat.ask(owner, CompletionRequest(model="", messages=messages).question())
    assert "Aldmoor Bridge" in answer.query
    for words in ("Tova Lindqvist", "Quoted from the sources, word for word.", "bridge.md"):
        assert words in as_message(answer)
