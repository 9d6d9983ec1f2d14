"""A computation on a table. A model writes one as JSON, and the rules read one from a question."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Test = Literal["=", "!=", ">", "<", ">=", "<=", "contains", "lacks", "empty", "filled"]
Operation = Literal["count", "distinct", "sum", "average", "median", "largest", "smallest", "share"]


class Unclear(Exception):
    """The question or plan is not plainly a computation on this table."""


class _Part(BaseModel):
    # A key that we would ignore is a step that the result would silently lack.
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class Filter(_Part):
    """With several values, `=` and `contains` ask for any of them, and their opposites for none."""

    column: str
    test: Test
    values: list[str] = []


class Group(_Part):
    column: str
    by: Literal["value", "year", "quarter", "month"] = "value"


class Figure(_Part):
    """`times` and `minus` name a second column, which is applied to each row first."""

    operation: Operation
    column: str | None = None
    times: str | None = None
    minus: str | None = None


class Plan(_Part):
    """`order` and `limit` rank the groups by the first figure. With no groups, they rank rows."""

    filters: list[Filter] = []
    groups: list[Group] = Field([], max_length=3)
    figures: list[Figure] = Field([], max_length=6)
    order: Literal["highest", "lowest"] | None = None
    limit: int | None = Field(None, ge=1)
