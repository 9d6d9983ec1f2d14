"""What the load measurements share: a library, its users, the stand-in and the processes."""

import secrets
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from core.errors import BadInput
from core.evals.bench.load.client import Client
from core.evals.bench.load.stand_in import StandIn
from core.evals.bench.loopback import Running, Server
from core.evals.bench.run import Run
from core.evals.cases import SHIPPED, library_files
from core.evals.datasets import Row, rows_of

LIBRARY = "library"
SHARED_LIBRARY = f"owner/{LIBRARY}"
_MOST_DOCUMENTS = 200

Process = TypeVar("Process", bound=Running)


@dataclass
class Rig:
    run: Run
    model: StandIn
    database_url: str
    _tokens: list[str] = field(default_factory=list)
    _asked: int = 0

    @cached_property
    def corpus(self) -> list[Row]:
        if self.run.data != SHIPPED:
            return self.run.corpus
        files = library_files(SHIPPED / "library").items()
        return [{"_id": name, "title": "", "text": path.read_text("utf-8")} for name, path in files]

    @cached_property
    def _questions(self) -> list[str]:
        """Indexes the library too. The questions are those that it bears on."""
        if self.run.data == SHIPPED:
            rows = self.corpus
            asked = [row["question"] for row in rows_of(SHIPPED, "cases") if row["answerable"]]
        else:
            needed = {name for case in self.run.cases for name in case.gains}
            rows = [row for row in self.corpus if str(row["_id"]) in needed][:_MOST_DOCUMENTS]
            kept = {str(row["_id"]) for row in rows}
            asked = [case.text for case in self.run.cases if kept.intersection(case.gains)]
        if not asked:
            raise BadInput(f"{self.run.data} holds no question about one of its documents.")
        self.run.add(rows, LIBRARY)
        self.run.app.people.share_collection(self.run.owner, LIBRARY)
        return asked

    def questions(self, count: int) -> list[str]:
        """Each lap through the set is numbered, so that no two prompts are the same."""
        known, first = self._questions, self._asked
        self._asked += count
        turns = (divmod(number, len(known)) for number in range(first, self._asked))
        return [known[place] + f" ({lap})" * bool(lap) for lap, place in turns]

    @cached_property
    def owner_token(self) -> str:
        return self.run.app.accounts.create_token(self.run.owner, "bench")

    def team(self, size: int, servers: Sequence[Server]) -> list[Client]:
        """Members with accounts of their own, spread evenly over the servers."""
        app = self.run.app
        while len(self._tokens) < size:
            user = app.people.add(self.run.owner, f"load{len(self._tokens)}", secrets.token_hex())
            self._tokens.append(app.accounts.create_token(user, "bench"))
        tokens = self._tokens[:size]
        return [Client(servers[n % len(servers)].port, token) for n, token in enumerate(tokens)]

    def environment(self, home: str) -> dict[str, str]:
        return self.run.app.context.environment | {
            "SOURCEBOOK_HOME": str(self.run.folder / home),
            "DATABASE_URL": self.database_url,
            "LLM_PROVIDER": "openai-compatible",
            "LLM_BASE_URL": self.model.url,
            "LLM_MODEL": "stand-in",
            "LLM_CONTEXT_WINDOW": "16000",
        }

    @contextmanager
    def started(self, kind: type[Process], count: int) -> Iterator[list[Process]]:
        """Each has a home of its own, as on a machine of its own."""
        self.run.progress("Starting", 0, count)
        processes = [kind(self.environment(secrets.token_hex(4))) for _ in range(count)]
        with ExitStack() as running:
            with ThreadPoolExecutor(count) as pool:
                list(pool.map(running.enter_context, processes))
            self.run.progress("Starting", count, count)
            yield processes
