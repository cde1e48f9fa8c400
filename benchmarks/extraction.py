"""Further pages of real sites, read with no selectors, against parsel with five.

Each saved result page in ../shared is read once to learn its site's template, and then timed. What
was remembered about its listings' texts is forgotten first, since a further page has other ones.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean, median

from parsel import Selector

from benchmarks.timing import show
from stages.extract import hrefs, page, page_shape, text_runs, values
from stages.extract.reader import PageReader
from stages.extract.selectors import split_queries
from stages.parse import addresses, field_values
from tests.support import SHARED

REPEATS = 5
SHAPES = text_runs._figures_of_shape
FIELDS = ("a::attr(href)", "h2 ::text", "[class*=price] ::text", "li ::text", "span::text")


def main() -> None:
    named = [Path(argument) for argument in sys.argv[1:]]
    cases = named or sorted(path.parent for path in SHARED.glob("*pages/*-results/page.html"))
    times = {case.name: both for case in cases if (both := _time_page(case))}
    for name, (first, ours, theirs) in times.items():
        show(name, f"first {first:.0f} ms, further {ours:.1f} ms; parsel {theirs:.1f} ms")
    firsts, all_ours, all_theirs = zip(*times.values(), strict=True)
    ratios = [theirs / ours for _, ours, theirs in times.values()]
    show(f"median of {len(times)} first pages, CPU", f"{median(firsts):.0f} ms")
    show("further page, CPU", f"{median(all_ours):.1f} ms; parsel {median(all_theirs):.1f} ms")
    show("times parsel's speed, geometric mean", f"{geometric_mean(ratios):.2f}")


def _time_page(case: Path) -> tuple[float, float, float] | None:
    """Milliseconds for the first reading, for a further one, and for parsel."""
    expected, body = (
        json.loads((case / "expected.json").read_bytes()),
        (case / "page.html").read_bytes(),
    )
    reader, started = PageReader(expected["country"]), time.process_time()
    learned = reader.read(body, expected["url"])
    first = 1000 * (time.process_time() - started)
    cards = [css for css in split_queries(learned.selectors.get("card", "")) if css[0] != "$"]
    if len(learned.listings) < 3 or not cards:
        return None

    def theirs() -> None:
        tree = Selector(body.decode())
        [[card.css(css).get() for css in FIELDS] for card in tree.css(", ".join(cards))]
        tree.css("a[rel=next]::attr(href)").get()

    return first, _best_time(lambda: reader.read(body, expected["url"])), _best_time(theirs)


def _best_time(work: Callable[[], object]) -> float:
    times = []
    for _ in range(REPEATS):
        for module in (addresses, field_values, hrefs, page, text_runs, values):
            for function in vars(module).values():
                is_own = getattr(function, "__module__", "") == module.__name__
                if is_own and hasattr(function, "cache_clear") and function is not SHAPES:
                    function.cache_clear()
        page_shape._fields_in.cache_clear()
        started = time.process_time()
        work()
        times.append(1000 * (time.process_time() - started))
    return min(times)


if __name__ == "__main__":
    main()
