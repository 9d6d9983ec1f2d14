import csv
import io
import json
import threading

import openpyxl
import pytest

from core.engine.walk.grid_questions import topic_of
from core.errors import BadInput
from core.export.grid import as_csv, as_xlsx, ranks
from core.export.public import public_answer
from core.types import Question, ResearchQuestion, RowsFilled
from tests.library import write
from tests.researching import cells, columns_of, extracted, prompts, report, script, stage_of
from tests.servers.models import Scripted, prompt_of
from tests.workflows.research.conftest import LEASES


def values(result):
    return [[cell.value for cell in row.cells] for row in result.table]


def statuses(result):
    return [[cell.status for cell in row.cells] for row in result.table]


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("Which of these mention flood damage?", "flood damage"),
        ("Which ones mention the refund policy?", "refund policy"),
        ("which of my documents talk about “pets”", "pets"),
        ("Which contracts allow subletting?", "subletting"),
        ("Do any of these files mention asbestos?", "asbestos"),
        ("List all documents that refer to the merger.", "merger"),
        ("Compare the notice period in these", "notice period"),
        ("Please compare rent across the three leases.", "rent"),
        ("Compare these papers on sample size", "sample size"),
        ("Compare what these reports say about debt", "debt"),
        ("What does each document say about parking?", "parking"),
        ("For each paper, what was the sample size?", "sample size"),
        ("Which of these do not mention asbestos?", "asbestos"),
        ("Compare the rent in these and say which is cheapest", "rent"),
        ("Compare these leases", "Compare these leases"),
        ("For each policy holder, what is the excess?", None),
        ("Which of these rivers is longer, the Elbe or the Oder?", None),
        ("Which documents do I need for a visa?", None),
        ("Which document is older, Magna Carta or the Domesday Book?", None),
        ("Compare unemployment in Spain and Italy", None),
        ("What sources of funding does the NHS have?", None),
        ("How many minutes does the ferry take?", None),
        ("What policies reduce inflation?", None),
        ("What files does PostgreSQL keep in pg_wal?", None),
        ("Who designed the bridge?", None),
    ],
)
def test_with_no_model_a_question_for_every_document_is_told_by_examples(question, words):
    topic = topic_of(question)
    assert (topic and topic.words) == words


def test_with_no_model_a_cell_is_a_span_of_its_document(library):
    app = library()
    result = report(app, "Which of these mention pets or smoking?", collection="leases")
    assert [(row.document, row.found, row.finding) for row in result.table] == [
        ("north.md", True, "Pets are allowed in the yard."),
        ("picnic.md", False, "Nothing found."),
        ("south|[2].md", True, "Smoking is forbidden."),
    ]
    assert "| south\\|\\[2\\].md | “Smoking is forbidden.” [2] |" in result.text
    assert result.text.endswith("*Found in 2 of 3 documents.*")
    rents = report(app, "The sheds", collection="leases", columns=["monthly rent"])
    assert [value and value[:10] for [value] in values(rents)] == ["400 crowns", None, "650 crowns"]
    lacking = report(app, "Which do not mention rent?", collection="leases")
    assert "**Nothing on “rent” was found in:** picnic.md\n" in lacking.text
    assert "picnic" not in public_answer(lacking).text
    none = report(app, "Which of these mention asbestos?", collection="leases")
    assert (none.status, len(none.table)) == ("declined", 3)


def test_ask_points_to_the_grid(library):
    app = library()
    for text, points in (("Which of these mention pets?", True), ("Are pets allowed?", False)):
        answer = app.chat.ask(app.accounts.owner(), Question(text=text, collection="leases"))
        assert ("grid" in answer.notice_codes) == points


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"columns": [" ", ""]}, "this one has 0"),
        ({"columns": [f"Point {n}" for n in range(100)]}, "this one has 100"),
        ({"columns": ["x" * 301]}, "Column 1 has 301"),
        ({"columns": ["Rent"], "table": False}, "no table"),
        ({"columns": ["Rent"], "scope": "web"}, "scope"),
    ],
)
def test_a_grid_that_cannot_be_made_is_refused(library, asked, cause):
    with pytest.raises(BadInput, match=cause):
        report(library(), **asked)


