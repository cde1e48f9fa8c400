"""Pages that are about one home."""

import json

import pytest

from stages.extract.reader import PageReader
from stages.spec.columns import STANDARD
from tests.extract.sites import CHROME, STYLES, home, page, rows, some

URL = "https://broker.example/property/mill-cottage-90417"
STYLE = STYLES["wordpress theme with icon font"]
OTHERS = "".join(STYLE.card.format(h=home(n)) for n in range(4))
DESCRIPTION = (
    "A stone cottage by the old mill, with a 30 m² kitchen and a garage worth $20,000. " * 3
)
BODY = f"""<div><h1>Mill Cottage</h1><p>8 Mill Lane, Stowe, VT 05672</p><span>For sale</span></div>
<aside><div><p>$415,000</p><p>3 beds · 1,450 sq ft</p><a href="/mortgage">Est. $2,310/mo</a></div>
<div class="agent"><a href="/agents/7"><img src="/pat.jpg"></a><address>1 Main St, Burlington, VT 05401</address></div></aside>
<p>{DESCRIPTION}</p><ul><li><b>Property ID:</b> MC-417</li><li><b>Price:</b> $415,000</li><li><b>Bathrooms:</b> 2</li>
<li><b>Lot size:</b> 0.5 acres</li><li><b>Year built:</b> 1890</li><li><b>Property tax:</b> $5,100</li></ul>
<h2>Rooms</h2><table><tr><td>Kitchen</td><td>320 sq ft</td></tr></table>
<iframe src="https://maps.example/maps?q=44.4654,-72.6874"></iframe>"""
WANTED = {
    "url": URL, "id": "MC-417", "title": "Mill Cottage", "price": 415000, "area": 1450, "bedrooms": 3,
    "bathrooms": 2, "lot_area": 0.5, "year_built": 1890, "city": "Stowe", "postal_code": "05672",
    "latitude": 44.4654, "longitude": -72.6874, "deal": "sale", "description": DESCRIPTION.strip(),
}  # fmt: skip


def detail(body):
    return CHROME.replace("<h1>Our selection</h1>", "").format(body)


@pytest.mark.parametrize(
    "after",
    ["", f"<h2>Similar homes</h2><div>{OTHERS}</div>", f"<h2>Have a look</h2><div>{OTHERS}</div>"],
    ids=["alone", "similar homes", "an unknown heading"],
)
def test_the_main_home_is_taken_and_not_the_others(after):
    reader = PageReader("US")
    reader.read(page(STYLE, range(5)), URL)  # so that it knows the look of the other homes
    result = reader.read(detail(BODY + after), URL)
    assert result.kind == "detail"
    assert result.listings == [reader.read_detail(detail(BODY + after), URL)]
    assert [some(row, WANTED) for row in rows(detail(BODY + after), url=URL)] == [WANTED]


def test_a_price_on_request_is_not_replaced_by_another_homes():
    body = BODY.replace("$415,000", "Price on request") + f"<div>{OTHERS}</div>"
    assert [(row["price"], row["area"]) for row in rows(detail(body), url=URL)] == [(None, 1450)]


def test_the_home_in_the_data_is_the_one_that_the_address_names():
    own = {"id": 90417, "price": 415000, "beds": 3, "lat": 44.4654, "lng": -72.6874}
    more = [
        {"id": n, "price": 200000 + n, "beds": 2, "lat": 44.1, "lng": -72.1} for n in range(1, 5)
    ]
    script = f"<script>state = {json.dumps({'a': more, 'b': own})}</script>"
    found = rows(detail(f"<div id='app'></div>{script}"), url=URL)
    assert [(row["price"], row["latitude"]) for row in found] == [(415000, 44.4654)]


def test_a_graph_of_json_ld_is_put_together():
    graph = [
        {"@type": "RealEstateAgent", "@id": "#us", "name": "Us", "geo": {"latitude": 1.5, "longitude": 2.5}},
        {"@type": "House", "@id": "#home", "name": "Mill Cottage", "numberOfBedrooms": 3, "geo": {"latitude": 44.4, "longitude": -72.6}},
        {"@type": "Offer", "price": 415000, "itemOffered": {"@id": "#home"}, "seller": {"@id": "#us"}},
    ]  # fmt: skip
    script = f'<script type="application/ld+json">{json.dumps({"@graph": graph})}</script>'
    wanted = {"price": 415000, "bedrooms": 3, "latitude": 44.4, "property_type": "house"}
    assert [some(row, wanted) for row in rows(detail(script), url=URL)] == [wanted]


