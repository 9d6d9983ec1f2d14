"""Keeps other people's details from visitors, and finds the details that visitors do get."""

import re
from collections.abc import Iterator

from core.engine.check.wording import fold
from core.text.sentences import sentence_spans
from core.types.profile import Pair
from core.workflows.profile.outline import PERIOD, Section, person_name, section_of

ASK_ME = "Please ask me for that directly."

EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}(?:@| ?[\[(]at[\])] ?)[\w-]+(?:\.[\w-]+)+")
_PHONE = re.compile(
    r"(?<![\w/.$€£-])(?:(?:\+|\(?0)\(?\d(?:[ .()/-]{0,2}\d){6,13}|(?:1[ .-])?\(?\d{3}\)?[ .-]?\d{3}"
    r"[ .-]\d{4}|(?:(?<=[Pp]hone: )|(?<=[Tt]el[:.] )|(?<=obile: ))\d(?:[ .-]?\d){6,13})(?![\w/])"
)
STREET = re.compile(
    r"\b\d{1,5}[A-Za-z]?,? (?:[A-Z][\w'’.-]{0,30} ){1,3}"
    r"(?:Street|St|Road|Rd|Avenue|Ave|Lane|Ln|Drive|Dr|Close|Court|Ct|Way|Place|Terrace|Crescent"
    r"|Boulevard|Blvd|Square|Quay|Gardens|Grove|Row|Hill|Mews|Parade|Walk|Circle|Highway|Parkway)\b\.?"
    r"|\b[A-Z][\w-]{0,40}(?:stra(?:ß|ss)e|str\.|weg|gasse|platz|straat|laan|gracht|gatan|vej)"
    r" \d{1,4}\w?"
    r"|\b\d{1,4},? (?:[Rr]ue|avenue|boulevard|chemin) [^,|\n]{3,40}"
    r"|\b(?:Calle|Via|Rua|Avenida) [A-Z][^,|\n\d]{2,30},? \d{1,4}\b|\bP\.?O\.? Box \d+"
)
_LABEL = re.compile(
    r"(?i)(?:^|(?<=[.|;] ))(?:[a-z]+ )?(?:references?|referees?|refs?\.?|emergency contact"
    r"|next of kin)(?: #?\d| ?\(s\))? ?(?::|[-–—] |$)"
)
_VOUCHES = re.compile(
    r"(?i)\breferees?\b|\bvouch|\b(?:a|my|for|character) references?\b(?! \w+(?:tion|ture))"
    r"|\breferences? (?:is|are|from|available|on request)\b"
)
_RELATION = re.compile(
    r"\b(?:Mr|Mrs|Ms|Mx|Miss|Dr|Prof|Professor|Rev)\.? [A-Z]|(?i:\b(?:supervisor|manager|contact"
    r"|reported to|reporting to):? (?-i:[A-Z]\w+ [A-Z])|\bmy (?:\w+ ){0,2}(?:manager|boss"
    r"|supervisor|colleague|tutor|mentor|advis[eo]r|director)\b|\b(?:his|her) (?:e-?mail|number))"
)
_FULL_NAME = re.compile(r"\b[A-ZÀ-Þ][\w'’-]{0,40}[a-zß-ÿ](?: (?:[a-z]{2,3} )?[A-ZÀ-Þ][\w'’-]+)+")
_ASKS_FOR_REFEREES = re.compile(
    r"(?i)\breferees?\b|\bvouch|\breferences?(?:\?| for you| from)|\byour references?\b"
    r"|\b(?:recommend|call about|speak to about|ask about) you\b"
)
# A name and then a superior's title, perhaps in a table's cells or on the next line.
_NAME_AND_TITLE = re.compile(
    r"(?:### )?(?:\w{1,12}: )?(?:(?:Mr|Mrs|Ms|Mx|Dr|Prof)\.? )?"
    r"([A-ZÀ-Þ][\w'’-]{1,30}(?: (?:[a-z]{2,3} )?[A-ZÀ-Þ][\w'’-]{1,30}){1,2})"
    r"(?:[,;:] | [-–—|] | \(|\n)(?:[\w ]{1,12}: )?(?:[\w-]{1,20} ){0,2}"
    r"(?i:director|manager|head|headteacher|chief|c[eoft]o|vp|president|professor|lecturer|dean"
    r"|principal|supervisor|partner|owner|founder|lead|leader|consultant|foreman|tutor)\b"
)
_NO_PERSON = re.compile(
    r"\b(?:Ltd|Inc|LLC|GmbH|Group|Society|Club|Trust|Association|Institute|Council|Committee"
    r"|University|College|School|Hospital|Management|Manager|Director|Engineer|Leadership)\b"
)
# Elsewhere, such a line is the person's own post, or credits a co-author.
_MAY_LIST_PEOPLE: tuple[Section, ...] = ("other", "contact", "interests", "skills", "languages")
_ABOUT_ME = re.compile(r"(?i)\b(?:me|my|mine|I am|I'm)\b")
_IS_ME = re.compile(r"(?i)\b(?:ring|call|text|phone|e-?mail|reach|contact) me\b")
_LINES_OF_A_CARD, _LINES_OF_A_HEAD = 4, 10
_LONGEST_CARD_LINE = 120


