"""Look at your sites or files, and write a short pipeline.yaml for them (or for the demo).

examples:
  fairask init https://broker.example/for-sale listings.xlsx
  fairask init https://broker.example/for-sale --example price=349000 --example "area=87 m2"
"""

import argparse
import json
import logging
import os
import re
import shlex
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

import pandas as pd

from stages.clean import clean
from stages.commands.arguments import (
    add_example_option,
    by_field,
    check_country,
    is_url,
    selectors_block,
)
from stages.commands.terminal import aligned, held_notes, plain, plain_lines
from stages.crawl.fetcher import read_page
from stages.extract.reader import PageReader
from stages.files.price_column import UnclearPriceError
from stages.files.raw_table import stack
from stages.files.source_files import read_files
from stages.history.timeline import NO_EVENTS
from stages.parse.countries import country_defaults
from stages.render.formats import Formats
from stages.spec.columns import STANDARD
from stages.spec.config import check_url
from stages.spec.errors import FairAskError, SourceError, UsageError
from stages.spec.layout import SourceLayout
from stages.spec.market_profile import MarketProfile
from stages.spec.settings import CleanSettings, FileSource, Market
from stages.spec.stage import Outputs
from stages.spec.user_files import matching_files

DEALS: tuple[Literal["sale", "rent"], ...] = ("sale", "rent")
SAMPLE_ROWS = 5000
NOT_NATIONAL = {"ai", "cc", "fm", "io", "ly", "me", "tv"}  # country domains sold to the world
TEMPLATE = """\
# Run it with: python -m stages.run {name}

market:
{market}

sources:
{sources}

# To hear only about some homes after a refresh:
# watch: {{price: {{max: 400000}}, area: {{min: 70}}}}
"""
DEMO = """\
  # A demonstration broker that works offline. It shows real sales in Ames, Iowa (De Cock, 2011).
  - demo: ames

  # For your own market, set your country above, delete the demo, and name brokers or files:
  # - url: https://broker.example/for-sale
  # - file: listings.xlsx"""


class Sample(NamedTuple):
    entry: str  # its lines in the configuration
    rows: pd.DataFrame
    layout: SourceLayout


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sources", nargs="*", metavar="URL_OR_FILE")
    parser.add_argument("--country", type=str.upper, help="as in BR; guessed if not given")
    add_example_option(parser)
    parser.add_argument("--output", default="pipeline.yaml", help="default: pipeline.yaml")


def execute(args: argparse.Namespace) -> int:
    path = Path(args.output)
    if path.exists():
        raise UsageError(f"{path} exists and was left as it is. Edit it, or give --output.")
    check_country(args.country)
    for source in args.sources:
        _check_source(source)
    examples = by_field("--example", args.example, "price=349000")
    if examples and len(args.sources) != 1:
        raise UsageError("--example describes a home on one page, so give exactly one source.")
    is_mixed = False
    if args.sources:
        country = args.country or next(filter(None, map(_country_of_site, args.sources)), None)
        samples = {name: _sample(name, country, examples, path.parent) for name in args.sources}
        market, is_mixed = _market(samples, country)
        entries = "\n".join(sample.entry for sample in samples.values())
    else:
        market, entries = MarketProfile(country="US", area_unit="sqft"), DEMO
    market_lines = _market_lines(market, is_mixed)
    with path.open("x", encoding="utf-8") as file:
        file.write(TEMPLATE.format(name=path.name, market=market_lines, sources=entries))
    print(f"Wrote {path}. Next: python -m stages.run {shlex.quote(str(path))}")
    return 0


def _check_source(source: str) -> None:
    if is_url(source):
        check_url(source, source)
    elif not matching_files(source, Path.cwd()):
        raise UsageError(f"No file matches '{source}'. A site's address starts with https://.")


def _country_of_site(source: str) -> str | None:
    domain = (urlsplit(source).hostname or "").rpartition(".")[2] if is_url(source) else ""
    country = "GB" if domain == "uk" else domain.upper()
    is_national = len(domain) == 2 and domain.isalpha() and domain not in NOT_NATIONAL
    return country if is_national and country_defaults(country).currency else None


def _sample(source: str, country: str | None, examples: dict[str, str], folder: Path) -> Sample:
    reader = PageReader(country, examples=examples)
    sample = _site(source, reader) if is_url(source) else _file(source, reader, folder)
    if reader.given.selectors:
        block = selectors_block(reader.given.selectors, indent="    ")
        sample = sample._replace(entry=f"{sample.entry}\n{block}")
    elif examples:
        raise UsageError(f"--example is for web pages. For the table {source}, set `columns:`.")
    headers = sample.layout.columns
    found = [
        (name, f"'{headers[name]}'" if name in headers else "", f"e.g. {values.iloc[0][:60]}")
        for name in STANDARD
        if name in sample.rows and len(values := sample.rows[name].dropna())
    ]
    print(aligned(found, "  "), end="\n\n")
    return sample


