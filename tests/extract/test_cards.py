import random
import re
import zlib

import pytest

from stages.extract.reader import PageReader
from tests.extract.sites import CHROME, STYLES, URL, expected, home, page, rows, some

each_style = pytest.mark.parametrize("style", STYLES.values(), ids=STYLES)
PLAIN = STYLES["captions above icons and figures"]


def check(html, style, numbers):
    wanted = [expected(style, n) for n in numbers]
    found = rows(html, style.country)
    assert [some(row, wanted[0]) for row in found] == wanted
    assert all(str(home(n).id) in row["url"] for n, row in zip(numbers, found, strict=True))


def ids(html, country="US"):
    return [int(re.search(r"482\d\d", row["url"])[0]) - 48200 for row in rows(html, country)]


def cards(numbers, style=PLAIN):
    return "".join(style.card.format(h=home(n)) for n in numbers)


@each_style
@pytest.mark.parametrize("count", [1, 2, 5])
def test_every_style_is_read_with_no_selectors(style, count):
    check(page(style, range(count)), style, range(count))


@each_style
def test_scrambled_classes_and_extra_wrappers_change_nothing(style):
    html, chance = page(style, range(5)), random.Random(1)
    if not style.needs_classes:
        html = re.sub(r'class="([^"]*)"', lambda m: f'class="c{zlib.crc32(m[1].encode())}"', html)
    pattern = r"<(h[234]|address|ul)\b.*?</\1>"
    html = re.sub(pattern, lambda m: chance.choice(["<div>{}</div>", "{}"]).format(m[0]), html)
    check(html, style, range(5))


@each_style
def test_a_listing_reads_the_same_by_any_path_and_beside_any_neighbours(style):
    practised = PageReader(style.country)
    for first in range(0, 60, 10):
        listings = practised.read(page(style, range(first, first + 10)), URL).listings
    for n in (50, 53, 58):
        fresh = PageReader(style.country).read(page(style, [n, 7]), URL).listings[0]
        assert listings[n - 50] == fresh


@pytest.mark.parametrize(
    "others",
    [
        "<h2>You may also like</h2><div>{}</div>",
        "<section><div><p>Ähnliche Objekte</p></div><div>{}</div></section>",
        "<div class='related-posts'>{}</div>",
        "<aside>{}</aside>",
        "<div><h3>Featured properties</h3><div>{}</div></div>",
    ],
)
@pytest.mark.parametrize("count", [1, 2])
def test_other_homes_are_not_results(others, count):
    assert ids(page(PLAIN, range(count), others.format(cards([7, 8, 9])))) == list(range(count))


def test_suggestions_in_the_list_itself_are_left_out_after_the_layout_is_learned():
    reader = PageReader("US")
    reader.read(page(PLAIN, range(6)), URL)
    html = CHROME.format(f"<div>{cards([1, 2])}<h2>You may also like</h2>{cards([7, 8, 9])}</div>")
    assert len(reader.read(html, URL).listings) == 2


def test_an_empty_search_with_suggestions_has_no_listings_and_no_obstacle():
    html = CHROME.format(
        f"<p>No results found.</p><h2>Similar homes</h2><div>{cards([7, 8])}</div>"
    )
    result = PageReader("US").read(html + "<script>start()</script>", URL)
    assert (result.listings, result.kind, result.obstacle) == ([], "none", None)


def test_a_redesign_or_a_new_kind_of_card_is_noticed():
    reader, other = PageReader("US"), STYLES["wordpress theme with icon font"]
    reader.read(page(PLAIN, range(6)), URL)
    assert len(reader.read(page(PLAIN, range(4), cards([8, 9], other)), URL).listings) == 6
    assert len(reader.read(page(other, range(5)), URL).listings) == 5


def test_cards_in_the_rows_of_a_grid():
    grid = "".join(f"<div>{cards(row)}</div>" for row in ([0, 1, 2], [3, 4, 5], [6]))
    assert ids(CHROME.format(grid)) == list(range(7))


