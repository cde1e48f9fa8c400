import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

from stages.models.estimators.gp_block import Block
from stages.models.estimators.likelihood import derivatives
from stages.models.features.table import training_rows


@pytest.fixture(scope="module")
def gp(trained):
    return trained.fit.ensemble.gp


@pytest.fixture(scope="module")
def homes(trained, gp):
    known = training_rows(trained["scale/features.parquet"])
    residual = known["log_price"] - gp.prior_mean.predict(known)
    return known.assign(residual=residual).head(80)


def block(gp, homes):
    prices = homes["log_price"].to_numpy(), homes["residual"].to_numpy()
    return Block(gp.kernel, gp.unit, gp.kernel.encoding.encode(homes), *prices)


@pytest.mark.parametrize("count", [1, 2, 5])
def test_leaving_homes_out_by_algebra_equals_solving_without_them(gp, homes, count):
    # The second row leaves out one home only, so that the rows take different numbers of rounds.
    members = np.array([0, 9])
    left_out = np.array([np.arange(80) < count, np.arange(80) == 9])
    inputs, prior_mean, whole = (
        gp.kernel.encoding.encode(homes.iloc[members]),
        np.zeros(2),
        block(gp, homes),
    )
    by_members = whole.predict_members(members, left_out, prior_mean)
    by_inputs = whole.predict(inputs, left_out, prior_mean)
    for row, gone in enumerate(left_out):
        none = np.zeros((2, (~gone).sum()), bool)
        without = block(gp, homes[~gone]).predict(inputs, none, prior_mean).iloc[row]
        for found in (by_members, by_inputs):
            pd.testing.assert_series_equal(found.iloc[row], without, atol=2e-3)


def test_a_pairs_error_and_weight_equal_solving_without_the_second(gp, homes):
    others, rest = np.arange(79), block(gp, homes[1:])
    errors, weights = block(gp, homes).errors_and_weights(others + 1, np.zeros(79, int))
    assert errors == pytest.approx(rest.errors_and_weights(others, np.full(79, -1))[0], abs=1e-3)
    first = gp.kernel.encoding.encode(homes.iloc[[0] * 79])
    assert weights == pytest.approx(rest.weights_for(first, others), abs=1e-3)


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
