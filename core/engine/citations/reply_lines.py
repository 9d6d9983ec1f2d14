"""Cleans one line of a reply's prose: images go, and every style of marker becomes [n]."""

import re
from collections.abc import Collection

from core.engine.citations.markers import LITERAL, UNKNOWN_MARKER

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
