"""Names for texts. Stored keys are made of them, so the formula must not change."""

import hashlib


def digest(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode(errors="replace")).hexdigest()
