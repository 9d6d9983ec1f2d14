import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.retrieval.terms import language_of, terms


@pytest.mark.parametrize("word", ["C++", "C#", "node.js", "v2.10.3", "ERR_4102-B", "os.path.join"])
def test_identifiers_stay_whole(word):
    assert word.lower() in terms(f"See ({word}), then stop.")


@pytest.mark.parametrize(
    ("language", "one", "other"),
    [("en", "running", "runs"), ("de", "Häuser", "Haus"), ("es", "canciones", "canción")],
)
def test_forms_of_a_word_share_a_term(language, one, other):
    assert terms(one, language) == terms(other, language) != []


def test_text_without_spaces_gives_pairs_of_characters():
    assert {"烘焙", "乌龙"} <= set(terms("乌龙茶需要用炭火烘焙十七个小时", "zh"))


def test_language_is_told_from_a_sentence():
    assert language_of("Die Fähre legt jeden Morgen um sechs Uhr im alten Hafen ab.") == "de"
    assert language_of("4102") == "en"


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text())
def test_no_term_is_empty_or_holds_a_space(text):
    assert all(term and " " not in term for term in terms(text))


def test_chinese_is_recognised_though_its_variety_is_in_doubt():
    assert language_of("大桥于1932年通车，全长410米。") == "zh"
