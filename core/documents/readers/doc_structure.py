"""What anydoc knows of a DOC file and office-oxide does not: clause numbers, and merged cells."""

from collections import defaultdict, deque
from contextlib import suppress

import anydoc

from core.documents.readers.numbering import spelled

# How many columns and rows each cell covers, row by row.
Spans = list[list[tuple[int, int]]]

_SAMPLES = {"lower_alpha": "a", "upper_alpha": "A", "lower_roman": "i", "upper_roman": "I"}


class Structure:
    """Paragraphs are known by their first letters and tables by their shape, each in its turn."""

    def __init__(self, data: bytes | None = None) -> None:
        self._numbers: dict[str, deque[str]] = defaultdict(deque)
        self._spans: dict[tuple[int, ...], deque[Spans]] = defaultdict(deque)
        with suppress(anydoc.ConvertError):
            self._note(anydoc.to_document(data, "doc").blocks if data else [])

    def next_number(self, text: str) -> str:
        numbers = self._numbers.get(_letters(text))
        label = numbers.popleft() if numbers else ""
        return f"{label} " if label and not text.lstrip().startswith(f"{label} ") else ""

    def has_table(self, cells_by_row: list[int]) -> bool:
        return bool(self._spans.get(tuple(cells_by_row)))

    def next_spans(self, cells_by_row: list[int]) -> Spans | None:
        spans = self._spans.get(tuple(cells_by_row))
        return spans.popleft() if spans else None

    def _note(self, blocks: list[anydoc.Block], label: str = "") -> None:
        for block in blocks:
            if block.list:
                marker = block.list.marker
                for count, item in enumerate(block.list.items, start=block.list.start):
                    own = f"{spelled(count, _SAMPLES.get(marker, '1'))}." * (marker != "bullet")
                    self._note(item.blocks, item.marker_label or own)
            elif block.table:
                rows = [[slot.cell for slot in row if slot.cell] for row in block.table.grid]
                spans = [[(cell.col_span, cell.row_span) for cell in row] for row in rows]
                self._spans[tuple(map(len, rows))].append(spans)
                self._note([inner for row in rows for cell in row for inner in cell.blocks])
            elif block.content:
                self._numbers[_letters(_plain(block.content))].append(label)
                # A heading's number comes as its first run.
                if block.kind == "heading" and (first := block.content[0].text or "").endswith(" "):
                    rest = _letters(_plain(block.content[1:]))
                    if rest == _letters(_plain(block.content)):
                        self._numbers[rest].pop()
                    self._numbers[rest].append(first.strip() if rest else "")
            else:
                self._note(block.blocks or [])
            label = ""


def _plain(content: list[anydoc.Inline]) -> str:
    return "".join(each.text or _plain(each.content or []) for each in content)


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text))[:40]
