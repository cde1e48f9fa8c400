"""A market whose price index, time on the market, rents and yields are known."""

from datetime import date, timedelta

import numpy as np
import pandas as pd

from stages.commands.cli import main
from tests.support import write_config

YEARLY_RISE = 0.2  # in log price
MEDIAN_DAYS = 50
CUT_AFTER_DAYS, CUT = 40, 0.05
PLACES = {"Harbour": (1.3, 0.04), "Old Town": (1.0, 0.05), "Mills": (0.7, 0.07)}  # price, yield


def homes(seed, per_day, days, prefix="S"):
    """Homes that arrive steadily from long before day 0. Later ones are larger."""
    chance = np.random.default_rng(seed)
    count = int(per_day * (days + 400))
    arrives = chance.uniform(-400, days, count)
    area = chance.uniform(40, 110, count) + 30 * arrives.clip(0) / days
    place = chance.choice(list(PLACES), count)
    level, true_yield = np.array([PLACES[name] for name in place]).T
    worth = 4000 * area * level
    premium = chance.normal(0, 0.06, count)
    return pd.DataFrame(
        {
            "id": [f"{prefix}{100_000 + number}" for number in range(count)],
            "address": [f"{number + 1} {prefix} Street" for number in range(count)],
            "neighborhood": place,
            "area": area.round(1),
            "worth": worth,
            "rent": worth * true_yield / 12,
            "premium": premium,
            "arrives": arrives,
            "leaves": arrives + chance.exponential(MEDIAN_DAYS / np.log(2), count),
        }
    )


def on_offer(market, day, deal="sale"):
    """The export of one day. A price is set on arrival, and every third one is cut later."""
    stock = market[(market["arrives"] <= day) & (day < market["leaves"])]
    is_cut = (day - stock["arrives"] > CUT_AFTER_DAYS) & (stock.index % 3 == 0)
    level = stock["rent"] if deal == "rent" else stock["worth"]
    rise = YEARLY_RISE * stock["arrives"] / 365 if deal == "sale" else 0
    price = level * np.exp(stock["premium"] + rise) * (1 - CUT * is_cut)
    return stock[["id", "address", "neighborhood", "area"]].assign(price=price.round())


def write_exports(folder, market, days, deal="sale", edit=lambda export: export):
    """The last of the `days` is today. Returns the source that reads them."""
    for day in days:
        name = f"{deal}-{date.today() - timedelta(days[-1] - day)}.csv"
        edit(on_offer(market, day, deal)).to_csv(folder / name, index=False)
    return {"file": f"{deal}-*.csv", "history": True, "deal": deal}


def run(folder, sources, *options, model="auto", **sections):
    train = {"train": {"model": model}}
    stages = ["scrape", "clean", "remove_outliers", "scale", train, "unscale", "report"]
    sections = {"market": {"country": "IE", "area_unit": "m2", "deal": "sale"}, **sections}
    config = write_config(folder, sources=sources, stages=stages, **sections)
    assert main(["run", str(config), *options]) == 0
    return config
