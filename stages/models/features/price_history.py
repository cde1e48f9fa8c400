"""What a listing asked when it first appeared, and since when its present price is known."""

import pandas as pd

from stages.spec.columns import KEY


def price_history(listings: pd.DataFrame, changes: pd.DataFrame | None) -> pd.DataFrame:
    """Each listing's `first_price` and `first_date`, and `priced_on` for its present price.

    Where no earlier price is on record, the present one counts as the first.
    """
    changed_on = listings["priced_on"].where(listings["priced_on"] > listings["first_seen"])
    priced_on = changed_on.fillna(listings["date"])
    history = pd.DataFrame(
        {"first_price": listings["price"], "first_date": priced_on, "priced_on": priced_on}
    )
    if changes is None:
        return history
    offers = listings.loc[listings["price_kind"] == "asking", [*KEY, "first_seen"]]
    offers = offers.assign(listed_on=listings[["date", "first_seen"]].min(axis=1))
    moves = changes[changes["change"].isin(["price_cut", "price_rise"])]
    moves = moves.merge(offers.reset_index(names="row"), on=KEY)
    # On its first day, a listing's change is from the price of an earlier listing of its home.
    first = moves[moves["date"] > moves["first_seen"]].drop_duplicates("row").set_index("row")
    history.loc[first.index, "first_price"] = first["old_price"]
    history.loc[first.index, "first_date"] = first["listed_on"]
    return history
