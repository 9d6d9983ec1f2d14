"""Bytes to text with pages and headings, and text to passages."""

from core.documents.document import Block, Document
from core.documents.formats import media_type_of
from core.documents.passages import split_passages
from core.documents.pool import read
from core.documents.records import read_record_lines

__all__ = ["Block", "Document", "media_type_of", "read", "read_record_lines", "split_passages"]
