"""Prints the digest, and sends it or a run's failure to each `notify` channel."""

import hashlib
import logging
import os
import re
import sqlite3

import msgspec

from stages.commands.digest import digests
from stages.commands.terminal import plain, plain_lines
from stages.history.database import open_history
from stages.spec.config import Config
from stages.spec.news import News
from stages.spec.secrets import PLACEHOLDER, without_queries

log = logging.getLogger(__name__)

TERMINAL = "terminal"  # its name among the channels in the history
MAX_FAILURE_LENGTH = 500  # characters; enough for the cause and the fix
TITLE_MARGIN = 20  # bytes that a service may add around the title
# Apprise escapes text for the services that it knows to take HTML or Markdown. Discord, Mattermost
# and others get it as plain text, and still read mentions and markup in it. Backslashes would show
# on the rest, so these signs are replaced by their full-width forms, which no service interprets.
MARKUP = re.compile(r"[@\[\]<>*~`|\\]|\b_+|_+\b|#(?=#* )")
FULL_WIDTH_OFFSET = ord("＠") - ord("@")
LINK_LINE = re.compile(r"  https?://[^\s@\[\]<>*`|]+")


def announce(config: Config) -> None:
    if not config.history.exists():
        return
    news = msgspec.json.decode((config.artifacts / "report/news.json").read_bytes(), type=News)
    for warning in news.watch_warnings:
        log.warning("watch: %s.", warning)
    with open_history(config.history) as db:
        announced = dict(db.execute("SELECT channel, last_event FROM announced"))
        last_printed = announced.get(TERMINAL, 0)
        # A channel is stored as a hash of its URL, since the URL holds its password.
        channels = {hashlib.sha256(url.encode()).hexdigest()[:16]: url for url in config.notify}
        for channel in channels.keys() - announced.keys():  # a new channel gets no old news
            _mark_announced(db, channel, last_printed)
            announced[channel] = last_printed

        if news.last_event > last_printed:
            if versions := _digests_since(last_printed, news, config):
                print(versions[0], flush=True)
            _mark_announced(db, TERMINAL, news.last_event)
        for number, (channel, url) in enumerate(channels.items(), 1):
            # A channel hears of a source's outage once. The terminal hears of it on every run.
            alarms = {f"{channel} {outage}": text for outage, text in news.alarms.items()}
            alarms = {key: plain(text) for key, text in alarms.items() if key not in announced}
            if news.last_event <= announced[channel] and not alarms:
                continue
            versions = _digests_since(announced[channel], news, config) or [""]
            versions = ["\n\n".join([*alarms.values(), text]).strip() for text in versions]
            if versions[0] and (failure := send(url, "FairAsk: what changed", versions)):
                log.error("notify[%d]: %s. The next run tries again.", number, failure)
                continue
            for key in (channel, *alarms):
                _mark_announced(db, key, news.last_event)


def _digests_since(event: int, news: News, config: Config) -> list[str]:
    fresh = [item for item in news.items if item.event > event]
    return list(digests(fresh, has_watch=config.watch is not None))


def announce_failure(config: Config, cause: str) -> None:
    """Send the cause without reading the history or the artifacts, which may be what failed."""
    cause = plain_lines(without_queries(cause))[:MAX_FAILURE_LENGTH]
    versions = [f"{config.folder.name}: {cause}", "Run it by hand to see why."]
    for number, url in enumerate(config.notify, 1):
        if failure := send(url, "FairAsk: the run failed", versions):
            log.error("notify[%d]: %s.", number, failure)


def send(url: str, title: str, versions: list[str]) -> str | None:
    """Send the first version that fits the service. Returns why the delivery failed, if it did."""
    try:
        from apprise import Apprise, NotifyFormat, OverflowMode
        from apprise.conversion import convert_between
    except ImportError:
        return "it needs Apprise: pip install apprise"
    url = os.path.expandvars(url)
    if unset := PLACEHOLDER.search(url):
        return f"the environment variable {unset[1]} is not set"
    service = Apprise.instantiate(url)
    if service is None:
        return "Apprise does not know such a URL"
    room = service.body_maxlen - len(title) - TITLE_MARGIN
    service_format = service.resolve_format(NotifyFormat.TEXT)
    for text in map(_without_markup, versions):
        # Measured as Apprise will escape it, and in bytes, which some services count.
        if len(convert_between(NotifyFormat.TEXT, service_format, text).encode()) <= room:
            break
    if service.overflow_mode == OverflowMode.UPSTREAM:  # the default, which ignores the limit
        service.overflow_mode = OverflowMode.SPLIT  # in case even the shortest is too long
    sent = Apprise(service).notify(text, title=title, body_format=NotifyFormat.TEXT)
    return None if sent else "the message was not delivered"


def _without_markup(text: str) -> str:
    """Replace chat markup, except in a home's link, which the digest has percent-encoded."""

    def full_width(signs: re.Match[str]) -> str:
        return "".join(chr(ord(sign) + FULL_WIDTH_OFFSET) for sign in signs[0])

    return "\n".join(
        line if LINK_LINE.fullmatch(line) else MARKUP.sub(full_width, line)
        for line in text.split("\n")
    )


def _mark_announced(db: sqlite3.Connection, channel: str, event: int) -> None:
    with db:
        # Never store a number above the history's newest event. A history restored from a backup
        # will use the higher numbers again, and those events must still be announced.
        newest = "(SELECT coalesce(max(id), 0) FROM events)"
        db.execute(f"REPLACE INTO announced VALUES (?, min(?, {newest}))", (channel, event))
