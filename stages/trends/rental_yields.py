"""The yields of the listings: their columns in valuations.csv, and their medians by place."""

import pandas as pd
from msgspec import Struct

from stages.history.availability import ON_OFFER
from stages.models.valuation.negotiation import is_outdated
from stages.models.valuation.yields import yields
from stages.spec.columns import KEY, out_of_the_way
from stages.spec.settings import Yields

PLACE_COLUMNS = ("neighborhood", "postal_code", "city")  # the first that divides the market is used
ROOM_COLUMNS = ("bedrooms", "rooms")
FEWEST_IN_GROUP, MOST_GROUPS = 5, 200


class GroupYield(Struct):
    """Medians, which count each home once."""

    name: str
    homes: int
    price: float
    rent: float
    gross: float
    net: float


class YieldSummary(Struct):
    market: GroupYield
    groups: dict[str, list[GroupYield]]  # by the column that divides them
    unlike_rentals: int  # homes that are left out, since the rent model knows none like them
    deducts_fees: bool
    costs: Yields


def with_yields(
    valuations: pd.DataFrame, home_group: pd.Series, rents: pd.DataFrame, costs: Yields
) -> pd.DataFrame:
    """The valuations with each listing's rent, yields and `yield_rank`."""
    added = valuations[KEY].join(rents.set_index(KEY), on=KEY).drop(columns=KEY)
    added = added.where(valuations["estimate"].notna(), axis=0)  # as a feed may forbid estimates

    # Today's rent is not set against the price of a past sale, or of an old advertisement.
    is_asked = valuations["price_kind"].ne("sold") & ~is_outdated(valuations)
    asked = valuations["price"].where(is_asked)
    is_sound = valuations["verdict"].ne("suspect") & valuations["caveat"].isna()
    price = asked.fillna(valuations["estimate_today"]).where(is_sound)
    fee = valuations["monthly_fee"]
    added = added.join(yields(added["rent_estimate"], price, fee, costs))

    # By the low end of the rent's range, so that an unsure rent counts for less.
    cautious = yields(added["rent_low"], price, fee, costs)["net_yield"]
    may_rank = valuations["availability"].eq(ON_OFFER) & asked.notna() & added["yield_flag"].isna()
    best_first = cautious[may_rank].dropna().sort_values(ascending=False, kind="stable").index
    ranked = home_group.loc[best_first].drop_duplicates()
    added["yield_rank"] = pd.Series(range(1, len(ranked) + 1), ranked.index, "Int64")
    return valuations.rename(columns=out_of_the_way(valuations, added)).join(added)


def summarise_yields(valuations: pd.DataFrame, costs: Yields) -> YieldSummary | None:
    """Of the homes on offer or, in a market that has only sales, of those."""
    homes = valuations.dropna(subset="gross_yield")
    if (is_on_offer := homes["availability"].eq(ON_OFFER)).any():
        homes = homes[is_on_offer]
    homes = homes.drop_duplicates("home_id", keep="last")
    familiar = homes[homes["yield_flag"].isna()]
    if homes.empty:
        return None
    return YieldSummary(
        market=_medians("", familiar),
        groups=_groups(familiar, PLACE_COLUMNS) | _groups(familiar, ROOM_COLUMNS),
        unlike_rentals=len(homes) - len(familiar),
        deducts_fees=costs.owner_pays_fee and bool(homes["monthly_fee"].gt(0).any()),
        costs=costs,
    )


def _groups(homes: pd.DataFrame, columns: tuple[str, ...]) -> dict[str, list[GroupYield]]:
    for column in columns:
        sizes = homes[column].value_counts().head(MOST_GROUPS)
        names = sizes.index[sizes >= FEWEST_IN_GROUP]
        if len(names) > 1:
            by_name = homes[homes[column].isin(names)].groupby(column)
            groups = [_medians(name, members) for name, members in by_name]
            if column in PLACE_COLUMNS:
                groups.sort(key=lambda group: -group.gross)
            return {column: groups}
    return {}


def _medians(name: object, homes: pd.DataFrame) -> GroupYield:
    price = 12 * homes["rent_estimate"] / homes["gross_yield"]  # the one that the yield is on
    figures = [price, homes["rent_estimate"], homes["gross_yield"], homes["net_yield"]]
    label = f"{name:g}" if isinstance(name, float) else str(name)
    return GroupYield(label, len(homes), *(figure.median() for figure in figures))
