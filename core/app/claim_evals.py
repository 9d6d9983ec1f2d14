"""Measures how often the claim check is wrong, and refits it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from core.config import parse_settings
from core.engine.check import checker
from core.engine.check.parameters import refitted_path, save_parameters
from core.evals import claims, claims_changes
from core.types import Progress, no_progress


@dataclass(frozen=True)
class ClaimsRun:
    metrics: dict[str, float]
    saved_to: Path | None


def evaluate_claims(
    environment: Mapping[str, str],
    data: Path,
    *,
    refit: bool = False,
    size: int | None = None,
    progress: Progress = no_progress,
) -> ClaimsRun:
    """Claims that the parameters were fitted on are scored by fits that left their group out."""
    settings = parse_settings(environment, complete=False)
    every_row = claims.read_claims(data)
    rows = claims.sample(every_row, size) if size else every_row
    current = checker(settings)
    current.load()
    observed = claims.observe(current, rows, progress)
    seen = any(row.dataset in current.parameters.fitted_on for row in rows)
    if refit or seen:
        judged = claims.held_out(settings.check_model, observed)
    else:
        judged = [each.judged(current.parameters) for each in observed]
    metrics = claims.score(rows, judged)

    saved_to = refitted_path(settings) if refit else None
    if saved_to:
        save_parameters(claims.fit(settings.check_model, observed), saved_to)
    changed = {"paraphrases": claims_changes.paraphrases()}
    for root in (data, data.resolve().parent):
        if (root / "qa" / "xquad-en").is_dir():
            changed["xquad"] = claims_changes.copied_sentences(root / "qa" / "xquad-en")
    for done, (name, changes) in enumerate(changed.items()):
        progress("Checking changed sentences", done, len(changed))
        rates = claims_changes.score_changes(checker(settings), changes[:size])
        metrics |= {f"{name}_{rate}": value for rate, value in rates.items()}
    return ClaimsRun({name: round(value, 4) for name, value in metrics.items()}, saved_to)
