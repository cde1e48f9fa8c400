import gzip
import json
import re
import zipfile
from datetime import date

import openpyxl
import pandas as pd
import pytest

from stages.files import workbooks
from stages.files.listing_table import MAX_CELL, read_table
from stages.files.price_column import UnclearPriceError
from stages.normalize.listings import read_homes, read_prices
from stages.spec.errors import SourceError, UsageError
from stages.spec.layout import SourceLayout
from tests.cleaning import cleaned, reasons, values

PLAIN = "city,price,area\nKöln,312500,87.5\nMünchen,1250000,140\nGörlitz,99000,64\n"
RECORDS = [
    {"city": "Köln", "price": 312500, "area": 87.5},
    {"city": "München", "price": 1250000, "area": 140},
    {"city": "Görlitz", "price": 99000, "area": 64},
]


def assert_plain(result):
    assert result.homes[["city", "price", "area"]].to_dict("records") == RECORDS


def read(tmp_path, content, name="homes.csv", columns=None, **options):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(tmp_path / name, columns or {}, **options)


def save_workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


@pytest.mark.parametrize(
    "content",
    [
        PLAIN.replace(",", ";").replace(".", ",").encode("cp1252"),
        PLAIN.replace(",", "\t").encode("utf-16"),
        PLAIN.replace(",", "|").replace("\n", "\r\n").encode("utf-8-sig"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace(",", ", ").replace("312500", '"312,500"'),
        "sep=;\n" + PLAIN.replace(",", ";"),
        "Homes for sale, March\n\nPrice list\n" + PLAIN,
        PLAIN.replace("\n", "\n\n") + ",,\n,,\n",
        PLAIN.replace("\nM", "\nIn accordance with local rules some listings are missing\nM"),
        PLAIN.replace("\nM", "\ncity,price,area\n,,\nM"),
        PLAIN + "Total,1661500,291.5\n",
        PLAIN.replace("\nM", "\nSubtotal,312500,\nM") + "Average price,553833,\nMax,1250000,140\n",
        re.sub("(?m)^(M.*)$", r'"\1"', PLAIN),
        PLAIN + "city,area,price\nBonn,65,350000\n",
        PLAIN.replace("Köln", "KÃ¶ln"),
        json.dumps(RECORDS),
        json.dumps({"meta": {"count": 3}, "value": RECORDS}),
        "\n".join(map(json.dumps, RECORDS)),
        json.dumps(
            [
                {"address": {"city": r["city"]}, "price": {"value": r["price"]}, "area": r["area"]}
                for r in RECORDS
            ]
        ),
        pd.DataFrame(RECORDS).to_json(),
        pd.DataFrame(RECORDS).to_json(orient="split"),
        pd.DataFrame(RECORDS).to_csv(),
        pd.DataFrame(RECORDS).to_parquet(),
    ],
    ids=range(23),
)
def test_however_it_is_saved_a_file_gives_the_same_homes(tmp_path, content):
    assert_plain(cleaned(tmp_path, {"homes.csv": content}))


@pytest.mark.parametrize(
    ("country", "encoding", "city"),
    [
        ("PL", "cp1250", "Łódź"),
        ("RU", "cp1251", "Казань"),
        ("BR", "cp1252", "São João"),
        ("JP", "cp932", "東京都港区"),
        (None, "cp1252", "São João"),
        ("LT", "cp1257", "Šiaulių rajonas, Panevėžys"),
        (None, "utf-8", "Seë Vôgâ-Feçvâmô"),
    ],
)
def test_encodings(tmp_path, country, encoding, city):
    table = read(tmp_path, f"city;price\n{city};1\n".encode(encoding), country=country)
    assert table.rows["city"][0] == city


def test_typed_numbers_are_never_read_as_local_text(tmp_path):
    rows = [
        ["Preis", "Fläche", "Breitengrad", "Längengrad", "Datum"],
        [250000, 87.125, 52.404, 13.123, date(2024, 3, 4)],
    ]
    save_workbook(tmp_path / "a.xlsx", Notes=[["Read me"]], Homes=[["Title"], [], *rows])
    record = dict(zip(rows[0][:4], rows[1], strict=False)) | {"Datum": "2024-03-04", "Preis": 1000}
    homes = cleaned(tmp_path, {"a.xlsx": None, "b.json": json.dumps([record])}, country="DE").homes
    assert list(homes["area"]) == [87.125] * 2
    assert list(homes["latitude"]) == [52.404] * 2
    assert list(homes["date"]) == [pd.Timestamp("2024-03-04")] * 2


def test_sheets_with_the_same_headers_are_all_read_and_others_named(tmp_path):
    header = ["price", "area", "city"]
    save_workbook(
        tmp_path / "a.xlsx",
        A=[header, [1000, 50]],
        B=[header, [2000, 60]],
        C=[header[:2], [3000, 70]],
    )
    result = cleaned(tmp_path, {"a.xlsx": None})
    assert list(result.homes["price"]) == [1000, 2000]
    assert "sheet 'C'" in result.market.warnings[0]


def test_the_names_of_sheets_tell_the_deal_and_the_type(tmp_path):
    header = ["price", "area", "city"]
    sheets = {"For sale": [300000, 90], "To let": [1200, 60], "Plots": [150000, 600]}
    save_workbook(tmp_path / "a.xlsx", **{name: [header, row] for name, row in sheets.items()})
    result = cleaned(tmp_path, {"a.xlsx": None}, deal="sale")
    assert reasons(result) == {2: "other deal: rent", 3: "not a home: land"}


def test_two_rows_of_headers(tmp_path):
    text = (
        "Ref,Superficie,,Precio,,Baños\n,Parcela,Construida,Alquiler,Venta,\nA,500,120,900,300000,2"
    )
    home = cleaned(tmp_path, text).homes.iloc[0]
    assert list(home[["price", "area", "lot_area", "bathrooms"]]) == [300_000, 120, 500, 2]


@pytest.mark.parametrize(
    ("text", "prices"),
    [
        ("rent,frequency\n900,Monthly\n800,Monthly\n12000,Yearly", [900, 800, 1000]),
        ("price,price type\n2e5,total\n3e5,total\n1500,per sqft", [2e5, 3e5, None]),
        ("price,price note\n2e5,Reduced last week\n9e2,Weekly\n3e5,", [2e5, 3e5]),
        ("price,price period,deal\n250000,Monthly,Sale", [250_000]),
    ],
)
def test_a_column_can_say_what_the_price_is_for(tmp_path, text, prices):
    assert values(cleaned(tmp_path, text).homes["price"]) == prices


@pytest.mark.parametrize(
    "headers",
    [
        "Asking Price;Living Area (m²);No. of Bedrooms;Neighbourhood",
        "Preço de venda;Área útil;Dormitórios;Bairro",
        "Precio;Superficie construida;Habitaciones;Barrio",
        "Kaufpreis in €;Wohnflaeche;Anzahl Schlafzimmer;Stadtteil",
        "Prix;Surface habitable;Nombre de chambres;Quartier",
        "Prezzo;Superficie (mq);Camere da letto;Quartiere",
        "Vraagprijs;Woonoppervlakte;Aantal slaapkamers;Buurt",
        "Cena;Powierzchnia;Liczba sypialni;Dzielnica",
        "obj_purchasePrice;PROPERTY SQUARE METERS;beds;location",
    ],
)
def test_headers(tmp_path, headers):
    rows = read(tmp_path, f"{headers}\n250000;80;2;Centre\n").rows
    assert list(rows) == ["price", "area", "bedrooms", "neighborhood", "source_row"]


def test_cells_overrule_a_misleading_header(tmp_path):
    table = read(
        tmp_path, "size,area,type,total_sqft,status,price\n2 BHK,Sector 12,rent,1056,Ready,39\n"
    )
    names = ["bedrooms", "neighborhood", "deal", "area", "status_other", "price"]
    assert list(table.rows)[:-1] == names


@pytest.mark.parametrize(
    ("text", "area"),
    [
        ("price,home.land.surface,home.habitableSurface\n350000,400,140", "home.habitableSurface"),
        ("price,obj_roofArea,obj_livingSpace\n350000,60,140", "obj_livingSpace"),
        ("price,Area Population\n350000,23086", None),
    ],
)
def test_another_thing_s_area_is_not_the_home_s(tmp_path, text, area):
    assert read(tmp_path, text).layout.columns.get("area") == area


def test_an_area_in_thousands(tmp_path):
    homes = cleaned(tmp_path, "price,Size (1000 sqft)\n300000,1.125\n400000,900 sqft\n5,2").homes
    assert list(homes["area"]) == [1125, 900, 2000]


def test_cells_alone_can_show_the_deal_and_the_type(tmp_path):
    table = read(tmp_path, "price,a,b\n185000,Sell,Flat\n900,Rent,House\n")
    assert table.layout.columns == {"price": "price", "deal": "a", "property_type": "b"}


def test_units_in_headers(tmp_path):
    text = "Price (lakhs),Size (sq ft),Lot (acres),Annual HOA\n85,1000,0.25,1200\n1.2 Cr,90 m²,,\n"
    homes = cleaned(tmp_path, text, area_unit="m2").homes
    assert list(homes["price"]) == [8_500_000, 12_000_000]
    assert list(homes["area"]) == [92.903, 90]
    assert (homes["lot_area"][0], homes["monthly_fee"][0]) == (1011.7141, 100)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("price,asking price,area\n100,200,50\n", "could be 'price' or 'asking price'"),
        ("Amount,Price,area\n42 Lac,6000,700\n", "could be 'Price' or 'Amount'"),
        ("y,rent,area\n250000,,50\n", "no column was recognised as the price"),
        ("y,price per m2,area\n250000,5000,50\n", "no column was recognised as the price"),
    ],
)
def test_an_unclear_price_stops_with_the_line_to_write(tmp_path, text, message):
    with pytest.raises(UnclearPriceError, match=message) as error:
        read(tmp_path, text)
    assert 'columns: {price: "' in str(error.value)
    first = text.split(",")[0]
    assert read(tmp_path, text, columns={"price": first}).layout.columns["price"] == first


