import pytest

import bayesrank as br


@pytest.fixture
def read(tmp_path):
    """Read a CSV file whose lines are given with bars between them."""

    def write_and_read(lines, **options):
        (tmp_path / "data.csv").write_text(lines.replace("|", "\n") + "\n", encoding="utf-8")
        return br.read(tmp_path / "data.csv", **options)

    return write_and_read
