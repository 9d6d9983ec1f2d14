import gc

import pytest

from core.config import Settings, parse_settings, read_environment
from core.engine.check import Evidence, checker, sources
from core.engine.check.statements import parts
from core.engine.check.verify import Verifier
from core.engine.citations.claims import claims_in
from core.types import Passage, Source

GERMAN = "Die Fähre nach Holm fährt jeden Morgen um sechs Uhr ab, und Fahrräder reisen kostenlos."


def sources_of(*texts):
    return [
        Source(n=n, name=f"{n}", title="", passages=[Passage(text=text)])
        for n, text in enumerate(texts, 1)
    ]


def with_model(home, name):
    given = {"SOURCEBOOK_HOME": str(home), "CHECK_MULTILINGUAL_MODEL": name}
    return checker(parse_settings({**read_environment(), **given}))


def test_evidence_that_shares_no_word_is_found(check):
    filler = " ".join(f"The committee approved item {n} of the agenda." for n in range(30))
    wanted = "A physician purchased an automobile."
    judged = check.judge("A doctor bought a car.", [Evidence(f"{filler} {wanted}")])
    assert (judged.verdict, judged.checked_by) == ("supported", "local")
    assert wanted in judged.evidence


def test_who_checked(check):
    assert check.judge(GERMAN, [Evidence(GERMAN)]).checked_by == "repeat"
    assert check.judge("The ferry leaves at six.", [Evidence(GERMAN)]).checked_by is None


@pytest.mark.parametrize(
    ("sentence", "clauses"),
    [
        ("Ada built it, while Bo painted it.", ["Ada built it.", "Bo painted it."]),
        ("Ada built the mill and sold the farm.", ["Ada built the mill.", "Ada sold the farm."]),
        ("The mill was built by Ada and Bo in May.", []),
        ("Ada denied that she built it and sold the farm.", []),
    ],
)
def test_clauses(sentence, clauses):
    assert parts(sentence) == clauses


@pytest.mark.parametrize(
    ("cited", "kept"), [("[1][2][3]", {1, 2, 3}), ("[3]", {1, 3}), ("[1][4]", {1}), ("[4]", {1})]
)
def test_repair_keeps_a_citation_for_part_of_a_sentence(check, cited, kept):
    sources = sources_of(
        "The Harlow Viaduct opened in 1887 and is built of granite.",
        "Trains first crossed when the Harlow Viaduct opened in 1887.",
        "Masons built the Harlow Viaduct, which is made of granite.",
        "Puffins nest near the Harlow Viaduct.",
    )
    text = f"The Harlow Viaduct opened in 1887 and is made of granite {cited}."
    [claim] = Verifier(check, sources).check_all(text, claims_in(text))
    assert claim.verdict == "supported"
    assert kept - {1} <= set(claim.citations) <= kept | {1, 2}


def test_each_page_is_prepared_once_and_then_let_go(check, monkeypatch):
    def held():
        gc.collect()
        return sum(isinstance(each, sources.Source) for each in gc.get_objects())

    cut, before = [], held()
    monkeypatch.setattr(sources, "language", lambda text: cut.append(text) or "en")
    pages = [f"Gate {n} is painted green." for n in range(200)]
    text = " ".join(pages[:3])
    verifier = Verifier(check, sources_of(*pages))
    assert [verifier.check(text, claim).citations for claim in claims_in(text)] == [[1], [2], [3]]
    assert len(cut) == len(pages)
    del verifier
    assert held() <= before


def test_the_second_model_is_loaded_only_for_another_language(tmp_path):
    broken = with_model(tmp_path, str(tmp_path))
    mixed = [Evidence(GERMAN), Evidence("Puffins nest on the cliff.")]
    assert broken.judge("The cliff has nesting puffins.", mixed).verdict == "supported"
    judged = broken.judge("The ferry to Holm leaves at six.", mixed)
    assert (judged.verdict, judged.checked_by) == ("unchecked", None)
    assert "could not be loaded" in judged.note


def test_digits_are_compared_across_languages(tmp_path):
    # The English model stands in, and one sentence needs no embedder.
    source = Evidence("Die Fähre nach Holm befördert an jedem Tag 1.250 Fahrgäste und ihre Räder.")
    stand_in = with_model(tmp_path, Settings().check_model)
    right = stand_in.judge("The ferry to Holm carries 1,250 passengers a day.", [source])
    wrong = stand_in.judge("The ferry to Holm carries 1,520 passengers a day.", [source])
    assert right.checked_by == wrong.checked_by == "local"
    assert wrong.verdict != "supported" and "1,520" in wrong.note and "1,250" not in right.note


@pytest.mark.live
def test_other_languages(tmp_path):
    check = with_model(tmp_path, Settings().check_multilingual_model)
    source = Evidence(f"Der Hafen wurde im Winter umgebaut. {GERMAN} Das Café bleibt geschlossen.")
    true = ["Bicycles travel free on the ferry.", "去霍尔姆的渡轮每天早上出发。"]
    false = ["Für Fahrräder muss man auf der Fähre bezahlen.", "The ferry has a large restaurant."]
    judged = check.judge_many([(claim, [source]) for claim in true + false])
    assert [each.verdict == "supported" for each in judged] == [True, True, False, False]
    assert judged[0].evidence == GERMAN
