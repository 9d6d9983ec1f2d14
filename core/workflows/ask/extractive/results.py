"""What choosing quotations can come to."""

from dataclasses import dataclass, field

from core.engine.walk.quoting import Quote
from core.types import Hit


@dataclass
class Quoted:
    """`more` are passages to list beside the quoted ones."""

    quotes: list[Quote]
    more: list[Hit] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


@dataclass
class Unanswered:
    """`closest` has a sentence of each of the `nearest` passages, if they are on the subject.

    Documents are named in `notices`, not in the `reason`, which a shared link shows.
    """

    nearest: list[Hit] = field(default_factory=list)
    closest: list[Quote] = field(default_factory=list)
    reason: str = ""
    notices: list[str] = field(default_factory=list)
