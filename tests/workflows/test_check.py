"""Saved checks: their sources, their runs, and what leaves with them."""

import json
import threading

import pytest

from core.config import ROOT
from core.errors import BadInput, Conflict, NotFound, PasswordNeeded, SourcebookError, Unreadable
from core.types import Question
from core.types.checks import Attached, CheckRequest
from tests.data.reading import traces
from tests.drafts import comments_in, word_file
from tests.library import BRIDGE, FERRY, stock
from tests.waiting import eventually

TRUE, FALSE = "The Aldmoor Bridge opened in 1932.", "Penguins nest on its towers."
FILES = [Attached("bridge.md", BRIDGE.encode())]
LOCKED = Attached("pension.pdf", (ROOT / "fixtures/documents/pension-statement.pdf").read_bytes())


def run(app, user, request):
    return app.checking.wait(user, app.checking.start(user, request))


def verdicts(report):
    return [claim.verdict for claim in report.claims]


def test_a_check_is_kept_run_again_exported_shared_and_deleted(app, owner):
    app.start_worker()
    memo = Attached("memo.docx", word_file(f"{TRUE} {FALSE}", "Its main span measures 140 metres."))
    pasted = "Sea otters hold hands. The zymurgist is never quoted."
    first = run(app, owner, CheckRequest(memo, [pasted], FILES))
    check_id = first.check_id
    assert [verdict == "supported" for verdict in verdicts(first)] == [True, False, False]
    assert first.claims[0].citations == [2]
    word = app.exports.thread(owner, check_id, "docx")
    _, (_, covered, said) = comments_in(word.data)
    assert covered == "Its main span measures 140 metres."
    assert "bridge.md: “Its main span measures 410 metres.”" in said

    link = app.sharing.share_thread(owner, check_id)
    app.chat.review(owner, app.checking.saved(owner, check_id).turn_id, 1)
    again = run(app, owner, CheckRequest(f"{FALSE} {TRUE}", check_id=check_id))
    assert [(c.citations, c.reviewed) for c in again.claims][1] == ([2], False)
    [listed] = app.checking.listing(owner)
    assert (listed.title, listed.claims, listed.doubts) == ("memo.docx", 2, 1)
    assert [each[1] for each in comments_in(app.exports.thread(owner, check_id, "word").data)] == [
        FALSE
    ]
    first_run = app.checking.thread(owner, check_id).turns[0].id
    assert comments_in(app.exports.thread(owner, check_id, "docx", first_run).data)[1][1] == covered

    token = link.path.rpartition("/")[2]
    page = app.sharing.page(token).decode()
    assert (link.kind, "410 metres" in page, "zymurgist" in page) == ("check", True, False)
    assert "language model" not in page
    app.sharing.update(owner, link.id)
    assert b"140 metres" not in app.sharing.page(token)
    with pytest.raises(BadInput, match="saved check"):
        app.chat.ask(owner, Question(text="Why?", thread_id=check_id))

    assert traces(app, ["zymurgist", "lindqvist", "penguins"])
    app.checking.delete(owner, check_id)
    assert traces(app, ["zymurgist", "lindqvist", "penguins"]) == set()
    assert app.context.db.rows("select from originals") == []


def test_a_comment_quotes_the_whole_row_of_a_pasted_table(app, owner):
    table = "| $ millions | 2025 | 2024 |\n|---|---|---|\n| Fares | 150 | 120 |\n| Tolls | 9 | 8 |"
    checked = app.checking.run(owner, CheckRequest("Fares were $120 million in 2025.", [table]))
    [(_, _, said)] = comments_in(app.checking.commented(*checked).data)
    assert said.startswith("Contradicted") and "Fares | 150 | 120" in said


def test_a_review_lasts_while_its_finding_does(app, owner):
    report, _ = app.checking.run(owner, CheckRequest(f"{TRUE}\n\n{FALSE}", [BRIDGE]), save=True)
    app.chat.review(owner, app.checking.saved(owner, report.check_id).turn_id, 1)
    edited = CheckRequest(f"{TRUE}\n\n{FALSE} It is pink.", check_id=report.check_id)
    app.checking.run(owner, edited)
    claims = app.checking.saved(owner, report.check_id).claims
    assert [claim.reviewed for claim in claims] == [False, True, False]


