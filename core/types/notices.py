"""A notice tells what limited a result. Programs go by its code, and people read its text."""

import re
from collections.abc import Iterable
from typing import Any, Literal, Self

from pydantic import BaseModel, GetCoreSchemaHandler, computed_field, model_validator
from pydantic_core import CoreSchema, core_schema

NoticeCode = Literal[
    "stopped",
    "cut_off",
    "incomplete",
    "not_replaced",
    "cap",
    "purged",
    "withheld",
    "unsupported",
    "not_checked",
    "second_opinion",
    "search_failed",
    "search",
    "indexing",
    "scope",
    "query",
    "partial",
    "document",
    "repeats",
    "grid",
    "other",
]

# Notices were first stored without codes. These are their openings then, so never edit them.
_STORED: dict[NoticeCode, str] = {
    "stopped": r"You stopped this ",
    "cut_off": r"(?:The answer|A part of the report|A row) is cut off",
    "incomplete": r"A part of the report could not be written|Some documents were not read",
    "cap": r"The (?:search|reading) stopped at ",
    "purged": r"Purged after ",
    "withheld": r"Strict mode withheld ",
    "indexing": r"Indexing is under way",
}


class Notice(str):
    """It is a string in JSON, where `Noticed` puts the codes beside it."""

    code: NoticeCode

    def __new__(cls, code: NoticeCode, text: str) -> Self:
        notice = super().__new__(cls, text)
        notice.code = code
        return notice

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.code, str(self)

    @classmethod
    def __get_pydantic_core_schema__(cls, _type: Any, _: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.no_info_wrap_validator_function(
            lambda given, as_text: given if isinstance(given, cls) else _stored(as_text(given)),
            core_schema.str_schema(),
        )


def _stored(text: str) -> Notice:
    codes = (code for code, opening in _STORED.items() if re.match(opening, text))
    return Notice(next(codes, "other"), text)


def coded(code: NoticeCode, texts: Iterable[str]) -> list[Notice]:
    return [Notice(code, text) for text in texts]


class Noticed(BaseModel):
    """A result whose notices keep their codes through JSON."""

    notices: list[Notice] = []

    @computed_field(description="The code of each notice, in the same order.")  # type: ignore[prop-decorator]
    @property
    def notice_codes(self) -> list[NoticeCode]:
        return [notice.code for notice in self.notices]

    @model_validator(mode="before")
    @classmethod
    def _with_codes(cls, given: Any) -> Any:
        if isinstance(given, dict) and (codes := given.get("notice_codes")):
            return given | {"notices": list(map(Notice, codes, given["notices"]))}
        return given
