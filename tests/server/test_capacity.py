import pytest

from app.core.capacity import MIB, plan
from app.core.errors import SetupError
from app.core.settings import Settings
from app.infra.machine import memory_limit

PLENTY = 1 << 40


def planned(file_limit=PLENTY, memory_bytes=PLENTY, **settings):
    return plan(Settings("", "", "", **settings), file_limit=file_limit, memory_bytes=memory_bytes)


def test_a_large_machine_takes_the_default_or_what_is_set():
    assert (planned().feeds, planned().limited_by) == (10_000, None)
    assert planned(max_feeds_per_process=50_000).feeds == 50_000


@pytest.mark.parametrize("feeds", [None, 3, 50_000])
def test_the_plan_never_needs_more_descriptors_than_there_are(feeds):
    for file_limit in (100, 200, 256, 1024, 4096, 10_000, 65_536):
        capacity = planned(file_limit, max_feeds_per_process=feeds)

        assert capacity.connections < capacity.descriptors <= file_limit
        assert min(capacity.feeds, capacity.spare_connections, capacity.descriptors_per_job) >= 3


def test_a_hopeless_file_limit_is_refused_with_the_fix():
    with pytest.raises(SetupError, match="ulimit -n"):
        planned(64)


def test_memory_is_divided_among_the_workers_unless_the_feeds_are_set():
    one, two = (planned(memory_bytes=512 * MIB, web_concurrency=n) for n in (1, 2))

    assert 5000 < 2 * two.feeds < one.feeds < 10_000
    assert "512 MiB" in two.limited_by
    assert planned(memory_bytes=512 * MIB, max_feeds_per_process=20_000).feeds == 20_000


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        ("0::/", {"memory.max": 300 * MIB}),
        ("0::/a.slice/b", {"a.slice/memory.max": 300 * MIB, "a.slice/b/memory.max": "max"}),
        ("4:memory:/docker/c\n0::/", {"memory/memory.limit_in_bytes": 300 * MIB}),
        (
            "4:memory:/a\n3:cpu:/b",
            {
                "memory/memory.limit_in_bytes": 2**63 - 4096,
                "memory/a/memory.limit_in_bytes": 300 * MIB,
                "memory/b/memory.limit_in_bytes": MIB,
            },
        ),
    ],
    ids=["v2 container", "v2 parent", "v1 container", "v1 own group"],
)
def test_the_memory_limit_is_read_from_either_kind_of_control_group(tmp_path, groups, files):
    named = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in {"proc/self/cgroup": groups, **named}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")

    assert memory_limit(tmp_path) == 300 * MIB


def test_a_dynos_size_counts_as_its_memory_limit(tmp_path, monkeypatch):
    monkeypatch.setenv("DYNO_RAM", "512")

    assert memory_limit(tmp_path) == 512 * MIB
