"""Drives `relay dev` as a person at a terminal would."""

import json
import os
import re
import shlex
import signal
import subprocess

import httpx
import psutil

from app.cli.local.ports import free_port

_INHERITED_SETTINGS = ("RELAY_", "DATABASE_URL", "REDIS_URL", "SECRET_KEY", "WEB_CONCURRENCY")


def _heed_signals():
    """Under `nohup` or `&`, the tests' own process ignores these, and so would its children."""
    for number in (signal.SIGHUP, signal.SIGINT):
        signal.signal(number, signal.SIG_DFL)


class DevRun:
    def __init__(self, command, data_dir, *, cwd, **settings):
        environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(_INHERITED_SETTINGS)
        }
        environment |= {"PORT": str(free_port()), "RELAY_DATA_DIR": str(data_dir), **settings}
        self.data_dir = data_dir
        self.port = int(environment["PORT"])
        self.origin = f"http://127.0.0.1:{self.port}"
        self.output = ""
        self.process = subprocess.Popen(
            command,
            cwd=cwd,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
            preexec_fn=_heed_signals,  # noqa: PLW1509
        )

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        if self.process.returncode is None:
            self.stop()

    def read_until(self, text):
        for line in self.process.stdout:
            self.output += line
            if text in line:
                return self
        raise AssertionError(f"relay dev ended without saying {text!r}:\n{self.output}")

    def ready(self):
        return self.read_until("Press Ctrl-C")

    def stop(self, how=signal.SIGINT):
        """Signal the whole foreground group, as a terminal does, and return the exit status."""
        os.killpg(self.process.pid, how)
        return self.wait()

    def wait(self):
        with self.process:
            try:
                self.output += self.process.stdout.read()
            except BaseException:  # the test's time is up, and leaving the block would wait
                self.process.kill()
                raise
        return self.process.returncode

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    @property
    def sign_in_links(self):
        return re.findall(r"^  \w+ +(http\S+)$", self.output, re.MULTILINE)

    @property
    def curl_line(self):
        lines = re.findall(r"^curl .*$", self.output, re.MULTILINE)
        assert len(lines) == 1, self.output
        return lines[0]

    def paste_curl_line(self):
        return json.loads(subprocess.check_output(["sh", "-c", f"{self.curl_line} -sS"]))

    def history(self):
        _, url, *words = shlex.split(self.curl_line)
        headers = dict(word.split(": ") for word in words if ": " in word)
        return httpx.get(url, headers=headers).raise_for_status().json()["messages"]
