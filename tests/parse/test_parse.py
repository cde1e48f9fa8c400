from datetime import date
from decimal import Decimal

import pandas as pd
import pytest
from babel.numbers import format_currency, format_decimal
from hypothesis import given, settings
from hypothesis import strategies as st

from stages.normalize.amounts import read_amounts
from stages.parse import meanings, vocabulary
from stages.parse.cells import MAX_CELL, NUMERIC_FIELDS, read_cell, read_coordinate
from stages.parse.countries import M2_PER_UNIT
from stages.parse.dates import day_order, read_date
from stages.parse.field_names import field_of_name
from stages.parse.numbers import number_text
from stages.parse.scanner import scan

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=300)


@pytest.mark.parametrize(
    ("country", "text", "value", "currency"),
    [
        ("DE", "312.500,00 €", 312_500, "EUR"),
        ("DE", "1,25 Mio. €", 1_250_000, "EUR"),
        ("DE", "349.000,- EUR", 349_000, "EUR"),
        ("DE", "350.000 €4.375 €/m²", 350_000, "EUR"),
        ("DE", "300.000 € 280.000 €", 280_000, "EUR"),
        ("DE", "250.000 €¹", 250_000, "EUR"),
        ("BR", "R$ 1,2 mi", 1_200_000, "BRL"),
        ("BR", "450 mil", 450_000, None),
        ("BR", "3 quartos R$ 450.000", 450_000, "BRL"),
        ("BR", "R$ 469.000Cond. R$ 250", 469_000, "BRL"),
        ("BR", "Venda R$ 450.000 Aluguel R$ 2.000", 450_000, "BRL"),
        ("BR", "Rua Azul 300 R$ 450.000", 450_000, "BRL"),
        ("BR", "R$ 450.000 ano 2010", 450_000, "BRL"),
        ("US", "$1.2M", 1_200_000, "USD"),
        ("US", "$450k", 450_000, "USD"),
        ("US", "Est. $2,000/mo $310,000", 310_000, "USD"),
        ("AU", "$1.15 mil", 1_150_000, "AUD"),
        ("GB", "Offers over £325,000", 325_000, "GBP"),
        ("GB", "3 bed, £250,000", 250_000, "GBP"),
        ("GB", "Was £300,000 Now £280,000", 280_000, "GBP"),
        ("IN", "₹85 Lac", 8_500_000, "INR"),
        ("IN", "1.2 Cr", 12_000_000, None),
        ("IN", "Rs. 45,00,000/-", 4_500_000, "INR"),
        ("JP", "3,480万円", 34_800_000, "JPY"),
        ("JP", "１億2,000万円", 120_000_000, "JPY"),
        ("NL", "€ 450.000 k.k.", 450_000, "EUR"),
        ("GE", "120,000 ₾", 120_000, "GEL"),
        ("KR", "3억 5,000", 350_000_000, None),
        ("KR", "11억 500", 1_105_000_000, None),
        ("CH", "CHF 1’250’000.–", 1_250_000, "CHF"),
        ("AR", "U$S 95.000", 95_000, "USD"),
        ("AR", "$ 95.000.000", 95_000_000, "ARS"),
        ("NO", "2 495 000 kr", 2_495_000, "NOK"),
        ("HU", "59,9 M Ft", 59_900_000, "HUF"),
        ("CZ", "4,5 mil. Kč", 4_500_000, "CZK"),
        ("ID", "Rp 1,5 M", 1_500_000_000, "IDR"),
        ("EG", "٢٥٠٬٠٠٠", 250_000, None),
        ("FR", "T3 85 m2 350 000 €", 350_000, "EUR"),
        (None, "1.225e+006", 1_225_000, None),
        (None, "1,25E+06", 1_250_000, None),
        ("ES", "335.000€ Garaje opc. 20.000 €", 335_000, "EUR"),
        ("FR", "850 € charges comprises", 850, "EUR"),
        ("MX", "$ 850,000 M.N.", 850_000, "MXN"),
        ("CO", "$1.200.000 millones", 1_200_000, "COP"),
        ("CO", "$1.200'000.000", 1_200_000_000, "COP"),
        ("US", "$1.5MM", 1_500_000, "USD"),
        ("DE", "350 T€", 350_000, "EUR"),
        ("JP", "3千万円", 30_000_000, "JPY"),
        ("KR", "1억 2천 500만원", 125_000_000, "KRW"),
        ("BR", "R$ 140.000 ou 120x de R$ 1.500", 140_000, "BRL"),
    ],
)
def test_prices(country, text, value, currency):
    price = read_cell("price", text, country).quantity
    assert (price.value, price.unit, price.period) == (value, currency, None)


