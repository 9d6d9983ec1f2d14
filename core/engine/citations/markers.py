"""The citation markers of a cleaned reply, and the claims that they stand behind."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

from core.text.sentences import sentence_spans
from core.types import Claim

UNKNOWN_MARKER = "[?]"
UNKNOWN_SOURCE_NOTE = "It cites a source that the model was not given."

# Markdown in which brackets are only brackets: an escaped character or a code span.
LITERAL = r"\\[^\w\s]|(?P<ticks>`++).+?(?<!`)(?P=ticks)(?!`)|`++"
_LITERAL_OR_MARKER = re.compile(rf"{LITERAL}|\[(?P<n>[1-9][0-9]{{0,2}}|\?)\]")
_FENCE = re.compile(r"[\s>]*+(?:(?:[-*+]|\d+[.)])\s+)?(`{3,}+(?!.*`)|~{3,})")
_LINE_PREFIX = re.compile(r"[\s>]*+(?:#{1,6}\s+)?(?:(?:[-*+•]|\d{1,3}[.)])\s+(?:\[[ xX]\]\s+)?)?")
_HEADING = re.compile(r"[\s>]*+#{1,6}(?:\s|$)")
_BOLD_LINE = re.compile(r"\s*+(\*\*|__)[^*_]*[^*_.!。]\1:?\s*")
_UNDERLINE = re.compile(r"\s*+={3,}\s*")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[\s|:>-]+")
_SOURCE_LABEL = re.compile(
    r"\W*+(?:the )?(?:sources?|references?|citations?)(?: (?:is|are)\b(?:\W*and)?)?\W*",
    re.IGNORECASE,
)
_NO_STATEMENT = re.compile(r"""[?？؟:：][\s*_)]*$""")
# A run of markers, each replaced by NUL, with the space and parentheses around it.
_MARKER_RUN = re.compile(r"(?<!\s)\s*+(?:\(\0(?:[ ,;]*\0)*+\)|\0(?:[ ,;]*\0)*+)")
_FINITE_VERB = re.compile(r"\w (?:is|are|was|were|has|have|had|will|costs?|[a-z]{3,}ed) \w")
# Narrower, as "Consolidated results" and "What was sold" name a topic and state nothing.
_HEADLINE = re.compile(
    r"(?![\W\d]*+(?:wh(?:at|en|ere|ich|o|y|ether)|how)\b)(?!.*\b(?:that|which|who|we|you) )"
    r".*?\w (?:(?:is|are|was|were|has|have|had|will|did|rose|fell|grew|won|lost|beat|took|became"
    r"|rises|falls|grows|wins|loses|beats|buys|bought) \S"
    r"|(?:(?:doubl|tripl|halv)e[sd]|rose|fell|grew|shrank)\b"
    r"|(?:(?:in|de)creas|declin|improv|dropp|widen|narrow)ed(?: in| by| to| from|\W*$)"
    r"|[a-z]{3,}ed (?:(?:by |to )?[$€£]?\d|(?:the|an?|its) ))",
    re.IGNORECASE,
)
_LONGEST_HEADLINE = 300
_FIGURE = re.compile(r"(?<![\w.])\d{2,}(?!\.\d)|\d ?%")
_SIGNS = re.compile(
    r"[\\`*\[\]|~]|(?<![^\W_])_|_(?![^\W_])|<(?=\S)|&(?=#?\w+;)|#$"
    r"|^[-+=#>]|(?:(?<=^\d)|(?<=^\d\d))[.)](?= )"
)
_WORD = re.compile(r"[^\W_]")

Span = tuple[int, int]


@dataclass(frozen=True)
class Marker:
    """`n` is None where the model cited a number that the ledger never issued."""

    start: int
    end: int
    n: int | None


def fence_after(line: str, fence: str) -> str:
    """The code fence that is open after `line`, given the one before it; "" for none."""
    if not fence:
        opening = _FENCE.match(line)
        return opening[1] if opening else ""
    bare = line.strip(" \t>")
    return "" if bare.startswith(fence) and not bare.strip(fence[0]) else fence


def find_markers(text: str) -> list[Marker]:
    return [marker for start, line in _prose_lines(text) for marker in _scan(line, start)[0]]


def without_markers(text: str) -> str:
    """The text without its citations. Brackets in code are left alone."""
    return _bare_words(text, (0, len(text)), find_markers(text))


def without_live_markers(text: str) -> str:
    """Escapes a source's own "[2]", which must not pass for one of our citations."""
    return re.sub(r"\[(\d{1,3}|\?)\]", r"\\[\1\\]", text)


def literal(text: str) -> str:
    """One line of Markdown that shows `text` as it is, and in which nothing is a citation."""
    return _SIGNS.sub(r"\\\g<0>", " ".join(text.split()))


