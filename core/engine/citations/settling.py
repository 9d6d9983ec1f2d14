"""An answer's text for a reader from whom nothing can be taken back."""

import re

from core.engine.citations.claims import claims_in
from core.engine.citations.revise import with_mended_citations
from core.types import Draft

# A citation, which the check may mend, or markup that a quotation must not bring to life.
_UNSETTLED = re.compile(r"[\[<]")
_UP_TO_THE_LAST_WORD = re.compile(r".*[^\W_]", re.DOTALL)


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
