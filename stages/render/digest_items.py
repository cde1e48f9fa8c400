"""Selects the recent changes that match the `watch`, and words them for the digest."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from stages.parse.vocabulary import match_key
from stages.render.formats import Formats
from stages.render.metrics import SourceFigures
from stages.render.templating import web_link
from stages.render.wording import VERDICTS, home_names, records
from stages.spec.columns import KEY
from stages.spec.errors import likeliest
from stages.spec.news import FIGURES, Item, News
from stages.spec.settings import Watch

NEWS_DAYS = 30  # a channel that is down for longer misses the oldest news
ALARM_DAYS = 5  # a source must fail for this long, so that a weekend's outage raises no alarm
LEAVING = ("gone", "sold", "reserved")
HOME_COLUMNS = [
    "row", "id", "url", "title", "address", "neighborhood", "city", "postal_code", "property_type",
    "estimate", "verdict", "home_id", "status", *FIGURES,
]  # fmt: skip


def watch_matches(homes: pd.DataFrame, watch: Watch) -> pd.Series:
    """For each home "match", "possible" if it lacks a watched field, or missing if it fails."""
    tests = _watch_tests(homes, watch)
    matches = pd.Series("match", homes.index, "str").mask(tests.isna().any(axis=1), "possible")
    return matches.where(tests.fillna(True).all(axis=1))


def _watch_tests(homes: pd.DataFrame, watch: Watch) -> pd.DataFrame:
    """A column for each watched field: whether the home passes, or missing if it does not say."""
    tests = pd.DataFrame(index=homes.index)
    for name, bounds in watch.bounds().items():
        values = homes.get(name, pd.Series(index=homes.index, dtype="float64"))
        tests[name] = values.map(bounds.admits, na_action="ignore").astype("boolean")
    if wanted := {match_key(place) for place in watch.places()}:
        places = homes["neighborhood"].map(match_key, na_action="ignore")
        tests["neighborhood"] = places.isin(wanted).astype("boolean").mask(places.isna())
    return tests


def recent_changes(
    changes: pd.DataFrame, valuations: pd.DataFrame, today: str | None
) -> pd.DataFrame:
    """The last weeks' changes, newest first, each with its home as it stands now."""
    recent = changes[changes["date"] >= pd.Timestamp(today) - pd.Timedelta(days=NEWS_DAYS)]
    homes = valuations[valuations["presence"].notna()].reindex(columns=KEY + HOME_COLUMNS)
    joined = recent.drop(columns=["url", "home_id"]).merge(homes, on=KEY)
    on_offer = joined["status"].fillna("active").eq("active")
    joined = joined[on_offer | joined["change"].isin(LEAVING)]
    # Only one of a home's listings is ranked, and the change may be on another.
    bargains = valuations["home_id"][valuations["bargain_rank"].notna()]
    is_bargain = joined["home_id"].isin(bargains) & joined["verdict"].eq("below")
    return joined.assign(bargain=is_bargain & ~joined["change"].isin(LEAVING)).iloc[::-1]


def news(
    changes: pd.DataFrame,
    valuations: pd.DataFrame,
    today: str | None,
    sources: list[SourceFigures],
    watch: Watch | None,
    formats: Formats,
) -> News:
    watch = watch or Watch()
    recent = recent_changes(changes, valuations, today).iloc[::-1]
    recent["price"] = recent["new_price"].fillna(recent["old_price"])  # as of the change
    recent = recent[watch_matches(recent, watch).notna()]
    homes = records(recent.assign(name=home_names(recent)))
    watched = list(_watch_tests(recent, watch))
    alarms = {
        f"{source.label} {source.last_good}": f"{source.label} has been failing for "
        f"{source.age_days} days. The report says why."
        for source in sources
        if source.failure and (source.age_days or 0) >= ALARM_DAYS
    }
    return News(
        last_event=int(changes["event"].to_numpy().max(initial=0)),
        items=[_item(home, watched, formats) for home in homes],
        alarms=alarms,
        watch_warnings=list(_watch_warnings(valuations[valuations["presence"].notna()], watch)),
    )


def _item(home: dict[str, Any], watched: list[str], formats: Formats) -> Item:
    change, price, estimate = home["change"], home["price"], home["estimate"]
    text = f"{home['name']}, {formats.area(home['area'])}" if home["area"] else home["name"]
    text += f": {formats.money(price) if price else 'no price'}"
    discount = 1 - price / estimate if price and estimate else 0
    if change in ("price_cut", "price_rise"):
        discount = 1 - price / home["old_price"]
        step = formats.percent(-100 * discount, signed=True)
        text += f", was {formats.money(home['old_price'])} ({step})"
    if change not in LEAVING and estimate:
        text += f"; estimate {formats.estimate(estimate)}"
        text += f", {VERDICTS[home['verdict']]}" if home["verdict"] else ""
    for name in ("gross_yield", "net_yield"):
        if name in watched and home[name] is not None:
            text += f"; {name.replace('_', ' ')} {formats.percent(100 * home[name], 1)}"
    return Item(
        event=home["event"],
        change=change,
        text=text,
        url=web_link(home["url"]),
        bargain=home["bargain"],
        discount=0 if home["verdict"] == "suspect" else discount,  # or a typo would rank first
        unstated=[name for name in watched if home[name] is None],
    )


def _watch_warnings(homes: pd.DataFrame, watch: Watch) -> Iterator[str]:
    """The filters that no listing so far could meet."""
    if homes.empty:
        return
    for name, passes in _watch_tests(homes, watch).items():
        if passes.isna().all():
            yield f"no listing states {name}, so every match is only a possible one"
    known = {match_key(name): name for name in homes["neighborhood"].dropna().unique()}
    for place in watch.places():
        if known and match_key(place) not in known:
            meant = likeliest(match_key(place), known)
            hint = f". It may be spelled '{known[meant]}'" if meant else ""
            yield f"no listing so far has the neighborhood '{place}'{hint}"
