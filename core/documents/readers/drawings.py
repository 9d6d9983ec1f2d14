"""The text in Office drawings: shapes, SmartArt and the figures behind charts."""

from core.documents.document import Outline
from core.documents.readers.package import Element, Package, attribute, every, find, number, tag_of


def paragraphs(body: Element | None) -> list[str]:
    texts = (
        "".join(
            " " if tag_of(run) == "br" else run.text or "" for run in every(paragraph, "t", "br")
        ).strip()
        for paragraph in every(body, "p")
    )
    return [text for text in texts if text]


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
