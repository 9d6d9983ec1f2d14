"""A draft as numbered sentences, and a level put together again from the checked ones alone."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from core.engine.check.statements import plain
from core.engine.check.wording import keys
from core.engine.citations.markers import literal
from core.text.sentences import split_sentences
from core.types.explain import CheckedClaim, Explanation, Place, Readability, Section
from core.workflows.explain.shapes import Draft

_IMAGE = re.compile(r"!\[[^\[\]]*\]\((?:(?!!\[)[^)])*\)")
# Not Markdown, though it looks so: without its sign, ">50%" or "2*3*4" is another figure.
_ARITHMETIC = re.compile(r"(?<!\\)>(?==|[$£€]?\d)|(?<=\d)\*(?=\d)")
_REASONING = re.compile(r"(?s)\A.*?</think>|<think>(?:(?!<think>).)*?</think>")
_OWN_LINE = re.compile(r"\n\s*\n|\n(?=\s*(?:[-*+•#|]|\d{1,2}[.)] ))|(?<=[.!?:。！？|])[ \t]*\n")
_LISTS: dict[Place, str] = {"takeaway": "Key takeaways", "limitation": "Limitations"}
_VOWELS = re.compile(r"[aeiouy]+")
# Endings whose "e" is silent, as in "made", "makes" and "asked", but not "table" or "wanted".
_SILENT = re.compile(r"(?:[^aeiouyl]e|[aeiouy]le|[^aeiouytd]ed|[^aeiouycgsxzhl]es|[aeiouy]les)$")
# Vowels that are said apart, as in "trial" and "being".
_APART = re.compile(r"[^ctsg]i[ao]|[^qg]ua|[aeiouy]ing$")


@dataclass(frozen=True)
class Sentence:
    """`block` numbers the paragraph or list item. `before` is what a pronoun may point at."""

    number: int
    place: Place
    text: str
    section: int
    block: int
    before: str


def sentences_of(draft: Draft) -> list[Sentence]:
    """Everything that a reader would see: questions, headings and code are not passed over."""
    found: list[Sentence] = []
    for block, (place, section, line) in enumerate(_blocks(draft)):
        texts = [line] if place in ("title", "heading") else split_sentences(line)
        for text in texts:
            if re.search(r"[^\W_]", text):
                last = found[-1] if found else None
                follows = last and (last.block == block or last.place == place == "body")
                before = last.text if last and follows else ""
                found.append(Sentence(len(found) + 1, place, text, section, block, before))
    return found


def _blocks(draft: Draft) -> Iterator[tuple[Place, int, str]]:
    yield "title", 0, _one_line(draft.title)
    for number, section in enumerate(draft.sections, 1):
        yield "heading", number, _one_line(section.heading)
        for line in _OWN_LINE.split(_REASONING.sub("", section.text)):
            yield "body", number, _one_line(line)
    yield from (("takeaway", -1, _one_line(line)) for line in draft.takeaways)
    yield from (("limitation", -2, _one_line(line)) for line in draft.limitations)


def _one_line(markdown: str) -> str:
    """Drafts are delivered as plain text, so no link, image or markup can carry anything."""
    return " ".join(plain(_ARITHMETIC.sub(r"\\\g<0>", _IMAGE.sub("", markdown))).split())


def assemble(draft: Draft, claims: Sequence[CheckedClaim], untitled: str) -> Explanation:
    """Also sets each claim's offsets. Only a claim's own words go in, and only if it passed.

    A heading that did not pass gives way to a number, or its text would join the section above.
    """
    kept = []
    for sentence, claim in zip(sentences_of(draft), claims, strict=True):
        if claim.verdict == "supported":
            kept.append((sentence, claim))
        elif sentence.place == "heading":
            kept.append((sentence, claim.model_copy(update={"text": f"Part {sentence.section}"})))
    title, text = untitled, ""
    sections: dict[int, Section] = {}
    lists: dict[Place, list[str]] = {place: [] for place in _LISTS}
    for _, run in groupby(kept, key=lambda pair: pair[0].block):
        sentences, checked = zip(*run, strict=True)
        place, words = sentences[0].place, _run_on([claim.text for claim in checked])
        if place == "title":
            title = words
            continue
        if place in _LISTS:
            text += "\n- " if lists[place] else f"\n\n## {_LISTS[place]}\n\n- "
            lists[place].append(words)
        else:
            section = sections.setdefault(sentences[0].section, Section(heading="", text=""))
            text += "\n\n" * bool(text) + "## " * (place == "heading")
            if place == "heading":
                section.heading = words
            else:
                section.text = f"{section.text}\n\n{words}".strip()
        for index, claim in enumerate(checked):
            text += _gap(checked[index - 1].text) if index else ""
            claim.start, text = len(text), text + literal(claim.text)
            claim.end = len(text)
    prose = [claim.text for _, claim in kept if claim.place not in ("title", "heading")]
    return Explanation(
        title=title,
        sections=list(sections.values()),
        takeaways=lists["takeaway"],
        limitations=lists["limitation"],
        text=text,
        readability=readability("\n".join(prose)),
    )


def _gap(sentence: str) -> str:
    return "" if sentence.endswith(("。", "！", "？")) else " "


def _run_on(sentences: list[str]) -> str:
    return "".join(sentence + _gap(sentence) for sentence in sentences).strip()


def readability(text: str) -> Readability:
    """The Flesch-Kincaid grade: longer sentences and longer words make a higher grade."""
    words = [key for key in keys(text) if key[-1].isalnum()]
    length = len(words) / max(len(split_sentences(text)), 1)
    grade = None
    if words and sum(word.isascii() for word in words) >= len(words) * 0.7:
        grade = round(0.39 * length + 11.8 * sum(map(_syllables, words)) / len(words) - 15.59, 1)
    return Readability(grade=grade, words=len(words), words_per_sentence=round(length, 1))


def _syllables(word: str) -> int:
    count = len(_VOWELS.findall(word)) + len(_APART.findall(word)) - bool(_SILENT.search(word))
    return max(count, 1)
