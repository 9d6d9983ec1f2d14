"""Explainers: one source at three reading levels, delivered only if every claim checks."""

import json
import time
import uuid
from collections.abc import Callable, Sequence

from core.app.explaining.report import artifact, as_paper
from core.app.exports import Exports
from core.errors import BadInput, BadSettings, Conflict, ModelFailed
from core.export import file_name, known_format
from core.jobs.context import Context
from core.jobs.steps import DirectSteps
from core.llm import configured_models
from core.store import explainers
from core.store.database import storable
from core.store.explainers import Stored
from core.types import Estimate, User
from core.types.explain import ENDED, ExplainConfig, Explainer, ExplainerSummary, Material, State
from core.types.exports import PAPER_FORMATS, Download
from core.workflows.explain.job import ExplainJob
from core.workflows.explain.material import from_file, from_thread, joined, pasted, taken_apart
from core.workflows.explain.shapes import Dossier
from core.workflows.explain.waves import estimate, for_revision

LONGEST_JOB_ID = 200
_POLL_SECONDS = 0.1


class Explaining:
    def __init__(self, core: Context) -> None:
        self._core, self._db = core, core.db
        self._runs = ExplainJob(core)

    def has_model(self) -> bool:
        return bool(configured_models(self._core.settings()))

    def paste(self, text: str) -> Material:
        return pasted(text)

    def read(self, name: str, data: bytes, password: str | None = None) -> Material:
        """A file's text. Nothing is added to the library."""
        return from_file(storable(name), data, password)

    def from_thread(self, user: User, thread_id: str) -> Material:
        """Its documents in full. Its web pages are fetched when the first wave runs."""
        return from_thread(self._core, user, thread_id)

    def estimate(self, materials: Sequence[Material], config: ExplainConfig) -> Estimate:
        """Makes no call. Plainly thin material needs none, and so needs no model either."""
        return self._estimate(joined(materials), config, Dossier())

    def create(
        self,
        user: User,
        materials: Callable[[], Sequence[Material]],
        config: ExplainConfig,
        job_id: str | None = None,
    ) -> tuple[Explainer, bool]:
        """The job, and whether it is new. One that exists is untouched, and nothing is read."""
        job_id = _checked_id(job_id)
        is_new = not explainers.find(self._db, user.id, job_id) and self._create(
            user, job_id, config, joined(materials()), Dossier()
        )
        return self.job(user, job_id), is_new

    def revise(self, user: User, job_id: str, new_id: str | None = None) -> tuple[Explainer, bool]:
        """A new job from a rejected one: from its failed claims, or by quotations, not figures.

        Without `new_id`, asking twice gives the same new job.
        """
        old, material, saved = explainers.contents(self._db, self._owned(user, job_id).id)
        dossier, config = Dossier(**saved), ExplainConfig(**old.config)
        if old.state == "rejected_qa":
            dossier = for_revision(dossier)
        elif dossier.rejection and dossier.rejection.quotations_may_do:
            dossier, config.anchors = Dossier(), "quotations"
        else:
            raise Conflict(
                "Only a job rejected for its claims, or for lack of figures, is revised."
            )
        new_id = _checked_id(str(uuid.uuid5(uuid.UUID(old.id), "")) if new_id is None else new_id)
        is_new = self._create(user, new_id, config, material, dossier, old.job_id)
        return self.job(user, new_id), is_new

    def job(self, user: User, job_id: str) -> Explainer:
        return artifact(self._db, self._owned(user, job_id).id)

    def source_of(self, user: User, job_id: str) -> tuple[str, list[Material], ExplainConfig]:
        """What a job was given: the pasted text, each other source, and the choices."""
        stored, material, _ = explainers.contents(self._db, self._owned(user, job_id).id)
        return *taken_apart(material), ExplainConfig(**stored.config)

    def jobs(self, user: User, limit: int = 50) -> list[ExplainerSummary]:
        return explainers.recent(self._db, user.id, limit)

    def start(self, user: User, job_id: str) -> Explainer:
        """Have a worker run it to its end, unless it has ended or is running."""
        self._runs.queue(self._owned(user, job_id), to_end=True)
        return self.job(user, job_id)

    def advance(self, user: User, job_id: str, expected: State | None = None) -> Explainer:
        """Run one wave on a worker and wait for it. A wave under way is waited for instead."""
        seen = self._owned(user, job_id)
        if expected in (None, "error" if seen.error else seen.state):
            self._runs.queue(seen, to_end=False)
            while (now := explainers.by_id(self._db, seen.id)).running and now.state == seen.state:
                time.sleep(_POLL_SECONDS)
        return self.job(user, job_id)

    def run(
        self, user: User, job_id: str, on_wave: Callable[[int], None] = lambda _: None
    ) -> Explainer:
        """Run it to its end in the caller's thread. If another process is at it, wait for that."""
        self._runs.directly(self._owned(user, job_id), on_wave)
        return self.job(user, job_id)

    def delete(self, user: User, job_id: str) -> None:
        """A running job starts no further call."""
        explainers.delete(self._db, self._owned(user, job_id))

    def export(self, user: User, job_id: str, format: str) -> Download:
        format, job = known_format(format, (*PAPER_FORMATS, "json")), self.job(user, job_id)
        if format == "json":
            text = json.dumps(job.model_dump(mode="json"), ensure_ascii=False, indent=2) + "\n"
            name = job.title if job.levels else f"{job.state} {job.title}"
            return Download(file_name(name, ".json"), "application/json", text.encode())
        if job.state not in ENDED:
            raise Conflict("This job has not ended, so there is nothing to export yet.")
        return Exports(self._core).paper(as_paper(job), format)

    def _create(
        self,
        user: User,
        job_id: str,
        config: ExplainConfig,
        material: Material,
        dossier: Dossier,
        revises: str | None = None,
    ) -> bool:
        try:
            estimate = self._estimate(material, config, dossier)
        except (BadSettings, ModelFailed):
            # The first wave says why, and the job can go on once the settings are mended.
            estimate = None
        return explainers.create(
            self._db, user.id, job_id, config, material, dossier, estimate, revises
        )

    def _estimate(self, material: Material, config: ExplainConfig, dossier: Dossier) -> Estimate:
        tools = self._runs.tools(material, config, DirectSteps())
        return estimate(tools, dossier, len(material.unread))

    def _owned(self, user: User, job_id: str) -> Stored:
        return explainers.owned(self._db, user.id, job_id)


def _checked_id(job_id: str | None) -> str:
    if job_id is None:
        return str(uuid.uuid4())
    fits = 0 < len(job_id) <= LONGEST_JOB_ID and job_id.isprintable() and "/" not in job_id
    if not (fits and job_id.strip(" .")):
        raise BadInput(
            f"A job's id is 1 to {LONGEST_JOB_ID} printable characters, without a slash, and more "
            "than spaces or dots."
        )
    return job_id
