"""Sums up runs as they end, compares them, and clears what they leave behind."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from core.errors import NotFound
from core.evals.grid import FIELDS, changed_parts, label_of
from core.evals.metrics import figure_of, paired
from core.jobs.context import Context
from core.llm import total_usage
from core.store import jobs
from core.store.evaluation import copies, runs
from core.store.library import collections
from core.types.evaluation import (
    BASELINE,
    PER_QUESTION,
    Ablation,
    CaseRow,
    ChangedCase,
    Comparison,
    Difference,
    Metric,
    Run,
    RunState,
    Tuning,
)

_Pairs = Sequence[tuple[CaseRow, CaseRow]]


def sum_up(run: Run, rows: Sequence[CaseRow]) -> None:
    by_variant: dict[str, dict[int, CaseRow]] = {variant.key: {} for variant in run.variants}
    for row in rows:
        by_variant[row.variant][row.number] = row
    run.about = [metric for metric in run.about if any(metric.name in r.scores for r in rows)]
    if run.about and run.headline not in (names := [metric.name for metric in run.about]):
        run.headline = names[0]
    for variant in run.variants:
        own, base = by_variant[variant.key], by_variant[BASELINE]
        variant.figures = {
            metric.name: figure_of(scores, any(metric.name in r.circular for r in own.values()))
            for metric in run.about
            if (scores := [r.scores[metric.name] for r in own.values() if metric.name in r.scores])
        }
        if variant.key != BASELINE:
            pairs = [(base[number], row) for number, row in own.items() if number in base]
            variant.differences = _differences(pairs, run.about)
    complete = {key for key, own in by_variant.items() if len(own) == run.cases}
    for table in run.ablations:
        _pick_best(table, run, complete)
    run.recommended = _recommended(run)
    list_metrics(run)


def list_metrics(run: Run) -> None:
    figures = run.variants[0].figures
    run.metrics = {name: each.value for name, each in figures.items() if each.value is not None}


def _differences(pairs: _Pairs, about: Sequence[Metric]) -> dict[str, Difference]:
    found = {
        metric.name: paired(
            [(a.scores.get(metric.name), b.scores.get(metric.name)) for a, b in pairs]
        )
        for metric in about
    }
    return {name: difference for name, difference in found.items() if difference}


def _pick_best(table: Ablation, run: Run, complete: set[str]) -> None:
    """A variant that a stop cut short is left out: its cases are not the others'."""
    about = {metric.name: metric for metric in run.about}
    table.metric = table.metric if table.metric in about else run.headline
    variants = {v.key: v for v in run.variants if v.key in table.rows and v.key in complete}
    changes = {k: d for k, v in variants.items() if (d := v.differences.get(table.metric))}
    if BASELINE not in variants or not changes:
        table.finding = "Too little was scored to compare these settings."
        return
    metric = about[table.metric]
    sign = 1 if metric.higher_is_better else -1
    gains = {BASELINE: 0.0} | {key: sign * change.value for key, change in changes.items()}
    table.best = max(gains, key=lambda key: round(gains[key], 9))
    current = f"the current setting ({table.rows[BASELINE]})"
    if table.best == BASELINE:
        table.finding = f"Nothing beats {current} on {metric.label}."
    else:
        lead = changes[table.best]
        table.clear = not lead.within_noise
        gap = abs(lead.value)
        amount = f"{100 * gap:.1f} points" if metric.unit == "share" else f"{gap:.3f}"
        table.finding = (
            f"{table.rows[table.best]} leads {current} by {amount} on {metric.label}, "
            f"which is {'beyond' if table.clear else 'within'} noise."
        )
    if worse := [table.rows[k] for k, d in changes.items() if gains[k] < 0 and not d.within_noise]:
        more = f" and {len(worse) - 4} more" if len(worse) > 4 else ""
        table.finding += f" Worse beyond noise: {'; '.join(worse[:4])}{more}."
    elif table.best == BASELINE:
        table.finding += " The differences are within noise."


