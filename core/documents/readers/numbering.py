"""The numbers of lists and clauses, which most formats count and do not store."""

_ROMAN = [(1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l")]
_ROMAN += [(40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")]


def spelled(count: int, sample: str) -> str:
    """The number in the style whose first is `sample`: "1", "01", "a", "A", "i" or "I"."""
    text = str(count).zfill(len(sample) if sample.isdecimal() else 0)
    if sample in ("a", "A") and 0 < count < 400:
        text = chr(ord("a") + (count - 1) % 26) * ((count + 25) // 26)
    elif sample in ("i", "I") and 0 < count < 4000:
        text = ""
        for value, letters in _ROMAN:
            times, count = divmod(count, value)
            text += letters * times
    return text.upper() if sample.isupper() else text


def advance(counts: dict[int, int], depth: int, start: int) -> None:
    """Count one more item at `depth`, and begin the levels below it again."""
    counts[depth] = counts.get(depth, start - 1) + 1
    for deeper in [level for level in counts if level > depth]:
        del counts[deeper]