def test_an_advert_among_the_cards_is_no_listing():
    advert = "<article><h3><a href='/loans'>Borrow</a></h3><p>Cheap</p><p>$250,000</p></article>"
    assert ids(CHROME.format(f"<div>{cards([0, 1])}{advert}{cards([2, 3])}</div>")) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    "shown", ["Price on request", "From $199,000", "$200,000 - $250,000", "Sold"]
)
def test_a_card_without_a_price_is_kept(shown):
    found = rows(page(PLAIN, range(3)).replace(f"${home(1).en}", shown))
    assert [row["price"] for row in found] == [home(0).price, None, home(2).price]
    assert found[1]["status"] == ("sold" if shown == "Sold" else "active")


def building(name, units):
    lines = "".join(
        f"<tr><td>{area} m²</td><td>{rent} €</td><td><a href='/u/{area}'>Details</a></td></tr>"
        for area, rent in units
    )
    return f"<li><h2>{name}</h2><p>{name}straße 4, 04109 Leipzig</p><table>{lines}</table></li>"


def test_each_unit_of_a_building_is_a_listing_with_its_address():
    reader = PageReader("DE")
    singles = "".join(building(name, [(40 + n, 500 + n)]) for n, name in enumerate("ABCD"))
    assert len(reader.read(f"<ul>{singles}</ul>", URL).listings) == 4
    mixed = singles + building("Linden", [(61, 700), (75, 700)])
    units = reader.read(f"<ul>{mixed}</ul>", URL).listings[4:]
    assert [(unit["area"], unit["address"][:6]) for unit in units] == [
        ("61 m²", "Linden"),
        ("75 m²", "Linden"),
    ]


@pytest.mark.parametrize(
    ("attribute", "reference"),
    [('data-id="{n}"', None), ('id="item-{n}"', None), ('data-listing-id="7731{n}"', "77310")],
)
def test_a_position_on_the_page_is_no_reference(attribute, reference):
    html = "".join(
        cards([n]).replace("<article", "<article " + attribute.format(n=n)) for n in range(3)
    )
    assert rows(html)[0]["id"] == reference


def test_a_link_that_all_cards_share_is_nobodys():
    html = "".join(
        f"<div><p>{n} beds</p><p>${n},500</p><a href='/contact'>Contact</a></div>"
        for n in (1, 2, 3)
    )
    assert [(row["price"], row["url"]) for row in rows(html)] == [
        (1500, None),
        (2500, None),
        (3500, None),
    ]


def test_only_web_links_are_kept():
    html = page(PLAIN, range(2)).replace('href="/property', 'href="javascript:go(1)//')
    assert [row["url"] for row in rows(html)] == [None, None]


def test_a_saved_page_takes_its_address_from_its_canonical_link():
    head = '<head><link rel="canonical" href="https://saved.example/list">'
    html = page(PLAIN, range(2)).replace("<head>", head)
    assert rows(html, url="")[0]["url"] == "https://saved.example/property/48200"


def test_a_value_that_the_first_cards_lack_is_still_found_in_later_ones():
    places = [("", ""), ("0", "0"), ("", ""), ("", ""), ("48.1", "11.5")]
    tags = (f'<article data-lat="{lat}" data-lng="{lng}"' for lat, lng in places)
    html = "".join(
        cards([0]).replace("48200", f"4820{n}").replace("<article", tag)
        for n, tag in enumerate(tags)
    )
    assert [row["latitude"] for row in rows(html)] == [None, None, None, None, 48.1]


def test_a_list_that_is_repeated_for_phones_counts_once():
    assert ids(CHROME.format(f"<div>{cards([0, 1])}</div><div>{cards([0, 1])}</div>")) == [0, 1]


def test_a_paged_list_is_kept_whatever_its_heading():
    pager = "<p><b>1</b><a href='?page=2'>2</a></p>"
    assert ids(CHROME.format(f"<h2>Homes nearby</h2><div>{cards([0, 1, 2])}</div>{pager}")) == [
        0,
        1,
        2,
    ]


