import re

import pandas as pd
import pytest
import yaml

from tests.checks.checking import checked
from tests.models.town import town


def times(homes, **factors):
    return homes.assign(**{name: (homes[name] * f).round() for name, f in factors.items()})


def suggested(warning):
    """The settings that a warning quotes, in order."""
    return [yaml.safe_load(quoted) for quoted in re.findall(r"`(.*?)`", warning)]


@pytest.mark.parametrize(
    ("factors", "sound_sources", "cause"),
    [
        ({"area": 6.5}, 2, "the plot's area"),
        ({"area": 2}, 1, "the plot's area"),
        ({"area": 1 / 10.76}, 1, "another unit"),
        ({"price": 1 / 1000}, 1, "price_multiplier: 1000"),
        ({"price": 1 / 250}, 1, "rents among sales"),
        ({"price": 4.3}, 2, "another currency"),
    ],
)
def test_a_misread_source_is_named_and_neither_shapes_the_fit_nor_ranks(
    tmp_path, capsys, factors, sound_sources, cause
):
    misread = times(town(50, seed=9), **factors)
    sound = {f"{n}.csv": town(40, seed=n) for n in range(sound_sources)}
    result = checked(tmp_path, {"odd.csv": misread, **sound})
    (warning,) = result.warnings
    assert warning.startswith("odd.csv is far off") and cause in warning
    assert warning in capsys.readouterr().err
    assert set(result.suspect.index) == set(misread["id"])
    assert set(result.homes["outlier"].dropna().index) == set(misread["id"])


@pytest.mark.parametrize(("factor", "kept"), [(1 / 1000, 80), (100_000, 80), (1 / 250, 50)])
def test_the_setting_that_a_warning_suggests_mends_the_source(tmp_path, factor, kept):
    tables = {"odd.csv": times(town(30, seed=9), price=factor)}
    tables |= {f"{n}.csv": town(25, seed=n) for n in range(2)}
    (warning,) = checked(tmp_path, tables).warnings
    result = checked(tmp_path, tables, source=suggested(warning)[0])
    assert result.warnings == [] and len(result.homes) == kept


def test_a_unit_in_the_header_mends_a_source_in_square_feet(tmp_path):
    tables = {"odd.csv": times(town(30, seed=9), area=10.76), "a.csv": town(30)}
    (warning,) = checked(tmp_path, tables).warnings
    tables["odd.csv"] = tables["odd.csv"].rename(columns={"area": suggested(warning)[2]})
    assert checked(tmp_path, tables).warnings == []


def test_brokers_of_dear_or_cheap_homes_or_of_another_town_are_not_accused(tmp_path):
    far = times(town(30, seed=3), price=1 / 7).assign(neighborhood="Moor")
    tables = {
        "all.csv": town(80),
        "villas.csv": times(town(30, seed=1), area=2.5, price=5),
        "ruins.csv": times(town(30, seed=2), price=0.55),
        "far.csv": far.assign(latitude=far["latitude"] - 3),
    }
    result = checked(tmp_path, tables)
    assert result.warnings == [] and len(result.suspect) < 4


def test_a_trusted_source_is_used(tmp_path):
    tables = {"a.csv": town(40), "o'neill.csv": times(town(30, seed=1), price=1 / 6)}
    (warning,) = checked(tmp_path, tables).warnings
    assert "far off a.csv (if that is the misread one" in warning
    result = checked(tmp_path, tables, suggested(warning)[-1]["remove_outliers"])
    assert result.warnings == [] and result.suspect.empty


def test_sales_and_rents_half_and_half_are_told_apart(tmp_path):
    rents = times(town(60, seed=1), price=1 / 250)
    tables = {"all.csv": pd.concat([town(60), rents])}
    result = checked(tmp_path, tables)
    (warning,) = result.warnings
    assert "two markets: 60 of its 120" in warning and "rents among sales" in warning
    assert set(result.suspect.index) == set(rents["id"])
    result = checked(tmp_path, tables, **suggested(warning)[0])
    assert result.warnings == [] and set(result.homes.index) == set(town(60)["id"])


def test_a_few_rents_do_not_set_the_price_level_of_their_town(tmp_path):
    rents = times(town(3, seed=1), price=1 / 250).assign(city="Weston")
    sales = town(20).assign(city=["Weston"] * 2 + ["Easton"] * 18)
    result = checked(tmp_path, {"all.csv": pd.concat([sales, rents])})
    assert set(result.suspect.index) == set(rents["id"])


def test_an_unknown_type_is_suspect_only_if_it_is_priced_unlike_the_rest(tmp_path):
    plots = times(town(4, seed=2), price=0.2).assign(property_type="ZQ")
    kinds = [town(60).assign(property_type="XA"), town(20, seed=1).assign(property_type="XB")]
    result = checked(tmp_path, {"all.csv": pd.concat([*kinds, plots])})
    assert "the type 'ZQ' is unknown" in result.warnings[0]
    assert set(result.suspect.index) == set(plots["id"])


def test_each_source_is_summed_up(tmp_path, capsys):
    table = {"id": list("abcd"), "price": [1e5, 2e5, 4e5, None], "area": [50, 80, 100, 90]}
    (summary,) = checked(tmp_path, {"a.csv": pd.DataFrame(table)}).sources
    assert (summary["listings"], summary["filled"]["price"]) == (4, 0.75)
    line = (
        "a.csv: 4 listings; median price 200,000, area 85, price per area 2,500; filled: price 75%"
    )
    assert line in capsys.readouterr().out
