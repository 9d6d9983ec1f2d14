"""Times the claim check beside the same model in plain sentence-transformers."""

import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from core.config import Settings
from core.encoders.files import has_weights, revision_of
from core.engine.check import Case, Checker, Evidence, Judgement, checker
from core.engine.check.entailment.model import chances_from
from core.evals.claims import Labelled, read_claims, sample, score
from core.evals.claims_changes import paraphrases
from core.types import Progress, no_progress

_ANSWER_SENTENCES = 10
_WARM_UP = ("The ferry leaves at six.", "A boat sails in the morning.")


def measure_speed(
    settings: Settings, data: Path, size: int = 200, progress: Progress = no_progress
) -> dict[str, float]:
    """Both sides start loaded, with nothing cached, and use every core."""
    rows = sample(read_claims(data), size)
    ours = Checker(settings.check_model, settings.sourcebook_cache, checker(settings).parameters)
    ours.load()
    ours.judge(_WARM_UP[1], [Evidence(_WARM_UP[0])])

    progress("Timing the claim check", 0, 2)
    started = time.perf_counter()
    judged = ours.judge_many([row.case for row in rows])
    our_seconds = time.perf_counter() - started

    # Reworded sentences, each with the paragraph that it cites: none is settled by a quotation.
    answer = [Case(each.true, [Evidence(each.source)]) for each in paraphrases()]
    started = time.perf_counter()
    ours.judge_many(answer[::4][:_ANSWER_SENTENCES])
    answer_seconds = time.perf_counter() - started

    progress("Timing the claim check", 1, 2)
    plain_seconds, plain_scores = _plain(settings.check_model, rows)
    return {
        "claims": len(rows),
        "claims_per_second": len(rows) / our_seconds,
        "plain_claims_per_second": len(rows) / plain_seconds,
        "speed_ratio": plain_seconds / our_seconds,
        "balanced_accuracy": score(rows, judged)["balanced_accuracy"],
        "plain_balanced_accuracy": _accuracy(rows, plain_scores, 0.5),
        "plain_best_balanced_accuracy": max(_accuracy(rows, plain_scores, x) for x in plain_scores),
        "ten_sentence_answer_seconds": answer_seconds,
    }


def _plain(name: str, rows: Sequence[Labelled]) -> tuple[float, list[float]]:
    from sentence_transformers import CrossEncoder

    model = CrossEncoder(
        name,
        device="cpu",
        max_length=512,
        revision=revision_of(name),
        local_files_only=has_weights(name),
        # Weights stored in half precision would run far slower on a CPU.
        model_kwargs={"dtype": "float32"},
    )
    model.predict([_WARM_UP], show_progress_bar=False)
    pairs = [(row.source, row.claim) for row in rows]
    started = time.perf_counter()
    # Small batches pad less, which is in the baseline's favour on a CPU.
    logits = model.predict(pairs, batch_size=4, activation_fn=lambda x: x, show_progress_bar=False)
    seconds = time.perf_counter() - started
    labels = [label.lower() for _, label in sorted(model.config.id2label.items())]
    return seconds, [chances_from(np.atleast_1d(row), labels)[0] for row in logits]


def _accuracy(rows: Sequence[Labelled], scores: list[float], threshold: float) -> float:
    verdicts = [Judgement("supported" if x >= threshold else "unsupported", x) for x in scores]
    return score(rows, verdicts)["balanced_accuracy"]
