"""Listings in JSON and XML, by themselves or hidden in a page."""

import html
import json

import pytest

from stages.commands.extract import typed_rows
from stages.extract.reader import PageReader
from tests.extract.sites import CHROME, URL, home, rows, some

HOMES = [home(n) for n in range(3)]
RECORDS = [
    {
        "id": h.id, "url": f"/homes/{h.id}", "title": "Bright flat", "price": {"amount": h.price, "currency": "EUR"},
        "previousPrice": {"amount": h.old}, "pricePerSqm": h.per, "livingArea": h.area + 0.125, "bedrooms": h.beds,
        "category": {"id": 7, "name": "Apartment"}, "images": [{"url": "/a.jpg", "size": 400}],
        "location": {"city": {"id": 12, "name": "Bonn"}, "geo": {"type": "Point", "coordinates": [h.lng, h.lat]}},
        "agent": {"id": 3, "name": "Pat", "address": {"city": "Köln", "latitude": 50.9, "longitude": 6.9}},
    }
    for h in HOMES
]  # fmt: skip
STATE = {
    "user": {"city": "Ulm"},
    "filters": {"price": 500000, "rooms": 2},
    "search": {"hits": RECORDS},
}
WANTED = [
    {"id": str(h.id), "url": f"https://broker.example/homes/{h.id}", "price": h.price, "area": h.area + 0.12,
     "bedrooms": h.beds, "city": "Bonn", "latitude": h.lat, "longitude": h.lng, "property_type": "apartment"}
    for h in HOMES
]  # fmt: skip


def as_table(value, table, key=lambda name, _: name):
    """As Nuxt writes its payload."""
    at = len(table)
    table.append(value)
    if isinstance(value, dict):
        table[at] = {key(name, table): as_table(item, table, key) for name, item in value.items()}
    elif isinstance(value, list):
        table[at] = [as_table(item, table, key) for item in value]
    return at


def nuxt_payload():
    table = [["ShallowReactive", 1]]
    as_table(STATE, table)
    return f'<script type="application/json" id="__NUXT_DATA__">{json.dumps(table)}</script>'


def router_stream():
    table = []
    as_table(STATE, table, key=lambda name, table: f"_{as_table(name, table)}")
    return f"<script>window.context.streamController.enqueue({json.dumps(json.dumps(table))});</script>"


def flight():
    records = [record | {"location": "$2a", "title": "$undefined"} for record in RECORDS]
    stream = '1:I["x",[],""]\n9:T3,é!'
    for n, record in enumerate(records):
        record["location"] = f"$2{n}"
        stream += f"2{n}:{json.dumps(RECORDS[n]['location'])}\n"
    cards = [["$", "$L1", str(record["id"]), {"listing": record}] for record in records]
    stream += f"5:{json.dumps(['$', 'div', None, {'className': 'grid', 'children': cards}])}\n"
    chunks = (stream[at : at + 200] for at in range(0, len(stream), 200))
    return "".join(f"<script>self.__next_f.push([1,{json.dumps(c)}])</script>" for c in chunks)


def apollo():
    cache = {f"Place:{r['id']}": r["location"] | {"__typename": "Place"} for r in RECORDS}
    for record in RECORDS:
        place = {"__ref": f"Place:{record['id']}"}
        cache[f"Ad:{record['id']}"] = record | {"__typename": "Ad", "location": place}
    cache["ROOT_QUERY"] = {"search({})": [{"__ref": f"Ad:{r['id']}"} for r in RECORDS]}
    return f"<script>window.__APOLLO_STATE__={json.dumps(cache)}</script>"


def javascript(value):
    """Bare keys, single quotes and trailing commas."""
    if isinstance(value, dict):
        return "{" + "".join(f"{key}: {javascript(item)}," for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(javascript, value)) + "]"
    return repr(value)


