"""One message to a profile: the abuse checks, the cache, the default path and the agent's."""

import logging
import threading
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from core.config import Settings
from core.encoders import pair_scorer
from core.engine.citations.delimiting import delimited
from core.errors import BadSettings, ModelFailed, SourcebookError
from core.llm import Message, Reply
from core.llm.failures import without_quotation
from core.retrieval.relevance import rerank
from core.store import profile as store
from core.store.database import Database
from core.text.hashing import digest
from core.types import Hit
from core.types.profile import NO_PROFILE, ProfileReply
from core.web.deadline import in_background
from core.workflows.profile.abuse import Gate, blocked_reply, is_blocked, is_off_topic
from core.workflows.profile.agent import Persona, agent_reply, persona_of
from core.workflows.profile.curated import Candidate, curated
from core.workflows.profile.lookup import look_up
from core.workflows.profile.models import agent_driver, chosen_collection, ollama_model
from core.workflows.profile.questions import Question
from core.workflows.profile.tools import Statement, Tools, prompt, reply_of
from core.workflows.profile.vouching import vouched
from core.workflows.profile.wording import LEXICON_FILE, same_words

logger = logging.getLogger(__name__)

_SHAPING = ("ollama_", "xai_", "llm_", "use_local", "rerank_", "reader_", "check_model")

_MOST_PASSAGES = 5
_MOST_OUTPUT = 300
# On the reranker's scale.
_CONFIDENT = -2.5
# Ollama answers one request at a time, so a longer queue would only time out.
_ollama_turns = threading.BoundedSemaphore(2)
# Visitors read these. The log has the cause, which names the server.
_FAILED = "Ollama failed, was busy or could not be reached. The server's log says why."
_UNSUPPORTED = "Ollama wrote nothing that the profile supports."


def answer(question: str, db: Database, tools: Tools, gate: Gate | None) -> ProfileReply:
    """With no `gate`, nothing is blocked or counted."""
    asked = tools.profile.addressed(question)
    reply = None
    if tools.settings.enable_xai_reactor:
        try:
            reply = _by_agent(asked, db, tools, gate)
        except SourcebookError as error:
            why = without_quotation(str(error))
            logger.warning("The profile's agent failed, so the default path answered. %s", why)
        except Exception:
            logger.exception("The profile's agent failed, so the default path answered.")
    reply = reply or _cached("default", asked, db, tools, lambda: default_reply(asked, tools))
    for trouble in dict.fromkeys(tools.troubles):
        logger.warning("%s", without_quotation(trouble))
    return reply


def _by_agent(question: str, db: Database, tools: Tools, gate: Gate | None) -> ProfileReply:
    persona = persona_of(tools.profile)
    layer = gate.admit(question) if gate else None
    if gate and not layer and is_blocked(question, tools.settings):
        layer = None if tools.profile.pair_asking(question) else "blocklist"
    if layer:
        reply = blocked_reply(layer, question, tools.profile)
    else:
        # A collection at xAI changes unseen, so answers from it last for the day.
        path = f"agent {datetime.now(UTC):%F}" if chosen_collection(tools.settings) else "agent"
        reply = _cached(path, question, db, tools, lambda: _fresh(question, persona, tools, gate))
    return reply.model_copy(update={"version": persona.version})


def _fresh(message: str, persona: Persona, tools: Tools, gate: Gate | None) -> ProfileReply:
    """The model gets only those of the questions that no pair answers."""
    if pair := tools.profile.pair_asking(message):
        return Candidate(pair, 1.0).reply()
    found = {question: curated(question, tools) for question in tools.questions_in(message)}
    replies = {question.text: each.match.reply() for question, each in found.items() if each.match}
    rest = {question: each for question, each in found.items() if not each.match}
    if not rest:
        return combined(replies)
    is_astray = all(is_off_topic(question, tools.profile) for question in found)
    if gate and tools.settings.abuse_off_topic and is_astray:
        return blocked_reply("off-topic", message, tools.profile)
    driver = agent_driver(tools.settings, tools.meter)
    if not tools.profile.texts and not chosen_collection(tools.settings):
        raise BadSettings("It has nothing to search. Load a CV, or set XAI_PROFILE_COLLECTION.")
    if gate and (layer := gate.spend()):
        return blocked_reply(layer, message, tools.profile)
    asked = " ".join(question.text for question in rest) if replies else message
    return combined(replies | {asked: agent_reply(asked, rest, persona, driver, tools)})


