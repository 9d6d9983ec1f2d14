"""CVs in several styles, and files of pairs. No model or database is needed."""

import json
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.config import ROOT
from core.errors import Unreadable
from core.types.profile import ProfileText
from core.workflows.profile.facts import Facts
from core.workflows.profile.json_resume import resume_markdown
from core.workflows.profile.lookup import FACTS
from core.workflows.profile.pairs import read_pairs
from core.workflows.profile.reading import read_file, read_markdown
from core.workflows.profile.wording import to_second_person

CVS = ROOT / "fixtures" / "profile" / "cvs"
quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)


def facts_in(text, name="cv.md"):
    return Facts([ProfileText(id=1, name=name, text=text)])


@cache
def text_of(name):
    return read_file(name, (CVS / name).read_bytes()).text


def test_referees_and_the_street_are_never_stored():
    assert "Oakhurst" not in text_of("teacher.txt")
    assert "Made-up Lane" not in text_of("resume.json")


@pytest.mark.parametrize("name", sorted(path.name for path in CVS.iterdir()))
def test_saving_a_text_unedited_changes_nothing(name):
    assert read_markdown(text_of(name)).text == text_of(name)


@pytest.mark.parametrize(
    "text",
    [
        "# Title\n\nQuestion: Tea?\nAnswer: Yes.\n\nA: always.\n\n"
        "## More\n\nQuestion: Jam?\nAnswer: No.",
        "1. **Question:** Tea?\n**Answer:** Yes.\n\nA: always.\n---\n"
        "### QUESTION 2: Jam?\n\nanswer:\nNo.",
    ],
)
def test_blocks_are_read_as_people_write_them(text):
    pairs, problems = read_pairs(text, "golden-qa.md")
    assert [(p.question, p.answer) for p in pairs] == [
        ("Tea?", "Yes.\n\nA: always."),
        ("Jam?", "No."),
    ]
    assert problems == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "faq.md",
            "# FAQ\n\nQuestion: Tea at four?\nAnswer: Yes.\n\nQuestion: Any jam?\nAnswer: No.",
        ),
        ("notes.txt", "Q1: Tea at four?\r\nA1: Yes.\r\nQ2: Any jam?\r\nA2: No."),
        ("about.md", "# Ask me\n\n## Tea at four?\nYes.\n\n**Any jam?**\n\nNo."),
        (
            "mine.json",
            json.dumps(
                [
                    {"question": "Tea at four?", "answer": "Yes."},
                    {"question": "Any jam?", "answer": "No."},
                ]
            ),
        ),
        ("sheet.csv", "Question;Answer\nTea at four?;Yes.\nAny jam?;No.\n"),
        ("page.html", "<p>Q: Tea at four?</p><p>A: Yes.</p><p>Q: Any jam?</p><p>A: No.</p>"),
    ],
)
def test_pairs_are_known_by_their_content(name, text):
    read = read_file(name, text.encode())
    assert [(p.question, p.answer) for p in read.pairs] == [
        ("Tea at four?", "Yes."),
        ("Any jam?", "No."),
    ]
    assert read.text == ""


def test_pairs_may_follow_a_cv_and_a_quarter_is_no_question():
    read = read_file("cv.txt", (CVS / "teacher.txt").read_bytes() + b"\nQ: Tea?\nA: Yes.")
    assert (read.text, len(read.pairs)) == (text_of("teacher.txt"), 1)
    assert read_file("sales.md", b"Q1: 40 sold\n\nA: the best region").pairs == []


def test_a_bad_pair_is_named_by_its_line_and_the_rest_are_read():
    lines = [
        '{"Question": "Tea?", "answer": "Yes."}',
        '{"question": "Jam?", "answer": ',
        "not json",
        '{"question": "Pay?", "answer": "TODO"}',
        '{"question": "tea", "answer": "No."}',
        '{"question": "Born?", "answer": 1990}',
    ]
    contents = read_file("golden-qa.jsonl", "\r\n".join(lines).encode("utf-16"))
    assert [(p.question, p.answer) for p in contents.pairs] == [("Tea?", "Yes."), ("Born?", "1990")]
    assert [problem[:6] for problem in contents.problems] == [f"line {n}" for n in (2, 3, 4, 5)]
    with pytest.raises(Unreadable, match="no pairs"):
        read_file("casual-qa.md", b"Just some prose.")
    with pytest.raises(Unreadable, match="not valid JSON"):
        read_file("resume.json", b'{"basics": {')


@quick
@given(st.lists(st.text(st.characters(categories=["L"]), min_size=5), min_size=1, max_size=4))
def test_both_forms_of_a_pairs_file_give_the_same(words):
    blocks = "\n\n".join(f"Question: {word}?\nAnswer: It is {word}." for word in words)
    rows = "\n".join(json.dumps({"question": f"{w}?", "answer": f"It is {w}."}) for w in words)
    read = [read_pairs(text, name)[0] for text, name in ((blocks, "a.md"), (rows, "a.jsonl"))]
    assert [pair.answer for pair in read[0]] == [pair.answer for pair in read[1]] != []


KEYS = st.sampled_from(["basics", "work", "skills", "name", "startDate", "location", "highlights"])
VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=12) | st.just("2020-13"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
)


@quick
@given(st.dictionaries(KEYS, VALUES))
def test_any_json_resume_can_be_asked_and_grounds_its_answers(resume):
    facts = facts_in(resume_markdown(resume))
    stated = (fact(facts) for name, fact in FACTS.items() if name != "invitation")
    assert all(made.passages for made in stated if made)


def test_a_name_that_is_also_a_word_stays_a_word():
    assert to_second_person("Will you hire Will?", "Will Mark") == "Will you hire you?"
    assert to_second_person("Does Will mark essays?", "Will Stone") == "do you mark essays?"
    asked = "Which fields does Fields Consulting cover, and what's Ada's part?"
    assert to_second_person(asked, "Ada Fields").endswith(
        "fields does Fields Consulting cover, and what is your part?"
    )


def test_a_name_in_prose_and_roles_under_one_employer():
    assert facts_in("Jo Whit is a diver at the Selkie Institute.", "bio.md").name == "Jo Whit"
    roles = "## 💼 Work\n### Zephyr\n#### Dev\n1/8/2019 - 31/12/2021\n#### Lead\n_2022–now_"
    roles += "\n## Skills\nSQL"
    titles = [part.title for part in facts_in(read_markdown(roles).text).entries("experience")]
    assert titles == ["Lead, Zephyr (2022–now)", "Dev, Zephyr (1/8/2019 - 31/12/2021)"]