SCRIPTS = {
    "json block": f'<script type="application/json">{json.dumps(STATE)}</script>',
    "assignment": f"<script>var a = 1; window.STATE = {json.dumps(STATE)}; start();</script>",
    "JSON.parse": f"<script>window['s']=JSON.parse({json.dumps(json.dumps(STATE))})</script>",
    "JSON.parse, single quotes": f"<script>s = JSON.parse('{json.dumps(STATE).replace(chr(34), chr(92) + 'x22')}')</script>",
    "object literal": f"<script>/* it's state */ init({{ready: function() {{ go(1, [2]) }}, at: new Date(), s: {javascript(STATE)}}})</script>",
    "nuxt function": "<script>window.__NUXT__=(function(a,b,c){c.x=1;return {data:["
    + javascript(STATE).replace("'Bonn'", "a").replace("'EUR'", "b")
    + '],ok:!0,no:void 0}}("Bonn","EUR",{}));</script>',
    "angular": f"<script type='application/json'>{json.dumps(STATE).replace(chr(34), '&q;')}</script>",
    "nuxt payload": nuxt_payload(),
    "router stream": router_stream(),
    "flight": flight(),
    "apollo": apollo(),
    "attribute": f'<div id="app" data-page="{html.escape(json.dumps(STATE))}"></div>',
    "string in json": f"<script>s={json.dumps({'cache': {'body': json.dumps(STATE)}})}</script>",
    "pushed one by one": "<script>" + "".join(f"homes.push({javascript(r)});" for r in RECORDS) + "</script>",
}  # fmt: skip


def found(document, wanted, country="DE"):
    return [some(row, wanted[0]) for row in rows(document, country)]


@pytest.mark.parametrize("script", SCRIPTS.values(), ids=SCRIPTS)
def test_state_in_a_page_that_shows_no_cards(script):
    assert found(CHROME.format(script), WANTED) == WANTED


def card(h):
    return f'<li><a href="/homes/{h.id}?from=list"><h2>Bright flat</h2></a><p>{h.de} €</p><p>{h.beds} Schlafzimmer</p><p>2. OG</p></li>'


@pytest.mark.parametrize("shown", [1, 2, 3])
def test_cards_gain_what_only_the_data_has_and_unrendered_homes_are_added(shown):
    document = CHROME.format(f"<ul>{''.join(map(card, HOMES[:shown]))}</ul>{SCRIPTS['assignment']}")
    wanted = [some(row, ("id", "price", "area", "city", "latitude")) for row in WANTED]
    assert found(document, wanted) == wanted


def test_cards_show_what_the_keys_of_the_data_mean():
    data = [
        {"slug": f"flat-{h.id}", "price": h.price * 100, "rooms": h.beds, "floor": 9} for h in HOMES
    ]
    cards = "".join(card(h).replace("/homes/", "/homes/flat-") for h in HOMES[:2])
    last = rows(CHROME.format(f"<ul>{cards}</ul><script>s={json.dumps(data)}</script>"), "DE")[2]
    assert (last["price"], last["rooms"], last["bedrooms"]) == (HOMES[2].price, None, HOMES[2].beds)
    assert last["floor"] is None
    assert last["url"] == "https://broker.example/homes/flat-48202?from=list"


def test_suggestions_and_map_pins_in_the_data_are_not_results():
    more = [record | {"id": 9 + n, "url": f"/homes/{n}"} for n, record in enumerate(RECORDS * 2)]
    state = {"results": RECORDS[:2], "similarListings": more, "mapMarkers": more + RECORDS[:2]}
    assert found(CHROME.format(f"<script>s={json.dumps(state)}</script>"), WANTED) == WANTED[:2]


def test_json_ld_list():
    items = [
        {"@type": "ListItem", "position": n, "item": {
            "@type": "RealEstateListing", "url": f"/homes/{h.id}", "name": "Flat", "datePosted": "2025-03-04",
            "offers": {"@type": "Offer", "price": f"{h.price}.00", "priceCurrency": "EUR",
                       "seller": {"@type": "RealEstateAgent", "address": {"addressLocality": "Köln"}}},
            "about": {"@type": "Apartment", "floorSize": {"value": h.sqft, "unitCode": "FTK"}, "numberOfRooms": 3.5,
                      "address": {"@type": "PostalAddress", "addressLocality": "Bonn", "postalCode": "53111"}}}}
        for n, h in enumerate(HOMES)
    ]  # fmt: skip
    block = json.dumps(
        {"@context": "https://schema.org", "@type": "ItemList", "itemListElement": items}
    )
    page = PageReader("DE").read(
        CHROME.format(f'<script type="application/ld+json">{block}</script>'), URL
    )
    assert page.listings[1] == {
        "url": "https://broker.example/homes/48201", "title": "Flat", "date": "2025-03-04",
        "price": str(HOMES[1].price), "currency": "EUR", "area": f"{HOMES[1].sqft} sqft", "rooms": "3.5e0",
        "property_type": "apartment", "city": "Bonn", "postal_code": "53111",
    }  # fmt: skip
    assert page.selectors["price"] == "$.item.offers.price"


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize(
    "wrap", [lambda r: r, lambda r: {"data": {"edges": [{"node": one} for one in r]}}]
)
def test_api_reply(count, wrap):
    assert found(json.dumps(wrap(RECORDS[:count])), WANTED) == WANTED[:count]


