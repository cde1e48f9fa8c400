"""Pages on which no element holds a listing: a heading, then its lines, then the next heading."""

from collections import Counter, defaultdict

from selectolax.lexbor import LexborHTMLParser, LexborNode

from stages.extract.markup.candidates import IN_PROSE
from stages.extract.markup.outline import Element
from stages.extract.markup.page_index import PageIndex


def run_openers(index: PageIndex) -> list[Element]:
    """The heading or link that opens each listing, if the page is laid out so."""
    heading_tags = {one: title.tag for title in index.outline.headings for one in title.lineage()}
    named = {element for element in heading_tags.keys() | index.links.keys() if element.length}
    # A price whose nearest link or heading is shared with other prices has no card of its own.
    prices_held = Counter(
        next((element for element in price.element.lineage() if element in named), None)
        for price in index.prices
        if price.penalty <= IN_PROSE
    )
    children = defaultdict(list)
    for element in sorted(named, key=lambda element: element.start):
        if element.parent and prices_held[element.parent] > 1 and not index.prices_in(element):
            children[element.parent].append(element)
    found = (_openers_in(index, parent, own, heading_tags) for parent, own in children.items())
    return [opener for openers in found for opener in openers]


def _openers_in(
    index: PageIndex, parent: Element, children: list[Element], heading_tags: dict[Element, str]
) -> list[Element]:
    headings = [child for child in children if child in heading_tags]
    tags = {one: heading_tags.get(one, one.tag) for one in (headings[1:] and headings) or children}
    usual_tag = Counter(tags.values()).most_common(1)[0][0]
    openers: list[Element] = []
    for child in (child for child, tag in tags.items() if tag == usual_tag):
        link = index.link_of(child)[0]
        if not (openers and link and link == index.link_of(openers[-1])[0]):
            openers.append(child)
    homes = 0
    for opener, end in zip(openers, [*(one.start for one in openers[1:]), parent.end], strict=True):
        run = Element(opener.node, opener.tag, parent, opener.start, end)
        homes += bool(index.prices_in(run)) and (index.has_size(run) or opener in index.links)
    return openers if homes > 1 and homes >= 2 / 3 * len(openers) else []


def wrap_runs(tree: LexborHTMLParser, openers: list[LexborNode]) -> list[LexborNode]:
    """Put an element around each opener and what follows it, and give those elements."""
    opening = {opener.mem_id for opener in openers}
    runs, longest = [], 0
    for opener in openers:
        run, node = [opener], opener.next
        while node and node.mem_id not in opening:
            run.append(node)
            node = node.next
        longest = max(longest, len(run)) if node else longest
        # The last run has no next opener to end it, and must not take in the pager.
        runs.append(run[: longest or None])
    wrappers = []
    for run in runs:
        run[0].insert_before(tree.create_node("article"))
        if wrapper := run[0].prev:
            wrappers.append(wrapper)
            for member in run:
                wrapper.insert_child(member, move=True)
    return wrappers
