"""Made-up input for benchmarks, recombined from a real corpus so that its words are realistic."""

import textwrap
from collections.abc import Sequence

import numpy as np

from core.encoders.runtime import Floats
from core.store.library.documents import NewDocument
from core.types import Passage

PASSAGES_A_DOCUMENT = 50
_LINES_A_PAGE, _LINE_LENGTH = 28, 90


class Recombiner:
    """Each passage is two real ones, half and half, in its words and in its vector."""

    def __init__(self, texts: Sequence[str], vectors: Floats, seed: int = 0) -> None:
        self._halves = [(text[: len(text) // 2], text[len(text) // 2 :]) for text in texts]
        self._vectors, self._random = vectors, np.random.default_rng(seed)
        self._made = 0

    def documents(self, count: int) -> tuple[list[NewDocument], Floats]:
        size = count * PASSAGES_A_DOCUMENT
        first, second = self._random.integers(len(self._halves), size=(2, size))
        noise = self._random.standard_normal((size, self._vectors.shape[1]), dtype=np.float32)
        vectors = self._vectors[first] + self._vectors[second] + 0.02 * noise
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        passages = [
            Passage(text=f"{self._halves[a][0]} {self._halves[b][1]}")
            for a, b in zip(first, second, strict=True)
        ]
        starts = range(0, size, PASSAGES_A_DOCUMENT)
        return [self._document(passages[s : s + PASSAGES_A_DOCUMENT]) for s in starts], vectors

    def _document(self, passages: list[Passage]) -> NewDocument:
        self._made += 1
        name = f"synthetic-{self._made}"
        return NewDocument(
            origin=name,
            name=name,
            sha256=name,
            original_id=None,
            title="",
            author="",
            date="",
            url=None,
            media_type="text/plain",
            size=0,
            language="en",
            notices=[],
            text="",
            passages=passages,
        )


def pdf_of(text: str, pages: int) -> bytes:
    """A plain PDF of `pages` pages with about 2,400 characters of `text` on each."""
    plain = text.encode("ascii", "ignore").decode().translate(str.maketrans("()\\", "[]/"))
    lines = textwrap.wrap(plain, _LINE_LENGTH, break_on_hyphens=False)
    kids = " ".join(f"{4 + 2 * page} 0 R" for page in range(pages))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {pages}>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    for page in range(pages):
        shown = lines[page * _LINES_A_PAGE : (page + 1) * _LINES_A_PAGE]
        stream = "BT /F 11 Tf 14 TL 60 740 Td " + " ".join(f"({s})'" for s in shown) + " ET"
        objects += [
            "<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources<</Font<</F 3 0 R>>>>"
            f"/Contents {5 + 2 * page} 0 R>>",
            f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream",
        ]
    body, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    size = len(objects) + 1
    trailer = f"trailer\n<</Size {size}/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF\n"
    return f"{body}xref\n0 {size}\n{table}{trailer}".encode()
