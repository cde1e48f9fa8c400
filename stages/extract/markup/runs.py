"""Pages on which no element holds a listing: a heading, then its lines, then the next heading."""

from collections import Counter

from selectolax.lexbor import LexborNode

from stages.extract.markup.outline import Box
from stages.extract.markup.statements import WORDY
from stages.extract.markup.survey import Survey, lineage


def wrap_runs(survey: Survey) -> bool:
    """Put an element around each such run, so that it is a card. True if there were any."""
    pieces = survey.outline.pieces
    priced = [pieces[p.at].box for p in survey.prices if p.doubt <= WORDY and p.at < len(pieces)]
    headed = {box: title.tag for title in survey.outline.headings for box in lineage(title)}
    named = {box for box in headed.keys() | survey.links.keys() if box.end > box.start}
    # A price whose nearest link or heading is shared with other prices has no card of its own.
    holders = Counter(
        next((box for box in lineage(start) if box in named), None) for start in priced
    )
    openers: dict[Box | None, list[Box]] = {}
    for box in named:
        if holders[box.parent] > 1 and not survey.prices_in(box):
            openers.setdefault(box.parent, []).append(box)
    runs = [_runs_in(survey, holder, boxes, headed) for holder, boxes in openers.items() if holder]
    for starts in filter(None, runs):
        _wrap(survey, starts)
    return any(runs)


def _runs_in(survey: Survey, holder: Box, boxes: list[Box], headed: dict[Box, str]) -> list[Box]:
    boxes.sort(key=lambda box: box.start)
    headings = [box for box in boxes if box in headed]
    candidates = headings if len(headings) > 1 else boxes
    tag = Counter(headed.get(box, box.tag) for box in candidates).most_common(1)[0][0]
    starts: list[Box] = []
    for box in (box for box in candidates if headed.get(box, box.tag) == tag):
        link = survey.link_of(box)[0]
        if not (starts and link and link == survey.link_of(starts[-1])[0]):
            starts.append(box)
    ends = [*(box.start for box in starts[1:]), holder.end]
    spans = [Box(b.node, b.tag, holder, b.start, end) for b, end in zip(starts, ends, strict=True)]
    homes = sum(
        bool(survey.prices_in(span)) and (survey.has_size(span) or b in survey.links)
        for b, span in zip(starts, spans, strict=True)
    )
    return starts if homes > 1 and 3 * homes >= 2 * len(starts) else []


def _wrap(survey: Survey, starts: list[Box]) -> None:
    opens = {box.node.mem_id for box in starts}
    runs: list[list[LexborNode]] = []
    node: LexborNode | None = starts[0].node
    while node:
        if node.mem_id in opens:
            runs.append([])
        runs[-1].append(node)
        node = node.next
    # The last run has no next heading to end it, and must not take in the pager.
    del runs[-1][max(map(len, runs[:-1])) :]
    for run in runs:
        run[0].insert_before(survey.tree.create_node("article"))
        if wrapper := run[0].prev:
            for node in run:
                wrapper.insert_child(node, move=True)
