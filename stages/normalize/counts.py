"""Types the counts of rooms, the floor and the year built."""

import pandas as pd

from stages.normalize.raw_columns import Fields, RawColumns
from stages.parse.vectorized import first_count, first_stated

# Only what no home can have. What is merely unlikely is judged against the market, later.
_POSSIBLE = {
    "rooms": (0, 500),
    "bedrooms": (0, 200),
    "bathrooms": (0, 200),
    "parking": (0, 500),
    "floor": (-10, 200),
    "year_built": (1000, 2200),
}


def count_fields(raw: RawColumns, title: pd.Series) -> Fields:
    def count(name: str, field: str) -> pd.Series:
        if name not in raw:
            return raw.no_number
        return raw.within(name, raw.amounts(name, field)["value"], *_POSSIBLE[field])

    fields = {name: count(name, name) for name in _POSSIBLE if name != "rooms"}
    rooms = raw.amounts("rooms", "rooms")  # "5 rooms (4 bedrooms)"
    fields["rooms"] = raw.within("rooms", rooms["value"], *_POSSIBLE["rooms"])
    fields["bedrooms"] = first_stated(fields["bedrooms"], rooms["second"])
    if "rooms" not in raw and "bedrooms" not in raw and title.notna().any():
        fields |= {name: first_count(title, name, raw.country) for name in ("rooms", "bedrooms")}

    full, half = count("full_baths", "bathrooms"), count("half_baths", "bathrooms")
    # The parts come first: RESO's total counts a half bath as a whole one.
    summed = full + half.fillna(0) / 2
    fields["bathrooms"] = first_stated(summed.where(half.notna()), fields["bathrooms"], summed)
    if "half_baths" in raw and "full_baths" not in raw:
        fields["half_baths"] = half
    return fields
