"""Bytes to a tree, within limits. JSON and XML both become plain dicts and lists."""

import json
import re
from collections import Counter
from typing import Any, NoReturn
from xml.parsers import expat

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser
from w3lib.encoding import html_to_unicode

from stages.spec.errors import SourceError

JsonObject = dict[str, Any]  # an object of parsed JSON, or an element of XML

MAX_BYTES = 100_000_000  # a feed of a whole stock
MAX_HTML_BYTES = 20_000_000
MAX_HTML_TAGS = 400_000
MAX_DEPTH = 400
XML_TEXT = "#text"  # the key for the text of an element that also has attributes or children

_GUARD = r"(?:\{\}&&|\)\]\}',?|while ?\(1\);|for ?\(;;\);)?"  # stops a reply being run as a script
_JSON_START = re.compile(_GUARD + r"\s*(?:\{\s*[\"}]|\[\s*[\[\]{\"])")
_XML_START = re.compile(r"\s*<(?:\?xml|!DOCTYPE\s+(?!html))", re.IGNORECASE)
_FIRST_TAG = re.compile(r"<([A-Za-z_][\w:.-]*)")
_HTML_TAG = re.compile(
    r"<(?:!doctype html|(?:html|body|div|span|a|p|li|table|script|h[1-6])[\s>])", re.IGNORECASE
)
_TAG = re.compile(r"<(/?)([a-z][a-z0-9-]*+)([^<>]*+)>")
_STYLES = (
    "b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u",
)  # fmt: skip
# The look ahead makes this five times quicker.
_STYLING = re.compile(
    rf"<(?=[bcefinstuBCEFINSTU][\s/imotIMOT])(?i:{'|'.join(_STYLES)})[\s/][^<>]*+"
)
_RAW_TEXT = re.compile(r"<(script|style)\b.*?(?:</\1|\Z)", re.DOTALL)
_CLOSE_THEMSELVES = re.compile(
    "area|base|br|col|dd|dt|embed|hr|img|input|li|link|meta|option|p|param|source|t[dhr]|track|wbr"
)
_FEW_STYLES = 10  # open styling tags; so few are copied quickly
_FEW_TAGS = 20_000  # so few are parsed quickly however they nest


def decode(body: bytes | str, content_type: str | None) -> str:
    if len(body) > MAX_BYTES:
        raise SourceError(f"The document is larger than the limit of {MAX_BYTES // 10**6} MB.")
    if isinstance(body, str):
        return body.removeprefix("\ufeff")
    return html_to_unicode(content_type, body)[1]


def format_of(text: str) -> str:
    """'JSON', 'XML' or 'HTML', by content: servers and file names often say the wrong one."""
    if _JSON_START.match(text):
        return "JSON"
    root = _FIRST_TAG.search(text, 0, 2000)
    if root is None or root[1].lower() == "html":
        return "HTML"
    if _XML_START.match(text):
        return "XML"
    is_one_element = text.rstrip().endswith(f"</{root[1]}>")
    return "XML" if is_one_element and not _HTML_TAG.search(text, 0, 2000) else "HTML"


def too_deep() -> SourceError:
    return SourceError(f"The document is nested deeper than the limit of {MAX_DEPTH} levels.")


def parse_html(text: str) -> LexborHTMLParser:
    tags = text.count("<")
    if len(text) > MAX_HTML_BYTES or tags > MAX_HTML_TAGS:
        raise SourceError(
            f"The page is past the limit of {MAX_HTML_BYTES // 10**6} MB or {MAX_HTML_TAGS:,} "
            "tags. Ask the site for fewer results a page."
        )
    if tags > _FEW_TAGS or len(set(_STYLING.findall(text))) * tags > MAX_HTML_TAGS:
        found = _TAG.findall(_RAW_TEXT.sub("", text.lower()))
        _refuse_deep_markup(found)
        _refuse_open_styling(found)
    # React leaves an empty comment wherever it fills in a value. That and <sup> split a figure.
    whole = text.replace("<!-- -->", "").replace("<sup>2</sup>", "²")
    tree = LexborHTMLParser(whole, options=LexborDocumentOptions.WO_EVENTS)
    if tree.css_first("tbody") and "<tbody" not in text and "<TBODY" not in text:
        tree.unwrap_tags(["tbody"])  # the parser added them, and `table > tr` must still match
    return tree


def _refuse_deep_markup(tags: list[tuple[str, str, str]]) -> None:
    """Runs before parsing, because the parser's time grows with the square of the depth."""
    stack: list[str] = []
    open_tags: Counter[str] = Counter()
    for closing, name, _ in tags:
        if closing:
            while open_tags[name]:
                open_tags[last := stack.pop()] -= 1
                if last == name:
                    break
        elif not _CLOSE_THEMSELVES.fullmatch(name):
            stack.append(name)
            open_tags[name] += 1
            # This count is rough: sloppy pages leave tags open that the parser will close.
            if len(stack) > 5 * MAX_DEPTH:
                raise too_deep()


def _refuse_open_styling(tags: list[tuple[str, str, str]]) -> None:
    """The parser copies each distinct `<b ...>` or `<font ...>` left open into later blocks."""
    unclosed: dict[str, dict[str, None]] = {}
    copies = 0
    for closing, name, attributes in tags:
        if closing and unclosed.get(name):
            unclosed[name].popitem()
        elif not closing and name in _STYLES:
            unclosed.setdefault(name, {})[attributes] = None
        elif (count := sum(map(len, unclosed.values()))) > _FEW_STYLES:
            copies += count
    if copies > 2 * MAX_HTML_TAGS:
        raise SourceError(
            f"The page leaves so many tags open that it grows past the limit of {MAX_HTML_TAGS:,}."
        )


def parse_json(text: str) -> Any:
    try:
        return json.loads(re.sub(f"^{_GUARD}", "", text, count=1), strict=False)
    except RecursionError:
        raise too_deep() from None
    except ValueError as error:
        raise SourceError(f"The JSON is malformed or cut short: {error}.") from None


def parse_xml(text: str) -> JsonObject:
    """Elements and attributes become keys, and a repeated element a list."""
    stack: list[tuple[JsonObject, list[str]]] = [({}, [])]

    def start(_name: str, attributes: dict[str, str]) -> None:
        if len(stack) > MAX_DEPTH:
            raise too_deep()
        stack.append((attributes, []))

    def end(name: str) -> None:
        fields, texts = stack.pop()
        content = "".join(texts).strip()
        if fields and content:
            fields[XML_TEXT] = content
        _add_child(stack[-1][0], name.rpartition(":")[2], fields or content)

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = start
    parser.EndElementHandler = end
    parser.CharacterDataHandler = lambda data: stack[-1][1].append(data)
    parser.EntityDeclHandler = _refuse_entity
    try:
        parser.Parse(text.lstrip(), True)
    except (expat.ExpatError, UnicodeError) as error:
        raise SourceError(f"The XML is malformed or cut short: {error}.") from None
    return stack[0][0]


def _add_child(parent: JsonObject, name: str, child: Any) -> None:
    if name not in parent:
        parent[name] = child
    elif isinstance(parent[name], list):
        parent[name].append(child)
    else:
        parent[name] = [parent[name], child]


def _refuse_entity(name: str, *_definition: object) -> NoReturn:
    raise SourceError(
        f"The XML declares an entity ('{name[:40]}'). Entities are never expanded, because they "
        "can exhaust memory or read local files. Ask for a feed without them."
    )
