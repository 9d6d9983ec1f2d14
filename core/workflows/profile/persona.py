"""The persona packet: what the agent is told about the person before it looks anything up."""

from dataclasses import dataclass

from core.engine.citations.delimiting import delimited
from core.text.hashing import digest
from core.types import Hit, Passage
from core.workflows.profile.contents import Snapshot
from core.workflows.profile.lookup import FACTS
from core.workflows.profile.tools import Statement, joined

_ROOM = 1800


@dataclass(frozen=True)
class Persona:
    """`passages` hold all that `packet` says, so a sentence drawn from it can be checked."""

    packet: str
    passages: list[Hit]

    @property
    def version(self) -> str:
        return digest(self.packet)[:12]


def persona_of(profile: Snapshot) -> Persona:
    facts, room = profile.facts, _ROOM
    kept = []
    for fact in ("introduction", "experience", "skills", "principles"):
        part = FACTS[fact](facts)
        if part and len(part.text) <= room:
            kept.append(part)
            room -= len(part.text)
    whole = joined(kept, "\n") or Statement("Look everything up.", [])
    # The edition stands for the rest of the profile, so that any change gives a new version.
    title = f"{facts.name or 'Profile'}, edition {profile.fingerprint[:8]}"
    return Persona(delimited(0, title, [Passage(text=whole.text)]), list(whole.passages))
