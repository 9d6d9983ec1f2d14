"""What a model that judges numbered claims is shown, and what it replies."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field, model_validator

from core.engine.check.judge.lenient import Lines, Text, up_to

# What one ruling takes, with its quotation.
RULING_TOKENS = 90
_SAME_VERDICTS = {"contradicted": "distorted", "not_supported": "unsupported"}


def _as_verdict(value: Any) -> Any:
    word = re.sub(r"[\s-]+", "_", str(value).strip(" .").lower())
    return _SAME_VERDICTS.get(word, word)


def _as_id(value: Any) -> Any:
    found = isinstance(value, str) and re.fullmatch(r"\W*[A-Za-z]*\W*(\d{1,4})\W*", value)
    return found[1] if found else value


ClaimNumber = Annotated[int, BeforeValidator(_as_id)]
Quotes = Annotated[Lines, Field(validation_alias=AliasChoices("quotes", "quote", "evidence"))]
Finding = Annotated[
    Literal["supported", "unsupported", "distorted", "gap", "no_claim"],
    BeforeValidator(_as_verdict),
]


class Ruling(BaseModel):
    id: ClaimNumber
    quotes: Annotated[Quotes, up_to(3)] = []
    verdict: Finding
    reason: Text = ""


class Listed(BaseModel):
    # For a reply with a `claims` list. Models also send the bare list, or a lone claim's ruling.

    @model_validator(mode="before")
    @classmethod
    def _bare(cls, value: Any) -> Any:
        if isinstance(value, dict) and "verdict" in value and "claims" not in value:
            value = [{"id": 1} | value]
        return {"claims": value} if isinstance(value, list) else value


def numbered(claims: Iterable[tuple[int, str, str]]) -> str:
    """From each claim's number, its text, and any words before it that it leans on."""
    lines = []
    for number, text, before in claims:
        lines += [f"(Context, not to be judged: {before})"] if before else []
        lines.append(f"{number}. {text}")
    return "Claims:\n" + "\n".join(lines)
