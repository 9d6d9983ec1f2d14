"""Sources are data: in a prompt, their text stands between marks that it cannot close."""

import html
import re
from collections.abc import Sequence

from core.types import Passage

_TAG = re.compile(r"<(?=\s*/?\s*source)", re.IGNORECASE)


def delimited(n: int, title: str, passages: Sequence[Passage]) -> str:
    body = "\n\n".join(
        passage.text
        if not passage.heading or passage.text.startswith(passage.heading.split(" > ")[-1])
        else f"({passage.heading})\n{passage.text}"
        for passage in passages
    )
    label = html.escape(" ".join(title.split())[:200], quote=False)
    return f"<source>\n[{n}] {label}\n{_TAG.sub('&lt;', body)}\n</source>"
