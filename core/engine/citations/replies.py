"""From what a model wrote to what the reader sees, whole or as it streams.

Both go through the same reader, a line at a time, so chunking cannot change the result.
"""

import re
from collections.abc import Collection
from copy import copy

from core.engine.citations.markers import LITERAL, UNKNOWN_MARKER, fence_after
from core.types import Reset, Token

_LABEL = r"(?:\^|\#|(?:sources?|src|refs?|references?|doc(?:ument)?s?|cite|citation|s)[ :.#_]{0,2})"
_NUMBER = rf"{_LABEL}?[0-9]{{1,3}}(?![0-9])"
_GROUP = rf"{_NUMBER}(?:\ ?(?:,\ and|[,;，、&–—-]|and)\ ?{_NUMBER})*+"
_LOCATOR = r"(?:[,:]\ ?(?:pp?\.|pages?)\ ?[0-9–-]{1,11}|(?::[0-9]+)?†[^\]】]{0,60})"
_TARGET = r"\((?:[^()]|\([^()]*+\))*+\)"
_LINK_TARGET = r"""\((?:[^()\s]|\([^()\s]*+\))*+(?:\ "[^"()]*+")?\)"""
MARKER = rf"(?:\[\[{_GROUP}\]\]|[\[【［]\ ?{_GROUP}{_LOCATOR}?\ ?[\]】］])"

_PARTS = rf"""
    (?P<image>(?:(?<!\S)|(?!!{MARKER}))
        !\[(?:[^\[\]]|\[[^\[\]]*+\])*+\]{_TARGET}
        | !(?!{MARKER})\[[^\[\]]*+\]\[(?![0-9])[^\[\]]*+\]
        | <img\b[^<>]*+> | </source>)
  | (?P<marker>{MARKER} | \(sources?:?\ {_GROUP}\) | <sup>(?:{MARKER}\ ?)++</sup>)
    (?:{_LINK_TARGET})?
  | {LITERAL}
"""
# Endings that the next characters may yet turn into one of the parts above.
_UNDECIDED = r"""
    (?:
        !?\[(?:[^\[\]]|\[[^\[\]]*+\])*+
        (?:\[[^\[\]]*+|\](?:\((?:[^()]|\([^()]*+\))*+(?:\([^()]*+)?)?)?
      | !\[[^\[\]]*+\]\[[^\[\]]*+
      | [【［][^】］\]]{0,80}+ (?:[】］\]](?:\([^)]*+)?)?
      | \((?:s(?:o(?:u(?:r(?:c(?:e[^()]{0,60}+(?:\)(?:\([^)]*+)?)?)?)?)?)?)?)?
      | </?[a-z]{0,10} | <img\b[^<>]*+ | <sup>[^<]{0,60}+(?:<[/sup]*+(?:>(?:\([^)]*+)?)?)?
      | [!\\]
    )$
  | (?P<run>`++)(?!.+?(?<!`)(?P=run)[^`])
"""
_FLAGS = re.VERBOSE | re.IGNORECASE
_WHOLE_LINE = re.compile(_PARTS, _FLAGS)
_GROWING_LINE = re.compile(rf"(?P<undecided>{_UNDECIDED})|{_PARTS}", _FLAGS)
_LOCATORS = re.compile(_LOCATOR, _FLAGS)
_RANGE = re.compile(rf"([0-9]+)(?:\ ?[–—-]\ ?{_LABEL}?([0-9]+))?", _FLAGS)
_PLAIN_MARKER = re.compile(r"\[[0-9]+\]")
# What an index follows when a model leaves code unquoted: x[1], sys.argv[1], my_list[1].
_VARIABLE = re.compile(r"(?:(?:^|[\s(])[a-z]|\b[a-z]{2,}\.[a-z]{4,}|[a-z]_[a-z0-9]+|[0-9]\\\])$")
_LOOK_BACK = 40
_LONGEST_RANGE = 50

_TAG_NAMES = "(?:think|thinking|thought|reasoning)"
_TAG = re.compile(rf"{LITERAL}|<(?P<tag>/?){_TAG_NAMES}>", re.IGNORECASE)
_OPEN_CODE = re.compile(rf"(?P<run>`++)(?!.+?(?<!`)(?P=run)[^`])|{LITERAL}")
_CLOSING_TAG = re.compile(rf"</{_TAG_NAMES}>", re.IGNORECASE)
# Postgres can store neither NUL nor a lone surrogate.
_UNWANTED = re.compile("[\r\0\ud800-\udfff]")

