"""Which homes are on offer now, and what bears on an offer for one."""

import numpy as np
import pandas as pd

# A file does not say when a listing goes. One this much older than the newest is presumed gone.
PRESUMED_GONE_AFTER = pd.Timedelta(days=365)
FEWEST_PEERS = 10  # a share of fewer homes than this says too little to quote


def is_outdated(listings: pd.DataFrame) -> pd.Series:
    """Which listings are too old to count as on offer, where no history says whether they are."""
    # The 99th percentile, so that one mistyped year does not outdate every other listing.
    newest = listings["date"].quantile(0.99, "lower")
    return listings["first_seen"].isna() & (listings["date"] < newest - PRESUMED_GONE_AFTER)


def bargaining(listings: pd.DataFrame) -> pd.DataFrame:
    """What to set each listing's `days_on_market` and `price_cuts` against.

    `usual_days` is the market's median. A home's peers are the homes that were listed at least as
    long: `peers_cut_share` of them were cut, by `peers_cut` of their first price on average.
    """
    table = pd.DataFrame(np.nan, listings.index, ["usual_days", "peers_cut_share", "peers_cut"])
    homes = listings.dropna(subset="days_on_market").drop_duplicates("home_id", keep="last")
    if len(homes) < FEWEST_PEERS:
        return table
    days = listings["days_on_market"].to_numpy(float)
    table.loc[~np.isnan(days), "usual_days"] = homes["days_on_market"].median()

    homes = homes.dropna(subset=["first_price", "price"])
    homes = homes.sort_values("days_on_market", ascending=False)
    cut = (1 - homes["price"] / homes["first_price"]).to_numpy()
    was_cut = (homes["price_cuts"].to_numpy() > 0) & (cut > 0)
    # With the longest listed first, a home's peers are the first so many, and sums are cumulative.
    peers = np.searchsorted(-homes["days_on_market"].to_numpy(float), -days, side="right")
    enough = (peers >= FEWEST_PEERS) & ~np.isnan(days)
    last_peer = peers[enough] - 1
    peers_cut = np.cumsum(was_cut)[last_peer]
    total_cut = np.cumsum(cut * was_cut)[last_peer]
    table.loc[enough, "peers_cut_share"] = peers_cut / peers[enough]
    table.loc[enough, "peers_cut"] = total_cut / np.where(peers_cut, peers_cut, np.nan)
    return table
