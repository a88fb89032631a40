import io
import random
import subprocess
import sys
import zipfile

import pytest

from app.core.errors import SetupError, Unavailable
from app.infra.storage import read_from, store_at, write_to
from rig.deployment import CHECKOUT


def test_a_file_of_several_parts_comes_back_whole_and_from_any_place(storage):
    content, key = random.Random(1).randbytes(11 * 2**20), f"{storage.prefix}large"
    with storage.store.writing(key) as file:
        file.write(content)

    with storage.store.open(key) as file:
        assert file.read() == content
        file.seek(-5, io.SEEK_END)
        assert file.read(10) == content[-5:]


def test_a_write_that_fails_leaves_what_was_there(storage):
    key = f"{storage.prefix}notes"
    storage.store.put(key, io.BytesIO(b"old"))

    def fail_half_way():
        with storage.store.writing(key) as file:
            file.write(b"new")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fail_half_way()
    assert storage.files() == {"notes": b"old"}


def test_a_reader_never_mixes_two_versions(storage):
    key = f"{storage.prefix}notes"
    storage.store.put(key, io.BytesIO(b"old old"))
    with storage.store.open(key, read_ahead=3) as file:
        assert file.read(3) == b"old"
        storage.store.put(key, io.BytesIO(b"new new"))
        with pytest.raises(Unavailable):
            file.read()


def test_deleting_a_prefix_spares_its_neighbours(storage):
    for name in ("a/1", "a/b/2", "ab/3", "ab/4"):
        storage.store.put(storage.prefix + name, io.BytesIO(b""))

    storage.store.delete_prefix(f"{storage.prefix}a/")
    storage.store.delete_prefix(f"{storage.prefix}never/")
    storage.store.delete(f"{storage.prefix}ab/4", f"{storage.prefix}never")

    assert storage.files() == {"ab/3": b""}
    with pytest.raises(FileNotFoundError):
        storage.store.open(f"{storage.prefix}a/1")


@pytest.mark.parametrize("name", ["acme.zip", "Zoë's 100% [copy] #1.zip"])
def test_a_zip_goes_to_any_location_and_back(storage, name):
    with write_to(storage.location(name)) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr("hello", "world")

    with read_from(storage.location(name)) as file, zipfile.ZipFile(file) as archive:
        assert archive.read("hello") == b"world"
    with pytest.raises(FileNotFoundError):
        read_from(storage.location("missing/acme.zip"))


def test_a_location_must_name_a_file(tmp_path):
    for location in (str(tmp_path), "s3://bucket", "s3://bucket/folder/", "ftp://host/file"):
        with pytest.raises(SetupError):
            write_to(location)


def test_what_a_killed_write_left_is_not_listed_and_goes_with_its_key(tmp_path):
    (tmp_path / "notes#0").write_text("half")
    folder = store_at(tmp_path.as_uri())

    assert list(folder.list("")) == []
    folder.delete("notes")
    assert list(tmp_path.iterdir()) == []


def test_the_server_loads_no_file_library_until_it_needs_one(deployment):
    script = "import sys, wsgi; print({'obstore', 'PIL'} & set(sys.modules))"
    loaded = subprocess.check_output(
        [sys.executable, "-c", script], cwd=CHECKOUT, env=deployment.environment
    )

    assert loaded == b"set()\n"
