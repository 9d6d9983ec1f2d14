"""Text to search terms: stems for the text's language, character pairs, and whole identifiers."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from core.text.superscripts import normalised

STEMMERS = {
    "ar": "arabic", "da": "danish", "de": "german", "el": "greek", "en": "english",
    "es": "spanish", "fi": "finnish", "fr": "french", "hu": "hungarian", "it": "italian",
    "nl": "dutch", "no": "norwegian", "pt": "portuguese", "ro": "romanian", "ru": "russian",
    "sv": "swedish", "ta": "tamil", "tr": "turkish",
}  # fmt: skip
_NO_STOP_LIST = {"ar", "el", "ro", "ta", "tr"}
# Tantivy's English list lacks these. Documents rarely hold them, so they would weigh heavily.
_QUESTION_WORDS = (
    "what which who whom whose when where why how do does did were has have had been being can "
    "could would should i me my we our you your its from about s t"
)
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
_WORD = rf"[\w&&[^_{_UNSPACED}]]+"
_JOINED = re.compile(r"(?<![a-z0-9_μ])[a-z0-9_μ]+(?:(?:[.\-/]|::|\^-?)[a-z0-9_μ]+)*(?:\+\+|#)?")
_PLAIN = re.compile(r"[a-z0-9μ]+|[a-zμ\-/]+")
_NEGATIVE = re.compile(r"(?<![^\s(])[-−][$€£¥]?(\d+(?:\.\d+)?)|\([$€£¥]?(\d+\.\d+)%?\)")
_LONGEST_TERM = 80
_SURE_LANGUAGE = 0.9


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def language_of(text: str, sure: float = _SURE_LANGUAGE) -> str:
    """A two-letter code; English when the text is too short or mixed to tell."""
    middle = len(text) // 2
    sample = text if len(text) < 1500 else f"{text[:500]} {text[middle : middle + 1000]}"
    language, probability = _identifier().classify(sample.encode(errors="replace"))
    # The identifier wavers between the varieties of Chinese, and so is sure of none.
    if language in ("zh", "wuu", "yue"):
        return "zh"
    return str(language) if probability >= sure else "en"


@cache
def _analyzer(language: str) -> TextAnalyzer:
    builder = TextAnalyzerBuilder(Tokenizer.regex(_WORD)).filter(Filter.remove_long(_LONGEST_TERM))
    # Languages with no stemmer, such as Chinese, mostly borrow their Latin words from English.
    language = language if language in STEMMERS else "en"
    if language not in _NO_STOP_LIST:
        builder = builder.filter(Filter.stopword(STEMMERS[language]))
    if language == "en":
        builder = builder.filter(Filter.custom_stopword(_QUESTION_WORDS.split()))
    return builder.filter(Filter.stemmer(STEMMERS[language])).filter(Filter.ascii_fold()).build()


def terms(text: str, language: str = "en") -> list[str]:
    text = normalised(text).lower()
    found = _analyzer(language).analyze(text)
    found += [
        word
        for word in _JOINED.findall(text)
        if not _PLAIN.fullmatch(word) and len(word) < _LONGEST_TERM
    ]
    # A search for 4.6 finds a negative too, and one for -4.6 prefers it.
    found += [f"-{signed or bracketed}" for signed, bracketed in _NEGATIVE.findall(text)]
    for run in _UNSPACED_RUN.findall(text):
        found += [*run, *(run[start : start + 2] for start in range(len(run) - 1))]
    return found


def query_terms(query: str, languages: Iterable[str]) -> list[str]:
    """A query is too short to tell its language, so it is stemmed for each one in the index."""
    return list(dict.fromkeys(term for code in sorted(languages) for term in terms(query, code)))
