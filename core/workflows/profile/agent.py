"""The agent path: a model looks things up with six tools, and what it writes is checked."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from pydantic import BaseModel, Field

from core.engine.agent.caps import Caps, Meter
from core.engine.agent.tool_loop import ToolLoop
from core.engine.agent.toolbox import Tool, Toolbox, ToolResult, call_to
from core.engine.agent.transcript import Task
from core.engine.citations.delimiting import delimited
from core.errors import ModelFailed, SearchFailed, Unreadable
from core.jobs.steps import DirectSteps
from core.llm import ToolSpec
from core.text.hashing import digest
from core.types import Hit, Passage
from core.types.profile import LONGEST_QUESTION, Pair, ProfileReply
from core.workflows.profile.contents import Snapshot
from core.workflows.profile.curated import Candidate, Finding, among
from core.workflows.profile.lookup import FACTS, from_passages, look_up
from core.workflows.profile.models import Driver, chosen_collection
from core.workflows.profile.outline import Section
from core.workflows.profile.pairs import read_pairs
from core.workflows.profile.privacy import public_answer, without_others
from core.workflows.profile.questions import Question
from core.workflows.profile.tools import Statement, Tools, joined, prompt, reply_of
from core.workflows.profile.vouching import vouched

_ROOM = 1800

MOST_STEPS = 5
# A step may call several tools at once. The search before the first step is one call more.
_MOST_TOOL_CALLS = 2 * MOST_STEPS + 1
_RESULTS = 5
_SEARCH = "profileSearch"
_CHOICE = re.compile(r"(?i)\W*saved answer (\d)\W*")
# For each tool: what it finds, and the local sections that hold it.
_TOOLS: dict[str, tuple[str, tuple[Section, ...]]] = {
    _SEARCH: ("anything in the profile", ()),
    "workExperience": ("jobs, employers and achievements", ("experience", "achievements")),
    "skills": ("skills, technologies and languages", ("skills", "languages", "certifications")),
    "projects": ("projects and publications", ("projects", "publications")),
    "educationAndBackground": (
        "education, degrees and personal background",
        ("education", "certifications", "introduction", "volunteering", "interests"),
    ),
    "principlesAndPhilosophy": ("principles, values and ways of working", ("principles",)),
}


@dataclass(frozen=True)
class Persona:
    """`passages` hold all that `packet` says, so a sentence drawn from it can be checked."""

    packet: str
    passages: list[Hit]

    @property
    def version(self) -> str:
        return digest(self.packet)[:12]


def persona_of(profile: Snapshot) -> Persona:
    facts, room = profile.facts, _ROOM
    kept = []
    for fact in ("introduction", "experience", "skills", "principles"):
        part = FACTS[fact](facts)
        if part and len(part.text) <= room:
            kept.append(part)
            room -= len(part.text)
    whole = joined(kept, "\n") or Statement("Look everything up.", [])
    # The edition stands for the rest of the profile, so that any change gives a new version.
    title = f"{facts.name or 'Profile'}, edition {profile.fingerprint[:8]}"
    return Persona(delimited(0, title, [Passage(text=whole.text)]), list(whole.passages))


class Lookup(BaseModel):
    query: str = Field("", max_length=LONGEST_QUESTION, description="What to look for.")


def agent_reply(
    question: str, found: dict[Question, Finding], persona: Persona, driver: Driver, tools: Tools
) -> ProfileReply:
    """`found` has the parts of `question`. Raises when the search, the model or the check fails."""
    (part, finding), *others = found.items()
    meter = Meter(Caps(_MOST_TOOL_CALLS, tools.settings.profile_model_seconds), DirectSteps())
    box = Toolbox([_tool(name, question, tools) for name in _TOOLS], meter)
    box.use([(None, call_to(_SEARCH, query=question))])
    first = box.uses[0].result
    if first.error:
        raise SearchFailed(first.error)
    if not others and (match := _curated_among(part, first.hits, tools)):
        return match.reply()
    saved = () if others else finding.undecided
    rules = ["persona", *["saved"] * bool(saved), "agent"]
    instruction = "\n\n".join([*map(prompt, rules), persona.packet])
    task = Task(instruction, f"{_as_choices(saved)}Question: {question}", list(box.uses))
    loop = ToolLoop(
        driver.model, box, purpose="profile", max_output=driver.max_output, most_rounds=MOST_STEPS
    )
    loop.run([task])
    if task.error:
        raise ModelFailed(task.error)
    if meter.reached == "time":
        tools.troubles.append("The agent took longer than PROFILE_MODEL_SECONDS.")
    if (choice := _CHOICE.fullmatch(task.answer)) and 0 < int(choice[1]) <= len(saved):
        return saved[int(choice[1]) - 1].reply()
    local = tools.passages(question)
    evidence, person = [*task.hits, *persona.passages], tools.profile.facts.name
    said = vouched(task.answer, evidence, person, tools.settings, cut_off=task.cut_off)
    said = said or joined(_without_the_model(each, task.hits, local, tools) for each in found)
    return finding.offered_with(reply_of(said, local, "reactor"))


def _as_choices(saved: Sequence[Candidate]) -> str:
    """The model may pick a pair that the local test could not place, but never reword one."""
    pairs = (f"Asked: {each.pair.question}\nAnswered: {each.pair.answer[:600]}" for each in saved)
    shown = [delimited(0, f"Saved answer {n}", [Passage(text=t)]) for n, t in enumerate(pairs, 1)]
    return "".join(f"{each}\n\n" for each in shown)


def _without_the_model(
    question: Question, found: Sequence[Hit], local: Sequence[Hit], tools: Tools
) -> Statement | None:
    """A pair that is not the answer is not quoted: its card would top the panel."""
    remote = [hit for hit in found if hit.document_id is None and not _pairs_in(hit)]
    remote = list({hit.text: hit for hit in remote}.values())
    return from_passages(question, remote, tools) or look_up(question, local, tools)


def _tool(name: str, question: str, tools: Tools) -> Tool:
    spec = ToolSpec(name, f"Finds {_TOOLS[name][0]}.", Lookup)
    return Tool(spec, partial(_look_up, name, question, tools))


def _look_up(name: str, question: str, tools: Tools, arguments: Lookup) -> ToolResult:
    subject, topics = _TOOLS[name]
    query = arguments.query.strip() or question
    if collection := chosen_collection(tools.settings):
        query = f"{subject}: {query}" if topics else query
        found = (_without_others(hit, tools) for hit in collection.search(query, _RESULTS))
        return ToolResult(hits=[hit for hit in found if hit.text])
    hits = tools.passages(query)
    parts = (part for part in tools.profile.facts.parts if part.section in topics)
    within = {passage.text for part in parts for passage in part.passages}
    return ToolResult(hits=([hit for hit in hits if hit.text in within] or hits)[:_RESULTS])


def _without_others(hit: Hit, tools: Tools) -> Hit:
    """A piece that lacks the person's name is not the head of their CV."""
    person = tools.profile.facts.name
    text = hit.text
    for pair in _pairs_in(hit):
        text = text.replace(pair.answer, public_answer(pair, person))
    text, _ = without_others(text, person, has_a_head=person.lower() in text.lower())
    return hit.model_copy(update={"text": text})


def _pairs_in(hit: Hit) -> list[Pair]:
    with suppress(Unreadable):
        return read_pairs(hit.text, hit.name)[0]
    return []


def _curated_among(question: Question, hits: Sequence[Hit], tools: Tools) -> Candidate | None:
    """The owner's collection may hold their file of pairs, too."""
    pairs = [pair for hit in hits if hit.document_id is None for pair in _pairs_in(hit)]
    if not pairs:
        return None
    wanted = tools.encoder.query(question.text)
    vectors = tools.encoder.passages([("", tools.profile.addressed(p.question)) for p in pairs])
    candidates = [
        Candidate(p, float(rows[0] @ wanted)) for p, rows in zip(pairs, vectors, strict=True)
    ]
    return among(question, candidates, tools).match
