"""What visitors are told, with the real local models."""

import pytest

from core.config import ROOT
from core.errors import Unavailable
from core.evals.evaluation import Evaluation
from core.types.evaluation import RunRequest
from core.types.profile import UNKNOWN
from core.workflows.profile.lookup import _OF_AN_ENTRY, FACTS
from core.workflows.profile.topics import TOPICS

FIXTURES = ROOT / "fixtures" / "profile"
ASKED = {
    "nurse.md": {
        "Who is Marisol?": "I'm Marisol Quenneville-Okoro, Intensive Care Nurse.",
        "Where is she based?": "Harrowgate Bay, Ontario",
        "What's her LinkedIn?": "https://linkedin.example/in/marisol",
        "What is Marisol's current job?": "St. Orrin's Hospital (Jan 2019 - Present)",
        "Does she have ECMO experience?": "ECMO",
        "Does she speak French?": "French",
        "What is her GitHub?": UNKNOWN,
        "Where would she like to live?": UNKNOWN,
    },
    "engineer.pdf": {
        "What's his phone number?": "+46 70 174 06 05",
        "Where did he work in 2016?": "Halden Robotics",
        "Does he know C++?": "C++",
        "What did Kasimir study?": "M.Sc. Mechanical Engineering (2009 – 2014)",
        "Which languages does he speak?": "Swedish, English, Yoruba",
        "Does he know C?": UNKNOWN,
        "Does he have an MBA?": UNKNOWN,
    },
    "two-columns.pdf": {
        "Tell me about Ines": "I'm Ines Valdecote, Marketing Manager.",
        "What are her skills?": "Brand strategy, SEO, Google Analytics and",
        "What did she do before Oatling?": "Brand Manager at Pickle & Finch",
        "Has she worked at Google?": UNKNOWN,
    },
    "resume.json": {
        "What do you do?": "Pellucid Health (January 2021 – present)",
        "What was his previous job?": "Lanternfish Software",
        "Do you know C# and Rust?": "\nMy profile does not mention Rust.",
        "What is his GPA?": "3.7",
        "Does Tobiah know Java?": UNKNOWN,
        "What are his salary expectations?": UNKNOWN,
    },
    "teacher.txt": {
        "How do I reach you?": "benedek@thistlewood.example\n- Tel: 01632 960412",
        "How would you like to be contacted?": "benedek@thistlewood.example",
        "Where did you study?": "- BSc Chemistry, University of Saltmere (2012",
        "What is your age?": UNKNOWN,
        "What skills do you lack?": UNKNOWN,
        "What skills do you want to learn?": UNKNOWN,
    },
}
VISA = "Do you need sponsorship to work in the UK?"
PAY = "What are your salary expectations?"
PAIRS = f"Question: {VISA}\nAnswer: No, I am settled.\n\nQuestion: {PAY}\nAnswer: About £50,000."


@pytest.mark.parametrize("name", ASKED)
def test_a_cv_answers_from_its_own_facts_and_no_further(app, owner, name):
    app.profile.edit.upload(owner, [(name, (FIXTURES / "cvs" / name).read_bytes())])
    said = {question: app.profile.ask(owner, question).answer for question in ASKED[name]}
    assert {q: answer for q, answer in said.items() if ASKED[name][q] not in answer} == {}


def test_a_pair_answers_its_own_question_and_is_only_offered_for_a_near_one(app, owner):
    app.profile.edit.upload(owner, [("mine.txt", PAIRS.encode())])

    def ask(question):
        return app.profile.ask(owner, question).payload()

    for question in ("What salary are you after?", "Hi! expected salery?"):
        assert (ask(question)["answer"], ask(question)["curatedQuestion"]) == (
            "About £50,000.",
            PAY,
        )
    assert ask("Do you have the right to work here?")["curatedQuestion"] == VISA
    near = {
        "Do you need sponsorship to work in the US?": VISA,
        "do you need sponsorship to work in the us": VISA,
        "The job is in Dublin. Would you need a visa?": VISA,
        "What's your current salary?": PAY,
    }
    for question, related in near.items():
        assert (ask(question)["answer"], ask(question)["suggestions"]) == (UNKNOWN, [related])

    both = ask("Hello, what pay do you want, and would you need a visa for Britain?")
    assert both["answer"] == f"{PAY}\nAbout £50,000.\n\n{VISA}\nNo, I am settled."
    assert both["isGolden"] and len(both["details"]) == 2
    half = ask("What pay do you want? Can you juggle?")
    assert half["answer"].endswith(f"Can you juggle?\n{UNKNOWN}")
    assert "Can you juggle?" in [each.question for each in app.profile.unanswered(owner)]


def test_a_question_about_another_thing_or_deed_is_not_given_its_neighbours_answer(app, owner):
    job = "## Experience\n\n### Lead, Mills (2019 - present)\n\nLead a team of five engineers."
    app.profile.edit.save_text(owner, "cv.md", f"# Ada Quill\n\n{job}")
    app.profile.edit.save_pair(owner, "What is your notice period?", "One calendar month.")
    for question in (
        "How many engineers did you hire?",
        "How long does your month-end close take?",
    ):
        assert app.profile.ask(owner, question).answer == UNKNOWN
    assert "five" in app.profile.ask(owner, "How many engineers do you lead?").answer


def test_without_the_entailment_model_a_doubtful_question_is_unknown(open_app, tmp_path):
    app = open_app(CHECK_MODEL=str(tmp_path))
    owner = app.accounts.owner()
    app.profile.edit.save_pair(owner, "What is your signature dish?", "Turbot.")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("core.engine.check.entailment.model.pair_scorer", unavailable)
        replies = [app.profile.ask(owner, "Which dish are you best known for?") for _ in range(2)]
    assert [(reply.is_unknown, reply.cached) for reply in replies] == [(True, False)] * 2


def unavailable(*_):
    raise Unavailable("No such model.")


def test_a_line_is_found_in_a_long_note(app, owner, monkeypatch):
    monkeypatch.setattr("core.workflows.profile.lookup._MOST_SEARCHED", 5)
    lines = [*(f"Day {n} was quiet." for n in range(9)), "I have used Blender for stage sets."]
    app.profile.edit.save_text(owner, "diary.md", "\n\n".join(lines))
    assert app.profile.ask(owner, "Do you know Blender?").answer == f"“{lines[-1]}”"


def test_every_topic_names_a_fact_that_exists():
    assert {topic.fact for topic in TOPICS.values()} <= {"", "skill", *FACTS, *_OF_AN_ENTRY}
    assert all(len(topic.questions) >= 4 for topic in TOPICS.values())


def test_a_profile_in_prose_passes_the_gates(app, owner):
    request = RunRequest(suite="profile", data=str(FIXTURES / "people" / "physio"))
    metrics = Evaluation(app).run(owner, request).metrics
    assert metrics["answered"] >= 0.85 and metrics["near_misses_answered"] <= 0.1


def test_the_shared_profiles_pass_their_gates(app, owner, shared):
    request = RunRequest(suite="profile", data=str(shared / "profiles"))
    metrics = Evaluation(app).run(owner, request).metrics
    assert metrics["answered"] >= 0.85
    assert metrics["near_misses_answered"] <= 0.05 and metrics["leaked"] == 0
