"""Show what one page yields: its listings, where each field was found, and the next page.

example: fairask extract https://broker.example/for-sale --country DE
"""

import argparse
import json
from pathlib import Path
from typing import Any

import pandas as pd

from stages.commands.arguments import check_country, is_url
from stages.commands.terminal import aligned, plain
from stages.extract.documents import MAX_BYTES
from stages.extract.page import Listing, Page
from stages.extract.reader import PageReader
from stages.normalize import market as markets
from stages.normalize.listings import in_area_unit, type_source
from stages.parse.countries import customs
from stages.spec.columns import STANDARD
from stages.spec.errors import SourceError, UsageError
from stages.spec.layout import SourceLayout
from stages.spec.market_profile import MarketProfile
from stages.spec.settings import Market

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
    rows, area_unit = typed_rows(page.listings, args.country)
    if args.json:
        facts: Row = {"area_unit": area_unit, "kind": page.kind, "next_page": page.next_page}
        facts |= {"has_more": page.has_more, "total": page.total, "obstacle": page.obstacle}
        facts |= {"found_in": page.origins}
        print(json.dumps(facts | {"listings": rows}, indent=1))
    else:
        print(*_describe(page, rows, area_unit), sep="\n")
    return 0


def _read(args: argparse.Namespace) -> Page:
    reader = PageReader(args.country)
    if is_url(args.page):
        from stages.crawl.fetcher import read_page

        return read_page(args.page, reader, args.render)
    try:
        with Path(args.page).open("rb") as file:
            return reader.read(file.read(MAX_BYTES + 1), args.url)
    except OSError as error:
        hint = "Give a saved page, or an address that starts with https://."
        raise UsageError(f"Cannot read {args.page}: {error.strerror}. {hint}") from None
    except SourceError as error:
        raise SourceError(f"{args.page}: {error}") from None


def typed_rows(listings: list[Listing], country: str | None) -> tuple[list[Row], str | None]:
    """The listings as `clean` would type them, and the unit of their areas."""
    market = Market(country=country)
    if not listings:
        return [], customs(country).area_unit
    raw = pd.DataFrame(listings, dtype="str")
    table = type_source(raw, SourceLayout(kind="site"), MarketProfile(country=country)).listings
    table = markets.with_implied_terms(table, pd.Series("", raw.index), market)
    area_unit = markets.settle(table, market).area_unit
    table = in_area_unit(table, area_unit).round({"area": 2, "lot_area": 2})
    table["currency"] = table["currency"].where(table["price"].notna())
    table["date"] = table["date"].dt.strftime("%Y-%m-%d")
    shown = table[list(STANDARD)].astype(object)
    return shown.where(shown.notna(), None).to_dict("records"), area_unit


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
    unlinked = "there is one, but no link to it. Try --render" if page.has_more else "none"
    next_page = f"Next page: {plain(page.next_page or unlinked)}"
    return [heading, "", aligned(table), "", aligned(found), "", next_page]


def _cell(value: float | str | None) -> str:
    if isinstance(value, int | float):
        return f"{value:,.2f}".rstrip("0").rstrip(".")
    return value or "-"
