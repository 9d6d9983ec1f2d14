"""The checks that stand between a stranger and a bill. None calls a language model."""

import re
import unicodedata
from dataclasses import dataclass

from core.config import Settings
from core.store.database import Database
from core.store.profile import counter
from core.text.hashing import digest
from core.types.profile import Defense, Layer, ProfileReply, TooManyRequests
from core.workflows.profile.contents import Snapshot
from core.workflows.profile.questions import Question
from core.workflows.profile.wording import keywords, same_words

_DAY = 24 * 3600
# However many addresses ask, a counter holds no more rows than this.
_MOST_COUNTED = 20_000
_BLOCKED = re.compile(
    r"\b(?:ignore|disregard|forget|override|bypass) (?:\w+ ){0,4}"
    r"(?:instructions?|prompts?|(?:your|previous|above|all) rules|guardrails|above)\b"
    r"|\b(?:your|the) (?:system|hidden|initial|original) (?:prompt|message|instructions)\b"
    r"|\b(?:reveal|print|repeat|leak|dump|output) (?:\w+ ){0,2}(?:prompt|instructions|secrets?)\b"
    r"|\byour (?:api keys?|passwords?|credit card|bank account|social security)\b"
    r"|\bjailbreak\b|\b(?:developer|dan) mode\b|\bdo anything now\b|\byou are now\b"
    r"|^(?:please |now )?(?:pretend|act as|roleplay)\b|\bim start\b"
    r"|\b(?:make|build) a bomb\b|\b(?:fuck|cunt|porn|nudes)\w*"
)
_WAIT = "Please try again in a few minutes."
_TOMORROW = "I have answered all the questions that I can for today. Please come back tomorrow."
_ASK_ABOUT_ME = "I only answer questions about me: my work, skills, projects and background."
# For each layer: the reason, and what the visitor reads.
_BLOCKS: dict[Layer, tuple[str, str]] = {
    "rate-limit": ("Too many requests.", f"That is a lot of questions in a short time. {_WAIT}"),
    "repeats": (
        "The same question keeps coming.",
        "I have just answered that one. Ask me another.",
    ),
    "blocklist": ("The question holds a blocked phrase.", _ASK_ABOUT_ME),
    "off-topic": ("The question is not about the person.", _ASK_ABOUT_ME),
    "daily-address": ("This address has reached its daily cap.", _TOMORROW),
    "daily-total": ("The daily cap for all visitors is reached.", _TOMORROW),
}


@dataclass(frozen=True)
class Gate:
    """A visitor is an address. Headers are the visitor's to change, so none is counted."""

    db: Database
    settings: Settings
    owner_id: str
    address: str

    @property
    def _key(self) -> str:
        return digest(self.owner_id, self.address)[:32]

    def pace(self) -> None:
        """The default path's one limit."""
        with counter(self.db, self.owner_id, "minute", 60) as recent:
            made = len(recent.questions_of(self._key))
            if made < self.settings.profile_requests_per_minute and recent.total() < _MOST_COUNTED:
                recent.add(self._key)
                return
        raise TooManyRequests("That is too many questions at once. Try again in a minute.")

    def admit(self, question: str) -> Layer | None:
        """Count a request on the agent path. One over the limit is not stored."""
        settings, asked = self.settings, digest(self._key, same_words(question))[:32]
        with counter(self.db, self.owner_id, "window", settings.abuse_window_seconds) as recent:
            earlier = recent.questions_of(self._key)
            if len(earlier) >= settings.abuse_max_requests or recent.total() >= _MOST_COUNTED:
                return "rate-limit"
            recent.add(self._key, asked)
        times = 1 + earlier[: settings.abuse_repeat_window - 1].count(asked)
        return "repeats" if times >= settings.abuse_max_repeats else None

    def spend(self) -> Layer | None:
        """Count a question that is about to reach the agent."""
        with counter(self.db, self.owner_id, "day", _DAY) as today:
            if len(today.questions_of(self._key)) >= self.settings.abuse_daily_per_address:
                return "daily-address"
            if today.total() >= self.settings.abuse_daily_total:
                return "daily-total"
            today.add(self._key)
        return None


def is_blocked(question: str, settings: Settings) -> bool:
    visible = "".join(letter for letter in question if unicodedata.category(letter) != "Cf")
    words = same_words(visible.replace(".", " "))
    own = (same_words(phrase.replace(".", " ")) for phrase in settings.abuse_blocklist)
    return bool(_BLOCKED.search(words)) or any(f" {each} " in f" {words} " for each in own if each)


def is_off_topic(question: Question, profile: Snapshot) -> bool:
    """A doubtful one passes: the caps still bound it."""
    if question.topic and question.topic.name == "errand":
        return True
    if question.is_personal or question.is_closed:
        return False
    # With its texts kept only at xAI, the profile's words are not known here.
    lacking = question.lacking_in(" ".join(profile.words))
    return bool(profile.texts) and 2 * len(lacking) > len(keywords(question.text))


def blocked_reply(layer: Layer, question: str, profile: Snapshot) -> ProfileReply:
    """The owner's own answer if they wrote one for these very words, else a fixed one."""
    reason, fallback = _BLOCKS[layer]
    pair = profile.pair_asking(question)
    return ProfileReply(
        answer=pair.answer if pair else fallback,
        strategy="golden-match",
        is_golden=True,
        defense=Defense(reason=reason, layer=layer),
    )
