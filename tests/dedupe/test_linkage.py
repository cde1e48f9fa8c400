import pandas as pd
import pytest

from stages.clean import clean
from stages.history.timeline import NO_EVENTS
from stages.spec.columns import PROVENANCE, STANDARD
from stages.spec.errors import FairAskError, UsageError
from stages.spec.layout import SourceLayout
from stages.spec.settings import CleanSettings, Market
from tests.cleaning import cleaned, reasons


def test_exact_repeats_go_but_a_shared_area_or_price_is_no_repeat(tmp_path):
    text = "date,price,area,beds\n2024-03,200000,80,2\n2024-03,200000,80,2\n2024-03,200000,120,4\n2024-03,9000000,80,2"
    result = cleaned(tmp_path, text)
    assert reasons(result) == {2: "repeat"}
    assert list(result.homes["price"]) == [200_000, 200_000, 9_000_000]
    assert result.homes["home_id"].is_unique


@pytest.mark.parametrize("names", [("a.csv", "b.csv"), ("b.csv", "a.csv")])
@pytest.mark.parametrize("key", ["mls#", "url", "address"])
def test_the_newest_evidence_wins_in_either_order(tmp_path, names, key):
    home = "https://a.example/1" if key == "url" else "5 Elm St"
    header = f"{key},status,sold date,price,sqft\n"
    march, may = f"{header}{home},Active,,310000,900", f"{header}{home},Sold,May-4-2025,300000,900"
    result = cleaned(tmp_path, dict(zip(names, (march, may), strict=True)))
    assert result.homes[["status", "price"]].to_numpy().tolist() == [["sold", 300_000]]
    assert list(result.rejected["reason"]) == ["superseded by a newer row"]


def test_a_sale_of_years_ago_does_not_end_an_undated_offer(tmp_path):
    header = "url,mls#,status,sold date,price,sqft\n"
    sales = "/1,,Sold,May-4-2019,200000,900\n/2,,Sold,May-4-2025,300000,950"
    offers = "/1,M1,Active,,310000,900\n/2,M2,Active,,320000,950"
    homes = cleaned(tmp_path, {"a.csv": header + sales, "b.csv": header + offers}).homes
    assert list(homes["price"]) == [200_000, 300_000, 310_000]
    assert homes["home_id"][0] == homes["home_id"][2]


def test_a_later_sale_ends_an_offer_under_another_reference(tmp_path):
    text = "id,address,status,date,price,area\nA1,5 Elm St #2,Active,2025-03-01,240000,60\n"
    homes = cleaned(tmp_path, text + "B7,5 Elm St #2,Sold,2025-05-01,228000,60").homes
    assert list(homes["status"]) == ["sold", "sold"]
    assert list(homes["price_kind"]) == ["asking", "sold"]


def test_a_date_in_the_file_s_name_ranks_undated_exports(tmp_path):
    files = {
        f"x-2025-0{month}-01.csv": f"id,price,area\nA1,{price},80"
        for month, price in ((5, 310000), (3, 300000))
    }
    assert list(cleaned(tmp_path, files).homes["price"]) == [310_000]


def test_row_numbers_in_two_files_are_no_shared_references(tmp_path):
    files = {"a.csv": "id,price,area\n1,200000,80", "b.csv": "id,price,area\n1,350000,80"}
    assert cleaned(tmp_path, files).homes["home_id"].nunique() == 2


def test_a_search_page_s_link_and_a_zone_s_code_make_no_two_rows_one(tmp_path):
    rows = [f"https://a.example/search,Z1,{200000 + n},{80 + n % 3}" for n in range(9)]
    assert cleaned(tmp_path, "\n".join(["url,code,price,area", *rows])).homes["home_id"].is_unique


def test_a_home_sold_twice_keeps_both_sales(tmp_path):
    text = "id,sold date,price,area\n71293,2022-05-01,300000,90\n71293,2024-06-01,350000,90"
    homes = cleaned(tmp_path, text).homes
    assert (len(homes), homes["home_id"].nunique()) == (2, 1)


def from_sites(listings, first_read=()):
    def table(rows):
        rows = [{"source": "a", "first_seen": "2025-01-01", **row} for row in rows]
        frame = pd.DataFrame(rows, columns=[*STANDARD, *PROVENANCE], dtype="str")
        return frame.assign(source_row=frame.index + 1)

    sources = {name: SourceLayout(kind="site") for name in "abc"}
    return clean(table(listings), sources, table(first_read), NO_EVENTS, CleanSettings(), Market())