def test_a_mapping_to_no_header_names_the_likeliest(tmp_path):
    with pytest.raises(UsageError, match="Did you mean 'area'"):
        read(tmp_path, PLAIN, columns={"area": "aera"})


REDFIN = """\
SALE TYPE,SOLD DATE,PROPERTY TYPE,ADDRESS,CITY,STATE OR PROVINCE,ZIP OR POSTAL CODE,PRICE,BEDS,\
BATHS,LOCATION,SQUARE FEET,LOT SIZE,YEAR BUILT,DAYS ON MARKET,$/SQUARE FEET,HOA/MONTH,STATUS,\
URL (SEE https://broker.example/x FOR INFO ON PRICING),SOURCE,MLS#,FAVORITE,LATITUDE,LONGITUDE
"In accordance with local MLS rules, some MLS listings are not included in the download"
PAST SALE,March-4-2025,Townhouse,5 Elm St,Boston,MA,02134,650000,3,2.5,Allston,1500,2178,1990,,433,\
250,Sold,https://broker.example/1,MLS PIN,7301,N,42.35,-71.13
PAST SALE,,Condo/Co-op,6 Elm St #2,Boston,MA,02134,450000,1,1,Allston,700,,1920,,643,,,\
https://broker.example/2,,,N,42.351,-71.131
MLS Listing,,Single Family Residential,7 Elm St,Boston,MA,02134,900000,4,3,Allston,2200,5000,1950,\
12,409,,Active,https://broker.example/3,MLS PIN,7303,N,42.352,-71.132
MLS Listing,,Vacant Land,9 Elm St,Boston,MA,02134,200000,,,Allston,,9000,,40,,,Active,\
https://broker.example/4,MLS PIN,7304,N,42.353,-71.133
"""


