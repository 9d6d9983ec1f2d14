"""Equations on one line of plain text, from Office's markup or from MathML."""

from core.documents.glyphs import fraction, grouped, lowered, raised
from core.documents.readers.package import Element, attribute, find, tag_of

UNREAD = "[equation not read]"
UNREAD_NOTICE = "Equations made with the old Equation Editor or MathType were not read."

_TEXTS = {"t", "mi", "mn", "mo", "ms", "mtext"}
# MathML tells its parts by their order, where Office names them.
_ORDER = {
    "mfrac": ("num", "den"),
    "mroot": ("e", "deg"),
    **dict.fromkeys(("msup", "mover"), ("e", "sup")),
    **dict.fromkeys(("msub", "munder"), ("e", "sub")),
    **dict.fromkeys(("msubsup", "munderover"), ("e", "sub", "sup")),
}


def linear(element: Element | None) -> str:
    """Such as "3/4", "10³" or "√(a+b)"."""
    if element is None:
        return ""
    tag = tag_of(element)
    if tag in _TEXTS:
        return str(element.text or "")
    if tag.endswith("Pr") or tag in ("del", "annotation", "annotation-xml"):
        return ""
    written = [(tag_of(child), linear(child)) for child in element]
    if tag in _ORDER:
        written = list(zip(_ORDER[tag], (text for _, text in written), strict=False))
    part = dict.fromkeys(("e", "num", "den", "deg", "sub", "sup", "lim", "fName"), "") | dict(
        written
    )
    scripts = lowered(part["sub"]) + raised(part["sup"])

    def setting(name: str, default: str) -> str:
        return attribute(find(element, f"{tag}Pr/{name}"), "val", default)

    match tag:
        case "f" if setting("type", "") == "noBar":
            return f"{part['num']}; {part['den']}"
        case "f" | "mfrac":
            return fraction(part["num"], part["den"])
        case "rad" | "mroot":
            return f"{raised(part['deg'])}√{grouped(part['e'])}"
        case "msqrt":
            return f"√{grouped(_joined(written))}"
        case "sPre":
            return scripts + part["e"]
        case "nary":
            return f"{setting('chr', '∫')}{scripts} {part['e']}"
        case "d":
            inside = setting("sepChr", "|").join(text for name, text in written if name == "e")
            return setting("begChr", "(") + inside + setting("endChr", ")")
        case "func":
            return f"{part['fName']} {grouped(part['e'])}"
        case "limLow" | "limUpp":
            return part["e"] + (lowered if tag == "limLow" else raised)(part["lim"])
        case "acc" | "bar":
            return grouped(part["e"]) + setting("chr", "\u0302" if tag == "acc" else "\u0305")
        case "m" | "eqArr" | "mtable" | "oMathPara":
            return "; ".join(text for _, text in written if text)
        case "mr" | "mtr":
            return ", ".join(text for _, text in written if text)
    return grouped(part["e"]) + scripts if scripts else _joined(written)


def _joined(written: list[tuple[str, str]]) -> str:
    """A fraction is kept apart from what touches it: 2 and 1/2 are not 21/2."""
    line, was_fraction = "", False
    for tag, text in written:
        if text:
            is_fraction = tag in ("f", "mfrac")
            is_touching = line[-1:].isalnum() and text[0].isalnum()
            line += f" {text}" if is_touching and (is_fraction or was_fraction) else text
            was_fraction = is_fraction
    return line


def beside(before: str, equation: str) -> str:
    """The equation as it follows other text, whose last digit must not run into its first."""
    return f" {equation}" if before[-1:].isdigit() and equation[:1].isdigit() else equation
