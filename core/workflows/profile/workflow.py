"""One question to a profile: the abuse checks, the cache, and the choice of path."""

import logging
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from core.config import Settings
from core.errors import BadSettings, SourcebookError
from core.llm.failures import without_quotation
from core.store import profile as store
from core.store.database import Database
from core.text.hashing import digest
from core.types.profile import ProfileReply
from core.workflows.profile.abuse import Gate, blocked_reply, is_blocked, is_off_topic
from core.workflows.profile.agent import agent_reply
from core.workflows.profile.curated import Candidate, curated
from core.workflows.profile.default_path import combined, default_reply
from core.workflows.profile.models import agent_driver
from core.workflows.profile.persona import Persona, persona_of
from core.workflows.profile.tools import Tools
from core.workflows.profile.wording import LEXICON_FILE, same_words
from core.workflows.profile.xai_collections import chosen_collection

logger = logging.getLogger(__name__)

_SHAPING = ("ollama_", "xai_", "llm_", "use_local", "rerank_", "reader_", "check_model")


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
