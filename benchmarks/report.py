"""The report of 20,000 listings with a history: its size, and how soon a browser answers."""

import random
import tempfile
from datetime import date, timedelta
from pathlib import Path

import pandas as pd
from playwright.sync_api import sync_playwright

from benchmarks.timing import show, time_python
from stages.crawl.browser import find_chromium

LISTINGS = 20_000
WORDS = [
    "bright",
    "quiet",
    "spacious",
    "renovated",
    "sunny",
    "modern",
    "garden",
    "balcony",
    "view",
    "park",
    "lift",
    "garage",
]
CONFIG = """
market: {country: DE}
sources: [{file: "homes-*.csv", history: true}]
"""
READY_AT = "() => 'ready' in (document.body?.dataset ?? {}) && performance.now()"
# From the reader's input to the frame that shows its result.
TIME_INPUT = """async ([selector, value]) => {
  const control = document.querySelector(selector);
  const start = performance.now();
  if (control.type === "checkbox") control.checked = value;
  else control.value = value;
  const type = control.matches("select, [type=checkbox]") ? "change" : "input";
  control.dispatchEvent(new Event(type, { bubbles: true }));
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  return performance.now() - start;
}"""
INPUTS = {
    "price up to": ("[name=price_to]", ["900.000", "500.000", ""]),
    "search": ("[name=search]", ["s", "sunny gar", ""]),
    "price cut": ("[name=cut]", [True, False]),
    "order": ("#sort", ["price", "name", "-area"]),
}


def listing(number: int, is_later: bool) -> dict[str, object]:
    """Titles, links and photos are as long and as varied as a portal's, since they set the size."""
    chance = random.Random(number)
    words = chance.sample(WORDS, 8)
    east, north = chance.gauss(0, 0.05), chance.gauss(0, 0.03)
    area = chance.randrange(30, 200)
    price = area * 5000 * (1 + 2 * east) * chance.lognormvariate(0, 0.1)
    is_cut = is_later and number % 10 == 0
    return {
        "id": f"{chance.getrandbits(40):x}",
        "url": f"https://broker.example/{'-'.join(words[:5])}-{chance.getrandbits(40)}",
        "photo": f"https://photos.example/large/{chance.getrandbits(128):032x}.jpg",
        "title": " ".join(words).capitalize(),
        "address": f"{chance.choice(WORDS).capitalize()}straße {chance.randrange(1, 900)}",
        "neighborhood": f"Viertel {round(30 * east)}/{round(50 * north)}",
        "price": round(price * (0.95 if is_cut else 1), -3),
        "area": area,
        "bedrooms": 1 + area // 45,
        "year_built": chance.randrange(1900, 2025),
        "latitude": round(52.5 + north, 6),
        "longitude": round(13.4 + east, 6),
    }


def build(folder: Path) -> Path:
    turnover = LISTINGS // 20
    for days_ago, numbers in ((5, range(LISTINGS - turnover)), (0, range(turnover, LISTINGS))):
        export = pd.DataFrame(listing(number, is_later=not days_ago) for number in numbers)
        export.to_csv(folder / f"homes-{date.today() - timedelta(days_ago)}.csv", index=False)
    (folder / "pipeline.yaml").write_text(CONFIG)
    time_python("-m", "stages.run", folder / "pipeline.yaml", "--quiet")
    return folder / "artifacts/report/report.html"


def measure(report: Path) -> None:
    show(f"report of {LISTINGS:,} listings", f"{report.stat().st_size / 1e6:.1f} MB")
    with sync_playwright() as playwright:
        offline = ["--host-resolver-rules=MAP * ~NOTFOUND"]
        page = playwright.chromium.launch(executable_path=find_chromium(), args=offline).new_page()
        page.goto(report.with_name("metrics.json").as_uri())  # starts the browser's processes
        devtools = page.context.new_cdp_session(page)
        devtools.send("Performance.enable", {"timeDomain": "threadTicks"})

        def cpu_ms() -> float:
            metrics = devtools.send("Performance.getMetrics")["metrics"]
            return 1000 * next(one["value"] for one in metrics if one["name"] == "TaskDuration")

        page.goto(report.as_uri(), wait_until="commit")
        wall = page.wait_for_function(READY_AT).json_value()
        show("table and filters usable after", f"{wall:.0f} ms; main thread {cpu_ms():.0f} ms")
        page.wait_for_function("() => !document.querySelector('.chart:not([data-drawn])')")
        page.focus("[name=search]")
        for name, (selector, values) in INPUTS.items():
            walls, cpus = [], []
            for value in values:
                before = cpu_ms()
                walls.append(page.evaluate(TIME_INPUT, [selector, value]))
                cpus.append(cpu_ms() - before)
            show(
                f"slowest answer to: {name}", f"{max(walls):.0f} ms; main thread {max(cpus):.0f} ms"
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure(build(Path(scratch)))
