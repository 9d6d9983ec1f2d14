"""A checked draft in Word, with a comment on each doubtful sentence.

The user's own file only gains the comments and their anchors. A sentence is found in it by its
letters and digits alone, since reading changes spaces, quotation marks and raised figures.
"""

import io
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from copy import deepcopy
from itertools import count, islice
from typing import Any, NamedTuple

import docx
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Pt

from core.documents.readers.docx import Styles
from core.documents.readers.package import Element, Package, attribute, every, tag_of
from core.engine.citations.references import verdict_reason, verdict_words
from core.engine.citations.table_context import cited_cells, quoted_around, scale_of_claim
from core.export import download, to_docx
from core.export.blocks import Sheet, Span, one_line, writable
from core.export.reading import Reader, inline_text
from core.types import Answer, CheckReport, Claim, Source
from core.types.checks import Manuscript
from core.types.exports import Download

AUTHOR = "Sourcebook"
_MADE_ANEW = "This kind of Word file cannot take comments, so they are on a copy of its text."
_MARKER = re.compile(r"\[[\d?][\d, –-]{0,20}\]")
_UNSEEN = {"del", "moveFrom", "rt", "Fallback", "pPr", "rPr"}
_NOTES = {"footnoteReference": "footnote", "endnoteReference": "endnote"}
_OPENING = {"Ps", "Pi", "Sc"}
_LONGEST_QUOTE, _MOST_QUOTES = 500, 4


def commented_draft(title: str, draft: Manuscript, report: Answer | CheckReport) -> Download:
    own = _opened(draft.word) if draft.word else None
    word = own or _opened(_as_word(title, draft.text))
    assert word
    word.comment(list(word.remarks(report)))
    file = io.BytesIO()
    word.document.save(file)
    stem = title.rpartition(".")[0] if title == draft.name and "." in title else title
    notices = (_MADE_ANEW,) if draft.word and not own else ()
    return download(f"{stem} checked", "docx", file.getvalue(), notices)


def _opened(data: bytes) -> "_WordFile | None":
    """None for a template, a file with macros or in Strict XML, and one that only wraps another."""
    try:
        document = docx.Document(io.BytesIO(data))
        body = document.element.body
    except (ValueError, KeyError, AttributeError, SyntaxError):
        return None
    word = _WordFile(document, body, Package(data))
    return word if word.letters else None


def _as_word(title: str, markdown: str) -> bytes:
    reader = Reader([], lambda n, _: Span(f"[{n or '?'}]"), lambda _: [])
    return to_docx.write(Sheet(one_line(title), reader.read(writable(markdown), 1)))


def _letters(text: str) -> Iterator[tuple[int, str]]:
    """Each letter and digit with its place, but for those of citations, which a check mends."""
    bare = _MARKER.sub(lambda marker: " " * len(marker[0]), text)
    for at, character in enumerate(bare):
        for letter in unicodedata.normalize("NFKD", character).casefold():
            if letter.isalnum():
                yield at, letter


def _key(markdown: str) -> str:
    return "".join(letter for _, letter in _letters(inline_text(markdown)))


def _occurrences(key: str, letters: str, end: int | None = None) -> Iterator[int]:
    at = -1
    while key and (at := letters.find(key, at + 1, end)) >= 0:
        yield at


def _longest_part(key: str, letters: str) -> str:
    """The longest stretch of `key` that `letters` has."""
    longest = ""
    for end in range(1, len(key) + 1):
        if (longer := key[end - len(longest) - 1 : end]) in letters:
            longest = longer
    return longest


class _Piece(NamedTuple):
    """Text that begins at `start`, and the child of a run in the body that shows it.

    The words of a note or a text box are shown by their mark or their drawing, which is not `cut`.
    """

    start: int
    element: Element
    cut: bool


class _Remark(NamedTuple):
    start: int
    end: int
    lines: list[tuple[str, str]]


