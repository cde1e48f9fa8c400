"""A key in a source's URL reaches the site, and no file, message or other host."""

import json
import random
import sqlite3
from contextlib import closing
from urllib.parse import parse_qs, quote, unquote, urlsplit

import pandas as pd
import pytest

from stages.spec.secrets import UrlKeys
from tests.broker import card, html
from tests.crawling import read

MARK = "Zq81xT0p"  # the part of the key that no escaping changes
KEY = f"{MARK}+k/9=="


def written(folder):
    """Every byte under the folder but the configuration, with compressed tables unpacked."""
    for path in folder.rglob("*"):
        if path.suffix == ".parquet":
            yield path.name, pd.read_parquet(path).to_csv().encode()
        if path.is_file() and path.name != "pipeline.yaml":
            yield path.name, path.read_bytes()


def repeat_the_key_everywhere(broker):
    encoded = quote(KEY, safe="")

    def reply(request):
        address = urlsplit(request.path)
        if address.path == "/robots.txt":
            return ""
        if KEY not in unquote(request.path):
            return 401, {}, ""
        if address.path.startswith("/start"):
            return 302, {"Location": f"/list/{encoded}/?page=1"}, ""
        if address.path.startswith("/expose"):
            return html(f"<h1>Wohnung</h1><p>Kaufpreis 1.000 €. Abgerufen mit {KEY}</p>")
        page = int(parse_qs(address.query)["page"][0])
        homes = [h | {"link": f"{h['link']}?k={encoded}"} for h in broker.homes]
        cards = "".join(map(card, homes[10 * page - 10 :][:10]))
        onward = f"<a rel='next' href='/list/{encoded}/?page=2'>Weiter</a>" if page == 1 else ""
        return 200, {"ETag": f'"{KEY}"'}, html(f"<main>{cards}</main>{onward}")

    broker.routes["*"] = reply


@pytest.mark.parametrize("start", ["/start/${FEED_KEY}/all", f"/start?api_key={quote(KEY)}"])
def test_a_key_is_never_written_or_shown(market, broker, monkeypatch, start):
    monkeypatch.setenv("FEED_KEY", KEY)
    repeat_the_key_everywhere(broker.stock(16))
    source = {"url": broker.origin + start, "delay": 0, "details": True}
    output = market.configure(source).run() + market.err
    assert 401 not in broker.statuses and any("/expose" in path for path in broker.paths())

    broker.homes[12]["price"] -= 20_000
    output += market.next_day() + market.err
    assert "Price cuts (1)" in output
    files = list(written(market.folder))
    broker.routes[f"/list/{quote(KEY, safe='')}/?page=1"] = 500, {}, ""
    output += market.next_day(status=3) + market.err
    assert "answers 500" in output

    assert MARK not in output
    files += written(market.folder)
    assert [name for name, content in files if MARK.encode() in content] == []


def test_a_missing_variable_is_named(broker, monkeypatch):
    monkeypatch.delenv("FEED_KEY", raising=False)
    assert "environment variable FEED_KEY" in read(broker.url + "?k=${FEED_KEY}").failure
    assert broker.visits == []


def test_a_site_cannot_ask_for_a_value_that_it_was_not_given(broker, other_broker, monkeypatch):
    monkeypatch.setenv("FEED_KEY", MARK)
    monkeypatch.setenv("OTHER", "0ther-value")
    broker.routes[f"/kaufen?k={MARK}"] = 302, {"Location": other_broker.stock(10).url}, ""
    onward = "<a rel='next' href='?a=${FEED_KEY}&b=${OTHER}'>Weiter</a>"
    other_broker.routes["/kaufen"] = html("".join(map(card, other_broker.homes)) + onward)
    read(broker.url + "?k=${FEED_KEY}")
    assert unquote(other_broker.paths()[1]) == "/kaufen?a=${FEED_KEY}&b=${OTHER}"


def test_two_searches_stay_distinct_and_an_old_history_finds_them(market, broker):
    urls = [broker.stock(12).url + "?city=north", broker.url + "?city=south"]
    market.configure(*urls).run("--until", "scrape")
    with closing(sqlite3.connect(market.folder / "history.sqlite")) as db:
        sources = db.execute("SELECT id, name FROM sources ORDER BY id").fetchall()
        assert len(sources) == 2 and not any("city" in name for _, name in sources)
        with db:  # format 1 named a source by its whole URL
            for (number, _), url in zip(sources, urls, strict=True):
                db.execute("UPDATE sources SET name = ? WHERE id = ?", (url, number))
        market.next_day("--until", "scrape")
        found = db.execute("SELECT id, name FROM sources ORDER BY id").fetchall()
    assert [number for number, _ in found] == [number for number, _ in sources]
    assert {name for _, name in found} == {name for _, name in sources}


@pytest.mark.parametrize("value", ["Amsterdam", "350000", "2027-03-01", "2"])
def test_a_value_like_ordinary_text_is_hidden_only_in_addresses(monkeypatch, value):
    monkeypatch.setenv("X", value)
    for url in ("https://a.example/homes?q=${X}", "https://a.example/homes/${X}"):
        keys = UrlKeys(url)
        page = f"<p>1/{value} {value}</p><a href='{keys.reveal(url)}'>"
        assert keys.hide(page) == f"<p>1/{value} {value}</p><a href='{url}'>"


def test_a_key_is_hidden_however_it_is_escaped(monkeypatch):
    chance = random.Random(1)
    for _ in range(100):
        key = "k1" + "".join(chance.choices("abXY09+/=&-_.~", k=20))
        monkeypatch.setenv("X", key)
        keys = UrlKeys("https://a.example/?k=${X}")
        in_json = json.dumps(key)[1:-1].replace("/", "\\/").replace("=", "\\u003d")
        encoded = quote(key, safe="")
        for spelling in (key, encoded, quote(encoded), in_json, key.replace("&", "&amp;")):
            assert keys.hide(f"<{spelling}>") == "<${X}>"
        assert parse_qs(keys.reveal("k=${X}")) == {"k": [key]}
