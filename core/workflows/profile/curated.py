"""Decides whether the owner has already answered this very question.

A vector finds pairs about the same thing, but hardly tells "the US" from "the UK", or the salary
wanted from the salary earned. The topic, the specifics and the entailment model do.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from core.types import Hit
from core.types.profile import CURATED, UNKNOWN, Detail, Pair, ProfileReply
from core.workflows.profile.questions import Question, rare_words
from core.workflows.profile.tools import Tools, as_share
from core.workflows.profile.wording import keywords, stems, untagged

_PAIR_PASSAGES = 60
_CONSIDERED, _TESTED, _UNDECIDED = 12, 2, 5
# Cosines.
_WORTH_A_TEST, _RELATED, _LEAST_LEAD = 0.4, 0.5, 0.03
# Chances, from the entailment model.
_CONCEIVABLE, _ENTAILED, _SURELY, _CONTRADICTED = 0.1, 0.5, 0.9, 0.5
# On the classifier's scale.
_PLAIN_TOPIC = 0.35
# On the reranker's scale.
_RELEVANT = -4.0
_SHORT = 3
_ANSWER_OPENING = 240


@dataclass(frozen=True, eq=False)
class Candidate:
    """`asked` and `answered` are the cosines with the pair's question and with the whole pair."""

    pair: Pair
    asked: float
    answered: float = 0.0

    @property
    def score(self) -> float:
        """An answer's words can help its question, but a rambling answer does not hurt it."""
        return max(self.asked, (self.asked + self.answered) / 2)

    def reply(self) -> ProfileReply:
        if self.pair.answer == UNKNOWN:
            return ProfileReply(answer=UNKNOWN, strategy="golden-match", is_golden=True)
        card = Detail(
            text=f"Question: {self.pair.question}\nAnswer: {self.pair.answer}",
            section=CURATED,
            similarity=as_share(self.asked),
            source=self.pair.source or None,
        )
        return ProfileReply(
            answer=self.pair.answer,
            details=[card],
            strategy="golden-match",
            is_golden=True,
            curated_question=self.pair.question,
        )


@dataclass(frozen=True)
class Finding:
    """The pair that answers. Or else those that come close, and those that no name rules out."""

    match: Candidate | None = None
    related: Sequence[Candidate] = ()
    undecided: Sequence[Candidate] = ()

    def offered_with(self, reply: ProfileReply) -> ProfileReply:
        related = [each.pair.question for each in self.related if reply.is_unknown]
        return reply.model_copy(update={"suggestions": related or None})


def curated(question: Question, tools: Tools, pairs: dict[int, Pair] | None = None) -> Finding:
    """Among the given pairs, or all."""
    pairs = pairs or tools.profile.public_pairs
    if pair := tools.profile.pair_asking(question.text):
        return Finding(Candidate(pair, 1.0))
    hits = tools.search(f"{question.setting} {question.text}".strip(), _PAIR_PASSAGES, list(pairs))
    return among(question, _candidates(hits, pairs), tools)


def _candidates(hits: Sequence[Hit], pairs: dict[int, Pair]) -> list[Candidate]:
    """A pair's first passage is its question; the second is headed by it."""
    asked = {hit.document_id: hit.similarity or 0.0 for hit in hits if not hit.heading}
    answered = {hit.document_id: hit.similarity or 0.0 for hit in hits if hit.heading}
    return [
        Candidate(pairs[key], asked.get(key, 0.0), answered.get(key, 0.0))
        for key in asked | answered
        if key is not None
    ]


def among(question: Question, candidates: Sequence[Candidate], tools: Tools) -> Finding:
    ranked = sorted(candidates, key=lambda candidate: -candidate.score)
    theirs = {
        each: tools.understood(tools.profile.addressed(untagged(each.pair.question)))
        for each in ranked[: None if question.is_closed else _CONSIDERED]
    }
    topics = [each.topic for each in question.readings() if each.is_closed]
    alike = [
        each
        for topic in topics
        for each in theirs
        if theirs[each].topic == topic and theirs[each].is_personal
    ]
    near = [each for each in theirs if each.score >= _WORTH_A_TEST or not each.asked]

    def is_ruled_out(each: Candidate) -> bool:
        return _names_another(question, theirs[each], _all_of(each.pair, tools))

    possible = [each for each in dict.fromkeys([*alike, *near]) if not is_ruled_out(each)]
    for each in possible[:_TESTED]:
        rivals = (other.score for other in near if other.pair.answer != each.pair.answer)
        lead = each.score - max(rivals, default=0)
        if _asks_the_same(question, theirs[each], each, lead, tools):
            return Finding(each)
    close = dict.fromkeys([*alike, *(each for each in near if each.score >= _RELATED)])
    related = [each for each in close if each.pair.answer != UNKNOWN][:_TESTED]
    rest = (each for each in ranked[:_UNDECIDED] if not is_ruled_out(each))
    return Finding(None, related, list(dict.fromkeys([*possible, *rest]))[:_UNDECIDED])