def test_a_page_about_no_home_gives_nothing():
    about = detail("<h1>About us</h1><p>We have sold homes since 1990. Valuations cost $150.</p>")
    assert PageReader("US").read(about, URL).kind == "none"
    assert PageReader("US").read_detail("<h1>Confirm you are human</h1>", URL) == {}


@pytest.mark.parametrize(
    "source",
    [
        '<meta property="place:location:latitude" content="44.4654"><meta property="place:location:longitude" content="-72.6874">',
        '<iframe src="https://maps.example/embed?pb=!1d9!2d-72.6874!3d44.4654"></iframe>',
        "<script>L.map('map').setView([44.4654, -72.6874], 13)</script>",
        "<script>new google.maps.Map(e, {center: {lat: 44.4654, lng: -72.6874}})</script>",
        '<a href="https://maps.example/?mlat=44.4654&mlon=-72.6874">Map</a>',
        '<img src="https://maps.example/still?markers=color:red%7C44.4654,-72.6874">',
        '<input type="hidden" id="lat" value="44.4654"><input type="hidden" id="lng" value="-72.6874">',
        '<home-map latitude="44.4654" longitude="-72.6874"></home-map>',
    ],
)
def test_coordinates_from_a_map(source):
    found = rows(detail(BODY.partition("<iframe")[0] + source + "<p>Map</p>"), url=URL)[0]
    assert (found["latitude"], found["longitude"]) == (44.4654, -72.6874)


def test_a_calculator_beside_the_heading_is_not_the_price():
    calculator = "<div><span>Minimum income:</span><span>$9,100</span></div>"
    assert rows(detail(BODY.replace("</h1>", f"</h1>{calculator}")), url=URL)[0]["price"] == 415000


def test_a_page_with_an_address_like_those_of_the_homes_on_it_is_a_homes_own():
    others = "".join(
        f'<div><a href="/flat/55001{n}"><h3>Flat</h3><p>$30{n},000</p><p>90{n} sq ft</p></a></div>'
        for n in range(5)
    )
    body = f"<h2>Loft</h2><p>$415,000</p><p>1,450 sq ft</p><p>245 properties</p><div>{others}</div>"
    assert len(rows(detail(body), url="https://broker.example/search/550099")) == 5
    own = rows(detail(body), url="https://broker.example/flat/550099")
    assert [row["price"] for row in own] == [415000]


@pytest.mark.parametrize(
    "above",
    [
        f"<h1>Harbour View</h1><p>From $295,000</p><p>2 beds</p><p>{DESCRIPTION}</p>",
        "<h1>Stowe</h1><p>58 homes</p><h2>Recommended homes</h2>",
    ],
    ids=["an introduction", "a count and a misleading heading"],
)
def test_a_single_page_of_results_is_no_homes_own(above):
    assert len(rows(detail(f"{above}<div>{OTHERS}</div>"), url="https://broker.example/stowe")) == 4


def test_a_few_described_homes_without_links_are_results():
    cards = (
        f"<div><p>$30{n},000</p><p>90{n} sq ft</p><p>{DESCRIPTION}</p></div>" for n in range(3)
    )
    assert len(rows(detail(f"<h1>Stowe</h1><div>{''.join(cards)}</div>"))) == 3


def slugged(folder):
    card = '<div><a href="{}/flat-by-the-{}"><h3>Flat</h3><p>$30{n},000</p><p>90{n} sq ft</p></a></div>'
    return "".join(card.format(folder, name, n=n) for n, name in enumerate(("sea", "mill", "park")))


