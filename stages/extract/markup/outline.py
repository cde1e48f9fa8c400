"""A page flattened into a list of text nodes, with its elements as ranges of that list."""

import re
from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser, LexborNode

from stages.extract.documents import MAX_DEPTH, too_deep
from stages.extract.hrefs import link_in_script
from stages.extract.markup.attributes import OLD_PRICE, is_icon, label_from, role_of
from stages.extract.text_runs import PLAIN_WORDS, PROSE, TextRun, read_run, sentences_of
from stages.parse.field_names import Label

HEADINGS = frozenset(("h1", "h2", "h3", "h4", "h5", "h6"))
_UNREAD = frozenset((
    "-comment", "noscript", "select", "textarea", "iframe", "source", "path", "g", "defs", "circle",
    "rect", "line", "polyline", "polygon", "symbol", "br", "head", "metadata",
))  # fmt: skip
_LABEL_OF_TAG = {"del": OLD_PRICE, "s": OLD_PRICE, "strike": OLD_PRICE, "address": Label("address")}
_DIGIT_OUTSIDE_A_UNIT = re.compile(r"(?<!m)\d")
_LONGEST_HEADER = 39  # characters that are kept, so that it still passes for a caption
_MOST_COLUMNS = 30


@dataclass(slots=True, eq=False)
class Element:
    """An element, which holds the text nodes from `start` up to `end`."""

    node: LexborNode
    tag: str
    parent: "Element | None"
    start: int
    end: int = 0
    label: Label | None = None  # the field that its tag or one of its attributes names
    labelled_by: str = ""  # that attribute

    @property
    def length(self) -> int:
        return self.end - self.start

    def lineage(self, most: int = -1) -> list["Element"]:
        """This element and those around it, innermost first."""
        elements: list[Element] = []
        element: Element | None = self
        while element and len(elements) != most:
            elements.append(element)
            element = element.parent
        return elements


@dataclass(slots=True, eq=False)
class TextNode:
    text: str  # empty for an icon
    run: TextRun
    element: Element
    index: int
    shared_depth: int  # the depth of the innermost element around this node and the one before
    label: Label | None = None  # from a caption or an icon beside it, or an element around it
    caption: "TextNode | None" = None  # that caption or icon
    is_heading: bool = False


@dataclass(frozen=True)
class AttributeValue:
    """A value that an element carries unseen, as in `data-price="349000"`."""

    element: Element
    attribute: str
    label: Label
    text: str


@dataclass
class Outline:
    country: str | None
    splits_prose: bool = False  # into sentences, for sites that state their facts nowhere else
    nodes: list[TextNode] = field(default_factory=list)
    elements: dict[int, Element] = field(default_factory=dict)  # by the parser's id of the node
    labelled: list[Element] = field(default_factory=list)  # inner ones before outer ones
    headings: list[Element] = field(default_factory=list)
    pictures: list[Element] = field(default_factory=list)
    links: list[AttributeValue] = field(default_factory=list)
    data: list[AttributeValue] = field(default_factory=list)
    _shared_depth: int = 0

    def add(self, node: LexborNode, parent: Element | None = None, depth: int = 1) -> Element:
        if depth > MAX_DEPTH:
            raise too_deep()
        tag = node.tag or ""
        element = Element(node, tag, parent, len(self.nodes), label=_LABEL_OF_TAG.get(tag))
        self.elements[node.mem_id] = element
        attributes = node.attributes
        for name, value in attributes.items():
            if value:
                self._read_attribute(element, name, value, attributes)
        if tag == "input" and element.label and element.label.field in ("latitude", "longitude"):
            self._add_value(element, "value", element.label, attributes.get("value"))
        for child in node.iter(include_text=True, skip_empty=True):
            if (child_tag := child.tag) == "-text":
                self._add_text(element, child.text_content or "", depth)
            elif child_tag == "title":  # an SVG icon's name, which no visitor reads
                self._read_attribute(element, "title", child.text(strip=True), attributes)
            elif child_tag not in _UNREAD:
                self.add(child, element, depth + 1)
        self._close(element, depth)
        return element

    def nodes_in(self, element: Element) -> list[TextNode]:
        return self.nodes[element.start : element.end]

    def _close(self, element: Element, depth: int) -> None:
        if element.label and element.start < len(self.nodes):
            self.labelled.append(element)
        elif element.label and element.tag != "meta":  # it has no text, so it is an icon
            icon = TextNode("", PLAIN_WORDS, element, element.start, self._shared_depth)
            icon.label = element.label
            self.nodes.append(icon)
            self._shared_depth = depth
        element.end = len(self.nodes)
        self._shared_depth = min(self._shared_depth, depth - 1)
        if element.tag in HEADINGS:
            self.headings.append(element)
            for text_node in self.nodes_in(element):
                text_node.is_heading = True
        elif element.tag in ("img", "picture"):
            self.pictures.append(element)

    def _add_text(self, element: Element, written: str, depth: int) -> None:
        text = " ".join(written.split())
        sentences = sentences_of(text) if self.splits_prose and len(text) > PROSE else []
        for line in filter(None, (text, *sentences)):
            run = read_run(line, self.country)
            self.nodes.append(TextNode(line, run, element, len(self.nodes), self._shared_depth))
            self._shared_depth = depth

    def _read_attribute(
        self, element: Element, name: str, value: str, attributes: dict[str, str | None]
    ) -> None:
        role_name = "xlink:href" if name == "href" and element.tag == "use" else name
        role = role_of(role_name, self.country)
        if role.label:
            text = link_in_script(value) if name == "onclick" else value
            self._add_value(element, name, role.label, text)
        # The `alt` of a photo of the bathroom does not caption the number beside it.
        elif role.kind and (name != "alt" or is_icon(attributes.get("src") or "")):
            label = label_from(role_name, value, self.country)
            if label and (element.label is None or label.penalty < element.label.penalty):
                element.label, element.labelled_by = label, name
            if label and role.kind == "property":
                self._add_value(element, "content", label, attributes.get("content"))

    def _add_value(self, element: Element, name: str, label: Label, text: str | None) -> None:
        if text:
            values = self.links if label.field == "url" else self.data
            values.append(AttributeValue(element, name, label, text))


def label_table_cells(tree: LexborHTMLParser) -> None:
    """Give each cell its column's header as `data-label`, so that a row reads like any card."""
    for table in tree.tags("table"):
        children = list(table.iter())
        inner = [row for child in children if child.tag != "tr" for row in child.iter()]
        rows = [_cells(row) for row in (*inner, *children) if row.tag == "tr"]
        # In a table of two rows, the captions may stand under their figures.
        for header in rows[: 2 if len(rows) == 2 else 1]:
            names = [" ".join(cell.text(separator=" ").split()) for cell in header[:_MOST_COLUMNS]]
            is_wide = len({cell.mem_id for cell in header}) > 2
            is_header = is_wide or [cell.tag for cell in header] == ["th", "th"]
            if is_header and not _DIGIT_OUTSIDE_A_UNIT.search(" ".join(names)):
                for row in (row for row in rows if row is not header and len(row) == len(names)):
                    for cell, name in zip(row, names, strict=True):
                        cell.attrs["data-label"] = name[:_LONGEST_HEADER]
                break


def _cells(row: LexborNode) -> list[LexborNode]:
    """A cell for each column, so that one which spans two comes twice."""
    cells = []
    for cell in row.iter():
        span = cell.attrs.sget("colspan") if cell.tag in ("td", "th") else "0"
        cells += [cell] * (int(span) if len(span) == 1 and span.isdecimal() else 1)
    return cells
