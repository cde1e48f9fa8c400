import json

import pandas as pd
import pytest

from stages.commands.cli import main
from stages.spec.errors import UsageError
from tests.models.town import Run, town
from tests.support import fairask, write_config


@pytest.fixture
def predict(trained, capsys):
    def run(*args, status=0):
        capsys.readouterr()
        assert main(["predict", str(trained.config), *map(str, args)]) == status
        return capsys.readouterr()

    return run


def test_one_home_as_json(trained):
    facts = ("area=1,076.4 sqft", "bedrooms=3", "neighborhood=garten")
    answer = json.loads(fairask("predict", trained.config, *facts, "--json").stdout)
    assert answer["home"]["area"] == pytest.approx(100, abs=0.01)
    assert answer["estimate"] == pytest.approx(3000 * 100 * 1.05, rel=0.07)
    assert answer["low"] < answer["estimate"] < answer["high"]
    assert sum(part["amount"] for part in answer["breakdown"]) == pytest.approx(answer["estimate"])
    assert [home["neighborhood"] for home in answer["comparables"]] == ["Gärten"] * 5
    assert answer["assumed"] == {}  # similar homes differ in parking and condition
    assert (answer["placed_by"], answer["price_kind"]) == ("neighborhood", "asking")
    assert answer["flags"] == answer["warnings"] == []


def test_the_configuration_need_not_be_named(trained, monkeypatch, capsys):
    monkeypatch.chdir(trained.folder)
    assert main(["predict", "area=80", "bedrooms=2", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["home"] == {"area": 80, "bedrooms": 2}


def test_one_home_in_words_and_as_a_page(predict, tmp_path):
    said = predict(
        "area=100", "price=120000", "neighborhood=Harbour", "--html", tmp_path / "h.html"
    )
    for words in ("asking price as of", "80% range", "straight line", "Comparable", "averaged"):
        assert words in said.out
    assert "Harbour" in (tmp_path / "h.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("facts", "flag"),
    [
        ({"area": 2000}, "Unlike any home"),
        ({"area": 90, "latitude": 52.6, "longitude": 4.9}, "Outside the area"),
        ({"area": 90, "latitude": 48.9, "longitude": 2.3}, "Outside the area"),
        ({"area": 90, "neighborhood": "Atlantis"}, "no home in that neighbourhood"),
    ],
)
def test_a_strange_home_is_flagged_and_gets_a_wider_range(trained, facts, flag):
    model = trained.load()
    usual, strange = model.value(area=90, neighborhood="Harbour"), model.value(**facts)
    assert flag in strange["flags"][0]
    assert strange["high"] / strange["low"] > usual["high"] / usual["low"]


def test_another_city_than_the_only_one_is_flagged(tmp_path):
    model = Run(tmp_path, town(15).assign(city="Avonmouth")).load()
    assert not model.value(area=90, city="avonmouth")["flags"]
    assert "no home in that city" in model.value(area=90, city="Paris")["flags"][0]


def test_a_street_name_that_two_cities_share_is_placed_by_the_city(tmp_path):
    east = town(60, seed=1).assign(city="Easton", address="9 Oak Road")
    west = town(60).assign(city="Weston", address=[f"{n} Main Street" for n in range(1, 61)])
    west = west.assign(latitude=52.3, longitude=west["longitude"] / 10, price=3 * west["price"])
    model = Run(tmp_path, pd.concat([east, west]).drop(columns="neighborhood")).load()
    answer = model.value(area=90, address="7 Main Street", city="Easton")
    assert {home["address"] for home in answer["comparables"]} == {"9 Oak Road"}


def test_a_later_date_gets_a_wider_range(trained):
    now, later = (trained.load().value(area=90, date=day) for day in ("2024-12-01", "2027-12-01"))
    assert later["date"] == "2027-12-01"
    assert later["high"] / later["low"] > now["high"] / now["low"]
    assert later["estimate"] == trained.load().value(area=90, date="2026-06-01")["estimate"]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["area=90", "conditon=3"], "Did you mean 'condition'"),
        (["area=big"], "'big' cannot be used"),
        (["area=90", "sqft=2000"], "area and sqft state the same fact"),
        (["area=-5"], "'-5' cannot be used"),
        (["area=90", "m2"], "not FIELD=VALUE"),
        (["area="], "Describe the home"),
        ([], "Describe a home"),
        (["area=90", "--comparable", "H9"], "'H9' is no listing's link or reference"),
        (["id=H0-4", "--comparable", "H0-4"], "it is the home being valued"),
        (["area=90", "--max-age", "0"], "months above zero"),
        (["area=90", "date=2030-01-01", "--max-age", "6"], "Allow older ones"),
    ],
)
def test_mistakes_are_named(predict, args, message):
    assert message in predict(*args, status=2).err


