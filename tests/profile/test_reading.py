"""CVs in several styles, and files of pairs. No model or database is needed."""

import json
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.config import ROOT
from core.errors import Unreadable
from core.types.profile import Pair, ProfileText
from core.workflows.profile.contrast import asks_otherwise
from core.workflows.profile.curated import _answer_spells_out
from core.workflows.profile.facts import Facts
from core.workflows.profile.json_resume import resume_markdown
from core.workflows.profile.lookup import look_up
from core.workflows.profile.pairs import read_pairs
from core.workflows.profile.reading import read_file, read_markdown
from core.workflows.profile.templates import TEMPLATES, templates_for
from core.workflows.profile.wording import to_second_person

CVS = ROOT / "fixtures" / "profile" / "cvs"
quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)


def facts_in(text, name="cv.md"):
    return Facts([ProfileText(id=1, name=name, text=text)])


@cache
def text_of(name):
    return read_file(name, (CVS / name).read_bytes()).text


def said(name, question):
    facts = facts_in(text_of(name), name)
    question = to_second_person(question, facts.name)
    for template in templates_for(question):
        if statement := template.answer(facts):
            return statement.text
    finding = look_up(question, facts)
    return finding.statement.text if finding and finding.statement else None


@pytest.mark.parametrize(
    ("name", "question", "expected"),
    [
        ("nurse.md", "Who is Marisol?", "I'm Marisol Quenneville-Okoro, Intensive Care Nurse."),
        ("nurse.md", "Where is she based?", "Harrowgate Bay, Ontario"),
        ("nurse.md", "What's her LinkedIn?", "https://linkedin.example/in/marisol"),
        ("nurse.md", "What is Marisol's current job?", "St. Orrin's Hospital (Jan 2019 - Present)"),
        ("nurse.md", "Does she have ECMO experience?", "Yes, my skills include ECMO."),
        ("nurse.md", "Does she speak French?", "Yes, my languages include French."),
        ("engineer.pdf", "What's his phone number?", "+46 70 174 06 05"),
        ("engineer.pdf", "Where did he work in 2016?", "Halden Robotics"),
        ("engineer.pdf", "Does he know C++?", "Yes, my skills include C++."),
        ("engineer.pdf", "What did Kasimir study?", "M.Sc. Mechanical Engineering (2009 – 2014)"),
        ("engineer.pdf", "Which languages does he speak?", "Swedish, English, Yoruba"),
        ("two-columns.pdf", "Tell me about Ines", "I'm Ines Valdecote, Marketing Manager."),
        ("two-columns.pdf", "What are her skills?", "Brand strategy, SEO, Google Analytics and"),
        ("two-columns.pdf", "What did she do before Oatling?", "Brand Manager at Pickle & Finch"),
        ("resume.json", "What do you do?", "Pellucid Health (January 2021 – present)"),
        ("resume.json", "What was his previous job?", "Lanternfish Software"),
        ("resume.json", "Do you know C# and Rust?", "C#.\nMy profile does not mention Rust."),
        ("resume.json", "What is his GPA?", "3.7"),
        ("teacher.txt", "How do I reach you?", "benedek@thistlewood.example\n- Tel: 01632 960412"),
        ("teacher.txt", "How would you like to be contacted?", "benedek@thistlewood.example"),
        ("teacher.txt", "Where did you study?", "- BSc Chemistry, University of Saltmere (2012"),
    ],
)
def test_a_cv_answers_from_its_own_facts(name, question, expected):
    assert expected in said(name, question)


@pytest.mark.parametrize(
    ("name", "question"),
    [
        ("engineer.pdf", "Does he know C?"),
        ("resume.json", "Does Tobiah know Java?"),
        ("resume.json", "What are his salary expectations?"),
        ("teacher.txt", "What is your age?"),
        ("teacher.txt", "What skills do you lack?"),
        ("two-columns.pdf", "Has she worked at Google?"),
        ("nurse.md", "What is her GitHub?"),
        ("nurse.md", "Where would she like to live?"),
        ("teacher.txt", "What skills do you want to learn?"),
        ("engineer.pdf", "Does he have an MBA?"),
    ],
)
def test_what_a_cv_does_not_say_is_not_answered(name, question):
    assert said(name, question) is None


