"""Answers from the CV and notes with no language model: a fact, a section, or a quotation."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from core.encoders import span_reader
from core.text.sentences import sentence_spans
from core.types import Hit
from core.types.profile import UNKNOWN
from core.workflows.profile.contents import Snapshot
from core.workflows.profile.facts import Facts, Part
from core.workflows.profile.outline import Section
from core.workflows.profile.privacy import EMAIL, STREET, phones
from core.workflows.profile.questions import Question
from core.workflows.profile.tools import Statement, Tools, joined
from core.workflows.profile.topics import FRAME_STEMS, TOPICS, Topic
from core.workflows.profile.wording import keywords, listed, stems, vocabulary

Line = tuple[Part, str]

_MOST_LINES, _MOST_QUOTES, _RERANKED, _TESTED = 12, 3, 8, 2
_MOST_SUGGESTIONS, _MOST_SEARCHED = 6, 1500
_ROOM = 900
# The entailment model's chance, the reranker's score, and the span reader's lead over "no answer".
_ENTAILED, _LEAST_RELEVANCE, _LEAST_MARGIN, _LEAST_MARGIN_IF_HELD = 0.7, -9.0, 2.0, -6.0
_LINK = re.compile(r"(?i)https?://|www\.|(?:linkedin|github|twitter):|\w\.[a-z]{2,7}(?:/|$)")
_PLACE = re.compile(r"(?i)(?:location|address|city|based(?: in)?|lives in|residence)(?::| (?=\w))")
_TOWN = re.compile(r"[A-ZÀ-Þ][^\d,:@]{1,28}(?:, [A-ZÀ-Þ][^\d,:@.]{1,24}){1,2}(?: [\dA-Z -]{3,10})?")
_TITLE = re.compile(r"[A-Z][a-z]+(?: [A-Z][a-z]+)+")
_ONE_NAME = re.compile(r"[A-ZÀ-Þ][a-zß-ÿ]+(?:[ -][A-ZÀ-Þ][a-zß-ÿ]+)?")
_NUMBER = re.compile(
    r"(?i)\b(?:\d{1,3}|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|twenty"
    r"|thirty|forty|fifty|dozen)\b(?![%,.]\d|%)"
)
_COUNT = re.compile(r"(?i)how (?:many|much) (?P<things>.{1,40}?) (?:do|did|have) you (?P<verb>\w+)")
_SPOKEN = re.compile(
    r"\b(?:English|Spanish|French|German|Italian|Portuguese|Dutch|Swedish|Polish|Russian|Arabic"
    r"|Hindi|Mandarin|Chinese|Japanese|Korean|Turkish)\b"
)


def look_up(question: Question, hits: Sequence[Hit], tools: Tools) -> Statement | None:
    """None if the profile does not say. `hits` are the passages most like the question."""
    for reading in question.readings():
        if reading.topic is None or not reading.topic.is_in_a_cv:
            break
        if stated := _as_its_topic(reading, reading.topic, hits, tools):
            return stated
    if question.is_sure and not question.specifics - question.names:
        return None
    return _tested(
        question.without_a_topic(), _searched(tools.profile.facts.parts, hits), hits, tools
    )


def from_passages(question: Question, hits: Sequence[Hit], tools: Tools) -> Statement | None:
    """For passages that are no part of the local profile."""
    parts = [Part("other", "", tuple(filter(None, hit.text.split("\n"))), (hit,)) for hit in hits]
    return _tested(question.without_a_topic(), _lines(parts), hits, tools)


def suggestions(profile: Snapshot) -> list[str]:
    """Only questions that have an answer: the first curated ones, and facts that are there."""
    pairs = (pair for pair in profile.public_pairs.values() if pair.answer != UNKNOWN)
    curated = [pair.question for pair in sorted(pairs, key=lambda p: "casual" in p.source.lower())]
    offered = (topic for topic in TOPICS.values() if topic.suggest)
    facts = [topic.questions[0] for topic in offered if FACTS[topic.fact](profile.facts)]
    facts = [q for q in facts if not (own := profile.pair_asking(q)) or own.answer != UNKNOWN]
    return list(dict.fromkeys([*facts[:1], *curated[:2], *facts, *curated]))[:_MOST_SUGGESTIONS]


def _as_its_topic(
    question: Question, topic: Topic, hits: Sequence[Hit], tools: Tools
) -> Statement | None:
    facts = tools.profile.facts
    if topic.fact in _OF_AN_ENTRY:
        return _OF_AN_ENTRY[topic.fact](question, facts)
    if stated := FACTS[topic.fact](facts) if topic.fact in FACTS else None:
        return _narrowed(question, topic, stated, tools)
    if (topic.fact in FACTS and not topic.cues) or (topic.open and not question.specifics):
        return None
    lines = _lines_for(topic, facts, hits)
    held = [line for line in lines if not question.lacking_in(_in_context(line, facts))]
    if topic.fact == "skill" and (known := _skill(question, held, lines, facts)):
        return known
    if held and topic.name not in ("detail", "practice now"):
        return _quotes(held if topic.open else held[: 1 if topic.number or topic.fact else 2])
    if topic.open and topic.cues:
        return _dates(question, facts) if topic.number else None
    return _tested(question, lines, hits, tools)


def _narrowed(
    question: Question, topic: Topic, stated: Statement, tools: Tools
) -> Statement | None:
    """The whole fact, or the part of it that the question's specifics name."""
    facts = tools.profile.facts
    if question.specifics:
        within = _lines(part for part in facts.parts if part.section == topic.fact)
        if lines := [
            (p, text) for p, text in within if not question.lacking_in(f"{p.title} {text}")
        ]:
            return _quotes(lines)
    lacking = question.lacking_in(stated.text)
    if not lacking and (question.specifics or question.is_sure):
        return stated
    if lacking & (question.names | question.conditions):
        return None
    return stated if tools.entails(question.example, question.text)[0] >= _ENTAILED else None


