"""Show what one page yields: its listings, where each field was found, and the next page.

example: fairask extract https://broker.example/for-sale --country DE
"""

import argparse
import json
from pathlib import Path
from typing import Any

from stages.commands.arguments import check_country, is_url
from stages.commands.terminal import aligned, plain
from stages.extract.documents import MAX_BYTES
from stages.extract.page import Listing, Page
from stages.extract.reader import PageReader
from stages.parse import meanings
from stages.parse.cells import NUMERIC_FIELDS, read_cell, read_coordinate
from stages.parse.countries import convert_area, customs
from stages.parse.dates import read_date
from stages.spec.columns import STANDARD
from stages.spec.errors import SourceError, UsageError

Row = dict[str, Any]

_TABLE = (
    "price",
    "currency",
    "area",
    "rooms",
    "bedrooms",
    "bathrooms",
    "neighborhood",
    "city",
    "url",
)
_OBSTACLES = {
    "blocked": "This is a block page: the site does not want robots. Ask its owner, or save its "
    "pages from your browser and use them as a `file:` source.",
    "script_shell": "This page is built by scripts. Try --render, and give the source "
    "`render: true`.",
    None: "No listings were found. If the page shows some, give the source `selectors:`.",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("page", metavar="URL_OR_FILE", help="HTML, JSON or XML")
    parser.add_argument("--url", default="", metavar="BASE", help="the address of a saved page")
    parser.add_argument("--country", type=str.upper, help="settles numbers and '$', as in DE")
    parser.add_argument("--render", action="store_true", help="run the page's scripts first")
    parser.add_argument("--json", action="store_true", help="print every field, as JSON")


def execute(args: argparse.Namespace) -> int:
    check_country(args.country)
    page = _read(args)
    area_unit = customs(args.country).area_unit or _stated_unit(page.listings)
    rows = [parsed(listing, args.country, area_unit) for listing in page.listings]
    if args.json:
        facts: Row = {"area_unit": area_unit, "kind": page.kind, "next_page": page.next_page}
        facts |= {"total": page.total, "obstacle": page.obstacle, "found_in": page.origins}
        print(json.dumps(facts | {"listings": rows}, indent=1))
    else:
        print(*_describe(page, rows, area_unit), sep="\n")
    return 0


def _read(args: argparse.Namespace) -> Page:
    reader = PageReader(args.country)
    if is_url(args.page):
        from stages.sources.pages import read_page

        return read_page(args.page, reader, args.render)
    try:
        with Path(args.page).open("rb") as file:
            return reader.read(file.read(MAX_BYTES + 1), args.url)
    except OSError as error:
        hint = "Give a saved page, or an address that starts with https://."
        raise UsageError(f"Cannot read {args.page}: {error.strerror}. {hint}") from None
    except SourceError as error:
        raise SourceError(f"{args.page}: {error}") from None


def _stated_unit(listings: list[Listing]) -> str | None:
    areas = (read_cell("area", listing.get("area", "")).quantity for listing in listings)
    unit = next((area.unit for area in areas if area and area.unit), None)
    return unit and ("sqft" if unit in ("sqft", "sqyd") else "m2")


def parsed(listing: Listing, country: str | None, area_unit: str | None) -> Row:
    row: Row = dict.fromkeys(STANDARD) | listing
    for name, read in (
        ("currency", meanings.currency),
        ("deal", meanings.deal),
        ("status", meanings.status),
        ("property_type", meanings.property_type),
    ):
        row[name] = read(listing.get(name, ""), country)
    for name in NUMERIC_FIELDS:
        quantity = read_cell(name, listing.get(name, ""), country).quantity
        row[name] = quantity.value if quantity else None
        if quantity and name.endswith("area"):
            row[name] = round(convert_area(quantity.value, quantity.unit, area_unit), 2)
        elif quantity and name == "price":
            row["currency"] = row["currency"] or quantity.unit or customs(country).currency
            row["deal"] = row["deal"] or ("rent" if quantity.period else None)
    if not row["price"]:
        row["price"] = row["currency"] = None
    for name in ("latitude", "longitude"):
        row[name] = read_coordinate(listing.get(name, ""))
    day = read_date(listing.get("date", ""), customs(country).day_first is not False, country)
    return row | {"date": day and day.isoformat()}


def _describe(page: Page, rows: list[Row], area_unit: str | None) -> list[str]:
    if not rows:
        return [_OBSTACLES[page.obstacle]]
    claimed = f" of the {page.total:,} that the site claims" if page.total else ""
    count = f"{len(rows):,} listing{'s' * (len(rows) > 1)}{claimed}"
    heading = "One home's own page" if page.kind == "detail" else count
    found = [["field", "listings", "found in", "first value as written"]]
    for name in (name for name in STANDARD if name in page.origins):
        values = [listing[name] for listing in page.listings if name in listing]
        found.append([name, str(len(values)), ", ".join(page.origins[name]), values[0][:60]])
    columns = [name for name in _TABLE if any(row[name] is not None for row in rows)]
    names = [f"area ({area_unit})" if name == "area" and area_unit else name for name in columns]
    table = [names, *([_cell(row[name]) for name in columns] for row in rows)]
    next_page = f"Next page: {plain(page.next_page or 'none')}"
    return [heading, "", aligned(table), "", aligned(found), "", next_page]


def _cell(value: float | str | None) -> str:
    if isinstance(value, int | float):
        return f"{value:,.2f}".rstrip("0").rstrip(".")
    return value or "-"
