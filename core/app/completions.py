"""An answer as one message of Markdown, for clients that show nothing else."""

import re

from core.engine.citations.claims import claims_in, has_grown
from core.engine.citations.references import answer_label, checked_claims, cited, verdict_lines
from core.engine.citations.revise import with_mended_citations
from core.types import Answer, CheckReport, ClaimChecked, Draft, Event, Finished, Token

_RULE = "\n\n---\n\n"
WITHDRAWN = f"{_RULE}**The text above is withdrawn.**\n\n"
_FOOTER = re.compile(
    rf"{_RULE}(?:Checked against|Not found in|Quoted from|Computed over|References\n|Note: )"
)
# A client would fetch the image, and so tell its host what is being read.
_IMAGE_OR_TAG = re.compile(r"(?<=!)\[(?!\d+\](?![(\[]))|<(?=[A-Za-z])")

# A citation, which the check may mend, or markup that a quotation must not bring to life.
_UNSETTLED = re.compile(r"[\[<]")
_UP_TO_THE_LAST_WORD = re.compile(r".*[^\W_]", re.DOTALL)


def as_message(answer: Answer | CheckReport) -> str:
    """The text, then under a rule its verdicts, references and notices."""
    text, label, checked, notices = answer.text, "", answer.claims, list[str](answer.notices)
    if isinstance(answer, Answer):
        label, checked = answer_label(answer), checked_claims(answer)
        notices = [*filter(None, [answer.limited_to()]), *notices]
        # What a model writes has been cleaned, and its code must stay as it is.
        text = text if answer.mode == "model" else _inert(text)
    footer = [
        *([f"{label}."] if label else []),
        *verdict_lines(checked),
        *cited(answer),
        *(f"Note: {notice}" for notice in notices),
    ]
    return text + (_RULE + _inert("\n\n".join(footer)) if footer else "")


def answer_in(message: str) -> str:
    """The answer's own text, from a message of ours that a client sends back."""
    return _FOOTER.split(message.rpartition(WITHDRAWN)[2], maxsplit=1)[0]


def _inert(text: str) -> str:
    return _IMAGE_OR_TAG.sub(r"\\\g<0>", text)


class GrowingMessage:
    """Turns events into pieces that add up to `as_message`, after the last `WITHDRAWN` if any."""

    def __init__(self) -> None:
        self._draft, self._sent = Draft(), ""
        # In characters written or checked: now, and when the text was last settled.
        self._heard = self._settled_at = 0

    def piece_for(self, event: Event) -> str:
        self._draft.apply(event)
        if isinstance(event, Finished):
            wanted = "" if event.status == "failed" else as_message(event)
        elif isinstance(event, Token | ClaimChecked):
            self._heard += len(event.text if isinstance(event, Token) else event.claim.text)
            if not has_grown(self._heard, self._settled_at):
                return ""
            self._settled_at = self._heard
            wanted = settled_text(self._draft)
            # A job that starts again may well write the same words.
            if self._sent.startswith(wanted):
                return ""
        else:
            return ""
        sent, self._sent = self._sent, wanted
        return wanted[len(sent) :] if wanted.startswith(sent) else WITHDRAWN + wanted


def settled_text(draft: Draft) -> str:
    """The checked sentences with their citations mended, then the next one's words.

    Mending never touches those: it works from a sentence's first marker or its closing stop.
    """
    verdicts = {(claim.start, claim.end): claim for claim in draft.claims}
    written = claims_in(draft.text)
    claims = [verdicts.get((claim.start, claim.end), claim) for claim in written]
    checked = next(
        (n for n, claim in enumerate(written) if (claim.start, claim.end) not in verdicts),
        len(written),
    )
    text, claims = with_mended_citations(draft.text, claims)
    start = claims[checked - 1].end if checked else 0
    end = claims[checked].end if checked < len(claims) else len(text)
    words = _UP_TO_THE_LAST_WORD.match(_UNSETTLED.split(text[start:end], maxsplit=1)[0])
    return text[:start] + (words[0] if words else "")
