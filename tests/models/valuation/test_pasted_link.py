"""`predict url=…` for a home that is not among the listings."""

import json

import pytest

from stages.commands.cli import main
from tests.broker import html
from tests.models.town import Run, town

HOME = html(
    """<main><h1>Helle Wohnung am Hafen</h1><dl>
    <dt>Kaufpreis</dt><dd>279.000 €</dd><dt>Wohnfläche</dt><dd>95,5 m²</dd>
    <dt>Schlafzimmer</dt><dd>3</dd><dt>Stadtteil</dt><dd>Harbour</dd>
    </dl></main>"""
)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    homes = town(80).assign(currency="EUR")
    return Run(tmp_path_factory.mktemp("link"), homes, train={"model": "linear"})


@pytest.fixture
def predict(run, broker, capsys):
    broker.routes |= {"/expose/1": HOME, "/about": html("<h1>Über uns</h1>")}

    def call(path, *facts, status=0):
        capsys.readouterr()
        args = ["predict", str(run.config), f"url={broker.origin}{path}", *facts, "--json"]
        assert main(args) == status
        said = capsys.readouterr()
        return said.err if status else json.loads(said.out)

    return call


def test_the_page_is_read_and_its_price_judged(predict, run):
    answer = predict("/expose/1")
    typed_in = run.load().value(area=95.5, bedrooms=3, neighborhood="Harbour")
    assert (answer["home"]["area"], answer["price"]) == (95.5, 279_000)
    assert (answer["estimate"], answer["verdict"]) == (typed_in["estimate"], "below")
    assert answer["warnings"] == []


def test_what_the_user_says_overrules_the_page(predict):
    home = predict("/expose/1", "area=120")["home"]
    assert (home["area"], home["bedrooms"]) == (120, 3)


@pytest.mark.parametrize(
    ("path", "cause"),
    [("/missing", "404"), ("/about", "shows no homes"), ("/kaufen", "shows 10 homes")],
)
def test_a_page_that_gives_no_one_home_is_an_error(predict, broker, path, cause):
    broker.stock(10)
    facts = ["price=250000"] if path == "/about" else []  # a price does not describe a home
    assert cause in predict(path, *facts, status=1)


def test_other_facts_stand_in_for_an_unreadable_page(predict):
    answer = predict("/missing", "area=80")
    assert "cannot be read" in answer["warnings"][0]
    assert answer["home"]["area"] == 80


def test_robots_txt_is_obeyed(predict, broker):
    broker.routes["/robots.txt"] = "User-agent: *\nDisallow: /expose/"
    assert "robots.txt" in predict("/expose/1", status=1)
    assert broker.paths() == []


def test_a_listed_home_is_known_behind_a_link_with_tracking(broker, tmp_path):
    broker.routes["/expose/1?utm_source=mail"] = HOME
    homes = town(30).assign(url=[f"{broker.origin}/expose/{n}" for n in range(30)])
    model = Run(tmp_path, homes, train={"model": "line"}).load()
    assert model.value(url=homes["url"][1])["listing"]["id"] == "H0-1"
    assert broker.paths() == []
    assert model.value(url=f"{homes['url'][1]}?utm_source=mail")["listing"]["id"] == "H0-1"
