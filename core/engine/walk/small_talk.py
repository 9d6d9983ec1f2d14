"""Messages that ask for no facts, and so need no search."""

import re

_ABOUT = (
    "I answer from your documents and, when it is switched on, from the web. Each sentence cites "
    "the passage it came from, and when the sources do not hold the answer I say so."
)
_REPLIES = {
    r"(?:what|which) (?:documents|files) (?:do (?:i|you|we) have|are there|have i added)": (
        "The Documents page lists them, and so does the command `sourcebook list`."
    ),
    r"who are you|what are you|what can you do|what do you do|how do you work|help(?: me)?"
    r"|how can you help(?: me)?|what can i ask(?: you)?|can you help(?: me)?": _ABOUT,
    r"thanks?(?: you)?(?: (?:so|very) much| a lot)?|many thanks|thx|cheers|danke|merci|gracias"
    r"|谢谢|(?:that (?:s |is |was )?)?(?:very )?(?:helps|helped|helpful)": "You're welcome.",
    r"(?:good ?)?bye|see you(?: later)?|good night": "Goodbye. This thread is saved.",
    r"hi|hello|hey|howdy|greetings|good (?:morning|afternoon|evening|day)|hallo|hola|bonjour|你好"
    r"|how are you(?: doing)?(?: today)?|how s it going|what s up": (
        "Hello. Ask me a question, and I will answer it from your sources."
    ),
    r"ok(?:ay)?|got it|i see|alright|understood|makes sense|(?:(?:that|this) (?:s |is |was ))?"
    r"(?:very |really )?(?:great|nice|cool|perfect|good|awesome|useful|clear|interesting|all)": (
        "Ask another question whenever you like."
    ),
}
_ONLY_SMALL_TALK = re.compile(rf"(?:(?:{'|'.join(_REPLIES)})(?: there| sourcebook| again)? )+")
_LONGEST = 80


def small_talk_reply(message: str) -> str | None:
    words = "".join(f"{word} " for word in re.findall(r"\w+", message.lower()))
    if len(words) > _LONGEST or not _ONLY_SMALL_TALK.fullmatch(words):
        return None
    return next(r for pattern, r in _REPLIES.items() if re.search(rf"\b(?:{pattern}) ", words))
