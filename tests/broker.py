"""A broker's web site on loopback, whose stock and manners a test can change."""

import hashlib
import json
import random
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

PLACES = {"Altstadt": 1.3, "Nordend": 1.0, "Südhafen": 0.8}
BLOCK_PAGE = "<html><title>One moment</title><body><h1>Confirm you are human</h1></body></html>"


class Visit(NamedTuple):
    path: str
    headers: dict
    at: float


def make_home(number, **overrides):
    chance = random.Random(number)
    area, place = chance.randrange(35, 180), chance.choice(list(PLACES))
    return {
        "ref": f"R{number}",
        "link": f"/expose/{number}",
        "address": f"Lindenweg {number}",
        "place": place,
        "area": area,
        "rooms": 1 + area // 35,
        "price": int(round(area * 4000 * PLACES[place] * chance.lognormvariate(0, 0.06), -3)),
    } | overrides


def card(home):
    rooms = f"<li class='rooms'>{home['rooms']} Zimmer</li>" if home.get("rooms") else ""
    price = f"{home['price']:,} €".replace(",", ".") if home.get("price") else ""
    badge = f"<span class='badge'>{home['badge']}</span>" if home.get("badge") else ""
    return f"""
    <article class="home" data-id="{home["ref"]}">
      <h2><a href="{home["link"]}">Wohnung in {home["place"]}</a></h2>
      <p class="address">{home["address"]}</p>
      <dl><dt>Stadtteil</dt><dd>{home["place"]}</dd></dl>
      <ul><li class="size">{home["area"]} m²</li>{rooms}</ul>
      <p class="price">{price}</p>{badge}
    </article>"""


def own_page(home):
    price = f"{home['price']:,} €".replace(",", ".") if home.get("price") else "auf Anfrage"
    facts = {"Kaufpreis": price, "Wohnfläche": f"{home['area']} m²", **home.get("facts", {})}
    facts |= {"Status": home["badge"]} if home.get("badge") else {}
    rows = "".join(f"<dt>{label}</dt><dd>{text}</dd>" for label, text in facts.items())
    return html(f"<main><h1>Wohnung in {home['place']}</h1><dl>{rows}</dl></main>")


def records(homes, **more):
    """The homes as an API gives them."""
    fields = [
        {"id": h["ref"], "url": h["link"], "price": h["price"], "living_area": h["area"]}
        for h in homes
    ]
    return json.dumps([record | more for record in fields])


def html(body):
    return f"<!doctype html><html lang='de'><head><title>Makler</title></head><body>{body}</body></html>"


class Broker:
    """`routes` maps a path to a reply, or to a function of the request handler that gives one.
    A reply is a body, or (status, headers, body). Any other path under /kaufen is a result page,
    and each home in `homes` or `unlisted` has a page of its own."""

    def __init__(self, origin):
        self.origin, self.url = origin, f"{origin}/kaufen"
        self.homes = []
        self.unlisted = []  # homes that have a page, but are not in the results
        self.own_page = own_page
        self.per_page = 10
        self.claimed = None
        self.card = card
        self.routes = {}
        self.visits = []
        self.statuses = []

    def stock(self, count, first=1):
        self.homes = [make_home(number) for number in range(first, first + count)]
        return self

    def paths(self):
        return [visit.path for visit in self.visits if visit.path != "/robots.txt"]

    def page(self, number, homes=None):
        homes = self.homes if homes is None else homes
        end = number * self.per_page
        cards = "".join(map(self.card, homes[end - self.per_page : end]))
        heading = (
            f"<h1>{self.claimed} Ergebnisse</h1>" if self.claimed else "<h1>Wohnungen kaufen</h1>"
        )
        last = -(-len(homes) // self.per_page)
        later = range(number + 1, min(last, number + 9) + 1)
        pager = "".join(f"<a href='?page={n}'>{n}</a> " for n in later)
        pager += f"<a class='next' href='?page={number + 1}'>Weiter</a>" if later else ""
        return html(f"{heading}<main>{cards}</main><nav><span>{number}</span> {pager}</nav>")

    def reply(self, request):
        self.visits.append(Visit(request.path, dict(request.headers), time.monotonic()))
        parts = urlsplit(request.path)
        route = self.routes.get(request.path, self.routes.get("*"))
        if route is not None:
            reply = route(request) if callable(route) else route
            return (200, {}, reply) if isinstance(reply, str | bytes) else reply
        if not parts.path.startswith("/kaufen"):
            found = [home for home in self.homes + self.unlisted if home["link"] == parts.path]
            return (200, {}, self.own_page(found[0])) if found else (404, {}, "")
        return with_etag(request, self.page(page_number(request)))


def page_number(request):
    return int(parse_qs(urlsplit(request.path).query).get("page", ["1"])[0])


def with_etag(request, body, **headers):
    headers["ETag"] = f'W/"{hashlib.sha1(body.encode()).hexdigest()}"'
    is_unchanged = request.headers["If-None-Match"] == headers["ETag"]
    return (304, headers, "") if is_unchanged else (200, headers, body)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        with suppress(OSError):
            if (reply := self.server.broker.reply(self)) is None:  # the route wrote its own
                self.close_connection = True
                return
            status, headers, body = reply
            body = body.encode() if isinstance(body, str) else body
            self.server.broker.statuses.append(status)
            self.send_response(status)
            for name, value in {
                "Content-Type": "text/html",
                "Content-Length": len(body),
                **headers,
            }.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 64

    def handle_error(self, request, client_address):
        """Clients are killed on purpose."""


@contextmanager
def serve(host="127.0.0.1"):
    with Server((host, 0), Handler) as server:
        server.broker = Broker(f"http://{host}:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.broker
        finally:
            server.shutdown()