_LIST_TITLES = (
    *("references", "reference", "reference list", "sources", "source", "sources used"),
    *("sources cited", "cited sources", "citations", "bibliography", "works cited", "footnotes"),
    *("quellen", "quelle", "fuentes", "referencias", "références", "fonti", "fontes"),
    *("источники", "参考文献", "参考资料", "来源", "出典"),
)
_DECORATION = " \t#*_:：->=+•~"
_TITLE = rf"[\s#*_]*+(?:{'|'.join(_LIST_TITLES)})[\s*_]*+"
_BULLET = r"\s*+(?:(?:[-*+•]|\d{1,3}[.)])\s++)"
_LIST_TITLE = re.compile(rf"{_TITLE}[:：]?[\s*_]*", re.IGNORECASE)
_TITLE_FIRST = re.compile(rf"{_TITLE}[:：][\s*_]*+(.*)", re.IGNORECASE)
_MARKER = re.compile(MARKER, _FLAGS)
_MARKER_FIRST = re.compile(rf"{_BULLET}?[\s*_]*+{MARKER}", _FLAGS)
_BRACKET_FIRST = re.compile(rf"{_BULLET}?[\s*_]*+(?:[\[【［]|$)|\s*+\d{{1,3}}[.)]?$")
_LIST_ITEM = re.compile(_BULLET)
_APPENDED_URL = re.compile(r"[\]】,.:–—(<-]\s*+https?://")
_DEFINITION = re.compile(r"\s*+\[(?:\^[^\]]+\]:|[^\]]+\]:\s*+<?(?:https?:)?//)")
# Small models copy the marks that the prompt puts round a source, and its title line.
_SOURCE_TAG = re.compile(r"\s*+<(/?)source>\s*", re.IGNORECASE)
_SOURCE_TITLE = re.compile(r"\[\d+\] .*[^.!?。\]\s]\s*")
_RULE = re.compile(r"\s*+([-*_])\1{2,}\s*")
# A line is read again only once it has grown by this share, which keeps long lines cheap.
_REREAD_SHARE = 64


def clean_line(line: str, numbers: Collection[int], *, growing: bool = False) -> str:
    """For a line that is still `growing`, only the part that no continuation can change."""
    cleaned, position, after_marker = "", 0, False
    for part in (_GROWING_LINE if growing else _WHOLE_LINE).finditer(line):
        if between := line[position : part.start()]:
            cleaned, after_marker = _join(cleaned, between, after_marker), False
        position = part.end()
        if growing and part["undecided"]:
            return cleaned
        if part["marker"]:
            cleaned += _markers(part["marker"], cleaned[-_LOOK_BACK:], numbers)
            after_marker = True
        elif not part["image"]:
            cleaned, after_marker = cleaned + part[0], False
    return _join(cleaned, line[position:], after_marker)


def _join(cleaned: str, prose: str, after_marker: bool) -> str:
    """Append `prose` so that no image or link forms in it, or where something was taken out."""
    if after_marker and prose.startswith("("):
        prose = " " + prose
    elif cleaned.endswith("!") and prose.startswith("["):
        prose = "\\" + prose
    return cleaned + prose.replace("![", "!\\[")


def _markers(written: str, before: str, numbers: Collection[int]) -> str:
    cited: list[int] = []
    for first, last in _RANGE.findall(_LOCATORS.sub("", written)):
        low, high = int(first), int(last or first)
        cited += range(low, high + 1) if 0 <= high - low <= _LONGEST_RANGE else (low, high)
    if _PLAIN_MARKER.fullmatch(written):
        if _VARIABLE.search(before) or (cited == [0] and before[-1:].isalnum()):
            return f"\\{written[:-1]}\\]"
    elif 0 in cited and len(cited) > 1:
        return written  # an interval or a list, such as [0, 1]
    return "".join(dict.fromkeys(f"[{n}]" if n in numbers else UNKNOWN_MARKER for n in cited))


def clean_reply(raw: str, numbers: Collection[int]) -> str:
    """`raw` without reasoning, images or the model's own reference list.

    Markers become [n][m]; a number that is not among `numbers` becomes [?].
    """
    stream = ReplyStream(numbers)
    stream.feed(raw)
    stream.finish()
    return stream.text


