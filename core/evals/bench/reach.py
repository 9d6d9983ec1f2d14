"""What reaches a model that gives no help, and how soon, beside one reranked search."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import mean, median

from pydantic import BaseModel, Field, ValidationError

from core.app import App
from core.config import parse_settings
from core.engine.citations.delimiting import sections
from core.engine.walk.gather import gather
from core.engine.walk.reading import Reading
from core.engine.walk.tools import tools_for
from core.errors import BadInput
from core.evals.bench.run import Figures, Run
from core.evals.datasets import rows_of
from core.evals.scoring import is_reached
from core.jobs.steps import DirectSteps
from core.llm import Meter, Model
from core.types import DEFAULT_COLLECTION, Depth, Hit, Question, User
from core.types.basics import Progress
from core.types.evaluation import Evidence

# The model only counts tokens, and is never called.
_UNCALLED = {"LLM_PROVIDER": "ollama", "LLM_MODEL": "none"}
_ROOM = 110_000


class Asked(BaseModel):
    question: str
    evidence: list[Evidence] = Field(min_length=1)


def measure(run: Run) -> Figures:
    cases, files = cases_of(run), list(map(str, library_of(run)))
    run.app.library.add(run.owner, files, DEFAULT_COLLECTION, progress=run.progress)
    return compare(run.app, run.owner, run.sample(cases), run.progress)


def library_of(run: Run) -> list[Path]:
    if not (run.data / "library").is_dir():
        raise BadInput(f"{run.data} needs a library folder, and questions with evidence.")
    return sorted((run.data / "library").iterdir())


def cases_of(run: Run) -> list[Asked]:
    with suppress(ValidationError):
        if cases := [Asked.model_validate(row) for row in rows_of(run.data, "questions")]:
            return cases
    raise BadInput(f"{run.data} needs a library folder, and questions with evidence.")


def compare(
    app: App, owner: User, cases: Sequence[Asked], progress: Progress, only: str | None = None
) -> Figures:
    """The ways take turns on each question, so that other load on the machine falls on all."""
    model = Model(parse_settings(_UNCALLED))
    asked = Question(text="", scope="documents", collection=DEFAULT_COLLECTION)
    tools = tools_for(app.context, owner.id, asked, DirectSteps(), Meter())
    tools = replace(tools, writer=model, small=None)

    def read(depth: Depth, text: str) -> list[Hit]:
        question = asked.model_copy(update={"depth": depth})
        return Reading(text, question, tools, model, _ROOM).gathered().hits

    ways: dict[str, Callable[[str], list[Hit]]] = {
        "reranked": lambda text: gather(text, asked, tools).hits,
        "quick": partial(read, "quick"),
        "thorough": partial(read, "thorough"),
    }
    ways = {only: ways[only]} if only else ways
    results: dict[str, list[tuple[bool, int, float]]] = {name: [] for name in ways}
    for way in ways.values():
        way(cases[0].question)
    for done, case in enumerate(cases):
        progress("Searching", done, len(cases))
        for name, way in ways.items():
            began = time.perf_counter()
            hits = way(case.question)
            seconds = time.perf_counter() - began
            is_all = all(is_reached(place, hits) for place in case.evidence)
            results[name].append((is_all, len(sections(hits)), seconds))
    figures: Figures = {}
    for name, rows in results.items():
        reached, characters, times = zip(*rows, strict=True)
        figures |= {
            f"{name}_reach": mean(reached),
            f"{name}_characters": mean(characters),
            f"{name}_ms": 1000 * median(times),
        }
    if only:
        return figures
    return figures | {"thorough_times_reranked": figures["thorough_ms"] / figures["reranked_ms"]}