def test_a_file_comes_back_with_the_same_rows_in_the_same_order(predict, trained, tmp_path):
    rows = [
        "Ref;Living area (sq ft);Bedrooms",
        "007;1500;4",
        "=1+1;500;1",
        "c;roomy;2",
        "007;1500;4",
    ]
    (tmp_path / "in.csv").write_text("\n".join(rows))
    predict("--input", tmp_path / "in.csv", "--output", tmp_path / "out.csv")
    values = pd.read_csv(tmp_path / "out.csv", dtype={"Ref": str})
    assert values["Ref"].tolist() == ["007", "'=1+1", "c", "007"]
    alone = trained.load().value(area="1500 sqft", bedrooms=4)["estimate"]
    assert values["estimate"][[0, 3]].tolist() == pytest.approx([alone] * 2, rel=1e-3)
    assert "without its area" in values["flag"][2]


def test_a_price_in_the_input_does_not_move_the_estimate(trained):
    homes, model = town(10, seed=1), trained.load()
    assert model.value_all(homes)["estimate"].equals(
        model.value_all(homes.assign(price=5e6))["estimate"]
    )


@pytest.mark.parametrize(
    "without", [[], ["id"], ["id", "price"], ["id", "condition", "date"], ["latitude", "longitude"]]
)
def test_a_listed_home_is_valued_without_its_own_price(trained, without):
    values = trained.load().value_all(town(1100).head(50).drop(columns=without))
    expected = trained.valued["estimate_today" if "date" in without else "estimate"].head(50)
    assert values["estimate"].tolist() == pytest.approx(expected.tolist(), rel=1e-4)


@pytest.mark.parametrize("model", ["auto", "linear"])
def test_a_listed_home_is_known_by_its_link_and_can_be_altered(tmp_path, model):
    homes = town(40).assign(url=[f"https://broker.example/{n}" for n in range(40)])
    run = Run(tmp_path, homes, train={"model": model})
    listed, facts = run.valued.iloc[7], {"url": homes["url"][7], "date": homes["date"][7]}
    answer = run.load().value(**facts)
    assert answer["estimate"] == pytest.approx(listed["estimate"], rel=1e-4)
    assert (answer["listing"]["id"], answer["flags"]) == (listed["id"], [])
    assert listed["id"] not in [home["id"] for home in answer["comparables"]]
    assert run.load().value(**facts, area=1.3 * listed["area"])["estimate"] > answer["high"] * 0.95


def test_a_listed_home_is_known_without_area_or_by_its_number_alone(tmp_path):
    homes = town(30).drop(columns=["area", "latitude", "longitude"]).assign(id=range(1, 31))
    model = Run(tmp_path, homes, train={"model": "linear"}).load()
    for facts in (homes.iloc[6].drop("id"), {"id": 7}):
        assert model.value(**facts)["listing"]["id"] == "7"
    assert not model.value(id=7, bedrooms=homes["bedrooms"][6])["listing"]


def test_a_home_that_merely_resembles_a_listed_one_is_new(trained):
    home, model = town(1100).iloc[0], trained.load()
    for facts in (
        home[["area", "price", "neighborhood"]],
        home[["area", "latitude", "longitude"]],
        {"id": home["id"], "area": 2 * home["area"]},
        {**home.drop("id"), "bedrooms": 9},
    ):
        assert model.value(**facts)["listing"] is None


def test_a_place_with_a_single_listing_still_places_a_home(tmp_path):
    homes = town(100)
    homes.loc[homes["neighborhood"].eq("Harbour").idxmax(), "neighborhood"] = "Quayside"
    model = Run(tmp_path, homes).load()
    comparables = model.value(area=90, neighborhood="Quayside")["comparables"]
    assert {home["neighborhood"] for home in comparables} <= {"Quayside", "Harbour", "Old Town"}
    assert "neighborhood" not in model.value(area=90)["assumed"]


