"""Reads curated pairs: `Question:` and `Answer:` blocks, or JSON Lines of {question, answer}."""

import json
import re
from collections.abc import Iterator

from core.documents.document import clean, one_line
from core.errors import BadInput, Unreadable
from core.types.profile import LONGEST_QUESTION, Pair
from core.workflows.profile.wording import same_words

LONGEST_ANSWER = 20_000

_LABEL = re.compile(
    r"(?P<lead>[\s>#*_+-]*+(?:\d{1,4}[.)]\s*+[*_]*+)?)(?:(?P<asks>question|q)|answer|a)"
    r"(?: ?\d{1,4})?[*_]*+\s*+[:：](?:[*_]++(?=\s|$))?\s*+(?P<rest>.*)",
    re.IGNORECASE,
)
_BARE_QUESTION = re.compile(r"(?m)^[#*_ ]{0,9}(?:\d{1,3}[.)] )?([^\W_][^\n.!]{4,200}\?)[*_ \r]*$")
_JSON_PAIR = re.compile(r'(?i)"question"\s*:')
_LOOKED_AT = 2000
_DIVIDER = re.compile(r"\s*+(?:#{1,6} .*+|([-*_=])\1{2,}|<!--.*-->)?\s*+")
_PLACEHOLDER = re.compile(r"(?is)\W*+(?:todo|tbd|tbc|placeholder|lorem ipsum.*+|x{3,})?\W*+")


def checked_pair(question: str, answer: str, source: str = "") -> Pair:
    question, answer = one_line(question), clean(answer).strip()
    if not same_words(question):
        raise BadInput("The question is empty.")
    if len(question) > LONGEST_QUESTION:
        raise BadInput(f"The question is longer than {LONGEST_QUESTION} characters.")
    if _PLACEHOLDER.fullmatch(answer):
        raise BadInput("The answer is empty, or only a placeholder.")
    if len(answer) > LONGEST_ANSWER:
        raise BadInput(f"The answer is longer than {LONGEST_ANSWER:,} characters.")
    return Pair(question=question, answer=answer, source=source)


def split_off_pairs(text: str) -> tuple[str, str]:
    """What stands before the first pair, and the pairs. A text with none is all the former."""
    if text.lstrip("\ufeff \n")[:1] in ("[", "{") and _JSON_PAIR.search(text[:_LOOKED_AT]):
        return "", text
    lines = text.split("\n")
    labels = [(at, found) for at, line in enumerate(lines) if (found := _LABEL.fullmatch(line))]
    asks = [at for at, label in labels if label["asks"] and not re.match(r"Q[1-4]\b", lines[at])]
    asks = asks or [at for at, label in labels if label["asks"] and "?" in label["rest"]]
    if asks and any(at > asks[0] and not label["asks"] for at, label in labels):
        first = min(at for at, label in labels if label["asks"])
        return "\n".join(lines[:first]), "\n".join(lines[first:])
    # With no labels, questions stand on lines of their own, from the top or under a title.
    asks = [at for at, line in enumerate(lines) if _BARE_QUESTION.fullmatch(line)]
    if len(asks) < 2 or sum(bool(line.strip()) for line in lines[: asks[0]]) > 2:
        return text, ""
    return "", _BARE_QUESTION.sub(r"Question: \1\nAnswer:", text)


def read_pairs(text: str, source: str) -> tuple[list[Pair], list[str]]:
    """The sound pairs, and what is wrong with each of the others."""
    is_json = source.lower().endswith((".jsonl", ".json")) or text.lstrip().startswith(("{", "[{"))
    pairs: dict[str, Pair] = {}
    problems = []
    for place, entry in _records(text) if is_json else _blocks(text):
        try:
            if isinstance(entry, str):
                raise BadInput(entry)
            pair = checked_pair(*entry, source)
            if pairs.setdefault(same_words(pair.question), pair).answer != pair.answer:
                raise BadInput("This question has another answer further up, which is kept.")
        except BadInput as error:
            problems.append(f"{place}: {error}")
    if not pairs and not problems:
        form = '{"question", "answer"} lines' if is_json else "`Question:` and `Answer:` lines"
        raise Unreadable(f"It holds no pairs. Write them as {form}.")
    return list(pairs.values()), problems


def _blocks(text: str) -> Iterator[tuple[str, tuple[str, str] | str]]:
    """Inside a block of code, or of a file that spells its labels out, "A:" is just text."""
    spelled_out = bool(re.search(r"(?im)^\W{0,20}(?:\d+\W{1,9})?question\b[ \d*_]*[:：]", text))
    entries: list[tuple[int, list[str], list[str]]] = []
    into: list[str] = []
    fenced = False
    for number, line in enumerate(text.split("\n"), 1):
        fenced ^= line.lstrip().startswith("```")
        label = None if fenced else _LABEL.fullmatch(line)
        if (
            label
            and spelled_out
            and not re.match(r"(?i)question|answer", line[label.end("lead") :])
        ):
            label = None
        if label is None:
            into.append(line)
        elif label["asks"]:
            entries.append((number, into := [label["rest"].strip("*_ ")], []))
        elif entries and not entries[-1][2]:
            into = entries[-1][2]
            into.append(label["rest"])
        else:
            into = []
            yield f"line {number}", "This answer has no `Question:` line of its own above it."
    for number, question, answer in entries:
        # A heading or a rule before the next question is no part of this answer.
        for lines in (question, answer):
            while len(lines) > 1 and _DIVIDER.fullmatch(lines[-1]):
                lines.pop()
        entry = (" ".join(question), "\n".join(answer))
        yield f"line {number}", entry if answer else "This question has no `Answer:` line."


def _records(text: str) -> Iterator[tuple[str, tuple[str, str] | str]]:
    """One object a line; also a JSON array, or objects that run over several lines."""
    decoder = json.JSONDecoder(strict=False, parse_int=str, parse_float=str)
    position, line, counted = 0, 1, 0
    while found := re.compile(r"[^\s,\[\]\ufeff]").search(text, position):
        position = found.start()
        line, counted = line + text.count("\n", counted, position), position
        try:
            record, position = decoder.raw_decode(text, position)
        except (ValueError, RecursionError):
            position = text.find("\n", position) + 1 or len(text)
            yield f"line {line}", "It is not valid JSON."
            continue
        fields = record.items() if isinstance(record, dict) else ()
        given = {key.strip().lower(): value for key, value in fields}
        question, answer = given.get("question"), given.get("answer")
        if isinstance(question, str) and isinstance(answer, str):
            yield f"line {line}", (question, answer)
        else:
            yield f"line {line}", 'It needs a "question" and an "answer", both strings.'
