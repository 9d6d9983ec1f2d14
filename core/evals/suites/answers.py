"""What Ask, or Research as the agent, answers to each case."""

import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import ClassVar

from core.engine.citations.ledger import as_kept, hits_of
from core.engine.walk.gather import Gathered
from core.engine.walk.tools import Tools, tools_for
from core.evals import judging
from core.evals.scoring import ANSWERS, score_answer, scored_ranking
from core.evals.suites.base import Loaded
from core.evals.suites.retrieval import RetrievalSuite
from core.jobs.steps import DirectSteps, Result
from core.llm import Model, total_estimate, total_usage
from core.types import Answer, Estimate, Hit, Question, ResearchQuestion, Usage
from core.types.evaluation import AblationName, Transcript, Variant
from core.wording import counted
from core.workflows.ask.workflow import ask
from core.workflows.research.outset import report_estimate
from core.workflows.research.workflow import research

# For estimates: the passages that a prompt usually holds, how full they are, and the rest of it.
_USUAL_PASSAGES, _CHARACTERS_A_TOKEN, _INSTRUCTION_TOKENS = 5, 5, 400
_ANSWER_TOKENS, _GRADE_TOKENS = 150, 40
# The call that plans a thorough answer's searches, with its list of documents.
_PLANNING_TOKENS = 1500, 150


class _Watched(DirectSteps):
    """Keeps the passages that Ask found, in its order."""

    hits: list[Hit] | None = None

    def together(
        self, kind: type[Result], works: Mapping[str, Callable[[], Result]]
    ) -> list[Result]:
        results = super().together(kind, works)
        for result in results:
            if isinstance(result, Gathered):
                self.hits = result.hits + result.nearby
        return results