def test_the_model_decides_on_a_grid_and_its_columns(library, model):
    script(model)
    app = library(**model.env())
    assert report(app, "Which of these mention pets?", collection="leases").table is None
    model.reply(json.dumps({"columns": ["Rent", "rent", "Pets"]}))
    result = report(app, "Was kosten die Schuppen?", collection="leases")
    assert result.columns == ["Rent", "Pets"] and "North shed" in prompts(model, "plan")[-1]


def test_a_cell_is_checked_against_its_own_document_alone(library, model):
    def row(request):
        if "Picnic" in prompt_of(request):
            return cells(None)
        rent = "The rent is 400 crowns a month."
        return cells((rent, "400 crowns"), (rent, "900 crowns"))

    script(model, row=row)
    app, asked = library(**model.env()), {"collection": "leases", "columns": ["Rent", "Deposit"]}
    result = report(app, **asked)
    assert statuses(result) == [["found"] * 2, ["not_stated", "not_read"], ["found"] * 2]
    assert [claim.verdict == "supported" for claim in result.claims] == [True, False, False, False]
    wrong = result.claims[result.table[2].cells[0].claims[0]]
    assert (result.text[wrong.start : wrong.end], wrong.verdict) == (
        "400 crowns [2]",
        "contradicted",
    )
    assert "650" in result.sources[1].passages[wrong.passages[0].index].text
    assert (len(model.calls), result.estimate.calls) == (3, 3)
    strict = report(app, **asked, strict=True)
    assert (strict.withheld, strict.text.count("400"), "900" in strict.text) == (3, 1, False)
    assert [row.found for row in strict.table] == [True, None, None]


def test_a_finding_is_never_dropped_by_its_wording(library, model):
    script(model, row=cells(("The supplier may not share any information.", "may not share")))
    result = report(library(**model.env()), collection="leases", columns=["Sharing"])
    assert values(result) == [["may not share"]] * 3


def test_the_judge_is_called_once_a_document(library, model):
    said = [(f"A tenant keeps {n} goats there.", f"{n} goats") for n in ("few", "some", "many")]
    script(model, row=cells(*said), other='{"claims": []}')
    app = library(**model.env(), CHECK_JUDGE="model")
    result = report(app, collection="leases", columns=["a", "b", "c"])
    assert len(model.calls) == result.estimate.calls == 6


def test_documents_that_were_not_read_are_not_called_empty(library, model):
    refused = Scripted("Refused.", status=400)
    script(model, row=lambda r: refused if "Picnic" in prompt_of(r) else extracted(r))
    asked = {"collection": "leases", "columns": ["Smoking"]}
    result = report(library(**model.env()), **asked)
    assert statuses(result) == [["not_stated"], ["not_read"], ["found"]]
    assert result.text.endswith("1 document could not be read.*")
    made = len(model.calls)
    result = report(library(**model.env(), RESEARCH_MAX_TOKENS="1000"), **asked)
    assert [row.found for row in result.table] == [None] * 3
    assert "RESEARCH_MAX_TOKENS" in result.notices[0] and len(model.calls) == made


