import pytest

from stages.crawl import client
from tests.broker import serve
from tests.market import Market


@pytest.fixture
def broker(monkeypatch):
    monkeypatch.setattr(client, "BACK_OFF", (0.01, 0.02))
    with serve() as site:
        yield site


@pytest.fixture
def other_broker():
    with serve() as site:
        yield site


@pytest.fixture
def market(tmp_path, monkeypatch, capsys):
    return Market(tmp_path, monkeypatch, capsys)
