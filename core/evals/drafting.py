"""Makes test cases: from a passage with a model, or from an answer that a user was given."""

import re

from pydantic import BaseModel

from core.engine.citations.delimiting import delimited
from core.errors import BadInput, UnusableReply
from core.evals.judging import prompt
from core.evals.metrics import holds
from core.llm import Model
from core.types import Answer, Hit
from core.types.evaluation import Case

LONGEST_PASSAGE = 2400
_REPLY_TOKENS = 2048
_LONGEST_FACT = 120
_MOST_FACTS = 3
_FIGURE_OR_NAME = re.compile(
    r"\b\d+(?:[.,:]\d+)*%?|(?<=[a-z,] )[A-Z]\w{2,30}(?: [A-Z]\w{1,30}){0,3}"
)


class _Draft(BaseModel):
    question: str
    facts: list[str]


def case_from_passage(hit: Hit, model: Model) -> Case:
    """A fact stays only if the passage has its words and the question does not."""
    hit = hit.cut(0, LONGEST_PASSAGE)
    draft = model.structured(
        [
            {"role": "system", "content": prompt("draft")},
            {"role": "user", "content": delimited(1, hit.title or hit.name, [hit])},
        ],
        _Draft,
        purpose="draft case",
        max_output=_REPLY_TOKENS,
    )
    facts = [
        fact
        for fact in (each.strip(' ."“”') for each in draft.facts)
        if len(fact) <= _LONGEST_FACT and holds(hit.text, fact) and not holds(draft.question, fact)
    ]
    if not facts:
        raise UnusableReply("Its facts were not in the passage, or the question gave them away.")
    return Case(question=draft.question, facts=facts[:_MOST_FACTS], documents=[hit.name])


def case_from_answer(question: str, answer: Answer) -> Case:
    """It expects the documents that supported claims cite, and their figures and names."""
    if answer.status == "failed":
        raise BadInput("This answer failed, so it shows nothing to expect.")
    if answer.status == "declined":
        return Case(question=question, answerable=False)
    names = {source.n: source.name for source in answer.sources if source.document_id}
    sound = [
        claim
        for claim in answer.claims
        if (claim.verdict == "supported" or answer.computed) and names.keys() & claim.citations
    ]
    if not sound:
        raise BadInput(
            "Test cases are about your documents, and no supported claim of this answer cites one. "
            "Write the case on the Evaluation page."
        )
    facts = [
        words
        for claim in sound
        for words in _FIGURE_OR_NAME.findall(claim.text)
        if holds(claim.evidence or "", words)
        and not any(holds(question, word) for word in words.split())
    ]
    return Case(
        question=question,
        facts=list(dict.fromkeys(facts))[:_MOST_FACTS],
        documents=list(dict.fromkeys(names[n] for c in sound for n in c.citations if n in names)),
    )
