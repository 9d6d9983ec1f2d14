"""What a model makes of a report's findings: their gaps, a summary, and a comparison's table."""

import re
from collections.abc import Sequence

from pydantic import BaseModel

from core.engine.check.judge.rulings import Text
from core.engine.check.wording import keys
from core.engine.citations.delimiting import delimited
from core.engine.citations.markers import literal
from core.export.reading import inline_text
from core.llm import Message, Model
from core.types import Claim, Passage, Source
from core.workflows.research.planning import prompt
from core.workflows.research.report import Part

MOST_GAPS = 6
_LONGEST_GAP = 300
_FOR_THE_SCHEMA = 700
_YEAR = re.compile(r"(?:19|20)\d\d")

# Each sub-question with its claims.
Findings = Sequence[tuple[str, Sequence[Claim]]]


class Gap(BaseModel):
    sub_question: int
    missing: Text


class Search(Gap):
    search: Text


class Gaps(BaseModel):
    gaps: list[Search]

    def within(self, sub_questions: int) -> list[Search]:
        usable = [g for g in self.gaps if 0 < g.sub_question <= sub_questions and g.missing]
        return [g for g in usable if 0 < len(g.search) <= _LONGEST_GAP][:MOST_GAPS]


class Value(BaseModel):
    statement: int | None = None
    value: Text | None = None


class Point(BaseModel):
    point: Text
    cells: list[Value]


class Comparison(BaseModel):
    subjects: list[Text]
    rows: list[Point]


class Conclusion(BaseModel):
    table: Comparison | None = None
    summary: Text
    gaps: list[Gap]


def asking(task: str, question: str, findings: Findings, model: Model, reply: int) -> list[Message]:
    """In a small window, each part's later statements are left out. The rest keep their numbers."""
    rules = prompt(task).replace("{most}", str(MOST_GAPS))
    room = model.prompt_budget(reply) - model.count(rules + question) - _FOR_THE_SCHEMA
    depth = max(len(claims) for _, claims in findings)
    while model.count(listed := _listed(findings, depth)) > room and depth > 1:
        depth = depth * 3 // 4
    shown = delimited(0, "Findings", [Passage(text=listed)]).replace("[0] ", "", 1)
    return [
        {"role": "system", "content": rules},
        {"role": "user", "content": f"{shown}\n\nQuestion: {question}"},
    ]


def _listed(findings: Findings, depth: int) -> str:
    lines, first = [], 1
    for number, (title, claims) in enumerate(findings, 1):
        lines.append(f"\nSub-question {number}: {title}" + "\n(Nothing.)" * (not claims))
        for place, claim in enumerate(claims[:depth], first):
            cited = "".join(f"[{n}]" for n in claim.citations)
            lines.append(f"Statement {place}: {' '.join(claim.text.split())} {cited}")
        first += len(claims)
    return "\n".join(lines).strip()


def holds(sentence: str, value: str) -> bool:
    """Whether checking the sentence checks every word and figure of the value."""
    return set(keys(value)) <= set(keys(sentence))


def grounds_of(summary: Sequence[Claim], statements: Sequence[Claim]) -> list[Claim]:
    """The statements that give a summary's figures, and for each sentence the most alike."""
    words = [set(keys(statement.text)) for statement in statements]
    places = set[int]()
    for claim in summary:
        own = set(keys(claim.text))
        figures = {key for key in own if key[-1].isdigit() and not _YEAR.fullmatch(key)}
        places |= {at for at, each in enumerate(words) if each & figures}
        places.add(max(range(len(words)), key=lambda at: len(words[at] & own)))
    return [statements[at] for at in sorted(places)]


def tabulated(
    table: Comparison | None, statements: Sequence[Claim], sources: Sequence[Source]
) -> Part:
    """Each cell is a checked statement, shown by the few of its words that the model chose."""
    if table is None or len(table.subjects) < 2:
        return Part()
    part = Part("| " + " | ".join(["Compared", *map(literal, table.subjects)]) + " |\n|---|")
    part.add("---|" * len(table.subjects))
    for row in (row for row in table.rows if len(row.cells) == len(table.subjects)):
        part.add(f"\n| {literal(row.point)} |")
        for subject, cell in zip(table.subjects, row.cells, strict=True):
            part.add(" ")
            if cell.value and 0 < (cell.statement or 0) <= len(statements):
                claim = statements[(cell.statement or 0) - 1]
                fits = holds(claim.text, cell.value) and _is_about(claim, subject, sources)
                part.cite(literal(cell.value if fits else inline_text(claim.text)), claim)
            else:
                part.add("Not found")
            part.add(" |")
    return part if part.claims else Part()


def _is_about(claim: Claim, subject: str, sources: Sequence[Source]) -> bool:
    cited = (f"{s.title} {s.organisation}" for s in sources if s.n in claim.citations)
    words = [key.removesuffix("'s") for key in keys(" ".join([claim.text, *cited]))]
    return bool(set(keys(subject)) & set(words))


def leading_claims(findings: Findings) -> Part:
    """A summary that needs no model: the first claim of each part."""
    part = Part()
    for claim in (claims[0] for _, claims in findings if claims):
        part.add("\n- " if part.text else "- ")
        part.cite(literal(inline_text(claim.text)), claim)
    return part