def phones(text: str) -> list[str]:
    return [each for each in _PHONE.findall(text) if not PERIOD.fullmatch(each.lstrip("("))]


def _contacts(text: str) -> list[str]:
    return [*EMAIL.findall(text), *phones(text)]


def details_in(text: str) -> Iterator[tuple[str, str]]:
    """Each e-mail address, phone number and street address, after its kind."""
    yield from (("E-mail address", each) for each in EMAIL.findall(text))
    yield from (("Phone number", each) for each in phones(text))
    yield from (("Street address", each) for each in STREET.findall(text))


def _name_parts(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]{3,}", fold(text)))


def _is_addressed_to(text: str, parts: set[str]) -> bool:
    """Whether an e-mail address in `text` has one of these names before its @."""
    return any(part in fold(mail).split("@")[0] for mail in EMAIL.findall(text) for part in parts)


def _names_another(text: str, person: str) -> bool:
    own, bare = _name_parts(person), EMAIL.sub("", text)
    others = [parts for name in _FULL_NAME.findall(bare) if not (parts := _name_parts(name)) & own]
    if _VOUCHES.search(text) or (_RELATION.search(bare) and not own & _name_parts(bare)):
        return bool(others or _contacts(text))
    return (
        bool(own)
        and not _is_addressed_to(text, own)
        and _is_addressed_to(text, set().union(*others))
    )


def _introduces_another(line: str, following: str, person: str) -> bool:
    """As "Gideon Thistlewick, Director" does. With a date, it is a post that the person held."""
    text = f"{line}\n{following}"
    found = _NAME_AND_TITLE.match(text)
    if not found or _NO_PERSON.search(found[1]) or _name_parts(found[1]) & _name_parts(person):
        return False
    return not PERIOD.search(text if found.end() > len(line) else line)


def _is_on_a_card(line: str) -> bool:
    """A name, a job title, an employer or an address, as they stand around a referee's number."""
    text = line.removeprefix("### ")
    if (
        text.startswith("#")
        or len(text) > _LONGEST_CARD_LINE
        or PERIOD.search(STREET.sub("", text))
    ):
        return False
    if re.match(r"(?i)(?:name|title|position|company|relation\w*|address): ", text):
        return True
    words = re.findall(r"[^\W\d_]{4,}", text)
    is_list = ": " in text or (text.count(",") > 2 and not STREET.search(text))
    return not is_list and 3 * sum(word.islower() for word in words) <= len(words)


def without_others(
    markdown: str, person: str = "", *, has_a_head: bool = True
) -> tuple[str, list[str]]:
    """The text that visitors may be shown, and the lines that they may not.

    Outside a CV's head and contact section, an address or number is somebody else's unless
    something shows it to be the person's.
    """
    lines = list(filter(None, markdown.split("\n")))
    if lines and lines[0].startswith("# "):
        person = person_name(lines[0][2:]) or person
    kept: dict[int, str] = {}
    own: set[str] = set()
    section: Section | None = None if has_a_head else "other"
    level, on_a_card = 0, False
    for at, line in enumerate(lines):
        if heading := re.match(r"(#{1,6}) (.+)", line):
            depth, kind = len(heading[1]), section_of(heading[2])
            # A referee has contact details and a position, too.
            if not level or depth <= level or kind not in (None, "contact", "experience"):
                names_referees = _LABEL.match(heading[2]) or _VOUCHES.search(heading[2])
                level = depth if kind == "references" or names_referees else 0
            if depth == 2 or kind:
                section = kind or "other"
            on_a_card = on_a_card and _is_on_a_card(line)
        if level or (on_a_card and (_is_on_a_card(line) or set(_contacts(line)) - own)):
            continue
        following = "".join(lines[at + 1 : at + 2])
        if section in _MAY_LIST_PEOPLE and _introduces_another(line, following, person):
            on_a_card = True
            continue
        label, in_head = _LABEL.search(line), not section and at < _LINES_OF_A_HEAD
        is_contact = section == "contact"
        rest = line[: label.start()].strip(" |;") if label else line
        is_near_own = any(_is_addressed_to(x, _name_parts(person)) for x in lines[at - 1 : at + 2])
        if label or not _is_anothers(rest, person, own, in_head or is_near_own, is_contact):
            own.update(_contacts(rest))
        elif len(rest) > 2 * _LONGEST_CARD_LINE:
            rest = _without_others_in_prose(rest, person, frozenset(_contacts(rest)) - own)
        else:
            rest = ""
            for above in _card_above(lines, at):
                kept.pop(above, None)
        on_a_card = rest != line
        if rest:
            kept[at] = rest
    withheld = [line.removeprefix(kept.get(at, "")).strip() for at, line in enumerate(lines)]
    if not any(withheld):
        return markdown, []
    return "\n\n".join(kept.values()), list(filter(None, withheld))


