import re

from core.workflows.ask import summary
from tests.library import ask, stock
from tests.servers.models import prompt_of

DAYS = 90
VOYAGE = "\n\n".join(
    f"On day {n} the crew charted R{n}X. " + "Calm sea. " * 70 for n in range(DAYS)
)


def test_notes_are_condensed_in_rounds_until_every_part_reaches_the_writer(
    open_app, model, tmp_path, monkeypatch
):
    app = open_app(**model.env(), LLM_CONTEXT_WINDOW="2048")
    stock(app, tmp_path, {"voyage.txt": VOYAGE})

    def notes(request):
        reefs = dict.fromkeys(re.findall(r"R\d+X", prompt_of(request)))
        return " ".join(reefs) + " were charted [1]." + " The sea was calm." * 20

    model.responder = notes
    answer = ask(app, "Summarise this document")
    assert answer.status == "answered"
    assert sum("Calm sea." in prompt_of(call) for call in model.calls) > 24
    assert all(f"R{n}X" in prompt_of(model.calls[-1]) for n in range(DAYS))

    calls = len(model.calls)
    monkeypatch.setattr(summary, "MOST_PARTS", 3)
    assert "at most 3" in ask(app, "Summarise this document").error
    assert len(model.calls) == calls


def test_documents_left_out_of_a_summary_are_reported(app, tmp_path, monkeypatch):
    monkeypatch.setattr(summary, "_MOST_DOCUMENTS", 2)
    stock(app, tmp_path, {f"{n}.txt": f"Reef {n} lies north of the bay." for n in range(3)})
    assert "Only 2 of the 3 documents" in " ".join(ask(app, "Summarise these documents").notices)