@pytest.mark.parametrize(
    ("folder", "more"),
    [
        ("/homes", ""),
        ("/homes", "<p>245 properties</p>"),
        ("/homes", '<p class="pagination"><b>1</b><a href="?photo=2">2</a></p>'),
        ("", f"<p>{DESCRIPTION}</p><p>245 properties</p>"),
    ],
    ids=["only slugs", "the agent's stock", "a pager of photos", "no folder"],
)
def test_a_homes_own_page_with_no_number_in_its_address(folder, more):
    facts = "<h1>Loft</h1><p>$415,000</p><p>1,450 sq ft</p>"
    html = detail(f"{facts}{more}<h2>Have a look</h2><div>{slugged(folder)}</div>")
    found = rows(html, url=f"https://broker.example{folder}/loft-in-stowe")
    assert [row["price"] for row in found] == [415000]


def test_a_counted_search_in_the_folder_of_its_homes_is_no_homes_own():
    above = "<h1>Stowe</h1><p>245 properties</p><p>$415,000</p><p>2 beds</p>"
    html = detail(f"{above}<div>{slugged('/homes')}</div>")
    assert len(rows(html, url="https://broker.example/homes/flats-in-stowe")) == 3


FACTS = "<h1>Loft</h1><p>$415,000</p><ul><li>3 beds</li><li>2 baths</li><li>1,450 sq ft</li></ul>"
HISTORY = "".join(f"<tr><td>201{n}</td><td>Listed</td><td>$3{n}0,000</td></tr>" for n in range(3))
CONVERTED = '<p class="price">€380,000</p><p>£330,000</p><p>CHF 360,000</p>'
FILTERS = "".join(f'<li><a href="/s?to={n}">${n}00,000</a> ({n})</li>' for n in range(1, 6))


@pytest.mark.parametrize(
    "body",
    [
        f"{FACTS}<table><tr><th>Year</th><th>Event</th><th>Price</th></tr>{HISTORY}</table>",
        f"{FACTS}<p>Sold for $310,000</p>",
        f"{FACTS}<p>Median sale price $850,000</p>",
        f'{FACTS}<h2>Estimate</h2><p class="price">$431,200</p>',
        f"<ul>{FILTERS}</ul>{FACTS}",
        f'{FACTS}<p>Our plans</p><div><p>Sell with us</p><p>Ltd</p><a href="/plans">$49</a></div>',
        f"{FACTS}<p>Living room 4.5m x 3.8m</p>",
        FACTS.replace("<p>", '<p class="price-and-fees">'),
        FACTS.replace("<p>$415,000</p>", f"<p>Price $415,000</p>{CONVERTED}") + slugged("/homes"),
        f"<div><ul>{FILTERS.replace('$', 'Under $')}</ul><div>{FACTS.replace('h1', 'h2')}<p>Ref: L17</p></div></div>",
        f"{FACTS}<p>{DESCRIPTION}</p><h2>More in Stowe</h2><div>{OTHERS}</div>",
    ],
    ids=[
        "history",
        "last sale",
        "market",
        "estimate",
        "filters",
        "advert",
        "dimensions",
        "a class that names two things",
        "other currencies",
        "filters and no h1",
        "numbered others",
    ],
)
def test_other_figures_on_a_homes_own_page(body):
    url = "https://broker.example/homes/loft-in-stowe"
    wanted = {"url": url, "price": 415000, "area": 1450, "rooms": None}
    assert [some(row, wanted) for row in rows(detail(body), url=url)] == [wanted]


def test_chosen_filters_are_no_home():
    chips = "<h1>Search</h1><p><b>$900,000</b><b>1 bed</b><b>500 sq ft</b></p>"
    assert (
        len(rows(detail(f"{chips}<div>{OTHERS}</div>"), url="https://broker.example/s?to=900000"))
        == 4
    )


def test_a_reference_is_no_count_and_a_state_no_town():
    body = "<h1>Loft</h1><p>8 Mill Lane, Stowe, Vermont 05672</p><p>$415,000</p><p>1,450 sq ft</p><p>Ref: CH12</p>"
    wanted = {"id": "CH12", "bedrooms": None, "city": "Stowe"}
    assert [some(row, wanted) for row in rows(detail(body), url=URL)] == [wanted]


def test_the_ends_of_a_search_forms_sliders_are_no_home():
    sliders = "<p><b>$50,000</b><b>$2,000,000</b></p><p><b>200 sq ft</b><b>5,000 sq ft</b></p>"
    assert rows(detail(f"<h1>Search</h1>{sliders}")) == []


