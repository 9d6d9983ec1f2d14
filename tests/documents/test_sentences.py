import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.text.sentences import sentence_spans, split_sentences


@pytest.mark.parametrize(
    "marked",
    [
        "It rained.| Did it stop?| No!",
        "Dr. Okafor met J. R. Hartley in St. Ives at 3 p.m. on Monday.| They talked.",
        "It weighs 3.5 kg and needs v2.10.3.| See example.org/a.html for more.",
        "The U.S. Army left the U.S.| It never came back.",
        "See Fig. 3 and No. 7, e.g. Table 2.| He said no.| Nobody minded.",
        "Smith et al. (2019) disagree.| Acme Inc. was sold.",
        "She said, “Go home.”| He went.| “Why?” he asked.",
        "It took 5 ms.| Caching helped.| There were 12.| Four left.",
        "1. Open the lid.\n|2. Pour.",
        "It is old.[3]| It is also red.",
        "Dump the database.| pg_dump does that.",
        "Am 3. Oktober kam z. B. Prof. Weber.| Im 19. Jahrhundert war es ca. 5 km lang.",
        "El Sr. García vive en EE. UU. desde 1990.| ¿Por qué?| ¡Nadie lo sabe!",
        "M. Dupont a dit : « Bonjour. »| Mme. Roy est partie !| Voilà.",
        "今天下雨。|你去吗？|他说：“不去。”|好。",
        "「はい。」と言った。|終わり。",
        "A heading\n|and a line",
        "Wait... what happened?| Nothing.",
    ],
)
def test_sentences_end_at_the_marks(marked):
    expected = [sentence.strip() for sentence in marked.split("|")]
    assert split_sentences(marked.replace("|", "")) == expected


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text(alphabet='aB1 .!?…\n"”)»。」[]\xa0') | st.text())
def test_spans_are_ordered_trimmed_and_leave_out_only_space(text):
    position = 0
    for start, end in sentence_spans(text):
        assert position <= start < end
        assert not text[position:start].strip()
        assert text[start:end] == text[start:end].strip()
        assert "\n" not in text[start:end]
        position = end
    assert not text[position:].strip()
