import pytest

from tests.models.town import Run, town


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """The default model on a town, for tests that only read it."""
    return Run(tmp_path_factory.mktemp("town"), town(1100))