@pytest.mark.parametrize(
    ("body", "address"),
    [
        (f"<div>{OTHERS}</div>{FACTS}<p>Ref: L17</p><p>{DESCRIPTION}</p>", "/property/loft-in-stowe"),
        (FACTS.replace("<p>$415,000</p>", "") + "<form><p>$415,000</p><input></form>", "/homes/loft"),
        (FACTS + "<div>" + slugged("/").replace("//flat-by-the-", "/home.php?ref=") + "</div>", "/home.php?ref=loft"),
    ],
    ids=["others above it", "its price in a form", "named by a parameter"],
)  # fmt: skip
def test_a_homes_own_page_in_an_unusual_order(body, address):
    found = rows(detail(body), url=(url := f"https://broker.example{address}"))
    assert [(row["url"], row["price"]) for row in found] == [(url, 415000)]


def test_a_showpiece_that_links_to_its_own_page_does_not_hide_the_results():
    showpiece = f"""<section><h2><a href="/luxury/loft">Loft</a></h2><b>$415,000</b><i>Ref: L17</i>
    <i>3 beds</i><i>2 baths</i><i>1,450 sq ft</i><q>{DESCRIPTION}</q></section>"""
    found = rows(detail(f"<h1>Stowe</h1>{showpiece}<div>{slugged('/homes')}</div>"))
    assert {300000, 301000, 302000} <= {row["price"] for row in found}


def test_an_area_that_is_said_twice_is_a_sign_of_one_home():
    body = "<h1>Loft of 1,450 sq ft</h1><p>$415,000</p><p>3 beds</p><p>1,450 sq ft</p>"
    found = rows(detail(f"{body}<p>{DESCRIPTION}</p>{OTHERS}"), url="https://broker.example/loft")
    assert [row["price"] for row in found] == [415000]


@pytest.mark.parametrize(
    "row",
    [
        "<dl><dt>{}</dt><dd>{}</dd></dl>",
        "<table><tr><th>{}</th><td>{}</td></tr></table>",
        "<li><b>{}:</b> {}</li>",
        "<p>{}: {}</p>",
        '<div class="fact"><span>{}</span><span>{}</span></div>',
    ],
)
def test_every_labelled_fact_is_a_column(row):
    facts = {"Year built": "1890", "Condition": "Needs work", "Energy class": "F", "Heating": "Oil"}
    facts |= {"Lift": "No", "Deposit": "$41,500", "Phone": "+1 802 555 0142"}
    table = "".join(row.format(*fact) for fact in facts.items())
    found = PageReader("US").read_detail(detail(f"{FACTS}<section>{table}</section>"), URL)
    assert {name: found[name] for name in found.keys() - set(STANDARD)} == {
        "condition": "Needs work", "energy_class": "F", "heating": "Oil", "lift": "No",
    }  # fmt: skip


def test_labelled_facts_in_the_data():
    record = {
        "@context": "https://schema.org",
        "@type": "House",
        "name": "Loft",
        "numberOfBedrooms": 3,
    }
    record |= {
        "offers": {"price": 415000},
        "additionalProperty": [{"name": "Heating", "value": "Oil"}],
    }
    script = f'<script type="application/ld+json">{json.dumps(record)}</script>'
    assert PageReader("US").read_detail(detail(FACTS + script), URL)["heating"] == "Oil"


@pytest.mark.parametrize(
    "pictures",
    [
        '<meta property="og:image" content="/photos/1.jpg"><img src="/photos/2.jpg">',
        '<img src="/logo.jpg"><img src="/bed.svg"><img src="data:," data-src="/photos/1.jpg">',
        '<div class="agent"><img src="/pat.jpg"></div><img src="/photos/1.jpg">',
    ],
)
def test_the_main_photo(pictures):
    found = PageReader("US").read_detail(detail(pictures + FACTS), URL)
    assert found["photo"] == "https://broker.example/photos/1.jpg"


def test_a_sold_home_that_shows_no_figures_still_has_its_status():
    assert PageReader("US").read_detail(detail("<h1>Loft</h1><p>Sold</p>"), URL)["status"] == "Sold"
