"""Other people's details never reach a visitor, and the owner is shown their own."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.types.profile import Pair, ProfileText
from core.workflows.profile import editing
from core.workflows.profile.facts import Facts
from core.workflows.profile.privacy import ASK_ME, details_in, public_answer, without_others
from core.workflows.profile.reading import read_file, read_markdown
from tests.servers.models import prompt_of

CV = """# Ada Quill

Analyst | ada@quill.example | 07700 900111

## Experience

### Analyst, Fenwick Mills (01.2019-03.2021)

Kept the reference data for 1 200 000 orders.

## Skills

Python, SQL, Excel, Tableau
"""
THEIRS = ("Thistlewick", "900871", "gideon")
REFEREES = [
    "References: Gideon Thistlewick, Director, gideon@mills.example, 07700 900871",
    "Referee 1 - Gideon Thistlewick\n\nDirector, Fenwick Mills\n\n07700 900871",
    "## Professional references\n\n### Gideon Thistlewick\n\nHe managed me for years.",
    "**Referees**\n\nGideon Thistlewick\n\nTel: 07700 900871",
    "## People to ask\n\nGideon Thistlewick\n\nDirector\n\nFenwick Mills\n\ngideon@mills.example",
    "## Contact\n\nGideon Thistlewick, Director, +44 7700 900871",
    "Gideon Thistlewick (Director) 07700 900871",
    "Gideon Thistlewick\n\n07700 900871",
    "My old boss Gideon Thistlewick can tell you about me: 07700 900871.",
    "Gideon Thistlewick will gladly give a reference.",
    "| Name | Phone |\n|---|---|\n| Gideon Thistlewick | 07700 900871 |",
    "## References\n\nGideon Thistlewick\n\nPosition: Director\n\nContact: 07700 900871",
    "## References\n\nGideon Thistlewick, Director",
    "## People who know my work\n\nGideon Thistlewick, Managing Director, Fenwick Mills",
    "## Who to ask\n\n### Gideon Thistlewick\n\nHead of Finance\n\nFenwick Mills",
    "## Contacts\n\nDr Gideon Thistlewick (former line manager)",
    "| Name | Job title |\n|---|---|\n| Gideon Thistlewick | Director |",
    "| Referee | Role |\n|---|---|\n| Gideon Thistlewick | Analyst |",
]


@pytest.mark.parametrize("referee", REFEREES)
def test_a_referee_is_left_out_under_any_heading_or_none(referee):
    read = read_markdown(f"{CV}\n{referee}\n\n## Interests\n\nChess")
    assert [each for each in THEIRS if each in read.text] == []
    assert "Left out" in read.notices[-1]
    for own in ("ada@quill.example", "07700 900111", "1 200 000", "Tableau", "Chess", "03.2021"):
        assert own in read.text


def test_ones_own_details_stay_wherever_they_are():
    text = f"{CV}\nWrite to ada.q@work.example\n\n## Notes\n\nYou can ring me on 020 7946 0011."
    assert read_markdown(text).notices == []


def test_ones_own_posts_are_not_taken_for_referees():
    posts = "Harbour Rowing Club, President\n\nOpen Doors, Director, 2019 - 2021"
    assert read_markdown(f"{CV}\n## Other roles\n\n{posts}").notices == []


def test_a_referees_own_headings_do_not_end_the_references():
    text = f"{CV}\n## References\n\n### Gideon Thistlewick\n\n#### Contact\n\n07700 900871"
    assert without_others(text)[0] == CV.strip()


@pytest.mark.parametrize(
    ("question", "answer", "shown"),
    [
        ("Who are your referees?", "Gideon Thistlewick, Director.", ASK_ME),
        ("References?", "Yes. Gideon Thistlewick knows me. 07700 900871.", "Yes."),
        ("Who knows you?", "Try Gideon Thistlewick on 07700 900871.", ASK_ME),
        ("Do you have references?", "Yes, two at Fenwick Mills.", None),
        ("Your number?", "Ring me in New York on (306) 555-0119.", None),
        ("How do I reference a cell?", "Google Sheets has a function for it.", None),
    ],
)
def test_a_curated_answer_loses_its_referees_and_no_more(question, answer, shown):
    assert public_answer(Pair(question=question, answer=answer), "Ada Quill") == (shown or answer)


@pytest.mark.parametrize("name", ["references.md", "Ada Quill referees 2024.docx"])
def test_a_file_of_referees_is_withheld_whole(name):
    texts = {"cv with references.md": CV, name: "Gideon Thistlewick\n\nAnalyst"}
    facts = Facts([ProfileText(id=1, name=name, text=text) for name, text in texts.items()])
    assert [text.text for text in facts.texts] == [CV, ""]


@pytest.mark.parametrize("rest", [{"basics": {"name": "Ada Quill"}}, {"name": "Ada Quill"}])
def test_a_json_files_references_are_left_out(rest):
    referees = [{"name": "Gideon Thistlewick", "reference": "Ada is good."}]
    read = read_file("me.json", json.dumps(rest | {"references": referees}).encode())
    assert "Ada Quill" in read.text and "Thistlewick" not in read.text


def test_details_are_found_and_figures_are_not():
    text = "12 High Street, Hauptstraße 5, (306) 555-0119, a@b.example. 2014 - 2017, £1,200,000"
    found = [detail for _, detail in details_in(text)]
    assert found == ["a@b.example", "(306) 555-0119", "12 High Street", "Hauptstraße 5"]


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([*CV.split("\n"), *REFEREES, "#", "## ", "x"]), max_size=12))
def test_nothing_is_made_up_and_what_is_withheld_is_named(lines):
    text = "\n".join(lines)
    shown, withheld = without_others(text)
    assert all(line in text for line in [*shown.split("\n"), *withheld])
    assert bool(withheld) == (shown != text)


def test_a_referee_in_a_text_stored_earlier_or_in_a_pair_comes_out_on_no_path(open_app, xai):
    app = open_app()
    owner = app.accounts.owner()
    stored = {"cv.md": f"{CV}\n{REFEREES[0]}"}
    editing.change(app.context.db, app.profile.edit.collection(owner), "page", stored, [])
    answer = "Yes, two. Try Gideon Thistlewick on 07700 900871. Or ring me on 020 7946 0011."
    app.profile.edit.save_pair(owner, "Do you have references?", answer)
    overview = app.profile.overview(owner)
    assert overview.withheld == [REFEREES[0]]
    exposed = [each.text for each in overview.exposed]
    assert exposed == ["ada@quill.example", "07700 900111", "020 7946 0011"]

    xai.responder = lambda _: "My referee is Gideon Thistlewick, 07700 900871."
    xai.chunks = [(f"Python, SQL\n{REFEREES[0]}", 0.9), (REFEREES[6], 0.8)]
    xai.chunks += [("Question: Who are your referees?\nAnswer: Gideon Thistlewick.", 0.7)]
    paths = [{}, {"OLLAMA_BASE_URL": xai.url}, xai.xai_env()]
    for env in [*paths, xai.xai_env() | {"XAI_PROFILE_COLLECTION": "c1"}]:
        profile = open_app(**env).profile
        for question in (
            "What are your skills?",
            "Do you have references?",
            "Who is the director?",
            "Who are your referees?",
        ):
            shown = profile.ask(owner, question, checked=False).model_dump_json()
            assert [each for each in THEIRS if each in shown] == [], (env, question)
    assert xai.calls and not any("900871" in prompt_of(call) for call in xai.calls)