def _lines(parts: Iterable[Part]) -> list[Line]:
    """Each sentence. An entry's title is a line too, with no words of its own."""
    return [(part, text) for part in parts for text in [""] * bool(part.title) + part.sentences]


def _searched(parts: Iterable[Part], hits: Sequence[Hit]) -> list[Line]:
    """Of long notes, only the lines that the search found."""
    lines = _lines(parts)
    if len(lines) <= _MOST_SEARCHED:
        return lines
    found = {hit.text[a:b] for hit in hits for a, b in sentence_spans(hit.text)}
    found.update(line for hit in hits for line in hit.text.split("\n"))
    return [line for line in lines if line[1] in found or not line[1]]


def _lines_for(topic: Topic, facts: Facts, hits: Sequence[Hit]) -> list[Line]:
    def is_searched(part: Part) -> bool:
        if topic.sections:
            return topic.sections == "all" or part.section in topic.sections.split()
        return part.section not in ("experience", "projects")

    lines = _searched(filter(is_searched, facts.parts), hits)
    if topic.cues:
        cues = [f" {' '.join(stems(cue))} " for cue in topic.cues.split(", ")]
        lines = [line for line in lines if any(cue in _as_stems(line) for cue in cues)]
    if topic.number:
        lines = [line for line in lines if _NUMBER.search(line[1])]
    return sorted(lines, key=lambda line: topic.sections.find(line[0].section))


def _as_stems(line: Line) -> str:
    part, text = line
    if part.section == "experience":
        return f" {' '.join(stems(text))} "
    return f" {' '.join(stems(f'{part.heading} {text}'))} "


def _in_context(line: Line, facts: Facts) -> str:
    part, text = line
    when = "current job" * (part in facts.current_jobs) + "last previous" * (
        part is facts.previous_job
    )
    # A Registered Nurse is asked about their RN licence.
    titles = _TITLE.findall(f"{part.title}, {text}") * (part.section == "certifications")
    initials = (
        "".join(word[0] for word in title.split()[:n]) for title in titles for n in (2, 3, 4)
    )
    return " ".join([part.heading, when, text, *initials])


