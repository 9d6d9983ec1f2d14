"""What Research finds and reports for each case."""

from typing import ClassVar

from core.evals.scoring import ANSWERS
from core.evals.suites.answers import AnswersSuite
from core.types.evaluation import AblationName


class ResearchSuite(AnswersSuite):
    title = "Research"
    summary = "Whether a report draws on all the documents that a question needs."
    metrics = tuple(sorted(ANSWERS, key=lambda metric: metric.name != "document_recall"))
    ablations: ClassVar[tuple[AblationName, ...]] = tuple(
        name for name in AnswersSuite.ablations if name not in ("reranker", "depth")
    )
    agent = True


SUITE = ResearchSuite
