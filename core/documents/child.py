"""A reader process: takes pickled requests on its standard input until that closes.

It answers each with any number of `("time", seconds)`, then `("read", Document)` or
`("refused", Unreadable)`.
"""

import faulthandler
import math
import os
import pickle
import sys
import threading
import time
from dataclasses import replace
from typing import BinaryIO

import psutil

from core.documents.readers import File, read_here
from core.errors import Unreadable

# What a reader needs to finish the page in hand and lay out the text.
_CLOSING_SECONDS = 10
_GRACE_SECONDS = 5


def main() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Whatever a library prints must not land among the replies.
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    threading.Thread(target=_end_with, args=[int(sys.argv[1])], daemon=True).start()
    while True:
        try:
            _Request(replies, *pickle.load(requests)).answer()
        except EOFError:
            os._exit(0)


def _end_with(parent_id: int) -> None:
    try:
        parent = psutil.Process(parent_id)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    except psutil.AccessDenied:
        return
    except psutil.NoSuchProcess:
        pass
    os._exit(0)


class _Request:
    def __init__(self, replies: BinaryIO, file: File, seconds: float, is_final: bool) -> None:
        self._replies, self._file = replies, file
        self._deadline = time.monotonic()
        self._extend(seconds)
        self._last_call = self._deadline - _CLOSING_SECONDS if is_final else math.inf

    def answer(self) -> None:
        try:
            self._send("read", read_here(replace(self._file, ask_for_time=self._ask_for_time)))
        except Unreadable as error:
            self._send("refused", error)
        faulthandler.cancel_dump_traceback_later()

    def _ask_for_time(self, seconds: float) -> bool:
        if self._last_call == math.inf:
            self._extend(seconds)
            self._send("time", seconds)
        return time.monotonic() < self._last_call

    def _extend(self, seconds: float) -> None:
        now = time.monotonic()
        self._deadline = max(self._deadline, now + seconds)
        # This timer needs no interpreter lock, so it also ends an orphan that is stuck in C.
        faulthandler.dump_traceback_later(self._deadline - now + _GRACE_SECONDS, exit=True)

    def _send(self, kind: str, value: object) -> None:
        pickle.dump((kind, value), self._replies, pickle.HIGHEST_PROTOCOL)
        self._replies.flush()


if __name__ == "__main__":
    main()
