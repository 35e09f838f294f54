import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

os.environ |= {"OMP_NUM_THREADS": "1", "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS": "1"}
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """Openly licensed scans and tables, which are not part of the project; docs/development.md lists them."""
    if "COGCAST_TEST_DATA" not in os.environ:
        pytest.skip("COGCAST_TEST_DATA does not name the folder of real test data")
    return Path(os.environ["COGCAST_TEST_DATA"]).resolve()
