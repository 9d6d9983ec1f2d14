"""A visitor's message, taken apart into questions: each with its topic and its specifics."""

import re
from collections.abc import Callable, Set
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from core.encoders.runtime import load_once
from core.text.sentences import sentence_spans
from core.workflows.profile.topics import COMMON_NAMES, EXAMPLE_WORDS, TOPICS, Guess, Topic
from core.workflows.profile.wording import keywords, names_in, stem, vocabulary, words_in

if TYPE_CHECKING:
    from spellchecker import SpellChecker

Classify = Callable[[str], list[Guess]]

# On the classifier's scale.
_POSSIBLE, _FITTING, _LIKELY, _SURE = 0.14, 0.2, 0.25, 0.4
# A share of the best score.
_NEARLY = 0.55
_LONG_WORD = 6
_MOST_QUESTIONS = 3
_SMALL_TALK = ("greeting", "thanks")
_WH = "what|which|who|whom|whose|when|where|why|how"
_OPENING = rf"(?:{_WH}|do|did|are|is|was|were|have|can|could|would|will|tell|describe)\b"
_ASKS = re.compile(rf"(?i){_OPENING}|.*\?")
_JOINT = re.compile(r"(?i)(?:[,;]? (?:and|plus)(?: also)?|[,;] also|;),? ")
_LEAD_IN = re.compile(r"(?i)(?:also|and|plus|finally|btw)\b,? |([^,:?]{1,40})(?:[,:]| [-–—]) ")
_PLACE = re.compile(r"\b(?:in|to) (?:the )?(?:[A-Z][\w.]* ?)+")
_CONDITION = re.compile(
    r"(?i)\b(?:at|on|in|by|with|during|from|for|over|within|under|outside|after|every|if|without"
    r"|(?:do|does|did) your) (?!us |our |we |you\b)(?:[\w'-]+ ?){1,4}"
)
_PREMISE = re.compile(
    rf"(?i)(?!{_OPENING})([^?]{{12,}}?)(?:[,;:]| [-–—]) (?:so |but )?({_OPENING}.*)"
)
_POINTS_BACK = re.compile(r"(?i)\b(?:that|this|it)\b(?! (?:job|role|position|post)\b)")
_TYPED_WORD = re.compile(r"(?<![\w@./'’-])[A-Za-z][a-z]{3,20}(?![\w@'’]|[./-]\w)")
# Shares of running text: the dictionary lists some slips and names among its rarest words.
_HARDLY_A_WORD, _RARE = 4e-8, 5e-7


@dataclass(frozen=True)
class Question:
    """`specifics` are the stems that its topic does not account for, and `names` some of those.

    `example` is the topic's that is most like it. `setting` is what else the message said.
    """

    text: str
    topic: Topic | None = None
    score: float = 0.0
    example: str = ""
    specifics: frozenset[str] = frozenset()
    names: frozenset[str] = frozenset()
    setting: str = ""
    guesses: tuple[Guess, ...] = ()

    def taken_as(self, guess: Guess) -> "Question":
        topic, score, example = guess
        names = names_in(self.text) - (COMMON_NAMES & topic.words)
        # "Our depot" and "our payroll" are the visitor's, and narrow nothing.
        text = self.text if topic.open else re.sub(r"(?i)\bour [a-z]+", "us", self.text)
        specifics = keywords(text) - topic.words | names
        return replace(
            self, topic=topic, score=score, example=example, specifics=specifics, names=names
        )

    def without_a_topic(self) -> "Question":
        words, names = keywords(self.text), names_in(self.text)
        return replace(self, topic=None, score=0.0, specifics=words, names=names)

    def readings(self) -> list["Question"]:
        """Itself, then as a topic that is nearly as likely."""
        rivals = (g for g in self.guesses if g.topic != self.topic and g.score >= _FITTING)
        return [self, *(self.taken_as(g) for g in rivals if g.score >= _NEARLY * self.score)]

    @property
    def is_sure(self) -> bool:
        rivals = (guess.score for guess in self.guesses if guess.topic != self.topic)
        return self.score >= _SURE and max(rivals, default=0) < _NEARLY * self.score

    @property
    def is_small_talk(self) -> bool:
        return bool(self.topic and self.topic.name in _SMALL_TALK and self.specifics <= self.names)

    @property
    def is_closed(self) -> bool:
        """Whether its topic alone says what is asked."""
        return bool(self.topic and not self.topic.open)

    @property
    def is_settled(self) -> bool:
        return self.is_closed and self.is_sure and self.is_personal

    def rules_out(self, other: "Question") -> bool:
        """Whether its topic is plain, and is not even a possible one for the other."""
        possible = [guess.topic for guess in other.guesses if guess.score >= _POSSIBLE]
        return self.is_settled and self.topic not in possible

    @property
    def is_personal(self) -> bool:
        """Unlike an entry of a help page, such as "How do I delete a card?"."""
        return bool(re.search(r"(?i)\byou(?:rs?|rself)?\b", self.text)) or (
            self.is_closed and not self.specifics
        )

    @property
    def wants_a_fact(self) -> bool:
        return bool(re.match(rf"(?i)(?:\w+ )?(?:{_WH})\b", self.text))

    @property
    def places(self) -> frozenset[str]:
        """As in "The job is in Leeds. Would you move?"."""
        return names_in(" ".join(_PLACE.findall(self.setting)))

    @property
    def conditions(self) -> frozenset[str]:
        """The specifics that narrow it, as in "travel by air" or "does your audit take"."""
        usual = self.topic.usual_specifics if self.topic else frozenset()
        return self.specifics & (usual | keywords(" ".join(_CONDITION.findall(self.text))))

    def lacking_in(self, text: str) -> frozenset[str]:
        """The specifics that `text` does not hold. Teacher holds teach, but not so with names."""
        held = vocabulary(text)
        return frozenset(
            word
            for word in self.specifics - held
            if word in self.names or not any(_same_root(word, other) for other in held)
        )


