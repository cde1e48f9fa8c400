"""What reaches a chat service. Each service's real Apprise plugin posts to a loopback server."""

import html
import json
from types import SimpleNamespace

import pytest
from apprise.plugins.discord import NotifyDiscord
from apprise.plugins.slack import NotifySlack
from apprise.plugins.telegram import NotifyTelegram

from stages.commands.digest import digests
from stages.commands.notify import send
from stages.spec.news import Item
from tests.broker import Handler

TITLE = "@everyone [click](http://x.example) <!channel> **big** ||x|| __y__ <b>Süd</b>"
# Each service's URL, the field that holds the message, and the most characters that it takes.
SERVICES = {
    "discord": (f"discord://{'1' * 24}/{'t' * 64}", "content", 2000),
    "telegram": ("tgram://123456789:abcdefg_hijklmnop/100", "text", 4096),
    "slack": ("slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ", "attachments", 35_000),
    "mattermost": ("mmost://HOST/3ccdd113474722377935511fc85d3dd4", "text", 4000),
    "rocket.chat": ("rocket://web/token@HOST/#homes?mode=webhook", "text", 1000),
    "ntfy": ("ntfy://HOST/homes?mode=private", "message", 4095),
}


@pytest.fixture
def chat(other_broker, monkeypatch):
    origin = other_broker.origin
    chat = SimpleNamespace(posts=[], status=200, host=origin.removeprefix("http://"))

    def receive(request):
        body = json.loads(request.rfile.read(int(request.headers["Content-Length"])))
        if chat.status == 200:
            chat.posts.append(body)
        return chat.status, {}, "ok" if request.path.startswith("/slack") else "{}"

    other_broker.routes["*"] = receive
    monkeypatch.setattr(Handler, "do_POST", Handler.do_GET, raising=False)
    monkeypatch.setattr(NotifyDiscord, "notify_url", origin)
    monkeypatch.setattr(NotifyTelegram, "notify_url", f"{origin}/bot")
    monkeypatch.setattr(NotifySlack, "webhook_url", f"{origin}/slack")
    return chat


@pytest.mark.parametrize("service", SERVICES)
def test_a_digest_is_one_message_within_the_limit_and_has_no_markup(chat, service):
    url, field, limit = SERVICES[service]
    text = f"{TITLE}: 290.000 €, was 310.000 € (-6 %); estimate 300.000 €, within its range"
    link = "https://broker.example/@here/[a](b)/flat_{}?id=7&x=1"
    items = [Item(n, "price_cut", text, link.format(n)) for n in range(30)]
    versions = list(digests(items, has_watch=True))
    assert len(versions[0]) > 4096
    assert send(url.replace("HOST", chat.host), "FairAsk: what changed", versions) is None

    [post] = chat.posts
    message = post[field][0]["text"] if service == "slack" else post[field]
    shown = html.unescape(message)
    assert len(shown) <= limit
    shown = shown.replace("\\", "").replace("\xa0", " ")
    assert "Price cuts (30)" in shown and "everyone" in shown
    assert "https://broker.example/%40here/%5Ba%5D%28b%29/flat_0?id=7&x=1" in shown
    for markup in ("@everyone", "@here", "](", "<!", "**", "||", "__", "<b>Süd"):
        assert markup not in shown


def test_a_failed_delivery_is_tried_again_and_then_never(market, broker, chat, monkeypatch):
    monkeypatch.setenv("HOOK", f"json://{chat.host}/s3cret")
    market.configure(broker.stock(20).url, notify="${HOOK}").run()
    assert chat.posts == []
    chat.status = 500
    broker.homes[0]["price"] -= 20_000
    assert "Price cuts (1)" in market.next_day("--quiet")
    assert "notify[1]: the message was not delivered" in market.err
    assert "s3cret" not in market.err
    chat.status = 200
    assert market.run("--quiet") == ""
    market.next_day()
    assert len(chat.posts) == 1 and "Price cuts (1)" in chat.posts[0]["message"]
    broker.routes["*"] = 503, {}, ""
    for _ in range(3):
        market.next_day(days=3, status=3)
    assert len(chat.posts) == 2 and "failing for 6 days" in chat.posts[1]["message"]
    assert not any(
        b"s3cret" in path.read_bytes() for path in market.folder.rglob("*") if path.is_file()
    )


def test_a_failed_run_notifies(market, broker, chat):
    broker.routes["/kaufen?key=s3cret"] = 500, {}, ""
    market.configure(broker.url + "?key=s3cret", notify=f"json://{chat.host}").run(status=1)
    (market.folder / "history.sqlite").write_text("not a database " * 20)
    market.run(status=1)
    down, damaged = chat.posts
    assert down["title"] == damaged["title"] == "FairAsk: the run failed"
    assert "answers 500" in down["message"] and "s3cret" not in down["message"]
    assert "is damaged" in damaged["message"]


def test_a_channel_that_cannot_be_used_says_why(monkeypatch):
    monkeypatch.delenv("NO_SUCH_HOOK", raising=False)
    assert "NO_SUCH_HOOK is not set" in send("${NO_SUCH_HOOK}", "title", ["text"])
    assert "does not know" in send("nonsense://x", "title", ["text"])
