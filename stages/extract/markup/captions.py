"""Which text nodes belong together: a number and its unit, a value and its caption or icon."""

from itertools import groupby, pairwise

from stages.extract.markup.outline import Outline, TextNode
from stages.extract.text_runs import PLAIN_WORDS, read_run
from stages.parse.field_names import AREAS, COUNTS, GUESS, NOT_PRICES, PRICES, VAGUE, Label

MONEY = frozenset((*PRICES, *NOT_PRICES))
NUMERIC = frozenset((*MONEY, *AREAS, *COUNTS, "year_built", "latitude", "longitude"))
_USUALLY_BEFORE = frozenset((*NOT_PRICES, "lot_area", "other_area"))  # their values
_ALSO_AMENITIES = ("other_area", "parking")  # "Balcony" need not caption the figure beside it
_FEW_NODES = 3  # an element with more is a section, and its class says little about each
_LONGEST_FIGURE = 60  # characters


def label_nodes(outline: Outline) -> list[TextNode]:
    """The outline's text nodes, with split figures made whole and each value given its label.

    A written caption is the best label, then an attribute of an element around it, then an icon.
    """
    nodes = _join_fragments(_without_header_rows(outline.nodes), outline.country)
    for at, node in enumerate(nodes):
        if node.run.caption and not node.label:  # in "Type: Garage" the last is no caption
            _pair(nodes, at, node.run.caption)
    for element in outline.labelled:
        label = element.label
        if label and label.field in NUMERIC and element.length <= _FEW_NODES:
            for node in outline.nodes_in(element):
                may_relabel = node.label is None or label.field == "old_price"
                if may_relabel and node.run.figures and _fits(label, node):
                    node.label = label
    for at, node in enumerate(nodes):
        if node.label and not node.text:
            _pair(nodes, at, node.label._replace(penalty=GUESS))
    return nodes


def _without_header_rows(nodes: list[TextNode]) -> list[TextNode]:
    """Site builders write "Bed" "Bath" "sqft" and then "3" "2" "1,200", with no table."""
    groups = [list(group) for _, group in groupby(nodes, lambda node: node.run.is_number)]
    headers = set()
    for words, numbers in pairwise(groups):
        above = words[-len(numbers) :]
        known = sum(node.run.caption is not None for node in above)
        if len(above) == len(numbers) and known > max(2, len(above) - 2):
            for header, number in zip(above, numbers, strict=True):
                number.label = header.run.caption
                headers.add(header.index)
    return [node for node in nodes if node.index not in headers]


def _join_fragments(nodes: list[TextNode], country: str | None) -> list[TextNode]:
    """Move each fragment of a figure, such as its unit, into the figure's first node."""
    whole = nodes[:1]
    for at, node in enumerate(nodes[1:], 1):
        last, following = whole[-1], nodes[at + 1 : at + 2]
        is_open_end = node.text == "+" and _is_open_end(last, node, following)
        if is_open_end or (len(last.text) < _LONGEST_FIGURE and _continues(last, node, following)):
            text = f"{last.text}+" if is_open_end else f"{last.text} {node.text}"
            run = read_run(text, country)
            if run.figures or run.attaches_to:
                is_dash = node.run.attaches_to == "both" and not is_open_end
                last.text, last.run = text, run._replace(attaches_to="next") if is_dash else run
                node.text, node.run = "", PLAIN_WORDS
                continue
        whole.append(node)
    return whole


def _is_open_end(last: TextNode, plus: TextNode, following: list[TextNode]) -> bool:
    """As in "$3,515" "+", when nothing follows that could be added."""
    addends = (node for node in following if node.shared_depth >= plus.shared_depth)
    return _kind(last) == "price" and all(node.run.attaches_to == "previous" for node in addends)


