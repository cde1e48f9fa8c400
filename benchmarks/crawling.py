"""1,000 result pages on loopback, 8 at once: no selectors here, hand-written ones for Scrapy."""

import json
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.timing import compare, time_python
from tests.broker import card, serve
from tests.support import write_config

PAGES, PER_PAGE = 1000, 24
SPIDER = """
import scrapy

class Homes(scrapy.Spider):
    name = "homes"
    start_urls = [{url!r}]
    custom_settings = dict(
        CONCURRENT_REQUESTS=8, CONCURRENT_REQUESTS_PER_DOMAIN=8, DOWNLOAD_DELAY=0,
        ROBOTSTXT_OBEY=True, TELNETCONSOLE_ENABLED=False, LOG_LEVEL="ERROR",
    )

    def parse(self, response):
        for home in response.css("article.home"):
            yield dict(
                url=response.urljoin(home.css("h2 a::attr(href)").get()),
                price=home.css(".price::text").get(),
                area=home.css(".size::text").get(),
                rooms=home.css(".rooms::text").get(),
                address=home.css(".address::text").get(),
            )
        yield from response.follow_all(css="nav a")
"""
# What surrounds the cards on a real site: menus, icons and pictures.
MENU = "".join(
    f"<li><a href='/ort/{n}'><span>Immobilien in Ort</span></a></li>" for n in range(250)
)
PICTURE = "<figure><picture><source srcset='/i/a.webp 1x, /i/b.webp 2x'><img src='/i/a.jpg' alt=''></picture></figure>"  # noqa: E501
ICON = f"<svg viewBox='0 0 24 24'><path d='{'M3 9l9-7 9 7v11a2 2 0 0 1-2 2H5z' * 4}'/></svg>"


def dressed(home: dict) -> str:
    return card(home).replace("<h2>", f"{PICTURE * 3}<h2>").replace("<li ", f"<li>{ICON}</li><li ")


def main() -> None:
    for what, draw, menu in (("plain 8 kB", card, ""), ("dressed 40 kB", dressed, MENU)):
        with serve() as broker, tempfile.TemporaryDirectory() as scratch:
            broker.stock(PAGES * PER_PAGE).per_page, broker.card = PER_PAGE, draw
            for number in range(1, PAGES + 1):  # made beforehand, so that serving costs little
                page = broker.page(number).replace("</body>", f"<footer>{menu}</footer></body>")
                broker.routes["/kaufen" + f"?page={number}" * (number > 1)] = page.encode()
            ours, our_rows = _fairask(broker.url, Path(scratch))
            theirs, their_rows = _scrapy(broker.url, Path(scratch))
        if not our_rows.equals(their_rows) or len(our_rows) != PAGES * PER_PAGE:
            raise RuntimeError("the two crawls differ")
        compare(f"{PAGES:,} {what} pages, whole process", ours, "Scrapy", theirs)


def _fairask(url: str, folder: Path) -> tuple[float, pd.DataFrame]:
    source = {"url": url, "delay": 0, "concurrency": 8, "details": False}
    config = write_config(folder, market={"country": "DE"}, sources=[source])
    cost = time_python("-m", "stages.run", config, "--until", "scrape")
    return cost.wall, _comparable(pd.read_parquet(folder / "artifacts/scrape/listings.parquet"))


def _scrapy(url: str, folder: Path) -> tuple[float, pd.DataFrame]:
    (folder / "spider.py").write_text(SPIDER.format(url=url))
    cost = time_python("-m", "scrapy", "runspider", "spider.py", "-O", "rows.json", cwd=folder)
    return cost.wall, _comparable(pd.DataFrame(json.loads((folder / "rows.json").read_bytes())))


def _comparable(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.assign(rooms=rows["rooms"].str.removesuffix(" Zimmer"))
    return rows[["url", "price", "area", "rooms", "address"]].sort_values("url", ignore_index=True)


if __name__ == "__main__":
    main()
