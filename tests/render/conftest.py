"""One browser and one town for all the pages' tests. Nothing that they open reaches a network."""

import pytest

from stages.crawl.browser import find_chromium
from tests.render.reader import Reader
from tests.render.town import run_town
from tests.support import artifact


@pytest.fixture(scope="package")
def browser():
    if not find_chromium():
        pytest.skip("Chromium is not on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        offline = ["--host-resolver-rules=MAP * ~NOTFOUND"]
        yield playwright.chromium.launch(executable_path=find_chromium(), args=offline)


@pytest.fixture(scope="package")
def town(tmp_path_factory):
    """The town's folder after the last day. `yesterday.html` is the report before that."""
    folder = tmp_path_factory.mktemp("town")
    run_town(folder, [0, 1], model="line").rename(folder / "yesterday.html")
    run_town(folder, [2])
    return folder


@pytest.fixture(scope="package")
def valuations(town):
    return artifact(town, "report/valuations.csv").set_index("id", drop=False)


@pytest.fixture(scope="package")
def open_report(browser, town):
    return Reader(browser).visit(town / "artifacts/report/report.html")


@pytest.fixture
def reader(open_report):
    """The town's report as at a first visit. Loading it once keeps the tests quick."""
    yield open_report
    try:
        open_report.check_nothing_went_wrong()
    finally:
        open_report.start_afresh()


@pytest.fixture
def new_reader(browser):
    """Makes readers with an empty browser profile, for tests that load pages themselves."""
    readers = []

    def make(**context_options):
        readers.append(Reader(browser, **context_options))
        return readers[-1]

    yield make
    for one in readers:
        one.check_nothing_went_wrong()
        one.page.context.close()
