from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

REAL_LOGS = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def real_logs():
    """The folder of real logs, which keep their own licences and are not in the repository."""
    if not REAL_LOGS.is_dir():
        pytest.skip("the real logs are not here")
    return REAL_LOGS
