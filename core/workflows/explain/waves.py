"""The five waves in order. Each takes the dossier so far, and gives it back with its results."""

from collections.abc import Callable

from core.types.explain import State
from core.workflows.explain.briefing import compile_briefing
from core.workflows.explain.drafting import design, fault, review, write
from core.workflows.explain.shapes import Dossier
from core.workflows.explain.tools import Tools
from core.workflows.explain.verdicts import check_claims

# From a state: the wave to run, and the state after it unless it rejects the job.
_WAVES: dict[State, tuple[Callable[[Dossier, Tools], None], State]] = {
    "received": (compile_briefing, "briefing_ready"),
    "briefing_ready": (design, "designed"),
    "designed": (write, "drafted"),
    "drafted": (review, "qa_a_complete"),
    "qa_a_complete": (check_claims, "approved"),
}


def run_wave(state: State, dossier: Dossier, tools: Tools) -> tuple[State, Dossier]:
    wave, after = _WAVES[state]
    dossier = dossier.model_copy(deep=True)
    wave(dossier, tools)
    if dossier.rejection:
        after = "rejected_input" if state == "received" else "rejected_qa"
    return after, dossier


def waves_done(state: State) -> int:
    return list(_WAVES).index(state) if state in _WAVES else 1 if state == "rejected_input" else 5


def for_revision(rejected: Dossier) -> Dossier:
    """Keeps the briefing, the designs and each level that passed. The others are written again."""
    revision = rejected.model_copy(deep=True, update={"rejection": None, "to_revise": {}})
    for level, claims in rejected.claims.items():
        if faults := [fault(c.text, c.reason, c.evidence) for c in claims if c.fails]:
            revision.to_revise[level] = (revision.drafts.pop(level), faults)
            del revision.reviews[level], revision.claims[level]
    return revision
