"""The engine's way of reading a model's Markdown, which pages share with exports."""

from core.engine.export.reading import inline_text
from core.engine.placeholders import CLOSE, OPEN, PLACEHOLDER, ProseParser, with_placeholders
from core.engine.references import answer_label

__all__ = [
    "CLOSE",
    "OPEN",
    "PLACEHOLDER",
    "ProseParser",
    "answer_label",
    "inline_text",
    "with_placeholders",
]
