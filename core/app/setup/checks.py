"""How each part is set up, and whether it answers."""

import json
import platform
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from importlib.metadata import version

from pydantic import BaseModel

from core.config import SEARCH_NAMES, USUAL_KEY_NAMES, Settings
from core.errors import ModelFailed, SearchFailed, SourcebookError, Unavailable
from core.llm import (
    Message,
    Model,
    ToolSpec,
    configured_models,
    total_estimate,
    total_usage,
)
from core.llm.providers import find_endpoint
from core.store.database import Database, describe_server
from core.store.usage.meter import BudgetMeter, DailyBudgets
from core.types import Estimate, User, WebFilters
from core.wording import counted, tokens_and_cost

TEST_QUERY = "Wikipedia"
_TEST_SOURCE = "The bridge was opened to traffic in 1932, after eight years of work."
# The calls of a deep check for each model, with the tokens that they usually read and write.
_DEEP_CALLS = (5, 3000, 1500)


@dataclass(frozen=True)
class Connection:
    """`ok` is None for an optional part that is not set up."""

    part: str
    ok: bool | None
    summary: str
    advice: str = ""


@dataclass(frozen=True)
class Checks:
    """With `call` off, a part is judged by its settings alone."""

    db: Database
    settings: Settings
    user: User
    call: bool
    _found: list[str] = field(default_factory=list)

    def model(self) -> Connection:
        provider = self.settings.llm_provider
        if provider is None:
            return Connection(
                "model",
                None,
                "No language model: answers are quotations from the sources.",
                "For written answers, choose a provider in Settings or set LLM_PROVIDER.",
            )
        if provider in USUAL_KEY_NAMES and not (
            self.settings.llm_key or self.settings.llm_base_url
        ):
            advice = f"Enter it in Settings, or set LLM_API_KEY or {USUAL_KEY_NAMES[provider]}."
            return Connection("model", False, f"There is no key for {provider}.", advice)
        names = configured_models(self.settings)

        def greet() -> str:
            for name in names:
                _greet(Model(self.settings, name=name, meter=self._meter))
            return f"{', '.join(names)} ({provider}) answered."

        if not self.call:
            return Connection("model", True, f"{', '.join(names)} ({provider})")
        return self._attempt("model", greet, "Check the provider, model, key and base URL.")

    def search(self) -> Connection:
        name = SEARCH_NAMES.get(self.settings.search_provider)
        if name is None:
            return Connection(
                "search",
                None,
                "Web search is off: only your documents are searched.",
                "Choose a provider in Settings, or set TAVILY_API_KEY, SEARXNG_URL or "
                "WEB_SEARCH=duckduckgo (no key needed).",
            )
        if not self.call:
            return Connection("search", True, name)

        def search() -> str:
            from core.web import Fetcher, search_web

            fetcher = Fetcher.of(self.settings)
            pages = search_web(self.settings, TEST_QUERY, WebFilters(), fetcher).pages
            self._found[:] = [page.url for page in pages]
            return f"{name} answered a search for “{TEST_QUERY}” (results: {len(pages)})."

        return self._attempt("search", search, f"Check the settings for {name}.")

    def extract(self) -> Connection:
        """Reads a page that `search` found, as Explain does."""
        from core.web import Fetcher, tavily

        def read() -> str:
            if not self._found:
                raise SearchFailed("The search found no page to read.")
            url = self._found[0]
            if self.settings.search_provider != "tavily":
                blocks = Fetcher.of(self.settings).download(url).read().blocks
                return f"The fetcher read {counted(len(blocks), 'block')} of {url}."
            if not (text := tavily.extract(self.settings, [url]).get(url)):
                raise SearchFailed(f"Tavily gave no text for {url}.")
            return f"Tavily extracted {counted(len(text), 'character')} of {url}."

        return self._attempt("extract", read, "One page may be closed to programs. Try again.")

    def installation(self) -> Connection:
        """What a bug report needs to say. Of an address, it gives the host alone."""
        settings = self.settings
        facts = [f"{name} {version(name)}" for name in ("sourcebook", "litellm")]
        facts += [
            f"Python {platform.python_version()}",
            f"{platform.system()} {platform.machine()}",
        ]
        if settings.llm_provider:
            facts.append(f"{settings.llm_provider} at {find_endpoint(settings, 'mid', None).host}")
        tuning = ("temperature", "reasoning_effort", "context_window", "timeout", "deadline")
        given = [name for end in tuning if (name := f"llm_{end}") in settings.model_fields_set]
        facts += [f"{name.upper()}={getattr(settings, name)}" for name in given]
        return Connection("installation", True, ", ".join(facts))

    def deep_estimate(self) -> Estimate:
        models = [Model(self.settings, name=name) for name in configured_models(self.settings)]
        return total_estimate(model.estimate(*_DEEP_CALLS) for model in models)

    def model_in_use(self) -> Iterator[Connection]:
        def timed(name: str, trial: Callable[[Model], str]) -> str:
            meter = self._meter
            outcome = trial(Model(self.settings, name=name, meter=meter))
            use, seconds = total_usage(meter.calls), sum(call.seconds for call in meter.calls)
            failed = sum(call.failed for call in meter.calls)
            facts = [
                f"{seconds:.1f} s",
                *tokens_and_cost(use.input_tokens + use.output_tokens, use.cost_usd),
            ]
            facts += [f"after {counted(failed, 'failed request')}"] if failed else []
            return f"{name} {outcome} ({', '.join(facts)})."

        for name in configured_models(self.settings):
            for part, (trial, needed_by) in _TRIALS.items():
                advice = f"With {name}, {needed_by} may fail. Try another model, or report this."
                yield self._attempt(part, partial(timed, name, trial), advice)

    def profile(self) -> Connection:
        """Calls whatever a visitor's question would."""
        from core.workflows.profile.models import agent_driver, chosen_collection, ollama_model

        settings = self.settings
        if not (settings.enable_xai_reactor or settings.ollama_base_url):
            return Connection("profile", True, "Curated answers and templates need no model.")

        def run() -> str:
            models = [ollama_model(settings, self._meter)] if settings.ollama_base_url else []
            searched = []
            if settings.enable_xai_reactor:
                models.append(agent_driver(settings, self._meter).model)
                if collection := chosen_collection(settings):
                    searched = [f"xAI Collections (results: {len(collection.search('skills', 1))})"]
            for model in models:
                _greet(model)
            return f"{' and '.join([model.name for model in models] + searched)} answered."

        return self._attempt("profile", run, "Check the OLLAMA_ and XAI_ settings.")

    def database(self) -> Connection:
        hosted = self.settings.database_url is not None
        where = "at DATABASE_URL" if hosted else "on this machine"
        if not self.call:
            advice = "" if hosted else "Set DATABASE_URL to use Supabase or another Postgres."
            return Connection("database", True, f"Postgres {where}", advice)
        return self._attempt(
            "database",
            lambda: f"{describe_server(self.db)}, {where}.",
            "Check DATABASE_URL." if hosted else "Run `sourcebook stop`, then try again.",
        )

    def storage(self) -> Connection:
        from core.store.library.originals import Originals

        return self._attempt(
            "storage",
            lambda: Originals(self.db, self.settings).check(),
            "Check SUPABASE_URL and SUPABASE_SERVICE_ROLE_KEY.",
        )

    def local_models(self) -> Connection:
        from core.encoders import embedder, is_downloaded, pair_scorer

        names = (self.settings.embedding_model, self.settings.rerank_model)
        if missing := [name for name in names if not is_downloaded(name)]:
            summary = f"Not downloaded yet: {', '.join(missing)}."
            return Connection("local models", None, summary, "`sourcebook serve` downloads them.")

        def run() -> str:
            embedder(self.settings, None, self._meter).query(TEST_QUERY)
            reranker = pair_scorer(self.settings.rerank_model, self.settings.sourcebook_cache)
            reranker.logits([(TEST_QUERY, TEST_QUERY)])
            return f"{' and '.join(names)} ran."

        return self._attempt("local models", run, "Check EMBEDDING_MODEL and RERANK_MODEL.")

    def checker(self) -> Connection:
        def run() -> None:
            from core.engine.check import Evidence, checker

            loaded = checker(self.settings)
            loaded.load()
            judgement = loaded.judge("The bridge opened in 1932.", [Evidence(_TEST_SOURCE)])
            if judgement.verdict != "supported":
                raise Unavailable(
                    f"It did not pass a claim that its source states. {judgement.note}"
                )

        job, first_use = "Checks claims against their sources", "the first check"
        return self._local("checker", "CHECK_MODEL", job, first_use, run)

    def reader(self) -> Connection:
        def run() -> None:
            from core.encoders import span_reader

            reader = span_reader(self.settings.reader_model, self.settings.sourcebook_cache)
            reader.read("When did the bridge open?", [_TEST_SOURCE])

        job, first_use = "Finds the words to quote", "the first answer without a language model"
        return self._local("reader", "READER_MODEL", job, first_use, run)

    def _local(
        self, part: str, setting: str, job: str, first_use: str, run: Callable[[], None]
    ) -> Connection:
        from core.encoders import is_downloaded

        name = getattr(self.settings, setting.lower())
        if not is_downloaded(name):
            return Connection(
                part, None, f"{name} is not downloaded yet.", f"It is fetched for {first_use}."
            )
        if not self.call:
            return Connection(part, True, f"{job}, on this machine.", name)

        def probe() -> str:
            run()
            return f"{name} ran."

        return self._attempt(part, probe, f"Check {setting}.")

    @property
    def _meter(self) -> BudgetMeter:
        # Under the settings being tried, which hold the same budgets as those in force.
        budgets = DailyBudgets(self.db, lambda: self.settings)
        return BudgetMeter(budgets, self.user.id, None, "setup")

    def _attempt(self, part: str, probe: Callable[[], str], advice: str) -> Connection:
        try:
            return Connection(part, True, self.settings.scrub(probe()))
        except SourcebookError as error:
            return Connection(part, False, self.settings.scrub(str(error)), advice)


