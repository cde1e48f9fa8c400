"""What every model promises, whichever of them answers."""

import numpy as np
import pytest

from stages.models.features.table import training_rows
from tests.models.town import Run, town


@pytest.fixture(scope="module", params=["line", "linear", "auto"])
def run(request, tmp_path_factory):
    return Run(tmp_path_factory.mktemp("town"), town(160), train={"model": request.param})


def test_a_listing_valued_again_gets_its_out_of_sample_estimate(run):
    features = run["scale/features.parquet"]
    shuffled = features.sample(300, replace=True, random_state=0)
    found = run.fit.predict(shuffled, training_rows(features))
    stored = run["train/estimates.parquet"].loc[shuffled.index]
    # Single-precision rounding can send a rare row down another branch of a tree.
    differences = np.abs(found.log_price - stored["log_price"].to_numpy())
    assert np.quantile(differences, 0.95) < 1e-3
    assert differences.max() < 0.01
    assert found.spread == pytest.approx(stored["spread"].to_numpy(), rel=0.05)


def test_an_altered_listing_does_not_see_its_own_price(run):
    known = training_rows(run["scale/features.parquet"])
    larger = known.head(1).assign(**{n: known[n] + 0.1 for n in ("plain:area", "number:area")})
    mispriced = known.assign(log_price=known["log_price"] + np.eye(len(known))[0])
    listed, before, after = (
        run.fit.predict(home, homes).log_price
        for home, homes in ((known.head(1), known), (larger, known), (larger, mispriced))
    )
    assert before > listed
    assert after == pytest.approx(before, abs=1e-3)