def test_reso():
    base = {
        "ListAgentKey": "77", "ListOfficeURL": "https://office.example/", "OriginalListPrice": 350000,
        "ListPrice": 329900.0, "LivingArea": 140, "LivingAreaUnits": "SquareMeters", "BuildingAreaTotal": 190,
        "LotSizeSquareFeet": 7405, "BedroomsTotal": 3, "BathroomsFull": 2, "BathroomsHalf": 1, "YearBuilt": 1987,
        "PostalCode": "02134", "City": "Boston", "PropertySubType": "SingleFamilyResidence", "TaxAnnualAmount": 4100,
    }  # fmt: skip
    sold = {"StandardStatus": "Closed", "ClosePrice": 321000, "CloseDate": "2025-02-03"}
    reply = {
        "@odata.count": 812,
        "value": [base | {"ListingKey": "a1", "StandardStatus": "ActiveUnderContract"}, base | {"ListingKey": "a2"} | sold],
        "@odata.nextLink": "https://broker.example/Property?$skip=2",
    }  # fmt: skip
    page = PageReader("US").read(json.dumps(reply), URL)
    assert (page.next_page, page.total) == ("https://broker.example/Property?$skip=2", 812)
    assert page.listings[0] == {
        "id": "a1", "price": "329900", "area": "140", "area_unit": "m2", "lot_area": "7405 sqft", "bedrooms": "3",
        "full_baths": "2", "half_baths": "1", "year_built": "1987", "postal_code": "02134", "city": "Boston",
        "property_type": "single family residence", "status": "active under contract",
    }  # fmt: skip
    offered, closed = typed_rows(page.listings, "US")[0]
    assert (offered["bathrooms"], closed["price"], closed["date"]) == (2.5, 321000, "2025-02-03")


def test_kyero():
    def entry(ref, price, frequency, shared=0):
        return f"""<property><id>{ref}</id><ref>V{ref}</ref><date>2025-03-04 10:00:00</date><price>{price}</price>
        <currency>EUR</currency><price_freq>{frequency}</price_freq><part_ownership>{shared}</part_ownership>
        <type>villa</type><town>Mijas</town><beds>3</beds><baths>2</baths><pool>1</pool>
        <location><latitude>36.59</latitude><longitude>-4.63</longitude></location>
        <surface_area><built>140</built><plot>0</plot></surface_area><url><en>https://broker.example/v/{ref}</en></url>
        <images><image id="1"><url>https://broker.example/1.jpg</url></image></images></property>"""

    feed = f"<root><kyero><feed_version>3</feed_version></kyero>{entry(1, 250000, 'sale', 1)}{entry(2, 900, 'week')}</root>"
    sale, let = typed_rows(PageReader("ES").read(feed, URL).listings, "ES")[0]
    wanted = {
        "price": 250000,
        "area": 140,
        "lot_area": None,
        "bedrooms": 3,
        "city": "Mijas",
        "deal": "sale",
    }
    assert some(sale, wanted) == wanted
    assert (sale["url"], sale["longitude"]) == ("https://broker.example/v/1", -4.63)
    assert "part ownership" in sale["description"]
    assert (let["price"], let["deal"], let["description"]) == (900, "rent", None)


