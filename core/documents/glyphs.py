"""Characters whose meaning lies in how they are set, written so that plain text keeps it."""

_RAISED = dict(zip("0123456789+-−–=()", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾", strict=True))
_LOWERED = dict(zip("0123456789+-−–=()", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎", strict=True))


def raised(text: str) -> str:
    """A power or footnote mark: 10⁶ is not 106. Ordinals and marks such as ® stay as they are."""
    if text.strip() in ("st", "nd", "rd", "th") or not any(map(str.isalnum, text)):
        return text
    return _set_off(text, _RAISED, "^")


def lowered(text: str) -> str:
    return _set_off(text, _LOWERED, "_") if any(map(str.isalnum, text)) else text


def _set_off(text: str, forms: dict[str, str], sign: str) -> str:
    core = text.strip()
    if all(char in forms or char in ", " for char in core):
        written = "".join(forms.get(char, char) for char in core)
    else:
        written = sign + (core if len(core) == 1 or core[0] + core[-1] == "()" else f"({core})")
    return text.replace(core, written)