def _continues(last: TextNode, node: TextNode, following: list[TextNode]) -> bool:
    attaches_to = node.run.attaches_to
    if last.run.attaches_to in ("next", "either"):
        return attaches_to == "either" or node.text[:1].isdecimal() or _kind(node) == "price"
    if attaches_to in ("", "next") or not last.run.is_terse:
        return False
    next_figure = next((one for one in following if one.run.figures), None)
    if attaches_to == "both":  # the dash of a range
        is_between = next_figure is not None and next_figure.shared_depth == node.shared_depth
        kinds = {_kind(one) for one in (last, *following)} - {None}
        return is_between and kinds in ({"price"}, {"area"}, set())
    if next_figure and next_figure.text[0].isdecimal():  # the unit may belong to that number
        is_longer = attaches_to == "either" and len(next_figure.text) >= len(last.text)
        is_as_close = next_figure.shared_depth == node.shared_depth
        if next_figure.shared_depth > node.shared_depth or (is_as_close and is_longer):
            return False
    return attaches_to == "previous" or last.run.is_number


def _kind(node: TextNode) -> str | None:
    """The field of its first figure: None for a bare number, and "" if it has no figure."""
    return node.run.figures[0].field if node.run.figures else ""


def _fits(label: Label, node: TextNode) -> bool:
    """Whether the node could be the value of this label."""
    run, field, kind = node.run, label.field, _kind(node)
    if field not in NUMERIC:
        is_caption = run.caption and run.caption.penalty < VAGUE and not run.badges
        return bool(node.text) and not is_caption
    if kind == "":
        return field in PRICES and any(name == "on_request" for name, _ in run.badges)
    if kind is None:
        return run.is_number or label.penalty < VAGUE
    family = MONEY if kind in MONEY else AREAS if kind in AREAS else (kind,)
    is_about_garage = field == "parking" and kind not in COUNTS  # its price or its size
    return field in family or is_about_garage


def _pair(nodes: list[TextNode], at: int, label: Label) -> None:
    """Give a caption or an icon to the neighbour that shares the deepest element with it."""
    caption = nodes[at]
    before, after = _shared_depth(nodes, at), _shared_depth(nodes, at + 1)
    leads = caption.text.endswith(":") or (caption.element.tag in ("dt", "th") and after >= before)
    if leads or before != after:
        sides = [1 if leads or after > before else -1]
    else:
        sides = [1, -1] if label.field in _USUALLY_BEFORE or not caption.text else [-1, 1]
    for side in sides:
        value = nodes[at + side] if 0 <= at + side < len(nodes) else caption
        if value is caption or value.label or not _fits(label, value):
            continue
        with_caption = after if side == 1 else before
        with_other_side = _shared_depth(nodes, at + 2 if side == 1 else at - 1)
        is_nearest = len(sides) == 1 and with_caption > with_other_side
        if leads or is_nearest:
            is_credible = side == 1 or _may_follow_its_value(label, caption, value)
        else:
            is_explicit = side == 1 and bool(caption.text or _kind(value))
            is_close = with_caption >= with_other_side or is_explicit
            is_credible = is_close and _may_pair_in_a_row(label, caption, value)
        if is_credible:
            value.label, value.caption = label, caption
            return


def _may_follow_its_value(label: Label, caption: TextNode, value: TextNode) -> bool:
    """In a list of two features, "85 m²" and "Balcony" are neighbours and nothing more."""
    if label.field not in NUMERIC:
        return label.field in ("property_type", "id") and label.penalty < VAGUE
    is_doubtful = label.penalty >= GUESS or label.field in _ALSO_AMENITIES
    return not caption.text or _kind(value) is None or not is_doubtful


def _may_pair_in_a_row(label: Label, caption: TextNode, value: TextNode) -> bool:
    """With no element around the two, only a plain figure and a plain name make a pair."""
    if not caption.text:
        return caption.index < value.index
    if label.field not in NUMERIC or label.penalty >= GUESS:
        return False
    if _kind(value) is None:
        return value.run.is_number or label.field == "floor"  # "2/4"
    return label.field not in _ALSO_AMENITIES


def _shared_depth(nodes: list[TextNode], at: int) -> int:
    return nodes[at].shared_depth if 0 < at < len(nodes) else -1
