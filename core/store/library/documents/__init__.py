"""The documents of a collection."""

from core.store.library.documents.finding import (
    Order,
    Stored,
    by_id,
    by_name,
    by_origin,
    chosen,
    count,
    files_under,
    info,
    listing,
    named,
    names,
    original_of,
    reading_of,
    text,
    without_structure,
)
from core.store.library.documents.rewriting import correct, reread
from core.store.library.documents.saving import NewDocument, delete, remove, save

__all__ = [
    "NewDocument",
    "Order",
    "Stored",
    "by_id",
    "by_name",
    "by_origin",
    "chosen",
    "correct",
    "count",
    "delete",
    "files_under",
    "info",
    "listing",
    "named",
    "names",
    "original_of",
    "reading_of",
    "remove",
    "reread",
    "save",
    "text",
    "without_structure",
]
