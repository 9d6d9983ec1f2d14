"""What a CV's headings say: the kind of a section, and the period of a job or degree."""

import re
from typing import Literal, NamedTuple

Section = Literal[
    "introduction",
    "contact",
    "experience",
    "education",
    "skills",
    "projects",
    "languages",
    "certifications",
    "achievements",
    "publications",
    "volunteering",
    "interests",
    "principles",
    "references",
    "other",
]

_HEADINGS: dict[Section, str] = {
    "introduction": r"summary(?: of qualifications)?|profile|about(?: me)?|objective|bio(?:graphy)?"
    r"|intro(?:duction)?|statement|overview|profil|perfil",
    "contact": r"contacts?(?: me| details| info(?:rmation)?)?|details|information|links|kontakt"
    r"|get in touch",
    "experience": r"experiences?|employment(?: history)?|work(?: history)?|career(?: history)?"
    r"|history|positions?(?: held)?|appointments|internships?|berufserfahrung|experiencia"
    r"|expériences?(?: professionnelles?)?",
    "education": r"education(?:al background)?|academic (?:background|history)|qualifications"
    r"|degrees|studies|training|ausbildung|formation|educación",
    "skills": r"skills?(?: summary|set)?|competenc(?:ies|es)|technolog(?:ies|y)|(?:tech )?stack"
    r"|(?:areas of )?expertise|tools|programming languages|proficiencies|kenntnisse|compétences",
    "projects": r"projects?|portfolio|open[ -]source|projekte",
    "languages": r"(?:spoken |foreign )?languages?(?: skills| spoken)?|sprachen|langues|idiomas",
    "certifications": r"certifi(?:cations?|cates?)|licen[cs]es?|licensure|courses|tickets"
    r"|registrations?|accreditations?|credentials",
    "achievements": r"achievements?|awards?|hono(?:u)?rs|accomplishments|highlights|recognition",
    "publications": r"publications?|papers|talks|presentations|patents|speaking",
    "volunteering": r"volunteer(?:ing)?(?: work| experience)?|community(?: work| service)?",
    "interests": r"interests|hobbies|activities|outside (?:of )?work",
    "principles": r"principles|philosophy|values|how i work|(?:working|work) style",
    "references": r"(?:character |employment |academic )?(?:references?|referees?)|recommendations"
    r"|testimonials|referenzen|références|referencias|referenties",
}
_QUALIFIERS = (
    r"(?:(?:my|professional|work|working|relevant|selected|key|core|top|technical|personal|career"
    r"|executive|other|additional|side|recent|industry|engineering|notable|clinical|teaching|it"
    r"|research|soft|computer) )*"
)
_PATTERNS = {kind: re.compile(rf"{_QUALIFIERS}(?:{names})") for kind, names in _HEADINGS.items()}
_LONGEST_HEADING = 60

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_YEAR = r"(?:19[5-9]\d|20[0-6]\d)"
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?|spring|summer|fall|autumn|winter)"
)
_DATE = (
    rf"(?:(?:\d\d? )?{_MONTH}\.?(?: \d\d?)?,? |(?:\d\d?[/.]){{1,2}})?{_YEAR}"
    r"(?:[-/](?:0\d|1[0-2])(?:[-/][0-3]\d)?(?!\d|[./]\d{4}))?"
)
_NOW = r"present|now|today|current(?:ly)?|ongoing|date|heute"
PERIOD = re.compile(
    rf"(?<![\w/])(?:(?P<since>since )?(?P<start>{_DATE})"
    rf"(?: ?(?:[-–—‑]+|to|until) ?(?:(?P<end>{_DATE})|(?P<short>\d\d)|(?P<now>{_NOW})))?)(?![\w%])",
    re.IGNORECASE,
)
_STILL = 9999.0


class Period(NamedTuple):
    """In years, with the month as a fraction."""

    start: float
    end: float

    @property
    def is_current(self) -> bool:
        return self.end == _STILL


def period_in(text: str) -> Period | None:
    found = max(PERIOD.finditer(text), key=lambda each: len(each[0]), default=None)
    if found is None:
        return None
    start = _moment(found["start"])
    if found["now"] or (found["since"] and not found["end"]):
        return Period(start, _STILL)
    if found["short"]:
        return Period(start, max(start, start // 100 * 100 + int(found["short"])))
    return Period(start, _moment(found["end"] or found["start"]))


def _moment(date: str) -> float:
    """Months only put entries in order, so 01/08/2016 may be read either way."""
    year = re.findall(_YEAR, date)[0]
    named = [number for number, name in enumerate(_MONTHS, 1) if name in date.lower()]
    numbers = [int(each) for each in re.findall(r"\d+", date.replace(year, " ", 1))]
    month = next((each for each in (*named, *numbers) if 1 <= each <= 12), 1)
    return int(year) + (month - 1) / 12


def section_of(heading: str) -> Section | None:
    """For "Education & Training", the kind of its first half."""
    if len(heading) > _LONGEST_HEADING:
        return None
    # Headings set with wide letter spacing come out of a PDF as "S K I L L S".
    if re.fullmatch(r"(?:\w ){3,}\w", heading):
        heading = heading.replace(" ", "")
    parts = re.split(r"\s*(?:&|/|,|\band\b)\s*", heading.lower())
    kinds = [_exactly(" ".join(re.findall(r"[^\W\d_]+", part))) for part in parts]
    return kinds[0] if kinds[0] and all(len(part.split()) <= 4 for part in parts) else None


def _exactly(words: str) -> Section | None:
    return next((kind for kind, pattern in _PATTERNS.items() if pattern.fullmatch(words)), None)
