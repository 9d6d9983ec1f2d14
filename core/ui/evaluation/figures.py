"""Figures as HTML: the headline tiles, the ablation tables and the comparison of two runs."""

from collections.abc import Iterable, Sequence

from markupsafe import Markup

from core.types.evaluation import (
    BASELINE,
    Ablation,
    Comparison,
    Difference,
    Figure,
    Metric,
    Run,
    Variant,
)
from core.ui.evaluation import words
from core.ui.shell.markup import Child, dotted, icon, join, tag
from core.ui.shell.widgets import Tone
from core.wording import counted

_TILES = 9
_CIRCULAR = "Circular: what grades these answers also shaped them, so the figure flatters."
_UNSCORED = "Unscored: a grade was missing or could not be read. Those cases are left out."


def badge(text: str, tone: Tone = "info", hint: str | None = None) -> Markup:
    return tag("span", f"sb-eval-badge sb-{tone}", text, title=hint)


def table(label: str, names: Sequence[str], rows: Iterable[Sequence[Child]]) -> Markup:
    """Each row opens with its heading. On a phone, a cell shows its column's name itself."""
    body = (
        tag(
            "tr",
            "",
            tag("th", "", first, scope="row", dir="auto"),
            (
                tag("td", "", tag("div", "", cell), data_name=name)
                for name, cell in zip(names[1:], rest, strict=True)
            ),
        )
        for first, *rest in rows
    )
    head = tag("tr", "", (tag("th", "", name, scope="col") for name in names))
    parts = tag("thead", "", head), tag("tbody", "", body)
    return tag("table", "sb-eval-table", parts, aria_label=label)


def fold(title: str, *children: Child) -> Markup:
    return tag("details", "sb-eval-fold", tag("summary", "", title), *children)


def render_tiles(run: Run) -> Markup:
    shown = [(each, figure) for each in run.about if (figure := words.baseline_figure(run, each))]
    tiles = [_tile(metric, figure) for metric, figure in shown]
    rest = tiles[_TILES:]
    return tag(
        "div",
        "sb-eval-stack",
        tag("ul", "sb-eval-tiles", tiles[:_TILES], aria_label="Headline figures"),
        fold(counted(len(rest), "more figure"), tag("ul", "sb-eval-tiles", rest)) if rest else None,
        _key([figure for variant in run.variants for figure in variant.figures.values()]),
    )


def render_ablation(run: Run, ablation: Ablation, metric: Metric) -> Markup:
    """In place of the run's headline figure, a table shows the one that picked its winner."""
    if metric.name == run.headline:
        metric = next((each for each in run.about if each.name == ablation.metric), metric)
    variants = {variant.key: variant for variant in run.variants}
    others = [each for each in run.about if each != metric]
    costs = ("characters_read", "seconds") if ablation.name == "depth" else ("seconds",)
    beside = [each for each in others if each.unit in ("share", "score")][:1]
    beside += [each for each in others if each.name in costs]
    rows = (
        (
            _setting(ablation, key, metric),
            _cell(variants[key].figures.get(metric.name), metric),
            _against_baseline(variants[key], metric),
            *(_cell(variants[key].figures.get(each.name), each, brief=True) for each in beside),
        )
        for key in ablation.rows
        if key in variants
    )
    names = ["Setting", metric.label, "Against current", *(each.label for each in beside)]
    return tag(
        "section",
        "sb-eval-card",
        tag("h3", "", ablation.title),
        tag("p", "", ablation.finding),
        table(ablation.title, names, rows),
    )


def render_comparison(comparison: Comparison) -> Markup:
    runs = comparison.before, comparison.after
    rows = (
        (
            metric.label,
            *(_cell(words.baseline_figure(run, metric), metric) for run in runs),
            _difference(comparison.differences.get(metric.name), metric),
        )
        for metric in comparison.after.about
    )
    figures = [each for run in runs for v in run.variants[:1] for each in v.figures.values()]
    names = ["Figure", "Before", "After", "Change"]
    card = tag("section", "sb-eval-card", table("The two runs", names, rows))
    return tag("div", "sb-eval-stack", card, _key(figures))


def marks(figure: Figure) -> Markup:
    return join(
        badge("Circular", "warning", _CIRCULAR) if figure.circular else None,
        badge(f"{figure.unscored:,} unscored", "warning", _UNSCORED) if figure.unscored else None,
    )


def _key(figures: Sequence[Figure]) -> Markup:
    ranges = "A range is a 95% interval: how far a figure could move with other cases like these."
    lines = (
        ranges if any(figure.low is not None for figure in figures) else None,
        _CIRCULAR if any(figure.circular for figure in figures) else None,
        _UNSCORED if any(figure.unscored for figure in figures) else None,
    )
    return tag("div", "", (tag("p", "sb-muted", line) for line in lines if line))


def _tile(metric: Metric, figure: Figure) -> Markup:
    cases = counted(figure.cases, "case") if figure.cases else None
    return tag(
        "li",
        "",
        tag("h3", "sb-label", metric.label),
        tag("div", "", tag("strong", "", words.amount(figure.value, metric)), marks(figure)),
        tag("small", "", dotted(words.interval(figure, metric), cases)),
        tag("p", "", metric.meaning, None if metric.higher_is_better else " Lower is better."),
    )


def _setting(ablation: Ablation, key: str, metric: Metric) -> Markup:
    """The best is marked only beside the figure that picked it."""
    best = key == ablation.best and metric.name == ablation.metric
    return join(
        ablation.rows[key],
        tag("span", "sb-eval-badge sb-success sb-eval-best", icon("star"), "Best")
        if best
        else None,
    )


def _cell(figure: Figure | None, metric: Metric, *, brief: bool = False) -> Markup:
    if figure is None:
        return join("–")
    spread = None if brief else tag("small", "", words.interval(figure, metric))
    return join(words.amount(figure.value, metric), marks(figure), spread)


def _against_baseline(variant: Variant, metric: Metric) -> Markup:
    if variant.key == BASELINE:
        return tag("span", "sb-muted", "Current setting")
    return _difference(variant.differences.get(metric.name), metric)


def _difference(difference: Difference | None, metric: Metric) -> Markup:
    if difference is None:
        return join("–")
    too_few = difference.within_noise and not difference.low <= 0 <= difference.high
    return join(
        words.change(difference.value, metric),
        badge(*words.judgement(difference, metric)),
        tag("small", "", words.change_interval(difference, metric)),
        tag("small", "", "Too few cases differ") if too_few else None,
    )
