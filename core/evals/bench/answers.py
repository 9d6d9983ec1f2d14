"""Answers with no language model, on a set of questions with known answers."""

import time
from collections.abc import Sequence
from statistics import mean

from core.errors import BadInput
from core.evals.bench.run import Figures, Run
from core.evals.datasets import Case
from core.types import Answer, Question


def quality(run: Run) -> Figures:
    if not any(case.answers for case in run.cases):
        raise BadInput(f"{run.data} holds no questions with answers.")
    run.app.load_local_models()
    run.add(run.corpus, "whole")
    cases = run.sample(run.cases)
    began = time.perf_counter()
    pairs = list(zip(cases, _ask_all(run, cases, "whole"), strict=True))
    figures = {
        "questions": len(cases),
        "seconds_a_question": (time.perf_counter() - began) / len(cases),
        "longest_answer": max(len(a.text) for _, a in pairs if a.status == "answered"),
        "right": mean(
            float(answer.status == "answered" and any(text in answer.text for text in case.answers))
            for case, answer in pairs
            if case.answers
        ),
    }
    if declined := [float(answer.status == "declined") for c, answer in pairs if not c.answers]:
        figures["unanswerable_declined"] = mean(declined)
        figures["mean_of_both"] = (figures["right"] + mean(declined)) / 2
        return figures
    return figures | {"left_out_declined": _with_half_left_out(run, cases)}


def _with_half_left_out(run: Run, cases: Sequence[Case]) -> float:
    """Paragraphs of one article share a title, so whole subjects go missing."""
    titles = set(list(dict.fromkeys(row["title"] for row in run.corpus))[::2])
    kept = [row for row in run.corpus if row["title"] in titles]
    run.add(kept, "half")
    present = {row["_id"] for row in kept}
    absent = [case for case in cases if present.isdisjoint(case.gains)]
    declined = [answer.status == "declined" for answer in _ask_all(run, absent, "half")]
    return sum(declined) / max(len(declined), 1)


def _ask_all(run: Run, cases: Sequence[Case], collection: str) -> list[Answer]:
    answers = []
    for done, case in enumerate(cases, 1):
        answers.append(run.app.chat.ask(run.owner, Question(text=case.text, collection=collection)))
        run.progress("Asking", done, len(cases))
    return answers
