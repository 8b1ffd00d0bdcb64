import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets, which is kept beside the checkout and not in it."""
    if not (SHARED / "data").is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return SHARED / "data"


@pytest.fixture(scope="session")
def reference(public_data):
    """Other programs' results on the public data sets."""
    return json.loads((SHARED / "reference.json").read_text())
