"""Bytes to characters, whatever saved them."""

import codecs
import re
from contextlib import suppress

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# Labels that in practice stand for a larger character set.
_SUPERSETS = {"iso8859-1": "cp1252", "ascii": "cp1252", "shift_jis": "cp932", "gb2312": "gb18030"}
# Leaving out the rare code pages keeps them from winning on short texts.
_USUAL = [
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("iso8859_2", "koi8_r", "cp866", "cp850", "mac_roman"),
    *("cp932", "euc_jp", "gb18030", "big5", "cp950", "cp949"),
]
_WESTERN_LETTERS = "àáâãäåæçèéêëìíîïñòóôõöøùúûüÿßœ"
_WESTERN_SIGNS = "€£¥¢§©®™°±µ·×÷«»¿¡ºª¼½¾²³–—‘’‚“”„…•\xa0\xad"


def wide_encoding(data: bytes) -> str | None:
    """UTF-16 or UTF-32, told by the byte order mark or by where the zero bytes fall."""
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    sample = data[:4096]
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if max(even, odd) > max(2, len(sample) // 16) and min(even, odd) * 10 < max(even, odd):
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def decode(data: bytes, declared: str | None = None) -> tuple[str, list[str]]:
    """The text, with line ends as "\\n", and a notice if any of it had to be guessed or lost."""
    encoding, guessed = _encoding_of(data, declared)
    notices = [f"The text is not UTF-8 and was read as {encoding}."] if guessed else []
    try:
        text = data.decode(encoding)
    except UnicodeError:
        text = data.decode(encoding, "replace")
        notices.append(f"Some bytes are not valid {encoding} and are shown as \ufffd.")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n"), notices


def _encoding_of(data: bytes, declared: str | None) -> tuple[str, bool]:
    if wide := wide_encoding(data):
        return wide, False
    if b"\x1b$B" in data and data.isascii():
        return "iso2022_jp", False
    if data.startswith(codecs.BOM_UTF8) or _is_mostly_utf8(data):
        return "utf-8", False
    with suppress(LookupError, ValueError):
        name = codecs.lookup(declared or "").name
        name = _SUPERSETS.get(name, name)
        if not name.startswith("utf"):
            data.decode(name)
            return name, False
    if _looks_western(data):
        return "cp1252", True
    # The EUC encodings share their bytes; only in Japanese do many of them spell hiragana.
    with suppress(UnicodeError):
        text = data.decode("euc_jp")
        if len(re.findall("[ぁ-ん]", text)) * 5 > len(data) - len(text):
            return "euc_jp", True
    from charset_normalizer import from_bytes

    best = from_bytes(data, cp_isolation=_USUAL, preemptive_behaviour=False).best()
    return best.encoding if best else "cp1252", True


def _is_mostly_utf8(data: bytes) -> bool:
    text = data.decode("utf-8", "ignore")
    bad_bytes = len(data) - len(text.encode())
    return bad_bytes * 3 <= len(text) - len(text.encode("ascii", "ignore"))


def _looks_western(data: bytes) -> bool:
    """Detectors go wrong on short Western text, where a few accents are all they have."""
    text = data[:200_000].decode("cp1252", "replace")
    special = re.findall(r"[^\x00-\x7f]", text)
    usual = _WESTERN_LETTERS + _WESTERN_LETTERS.upper() + _WESTERN_SIGNS
    # Czech and Polish code pages show up as these letters and signs inside words.
    odd = re.findall(r"[^\x00-\x7f\xa0]{4}|[a-z][³±¿£¥][a-z]|ø[íáì]|ì[a-z]", text)
    return (len(odd) + sum(char not in usual for char in special)) * 30 <= len(special)
