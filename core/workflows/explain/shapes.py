"""What the models are asked for, and the dossier in which each wave leaves its results."""

import re
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, model_validator

from core.engine.check.judge.rulings import Lines, Text, as_list, up_to
from core.types.explain import CheckedClaim, InputCheck, Level, Review


def _as_score(value: Any) -> Any:
    if isinstance(value, str) and (found := re.fullmatch(r"\s*(\d(?:\.\d+)?)\s*(?:/ ?5)?", value)):
        value = float(found[1])
    return int(value) if isinstance(value, float) and 0 < value < 6 else value


Score = Annotated[int, Field(ge=1, le=5), BeforeValidator(_as_score)]


class KeyFigure(BaseModel):
    figure: Text
    meaning: Text = ""

    @model_validator(mode="before")
    @classmethod
    def _bare(cls, value: Any) -> Any:
        return value if isinstance(value, dict | KeyFigure) else {"figure": value}


class Briefing(BaseModel):
    topic: Text
    facts: Annotated[Lines, up_to(20)]
    figures: Annotated[list[KeyFigure], up_to(12)] = []
    quotations: Annotated[Lines, up_to(5)] = []
    limitations: Annotated[Lines, up_to(5)] = []


class BriefingOfFigures(Briefing):
    # Left free, a small model stops after one of each.
    facts: Annotated[Lines, up_to(20, 3)]
    figures: Annotated[list[KeyFigure], up_to(12, 3)] = []


class BriefingCheck(BaseModel):
    enough: bool
    wrong: Annotated[list[int], BeforeValidator(as_list), up_to(20)] = []
    missing: Annotated[Lines, up_to(4)] = []
    what_to_add: Annotated[Lines, up_to(4)] = []


class LevelDesign(BaseModel):
    objectives: Annotated[Lines, up_to(3, 1)]
    outline: Annotated[Lines, up_to(5, 1)]
    takeaways: Annotated[Lines, up_to(4, 1)]
    limitations: Annotated[Lines, up_to(3, 1)]


class DraftSection(BaseModel):
    heading: Text = ""
    text: Text


class Draft(BaseModel):
    title: Text
    sections: Annotated[list[DraftSection], up_to(5, 1)]
    takeaways: Annotated[Lines, up_to(4, 1)]
    limitations: Annotated[Lines, up_to(3, 1)]


class Scores(BaseModel):
    problems: Annotated[Lines, up_to(6)] = []
    accuracy: Score
    level_fit: Score
    clarity: Score
    completeness: Score


class Rejection(BaseModel):
    reason: str
    what_to_add: list[str]
    quotations_may_do: bool = False


class Dossier(BaseModel):
    """A wave works only on what is missing here, so a revision keeps what had passed."""

    input: InputCheck | None = None
    briefing: Briefing | None = None
    designs: dict[Level, LevelDesign] = {}
    drafts: dict[Level, Draft] = {}
    reviews: dict[Level, Review] = {}
    claims: dict[Level, list[CheckedClaim]] = {}
    # For a revision: the rejected drafts, and what was wrong with each.
    to_revise: dict[Level, tuple[Draft, list[str]]] = {}
    rejection: Rejection | None = None
    notices: list[str] = []