def _is_anothers(line: str, person: str, own: set[str], in_head: bool, is_contact: bool) -> bool:
    new = set(_contacts(line)) - own
    if not new:
        return bool(_VOUCHES.search(line)) and _names_another(line, person)
    if _names_another(line, person):
        return True
    if _is_addressed_to(line, _name_parts(person)) or _ABOUT_ME.search(line):
        return False
    is_second = any(("@" in each) == ("@" in known) for each in new for known in own)
    return not (in_head or is_contact) or (is_second and bool(_FULL_NAME.match(line)))


def _card_above(lines: list[str], at: int) -> range:
    """The lines that say whose number this is, and a heading that would be left over nothing."""
    start = at
    while start > max(1, at - _LINES_OF_A_CARD):
        names = _FULL_NAME.findall(EMAIL.sub("", lines[start]))
        is_named = _is_addressed_to(" ".join(lines[at : at + 2]), _name_parts(" ".join(names)))
        if is_named or (start == at and names) or not _is_on_a_card(lines[start - 1]):
            break
        start -= 1
    is_bare = lines[start - 1].startswith("## ") and not section_of(lines[start - 1][3:])
    return range(start - is_bare, at)


def public_answer(pair: Pair, person: str, theirs: frozenset[str] = frozenset()) -> str:
    """Asked for referees, any other name or number is theirs, though the answer does not say so."""
    if _ASKS_FOR_REFEREES.search(pair.question):
        names = _FULL_NAME.findall(re.sub(r"\bat (?:[A-Z]\w* ?)+", "", pair.answer))
        theirs |= {name for name in names if not _name_parts(name) & _name_parts(person)}
    return _without_others_in_prose(pair.answer, person, theirs) or ASK_ME


def _without_others_in_prose(text: str, person: str, theirs: frozenset[str]) -> str:
    """Without each sentence that holds one of `theirs`, or gives a referee or their details."""
    kept, of_another = "", False
    spans = sentence_spans(text)
    for (start, end), (_, before) in zip(spans, [(0, 0), *spans], strict=False):
        sentence = text[start:end]
        is_own = _is_addressed_to(sentence, _name_parts(person))
        names_another = _names_another(sentence, person) or any(x in sentence for x in theirs)
        if _contacts(sentence):
            is_theirs = names_another or (of_another and not (is_own or _IS_ME.search(sentence)))
            is_theirs |= _is_a_strangers_number(sentence, person) and not is_own
        else:
            is_theirs = names_another and bool(_VOUCHES.search(sentence))
        of_another = names_another or is_theirs
        if not is_theirs and not any(each in sentence for each in theirs):
            kept += text[before:end]
    return kept.strip()


def _is_a_strangers_number(sentence: str, person: str) -> bool:
    names = _name_parts(" ".join(_FULL_NAME.findall(sentence)))
    is_own = names & _name_parts(person) or _ABOUT_ME.search(sentence)
    return bool(names and phones(sentence) and not is_own)


def details_of_others(withheld: list[str]) -> frozenset[str]:
    """What must not come out elsewhere either: their addresses, numbers and names."""
    text = "\n".join(withheld)
    names = _FULL_NAME.findall(EMAIL.sub("", text))
    named = (name for name in names if _is_addressed_to(text, _name_parts(name.split()[-1])))
    titled = (found[1] for line in withheld if (found := _NAME_AND_TITLE.match(line)))
    return frozenset([*_contacts(text), *named, *titled])
