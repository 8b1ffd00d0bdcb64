import contextlib

import pytest


@pytest.fixture
def full_disk():
    """Within it, a write past a file's first 3,000 bytes fails, for root too."""
    resource = pytest.importorskip("resource")

    @contextlib.contextmanager
    def filled():
        usual = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, usual[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, usual)

    return filled
