"""The questions that every CV answers, and the facts that answer them.

A template applies only if it accounts for every keyword of the question. So "What are your
skills?" has one, while "What skills do you lack?" has none, and is not given a list of skills.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

from core.workflows.profile import statements as say
from core.workflows.profile.facts import Facts
from core.workflows.profile.headings import Section
from core.workflows.profile.statements import Statement
from core.workflows.profile.wording import asks_a_wish, keywords

_ANYWHERE = (
    "know like want hear learn see get got done made main key top core overall brief briefly quick "
    "short summary summarize summarise overview details information info professional far walk "
    "through talk mention include cv resume résumé profile other hold possess"
)


@dataclass(frozen=True)
class Template:
    """`words` are the keywords that a question may hold beside those that `trigger` matched."""

    name: str
    trigger: str
    words: str
    compose: Callable[[Facts], Statement | None]
    suggestion: str = ""

    @cached_property
    def _allowed(self) -> frozenset[str]:
        return frozenset(keywords(f"{self.words} {_ANYWHERE}"))

    def answer(self, facts: Facts) -> Statement | None:
        in_prose = _IN_PROSE.get(self.name)
        untitled = (part for part in facts.parts if not part.title)
        return self.compose(facts) or (say.saying(untitled, in_prose) if in_prose else None)

    def covered(self, question: str) -> frozenset[str] | None:
        found = [m[0] for m in re.finditer(rf"\b(?:{self.trigger})\b", question, re.IGNORECASE)]
        return self._allowed | set(keywords(" ".join(found))) if found else None


def _section(topic: Section, lead: str) -> Callable[[Facts], Statement | None]:
    return partial(say.section, topic=topic, lead=lead)


def _channel(name: str, trigger: str) -> Template:
    words = "address number account link url page handle personal work best find contact reach send"
    return Template(name, trigger, words, partial(say.contact, channels=[name]))


_JOB = "job role position title work working company employer employed occupation place"
_NOW = "current currently now nowadays today moment present presently these days right"
TEMPLATES = (
    _channel("email", r"e-?mail"),
    _channel("phone", r"(?:tele)?phone|mobile|call you"),
    _channel("linkedin", r"linked ?in"),
    _channel("github", r"git(?:hub|lab)"),
    _channel("social", r"social media|socials"),
    _channel("website", r"web ?site|home ?page|blog|portfolio (?:site|link|url)"),
    Template(
        "contact",
        r"contact\w*|reach(?:ed)?|in touch|hold of|find you|connect|message you|write to you",
        "best online hire someone method prefer",
        say.contact,
        "How can I contact you?",
    ),
    Template(
        "location",
        r"lives?|living(?<!for a living)|based|located|location|resides?|where are you(?=\W*$)",
        f"{_NOW} city town country home",
        say.location,
    ),
    Template(
        "years",
        r"how many years|how long|years of|how experienced|how much(?= \w* ?experience)",
        "experience work working career industry field total",
        say.years_of_experience,
    ),
    Template("first job", r"first|earliest|start\w* your career", f"{_JOB} career", say.first_job),
    Template(
        "previous job",
        r"(?:previous|last|former|prior) (?:job|role|position|employer|company)",
        _JOB,
        say.previous_job,
    ),
    Template(
        "current job",
        r"(?:current|present|latest|most recent) (?:job|role|position|employer|company|title)"
        r"|(?:where|who|company) (?:do|are) you (?:currently )?(?:work|working|employed)"
        r"|your (?:job|role|title|employer|occupation|profession|position)(?! history)"
        r"|for a living|who employs|(?:do|doing|work|working(?: on)?) (?:right now|now|currently)"
        r"|currently (?:do|doing|work|working|employed)|do for work|do you do",
        f"{_JOB} {_NOW} responsibilities",
        say.latest_job,
    ),
    Template(
        "programming languages",
        r"(?:programming|coding) languages?|languages?.* (?:code|program)",
        "use used work write familiar skills proficient experience",
        say.programming_languages,
    ),
    Template(
        "languages",
        r"languages?",
        "speak spoken fluent fluently foreign skills",
        say.spoken_languages,
    ),
    Template(
        "education",
        r"educat\w+|stud(?:y|ied|ies)|degrees?|universit(?:y|ies)|uni|college|school|alma mater"
        r"|graduated?|academic|qualifications?|your major|major in",
        "go went attend background history subject field highest level earn year finish formal",
        _section("education", "My education"),
        "Where did you study?",
    ),
    Template(
        "certifications",
        r"certif\w+|licen[cs]e[sd]?|credentials",
        "earn",
        _section("certifications", "My certifications"),
    ),
    Template(
        "skills",
        r"skills?|skill ?set|technolog(?:y|ies)|tech|stack|tools?|expertise|competenc\w+"
        r"|good at|speciali[sz]e|special(?:i)?ty|frameworks?|strengths|abilities",
        "technical use used work familiar proficient strongest areas set experience bring software",
        _section("skills", "My skills"),
        "What are your skills?",
    ),
    Template(
        "projects",
        r"projects?|portfolio|have you (?:built|made|created)",
        "work worked built build side personal created recent notable example",
        _section("projects", "My projects"),
        "What projects have you worked on?",
    ),
    Template(
        "achievements",
        r"achiev\w+|accomplish\w+|awards?|prizes?|hono(?:u)?rs",
        "won win received notable career biggest greatest major",
        _section("achievements", "My achievements"),
    ),
    Template(
        "publications",
        r"publi(?:cations?|shed)|papers?",
        "written research",
        _section("publications", "My publications"),
    ),
    Template(
        "volunteering", r"volunteer\w*", "work experience", _section("volunteering", "I volunteer")
    ),
    Template(
        "interests",
        r"hobb(?:y|ies)|interests|(?:free|spare) time|for fun|outside (?:of )?work|weekends?",
        "enjoy spend doing personal",
        _section("interests", "My interests"),
    ),
    Template(
        "principles",
        r"principles?|philosophy|values|believe|work(?:ing)? style|approach to (?:your )?work",
        "work working engineering guide guiding follow personal",
        _section("principles", "My principles"),
    ),
    Template(
        "experience",
        r"experience|career|(?:work|job|employment) (?:history|background)|worked|employment|jobs"
        r"|employers|companies|roles|positions|did you work|professional background",
        f"{_JOB} history background past previous previously before held path relevant",
        _section("experience", "My experience"),
        "What is your work experience?",
    ),
    Template(
        "introduction",
        r"who(?: are you| is this| am i)|about (?:you|yourself)(?=\W*$)|describe yourself|introduce"
        r"|introduction|your (?:full )?name|bio|background|summary|summari[sz]e|overview|your story"
        r"|elevator pitch|your (?:cv|resume|profile)",
        "talking speaking",
        say.introduction,
        "Tell me about yourself.",
    ),
)


# Where the profile is prose and has no such section, a sentence like this answers instead.
_IN_PROSE = {
    "current job": r"\b(?:I work|works|I am working|currently) (?:at|for|as)\b"
    r"|\b(?:is|am|I'm) an? [\w -]+ at (?:the )?[A-Z]|\d ?[-–—] ?(?i:present|now)\b",
    "education": r"\b(?:studied|graduated|degree (?:in|from)|PhD|doctorate|[BM]\.?Sc)\b",
    "interests": r"\b(?:(?:free|spare) time|hobb(?:y|ies)|[Oo]utside (?:of )?work)\b",
    "principles": r"\b(?:I believe|I value|[Mm]y (?:philosophy|principles?))\b",
}


_SECTION_WORDS = {
    "introduction": "summary",
    "current job": "experience present",
    "first job": "experience",
    "previous job": "experience",
    "years": "summary experience",
}


def as_query(question: str) -> str:
    """Adds the section that is meant, since "Where do you work?" holds no word of a CV."""
    meant = templates_for(question) or [each for each in TEMPLATES if each.covered(question)][:1]
    sections = (_SECTION_WORDS.get(each.name, each.name) for each in meant)
    return " ".join([question, *sections])


def templates_for(question: str) -> list[Template]:
    """One, or one for each half of a question such as "What are your skills and hobbies?"."""
    if whole := _template_for(question):
        return [whole]
    halves = [half for half in re.split(r"\band\b|[?,;]", question) if re.search(r"\w", half)]
    each = [_template_for(half) for half in halves]
    return list(dict.fromkeys(filter(None, each))) if all(each) else []


def _template_for(question: str) -> Template | None:
    if re.search(r"(?i)\b(?:why|not|never|no)\b|n't\b", question):
        return None
    wanted = set(keywords(question))
    is_wish = asks_a_wish(question)
    able = (template for template in TEMPLATES if not is_wish or template.name == "contact")
    covers = ((template, template.covered(question)) for template in able)
    return next((each for each, words in covers if words is not None and wanted <= words), None)