def _tested(
    question: Question, lines: Sequence[Line], hits: Sequence[Hit], tools: Tools
) -> Statement | None:
    """The likeliest lines that hold the question's names, if a model finds the answer in one."""
    facts = tools.profile.facts
    nearness = {(hit.name, hit.heading): -rank for rank, hit in reversed(list(enumerate(hits)))}
    lacking = {line: question.lacking_in(_in_context(line, facts)) for line in lines}
    words, has_cues = question.specifics - question.names, question.topic and question.topic.cues

    def touches(line: Line) -> bool:
        """An employer's name alone would make each line of that job seem to answer."""
        in_its_own_words = question.specifics - question.lacking_in(line[1])
        return bool(not words or words - lacking[line] or in_its_own_words or has_cues)

    likely = sorted(
        (line for line in lines if not lacking[line] & question.names and touches(line)),
        key=lambda line: (
            len(lacking[line]),
            -nearness.get((line[0].passages[0].name, line[0].heading), -len(hits)),
        ),
    )[:_RERANKED]
    if not likely:
        return None
    scores = tools.relevance(question.text, [_spoken(line, question) for line in likely])
    ranked = sorted(zip(scores, likely, strict=True), key=lambda each: -each[0])
    for score, line in ranked[:_TESTED]:
        if lacking[line] and score < _LEAST_RELEVANCE:
            continue
        least = _LEAST_MARGIN - max(score, 0) / 2 if lacking[line] else _LEAST_MARGIN_IF_HELD
        if _answers(question, _spoken(line, question), least, tools):
            return _quotes([line])
    return None


def _spoken(line: Line, question: Question) -> str:
    """A CV's lines have no subject, and the models read them better with one."""
    part, text = line
    if part.section != "experience" or not part.title:
        return f"{part.heading.replace(' > ', ': ') or 'About me'}: {text}"
    said = text if re.match(r"I\b|We\b|$", text) else f"I {text[0].lower()}{text[1:]}"
    needs_title = question.lacking_in(text) != question.lacking_in(f"{part.title} {text}")
    return f"I worked as {part.title}. {said}" if needs_title or not text else said


def _answers(question: Question, text: str, least_margin: float, tools: Tools) -> bool:
    if not question.wants_a_fact:
        return tools.entails(text, question.text)[0] >= _ENTAILED
    reader = span_reader(tools.settings.reader_model, tools.settings.sourcebook_cache)
    [span] = reader.read(question.text, [text])
    if span.margin < least_margin:
        return False
    # The reader takes any count of the right things: engineers led, for engineers hired.
    count = _COUNT.match(question.text)
    if not count or not question.lacking_in(text) & keywords(count["verb"]):
        return True
    return tools.entails(text, count.expand(r"I \g<verb> \g<things>."))[0] >= _ENTAILED


def _skill(
    question: Question, held: list[Line], lines: list[Line], facts: Facts
) -> Statement | None:
    """Of "C# and Rust", each is looked up alone if no line holds both."""
    if held or len(question.names) < 2 or question.specifics != question.names:
        return _quotes(
            sorted(held, key=lambda line: line[0].section not in ("skills", "languages"))
        )
    found, missing = [], []
    for words in re.split(r",? (?:and|or) |, ", question.text.rstrip("?.! ")):
        names = keywords(f"of {words}") & question.names
        one = replace(question, specifics=names)
        holding = [line for line in lines if names and not one.lacking_in(_in_context(line, facts))]
        found += holding[:1]
        if names and not holding:
            missing.append(" ".join(w for w in words.split() if keywords(f"of {w}") & names))
    gap = Statement(f"My profile does not mention {listed(missing)}.", []) if missing else None
    return joined([_quotes(list(dict.fromkeys(found))), gap], "\n") if found else None


def _quotes(lines: Sequence[Line]) -> Statement | None:
    by_part: dict[Part, list[str]] = {}
    titled = {part for part, text in lines if not text}
    for part, text in lines:
        by_part.setdefault(part, []).extend([text] * (part not in titled))
    said = []
    for part, texts in list(by_part.items())[:_MOST_QUOTES]:
        where, quoted = part.title or part.heading.split(" > ")[-1], texts[:_MOST_QUOTES]
        text = f"{where}: " * bool(where) + " ".join(f"“{each}”" for each in quoted)
        said.append(Statement(text, part.holding(quoted)) if quoted else _in_full(part))
    return joined(said, "\n")


def _sentence(text: str) -> str:
    return text if re.search(r"[.!?。][\"”')]?$", text) else f"{text}."