def split_claims(text: str) -> list[Claim]:
    """Each sentence, list item and table row that states something, with what it cites."""
    found: list[tuple[Span, list[Marker]]] = []
    waiting: list[Marker] = []
    lines = list(_prose_lines(text))
    in_table = False
    last_with_words = max((i for i, (_, line) in enumerate(lines) if line.strip()), default=0)
    for index, (start, line) in enumerate(lines):
        following = lines[index + 1][1] if index + 1 < len(lines) else ""
        markers, masked = _scan(line, start)
        in_table = "|" in line and (in_table or bool(_TABLE_RULE.fullmatch(line)))
        is_last = index == last_with_words
        is_heading = _is_heading(line, following) or _is_bold_heading(line, is_last)
        states = len(line) < _LONGEST_HEADLINE and is_heading and _HEADLINE.match(masked)
        if _TABLE_RULE.fullmatch(following) or (is_heading and not states):
            continue
        if not _WORD.search(masked) or _SOURCE_LABEL.fullmatch(masked):
            # Markers on a line of their own belong to the claim above, else to the first.
            (found[-1][1] if found else waiting).extend(markers)
            continue
        if in_table or line.lstrip().startswith("|"):
            row = (start + len(line) - len(line.lstrip("| \t")), start + len(line.rstrip("| \t")))
            found.append((row, waiting + markers))
            waiting = []
            continue
        for span, cited in _sentences(line, masked, start, markers):
            sentence = masked[span[0] - start : span[1] - start].rstrip()
            # A list's lead-in is a claim too, if it cites a source or gives a figure.
            asserts = sentence[-1] in ":：" and (cited or _FIGURE.search(sentence))
            if asserts or not _NO_STATEMENT.search(sentence):
                found.append((span, waiting + cited))
                waiting = []
    return [_claim(text, span, markers) for span, markers in found]


def _prose_lines(text: str) -> Iterator[tuple[int, str]]:
    """Each line with its offset. Lines of code blocks come back empty."""
    start, fence = 0, ""
    for line in text.split("\n"):
        before, fence = fence, fence_after(line, fence)
        yield start, "" if before or fence else line
        start += len(line) + 1


def _scan(line: str, offset: int) -> tuple[list[Marker], str]:
    """The line's markers, and a copy of equal length where no marker or code can end a sentence."""
    markers = []

    def mask(match: re.Match[str]) -> str:
        if number := match["n"]:
            n = None if number == "?" else int(number)
            markers.append(Marker(offset + match.start(), offset + match.end(), n))
            return " " * len(match[0])
        return "X" * len(match[0]) if match["ticks"] else match[0]

    return markers, _LITERAL_OR_MARKER.sub(mask, line)


def _is_heading(line: str, following: str) -> bool:
    return bool(_HEADING.match(line) or _UNDERLINE.fullmatch(following))


def _is_bold_heading(line: str, is_last: bool) -> bool:
    """Models set headings in bold, but also their one-line answers."""
    states = len(line.split()) > 3 and _FINITE_VERB.search(line)
    return bool(_BOLD_LINE.fullmatch(line)) and not (is_last or states or _scan(line, 0)[0])


def _sentences(
    line: str, masked: str, offset: int, markers: list[Marker]
) -> list[tuple[Span, list[Marker]]]:
    prefix = _LINE_PREFIX.match(line)
    skip = prefix.end() if prefix else 0
    body, base = masked[skip:], offset + skip
    spans = [(base + a, base + b) for a, b in sentence_spans(body) if _WORD.search(body, a, b)]
    if not spans:
        return []
    starts = [start for start, _ in spans]
    # In "[1] One. [2] Two." each marker leads its sentence; otherwise markers follow theirs.
    leading = bool(markers) and markers[0].start < starts[0] and markers[-1].start < starts[-1]
    cited: list[list[Marker]] = [[] for _ in spans]
    for marker in markers:
        index = bisect_right(starts, marker.start) - 1
        if index < 0 or (leading and marker.start >= spans[index][1]):
            index += 1
        cited[index].append(marker)
    return [
        ((min(start, own[0].start), max(end, own[-1].end)) if own else (start, end), own)
        for (start, end), own in zip(spans, cited, strict=True)
    ]


def _claim(text: str, span: Span, markers: list[Marker]) -> Claim:
    numbers = list(dict.fromkeys(marker.n for marker in markers if marker.n is not None))
    claim = Claim(
        text=_bare_words(text, span, markers), citations=numbers, start=span[0], end=span[1]
    )
    if any(marker.n is None for marker in markers):
        claim.note = UNKNOWN_SOURCE_NOTE
        if not numbers:
            claim.verdict = "unsupported"
    return claim


def _bare_words(text: str, span: Span, markers: list[Marker]) -> str:
    position, end = span
    between = []
    for marker in markers:
        if position <= marker.start < end:
            between.append(text[position : marker.start])
            position = marker.end
    return _MARKER_RUN.sub("", "\0".join([*between, text[position:end]])).strip()
