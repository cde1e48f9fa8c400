import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

from stages.models.estimators.gp_block import Block
from stages.models.estimators.likelihood import derivatives
from stages.models.features.table import training_rows

FIRST, NEW = np.array([0]), np.array([-1])


@pytest.fixture(scope="module")
def gp(trained):
    return trained.fit.ensemble.gp


@pytest.fixture(scope="module")
def homes(trained, gp):
    known = training_rows(trained["scale/features.parquet"])
    residual = known["log_price"] - gp.prior_mean.predict(known)
    return known.assign(residual=residual, outlier_variance=gp.outlier_variance).head(80)


def block(gp, homes):
    return Block(gp.kernel, gp.unit, gp.kernel.encoding.encode(homes), homes)


def test_leaving_a_home_out_by_algebra_equals_solving_without_it(gp, homes):
    home, prior_mean = gp.kernel.encoding.encode(homes[:1]), np.zeros(1)
    without = block(gp, homes[1:]).predict(home, NEW, prior_mean)
    whole = block(gp, homes)
    for found in (whole.predict_members(FIRST, prior_mean), whole.predict(home, FIRST, prior_mean)):
        pd.testing.assert_frame_equal(found, without, atol=2e-3)


def test_a_fitted_value_without_another_home_equals_solving_without_it(gp, homes):
    others = np.arange(79)
    found = block(gp, homes).fitted(others + 1, np.zeros(79, int))
    assert found == pytest.approx(block(gp, homes[1:]).fitted(others, np.full(79, -1)), abs=1e-3)


def test_the_gradient_matches_the_likelihood(gp, homes):
    kernel = gp.kernel
    inputs = kernel.encoding.encode(homes)
    target = homes["residual"].to_numpy() / gp.unit / 4  # so small that none is an outlier

    def likelihood(position, nudge):
        scales = kernel.scales.copy()
        scales.flat[position] *= np.exp(nudge)
        covariance = replace(kernel, scales=scales).among(inputs).astype(float)
        covariance += np.diag(kernel.noise(inputs))
        misfit = target @ np.linalg.solve(covariance, target)
        return -(misfit + np.linalg.slogdet(covariance)[1]) / 2

    gradient = derivatives(kernel, inputs, target, np.zeros(80, np.float32)).gradient
    slopes = [(likelihood(k, 0.05) - likelihood(k, -0.05)) / 0.1 for k in range(kernel.scales.size)]
    assert gradient[: kernel.scales.size] == pytest.approx(slopes, rel=0.02, abs=0.03)
