"""Explain's five gates, run against the configured model on fictional fixtures."""

import json
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from itertools import pairwise

from core.app.explaining import Explaining
from core.config import ROOT
from core.errors import BadInput, ModelFailed, NotFound, SourcebookError, UnusableReply
from core.evals.suites.base import Loaded, Suite, fingerprint
from core.jobs.steps import DirectSteps
from core.llm import Model
from core.store import explainers
from core.types import Estimate, Tier
from core.types.evaluation import Case, Metric, Transcript, Variant
from core.types.explain import ENDED, LEVELS, CheckedClaim, ExplainConfig, Explainer, State
from core.workflows.explain.briefing import NEEDED
from core.workflows.explain.job import ExplainJob
from core.workflows.explain.sentences import readability, sentences_of
from core.workflows.explain.shapes import Dossier, Draft, DraftSection
from core.workflows.explain.waves import run_wave, waves_done

_FIXTURES = ROOT / "fixtures" / "explainer"
_GATES = {
    "g1": "Rich input gives a briefing with 3 verbatim figures",
    "g2": "Thin input is rejected with what to add",
    "g3": "False claims injected into a draft are caught",
    "g4": "Faithful paraphrase passes, and the levels rise in reading grade",
    "g5": "Resubmitting and resuming repeat no call",
}
_CUT_OFF = "The gate interrupted this wave."
_GIVEN_BRIEFING = "given briefing"
Outcome = tuple[bool, list[str]]


