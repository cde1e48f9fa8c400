"""Whether each listing can still be bought today, and how long its home has been on the market."""

import pandas as pd

from stages.models.valuation.negotiation import is_outdated
from stages.spec.columns import KEY

ON_OFFER = "on offer"
# Days on the market run on between reads, but not past the end of an archive of exports.
ASSUMED_LISTED = pd.Timedelta(days=14)
AVAILABILITY_BY_STATUS = {"pending": "reserved", "sold": "sold", "withdrawn": "withdrawn"}


def listing_status(
    listings: pd.DataFrame, spells: pd.DataFrame, seen: pd.DataFrame, today: str | None
) -> pd.DataFrame:
    """A row for each listing. Only `availability` is filled for a source without a history.

    `presence` says whether its source still shows it: listed, unconfirmed or gone.
    `availability` is on offer, reserved, sold, withdrawn, unconfirmed or gone.
    """
    status = _from_history(listings, spells, seen, today).reindex(listings.index)
    return status.assign(availability=_availability(listings, status))


def _from_history(
    listings: pd.DataFrame, spells: pd.DataFrame, seen: pd.DataFrame, today: str | None
) -> pd.DataFrame:
    rows = listings.loc[listings["first_seen"].notna(), [*KEY, "home_id", "status", "gone_on"]]
    rows = rows.join(seen.set_index(KEY), on=KEY).join(spells.set_index("home_id"), on="home_id")
    presence = pd.Series("listed", rows.index, "str")
    presence = presence.mask(rows["unconfirmed"].eq(True), "unconfirmed")
    presence = presence.mask(rows["gone_on"].notna(), "gone")

    last_seen = pd.to_datetime(rows["last_seen"])
    is_current = presence.eq("listed") & (last_seen >= pd.Timestamp(today) - ASSUMED_LISTED)
    listed_until = rows["gone_on"].fillna(last_seen.mask(is_current, pd.Timestamp(today)))
    on_market_until = listed_until.groupby(rows["home_id"]).transform("max")
    days = (on_market_until - rows["since"]).dt.days.astype("float64")
    return pd.DataFrame(
        {
            "presence": presence,
            "last_seen": last_seen,
            "days_on_market": days.mask(rows["status"].eq("sold")),
            **rows[["days_at_least", "price_cuts", "first_price"]],
        }
    )


def _availability(listings: pd.DataFrame, status: pd.DataFrame) -> pd.Series:
    """Each step overrules those before it."""
    own = listings["status"].map(AVAILABILITY_BY_STATUS).astype("str")
    own = own.mask(listings["price_kind"].eq("sold"), "sold")
    is_listed = status["presence"].eq("listed")

    availability = pd.Series(ON_OFFER, listings.index, "str")
    reserved = _shown_by_any_broker(own.eq("reserved") & is_listed, listings, status)
    availability = availability.mask(is_outdated(listings), "unconfirmed")
    availability = availability.mask(reserved, "reserved").mask(own.notna(), own)
    availability = availability.mask(status["presence"].notna() & ~is_listed, status["presence"])
    sold = own.eq("sold") | _shown_by_any_broker(own.eq("sold"), listings, status)
    return availability.mask(sold, "sold")


def _shown_by_any_broker(
    shows: pd.Series, listings: pd.DataFrame, status: pd.DataFrame
) -> pd.Series:
    """Spread a badge to the home's other listings, except those that appeared after it."""
    last_shown = status["last_seen"].where(shows).dropna().groupby(listings["home_id"]).max()
    return listings["first_seen"] <= last_shown.reindex(listings["home_id"]).to_numpy()
