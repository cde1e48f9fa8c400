"""One template a site: what it is, when it is learned again, and what a whole column decides."""

import json

import pytest

from stages.extract.learning import find_records, read_records
from stages.extract.reader import PageReader
from tests.extract.sites import CHROME, STYLES, URL, home, page, rows, some
from tests.extract.test_data import RECORDS, SCRIPTS, card

HOMES = [home(n) for n in range(4)]
FIGURES = [(h.price, h.area) for h in HOMES]


def figures(html, country="DE"):
    return [(row["price"], row["area"]) for row in rows(html, country)]


def flats(template, homes=HOMES):
    return "".join(template.format(h=h) for h in homes)


FLAT = '<div class="flat"><h2><a href="/homes/{h.id}">Flat</a></h2><p>{h.de} €</p><p>{h.area} m²</p></div>'


@pytest.mark.parametrize("style", STYLES.values(), ids=STYLES)
def test_the_learned_selectors_read_the_same_as_the_users(style):
    learned = PageReader(style.country).read(page(style, range(5)), URL)
    later = page(style, range(5, 9))
    given = PageReader(style.country, learned.selectors).read(later, URL)
    assert given.listings == PageReader(style.country).read(later, URL).listings


def test_learned_paths_into_embedded_data_are_ordinary_selectors():
    html = CHROME.format(f"<ul>{card(HOMES[0])}</ul>{SCRIPTS['assignment']}")
    learned = PageReader("DE").read(html, URL)
    assert learned.selectors["card"].endswith(" or $.search.hits")
    assert PageReader("DE", learned.selectors).read(html, URL).listings == learned.listings


def test_a_further_page_is_read_by_the_same_template_until_it_is_forgotten():
    reader = PageReader("DE")
    first = reader.read(flats(FLAT), URL)
    restyled = flats(FLAT.replace("<h2>", '<h2 class="name">'))
    assert reader.read(restyled, URL).selectors == first.selectors
    reader.forget_template()
    assert reader.read(restyled, URL).selectors["title"] == "h2.name"


def state(**more):
    hits = [{"id": h.id, "price": h.price, "area": h.area, "city": "Bonn"} | more for h in HOMES]
    return f"<script>state = {json.dumps({'hits': hits})}</script>"


@pytest.mark.parametrize(
    ("first", "later", "field"),
    [
        (flats(FLAT), flats(FLAT.replace("</div>", "<b>2 Schlafzimmer</b></div>")), "bedrooms"),
        (flats(FLAT), flats(FLAT.replace("h2", "h3")), "title"),
        (state(yearBuilt=None), state(yearBuilt=1987), "year_built"),
    ],
    ids=["on cards", "in another place", "in data"],
)
def test_a_field_that_first_turns_up_on_a_later_page_is_read(first, later, field):
    reader = PageReader("DE")
    reader.read(first, URL)
    assert [field in one for one in reader.read(later, URL).listings] == [True] * 4


@pytest.mark.parametrize("first", [state(), flats(FLAT)], ids=["data", "cards"])
def test_a_flag_that_first_turns_up_in_a_later_pages_data_is_obeyed(first):
    reader = PageReader("DE")
    assert len(reader.read(first, URL).listings) == 4
    later = first.replace(state(), "") + state(InternetEntireListingDisplayYN=False)
    assert reader.read(later, URL).listings == []


def test_bedrooms_in_the_data_outrank_the_word_studio():
    html = flats(FLAT.replace("Flat", "Studio")) + state(bedrooms=1)
    assert [row["bedrooms"] for row in rows(html, "DE")] == [1] * 4


def test_a_price_in_a_new_place_makes_the_page_be_studied_again():
    reader = PageReader("DE")
    reader.read(flats(FLAT), URL)
    reduced = FLAT.replace("<p>{h.de} €</p>", "<del>{h.old} €</del><ins>{h.de} €</ins>")
    found = reader.read(flats(FLAT, HOMES[:3]) + flats(reduced, HOMES[3:]), URL).listings
    assert [one["price"] for one in found] == [f"{h.de} €" for h in HOMES]