class _WordFile:
    """A Word file's text in the order that the reader gives it, and where each character stands."""

    def __init__(self, document: Any, body: Element, package: Package) -> None:
        self.document, part = document, document.part.partname.lstrip("/")
        self._styles = Styles(package.linked(part, "styles"), None)
        self._notes = {
            (kind, attribute(note, "id")): note
            for kind in _NOTES.values()
            for note in every(package.linked(part, f"{kind}s"), kind)
        }
        self._pieces: list[_Piece] = []
        self._texts: list[str] = []
        self._length = 0
        self._blocks(body, None)
        self.text = "".join(self._texts)
        placed = list(_letters(self.text))
        self._places, self.letters = [at for at, _ in placed], "".join(c for _, c in placed)
        taken = (attribute(each, "id") for each in body.iter())
        self._ids = count(max((int(each) for each in taken if each.isdecimal()), default=0) + 1)

    def _blocks(self, parent: Element, holder: Element | None) -> None:
        for child in parent:
            if tag_of(child) != "p":
                if tag_of(child) not in _UNSEEN:
                    self._blocks(child, holder)
            elif not self._styles.name(child).startswith("toc "):
                asides: list[tuple[Element, Element]] = []
                self._inline(child, self._styles.of_paragraph(child), holder, asides)
                self._add("\n")
                for aside, shown_by in asides:
                    self._blocks(aside, shown_by)

    def _inline(
        self,
        parent: Element,
        settings: dict[str, Element],
        holder: Element | None,
        asides: list[tuple[Element, Element]],
    ) -> None:
        for child in parent:
            tag, in_run = tag_of(child), tag_of(parent) == "r"
            shown_by = child if holder is None and in_run else holder
            if tag == "r":
                hidden = self._styles.of_run(child, settings).get("vanish")
                if hidden is None or attribute(hidden, "val") in ("0", "false", "off"):
                    self._inline(child, settings, holder, asides)
            elif tag == "t" and shown_by is not None:
                self._pieces.append(_Piece(self._length, shown_by, shown_by is child))
                self._add(child.text or "")
            elif tag in ("tab", "br", "cr"):
                self._add(" ")
            elif tag == "txbxContent":
                asides.append((child, shown_by))
            elif tag in _NOTES:
                note = self._notes.pop((_NOTES[tag], attribute(child, "id")), None)
                asides += [] if note is None else [(note, shown_by)]
            elif tag not in _UNSEEN and not tag.startswith("oMath"):
                self._inline(child, settings, shown_by, asides)

    def _add(self, text: str) -> None:
        self._texts.append(text)
        self._length += len(text)

    def remarks(self, report: Answer | CheckReport) -> Iterator[_Remark]:
        """A sentence that the draft has several times is told apart by how many came before it."""
        before, done = "", 0
        for claim in report.claims:
            key = _key(report.text[claim.start : claim.end])
            before, done = before + _key(report.text[done : claim.start]) + key, claim.end
            if claim.verdict == "supported":
                continue
            lines = list(_said(claim, report.sources))
            nth = sum(1 for _ in _occurrences(key, before))
            if found := list(islice(_occurrences(key, self.letters), nth)):
                first, size = found[-1], len(key)
            else:
                # It holds an equation, a symbol or a merged cell, which are read as other letters.
                part = _longest_part(key, self.letters)
                first, size = self.letters.find(part), len(part)
                lines.insert(1, ("Sentence: ", f"“{_shortened(inline_text(claim.text))}”"))
            start, end = self._places[first], self._places[first + max(size, 1) - 1] + 1
            yield _Remark(*self._with_punctuation(start, end), lines)

    def _with_punctuation(self, start: int, end: int) -> tuple[int, int]:
        text = self.text

        def opens(character: str) -> bool:
            return unicodedata.category(character) in _OPENING or character in "¿¡"

        while start and (opens(text[start - 1]) or text[start - 1] in "\"'~-−+"):
            start -= 1
        while end < len(text):
            if marker := _MARKER.match(text, end + (text[end] == " ")):
                end = marker.end()
            elif text[end].isalnum() or text[end].isspace() or opens(text[end]):
                break
            else:
                end += 1
        return start, end

    def comment(self, remarks: Sequence[_Remark]) -> None:
        edges = []
        for remark in (each for each in remarks if not self._was_made(each)):
            comment = self.document.comments.add_comment(author=AUTHOR, initials="SB")
            for at, (label, words) in enumerate(remark.lines):
                paragraph = comment.add_paragraph() if at else comment.paragraphs[0]
                paragraph.add_run(label).bold = True
                paragraph.add_run(words)
                # Few files define a style for comments, and at the body's size a margin cuts them.
                for run in paragraph.runs:
                    run.font.size = Pt(8)
            number = comment.comment_id
            edges += [(remark.start, True, number), (remark.end - 1, False, number)]
        # From the back, so that a cut never moves a place that is still to come.
        for at, is_start, number in sorted(edges, key=lambda e: (e[0], not e[1]), reverse=True):
            piece = self._piece_at(at)
            if is_start:
                run = self._run_from(piece, at - piece.start)
                run.insert_comment_range_start_above(number)
            else:
                run = self._run_up_to(piece, at + 1 - piece.start)
                run.insert_comment_range_end_and_reference_below(number)

    def _piece_at(self, at: int) -> _Piece:
        return self._pieces[bisect_right(self._pieces, at, key=lambda piece: piece.start) - 1]

    def _was_made(self, remark: _Remark) -> bool:
        """A commented draft may be checked again with its comments still in it."""
        paragraph = next(self._piece_at(remark.start).element.iterancestors(qn("w:p")))
        words = "\n".join(map("".join, remark.lines))
        numbers = (attribute(each, "id") for each in every(paragraph, "commentRangeStart"))
        there = (self.document.comments.get(int(each)) for each in numbers if each.isdecimal())
        return any(each and (each.author, each.text) == (AUTHOR, words) for each in there)

    def _run_from(self, piece: _Piece, offset: int) -> Element:
        """The run that begins at this character, cut off from what stands before it."""
        child = piece.element
        if piece.cut and offset:
            child = _rest_of(child, offset)
        if all(tag_of(each) == "rPr" for each in child.itersiblings(preceding=True)):
            return child.getparent()
        return self._moved_to_new_run([child, *child.itersiblings()])

    def _run_up_to(self, piece: _Piece, offset: int) -> Element:
        child = piece.element
        if piece.cut and offset < len(child.text):
            _rest_of(child, offset)
        if later := list(child.itersiblings()):
            self._moved_to_new_run(later)
        return child.getparent()

    def _moved_to_new_run(self, children: list[Element]) -> Element:
        old = children[0].getparent()
        new = OxmlElement("w:r", dict(old.attrib))
        if old.rPr is not None:
            new.append(deepcopy(old.rPr))
        # A tracked change of formatting needs a number of its own.
        for change in every(new, "rPrChange"):
            change.set(qn("w:id"), str(next(self._ids)))
        new.extend(children)
        old.addnext(new)
        return new


