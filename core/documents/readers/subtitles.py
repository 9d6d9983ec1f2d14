"""Subtitles and meeting transcripts (WebVTT, SRT): a paragraph for each turn, with its time."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass

from core.documents.document import Document, Outline, one_line
from core.documents.readers import File
from core.documents.readers.text import decode, from_text

_TIME = r"(?:(\d{1,4}):)?(\d\d?):(\d\d?)(?:[.,:]\d+)?"
# With the cue's number above it, where the blank line before that is missing.
_TIMING = re.compile(rf"^(?:\d+[ \t]*\n)?[ \t]*{_TIME}[ \t]*-+>[ \t]*{_TIME}.*$", re.M)
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]*)>")
_MARKUP = re.compile(r"</?(?:[bciuv]|font|lang|ruby|rt)(?:[.\s][^<>]*)?>|<[\d:.]+>|\{\\[^{}]*\}")
# Zoom and most SRT files write the speaker before the words.
_NAMED = re.compile(r"((?:[^\W\d_][\w.'’-]*)(?:,? [\w.'’()/-]+){0,4}): ")
_NEW_VOICE = re.compile(r"(?:>>|-) ?(?=\D)")
_SENTENCE_END = re.compile(r"[.!?。！？؟][\"”’)]*$")
# A turn is parted at the first sentence's end past this, so that a time is never far above.
_PARAGRAPH_SECONDS = 30
# Automatic captions have no punctuation.
_LONGEST_SECONDS = 90


@dataclass
class _Turn:
    start: int
    speaker: str
    lines: list[str]

    def __str__(self) -> str:
        minutes, seconds = divmod(self.start, 60)
        time = f"[{minutes // 60:02}:{minutes % 60:02}:{seconds:02}] "
        return time + (self.speaker and f"{self.speaker}: ") + "\n".join(self.lines)

    def is_over(self, now: int) -> bool:
        has_ended = _SENTENCE_END.search(self.lines[-1][-8:])
        return now - self.start >= (_PARAGRAPH_SECONDS if has_ended else _LONGEST_SECONDS)


def read(file: File) -> Document:
    text, notices = decode(file.data, file.charset)
    outline = Outline()
    for turn in _turns(text):
        outline.prose(str(turn))
    if not _TIMING.search(text):
        outline.include(from_text(text.removeprefix("WEBVTT")).blocks)
    return Document(blocks=outline.blocks, notices=notices)


def _turns(text: str) -> list[_Turn]:
    turns: list[_Turn] = []
    for start, speaker, words in _lines(text):
        last = turns[-1] if turns else _Turn(0, "", [])
        if speaker is None:
            speaker = last.speaker
        elif not speaker:
            last = _Turn(0, "", [])
        if last.lines and speaker == last.speaker and not last.is_over(start):
            last.lines.append(words)
        else:
            turns.append(_Turn(start, speaker, [words]))
    return turns


def _lines(text: str) -> Iterator[tuple[int, str | None, str]]:
    """Each line's time, speaker and words. The speaker is "" if new but unnamed, None if untold."""
    timings = list(_TIMING.finditer(text))
    shown, shown_until = "", 0
    for timing, following in zip(timings, [*timings[1:], None], strict=False):
        start, end = _seconds(*timing.groups()[:3]), _seconds(*timing.groups()[3:])
        cue = text[timing.end() : following.start() if following else None]
        for index, (speaker, words) in enumerate(_spoken(cue, text.startswith("WEBVTT"))):
            # Rolling captions open with the line that is still on the screen.
            if index or words != shown or start > shown_until or speaker is not None:
                yield start, speaker, words
            shown = words
        shown_until = end


def _seconds(hours: str | None, minutes: str, seconds: str) -> int:
    return (int(hours or 0) * 60 + int(minutes)) * 60 + int(seconds)


def _spoken(cue: str, is_vtt: bool) -> Iterator[tuple[str | None, str]]:
    if is_vtt:
        # After a blank line come comments, styles and the next cue's name.
        cue = re.split(r"\n\n|\n[ \t]+\n(?=\S+\n$)", cue)[0]
    voice = None
    for line in cue.replace("<v", "\n<v").split("\n"):
        if tag := _VOICE.match(line):
            voice = one_line(html.unescape(tag[1]))
        speaker, words = voice, one_line(html.unescape(_MARKUP.sub("", line)))
        if not voice and (mark := _NEW_VOICE.match(words)):
            speaker, words = "", words[mark.end() :]
        if not voice and (name := _NAMED.match(words)) and _is_name(name[1]):
            speaker, words = name[1], words[name.end() :]
        if words:
            yield speaker, words


def _is_name(words: str) -> bool:
    first, *others = words.split()
    return not first.islower() and not (others and others[-1].islower() and others[-1].isalpha())