def test_redfin(tmp_path):
    result = cleaned(tmp_path, REDFIN)
    expected = {
        **{"id": "7301", "price": 650_000, "area": 1500, "lot_area": 2178, "bathrooms": 2.5},
        **{"postal_code": "02134", "monthly_fee": 250, "date": pd.Timestamp("2025-03-04")},
        **{"neighborhood": "Allston", "url": "https://broker.example/1", "source_other": "MLS PIN"},
    }
    assert result.homes.loc[0, list(expected)].to_dict() == expected
    assert list(result.homes["price_kind"]) == ["sold", "sold", "asking"]
    assert list(result.homes["status"]) == ["sold", "sold", "active"]
    assert result.market.area_unit == "sqft"
    assert reasons(result) == {1: "not a listing: a note", 5: "not a home: land"}


HOME_HARVEST = """\
property_url,property_id,listing_id,mls_id,status,text,style,street,unit,city,zip_code,beds,\
full_baths,half_baths,sqft,lot_sqft,list_price,list_price_min,list_date,sold_price,last_sold_date,\
last_sold_price,estimated_value,price_per_sqft,hoa_fee,agent_name,agent_email,office_phones
https://a.example/1,1,11,M1,SOLD,Nice,CONDOS,5 Elm St,Unit 2,Austin,78701,2,2,1,1000,,500000,,\
2024-05-01,480000,2024-06-20,480000,490000,480,300,Pat Doe,pat@a.example,555-0100
https://a.example/2,2,12,M2,FOR_SALE,Big,SINGLE_FAMILY,7 Oak St,,Austin,78701,4,3,,2000,8000,\
700000,,2024-07-01,350000,2015-01-05,350000,690000,350,0,Pat Doe,pat@a.example,555-0100
https://a.example/3,3,13,M3,FOR_RENT,Cosy,CONDOS,9 Oak St,,Austin,78701,1,1,,600,,1900,,2024-07-01,\
,,,,3,,Pat Doe,pat@a.example,555-0100
https://a.example/4,4,14,M4,SOLD,Odd,CONDOS,11 Oak St,,Austin,78701,1,1,,650,,300000,,2024-08-02,\
290000,2024-06-20,290000,,446,,Pat Doe,pat@a.example,555-0100
"""


