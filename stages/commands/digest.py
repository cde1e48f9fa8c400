"""After a run, tells each channel the news that it has not been told yet."""

import hashlib
import logging
import os
import sqlite3

import msgspec

from stages.commands.terminal import plain
from stages.sources.database import open_history
from stages.spec.config import Config
from stages.spec.news import Item, News
from stages.spec.settings import Range, Watch

log = logging.getLogger(__name__)

PRINTED = "terminal"
MOST_PER_HEADING = 50


def announce(config: Config) -> None:
    if not config.history.exists():
        return
    news = msgspec.json.decode((config.artifacts / "report/news.json").read_bytes(), type=News)
    with open_history(config.history) as db:
        told = dict(db.execute("SELECT channel, last_event FROM announced"))
        since = told.get(PRINTED, 0)
        # Only a digest of a channel's URL is kept, since the URL holds its password.
        channels = {hashlib.sha256(url.encode()).hexdigest()[:16]: url for url in config.notify}
        for channel in channels.keys() - told.keys():  # a new channel gets no old news
            told[channel] = _mark(db, channel, since)

        if news.last_event > since:
            if text := digest(news.items, since, config.watch):
                print(text, flush=True)
            _mark(db, PRINTED, news.last_event)
        for number, (channel, url) in enumerate(channels.items(), 1):
            # A printed failure reaches cron's mail each day; a channel hears of it once.
            alarms = {f"{channel} {key}": text for key, text in news.alarms.items()}
            alarms = {key: text for key, text in alarms.items() if key not in told}
            if news.last_event <= told[channel] and not alarms:
                continue
            parts = [*map(plain, alarms.values()), digest(news.items, told[channel], config.watch)]
            if (text := "\n\n".join(parts).strip()) and (failure := _send(text, url)):
                log.error("notify[%d]: %s. The next run tries again.", number, failure)
                continue
            for key in (channel, *alarms):
                _mark(db, key, news.last_event)


def digest(items: list[Item], since: int, watch: Watch | None) -> str:
    fresh = [item for item in items if item.event > since and _matches(item, watch or Watch())]
    arrivals = [item for item in fresh if item.change in ("new", "back")]
    sections = {
        "New bargains": [item for item in arrivals if item.bargain],
        "New listings": [item for item in arrivals if watch and not item.bargain],
        "Price cuts": [item for item in fresh if item.change == "price_cut"],
        "Gone": [item for item in fresh if item.change == "gone"],
    }
    return "\n\n".join(_section(title, found) for title, found in sections.items() if found)


def _section(title: str, items: list[Item]) -> str:
    lines = [f"{title} ({len(items)})"]
    for item in sorted(items, key=lambda item: not item.bargain)[:MOST_PER_HEADING]:
        lines += [f"- {plain(item.text)}", *([f"  {plain(item.url)}"] if item.url else [])]
    if len(items) > MOST_PER_HEADING:
        lines.append(f"and {len(items) - MOST_PER_HEADING} more, in changes.csv")
    return "\n".join(lines)


def _matches(item: Item, watch: Watch) -> bool:
    from stages.parse.vocabulary import squeeze  # a run without news need not load it

    bedrooms = watch.bedrooms
    limits = [
        (item.price, watch.price),
        (item.area, watch.area),
        (
            item.bedrooms,
            Range(min=bedrooms, max=bedrooms) if isinstance(bedrooms, int) else bedrooms,
        ),
    ]
    places = watch.neighborhood if isinstance(watch.neighborhood, list) else [watch.neighborhood]
    in_place = not places or squeeze(item.neighborhood or "") in map(squeeze, map(str, places))
    return in_place and all(
        limit == Range() or (value is not None and limit.admits(value)) for value, limit in limits
    )


def _send(text: str, url: str) -> str | None:
    """Returns why the delivery failed, if it did."""
    try:
        from apprise import Apprise, NotifyFormat
    except ImportError:
        return "it needs Apprise: pip install apprise"
    service = Apprise()
    if "${" in (url := os.path.expandvars(url)):
        return "an environment variable that it names is not set"
    if not service.add(url):
        return "Apprise does not know such a URL"
    sent = service.notify(text, title="FairAsk: what changed", body_format=NotifyFormat.TEXT)
    return None if sent else "the digest was not delivered"


def _mark(db: sqlite3.Connection, channel: str, event: int) -> int:
    with db:
        # A history restored from a backup is behind the news, and will use those numbers again.
        newest = "(SELECT coalesce(max(id), 0) FROM events)"
        db.execute(f"REPLACE INTO announced VALUES (?, min(?, {newest}))", (channel, event))
    return event
