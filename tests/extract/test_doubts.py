"""A reading that fails a check says so, and one example mends it."""

import json

import pytest

from stages.extract.doubts import compare_with_own_pages
from stages.extract.reader import PageReader
from stages.spec.errors import SourceError, UsageError
from tests.extract.sites import CHROME, URL, home, parsed
from tests.extract.test_template import FIGURES, FLAT, HOMES, flats

EXAMPLE = {"price": str(HOMES[2].price), "area": f"{HOMES[2].area} m2"}
TWO_AREAS = flats(FLAT.replace("<p>{h.area}", "<p>{h.lot} m²</p><p>{h.area}"))
TWO_PRICES = flats(FLAT.replace("<p>{h.de}", "<p>{h.old} €</p><hr><b>Neu</b><b>Top</b><p>{h.de}"))


def read(body, **options):
    return PageReader("DE", **options).read(body, URL)


def figures(page):
    return [(row["price"], row["area"]) for row in (parsed(one, "DE") for one in page.listings)]


def test_a_plain_page_raises_no_doubt():
    assert read(CHROME.format(f"<p>4 results</p><div>{flats(FLAT)}</div>")).doubts == []


UNREAD = '<div><a href="/homes/{h.id}"><img src="a.jpg"></a></div>'
DOUBTED = {
    "two areas": (TWO_AREAS, "The area was read as '300 m²'"),
    "two prices": (TWO_PRICES, "The price was read as"),
    "a count": (f"<p>6 results</p><div>{flats(FLAT)}</div>", "says that there are 6 results"),
    "unread links": (f"<div>{flats(FLAT)}</div><ul>{flats(UNREAD, map(home, (7, 8)))}</ul>", "links to 2 more homes"),
    "no prices": (flats(FLAT, HOMES[:2]) + flats(FLAT.replace("{h.de} €", "?"), HOMES[2:]), "2 of 4 listings have no price"),
    "an unlike row": (f'<div>{flats(FLAT)}<div class="flat"><a href="/homes/7"><img></a><p>99.000 €</p><b>Top</b></div></div>', "'99.000 €' is unlike"),
    "odd rates": (flats(FLAT) + flats(FLAT.replace("{h.de}", "{h.rent}"), map(home, (7, 8))), "price per area"),
}  # fmt: skip


@pytest.mark.parametrize(("body", "words"), DOUBTED.values(), ids=DOUBTED)
def test_a_failed_check_is_a_sentence_with_the_command_that_mends_it(body, words):
    (doubt,) = read(body).doubts
    assert words in doubt
    assert f"fairask extract {URL} --example price=" in doubt


def test_a_doubt_does_not_repeat_a_key_in_the_address():
    (doubt,) = PageReader("DE").read(TWO_AREAS, f"{URL}?api_key=s3cret").doubts
    assert "s3cret" not in doubt


def test_an_area_that_no_home_has_is_left_empty():
    assert [area for _, area in figures(read(flats(FLAT.replace("{h.area}", "1"))))] == [None] * 4


def test_cards_are_compared_with_their_own_pages():
    cards = [{"price": f"{h.de} €", "area": f"{h.lot} m²"} for h in HOMES]
    pages = [{"price": str(h.price), "area": f"{h.area} m²"} for h in HOMES]
    (doubt,) = compare_with_own_pages(list(zip(cards, pages, strict=True)), URL, "DE")
    assert "For 4 of 4 listings, the area" in doubt
    assert compare_with_own_pages(list(zip(pages, pages, strict=True)), URL, "DE") == []


TEASER = '<li><a href="/luxury/{h.id}"><h3>Villa</h3></a><b>9{h.de} €</b><i>{h.lot} m²</i><i>{h.beds} Bäder</i></li>'
RECORDS = [{"id": h.id, "wrt": h.price, "flc": h.area, "city": "Bonn"} for h in HOMES]
MISREAD = {
    "two areas": TWO_AREAS,
    "two prices": TWO_PRICES,
    "no currency and no unit": flats(FLAT.replace(" €", "").replace(" m²", "")),
    "an area that is called the plot": flats(FLAT.replace("{h.area}", "Grundstück {h.area}")),
    "two figures in one text": flats(FLAT.replace("{h.area}", "{h.area} / {h.lot}")),
    "results under a misleading heading": f"<ul>{flats(TEASER, HOMES[:2])}</ul><h2>Similar homes</h2><div>{flats(FLAT)}</div>",
    "teasers among the results": f"<ul>{flats(TEASER)}</ul><div>{flats(FLAT)}</div>",
    "unknown keys in a reply": json.dumps({"items": RECORDS}),
    "unknown keys in a script": f"<p>Loading</p><script>state = {json.dumps({'items': RECORDS})}</script>",
}  # fmt: skip


@pytest.mark.parametrize("body", MISREAD.values(), ids=MISREAD)
def test_one_example_mends_a_page_and_its_selectors_keep_it_so(body):
    assert figures(read(body)) != FIGURES
    reader = PageReader("DE", examples=EXAMPLE)
    mended = reader.read(body, URL)
    assert (figures(mended), mended.doubts) == (FIGURES, [])
    assert read(body, selectors=reader.given.selectors).listings == mended.listings


def test_an_example_may_be_rounded_or_in_another_unit():
    example = {"price": f"{HOMES[2].price + 1000} €", "area": f"{HOMES[2].area * 10.76:.0f} sq ft"}
    assert figures(read(TWO_AREAS, examples=example)) == FIGURES


def test_an_example_mends_a_homes_own_page():
    body = "<h1>Haus</h1><p>300.000 €</p><p>410 m²</p><p>3 Zimmer</p><div><b>Innen</b><b>95 m²</b></div>"
    page = read(body, examples={"price": "300000", "area": "95"})
    assert (page.kind, figures(page)) == ("detail", [(300000, 95)])


def test_an_example_may_name_a_column_of_the_users_own():
    body = flats(FLAT.replace("</div>", '<b class="energy">B{h.beds}</b></div>'))
    page = read(body, examples=EXAMPLE | {"energy": "B3"})
    assert [one["energy"] for one in page.listings] == ["B1", "B2", "B3", "B4"]


def test_an_example_that_is_not_on_the_page_is_named():
    with pytest.raises(SourceError, match="no home with price 123456"):
        read(flats(FLAT), examples={"price": "123456"})
    with pytest.raises(UsageError, match="give a number"):
        read(flats(FLAT), examples={"price": "cheap"})


def test_an_example_from_the_pages_data_keeps_the_reading():
    hits = ", ".join(f"{{id: {n}, price: {n}000, area: {n // 4}}}" for n in range(301, 313))
    body = f"<div><p>301.000 €</p><p>75 m²</p></div><script>state = {{hits: [{hits}]}}</script>"
    mended = read(body, examples={"price": "301000", "area": "75"})
    assert figures(mended) == figures(read(body))
    assert len(mended.listings) == 12
