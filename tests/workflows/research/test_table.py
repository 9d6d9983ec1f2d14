import pytest

from core.errors import BadInput
from core.types import Claim
from core.workflows.research.table import states_something
from core.workflows.research.table_requests import table_request
from tests.researching import prompts, report, script
from tests.servers.models import Scripted, prompt_of


@pytest.mark.parametrize(
    ("question", "topic"),
    [
        ("Which of these mention flood damage?", "flood damage"),
        ("which of my documents talk about “pets”", "pets"),
        ("Which contracts allow subletting?", "allow subletting"),
        ("Do any of these files mention asbestos?", "asbestos"),
        ("List all documents that refer to the merger.", "the merger"),
        ("Compare the notice period in these", "the notice period"),
        ("Please compare rent across the three leases.", "rent"),
        ("Compare these papers on sample size", "sample size"),
        ("Compare what these reports say about debt", "debt"),
        ("What does each document say about parking?", "parking"),
        ("For each paper, what was the sample size?", "what was the sample size"),
        ("Which of these rivers is longer, the Elbe or the Oder?", None),
        ("Which documents do I need for a visa?", None),
        ("Which document is older, Magna Carta or the Domesday Book?", None),
        ("Compare unemployment in Spain and Italy", None),
        ("Which of these do not mention asbestos?", "asbestos"),
        ("Compare the rent in these and say which is cheapest", "the rent"),
        ("Compare these leases", "Compare these leases"),
        ("What sources of funding does the NHS have?", None),
        ("How many minutes does the ferry take?", None),
        ("What policies reduce inflation?", None),
        ("What files does PostgreSQL keep in pg_wal?", None),
        ("Who designed the bridge?", None),
    ],
)
def test_questions_across_a_library_are_told_by_their_wording(question, topic):
    request = table_request(question)
    assert (request and request.topic) == topic


@pytest.mark.parametrize(
    ("reply", "is_finding"),
    [
        ("The lease does not mention asbestos.", False),
        ("There is no mention of asbestos.", False),
        ("Asbestos is not explicitly mentioned in this document.", False),
        ("This report says nothing about asbestos.", False),
        ("It doesn't contain any information on asbestos.", False),
        ("No, it does not.", False),
        ("The roof does not contain asbestos.", True),
        ("The lease does not allow pets.", True),
        ("It does not state the rent, but the deposit is 900 crowns.", True),
    ],
)
def test_silence_is_no_finding(reply, is_finding):
    assert states_something(Claim(text=reply, citations=[1])) == is_finding


def test_with_no_model_every_document_gets_a_row(library):
    app = library()
    result = report(app, "Which of these mention pets or smoking?", collection="leases")
    assert [(row.document, row.found, row.finding) for row in result.table] == [
        ("north.md", True, "Pets are allowed in the yard."),
        ("picnic.md", False, "Nothing found."),
        ("south|[2].md", True, "Smoking is forbidden."),
    ]
    assert "| south\\|\\[2\\].md | “Smoking is forbidden.” [2] |" in result.text
    assert result.text.endswith("*Found in 2 of 3 documents.*")
    chosen = report(app, "Miete? rent", collection="leases", table=True, documents=["north.md"])
    assert [row.finding for row in chosen.table] == ["The rent is 400 crowns a month."]
    none = report(app, "Which of these mention asbestos?", collection="leases")
    assert (none.status, len(none.table)) == ("declined", 3)
    with pytest.raises(BadInput, match="scope"):
        report(app, scope="web", table=True)


def test_a_row_is_checked_against_its_own_document_alone(library, model):
    def row(request):
        if "Picnic" in prompt_of(request):
            return "No, the document does not mention rent [1]."
        return "Yes. The rent is 400 crowns a month [1]."

    script(model, row=row)
    app = library(**model.env())
    result = report(app, "Compare the rent in these", collection="leases")
    north, picnic, south = result.table
    verdicts = [[result.claims[i].verdict for i in each.claims] for each in (north, picnic, south)]
    assert verdicts == [["supported"], [], ["contradicted"]]
    wrong = result.claims[south.claims[0]]
    assert result.text[wrong.start : wrong.end] == "The rent is 400 crowns a month. [2]"
    assert "650" in result.sources[1].passages[wrong.passages[0].index].text
    assert result.text.endswith("in 1 of 3 documents. 1 finding did not pass the check.*")
    assert (len(model.calls), result.estimate.calls) == (3, 3)
    strict = report(app, "Compare the rent in these", collection="leases", strict=True)
    assert (strict.withheld, strict.text.count("400")) == (1, 1)
    assert [row.found for row in strict.table] == [True, False, None]


def test_documents_that_were_not_read_are_not_called_empty(library, model):
    refused = Scripted("Refused.", status=400)
    script(
        model, row=lambda r: refused if "Picnic" in prompt_of(r) else "Smoking is forbidden [1]."
    )
    result = report(library(**model.env()), "Which of these mention fire?", collection="leases")
    assert [row.found for row in result.table] == [True, None, True]
    assert result.text.endswith("1 document could not be read.*")
    capped = library(**model.env(), RESEARCH_MAX_TOKENS="1000")
    result = report(capped, "Which of these mention fire?", collection="leases")
    assert [row.found for row in result.table] == [None] * 3
    assert "RESEARCH_MAX_TOKENS" in result.notices[0]
    assert len(prompts(model, "row")) == 3