FLAT = {"neighborhood": "Mitte", "rooms": "3", "area": "81", "price": "289000"}
BLOCK = {"address": "5 Elm St", "area": "75", "price": "240000"}
GONE, LATER = {"gone_on": "2025-03-01"}, {"first_seen": "2025-03-10", "price": "228000"}
AT_B = {"source": "b"}
ON_3, PIN = {"floor": "3"}, {"latitude": "52.4", "longitude": "13.1"}


@pytest.mark.parametrize(
    ("listings", "homes"),
    [
        ([FLAT, FLAT | AT_B | {"area": "81.4", "neighborhood": "MITTE"}], [0, 0]),
        ([FLAT, FLAT | AT_B, FLAT | {"source": "c"}], [0, 0, 0]),
        ([FLAT, FLAT | AT_B | {"neighborhood": "Nord"}], [0, 1]),
        ([FLAT, FLAT | AT_B | {"price": "295000"}], [0, 1]),
        ([FLAT | {"floor": "1"}, FLAT | AT_B | {"floor": "2"}], [0, 1]),
        ([FLAT, FLAT, FLAT | AT_B], [0, 1, 2]),
        ([FLAT | {"floor": "1"}, FLAT | {"floor": "2"}, FLAT | AT_B | {"floor": "2"}], [0, 1, 1]),
        ([BLOCK, BLOCK], [0, 1]),
        ([BLOCK | ON_3, BLOCK | ON_3 | AT_B | {"price": "244000"}], [0, 0]),
        ([FLAT | PIN | ON_3, FLAT | PIN | ON_3 | AT_B | {"price": "294000"}], [0, 1]),
        (
            [
                BLOCK | {"first_seen": "2025-01-17", "gone_on": "2025-01-25"},
                BLOCK | {"first_seen": "2025-01-25", "price": "228000"},
                BLOCK | AT_B | {"first_seen": "2025-01-19", "gone_on": "2025-01-23"},
            ],
            [0, 0, 0],
        ),
        (
            [
                BLOCK | {"address": "5 Elm St #2"},
                BLOCK | LATER | {"address": "5 Elm Street, Apt. 2"},
            ],
            [0, 0],
        ),
        ([BLOCK | {"address": "5 Elm St #2"}, BLOCK | AT_B | {"address": "5 Elm St #3"}], [0, 1]),
        ([BLOCK | GONE, BLOCK | LATER], [0, 0]),
        ([BLOCK, BLOCK | LATER], [0, 1]),
        ([BLOCK | GONE, BLOCK | GONE, BLOCK | LATER], [0, 1, 2]),
        (
            [
                BLOCK | GONE,
                BLOCK | LATER | {"gone_on": "2025-04-01"},
                BLOCK | {"first_seen": "2025-04-05", "price": "220000"},
            ],
            [0, 0, 0],
        ),
        (
            [
                {"price": "300000", "area": "80", "date": "2024-03"},
                AT_B | {"price": "300000", "area": "80", "date": "2024-03"},
            ],
            [0, 1],
        ),
    ],
)
def test_which_listings_are_one_home(listings, homes):
    named = [
        row | {"id": f"A{n}", "url": f"https://a.example/{n}"} for n, row in enumerate(listings)
    ]
    table = from_sites(named)["listings.parquet"]
    assert list(pd.factorize(table["home_id"])[0]) == homes
    assert table["url"].is_unique


def test_twins_may_differ_in_their_views_but_not_in_what_belongs_to_the_home(tmp_path):
    def export(views, last_building):
        buildings = ["20,brick"] * 39 + [last_building]
        rows = [f"{n}90000,8{n},3,Mitte,{views + n},{one}" for n, one in enumerate(buildings, 1)]
        return "\n".join(["price,area,rooms,district,views,height,walls", *rows])

    files = {"a.csv": export(100, "20,brick"), "b.csv": export(500, "35,concrete")}
    assert cleaned(tmp_path, files).homes["home_id"].nunique() == 41


def test_a_home_keeps_its_id_when_another_broker_lists_it():
    flat = FLAT | AT_B
    before = from_sites([flat])["listings.parquet"]["home_id"][0]
    after = from_sites([flat, FLAT | {"first_seen": "2025-02-01"}])["listings.parquet"]["home_id"]
    assert list(after) == [before, before]


