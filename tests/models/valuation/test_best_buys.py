import numpy as np
import pandas as pd
import pytest

from stages.models.valuation.negotiation import bargaining
from stages.models.valuation.verdicts import verdicts

TODAY = pd.Timestamp("2023-10-01")


def ranks(*homes, **options):
    """The verdicts on some homes, in a market whose estimates of 100 usually err by 6%."""
    usual = {"estimate": 100.0, "low": 88.0, "high": 113.0, "price_kind": "asking", "date": TODAY}
    usual |= dict.fromkeys(["status", "caveat", "suspect"]) | {"first_seen": pd.NaT}
    rows = [*homes, *[{"price": 94}, {"price": 106}] * 100]
    table = pd.DataFrame([usual | {"home_group": n} | row for n, row in enumerate(rows)])
    return verdicts(table, table, **options).head(len(homes))


def test_only_whole_homes_on_offer_rank():
    found = ranks(
        {"price": 80},
        {"price": 75, "home_group": "twice"},
        {"price": 76, "home_group": "twice"},
        {"price": 70, "status": "pending"},
        {"price": 70, "price_kind": "sold"},
        {"price": 70, "caveat": "auction"},
        {"price": 70, "suspect": "its description says 244 m²"},
        {"price": 20},
        {"price": 130},
        {"price": None},
        {"price": 70},
        off_market=np.arange(211) == 10,
    )
    assert found["bargain_rank"].dropna().to_dict() == {1: 1, 0: 2}
    assert found["verdict"].fillna("")[6:10].tolist() == ["suspect", "suspect", "above", ""]
    assert found["overpriced_rank"].dropna().to_dict() == {8: 1}


def test_a_near_copy_does_not_make_a_small_gap_a_best_buy():
    sure = {"low": 99.0, "high": 101.0}
    found = ranks({"price": 96, **sure}, {"price": 92, **sure}, {"price": 82})
    assert found["verdict"].eq("below").all()
    assert found["bargain_rank"].dropna().to_dict() == {2: 1, 1: 2}


def test_a_gap_counts_for_less_where_the_estimate_is_unsure():
    found = ranks({"price": 68, "low": 70.0, "high": 143.0}, {"price": 78})
    assert found["bargain_rank"].tolist() == [2, 1]


def test_an_old_listing_ranks_only_if_a_history_shows_it_on_offer():
    old = {"price": 70, "date": pd.Timestamp("2020-05-01")}
    assert ranks(old, old | {"first_seen": old["date"]})["bargain_rank"].dropna().to_dict() == {
        1: 1
    }


@pytest.mark.parametrize("seed", range(3))
def test_a_home_is_set_against_those_listed_at_least_as_long(seed):
    chance = np.random.default_rng(seed)
    cuts = chance.integers(3, size=60)
    homes = pd.DataFrame({"days_on_market": chance.integers(20, size=60), "price_cuts": cuts})
    homes = homes.assign(home_id=range(60), first_price=100.0, price=100.0 - 3 * cuts)
    homes["days_on_market"] = homes["days_on_market"].mask(homes.index < 5)
    found = bargaining(homes)
    assert found[:5].isna().all(axis=None)
    assert found["usual_days"][5:].eq(homes["days_on_market"].median()).all()
    for row, days in homes["days_on_market"].dropna().items():
        peers = homes["price_cuts"][homes["days_on_market"] >= days]
        expected = [(peers > 0).mean(), 0.03 * peers[peers > 0].mean()]
        expected = expected if len(peers) >= 10 else [np.nan] * 2
        figures = found.loc[row, ["peers_cut_share", "peers_cut"]].tolist()
        assert figures == pytest.approx(expected, nan_ok=True)


def test_a_fraction_of_the_estimate_is_suspect_however_wide_the_range():
    wide = {"low": 45.0, "high": 220.0}
    found = ranks({"price": 25, **wide}, {"price": 40, **wide})
    assert found["verdict"].tolist() == ["suspect", "below"]
    assert found["bargain_rank"].dropna().to_dict() == {1: 1}