def _asking(text: str) -> list[Message]:
    return [{"role": "user", "content": text}]


def _greet(model: Model) -> None:
    ready = _asking("Reply with the one word: ready")
    model.for_side_jobs().complete(ready, purpose="connection test", max_output=1024)


def _stream(model: Model) -> str:
    began, arrivals = time.monotonic(), list[float]()
    counting = _asking("Count from one to thirty, in words.")
    model.complete(
        counting, purpose="connection test", on_text=lambda _: arrivals.append(time.monotonic())
    )
    return (
        f"wrote {counted(len(arrivals), 'piece')}, the first after {arrivals[0] - began:.1f} s; "
        f"its window is {counted(model.window, 'token')}"
    )


class _Lookup(BaseModel):
    query: str


def _tools(model: Model) -> str:
    tools = [ToolSpec("search", "Searches the user's documents.", _Lookup)]
    messages = _asking("In which year did the bridge in my documents open? Search, then answer.")
    choose = partial(model.for_side_jobs().choose, tools=tools, purpose="connection test")
    if not (first := choose(messages)).calls:
        raise ModelFailed(f"It called no tool. {first.problem or ''}".strip())
    results = model.results(first, [_TEST_SOURCE] * len(first.calls))
    second = choose([*messages, first.message, *results])
    if not (second.calls or "1932" in second.text):
        raise ModelFailed("It called the tool, but did not use the result.")
    how = "natively" if "tool_calls" in first.message else "in JSON text"
    return f"called a tool {how}, and went on from its result"


def _schema(model: Model) -> str:
    from core.engine.walk.tables.planning import TablePlan

    wanted = _asking("Table 1 has the columns “Town” and “Sales”. Plan the total of its sales.")
    model.structured(wanted, TablePlan, purpose="connection test")
    return f"kept to a schema of {len(json.dumps(TablePlan.model_json_schema())):,} characters"


_TRIALS = {
    "stream": (_stream, "answers"),
    "tools": (_tools, "Research and an answer's further searches"),
    "schema": (_schema, "plans, the claim check and Explain"),
}