class AnswersSuite(RetrievalSuite):
    title = "Answers"
    summary = "Whether Ask's answers hold the facts, keep to their sources, and decline rightly."
    metrics = ANSWERS
    ablations: ClassVar[tuple[AblationName, ...]] = (
        *RetrievalSuite.ablations,
        "agent",
        "repair",
        "depth",
    )
    of_searches = False
    agent = False

    def load(self) -> Loaded:
        loaded, settings, tools = super().load(), self.trial.settings, self._tools(DirectSteps())
        assert loaded.tuning
        self._judge = None
        if tools.writer and self.trial.request.judge:
            self._judge = Model(settings, "strong", None, self.trial.meter)
        used = {"writer": tools.writer, "judge": self._judge, "second opinion": tools.judge}
        models = {role: model.name for role, model in used.items() if model}
        models |= (
            {"checker": settings.check_model}
            if used["writer"]
            else {"reader": settings.reader_model}
        )
        notices = list(loaded.notices)
        if tools.writer is None:
            notices.append("No language model is used, so answers are quotations.")
        elif self._judge and self._judge.name == tools.writer.name:
            notices.append("The judge is the model that writes, and may favour its own answers.")
        if tools.writer and not self.agent:
            notices.append(
                "The estimate allows a thorough answer one call to plan its searches, and "
                f"{settings.answer_context_tokens:,} tokens of sources (ANSWER_CONTEXT_TOKENS). A "
                "plain question or a small library takes less, and a writer that looks again, more."
            )
        ungraded = sum(bool(c.answerable and c.answer and not c.facts) for c in loaded.cases)
        if ungraded and self._judge is None:
            notices.append(
                "With no judge, answers are not compared with the reference answers, so "
                f"{counted(ungraded, 'case')} cannot count as right."
            )
        names = [
            "check_strict",
            "check_judge",
            "check_second_opinion",
            "llm_temperature",
            "llm_context_window",
        ]
        names += ["answer_context_tokens"] * bool(tools.writer)
        names += [name for name, _ in settings if name.startswith("research_max_")]
        return replace(
            loaded,
            models=loaded.models | models,
            settings={name.upper(): getattr(settings, name) for name in names},
            notices=notices,
            tuning=loaded.tuning.model_copy(update={"agent": self.agent}),
        )

    def estimate(self, variant: Variant) -> Estimate:
        tools, tuning = self._tools(DirectSteps()), variant.tuning
        writer, parts = tools.writer, []
        if writer is None or tuning is None:
            return Estimate()
        read = _INSTRUCTION_TOKENS + _USUAL_PASSAGES * tuning.chunk_size // _CHARACTERS_A_TOKEN
        if tuning.depth == "thorough" and not tuning.agent:
            read = _INSTRUCTION_TOKENS + tools.settings.answer_context_tokens
            parts.append((tools.small or writer).estimate(1, *_PLANNING_TOKENS))
        parts.append(
            report_estimate(writer, None)
            if tuning.agent
            else writer.estimate(1, min(read, writer.prompt_budget()), _ANSWER_TOKENS)
        )
        if self._judge:
            read = (read + 2 * _ANSWER_TOKENS) * (3 if tuning.agent else 1)
            parts.append(
                self._judge.estimate(1, min(read, self._judge.prompt_budget()), _GRADE_TOKENS)
            )
        return total_estimate(parts * len(self.material.cases))

    def prepare(self, variant: Variant) -> None:
        super().prepare(variant)
        tools = self._tools(DirectSteps())
        tools.reranker.logits([("ready", "ready")])
        if tools.writer:
            tools.checker.load()
        elif not self.tuning.agent:
            tools.reader.read("ready", ["ready"])

    def run_case(self, index: int) -> Transcript:
        case, steps, first_call = self.material.cases[index], _Watched(), len(self.trial.calls)
        tools = replace(self._tools(steps), collection=self.collection)
        began = time.perf_counter()
        answer = self._answer(case.question, tools, first_call)
        answer.seconds = time.perf_counter() - began
        answer.usage = total_usage(self.trial.calls[first_call:])
        hits = hits_of(answer.sources) if steps.hits is None else steps.hits
        result = self._scored(index, hits, answer)
        result.scores["seconds"] = answer.seconds
        if tools.writer:
            result.scores["cost_usd"] = answer.usage.cost_usd if answer.usage.input_tokens else 0
        self._grade(result, answer, tools)
        result.answer = as_kept(answer)
        return result

    def scores_of_failure(self, index: int) -> dict[str, float | None]:
        return self._scored(index, [], Answer(status="failed", mode="model")).scores

    def _scored(self, index: int, hits: list[Hit], answer: Answer) -> Transcript:
        result = scored_ranking(self.material.cases[index], hits, self.gains_of(index))
        if self.tuning.agent:
            # A report's sources stand in the order of its plan, which is no ranking.
            result.scores = {}
        score_answer(result, answer)
        if answer.status == "failed" and self._judge:
            result.scores["faithfulness_judged"] = None
            result.scores |= {"correct_judged": 0.0} if result.case.answer else {}
        return result

    def _grade(self, result: Transcript, answer: Answer, tools: Tools) -> None:
        if answer.status == "answered" and answer.claims and not answer.computed:
            result.scores["faithfulness"] = judging.checked_faithfulness(answer, tools.checker)
        if answer.mode == "model" and (tools.strict or self.tuning.repair):
            result.circular.append("faithfulness")
        # The strong tier is both the judge and the second opinion that strict mode goes by.
        if tools.strict and tools.judge:
            result.circular.append("faithfulness_judged")
        if self._judge:
            self.trial.check()
            judging.add_judgement(result, answer, self._judge)

    def _tools(self, steps: DirectSteps) -> Tools:
        trial = self.trial
        tools = tools_for(trial.core, trial.user.id, Question(text=""), steps, trial.meter)
        return tools if trial.has_model else replace(tools, writer=None, small=None, judge=None)

    def _answer(self, text: str, tools: Tools, first_call: int) -> Answer:
        def spent() -> Usage:
            return total_usage(self.trial.calls[first_call:])

        # This ends the call to the model as soon as the run is stopped.
        tools = replace(tools, emit=lambda _: self.trial.check())
        if self.tuning.agent:
            return research(ResearchQuestion(text=text, scope="documents"), [], tools, spent)
        return ask(Question(text=text, scope="documents", depth=self.tuning.depth), [], tools)


SUITE = AnswersSuite