def _all_of(pair: Pair, tools: Tools) -> str:
    """With the employer that "your current job" or "your last job" stands for."""
    facts, words = tools.profile.facts, set(stems(pair.question))
    topic = tools.understood(tools.profile.addressed(untagged(pair.question))).topic
    jobs = []
    if "current" in words or (topic and topic.name in ("why leaving", "pay now", "start")):
        jobs += facts.current_jobs
    if words & {"last", "previous"} and facts.previous_job:
        jobs.append(facts.previous_job)
    return " ".join([pair.question, pair.answer, *(job.title for job in jobs)])


def _read_as(ours: Question, theirs: Question) -> Question:
    return next((each for each in ours.readings() if each.topic == theirs.topic), ours)


def _is_about_the_person(ours: Question, theirs: Question) -> bool:
    return theirs.is_settled or (ours.is_personal and theirs.is_personal)


def _names_another(ours: Question, theirs: Question, pair: str) -> bool:
    """Whether the question names a place, an employer, a skill or a figure that the pair lacks."""
    ours = _read_as(ours, theirs)
    lacking = ours.lacking_in(pair)
    lost = theirs.lacking_in(f"{ours.setting} {ours.text}") & theirs.names
    if _is_about_the_person(ours, theirs):
        return bool(lacking & ours.names or (lost and ours.places - keywords(pair)))
    # Visitors type names in lower case, so a rare word in a rare name's place is another name.
    typed = rare_words(ours.text) if lost & rare_words(theirs.text) else set()
    return bool(lost and lacking & (ours.names | typed))


def _is_like_its_example(question: Question, tools: Tools) -> bool:
    implies, contradicted = tools.entails(question.text, question.example)
    if implies >= _ENTAILED or contradicted >= _CONTRADICTED:
        return implies >= _ENTAILED
    return tools.entails(question.example, question.text)[0] >= _ENTAILED


def _asks_the_same(
    ours: Question, theirs: Question, candidate: Candidate, lead: float, tools: Tools
) -> bool:
    settings = tools.settings
    our_words, their_words = keywords(ours.text), keywords(theirs.text)
    overlap = len(our_words & their_words) / max(len(our_words | their_words), 1)
    is_reworded = (
        candidate.asked >= settings.profile_question_threshold
        or overlap >= settings.profile_keyword_threshold
    )
    is_long = max(len(our_words), len(their_words)) > _SHORT
    if _is_about_the_person(ours, theirs) or not is_long:
        return _means_the_same(_read_as(ours, theirs), theirs, candidate.pair, is_reworded, tools)
    # Of a question to a help page, a word more or less is seldom the point.
    leads = lead >= _LEAST_LEAD
    if is_reworded or (leads and candidate.score >= settings.profile_retrieval_threshold):
        both_ways = ((theirs.text, ours.text), (ours.text, theirs.text))
        return any(tools.entails(*texts)[1] < _SURELY for texts in both_ways)
    is_close = leads and candidate.score >= _RELATED
    if not is_close or tools.entails(ours.text, theirs.text)[0] < _SURELY:
        return False
    # A narrow question entails many a wider one that does not answer it.
    return tools.relevance(ours.text, [theirs.text])[0] >= _RELEVANT


def _means_the_same(
    ours: Question, theirs: Question, pair: Pair, is_reworded: bool, tools: Tools
) -> bool:
    """From the cheapest evidence to the dearest."""
    one_topic = ours.topic is not None and ours.topic == theirs.topic
    lacking = ours.lacking_in(_all_of(pair, tools))
    lost = theirs.lacking_in(f"{ours.setting} {ours.text}")
    if not lost:
        # To a nurse, "a remote nursing job" is a remote job.
        facts = tools.profile.facts
        roles = [facts.headline, *(job.title.partition(",")[0] for job in facts.current_jobs)]
        lacking &= ours.lacking_in(" ".join(roles)) if ours.is_closed else lacking
    narrows = lacking & ours.conditions if one_topic and ours.is_closed else lacking
    # The pair stands for each example of its topic, and one of those is worded more alike.
    is_plain = one_topic and not narrows and ours.is_settled and theirs.is_settled
    if is_plain and (not lacking or _is_like_its_example(ours, tools)):
        return True
    if not one_topic and (ours.rules_out(theirs) or theirs.rules_out(ours)):
        return False
    follows, contradicts = tools.entails(theirs.text, ours.text)
    if one_topic and not lacking and (ours.is_closed or not lost) and ours.is_sure:
        return contradicts < _SURELY
    if contradicts >= _CONTRADICTED:
        return False
    implies, contradicted = tools.entails(ours.text, theirs.text)
    if contradicted >= _CONTRADICTED:
        return False
    if not one_topic and theirs.is_settled and (ours.is_settled or lacking & ours.conditions):
        return min(follows, implies) >= _SURELY
    if follows >= _SURELY or (follows >= _ENTAILED and implies >= _CONCEIVABLE):
        return True
    is_alike = (one_topic and ours.score >= _PLAIN_TOPIC) or (is_reworded and not ours.is_settled)
    if is_alike and not narrows and implies >= _ENTAILED:
        return True
    # The answer may supply what the question adds, as "I do Saturdays" does for weekends.
    whole = f"{theirs.text} {pair.answer[:_ANSWER_OPENING]}"
    return (one_topic or implies >= _ENTAILED) and tools.entails(whole, ours.text)[0] >= _ENTAILED
