"""The documents of a collection."""

from core.store.documents.finding import (
    Order,
    Stored,
    by_id,
    by_name,
    by_origin,
    chosen,
    count,
    files_under,
    listing,
    named,
    names,
    original_of,
    text,
)
from core.store.documents.saving import NewDocument, delete, remove, save

__all__ = [
    "NewDocument",
    "Order",
    "Stored",
    "by_id",
    "by_name",
    "by_origin",
    "chosen",
    "count",
    "delete",
    "files_under",
    "listing",
    "named",
    "names",
    "original_of",
    "remove",
    "save",
    "text",
]
