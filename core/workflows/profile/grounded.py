"""Answers with no language model: a curated one, a fact, or the profile's own sentences."""

import re
from collections.abc import Sequence

from core.encoders import pair_scorer, span_reader
from core.engine.check.wording import name_words
from core.engine.walk.quoting import best_quotes
from core.engine.walk.small_talk import small_talk_reply
from core.retrieval.relevance import rerank
from core.types import Hit
from core.workflows.profile import statements as say
from core.workflows.profile.contents import Snapshot
from core.workflows.profile.curated import Match, best_match
from core.workflows.profile.headings import section_of
from core.workflows.profile.lookup import look_up
from core.workflows.profile.statements import Statement
from core.workflows.profile.templates import TEMPLATES, templates_for
from core.workflows.profile.tools import Tools
from core.workflows.profile.wording import asks_a_wish, keywords, without_preamble

RERANKED = 6
_BEATS_A_FACT = 0.75
_MOST_SUGGESTIONS = 6
_CURATED_SUGGESTIONS = 2
_RECORDS = ("experience", "education", "skills", "languages", "certifications")
_AT_A_NAME = re.compile(r" (?:(?:at|for|from|with) )?((?:[A-Z][\w&'-]+ ?)+)")
_GREETING = re.compile(
    r"(?i)\W*(?:hi|hello|hey|howdy|greetings|good (?:morning|afternoon|evening))"
)


def curated_match(question: str, tools: Tools) -> Match | None:
    """`question` is in the second person."""
    profile = tools.profile
    if pair := profile.pair_asking(question):
        return Match(pair, 1.0, True)
    if not profile.pairs:
        return None
    match = best_match(question, tools.candidates(question), tools.settings, tools.encoder)
    if match is None or match.is_strong or match.similarity >= _BEATS_A_FACT:
        return match
    # "What projects have you worked on?" wants them all, and not the answer about the best one.
    if asked := templates_for(question):
        is_other = asked != templates_for(profile.addressed(match.pair.question))
        return None if is_other and any(each.answer(profile.facts) for each in asked) else match
    closest = max((hit.similarity or 0 for hit in tools.passages(question)), default=0)
    return match if match.similarity >= closest else None


def from_facts(question: str, hits: Sequence[Hit], tools: Tools) -> Statement | None:
    """None if the profile does not say."""
    facts, question = tools.profile.facts, without_preamble(question)
    if asked := templates_for(question):
        if stated := say.joined(template.answer(facts) for template in asked):
            return stated
    elif small_talk_reply(question):
        greeted = say.introduction(facts) if _GREETING.match(question) else None
        return greeted or Statement("Ask me about my work, my skills or my background.", [])
    if finding := look_up(question, facts):
        return finding.statement
    if asks_a_wish(question):
        past = {
            hit.text for part in facts.parts if part.section in _RECORDS for hit in part.passages
        }
        hits = [hit for hit in hits if hit.text not in past]
    return from_passages(question, hits, tools)


def from_passages(question: str, hits: Sequence[Hit], tools: Tools) -> Statement | None:
    """Quotes as Ask does, from passages that hold every name that the question does."""
    likely = with_the_names(question, hits)[:RERANKED]
    if not likely:
        return None
    settings, question = tools.settings, _without_the_place(question, likely)
    scorer = pair_scorer(settings.rerank_model, settings.sourcebook_cache)
    reader = span_reader(settings.reader_model, settings.sourcebook_cache)
    quotes = best_quotes(scorer, reader, question, rerank(scorer, question, likely))
    return say.joined((Statement(f"“{quote.text}”", [quote.hit]) for quote in quotes), " ")


def _without_the_place(question: str, hits: Sequence[Hit]) -> str:
    """Once "at Acme" has chosen the passages, it would make every line of theirs seem to answer."""
    if any(section_of(hit.heading.partition(" > ")[0]) != "experience" for hit in hits):
        return question
    for found in _AT_A_NAME.finditer(question):
        if all(found[1].strip() in hit.heading for hit in hits):
            return question.replace(found[0].rstrip(), "", 1)
    return question


def with_the_names(question: str, hits: Sequence[Hit]) -> list[Hit]:
    names = {stem for word in name_words(question) for stem in keywords(word.key)}
    return [hit for hit in hits if names <= set(keywords(f"{hit.heading} {hit.text}"))]


def suggestions(profile: Snapshot) -> list[str]:
    """Only questions that have an answer: the first curated ones, and facts that are there."""
    pairs = sorted(profile.pairs.values(), key=lambda pair: "casual" in pair.source.lower())
    facts = [t.suggestion for t in reversed(TEMPLATES) if t.suggestion and t.answer(profile.facts)]
    curated = [pair.question for pair in pairs[:_MOST_SUGGESTIONS]]
    first = [*facts[:1], *curated[:_CURATED_SUGGESTIONS]]
    return list(dict.fromkeys([*first, *facts, *curated]))[:_MOST_SUGGESTIONS]
