"""The load benchmark at a small size. Its counts are asserted; its times never are."""

import os
from types import SimpleNamespace

import pytest

from core.errors import BadInput
from core.evals.bench import bench
from core.evals.bench.load import is_saved
from core.evals.bench.load.rig import Exchange
from core.types import no_progress
from tests.fakes import FAKE_MODELS
from tests.servers.sourcebook import Served, WorkerProcess


def load(part, size, **env):
    return bench("load", None, size, os.environ | env, no_progress, [part])


def test_two_servers_and_two_workers_finish_each_job_once(monkeypatch):
    monkeypatch.setattr("core.evals.bench.load.Server", Served)
    monkeypatch.setattr("core.evals.bench.load.Worker", WorkerProcess)
    figures = load("jobs", 12, **FAKE_MODELS)
    assert (figures["found_through_the_other_of_2"], figures["jobs_finished_once"]) == (2, 12)
    assert (figures["jobs_restarted"], figures["model_calls_repeated"]) == (0, 0)
    assert figures["model_calls"] >= 12


@pytest.mark.live
def test_every_stream_of_a_crowd_is_checked_and_saved():
    figures = load("streams", 12)
    for setup in ("one_server", "two_servers"):
        assert figures[f"{setup}_saved_whole"] == figures[f"{setup}_streams"] == 24
        assert figures[f"{setup}_unchecked_claims"] == 0


def test_a_thread_that_is_short_doubled_or_missing_is_not_counted_as_saved():
    result = {
        "status": "answered",
        "mode": "model",
        "thread_id": "t",
        "text": "A [1].",
        "sources": [],
        "claims": [],
    }

    def saved(*answers):
        client = SimpleNamespace(call=lambda *_: {"turns": [{"answer": a} for a in answers]})
        return is_saved(client, Exchange(first_token=1, result=result))

    assert saved(result)
    assert not any([saved(), saved(result, result), saved(result | {"text": "A"})])


def test_only_the_load_benchmark_runs_without_data():
    with pytest.raises(BadInput, match="--data"):
        bench("search", None, None, os.environ, no_progress)
