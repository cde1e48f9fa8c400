"""What the market pays for one more of something, for a place, and over time, all else equal."""

from typing import Any

import numpy as np
import pandas as pd

from stages.models.estimators.hedonic import Hedonic
from stages.models.features.scaler import Scaler
from stages.models.features.table import main_place, origin, sample
from stages.models.valuation.breakdown import GROUPS, is_area

COUNTED = ("area", "bedrooms", "bathrooms", "parking")
FEWEST_HOMES = 20  # for any figure but that of area
FEWEST_IN_PLACE, MOST_PLACES = 5, 200


def premiums(
    hedonic: Hedonic, scaler: Scaler, known: pd.DataFrame, shown: pd.DataFrame
) -> dict[str, Any]:
    rows = sample(np.arange(len(known)), 50_000)
    known, shown = known.iloc[rows], shown.iloc[rows]
    typical = scaler.typical_price * float(np.exp(hedonic.typical))
    enough = len(known) >= FEWEST_HOMES
    counted = [name for name in COUNTED if name in scaler.numbers and (enough or name == "area")]
    shares = {name: _one_more(name, hedonic, scaler, known) for name in counted}
    return {
        "typical_price": typical,
        "per_unit": [{"column": n, "amount": typical * s, "share": s} for n, s in shares.items()],
        "places": _places(hedonic, scaler, known, shown) if enough else None,
        "trend": _trend(hedonic, scaler, known) if enough else [],
    }


def asking_premium(hedonic: Hedonic, known: pd.DataFrame) -> float:
    """By what share asking prices lie above sale prices."""
    asking = hedonic.parts(known.head(1).assign(asking=1.0))[0, GROUPS.index("part_asking")]
    return float(np.expm1(asking))


def _one_more(name: str, hedonic: Hedonic, scaler: Scaler, known: pd.DataFrame) -> float:
    number = scaler.numbers[name]
    homes = known.dropna(subset=f"plain:{name}")
    homes = homes.iloc[sample(np.arange(len(homes)), 2000)]
    values = number.plain.real(homes[f"plain:{name}"].to_numpy())

    def gain(altered: dict[str, np.ndarray]) -> np.ndarray:
        scaled = {f"number:{n}": scaler.numbers[n].standardised(x) for n, x in altered.items()}
        return hedonic.predict(homes.assign(**scaled)) - hedonic.predict(homes)

    if name == "area":
        step = 0.01 * np.median(values)
        sizes = {name: values, **_floor_areas(homes, scaler)}
        slope = np.median(gain({n: x * (1 + step / values) for n, x in sizes.items()})) / step
    else:
        # Between counts that homes really have: one more than the most would be a guess.
        values = values.clip(*number.clip) if number.clip else values
        others = np.random.default_rng(0).permutation(values)
        slope = gain({name: others}) @ (others - values) / (np.square(others - values).sum() or 1)
    return float(np.expm1(slope))


def _floor_areas(homes: pd.DataFrame, scaler: Scaler) -> dict[str, np.ndarray]:
    """The columns that are parts of the area, such as a storey's, and so must grow with it."""
    sizes = {
        name: number.plain.real(homes[f"plain:{name}"].to_numpy())
        for name, number in scaler.numbers.items()
        if is_area(name) and name != "lot_area"
    }
    area = sizes.pop("area")
    return {
        n: x.clip(scaler.numbers[n].least)
        for n, x in sizes.items()
        if np.mean(x <= 1.01 * area) > 0.95
    }


def _places(
    hedonic: Hedonic, scaler: Scaler, known: pd.DataFrame, shown: pd.DataFrame
) -> dict[str, Any] | None:
    if (place := main_place(known)) is None:
        return None
    parts = hedonic.parts(known)
    elsewhere = parts.sum(axis=1) - parts[:, GROUPS.index("part_location")] + hedonic.typical
    homes = pd.DataFrame(
        {
            "premium": np.expm1(known["log_price"].to_numpy() - elsewhere),
            "median_price": shown["price"].to_numpy(),
            "median_price_per_area": (shown["price"] / shown["area"]).to_numpy(),
        }
    ).groupby(known[place].to_numpy())
    table = homes.median().assign(homes=homes.size()).drop(-1, errors="ignore")
    table = table[table["homes"] >= FEWEST_IN_PLACE].nlargest(MOST_PLACES, "homes")
    if len(table) < 2:
        return None
    levels = scaler.categories[origin(place)].levels
    table.insert(0, "name", [levels[code] for code in table.index])
    dearest_first = table.sort_values("premium", ascending=False, kind="stable")
    return {"column": origin(place), "rows": dearest_first.to_dict("records")}


def _trend(hedonic: Hedonic, scaler: Scaler, known: pd.DataFrame) -> list[dict[str, Any]]:
    if hedonic.knots[0] > -2 / 12:
        return []
    one_home = known.iloc[[0] * len(hedonic.knots)].assign(years=hedonic.knots)
    index = 100 * np.exp(hedonic.parts(one_home)[:, GROUPS.index("part_date")])
    return [{"date": scaler.day(k), "index": i} for k, i in zip(hedonic.knots, index, strict=True)]