def test_a_sentence_is_checked_against_the_subject_that_the_draft_last_named(app, owner, tmp_path):
    report = "# {} annual report\n\nRevenue was ${} million in 2024. The firm has {} shops."
    files = {
        "norvik.md": report.format("Norvik", 120, 14),
        "tessaly.md": report.format("Tessaly", 340, 52),
        "ferry.md": FERRY,
    }
    stock(app, tmp_path, files)
    sentences = "Revenue was $120 million in 2024 [7]. The firm has 52 shops."
    aside = "Tessaly has 52 shops."
    draft = f"# Norvik\n\n{aside}\n\n{sentences}\n\n# Tessaly\n\n{sentences}"
    checked, _ = app.checking.run(owner, CheckRequest(draft, collection="default"))
    passed = [verdict == "supported" for verdict in verdicts(checked)]
    assert passed == [True, True, False, False, True]
    names = {source.n: source.name for source in checked.sources}
    assert [names[checked.claims[at].citations[0]] for at in (1, 4)] == ["norvik.md", "tessaly.md"]
    assert (checked.check_id, app.checking.listing(owner), "?" in checked.text) == (None, [], False)

    nothing, _ = app.checking.run(owner, CheckRequest(FALSE, collection="default"), save=True)
    assert (verdicts(nothing), nothing.sources) == (["unsupported"], [])
    assert b"Could not confirm" in app.exports.thread(owner, nothing.check_id, "html").data

    both = CheckRequest(f"{TRUE} Bicycles travel free of charge.", [BRIDGE], documents=["ferry.md"])
    checked, _ = app.checking.run(owner, both, save=True)
    assert [claim.citations for claim in checked.claims] == [[1], [2]]
    app.library.remove(owner, ["ferry.md"])
    with pytest.raises(NotFound, match=r"does not hold ferry\.md"):
        app.checking.run(owner, CheckRequest(check_id=checked.check_id))


def test_a_stopped_or_failed_run_leaves_the_finished_one(open_app, model):
    app = open_app(**model.env(), CHECK_JUDGE="model")
    app.start_worker()
    owner = app.accounts.owner()
    check_id = run(app, owner, CheckRequest(TRUE, files=FILES)).check_id
    model.reply("{}", hold=(release := threading.Event()))
    job = app.checking.start(owner, CheckRequest(FALSE, check_id=check_id))
    eventually(lambda: model.calls)
    with pytest.raises(Conflict):
        app.checking.start(owner, CheckRequest(check_id=check_id))
    app.chat.stop(owner, job)
    release.set()
    with pytest.raises(SourcebookError, match="You stopped this check"):
        app.checking.wait(owner, job)
    saved = app.checking.saved(owner, check_id)
    assert (verdicts(saved), saved.setup.draft, saved.job_id) == (["supported"], FALSE, None)

    with pytest.raises(PasswordNeeded, match=r"pension\.pdf"):
        run(app, owner, CheckRequest(TRUE, files=[LOCKED], check_id=check_id))
    assert TRUE[:-1].encode() in app.exports.thread(owner, check_id, "md").data
    # The file is not attached again, and its password is given only once.
    for password in ("heron-2291", None):
        again = run(app, owner, CheckRequest(password=password, check_id=check_id))
        assert [source.name for source in again.sources] == ["bridge.md", "pension.pdf"]
    fewer = run(app, owner, CheckRequest(kept_files=["bridge.md"], check_id=check_id))
    assert (len(fewer.sources), app.checking.saved(owner, check_id).error) == (1, None)


def test_the_judge_may_contradict_a_figure_that_code_passed_but_not_merely_doubt_it(
    open_app, model
):
    app = open_app(**model.env(), CHECK_JUDGE="model")
    table = (
        "| $ millions | 2025 | 2024 |\n|---|---|---|\n| Fares | 150 | 120 |\n| Freight | 9 | 8 |"
    )
    draft = "Fares were $150 million in 2025. Freight was $9 million in 2025."
    rulings = [
        {"id": 1, "verdict": "distorted", "quotes": ["Fares | 150 | 120"]},
        {"id": 2, "verdict": "unsupported"},
    ]
    model.reply(json.dumps({"claims": rulings}))
    claims = app.checking.check(app.accounts.owner(), draft, [table]).claims
    assert [(claim.verdict, claim.checked_by, claim.uncertain) for claim in claims] == [
        ("contradicted", "model", False),
        ("supported", "figures", False),
    ]


def test_a_bad_draft_is_refused_by_its_cause_and_nothing_is_kept(app, owner):
    app.start_worker()
    for draft, error, words in (
        (Attached("memo.docx", word_file(TRUE)[:900]), Unreadable, "memo.docx: .*damaged"),
        (Attached("memo.docx", word_file()), Unreadable, "holds no text"),
        (Attached("memo.pdf", b""), Unreadable, "is empty"),
        (Attached("memo.md", b" \n"), BadInput, "no text"),
        (LOCKED, PasswordNeeded, "password"),
        (Attached("memo.docx", word_file(*[TRUE] * 301)), BadInput, "301 claims"),
        (Attached("memo.docx", bytes(21 * 2**20)), BadInput, "larger than 20 MB"),
        ("word " * 20_001, BadInput, "100,000 characters"),
    ):
        with pytest.raises(error, match=words):
            app.checking.start(owner, CheckRequest(draft, files=FILES))
    for collection, error in (("default", BadInput), ("nowhere", NotFound)):
        with pytest.raises(error, match=collection):
            app.checking.start(owner, CheckRequest(TRUE, collection=collection))
    assert (app.chat.threads(owner), app.context.db.rows("select from originals")) == ([], [])
