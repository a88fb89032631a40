"""Moves large files through one worker at once, and watches its memory and its other requests.

python -m benchmarks.attachments [--files 10] [--mib 25]
"""

import argparse
import os
import time
from concurrent.futures import ThreadPoolExecutor

from rig.callers import Caller, Tenant, ok
from rig.deployment import Instance, deployed
from rig.s3 import s3_server

MIB = 1024 * 1024


def there_and_back(user: Caller, content: bytes) -> None:
    attachment = ok(user.post("/conversations/general/attachments", content=content))
    assert user.get(f"/attachments/{attachment['id']}").content == content


def measure(web: Instance, admin_key: str, files: int, content: bytes) -> str:
    tenant = Tenant(web.url, admin_key)
    tenant.group("general", "ada")
    ada, (worker,) = tenant.user("ada"), web.workers()
    before = worker.memory_info().rss
    there_and_back(ada, b"")
    peak = loaded = worker.memory_info().rss
    slowest, started = 0.0, time.monotonic()
    with ThreadPoolExecutor(files) as pool:
        moves = [pool.submit(there_and_back, ada, content) for _ in range(files)]
        while not all(move.done() for move in moves):
            sent_at = time.monotonic()
            ada.say("general", "Still here")
            slowest = max(slowest, time.monotonic() - sent_at)
            peak = max(peak, worker.memory_info().rss)
            time.sleep(0.03)
        for move in moves:
            move.result()
    return (
        f"{time.monotonic() - started:.1f} s; slowest send {slowest * 1000:.0f} ms; worker "
        f"{before / MIB:.0f} MiB at first, {loaded / MIB:.0f} after an empty file, "
        f"{peak / MIB:.0f} at its peak"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=10, choices=range(1, 21))
    parser.add_argument("--mib", type=int, default=25, choices=range(1, 26))
    options = parser.parse_args()
    content = os.urandom(options.mib * MIB)
    with deployed() as deployment, s3_server(deployment.directory) as s3:
        for kind, settings in (("folder", {}), ("s3", s3)):
            with deployment.instance(**settings) as web:
                print(f"{kind}: {measure(web, deployment.admin_key, options.files, content)}")


if __name__ == "__main__":
    main()
