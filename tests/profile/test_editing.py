"""Loading and editing, from the facade and the command line."""

import json
import os
import random
import subprocess
import sys

import pytest
from click.testing import CliRunner

from core.cli import profile as commands
from core.cli import run
from core.errors import Conflict, Forbidden, NotFound
from core.evals.datasets import rows_of
from core.types import User
from core.types.profile import UNKNOWN
from core.workflows.profile.agent import persona_of

CV = "# Ada Quill\n\nAnalyst\n\n## Skills\n\n{}\n\n## Education\n\nBA, Fenwick College, 2010"


def write_pairs(folder, pairs):
    lines = (json.dumps({"question": question, "answer": answer}) for question, answer in pairs)
    (folder / "golden-qa.jsonl").write_text("\n".join(lines))


def test_a_folder_replaces_the_last_and_keeps_what_the_owner_wrote(app, owner, open_app, tmp_path):
    edit, other = app.profile.edit, open_app().profile
    edit.load_sample(owner)
    (tmp_path / "cv.md").write_text(CV.format("Excel"))
    write_pairs(tmp_path, [("Can Ada swim?", "Like a fish.")])
    assert "notes.md" in edit.load(owner, str(tmp_path)).removed
    assert other.ask(owner, "Do you know Rust?").is_unknown
    assert other.ask(owner, "Are you able to swim?").answer == "Like a fish."
    assert len(edit.load(owner, str(tmp_path)).unchanged) == 2
    assert other.ask(owner, "Do you know Rust?").cached
    version = persona_of(other._snapshot(owner)).version

    edit.save_pair(owner, "Do you know Rust?", "A little.")
    assert other.unanswered(owner) == []
    assert persona_of(other._snapshot(owner)).version != version
    (tmp_path / "cv.md").write_text(CV.format("Excel, SQL"))
    (tmp_path / "golden-qa.jsonl").write_text("{broken")
    assert [each.name for each in edit.load(owner, str(tmp_path)).skipped] == ["golden-qa.jsonl"]
    assert other.ask(owner, "Do you know Rust?").answer == "A little."
    assert other.ask(owner, "Can you swim?").answer == "Like a fish."
    assert "SQL" in other.ask(owner, "What are your skills?").answer

    (tmp_path / "golden-qa.jsonl").unlink()
    assert edit.load(owner, str(tmp_path)).removed == ["golden-qa.jsonl"]
    [pair], [text] = other.overview(owner).pairs, other.overview(owner).texts
    with pytest.raises(Conflict):
        edit.save_pair(owner, "do you know rust", "A lot.")
    with pytest.raises(Conflict):
        edit.load_sample(owner)
    edit.save_pair(owner, "Do you know Zig?", "A lot.", pair.id)
    edit.save_text(owner, "me.md", CV.format("Abacus"), text.id)
    assert other.ask(owner, "Do you know Rust?").is_unknown
    assert other.ask(owner, "What are your skills?").answer == "My skills: Abacus."
    with pytest.raises(NotFound):
        edit.remove(owner, [pair.id])
    with pytest.raises(Forbidden):
        other.overview(User(owner.id, "guest", is_owner=False))


def test_a_file_uploaded_again_withdraws_what_it_no_longer_holds(app, owner):
    edit, swim = app.profile.edit, b"Q: Can you swim?\nA: Like a fish.\n"
    edit.upload(
        owner, [("faq.txt", swim + b"Q: Can you ski?\nA: Badly."), ("b.md", b"Q: Tea?\nA: No.")]
    )
    assert app.profile.ask(owner, "Can you ski?").answer == "Badly."
    edit.upload(owner, [("faq.txt", b"\x00\x01")])
    assert len(app.profile.overview(owner).pairs) == 3
    [added] = edit.upload(owner, [("faq.txt", swim + b"Q: Can you fly?\nA: TODO")]).added
    assert "Withdrawn" in added.notices[0]
    assert app.profile.ask(owner, "Can you ski?").is_unknown
    assert [p.question for p in app.profile.overview(owner).pairs] == ["Can you swim?", "Tea?"]


def test_of_two_cvs_only_the_later_answers_until_the_owner_chooses(app, owner):
    def cv(name, skill, year):
        text = f"{CV.format(skill)}\n\n## Experience\n\n### Clerk, Acme ({year} - present)"
        return name, text.encode()

    app.profile.edit.upload(owner, [cv("new.md", "Excel", 2024)])
    assert app.profile.edit.upload(owner, [cv("a.md", "Cobol", 2015)]).cvs == ["new.md", "a.md"]
    assert app.profile.ask(owner, "Do you know Cobol?").is_unknown
    app.profile.edit.remove(owner, [app.profile.overview(owner).cvs[0].id])
    assert app.profile.ask(owner, "What are your skills?").answer == "My skills: Cobol."