@pytest.mark.parametrize(
    ("field", "text", "problem"),
    [
        ("price", "POA", "on request"),
        ("price", "Sob consulta", "on request"),
        ("price", "auf Anfrage", "on request"),
        ("price", "Zapytajocenę", "on request"),
        ("price", "ab 299.000 €", "a 'from' figure"),
        ("price", "€300,000 - €450,000", "a range"),
        ("price", "$650-700k", "a range"),
        ("price", "3480万円～3980万円", "a range"),
        ("price", "4.000 €/m²", "a price per area"),
        ("price", "Rs. 45 Lakh/aana", "a price per an unknown unit"),
        ("price", "Price per m²: 4,000 €", "a price per area"),
        ("price", "Hausgeld 250 €", "a fee"),
        ("price", "250. 000", "unreadable"),
        ("price", "250  000 €", "unreadable"),
        ("price", "$4xx,xxx", "unreadable"),
        ("price", "Between $650,000 and $700,000", "a 'from' figure"),
        ("price", "Mid $600,000s", "a 'from' figure"),
        ("area", "25x10", "a range"),
        ("area", "4x15m", "a range"),
        ("area", "Plot 0.25 acres (1,012 m²)", "the plot's area"),
        ("price", "12.34.56", "unreadable"),
        ("price", "33,6.3,2.917", "unreadable"),
        ("price", "N/A", None),
        ("price", "9" * (MAX_CELL + 1), f"longer than {MAX_CELL} characters"),
        ("area", "52 - 79 m²", "a range"),
        ("area", "85/110 m²", "a range"),
        ("area", "22x80 sq. ft.", "a range"),
        ("area", "Terreno 360 m²", "the plot's area"),
    ],
)
def test_what_is_no_value(field, text, problem):
    assert read_cell(field, text)[:2] == (None, problem)


@pytest.mark.parametrize(
    ("country", "field", "text", "value", "unit"),
    [
        ("DE", "area", "1.250 m²", 1250, "m2"),
        ("DE", "area", "87,5 qm", 87.5, "m2"),
        ("DE", "area", "85 m2", 85, "m2"),
        ("DE", "area", "85 m", 85, "m2"),
        ("DE", "area", "87.125e0 m2", 87.125, "m2"),
        ("US", "area", "1,140 sq ft", 1140, "sqft"),
        ("US", "area", "1.2k sqft", 1200, "sqft"),
        ("US", "lot_area", "0.25 acres", 0.25, "acre"),
        ("NL", "area", "Living 96 m², plot 410 m²", 96, "m2"),
        ("NL", "lot_area", "Living 96 m², plot 410 m²", 410, "m2"),
        ("BR", "area", "70m² úteis 90m² totais", 70, "m2"),
        ("DE", "area", "500 m² Wohnfläche 120 m²", 120, "m2"),
        ("DE", "area", "410 m² Grundstück 96 m² Wohnfläche", 96, "m2"),
        ("EG", "area", "120 متر²", 120, "m2"),
        ("SE", "area", "85 + 20 m²", 85, "m2"),
        (None, "bathrooms", "2.5 baths", 2.5, None),
        (None, "rooms", "3,5 Zimmer", 3.5, None),
        (None, "rooms", "3½", 3.5, None),
        (None, "bedrooms", "T3", 3, None),
        ("FR", "rooms", "T3", 3, None),
        (None, "bedrooms", "2 BHK", 2, None),
        (None, "bedrooms", "Studio", 0, None),
        (None, "bedrooms", "2 quartos (1 suíte)", 2, None),
        (None, "bathrooms", "3 bed 2 bath 1 study", 2, None),
        (None, "bathrooms", "Bedrooms 3 Bathrooms 2", 2, None),
        (None, "floor", "parter/4", 0, None),
        (None, "floor", "5 out of 10", 5, None),
        (None, "floor", "2ème étage", 2, None),
        (None, "floor", "-1", -1, None),
        (None, "year_built", "2005年3月", 2005, None),
    ],
)
def test_areas_and_counts(country, field, text, value, unit):
    quantity = read_cell(field, text, country).quantity
    assert (quantity.value, quantity.unit) == (value, unit)


