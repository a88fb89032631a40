import pytest

from app.cli.local import conda
from app.cli.local.errors import LocalServerError
from app.cli.local.programs import postgres_bin_dir, redis_server


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """A machine with nothing on PATH, no downloader and an empty download cache."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(conda, "is_available", lambda: False)
    return tmp_path / "relay-dev"


def download_redis(cache):
    program = cache / "redis/bin/valkey-server"
    program.parent.mkdir(parents=True)
    program.touch(mode=0o755)
    return program


@pytest.mark.usefixtures("cache")
def test_a_missing_redis_comes_with_the_line_that_installs_it():
    with pytest.raises(LocalServerError, match=r"(apt-get install -y|brew install) redis"):
        redis_server()


@pytest.mark.usefixtures("cache")
def test_data_from_another_postgres_version_asks_for_that_version():
    with pytest.raises(LocalServerError, match=r"install (-y )?postgresql[-@]99"):
        postgres_bin_dir(99)


def test_a_finished_download_is_used(cache):
    program = download_redis(cache)
    (cache / "redis/.installed").touch()

    assert redis_server() == program


def test_an_interrupted_download_is_not_used(cache):
    download_redis(cache)

    with pytest.raises(LocalServerError, match="Redis is not installed"):
        redis_server()
