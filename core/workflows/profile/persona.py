"""The persona packet: what the agent is told about the person before it looks anything up."""

from dataclasses import dataclass

from core.engine.citations.delimiting import delimited
from core.text.hashing import digest
from core.types import Hit, Passage
from core.workflows.profile import statements as say
from core.workflows.profile.contents import Snapshot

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
    for part in (
        say.introduction(facts),
        say.section(facts, "experience", "My experience"),
        say.section(facts, "skills", "My skills"),
        say.section(facts, "principles", "My principles"),
    ):
        if part and len(part.text) <= room:
            kept.append(part)
            room -= len(part.text)
    whole = say.joined(kept, "\n") or say.Statement("Look everything up.", [])
    # The edition stands for the rest of the profile, so that any change gives a new version.
    title = f"{facts.name or 'Profile'}, edition {profile.fingerprint[:8]}"
    return Persona(delimited(0, title, [Passage(text=whole.text)]), list(whole.passages))