def _in_full(part: Part, lead: str = "") -> Statement:
    """A job, degree or project with its lines, as far as they fit."""
    lines = _fitting(part.lines)
    title = _sentence(f"{lead}{part.title}") if part.title else ""
    bullet = "- " if len(lines) > 1 else ""
    text = "\n".join(filter(None, [title, *(bullet + line for line in lines)]))
    return Statement(text, [part.passages[0], *part.holding(lines)])


def _listing(lead: str, parts: Sequence[Part], *, with_lines: bool = True) -> Statement | None:
    rows: dict[str, list[Hit]] = {}
    for part in parts:
        if part.title:
            opening = part.lines[:1] if with_lines else ()
            row = ": ".join([part.title, *_fitting(opening)])
            rows[row] = [part.passages[0], *part.holding(opening)]
        else:
            rows |= {line: part.holding([line]) for line in _fitting(part.lines, _ROOM * 2)}
    shown = list(rows)[:_MOST_LINES]
    if not shown:
        return None
    if len(shown) == 1:
        text = f"{lead}: {_sentence(shown[0])}"
    elif all(len(row) < 30 and ":" not in row for row in rows):
        shown = list(rows)
        text = f"{lead}: {listed(shown)}."
    else:
        more = [f"…and {len(rows) - len(shown)} more."] * (len(rows) > len(shown))
        text = "\n".join([f"{lead}:", *(f"- {row}" for row in shown), *more])
    return Statement(text, [passage for row in shown for passage in rows[row]])


def _fitting(lines: Sequence[str], room: int = _ROOM) -> list[str]:
    """Whole lines, or the opening sentences of a first line that is too long by itself."""
    kept: list[str] = []
    for line in lines:
        if len(line) > room and not kept:
            ends = [end for _, end in sentence_spans(line) if end <= room]
            return [line[: ends[-1]] if ends else f"{line[:room]}…"]
        if (room := room - len(line)) < 0:
            break
        kept.append(line)
    return kept


def _saying(parts: Iterable[Part | None], pattern: str | re.Pattern[str]) -> Statement | None:
    lines = _lines(filter(None, parts))
    return _quotes([line for line in lines if re.search(pattern, line[1])][:1])


def _section(section: Section, facts: Facts) -> Statement | None:
    entries = facts.entries(section) if section in ("experience", "education") else []
    return _listing(f"My {section}", entries or facts.about(section), with_lines=not entries)


def _introduction(facts: Facts) -> Statement | None:
    named = None
    if facts.name and facts.header and facts.name not in "".join(facts.header.lines[:1]):
        who = ", ".join(filter(None, (facts.name, facts.headline)))
        named = Statement(_sentence(f"I'm {who}"), facts.header.passages[:1])
    summary = next((_in_full(part) for part in facts.about("introduction")), None)
    if summary is None and facts.header:
        prose = [line for line in facts.header.lines if len(line) > 80 and line.endswith(".")]
        summary = Statement(prose[0], facts.header.holding(prose[:1])) if prose else None
    return joined([named, summary or _latest_job(facts)], " ")


def _latest_job(facts: Facts) -> Statement | None:
    lead = "My current role: " if facts.current_jobs else "My most recent role: "
    return joined(_in_full(j, lead) for j in facts.current_jobs or facts.entries("experience")[:1])


def _previous_job(facts: Facts) -> Statement | None:
    return _in_full(facts.previous_job, "My previous role: ") if facts.previous_job else None


def _first_job(facts: Facts) -> Statement | None:
    dated = [(job.period, job) for job in facts.entries("experience") if job.period]
    earliest = min(dated, key=lambda each: each[0], default=None)
    return _in_full(earliest[1], "The earliest role in my profile: ") if earliest else None


def _years(facts: Facts) -> Statement | None:
    """No sum is made up: a CV may leave jobs out, and overlap others."""
    said = _saying([*facts.about("introduction"), facts.header], r"\byears\b")
    return said or _listing("My roles and dates", facts.entries("experience"), with_lines=False)


def _contact(facts: Facts, *finders: Callable[[str], object]) -> Statement | None:
    found = {item: part for part, item in facts.personal if any(find(item) for find in finders)}
    text = "\n".join(["You can reach me here:", *(f"- {item}" for item in found)])
    passages = [hit for item, part in found.items() for hit in part.holding([item])]
    return Statement(text, passages) if found else None


def _has_a_link(item: str) -> bool:
    return bool(_LINK.search(EMAIL.sub("", item)))