@pytest.mark.parametrize(("extent", "is_partial"), [("VOLL", False), ("TEIL", True)])
def test_openimmo(extent, is_partial):
    def entry(ref, prices, action="CHANGE", buy="true", rent="false"):
        return f"""<immobilie><objektkategorie><vermarktungsart KAUF="{buy}" MIETE_PACHT="{rent}"/>
        <objektart><wohnung wohnungtyp="ETAGE"/></objektart></objektkategorie>
        <geo><plz>02826</plz><ort>Görlitz</ort><geokoordinaten breitengrad="51.152" laengengrad="14.987"/></geo>
        <kontaktperson><name>Muster</name><ort>Dresden</ort></kontaktperson><preise>{prices}</preise>
        <flaechen><nutzflaeche>9</nutzflaeche><wohnflaeche>87.125</wohnflaeche><anzahl_zimmer>3.5</anzahl_zimmer></flaechen>
        <freitexte><objekttitel>Altbau</objekttitel></freitexte>
        <verwaltung_techn><objektnr_extern>{ref}</objektnr_extern><aktion aktionart="{action}"/></verwaltung_techn></immobilie>"""

    entries = (
        entry("A1", "<kaufpreis>199000.00</kaufpreis><hausgeld>210</hausgeld>"),
        entry(
            "A2", "<warmmiete>800</warmmiete><kaltmiete>620</kaltmiete>", buy="false", rent="true"
        ),
        entry("A3", '<kaufpreis auf_anfrage="true">0</kaufpreis>', action="DELETE"),
    )
    feed = f"""<?xml version="1.0" encoding="ISO-8859-1"?><openimmo><uebertragung umfang="{extent}"/>
    <anbieter><firma>Muster</firma>{"".join(entries)}</anbieter></openimmo>""".encode("latin-1")
    assert PageReader("DE").read(feed, URL).partial is is_partial
    found = rows(feed, "DE")
    assert [(row["id"], row["price"], row["deal"], row["status"]) for row in found] == [
        ("A1", 199000, "sale", None), ("A2", 620, "rent", None), ("A3", None, "sale", "withdrawn"),
    ]  # fmt: skip
    wanted = {
        "area": 87.12,
        "rooms": 3.5,
        "city": "Görlitz",
        "postal_code": "02826",
        "longitude": 14.987,
    }
    wanted |= {"title": "Altbau", "property_type": "apartment", "monthly_fee": 210}
    assert some(found[0], wanted) == wanted


def test_vrsync():
    feed = """<?xml version="1.0"?><ListingDataFeed xmlns="http://feeds.example/VRSync"><Listings><Listing>
    <ListingID>AP01</ListingID><Title><![CDATA[Apartamento & varanda]]></Title><TransactionType>For Sale</TransactionType>
    <Details><PropertyType>Residential / Apartment</PropertyType><ListPrice currency="BRL">450000</ListPrice>
    <PropertyAdministrationFee currency="BRL">600</PropertyAdministrationFee><LivingArea unit="square metres">72</LivingArea>
    <LotArea unit="square metres">0</LotArea><Bedrooms>3</Bedrooms><Suites>1</Suites><Garage type="Parking Space">2</Garage></Details>
    <Location displayAddress="All"><City>Santos</City><Neighborhood>Gonzaga</Neighborhood><Latitude>-23.96</Latitude>
    <Longitude>-46.33</Longitude></Location><ContactInfo><Name>Loja</Name></ContactInfo></Listing></Listings></ListingDataFeed>"""
    wanted = {
        "id": "AP01",
        "title": "Apartamento & varanda",
        "deal": "sale",
        "price": 450000,
        "area": 72,
    }
    wanted |= {
        "bedrooms": 3,
        "parking": 2,
        "monthly_fee": 600,
        "neighborhood": "Gonzaga",
        "latitude": -23.96,
    }
    wanted |= {"address": None, "lot_area": None}
    assert found(feed, [wanted], "BR") == [wanted]


def test_wordpress_api_with_captioned_and_listed_values():
    posts = [
        {"id": h.id, "link": f"https://broker.example/p/{h.id}", "status": "publish", "type": "property",
         "title": {"rendered": "Sea &amp; sun"},
         "property_meta": {"property_price": [str(h.price)], "property_size": [str(h.area)]},
         "facts": [{"label": "Bedrooms", "value": h.beds}, {"label": "Terrace", "value": "12 m²"}]}
        for h in HOMES
    ]  # fmt: skip
    wanted = [
        {"title": "Sea & sun", "price": h.price, "area": h.area, "bedrooms": h.beds} for h in HOMES
    ]
    assert found(json.dumps(posts), wanted) == wanted


def test_half_an_emoji_is_dropped():
    record = RECORDS[0] | {"title": "Bright flat \ud83d"}
    assert rows(json.dumps([record]), "DE")[0]["title"] == "Bright flat"


