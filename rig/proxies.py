"""Real nginx and Squid on loopback, in front of Relay. Use each in a `with`, which starts it."""

import os
import shutil
import socket
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from app.cli.local.accounts import hand_over, unprivileged
from app.cli.local.child import Child
from app.cli.local.ports import LOOPBACK, free_port

# Debian and Homebrew put servers where a user's PATH leaves them out.
_SERVER_FOLDERS = ("/usr/sbin", "/usr/local/sbin", "/opt/homebrew/sbin")


class Proxy(ABC):
    """Serves Relay at `url`. It keeps its port across restarts."""

    program: str

    def __init__(self) -> None:
        self.port = free_port()
        self.url = f"http://{LOOPBACK}:{self.port}"
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        folders = os.pathsep.join([*os.get_exec_path(), *_SERVER_FOLDERS])
        program = shutil.which(self.program, path=folders)
        if program is None:
            raise RuntimeError(f"{self.program} is not installed. bin/test installs it.")
        with ExitStack() as stack:
            self.directory = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="relay-")))
            config = self.directory / "proxy.conf"
            config.write_text(self._config())
            hand_over(self.directory, config)
            command = [program, *self._arguments(config)]
            log = self.directory / "output.log"
            child = Child(self.program, command, log=log, **unprivileged())
            stack.callback(child.stop)
            child.wait_until(self._is_listening)
            self._stack = stack.pop_all()

    def stop(self) -> None:
        self._stack.close()

    def requests(self) -> list[str]:
        """Those that have ended, each as `METHOD TARGET STATUS`. Squid adds its cache's verdict."""
        return (self.directory / "access.log").read_text().splitlines()

    @abstractmethod
    def _config(self) -> str: ...

    @abstractmethod
    def _arguments(self, config: Path) -> list[str]: ...

    def _is_listening(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex((LOOPBACK, self.port)) == 0


class Nginx(Proxy):
    """With nginx's own defaults, and gzip on as Debian has it. Several upstreams take turns.

    Each keyword holds whole lines, with their semicolons, for the block of that name. More
    locations can `proxy_pass http://relay;`.
    """

    program = "nginx"

    def __init__(
        self,
        *upstream_urls: str,
        location: Sequence[str] = (),
        server: Sequence[str] = (),
        upstream: Sequence[str] = (),
        http: Sequence[str] = (),
    ) -> None:
        super().__init__()
        servers = [f"server {urlsplit(url).netloc};" for url in upstream_urls]
        self._blocks = {
            "http": "\n".join(http),
            "upstream": "\n".join([*servers, *upstream]),
            "server": "\n".join(server),
            "location": "\n".join(location),
        }

    def _arguments(self, config: Path) -> list[str]:
        return ["-p", str(self.directory), "-c", str(config), "-e", "stderr"]

    def _config(self) -> str:
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        return f"""
            daemon off;
            pid nginx.pid;
            error_log stderr;
            worker_rlimit_nofile 16384;
            events {{ worker_connections 8192; }}
            http {{
                {" ".join(f"{kind}_temp_path {kind};" for kind in kinds)}
                log_format brief '$request_method $request_uri $status';
                access_log access.log brief;
                gzip on;
                {self._blocks["http"]}
                upstream relay {{
                    {self._blocks["upstream"]}
                }}
                server {{
                    listen {LOOPBACK}:{self.port};
                    {self._blocks["server"]}
                    location / {{
                        proxy_pass http://relay;
                        {self._blocks["location"]}
                    }}
                }}
            }}
        """


class Squid(Proxy):
    """With its cache on. It reaches nothing but its upstream.

    Besides serving `url`, it is a forward proxy at `forward_url`, as an office would run it.
    """

    program = "squid"

    def __init__(self, upstream_url: str, lines: Sequence[str] = ()) -> None:
        super().__init__()
        self._upstream_port = urlsplit(upstream_url).port
        self._forward_port = free_port()
        self.forward_url = f"http://{LOOPBACK}:{self._forward_port}"
        self._lines = "\n".join(lines)

    def _arguments(self, config: Path) -> list[str]:
        # Its shared memory is named after the service, so two with one name would collide.
        return ["-N", "-d", "1", "-n", f"relay{self.port}", "-f", str(config)]

    def _config(self) -> str:
        return f"""
            http_port {LOOPBACK}:{self._forward_port}
            http_port {LOOPBACK}:{self.port} accel
            cache_peer {LOOPBACK} parent {self._upstream_port} 0 originserver no-query no-digest \
                no-netdb-exchange login=PASSTHRU
            never_direct allow all
            {self._lines}
            acl loopback dstdomain -n {LOOPBACK}
            acl relay port {self._upstream_port} {self.port}
            http_access allow loopback relay
            http_access deny all
            cache_mem 16 MB
            refresh_pattern . 0 20% 4320
            logformat brief %rm %rp %>Hs %Ss
            access_log stdio:{self.directory}/access.log logformat=brief buffer-size=0KB
            cache_log /dev/null
            pid_filename none
            netdb_filename none
            pinger_enable off
            visible_hostname squid
            max_filedescriptors 4096
            shutdown_lifetime 0 seconds
        """
