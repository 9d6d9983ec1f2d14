"""Claims that repeat a source word for word, which need no model."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from core.engine.check.judgement import Span
from core.engine.check.sources import Sentence, Source, figures_in
from core.engine.check.statements import Statement
from core.engine.check.wording import is_negation, keys, phrase, words
from core.text.figures import same

# Words with which the rest of a sentence denies, doubts or merely reports a part of it.
_DISTANCING = {
    "en": """false untrue myth wrong wrongly incorrect mistaken mistakenly falsely deny denies
        denied claim claims claimed allege alleges alleged allegedly rumour rumor rumours rumors
        believe believes believed thought doubt doubts doubtful unlikely unclear if unless whether
        suppose supposedly misconception disproved debunked refuted say says said argue argues
        argued suggest suggests suggested assume assumed except""",
    "de": """nicht kein keine keinen keiner nie niemals falsch ob wenn falls angeblich behauptet
        behaupten behauptete bestreitet bestritt glaubt glauben gerucht mythos""",
    "es": "no nunca jamas ni falso si niega nego afirma afirman dice dicen cree creen mito rumor",
    "fr": "ne n pas jamais aucun aucune faux si nie pretend pretendent affirme croit mythe rumeur",
    "it": "non mai nessun nessuno falso se nega sostiene sostengono crede mito",
    "pt": "nao nunca jamais nenhum falso se nega afirma afirmam acredita mito boato",
    "nl": "niet geen nooit onwaar als indien ontkent beweert beweren gerucht mythe",
    "ru": "не нет никогда ли если якобы ложь неправда миф отрицает утверждает",
    "zh": "不 没 未 非 无 否 假 若 如 称 谣 误",
    "ja": "な ず ん 否 嘘 誤 噂 ば",
}
_CUES = {language: frozenset(cues.split()) for language, cues in _DISTANCING.items()}
_REFUTES = re.compile(
    r"\W*(?:(?:but |however, )?(?:this|that|it)(?: \w+)?(?: is| was|['’]s) (?:\w+ly )?"
    r"(?:false|wrong|untrue|incorrect|not true|a myth)|(?:false|wrong|not true)[.!])",
    re.IGNORECASE,
)
_LABELS_FALSE = re.compile(r"\W*(?:myth|false claim|misconception)s?\W*+\d*+\W*", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[,;:，；：–—(]\s*$|\b(?:and|but) $")
_QUESTION = ("?", "？")


@dataclass(frozen=True)
class Repeat:
    """`asserted`: the source itself says it. `disowned`: it denies, doubts or only reports it."""

    span: Span
    asserted: bool
    disowned: bool


def find_repeat(statement: Statement, sources: Sequence[Source]) -> Repeat | None:
    claim = statement.readings[0]
    if phrase(statement.written).endswith(phrase(claim)):
        # Only a connective was dropped, and the source may have it too.
        return _best(statement.written, sources) or _best(claim, sources)
    # "She left" repeats a source only if that also says who she is.
    follows = [phrase(f"{statement.topic} {statement.written}") in each.phrase for each in sources]
    return _best(statement.written if any(follows) else claim, sources)


def _best(claim: str, sources: Sequence[Source]) -> Repeat | None:
    wanted = phrase(claim)
    found = [
        _repeat(claim, index, source, position)
        for index, source in enumerate(sources)
        if wanted in source.phrase
        for position, sentence in enumerate(source.sentences)
        if wanted in phrase(sentence.text) and _keeps_signs(claim, sentence)
    ]
    return max(found, key=lambda each: (each.asserted, not each.disowned), default=None)


def _keeps_signs(claim: str, sentence: Sentence) -> bool:
    """Words are compared without their brackets, yet (4.6) is not 4.6."""
    claimed = figures_in(claim)
    if all(figure.value >= 0 for figure in (*claimed, *sentence.figures)):
        return True
    return all(any(same(figure, given) for given in sentence.figures) for figure in claimed)


def _repeat(claim: str, index: int, source: Source, position: int) -> Repeat:
    sentence = source.sentences[position]
    text, wanted, found = sentence.text, keys(claim), words(sentence.text)
    given = [word.key for word in found]
    first = next(i for i in range(len(given)) if given[i : i + len(wanted)] == wanted)
    ahead, behind = given[:first], given[first + len(wanted) :]
    span = (index, sentence.start, sentence.end)
    following = source.sentences[position + 1 : position + 2]
    if (
        (text.endswith(_QUESTION) and not claim.endswith(_QUESTION))
        or any(_REFUTES.match(each.text) for each in following)
        or (position and _LABELS_FALSE.fullmatch(source.sentences[position - 1].text))
    ):
        return Repeat(span, asserted=False, disowned=True)
    if not ahead and not behind:
        return Repeat(span, asserted=True, disowned=False)
    cues = _CUES.get(source.language)
    if cues is None:
        return Repeat(span, asserted=False, disowned=False)

    def distances(part: list[str]) -> bool:
        return any(key in cues or (source.language == "en" and is_negation(key)) for key in part)

    before = text[: found[first].start]
    own_clause = keys(re.split(r"[,;]|\b(?:and|but)\b", before)[-1])
    disowned = distances(own_clause) or ("that" in ahead[-1:] and distances(behind[:4]))
    clean = not distances(ahead + behind) and len(wanted) >= 3
    # "The son of Ada died" holds "Ada died", so an English fragment must open a clause.
    opens = not ahead or source.language != "en" or bool(_CLAUSE_END.search(before))
    return Repeat(span, asserted=clean and opens, disowned=disowned)