def test_a_page_of_sold_homes_keeps_its_cards_and_its_pager():
    reader = PageReader("DE")
    reader.read(flats(FLAT), URL)
    sold = flats(FLAT.replace("{h.de} €", "Verkauft")) + '<a rel="next" href="?page=4">Weiter</a>'
    found = reader.read(sold, URL)
    assert [one["status"] for one in found.listings] == ["verkauft"] * 4
    assert found.next_page == PageReader("DE").read(sold, URL).next_page == f"{URL}?page=4"


def test_cards_without_a_price_in_another_class_are_still_listings():
    reader = PageReader("DE")
    reader.read(flats(FLAT), URL)
    asking = FLAT.replace("{h.de} €", "Preis auf Anfrage").replace('"flat"', '"on-request"')
    assert len(reader.read(flats(FLAT, HOMES[:2]) + flats(asking, HOMES[2:]), URL).listings) == 4


GRID = '<li><img src="a.jpg"><h3>Flat</h3><b>{h.de} €</b><i>{h.area} m²</i></li>'
ROW = "<tr><td>Flat</td><td>{h.area} m²</td><td>{h.de} €</td></tr>"
LINKLESS = FLAT.replace('<a href="/homes/{h.id}">Flat</a>', "Flat")
LINKED_GRID = GRID.replace("Flat", '<a href="/homes/{h.id}?view=grid">Flat</a>')
DATA = json.dumps({"homes": [{"price": h.price, "area": h.area, "city": "Bonn"} for h in HOMES]})


@pytest.mark.parametrize(
    "html",
    [
        f"<div>{flats(FLAT)}</div><ul>{flats(LINKED_GRID)}</ul><table>{flats(ROW)}</table>",
        f"<div>{flats(LINKLESS)}</div><ul>{flats(GRID)}</ul><table>{flats(ROW)}</table>",
        f"<div>{flats(LINKLESS)}</div><script>state = {DATA}</script>",
        f"<div>{flats(LINKLESS, HOMES[:3])}</div><script>state = {DATA}</script>",
    ],
    ids=["three views", "three views without links", "cards and data", "some cards and data"],
)
def test_homes_that_are_shown_in_several_ways_count_once(html):
    assert figures(CHROME.format(html)) == FIGURES


@pytest.mark.parametrize(
    "extra",
    [
        '<ul><li><a href="/search?max=300000"><h4>Bis 300.000 €</h4><span>3 Zimmer</span></a></li></ul>',
        '<ul><li><a href="/s?p=1"><b>200.000 €</b> <i>ab 60 m²</i></a></li><li><a href="/s?p=2"><b>400.000 €</b> <i>ab 90 m²</i></a></li></ul>',
        '<div><h3>Suchauftrag speichern</h3><p>250.000 €</p><p>70 m²</p><a href="/alerts/new?p=250000">Details</a></div>',
        '<div><a href="/search?page=2"><span>Weiter</span><span>351.500 €</span><span>71 m²</span></a></div>',
    ],
    ids=["a filter", "filters", "a search alert", "a pager link"],
)
@pytest.mark.parametrize("is_inside", [False, True])
def test_a_control_that_holds_an_amount_is_no_listing(extra, is_inside):
    html = f"<div>{extra}{flats(FLAT)}</div>" if is_inside else f"{extra}<div>{flats(FLAT)}</div>"
    assert figures(CHROME.format(html)) == FIGURES


def test_a_price_with_an_exponent_in_a_script():
    script = "<script>home = {id: 90417, price: 1.35E7, area: 410, city: 'Bonn'}</script>"
    html = f"<h1>Villa</h1><p>13.500.000 €</p><p>410 m²</p>{script}"
    assert rows(html, "DE", "https://broker.example/villa-90417")[0]["price"] == 13_500_000