def _location(facts: Facts) -> Statement | None:
    for part, item in facts.personal:
        label = _PLACE.match(item)
        place = STREET.sub("", item[label.end() if label else 0 :]).strip(" ,.")
        if (
            place
            and item != facts.headline
            and (label or STREET.search(item) or _TOWN.fullmatch(item))
        ):
            return Statement(f"I'm based in {place}.", part.holding([item]))
    said = _saying([facts.header, *facts.about("introduction")], r"\b(?:[Bb]ased|liv\w+) in [A-Z]")
    # A town alone is known by being no word for anything else.
    trade = vocabulary(" ".join(p.title.partition(",")[0] for p in facts.parts)) | FRAME_STEMS
    alone = (
        Statement(f"I'm based in {item}.", part.holding([item]))
        for part, item in facts.personal
        if item != facts.headline and _ONE_NAME.fullmatch(item) and trade.isdisjoint(stems(item))
    )
    return said or next(alone, None)


def _spoken_languages(facts: Facts) -> Statement | None:
    """Under "Languages", a programmer's CV may list programming languages instead."""
    parts = [part for part in facts.about("languages") if _SPOKEN.search(" ".join(part.lines))]
    nearby = [*facts.about("skills"), *facts.about("contact"), facts.header]
    return _listing("The languages that I speak", parts) or _saying(nearby, _SPOKEN)


def _programming_languages(facts: Facts) -> Statement | None:
    lines = _lines([*facts.about("skills"), *facts.about("languages")])
    labelled = r"(?i)[^:]*(?:programming|languages)"
    lines = [(p, t) for p, t in lines if t and re.match(labelled, f"{p.heading} {t}")]
    return _quotes([line for line in lines if not _SPOKEN.search(line[1])]) or _section(
        "skills", facts
    )


_LISTED: tuple[Section, ...] = (
    *("experience", "education", "skills", "certifications", "projects", "achievements"),
    *("publications", "volunteering", "interests", "principles"),
)
FACTS: dict[str, Callable[[Facts], Statement | None]] = {
    "introduction": _introduction,
    "invitation": lambda _: Statement("Ask me about my work, my skills or my background.", []),
    "location": _location,
    "contact": lambda facts: _contact(facts, EMAIL.search, phones, _has_a_link),
    "email": lambda facts: _contact(facts, EMAIL.search),
    "phone": lambda facts: _contact(facts, phones),
    "links": lambda facts: _contact(facts, _has_a_link),
    "current job": _latest_job,
    "previous job": _previous_job,
    "first job": _first_job,
    "years": _years,
    "languages": _spoken_languages,
    "programming languages": _programming_languages,
    **{section: partial(_section, section) for section in _LISTED},
}


def _named(question: Question, facts: Facts) -> list[Part]:
    """The entries whose titles hold the question's specifics."""
    if not question.specifics:
        return facts.current_jobs if "current" in keywords(question.text) else []
    entries = (part for part in facts.parts if part.title)
    return [part for part in entries if not question.lacking_in(_in_context((part, ""), facts))]


def _dates(question: Question, facts: Facts) -> Statement | None:
    dated = [part for part in _named(question, facts) if part.period]
    return _listing("From my profile", dated, with_lines=False)


def _next_to(step: int, question: Question, facts: Facts) -> Statement | None:
    jobs = facts.entries("experience")
    places = [jobs.index(job) for job in _named(question, facts) if job in jobs]
    at = (max if step > 0 else min)(places) + step if places else -1
    return _in_full(jobs[at]) if 0 <= at < len(jobs) else None


def _in_a_year(question: Question, facts: Facts) -> Statement | None:
    [year] = question.specifics if len(question.specifics) == 1 else [""]
    entries = [*facts.entries("experience"), *facts.entries("education")] * year.isdecimal()
    return joined(
        _in_full(part)
        for part in entries
        if part.period and int(part.period.start) <= int(year) <= part.period.end
    )


_OF_AN_ENTRY: dict[str, Callable[[Question, Facts], Statement | None]] = {
    "entry": lambda *asked: joined(map(_in_full, _named(*asked)[:_MOST_QUOTES])),
    "dates": _dates,
    "job before": partial(_next_to, 1),
    "job after": partial(_next_to, -1),
    "job in a year": _in_a_year,
}
