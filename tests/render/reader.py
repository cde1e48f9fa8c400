"""Uses a report as its reader does, and notes errors and requests."""

import csv
import re

DESKTOP = {"width": 1280, "height": 850}
RESET = """() => {
  localStorage.clear();
  dispatchEvent(new StorageEvent("storage", { key: `fairask:${location.pathname}` }));
  location.hash = "#afresh";
  document.activeElement.blur();
  scrollTo(0, 0);
}"""


def amount(text):
    """The number in a Brazilian or German amount, such as "−R$ 1.234,50"."""
    return float(re.sub(r"[^\d,-]", "", text.replace("−", "-")).replace(",", "."))


class Reader:
    def __init__(self, browser, **context_options):
        self.page = page = browser.new_context(
            **{"viewport": DESKTOP, **context_options}
        ).new_page()
        page.set_default_timeout(20_000)
        self.errors, self.requests = [], []
        page.on("console", lambda line: line.type == "error" and self.errors.append(line.text))
        page.on("pageerror", lambda error: self.errors.append(error))
        page.on("request", lambda one: one.url.startswith("http") and self.requests.append(one.url))

    def visit(self, file, state=""):
        self.page.goto("about:blank")
        self.page.goto(file.as_uri() + state)
        self.page.wait_for_selector("body[data-ready]")
        return self

    def start_afresh(self):
        self.errors.clear()
        self.requests.clear()
        self.page.set_viewport_size(DESKTOP)
        self.page.emulate_media(media="null", color_scheme="light")
        self.page.evaluate(RESET)

    def check_nothing_went_wrong(self):
        assert (self.errors, self.requests, self.page.evaluate("window.hacked")) == ([], [], None)
        links = self.page.eval_on_selector_all("a", "all => all.map(a => a.getAttribute('href'))")
        assert [link for link in links if not re.match("#|https?://", link)] == []

    def text(self, selector):
        return self.page.inner_text(selector).replace("\xa0", " ")

    def texts(self, selector):
        return [text.replace("\xa0", " ") for text in self.page.locator(selector).all_inner_texts()]

    def count(self):
        """How many homes the table says that it holds."""
        return amount(self.text("#count b"))

    def references(self):
        return re.findall(r"ref\. (\S+)", self.text("#table"))

    def search(self, text):
        self.page.fill("[name=search]", text)

    def open_home(self, reference):
        self.search(reference)
        self.page.click("#table a[data-home]")

    def download(self, button):
        with self.page.expect_download() as download:
            self.page.click(button)
        with open(download.value.path(), encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    def wait_for_charts(self):
        self.page.locator(".chart").first.scroll_into_view_if_needed()
        self.page.wait_for_function("() => !document.querySelector('.chart:not([data-drawn])')")

    def evaluate(self, module, expression):
        """The value of a JavaScript expression, in which `m` is one of the page's modules."""
        return self.page.evaluate(f"import('fairask/{module}').then((m) => {expression})")