def _rest_of(text: Element, offset: int) -> Element:
    """Cut a run's text in two, and give the second half."""
    rest = OxmlElement("w:t")
    text.text, rest.text = text.text[:offset], text.text[offset:]
    for half in (text, rest):
        half.set(qn("xml:space"), "preserve")
    text.addnext(rest)
    return rest


def _said(claim: Claim, sources: Sequence[Source]) -> Iterator[tuple[str, str]]:
    """A comment's paragraphs, each as its words in bold and the rest."""
    verdict = verdict_words(claim) + " (reviewed)" * claim.reviewed
    yield f"{verdict}. ", one_line(verdict_reason(claim))
    quoted: dict[str, dict[str, None]] = {}
    by_number = {source.n: source for source in sources}
    for span in claim.spans[:_MOST_QUOTES]:
        source = by_number[span.n]
        passage = source.passages[span.index]
        start, end = quoted_around(claim, passage, span)
        cell = cited_cells(claim.model_copy(update={"spans": [span]}), sources)
        place = source.name + (f", page {passage.page}" if passage.page else "")
        quoted.setdefault(place, {})[_shortened(cell or passage.text[start:end])] = None
    lead = "Closest, in " if claim.verdict == "unsupported" else ""
    for place, quotations in quoted.items():
        yield f"{lead}{one_line(place)}: ", " ".join(f"“{words}”" for words in quotations)
    if scale := scale_of_claim(claim, sources):
        yield "Scale: ", one_line(scale.statement)
    if claim.working:
        yield "Working: ", one_line(claim.working)


def _shortened(text: str) -> str:
    words = one_line(text)
    return (
        words if len(words) <= _LONGEST_QUOTE else words[:_LONGEST_QUOTE].rsplit(" ", 1)[0] + " …"
    )