@pytest.mark.parametrize(
    ("country", "line", "place"),
    [
        ("US", "12 Elm St, Northside, Ames, IA 50010", ("Northside", "Ames", "50010")),
        ("US", "1200 Broadway, Denver, CO", (None, "Denver", None)),
        ("DE", "Berlin / Mitte", ("Mitte", "Berlin", None)),
        ("DE", "Dahlem, Berlin, Deutschland", ("Dahlem", "Berlin", None)),
        ("AR", "Corrientes 1450, Almagro, Buenos Aires", ("Almagro", "Buenos Aires", None)),
        ("JP", "東京都港区六本木２", ("六本木", "港区", None)),
        ("US", "Balcony, Garden", (None, None, None)),
    ],
)
def test_a_line_with_no_label_is_taken_apart_as_a_place(country, line, place):
    html = "".join(
        f"<li><a href='/{n}'><img></a><p>{line}</p><p>{n}0 m²</p><p>${n}00,000</p></li>"
        for n in (5, 6)
    )
    first = rows(html, country)[0]
    assert (first["neighborhood"], first["city"], first["postal_code"]) == place


@pytest.mark.parametrize("name", ["price-area", "original-price", "mortgage"])
def test_a_misleading_class_name_does_not_hide_the_only_price(name):
    html = page(PLAIN, range(2)).replace("<p>$", f"<p class='{name}'>$")
    assert [row["price"] for row in rows(html)] == [home(0).price, home(1).price]


@pytest.mark.parametrize(
    ("country", "facts"),
    [
        ("NO", "<div><b>64 m²</b><b>950 000 kr</b></div><div><b>Totalpris: 990 000 kr</b><b>2 soverom</b></div>"),
        ("DE", "<p><b>950.000</b><svg><text>3</text></svg><b>€</b></p><p>64 m²</p><p><svg><title>Bed</title></svg>2</p>"),
        ("DE", '<p>950.000 €</p><p>64 m²</p><p><svg><use href="/icons.svg#bed"></use></svg>2</p>'),
        ("IL", "<p>\u200f950,000 \u200f₪</p><p>64 m²</p><p>2 beds</p>"),
        ("UA", "<p>950 000 грн</p><p>64 / 38 / 12 м²</p><p>2 спальни</p>"),
    ],
    ids=["two priced lines", "words in icons", "a sprite", "direction marks", "three areas"],
)  # fmt: skip
def test_one_home_for_each_card(country, facts):
    cards = "".join(f'<div><h2><a href="/homes/{n}">Elm</a></h2>{facts}</div>' for n in range(3))
    found = [(row["price"], row["area"], row["bedrooms"]) for row in rows(cards, country)]
    assert found == [(950000, 64, 2)] * 3


@pytest.mark.parametrize(
    ("above", "count"),
    [
        ("<h2>Recommended homes</h2>", 3),
        ("<h2>Unsere Empfehlungen</h2>", 3),
        ("<p>No results found.</p><h2>Recommended homes</h2>", 0),
        ("<p>Sold</p><p>3 beds</p><h2>Recommended homes</h2>", 0),
        ("<p>This home is gone.</p><h2>Similar homes</h2>", 0),
    ],
)
def test_recommended_homes_are_the_results_of_a_page_about_nothing_else(above, count):
    assert ids(CHROME.format(f"{above}<div>{cards(range(3))}</div>")) == list(range(count))


def test_results_after_a_filter_box():
    facts = (
        "Price",
        "$50,000",
        "$2,000,000",
        "Size",
        "200 sq ft",
        "5,000 sq ft",
        "Fine homes. " * 30,
    )
    box = "".join(f"<div>{fact}</div>" for fact in facts)
    html = CHROME.format(f"<div>{box}</div><div>{cards(range(3))}</div>")
    assert len(rows(html, url="https://broker.example/property/")) == 3


def test_a_gallery_with_many_captions_does_not_hide_its_card():
    slides = "".join(f"<div><img><b>{n}/45</b><b>Photo {n}</b></div>" for n in range(45))
    card = '<div>{0}<h3><a href="/p/4820{1}">Flat</a></h3><p>$30{1},000</p><p>90{1} sq ft</p></div>'
    assert ids(CHROME.format("".join(card.format(slides, n) for n in range(3)))) == [0, 1, 2]


def test_a_search_with_one_weakly_linked_card():
    card = '<div><p>$300,000</p><p>900 sq ft</p><a href="/p/5548200">Go</a></div>'
    result = PageReader("US").read(CHROME.format(card), URL)
    assert result.kind == "results"
    assert [one["url"] for one in result.listings] == ["https://broker.example/p/5548200"]


