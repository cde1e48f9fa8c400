"""Turns listings into the feature table that table.py describes, and log prices into money."""

from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from msgspec import Struct

from stages.models.features.geography import Map, with_derived_places
from stages.models.features.table import PLACES, matrix, sample
from stages.models.features.text import is_prose

MOST_LEVELS = MOST_SAMPLED = 50_000  # limits on size and time
CLIP_QUANTILES = (0.005, 0.995)
FEWEST_SALES = 10  # among asking prices; fewer cannot show the difference between the two
LONGEST_TEXT = 1500  # characters; what matters about a home is said early
SIZE_HINTS = ("rooms", "bedrooms", "bathrooms", "parking")  # they stand in for a missing area
# In logs. Among homes of nearly one size, a square metre more must not count as a vast difference.
LEAST_AREA_SPREAD = 0.2
YEAR = pd.Timedelta(days=365.25)

Method = Literal["zscore", "minmax"]


class Axis(Struct):
    """A linear scaling."""

    offset: float
    scale: float

    @classmethod
    def fit(cls, values: np.ndarray, method: Method) -> "Axis":
        if method == "minmax":
            return cls(float(values.min()), float(np.ptp(values)) or 1.0)
        return cls(float(values.mean()), float(values.std(ddof=1)) or 1.0)

    def scaled(self, values: np.ndarray) -> np.ndarray:
        return (values - self.offset) / self.scale

    def real(self, scaled: np.ndarray) -> np.ndarray:
        return scaled * self.scale + self.offset


class Number(Struct):
    """How a column of numbers becomes its `plain:` and its `number:` feature."""

    plain: Axis
    least: float
    most: float
    clip: tuple[float, float] | None
    log_shift: float | None  # added before the log, as values may be 0; None if not logged
    standard: Axis
    often_missing: bool

    @classmethod
    def fit(cls, column: pd.Series, method: Method) -> "Number":
        known = column.dropna().to_numpy(float)
        some = known[sample(np.arange(len(known)), MOST_SAMPLED)]
        low, high = map(float, np.quantile(some, CLIP_QUANTILES))
        clip = (low, high) if low < high else (float(known.min()), float(known.max()))
        is_skewed = column.nunique() > 10 and pd.Series(some.clip(*clip)).skew() > 1
        log_shift = None
        if column.name == "area":
            log_shift = 0.0
        elif known.min() >= 0 and is_skewed:
            log_shift = float(np.median(known[known > 0])) / 4
        number = cls(
            plain=Axis.fit(known, method),
            least=float(known.min()),
            most=float(known.max()),
            clip=None if column.name == "area" else clip,  # a larger home is always worth more
            log_shift=log_shift,
            standard=Axis(0, 1),
            often_missing=len(column) - len(known) >= max(3, 0.005 * len(column)),
        )
        number.standard = Axis.fit(number.standardised(some), "zscore")
        if column.name == "area":
            number.standard.scale = max(number.standard.scale, LEAST_AREA_SPREAD)
        return number

    def standardised(self, values: np.ndarray) -> np.ndarray:
        if self.clip:
            values = values.clip(*self.clip)
        if self.log_shift is not None:
            values = np.log(values + self.log_shift)
        return self.standard.scaled(values)


class Category(Struct, dict=True):
    """How a column of labels becomes its `category:` feature."""

    levels: list[str]  # the commonest first, each in its commonest spelling

    @classmethod
    def fit(cls, column: pd.Series) -> "Category":
        spellings = column.astype("str").value_counts(sort=False).sort_index()
        table = pd.DataFrame({"spelling": spellings.index, "homes": spellings.to_numpy()})
        table = table.sort_values("homes", ascending=False, kind="stable")
        levels = table.groupby(_key(table["spelling"]), sort=False).agg(
            {"spelling": "first", "homes": "sum"}
        )
        levels = levels.drop("", errors="ignore").sort_values(
            "homes", ascending=False, kind="stable"
        )
        return cls(levels["spelling"].head(MOST_LEVELS).tolist())

    def codes(self, column: pd.Series) -> np.ndarray:
        rows, spellings = pd.factorize(column.astype("str"))
        codes = self._keys.get_indexer(_key(pd.Series(spellings)))
        return np.append(codes, -1)[rows].astype(np.int32)  # a missing value's row is -1

    @cached_property
    def _keys(self) -> pd.Index:
        return pd.Index(_key(pd.Series(self.levels, dtype="str")))


def _key(spellings: pd.Series) -> pd.Series:
    """What is left of a name without its case, accents, spaces and punctuation."""
    plain = spellings.str.normalize("NFKD").str.lower()
    return plain.str.replace("[\u0300-\u036f\\s_.,'’-]+", "", regex=True)


