"""Reading result pages with no selectors, against parsel with five hand-written ones."""

from benchmarks.crawling import MENU, dressed
from benchmarks.timing import show, time_call
from stages.extract.reader import PageReader
from tests.broker import card, serve

PAGES, PER_PAGE = 500, 24
SELECTORS = ("h2 a::attr(href)", ".price::text", ".size::text", ".rooms::text", ".address::text")


def main() -> None:
    for what, draw, menu in (("plain", card, ""), ("dressed", dressed, MENU)):
        with serve() as broker:
            broker.stock(PAGES * PER_PAGE).per_page, broker.card = PER_PAGE, draw
            pages = [
                broker.page(number).replace("</body>", f"<footer>{menu}</footer></body>").encode()
                for number in range(1, PAGES + 1)
            ]
        _compare(what, pages)


def _compare(what: str, pages: list[bytes]) -> None:
    from parsel import Selector

    def ours() -> None:
        reader = PageReader("DE")
        for page in pages:
            reader.read(page, "https://broker.example/kaufen")

    def theirs() -> None:
        for page in pages:
            tree = Selector(page.decode())
            [[home.css(css).get() for css in SELECTORS] for home in tree.css("article.home")]
            tree.css("nav a::attr(href)").getall()

    our_ms, their_ms = (1000 * time_call(work, 3).cpu / len(pages) for work in (ours, theirs))
    size = len(pages[0]) // 1000
    show(f"a {what} page of {size} kB, CPU time", f"{our_ms:.2f} ms; parsel {their_ms:.2f} ms")


if __name__ == "__main__":
    main()
