"""A part of a page flattened into pieces of text, each knowing how close it is to the last."""

import re
from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser, LexborNode

from stages.extract.documents import MAX_DEPTH, too_deep
from stages.extract.markup.attributes import OLD_PRICE, is_icon, label_of, link_in_script, role_of
from stages.extract.texts import PROSE, WORDS, Text, read_text
from stages.parse.labels import Label

HEADINGS = frozenset(("h1", "h2", "h3", "h4", "h5", "h6"))
_UNREAD = frozenset((
    "-comment", "script", "style", "noscript", "template", "select", "textarea", "iframe", "source",
    "path", "g", "defs", "circle", "rect", "line", "polyline", "polygon", "symbol", "br", "head",
    "text", "desc", "metadata",
))  # fmt: skip
_BY_TAG = {"del": OLD_PRICE, "s": OLD_PRICE, "strike": OLD_PRICE, "address": Label("address")}
_SENTENCE_END = re.compile(r"(?<=\w{4}[.!,;]) (?=\D)")
_FIGURE = re.compile(r"(?<!m)\d")
_LONGEST_PROSE = 3000
_PICTURES = frozenset(("img", "picture"))


@dataclass(slots=True, eq=False)
class Box:
    """An element, and the pieces from `start` up to `end` that lie in it."""

    node: LexborNode
    tag: str
    parent: "Box | None"
    start: int
    end: int = 0
    label: Label | None = None


@dataclass(slots=True, eq=False)
class Piece:
    text: str  # empty for an icon
    reading: Text
    box: Box
    index: int
    closeness: int  # the depth of the element that holds both this piece and the one before
    label: Label | None = None  # from a caption or an icon beside it, or an element around it
    is_heading: bool = False


@dataclass
class Outline:
    country: str | None
    reads_prose: bool = False  # for the sites that state their facts nowhere else
    pieces: list[Piece] = field(default_factory=list)
    labelled: list[Box] = field(default_factory=list)  # inner ones before outer ones
    headings: list[Box] = field(default_factory=list)
    pictures: list[Box] = field(default_factory=list)
    links: list[tuple[Box, str]] = field(default_factory=list)
    data: list[tuple[Box, Label, str]] = field(default_factory=list)  # values of attributes
    _closeness: int = 0

    def add(self, node: LexborNode, parent: Box | None = None, depth: int = 1) -> Box:
        if depth > MAX_DEPTH:
            raise too_deep()
        tag = node.tag or ""
        box = Box(node, tag, parent, len(self.pieces), label=_BY_TAG.get(tag))
        attributes = node.attributes
        for name, value in attributes.items():
            if value:
                self._read_attribute(box, name, value, attributes)
        if tag == "input" and box.label and box.label.field in ("latitude", "longitude"):
            self._add_data(box, box.label, attributes.get("value"))
        for child in node.iter(include_text=True, skip_empty=True):
            if (child_tag := child.tag) == "-text":
                self._add_text(box, child.text_content or "", depth)
            elif child_tag == "title":  # an icon's name, which no visitor reads
                self._read_attribute(box, "title", child.text(strip=True), attributes)
            elif child_tag not in _UNREAD:
                self.add(child, box, depth + 1)
        self._close(box, depth)
        return box

    def _close(self, box: Box, depth: int) -> None:
        if box.label and box.start < len(self.pieces):
            self.labelled.append(box)
        elif box.label and box.tag != "meta":  # empty, so an icon
            self.pieces.append(Piece("", WORDS, box, box.start, self._closeness, box.label))
            self._closeness = depth
        box.end = len(self.pieces)
        self._closeness = min(self._closeness, depth - 1)
        if box.tag in HEADINGS:
            self.headings.append(box)
            for piece in self.pieces[box.start :]:
                piece.is_heading = True
        elif box.tag in _PICTURES:
            self.pictures.append(box)

    def _add_text(self, box: Box, text: str, depth: int) -> None:
        if text := " ".join(text.split()):
            is_split = self.reads_prose and len(text) > PROSE
            for line in (
                (text, *_SENTENCE_END.split(text[:_LONGEST_PROSE])) if is_split else (text,)
            ):
                reading = read_text(line, self.country)
                self.pieces.append(Piece(line, reading, box, len(self.pieces), self._closeness))
                self._closeness = depth

    def _read_attribute(
        self, box: Box, name: str, value: str, attributes: dict[str, str | None]
    ) -> None:
        name = "xlink:href" if name == "href" and box.tag == "use" else name
        kind, data_label = role_of(name, self.country)
        if data_label:
            self._add_data(box, data_label, link_in_script(value) if kind == "script" else value)
        elif kind and (name != "alt" or is_icon(attributes.get("src") or "")):  # not a bath's photo
            label = label_of(name, value, self.country)
            if label and (box.label is None or label.doubt < box.label.doubt):
                box.label = label
            if label and kind == "property":
                self._add_data(box, label, attributes.get("content"))

    def _add_data(self, box: Box, label: Label, value: str | None) -> None:
        if value and label.field == "url":
            self.links.append((box, value))
        elif value:
            self.data.append((box, label, value))


def label_columns(tree: LexborHTMLParser) -> None:
    """Give each cell its column's header, so that a row can be read like any other card."""
    for table in tree.tags("table"):
        rows = [
            [cell for cell in row.iter() if cell.tag in ("td", "th") for _ in range(_span(cell))]
            for section in table.iter()
            for row in section.iter()
        ]
        for header in rows[: 2 if len(rows) == 2 else 1]:  # captions may stand under their figures
            names = [" ".join(cell.text(separator=" ").split())[:39] for cell in header[:30]]
            is_pair = [cell.tag for cell in header] == ["th", "th"]
            is_wide = is_pair or len({cell.mem_id for cell in header}) > 2
            if is_wide and not _FIGURE.search(" ".join(names)):
                for row in (row for row in rows if row is not header and len(row) == len(names)):
                    for cell, name in zip(row, names, strict=True):
                        cell.attrs["data-label"] = name
                break


def _span(cell: LexborNode) -> int:
    columns = cell.attrs.sget("colspan")
    return int(columns) if len(columns) == 1 and columns.isdecimal() else 1
