"""A private Postgres cluster. It shares programs with a system Postgres, and nothing else."""

import os
import shutil
import signal
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import psycopg2
from psycopg2 import errors, sql

from .accounts import hand_over, unprivileged_in
from .child import Child
from .errors import LocalServerError
from .ports import LOOPBACK
from .private_files import kept_secret, write_private
from .programs import postgres_bin_dir
from .server import LocalServer

USER = "relay"
# Plain `C` would fold no case outside ASCII. Older macOS has only the second.
LOCALES = ("C.UTF-8", "en_US.UTF-8")


class LocalPostgres(LocalServer):
    """`options` are server settings, such as `{"fsync": "off"}`."""

    def __init__(self, directory: Path, *, options: Mapping[str, str] = {}) -> None:
        super().__init__(directory)
        self._options = dict(options)
        self._cluster = self.directory / "cluster"
        self._log = self.directory / "postgres.log"
        self._password = kept_secret(self.directory / "postgres-password")
        # Data files can be read only by the major version that wrote them.
        version = self._cluster / "data/PG_VERSION"
        self.bin_dir = postgres_bin_dir(int(version.read_text()) if version.exists() else None)

    @property
    def url(self) -> str:
        return self._url_of("postgres")

    def create_database(self, name: str) -> str:
        """Create a database unless it exists, and return its URL."""
        with closing(psycopg2.connect(self.url)) as connection:
            connection.autocommit = True
            with suppress(errors.DuplicateDatabase), connection.cursor() as cursor:
                cursor.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(name)))
        return self._url_of(name)

    def crash(self) -> None:
        """End every server process without a checkpoint, so that `start` must recover."""
        if self._child:
            self._child.stop(signal.SIGQUIT)

    def _url_of(self, database: str) -> str:
        return f"postgresql://{USER}:{self._password}@{LOOPBACK}:{self.port}/{database}"

    def _spawn(self) -> Child:
        if not self._cluster.exists():
            self._create_cluster()
        # No Unix socket: a long directory name would not fit in its address.
        address = ["-h", LOOPBACK, "-p", str(self.port), "-k", ""]
        settings = [f"--{name}={value}" for name, value in self._options.items()]
        with unprivileged_in(self._cluster) as (cluster, account):
            return self._run("postgres", ["-D", f"{cluster}/data", *address, *settings], account)

    def _create_cluster(self) -> None:
        # Built under another name, so that an interrupted first start leaves no half cluster.
        draft = self.directory / "cluster.new"
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        write_private(draft / "password", self._password)
        hand_over(draft, draft / "password")
        try:
            self._initdb(draft, LOCALES[0])
        except LocalServerError:
            self._initdb(draft, LOCALES[1])
        (draft / "password").unlink()
        draft.rename(self._cluster)

    def _initdb(self, directory: Path, locale: str) -> None:
        with unprivileged_in(directory) as (cluster, account):
            arguments = [
                f"--pgdata={cluster}/data",
                f"--username={USER}",
                f"--pwfile={cluster}/password",
                "--auth=scram-sha-256",
                "--encoding=UTF8",
                f"--locale={locale}",
                "--no-sync",
            ]
            self._run("initdb", arguments, account).finish()

    def _run(self, program: str, arguments: list[str], account: dict[str, Any]) -> Child:
        return Child(
            program,
            [self.bin_dir / program, *arguments],
            stop_signal=signal.SIGINT,  # SIGTERM would wait for every client to leave.
            log=self._log,
            # On macOS, Postgres refuses to start without a valid locale in its environment.
            env={**os.environ, "LC_ALL": "C"},
            **account,
        )

    def _accepts_connections(self) -> bool:
        try:
            psycopg2.connect(self.url, connect_timeout=2).close()
        except psycopg2.OperationalError:
            return False
        return True
