"""What a model that judges claims is shown and replies, in the forms that models slip into."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    BeforeValidator,
    Field,
    model_validator,
)

from core.documents.document import clean

# What one ruling takes, with its quotation.
RULING_TOKENS = 90
_SAME_VERDICTS = {"contradicted": "distorted", "not_supported": "unsupported"}


def _as_text(value: Any) -> Any:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "\n\n".join(value)
    return "" if value is None else str(value) if type(value) in (int, float) else value


def as_list(value: Any) -> Any:
    return [] if value is None else value if isinstance(value, list) else [value]


def _said(lines: list[str]) -> list[str]:
    return list(dict.fromkeys(line for line in lines if re.search(r"\w", line)))


def up_to(items: int, least: int = 0) -> Any:
    """A schema mode holds a model to these counts. Without one, a few more are no error."""
    return Field(json_schema_extra={"maxItems": items} | ({"minItems": least} if least else {}))


Text = Annotated[str, BeforeValidator(_as_text), AfterValidator(lambda text: clean(text).strip())]
Lines = Annotated[list[Text], BeforeValidator(as_list), AfterValidator(_said)]


def _as_verdict(value: Any) -> Any:
    word = re.sub(r"[\s-]+", "_", str(value).strip(" .").lower())
    return _SAME_VERDICTS.get(word, word)


def _as_id(value: Any) -> Any:
    found = isinstance(value, str) and re.fullmatch(r"\W*+[A-Za-z]*+\W*+(\d{1,4})\W*", value)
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
