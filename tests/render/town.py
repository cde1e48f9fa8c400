"""An invented Brazilian town, as two brokers export it on three days. On the last it has rents."""

import random
from datetime import date, timedelta

import pandas as pd

from stages.commands.cli import main
from tests.support import write_config

DAYS = [date.today() - timedelta(days=ago) for ago in (25, 3, 0)]
PLACES = {f"Bairro {letter}": 0.7 + 0.04 * rank for rank, letter in enumerate("ABCDEFGHIJKLMNOPQR")}
HOSTILE = [
    "</script><script>window.hacked=1</script>",
    '"><img src=x onerror="window.hacked=1">',
    "{{ 7 * 7 }} ${hacked=1} <!--<script>",
    '=HYPERLINK("http://127.0.0.1/","x")',
    "@SUM(A1) \x1b[2J\u202e",
    "<a href='http://127.0.0.1/'>__proto__</a>",
]
WATCH = {"price": {"max": 400_000}, "bedrooms": 2}

# What happens to which homes, by their numbers. All but the first happen on the last day.
CUT_EARLIER = range(270, 275)
GONE = range(1, 121)
CUT = range(121, 211)
RAISED = range(211, 216)
SOLD = range(216, 220)
NEW = range(341, 521)
RELISTED = 220  # taken down on the second day, and back under a new reference on the last
AT_TWO_BROKERS = 221
IN_ONE_TOWER = range(230, 236)
WITHOUT_PIN = range(240, 243)
WRONG_PIN = range(243, 245)  # at 0, 0
MISPRICED = 250
MISTYPED_AREA = 252
WITHHELD = 251  # its feed forbids showing an estimate
WITH_HOSTILE_TEXT = range(260, 266)


def listing(number, day):
    chance = random.Random(number)
    area = chance.randrange(40, 180)
    place = list(PLACES)[number % len(PLACES)]
    price = round(area * 5000 * PLACES[place] * chance.lognormvariate(0, 0.08), -3)
    if (number in CUT and day == 2) or (number in CUT_EARLIER and day >= 1):
        price -= 11_000
    if number in RAISED and day == 2:
        price += 9000
    row, column = divmod(number % len(PLACES), 6)
    home = {
        "id": f"AP{number}",
        "url": f"https://sol.example/imovel/{number}",
        "title": f"Apartamento em {place}",
        "address": f"Rua das Flores {number}",
        "neighborhood": place,
        "city": "Vila Serena",
        "status": "sold" if number in SOLD and day == 2 else "active",
        "price": 10 * price if number == MISPRICED else price,
        "area": area,
        "bedrooms": 1 + area // 50,
        "latitude": round(-18.9 + 0.012 * row + chance.uniform(0, 0.012), 5),
        "longitude": round(-48.3 + 0.012 * column + chance.uniform(0, 0.012), 5),
        "photo": f"https://photos.example/{number}.png",
        "InternetAutomatedValuationDisplayYN": number != WITHHELD,
    }
    if number == MISTYPED_AREA:
        home |= {"title": f"Apartamento de {area} m²", "area": 10 * area + 1000}
    if number in IN_ONE_TOWER:
        home |= {"latitude": -18.905, "longitude": -48.264}
    if number in WITHOUT_PIN:
        home |= {"latitude": None, "longitude": None}
    if number in WRONG_PIN:
        home |= {"latitude": 0, "longitude": 0}
    if number in WITH_HOSTILE_TEXT:
        text, script = HOSTILE[number % len(HOSTILE)], f"javascript:window.hacked={number}"
        home |= {"title": text, "neighborhood": HOSTILE[1], "url": script, "photo": script}
        home["id"] = f"={number}+1"
    if number == RELISTED and day == 2:
        home |= {"id": "AP9220", "url": "https://sol.example/imovel/9220"}
    return home


def export(folder, day):
    numbers = [n for n in range(1, NEW.start) if not (n in GONE and day == 2)]
    numbers = [n for n in numbers if not (n == RELISTED and day == 1)]
    numbers += NEW if day == 2 else []
    # Newest first, so that every listing's position changes from day to day.
    first = [listing(number, day) for number in reversed(numbers)]
    second = [
        listing(number, day) | {"id": f"L{number}", "url": f"https://lua.example/{number}"}
        for number in [AT_TWO_BROKERS, *range(600, 620)]
    ]
    pd.DataFrame(first).to_csv(folder / f"sol-{DAYS[day]}.csv", index=False)
    pd.DataFrame(second).to_csv(folder / f"lua-{DAYS[day]}.csv", index=False)


def run_town(folder, days, model="auto"):
    for day in days:
        export(folder, day)
    sources = [{"file": f"{broker}-*.csv", "history": True} for broker in ("sol", "lua")]
    if len(DAYS) - 1 in days:
        rentals = pd.DataFrame(listing(number, 0) for number in range(700, 820))
        rentals.assign(price=rentals["price"] // 200).to_csv(folder / "rents.csv", index=False)
        sources.append({"file": "rents.csv", "deal": "rent"})
    stages = [
        "scrape",
        "clean",
        "remove_outliers",
        "scale",
        {"train": {"model": model}},
        "unscale",
        "report",
    ]
    config = write_config(
        folder,
        market={"country": "BR", "deal": "sale"},
        sources=sources,
        stages=stages,
        watch=WATCH,
    )
    assert main(["run", str(config), "--quiet"]) == 0
    return folder / "artifacts/report/report.html"
