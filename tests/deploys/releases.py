"""Releases other than this checkout: those that came before, and one that might come next."""

import shutil
import subprocess
from copy import copy

from rig.deployment import CHECKOUT


def released(deployment, commit, directory):
    """The same deployment, run by the code of a commit."""
    archive = subprocess.run(["git", "archive", commit], cwd=CHECKOUT, capture_output=True)  # noqa: PLW1510
    assert archive.returncode == 0, (
        f"This test needs {commit} from git's history. In a shallow clone, run "
        f"`git fetch --unshallow`. {archive.stderr.decode()}"
    )
    subprocess.run(["tar", "-x", "-C", directory], input=archive.stdout, check=True)
    return _run_from(deployment, directory)


def next_release(deployment, directory, *revisions):
    """The same deployment, run by a copy of this code with more revisions, each given as SQL."""
    for name in ("app", "migrations", "templates"):
        shutil.copytree(CHECKOUT / name, directory / name)
    for name in ("wsgi.py", "gunicorn.conf.py"):
        shutil.copy(CHECKOUT / name, directory)
    versions = directory / "migrations" / "versions"
    last = int(max(path.name for path in versions.glob("[0-9]*.py"))[:4])
    for number, statement in enumerate(revisions, last + 1):
        block = "with op.get_context().autocommit_block(): " if "CONCURRENTLY" in statement else ""
        (versions / f"{number:04}_next.py").write_text(
            f'"""Next."""\nfrom alembic import op\n'
            f"revision, down_revision = '{number:04}', '{number - 1:04}'\n"
            f"def upgrade():\n    {block}op.execute({statement!r})\n"
        )
    return _run_from(deployment, directory)


def _run_from(deployment, directory):
    other = copy(deployment)
    other.checkout = directory
    return other