def test_home_harvest(tmp_path):
    result = cleaned(tmp_path, HOME_HARVEST)
    homes = result.homes
    assert list(homes["price"]) == [480_000, 700_000, 290_000]
    assert list(homes["price_kind"]) == ["sold", "asking", "sold"]
    assert list(homes["date"].astype(str)) == ["2024-06-20", "2024-07-01", "2024-06-20"]
    assert values(homes["days_on_market"]) == [50, None, None]
    assert list(homes["bathrooms"]) == [2.5, 3, 1]
    assert (homes["address"][0], homes["list_price"][0]) == ("5 Elm St #2", 500_000)
    assert reasons(result) == {3: "other deal: rent"}
    assert "Pat" not in result.raw.to_csv() and "555" not in result.raw.to_csv()


def test_reso(tmp_path):
    sale = {
        **{"ListingKey": "K1", "ListingId": "1", "ListPrice": 510000, "ClosePrice": 500000},
        **{"OriginalListPrice": 550000, "CloseDate": "2024-06-20", "StandardStatus": "Closed"},
        **{"LivingArea": 100, "LivingAreaUnits": "SquareMeters", "BuildingAreaTotal": 150},
        **{"LotSizeArea": 0.25, "LotSizeUnits": "Acres", "BathroomsTotalInteger": 3},
        **{"BathroomsFull": 2, "BathroomsHalf": 1, "PropertyType": "Residential"},
        **{"PropertySubType": "SingleFamilyResidence", "ListAgentFullName": "Pat Doe"},
        **{"AssociationFee": 300, "AssociationFeeFrequency": "Quarterly"},
    }
    pending = sale | {
        "ListingKey": "K2",
        "StandardStatus": "ActiveUnderContract",
        "ClosePrice": None,
    }
    lease = sale | {"ListingKey": "K3", "PropertyType": "ResidentialLease", "ClosePrice": 2000}
    result = cleaned(
        tmp_path, {"a.json": json.dumps({"value": [sale, pending, lease]})}, country="US"
    )
    expected = {
        **{"id": "K1", "price": 500_000, "area": 1076.391, "lot_area": 10_890, "bathrooms": 2.5},
        **{"property_type": "SingleFamilyResidence", "monthly_fee": 100},
    }
    assert result.homes.loc[0, list(expected)].to_dict() == expected
    assert list(result.homes.loc[1, ["price", "status"]]) == [510_000, "pending"]
    assert reasons(result) == {3: "other deal: rent"}
    assert "Pat" not in result.raw.to_csv()


def test_contact_columns_are_known_by_header_or_by_cells(tmp_path):
    text = (
        "price,Maklertelefon,seller_type,info,x,Tenant\n"
        "1000,030 1234,private,a@b.example,+49 30 1234567,Pat Doe\n"
    )
    assert list(read(tmp_path, text).rows) == ["price", "seller_type", "source_row"]