def test_the_scanner_gives_spans_and_roles():
    text = "İ 3-Zimmer-Wohnung, 2. OG, 81,4 m², Miete 900 € mtl., Hausgeld: 250 €, Baujahr 1990"
    assert [(q.kind, q.role, q.period, text[q.start : q.end]) for q in scan(text, "DE")] == [
        ("rooms", None, None, "3"),
        ("floor", None, None, "2"),
        ("area", None, None, "81,4 m²"),
        ("money", "rent", "month", "900 € mtl"),
        ("money", "fee", None, "250 €"),
        ("year", None, None, "1990"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        *("2024-03-04T10:00:00Z", "March-4-2024", "4 de março de 2024"),
        *("20240304T000000", "4/3/24 10:15 AM", "04-Mar-24", "2024年3月4日", "45355", "1709510400"),
        *("Mon Mar 04 10:00:00 +0000 2024", "Added on 4th March 2024", "4. März 2024"),
    ],
)
def test_dates(text):
    assert read_date(text) == date(2024, 3, 4)


@pytest.mark.parametrize("text", ["Q3 2019", "2019-Q3", "3rd quarter 2019", "2019年第3四半期"])
def test_a_quarter_means_its_first_day(text):
    assert read_date(text) == date(2019, 7, 1)


def test_day_order():
    texts = ("13/04/2024", "04/13/2024", "03/04/2024", "03.04.2024", "2024-03-04")
    assert list(map(day_order, texts)) == ["day", "month", "either", "day", None]


@pytest.mark.parametrize(
    ("header", "field", "unit"),
    [
        ("Size (sq ft)", "area", "sqft"),
        ("sqft_living", "area", "sqft"),
        ("WOHNFLAECHE", "area", None),
        ("Área útil (m²)", "area", "m2"),
        ("LotSizeSquareFeet", "lot_area", "sqft"),
        ("Preço (R$)", "price", "BRL"),
        ("Cena [zł]", "price", "PLN"),
        ("$/SQUARE FEET", "price_per_area", "sqft"),
        ("prix_m2", "price_per_area", "m2"),
        ("HOA/MONTH", "monthly_fee", None),
        ("numberOfRooms", "rooms", None),
        ("Sup. utilă:", "area", None),
        ("An constr.", "year_built", None),
        ("URL (SEE https://broker.example/notes FOR INFO ON PRICING)", "url", None),
    ],
)
def test_labels(header, field, unit):
    label = field_of_name(header)
    assert (label.field, label.unit) == (field, unit)


@pytest.mark.parametrize(
    ("header", "scale"),
    [
        ("Price ($000s)", 1e3),
        ("Price (10,000 yen)", 1e4),
        ("price (10k won)", 1e4),
        ("Size (1000 sqft)", 1e3),
        ("Ár (millió Ft)", 1e6),
        ("Price 10", 1),
    ],
)
def test_a_label_s_multiplier(header, scale):
    label = field_of_name(header)
    assert (label.scale, label.period) == (scale, None)


def test_a_period_that_only_rents_have_needs_no_currency():
    assert [(q.kind, q.period) for q in scan("484.62 pw")] == [("money", "week")]
    assert [q.kind for q in scan("open 10 weekly")] == ["number"]


def test_dates_in_other_calendars():
    assert {str(read_date(text)) for text in ("1090312", "109/03/12", "12/03/2563")} == {
        "2020-03-12"
    }


@pytest.mark.parametrize(
    ("title", "kind"),
    [
        ("Terreno 360 m²", "land"),
        ("Grundstück für Einfamilienhaus", "land"),
        ("Office Space for Sale in Vesu", "commercial"),
        ("Tiefgaragenstellplatz", "garage"),
        ("Casa com terreno de 500 m²", "house"),
        ("Garage and 3 bedrooms", None),
        ("Parking inclus - T3 lumineux", None),
        ("Plot 12, The Oakwood", None),
        ("123 Office Park", None),
        ("Commercial Road, London", None),
        ("Lots of light", None),
    ],
)
def test_type_in_title(title, kind):
    assert meanings.type_in_title(title) == kind


def test_a_denied_caveat_is_none():
    assert meanings.caveat("Verkauf in der Zwangsversteigerung") == "Zwangsversteigerung"
    assert meanings.caveat("Keine Erbpacht, not a short sale") is None


def test_word_lists_use_only_known_keys():
    english = {word.meaning for word in vocabulary.words("field", "US") if word.text.isascii()}
    for language in vocabulary._languages():
        assert set(language.sections.get("field", ())) <= english
        assert set(language.sections.get("area_unit", ())) <= set(M2_PER_UNIT)
        for section in language.sections.values():
            assert all(word.strip() for listed in section.values() for word in listed.split(","))


