"""Headers and cells spelled as portals, scrapers and public registers spell them."""

import pytest

from stages.files.listing_table import read_table
from stages.normalize.listings import read_homes
from stages.spec.errors import UsageError
from tests.cleaning import cleaned, reasons, values

# country, the file with "|" between its rows, and each home's price and area
EXPORTS = {
    "a column of magnitudes": (
        "IN", "area,price,price_unit|685,2.5,Cr|640,52.51,L", [(25e6, 685), (5_251_000, 640)]
    ),
    "a column of area units": (
        "PK", "price,Area Size,Area Type|9000000,4,Marla|8000000,1,Kanal", [(9e6, 1089), (8e6, 5445)]
    ),
    "a row of units": (
        "US", "Price,Size|($000),(sq yd)|450,120|1250,200", [(450_000, 1080), (1_250_000, 1800)]
    ),
    "a rate called the price": (
        "IN", "Amount,Price,Area|42 Lac,6000,600|1.4 Cr,17500,800", [(42e5, 600), (14e6, 800)]
    ),
    "a rate beside a price in ten thousands": (
        "CN", "totalPrice,price,area|415,31680,131|575,43436,132.38", [(415e4, 131), (575e4, 132.38)]
    ),
    "one price in several currencies": (
        "CL", "Price_UF,Price_CLP,Price_USD,m2|2950,105000000,130760,112", [(105e6, 112)]
    ),
    "a count of price changes": ("US", "nPriceMoves,askPriceNow,sqft|5,305000,900", [(305e3, 900)]),
    "a district's area": ("ES", "price,area_m|585000,6407578.1", [(585_000, None)]),
    "living area that leaves out the kitchen": (
        "RU", "Price,Area,Living area|6300000,30.6,11.1", [(6_300_000, 30.6)]
    ),
    "a mostly empty area beside a full one": (
        "ES", "price,useful area,built area|85000,60,64|129900,,70|144247,,94",
        [(85_000, 64), (129_900, 70), (144_247, 94)],
    ),
    "an empty price beside a full one": ("AE", "rent,deedPrice,sqft|,900000,800", [(9e5, 800)]),
    "a rate by a vague unit": ("GR", "res_price,res_price_sqr,m2|150000,1500,80", [(15e4, 80)]),
    "words run together": ("US", "PRICE,PROPERTYSQFT|315000,1400", [(315_000, 1400)]),
    "headers that say nothing": ("BR", "a,b,c|R$ 450.000,81 m²,3 quartos", [(450_000, 81)]),
    "an area only in the title": (
        "CZ", "title,price|Byt 2+kk 54 m²,6490000|Dům 180 m²; pozemek 650 m²,9000000|Byt 3+1,7000000",
        [(6_490_000, 54), (9e6, 180), (7e6, None)],
    ),
    "a title never stands in for an empty area": (
        "CZ", "title,price,area|Byt 54 m²,6490000,|Byt 60 m²,7000000,61", [(6_490_000, None), (7e6, 61)]
    ),
    "mil in English": (None, "price,area|$1.2 mil,90|$850 mil,80", [(1.2e6, 90), (850_000, 80)]),
    "an apostrophe for millions": ("CO", "precio,area|$1'150.000.000,90", [(1.15e9, 90)]),
    "decimals after the magnitude": ("VN", "Giá,Diện tích|3 tỷ 2,61 m²", [(3.2e9, 61)]),
    "a band of prices": ("AU", "price,area|Mid $600's,90|$700k,95", [(None, 90), (700_000, 95)]),
    "bounds": ("CA", "price,sqft|599000,< 700|999000,5000+ sqft", [(599_000, None), (999_000, None)]),
    "two ranges": ("IN", "price,area|₹1.2 - 1.5 Cr,900-950 sqft|9 Lac,300", [(None, None), (9e5, 300)]),
    "a sign in the currency's column": (
        "AR", "precio,moneda,m2|120000,U$S,45|95000,USD,38|25000000,$,38", [(12e4, 45), (95e3, 38)]
    ),
    "a place called Land": (None, "title,price,area|Land Park charmer,450000,90", [(450_000, 90)]),
}  # fmt: skip


@pytest.mark.parametrize(("country", "text", "homes"), EXPORTS.values(), ids=EXPORTS)
def test_prices_and_areas(tmp_path, country, text, homes):
    found = cleaned(tmp_path, text.replace("|", "\n"), country=country).homes
    assert list(zip(values(found["price"]), values(found["area"]), strict=True)) == homes


def test_a_title_gives_further_homes_their_area_too(tmp_path):
    market = cleaned(tmp_path, "title,price\nByt 54 m²,6490000", country="CZ").market
    table = read_table(tmp_path / "homes.csv", {}, priced=False, country="CZ")
    homes, _ = read_homes(table.rows, market, table.layout)
    assert (homes["title"][0], homes["area"][0]) == ("Byt 54 m²", 54)


def test_a_row_of_units_is_accounted_for(tmp_path):
    result = cleaned(tmp_path, "Kaufpreis;Wohnfläche\nTsd. €;m²\n289;81,4", country="DE")
    assert reasons(result) == {1: "not a listing: the header again"}


def test_a_building_s_height_is_no_floor(tmp_path):
    homes = cleaned(
        tmp_path, "总价,楼层\n560万,高楼层(共6层)\n300万,3/共6层\n310万,5楼", country="CN"
    ).homes
    assert values(homes["floor"]) == [None, 3, 5]


def test_a_price_s_header_is_no_period(tmp_path):
    assert cleaned(tmp_path, "Ár,Alapterület\n129 M Ft,93", country="HU").market.deal is None


@pytest.mark.parametrize("price", ["70000", "£70000"])
def test_a_file_without_headers_is_refused(tmp_path, price):
    (tmp_path / "a.csv").write_text(f"{price},MK15 9HP,D\n{price}0,SR6 0AQ,T\n", encoding="utf-8")
    with pytest.raises(UsageError, match="Add a row of headers"):
        read_table(tmp_path / "a.csv", {})
