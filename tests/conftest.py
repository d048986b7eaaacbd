import pytest
from hypothesis import HealthCheck, settings

from cornerturn.gpu import driver

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

collect_ignore = ["calls/counters.ipynb"]  # it makes a recording, and tests nothing


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not driver.has_gpu():
        pytest.skip("needs an NVIDIA GPU, and none was found")