def _site(url: str, reader: PageReader) -> Sample:
    entry, first_page = f"  - url: {_scalar(url)}", url.replace("{page}", "1")
    page = read_page(first_page, reader)
    if page.obstacle == "script_shell":
        page = read_page(first_page, reader, render=True)
        entry += "\n    render: true   # the site is built by scripts"
    if not page.listings:
        raise SourceError(
            f"No listings were found at {url}. Give the address of a result page or, if it is one, "
            "a home's figures with --example price=PRICE --example area=AREA."
        )
    following = "more pages follow" if page.next_page else "no link to a next page"
    print(plain(f"{url}: {len(page.listings)} listings on this page; {following}"))
    for doubt in page.doubts:
        print(plain(f"  Doubt: {doubt}"))
    rows = pd.DataFrame(page.listings, dtype="str")
    return Sample(entry, rows.assign(source_row=rows.index + 1), SourceLayout(kind="site"))


def _file(pattern: str, reader: PageReader, folder: Path) -> Sample:
    as_written = (
        pattern if Path(pattern).expanduser().is_absolute() else os.path.relpath(pattern, folder)
    )
    entry = f"  - file: {_scalar(Path(as_written).as_posix())}"
    files = read_files(FileSource(file=pattern), reader, Path.cwd())
    try:
        file = next(files)
    except UnclearPriceError as error:
        print(plain_lines(error))
        hint = "# columns: {price: HEADER}   # say which column is the price"
        return Sample(f"{entry}\n    {hint}", pd.DataFrame(), SourceLayout())
    print(plain(f"{file.name}: {len(file.rows):,} rows"))
    return Sample(entry, file.rows.head(SAMPLE_ROWS), file.layout)


def _cleaned(samples: dict[str, Sample], market: Market) -> Outputs:
    raw = stack([sample.rows.assign(source=name) for name, sample in samples.items()])
    layouts = {name: sample.layout for name, sample in samples.items()}
    return clean(raw, layouts, stack([]), NO_EVENTS, CleanSettings(), market)


def _market(samples: dict[str, Sample], country: str | None) -> tuple[MarketProfile, bool]:
    """Clean the samples as a run would, and say what that takes the market to be.

    Also returns whether the samples hold both sales and rents.
    """
    if not (samples := {name: sample for name, sample in samples.items() if len(sample.rows)}):
        return MarketProfile(country=country), False
    with held_notes(logging.ERROR):
        country = country or _country_of_currency(_cleaned(samples, Market())["market.json"])
        sales, rents = (_kept(samples, Market(country=country, deal=deal)) for deal in DEALS)
    is_mixed = bool(sales - rents and rents - sales)
    with held_notes(logging.WARNING):
        outputs = _cleaned(samples, Market(country=country, deal="sale" if is_mixed else None))
    market, homes = outputs["market.json"], outputs["listings.parquet"]
    f = Formats(market)
    assumed = [
        ("country", market.country or "not known"),
        ("currency", market.currency or "not stated"),
        ("area unit", f.unit or "not stated, so areas stay plain numbers"),
        ("deal", market.deal or "not stated"),
        ("typical home", f"{f.area(homes['area'].median())} at {f.money(homes['price'].median())}"),
    ]
    print("Assumed, so please check:", aligned(assumed, "  "), "", sep="\n")
    if is_mixed:
        print("There are both sales and rents. Sales were chosen; to value rents, change `deal`.\n")
    return market, is_mixed


def _kept(samples: dict[str, Sample], market: Market) -> set[tuple[str, int]]:
    """The listings that a run would keep in this market."""
    try:
        homes = _cleaned(samples, market)["listings.parquet"]
    except FairAskError:  # no listing is left
        return set()
    return set(zip(homes["source"], homes["source_row"], strict=True))


def _country_of_currency(market: MarketProfile) -> str | None:
    """An ISO currency code starts with its country's. A bare "$" is too weak a sign alone."""
    currency = market.currency
    if not currency or (currency == "USD" and market.area_unit != "sqft"):
        return None
    return (
        currency[:2]
        if currency != "EUR" and country_defaults(currency[:2]).currency == currency
        else None
    )


def _market_lines(market: MarketProfile, is_mixed: bool) -> str:
    settings = [
        (
            "country",
            market.country,
            "DE",
            'settles "$" and ambiguous numbers, and how money is written',
        ),
        (
            "area_unit",
            market.area_unit,
            "m2",
            "m2 or sqft: of bare numbers, and of every area shown",
        ),
    ]
    if is_mixed:
        settings.append(("deal", "sale", "sale", "the sources also hold rents; or write rent"))
    lines = [
        (f"{key}: {value}" if value else f"# {key}: {example}", f"# {note}")
        for key, value, example, note in settings
    ]
    return aligned(lines, "  ")


def _scalar(text: str) -> str:
    is_plain = re.fullmatch(r"[A-Za-z./~][\w./:?=&%+*~-]*\w", text) and set(text) & set("./")
    return text if is_plain else json.dumps(text, ensure_ascii=False)
