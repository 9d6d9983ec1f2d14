"""Evaluation runs as text and as JSON."""

from __future__ import annotations

from typing import TYPE_CHECKING

from core.cli.output import columns, spending
from core.wording import counted

if TYPE_CHECKING:
    from core.types.evaluation import Ablation, Difference, Figure, Forecast, Run

_ALSO_SHOWN = ("recall@5", "ndcg@10", "mrr", "correct", "document_recall", "citation_precision")
_BESIDE_DEPTH = ("characters_read", "correct_judged", "correct", "document_recall")
_MOST_COLUMNS = 3


def as_json(run: Run) -> dict[str, object]:
    whole = {n: int(x) if n.endswith(("claims", "_cases")) else x for n, x in run.metrics.items()}
    if run.suite == "claims" and run.state == "done":
        return {"run_id": run.run_id, "metrics": whole}
    return run.model_dump(mode="json", exclude={"about", "task", "done", "total"})


def forecast_line(forecast: Forecast) -> str:
    size = f"{counted(forecast.cases, 'case')}, {counted(forecast.variants, 'variant')}"
    return f"{forecast.dataset}: {size}. Estimated: {spending(forecast.estimate)}."


def as_text(run: Run) -> str:
    figures = run.variants[0].figures
    parts = [columns([[name, *_cells(figure)] for name, figure in figures.items()])]
    parts += [_table(run, table) for table in run.ablations]
    parts.append(f"Run {run.run_id}: {run.state} in {run.seconds:.0f} s, {spending(run.usage)}.")
    if run.recommended:
        parts[-1] += f"\nTo use the winners: sourcebook eval apply {run.run_id} --collection NAME"
    return "\n\n".join(filter(None, parts))


def change(difference: Difference | None) -> str:
    if difference is None:
        return ""
    noise = ", within noise" if difference.within_noise else ""
    return f"{difference.value:+.3f} ({difference.low:+.3f} to {difference.high:+.3f}){noise}"


def _rounded(value: float, digits: int) -> str:
    """A count of characters must not turn into 7.2e+04."""
    return f"{value:.0f}" if abs(value) >= 10 ** (digits - 1) else f"{value:.{digits}g}"


def _number(figure: Figure | None) -> str:
    if figure is None:
        return ""
    return "unscored" if figure.value is None else _rounded(figure.value, 4)


def _cells(figure: Figure) -> list[str]:
    remarks = [f"{figure.unscored} unscored"] * bool(figure.unscored) + [
        "circular"
    ] * figure.circular
    interval = " to ".join(_rounded(end, 3) for end in (figure.low, figure.high) if end is not None)
    return [_number(figure), interval, ", ".join(remarks)]


def _table(run: Run, table: Ablation) -> str:
    variants = {variant.key: variant for variant in run.variants}
    also = _BESIDE_DEPTH if table.name == "depth" else _ALSO_SHOWN
    shown = [name for name in dict.fromkeys([table.metric, *also]) if name in run.metrics]
    shown = [*shown[:_MOST_COLUMNS], "seconds"]
    rows = [["", table.title, *shown, f"change in {table.metric}", "variant"]]
    for key, label in table.rows.items():
        figures = [_number(variants[key].figures.get(name)) for name in shown]
        changed = change(variants[key].differences.get(table.metric))
        rows.append(["*" * (key == table.best), label, *figures, changed, key])
    return f"{columns(rows)}\n{table.finding}"