def test_only_new_columns_and_new_or_changed_documents_are_paid_for(open_app, model, tmp_path):
    script(model)
    app = open_app(**model.env())
    owner = app.accounts.owner()
    files = {"north.md": LEASES["north.md"], "south.md": LEASES["south|[2].md"]}
    app.library.add(owner, [write(tmp_path, files)], "default")

    def paid_for(columns, text="The sheds", **more):
        before = len(model.calls)
        result = report(app, text, thread_id="sheds", columns=columns, **more)
        assert result.estimate.calls == len(model.calls) - before
        for row in result.table:
            for cell in (cell for cell in row.cells if cell.value):
                [span] = result.claims[cell.claims[0]].spans
                source = result.sources[span.n - 1]
                assert source.name == row.document
                assert cell.value in source.passages[span.index].text[span.start : span.end]
        return result, sorted(map(columns_of, model.calls[before:]))

    assert paid_for(["Rent"])[1] == [["Rent"]] * 2
    assert paid_for(["Pets", "rent"])[1] == [["Pets"]] * 2
    files |= {"east.md": "The rent is 90 crowns.", "south.md": "The rent is 700 crowns."}
    app.library.add(owner, [write(tmp_path, files)], "default")
    result, calls = paid_for(["Rent", "Pets"])
    assert calls == [["Rent", "Pets"]] * 2
    assert [rent for rent, _ in values(result)] == ["90 crowns", "400 crowns a month", "700 crowns"]
    assert len(paid_for(["Rent"], reuse=False)[1]) == len(paid_for(["Rent"], "In 1990")[1]) == 3

    app.library.remove(owner, ["east.md"], "default")
    app.erasing.purge(owner, ["east.md"])
    purged = app.chat.thread(owner, "sheds").turns[2].answer
    assert "90 crowns" not in purged.model_dump_json()
    assert "700" in purged.claims[purged.table[1].cells[0].claims[0]].text


def test_a_stopped_grid_keeps_its_rows_for_the_next_run(open_app, model, tmp_path):
    held = Scripted("{ }", hold=threading.Event(), hold_after=0)
    script(model, row=lambda r: held if "is 6 crowns" in prompt_of(r) else extracted(r))
    app = open_app(**model.env())
    owner, files = (
        app.accounts.owner(),
        {f"{n}.md": f"The toll is {n} crowns." for n in range(1, 7)},
    )
    app.library.add(owner, [write(tmp_path, files)], "default")
    app.start_worker()
    asked = ResearchQuestion(text="Tolls", columns=["Toll"], thread_id="tolls")
    job = app.research.start(owner, asked)
    next(event for event in app.chat.follow(owner, job) if isinstance(event, RowsFilled))
    app.chat.stop(owner, job)
    [turn] = app.chat.thread(owner, "tolls").turns
    assert values(turn.answer) == [[f"{n} crowns"] for n in range(1, 6)]
    assert app.research.estimate(owner, asked).calls == 1
    assert {stage_of(call) for call in model.calls} == {"row"}


@pytest.mark.parametrize(
    "rising",
    [
        ["9", "80", "1,200", "13 608", "about 3 million", "unclear"],
        ["-5%", "2.5%", "10%"],
        ["$900 million", "$1.2 billion in 2021", "$17,606 million"],
        ["10 days", "3 weeks", "2 months", "1 year"],
        ["9 December 2019", "2020-01-05", "March 2020", "1 April 2021"],
        ["Austria", "belgium", "Chile"],
    ],
)
def test_values_sort_as_what_they_are(rising):
    assert ranks([*rising[::-1], None]) == [*range(len(rising))[::-1], None]


def test_a_spreadsheet_has_the_quotations_and_no_formula(library, model):
    rent = "The rent is 400 crowns a month."
    script(model, row=cells((rent, "400"), (rent, "=1+1"), None, (rent, "5 March 2024")))
    columns = ["Rent", "=SUM(A1)", "Pets", "Day"]
    result = report(library(**model.env()), collection="leases", columns=columns)
    book = openpyxl.load_workbook(io.BytesIO(as_xlsx(result)))
    assert all(cell.data_type != "f" for sheet in book for row in sheet.rows for cell in row)
    head, north, *_ = book["Grid"].values
    assert (head[2], north[:4]) == ("=SUM(A1)", ("north.md", 400, "=1+1", "Does not say"))
    assert (north[4].year, north[4].month, north[4].day) == (2024, 3, 5)
    assert list(book["Evidence"].values)[1][:5] == ("north.md", "Rent", 400, "Supported", rent)
    north = next(csv.DictReader(io.StringIO(as_csv(result).decode("utf-8-sig"))))
    assert (north["Rent"], north["Rent: quotation"], north["'=SUM(A1)"]) == ("400", rent, "'=1+1")
    assert (north["Pets"], north["Pets: verdict"]) == ("", "not_stated")
