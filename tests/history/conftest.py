import pytest

from tests.market import SCRAPE


@pytest.fixture
def market(market):
    return market.with_a_quick_model()


@pytest.fixture
def running(market, broker):
    """A market whose one broker was read on day 0."""
    market.configure(broker.stock(25).url).run(*SCRAPE)
    return market
