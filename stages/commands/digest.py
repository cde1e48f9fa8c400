"""Writes the digest: the few changes that are most worth a look, and a count of the rest."""

from collections import Counter
from collections.abc import Iterator
from urllib.parse import quote

from stages.commands.terminal import plain
from stages.spec.news import Item

MAX_SHOWN = 5  # homes, which is about one screen of a phone
MAX_SHOWN_WITH_WATCH = 20  # the user has already said that these homes matter

NEW_BARGAINS = "New bargains"
# The heading of each change in changes.csv, in the order of their interest to a buyer.
HEADINGS = {
    "new": "New listings",
    "price_cut": "Price cuts",
    "back": "Back on offer",
    "back_on_offer": "Back on offer",
    "reserved": "Reserved",
    "sold": "Sold",
    "gone": "Gone",
    "price_rise": "Price rises",
}
ORDER = list(dict.fromkeys([NEW_BARGAINS, *HEADINGS.values()]))
# These stay as they are in a link. Others, such as @ and brackets, could be read as chat markup.
URL_PUNCTUATION = ":/?#&=%+,;$!"


def digests(items: list[Item], has_watch: bool) -> Iterator[str]:
    """The digest, then ever shorter ones down to the counts alone. Nothing if there is no news."""
    # Ordinary new listings and price rises happen daily, so they alone trigger no digest.
    only_counted = {"Price rises"} if has_watch else {"Price rises", "New listings"}
    notable = sorted((item for item in items if _heading(item) not in only_counted), key=_rank)
    if not notable:
        return
    counts = Counter(map(_heading, items))
    most = min(len(notable), MAX_SHOWN_WITH_WATCH if has_watch else MAX_SHOWN)
    for shown in range(most, -1, -1):
        yield _write(notable[:shown], counts)


def _heading(item: Item) -> str:
    is_arrival = item.change in ("new", "back", "back_on_offer")
    return NEW_BARGAINS if is_arrival and item.bargain else HEADINGS[item.change]


def _rank(item: Item) -> tuple[bool, int, bool, float]:
    """Bargains first, then by heading, sure matches before possible ones, and by discount."""
    return not item.bargain, ORDER.index(_heading(item)), bool(item.unstated), -item.discount


def _write(shown: list[Item], counts: Counter[str]) -> str:
    paragraphs, not_shown = [], []
    for heading in filter(counts.get, ORDER):
        title = f"{heading} ({counts[heading]})"
        entries = [_entry(item) for item in shown if _heading(item) == heading]
        if not entries:
            not_shown.append(title)
            continue
        if len(entries) < counts[heading]:
            entries.append(f"and {counts[heading] - len(entries)} more")
        paragraphs.append("\n".join([title, *entries]))
    if not_shown:
        paragraphs.append(f"{'Also: ' if shown else ''}{', '.join(not_shown)}.")
    if len(shown) < counts.total():
        paragraphs[-1] += "\nThe report lists every change."
    return "\n\n".join(paragraphs)


def _entry(item: Item) -> str:
    entry = f"- {plain(item.text)}"
    if item.unstated:
        entry += f" (possible match: {', '.join(item.unstated).replace('_', ' ')} not stated)"
    if item.url:
        entry += f"\n  {quote(item.url, safe=URL_PUNCTUATION)}"
    return entry