def test_a_row_with_too_many_cells_is_rejected_not_misread(tmp_path):
    result = cleaned(tmp_path, PLAIN + "Bonn,250,000,80\nKiel,150000\n")
    assert list(result.homes["price"]) == [312_500, 1_250_000, 99_000, 150_000]
    assert reasons(result)[4].startswith("more cells than headers")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows"),
        ("price,area\n", "no rows"),
        ('price,title,area\n1,"open,50\n2,b,60\n3,c,70\n', "row 1 opens a quote"),
        ('price,title\n1,a\n2,"open\n3,c\n', "row 2 opens a quote"),
        ("price,title\n1," + "x" * (MAX_CELL + 1), "row 1 has more than 100,000 characters"),
        ("x" * 10**6, "more than 100,000 characters"),
        ("price," * 3000, "more than 2000 columns"),
        ("[" * 100_000, "nested more than 50"),
        ('[{"price": 1, "a":' + '{"a":' * 60 + "1" + "}" * 61 + "]", "nested more than 50"),
        ('[{"price": 1},\n{"price": }]', "line 2 is not valid JSON"),
        (gzip.compress(bytes(range(256)) * 4, mtime=0), "neither text nor a workbook"),
        ("<html><table><tr><td>price</td></tr></table>", "it is HTML or XML"),
        (b"PAR1 cut short", "damaged Parquet"),
        (b"PK\x03\x04 cut short", "no readable workbook"),
    ],
    ids=range(14),
)
def test_an_unreadable_file_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(SourceError, match=rf"homes\.csv cannot be read: .*{message}"):
        read(tmp_path, content)


def test_a_workbook_that_would_fill_the_memory_is_refused(tmp_path, monkeypatch):
    book = save_workbook(tmp_path / "sparse.xlsx", Homes=[["price"], [1]])
    book["Homes"]["XFD1048576"] = 1
    book.save(tmp_path / "sparse.xlsx")
    with pytest.raises(SourceError, match="1,048,576 rows by 16,384 columns"):
        read_table(tmp_path / "sparse.xlsx", {})

    monkeypatch.setattr(workbooks, "MAX_UNPACKED", 1 << 20)
    with zipfile.ZipFile(tmp_path / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * (2 << 20))
    with pytest.raises(SourceError, match="unpacks to more than"):
        read_table(tmp_path / "bomb.xlsx", {})


MARKET = "Preis;Größe (sq ft);Hausgeld;Pool;Heizung;km\n250.000;900;200;ja;Gas;1,5\n300.000;1000;;nein;Öl;2\n"


def test_more_homes_are_typed_as_the_market_was(tmp_path):
    market = cleaned(tmp_path, MARKET, area_unit="m2").market
    table = read(
        tmp_path,
        "Heizung;Größe (sq ft);km;Pool\n7;1000;1,250;ja\n;;x;\n;50 m²;;nein\n",
        "new.csv",
        priced=False,
    )
    homes, problems = read_homes(table.rows, market, table.layout)
    assert values(homes["area"]) == [92.903, None, 50]
    assert [values(homes[name])[0] for name in ("heizung", "km", "pool")] == ["7", 1.25, 1]
    assert problems.to_numpy().tolist() == [[1, "km", "x", "unreadable"]]
    assert list(table.original) == ["Heizung", "Größe (sq ft)", "km", "Pool"]


def test_arguments_are_typed_under_any_of_their_names(tmp_path):
    market = cleaned(tmp_path, MARKET, area_unit="m2").market
    arguments = pd.DataFrame([{"area": "80", "condo_fee": "150", "Pool": "yes", "colour": "red"}])
    arguments["sqft"] = "2000"
    homes, problems = read_homes(arguments, market)
    assert list(homes.loc[0, ["area", "monthly_fee", "pool"]]) == [80, 150, 1]
    assert problems[["column", "reason"]].to_numpy().tolist() == [
        ["sqft", "repeated"],
        ["colour", "unknown"],
    ]


def test_past_prices_are_read_as_present_ones():
    prices = read_prices(
        pd.Series(["312,5", "POA", None], [7, 7, 3]), SourceLayout(price_multiplier=1000), "DE"
    )
    assert values(prices) == [312_500, None, None]
