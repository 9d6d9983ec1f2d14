"""Field types for a model's JSON, which take the forms that models slip into."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from core.documents.document import clean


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