def test_a_refresh_never_flips_the_market():
    sale, rent = {"price": "€300,000", "deal": "sale"}, {"price": "€900/month"}
    outputs = from_sites([sale, rent, rent], first_read=[sale])
    assert outputs["market.json"].deal == "sale"
    assert list(outputs["rejected.csv"]["source_row"]) == [2, 3]


def test_setting_everything_aside_is_an_error():
    with pytest.raises(FairAskError, match="1 not a home: land"):
        from_sites([{"price": "50000", "property_type": "Vacant Land"}])


def test_areas_that_nothing_settles_stop_the_run():
    with pytest.raises(UsageError, match=r"area '14\.500' could be read two ways\. Set market"):
        from_sites([{"price": "90000", "area": "14.500"}, {"price": "99000", "area": "18.250"}])


HOUSE = {"property_type": "House", "area": "130", "lot_area": "900", "year_built": "1999"}
HOUSE |= {"price": "315000"}


def linked(listings):
    """The homes and the groups, each numbered from 0."""
    named = [row | {"id": f"A{n}"} for n, row in enumerate(listings)]
    table = from_sites(named)["listings.parquet"]
    return [list(pd.factorize(table[name])[0]) for name in ("home_id", "home_group")]


@pytest.mark.parametrize(
    ("one", "other", "homes"),
    [
        ({"address": "410 N Sample St"}, {"address": "410 S Sample St"}, [0, 1]),
        ({"address": "1905 SW Mock Ln"}, {"address": "1905 Mock Ln"}, [0, 0]),
        (
            {"address": "649 Grand Dr, Gilbert", "city": "Gilbert"},
            {"address": "649 Grand Dr, Ames, IA", "city": "Ames"},
            [0, 0],
        ),
        (
            {"address": "5 Main St", "city": "Gilbert"},
            {"address": "5 Main St", "city": "Ames", "price": "319000"},
            [0, 1],
        ),
    ],
)
def test_which_addresses_are_one_house(one, other, homes):
    assert linked([HOUSE | one, HOUSE | AT_B | other]) == [homes, homes]


def test_one_flat_at_many_agents_of_a_portal_is_one_group():
    assert linked([BLOCK | ON_3] * 8 + [BLOCK | {"floor": "4"}]) == [[*range(9)], [0] * 8 + [1]]


def test_two_similar_flats_are_one_group_but_a_whole_building_is_not():
    flats = [BLOCK | {"price": str(240_000 + 1000 * n)} for n in range(6)]
    assert linked(flats[:2]) == [[0, 1], [0, 0]]
    assert linked(flats)[1] == [*range(6)]


@pytest.mark.parametrize(
    ("text", "homes"),
    [
        (  # a house on two parcels
            "sold date,price,address,type,area,lot area\n2022-03-04,240000,8 Elm St,House,112,640\n"
            "2022-03-04,240000,8 Elm St,House,112,1810\n2022-03-04,240000,9 Elm St,House,112,420",
            [0, 0, 1],
        ),
        (  # one deed under two dates
            "pin,doc_no,sale_price,sale_date,sqft\n01-100,9001,250000,2021-01-01,1300\n"
            "01-100,9001,250000,2021-12-01,1300\n"
            + "\n".join(f"01-10{n},901{n},250000,2021-03-15,1300" for n in range(1, 5)),
            [0, 0, 1, 2, 3, 4],
        ),
        (  # two flats of one size on one deed
            "deed_number,sold date,price,address,area\nD-501,2023-04-14,690000,8 Elm St #1,60\n"
            "D-501,2023-04-14,690000,8 Elm St #2,60",
            [0, 1],
        ),
        (  # the house types of one project share its link
            "url,price,area\nhttps://b.example/7,281000,40\nhttps://b.example/7,296000,40\n"
            "https://b.example/7,365000,62",
            [0, 1, 2],
        ),
        (  # a register without areas
            'sold date,price,address\n2022-04-14,121000,"Flat 3, 10 Elm Rd"\n'
            '2022-11-21,139000,"Flat 3, 10 Elm Rd"\n2022-11-21,135000,"Flat 4, 10 Elm Rd"',
            [0, 0, 1],
        ),
    ],
)
def test_which_rows_of_one_file_are_one_home(tmp_path, text, homes):
    assert list(pd.factorize(cleaned(tmp_path, text).homes["home_id"])[0]) == homes