class ReplyStream:
    """Cleans a reply as it arrives, holding back whatever may yet have to be hidden."""

    def __init__(self, numbers: Collection[int]) -> None:
        self.text = ""
        self._reader = _Reader(frozenset(numbers))
        self._line = ""
        self._previewed = 0

    def feed(self, chunk: str) -> list[Token | Reset]:
        *whole, self._line = (self._line + _UNWANTED.sub("", chunk)).split("\n")
        for line in whole:
            self._reader.read(line)
            self._previewed = 0
        if len(self._line) - self._previewed < self._previewed // _REREAD_SHARE:
            return []
        self._previewed = len(self._line)
        preview = copy(self._reader)
        preview.read(self._line, growing=True)
        return self._show(preview.text)

    def finish(self) -> list[Token | Reset]:
        self._reader.read(self._line)
        self._line = ""
        return self._show(self._reader.text)

    def _show(self, text: str) -> list[Token | Reset]:
        shown, self.text = self.text, text.strip()
        events: list[Token | Reset] = []
        if not self.text.startswith(shown):
            events, shown = [Reset()], ""
        if added := self.text[len(shown) :]:
            events.append(Token(text=added))
        return events


class _Reader:
    def __init__(self, numbers: frozenset[int]) -> None:
        self._numbers = numbers
        self._reasoning = False
        self._start_again()

    def _start_again(self) -> None:
        self.text = ""
        self._fence = ""
        # Rules and a title such as "Sources", shown only if something other than a list follows.
        self._held = ""
        self._in_references = False
        self._after_source_tag = False

    def read(self, line: str, *, growing: bool = False) -> None:
        if self._fence:
            self._fence = fence_after(line, self._fence)
            self.text += line + "\n"
            return
        was_reasoning = self._reasoning
        line = self._without_reasoning(line, growing)
        if not line.strip():
            if self._held:
                self._held += "\n"
            elif not (was_reasoning or self.text.endswith("\n\n")):
                self.text += "\n"
        elif growing and self._is_undecided(line):
            return
        elif tag := _SOURCE_TAG.fullmatch(line):
            self._after_source_tag = not tag[1]
        elif self._after_source_tag and _SOURCE_TITLE.fullmatch(line):
            self._after_source_tag = False
        elif _RULE.fullmatch(line):
            self._held += line + "\n"
        elif _LIST_TITLE.fullmatch(line):
            self._held += line + "\n"
            self._in_references = True
        elif self._is_reference(line):
            self._held = ""
        else:
            self._fence = fence_after(line, "")
            cleaned = line if self._fence else clean_line(line, self._numbers, growing=growing)
            self.text += self._held + cleaned + "\n"
            self._held, self._in_references, self._after_source_tag = "", False, False

    def _without_reasoning(self, line: str, growing: bool) -> str:
        kept = ""
        while True:
            if self._reasoning:
                end = _CLOSING_TAG.search(line)
                if end is None:
                    return kept
                self._reasoning, line = False, line[end.end() :]
            tag = next((found for found in _TAG.finditer(line) if found["tag"] is not None), None)
            if tag is None:
                return kept + line
            if growing and any(code["run"] for code in _OPEN_CODE.finditer(line, 0, tag.end())):
                return kept + line[: tag.start()]  # the tag may prove to be quoted code
            if tag["tag"]:
                # Some chat templates write the opening tag themselves: all so far was reasoning.
                self._start_again()
                kept = ""
            else:
                self._reasoning = True
                kept += line[: tag.start()]
            line = line[tag.end() :]

    def _is_undecided(self, line: str) -> bool:
        """Whether the rest of the line may make it a rule, a fence or part of a reference list."""
        bare = line.partition("<")[0].strip(_DECORATION).lower()
        return bool(
            self._in_references
            or self._after_source_tag
            or any(title.startswith(bare) for title in _LIST_TITLES)
            or _TITLE_FIRST.match(line)
            or (self.text.strip() and _BRACKET_FIRST.match(line))
            or fence_after(line, "")
        )

    def _is_reference(self, line: str) -> bool:
        if titled := _TITLE_FIRST.match(line):
            # "Sources: [1], [2]" is how some models cite, so it stays.
            named = re.search(r"\w{4}", _MARKER.sub("", titled[1]))
            return bool(named and (_MARKER.match(titled[1]) or _APPENDED_URL.search(line)))
        if self._in_references:
            # Under a heading such as "Sources", cited statements are part of the answer.
            is_item = _LIST_ITEM.match(line) or line[0].isspace() or "://" in line
            return bool(_MARKER_FIRST.match(line) or (is_item and not _is_statement(line)))
        is_entry = _MARKER_FIRST.match(line) and _APPENDED_URL.search(line)
        return bool(self.text.strip() and (is_entry or _DEFINITION.match(line)))


def _is_statement(line: str) -> bool:
    return bool(_MARKER.search(line)) and not _APPENDED_URL.search(line)
