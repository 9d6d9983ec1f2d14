"""Following leads through a small library, all of it fictional, with the real local models."""

from collections import namedtuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.config import parse_settings, read_environment
from core.encoders import embedder, pair_scorer
from core.retrieval.search import rank_pages
from core.types import Hit
from core.workflows.research.hops import follow_leads, trail_quotes
from core.workflows.research.links import mentions, names_in, subjects_of


def library(*passages):
    """Each passage is "title > heading: text"."""
    hits = []
    for passage in passages:
        label, _, text = passage.partition(": ")
        title, _, heading = label.partition(" > ")
        hits.append(Hit(name=title, title=title, heading=heading, text=text))
    return hits


NOVELISTS = library(
    "The Salt Orchard: The Salt Orchard is a novel by Ines Varga. It has 300 pages.",
    "Ines Varga: Ines Varga is a former nurse. She was born in Tolmouth.",
    "Tolmouth: Tolmouth is a market town. It lies on the river Esker.",
    "Orchard Tales: Orchard Tales is a novel whose author was born beside the river Wend.",
    "Salt Road: Salt Road is a novel. Its author was born in a town on the river Orme.",
    "Pike Hill: The author Dora Pike was born in Pike Hill, a town with no river.",
    "Bread: Rye bread is baked for two hours.",
)
THREE_STEPS = "Which river runs through the town where the author of The Salt Orchard was born?"
Lead = namedtuple("Lead", "query results")


@pytest.fixture(scope="module")
def given_settings():
    return parse_settings(read_environment(), complete=False)


@pytest.fixture(scope="module")
def scorer(given_settings):
    return pair_scorer(given_settings.rerank_model, given_settings.sourcebook_cache)


@pytest.fixture(scope="module")
def follow(given_settings, scorer):
    """A search gives three passages, so that the first cannot find the whole library."""
    encoder = embedder(given_settings)

    def run(question, passages, **caps):
        leads = []

        def search(query):
            hits = rank_pages(query, [passages], encoder, 3)
            leads.append(Lead(query, len(hits)))
            return hits

        return follow_leads(question, search, scorer, **caps), leads

    return run


def titles(hits):
    return [hit.title for hit in hits]


def test_names_lead_to_passages_that_one_search_misses(follow, scorer):
    alone, leads = follow(THREE_STEPS, NOVELISTS, most_searches=1)
    assert leads == [Lead(THREE_STEPS, 3)]
    assert "Tolmouth" not in titles(alone)
    hits, leads = follow(THREE_STEPS, NOVELISTS)
    assert len({lead.query for lead in leads}) == len(leads)
    assert "Bread" not in titles(hits)
    chain = [
        "The Salt Orchard is a novel by Ines Varga.",
        "She was born in Tolmouth.",
        "It lies on the river Esker.",
    ]
    quoted = [quote.text for quote in trail_quotes(THREE_STEPS, hits, scorer)]
    assert [text for text in quoted if text in chain] == chain


def test_the_caps_hold(follow):
    hits, leads = follow(THREE_STEPS, NOVELISTS, most_sources=2, most_searches=3)
    assert (len(hits), len(leads)) == (2, 3)


def test_a_question_of_one_step_gets_one_passage_quoted(follow, scorer):
    question = "How long is rye bread baked?"
    hits, _ = follow(question, NOVELISTS)
    assert hits[0].score > 0
    assert titles(quote.hit for quote in trail_quotes(question, hits, scorer)) == ["Bread"]


@pytest.mark.parametrize("passages", [NOVELISTS, []])
def test_nothing_relevant_ends_after_one_search(follow, scorer, passages):
    hits, leads = follow("How do I reset a router's password?", passages)
    assert (hits, len(leads)) == ([], 1)
    assert trail_quotes("Why?", hits, scorer) == []


def test_a_question_without_words_finds_nothing(follow):
    assert follow("???", NOVELISTS)[0] == []


def test_headings_lead_on_within_one_long_document(follow):
    manual = library(
        "manual.md > Routes: The night route to Skerrow is served by the Petrel.",
        "manual.md > Petrel: She was built in 1987 and carries 240 passengers.",
        "manual.md > Tickets: Passengers on the night route to Skerrow pay on board.",
        "manual.md > Safety: Many passengers ask how the boat on the night route is kept safe.",
        "manual.md > Fulmar: She was built in 2004 and carries 90 passengers.",
    )
    hits, _ = follow(
        "When was the boat on the night route to Skerrow built?", manual, most_sources=1
    )
    headings = [hit.heading for hit in hits if hit.heading in ("Petrel", "Fulmar")]
    assert headings[0] == "Petrel"


@pytest.mark.parametrize(
    ("question", "passages"),
    [
        (
            "Wo wurde die Autorin des Romans Salzgarten geboren?",
            [
                "Salzgarten: Salzgarten ist ein Roman, den die Autorin Ines Varga geschrieben hat.",
                "Ines Varga: Ines Varga wurde in Tolmund geboren und arbeitete dort als Pflegerin.",
                "Dora Pike: Dora Pike wurde in Ormstadt geboren und lebt dort noch heute.",
            ],
        ),
        (
            "小说盐园的作者出生在哪里？",
            [
                "盐园: 小说盐园的作者是林雨舟。",
                "林雨舟: 林雨舟出生在青石镇。",
                "周白鹭: 周白鹭出生在红叶村。",
            ],
        ),
    ],
    ids=["German", "Chinese"],
)
def test_titles_lead_on_in_other_languages(follow, question, passages):
    passages = library(*passages)
    hits, _ = follow(question, passages, most_sources=2)
    assert titles(hits) == titles(passages[:2])


@pytest.mark.parametrize(
    ("sentence", "names"),
    [
        (
            "In May, J. R. Élan's firm joined the Bank of Tolmouth.",
            ["J. R. Élan", "Bank of Tolmouth"],
        ),
        ("it logs “low tide” and sets `depth` or wal_level", ["low tide", "depth", "wal_level"]),
        ("他写了《盐园》。", ["盐园"]),
    ],
)
def test_names_are_found(sentence, names):
    assert names_in(sentence, "en") == names


def test_a_title_is_mentioned_without_its_ending_or_accents():
    [hit] = library("night_ferry.md > Fleet > Pétrel (boat): Built in 1987.")
    assert subjects_of(hit) == ["night ferry", "Pétrel"]
    assert mentions("The PETREL's deck", "Pétrel")
    assert not mentions("Two petrels", "Pétrel")


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.sampled_from([*'AÉa1 .\n"`《》盐_-&', " of ", "The ", "'s"])).map("".join))
def test_every_name_comes_from_its_sentence(sentence):
    assert all(
        " ".join(name.split()) in " ".join(sentence.split()) for name in names_in(sentence, "en")
    )