def _cached(
    path: str, question: str, db: Database, tools: Tools, make: Callable[[], ProfileReply]
) -> ProfileReply:
    collection = tools.profile.collection
    state = f"{collection.epoch} {collection.embedded_through} {tools.profile.fingerprint}"
    key = digest(path, same_words(question), state, _shaping(tools.settings), _code())
    if kept := store.cached_reply(db, collection, key):
        return ProfileReply.model_validate(kept | {"cached": True})
    reply = make()
    if reply.defense or tools.troubles:
        return reply
    return ProfileReply.model_validate(store.keep_reply(db, collection, key, reply.payload()))


def _shaping(settings: Settings) -> str:
    """The settings that an answer depends on. A secret shows only as being set."""
    return repr([(n, v) for n, v in settings if n.startswith(_SHAPING) or n.endswith("_threshold")])


@cache
def _code() -> str:
    """An upgrade may answer better, so it starts with an empty cache."""
    folder = Path(__file__).parent
    files = sorted([*folder.glob("*.py"), *folder.glob("prompts/*.md"), LEXICON_FILE])
    return digest(*(file.read_text(encoding="utf-8") for file in files))


def default_reply(message: str, tools: Tools) -> ProfileReply:
    """`message` is in the second person, and may hold several questions."""
    if not tools.profile.items:
        return ProfileReply(answer=NO_PROFILE, strategy="template")
    if pair := tools.profile.pair_asking(message):
        return Candidate(pair, 1.0).reply()
    return combined({q.text: _reply_to(q, tools) for q in tools.questions_in(message)})


def combined(replies: dict[str, ProfileReply]) -> ProfileReply:
    """Each answer under its question. Its strategy is that of the first one that is not curated."""
    known = [reply for reply in replies.values() if not reply.is_unknown]
    suggestions = list(
        dict.fromkeys(q for reply in replies.values() for q in reply.suggestions or ())
    )
    if not known or len({reply.answer for reply in replies.values()}) == 1:
        return next(iter(replies.values())).model_copy(update={"suggestions": suggestions or None})
    strategy = next((r.strategy for r in known if not r.is_golden), known[0].strategy)
    return ProfileReply(
        answer="\n\n".join(f"{r.curated_question or q}\n{r.answer}" for q, r in replies.items()),
        details=list({card.text: card for reply in known for card in reply.details}.values()),
        strategy=strategy,
        is_golden=strategy == "golden-match" or None,
        ollama_error=next(filter(None, (reply.ollama_error for reply in known)), None),
        suggestions=suggestions or None,
        unanswered=[question for question, reply in replies.items() if reply.is_unknown] or None,
    )


def _reply_to(question: Question, tools: Tools) -> ProfileReply:
    found = curated(question, tools)
    if found.match:
        return found.match.reply()
    hits = tools.passages(question.text)
    stated, error = look_up(question, hits, tools), None
    if tools.settings.ollama_base_url and (sources := _confident(question, stated, hits, tools)):
        try:
            if written := _written_by_ollama(question.text, sources, tools):
                return reply_of(written, hits, "ollama")
            error = _UNSUPPORTED
        except SourcebookError as failure:
            tools.troubles.append(f"Ollama (OLLAMA_BASE_URL, OLLAMA_MODEL) failed. {failure}")
            error = _FAILED
    reply = reply_of(stated, hits, "template").model_copy(update={"ollama_error": error})
    return found.offered_with(reply)


def _confident(
    question: Question, stated: Statement | None, hits: list[Hit], tools: Tools
) -> list[Hit]:
    """The passages to write from; none if the profile probably does not hold the answer."""
    if stated:
        return list({hit.text: hit for hit in stated.passages}.values())[:_MOST_PASSAGES]
    if question.topic:
        return []
    named = [h for h in hits if not question.lacking_in(f"{h.heading} {h.text}") & question.names]
    scorer = pair_scorer(tools.settings.rerank_model, tools.settings.sourcebook_cache)
    ranked = rerank(scorer, question.text, named[:_MOST_PASSAGES])
    return [hit for hit in ranked if hit.score >= _CONFIDENT]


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
