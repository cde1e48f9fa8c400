import pandas as pd
import pytest

from tests.trends import simulated

DAYS = range(0, 211, 35)  # so that no two exports share a month


def with_traps(export):
    """Homes whose yields would lead, and must not."""
    traps = pd.DataFrame(
        [
            {"id": "TYPO", "area": 80, "price": 22_400},
            {"id": "SHARE", "area": 81, "price": 130_000, "title": "Shared ownership, 50% share"},
            {"id": "HUGE", "area": 400, "price": 1_000_000},
            {"id": "SOLD", "area": 82, "price": 170_000, "status": "sold"},
            {"id": "FEE", "area": 83, "price": 200_000, "monthly_fee": 600},
        ]
    )
    return pd.concat([export, traps.assign(neighborhood="Mills")])


@pytest.fixture(scope="package")
def truth():
    return simulated.homes(seed=1, per_day=2.5, days=DAYS[-1])


@pytest.fixture(scope="package")
def city(tmp_path_factory, truth):
    """The folder of a market with seven months of sales and two of rents, after one run."""
    folder = tmp_path_factory.mktemp("city")
    rentals = simulated.homes(seed=2, per_day=1.5, days=DAYS[-1], prefix="R")
    sources = [
        simulated.write_exports(folder, truth, DAYS, edit=with_traps),
        simulated.write_exports(folder, rentals, DAYS[-3:], "rent"),
    ]
    simulated.run(folder, sources, "--quiet", watch={"gross_yield": {"min": 0.055}})
    return folder
