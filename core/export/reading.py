"""A model's Markdown as blocks."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from core.engine.citations.placeholders import PLACEHOLDER, ProseParser, with_placeholders
from core.export.blocks import Block, Code, Line, Listing, Quote, Rule, Span, Table
from core.types import Claim

_PARSER = ProseParser()
_STYLES = {"strong": "bold", "em": "italic", "s": "struck"}
# Deeper lists and quotes leave no room on a page, so they are set flush.
_DEEPEST = 5


def inline_text(markdown: str) -> str:
    """A sentence without its Markdown."""
    tokens = _PARSER.parseInline(markdown)[0].children or []
    return "".join("\n" if token.type.endswith("break") else token.content for token in tokens)


class Reader:
    """`cite` is given a source's number and the claim that cites it; `mark`, a claim's place."""

    def __init__(
        self,
        claims: Sequence[Claim],
        cite: Callable[[int | None, Claim | None], Span],
        mark: Callable[[int], list[Span]],
    ) -> None:
        self._claims, self._cite, self._mark = claims, cite, mark
        self._inside: Claim | None = None
        self._shift = 0

    def read(self, text: str, top_level: int) -> list[Block]:
        """The text's highest headings get `top_level`."""
        tokens = _PARSER.parse(with_placeholders(text, self._claims))
        levels = [int(token.tag[1]) for token in tokens if token.type == "heading_open"]
        self._shift = top_level - min(levels, default=top_level)
        for token in tokens:
            # Emphasis can nest deeper than the tree builder recurses, so it stays a flat list.
            if token.type == "inline":
                token.meta["inline"], token.children = token.children, None
        return self._blocks(SyntaxTreeNode(tokens), 0)

    def _blocks(self, parent: SyntaxTreeNode, depth: int) -> list[Block]:
        return [block for node in parent.children for block in self._block(node, depth)]

    def _block(self, node: SyntaxTreeNode, depth: int) -> list[Block]:
        match node.type:
            case "paragraph":
                return [self._line(node)]
            case "heading":
                return [self._line(node, min(6, int(node.tag[1]) + self._shift))]
            case "fence" | "code_block":
                text = "".join(span.text for span in self._filled(node.content, Span("")))
                return [Code(text.removesuffix("\n"), node.info.strip().lower())]
            case "hr":
                return [Rule()]
            case "table":
                rows = (row for section in node.children for row in section.children)
                return [Table([[self._line(cell) for cell in row.children] for row in rows])]
            case "blockquote" if depth < _DEEPEST:
                return [Quote(self._blocks(node, depth + 1))]
            case "bullet_list" | "ordered_list" if depth < _DEEPEST:
                start = int(node.attrs.get("start", 1)) if node.type == "ordered_list" else None
                return [Listing([self._blocks(item, depth + 1) for item in node.children], start)]
        return self._blocks(node, depth)

    def _line(self, node: SyntaxTreeNode, level: int = 0) -> Line:
        return Line(list(self._spans(node.children[0].meta["inline"] or [])), level)

    def _spans(self, tokens: Sequence[Token]) -> Iterator[Span]:
        styles = [Span("")]
        for token in tokens:
            style = styles[-1]
            if token.nesting < 0:
                styles.pop()
            elif token.type == "link_open":
                styles.append(replace(style, url=str(token.attrs["href"])))
            elif token.nesting > 0:
                styles.append(replace(style))
                setattr(styles[-1], _STYLES[token.tag], True)
            elif token.type.endswith("break"):
                yield Span("\n")
            else:
                code = token.type == "code_inline"
                yield from self._filled(token.content, replace(style, code=code))

    def _filled(self, content: str, style: Span) -> Iterator[Span]:
        done = 0
        for found in PLACEHOLDER.finditer(content):
            if found.start() > done:
                yield replace(style, text=content[done : found.start()])
            done, (kind, number) = found.end(), found.groups()
            if kind == "start":
                self._inside = self._claims[int(number)]
            elif kind == "end":
                self._inside = None
                yield from self._mark(int(number))
            else:
                yield self._cite(int(number) if number else None, self._inside)
        if content[done:]:
            yield replace(style, text=content[done:])
