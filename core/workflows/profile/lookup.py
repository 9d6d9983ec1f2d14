"""Questions about one thing: a skill, an employer, a year, a personal detail."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from core.workflows.profile import statements as say
from core.workflows.profile.facts import Facts, Part
from core.workflows.profile.statements import Statement
from core.workflows.profile.wording import asks_a_wish, keywords, listed

_MOST_QUOTES = 3
_ASKING = frozenset(
    keywords(
        "know knowledge experience experienced work worked use used using familiar skilled skill "
        "proficient comfortable good expert speak fluent role job position title responsibilities "
        "responsible time done project company before background hands professional professionally "
        "achieve achievement accomplish study studied attend code program doing hold get got "
        "contribute approach think view opinion big large size subject software tool platform "
        "technology"
    )
)
_KNOWS = re.compile(
    r"(?i)^(?:(?:do|have|are|can|did) you|any|how (?:well|good) (?:do|are) you)\b.*?"
    r"\b(?:know|use[d]?|speak|(?:experience|experienced|familiar|work|worked|proficient|skilled"
    r"|comfortable|good|fluent|code|program) (?:with|in|at|using))\b (?P<things>.+)"
)
_HAS_EXPERIENCE = re.compile(r"(?i)^(?:do you have|any) (?P<things>.+) (?:experience|skills)\W*$")
_AT_A_PLACE = re.compile(r"(?i)\b(?:work(?:ed|ing)?|employed|stud(?:y|ied)|job|role) (?:at|for)\b")
_HOW_LONG = re.compile(r"(?i)\bhow (?:long|many years)\b|\bwhen\b|\b(?:what|which) year\b")
_DATING = frozenset(keywords("long years start begin join leave finish graduate"))
# A stray word in a job's description must not answer these, so each needs a plain statement.
_PERSONAL = {
    r"how old|your age|(?:were|are) you born|birthday|date of birth": r"\bborn\b|\bbirth|\bDOB\b"
    r"|\bage:|\bI(?: am|'m) \d\d\b|\d years old",
    r"salary|compensation|(?:day|daily|hourly|your) rates?|you (?:earn|charge|make a year)(?! your)"
    r"|(?:get|be|are you|were you) paid|pay you|income|wage": r"salary|compensation"
    r"|\b(?:day|daily|hourly) rate|\brate:",
    r"married|single|spouse|wife|husband|(?:have|any) (?:\w+ )?(?:kids|children)": r"\bmarried\b"
    r"|\bmarital|\bmy (?:wife|husband|spouse|partner|kids|children|son|daughter)\b",
    r"nationality|citizen\w*|visa|sponsorship|work permit|where are you from": r"nationality"
    r"|citizen|\bvisa\b|right to work|work permit|authori[sz]ed to work|originally from|grew up",
    r"religio\w+|politic\w+|vote|sexual\w*|disabilit\w+|criminal|your health": r"\breligion:",
}
# A CV says "led" where a visitor says "managed".
_ALIKE = [
    frozenset(keywords(group))
    for group in (
        "manage management manager lead led leader leadership supervise run ran head",
        "team people staff",
        "build built create develop write wrote design made make",
        "reduce cut save lower",
        "cost bill budget money spending",
        "win won award prize",
        "talk speech presentation speaker spoken",
        "teach taught teacher tutor",
        "thesis dissertation",
        "gpa grade",
        "certified certification certificate",
        "bachelor undergraduate",
        "bsc bs",
        "phd doctorate dphil",
        "postgres postgresql",
        "kubernetes k8s",
        "javascript js",
        "go golang",
    )
]
_KINDS = {
    "cloud": frozenset(keywords("AWS Azure GCP")),
    "database": frozenset(keywords("PostgreSQL MySQL MariaDB SQLite MongoDB Redis DynamoDB")),
    "master": frozenset(keywords("MSc MA MBA MEng")),
    "bachelor undergraduate": frozenset(keywords("BSc BA BEng")),
}
_DEGREES_IN_FULL = {
    "MSc": "Master of Science",
    "MA": "Master of Arts",
    "MBA": "Master of Business",
    "MEng": "Master of Engineering",
    "BSc BS": "Bachelor of Science",
    "BA": "Bachelor of Arts",
    "BEng": "Bachelor of Engineering",
}
# "Boston, MA" is no degree.
_STATE = re.compile(r"(?<=[a-z]), MA(?=$|[,.)]| \(| \d)")
_LEVEL = re.compile(r"(?i)\b(?:how|fluent\w*|native\w*|proficient|expert|skilled|good|well)\b")


@dataclass(frozen=True)
class Finding:
    """With no statement, the profile is known not to say, and nothing looser should be tried."""

    statement: Statement | None


def look_up(question: str, facts: Facts) -> Finding | None:
    """None if the question is not of a kind that words alone can settle."""
    for asks, says in _PERSONAL.items():
        if re.search(rf"(?i)\b(?:{asks})\b", question):
            own = [part for part in facts.parts if part.section not in ("experience", "projects")]
            return Finding(say.saying(own, f"(?i){says}"))
    subject = [stem for stem in keywords(question) if stem not in _ASKING]
    if re.search(r"(?i)\bwhy\b", question) or asks_a_wish(question) or not subject:
        return None
    if entry := _entry(question, subject, facts):
        return Finding(entry)
    if _AT_A_PLACE.search(question) and not re.match(r"(?i)what|how|which", question):
        return Finding(None)
    if knows := _KNOWS.match(question) or _HAS_EXPERIENCE.match(question):
        things = re.split(r",|\band\b|\bor\b", knows["things"].strip(" ?.!"))
        things = [thing.strip() for thing in things if keywords(thing)]
        return _knowledge(things, facts, asks_level=bool(_LEVEL.search(question)))
    if _HOW_LONG.search(question):
        dated = _mentions([stem for stem in subject if stem not in _DATING], facts)
        asks_length = re.search(r"(?i)\bhow\b", question)
        figure = r"\b(?:years?|months?)\b" if asks_length else r"\b(?:19|20)\d\d\b"
        said = [say.quoted(*each) for each in dated if re.search(figure, each[1])]
        return Finding(say.joined(said[:1])) if said or asks_length else None
    # A sentence that holds the word "manager" does not say who that is.
    found = [] if re.match(r"(?i)who\b", question) else _mentions(subject, facts)
    return Finding(_quotes(found)) if found else None


@lru_cache(maxsize=20_000)
def _stems(text: str) -> frozenset[str]:
    degrees = (short for short, full in _DEGREES_IN_FULL.items() if full.lower() in text.lower())
    own = _with_alike(frozenset(keywords(" ".join([_STATE.sub("", text), *degrees]))))
    return own.union(*(keywords(kind) for kind, names in _KINDS.items() if names & own))


def _with_alike(stems: frozenset[str]) -> frozenset[str]:
    return stems.union(*(group for group in _ALIKE if group & stems))


def _entry(question: str, subject: list[str], facts: Facts) -> Statement | None:
    """The jobs, degrees or projects that the question names, by their title or by a year."""
    jobs, degrees = facts.entries("experience"), facts.entries("education")
    words = {stem for stem in subject if stem not in _DATING or not _HOW_LONG.search(question)}
    if years := [int(word) for word in words if re.fullmatch(r"(?:19|20)\d\d", word)]:
        pool = degrees if re.search(r"(?i)\bstud", question) else [*jobs, *degrees]
        if len(words) == 1 and not re.search(r"(?i)\b(?:before|after|since|until)\b", question):
            then = [p for p in pool if p.period and int(p.period[0]) <= years[0] <= p.period[1]]
            return say.joined(say.in_full(part) for part in then)
    step = re.search(r"(?i)\b(before|prior to|after) (?=\w)", question)
    words -= {"after", "prior", "join"} if step else set()
    if re.search(r"(?i)\b(?:master|bachelor|phd|doctorate|undergraduate)", question):
        words -= set(keywords("degree earn subject"))
    named = [part for part in facts.parts if words and words <= _stems(part.title)]
    if re.search(r"(?i)\bskills\b", question):
        named = [part for part in named if part.section == "skills"]
    if step and named and named[0] in jobs:
        at = jobs.index(named[0]) + (-1 if step[1].lower() == "after" else 1)
        return say.in_full(jobs[at]) if 0 <= at < len(jobs) else None
    if _KNOWS.match(question) and not _AT_A_PLACE.search(question):
        return None
    return say.joined(say.in_full(part) for part in named[:_MOST_QUOTES])


def _mentions(subject: Sequence[str], facts: Facts) -> list[tuple[Part, str]]:
    """The sentences that hold every word, with the help of their heading."""
    wanted = set(subject)
    return [
        (part, text)
        for part, text in say.sentences_in(facts.parts)
        if wanted <= _stems(text) | _stems(part.heading)
        and (wanted & _stems(text) or wanted <= _stems(part.heading.split(" > ")[-1]))
        # As a pastime, running is not managing.
        and (part.section != "interests" or wanted.intersection(keywords(f"{part.heading} {text}")))
    ]


def _quotes(found: Sequence[tuple[Part, str]]) -> Statement | None:
    by_part: dict[Part, list[str]] = {}
    for part, text in found[:_MOST_QUOTES]:
        by_part.setdefault(part, []).append(text)
    quotes = (
        Statement(say.quoted(part, "” “".join(texts)).text, part.holding(texts))
        for part, texts in by_part.items()
    )
    return say.joined(quotes, "\n")


def _knowledge(things: list[str], facts: Facts, *, asks_level: bool) -> Finding | None:
    """It says "yes" only of an item in a list of skills. Other mentions are quoted as they are."""
    said, missing = [], []
    for thing in things:
        stems = [stem for stem in keywords(thing) if stem not in _ASKING] or keywords(thing)
        found = _mentions(stems, facts)
        if len(thing) <= 2:
            # The language Go is not the verb, nor is C the start of "C-suite".
            as_a_name = rf"(?<![\w-])(?:{re.escape(thing.title())}|{re.escape(thing.upper())})"
            found = [each for each in found if re.search(rf"{as_a_name}(?![\w&-])", each[1])]
        items = [(part, item) for part, text in found if (item := _item(part, text, stems))]
        for part, item in items[:1]:
            kind = "skills" if part.section == "skills" else "languages"
            lead = "My" if asks_level else "Yes, my"
            said.append(Statement(f"{lead} {kind} include {item}.", part.holding([item])))
        others = [(part, text) for part, text in found if not _item(part, text, stems)]
        titles = [p for p in facts.parts if p.title and set(stems) <= _stems(p.title)]
        said += filter(None, [_quotes(others) or say.listing("From my profile", titles)])
        missing += [] if found or titles else [thing]
    if not said:
        return Finding(None) if all(len(keywords(thing)) <= 2 for thing in things) else None
    gaps = [Statement(f"My profile does not mention {listed(missing)}.", [])] if missing else []
    return Finding(say.joined([*said, *gaps], "\n"))


def _item(part: Part, text: str, stems: list[str]) -> str | None:
    label, _, values = text.rpartition(": ")
    if part.section not in ("skills", "languages") or re.search(r"(?i)\b(?:no|not|learn)", label):
        return None
    items = (item.strip(" .") for item in re.split(r"[,;•·|](?![^()]*\))", values))
    wanted = _with_alike(frozenset(stems))
    named = ((item, frozenset(keywords(item.partition("(")[0]))) for item in items)
    return next((item for item, own in named if _with_alike(own) == wanted), None)
