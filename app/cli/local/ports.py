"""TCP ports for local servers."""

import itertools
import secrets
import socket

LOOPBACK = "127.0.0.1"

# Below the ranges that Linux and macOS give to outgoing connections. A port from `bind(0)` is
# inside them, so any client could take it while its server is stopped for a restart.
_PORTS = range(20_000, 32_768)
_offered: set[int] = set()


def free_port() -> int:
    """Return a port that nothing listens on, and that this process was not given before."""
    start = secrets.randbelow(len(_PORTS))
    for port in itertools.chain(_PORTS[start:], _PORTS[:start]):
        if port in _offered:
            continue
        try:
            probe(LOOPBACK, port)
        except OSError:
            continue
        _offered.add(port)
        return port
    raise OSError(f"Every port from {_PORTS[0]} to {_PORTS[-1]} is taken.")


def probe(host: str, port: int) -> None:
    """Raise the OSError that a server would get from listening on this address."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    socket.create_server((host, port), family=family).close()
