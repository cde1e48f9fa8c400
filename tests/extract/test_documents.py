"""Encodings, limits, and input that is broken or hostile."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stages.extract.reader import PageReader
from stages.spec.errors import SourceError
from tests.extract.sites import STYLES, URL, page, parsed
from tests.extract.test_data import SCRIPTS

CARDS = "".join(
    f"<li><a href='/{n}'>Haus</a><p>02826 Görlitz</p><p>64 m²</p><p>{n}9.000 €</p></li>"
    for n in (7, 8)
)


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        (CARDS.encode(), "text/html"),
        (CARDS.encode("cp1252"), "text/html; charset=ISO-8859-1"),
        (b"<meta charset='latin1'>" + CARDS.encode("cp1252"), None),
        (CARDS.encode("cp1252"), None),
        (CARDS.encode("utf-16"), None),
        (CARDS.encode(), "application/json"),
    ],
)
def test_any_encoding(body, content_type):
    first = PageReader("DE").read(body, URL, content_type).listings[0]
    assert (first["city"], first["area"], first["price"]) == ("Görlitz", "64 m²", "79.000 €")


REFUSED = {
    "deep HTML": ("<div>" * 600, "nested deeper"),
    "very deep HTML": ("<div>" * 300_000, "nested deeper"),
    "deep HTML with stray end tags": ("<div></x>" * 100_000, "nested deeper"),
    "deep HTML that seems closed": ("<div/>" * 300_000, "nested deeper"),
    "styles left open": (f"<p>{''.join(f'<b id={n}>' for n in range(1500))}</p>" + "<p>a</p>" * 3000, "limit"),
    "deep lists": ("<ul><li>" * 100_000, "nested deeper"),
    "deep JSON": ('{"a":' * 100_000, "nested deeper"),
    "JSON just too deep": ('{"a":' * 450 + "1" + "}" * 450, "nested deeper"),
    "deep XML": ("<?xml version='1.0'?>" + "<a>" * 100_000, "nested deeper"),
    "many tags": ("<p>a</p>" * 300_000, "limit"),
    "long page": ("<p>" + "a" * 20_000_000, "limit"),
    "cut JSON": ('{"homes": [{"price": 1', "malformed"),
    "cut XML": ("<?xml version='1.0'?><homes><home>", "malformed"),
    "entity bomb": ('<?xml version="1.0"?><!DOCTYPE a [<!ENTITY b "bb"><!ENTITY c "&b;&b;">]><a>&c;</a>', "never expanded"),
    "external entity": ('<!DOCTYPE a [<!ENTITY b SYSTEM "secret.txt">]><a>&b;</a>', "never expanded"),
}  # fmt: skip


@pytest.mark.parametrize(("body", "reason"), REFUSED.values(), ids=REFUSED)
def test_what_is_past_a_limit_or_malformed_is_refused(body, reason):
    with pytest.raises(SourceError, match=reason):
        PageReader(None).read(body, URL)


def script(source):
    return f"{CARDS}<script>{source}</script>"


LONG = 30_000
RUNAWAYS = {
    "digits": f"{CARDS}<p>{'1 ' * LONG}</p>",
    "one word": f"{CARDS}<a class='{'aB' * LONG}' href='/{'=http:' * LONG}'>{'a' * LONG}</a>",
    "open objects": script("a={b:" * LONG),
    "false starts": script('a={"b":c};' * LONG),
    "open strings": script("a='{" * LONG),
    "open comments": script("a={b:1/*" * LONG),
    "functions": script("(function(a){a.b=1;" * LONG),
    "deep state": script("a=" + '{"a":' * 300 + "1" + "}" * 300),
    "shared objects": script(json.dumps([{"a": n + 1, "b": n + 1} for n in range(90)] + ["x"])),
    "circular objects": script(
        json.dumps([{"itself": 0, "and": 1}, "some text to fill the script"])
    ),
    "open attributes": CARDS + "<!--" + '="{&quot;' * LONG + "-->",
}


@pytest.mark.parametrize("body", RUNAWAYS.values(), ids=RUNAWAYS)
def test_what_could_make_a_pattern_run_away_leaves_the_cards_readable(body):
    assert [listing["area"] for listing in PageReader("DE").read(body, URL).listings] == [
        "64 m²"
    ] * 2


def check_any_document(reader, body):
    with suppress(SourceError):
        for listing in [*reader.read(body, URL).listings, reader.read_detail(body, URL)]:
            assert all(value and value.encode() for value in listing.values())
            assert listing.get("url", URL).lower().startswith(("http://", "https://"))
            json.dumps(parsed(listing, "DE"), allow_nan=False)


SEEDS = [page(style, range(4)) for style in STYLES.values()] + list(SCRIPTS.values())
SCRAPS = [
    "<",
    ">",
    '"',
    "</div>",
    "<table>",
    "<h1>",
    "€",
    "²",
    "-",
    "0",
    "\0",
    "\\ud83d",
    "&#0;",
    "<a href='//['>",
    "9" * 400,
]
PRACTISED = PageReader("DE")


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.sampled_from(SEEDS),
    st.lists(
        st.tuples(
            st.floats(0, 1), st.integers(0, 60), st.sampled_from(SCRAPS) | st.text(max_size=4)
        ),
        max_size=8,
    ),
)
def test_damaged_pages_never_crash(body, edits):
    for place, length, scrap in edits:
        at = int(place * len(body))
        body = body[:at] + scrap + body[at + length :]
    check_any_document(PRACTISED, body)


KEYS = st.sampled_from(
    [
        "id",
        "url",
        "price",
        "area",
        "rooms",
        "lat",
        "lng",
        "coordinates",
        "value",
        "label",
        "unit",
        "min",
        "max",
        "address",
        "date",
        "@type",
        "@id",
        "__ref",
        "next",
        "total",
    ]
)
LEAVES = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=6)
    | st.sampled_from(["5 €", "80 m²", "/a", "Preis", "\ud83d"])
)
TREES = st.recursive(
    LEAVES,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(KEYS, inner, max_size=7),
    max_leaves=12,
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.dictionaries(KEYS, TREES, max_size=6))
def test_any_json_never_crashes(tree):
    record = {"id": 1, "price": 5, "area": 5} | tree
    check_any_document(PageReader("DE"), json.dumps([tree, record]))
    check_any_document(PageReader("DE"), script(f"state = {json.dumps(record)}"))


def test_threads_may_share_a_reader():
    style = STYLES["dutch list"]
    pages = [page(style, range(first, first + 6)) for first in range(24)]
    shared = PageReader("NL")
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda body: shared.read(body, URL).listings, pages))
    assert together == [PageReader("NL").read(body, URL).listings for body in pages]
