"""A run's results as a table."""

from collections.abc import Sequence

from core.export import csv_bytes
from core.types.evaluation import CaseRow, Run


def results_csv(run: Run, rows: Sequence[CaseRow]) -> bytes:
    """A score's cell is empty where it does not apply."""
    names = list(dict.fromkeys(name for row in rows for name in row.scores))
    labels = {variant.key: variant.label for variant in run.variants}

    def cells(row: CaseRow) -> list[object]:
        passed = None if row.passed is None else str(row.passed).lower()
        scores = [row.scores.get(name, "") for name in names]
        return [
            *(row.number, row.variant, labels[row.variant], row.case.question, row.case.kind),
            passed,
            *("unscored" if score is None else score for score in scores),
            *(" ".join(row.circular), row.error),
        ]

    head = ["case", "variant", "settings", "question", "kind", "passed"]
    return csv_bytes([*head, *names, "circular", "error"], map(cells, rows))
