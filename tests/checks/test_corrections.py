import pandas as pd
import pytest

from stages.commands.cli import main
from tests.checks.checking import checked
from tests.models.town import town
from tests.support import artifact

HEADER = "listing,field,value\n"


def corrected(folder, content, tables=None):
    (folder / "fix.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    return checked(folder, tables or {"homes.csv": town(12)}, corrections="fix.csv")


def test_fields_are_set_and_blanked_and_lines_that_do_nothing_are_reported(tmp_path, capsys):
    homes = town(12).assign(url=[f"https://a.example/{n}" for n in range(12)], type="Flat")
    homes.loc[5, "type"] = "Land"
    homes.loc[0, "title"] = "Flat of 300 m²"
    lines = """http://a.example/0/,area,80
        H0-0,Area,1076.39 sq ft
        homes.csv:2,price,"€349,000"
        H0-2,bedrooms,
        H0-3,ignore,
        H0-4,latitude,52.31
        H0-4,condition,9
        H0-5,type,House
        H0-6,ignore,no
        H0-6,price,£5
        nobody,area,80
        H0-7,aera,80
        H0-7,area,large"""
    homes["price"] = "€" + homes["price"].astype(str)
    result = corrected(tmp_path, HEADER + lines, {"homes.csv": homes})
    homes, warnings = result.homes, capsys.readouterr().err
    assert homes["area"]["H0-0"] == pytest.approx(100, abs=0.01) and "H0-0" not in result.suspect
    assert homes["price"]["H0-1"] == 349_000 and pd.isna(homes["bedrooms"]["H0-2"])
    assert list(homes.loc["H0-4", ["latitude", "condition"]]) == [52.31, 9]
    assert homes["corrected"]["H0-4"] == "condition, latitude"
    assert homes["property_type"]["H0-5"] == "House"
    rejected = artifact(tmp_path, "clean/rejected.csv")
    assert rejected[["id", "reason"]].to_numpy().tolist() == [["H0-3", "ignored by a correction"]]
    for problem in ("reference 'nobody'", "Did you mean 'area'", "'large' cannot be read as area"):
        assert problem in warnings
    assert "prices are in EUR" in warnings and pd.isna(homes["corrected"]["H0-6"])


@pytest.mark.parametrize(
    "content",
    [
        b"My fixes\r\n\r\nValue;FIELD;Listing;Note\r\n87,5; area ;H0-1;measured\r\n;;;\r\n",
        "listing\tfield\tvalue\nH0-1\tarea\t87.5\n".encode("utf-16"),
    ],
)
def test_the_file_is_read_as_people_save_it(tmp_path, content):
    assert corrected(tmp_path, content).homes["area"]["H0-1"] == 87.5


def test_an_edit_reruns_clean_but_not_scrape_and_a_bad_file_is_explained(tmp_path, capsys):
    config = str(corrected(tmp_path, HEADER).config)
    capsys.readouterr()
    for content, status, expected in [
        (HEADER + "H0-1,area,87", 0, "scrape up to date clean 12 -> 12 rows"),
        ("", 0, "input changed: fix.csv"),
        (HEADER + "H0-1,price,250,000", 2, "in quotes"),
        ("home,field,value\nH0-1,area,87", 2, "no column 'listing'"),
    ]:
        (tmp_path / "fix.csv").write_text(content)
        assert main(["run", config]) == status
        assert expected in " ".join("".join(capsys.readouterr()).split())


def test_a_listing_is_found_as_people_copy_its_link_or_reference(tmp_path, capsys):
    stored_and_copied = [
        ("https://www.a.example/Homes/0", "a.example/homes/0/?utm_source=mail&from=app#photos"),
        ("https://a.example/home?id=1&utm_source=x", "https://a.example/home?fbclid=9&id=1"),
        ("https://a.example/home?id=2", "https://a.example/home?id=2&utm_medium=a&utm_term=b#map"),
        ("https://a.example/w%C3%A4rme", "https://a.example/wärme"),
        ("https://a.example/4?list=top", "https://a.example/4"),
        ("https://a.example/5", "123"),
        ("https://a.example/6", "h0-6"),
        ("https://a.example/x", "https://a.example/x"),
        ("https://a.example/X", "https://a.example/home?id=8"),
    ]
    homes = town(9).assign(url=[stored for stored, _ in stored_and_copied])
    homes.loc[5, "id"] = "00123"
    lines = [f"{copied},floor,{n}" for n, (_, copied) in enumerate(stored_and_copied)]
    found = corrected(tmp_path, HEADER + "\n".join(lines), {"homes.csv": homes}).homes
    assert list(found["floor"].fillna(-1)) == [*range(8), -1]
    assert "reference 'https://a.example/home?id=8'" in capsys.readouterr().err


def test_lines_that_contradict_each_other(tmp_path, capsys):
    lines = """H0-0,same_as,H0-1
        H0-1,same_as,H0-2
        H0-2,not_same_as,H0-0
        H0-3,ignore,
        H0-3,ignore,no
        H0-4,ignore,nein"""
    homes = corrected(tmp_path, HEADER + lines).homes
    assert len(homes) == 12
    assert homes["home_id"]["H0-0"] == homes["home_id"]["H0-1"] != homes["home_id"]["H0-2"]
    (warning,) = capsys.readouterr().err.strip().splitlines()
    assert "'H0-1,same_as,H0-2' was not applied: a not_same_as line" in warning


def test_homes_are_merged_and_split(tmp_path):
    homes = town(12)
    tables = {f"{n}.csv": homes[: 12 if n == "A" else 1] for n in "ABC"}
    tables = {name: t.assign(id=name[0] + t.index.astype(str)) for name, t in tables.items()}
    found = corrected(tmp_path, HEADER + "A0,not_same_as,C0\nA1,same_as,A2", tables).homes
    for ids in (found["home_id"], found["home_group"]):
        assert ids["A1"] == ids["A2"] and ids["A0"] != ids["C0"]
        assert ids["B0"] in (ids["A0"], ids["C0"])


def test_a_reference_that_two_brokers_use_corrects_neither(tmp_path, capsys):
    tables = {f"{n}.csv": town(6, seed=n).assign(id=range(1, 7)) for n in (1, 2)}
    assert corrected(tmp_path, HEADER + "3,area,1", tables).homes["corrected"].isna().all()
    assert "fits 2 different listings. Name one, as in 1.csv:3" in capsys.readouterr().err


def test_corrections_hold_through_refreshes_and_in_events(market, broker):
    first, second, third = broker.stock(9).homes[:3]
    fixes = market.folder / "fix.csv"
    fixes.write_text(HEADER)
    market.configure(broker.url, corrections="fix.csv", stages=["scrape", "clean"]).run()
    asked, cut = first["price"], first["price"] - 20_000
    first["price"], second["price"] = cut // 10, second["price"] - 9000
    market.next_day()
    lines = f"R1,price,{cut}\n{broker.origin}{second['link']},ignore,\nR3,area,55"
    fixes.write_text(HEADER + lines)
    third["area"] += 1
    market.next_day()
    first["price"] = cut  # The broker mends the slip too, which must not erase the true cut.
    market.next_day()
    changes = artifact(market.folder, "clean/changes.parquet")
    assert changes[["old_price", "new_price"]].to_numpy().tolist() == [[asked, cut]]
    homes = artifact(market.folder, "clean/listings.parquet").set_index("id")
    assert (homes["price"]["R1"], homes["area"]["R3"], "R2" in homes.index) == (cut, 55, False)


def test_a_row_may_be_named_without_its_file_s_folder(tmp_path):
    (tmp_path / "data").mkdir()
    homes = corrected(tmp_path, HEADER + "a.csv:2,area,87", {"data/a.csv": town(6)}).homes
    assert homes["area"]["H0-1"] == 87