def test_the_owner_sees_each_reply_and_mends_it(app, owner):
    profile = app.profile
    profile.edit.save_text(owner, "cv.md", CV.format("Excel"))
    asked = ["What are your skills?", "How soon could you start?", "Any notice to give?", "Age?"]
    for question in asked:
        profile.ask(owner, question)
    profile.edit.save_pair(owner, "What is your notice period?", "A month.")
    assert [each.question for each in profile.unanswered(owner)] == ["Age?"]
    replies = [each.answer for each in reversed(profile.questions(owner))]
    assert replies == ["My skills: Excel.", "A month.", "A month.", None]
    profile.edit.mend(owner, asked[0], UNKNOWN)
    assert profile.ask(owner, asked[0]).is_unknown and len(profile.unanswered(owner)) == 1
    assert asked[0] not in profile.welcome(owner).suggestions
    profile.edit.mend(owner, asked[0], "Sums.")
    assert profile.ask(owner, "Tell me your skills").answer == "Sums."
    with pytest.raises(Conflict):
        profile.edit.mend(owner, asked[0], UNKNOWN)


def test_the_commands(env, tmp_path, monkeypatch, capsys):
    for name, value in env.items():
        monkeypatch.setenv(name, value)

    def command(*arguments):
        status = run(["profile", *arguments, "--json"])
        return status, [json.loads(line) for line in capsys.readouterr().out.splitlines()]

    (folder := tmp_path / "me").mkdir()
    write_pairs(folder, [("Can you swim?", "Like a fish.")])
    assert command("load", str(folder / "missing"))[0] == 2
    status, [report] = command("load", str(folder))
    assert (status, report["pairs"]) == (0, 1)
    batch = tmp_path / "questions.jsonl"
    batch.write_text('{"_id": 1, "question": "Do you swim?"}\n{"_id": 2, "question": "Your age?"}')
    status, lines = command("ask", "--batch", str(batch))
    assert status == 0
    assert [(x["_id"], x["strategy"]) for x in lines] == [(1, "golden-match"), (2, "template")]
    assert command("ask", "Your age?")[0] == 3
    assert command("ask", " ")[0] == 2
    assert command("unanswered")[1][0][0]["times"] == 1
    assert command("questions")[1][0][0]["answer"] is None
    assert command("publish") == (0, [{"published": True}])
    assert command("clear", "--yes")[0] == 0
    assert "no profile" in command("ask", "Can you swim?")[1][0]["answer"]


def whole_cv(year):
    job = f"## Experience\n\n### Analyst, Mills ({year} - present)\n\nKept the books."
    return f"# Ada Quill\n\nada@quill.example\n\n{job}\n\n## Skills\n\nSums"


def test_load_asks_which_cv_is_current_only_if_someone_can_answer(env, tmp_path, monkeypatch):
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    (folder := tmp_path / "me").mkdir()
    for year in (2019, 2023):
        (folder / f"{year}.md").write_text(whole_cv(year))

    def load(typed):
        result = CliRunner().invoke(commands.profile, ["load", str(folder), "--json"], typed)
        return json.loads(result.stdout.splitlines()[-1])

    assert load("")["cvs"] == ["2023.md", "2019.md"]
    monkeypatch.setattr(commands, "_is_typed", lambda _: True)
    assert load("other.md\n2019.md\n")["removed"] == ["2023.md"]


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
@pytest.mark.parametrize("is_typed", [True, False])
def test_publish_asks_a_person_but_not_a_script_on_their_terminal(app, owner, env, is_typed):
    app.profile.edit.save_text(owner, "cv.md", whole_cv(2019))
    ours, theirs = os.openpty()
    os.write(ours, b"n\n")
    done = subprocess.run(
        [sys.executable, "-m", "core", "profile", "publish"],
        env=os.environ | env,
        start_new_session=is_typed,
        timeout=120,
        **dict.fromkeys(("stdin", "stdout", "stderr"), theirs),
    )
    shown = os.read(ours, 10_000).decode()
    os.close(ours)
    os.close(theirs)
    assert "Visitors can get: ada@quill.example" in shown
    assert ("Publish these too?" in shown) == is_typed
    assert ("is public" in shown) == (done.returncode == 0) == (not is_typed)


def test_half_of_stackfaq(app, owner, shared, tmp_path):
    folder = shared / "data" / "faq" / "stackfaq"
    entries = rows_of(folder, "faq")
    loaded = {entry["_id"]: entry for entry in random.Random(0).sample(entries, len(entries))[::2]}
    write_pairs(tmp_path, [(entry["question"], entry["answer"]) for entry in loaded.values()])
    app.profile.edit.load(owner, str(tmp_path))
    right, wrong, false = [], [], []
    for query in rows_of(folder, "queries"):
        reply = app.profile.ask(owner, query["text"])
        if entry := loaded.get(query["faq_id"]):
            right.append(reply.answer.split() == entry["answer"].split())
            wrong.append(bool(reply.is_golden) and not right[-1])
        else:
            false.append(bool(reply.is_golden))
    assert sum(right) >= 0.8 * len(right)
    assert sum(wrong) <= 0.01 * len(wrong)
    assert sum(false) <= 0.05 * len(false)
