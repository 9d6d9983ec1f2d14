"""The default path: a curated answer, else a local model's, else a template's."""

import threading
from collections.abc import Sequence

from core.encoders import pair_scorer
from core.engine.citations.delimiting import delimited
from core.errors import ModelFailed, SourcebookError
from core.llm import Message, Reply
from core.retrieval.relevance import rerank
from core.types import Hit
from core.types.profile import NO_PROFILE, UNKNOWN, ProfileReply, Strategy
from core.web.deadline import in_background
from core.workflows.profile.grounded import RERANKED, curated_match, from_facts, with_the_names
from core.workflows.profile.lookup import look_up
from core.workflows.profile.models import ollama_model
from core.workflows.profile.statements import Statement
from core.workflows.profile.tools import Tools, details_of, prompt
from core.workflows.profile.vouching import vouched

_MOST_PASSAGES = 5
_MOST_OUTPUT = 300
# On the reranker's scale.
_CONFIDENT = -2.5
# Ollama answers one request at a time, so a longer queue would only time out.
_ollama_turns = threading.BoundedSemaphore(2)
# Visitors read these. The log has the cause, which names the server.
_FAILED = "Ollama failed, was busy or could not be reached. The server's log says why."
_UNSUPPORTED = "Ollama wrote nothing that the profile supports."


def default_reply(question: str, tools: Tools) -> ProfileReply:
    """`question` is in the second person."""
    if not tools.profile.items:
        return ProfileReply(answer=NO_PROFILE, strategy="template")
    if match := curated_match(question, tools):
        return match.reply()
    hits = tools.passages(question)
    stated, error = from_facts(question, hits, tools), None
    if tools.settings.ollama_base_url and (sources := _confident(question, stated, hits, tools)):
        try:
            if written := _written_by_ollama(question, sources, tools):
                return reply_of(written, hits, "ollama")
            error = _UNSUPPORTED
        except SourcebookError as failure:
            tools.troubles.append(f"Ollama (OLLAMA_BASE_URL, OLLAMA_MODEL) failed. {failure}")
            error = _FAILED
    return reply_of(stated, hits, "template").model_copy(update={"ollama_error": error})


def reply_of(said: Statement | None, retrieved: Sequence[Hit], strategy: Strategy) -> ProfileReply:
    """The answer and its panel come from one statement, so they cannot disagree."""
    if said is None:
        return ProfileReply(answer=UNKNOWN, strategy=strategy)
    details = details_of(said.passages, retrieved)
    return ProfileReply(answer=said.text, details=details, strategy=strategy)


def _confident(question: str, stated: Statement | None, hits: list[Hit], tools: Tools) -> list[Hit]:
    """The passages to write from; none if the profile probably does not hold the answer."""
    if stated:
        return list({hit.text: hit for hit in stated.passages}.values())[:_MOST_PASSAGES]
    if look_up(question, tools.profile.facts):
        return []
    scorer = pair_scorer(tools.settings.rerank_model, tools.settings.sourcebook_cache)
    ranked = rerank(scorer, question, with_the_names(question, hits)[:RERANKED])
    return [hit for hit in ranked if hit.score >= _CONFIDENT][:_MOST_PASSAGES]


def _written_by_ollama(question: str, sources: list[Hit], tools: Tools) -> Statement | None:
    settings, person = tools.settings, tools.profile.facts.name
    quoted = [delimited(n, person or "Profile", [hit]) for n, hit in enumerate(sources, 1)]
    messages: list[Message] = [
        {"role": "system", "content": prompt("persona")},
        {"role": "user", "content": "\n\n".join([*quoted, f"Question: {question}"])},
    ]

    def write() -> Reply:
        if not _ollama_turns.acquire(blocking=False):
            raise ModelFailed("It is busy with other visitors' questions.")
        try:
            model = ollama_model(settings, tools.meter)
            return model.complete(messages, purpose="profile", max_output=_MOST_OUTPUT)
        finally:
            _ollama_turns.release()

    try:
        reply = in_background(write).result(settings.profile_model_seconds)
    except TimeoutError:
        raise ModelFailed("It took longer than PROFILE_MODEL_SECONDS.") from None
    return vouched(reply.text, sources, person, settings, cut_off=reply.cut_off)
