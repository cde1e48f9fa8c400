"""Numbers as each market writes them, and the keys by which links name listings."""

import pandas as pd
import pytest

from stages.render.formats import Formats
from stages.render.payload import listing_keys
from stages.spec.columns import STANDARD
from stages.spec.market_profile import MarketProfile


@pytest.mark.parametrize(
    ("country", "currency", "written"),
    [
        ("US", "USD", "$1,234,568"),
        ("BR", "BRL", "R$ 1.234.568"),
        ("DE", "EUR", "1.234.568 €"),
        ("IN", "INR", "₹12,34,568"),
        ("JP", "JPY", "¥1,234,568"),
        ("AE", "AED", "AED1,234,568"),
        (None, None, "1,234,568"),
    ],
)
def test_money_is_written_as_its_market_writes_it(country, currency, written):
    formats = Formats(MarketProfile(country=country, currency=currency))
    assert formats.money(1_234_567.8).replace("\xa0", " ") == written


@pytest.mark.parametrize(
    ("english", "brazilian"),
    [
        ("1,250,000 is 3.5 times 12,000.25.", "1.250.000 is 3,5 times 12.000,25."),
        ("up 2.5% (from 1,000), the home's 0.4", "up 2,5% (from 1.000), the home's 0,4"),
        ("lot area 11900 m²", "lot area 11.900 m²"),
        ("built 1990, rows 1, 2 and 3", None),
        ("set `price_multiplier: 0.001` in v1.2.csv", None),
        ("the title says '1,200 sq ft' at 127.0.0.1 or http://a.example/1.5", None),
    ],
)
def test_a_note_takes_the_markets_marks_but_quotes_and_names_stay(english, brazilian):
    assert Formats(MarketProfile(country="BR")).localized(english) == (brazilian or english)


def test_a_listings_key_depends_on_neither_its_position_nor_its_price():
    rows = [
        {"id": "7", "url": "https://a.example/7"},
        {"id": "7", "url": "https://b.example/7"},
        {"url": "https://a.example/8"},
        {"id": "7"},
        {"id": "7", "source": "other.csv"},
        {"address": "Lindenweg 1"},
        {"address": "Lindenweg 2"},
    ]
    today = pd.DataFrame(rows, columns=[*STANDARD, "source"], dtype="str").fillna(
        {"source": "homes.csv"}
    )
    keys = listing_keys(today)
    assert len(set(keys)) == len(rows)
    assert listing_keys(today[::-1].assign(price=1)) == keys[::-1]
    with_a_reused_reference = pd.concat([today, today[:1]], ignore_index=True)
    *old_keys, new_key = listing_keys(with_a_reused_reference)
    assert old_keys == keys and new_key not in keys
