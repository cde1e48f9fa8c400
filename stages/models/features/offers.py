"""What a listing asked when it first appeared, before any change of its price."""

import pandas as pd

from stages.spec.columns import KEY


def first_offers(listings: pd.DataFrame, changes: pd.DataFrame | None) -> pd.DataFrame:
    """Each listing's first `price` and its `date`: the present ones, if no earlier is recorded."""
    offers = listings[["price", "date"]].copy()
    if changes is None:
        return offers
    moves = changes.loc[changes["change"].isin(["price_cut", "price_rise"])]
    moves = moves.merge(listings[[*KEY, "first_seen"]].reset_index(names="row"), on=KEY)
    # On its first day, a listing's change is from the price of an earlier listing of its home.
    moves = moves[moves["date"] > moves["first_seen"]].drop_duplicates("row").set_index("row")
    offers.loc[moves.index, "price"] = moves["old_price"]
    offers.loc[moves.index, "date"] = offers["date"][moves.index].clip(upper=moves["first_seen"])
    return offers
