"""After a run, tells each channel the news that it has not been told yet."""

import hashlib
import logging
import os
import sqlite3
from collections.abc import Iterator

import msgspec

from stages.commands.terminal import plain
from stages.history.database import open_history
from stages.spec.config import Config
from stages.spec.errors import likeliest
from stages.spec.news import Item, News
from stages.spec.settings import Watch

log = logging.getLogger(__name__)

PRINTED = "terminal"
MOST_PER_HEADING = 50


def announce(config: Config) -> None:
    if not config.history.exists():
        return
    news = msgspec.json.decode((config.artifacts / "report/news.json").read_bytes(), type=News)
    for doubt in _never_met(config.watch, news) if config.watch and news.stated else ():
        log.warning("watch: %s.", doubt)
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
    places = watch.places()
    in_place = not places or _place_key(item.neighborhood or "") in map(_place_key, places)
    return in_place and all(
        getattr(item, name) is not None and bounds.admits(getattr(item, name))
        for name, bounds in watch.bounds().items()
    )


def _never_met(watch: Watch, news: News) -> Iterator[str]:
    for name in watch.bounds():
        if name not in news.stated:
            stated = ", ".join(news.stated)
            yield f"no listing states {name}, so none will match. They state {stated}"
    known = {_place_key(name): name for name in news.neighborhoods} if watch.places() else {}
    for place in watch.places():
        if _place_key(place) not in known:
            meant = likeliest(_place_key(place), known)
            hint = f". It may be spelled '{known[meant]}'" if meant else ""
            yield f"no listing so far has the neighborhood '{place}'{hint}"


def _place_key(name: str) -> str:
    from stages.parse.vocabulary import squeeze  # most runs compare no places, and need not load it

    return squeeze(name)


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
