"""What processes cost."""

import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import psutil


def family(*pids: int) -> list[psutil.Process]:
    parents = [psutil.Process(pid) for pid in pids]
    return [*parents, *(child for parent in parents for child in parent.children(recursive=True))]


def memory_bytes(processes: Iterable[psutil.Process]) -> int:
    return sum(process.memory_full_info().pss for process in processes)


def percentile(values: Sequence[float], share: float) -> float:
    return sorted(values)[int(share * (len(values) - 1))]


class Stopwatch:
    """Wall time, the CPU time of some processes, and this one's."""

    def __init__(self, processes: Callable[[], list[psutil.Process]]) -> None:
        self._processes = processes
        self._cpu = self._read()
        self._started, self._own_cpu = time.perf_counter(), time.process_time()
        self._stolen = psutil.cpu_times().steal

    def stop(self) -> None:
        self.seconds = time.perf_counter() - self._started
        self.generator_share = (time.process_time() - self._own_cpu) / self.seconds
        # Of a core. A virtual machine's host gave this time to others.
        self.stolen_share = (psutil.cpu_times().steal - self._stolen) / self.seconds
        self.cpu_seconds = (
            sum(ns - self._cpu.get(task, 0) for task, ns in self._read().items()) / 1e9
        )

    def _read(self) -> dict[Path, int]:
        """The scheduler counts nanoseconds, where the usual figures count hundredths."""
        found = {}
        for process in self._processes():
            with suppress(OSError):
                for task in Path(f"/proc/{process.pid}/task").iterdir():
                    found[task] = int((task / "schedstat").read_text().split()[0])
        return found
