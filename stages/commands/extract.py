"""Show what one page yields: its listings, the selectors that found them, and any doubts.

examples:
  fairask extract https://broker.example/for-sale --country DE
  fairask extract https://broker.example/for-sale --example price=349000 --example "area=87 m2"
"""

import argparse
import json
from pathlib import Path
from typing import Any

import pandas as pd

from stages.commands.arguments import (
    add_example_option,
    by_field,
    check_country,
    is_url,
    selectors_block,
)
from stages.commands.terminal import MAX_COLUMN_WIDTH, aligned, plain, shortened
from stages.extract.documents import MAX_BYTES
from stages.extract.page import Listing, Page
from stages.extract.reader import PageReader
from stages.extract.selectors import split_queries
from stages.normalize import market as markets
from stages.normalize.listings import in_area_unit, type_source
from stages.parse.countries import country_defaults
from stages.parse.field_names import PARTS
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
_WIDEST = 70  # characters of a selector in the table; --json has it whole
_OBSTACLES = {
    "blocked": "This is a block page: the site does not want robots. Ask its owner, or save its "
    "pages from your browser and use them as a `file:` source.",
    "script_shell": "This page is built by scripts. Try --render, and give the source "
    "`render: true`.",
    None: "No listings were found. If the page shows some, give one home's figures with "
    "--example price=PRICE --example area=AREA.",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("page", metavar="URL_OR_FILE", help="HTML, JSON or XML")
    parser.add_argument("--url", default="", metavar="BASE", help="the address of a saved page")
    parser.add_argument("--country", type=str.upper, help="settles numbers and '$', as in DE")
    parser.add_argument("--render", action="store_true", help="run the page's scripts first")
    add_example_option(parser)
    parser.add_argument(
        "--selector",
        action="append",
        default=[],
        metavar="FIELD=SELECTOR",
        help="try a selector, as in area=.size; repeat it for each field",
    )
    parser.add_argument("--json", action="store_true", help="print every field, as JSON")


def execute(args: argparse.Namespace) -> int:
    check_country(args.country)
    selectors = by_field("--selector", args.selector, "area=.size")
    examples = by_field("--example", args.example, "price=349000")
    reader = PageReader(args.country, selectors, examples=examples)
    page = _read(args, reader)
    rows, area_unit = typed_rows(page.listings, args.country)
    if args.json:
        facts: Row = {"area_unit": area_unit, "kind": page.kind, "next_page": page.next_page}
        facts |= {"has_more": page.has_more, "total": page.total, "obstacle": page.obstacle}
        facts |= {"selectors": page.selectors, "doubts": page.doubts}
        facts |= {"found_in": {name: _queries(page, name) for name in _fields(page)}}
        print(json.dumps(facts | {"listings": rows}, indent=1))
    else:
        print(*_describe(page, rows, area_unit), sep="\n")
        if examples:
            print("\nTo keep this reading, add these lines to the source in pipeline.yaml:\n")
            print(selectors_block(reader.given.selectors, indent="    "))
    return 0


def _read(args: argparse.Namespace, reader: PageReader) -> Page:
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
        return [], country_defaults(country).area_unit
    raw = pd.DataFrame(listings, dtype="str")
    table = type_source(raw, SourceLayout(kind="site"), MarketProfile(country=country)).listings
    table = markets.with_implied_terms(table, pd.Series("", raw.index), market)
    area_unit = markets.market_profile(table, market).area_unit
    table = in_area_unit(table, area_unit).round({"area": 2, "lot_area": 2})
    table["currency"] = table["currency"].where(table["price"].notna())
    table["date"] = table["date"].dt.strftime("%Y-%m-%d")
    own = [name for name in raw if name not in (*STANDARD, *PARTS)]
    shown = table[list(STANDARD)].join(raw[own]).astype(object)
    return shown.where(shown.notna(), None).to_dict("records"), area_unit


def _describe(page: Page, rows: list[Row], area_unit: str | None) -> list[str]:
    if not rows:
        return [_OBSTACLES[page.obstacle]]
    claimed = f" of the {page.total:,} that the site claims" if page.total else ""
    count = f"{len(rows):,} listing{'s' * (len(rows) > 1)}{claimed}"
    heading = "One home's own page" if page.kind == "detail" else count
    found = [["field", "listings", "first value as written", "selector"]]
    if "card" in page.selectors:
        found.append(["card", str(len(rows)), "", shortened(page.selectors["card"], _WIDEST)])
    for name in _fields(page):
        values = [listing[name] for listing in page.listings if name in listing]
        selector = shortened(page.selectors.get(name, ""), _WIDEST)
        found.append([name, str(len(values)), shortened(values[0], MAX_COLUMN_WIDTH), selector])
    columns = [name for name in _TABLE if any(row[name] is not None for row in rows)]
    names = [f"area ({area_unit})" if name == "area" and area_unit else name for name in columns]
    table = [names, *([_cell(row[name]) for name in columns] for row in rows)]
    unlinked = "there is one, but no link to it. Try --render" if page.has_more else "none"
    next_page = f"Next page: {plain(page.next_page or unlinked)}"
    doubts = [f"\nDoubt: {plain(doubt)}" for doubt in page.doubts]
    return [heading, "", aligned(table), "", aligned(found), "", next_page, *doubts]


def _fields(page: Page) -> list[str]:
    """The fields that any listing has, the standard ones first."""
    found = dict.fromkeys(name for listing in page.listings for name in listing)
    return [*(name for name in STANDARD if name in found), *(n for n in found if n not in STANDARD)]


def _queries(page: Page, name: str) -> list[str]:
    """A field that has no selector comes from another field, or from the page around the cards."""
    return split_queries(page.selectors.get(name, "")) or ["the page"]


def _cell(value: float | str | None) -> str:
    if isinstance(value, int | float):
        return f"{value:,.2f}".rstrip("0").rstrip(".")
    return value or "-"