class Scaler(Struct):
    method: Method
    columns: list[str]
    left_out: dict[str, str]
    price: Axis
    typical_price: float
    price_kind: Literal["asking", "sold"]  # what an estimate means
    both_kinds: bool
    date: str | None  # the newest in the data
    numbers: dict[str, Number] = {}
    categories: dict[str, Category] = {}
    texts: list[str] = []
    map: Map | None = None
    area_from: dict[str, float] = {}  # the slopes of a regression of the area on SIZE_HINTS

    @classmethod
    def fit(
        cls, homes: pd.DataFrame, method: Method, columns: list[str], left_out: dict[str, str]
    ) -> "Scaler":
        sales = int((homes["price_kind"] == "sold").sum())
        sold = sales >= min(FEWEST_SALES, len(homes) / 2)
        scaler = cls(
            method=method,
            columns=columns,
            left_out=left_out,
            price=Axis.fit(homes["price"].to_numpy(float), method),
            typical_price=float(homes["price"].median()),
            price_kind="sold" if sold else "asking",
            both_kinds=0 < sales < len(homes),
            date=_newest(homes["date"].dropna()),
        )
        homes = with_derived_places(homes[columns])
        for name, column in homes.items():
            is_handled_apart = name in ("date", "latitude", "longitude")
            # A market's only city is kept, so that a home in another city is noticed.
            if name == "city" or (_varies(column) and not is_handled_apart):
                scaler._learn(str(name), column)
        scaler.map = Map.fit(homes, scaler._codes(homes, PLACES))
        scaler.area_from = scaler._area_hints(homes)
        return scaler

    def _learn(self, name: str, column: pd.Series) -> None:
        if name in PLACES:
            self.categories[name] = Category.fit(column)
        elif pd.api.types.is_numeric_dtype(column):
            self.numbers[name] = Number.fit(column, self.method)
        elif name in ("title", "description") or is_prose(column.astype("str")):
            self.texts.append(name)
        else:
            self.categories[name] = Category.fit(column)

    def _area_hints(self, homes: pd.DataFrame) -> dict[str, float]:
        hints = [name for name in SIZE_HINTS if name in self.numbers]
        if "area" not in self.numbers or not hints:
            return {}
        homes = homes[["area", *hints]].dropna(subset="area")
        known = pd.DataFrame({n: self.numbers[n].standardised(homes[n].to_numpy()) for n in homes})
        x = matrix(known, hints).astype(float)
        slopes = np.linalg.solve(x.T @ x + np.eye(len(hints)), x.T @ known["area"].to_numpy())
        return dict(zip(hints, slopes.tolist(), strict=True))

    def _codes(self, homes: pd.DataFrame, wanted: tuple[str, ...]) -> dict[str, np.ndarray]:
        return {n: self.categories[n].codes(homes[n]) for n in wanted if n in self.categories}

    def transform(self, listings: pd.DataFrame) -> pd.DataFrame:
        homes = with_derived_places(listings.reindex(columns=self.columns))
        homes = homes.reindex(columns=homes.columns.union(list(self.categories), sort=False))
        codes = self._codes(homes, tuple(self.categories))
        features = self._numbers(homes) | {f"category:{name}": codes[name] for name in codes}
        if self.map:
            features |= self.map.locate(homes, codes)
        features["years"] = self.years(homes["date"]) if "date" in homes else np.zeros(len(homes))
        asking = listings["price_kind"].to_numpy() == "asking"
        features["asking"] = (asking & self.both_kinds).astype(np.float32)
        table = pd.DataFrame(features)
        if self.texts:
            text, *others = (homes[name].astype("str").fillna("") for name in self.texts)
            for other in others:
                text = text + "\n" + other.str.slice(0, LONGEST_TEXT)
            table["text"] = text.str.slice(0, 2 * LONGEST_TEXT).array
        return table

    def _numbers(self, homes: pd.DataFrame) -> dict[str, np.ndarray]:
        features = {}
        for name, number in self.numbers.items():
            values = homes[name].to_numpy(float)
            features[f"plain:{name}"] = number.plain.scaled(values)
            features[f"number:{name}"] = number.standardised(values).astype(np.float32)
            if number.often_missing or name == "area":
                features[f"missing:{name}"] = np.isnan(values).astype(np.float32)
        if self.area_from:
            hinted = sum(
                w * np.nan_to_num(features[f"number:{n}"]) for n, w in self.area_from.items()
            )
            features["number:area"] = np.where(
                features["missing:area"], hinted, features["number:area"]
            )
        return features

    def years(self, dates: pd.Series) -> np.ndarray:
        """Time since the valuation date, which a home with no date is taken to have."""
        return ((pd.to_datetime(dates) - pd.Timestamp(self.date)) / YEAR).fillna(0).to_numpy()

    def dates(self, years: pd.Series) -> pd.Series:
        """The inverse of `years`."""
        return (years * YEAR + pd.Timestamp(self.date or 0)).dt.round("D")

    def day(self, years: float) -> str:
        """The same for one date, as in 2026-03-01."""
        return f"{(pd.Timestamp(self.date) + years * YEAR).round('D'):%Y-%m-%d}"

    @property
    def log_area_std(self) -> float:
        """What one unit of the feature `number:area` is in log area."""
        return self.numbers["area"].standard.scale if "area" in self.numbers else 0.0

    @property
    def decimals(self) -> int:
        """How finely money is given: in whole units, unless prices are in thousands or millions."""
        return 0 if self.typical_price >= 1000 else 2 if self.typical_price >= 50 else 6

    def log_price(self, money: np.ndarray) -> np.ndarray:
        return np.log(money / self.typical_price)

    def money(self, log_price: np.ndarray) -> np.ndarray:
        return self.typical_price * np.exp(log_price)


def _newest(dates: pd.Series) -> str | None:
    """The last date, passing over a few that lie so far beyond the rest that they must be typos."""
    if dates.empty:
        return None
    early, late = dates.quantile([0.05, 0.95], "lower")
    return f"{dates[dates - late <= max(late - early, 2 * YEAR)].max():%Y-%m-%d}"


def _varies(column: pd.Series) -> bool:
    """A label on some homes only, such as "pool", varies too. A lone number does not."""
    known = column.dropna()
    if len(known) and (known != known.iloc[0]).any():
        return True
    is_flag = not pd.api.types.is_numeric_dtype(column) or bool((known == 1).all())
    return is_flag and 2 <= len(known) < len(column)
