"""Measures how often the claim check is wrong, and refits it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.engine.check import checker
from core.engine.check.entailment.model import refitted_path, save_parameters
from core.engine.check.judge.rulings import RULING_TOKENS
from core.engine.check.judge.second_opinion import MOST_READ, Judge, with_second_opinions
from core.engine.check.verify import judged as with_judgement
from core.evals import claims, claims_changes
from core.evals.metrics import interval
from core.evals.suites.base import Loaded, Suite, fingerprint
from core.types import Answer, Claim, Estimate, Passage, PassageRef, Source, Verdict
from core.types.evaluation import Case, CaseRow, Figure, Metric, Run, Transcript, Variant

_LONGEST_SOURCE_KEPT = 3000
_PROMPT_TOKENS = 800


def _error(name: str, label: str, meaning: str) -> Metric:
    return Metric(name=name, label=label, meaning=meaning, higher_is_better=False)


class ClaimsSuite(Suite):
    title = "Claim check"
    summary = "The claim check's false passes, false alarms and calibration."
    metrics = (
        Metric(name="accuracy", label="Right verdicts", meaning="Passed just when supported."),
        Metric(
            name="balanced_accuracy",
            label="Balanced accuracy",
            meaning="Accuracy if supported and unsupported claims were equally common.",
        ),
        _error("false_pass", "False passes", "The share of unsupported claims that passed."),
        _error("false_alarm", "False alarms", "The share of supported claims that did not pass."),
        _error("calibration_error", "Calibration error", "How far scores are from true rates."),
        _error("uncertain", "Uncertain", "The share of verdicts that are marked as close calls."),
    )
    timed = False

    def load(self) -> Loaded:
        data, size = self.trial.data, self.trial.request.size
        rows = claims.read_claims(data) if data else _shipped()
        self._rows = claims.sample(rows, size) if size else rows
        self._judge = None
        if self.trial.request.model_judges:
            self._judge = Judge(self.trial.settings, self.trial.meter)
            self._judge.every_claim = True
        return Loaded(
            dataset=data.name if data else "Model-written claims about fictional sources",
            cases=[_case_of(row) for row in self._rows],
            data_hash=fingerprint([row.model_dump(exclude={"kind"}) for row in self._rows]),
            models={"checker": self.trial.settings.check_model}
            | ({"judge": self._judge.name} if self._judge else {}),
            notices=[] if data else ["The check's rules were corrected with these claims in view."],
        )

    def estimate(self, variant: Variant) -> Estimate:
        if self._judge is None:
            return Estimate()
        read = sum(
            min(self._judge.count(row.source), MOST_READ) + _PROMPT_TOKENS for row in self._rows
        )
        return self._judge.estimate(len(self._rows), read, RULING_TOKENS * len(self._rows))

    def prepare(self, variant: Variant) -> None:
        """A claim that the check was fitted on is scored by a fit that left its group out."""
        settings = self.trial.settings
        current = checker(settings)
        current.load()
        self._observed = claims.observe(current, self._rows, self.trial.progress)
        seen = any(row.dataset in current.parameters.fitted_on for row in self._rows)
        if self.trial.request.refit or seen:
            self._judged = claims.held_out(settings.check_model, self._observed)
        else:
            self._judged = [each.judged(current.parameters) for each in self._observed]

    def run_case(self, index: int) -> Transcript:
        row, cited, notices = self._rows[index], [PassageRef(n=1, index=0)], list[str]()
        claim = Claim(text=row.claim, citations=[1], passages=cited, end=len(row.claim))
        claim = with_judgement(claim, self._judged[index], cited)
        if self._judge:
            given = Source(n=1, name="source", title="", passages=[Passage(text=row.source)])
            [claim], notices = with_second_opinions(row.claim, [claim], [given], self._judge)
        right = (claim.verdict == "supported") == row.label
        # They would point into a source that may be cut here.
        claim.spans, claim.operands = [], []
        whole = len(row.source) <= _LONGEST_SOURCE_KEPT
        kept = row.source if whole else claim.evidence or row.source[:_LONGEST_SOURCE_KEPT]
        source = Source(n=1, name=row.dataset, title=row.dataset, passages=[Passage(text=kept)])
        return Transcript(
            case=_case_of(row),
            passed=right,
            scores={
                "accuracy": float(right),
                "false_alarm" if row.label else "false_pass": float(not right),
                "uncertain": float(claim.uncertain),
            },
            answer=Answer(
                status="answered", mode="model", text=row.claim, claims=[claim], sources=[source]
            ),
            notes=[f"Labelled {'supported' if row.label else 'not supported'}.", *notices]
            + ([] if whole else ["Only part of the long source is kept here."]),
        )

    def finish(self, run: Run, rows: Sequence[CaseRow]) -> None:
        if not self.prepared:
            self.prepare(run.variants[0])
        figures = run.variants[0].figures
        # The judge's verdicts are read from the stored cases, which a resumed run does not redo.
        for case in rows if self._judge else ():
            row, local = self._rows[case.number - 1], self._judged[case.number - 1]
            if (passes := bool(case.passed) == row.label) != (local.verdict == "supported"):
                verdict: Verdict = "supported" if passes else "unsupported"
                self._judged[case.number - 1] = replace(local, verdict=verdict)
        values = claims.score(self._rows, self._judged)
        if self.trial.request.refit:
            settings = self.trial.settings
            saved_to = refitted_path(settings)
            save_parameters(claims.fit(settings.check_model, self._observed), saved_to)
            run.notices.append(
                f"The new parameters are in {saved_to}. Delete that file to go back."
            )
        for name, value in (values | self._changed_sentences()).items():
            figures.setdefault(name, Figure(value=None, cases=len(rows))).value = round(value, 4)
        self._add_intervals(figures)
        run.about = list(self.metrics)
        scores = np.array([judged.score or 0 for judged in self._judged])
        run.calibration = claims.calibration(scores, np.array([row.label for row in self._rows]))

    def _add_intervals(self, figures: dict[str, Figure]) -> None:
        """These rates are means over the sets, so each set and label is resampled by itself."""
        names = dict.fromkeys(row.dataset for row in self._rows)
        wrong: dict[tuple[str, bool], list[float]] = {
            (n, x): [] for n in names for x in (False, True)
        }
        for row, judged in zip(self._rows, self._judged, strict=True):
            wrong[row.dataset, row.label].append((judged.verdict == "supported") != row.label)
        for name, label in (("false_pass", False), ("false_alarm", True)):
            groups = [errors or [0] for (_, x), errors in wrong.items() if x == label]
            figures[name].low, figures[name].high = interval(*groups)
            figures[name].cases = sum(row.label == label for row in self._rows)
            if not figures[name].cases:
                # With one label only, this rate cannot rise, so no gate may pass on it.
                figures[name].unscored = figures["balanced_accuracy"].unscored = len(self._rows)
        low, high = interval(*(errors or [0] for errors in wrong.values()))
        figures["balanced_accuracy"].low, figures["balanced_accuracy"].high = 1 - high, 1 - low

    def _changed_sentences(self) -> dict[str, float]:
        data, rates = self.trial.data, dict[str, float]()
        if data is None:
            return rates
        changed = {"paraphrases": claims_changes.paraphrases()}
        for root in (data, data.resolve().parent):
            if (root / "qa" / "xquad-en").is_dir():
                changed["xquad"] = claims_changes.copied_sentences(root / "qa" / "xquad-en")
        for done, (name, changes) in enumerate(changed.items()):
            self.trial.progress("Checking changed sentences", done, len(changed))
            chosen = changes[: self.trial.request.size]
            scored = claims_changes.score_changes(checker(self.trial.settings), chosen)
            rates |= {f"{name}_{rate}": value for rate, value in scored.items()}
        return rates


def _shipped() -> list[claims.Labelled]:
    return [
        claims.Labelled(
            dataset="shipped", claim=claim, source=each.source, label=claim == each.true
        )
        for each in claims_changes.paraphrases()
        for claim in (each.true, each.changed)
    ]


def _case_of(row: claims.Labelled) -> Case:
    return Case(
        question=row.claim, kind=f"{row.kind or row.dataset}, {'true' if row.label else 'false'}"
    )


SUITE = ClaimsSuite