@pytest.mark.parametrize(
    "reply",
    [
        {"total": 99, "ads": RECORDS},
        {"type": "rent", "total": 99, "data": {"ads": RECORDS}},
    ],
)
def test_a_total_beside_the_results_does_not_hide_them(reply):
    assert found(json.dumps(reply), WANTED) == WANTED


@pytest.mark.parametrize(
    "fields",
    [
        {"type": "rent", "total": 1500, "price": 1200, "area": 64},
        {"price_per_m": 19, "price": 1200, "area": 64},
        {"title": "Flat, 64 m²", "price": 1200},
        {"params": [
            {"name": "Price", "value": {"value": 1200, "currency": "EUR", "label": "1 200 €"}},
            {"name": "Area", "value": {"key": "64", "label": "64 m²"}},
        ]},
        {"price": 1200, "attributes": [{"id": "A7", "name": "Area", "value_name": "64 m²"}]},
    ],
)  # fmt: skip
def test_price_and_area_however_a_record_spells_them(fields):
    reply = json.dumps([{"id": n, "city": "Bonn"} | fields for n in (7001, 7002)])
    assert [(row["price"], row["area"]) for row in rows(reply, "DE")] == [(1200, 64)] * 2


@pytest.mark.parametrize(
    "sizes",
    [
        {"sizes": {"land": {"value": 600}, "building": {"value": "90", "sizeUnit": {"label": "m²"}}}},
        {"area_range": {"size_from": 90, "size_to": 90, "unit": "m2"}, "area_plot": {"size": 600}},
    ],
    ids=["a building beside its land", "a range of one size"],
)  # fmt: skip
def test_an_area_deep_in_a_reply(sizes):
    reply = [{"id": n, "price_suggestion": {"amount": 200000 + n}, **sizes} for n in (1, 2)]
    listings = PageReader("US").read(json.dumps(reply), URL).listings
    found = [(one["price"], one["area"], one["lot_area"]) for one in listings]
    assert found == [("200001", "90 m2", "600"), ("200002", "90 m2", "600")]


def test_coded_floors_are_dropped_from_every_copy_of_the_data():
    records = [
        {"url": f"/p/{n}", "price": 300000 + n, "area": 80 + n, "floor": n + 6} for n in range(9)
    ]
    card = '<div><h3><a href="/p/{0}">Piso</a></h3><p>300.00{0} €</p><p>8{0} m²</p><p>Planta {0}</p></div>'
    script = f"<script>state = {json.dumps({'first': records, 'second': [dict(r) for r in records]})}</script>"
    found = rows(card.format(1) + card.format(2) + script, "ES")
    assert [row["floor"] for row in found] == [1, 2] + [None] * 7


MANY = [{"id": n, "url": f"/h/{n}", "price": 200000 + n, "area": 50 + n} for n in range(1, 10)]
TEASERS = "".join(
    f'<div><a href="/h/9{n}">Villa</a><p>9{n}0.000 €</p><p>20{n} m²</p></div>' for n in range(3)
)


@pytest.mark.parametrize("guard", ["{}&&", ")]}',\n", "for(;;);"])
def test_a_reply_behind_a_guard(guard):
    assert len(rows(guard + json.dumps({"homes": MANY}), "DE")) == 9


def test_a_reply_that_only_wraps_cards():
    found = rows(json.dumps({"success": True, "data": {"html": TEASERS}}), "DE")
    assert [row["area"] for row in found] == [200, 201, 202]


def test_a_few_teasers_do_not_hide_results_that_are_yet_to_be_rendered():
    html = f"<div>{TEASERS}</div><script>state = {json.dumps({'homes': MANY})}</script>"
    assert [row["area"] for row in rows(html, "DE")] == [one["area"] for one in MANY]


def test_an_area_beside_a_size_is_a_districts_code():
    homes = [one | {"area": 113, "size": one["area"]} for one in MANY]
    assert [row["area"] for row in rows(json.dumps(homes), "DK")] == [one["area"] for one in MANY]


def test_a_price_in_one_word_under_an_unknown_key():
    homes = [{"id": n, "prc1": f"{n}억", "area": 80} for n in range(1, 4)]
    assert [row["price"] for row in rows(json.dumps(homes), "KR")] == [1e8, 2e8, 3e8]
