"""Finds the listings whose price does not simply buy the whole home, and only that."""

from functools import partial

import numpy as np
import pandas as pd

from stages.normalize.codes import codes, combined
from stages.normalize.raw_columns import Cells, Fields
from stages.parse import meanings
from stages.parse.vectorized import first_mention, first_stated, map_distinct


def caveats(cells: Cells, known: Fields) -> pd.Series:
    return _wording(cells, known).mask(_is_job_lot(known), "one price for several homes")


def _wording(cells: Cells, known: Fields) -> pd.Series:
    found = cells.no_text
    others = (cells.raw.get(name, cells.no_text) for name in ("price", "sale_type", "status"))
    for texts in (known["title"], *others, known["description"]):
        suspects = texts[first_mention(texts, "caveat", cells.country).notna()]
        found = first_stated(
            found, map_distinct(suspects, partial(meanings.caveat, country=cells.country))
        )
    return found


def _is_job_lot(known: Fields) -> pd.Series:
    """Registers repeat the price of a whole deed on the row of each home that it covers."""
    is_sale = (known["price_kind"] == "sold") & known["area"].notna()
    day, price, address, north, east = (
        codes(known[name][is_sale])
        for name in ("date", "price", "address", "latitude", "longitude")
    )
    numbered = np.where(known["address"][is_sale].str.contains(r"\d"), address, -1)
    is_shared = pd.Series(False, is_sale.index)
    for deed in (combined(day, price, numbered), combined(day, price, north, east)):
        sizes = known["area"][is_sale].groupby(deed).transform("nunique")
        is_shared[sizes.index[(deed >= 0) & (sizes > 1)]] = True
    return is_shared
