"""Rewrites a checked text, keeping each claim's offsets true."""

import re
from collections.abc import Callable, Sequence

from core.engine.citations.claims import says_sources_are_silent
from core.engine.citations.markers import find_markers, split_claims
from core.types import Claim

_CLOSING = ".!。！,;:"
_NO_WORDS = re.compile(r"[\W_]*(?:\d{1,3}[.)][\W_]*)?")


def with_mended_citations(text: str, claims: Sequence[Claim]) -> tuple[str, list[Claim]]:
    """The text with each claim's markers made to match its citations, and an admission's gone."""
    markers = find_markers(text)
    edits: list[tuple[int, int, str]] = []
    for claim, following in zip(claims, [*claims[1:], None], strict=False):
        limit = following.start if following else len(text)
        inside = [m for m in markers if claim.start <= m.start < claim.end]
        if claim.cited_as is None and not (claim.citations and any(m.n is None for m in inside)):
            continue
        # Markers on a line of their own below the claim were counted as its own.
        below = [
            m
            for m in markers
            if claim.end <= m.start < limit
            and not re.search(r"[^\W\d]", re.sub(r"(?i)sources?", "", text[claim.end : m.start]))
        ]
        for marker in inside + below:
            start = max(claim.start, len(text[: marker.start].rstrip(" ")))
            leads = start == claim.start and text[marker.end :].startswith(" ")
            edits.append((start, marker.end + leads, ""))
        edits.append(_insertion(text, claim))
    for admission in _cited_admissions(text, claims):
        for marker in (m for m in markers if admission.start <= m.start < admission.end):
            start = admission.start + len(text[admission.start : marker.start].rstrip(" "))
            edits.append((start, marker.end, ""))
    return _edited(text, claims, edits)


def _cited_admissions(text: str, claims: Sequence[Claim]) -> list[Claim]:
    """No passage shows that the sources lack something. An unfinished sentence may yet assert."""
    return [
        each
        for each in split_claims(text)
        if each.citations
        and each.text.rstrip("*_").endswith((".", "。"))
        and says_sources_are_silent(each)
        and not any(claim.start < each.end and each.start < claim.end for claim in claims)
    ]


def _insertion(text: str, claim: Claim) -> tuple[int, int, str]:
    """New markers go before the sentence's closing punctuation, after any that stood there."""
    body = re.sub(r"(?: ?\[(?:\d+|\?)\]){1,100}+$", "", text[claim.start : claim.end])
    place = claim.start + len(body.rstrip().rstrip(_CLOSING))
    return place, place, " " * bool(claim.citations) + "".join(f"[{n}]" for n in claim.citations)


def without(
    text: str, claims: Sequence[Claim], is_withheld: Callable[[Claim], bool]
) -> tuple[str, list[Claim]]:
    """The text with some claims cut out. A list item or table row left bare goes whole."""
    edits = []
    gone = [claim for claim in claims if is_withheld(claim)]
    lines: dict[int, list[Claim]] = {}
    for claim in gone:
        lines.setdefault(text.rfind("\n", 0, claim.start) + 1, []).append(claim)
    for start, cut in lines.items():
        end = start + len(text[start:].partition("\n")[0])
        edges = [start, *(edge for claim in cut for edge in (claim.start, claim.end)), end]
        rest = "".join(text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True))
        if _NO_WORDS.fullmatch(rest):
            edits.append((start, min(end + 1, len(text)), ""))
        else:
            edits += [(c.start, c.end + text[c.end :].startswith(" "), "") for c in cut]
    text, kept = _edited(text, [claim for claim in claims if not is_withheld(claim)], edits)
    blank = len(text) - len(text.lstrip("\n"))
    text, kept = _edited(text, kept, [(0, blank, "")])
    return text.rstrip(), kept


def _edited(
    text: str, claims: Sequence[Claim], edits: list[tuple[int, int, str]]
) -> tuple[str, list[Claim]]:
    """Apply (start, end, replacement) edits. One at a claim's very end belongs to that claim."""
    apart, done = [], 0
    for start, end, new in sorted(edits):
        apart.append((max(start, done), max(end, done), new))
        done = max(end, done)

    def moved(position: int, is_end: bool) -> int:
        earlier = [e for e in apart if e[0] < position or (is_end and e[0] == e[1] == position)]
        return position + sum(len(new) - (min(b, position) - a) for a, b, new in earlier)

    shifted = [
        claim.model_copy(update={"start": moved(claim.start, False), "end": moved(claim.end, True)})
        for claim in claims
    ]
    for start, end, new in reversed(apart):
        text = text[:start] + new + text[end:]
    return text, shifted