LOCALES = {
    **{"en_US": "USD", "en_GB": "GBP", "en_IN": "INR", "en_ZA": "ZAR", "pt_BR": "BRL"},
    **{"pt_PT": "EUR", "es_ES": "EUR", "es_MX": "MXN", "es_AR": "ARS", "es_CL": "CLP"},
    **{"de_DE": "EUR", "de_AT": "EUR", "de_CH": "CHF", "fr_FR": "EUR", "fr_CA": "CAD"},
    **{"it_IT": "EUR", "nl_NL": "EUR", "pl_PL": "PLN", "sv_SE": "SEK", "da_DK": "DKK"},
    **{"nb_NO": "NOK", "fi_FI": "EUR", "cs_CZ": "CZK", "hu_HU": "HUF", "ro_RO": "RON"},
    **{"tr_TR": "TRY", "el_GR": "EUR", "ru_RU": "RUB", "ja_JP": "JPY", "zh_CN": "CNY"},
}


@seeded
@given(st.sampled_from(sorted(LOCALES)), st.integers(1, 10**10), st.integers(100, 10**7))
def test_any_locale_s_money_and_areas_come_back(locale, price, hundredths):
    country, currency = locale[-2:], LOCALES[locale]
    money = read_cell("price", format_currency(price, currency, locale=locale), country).quantity
    assert (money.value, money.unit) == (price, currency)
    area = format_decimal(Decimal(hundredths) / 100, locale=locale)
    assert read_cell("area", f"{area} m²", country).value == hundredths / 100


@seeded
@given(st.sampled_from(sorted(LOCALES)), st.lists(st.integers(1000, 10**8), min_size=1))
def test_any_locale_s_column_of_prices_comes_back_without_a_country(locale, prices):
    texts = pd.Series([format_decimal(price, locale=locale) for price in prices])
    assert list(read_amounts("price", texts, None).table["value"]) == prices


@seeded
@given(st.floats(1e-6, 1e15), st.sampled_from(["DE", "US", None]))
def test_a_typed_number_is_never_read_as_local_text(number, country):
    assert read_cell("area", number_text(number), country).value == number


PIECES = [
    *"0129.,'’-–/+()%²½ \u00a0\n€$万eExmkT",
    *("000", "250", "m2", " to ", "ab ", "Mio", "R$", "/mo", "Cond", "bed", "plot", "floor", "٣"),
]
fragments = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


@seeded
@given(fragments | st.text(max_size=30), st.sampled_from(["DE", "JP", None]))
def test_no_text_breaks_the_parser(text, country):
    for quantity in scan(text, country):
        assert 0 <= quantity.start < quantity.end <= len(text)
    for field in (*NUMERIC_FIELDS, "number"):
        reading = read_cell(field, text, country)
        assert reading.quantity is None or reading.problem is None
    for read in (
        read_date,
        field_of_name,
        read_coordinate,
        meanings.type_in_title,
        meanings.caveat,
    ):
        read(text)


@seeded
@given(fragments, st.sampled_from(["price", "area", "rooms"]), st.randoms(use_true_random=False))
def test_a_column_reads_each_cell_as_it_would_read_it_alone(template, field, random):
    texts = [
        "".join(random.choice("0123456789") if sign in "029" else sign for sign in template)
        for _ in range(30)
    ]
    table, decimal, _ = read_amounts(field, pd.Series(texts, dtype="str"), "DE")
    for text, value in zip(texts, table["value"], strict=True):
        alone = {read_cell(field, text, "DE", mark).value for mark in (decimal, None)}
        assert pd.isna(value) or any(value == pytest.approx(one) for one in alone - {None})


@pytest.mark.parametrize(
    ("country", "text", "found"),
    [
        ("IT", "mq. 85", [("area", None)]),
        ("US", "Sq Ft: 1,200 Beds: 3", [("area", None), ("bedrooms", None)]),
        ("US", "$2,000+/mo", [("money", "from")]),
        ("US", "$2,000+ per month", [("money", "from")]),
        ("US", "$2,000+ Studio", [("money", "from"), ("bedrooms", None)]),
        ("US", "$900+ a deposit", [("money", None)]),
        ("RU", "5/12 эт.", [("floor", None), ("storeys", None)]),
        ("DE", "900 €+ Nebenkosten", [("money", None)]),
        ("AR", "$85.000 expensas", [("money", "fee")]),
    ],
)
def test_what_stands_around_a_number_says_what_it_is(country, text, found):
    assert [(quantity.kind, quantity.role) for quantity in scan(text, country)] == found


def test_the_end_of_a_layout_is_not_the_start_of_the_next_number():
    assert read_cell("area", "byt 4+1 131 m²").value == 131
    assert read_cell("area", "3 + 1 120 m²").value == 120
    assert [found.value for found in scan("12 000+3 500 Kč")] == [12_000, 3_500]