def test_a_model_older_than_its_configuration_says_so(tmp_path):
    run = Run(tmp_path, town(10), train={"model": "line"})
    write_config(tmp_path, **json.loads(run.config.read_text()) | {"stages": None})
    assert "older than the configuration" in run.load().value(area=90)["warnings"][0]


def test_a_missing_or_damaged_model_asks_for_a_run(tmp_path, capsys):
    run = Run(tmp_path, town(10), train={"model": "line"})
    saved = tmp_path / "artifacts" / "unscale" / "valuer.msgpack"
    saved.write_bytes(saved.read_bytes()[:999])
    assert main(["predict", str(run.config), "area=90"]) == 1
    assert "Run the pipeline" in capsys.readouterr().err
    saved.unlink()
    assert main(["predict", str(run.config), "area=90"]) == 1
    assert "no model yet" in capsys.readouterr().err


@pytest.fixture(scope="module")
def streets(tmp_path_factory):
    homes = town(60).assign(heating=["gas", "oil"] * 30, currency="EUR")
    homes["address"] = [f"{n} {name} Street" for n, name in enumerate(homes["neighborhood"], 1)]
    return Run(tmp_path_factory.mktemp("streets"), homes).load()


@pytest.mark.parametrize(
    ("facts", "said"),
    [
        ({"address": "7 Nowhere Lane"}, "no home in that street"),
        ({"address": "7 Harbour St"}, "Did you mean 'Harbour Street'"),
        ({"neighborhood": "Harbor"}, "Did you mean 'Harbour'"),
        ({"heating": "peat"}, "No listing has the heating 'peat'"),
        ({"latitude": 52.3}, "both latitude and longitude"),
        ({"deal": "rent"}, "for a home for sale"),
        ({"price": 200_000, "title": "Flat for sale by auction"}, "may not buy the whole home"),
    ],
)
def test_a_fact_that_cannot_count_is_not_passed_over(streets, facts, said):
    answer = streets.value(area=90, **facts)
    assert said in " ".join(answer["flags"] + answer["warnings"])


def test_a_listed_home_is_known_by_its_address(streets):
    home = town(60).iloc[0]
    address = f"1 {home['neighborhood']} street"
    assert streets.value(address=address)["listing"]["id"] == home["id"]
    assert streets.value(address=address, area=round(home["area"]))["listing"]
    assert not streets.value(address=address, area=home["area"] + 20)["listing"]


def test_a_new_number_in_a_known_street_needs_no_caution(streets):
    answer = streets.value(area=90, address="999 harbour street", heating="Gas", price="€300k")
    assert answer["flags"] == answer["warnings"] == []
    assert answer["placed_by"] == "street"
    assert answer["verdict"]


@pytest.mark.parametrize("price", ["£200,000", "€1,200/month"])
def test_a_price_on_other_terms_gets_no_verdict(streets, price):
    answer = streets.value(area=90, price=price)
    assert answer["verdict"] is None
    assert answer["flags"]


def test_a_file_with_a_blank_row_a_misspelt_header_and_earlier_values(predict, tmp_path):
    rows = ["id,area,conditon,estimate,estimate_given", "a,90,5,1,2", "b,,,3,4"]
    (tmp_path / "in.csv").write_text("\n".join(rows))
    said = predict("--input", tmp_path / "in.csv", "--output", tmp_path / "out.csv")
    assert "Did you mean 'condition'" in said.err
    values = pd.read_csv(tmp_path / "out.csv")
    assert values[["estimate_given_given", "estimate_given"]].iloc[0].tolist() == [1, 2]
    assert values["flag"].str.contains("Nothing is known").tolist() == [False, True]


def test_nothing_that_is_read_is_overwritten(predict, trained, tmp_path):
    homes = tmp_path / "in.csv"
    homes.write_text("area\n90\n")
    for target in (homes, trained.folder / "homes.csv", trained.config):
        before = target.read_bytes()
        assert "would overwrite" in predict("--input", homes, "--output", target, status=2).err
        assert target.read_bytes() == before
    assert "would overwrite" in predict("area=90", "--html", trained.config, status=2).err


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pd.DataFrame({"area": []}), "no homes"),
        (pd.DataFrame([[80, 90]], columns=["area", "area"]), "Two columns are named 'area'"),
    ],
)
def test_an_unusable_table_is_refused(streets, table, message):
    with pytest.raises(UsageError, match=message):
        streets.value_all(table)
