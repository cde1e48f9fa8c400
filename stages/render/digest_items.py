"""Words the recent changes for the digest."""

from typing import Any

import pandas as pd

from stages.render.formats import Formats
from stages.render.pages import web_link
from stages.render.wording import VERDICTS, home_names, records
from stages.spec.columns import KEY
from stages.spec.news import FIGURES, Item, News

NEWS_DAYS = 30  # a channel that is down for longer misses the oldest news
ALARM_DAYS = 5
ABOUT_THE_HOME = [
    "row", "id", "url", "title", "address", "neighborhood", "city", "postal_code", "property_type",
    "area", "rooms", "bedrooms", "estimate", "verdict", "home_id", "status",
]  # fmt: skip


def recent_changes(
    changes: pd.DataFrame, valuations: pd.DataFrame, today: str | None
) -> pd.DataFrame:
    """The last weeks' changes, newest first, each with its home as it stands now."""
    recent = changes[changes["date"] >= pd.Timestamp(today) - pd.Timedelta(days=NEWS_DAYS)]
    tracked = valuations.loc[valuations["presence"].notna(), KEY + ABOUT_THE_HOME]
    joined = recent.drop(columns=["url", "home_id"]).merge(tracked, on=KEY)
    on_offer = joined["status"].fillna("active").eq("active")
    joined = joined[on_offer | joined["change"].eq("gone")]
    # Of a home's listings only one is ranked, and the change may be on another.
    bargains = valuations["home_id"][valuations["bargain_rank"].notna()]
    is_bargain = joined["home_id"].isin(bargains) & joined["verdict"].eq("below")
    return joined.assign(bargain=is_bargain).iloc[::-1]


def news(
    recent: pd.DataFrame,
    valuations: pd.DataFrame,
    last_event: int,
    sources: list[dict[str, Any]],
    formats: Formats,
) -> News:
    homes = records(recent.assign(name=home_names(recent)).iloc[::-1])
    alarms = {
        f"{one['label']} {one['last_good']}": f"{one['label']} has been failing for "
        f"{one['age_days']} days. The report says why."
        for one in sources
        if one["failure"] and (one["age_days"] or 0) >= ALARM_DAYS
    }
    tracked = valuations.loc[valuations["presence"].notna(), [*FIGURES, "neighborhood"]]
    stated = [name for name in FIGURES if tracked[name].notna().any()]
    places = sorted(tracked["neighborhood"].dropna().unique())
    return News(last_event, [_item(home, formats) for home in homes], alarms, stated, places)


def _item(home: dict[str, Any], f: Formats) -> Item:
    change, old_price = home["change"], home["old_price"]
    price = old_price if change == "gone" else home["new_price"]
    text = ", ".join([home["name"], *([f.area(home["area"])] if home["area"] else [])])
    text += f": {f.money(price) if price else 'no price'}"
    if change in ("price_cut", "price_rise"):
        text += (
            f", was {f.money(old_price)} ({f.percent(100 * (price / old_price - 1), signed=True)})"
        )
    if change != "gone":
        text += f"; estimate {f.estimate(home['estimate'])}"
        text += f", {VERDICTS[home['verdict']]}" if home["verdict"] else ""
    filters = {name: home[name] for name in ("area", "rooms", "bedrooms", "neighborhood")}
    return Item(
        home["event"], change, text, home["bargain"], web_link(home["url"]), price, **filters
    )
