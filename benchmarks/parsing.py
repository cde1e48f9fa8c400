"""How fast messy files pass scrape and clean, and how the parser compares with price-parser."""

import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import compare, show, time_call, time_python
from stages.normalize.amounts import read_amounts

PRICES = (
    "{:,} €", "€ {:,}", "{:,},00 €", "{:,},- EUR", "Kaufpreis: {:,} €", "{:,}",
    "{:,} € zzgl. Hausgeld 250 €",
)  # fmt: skip
AREAS = ("{} m²", "{} qm", "{}", "ca. {} m2", "Wohnfläche {} m², Grundstück 410 m²")
NO_PRICES = ("auf Anfrage", "ab 299.000 €", "4.000 €/m²", "")


def messy_listings(count: int) -> tuple[pd.DataFrame, np.ndarray]:
    """German listings, and their true prices. Prices are not round, so that most texts differ."""
    random = np.random.default_rng(0)
    area = random.lognormal(4.4, 0.4, count).round(1)
    price = (area * random.lognormal(8.2, 0.3, count)).astype(int)
    prices = np.array(
        [PRICES[n % 7].format(p).replace(",", ".", 1 + (p >= 1e6)) for n, p in enumerate(price)],
        object,
    )
    unpriced = random.random(count) < 0.03
    prices[unpriced] = random.choice(NO_PRICES, unpriced.sum())
    rooms = np.maximum(1, area // 28).astype(int)
    streets = random.integers(0, count // 20 + 1, count)
    table = {
        "Objektnummer": [f"K-{n}" for n in range(count)],
        "Titel": [f"{r}-Zimmer-Wohnung mit {a:.0f} m²" for r, a in zip(rooms, area, strict=True)],
        "Kaufpreis": prices,
        "Wohnfläche": [
            AREAS[n % 5].format(a).replace(f"{a}", f"{a}".replace(".", ","))
            for n, a in enumerate(area)
        ],
        "Zimmer": [f"{n} Zi." for n in rooms],
        "Etage": random.choice(["EG", "1. OG", "2", "3 von 5", "k.A."], count),
        "Baujahr": random.integers(1890, 2025, count),
        "Adresse": [f"Straße {street}, Nr. {n % 97 + 1}" for n, street in enumerate(streets)],
        "Stadtteil": [f"Viertel {street % 400}" for street in streets],
        "Breitengrad": random.uniform(48, 54, count).round(6),
        "Längengrad": random.uniform(7, 14, count).round(6),
        "Datum": random.choice(pd.date_range("2023", "2025").strftime("%d.%m.%Y"), count),
    }
    return pd.DataFrame(table), np.where(unpriced, np.nan, price)


def time_stages(table: pd.DataFrame, truth: np.ndarray) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        table.to_csv(folder / "listings.csv", sep=";", index=False)
        config = {"market": {"country": "DE"}, "sources": [{"file": "listings.csv"}]}
        (folder / "pipeline.yaml").write_text(json.dumps(config), encoding="utf-8")
        cost = time_python("-m", "stages.run", folder / "pipeline.yaml", "--until", "clean")
        kept = pd.read_parquet(folder / "artifacts/clean/listings.parquet", columns=["price"])
    np.testing.assert_array_equal(kept["price"], truth)
    show(
        f"scrape and clean, {len(table):,} messy rows",
        f"{cost.wall:.1f} s ({cost.cpu:.1f} s CPU), {cost.peak_gb:.2f} GB",
    )


def race_price_parser(table: pd.DataFrame) -> None:
    from price_parser import Price

    columns = {"price": table["Kaufpreis"].astype("str"), "area": table["Wohnfläche"]}
    texts = [text for column in columns.values() for text in column.tolist()]
    ours = time_call(lambda: [read_amounts(name, column, "DE") for name, column in columns.items()])
    theirs = time_call(lambda: [Price.fromstring(text).amount for text in texts])
    compare(f"parse {len(table):,} prices and areas", ours.cpu, "price-parser", theirs.cpu)


def main() -> None:
    for count in (100_000, 1_000_000):
        table, truth = messy_listings(count)
        time_stages(table, truth)
    race_price_parser(table)


if __name__ == "__main__":
    main()