def flats(*lines):
    card = '<div><h3><a href="/p/{n}">Flat</a></h3><p>30{n}.000 €</p><p>8{n} m²</p>{line}</div>'
    return "".join(card.format(n=n, line=line) for n, line in enumerate(lines))


def map_link(latitude):
    return f'<a href="https://maps.example/?q={latitude},19.9450">Map</a>'


def test_coordinates_from_each_cards_map_link():
    html = flats(*[map_link("")] * 3, *map(map_link, ("50.0611", "50.0622", "50.0633")))
    assert [row["latitude"] for row in rows(html, "PL")] == [None] * 3 + [50.0611, 50.0622, 50.0633]


def test_a_map_link_that_homes_at_several_addresses_share_is_nobodys():
    html = flats(*(f"<address>{n} Elm St</address>{map_link('50.0611')}" for n in (1, 2, 3)))
    assert [row["latitude"] for row in rows(html)] == [None] * 3


@pytest.mark.parametrize("line", ["<p>Kraków, {}</p>", "<p>{}, Kraków</p>"])
def test_the_part_of_a_place_that_all_cards_share_is_the_city(line):
    districts = ["Podgórze", "Krowodrza", "Podgórze"]
    found = rows(flats(*map(line.format, districts)), "PL")
    assert [(row["city"], row["neighborhood"]) for row in found] == [
        ("Kraków", d) for d in districts
    ]


def test_a_floor_with_an_ordinal_sign():
    html = flats("<p>1ª Planta</p>", "<p><b>2ª</b> Planta</p>", "<p>3.ª planta exterior</p>")
    assert [row["floor"] for row in rows(html, "ES")] == [1, 2, 3]


@pytest.mark.parametrize(
    ("written", "price"),
    [
        ("<b>$3,515</b>+", None),
        ("<b>$3,515</b><i>+</i><i>/mo</i>", None),
        ("<b>$3,515</b><i>+</i><i>bills</i>", 3515),
    ],
)
def test_a_plus_in_an_element_of_its_own(written, price):
    card = '<div><a href="/b/{}"><h3>The Oak</h3></a><p>{}</p><p>700 sqft</p></div>'
    found = rows("".join(card.format(n, written) for n in range(3)))
    assert [row["price"] for row in found] == [price] * 3


def test_a_header_that_spans_columns():
    row = (
        '<tr><td><img></td><td><a href="/h/{0}">Flat</a></td><td>8{0}</td><td>20{0}.000 €</td></tr>'
    )
    header = '<tr><td colspan="2">Objekt</td><td>m²</td><td>Preis</td></tr>'
    found = rows(f"<table>{header}{''.join(map(row.format, range(3)))}</table>", "DE")
    assert [one["area"] for one in found] == [80, 81, 82]


def test_a_gross_area_yields_to_the_usable_one():
    card = '<div><a href="/h/{0}">Flat</a><p>Gross area: 9{0} m²</p><p>Usable area: 7{0} m²</p><p>$30{0},000</p></div>'
    assert [row["area"] for row in rows("".join(map(card.format, range(3))))] == [70, 71, 72]


@pytest.mark.parametrize(
    "facts",
    [
        "<b>$300,000</b><p>Bed</p><p>Bath</p><p>Floors</p><p>m²</p><p>3</p><p>1</p><p>2</p><p>120</p>",
        '<b>$300,000</b><p>3 beds</p><p><i class="icon-ground"></i>900 m²</p><p><i></i>120 m²</p>',
        '<p><svg class="icon-dirham"></svg>300,000</p><p>3 beds</p><p>120 m²</p>',
    ],
    ids=["captions in a row above their numbers", "the plot first", "a drawn currency"],
)
def test_figures_that_no_word_beside_them_explains(facts):
    html = "".join(f'<div><a href="/h/{n}"><h3>The Oak</h3></a>{facts}</div>' for n in range(3))
    found = [(row["price"], row["area"], row["bedrooms"]) for row in rows(html, "AE")]
    assert found == [(300000, 120, 3)] * 3
