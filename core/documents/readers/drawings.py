"""The text in Office drawings: shapes, SmartArt and the figures behind charts."""

from core.documents.document import Outline
from core.documents.glyphs import Look, as_set, is_symbol_font
from core.documents.readers.equations import beside, linear
from core.documents.readers.flow import advance, spelled
from core.documents.readers.package import Element, Package, attribute, every, find, number, tag_of

_SAMPLES = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}
_PUNCTUATION = {"ParenBoth": "({}) ", "ParenR": "{}) ", "Period": "{}. "}


def paragraphs(body: Element | None) -> list[str]:
    texts: list[str] = []
    counts: dict[int, int] = {}
    for paragraph in every(body, "p"):
        if text := _text(paragraph):
            texts.append(_next_number(paragraph, counts) + text)
    return texts


def _text(paragraph: Element) -> str:
    runs: list[tuple[str, Look]] = []
    for child in paragraph:
        if tag_of(child) == "br":
            runs.append((" ", Look()))
        elif (equation := next(every(child, "oMathPara", "oMath"), None)) is not None:
            runs.append((beside(runs[-1][0] if runs else "", linear(equation)), Look()))
        else:
            for run in every(child, "t"):
                runs += _as_runs(run.text or "", find(run.getparent(), "rPr"))
    return as_set(runs).strip()


def _as_runs(text: str, settings: Element | None) -> list[tuple[str, Look]]:
    """A run names one font for its letters and another for its symbols, which are U+F0xx."""
    baseline = attribute(settings, "baseline").rstrip("%")
    shift = 0 if not baseline.strip("-0.") else -1 if baseline.startswith("-") else 1
    letters, symbols = (attribute(find(settings, kind), "typeface") for kind in ("latin", "sym"))
    look = Look(shift, attribute(settings, "strike", "noStrike") != "noStrike", letters)
    if not is_symbol_font(symbols):
        return [(text, look)]
    return [(c, look._replace(font=symbols) if "\uf000" < c <= "\uf0ff" else look) for c in text]


def _next_number(paragraph: Element, counts: dict[int, int]) -> str:
    depth, scheme = number(find(paragraph, "pPr"), "lvl"), find(paragraph, "pPr/buAutoNum")
    advance(counts, depth, number(scheme, "startAt", 1))
    if scheme is None:
        del counts[depth]
        return ""
    kind = attribute(scheme, "type")
    form = next((form for end, form in _PUNCTUATION.items() if kind.endswith(end)), "{} ")
    return form.format(spelled(counts[depth], _SAMPLES.get(kind[:7], "1")))


def add_graphics(
    outline: Outline, package: Package, part: str, holder: Element, page: int | None = None
) -> None:
    """The charts and SmartArt within `holder`, which are kept in parts of their own."""
    for link in every(holder, "chart", "relIds"):
        key = attribute(link, "dm") or attribute(link, "id")
        graphic = package.xml(package.links(part).get(key, ""))
        for text in paragraphs(graphic):
            outline.prose(text, page)
        for series in every(graphic, "ser"):
            name = " ".join(value.text or "" for value in every(find(series, "tx"), "v"))
            categories = _points(series, "cat") or _points(series, "xVal")
            values = _points(series, "val") or _points(series, "yVal")
            for index, value in values.items():
                outline.row([categories.get(index, ""), value], ["", name], page)


def _points(series: Element, axis: str) -> dict[int, str]:
    points: dict[int, str] = {}
    for point in every(find(series, axis), "pt"):
        points.setdefault(number(point, "idx"), "".join(point.itertext()).strip())
    return points
