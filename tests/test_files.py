import pytest

from bayesrank.errors import StorageError
from bayesrank.files import write_whole


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    def write(part):
        part.write_text("half")
        raise KeyboardInterrupt

    (tmp_path / "out").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_whole(tmp_path / "out", write)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out": "old"}


def test_a_link_is_followed_and_the_mode_is_kept(tmp_path):
    (target := tmp_path / "out").touch(0o600)
    (tmp_path / "link").symlink_to(target)
    write_whole(tmp_path / "link", lambda part: part.write_text("new"))
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", 0o600)


@pytest.mark.parametrize("name", ["missing/out", "."])
def test_a_path_that_cannot_be_a_file_is_named(tmp_path, name):
    with pytest.raises(StorageError, match=r"Cannot write .* Give another path"):
        write_whole(tmp_path / name, lambda part: part.write_text("new"))
