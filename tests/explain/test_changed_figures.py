"""How often the local veto is right, with a judge that approves everything."""

import json
import random
from collections import Counter

import pytest

from core.config import ROOT
from core.jobs.steps import DirectSteps
from core.text.sentences import split_sentences
from core.types.explain import ExplainConfig
from core.workflows.explain.job import ExplainJob
from core.workflows.explain.sentences import sentences_of
from core.workflows.explain.shapes import Dossier, Draft
from core.workflows.explain.waves import run_wave
from tests.explain.changes import changed_figures
from tests.explain.scripted import FIXTURES


def rows(path):
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]


@pytest.fixture
def measure(app, script):
    """For (source, true sentences): the shares of true ones rejected, and of changed ones."""

    def rejected(source, sentences):
        draft = Draft(title="", sections=[], takeaways=sentences, limitations=[])
        config = ExplainConfig(levels=["beginner"])
        tools = ExplainJob(app.context).tools(app.explaining.paste(source), config, DirectSteps())
        _, dossier = run_wave("qa_a_complete", Dossier(drafts={"beginner": draft}), tools)
        failed = [claim for claim in dossier.claims["beginner"] if claim.fails]
        # What the script's own choice of evidence spoils is not the veto's doing.
        vetoed = {claim.number for claim in failed if not claim.reason.startswith("The judge")}
        return {draft.takeaways[s.block - 1] for s in sentences_of(draft) if s.number in vetoed}

    def run(cases):
        chance, made, caught = random.Random(0), Counter(), Counter()
        for source, true in (case for case in cases if case[1]):
            changes = [
                (kind, text)
                for sentence in true
                for kind, text in changed_figures(sentence, source, chance).items()
            ]
            failed = rejected(source, [*true, *(text for _, text in changes)])
            if wrongly := failed & set(true):
                print(*wrongly, sep="\n")
            for kind, text in [*(("true", sentence) for sentence in true), *changes]:
                made[kind] += 1
                caught[kind] += text in failed
        print(*(f"\n{kind}: {caught[kind]} of {made[kind]} rejected" for kind in sorted(made)))
        alarms = caught.pop("true") / made.pop("true")
        print(f"all changed: {caught.total()} of {made.total()} rejected")
        return alarms, caught.total() / made.total(), made

    return run


@pytest.mark.parametrize("every", [5, pytest.param(1, marks=pytest.mark.live)])
def test_seeded_changed_figures_are_rejected_and_their_originals_pass(measure, every):
    """A fifth of the sentences, or with --live all. No language model is needed."""
    cases = rows(ROOT / "fixtures" / "claims" / "paraphrases.jsonl")
    cases += rows(FIXTURES / "dense.jsonl")
    alarms, caught, kinds = measure(
        (row["text"], row["paraphrases"][index % every :: every]) for index, row in enumerate(cases)
    )
    assert caught >= 0.95 and alarms <= 0.04
    assert len(kinds) >= 10 and kinds["from the source"] >= 10


@pytest.mark.live
def test_the_same_on_news_that_teachers_rewrote_for_beginners(measure, shared):
    """Every fourth article, none of them among those that the rules were tuned on."""
    articles = rows(shared / "data" / "levels" / "onestop.jsonl")[2::4]
    alarms, caught, _ = measure(
        (row["advanced"], split_sentences(row["elementary"])) for row in articles
    )
    assert caught >= 0.95 and alarms <= 0.04
