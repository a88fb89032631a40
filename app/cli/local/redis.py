"""A private Redis. It saves nothing, because Relay keeps nothing there that it needs."""

from pathlib import Path

from redis import Redis, RedisError

from .child import Child
from .ports import LOOPBACK
from .private_files import kept_secret, write_private
from .programs import redis_server
from .server import LocalServer


class LocalRedis(LocalServer):
    def __init__(self, directory: Path) -> None:
        super().__init__(directory)
        self._program = redis_server()
        self._password = kept_secret(self.directory / "redis-password")

    @property
    def url(self) -> str:
        return f"redis://:{self._password}@{LOOPBACK}:{self.port}/0"

    def _spawn(self) -> Child:
        # In a file, because `ps` shows a command line to every user.
        config = self.directory / "redis.conf"
        write_private(
            config, f'bind {LOOPBACK}\nport {self.port}\nrequirepass {self._password}\nsave ""\n'
        )
        log = self.directory / "redis.log"
        return Child(self._program.name, [self._program, config], log=log, cwd=self.directory)

    def _accepts_connections(self) -> bool:
        try:
            with Redis.from_url(self.url, socket_timeout=2) as client:
                return bool(client.ping())
        except RedisError:
            return False