def test_a_like_word_is_not_taken_for_the_fact():
    facts = facts_in(
        "## Experience\n### Dev, Acme, Boston, MA (2019 - 2021)\nLed a team of six.\n"
        "## Education\n### Bachelor of Science, Saltmere (2018)\n"
        "## Languages\nEnglish, German (basic)\n## Interests\nFell running."
    )

    def found(question):
        finding = look_up(question, facts)
        return finding.statement.text if finding and finding.statement else ""

    assert "Saltmere" in found("Do you have a BSc?")
    assert found("Do you have a BA?") == found("Do you have a master's degree?") == ""
    assert found("Do you have management experience?").endswith("“Led a team of six.”")
    assert found("Who is your manager?") == ""
    assert found("Are you fluent in German?") == "My languages include German (basic)."


def test_referees_and_the_street_are_never_stored():
    assert "Oakhurst" not in text_of("teacher.txt")
    assert "Made-up Lane" not in text_of("resume.json")


@pytest.mark.parametrize("name", sorted(path.name for path in CVS.iterdir()))
def test_saving_a_text_unedited_changes_nothing(name):
    assert read_markdown(text_of(name)) == text_of(name)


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
    assert all(made.passages for each in TEMPLATES if (made := each.answer(facts)))


@pytest.mark.parametrize(
    ("asked", "curated", "differs"),
    [
        ("Where did you study?", "Where do you live?", True),
        ("Where did you study?", "What did you study?", True),
        ("Which university did you study at?", "Where did you study?", False),
        ("Do you know JavaScript?", "Do you know Java?", True),
        ("do you have experience with rust", "Do you have experience with Python?", True),
        ("Have you used Python?", "Do you have experience with Python?", False),
        ("Did you like Acme?", "Why did you leave Acme?", True),
        ("Did you leave Acme?", "Why did you leave Acme?", False),
        ("What did you do in 2020?", "What did you do in 2019?", True),
        ("Where will you be in 5 years?", "Where will you be in five years?", False),
        ("What don't you like about your job?", "What do you like about your job?", True),
        ("What is your greatest weakness?", "What is your greatest strength?", True),
    ],
)
def test_a_small_change_can_make_another_question(asked, curated, differs):
    assert asks_otherwise(asked, Pair(question=curated, answer="So."), lambda *_: 1) is differs


def test_an_answer_matches_by_its_opening_only_if_that_is_the_phrase_asked_about():
    notice = Pair(question="When can you start?", answer="My notice period is two months.")
    left = Pair(question="Why did you leave?", answer="I wanted to lead a team.")
    assert _answer_spells_out("What is your notice period?", notice)
    assert not _answer_spells_out("Who leads your team?", left)


def test_a_name_that_is_also_a_word_stays_a_word():
    assert to_second_person("Will you hire Will?", "Will Mark") == "Will you hire you?"
    assert to_second_person("Does Will mark essays?", "Will Stone") == "do you mark essays?"
    asked = "Which fields does Fields Consulting cover, and what's Ada's part?"
    assert to_second_person(asked, "Ada Fields").endswith(
        "fields does Fields Consulting cover, and what is your part?"
    )


def test_a_profile_in_prose_and_roles_under_one_employer():
    bio = facts_in("Jo Whit is a diver at the Selkie Institute. In her free time she fiddles.")
    [job], [hobbies] = templates_for("Where do you work?"), templates_for("Any hobbies?")
    assert bio.name == "Jo Whit"
    assert "Selkie" in job.answer(bio).text and "Selkie" not in hobbies.answer(bio).text
    roles = "## 💼 Work\n### Zephyr\n#### Dev\n1/8/2019 - 31/12/2021\n#### Lead\n_2022–now_"
    roles += "\n## Skills\nSQL"
    titles = [part.title for part in facts_in(read_markdown(roles)).entries("experience")]
    assert titles == ["Lead, Zephyr (2022–now)", "Dev, Zephyr (1/8/2019 - 31/12/2021)"]