def _recommended(run: Run) -> Tuning | None:
    base, tunings = run.variants[0].tuning, {v.key: v.tuning for v in run.variants}
    if base is None:
        return None
    changes = {
        field: getattr(winner, field)
        for table in run.ablations
        if table.clear and (winner := tunings[table.best or BASELINE])
        # What won beside the agent or another depth may owe that to it.
        if PER_QUESTION.isdisjoint(changed_parts(winner, base))
        for part in changed_parts(winner, base)
        for field in FIELDS[part]
    }
    return base.model_copy(update=changes) if changes else None


def compare(
    before: Run, after: Run, earlier: Sequence[CaseRow], later: Sequence[CaseRow]
) -> Comparison:
    waiting: dict[str, list[CaseRow]] = {}
    for row in earlier:
        if row.variant == BASELINE:
            waiting.setdefault(row.case.model_dump_json(), []).append(row)
    pairs = [
        (twins.pop(0), row)
        for row in later
        if row.variant == BASELINE and (twins := waiting.get(row.case.model_dump_json()))
    ]
    changed = [
        ChangedCase(
            question=b.case.question,
            before_number=a.number,
            after_number=b.number,
            before=old,
            after=new,
        )
        for a, b in pairs
        if (old := a.scores.get(after.headline)) is not None
        and (new := b.scores.get(after.headline)) not in (None, old)
    ]
    notices = _what_differs(_described(before), _described(after))
    if before.data_hash != after.data_hash:
        notices.insert(0, f"The data differs. The runs have {len(pairs):,} cases in common.")
    return Comparison(
        before=before,
        after=after,
        shared_cases=len(pairs),
        differences=_differences(pairs, after.about),
        changed=sorted(changed, key=lambda case: case.after - case.before),
        notices=notices,
    )


def _described(run: Run) -> dict[str, object]:
    tuning = run.variants[0].tuning
    tuned: dict[str, object] = {
        name: label_of(name, tuning) for name in FIELDS if tuning and name != "embedding"
    }
    return {**run.models, **run.settings, **tuned}


def _what_differs(before: Mapping[str, object], after: Mapping[str, object]) -> list[str]:
    return [
        f"{name}: {before.get(name, 'none')} before, {after.get(name, 'none')} after."
        for name in {**before, **after}
        if before.get(name) != after.get(name)
    ]


def end_run(
    core: Context,
    owner_id: str,
    run_id: str,
    state: RunState,
    error: str | None = None,
    finish: Callable[[Run, Sequence[CaseRow]], None] | None = None,
) -> None:
    """Sum up the cases that are finished. A run that has ended or is gone stays so."""

    try:
        run = runs.owned(core.db, owner_id, run_id)
    except NotFound:
        return
    if run.state != "running":
        return
    rows, wanted = runs.rows(core.db, run_id), run.cases * len(run.variants)
    sum_up(run, rows)
    if finish:
        finish(run, rows)
        list_metrics(run)
    if len(rows) < wanted:
        run.notices.append(f"Only {len(rows):,} of {wanted:,} results were finished.")
    run.error, run.usage = error, total_usage(jobs.calls_of(core.db, run_id))
    with core.db.transaction() as connection:
        # A worker that has lost its job leaves the run to the one that has it now.
        if jobs.end(connection, run_id) or not runs.has_running_job(connection, run_id):
            runs.end(connection, run, state)


def remove_scratch(core: Context) -> None:
    for collection_id in collections.spent_scratch(core.db):
        core.cache.discard(collection_id)
        collections.delete(core.db, collection_id)


def sweep_evaluations(core: Context) -> None:
    for owner_id, run_id in runs.abandoned(core.db):
        with suppress(NotFound):
            end_run(core, owner_id, run_id, "failed", "The process that ran it was ended.")
    remove_scratch(core)
    copies.forget_old(core.db)