@pytest.mark.parametrize(
    "other",
    [
        "<p>Terrace {h.number}0 m²</p>",
        "<p>{h.number}0 m² yard</p>",
        "<p><span>Plot</span><span>{h.lot} m²</span></p>",
        '<p class="terrace-area">{h.number}0 m²</p>',
        '<p><i class="icon-garden"></i>{h.number}0 m²</p>',
        '<p title="Balcony">{h.number} m²</p>',
    ],
)
def test_another_area_on_a_card_is_not_the_homes(other):
    assert figures(flats(FLAT.replace("<p>{h.area}", other + "<p>{h.area}")), "IE") == FIGURES


@pytest.mark.parametrize(
    "other",
    [
        {"terraceArea": 12},
        {"terrace": {"area": 12}},
        {"yard": {"size": 40, "unit": "m2"}},
        {"plot": {"area": 600}},
        {"features": [{"name": "Garden", "value": "40 m²"}, {"name": "Terrace", "value": "12 m²"}]},
        {"size": 3},
    ],
)
def test_another_area_in_a_record_is_not_the_homes(other):
    reply = [{"id": h.id, "price": h.price, **other, "details": {"area": h.area}} for h in HOMES]
    assert figures(json.dumps(reply)) == FIGURES


@pytest.mark.parametrize("count", [1, 3])
def test_a_size_that_counts_rooms_is_no_area(count):
    reply = [{"id": n, "price": 200000 + n, "area": 71, "size": 3} for n in range(1, count + 1)]
    assert [row["area"] for row in rows(json.dumps(reply), "DE")] == [71] * count


def test_a_district_that_every_town_has_is_no_city():
    towns = ["Uberlândia", "Araguari", "Uberaba"]
    html = "".join(
        flats(FLAT.replace("</div>", f"<p>Centro, {town}</p></div>"), [h])
        for town, h in zip(towns, HOMES, strict=False)
    )
    found = [(row["neighborhood"], row["city"]) for row in rows(html, "BR")]
    assert found == [("Centro", town) for town in towns]


def test_a_featured_home_has_the_link_of_its_ordinary_card():
    featured = FLAT.replace("{h.id}", "{h.id}?featured=1").replace('"flat"', '"flat featured"')
    found = rows(flats(featured, HOMES[3:]) + flats(FLAT, HOMES[:3]), "DE")
    assert found[0]["url"] == f"https://broker.example/homes/{HOMES[3].id}"
    assert len(rows(flats(featured, HOMES[:1]) + flats(FLAT), "DE")) == 4


@pytest.mark.parametrize(("label", "count"), [("<span>Anzeige</span>", 4), ("", 5)])
def test_a_partners_advert_that_leaves_the_site_is_no_listing(label, count):
    advert = FLAT.replace("/homes", "https://partner.example/offer").replace(
        "</div>", label + "</div>"
    )
    assert len(rows(flats(FLAT) + flats(advert, [home(9)]), "DE")) == count


def test_what_a_feed_withholds_never_leaves_the_reader():
    base = {"ListPrice": 300000, "LivingArea": 900, "UnparsedAddress": "12 Elm St", "City": "Ames"}
    base |= {"PrivateRemarks": "Seller is desperate, key under the mat", "Latitude": 42.1, "Longitude": -93.6}  # fmt: skip
    reader = PageReader("US")
    reader.read(json.dumps({"value": [base | {"ListingKey": f"a{n}"} for n in range(3)]}), URL)
    flags = [{}, {"InternetAddressDisplayYN": False}, {"InternetEntireListingDisplayYN": False}]
    reply = {"value": [base | flag | {"ListingKey": f"b{n}"} for n, flag in enumerate(flags)]}
    shown, hidden = reader.read(json.dumps(reply), URL).listings
    assert (shown["address"], hidden["city"]) == ("12 Elm St", "Ames")
    assert hidden.keys().isdisjoint(("address", "latitude"))
    assert "desperate" not in json.dumps([shown, hidden])


