"""The kinds of fact that a profile holds, and the headings that they stand under."""

import re
from typing import Literal

Topic = Literal[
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

_HEADINGS: dict[Topic, str] = {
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
    "certifications": r"certifi(?:cations?|cates?)|licen[cs]es?|licensure|courses",
    "achievements": r"achievements?|awards?|hono(?:u)?rs|accomplishments|highlights|recognition",
    "publications": r"publications?|papers|talks|presentations|patents|speaking",
    "volunteering": r"volunteer(?:ing)?(?: work| experience)?|community(?: work| service)?",
    "interests": r"interests|hobbies|activities|outside (?:of )?work",
    "principles": r"principles|philosophy|values|how i work|(?:working|work) style",
    "references": r"references|referees",
}
_QUALIFIERS = (
    r"(?:(?:my|professional|work|working|relevant|selected|key|core|top|technical|personal|career"
    r"|executive|other|additional|side|recent|industry|engineering|notable|clinical|teaching|it"
    r"|research|soft|computer) )*"
)
_PATTERNS = {topic: re.compile(rf"{_QUALIFIERS}(?:{names})") for topic, names in _HEADINGS.items()}
_LONGEST_HEADING = 60


def topic_of(heading: str) -> Topic | None:
    """For "Education & Training", the topic of its first half."""
    if len(heading) > _LONGEST_HEADING:
        return None
    # Headings set with wide letter spacing come out of a PDF as "S K I L L S".
    if re.fullmatch(r"(?:\w ){3,}\w", heading):
        heading = heading.replace(" ", "")
    parts = re.split(r"\s*(?:&|/|,|\band\b)\s*", heading.lower())
    topics = [_exactly(" ".join(re.findall(r"[^\W\d_]+", part))) for part in parts]
    return topics[0] if topics[0] and all(len(part.split()) <= 4 for part in parts) else None


def _exactly(words: str) -> Topic | None:
    return next((topic for topic, pattern in _PATTERNS.items() if pattern.fullmatch(words)), None)
