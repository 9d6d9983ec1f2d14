"""Wave 5's calls: a strong model rules on every numbered sentence, against every source part."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Annotated, Self

from pydantic import model_validator

from core.engine.check.judge.rulings import RULING_TOKENS, Listed, Ruling, numbered, up_to
from core.engine.check.judge.source_text import SourceText
from core.llm import Model
from core.llm.model import MAX_OUTPUT
from core.types.explain import Level
from core.workflows.explain.briefing import stage_key, within_bounds
from core.workflows.explain.sentences import Sentence
from core.workflows.explain.tools import Tools, ask, enough, fixed_cost, prompt


class Rulings(Listed):
    claims: list[Ruling]


def _rulings_on(numbers: Sequence[int]) -> type[Rulings]:
    class Verdicts(Rulings):
        claims: Annotated[list[Ruling], up_to(len(numbers), len(numbers))]

        @model_validator(mode="after")
        def _one_for_each(self) -> Self:
            given = [ruling.id for ruling in self.claims]
            faults = {
                "missing": [n for n in numbers if n not in given],
                "repeated": sorted({n for n in given if given.count(n) > 1}),
                "not in the list": sorted(set(given) - set(numbers)),
            }
            if told := [f"ids {how}: {ids[:20]}" for how, ids in faults.items() if ids]:
                raise ValueError(f"each id needs exactly one verdict ({'; '.join(told)})")
            return self

    return Verdicts


def hear(
    drafts: Mapping[Level, Sequence[Sentence]], tools: Tools, *, again: bool = False
) -> dict[Level, dict[int, list[Ruling]]]:
    """For each sentence, its ruling from each part of the source."""
    model = tools.model("strong")
    works: dict[str, Callable[[], Rulings]] = {}
    whose: list[Level] = []
    for level, sentences in drafts.items():
        batches, parts = sittings(sentences, tools.source, model)
        for batch in batches:
            for number, part in enumerate(parts):
                notes = [prompt("judge_part")] * (len(parts) > 1) + [prompt("judge_again")] * again
                request = (part, *notes, _listed(batch))
                shape, purpose = _rulings_on([each.number for each in batch]), f"check {level}"
                name = f"{purpose} {number} {stage_key(*request)}"
                works[name] = partial(ask, model, "judge", shape, purpose, *request)
                whose.append(level)
    heard: dict[Level, dict[int, list[Ruling]]] = {level: {} for level in drafts}
    for level, rulings in zip(whose, tools.each(Rulings, works), strict=True):
        for ruling in rulings.claims:
            heard[level].setdefault(ruling.id, []).append(ruling)
    return heard


def sittings(
    sentences: Sequence[Sentence], source: SourceText, model: Model
) -> tuple[list[Sequence[Sentence]], list[str]]:
    """Batches of sentences, and parts of the source: one of each wherever the window allows."""
    free = model.window - fixed_cost(model, "judge", Rulings)

    def cost(batch: Sequence[Sentence]) -> int:
        return model.count(_listed(batch)) + RULING_TOKENS * len(batch)

    # The source keeps what it needs, up to half of the window.
    allowed = max(free - model.count(source.text) * 11 // 10, free // 2)
    batches: list[list[Sentence]] = [[]]
    for sentence in sentences:
        grown = [*batches[-1], sentence]
        if batches[-1] and (cost(grown) > allowed or len(grown) * RULING_TOKENS > MAX_OUTPUT):
            batches.append([])
        batches[-1].append(sentence)
    room = enough(free - max(map(cost, batches)), model)
    return [*batches], within_bounds(source.in_parts(model, room), model)


def _listed(sentences: Sequence[Sentence]) -> str:
    numbers = {each.number for each in sentences}
    return numbered(
        (each.number, f"[{each.place}] {each.text}", each.before * (each.number - 1 not in numbers))
        for each in sentences
    )