def test_openimmos_flags_withhold_the_address_and_the_price():
    entry = """<immobilie><geo><strasse>Ulmenweg</strasse><hausnummer>4</hausnummer><ort>Bonn</ort></geo>
    <preise><kaufpreis auf_anfrage="{0}">19900{2}</kaufpreis></preise><flaechen><wohnflaeche>87</wohnflaeche></flaechen>
    <verwaltung_objekt><objektadresse_freigeben>{1}</objektadresse_freigeben></verwaltung_objekt>
    <verwaltung_techn><objektnr_extern>A{2}</objektnr_extern></verwaltung_techn></immobilie>"""
    entries = entry.format("false", "true", 1) + entry.format("true", "false", 2)
    shown, hidden = PageReader("DE").read(f'<?xml version="1.0"?><openimmo>{entries}</openimmo>', URL).listings  # fmt: skip
    assert (shown["street"], shown["price"]) == ("Ulmenweg", "199001")
    assert hidden.keys().isdisjoint(("street", "house_number", "price"))


def test_files_are_given_the_same_records_and_fields():
    assert find_records({"filters": {"price": 5}, "hits": RECORDS}, "DE") == RECORDS
    record = {"price": 300000, "latlng": [52.371, 4.891]}
    record["features"] = [{"label": "Living area", "value": 71, "unit": "m2"}]
    wanted = {"latitude": "52.371e0", "longitude": "4.891e0", "area": "71 m2"}
    assert some(read_records([record], "NL")[0], wanted) == wanted


def test_an_earlier_sale_in_a_pages_data_does_not_make_a_home_sold():
    homes = [{"id": h.id, "price": h.price, "soldPrice": 90000, "area": h.area} for h in HOMES]
    found = PageReader("DE").read(f"<script>state = {json.dumps(homes)}</script>", URL).listings
    assert [(one["price"], one.get("sold_price")) for one in found[:1]] == [("187000", None)]


def test_one_odd_card_among_hundreds_keeps_its_price():
    homes = [home(n) for n in range(200)]
    odd = FLAT.replace("<p>{h.de} €</p>", "<ins>{h.de} €</ins>")
    html = flats(FLAT, homes[:101]) + flats(odd, homes[101:102]) + flats(FLAT, homes[102:])
    assert figures(html) == [(h.price, h.area) for h in homes]


def test_a_field_that_a_feed_mostly_writes_as_zero_is_still_read():
    reply = [{"id": n, "price": 200000 + n, "area": 70, "lotSize": 0} for n in range(1, 200)]
    reply[77]["lotSize"] = 600
    assert rows(json.dumps(reply), "DE")[77]["lot_area"] == 600


def test_units_with_the_same_figures_are_all_kept():
    units = [FLAT.replace("{h.id}", f"{{h.id}}-{floor}") for floor in range(3)]
    assert len(rows("".join(flats(unit) for unit in units), "DE")) == 12


def test_a_home_that_is_featured_on_another_page_has_one_link():
    featured = FLAT.replace("{h.id}", "{h.id}?featured=1").replace('"flat"', '"flat featured"')
    homes, reader = [home(n) for n in range(9)], PageReader("DE")
    pages = [
        flats(featured, [homes[(n + 4) % 9]]) + flats(FLAT, homes[n : n + 3]) for n in (0, 3, 6)
    ]
    links = [one["url"] for html in pages for one in reader.read(html, URL).listings]
    assert (len(links), len(set(links))) == (12, 9)


def test_a_later_card_with_a_rent_and_a_price_is_read_as_on_a_first_page():
    def cards(prices):
        return "".join(
            f'<article><a href="/casa/{n}">Casa {n}</a><p class="val"><span>{price}</span></p><p>{80 + n} m²</p></article>'
            for n, price in enumerate(prices)
        )

    reader = PageReader("BR")
    reader.read(cards(f"R$ {n}50.000" for n in range(3, 7)), URL)
    later = cards(["R$ 1.000 / R$ 350.000", "R$ 2.100 / R$ 620.000", "R$ 410.000", "R$ 520.000"])
    assert reader.read(later, URL).listings == PageReader("BR").read(later, URL).listings