def _same_root(one: str, other: str) -> bool:
    return min(len(one), len(other)) >= 5 and (one.startswith(other) or other.startswith(one))


def understood(text: str, classify: Classify) -> Question:
    guesses = classify(text)
    plain = Question(text, guesses=tuple(guesses)).without_a_topic()
    if guesses[0].score < _LIKELY:
        return plain
    best, *others = plain.taken_as(guesses[0]).readings()
    # A topic that accounts for every word beats a slightly likelier one that does not.
    fitting = (other for other in others if other.is_closed and not other.specifics)
    return next(fitting, best) if best.is_closed and best.specifics else best


def questions_in(message: str, known: Set[str], classify: Classify) -> list[Question]:
    """At least one. `message` is in the second person, and `known` are the profile's words."""
    if message.isupper() or (message.istitle() and message.count(" ") > 2):
        message = message.capitalize()
    message = _TYPED_WORD.sub(lambda word: _respelt(word[0], known), message)
    sentences = (_without_lead_in(message[start:end]) for start, end in sentence_spans(message))
    said = (text for sentence in sentences for text in _apart_from_its_premise(sentence))
    parts = [part for text in said for part in _parts(text, classify)]
    parts = [part for part in parts if not part.is_small_talk] or parts[:1]
    asking = [part for part in parts if _ASKS.match(part.text)] or parts[-1:]
    setting = " ".join(part.text for part in parts if part not in asking)
    if len(asking) > _MOST_QUESTIONS or not any(p.is_personal or p.is_sure for p in parts):
        return [understood(message, classify)] if len(parts) > 1 else parts
    return [_in_its_setting(question, setting, classify) for question in asking]


def _without_lead_in(sentence: str) -> str:
    """Without "Hello Ada," or "Also,"."""
    idle = TOPICS["greeting"].words | TOPICS["thanks"].words

    def greeted(words: str) -> frozenset[str]:
        return names_in(words) if re.match(r"(?i)(?:hi|hello|hey|dear)\b", words) else frozenset()

    while (lead := _LEAD_IN.match(sentence)) and keywords(lead[1] or "") - greeted(
        lead[1] or ""
    ) <= idle:
        if not re.search(r"\w", rest := sentence[lead.end() :]):
            break
        sentence = rest
    return sentence[0].upper() + sentence[1:]


def _apart_from_its_premise(sentence: str) -> list[str]:
    """As in "If we hired you, when could you start?"."""
    found = _PREMISE.fullmatch(sentence)
    return [f"{found[1]}.", found[2][0].upper() + found[2][1:]] if found else [sentence]


def _parts(sentence: str, classify: Classify) -> list[Question]:
    """Two, if what follows an "and" opens as a question does, or is a topic of its own."""
    for joint in _JOINT.finditer(sentence):
        first, rest = sentence[: joint.start()], sentence[joint.end() :]
        if not first or not rest:
            continue
        one = understood(first + "?" * bool(_ASKS.match(sentence)), classify)
        if re.match(rf"(?i){_OPENING}", rest) and one.topic:
            return [one, *_parts(rest[0].upper() + rest[1:], classify)]
        other = understood(f"What about your {rest.removeprefix('your ')}", classify)
        plain = all(each.is_closed and not each.specifics for each in (one, other))
        if plain and one.topic != other.topic and other.topic and keywords(rest):
            whole = understood(sentence, classify)
            return [one, other] if whole.specifics else [whole]
    return [understood(sentence, classify)]


def _in_its_setting(question: Question, setting: str, classify: Classify) -> Question:
    """A question such as "Would you do that?" means nothing without what was said before."""
    words = keywords(question.text)
    is_empty = not words or (len(words) == 1 and _POINTS_BACK.search(question.text))
    if setting and (is_empty or not question.is_sure):
        whole = understood(f"{setting} {question.text}", classify)
        if whole.is_closed and (is_empty or whole.is_sure):
            return replace(whole, specifics=whole.names | whole.specifics & words, setting=setting)
        if is_empty:
            return whole
    return replace(question, setting=setting)


@load_once
def dictionary() -> "SpellChecker":
    from spellchecker import SpellChecker

    return SpellChecker()


def rare_words(text: str) -> set[str]:
    """The stems of those that the dictionary lacks, or hardly knows in any form."""
    usage = dictionary().word_usage_frequency
    words = (word[0] for word in words_in(text) if word[0].isalpha())
    return {stem(word) for word in words if max(usage(word), usage(stem(word))) < _RARE}


def _respelt(word: str, known: Set[str]) -> str:
    """A slip of one letter from a word of the profile or the examples."""
    typed, usage = word.lower(), dictionary().word_usage_frequency
    if typed in known or typed in EXAMPLE_WORDS or usage(typed) > _HARDLY_A_WORD:
        return word
    near = [w for w in dictionary().edit_distance_1(typed) if w in known or w in EXAMPLE_WORDS]
    # With one letter changed, a name or a short word is another: Vimeo is no slip for video.
    if word != typed or len(typed) < _LONG_WORD:
        near = [w for w in near if len(w) != len(typed) or sorted(w) == sorted(typed)]
    meant = max(near, key=lambda each: (len(each) >= len(typed), usage(each), each), default=typed)
    if stem(meant) == stem(typed) and typed.endswith("s"):
        return word
    return meant if word == typed else meant.capitalize()
