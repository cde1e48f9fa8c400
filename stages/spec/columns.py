"""Column names that mean the same in every stage. Any other column is the user's own."""

from collections.abc import Iterable

STANDARD = (
    "id", "url", "title", "description", "price", "currency", "deal", "status", "date",
    "area", "lot_area", "rooms", "bedrooms", "bathrooms", "parking", "floor", "year_built",
    "monthly_fee", "property_type", "address", "neighborhood", "city", "postal_code",
    "latitude", "longitude",
)  # fmt: skip

# Added by `scrape`. `source` is a site's URL or a file's path. `source_row` is a file's data row,
# from 1, or a listing's number in the history. Together they tell one listing from every other.
KEY = ["source", "source_row"]
# Empty for a source that keeps no history. `priced_on` is when the present price was first seen.
HISTORY_DATES = ["first_seen", "priced_on", "gone_on"]
PROVENANCE = (*KEY, *HISTORY_DATES)
LAPSED = "_lapsed"  # marks a listing that has been unseen for too long to inform the model
EVENT_TYPES = {
    **dict.fromkeys(["event", "source_row"], "int64"),
    **dict.fromkeys(["source", "at", "kind", "price", "status"], "str"),
}

# Added by `clean` and `remove_outliers`.
JUDGEMENTS = (
    "home_id",  # shared by the listings of one home
    "home_group",  # shared by listings that may be one home, so that none of them prices another
    "price_kind",  # "asking" or "sold"
    "caveat",  # wording which shows that the price does not buy the whole home
    "outlier",  # why this row must not shape the fit
    "suspect",  # why this row's figures cannot be trusted; such a row never ranks
    "corrected",  # the fields that the user's corrections set, as in "area, price"
    "hide_estimate",  # true where a feed forbids showing an automated valuation
)

# The columns that hold a figure as the listing's own page states it.
PAGE_FIGURES = {"price": "page_price", "area": "page_area"}

RESERVED = (*STANDARD, *PROVENANCE, *JUDGEMENTS, *PAGE_FIGURES.values())


def out_of_the_way(given: Iterable[str], added: Iterable[str]) -> dict[str, str]:
    """New names for the user's columns that have the name of an added one."""
    taken = set(given)
    names = {name: f"{name}_given" for name in taken.intersection(added)}
    for name in names:
        while names[name] in taken:
            names[name] += "_given"
    return names