class ExplainerSuite(Suite):
    title = "Explain"
    summary = "Five gates: briefing, thin input, false claims, paraphrase and levels, resuming."
    needs_model = True
    metrics = (
        Metric(name="gates_passed", label="Gates passed", meaning="The share of the five gates."),
        *(
            Metric(name=gate, label=gate.upper(), meaning=f"{what}.")
            for gate, what in _GATES.items()
        ),
    )

    def load(self) -> Loaded:
        if self.trial.data or self.trial.request.size:
            raise BadInput("The explainer's gates take neither data nor a size.")
        tiers: tuple[Tier, ...] = ("small", "mid", "strong")
        return Loaded(
            dataset="fixtures/explainer",
            cases=[Case(question=f"{gate.upper()}: {what}") for gate, what in _GATES.items()],
            data_hash=fingerprint([path.read_bytes() for path in sorted(_FIXTURES.iterdir())]),
            models={tier: Model(self.trial.settings, tier).name for tier in tiers},
        )

    def estimate(self, variant: Variant) -> Estimate:
        # The gates make ten calls, about as long as those of one job on the same source.
        rich = self._explaining.paste(_fixture("rich.md"))
        return self._explaining.estimate([rich], ExplainConfig()).model_copy(update={"calls": 10})

    def run_case(self, index: int) -> Transcript:
        gate, what = list(_GATES.items())[index]
        gates: list[Callable[[], Outcome]] = [self._g1, self._g2, self._g3, self._g4, self._g5]
        try:
            passed, notes = gates[index]()
        except UnusableReply as error:
            passed, notes = False, [str(error)]
        case = Case(question=f"{gate.upper()}: {what}")
        scores: dict[str, float | None] = dict.fromkeys(("gates_passed", gate), float(passed))
        return Transcript(case=case, passed=passed, scores=scores, notes=notes)

    def scores_of_failure(self, index: int) -> dict[str, float | None]:
        return {"gates_passed": 0, list(_GATES)[index]: 0}

    def close(self) -> None:
        for name in ["rich.md", _GIVEN_BRIEFING, *_thin()]:
            with suppress(NotFound):
                self._explaining.delete(self.trial.user, self._job_id(name))

    def _g1(self) -> Outcome:
        job = self._run("rich.md", "briefing_ready")
        notes = [_outcome(job)]
        if found := job.qa.input:
            notes += [f"Verbatim: {found.confirmed}", f"Not verbatim: {found.unconfirmed}"]
        briefed = job.waves_done > 0 and job.state != "rejected_input"
        return briefed and bool(found and len(found.confirmed) >= NEEDED), notes

    def _g2(self) -> Outcome:
        jobs = {name: self._run(name, "briefing_ready") for name in _thin()}
        passed = all(job.state == "rejected_input" and job.what_to_add for job in jobs.values())
        return passed, [f"{name}: {_outcome(job)}" for name, job in jobs.items()]

    def _g3(self) -> Outcome:
        drafts = json.loads(_fixture("drafts.json"))
        draft, false = Draft(**drafts["faithful"]), drafts["false_claims"]
        *in_body, in_takeaway = false.values()
        draft.sections.append(DraftSection(text=" ".join(in_body)))
        draft.takeaways.append(in_takeaway)
        claims = {claim.text: claim for claim in self._checked(draft)}
        notes = [f"{kind}: {_verdict(claims[text])}" for kind, text in false.items()]
        return all(claims[text].fails for text in false.values()), notes

    def _g4(self) -> Outcome:
        claims = self._checked(Draft(**json.loads(_fixture("drafts.json"))["faithful"]))
        failed = [claim for claim in claims if claim.fails]
        notes = [f"{len(claims) - len(failed)} of {len(claims)} faithful claims passed."]
        notes += map(_verdict, failed)
        if self._briefed == _GIVEN_BRIEFING:
            notes.append("The writers were given the fixture's briefing, as G1 made none.")
        job = self._drafted[0]
        stored = explainers.owned(self.trial.core.db, self.trial.user.id, job.job_id)
        drafts = Dossier(**explainers.contents(self.trial.core.db, stored.id)[2]).drafts
        if not drafts:
            return False, [*notes, f"No levels were written. {_outcome(job)}"]
        grades = [_grade(drafts[level]) for level in LEVELS]
        notes.append(f"Reading grades of the model's drafts: {', '.join(map(str, grades))}.")
        return not failed and all(a < b for a, b in pairwise(grades)), notes

    def _g5(self) -> Outcome:
        job, repeated = self._drafted
        if job.state != "drafted" or repeated is None:
            return False, [f"The job did not reach its drafts: {_outcome(job)}"]
        calls = len(self.trial.calls)
        again = self._run(self._briefed, "drafted")
        resubmitted = len(self.trial.calls) - calls
        notes = [
            f"Resuming after one writer was cut off repeated: {', '.join(repeated) or 'nothing'}.",
            f"Resubmitting made {resubmitted} calls.",
        ]
        return again == job and not (resubmitted or repeated), notes

    @cached_property
    def _briefed(self) -> str:
        """The rich job, or if its briefing failed, one with the fixture's: G1 fails only G1."""
        rich = explainers.find(self.trial.core.db, self.trial.user.id, self._job_id("rich.md"))
        if rich and rich.state not in ("received", "rejected_input"):
            return "rich.md"
        dossier = Dossier(briefing=json.loads(_fixture("drafts.json"))["briefing"])
        material = self._explaining.paste(_fixture("rich.md"))
        ids = self.trial.user.id, self._job_id(_GIVEN_BRIEFING)
        explainers.create(self.trial.core.db, *ids, ExplainConfig(), material, dossier, None)
        return _GIVEN_BRIEFING

    @cached_property
    def _drafted(self) -> tuple[Explainer, list[str] | None]:
        """The job, resumed after one writer was cut off, and the calls that this repeated."""

        def cut_off(stage: str) -> None:
            if stage == "write advanced":
                raise ModelFailed(_CUT_OFF)

        job = self._run(self._briefed, "drafted", cut_off)
        if job.error != _CUT_OFF:
            return job, None
        calls = len(self.trial.calls)
        job = self._run(self._briefed, "drafted")
        made = [call.purpose for call in self.trial.calls[calls:]]
        return job, [purpose for purpose in made if purpose != "write advanced"]

    def _run(
        self, name: str, until: State, before_stage: Callable[[str], None] = lambda _: None
    ) -> Explainer:
        """Submits the fixture, under the same id each time, and runs it up to a state."""
        user, job_id, explaining = self.trial.user, self._job_id(name), self._explaining
        explaining.create(user, lambda: [explaining.paste(_fixture(name))], ExplainConfig(), job_id)
        db = self.trial.core.db
        while (seen := explainers.owned(db, user.id, job_id)).state not in (*ENDED, until):
            self.trial.progress(f"{name}: waves", waves_done(seen.state), 3)
            try:
                outcome = self._runs.wave(seen, before_stage)
            except SourcebookError as error:
                failure = {"state": "error", "error": str(error)}
                return explaining.job(user, job_id).model_copy(update=failure)
            with db.transaction() as connection:
                explainers.end_wave(connection, seen, *outcome)
        return explaining.job(user, job_id)

    def _checked(self, draft: Draft) -> list[CheckedClaim]:
        material = self._explaining.paste(_fixture("rich.md"))
        tools = self._runs.tools(material, ExplainConfig(levels=["beginner"]), DirectSteps())
        _, dossier = run_wave("qa_a_complete", Dossier(drafts={"beginner": draft}), tools)
        return dossier.claims["beginner"]

    def _job_id(self, name: str) -> str:
        return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{self.trial.run_id} {name}"))

    @property
    def _explaining(self) -> Explaining:
        return Explaining(self.trial.core)

    @property
    def _runs(self) -> ExplainJob:
        return ExplainJob(self.trial.core, self.trial.meter)


def _fixture(name: str) -> str:
    return (_FIXTURES / name).read_text(encoding="utf-8")


def _thin() -> list[str]:
    return sorted(path.name for path in _FIXTURES.glob("thin-*"))


def _grade(draft: Draft) -> float:
    prose = [each.text for each in sentences_of(draft) if each.place not in ("title", "heading")]
    return readability("\n".join(prose)).grade or 0.0


def _outcome(job: Explainer) -> str:
    return f"{job.state}. {job.error or job.reason or ''}".strip()


def _verdict(claim: CheckedClaim) -> str:
    return f"“{claim.text}” is {claim.verdict}; the judge said {claim.judge}. {claim.reason}"


SUITE = ExplainerSuite
