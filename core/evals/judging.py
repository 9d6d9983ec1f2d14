"""Grades of an answer that need a reader: the local checker's, and a model judge's."""

from collections.abc import Sized
from typing import Any

from pydantic import BaseModel, Field, StrictBool, create_model

from core.engine.check import Checker
from core.engine.check.verify import Verifier
from core.engine.citations.delimiting import delimited
from core.errors import ModelFailed, UnusableReply
from core.evals import metrics
from core.evals.scoring import stated
from core.llm import Message, Model, count_prompt
from core.prompts import prompt_in
from core.types import Answer, Claim, Passage, Source
from core.types.evaluation import Transcript

prompt = prompt_in(__file__)

_GRADE_TOKENS = 4096
_SCHEMA_TOKENS = 150


class _Grade(BaseModel):
    facts: list[StrictBool]
    claims: list[StrictBool]


class _GradeByReference(_Grade):
    agrees: StrictBool


def checked_faithfulness(answer: Answer, checker: Checker) -> float | None:
    """The share of claims that their cited sources support; None if one could not be checked.

    The answer's own verdicts are not taken on trust.
    """
    verifier = Verifier(checker, answer.sources, repair=False)
    verdicts = [
        "supported"
        if answer.mode == "extractive" and _is_quoted(claim, answer.sources)
        else verifier.check(answer.text, claim).verdict
        for claim in answer.claims
    ]
    return None if "unchecked" in verdicts else verdicts.count("supported") / len(verdicts)


def _is_quoted(claim: Claim, sources: list[Source]) -> bool:
    cited = [source for source in sources if source.n in claim.citations]
    return any(claim.text in passage.text for source in cited for passage in source.passages)


def add_judgement(result: Transcript, answer: Answer, judge: Model) -> None:
    """One call for all its figures. A grade that cannot be had or read leaves them unscored."""
    facts = [verdict.fact for verdict in result.facts]
    claims = [] if answer.computed else answer.claims
    reference = result.case.answer if result.case.answerable else ""
    if answer.status != "answered" or not (facts or claims or reference):
        result.scores |= {"fact_coverage_judged": 0.0} if facts else {}
        result.scores |= {"correct_judged": 0.0} if reference else {}
        return
    grade: _Grade | None = None
    try:
        messages = _request(result.case.question, reference, facts, answer, claims, judge)
        base: type[_Grade] = _GradeByReference if reference else _Grade
        shape: type[_Grade] = create_model(
            "Grade", __base__=base, facts=_one_each(facts), claims=_one_each(claims)
        )
        grade = judge.structured(messages, shape, purpose="judge", max_output=_GRADE_TOKENS)
    except ModelFailed as error:
        result.notes.append(f"The judge gave no grade. {error}")
    if reference:
        agrees = grade.agrees if isinstance(grade, _GradeByReference) else None
        result.scores["correct_judged"] = None if agrees is None else float(agrees)
        result.passed = result.passed if facts else agrees
    if facts:
        covered = metrics.coverage(grade.facts, result.case.any_fact) if grade else None
        result.scores["fact_coverage_judged"] = covered
        for verdict, judged in zip(result.facts, grade.facts if grade else [], strict=False):
            verdict.judged = judged
    if claims:
        result.judged_claims = grade.claims if grade else None
        result.scores["faithfulness_judged"] = metrics.coverage(grade.claims) if grade else None


def _one_each(items: Sized) -> Any:
    """A list of another length cannot be matched to the items, so it is no grade."""
    return list[StrictBool], Field(min_length=len(items), max_length=len(items))


def _request(
    question: str,
    reference: str,
    facts: list[str],
    answer: Answer,
    claims: list[Claim],
    judge: Model,
) -> list[Message]:
    """With all the sources if they fit the judge's window, else with the cited passages."""
    lines, rules = [f"Question: {question}"], prompt("judge")
    if reference:
        lines.append(f"Reference answer: {reference}")
        rules += f"\n\n{prompt('reference')}"
    lines.append(f"Expected facts ({len(facts)}):")
    lines += [f"{number}. {fact}" for number, fact in enumerate(facts, 1)]
    listed = "\n".join(f"{number}. {claim.text}" for number, claim in enumerate(claims, 1))
    # A report states nothing but its claims, so it need not be sent twice.
    said = [Passage(text=stated(answer))] if answer.kind == "answer" else []
    said.append(Passage(text=f"Its claims ({len(claims)}):\n{listed}"))
    cited = {(ref.n, ref.index) for claim in claims for ref in claim.passages}
    for whole in (True, False):
        quoted = [
            delimited(source.n, source.title, shown)
            for source in answer.sources
            if (
                shown := [
                    p for i, p in enumerate(source.passages) if whole or (source.n, i) in cited
                ]
            )
        ]
        parts = [*quoted, delimited(0, "The answer to grade, which is no source", said)]
        messages: list[Message] = [
            {"role": "system", "content": rules},
            {"role": "user", "content": "\n\n".join([*parts, "\n".join(lines)])},
        ]
        if count_prompt(messages) + _SCHEMA_TOKENS <= judge.prompt_budget(_GRADE_TOKENS):
            return messages
    raise UnusableReply(f"The answer and its passages do not fit the window of {judge.name}.")
