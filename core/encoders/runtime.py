"""Runs ONNX graphs on the CPU.

Unpadded texts, one a call, on one single-threaded worker for each core beat padded batches.
Int8 scales are chosen for each call, so this also keeps a text's result free of its neighbours.
"""

import hashlib
import os
import platform
import re
import threading
import time
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial, wraps
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from core.encoders.files import progress_of
from core.llm.usage import NOBODY, Onlooker

Floats = NDArray[np.float32]
Item = TypeVar("Item")
Result = TypeVar("Result")

_TELL_SECONDS = 1.0
_CLEARLY = 0.9

os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def on_all_cores(
    work: Callable[[Item], Result], items: Sequence[Item], workers: int | None = None
) -> list[Result]:
    """Each caller gets its own workers, so that a question never queues behind indexing."""
    if len(items) < 2:
        return [work(item) for item in items]
    count = min(workers or cores(), len(items))
    onlooker = Onlooker.current()

    def watched(item: Item) -> Result:
        with onlooker.present():
            return work(item)

    with ThreadPoolExecutor(count, "encoder") as pool:
        return list(pool.map(watched, items))


def processor() -> str:
    """A digest of all that a timing depends on."""
    facts = [platform.machine(), platform.processor(), str(cores()), version("onnxruntime")]
    with suppress(OSError):
        about = Path("/proc/cpuinfo").read_text()
        facts += re.findall(r"(?m)^(?:model name|flags|CPU part|Features)\b.*", about)[:2]
    return hashlib.sha256(" ".join(facts).encode()).hexdigest()[:12]


def quickest(ways: Sequence[Item], run: Callable[[Item], object]) -> tuple[Item, int]:
    """Which way to run, and on how many workers. The first, on all, unless clearly beaten."""

    def seconds(clock: Callable[[], float], work: Callable[[], object]) -> float:
        began = clock()
        work()
        return clock() - began

    # In turns and by processor time, so that other programs sway it little.
    rounds = [[seconds(time.thread_time, partial(run, way)) for way in ways] for _ in range(6)]
    costs = np.median(rounds, axis=0)
    best = int(costs.argmin()) if costs.min() < _CLEARLY * costs[0] else 0
    # Half is quicker where two threads share a core, or a container has a quota.
    every, half, batch = cores(), max(1, cores() // 2), [ways[best]] * 4 * cores()
    on_every, on_half = np.min(
        [
            [
                seconds(time.perf_counter, partial(on_all_cores, run, batch, n))
                for n in (every, half)
            ]
            for _ in range(3)
        ],
        axis=0,
    )
    return ways[best], half if on_half < _CLEARLY * on_every else every


def load_once(load: Callable[..., Result]) -> Callable[..., Result]:
    """Like `functools.cache`, but two threads never load the same model side by side.

    The first argument is the model's name. The `Onlooker` hears how far it is.
    """
    loaded: dict[Hashable, Result] = {}
    locks: dict[Hashable, threading.Lock] = {}

    def load_into(future: Future[Result], key: tuple[Hashable, ...]) -> None:
        try:
            with NOBODY.present():
                future.set_result(cached(*key))
        except BaseException as error:
            future.set_exception(error)

    @wraps(load)
    def cached(*key: Hashable) -> Result:
        if key not in loaded and key and (onlooker := Onlooker.current()) is not NOBODY:
            # In a thread of its own, the loading outlives a question that is stopped.
            future: Future[Result] = Future()
            threading.Thread(target=load_into, args=(future, key), daemon=True).start()
            while not wait([future], _TELL_SECONDS).done:
                if (progress := progress_of(str(key[0]))) and not progress.failed:
                    onlooker.tell(progress.text)
            return future.result()
        with locks.setdefault(key, threading.Lock()):
            if key not in loaded:
                loaded[key] = load(*key)
            return loaded[key]

    return cached


def load_tokenizer(path: Path) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(path))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


class Graph:
    def __init__(self, model: Path | bytes) -> None:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        self._inputs = [argument.name for argument in self._session.get_inputs()]

    def run(self, tokens: Encoding) -> Floats:
        """The first output for one tokenised text."""
        known = {
            "input_ids": tokens.ids,
            "attention_mask": tokens.attention_mask,
            "token_type_ids": tokens.type_ids,
        }
        feed = {name: np.array([known[name]], dtype=np.int64) for name in self._inputs}
        output: Floats = self._session.run(None, feed)[0][0]
        return output
