"""Reads a grid of cells as the table that it prints, for every format but PDF."""

from core.documents.readers.tables.aligned import stretches
from core.documents.readers.tables.cells import Bold, Row
from core.documents.readers.tables.sheet import add_sheet
from core.documents.readers.tables.table import add_table

__all__ = ["Bold", "Row", "add_sheet", "add_table", "stretches"]
