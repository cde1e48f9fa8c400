"""What a home for sale would let for, and what share of its price that earns in a year."""

import pandas as pd

from stages.models.valuation.appraisal import appraise
from stages.models.valuation.valuer import Valuer
from stages.spec.settings import Yields

HOMES_AT_ONCE = 10_000  # bounds the memory that a large market takes
RENT_COLUMNS = {
    "estimate": "rent_estimate",
    "low": "rent_low",
    "high": "rent_high",
    "flag": "yield_flag",
}
# These describe the sale. The rent model would take them for the terms of a lease.
TERMS_OF_SALE = ["price", "date", "deal", "currency", "caveat", "id", "url"]


def rent_estimates(rent_valuer: Valuer, homes: pd.DataFrame, offered: set[str]) -> pd.DataFrame:
    """Each home's monthly rent today, with a flag if the rent model knows no home like it.

    `offered` names the columns in which a blank may mean "none", as for `appraise`.
    """
    no_terms = homes[TERMS_OF_SALE][:0].reindex(homes.index)  # empty, but of the same types
    homes = homes.drop(columns=TERMS_OF_SALE).join(no_terms)
    parts = [
        appraise(rent_valuer, homes.iloc[start : start + HOMES_AT_ONCE], offered).values
        for start in range(0, len(homes), HOMES_AT_ONCE)
    ]
    rents = pd.concat(parts).set_axis(homes.index)[list(RENT_COLUMNS)].rename(columns=RENT_COLUMNS)
    return rents.assign(yield_flag="Compared with the homes to let: " + rents["yield_flag"])


def yields(
    rent: pd.Series, price: pd.Series, monthly_fee: pd.Series, costs: Yields
) -> pd.DataFrame:
    """`gross_yield` and `net_yield`, as shares a year, from a monthly rent."""
    income = rent * (1 - costs.vacancy - costs.running_costs)
    if costs.owner_pays_fee:
        income = income - monthly_fee.fillna(0)
    outlay = price * (1 + costs.purchase_costs)
    return pd.DataFrame(
        {"gross_yield": 12 * rent / price, "net_yield": 12 * income / outlay}
    ).round(4)
