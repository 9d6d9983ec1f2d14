"""Finds the passages for each sub-question: the model chooses, or leads are followed by rule."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from core.documents.document import one_line
from core.engine.agent.tool_loop import ToolLoop
from core.engine.agent.toolbox import Use, call_to
from core.engine.agent.transcript import Task
from core.engine.citations.claims import claims_in
from core.engine.citations.replies import clean_reply
from core.engine.walk.gather import without_copies
from core.engine.walk.tools import Tools
from core.llm import Model, ToolCall
from core.types import Emit, Hit, Notice, Status, coded
from core.workflows.research import hops
from core.workflows.research.instruments import FETCH_PAGE, SEARCH_WEB, Instruments, Pages
from core.workflows.research.planning import filled_in, prompt, waves

MOST_SOURCES_WITHOUT_A_MODEL = 8
# Each costs the user a search credit, and several seconds.
_WEB_SEARCHES_A_TRAIL = 4
_CHOICE_TOKENS = 2048
_LONGEST_NOTE = 200


@dataclass
class Evidence:
    """Passages, best first. `asked` is the plan with earlier answers filled in."""

    asked: list[str]
    by_sub_question: list[list[Hit]]
    overall: list[Hit] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    unsearched: list[int] = field(default_factory=list)


def gather_with_model(
    question: str, plan: list[str], instruments: Instruments, model: Model, emit: Emit
) -> Evidence:
    box = instruments.toolbox
    loop = ToolLoop(model, box, purpose="choose", max_output=min(_CHOICE_TOKENS, model.window // 4))
    asked, notes = list(plan), dict[int, str]()
    tasks: dict[int, Task] = {}
    # The question itself is searched too, in case the plan has drifted from it.
    opening = _opening(None, question, instruments)
    for wave in waves(plan):
        emit(Status(text="Searching"))
        for place in wave:
            asked[place] = filled_in(plan[place], notes)
            opening += _searches(place, asked[place], instruments.searches)
        uses, opening = box.use(opening), []
        for place in wave:
            request = f"The report is about: {question[:500]}\nYour sub-question: {asked[place]}"
            own = [use for use in uses if _is_for(use, place)]
            tasks[place] = Task(prompt("gather"), request, own, place)
        emit(Status(text=f"Reading the results with {model.name}"))
        loop.run([tasks[place] for place in wave])
        notes |= {place: _note(tasks[place]) or plan[place] for place in wave}
    pages = Pages(box.uses)
    return Evidence(
        asked,
        [_best_first(tasks[place].uses, pages) for place in range(len(plan))],
        _best_first([use for use in box.uses if use.step.sub_question is None], pages),
        coded("search", _troubles(list(tasks.values()))),
        _unsearched(plan, box.uses),
    )


def search_again(wanted: Sequence[tuple[int, str]], instruments: Instruments) -> list[list[Hit]]:
    """One search for each (place in the plan, query), as far as the caps allow."""
    box, names = instruments.toolbox, instruments.searches
    uses = box.use([call for place, query in wanted for call in _searches(place, query, names)])
    pages, each = Pages(box.uses), len(names)
    return [_best_first(uses[at * each : (at + 1) * each], pages) for at in range(len(wanted))]


def gather_by_leads(plan: list[str], instruments: Instruments, tools: Tools) -> Evidence:
    box, found = instruments.toolbox, []
    most_sources = max(3, MOST_SOURCES_WITHOUT_A_MODEL // len(plan))
    for place, line in enumerate(plan):
        tools.emit(Status(text="Following names and titles"))
        trail = _Trail(place, instruments)
        share = max(1, box.steps_left // (len(plan) - place) // max(1, len(instruments.searches)))
        leads = hops.follow_leads(
            line, trail.search, tools.reranker, most_sources=most_sources, most_searches=share
        )
        found.append(leads)
    pages = Pages(box.uses)
    merged = [[pages.merged(hit) for hit in hits] for hits in found]
    return Evidence(plan, merged, unsearched=_unsearched(plan, box.uses))


def _unsearched(plan: list[str], uses: Sequence[Use]) -> list[int]:
    return sorted(set(range(len(plan))) - {use.step.sub_question for use in uses})


class _Trail:
    """Makes the searches that `hops` asks for as steps."""

    def __init__(self, place: int, instruments: Instruments) -> None:
        self._place, self._instruments = place, instruments
        self._made = 0

    def search(self, query: str) -> list[Hit]:
        box, names = self._instruments.toolbox, self._instruments.searches
        if self._made >= _WEB_SEARCHES_A_TRAIL:
            names = [name for name in names if name != SEARCH_WEB]
        calls = _searches(self._place, query, names)
        if not self._made:
            calls = _opening(self._place, query, self._instruments)
        self._made += 1
        lists = [use.result.hits for use in box.use(calls)]
        ranked = [(rank, hit) for hits in lists for rank, hit in enumerate(hits)]
        return [hit for _, hit in sorted(ranked, key=lambda pair: pair[0])]


def _searches(
    place: int | None, query: str, names: Sequence[str]
) -> list[tuple[int | None, ToolCall]]:
    return [(place, call_to(name, query=query)) for name in names]


def _opening(
    place: int | None, question: str, instruments: Instruments
) -> list[tuple[int | None, ToolCall]]:
    pages = [(place, call_to(FETCH_PAGE, url=address)) for address in instruments.given]
    return [*pages, *_searches(place, question, instruments.searches)]


def _is_for(use: Use, place: int) -> bool:
    """A page that the user named bears on every sub-question."""
    return use.step.sub_question == place or use.step.tool == FETCH_PAGE


def _note(task: Task) -> str:
    claims = claims_in(clean_reply(task.answer, ()))
    note = one_line(claims[0].text).rstrip(".")[:_LONGEST_NOTE] if claims else ""
    return "" if note.casefold().startswith("not found") else note


def _best_first(uses: Sequence[Use], pages: Pages) -> list[Hit]:
    """Scores of different searches say nothing of each other, so the searches take turns."""
    return [pages.merged(hit) for hit in in_turns([use.result.hits for use in uses])]


def in_turns(lists: Sequence[Sequence[Hit]]) -> list[Hit]:
    return without_copies([hit for turn in zip_longest(*lists) for hit in turn if hit])


def _troubles(tasks: Sequence[Task]) -> Iterator[str]:
    for error in dict.fromkeys(task.error for task in tasks if task.error):
        yield f"The model could not go on searching. {error}"
    endings = {
        "The model kept making repeated or faulty calls": [t for t in tasks if t.ended == "stuck"],
        "The model's turn was cut off at its output limit": [t for t in tasks if t.cut_off],
    }
    for why, ended in endings.items():
        if numbers := sorted((task.number or 0) + 1 for task in ended):
            which = "sub-questions" if numbers[1:] else "sub-question"
            yield f"{why}, which ended {which} {', '.join(map(str, numbers))}."
